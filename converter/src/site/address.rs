//! A site or a published run, where a command takes an input.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use warplens_site::INDEX_PATH;

use super::PAGE_PATH;

pub struct Address {
    pub(super) root: Root,
    /// Those of the fragment, such as `run`.
    pub(super) keys: BTreeMap<String, String>,
}

pub(super) enum Root {
    Folder(PathBuf),
    /// It ends with `/`.
    Web(String),
}

impl Address {
    /// `None` for any other file or folder.
    pub fn of(input: &Path) -> Option<Address> {
        let text = input.to_str()?;
        let (page, fragment) = text.split_once('#').filter(|_| !input.exists()).unwrap_or((text, ""));
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let query = page.split_once('?').map_or("", |it| it.1);
        let pairs = query.split('&').filter(|pair| pair.starts_with("run=")).chain(fragment.split('&'));
        let keys = pairs.filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        let keys = keys.map(|(key, value)| (key.to_owned(), decode(&value.replace('+', " ")))).collect();
        if page.starts_with("http://") || page.starts_with("https://") {
            let page = page.split('?').next()?;
            let folder = page.rsplit_once('/').filter(|(_, name)| name.ends_with(".html")).map_or(page, |it| it.0);
            return Some(Address { root: Root::Web(format!("{}/", folder.trim_end_matches('/'))), keys });
        }
        let path = PathBuf::from(page.strip_prefix("file://").map_or(page.to_owned(), decode));
        let folder = if path.ends_with(PAGE_PATH) { path.parent()? } else { &path };
        let is_site = folder.join(INDEX_PATH).is_file() && folder.join("runs").is_dir();
        is_site.then(|| Address { root: Root::Folder(folder.to_owned()), keys })
    }

    pub fn is_of_run(&self) -> bool {
        self.keys.contains_key("run")
    }
}
