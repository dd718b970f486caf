//! The tabs of a report, and the links that lead into them.

use strum::IntoStaticStr;
use warplens_analysis::{RowRef, Table};

/// The `v` of a URL's fragment. It goes up when a key changes its meaning, and old links are then upgraded.
pub const LINK_VERSION: u32 = 1;

/// The URL fragment that opens `tab`, with `row` open in it. `run` picks one of a site's runs, by its id.
///
/// ```
/// use warplens_present::link::{Tab, link};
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
#[strum(serialize_all = "kebab-case")]
pub enum Tab {
    Summary,
    Compare,
    Timeline,
    Ranges,
    Kernels,
    Operators,
    Memory,
    Mpi,
    Api,
    Cpu,
    Ranks,
    Counters,
    Resources,
    CriticalPath,
    Messages,
    Collectives,
    History,
}

impl Tab {
    /// In the order that the page shows them.
    pub const ALL: [Tab; 17] = [
        Tab::Summary,
        Tab::Compare,
        Tab::Timeline,
        Tab::Ranges,
        Tab::Kernels,
        Tab::Operators,
        Tab::Memory,
        Tab::Mpi,
        Tab::Api,
        Tab::Cpu,
        Tab::Ranks,
        Tab::Counters,
        Tab::Resources,
        Tab::CriticalPath,
        Tab::Messages,
        Tab::Collectives,
        Tab::History,
    ];

    /// Its name in URLs.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn title(self) -> &'static str {
        match self {
            Tab::Summary => "Summary",
            Tab::Compare => "Compare",
            Tab::Timeline => "Timeline",
            Tab::Ranges => "Ranges",
            Tab::Kernels => "Kernels",
            Tab::Memory => "Memory",
            Tab::Mpi => "MPI",
            Tab::Api => "API",
            Tab::Cpu => "CPU",
            Tab::Ranks => "Ranks",
            Tab::Counters => "Counters",
            Tab::Resources => "Resources",
            Tab::CriticalPath => "Critical path",
            Tab::Messages => "Messages",
            Tab::Operators => "Operators",
            Tab::Collectives => "Collectives",
            Tab::History => "History",
        }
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
            Tab::Counters => &[Table::Counters],
            Tab::Resources => &[Table::Resources],
            Tab::CriticalPath => &[Table::CriticalPath],
            Tab::Messages => &[Table::Messages],
            Tab::Operators => &[Table::Operators],
            Tab::Collectives => &[Table::Collectives],
            Tab::Summary | Tab::Compare | Tab::Timeline | Tab::History => &[],
        }
    }

    /// The tab that shows `table`.
    pub fn of(table: Table) -> Tab {
        Tab::ALL.into_iter().find(|tab| tab.tables().contains(&table)).unwrap_or(Tab::Summary)
    }
}
