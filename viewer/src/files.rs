//! The `.wlp` files that the user brought from their disk.

use leptos::html;
use leptos::prelude::*;
use web_sys::{File, FileList};

use crate::route::Route;
use crate::router::Router;

/// In the URL while the page shows the user's files, so that Back leaves them and a copied link asks for them.
const FILE_KEY: &str = "file";

/// The files that the user brought. The baseline, if there is one, comes first.
#[derive(Clone, Copy)]
pub struct Files {
    chosen: RwSignal<Vec<File>>,
    are_shown: Memo<bool>,
    pub picker: NodeRef<html::Input>,
    router: Router,
}

impl Files {
    pub fn install() -> Files {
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
    pub fn shown(self) -> Option<Vec<File>> {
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

    pub fn open(self, list: Option<FileList>) {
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
