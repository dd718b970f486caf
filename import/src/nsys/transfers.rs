//! Who each MPI call talked to, and which wait completed it.
//!
//! Handles are a process's own, and are used again once they are free. So each process's calls are replayed in order.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use warplens_profile::{Communication, Communicator, Part, Profile, Transfer, TransferKind, Window, stable_hash};

use super::export::{Export, GlobalId, fit};
use crate::sqlite::Row;

const TABLES: [&str; 3] = ["MPI_P2P_EVENTS", "MPI_COLLECTIVES_EVENTS", "MPI_START_WAIT_EVENTS"];
const COLUMNS: [&str; 9] =
    ["start", "end", "globalTid", "textId", "commHandle", "remoteRank|rootRank", "tag", "size", "requestHandle"];

/// One row of those tables.
#[derive(Clone, Copy)]
struct Call {
    window: Window,
    action: Action,
    communicator: Option<i64>,
    /// A wildcard is negative, and so `None`.
    peer: Option<u32>,
    tag: Option<u32>,
    bytes: u64,
    request: Option<i64>,
}

#[derive(Clone, Copy)]
enum Action {
    Post(TransferKind),
    /// `MPI_Send_init` and its like describe what each `MPI_Start` will post.
    Prepare(TransferKind),
    Start,
    Complete,
    /// A row of `MPI_Sendrecv`, and whether it has a partner other than `MPI_PROC_NULL`.
    Exchange(bool),
}

/// A row of `MPI_COMMUNICATORS`.
struct Created {
    time: i64,
    handle: Option<i64>,
    communicator: Communicator,
}

pub fn read(export: &Export, profile: &mut Profile) -> Result<()> {
    let mut calls: BTreeMap<u64, Vec<Call>> = BTreeMap::new();
    let strings = &export.strings;
    for table in TABLES {
        let read = |row: &Row| Some((GlobalId::new(row.int(2)).pid, call(row, table, strings.name(row.int(3)))?));
        for (pid, call) in export.database.select(table, &COLUMNS).map(read)?.into_iter().flatten() {
            calls.entry(pid).or_default().push(call);
        }
    }
    let mut created = read_communicators(export)?;
    for Part { process, communication, .. } in &mut profile.parts {
        if let Some((calls, rank)) = calls.remove(&process.pid).zip(process.rank) {
            let created = created.remove(&rank.number).unwrap_or_default();
            replay(calls, created, rank.number, Arc::make_mut(communication));
        }
    }
    Ok(())
}

fn call(row: &Row, table: &str, name: &str) -> Option<Call> {
    let window = Window::new(row.int(0)?, row.int(1)?);
    let kind = match name {
        _ if table == TABLES[1] => TransferKind::Collective,
        _ if name.contains("ecv") => TransferKind::Receive,
        _ => TransferKind::Send,
    };
    let action = match name {
        _ if name.contains("robe") || name.starts_with("MPI_File") => return None,
        _ if name.starts_with("MPI_Start") => Action::Start,
        _ if table == TABLES[2] => Action::Complete,
        _ if name.contains("endrecv") => Action::Exchange(row.int(5).is_some()),
        _ if name.ends_with("_init") => Action::Prepare(kind),
        _ => Action::Post(kind),
    };
    let (peer, tag, bytes) = (fit(row.int(5)), fit(row.int(6)), row.uint(7).unwrap_or(0));
    Some(Call { window, action, communicator: row.int(4), peer, tag, bytes, request: row.int(8) })
}

/// By rank, in the order of their creation.
fn read_communicators(export: &Export) -> Result<BTreeMap<u32, Vec<Created>>> {
    let columns = ["rank", "timestamp", "commHandle", "localRank", "size", "groupRoot", "groupRootUid", "parentHandle"];
    let read = |row: &Row| Some(std::array::from_fn(|column| row.int(column)));
    let mut rows: Vec<[Option<i64>; 8]> =
        export.database.select("MPI_COMMUNICATORS", &columns).map(read)?.into_iter().flatten().collect();
    rows.sort_by_key(|&[_, time, ..]| time);
    let (mut all, mut duplicates) = (BTreeMap::<u32, Vec<Created>>::new(), FxHashMap::<(u32, u64), u32>::default());
    for [rank, time, handle, own_rank, size, root, number, parent] in rows {
        let Some(rank) = fit(rank) else { continue };
        let earlier = all.entry(rank).or_default();
        let parent = earlier.iter().rfind(|it| it.handle == parent).map(|it| it.communicator);
        let communicator = match (fit(own_rank), parent) {
            (Some(own_rank), _) => {
                let id = match root.zip(number) {
                    // nsys names it by its first member, and by how many that member has made.
                    Some((root, number)) => stable_hash(&format!("{root} {number}")),
                    None if earlier.is_empty() && own_rank == rank => Communicator::WORLD,
                    None => own_id(rank, earlier.len() as i64),
                };
                Communicator { id, own_rank, size: fit(size) }
            }
            // A duplicate has only its parent, whose members all make their duplicates in one order.
            (None, Some(parent)) => {
                let count = duplicates.entry((rank, parent.id)).or_default();
                *count += 1;
                Communicator { id: stable_hash(&format!("duplicate {count} of {}", parent.id)), ..parent }
            }
            (None, None) => unlisted(rank, handle),
        };
        earlier.push(Created { time: time.unwrap_or(0), handle, communicator });
    }
    Ok(all)
}

