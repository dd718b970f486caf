//! The code or the card? On other hardware of one model, kernels move together by a few percent.

use warplens_analysis::Table;

use super::lines::Line;
use super::sides::Sides;

/// Cards of one model differ by no more than this.
pub(super) const MAX_SHIFT: f64 = 0.12;
/// A slower card need not slow all kernels alike, and another node moves the host more still.
pub(super) const DEVICE_FLOOR: f64 = 0.07;
pub(super) const HOST_FLOOR: f64 = 0.15;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Card {
    /// The baselines' own, or the traces do not tell.
    Same,
    /// `shift` is the growth that most kernels share.
    Other { shift: f64 },
}

impl Card {
    pub fn of(sides: &Sides<'_>, lines: &[Line<'_>]) -> Card {
        let elsewhere = sides.baselines.iter().filter(|side| sides.run.subject.ran_elsewhere_than(side.subject));
        if elsewhere.count() * 2 <= sides.baselines.len() {
            return Card::Same;
        }
        let kernels = lines.iter().filter(|line| line.is_on_device && line.table != Table::Memory);
        let times = kernels.filter_map(|line| line.both(|side, row| Some(side.time(line.table, row).mean().max(1.0))));
        Card::Other { shift: common_growth(times.map(|(before, now)| (now / before - 1.0, before)).collect()) }
    }

    /// What the card alone does to a time, as a factor.
    pub fn factor(self) -> f64 {
        match self {
            // A gain that is too large for a card is partly the card's, and must not hide a kernel that lost.
            Card::Other { shift } if shift <= MAX_SHIFT => 1.0 + shift.max(-MAX_SHIFT),
            _ => 1.0,
        }
    }

    /// `floor` on another card, else nothing.
    pub fn allows(self, floor: f64) -> f64 {
        if self == Card::Same { 0.0 } else { floor }
    }
}

/// The median of growths with these weights. One kernel cannot vouch for itself, so none outweighs all the others.
fn common_growth(mut growths: Vec<(f64, f64)>) -> f64 {
    let all: f64 = growths.iter().map(|(_, weight)| weight).sum();
    growths.iter_mut().for_each(|(_, weight)| *weight = weight.min(0.9 * (all - *weight)));
    growths.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (half, mut below) = (growths.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0, 0.0);
    let middle = growths.iter().find(|(_, weight)| {
        below += weight;
        below > half
    });
    middle.map_or(0.0, |&(growth, _)| growth)
}
