//! A profile of one stretch of time, for its tables.

use warplens_profile::{Part, Profile, Spans, Track, Window};

use super::{Events, Result, Unavailable};
use crate::run::Run;

/// Adding up more would freeze the page for seconds.
const MAX_EVENTS: u64 = 2_000_000;

/// The chunks that touch `window`, as a profile with the same parts as the run.
pub async fn profile_within(run: &Run, window: Window) -> Result<Profile> {
    Events::open(run).await?.profile_within(window, MAX_EVENTS).await
}

impl Events {
    async fn profile_within(&self, window: Window, max_events: u64) -> Result<Profile> {
        // Counting first makes a refusal quick.
        let (mut catalogs, mut events) = (Vec::new(), 0);
        for part in 0..self.directory.parts.len() {
            let catalog = self.catalog(part).await?;
            let chunks = self.tracks(part).flat_map(|(track, _)| catalog.chunks_touching(track, window));
            events += chunks.map(|(chunk, _)| u64::from(catalog.entry(chunk).events)).sum::<u64>();
            if events > max_events {
                return Err(Unavailable::TooMany);
            }
            catalogs.push(catalog);
        }

        let mut profile = Profile::default();
        for (part, catalog) in catalogs.into_iter().enumerate() {
            let mut tracks = Vec::new();
            for (track, entry) in self.tracks(part) {
                let mut spans = Spans::default();
                for (chunk, _) in catalog.chunks_touching(track, window) {
                    spans.append(&self.chunk(catalog.clone(), chunk).await?.spans);
                }
                if !spans.is_empty() {
                    tracks.push(Track { owner: entry.owner, kind: entry.kind, spans });
                }
            }
            let (process, dictionary) = (self.part(part).process.clone(), catalog.stored.dictionary.clone());
            profile.parts.push(Part { process, dictionary, tracks, ..Part::default() });
        }
        Ok(profile)
    }
}

#[test]
fn keeps_every_event_of_the_window_or_refuses() {
    use futures::FutureExt;

    use super::fixture::{STEP_NS, now, open, solver_profile};

    let whole = solver_profile(2, 40_000);
    let (events, window) = (open(&whole), Window::new(100 * STEP_NS, 200 * STEP_NS));
    let some = now(events.profile_within(window, MAX_EVENTS));
    assert!(some.event_count() < whole.event_count() / 2);
    let tracks =
        |profile: &Profile| profile.excerpt(window).parts.into_iter().map(|part| part.tracks).collect::<Vec<_>>();
    assert_eq!(tracks(&some), tracks(&whole));
    assert_eq!(events.profile_within(window, 1000).now_or_never(), Some(Err(Unavailable::TooMany)));
}