/// For a communicator whose other members cannot be known, so that nothing on it is matched.
fn own_id(rank: u32, number: i64) -> u64 {
    stable_hash(&format!("rank {rank} {number}"))
}

/// Such as an intercommunicator, on which a peer's number may be the process's own, and yet mean another.
fn unlisted(rank: u32, handle: Option<i64>) -> Communicator {
    Communicator { id: own_id(rank, handle.unwrap_or(-1)), own_rank: u32::MAX, size: None }
}

/// `MPI_Sendrecv` has two rows with one start, of which the send has no duration. If its two halves have the same
/// partner, tag and size, it has only one.
fn with_exchanges_split(calls: &[Call]) -> Vec<Call> {
    let is_exchange = |call: &Call| matches!(call.action, Action::Exchange(_));
    let mut split = Vec::with_capacity(calls.len());
    for rows in calls.chunk_by(|a, b| is_exchange(a) && is_exchange(b) && a.window.start == b.window.start) {
        let (send, receive) = (rows[0], rows[rows.len() - 1]);
        for (half, kind) in [(send, TransferKind::Send), (receive, TransferKind::Receive)] {
            if let Action::Exchange(true) = half.action {
                split.push(Call { window: receive.window, action: Action::Post(kind), ..half });
            }
        }
        split.extend((!is_exchange(&send)).then_some(send));
    }
    split
}

fn replay(mut calls: Vec<Call>, created: Vec<Created>, rank: u32, own: &mut Communication) {
    calls.par_sort_by_key(|call| (call.window.start, call.window.end));
    let calls = with_exchanges_split(&calls);
    // A recording that began late has no communicators. If it uses one alone, that is taken for the world.
    let mut used = calls.iter().filter_map(|call| call.communicator);
    let uses_world = created.is_empty() && used.next().is_none_or(|first| used.all(|other| other == first));
    // `MPI_Mrecv` names none, since its probe did. It is taken to use the one that most sends do, or else the world.
    let sent_on = calls.iter().filter(|call| matches!(call.action, Action::Post(TransferKind::Send)));
    let mut sent_on: Vec<i64> = sent_on.filter_map(|call| call.communicator).collect();
    sent_on.sort_unstable();
    let most_used = sent_on.chunk_by(i64::eq).max_by_key(|alike| alike.len()).map(|alike| alike[0]);
    let usual_handle = most_used.or(created.first().and_then(|world| world.handle));
    own.communicators = created.iter().map(|created| created.communicator).collect();
    let mut by_handle: FxHashMap<Option<i64>, u32> = (0..).zip(&created).map(|(at, it)| (it.handle, at)).collect();
    let mut created = (0..).zip(&created).peekable();
    let (mut prepared, mut open) = (FxHashMap::default(), FxHashMap::<i64, Vec<usize>>::default());
    for Call { window, action, communicator: handle, peer, tag, bytes, request } in calls {
        while let Some((at, new)) = created.next_if(|(_, new)| new.time <= window.start) {
            by_handle.insert(new.handle, at);
        }
        let handle = handle.or(usual_handle);
        let mut transfer = |kind| {
            let communicator = *by_handle.entry(handle).or_insert_with(|| {
                let world = Communicator { id: Communicator::WORLD, own_rank: rank, size: None };
                own.communicators.push(if uses_world { world } else { unlisted(rank, handle) });
                own.communicators.len() as u32 - 1
            });
            Transfer { kind, communicator, peer, tag, bytes, posted_ns: window.start, completed: None }
        };
        let posted = match action {
            Action::Post(kind) => Some(Transfer { completed: request.is_none().then_some(window), ..transfer(kind) }),
            Action::Prepare(kind) => prepared.insert(request, transfer(kind)).and(None),
            Action::Start => prepared.get(&request).map(|&prepared| Transfer { posted_ns: window.start, ..prepared }),
            Action::Exchange(_) => None,
            Action::Complete => {
                // Sends that are done at once can all have one handle.
                for at in request.and_then(|request| open.remove(&request)).into_iter().flatten() {
                    own.transfers[at].completed = Some(window);
                }
                None
            }
        };
        if let Some(posted) = posted {
            if let Some(request) = request {
                let sharing = open.entry(request).or_default();
                // Any other request that had this handle ended in a call that is not traced, such as `MPI_Test`.
                sharing.retain(|_| posted.kind == TransferKind::Send);
                sharing.push(own.transfers.len());
            }
            own.transfers.push(posted);
        }
    }
}
