//! The `.wlp` files that the user brought from their disk.

use leptos::html;
use leptos::prelude::*;
use web_sys::{File, FileList};

use crate::route::Route;
use crate::router::Router;

/// In the URL while the page shows the user's files, so that Back leaves them and a copied link asks for them.
/// It has their names. Older links have `1`.
const FILE_KEY: &str = "file";
/// Tells one drop from another of the same names.
const DROP_KEY: &str = "drop";
const SWAP_KEY: &str = "swap";

/// The values of the first two keys.
type Drop = (String, usize);

#[derive(Clone, Copy)]
pub struct Files {
    /// All so far, so that Back shows the files that belong to its view.
    brought: RwSignal<Vec<(Drop, Vec<File>)>>,
    wanted: Memo<Option<Drop>>,
    pub is_swapped: Memo<bool>,
    pub picker: NodeRef<html::Input>,
    router: Router,
}

impl Files {
    pub fn install() -> Files {
        let router = Router::get();
        let wanted = router.memo(|route| Some((route.get(FILE_KEY)?.to_owned(), route.parsed(DROP_KEY).unwrap_or(0))));
        let is_swapped = router.memo(|route| route.get(SWAP_KEY).is_some());
        let files = Files { brought: RwSignal::default(), wanted, is_swapped, picker: NodeRef::new(), router };
        provide_context(files);
        files
    }

    /// Call it while a component is being built.
    pub fn get() -> Files {
        expect_context()
    }

    /// `None` while the page shows its own content, and empty while a link waits for its files.
    pub fn shown(self) -> Option<Vec<File>> {
        let wanted = self.wanted.get()?;
        Some(
            self.brought
                .read()
                .iter()
                .rfind(|(drop, _)| *drop == wanted)
                .map_or(Vec::new(), |(_, files)| files.clone()),
        )
    }

    /// The names of the files that the link is about.
    pub fn wanted_names(self) -> Option<String> {
        self.wanted.get().filter(|(names, _)| names != "1").map(|(names, _)| names.replace('/', " and "))
    }

    /// Opens the browser's file dialog.
    pub fn choose(self) {
        if let Some(picker) = self.picker.get_untracked() {
            picker.click();
        }
    }

    /// Makes the run the baseline, and the baseline the run. What was selected is of the other run.
    pub fn swap(self) {
        self.router.push(|route| {
            let was_swapped = route.get(SWAP_KEY).is_some();
            route.retain(|key| {
                [FILE_KEY, DROP_KEY, "tab", "table", "q", "sort"].contains(&key) || key.starts_with("note")
            });
            route.set(SWAP_KEY, (!was_swapped).then_some(1));
        });
    }

    pub fn open(self, list: Option<FileList>) {
        let mut files: Vec<File> =
            list.iter().flat_map(|list| (0..list.length()).filter_map(|index| list.get(index))).collect();
        if files.is_empty() {
            return;
        }
        files.sort_by_key(File::name);
        let names = files.iter().take(3).map(File::name).collect::<Vec<_>>().join("/");
        // A link that was waiting for these files keeps its view.
        let waiting = untrack(|| self.wanted.get().filter(|_| self.shown().is_some_and(|shown| shown.is_empty())));
        let drop = waiting.filter(|(wanted, _)| *wanted == names || wanted == "1").unwrap_or_else(|| {
            let earlier = self.brought.read_untracked().iter().filter(|(drop, _)| drop.0 == names).count();
            self.router.push(|route| {
                *route = Route::default();
                route.set(FILE_KEY, Some(&names));
                route.set(DROP_KEY, Some(earlier).filter(|&earlier| earlier > 0));
            });
            (names, earlier)
        });
        self.brought.write().push((drop, files));
    }
}
