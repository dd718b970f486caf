//! A profile as text that a reviewer can check against the fixture.

use warplens_profile::{Detail, LabelId, Link, Part, Profile, TrackKind};

pub fn dump(profile: &Profile) -> String {
    let mut lines: Vec<String> = profile.parts.iter().flat_map(part).collect();
    lines.extend(profile.diagnostics.iter().map(|diagnostic| format!("! {diagnostic}")));
    lines.join("\n")
}

fn part(part: &Part) -> Vec<String> {
    let process = &part.process;
    let known = [("program", &process.program), ("tool", &process.tool)];
    let known = known.iter().filter_map(|(what, value)| Some(format!(", {what} {}", value.as_ref()?)));
    let rank = process.rank.map_or(String::new(), |rank| format!(", rank {} by {:?}", rank.number, rank.source));
    let mut lines =
        vec![format!("process {}{rank}{}, clock {:?}", process.pid, known.collect::<String>(), process.clock)];
    lines.extend(
        process
            .devices
            .iter()
            .filter_map(|device| Some(format!("  GPU {} is {}", device.number, device.model.as_ref()?))),
    );

    let hosts = || part.tracks.iter().filter(|track| track.kind != TrackKind::Gpu).flat_map(|track| track.spans.iter());
    for track in &part.tracks {
        lines.push(format!("  {} {:?}", process.owner_title(track.owner), track.kind));
        for span in track.spans.iter() {
            let launcher =
                hosts().find(|host| track.kind == TrackKind::Gpu && span.link != Link::NONE && host.link == span.link);
            let launcher = launcher
                .map_or(String::new(), |host| format!(" <- {} at {}", part.dictionary.name(host.label), host.start));
            lines.push(format!("    {} +{} {}{launcher}", span.start, span.duration_ns(), label(part, span.label)));
        }
    }
    for total in &part.totals {
        let spread = figures(&[("min", &total.min_ns), ("max", &total.max_ns), ("deviation", &total.stddev_ns)]);
        lines.push(format!("  {} x {}: {} ns{spread}", total.count, label(part, total.label), total.total_ns));
    }
    lines
}

fn label(part: &Part, id: LabelId) -> String {
    let string = |id: Option<_>| id.map(|id| part.dictionary.string(id));
    let detail = match part.dictionary.detail(id) {
        Detail::Range { domain, style, payload } => {
            format!("{style:?}{}", figures(&[("domain", &string(domain)), ("payload", &string(payload))]))
        }
        Detail::Mark { domain } => format!("Mark{}", figures(&[("domain", &string(domain))])),
        Detail::Kernel(launch) => {
            let shape = figures(&[("grid", &launch.grid), ("block", &launch.block), ("registers", &launch.registers)]);
            format!("Kernel{shape}{}", figures(&[("shared", &launch.shared_bytes), ("local", &launch.local_bytes)]))
        }
        Detail::Copy { bytes, pageable, .. } => {
            format!("Copy{}", figures(&[("bytes", &bytes), ("pageable", &pageable)]))
        }
        other => format!("{other:?}"),
    };
    format!("{:?} {detail}", part.dictionary.name(id))
}

/// Lists the options that are not `None`.
fn figures(options: &[(&str, &dyn std::fmt::Debug)]) -> String {
    let shown = |(name, option): &(&str, &dyn std::fmt::Debug)| {
        Some(format!(" {name}={}", format!("{option:?}").strip_prefix("Some(")?.strip_suffix(')')?))
    };
    options.iter().filter_map(shown).collect()
}
