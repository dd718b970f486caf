//! What ran and on what, and what a reader should know before trusting the figures.

use std::collections::BTreeSet;

use warplens_profile::{Alignment, Clock, Communicator, Process, Window};

use crate::index::{MAX_DEPTH, Outline};
use crate::{Note, Run};

/// From the first start to the last end, on the run's clock.
pub(crate) fn extent(outlines: &[Outline]) -> Option<Window> {
    outlines.iter().filter_map(|outline| Some(outline.on_run_clock(outline.extent?))).reduce(Window::hull)
}

/// `too_deep` counts the ranges that are in no tree.
pub(crate) fn describe(outlines: &[Outline], too_deep: u64) -> Run {
    let ranks: Vec<&Outline> = outlines.iter().filter(|outline| outline.rank.is_some()).collect();
    let processes: Vec<&Process> = ranks.iter().map(|outline| &outline.process).collect();
    let texts = |field: fn(&Process) -> &Option<String>| {
        sorted_once(processes.iter().filter_map(|process| field(process).clone()))
    };

    let used = ranks
        .iter()
        .enumerate()
        .flat_map(|(part, outline)| outline.gpus.iter().map(move |id| (part, &outline.process.devices[id.index()])));
    // Counter results name their GPU, though they have no events on it.
    let named = ranks
        .iter()
        .filter(|it| it.extent.is_none())
        .flat_map(|it| &it.process.devices)
        .filter(|it| it.model.is_some());
    let used: Vec<_> = used.chain(named.map(|device| (0, device))).collect();
    // A GPU without hardware ids is taken to be its process's own.
    let gpus = sorted_once(used.iter().map(|&(part, device)| device.identity.ok_or((part, device.number))));
    let starts = processes
        .iter()
        .filter_map(|process| if let Clock::Wall { epoch_ns } = process.clock { Some(epoch_ns) } else { None });

    let mut notes = if ranks.len() > 1 { rank_notes(&processes) } else { Vec::new() };
    let rank_count = sorted_once(ranks.iter().map(|outline| outline.rank)).len() as u32;
    let communicators = ranks.iter().flat_map(|outline| &outline.communication.communicators);
    let worlds = communicators.filter(|it| it.id == Communicator::WORLD).map(|world| world.size);
    let world_size = worlds.chain(processes.iter().map(|process| process.world_size)).flatten().max();
    notes.splice(
        ..0,
        world_size.filter(|&all| all > rank_count).map(|all| Note::MissingRanks { recorded: rank_count, all }),
    );
    if gpus.len() < used.len() {
        notes.push(Note::SharedGpus { ranks: ranks.len() as u64, gpus: gpus.len() as u64 });
    }
    notes.extend(used.windows(2).any(|pair| pair[0].0 == pair[1].0).then_some(Note::MeanOverGpus));
    notes.extend((too_deep > 0).then_some(Note::TooDeep { ranges: too_deep, limit: MAX_DEPTH as u32 }));
    Run {
        programs: texts(|process| &process.program),
        gpus: sorted_once(used.iter().filter_map(|(_, device)| device.model.clone())),
        gpu_count: gpus.len() as u32,
        node_count: sorted_once(processes.iter().filter_map(|process| process.node)).len() as u32,
        rank_count,
        world_size,
        tools: texts(|process| &process.tool),
        drivers: texts(|process| &process.driver),
        started_ns: starts.min(),
        events: outlines.iter().map(|outline| outline.events).sum(),
        extent: extent(outlines),
        notes,
    }
}

fn rank_notes(processes: &[&Process]) -> Vec<Note> {
    let sources = sorted_once(processes.iter().filter_map(|process| Some(process.rank?.source)));
    let alignments = processes.iter().map(|process| process.alignment).filter(|&it| it != Alignment::SameClock);
    let numbering = (!sources.is_empty()).then_some(Note::RanksFrom(sources));
    numbering.into_iter().chain(sorted_once(alignments).into_iter().map(Note::Aligned)).collect()
}

fn sorted_once<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<BTreeSet<T>>().into_iter().collect()
}
