//! A profile of one stretch of time, for its tables.

use warplens_profile::{Link, Part, Profile, Span, Spans, Track, Window};

use super::{Events, Result, Unavailable};
use crate::run::Run;

/// Adding up more would freeze the page for seconds.
const MAX_EVENTS: u64 = 2_000_000;
/// Reading does not freeze it, and a short stretch of many ranks needs little of each chunk that it touches.
const READ_FOR_EACH_KEPT: u64 = 8;

/// The events that the tables of `window` need, as a profile with the same parts as the run.
pub async fn profile_within(run: &Run, window: Window) -> Result<Profile> {
    let events = Events::open(run).await?;
    events.profile_within(&Vec::from_iter(0..events.directory.parts.len()), window, MAX_EVENTS).await
}

/// Like [`profile_within`], with only the part of one rank, or none.
pub async fn rank_within(run: &Run, rank: u32, window: Window) -> Result<Profile> {
    let events = Events::open(run).await?;
    let parts = &events.directory.parts;
    let part = parts.iter().position(|part| part.process.rank.is_some_and(|own| own.number == rank));
    let part =
        part.or(Some(rank as usize).filter(|&at| at < parts.len() && parts.iter().all(|it| it.process.rank.is_none())));
    events.profile_within(part.as_slice(), window, MAX_EVENTS).await
}

impl Events {
    async fn profile_within(&self, parts: &[usize], window: Window, max_events: u64) -> Result<Profile> {
        // Counting first makes most refusals quick.
        let (mut catalogs, mut touching, mut inside) = (Vec::new(), 0, 0);
        for &index in parts {
            let catalog = self.catalog(index).await?;
            for (chunk, extent) in self.tracks(index).flat_map(|(track, _)| catalog.chunks_touching(track, window)) {
                let events = u64::from(catalog.entry(chunk).events);
                touching += events;
                inside += if window.contains(extent) { events } else { 0 };
            }
            if touching > READ_FOR_EACH_KEPT * max_events || inside > max_events {
                return Err(Unavailable::TooMany);
            }
            catalogs.push(catalog);
        }

        let mut profile = Profile::default();
        for (&index, catalog) in parts.iter().zip(catalogs) {
            let mut tracks = Vec::new();
            for (track, entry) in self.tracks(index) {
                let mut spans = Spans::default();
                for (chunk, _) in catalog.chunks_touching(track, window) {
                    spans.append(&self.chunk(catalog.clone(), chunk).await?.spans);
                }
                tracks.push(Track { owner: entry.owner, kind: entry.kind, spans });
            }
            let (process, dictionary) = (self.part(index).process.clone(), catalog.stored.dictionary.clone());
            // Whole chunks are better where they fit: telling a counter from a name takes several steps.
            if touching > max_events {
                trim(&mut tracks, window.shifted(process.offset_ns.saturating_neg()));
            }
            tracks.retain(|track| !track.spans.is_empty());
            profile.parts.push(Part { process, dictionary, tracks, ..Part::default() });
            if profile.event_count() > max_events {
                return Err(Unavailable::TooMany);
            }
        }
        Ok(profile)
    }
}

/// Keeps the time of the events that start in `window`, of their launches, and of the work that they launch.
fn trim(tracks: &mut [Track], window: Window) {
    let spans = || tracks.iter().flat_map(|track| track.spans.iter());
    let starting = spans().filter(|span| (window.start..=window.end).contains(&span.start));
    let reach = starting.map(Span::window).fold(window, Window::hull);
    let links = spans().filter(|span| span.link != Link::NONE && reach.touches(span.window())).map(|span| span.link);
    let links = links.clone().min().zip(links.max());
    let linked = spans().filter(|span| links.is_some_and(|(least, greatest)| (least..=greatest).contains(&span.link)));
    let reach = linked.map(Span::window).fold(reach, Window::hull);
    for track in tracks {
        track.spans = track.spans.iter().filter(|span| reach.touches(span.window())).collect();
    }
}

#[test]
fn gives_the_same_tables_as_the_whole_run_or_refuses() {
    use futures::FutureExt;
    use warplens_analysis::{Table, tables_within};

    use super::fixture::{STEP_NS, now, open, solver_profile};

    // It ends just after a step begins, before that step's launches and kernels.
    let window = Window::new(100 * STEP_NS + 100, 200 * STEP_NS + 15);
    let whole = solver_profile(2, 1000);
    let events = open(&whole);
    let some = now(events.profile_within(&[0, 1], window, 1600));
    let [ours, theirs] = [some, whole].map(|profile| tables_within(&profile.into_lazy_parts(), window));
    assert_eq!(ours.rows(Table::Kernels)[0].count, 200);
    assert_eq!(ours, theirs);
    assert_eq!(events.profile_within(&[0, 1], window, 1000).now_or_never(), Some(Err(Unavailable::TooMany)));
}
