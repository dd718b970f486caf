//! Showing what has not arrived yet, and what will not.

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::{TopBar, with_code};

/// `None` until the work is done. An error is a message for the user.
pub type Loading<T> = ReadSignal<Option<Result<T, String>>>;

/// Starts `work` now. Its result is dropped if the view that asked has gone.
pub fn load<T: Send + Sync + 'static>(work: impl Future<Output = Result<T, String>> + 'static) -> Loading<T> {
    let (loading, done) = signal(None);
    spawn_local(async move { _ = done.try_set(Some(work.await)) });
    loading
}

/// `failure` is the heading over an error.
pub fn when_loaded<T: Clone + Send + Sync + 'static>(
    loading: Loading<T>,
    failure: &'static str,
    content: impl Fn(T) -> AnyView + Send + 'static,
) -> AnyView {
    let current = move || match loading.get() {
        Some(Ok(value)) => untrack(|| content(value)),
        Some(Err(detail)) => view! { <Problem title=failure detail /> }.into_any(),
        None => view! { <p class="loading" role="status">"Loading…"</p> }.into_any(),
    };
    current.into_any()
}

#[component]
pub fn Problem(#[prop(into)] title: String, #[prop(into)] detail: String) -> impl IntoView {
    view! {
        <div class="problem" role="alert">
            <h2>{title}</h2>
            <p>{with_code(&sentence(&detail))}</p>
        </div>
    }
}

/// A page with nothing on it but what went wrong.
pub fn problem_page(title: &'static str, detail: String) -> AnyView {
    view! {
        <TopBar>""</TopBar>
        <main class="page"><Problem title detail /></main>
    }
    .into_any()
}

/// Gives an error message its capital and full stop. One that starts with a file's name keeps its spelling.
pub fn sentence(message: &str) -> String {
    let mut text = format!("{}.", message.trim_end_matches('.'));
    let starts_with_word =
        message.split(' ').next().is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
    if let Some(initial) = text.get_mut(..1).filter(|_| starts_with_word) {
        initial.make_ascii_uppercase();
    }
    text
}

#[test]
fn messages_become_sentences_and_file_names_stay_as_they_are() {
    let sentences = ["it is cut off", "run.wlp: not a .wlp file", "Done."].map(sentence);
    assert_eq!(sentences, ["It is cut off.", "run.wlp: not a .wlp file.", "Done."]);
}
