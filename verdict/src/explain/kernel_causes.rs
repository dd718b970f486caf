//! What changed inside a kernel: its launch, its occupancy and its counters.

use warplens_analysis::Row;
use warplens_analysis::tuning::CounterRow;
use warplens_profile::{Gauge, Launch};

use crate::compare::pairing::Pairing;
use crate::compare::sides::Side;
use crate::{Cause, Change, Quantity};

/// Counts that move by less than this share, and shares that move by less than these points, are the same.
const LEAST_GROWTH: f64 = 0.1;
const LEAST_POINTS: f64 = 0.05;
/// Fewer events than this for each microsecond cost nothing.
const LEAST_EVENTS_PER_US: f64 = 100.0;

pub(super) fn of(pairing: &Pairing<'_>, new: &Row, old: &Row, change: Change) -> Vec<Cause> {
    let (run, reference) = (pairing.sides.run(), pairing.sides.base());
    let occupancy =
        |side: &Side<'_>, row: &Row| side.summary.occupancy.get(&row.id()).map(|it| (it.registers, it.share));
    let mut causes = launch(new, old, occupancy(reference, old).zip(occupancy(run, new)), change);
    if let Some((before, now)) = counters(reference, old).zip(counters(run, new)) {
        let is_told = causes
            .iter()
            .any(|why| matches!(why, Cause::RegisterTrade { .. } | Cause::Moved { what: Quantity::Occupancy, .. }));
        causes.extend(of_counters(before, now, change, is_told));
    }
    causes
}

fn counters<'a>(side: &Side<'a>, row: &Row) -> Option<&'a CounterRow> {
    side.summary.counters.as_ref()?.of_kernel(row.id())
}

/// `occupancy` is before and now, each with its registers.
fn launch(new: &Row, old: &Row, occupancy: Option<((u32, f64), (u32, f64))>, change: Change) -> Vec<Cause> {
    // Of several shapes, which takes longest can be chance. So take the main one that the other side lacks.
    let shapes = |row: &Row| row.variants.iter().filter_map(|variant| variant.launch).collect::<Vec<Launch>>();
    let only_in = |these: &[Launch], those: &[Launch]| these.iter().find(|shape| !those.contains(shape)).copied();
    let (new, old) = (shapes(new), shapes(old));
    let Some((new, old)) = only_in(&new, &old).zip(only_in(&old, &new)) else { return Vec::new() };
    let number = |what, of: fn(Launch) -> Option<u32>| {
        of(old).zip(of(new)).filter(|(a, b)| a != b).map(|(a, b)| Cause::Moved {
            what,
            before: a.into(),
            now: b.into(),
        })
    };
    let shape = |of: fn(Launch) -> Option<[u32; 3]>| of(old).zip(of(new)).filter(|(a, b)| a != b);
    let occupancy = occupancy.filter(|(before, now)| before.1 != now.1);
    let by_registers = occupancy
        .filter(|(before, now)| before.0 != now.0 && (old.block, old.shared_bytes) == (new.block, new.shared_bytes));
    let spilled = new
        .local_bytes
        .zip(old.local_bytes)
        .and_then(|(now, before)| now.checked_sub(before))
        .filter(|&bytes| bytes > 0);
    let causes = [
        by_registers.map(|(before, now)| Cause::RegisterTrade { before, now, spilled, growth: change.ratio() }),
        number(Quantity::Registers, |launch| launch.registers).filter(|_| by_registers.is_none()),
        number(Quantity::LocalMemory, |launch| launch.local_bytes).filter(|_| by_registers.and(spilled).is_none()),
        shape(|launch| launch.grid).map(|(before, now)| Cause::Grid(before, now)),
        shape(|launch| launch.block).map(|(before, now)| Cause::Block(before, now)),
        number(Quantity::SharedMemory, |launch| launch.shared_bytes),
        occupancy.filter(|_| by_registers.is_none()).map(|(before, now)| Cause::Moved {
            what: Quantity::Occupancy,
            before: before.1,
            now: now.1,
        }),
    ];
    causes.into_iter().flatten().collect()
}

fn of_counters(old: &CounterRow, new: &CounterRow, change: Change, is_occupancy_told: bool) -> Vec<Cause> {
    let both = |gauge| old.measured.mean(gauge).zip(new.measured.mean(gauge));
    let flops = |row: &CounterRow| {
        [Gauge::Fp32Flops, Gauge::Fp64Flops].into_iter().filter_map(|it| row.measured.mean(it)).sum::<f64>()
    };
    let (least_events, least_flops) =
        (LEAST_EVENTS_PER_US * new.ns.unwrap_or(0.0) / 1e3, LEAST_GROWTH * flops(old).max(flops(new)));
    let grown = |what, gauge, least: f64| {
        let moved = both(gauge).filter(|(before, now)| (now - before).abs() > least.max(LEAST_GROWTH * before));
        moved.map(|(before, now)| Cause::Moved { what, before, now })
    };
    let shifted = |what, shares: Option<(f64, f64)>| {
        shares.filter(|(before, now)| (now - before).abs() >= LEAST_POINTS).map(|(before, now)| Cause::Moved {
            what,
            before,
            now,
        })
    };
    let traffic = grown(Quantity::DramBytes, Gauge::DramBytes, least_events);
    let occupancy = shifted(Quantity::AchievedOccupancy, both(Gauge::AchievedOccupancy));
    let fell = |(before, now): (f64, f64)| now < (1.0 - LEAST_GROWTH) * before;
    let is_doubled = !old.is_mostly_fp64() && new.is_mostly_fp64() && both(Gauge::Fp32Flops).is_some_and(fell);
    let moved = [
        is_doubled.then_some(Cause::DoublesForFloats),
        grown(Quantity::Fp64Flops, Gauge::Fp64Flops, least_flops),
        grown(Quantity::Fp32Flops, Gauge::Fp32Flops, least_flops),
        traffic.clone(),
        (traffic.is_some() && both(Gauge::DramBytes).is_some_and(fell) && change.added_ns() >= 0.0)
            .then_some(Cause::DramWasNoLimit),
        grown(Quantity::BankConflicts, Gauge::BankConflicts, least_events),
        grown(Quantity::SectorsPerLoad, Gauge::SectorsPerLoad, 1.0),
        grown(Quantity::SpillBytes, Gauge::SpillBytes, 32.0 * least_events),
        occupancy.clone().filter(|_| !is_occupancy_told),
        shifted(Quantity::L2Hits, both(Gauge::L2HitRate)),
    ];
    let mut causes: Vec<Cause> = moved.into_iter().flatten().collect();
    if !causes.is_empty() {
        let bytes = both(Gauge::DramBytes).filter(|&(before, _)| traffic.is_none() && before > 0.0);
        let is_steady = both(Gauge::AchievedOccupancy).is_some() && occupancy.is_none() && !is_occupancy_told;
        causes.extend(
            bytes.map(|(before, now)| Cause::SameTraffic { growth: now / before - 1.0, and_occupancy: is_steady }),
        );
        causes.extend(shifted(Quantity::DramShare, old.dram_share.zip(new.dram_share)));
    }
    causes
}
