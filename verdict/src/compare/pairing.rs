//! Lines up each row of the run with the same row of every other side.

use rustc_hash::FxHashMap;
use warplens_analysis::identity::{self, Match};
use warplens_analysis::thresholds::SLIGHT;
use warplens_analysis::{Row, RowId, Table, names};

use super::figure::{Figure, Reading};
use super::sides::{Side, Sides};

/// One row on all sides. The run has it, or the reference does.
pub(crate) struct Pairing<'a> {
    pub sides: &'a Sides<'a>,
    pub table: Table,
    pub title: String,
    /// One for each side. If the reference lacks it, all baselines do.
    pub rows: Vec<Option<&'a Row>>,
    pub guessed: bool,
    pub is_on_device: bool,
}

impl<'a> Pairing<'a> {
    /// With the rows that the rules ignore.
    pub fn all(sides: &'a Sides<'a>, table: Table) -> Vec<Pairing<'a>> {
        let (new, old) = (sides.run().tables.rows(table), sides.base().tables.rows(table));
        let is_new = |place: usize| place < sides.reference;
        let follow = |(place, side)| follow(table, if is_new(place) { new } else { old }, side);
        let twins: Vec<Vec<Option<&Row>>> = sides.all.iter().enumerate().map(follow).collect();
        let pairing = |title, now: Option<usize>, before: Option<usize>, guessed| {
            let rows = twins.iter().enumerate().map(|(place, rows)| rows[if is_new(place) { now } else { before }?]);
            let pairing = Pairing { sides, table, title, rows: rows.collect(), guessed, is_on_device: false };
            let side = if now.is_some() { sides.run() } else { sides.base() };
            Pairing { is_on_device: side.is_on_device(table, pairing.any()), ..pairing }
        };

