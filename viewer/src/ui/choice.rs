use leptos::prelude::*;

use super::aria;
use crate::route::Route;
use crate::router::Router;

/// One position of a [`switch`].
pub struct Choice {
    pub title: String,
    /// As the URL spells it.
    pub value: &'static str,
}

/// Buttons of which one is pressed. `choose` writes the pressed one's value to the route. One choice is no switch.
pub fn switch(
    label: &'static str,
    choices: Vec<Choice>,
    current: Signal<&'static str>,
    choose: fn(&mut Route, &'static str),
) -> AnyView {
    let router = Router::get();
    let button = |Choice { title, value }| {
        view! {
            <button
                aria-pressed=move || aria(current.get() == value)
                on:click=move |_| router.push(|route| choose(route, value))
            >
                {title}
            </button>
        }
    };
    let buttons: Vec<_> = choices.into_iter().map(button).collect();
    (buttons.len() > 1).then(|| view! { <div class="switch" role="group" aria-label=label>{buttons}</div> }).into_any()
}
