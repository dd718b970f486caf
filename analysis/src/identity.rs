//! Recognises a kernel after an edit has moved the source line in its name.
//!
//! The kernels of one routine keep their order in the source, so the two lists are aligned as a text diff aligns
//! lines. An equal name counts for little, because an old line number can land on another loop.

use std::collections::BTreeMap;

use crate::Row;
use crate::names::{self, Origin};

/// Aligning takes time and memory in proportion to the pairs. Past this, names alone decide.
const MAX_PAIRS: usize = 1 << 22;
/// The [`likeness`] that pairs two kernels out of order: about the same shape and time.
const STRONG_LIKENESS: f64 = 4.0;
/// Kernels of unrelated names are not one if their times differ by more than this.
const MAX_RENAMED_FACTOR: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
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

pub fn matches(run: &[Row], baseline: &[Row]) -> Vec<Option<Match>> {
    let (mut found, earlier) = (vec![None; run.len()], families(baseline));
    for (key, new) in families(run) {
        let Some(old) = earlier.get(&key) else { continue };
        for (kernel, paired) in new.iter().zip(pair_family(&new, old)) {
            found[kernel.index] = paired.map(|paired| Match { baseline: old[paired.baseline].index, ..paired });
        }
    }
    pair_renamed(run, baseline, &mut found);
    // The only kernel of a program is still that kernel, however it was rewritten.
    if let ([only @ None], [_]) = (&mut found[..], baseline) {
        *only = Some(Match { baseline: 0, guessed: true });
    }
    found
}

/// Pairs the kernels that are left, whatever their names, if they are launched alike: a routine was renamed, or a
/// generator hashed it anew.
fn pair_renamed(run: &[Row], baseline: &[Row], found: &mut [Option<Match>]) {
    let mut old_is_taken = vec![false; baseline.len()];
    found.iter().flatten().for_each(|found| old_is_taken[found.baseline] = true);
    let left_old: Vec<usize> = (0..baseline.len()).filter(|&b| !old_is_taken[b]).collect();
    let left_new: Vec<usize> = (0..run.len()).filter(|&a| found[a].is_none()).collect();
    if left_new.len() * left_old.len() > MAX_PAIRS {
        return;
    }
    let manner = |row: &Row| {
        let variant = row.variants.first()?;
        let launch = variant.launch.filter(|launch| launch.grid.is_some())?;
        Some((launch, row.per_step.map_or(row.count as f64, |step| step.median_calls)))
    };
    let pairs = left_new.iter().flat_map(|&a| left_old.iter().map(move |&b| (a, b)));
    let alike = pairs.filter(|&(a, b)| manner(&run[a]).is_some_and(|own| Some(own) == manner(&baseline[b])));
    let mut close: Vec<(f64, usize, usize)> = alike.map(|(a, b)| (distance(&run[a], &baseline[b]), a, b)).collect();
    close.sort_by(|x, y| x.0.total_cmp(&y.0));
    for (_, a, b) in close.into_iter().take_while(|&(distance, ..)| distance < MAX_RENAMED_FACTOR.ln()) {
        if found[a].is_none() && !std::mem::replace(&mut old_is_taken[b], true) {
            found[a] = Some(Match { baseline: b, guessed: true });
        }
    }
}

/// The logarithm of the ratio of two kernels' times for one call, without its sign.
fn distance(a: &Row, b: &Row) -> f64 {
    let [a, b] = [a, b].map(|row| row.median_ns.or(row.mean_ns()).unwrap_or(0.0).max(1.0).ln());
    (a - b).abs()
}

/// A routine's name as all compilers would agree on it.
pub fn routine_key(routine: &str) -> String {
    routine.replace("::", "_").to_lowercase()
}

/// The kernels of each routine, in the order of the source.
fn families(rows: &[Row]) -> BTreeMap<(String, &'static str), Vec<Kernel<'_>>> {
    let mut families: BTreeMap<_, Vec<Kernel<'_>>> = BTreeMap::new();
    for (index, row) in rows.iter().enumerate() {
        let (routine, role, position) = match names::origin(&row.name) {
            Some(Origin { routine, role, position, .. }) => (routine, role, position),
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
    let distance = distance(a.row, b.row);
    // A kernel of the set-up is not one of the loop, however alike they are.
    let counts = if a.row.count.min(b.row.count) <= 2 && a.row.count.max(b.row.count) >= 10 { -2.0 } else { 0.0 };
    // Steep within the few percent that one kernel varies by, then gentle, since it may truly have slowed.
    let time = (1.5 - 30.0 * distance).max(0.0) + (0.5 - distance).max(-1.0);
    let keeps_spacing = a.spacing.iter().zip(b.spacing).any(|(&one, other)| one.is_some() && one == other);
    0.5 + range
        + time
        + counts
        + weigh(launches.map(|launch| Some((launch?.grid?, launch?.block))), 1.0, -0.5)
        + weigh(launches.map(|launch| Some((launch?.registers?, launch?.shared_bytes))), 0.7, 0.0)
        + weigh(rows.map(|row| Some(row.per_step?.median_calls)), 0.7, -0.5)
        + if keeps_spacing { 1.2 } else { 0.0 }
        + if a.row.name == b.row.name { 0.2 } else { 0.0 }
}
