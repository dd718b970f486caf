//! NVTX: ranges and marks, and the names that a program gives its domains and threads.

use std::borrow::Cow;

use anyhow::Result;
use rustc_hash::FxHashMap;
use warplens_profile::{Detail, Loss, ProfileBuilder, RangeStyle};

use super::export::{Export, GlobalId, Strings, TIMELESS};
use crate::sqlite::Row;

pub const TABLE: &str = "NVTX_EVENTS";
const MARK: i64 = 34;
const THREAD_NAME: i64 = 39;
const DOMAIN_NAME: i64 = 75;
/// Each is followed by its twin for ranges that were imported from a text file.
const PUSH_POP: [i64; 2] = [59, 70];
const START_END: [i64; 2] = [60, 71];
/// Exports of 2022 and before hold MPI calls as ranges in this domain.
const MPI_DOMAIN: &str = "MPI";

pub const COLUMNS: [&str; 13] = [
    "start",
    "end",
    "eventType",
    "globalTid",
    "domainId",
    "text",
    "textId",
    "uint64Value",
    "uint32Value",
    "int64Value",
    "int32Value",
    "doubleValue",
    "floatValue",
];

/// What must be known before the events are read.
#[derive(Default)]
pub struct Declarations {
    pub thread_names: FxHashMap<GlobalId, String>,
    /// By process and domain id.
    domains: FxHashMap<(u64, i64), String>,
    /// Where `nsys stats` ends the ranges that have no end, if there are any.
    last_time: Option<i64>,
}

impl Declarations {
    pub fn has_domain(&self, name: &str) -> bool {
        self.domains.values().any(|domain| domain == name)
    }
}

pub fn read(export: &Export, builder: &mut ProfileBuilder) -> Result<Declarations> {
    export.database.require(TABLE, &COLUMNS[..3])?;
    let (declarations, strings) = (read_declarations(export)?, &export.strings);
    export.database.select(TABLE, &COLUMNS).in_pieces(builder, |piece| {
        let mut builder = ProfileBuilder::default();
        piece.rows(|row| {
            add_event(&mut builder, row, strings, &declarations);
            Ok(())
        })?;
        Ok(builder)
    })?;
    Ok(declarations)
}

fn read_declarations(export: &Export) -> Result<Declarations> {
    let (mut declarations, mut has_open_ranges) = (Declarations::default(), false);
    // Declarations have no end. Nor have marks, but those can be many.
    let endless = export.database.select(TABLE, &COLUMNS).only(&format!(r#""end" IS NULL AND eventType <> {MARK}"#));
    let strings = &export.strings;
    let read = |row: &Row| Some((row.int(2), GlobalId::new(row.int(3)), row.int(4), text(row, strings).into_owned()));
    for (kind, id, domain, name) in endless.map(read)?.into_iter().flatten() {
        match kind {
            Some(THREAD_NAME) => drop(declarations.thread_names.insert(id, name)),
            Some(DOMAIN_NAME) => drop(declarations.domains.insert((id.pid, domain.unwrap_or(0)), name)),
            kind => has_open_ranges |= range_style(kind).is_some(),
        }
    }
    if has_open_ranges {
        export.database.select(TABLE, &COLUMNS[..2]).rows(|row| {
            declarations.last_time = declarations.last_time.max(row.int(0)).max(row.int(1));
            Ok(())
        })?;
    }
    Ok(declarations)
}

fn add_event(builder: &mut ProfileBuilder, row: &Row, strings: &Strings, declarations: &Declarations) {
    let kind = row.int(2);
    let style = range_style(kind);
    if style.is_none() && kind != Some(MARK) {
        return;
    }
    let Some(start) = row.int(0) else { return builder.diagnostics.count_loss(Loss::Damaged, TIMELESS, 1) };
    let end = style.map_or(Some(start), |_| row.int(1)).unwrap_or_else(|| {
        builder.diagnostics.count("ranges that were never closed end with the last annotation", 1);
        declarations.last_time.unwrap_or(start)
    });

    let id = GlobalId::new(row.int(3));
    let part = builder.process(id.pid);
    let domain = row.int(4).and_then(|domain| declarations.domains.get(&(id.pid, domain))).map(String::as_str);
    let detail = match style {
        Some(_) if domain == Some(MPI_DOMAIN) => Detail::Mpi { bytes: None },
        Some(style) => {
            let payload = payload(row).map(|text| part.string(&text));
            Detail::Range { domain: domain.map(|name| part.string(name)), style, payload }
        }
        None => Detail::Mark { domain: domain.map(|name| part.string(name)) },
    };
    let (thread, label) = (part.thread(id.tid), part.label(&text(row, strings), detail));
    part.push(thread, label, start, end, None);
}

fn range_style(kind: Option<i64>) -> Option<RangeStyle> {
    match kind? {
        kind if PUSH_POP.contains(&kind) => Some(RangeStyle::PushPop),
        kind if START_END.contains(&kind) => Some(RangeStyle::StartEnd),
        _ => None,
    }
}

/// The text is in the row, unless the program registered it beforehand.
pub fn text<'a>(row: &'a Row, strings: &'a Strings) -> Cow<'a, str> {
    row.text(5).unwrap_or_else(|| strings.get(row.int(6)).unwrap_or_default().into())
}

/// The number that the program attached to a range.
fn payload(row: &Row) -> Option<String> {
    // SQLite has no unsigned integers, so large ones come back negative.
    let unsigned = row.int(7).or_else(|| row.int(8)).map(|number| number.cast_unsigned().to_string());
    let signed = || row.int(9).or_else(|| row.int(10)).map(|number| number.to_string());
    let real = || row.float(11).map(|number| number.to_string()).or_else(|| Some((row.float(12)? as f32).to_string()));
    unsigned.or_else(signed).or_else(real)
}
