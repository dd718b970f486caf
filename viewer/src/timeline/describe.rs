//! What there is to say about an event, in words.

use warplens_analysis::{Row, Summary, Table, names};
use warplens_present::units;
use warplens_profile::wlp::CounterEntry;
use warplens_profile::{Detail, Dictionary, LabelId, Launch, RangeStyle, StringId, Window};

use crate::events::{Event, Events, PartCatalog, function_name};
use warplens_present::search::is_spelled;

/// An event, with all that its catalog says about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Described {
    pub event: Event,
    /// In full.
    pub name: String,
    pub title: String,
    pub kind: &'static str,
    /// Its process, and its thread or stream.
    pub owner: String,
    pub facts: Vec<(&'static str, String)>,
    /// A sample's functions, from the running one outwards.
    pub stack: Vec<String>,
    table: Table,
    /// What tells apart the rows that share its name: a range's domain, or an offload region's location and variable.
    qualifiers: [Option<String>; 3],
}

impl Described {
    pub fn new(events: &Events, catalog: &PartCatalog, event: Event) -> Described {
        let (dictionary, label) = (&catalog.stored.dictionary, event.span.label);
        let (detail, process) = (dictionary.detail(label), &events.part(event.track.part).process);
        let text = |id: Option<StringId>| id.map(|id| dictionary.string(id).to_owned());
        let qualifiers = match detail {
            Detail::Range { domain, .. } | Detail::Mark { domain } => [text(domain), None, None],
            Detail::Offload { file, line, variable, .. } => [None, location(text(file), line), text(variable)],
            _ => Default::default(),
        };
        Described {
            event,
            name: catalog.name(label),
            title: catalog.title(label).to_string(),
            kind: kind(detail),
            owner: format!("{}, {}", process.title(), process.owner_title(events.track(event.track).owner)),
            facts: facts(dictionary, label, event.span.window()),
            stack: stack(dictionary, detail),
            table: Table::of_event(detail),
            qualifiers,
        }
    }

    /// The row that counts this event, over the whole trace.
    pub fn row<'a>(&self, summary: &'a Summary) -> Option<(Table, &'a Row)> {
        let agrees = |row: &Row| {
            let qualifiers = [&row.domain, &row.location, &row.variable].into_iter().zip(&self.qualifiers);
            qualifiers.filter(|(theirs, ours)| theirs == ours).count()
        };
        let named = summary
            .whole
            .rows(self.table)
            .iter()
            .filter(|row| is_spelled(&row.name, &self.name) || row.name == self.name);
        named.rev().max_by_key(|row| (row.name == self.name, agrees(row))).map(|row| (self.table, row))
    }
}

/// The values at the bottom and the top of a counter's lane.
pub fn counter_scale(counter: &CounterEntry) -> (f64, f64) {
    (counter.min.min(0.0), counter.max.max(if counter.unit == "%" { 100.0 } else { 0.0 }))
}

/// A counter's value in its unit.
pub fn quantity(value: f64, unit: &str) -> String {
    let (sign, size) = (if value < 0.0 { "-" } else { "" }, value.abs());
    match unit {
        "B" => format!("{sign}{}", units::bytes(size)),
        "%" => units::percent(value / 100.0),
        "Hz" if size >= 1e6 => format!("{sign}{} MHz", units::rate(size / 1e6)),
        _ => format!("{sign}{} {unit}", units::rate(size)).trim_end().to_owned(),
    }
}

fn kind(detail: Detail) -> &'static str {
    match detail {
        Detail::Range { style: RangeStyle::PushPop, .. } => "range",
        Detail::Range { style: RangeStyle::StartEnd, .. } => "start/end range",
        Detail::Mark { .. } => "mark",
        Detail::Api => "API call",
        Detail::Mpi { .. } => "MPI call",
        Detail::Os => "OS call",
        Detail::Offload { .. } => "OpenACC region",
        Detail::Sample { .. } => "CPU samples",
        Detail::Kernel(_) => "kernel",
        Detail::Copy { .. } => "copy",
        Detail::Fill { .. } => "fill",
        Detail::Graph => "graph",
    }
}

