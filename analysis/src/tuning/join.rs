//! Finds a trace's kernel among those that another tool names: one that reads counters, or a compiler.
//!
//! Nsight Compute drops namespaces and spaces from a name, and the two runs may be of builds with other line numbers.

use itertools::Itertools;
use warplens_profile::{Launch, MeasuredKernel};

use super::{Fit, volume};
use crate::identity::match_kernels;
use crate::{Row, Variant, names};

/// From the surest to the loosest. A spelling pairs two kernels if no other of those that are left has it.
const SPELLINGS: [fn(&str) -> String; 3] =
    [bare, |name| bare(name.split('(').next().unwrap_or(name)), |name| bare(&names::short_cpp(name))];

/// For each of the other tool's kernels, its place among `rows`.
pub(super) fn rows_of(measured: &[Row], rows: &[Row]) -> Vec<Option<usize>> {
    let mut found: Vec<Option<usize>> = vec![None; measured.len()];
    let left = |found: &[Option<usize>]| {
        let mut is_taken = vec![false; rows.len()];
        found.iter().flatten().for_each(|&row| is_taken[row] = true);
        (
            (0..measured.len()).filter(|&at| found[at].is_none()).collect_vec(),
            (0..rows.len()).filter(|&at| !is_taken[at]).collect_vec(),
        )
    };
    for spell in SPELLINGS {
        let (own, theirs) = left(&found);
        let theirs = theirs.into_iter().into_group_map_by(|&at| spell(&rows[at].name));
        for (spelling, own) in own.into_iter().into_group_map_by(|&at| spell(&measured[at].name)) {
            if let (&[own], Some(&[row])) = (&own[..], theirs.get(&spelling).map(Vec::as_slice)) {
                found[own] = Some(row);
            }
        }
    }
    // A name with a line number in it can have passed to another loop, so those go by their order in the routine.
    let has_line = |name: &str| names::origin(name).is_some_and(|origin| origin.position.is_some());
    let own = (0..measured.len()).filter(|&at| has_line(&measured[at].name)).collect_vec();
    let same_routine = |at: usize, row: usize| names::routine(&measured[at].name) == names::routine(&rows[row].name);
    if own.iter().any(|&at| found[at].is_none()) {
        let as_rows = own.iter().map(|&at| measured[at].clone()).collect_vec();
        let bare_rows =
            rows.iter().map(|row| Row { name: row.name.clone(), variants: row.variants.clone(), ..Row::default() });
        for (at, row) in own.into_iter().zip(match_kernels(&as_rows, &bare_rows.collect_vec())) {
            found[at] = row.filter(|&row| same_routine(at, row));
        }
    }
    found
}

/// Counters of another problem size say nothing of the trace's launches.
pub(super) fn fit(measured: &MeasuredKernel, row: &Row) -> Fit {
    let threads = |launch: Launch| Some(volume(launch.grid?).saturating_mul(volume(launch.block?)) as f64);
    let mean = |shapes: Vec<(Launch, u64)>| {
        let (sum, count) = shapes.into_iter().try_fold((0.0, 0.0), |(sum, all), (launch, count)| {
            Some((sum + threads(launch)? * count as f64, all + count as f64))
        })?;
        (count > 0.0).then(|| sum / count)
    };
    let own = mean(measured.shapes.iter().map(|shape| (shape.launch, shape.count)).collect());
    let traced = mean(row.variants.iter().filter_map(|variant| Some((variant.launch?, variant.count))).collect());
    // A grid-stride loop has the same grid at any problem size, so times are compared too, with room for held clocks.
    let times = measured.mean(warplens_profile::Gauge::Nanoseconds).zip(row.mean_ns());
    let is_far = times.is_some_and(|(own, traced)| own.max(traced) > 3.0 * own.min(traced) + 20e3);
    if is_far || own.zip(traced).is_some_and(|(own, traced)| (own / traced - 1.0).abs() > 0.1) {
        Fit::OtherSize
    } else {
        Fit::Same
    }
}

pub(super) fn as_row(kernel: &MeasuredKernel) -> Row {
    let variants = kernel.shapes.iter().map(|shape| Variant { launch: Some(shape.launch), ..Variant::default() });
    Row { name: kernel.name.clone(), variants: variants.collect(), ..Row::default() }
}

/// Without return type, namespaces, casts of constants and spaces.
fn bare(name: &str) -> String {
    let name = ["(anonymous namespace)::", "<unnamed>::", "unnamed>::", "void "]
        .iter()
        .fold(name.to_owned(), |name, part| name.replace(part, ""));
    let name = ["(int)", "(bool)", "(unsigned int)", "(long)", "(unsigned long)"]
        .iter()
        .fold(name, |name, cast| name.replace(cast, ""));
    let pieces = name.split("::").collect_vec();
    let unqualified = pieces.iter().enumerate().map(|(at, piece)| {
        if at + 1 < pieces.len() { piece.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_') } else { piece }
    });
    unqualified.collect::<String>().replace(' ', "").replace("false", "0").replace("true", "1")
}
