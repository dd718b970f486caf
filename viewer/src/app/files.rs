//! Opening `.wlp` files from the user's disk, by dropping or choosing them.

use leptos::prelude::*;
use leptos::{ev, html};
use web_sys::{DragEvent, File, FileList, HtmlInputElement};

use crate::route::Route;
use crate::router::Router;
use crate::ui::{Icon, TopBar};

/// In the URL while the page shows the user's files, so that Back leaves them and a copied link asks for them.
const FILE_KEY: &str = "file";

/// The files that the user brought. The baseline, if there is one, comes first.
#[derive(Clone, Copy)]
pub struct Files {
    chosen: RwSignal<Vec<File>>,
    are_shown: Memo<bool>,
    picker: NodeRef<html::Input>,
    router: Router,
}

impl Files {
    pub(super) fn install() -> Files {
        let router = Router::get();
        let are_shown = router.memo(|route| route.get(FILE_KEY).is_some());
        let files = Files { chosen: RwSignal::default(), are_shown, picker: NodeRef::new(), router };
        provide_context(files);
        files
    }

    /// Call it while a component is being built.
    pub fn get() -> Files {
        expect_context()
    }

    /// `None` while the page shows its own content.
    pub(super) fn shown(self) -> Option<Vec<File>> {
        self.are_shown.get().then(|| self.chosen.get())
    }

    /// Opens the browser's file dialog.
    pub fn choose(self) {
        if let Some(picker) = self.picker.get_untracked() {
            picker.click();
        }
    }

    /// Makes the run the baseline, and the baseline the run.
    pub fn swap(self) {
        self.chosen.update(|files| files.reverse());
    }

    fn open(self, list: Option<FileList>) {
        let mut files: Vec<File> =
            list.iter().flat_map(|list| (0..list.length()).filter_map(|index| list.get(index))).collect();
        if !files.is_empty() {
            files.sort_by_key(|file| (file.last_modified() as i64, file.name()));
            // A link that was waiting for its files keeps its view.
            if untrack(|| self.shown()).is_none_or(|shown| !shown.is_empty()) {
                self.router.push(|route| {
                    *route = Route::default();
                    route.set(FILE_KEY, Some(1));
                });
            }
            self.chosen.set(files);
        }
    }
}

/// Makes the whole window a place to drop files.
#[component]
pub(super) fn DropTarget() -> impl IntoView {
    let files = Files::get();
    let hovering = RwSignal::new(false);
    let has_files =
        |event: &DragEvent| event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0));
    window_event_listener(ev::dragover, move |event| {
        if has_files(&event) {
            event.prevent_default();
            hovering.set(true);
        }
    });
    window_event_listener(ev::drop, move |event| {
        if has_files(&event) {
            event.prevent_default();
            hovering.set(false);
            files.open(event.data_transfer().and_then(|data| data.files()));
        }
    });
    let picked = move |event| {
        let input: HtmlInputElement = event_target(&event);
        files.open(input.files());
        // Otherwise choosing the same file again, after it was rewritten, would be no change.
        input.set_value("");
    };
    view! {
        <input type="file" accept=".wlp" multiple hidden node_ref=files.picker on:change=picked />
        <div class="drop-veil" hidden=move || !hovering.get() on:dragleave=move |_| hovering.set(false)>
            "Drop one .wlp file to open it, or two to compare them"
        </div>
    }
}

/// The page when it holds no run.
#[component]
pub(super) fn Welcome() -> impl IntoView {
    let files = Files::get();
    view! {
        <TopBar>""</TopBar>
        <main class="page">
            <div class="welcome">
                {Icon::Open.view()}
                <h1>"Drop a .wlp file here"</h1>
                <p class="muted">"Drop two to compare them. They stay on this computer."</p>
                <button class="button primary" on:click=move |_| files.choose()>"Choose files"</button>
                <p class="muted">"To make one: " <code>"warplens convert TRACE -o run.wlp"</code></p>
            </div>
        </main>
    }
}
