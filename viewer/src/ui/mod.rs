//! Parts that every view is built from.

mod choice;
mod focus;
pub mod grid;
mod icon;
mod keys;
mod loading;
mod name;
mod top_bar;

pub use choice::{Choice, switch};
pub use focus::{keep_focus, move_focus};
pub use icon::Icon;
pub use keys::{KeysDialog, is_command};
use leptos::prelude::*;
pub use loading::{Loading, Problem, load, problem_page, sentence, when_loaded};
pub use name::name;
pub use top_bar::{TopBar, copy_button};

/// A fraction as a CSS length.
pub fn percent(fraction: f64) -> String {
    format!("{:.3}%", if fraction.is_finite() { fraction.clamp(0.0, 1.0) * 100.0 } else { 0.0 })
}

/// ARIA states are words, where other boolean attributes are present or absent.
pub fn aria(state: bool) -> &'static str {
    if state { "true" } else { "false" }
}

/// A titled section of a page. `aside` goes at the right of the title.
pub fn card(title: impl Into<String>, aside: impl IntoAny, body: impl IntoAny) -> AnyView {
    fn build(title: String, aside: AnyView, body: AnyView) -> AnyView {
        let label = title.clone();
        view! {
            <section class="card" aria-label=label>
                <div class="card-head"><h2>{title}</h2>{aside}</div>
                {body}
            </section>
        }
        .into_any()
    }
    build(title.into(), aside.into_any(), body.into_any())
}

/// A small square of colour that stands before a name.
pub fn swatch(color: &'static str) -> AnyView {
    view! { <span class="swatch" style:background=color></span> }.into_any()
}

/// A word in a coloured pill. The verdicts' names are tones.
pub fn badge(word: &str) -> AnyView {
    view! { <span class=format!("badge {word}")>{word.to_owned()}</span> }.into_any()
}

pub fn muted(text: impl Into<String>) -> AnyView {
    view! { <span class="muted">{text.into()}</span> }.into_any()
}

/// Terms and their values.
pub fn facts(facts: Vec<(&'static str, String)>) -> AnyView {
    let fact = |(term, value)| view! { <div><dt>{term}</dt><dd>{value}</dd></div> };
    view! { <dl class="facts">{facts.into_iter().map(fact).collect_view()}</dl> }.into_any()
}

/// A bulleted list, or nothing.
pub fn bullets(sentences: Vec<String>) -> AnyView {
    let items: Vec<_> = sentences.into_iter().map(|text| view! { <li>{text}</li> }).collect();
    (!items.is_empty()).then(|| view! { <ul class="bullets">{items}</ul> }).into_any()
}

/// One of the viewer's own messages, in which backticks mark a command.
pub fn with_code(message: &str) -> AnyView {
    let part = |(index, text): (usize, &str)| match index % 2 {
        0 => text.to_owned().into_any(),
        _ => view! { <code>{text.to_owned()}</code> }.into_any(),
    };
    message.split('`').enumerate().map(part).collect_view().into_any()
}
