//! What the converter tells the viewer: a page holds one [`Manifest`] as JSON, and a [`link`] leads into it.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::{RowRef, Table};

/// The id of the `<script type="application/json">` element that holds the manifest.
pub const MANIFEST_ELEMENT: &str = "warplens-manifest";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "page", rename_all = "lowercase")]
pub enum Manifest {
    /// One run.
    Report(Box<Report>),
    /// A published site, whose data lies beside the page.
    Site,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// What the user called the run.
    pub title: Option<String>,
    /// Such as `a1b2c3d against main`.
    pub subtitle: Option<String>,
    /// A `.wlp` file.
    pub run: Pieces,
    /// An encoded [`crate::Judgement`], deflated. In a page without a run, a [`crate::scaling::Study`] instead.
    pub comparison: Option<Pieces>,
    /// The `.wlp` file of the comparison's reference baseline.
    pub baseline: Option<Pieces>,
}

/// A file cut into pieces, so that only what is looked at is decoded or fetched.
///
/// In a `.wlp` file, the first piece ends with the head and the second with the summary.
pub type Pieces = Vec<Piece>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    /// In bytes, once decoded.
    pub length: u64,
    #[serde(flatten)]
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Location {
    /// The id of an inert `<script>` element with one line of padded base64 in it. It may come later in the page than the app.
    Element(String),
    /// Relative to the page. A site deletes the pieces after the summary when a timeline expires.
    Url(String),
}

/// The `v` of a URL's fragment. It goes up when a key changes its meaning, and old links are then upgraded.
pub const LINK_VERSION: u32 = 1;

/// The URL fragment that opens `tab`, with `row` open in it. `run` picks one of a site's runs, by its id.
///
/// ```
/// use warplens_analysis::page::{Tab, link};
/// use warplens_analysis::{RowRef, Table};
///
/// let row = RowRef { table: Table::Kernels, id: "1f".parse()? };
/// assert_eq!(link(Some("a1"), Some(Tab::Compare), Some(row)), "#v=1&run=a1&tab=compare&row=kernels.00000000001f");
/// # Ok::<(), std::num::ParseIntError>(())
/// ```
pub fn link(run: Option<&str>, tab: Option<Tab>, row: Option<RowRef>) -> String {
    let run = run.map(|run| format!("&run={run}"));
    let tab = tab.map(|tab| format!("&tab={}", tab.name()));
    let row = row.map(|row| format!("&row={}", row_key(row)));
    [Some(format!("#v={LINK_VERSION}")), run, tab, row].into_iter().flatten().collect()
}

/// A row as URLs spell it: `kernels.5f0e3a91c2d7`.
pub fn row_key(row: RowRef) -> String {
    format!("{}.{}", row.table.name(), row.id)
}

pub fn parse_row_key(key: &str) -> Option<RowRef> {
    let (table, id) = key.split_once('.')?;
    Some(RowRef { table: Table::from_name(table)?, id: id.parse().ok()? })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Tab {
    Summary,
    Compare,
    Timeline,
    Ranges,
    Kernels,
    Memory,
    Mpi,
    Api,
    Cpu,
    Ranks,
    History,
}

impl Tab {
    /// In the order that the page shows them.
    pub const ALL: [Tab; 11] = [
        Tab::Summary,
        Tab::Compare,
        Tab::Timeline,
        Tab::Ranges,
        Tab::Kernels,
        Tab::Memory,
        Tab::Mpi,
        Tab::Api,
        Tab::Cpu,
        Tab::Ranks,
        Tab::History,
    ];

    /// Its name in URLs.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn from_name(name: &str) -> Option<Tab> {
        Tab::ALL.into_iter().find(|tab| tab.name() == name)
    }

    /// The tables that it offers. It opens on the first that has rows.
    pub fn tables(self) -> &'static [Table] {
        match self {
            Tab::Ranges => &[Table::Tree, Table::Ranges],
            Tab::Kernels => &[Table::Kernels, Table::Routines, Table::Graphs],
            Tab::Memory => &[Table::Memory],
            Tab::Mpi => &[Table::Mpi],
            Tab::Api => &[Table::Api, Table::Offload, Table::Os],
            Tab::Cpu => &[Table::Functions],
            Tab::Ranks => &[Table::Ranks],
            Tab::Summary | Tab::Compare | Tab::Timeline | Tab::History => &[],
        }
    }

    /// The tab that shows `table`.
    pub fn of(table: Table) -> Tab {
        Tab::ALL.into_iter().find(|tab| tab.tables().contains(&table)).unwrap_or(Tab::Summary)
    }
}
