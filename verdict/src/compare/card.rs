//! The code or the card? On other hardware of one model, kernels move together by a few percent.

use warplens_analysis::Table;
use warplens_analysis::numbers::median;
use warplens_analysis::thresholds::{CARD_NOISE, MAX_CARD_SHIFT, SLIGHT};

use super::pairing::Pairing;
use super::sides::Sides;

pub(crate) struct Card {
    /// For each side, how many times as long its kernels would take on the run's card.
    factors: Vec<f64>,
    /// If no baseline ran on the run's card: the growth that its unchanged kernels share.
    pub shift: Option<f64>,
}

impl Card {
    /// A baseline on the run's card shows what the others' cards do. Without one, only the run itself can.
    pub fn of(sides: &Sides<'_>, pairings: &[Pairing<'_>]) -> Card {
        let is_elsewhere =
            |at: usize| sides.run().measures().machine.has_other_hardware(sides.all[at].measures().machine);
        let anchor = (sides.reference..sides.all.len()).find(|&at| !is_elsewhere(at));
        let shift = |at: usize| is_elsewhere(at).then(|| common_growth(pairings, at, anchor.unwrap_or(0)));
        let shifts: Vec<Option<f64>> = (0..sides.all.len()).map(shift).collect();
        let usual = median(shifts.iter().flatten().copied());
        // A gain that is too large for a card is partly the card's, and must not hide a kernel that lost.
        let factor =
            |shift: Option<f64>| 1.0 + shift.filter(|_| usual <= MAX_CARD_SHIFT).unwrap_or(0.0).max(-MAX_CARD_SHIFT);
        Card { factors: shifts.into_iter().map(factor).collect(), shift: anchor.is_none().then_some(usual) }
    }

    pub fn factor(&self, place: usize) -> f64 {
        self.factors[place]
    }

    /// The narrowest band.
    pub fn floor(&self) -> f64 {
        self.shift.map_or(0.0, |_| CARD_NOISE)
    }
}

/// The median growth between two sides of the kernels that are launched alike, weighted by their time.
fn common_growth(pairings: &[Pairing<'_>], from: usize, to: usize) -> f64 {
    let kernels = || pairings.iter().filter(|it| it.is_on_device && it.table != Table::Memory);
    let time = |it: &Pairing<'_>, at: usize| it.rows[at].map(|row| it.sides.all[at].time(row).mean().max(1.0));
    let is_alike = |it: &&Pairing<'_>| {
        let [calls, baseline_calls] = it.calls();
        !it.has_other_launch() && (calls - baseline_calls).abs() <= SLIGHT * calls
    };
    let times = kernels().filter(is_alike).filter_map(|it| time(it, from).zip(time(it, to)));
    let mut growths: Vec<(f64, f64)> = times.map(|(before, now)| (now / before - 1.0, before)).collect();
    let alike_ns: f64 = growths.iter().map(|(_, ns)| ns).sum();
    if alike_ns < kernels().filter_map(|it| time(it, from)).sum::<f64>() / 2.0 {
        return 0.0;
    }
    // One kernel cannot vouch for itself, so none outweighs all the others.
    growths.iter_mut().for_each(|(_, weight)| *weight = weight.min((1.0 - SLIGHT) * (alike_ns - *weight)));
    growths.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (half, mut below) = (growths.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0, 0.0);
    let middle = growths.iter().find(|(_, weight)| {
        below += weight;
        below > half
    });
    middle.map_or(0.0, |&(growth, _)| growth)
}
