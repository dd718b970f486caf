//! Any profile survives the `.wlp` file exactly, and no damage to the file goes unnoticed.

use std::borrow::Cow;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use warplens_profile::wlp::{self, EncodedPart, EncodedSummary, File, Timeline};
use warplens_profile::*;

#[derive(Clone, Debug)]
struct Event {
    pid: u64,
    lane: u64,
    kind: u8,
    name: String,
    start: i64,
    duration: i64,
    link: Option<u64>,
    figure: Option<u32>,
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let start = prop_oneof![-1000i64..1000, -(1i64 << 61)..1 << 61];
    let duration = prop_oneof![0i64..500, 0i64..1 << 50];
    let link = proptest::option::of(prop_oneof![0u64..20, any::<u64>()]);
    let name = prop_oneof!["[ab]", any::<String>()];
    let event = (0u64..3, 0u64..3, 0u8..13, name, start, duration, link, any::<Option<u32>>());
    let event = event.prop_map(|(pid, lane, kind, name, start, duration, link, figure)| Event {
        pid,
        lane,
        kind,
        name,
        start,
        duration,
        link,
        figure,
    });
    proptest::collection::vec(event, 0..200)
}

fn collect(events: &[Event]) -> ProfileBuilder {
    let mut builder = ProfileBuilder::default();
    for event in events {
        let part = builder.process(event.pid);
        let (text, bytes) = (event.figure.map(|figure| part.string(&figure.to_string())), event.figure.map(u64::from));
        let detail = match event.kind {
            0 => Detail::Range { domain: text, style: RangeStyle::StartEnd, payload: text },
            1 => Detail::Mark { domain: text },
            2 => Detail::Api,
            3 => Detail::Mpi { bytes },
            4 => Detail::Os,
            5 => Detail::Offload { file: text, line: event.figure, function: text, variable: None, bytes },
            6 => {
                let main = part.frame(None, "main", Some("a.out"));
                Detail::Sample { stack: part.frame(Some(main), &event.name, None) }
            }
            7 => Detail::Kernel(Launch {
                grid: event.figure.map(|x| [x, 1, 2]),
                registers: event.figure,
                ..Launch::default()
            }),
            8 => Detail::Copy { direction: CopyDirection::PeerToPeer, bytes, pageable: Some(true) },
            9 => Detail::Fill { bytes },
            10 => Detail::Graph,
            11 => {
                part.counter("load", "%", Some(0)).push((event.start, event.duration as f64 / 7.0));
                continue;
            }
            _ => {
                let label = part.label(&event.name, Detail::Api);
                part.push_total(Total {
                    label,
                    count: 2,
                    total_ns: 9,
                    min_ns: bytes,
                    max_ns: None,
                    stddev_ns: Some(0.5),
                });
                continue;
            }
        };
        let owner =
            if detail.track_kind() == TrackKind::Gpu { part.stream(0, event.lane) } else { part.thread(event.lane) };
        let label = part.label(&event.name, detail);
        part.push(owner, label, event.start, event.start + event.duration, event.link);
    }
    builder
}

fn read_everything(bytes: &[u8]) -> Result<(Profile, Vec<u8>), wlp::Error> {
    let file = File::open(bytes)?;
    Ok((file.profile()?, file.summary()?))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_profile_survives(events in events(), headline: Vec<u8>, summary: Vec<u8>) {
        let (profile, figures) = (collect(&events).finish(), EncodedSummary { headline, summary });
        let bytes = wlp::write(&profile, &figures);
        prop_assert_eq!(File::open(&bytes)?.head.headline, figures.headline);
        prop_assert_eq!(read_everything(&bytes)?, (profile, figures.summary));
    }

    #[test]
    fn reading_in_pieces_gives_the_same_profile(events in events(), cut: prop::sample::Index) {
        let (first, second) = events.split_at(cut.index(events.len() + 1));
        let mut builder = collect(first);
        builder.absorb(collect(second));
        prop_assert_eq!(builder.finish(), collect(&events).finish());
    }

    #[test]
    fn damage_is_noticed(events in events(), at: prop::sample::Index, flip in 1u8..) {
        let mut bytes = wlp::write(&collect(&events).finish(), &EncodedSummary::default());
        let at = at.index(bytes.len());
        prop_assert!(read_everything(&bytes[..at]).is_err());
        bytes[at] ^= flip;
        prop_assert!(read_everything(&bytes).is_err());
    }
}

/// More events than a chunk holds, nested deeper than there are rows.
fn long_and_deep() -> Profile {
    let mut builder = ProfileBuilder::default();
    let part = builder.process(1);
    let (thread, label) = (part.thread(1), part.label("range", Detail::RANGE));
    (0..300).for_each(|depth| part.push(thread, label, depth, 10_000_000 - depth, None));
    (0..70_000).for_each(|index| part.push(thread, label, 1000 + index * 100, 1000 + index * 100 + index % 97, None));
    part.counter("load", "%", None).extend((0..70_000).map(|index| (index * 10, index as f64)));
    builder.finish()
}

#[test]
fn long_and_deep_tracks_survive() {
    let profile = long_and_deep();
    assert_eq!(read_everything(&wlp::write(&profile, &EncodedSummary::default())).unwrap().0, profile);
}

#[test]
fn encoded_parts_move_between_files() {
    let profile = long_and_deep();
    let bytes = wlp::write(&profile, &EncodedSummary::default());
    let parts: Vec<_> = File::open(&bytes).unwrap().encoded_parts().unwrap().into_iter().map(Cow::Owned).collect();
    let twice = wlp::assemble(
        Timeline::Whole(&[parts.clone(), parts].concat()),
        &profile.diagnostics,
        &EncodedSummary::default(),
    );
    assert_eq!(read_everything(&twice).unwrap().0.parts, [profile.parts.clone(), profile.parts].concat());
}

#[test]
fn a_file_without_all_events_keeps_its_summary() {
    let (profile, window) = (long_and_deep(), Window::new(0, 5000));
    let figures = EncodedSummary { headline: vec![1], summary: vec![2, 3] };
    let excerpt = EncodedPart::all(&profile.excerpt(window));
    for timeline in [Timeline::None, Timeline::Excerpt(&excerpt, window)] {
        let bytes = wlp::assemble(timeline, &profile.diagnostics, &figures);
        let file = File::open(&bytes).unwrap();
        assert_eq!((file.summary(), file.profile()), (Ok(vec![2, 3]), Err(wlp::Error::NoEvents)));
    }
}

#[test]
fn a_newer_version_is_refused_by_name() {
    let mut bytes = wlp::write(&Profile::default(), &EncodedSummary::default());
    bytes[8] = 9;
    assert!(File::open(&bytes).err().unwrap().to_string().contains("format version 9"));
}

#[test]
fn unused_strings_are_dropped_and_impossible_events_counted() {
    let mut builder = ProfileBuilder::default();
    let part = builder.process(1);
    let (thread, kept, dropped) = (part.thread(1), part.label("kept", Detail::Os), part.label("secret", Detail::Os));
    part.push(thread, kept, 1, 2, None);
    part.push(thread, dropped, 5, 4, None);
    let profile = builder.finish();
    assert_eq!(profile.parts[0].dictionary.strings, ["kept"]);
    assert_eq!(profile.diagnostics.iter().map(|diagnostic| diagnostic.count).collect::<Vec<_>>(), [Some(1)]);
}
