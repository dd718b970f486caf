//! All view state, as the fragment of the page's URL: `#v=1&tab=kernels&row=kernels.5f0e3a91c2d7`.
//!
//! `docs/report.md` lists the keys. A value that a view cannot read counts as absent.

use std::collections::BTreeMap;
use std::str::FromStr;

use warplens_analysis::RowRef;
use warplens_present::link::{LINK_VERSION, Tab, parse_row_key, row_key};

/// The keys that say which page this is come first in a URL, as in [`warplens_present::link::link`].
const LEADING_KEYS: [&str; 3] = ["run", "tab", "row"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Route(BTreeMap<String, String>);

impl Route {
    pub fn parse(fragment: &str) -> Route {
        let pairs = form_urlencoded::parse(fragment.trim_start_matches('#').as_bytes()).into_owned();
        Route(pairs.filter(|(key, value)| key != "v" && !value.is_empty()).collect())
    }

    /// With its `#`. Letters, digits and `. _ - *` stand for themselves, so they make the most readable values.
    pub fn fragment(&self) -> String {
        let leading = LEADING_KEYS.iter().filter_map(|&key| self.0.get_key_value(key));
        let others = self.0.iter().filter(|(key, _)| !LEADING_KEYS.contains(&key.as_str()));
        let mut fragment = form_urlencoded::Serializer::for_suffix(format!("#v={LINK_VERSION}"), 1);
        fragment.extend_pairs(leading.chain(others)).finish()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn parsed<T: FromStr>(&self, key: &str) -> Option<T> {
        self.get(key)?.parse().ok()
    }

    /// `None` and an empty value remove the key.
    pub fn set(&mut self, key: &str, value: Option<impl ToString>) {
        match value.map(|value| value.to_string()).filter(|value| !value.is_empty()) {
            Some(value) => self.0.insert(key.to_owned(), value),
            None => self.0.remove(key),
        };
    }

    pub fn remove(&mut self, key: &str) {
        self.0.remove(key);
    }

    pub fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.0.retain(|key, _| is_kept(key));
    }

    pub fn tab(&self) -> Option<Tab> {
        Tab::from_name(self.get("tab")?)
    }

    pub fn set_tab(&mut self, tab: Tab) {
        self.set("tab", Some(tab.name()));
    }

    /// The row that is open.
    pub fn row(&self) -> Option<RowRef> {
        parse_row_key(self.get("row")?)
    }

    pub fn set_row(&mut self, row: Option<RowRef>) {
        self.set("row", row.map(row_key));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use warplens_analysis::{RowId, Table};
    use warplens_present::link::link;

    use super::*;

    #[test]
    fn links_from_the_converter_are_read_and_written_alike() {
        let row = RowRef { table: Table::Kernels, id: RowId::of("saxpy") };
        let fragment = link(Some("a1"), Some(Tab::Compare), Some(row));
        let route = Route::parse(&fragment);
        assert_eq!((route.get("run"), route.tab(), route.row()), (Some("a1"), Some(Tab::Compare), Some(row)));
        assert_eq!(route.fragment(), fragment);
    }

    #[test]
    fn what_cannot_be_read_counts_as_absent() {
        let route = Route::parse("#v=9&tab=sideways&row=kernels.xyz&&=&new=1&q=%ff%");
        assert_eq!((route.tab(), route.row(), route.parsed::<u32>("q")), (None, None, None));
        assert_eq!(Route::parse("").fragment(), "#v=1");
    }

    proptest! {
        #[test]
        fn any_text_survives_the_url(text in ".+") {
            let mut route = Route::default();
            route.set("q", Some(&text));
            prop_assert_eq!(Route::parse(&route.fragment()), route);
        }
    }
}
