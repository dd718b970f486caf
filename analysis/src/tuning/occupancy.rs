//! Theoretical occupancy: the share of a processor's warps or waves that a launch can keep resident.
//!
//! The rules are those of Nsight Compute's calculator, and of LLVM for AMD's CDNA.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use warplens_profile::{Allotment, Architecture, Launch};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Occupancy {
    pub share: f64,
    /// `None` at 100%.
    pub limit: Option<Limit>,
    pub registers: u32,
    architecture: Architecture,
    threads: u32,
    shared_bytes: u32,
    allotment: Allotment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Limit {
    Registers,
    SharedMemory,
    /// The size of a block, or how many a processor takes.
    Blocks,
}

/// How many warps or waves each resource allows, and the most that there can be.
type Allowed = ([(Limit, u32); 3], u32);

impl Occupancy {
    /// `None` if the launch lacks a figure or could not run, or the GPU is not one whose rules are known.
    pub fn of(architecture: Architecture, launch: Launch, allotment: Allotment) -> Option<Occupancy> {
        let threads =
            u32::try_from(super::volume(launch.block?)).ok().filter(|threads| (1..=2048).contains(threads))?;
        let registers = launch.registers.filter(|count| (1..=1024).contains(count))?;
        let shared_bytes = launch.shared_bytes.unwrap_or(0).min(1 << 24);
        let unsolved = |allotment| Occupancy {
            share: 0.0,
            limit: None,
            registers,
            architecture,
            threads,
            shared_bytes,
            allotment,
        };
        // If no block fits the recorded carve-out, that value is wrong, and the largest is used.
        unsolved(allotment).solved().or_else(|| unsolved(Allotment { carve_out_bytes: None, ..allotment }).solved())
    }

    /// The occupancy at each number of registers, as steps: each holds up to its number. The fewest come first.
    pub fn by_registers(&self) -> Vec<(u32, f64)> {
        let most = match self.architecture {
            Architecture::Amd(0x908) => 256,
            Architecture::Amd(_) => 512,
            _ => 255,
        };
        let share = |registers| Occupancy { registers, ..*self }.solved().map_or(0.0, |other| other.share);
        (1..=most)
            .filter(|&count| count == most || share(count) != share(count + 1))
            .map(|count| (count, share(count)))
            .collect()
    }

    /// The most registers that give a higher occupancy, and that occupancy.
    pub fn next_threshold(&self) -> Option<(u32, f64)> {
        self.by_registers().into_iter().rfind(|&(_, share)| share > self.share)
    }

    fn solved(self) -> Option<Occupancy> {
        let (allowed, most) = match self.architecture {
            Architecture::Nvidia(major, minor) => self.on_nvidia((major, minor))?,
            Architecture::Amd(target) => self.on_amd(target)?,
        };
        let (limit, resident) = allowed.into_iter().min_by_key(|&(_, resident)| resident)?;
        let (share, limit) = (f64::from(resident.min(most)) / f64::from(most), (resident < most).then_some(limit));
        (resident > 0).then_some(Occupancy { share, limit, ..self })
    }

    fn on_nvidia(&self, capability: (u32, u32)) -> Option<Allowed> {
        let (most_warps, most_blocks, largest_carve_out_kib) = match capability {
            (7, 0 | 2) => (64, 32, 96),
            (7, 5) => (32, 16, 64),
            (8, 0) => (64, 32, 164),
            (8, 6) => (48, 16, 100),
            (8, 7) => (48, 16, 164),
            (8, 9) | (12, 0 | 1) => (48, 24, 100),
            (9, 0) | (10, 0 | 3) => (64, 32, 228),
            (11, 0) => (48, 24, 228),
            _ => return None,
        };
        let warps = self.threads.div_ceil(32);
        // Registers are given to a warp in units of 256, and to the SM's four partitions alike.
        let by_registers = 65_536 / (32 * self.registers).next_multiple_of(256) / 4 * 4 / warps;
        // From Ampere on, the driver takes 1 KiB of each block.
        let shared = if capability.0 >= 8 {
            (self.shared_bytes + 1024).next_multiple_of(128)
        } else {
            self.shared_bytes.next_multiple_of(256)
        };
        let by_shared = self.allotment.carve_out_bytes.unwrap_or(largest_carve_out_kib << 10).checked_div(shared);
        // It sets aside just what the most blocks need, so in a tie they are the limit.
        let blocks = [
            (Limit::Registers, by_registers),
            (Limit::Blocks, (most_warps / warps).min(most_blocks)),
            (Limit::SharedMemory, by_shared.unwrap_or(u32::MAX)),
        ];
        Some((blocks.map(|(limit, blocks)| (limit, blocks.saturating_mul(warps))), most_warps))
    }

    /// For one of a compute unit's four SIMDs.
    fn on_amd(&self, target: u32) -> Option<Allowed> {
        let (most, by_vector, lds_bytes): (u32, u32, u32) = match target {
            0x908 => (10, 256 / self.registers.next_multiple_of(4), 64 << 10),
            0x90a | 0x940..=0x942 => (8, 512 / self.registers.next_multiple_of(8), 64 << 10),
            0x950 => (8, 512 / self.registers.next_multiple_of(8), 160 << 10),
            _ => return None,
        };
        let by_scalar = match self.allotment.scalar_registers.unwrap_or(0) {
            ..=80 => 10,
            81..=88 => 9,
            89..=100 => 8,
            _ => 7,
        };
        let waves = self.threads.div_ceil(64);
        let per_simd = |workgroups: u32| workgroups.saturating_mul(waves).div_ceil(4);
        // A workgroup of several waves takes one of 16 barriers.
        let workgroups = (4 * most / waves).min(if waves > 1 { 16 } else { u32::MAX });
        let allowed = [
            (Limit::Registers, by_vector.min(by_scalar)),
            (Limit::SharedMemory, per_simd(lds_bytes.checked_div(self.shared_bytes).unwrap_or(u32::MAX))),
            (Limit::Blocks, per_simd(workgroups)),
        ];
        Some((allowed, most))
    }
}

impl Limit {
    /// Its name in JSON and CSV.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
