//! Plants a delay in constructed MPI programs whose ranks have skewed clocks, and looks for it.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use warplens_profile::wlp;
use warplens_profile::{Clock, Communicator, Detail, ProfileBuilder, Rank, RankSource, Transfer, TransferKind, Window};

use crate::common::{Expect, row, rows, warplens};

const MS: i64 = 1_000_000;
const LATENCY_NS: i64 = 10_000;
const STEPS: usize = 16;

/// What one rank has done so far, in true time.
#[derive(Clone, Default)]
struct Player {
    now: i64,
    events: Vec<(&'static str, Detail, Window)>,
    transfers: Vec<Transfer>,
}

impl Player {
    fn spend(&mut self, name: &'static str, detail: Detail, until: i64) -> Window {
        let window = Window::new(self.now, until);
        self.now = until;
        self.events.push((name, detail, window));
        window
    }

    fn work(&mut self, name: &'static str, ns: i64) {
        self.spend(name, Detail::RANGE, self.now + ns);
    }

    /// A call that ends soon after `ready_ns`, or after it begins.
    fn call(&mut self, name: &'static str, kind: TransferKind, peer: Option<usize>, ready_ns: i64) {
        let call = self.spend(name, Detail::Mpi { bytes: Some(512) }, self.now.max(ready_ns) + LATENCY_NS);
        let (peer, tag) = (peer.map(|peer| peer as u32), peer.map(|_| 7));
        let (posted_ns, completed) = (call.start, Some(call));
        self.transfers.push(Transfer { kind, communicator: 0, peer, tag, bytes: 512, posted_ns, completed });
    }

    fn write(&self, rank: usize, ranks: usize, skew_ns: i64, path: &Path) {
        let mut builder = ProfileBuilder::default();
        let part = builder.process(100 + rank as u64);
        part.process.rank = Some(Rank { number: rank as u32, source: RankSource::Trace });
        part.process.clock = Clock::Wall { epoch_ns: 1_700_000_000_000 * MS + skew_ns };
        let thread = part.thread(1);
        for &(name, detail, window) in &self.events {
            let label = part.label(name, detail);
            part.push(thread, label, window.start, window.end, None);
        }
        let mut profile = builder.finish();
        let communication = Arc::make_mut(&mut profile.parts[0].communication);
        communication.communicators =
            vec![Communicator { id: Communicator::WORLD, own_rank: rank as u32, size: Some(ranks as u32) }];
        communication.transfers = self.transfers.clone();
        let summary = warplens_analysis::analyse(&profile.clone().into_lazy_parts(), &Default::default()).unwrap();
        fs::write(path, wlp::write(&profile, &summary.encode())).unwrap();
    }
}

/// Ranks in a ring that pass a message each way in every step, and perhaps reduce.
fn play(ranks: usize, late: usize, delay_ns: i64, luck: &mut Rng) -> Vec<Player> {
    let (mut players, reduces) = (vec![Player::default(); ranks], luck.bool());
    for _ in 0..STEPS {
        let starts: Vec<i64> = players.iter().map(|player| player.now).collect();
        for (rank, player) in players.iter_mut().enumerate() {
            player.now += 1;
            player.work("SOLVE", 10 * MS + luck.i64(0..MS / 10));
            player.work("SOURCES", MS + if rank == late { delay_ns } else { 0 });
        }
        for shift in [1, ranks - 1] {
            let sent: Vec<i64> = players.iter().map(|player| player.now).collect();
            for (rank, player) in players.iter_mut().enumerate() {
                let from = (rank + ranks - shift) % ranks;
                player.call("MPI_Send", TransferKind::Send, Some((rank + shift) % ranks), 0);
                player.call("MPI_Recv", TransferKind::Receive, Some(from), sent[from]);
            }
        }
        let last_ns = players.iter().map(|player| player.now).max().unwrap();
        for (player, start) in players.iter_mut().zip(starts) {
            if reduces {
                player.call("MPI_Allreduce", TransferKind::Collective, None, last_ns);
            }
            player.now += 1;
            player.events.push(("STEP", Detail::RANGE, Window::new(start, player.now)));
        }
    }
    players
}

#[test]
fn the_delay_is_found_on_its_rank_and_the_path_adds_up() {
    for seed in 0..40 {
        let (mut luck, folder) = (Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let ranks = luck.usize(3..10);
        let (late, delay_ns) = (luck.usize(..ranks), luck.i64(2 * MS..20 * MS));
        for (rank, player) in play(ranks, late, delay_ns, &mut luck).iter().enumerate() {
            player.write(rank, ranks, luck.i64(-40 * MS..40 * MS), &folder.path().join(format!("{rank}.wlp")));
        }

        let overview = warplens("stats").arg(folder.path()).args(["--format", "json"]).json();
        let path = overview["tables"]["critical-path"].as_array().unwrap();
        let (planted, ns) = (row(path, "SOURCES"), |row: &serde_json::Value| row["ns_per_step"].as_f64().unwrap());
        assert_eq!(planted["rank"], late, "seed {seed}");
        assert!((ns(planted) / (MS + delay_ns) as f64 - 1.0).abs() < 0.15, "seed {seed}: {planted} for {delay_ns}");
        let total_ns: f64 = path.iter().map(ns).sum();
        assert!((total_ns / overview["step"]["mean_ns"].as_f64().unwrap() - 1.0).abs() < 0.01, "seed {seed}");
        let sent: u64 = rows("messages", [folder.path()]).iter().map(|pair| pair["count"].as_u64().unwrap()).sum();
        assert_eq!(sent, (2 * ranks * STEPS) as u64, "seed {seed}");
    }
}
