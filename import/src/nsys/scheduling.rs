//! When each process's main thread was on a CPU.

use anyhow::Result;
use rustc_hash::FxHashMap;
use warplens_profile::{Counter, Owner, Part, Profile, Window};

use super::export::{Export, GlobalId};

/// A thread that is switched out in this state could have gone on.
const RUNNING: i64 = 1;
/// Interruptible, uninterruptible and waiting. On Linux, nsys mostly gives no state at all.
const ASLEEP: [i64; 3] = [2, 3, 7];

struct Switch {
    time: i64,
    is_in: bool,
    state: i64,
}

pub fn read(export: &Export, profile: &mut Profile) -> Result<()> {
    let main_thread = |part: &Part| match part.busiest_thread()? {
        Owner::Thread(id) => Some(GlobalId { pid: part.process.pid, tid: part.process.threads[id.index()].tid }),
        Owner::Stream(_) => None,
    };
    let mut switches: FxHashMap<GlobalId, Vec<Switch>> =
        profile.parts.iter().filter_map(|part| Some((main_thread(part)?, Vec::new()))).collect();
    export.database.select("SCHED_EVENTS", &["start", "globalTid", "isSchedIn", "threadState"]).rows(|row| {
        let time = row.int(0).filter(|&time| Window::new(time, time).is_plausible());
        if let Some((own, time)) = switches.get_mut(&GlobalId::new(row.int(1))).zip(time) {
            own.push(Switch { time, is_in: row.int(2) != Some(0), state: row.int(3).unwrap_or(0) });
        }
        Ok(())
    })?;
    for part in &mut profile.parts {
        let Some(mut own) = main_thread(part).and_then(|thread| switches.remove(&thread)) else { continue };
        own.sort_by_key(|switch| switch.time);
        let counter = |name: &str, holds: fn(&Switch) -> bool| Counter {
            name: name.to_owned(),
            times: own.iter().map(|switch| switch.time).collect(),
            values: own.iter().map(|switch| holds(switch).into()).collect(),
            ..Counter::default()
        };
        let has_states = own.iter().any(|it| !it.is_in && (it.state == RUNNING || ASLEEP.contains(&it.state)));
        part.counters.extend((!own.is_empty()).then(|| counter(Counter::ON_CPU, |it| it.is_in)));
        part.counters
            .extend(has_states.then(|| counter(Counter::WAITS_FOR_CPU, |it| !it.is_in && it.state == RUNNING)));
    }
    Ok(())
}