        let (found, mut is_kept) = (find(table, new, old), vec![false; old.len()]);
        found.iter().flatten().for_each(|found| is_kept[found.baseline] = true);
        let present =
            sides.run().tables.titles(table).into_iter().zip(found).enumerate().map(|(at, (title, found))| {
                pairing(title, Some(at), found.map(|found| found.baseline), found.is_some_and(|found| found.guessed))
            });
        let removed = sides.base().tables.titles(table).into_iter().enumerate().filter(|&(at, _)| !is_kept[at]);
        let mut all: Vec<Pairing<'a>> =
            present.chain(removed.map(|(at, title)| pairing(title, None, Some(at), false))).collect();
        all.retain(|pairing| !pairing.is_past_the_shorter_loop());
        all
    }

    pub fn row(&self) -> Option<&'a Row> {
        self.rows[0]
    }

    /// The row in the reference.
    pub fn baseline(&self) -> Option<&'a Row> {
        self.rows[self.sides.reference]
    }

    pub fn any(&self) -> &'a Row {
        self.row().or(self.baseline()).expect("a pairing is made from a row")
    }

    pub fn is_ignored(&self) -> bool {
        self.row().into_iter().chain(self.baseline()).any(|row| self.sides.rules.ignores(self.table, row))
    }

    pub fn figure(&self, read: impl Fn(&Side<'_>, &Row) -> Option<Reading>) -> Figure {
        Figure::of(self.sides, |at, side| read(side, self.rows[at]?))
    }

    /// A figure in the reference and in the run.
    pub fn both(&self, figure: impl Fn(&Side<'_>, &Row) -> Option<f64>) -> Option<(f64, f64)> {
        figure(self.sides.base(), self.baseline()?).zip(figure(self.sides.run(), self.row()?))
    }

    /// Its calls in the run and in the reference, zero where it is absent.
    pub fn calls(&self) -> [f64; 2] {
        [0, self.sides.reference].map(|at| self.rows[at].map_or(0.0, |row| self.sides.all[at].each(row, row.count)))
    }

    /// Whether the two share no launch shape: the grid, the block, the registers or the memory changed.
    pub fn has_other_launch(&self) -> bool {
        let shapes = |row: &'a Row| row.variants.iter().filter_map(|variant| variant.launch);
        self.row().zip(self.baseline()).is_some_and(|(new, old)| {
            shapes(new).next().is_some() && shapes(new).all(|shape| shapes(old).all(|other| other != shape))
        })
    }

    /// Whether it is another instance of the same template.
    pub fn has_other_arguments(&self) -> bool {
        self.row()
            .zip(self.baseline())
            .is_some_and(|(new, old)| new.name != old.name && new.routine == old.routine && new.name.contains('<'))
    }

    /// Output that one side makes inside its loop may follow the last step of the other, and is neither new nor gone.
    fn is_past_the_shorter_loop(&self) -> bool {
        let Some((new, old)) = self.sides.steps() else { return false };
        let shorter = match (self.row(), self.baseline()) {
            (Some(_), None) if new.count > old.count => self.sides.base(),
            (None, Some(_)) if old.count > new.count => self.sides.run(),
            _ => return false,
        };
        let (row, end) = (self.any(), shorter.steps.map_or(0, |steps| steps.steady.start));
        let comes_later = |other: &Row| other.name == row.name && other.first_ns > end;
        row.per_step.is_some_and(|step| step.frequency < 0.5)
            && shorter.summary.whole.rows(self.table).iter().any(comes_later)
    }
}

/// The same `rows` on another side. If kernels were fused or split in between, a name there is other work.
fn follow<'a>(table: Table, rows: &'a [Row], side: &Side<'a>) -> Vec<Option<&'a Row>> {
    let others = side.tables.rows(table);
    if std::ptr::eq(rows, others) {
        return rows.iter().map(Some).collect();
    }
    let twins: Vec<Option<&Row>> =
        find(table, rows, others).into_iter().map(|found| Some(&others[found?.baseline])).collect();
    let paired = rows.iter().zip(&twins).filter_map(|(row, twin)| twin.and(Some(row)));
    let least = time_share(paired, rows).min(time_share(twins.iter().copied().flatten(), others));
    if table == Table::Kernels && least < 1.0 - SLIGHT { vec![None; rows.len()] } else { twins }
}

pub(crate) fn time_share<'a>(some: impl Iterator<Item = &'a Row>, all: &[Row]) -> f64 {
    some.map(|row| row.total_ns as f64).sum::<f64>() / all.iter().map(|row| row.total_ns as f64).sum::<f64>().max(1.0)
}

/// For each of `rows`, the same one `among` others.
pub(crate) fn find(table: Table, rows: &[Row], among: &[Row]) -> Vec<Option<Match>> {
    if table == Table::Kernels {
        return identity::matches(rows, among);
    }
    let (mut found, mut is_taken) = (vec![None; rows.len()], vec![false; among.len()]);
    // By name first. Then without the line number in a Python frame's, which any edit above it changes.
    // An operator whose shapes changed is still that operator.
    let loosely: fn(&Row) -> RowId =
        if table == Table::Operators { |row| RowId::of(&row.name) } else { id_without_lines };
    for key in [Row::id, loosely] {
        let free = among.iter().enumerate().rev().filter(|&(at, _)| !is_taken[at]);
        let mut places: FxHashMap<RowId, Vec<usize>> = FxHashMap::default();
        free.for_each(|(at, row)| places.entry(key(row)).or_default().push(at));
        for (row, found) in rows.iter().zip(&mut found).filter(|(_, found)| found.is_none()) {
            *found = places.get_mut(&key(row)).and_then(Vec::pop).map(|baseline| Match { baseline, guessed: false });
            found.iter().for_each(|found| is_taken[found.baseline] = true);
        }
    }
    found
}

fn id_without_lines(row: &Row) -> RowId {
    let (name, path) =
        (names::without_line(&row.name), row.path.iter().map(|name| names::without_line(name)).collect());
    Row { name, path, domain: row.domain.clone(), style: row.style, shapes: row.shapes.clone(), ..Row::default() }.id()
}