fn facts(dictionary: &Dictionary, label: LabelId, window: Window) -> Vec<(&'static str, String)> {
    let (detail, text) =
        (dictionary.detail(label), |id: Option<StringId>| id.map(|id| dictionary.string(id).to_owned()));
    let bytes = detail.bytes().map(|bytes| bytes as f64);
    let mut facts = vec![("Size", bytes.map(units::bytes))];
    match detail {
        Detail::Range { domain, payload, .. } => {
            let payload_title =
                if text(domain).as_deref() == Some(warplens_profile::OPERATORS) { "Shapes" } else { "Payload" };
            facts.extend([("Domain", text(domain)), (payload_title, text(payload))]);
        }
        Detail::Mark { domain } => facts.push(("Domain", text(domain))),
        Detail::Offload { file, line, function, variable, .. } => {
            facts.extend([
                ("Source", location(text(file), line)),
                ("Routine", text(function)),
                ("Variable", text(variable)),
            ]);
        }
        Detail::Kernel(Launch { grid, block, registers, shared_bytes, local_bytes }) => facts.extend([
            ("Grid", grid.map(units::dimensions)),
            ("Block", block.map(units::dimensions)),
            ("Registers", registers.map(|count| count.to_string())),
            ("Shared memory", shared_bytes.map(|bytes| units::bytes(bytes.into()))),
            ("Local memory", local_bytes.map(|bytes| units::bytes(bytes.into()))),
        ]),
        Detail::Copy { pageable, .. } => {
            let seconds = Some(window.duration_ns() as f64 / 1e9).filter(|&seconds| seconds > 0.0);
            let speed = bytes.zip(seconds).map(|(bytes, seconds)| format!("{}/s", units::bytes(bytes / seconds)));
            facts.extend([("Speed", speed), ("Host memory", (pageable == Some(true)).then(|| "pageable".to_owned()))]);
        }
        _ => {}
    }
    facts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

fn location(file: Option<String>, line: Option<u32>) -> Option<String> {
    file.map(|file| line.map_or(file.clone(), |line| format!("{file}:{line}")))
}

fn stack(dictionary: &Dictionary, detail: Detail) -> Vec<String> {
    let Detail::Sample { stack } = detail else { return Vec::new() };
    let frames = dictionary.stack(stack).map(|frame| {
        let function = names::short_cpp(&function_name(dictionary.string(frame.function)));
        frame.module.map_or(function.clone(), |module| format!("{function} ({})", dictionary.string(module)))
    });
    frames.collect()
}

#[cfg(test)]
mod tests {
    use warplens_analysis::Options;
    use warplens_profile::{CopyDirection, ProfileBuilder};

    use super::*;
    use crate::events::fixture::{RANGES, now, open, solver_profile};

    #[test]
    fn a_numbered_range_finds_the_row_that_it_is_folded_into() {
        let profile = solver_profile(1, 20);
        let (events, summary) =
            (open(&profile), warplens_analysis::analyse(&profile.into_lazy_parts(), &Options::default()).unwrap());
        let event = now(events.first_in(RANGES, 0, Window::new(5_000, 6_000))).unwrap();
        let described = Described::new(&events, &now(events.catalog(0)), event);
        assert_eq!((&*described.title, &*described.owner), ("step 5", "rank 0, thread 1"));
        assert_eq!(described.row(&summary).map(|(table, row)| (table, &*row.name)), Some((Table::Ranges, "step N")));
    }

    #[test]
    fn what_the_trace_lacks_is_left_out() {
        let mut builder = ProfileBuilder::default();
        let part = builder.process(1);
        let copy = part.copy_label(CopyDirection::DeviceToHost, Some(2_000), None);
        let kernel = part.label("saxpy", Detail::Kernel(Launch { grid: Some([64, 2, 1]), ..Launch::default() }));
        let facts = |label| facts(part.dictionary(), label, Window::new(0, 1_000));
        assert_eq!(facts(copy), [("Size", "2.00 kB".to_owned()), ("Speed", "2.00 GB/s".to_owned())]);
        assert_eq!(facts(kernel), [("Grid", "64×2".to_owned())]);
    }
}
