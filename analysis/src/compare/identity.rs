//! Recognises a kernel after an edit has moved the source line in its name.
//!
//! The kernels of one routine keep their order in the source, so the two lists are aligned as a text diff aligns
//! lines. An equal name counts for little, because an old line number can land on another loop.

use std::collections::BTreeMap;

use crate::Row;
use crate::names::{self, Origin, parse_region};

/// Aligning takes time and memory in proportion to the pairs. Past this, names alone decide.
const MAX_PAIRS: usize = 1 << 22;
/// The [`likeness`] that pairs two kernels out of order: about the same shape and time.
const STRONG_LIKENESS: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Match {
    pub baseline: usize,
    pub guessed: bool,
}

struct Kernel<'a> {
    index: usize,
    row: &'a Row,
    position: Option<(u32, u32)>,
    /// The lines to the routine's previous and next kernel, which edits elsewhere do not change.
    spacing: [Option<u32>; 2],
}

/// For each kernel row of `run`, the index of the same kernel in `baseline`, through renames.
pub fn match_kernels(run: &[Row], baseline: &[Row]) -> Vec<Option<usize>> {
    matches(run, baseline).into_iter().map(|found| Some(found?.baseline)).collect()
}

pub(super) fn matches(run: &[Row], baseline: &[Row]) -> Vec<Option<Match>> {
    let (mut found, earlier) = (vec![None; run.len()], families(baseline));
    for (key, new) in families(run) {
        let Some(old) = earlier.get(&key) else { continue };
        for (kernel, paired) in new.iter().zip(pair_family(&new, old)) {
            found[kernel.index] = paired.map(|paired| Match { baseline: old[paired.baseline].index, ..paired });
        }
    }
    found
}

/// A routine's name as all compilers would agree on it.
pub(super) fn routine_key(routine: &str) -> String {
    routine.replace("::", "_").to_lowercase()
}

