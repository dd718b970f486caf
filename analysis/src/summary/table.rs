use std::collections::BTreeMap;
use warplens_profile::Detail;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::{Row, RowRef};
use crate::names;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Table {
    Kernels,
    Routines,
    Graphs,
    Ranges,
    Tree,
    Memory,
    Mpi,
    Api,
    Offload,
    Os,
    Functions,
    Ranks,
    Findings,
    Counters,
    CriticalPath,
    Messages,
    Phases,
    Operators,
    Collectives,
    Resources,
}

impl Table {
    /// The table that counts events of this kind.
    pub fn of_event(detail: Detail) -> Table {
        match detail {
            Detail::Range { .. } | Detail::Mark { .. } => Table::Ranges,
            Detail::Api => Table::Api,
            Detail::Mpi { .. } => Table::Mpi,
            Detail::Os => Table::Os,
            Detail::Offload { .. } => Table::Offload,
            Detail::Sample { .. } => Table::Functions,
            Detail::Kernel(_) => Table::Kernels,
            Detail::Copy { .. } | Detail::Fill { .. } => Table::Memory,
            Detail::Graph => Table::Graphs,
        }
    }

    pub const ALL: [Table; 20] = [
        Table::Kernels,
        Table::Routines,
        Table::Graphs,
        Table::Ranges,
        Table::Tree,
        Table::Memory,
        Table::Mpi,
        Table::Api,
        Table::Offload,
        Table::Os,
        Table::Functions,
        Table::Ranks,
        Table::Findings,
        Table::Counters,
        Table::CriticalPath,
        Table::Messages,
        Table::Phases,
        Table::Operators,
        Table::Collectives,
        Table::Resources,
    ];

    /// Its name on the command line and in URLs.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn from_name(name: &str) -> Option<Table> {
        Table::ALL.into_iter().find(|table| table.name() == name)
    }
}

/// The tables that are made of [`Row`]s.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Tables(pub BTreeMap<Table, Vec<Row>>);

impl Tables {
    /// Largest total first.
    pub fn rows(&self, table: Table) -> &[Row] {
        self.0.get(&table).map_or(&[], Vec::as_slice)
    }

    /// A short name for each row of `table`. No two are equal, but for those of the tree, which their paths tell apart.
    pub fn titles(&self, table: Table) -> Vec<String> {
        let rows = self.rows(table);
        let mut titles: Vec<String> = rows.iter().map(|row| row.title(table)).collect();
        if table != Table::Tree {
            let in_full = |row: &Row| format!("{} {}", row.name, row.location.as_deref().unwrap_or_default());
            names::make_distinct(&mut titles, |at| in_full(&rows[at]));
        }
        titles
    }

    pub fn find(&self, wanted: RowRef) -> Option<&Row> {
        self.rows(wanted.table).iter().find(|row| row.id() == wanted.id)
    }
}
