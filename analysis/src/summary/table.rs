use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::{Row, RowRef};
use crate::names;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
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
}

impl Table {
    pub const ALL: [Table; 13] = [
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
    ];

    /// Its name on the command line and in URLs.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn from_name(name: &str) -> Option<Table> {
        Table::ALL.into_iter().find(|table| table.name() == name)
    }

    /// What to record so that this table has rows. `None` where having none is no gap in the recording.
    pub fn how_to_record(self) -> Option<&'static str> {
        Some(match self {
            Table::Kernels | Table::Routines => "record with nsys --trace=cuda or rocprofv3 --kernel-trace",
            Table::Ranges | Table::Tree => {
                "annotate the program, and record with nsys --trace=nvtx or rocprofv3 --marker-trace"
            }
            Table::Memory => "record with nsys --trace=cuda or rocprofv3 --memory-copy-trace",
            Table::Mpi => "record with nsys --trace=mpi",
            Table::Api => "record with nsys --trace=cuda or rocprofv3 --hip-trace",
            Table::Offload => "record an OpenACC program with nsys --trace=openacc",
            Table::Os => "record with nsys --trace=osrt",
            Table::Functions => "record with nsys --sample=process-tree",
            Table::Graphs | Table::Ranks | Table::Findings => return None,
        })
    }
}

/// The tables that are made of [`Row`]s: all but `ranks` and `findings`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Tables(pub(crate) BTreeMap<Table, Vec<Row>>);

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
