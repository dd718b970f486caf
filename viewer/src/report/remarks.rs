//! What a reviewer adds to a report: notes in its link, and a comment to paste.

use leptos::html;
use leptos::prelude::*;
use warplens_present::{markdown, words};

use super::OpenReport;
use crate::browser::find;
use crate::notes::{self, MAX_LETTERS, MAX_NOTES, Note};
use crate::review::Selections;
use crate::router::Router;
use crate::ui::{Icon, aria, copy_button, sentence};

/// The buttons for the top bar, and the notes for below the tabs.
pub fn views() -> (AnyView, AnyView) {
    let (router, report, selections) = (Router::get(), OpenReport::get(), Selections::install());
    let (all, is_writing) = (router.memo(notes::all), RwSignal::new(false));
    let is_full = move || all.read().len() >= MAX_NOTES;
    let review = move |link: String| {
        let verdict = report.comparison.as_ref().map(|it| {
            format!(": **{}**. {}", it.verdict.name(), markdown::text(&sentence(&words::comparison::headline(it))))
        });
        let head = format!("{}{}", markdown::link(&markdown::code(&report.title), &link), verdict.unwrap_or_default());
        let quote = |note: &Note| format!("> Note on {}: {}", notes::subject(&note.place), markdown::text(&note.text));
        let parts = [head, selections.lines().join("\n")]
            .into_iter()
            .chain(all.read_untracked().iter().map(quote).collect::<Vec<_>>());
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    };
    let buttons = view! {
        <button
            id="add-note"
            class="button quiet"
            title="Add a note to the link"
            aria-label="Add a note"
            aria-expanded=move || aria(is_writing.get())
            aria-disabled=move || aria(is_full())
            on:click=move |_| is_writing.update(|it| *it = !*it && !is_full())
        >
            {Icon::Note.view()}
        </button>
        {copy_button("Copy for review", Icon::Review, Callback::new(review))}
    };
    let bar = move || {
        let items: Vec<AnyView> = all.get().into_iter().map(item).collect();
        (!items.is_empty()).then(|| {
            view! {
                <aside class="notes" aria-label="Notes in this link">
                    <p class="muted">"Notes from whoever made this link. They are not findings of warplens."</p>
                    <ol>{items}</ol>
                </aside>
            }
        })
    };
    (buttons.into_any(), (bar, move || is_writing.get().then(|| untrack(|| form(is_writing)))).into_any())
}

fn item(note: Note) -> AnyView {
    let (router, subject) = (Router::get(), notes::subject(&note.place));
    let (number, text, note) = (note.number, note.text.clone(), StoredValue::new(note));
    let remove = move |_| {
        router.push(|route| note.get_value().remove(route));
        _ = find("#add-note").map(|button| button.focus());
    };
    view! {
        <li>
            <b class="note-number">{number}</b>
            <q>{text}</q>
            <a href=move || router.href(|route| note.read_value().go_to(route))>"On " {subject}</a>
            <button class="button quiet" aria-label=format!("Remove note {number}") on:click=remove>{Icon::Close.view()}</button>
        </li>
    }
    .into_any()
}

fn form(is_writing: RwSignal<bool>) -> AnyView {
    let (router, field) = (Router::get(), NodeRef::<html::Input>::new());
    field.on_load(|field| queue_microtask(move || _ = field.focus()));
    let subject = router.memo(|route| notes::subject(&notes::place_in(route)));
    let close = move || {
        _ = find("#add-note").map(|button| button.focus());
        is_writing.set(false);
    };
    let save = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        router.push(|route| notes::add(route, &field.get_untracked().map(|field| field.value()).unwrap_or_default()));
        close();
    };
    view! {
        <form class="notes" on:submit=save on:keydown=move |event| if event.key() == "Escape" { close() }>
            <label>"Note on " {subject} <input class="field" node_ref=field maxlength=MAX_LETTERS autocomplete="off" /></label>
            <button class="button">"Add to the link"</button>
            <button class="button quiet" type="button" on:click=move |_| close()>"Cancel"</button>
        </form>
    }
    .into_any()
}