/// The kernels of each routine, in the order of the source.
fn families(rows: &[Row]) -> BTreeMap<(String, &'static str), Vec<Kernel<'_>>> {
    let mut families: BTreeMap<_, Vec<Kernel<'_>>> = BTreeMap::new();
    for (index, row) in rows.iter().enumerate() {
        let (routine, role, position) = match parse_region(&row.name) {
            Some(Origin { routine, role, position, .. }) => (routine, role, Some(position)),
            None => (names::routine(&row.name), "", None),
        };
        families.entry((routine_key(&routine), role)).or_default().push(Kernel {
            index,
            row,
            position,
            spacing: [None; 2],
        });
    }
    for family in families.values_mut() {
        family.sort_by_key(|kernel| (kernel.position, &kernel.row.name));
        for next in 1..family.len() {
            let lines = family[next - 1].position.zip(family[next].position).map(|(above, below)| below.0 - above.0);
            // Compilers that number their regions give steps of one, which say nothing.
            let lines = lines.filter(|&lines| lines > 1);
            (family[next - 1].spacing[1], family[next].spacing[0]) = (lines, lines);
        }
    }
    families
}

fn pair_family(new: &[Kernel<'_>], old: &[Kernel<'_>]) -> Vec<Option<Match>> {
    let is_small = new.len() * old.len() <= MAX_PAIRS;
    let has_lines = new.iter().chain(old).all(|kernel| kernel.position.is_some());
    let mut pairs = Pairs { of_new: vec![None; new.len()], old_is_taken: vec![false; old.len()] };
    if has_lines && is_small {
        align(new, old).into_iter().for_each(|(a, b)| pairs.add(a, b, false));
        pairs.doubt_close_calls(new, old);
    }
    let by_name: BTreeMap<&str, usize> =
        old.iter().enumerate().map(|(b, kernel)| (kernel.row.name.as_str(), b)).collect();
    for (a, kernel) in new.iter().enumerate() {
        by_name.get(kernel.row.name.as_str()).into_iter().for_each(|&b| pairs.add(a, b, false));
    }
    if is_small {
        // Loops that changed places, and C++ kernels whose parameters changed.
        let (left_new, left_old) = pairs.left_over();
        let all = left_new.iter().flat_map(|&a| left_old.iter().map(move |&b| (likeness(&new[a], &old[b]), a, b)));
        let mut strong: Vec<(f64, usize, usize)> = all.filter(|&(score, ..)| score >= STRONG_LIKENESS).collect();
        strong.sort_by(|x, y| y.0.total_cmp(&x.0));
        strong.into_iter().for_each(|(_, a, b)| pairs.add(a, b, true));
    }
    // A loop that was rewritten where it stood.
    if new.len() == old.len() && (has_lines || new.len() == 1) {
        (0..new.len()).for_each(|place| pairs.add(place, place, true));
    }
    pairs.of_new
}

struct Pairs {
    of_new: Vec<Option<Match>>,
    old_is_taken: Vec<bool>,
}

impl Pairs {
    /// Does nothing if either is already paired.
    fn add(&mut self, new: usize, old: usize, guessed: bool) {
        if self.of_new[new].is_none() && !self.old_is_taken[old] {
            (self.of_new[new], self.old_is_taken[old]) = (Some(Match { baseline: old, guessed }), true);
        }
    }

    fn left_over(&self) -> (Vec<usize>, Vec<usize>) {
        let new = (0..self.of_new.len()).filter(|&a| self.of_new[a].is_none());
        (new.collect(), (0..self.old_is_taken.len()).filter(|&b| !self.old_is_taken[b]).collect())
    }

    /// Calls a pair a guess if a kernel without a partner would fit nearly as well.
    fn doubt_close_calls(&mut self, new: &[Kernel<'_>], old: &[Kernel<'_>]) {
        let (left_new, left_old) = self.left_over();
        for (kernel, paired) in new.iter().zip(&mut self.of_new) {
            let Some(paired) = paired else { continue };
            let partner = &old[paired.baseline];
            let mut rivals = left_new
                .iter()
                .map(|&a| likeness(&new[a], partner))
                .chain(left_old.iter().map(|&b| likeness(kernel, &old[b])));
            paired.guessed = rivals.any(|score| score > likeness(kernel, partner) - 1.0);
        }
    }
}

/// The pairs, in order on both sides, with the greatest likeness in sum.
fn align(new: &[Kernel<'_>], old: &[Kernel<'_>]) -> Vec<(usize, usize)> {
    // `best[a][b]` is that sum for the kernels from `a` and from `b` on.
    let mut best = vec![vec![0.0f64; old.len() + 1]; new.len() + 1];
    for a in (0..new.len()).rev() {
        for b in (0..old.len()).rev() {
            best[a][b] = (likeness(&new[a], &old[b]) + best[a + 1][b + 1]).max(best[a + 1][b]).max(best[a][b + 1]);
        }
    }
    let (mut a, mut b, mut pairs) = (0, 0, Vec::new());
    while a < new.len() && b < old.len() {
        if best[a][b] > best[a + 1][b].max(best[a][b + 1]) {
            pairs.push((a, b));
            (a, b) = (a + 1, b + 1);
        } else if best[a + 1][b] >= best[a][b + 1] {
            a += 1;
        } else {
            b += 1;
        }
    }
    pairs
}

/// Above zero where two kernels are more likely one than two. It does not depend on which comes first.
fn likeness(a: &Kernel<'_>, b: &Kernel<'_>) -> f64 {
    /// What it counts for that a trait is equal, or differs. Nothing if either side lacks it.
    fn weigh<T: PartialEq>(pair: [Option<T>; 2], equal: f64, different: f64) -> f64 {
        match pair {
            [Some(a), Some(b)] if a == b => equal,
            [Some(_), Some(_)] => different,
            _ => 0.0,
        }
    }
    let rows = [a.row, b.row];
    let variants = rows.map(|row| row.variants.first());
    let launches = variants.map(|variant| variant?.launch);
    let shares_range = a.row.variants.iter().any(|one| b.row.variants.iter().any(|other| one.within == other.within));
    let range = match variants.map(|variant| variant?.within.as_ref()) {
        [Some(_), Some(_)] => {
            if shares_range {
                1.0
            } else {
                -2.5
            }
        }
        _ => 0.0,
    };
    let [a_ns, b_ns] = rows.map(|row| row.median_ns.or(row.mean_ns()).unwrap_or(0.0).max(1.0).ln());
    let distance = (a_ns - b_ns).abs();
    // Steep within the few percent that one kernel varies by, then gentle, since it may truly have slowed.
    let time = (1.5 - 30.0 * distance).max(0.0) + (0.5 - distance).max(-1.0);
    let keeps_spacing = a.spacing.iter().zip(b.spacing).any(|(&one, other)| one.is_some() && one == other);
    0.5 + range
        + time
        + weigh(launches.map(|launch| Some((launch?.grid?, launch?.block))), 1.0, -0.5)
        + weigh(launches.map(|launch| Some((launch?.registers?, launch?.shared_bytes))), 0.7, 0.0)
        + weigh(rows.map(|row| Some(row.per_step?.median_calls)), 0.7, -0.5)
        + if keeps_spacing { 1.2 } else { 0.0 }
        + if a.row.name == b.row.name { 0.2 } else { 0.0 }
}
