//! Constructed runs for tests.

use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use warplens_profile::{Detail, Launch, Profile, ProfileBuilder, Rank, RankSource, wlp};

use super::{Events, Result, TrackId};

pub const STEP_NS: i64 = 1000;
// The first rank's tracks.
pub const RANGES: TrackId = TrackId { part: 0, index: 0 };
pub const API: TrackId = TrackId { part: 0, index: 1 };
pub const GPU: TrackId = TrackId { part: 0, index: 3 };

/// Each step launches `weno` from inside the range `rhs`, and then `update`. A helper thread waits, a counter
/// counts the steps, and each rank is 7 ns behind the one before.
pub fn solver_profile(ranks: u32, steps: i64) -> Profile {
    let mut builder = ProfileBuilder::default();
    for rank in 0..ranks {
        let part = builder.process(100 + u64::from(rank));
        part.process.rank = Some(Rank { number: rank, source: RankSource::Trace });
        part.process.offset_ns = 7 * i64::from(rank);
        let (thread, helper, stream) = (part.thread(1), part.thread(2), part.stream(0, 7));
        let (rhs, launch, poll) =
            (part.label("rhs", Detail::RANGE), part.label("launch", Detail::Api), part.label("poll", Detail::Os));
        let [weno, update] = ["weno", "update"].map(|name| part.label(name, Detail::Kernel(Launch::default())));
        part.push(helper, poll, 0, steps * STEP_NS, None);
        for index in 0..steps {
            let (step, start) = (part.label(&format!("step {index}"), Detail::RANGE), index * STEP_NS);
            let (first, second) = (Some(2 * index as u64), Some(2 * index as u64 + 1));
            for (owner, label, from, to, link) in [
                (thread, step, 0, 900, None),
                (thread, rhs, 10, 40, None),
                (thread, launch, 20, 30, first),
                (thread, launch, 50, 60, second),
                (stream, weno, 200, 600, first),
                (stream, update, 620, 700, second),
            ] {
                part.push(owner, label, start + from, start + to, link);
            }
            part.counter("steps", "", None).push((start, index as f64));
        }
    }
    builder.finish()
}

pub fn solver(ranks: u32, steps: i64) -> Events {
    open(&solver_profile(ranks, steps))
}

pub fn open(profile: &Profile) -> Events {
    let bytes = wlp::write(profile, &wlp::EncodedSummary::default());
    let head = wlp::Head::decode(&bytes).unwrap();
    let read = move |range: Range<u64>| {
        std::future::ready(Ok(bytes[range.start as usize..range.end as usize].to_vec())).boxed_local()
    };
    now(Events::with_reader(&head, Rc::new(read)))
}

/// Reading from memory never waits.
pub fn now<T>(reading: impl Future<Output = Result<T>>) -> T {
    reading.now_or_never().unwrap().unwrap()
}
