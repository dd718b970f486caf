//! MPI calls, from their own tables. Older exports hold them as NVTX ranges instead.

use anyhow::Result;
use warplens_profile::{Detail, Loss, ProfileBuilder};

use super::export::{Export, GlobalId, TIMELESS};

const TABLES: [&str; 4] = ["MPI_OTHER_EVENTS", "MPI_COLLECTIVES_EVENTS", "MPI_P2P_EVENTS", "MPI_START_WAIT_EVENTS"];

/// One row. `MPI_Waitall` has a row for each request, and `MPI_Sendrecv` one for each direction.
struct Share {
    /// The thread, the start and the name, which the rows of one call have in common.
    call: (GlobalId, i64, Option<i64>),
    end: i64,
    bytes: Option<u64>,
}

pub fn read(export: &Export, builder: &mut ProfileBuilder) -> Result<()> {
    let columns = ["start", "end", "globalTid", "textId", "size", "recvSize"];
    for table in TABLES {
        export.database.require(table, &columns[..2])?;
        let mut shares = Vec::new();
        export.database.select(table, &columns).rows(|row| {
            match row.int(0).zip(row.int(1)) {
                Some((start, end)) => {
                    let call = (GlobalId::new(row.int(2)), start, row.int(3));
                    shares.push(Share { call, end, bytes: sum([row.uint(4), row.uint(5)].into_iter()) });
                }
                None => builder.diagnostics.count_loss(Loss::Damaged, TIMELESS, 1),
            }
            Ok(())
        })?;

        shares.sort_unstable_by_key(|share| (share.call, share.end));
        for shares in shares.chunk_by(|a, b| a.call == b.call) {
            let Share { call: (id, start, name), end, .. } = shares[shares.len() - 1];
            let detail = Detail::Mpi { bytes: sum(shares.iter().map(|share| share.bytes)) };
            let part = builder.process(id.pid);
            let (thread, label) = (part.thread(id.tid), part.label(export.strings.name(name), detail));
            part.push(thread, label, start, end, None);
        }
    }
    Ok(())
}

/// `None` if no size is known.
fn sum(sizes: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    sizes.flatten().reduce(u64::saturating_add)
}
