//! What ptxas and nvlink print with `-v`, for nvcc and NVHPC alike.
//!
//! Only the first line of a record names its kernel, so two records that are open at once cannot be told apart.

use rustc_hash::FxHashMap;
use warplens_profile::{Architecture, CompiledKernel};

use super::{Records, begin};

/// A record that stays open while so many others end was left by a compiler that failed.
const MAX_OVERLAPPING: u64 = 100;
/// From sm_90 on, nvlink counts the shared memory that the driver reserves.
const RESERVED_SHARED_BYTES: u32 = 1024;

#[derive(Default)]
pub(super) struct Reader {
    compiler: Open,
    linker: Open,
    /// The functions whose line of stack and spills is due. Device functions have one too.
    described: Vec<String>,
    linked: Vec<CompiledKernel>,
}

#[derive(Default)]
struct Open {
    count: u64,
    /// Unless another has been open beside it.
    sole: Option<CompiledKernel>,
    /// How many have ended since none was open.
    ended: u64,
}

impl Open {
    fn begin(&mut self, kernel: Option<CompiledKernel>) {
        self.count += 1;
        self.sole = kernel.filter(|_| self.count == 1);
    }

    /// Ends a record with its line of `figures`.
    fn end(&mut self, figures: &str, records: &mut Records) -> Option<CompiledKernel> {
        self.count = self.count.checked_sub(1)?;
        self.ended = if self.count == 0 { 0 } else { self.ended + 1 };
        if self.ended > MAX_OVERLAPPING {
            records.torn += std::mem::take(self).count;
        }
        let kernel = self.sole.take().and_then(|kernel| with_figures(kernel, figures));
        records.torn += u64::from(kernel.is_none());
        kernel
    }
}

impl Reader {
    pub fn line(&mut self, line: &str, records: &mut Records) {
        let said_by = |tool| Some(line.split_once(tool)?.1.trim_start().strip_prefix(':')?.trim_start());
        if let Some(said) = said_by("ptxas info") {
            if let Some(rest) = said.strip_prefix("Compiling entry function '") {
                let names = rest.strip_suffix('\'').and_then(|rest| rest.split_once("' for '"));
                self.compiler.begin(names.and_then(|(name, target)| begin(name, Some(target))));
            } else if let Some(name) = said.strip_prefix("Function properties for ") {
                self.described.push(name.to_owned());
            } else if said.starts_with("Used ") {
                self.compiler.end(said, records).into_iter().for_each(|kernel| records.add(kernel));
                self.described.retain(|_| self.compiler.count > 0);
            }
        } else if let Some(said) = said_by("nvlink info") {
            let named = said.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (target: "));
            let (said, target) = named.map_or((said, None), |(said, target)| (said, Some(target)));
            if let Some(rest) = said.strip_prefix("Function properties for '") {
                self.linker.begin(rest.strip_suffix("':").and_then(|name| begin(name, target)));
            } else if said.starts_with("used ") {
                self.linked.extend(self.linker.end(said, records));
            }
        } else if line.contains("bytes stack frame") {
            self.stack_and_spills(line);
        }
    }

    fn stack_and_spills(&mut self, line: &str) {
        let sole = &mut self.compiler.sole;
        if let Some(mut kernel) = sole.take_if(|kernel| self.described.contains(&kernel.mangled_name)) {
            [kernel.stack_bytes, kernel.spill_store_bytes, kernel.spill_load_bytes] =
                [" bytes stack frame", " bytes spill stores", " bytes spill loads"].map(|unit| figure(line, unit));
            *sole = Some(kernel).filter(|kernel| self.described.len() == 1 && kernel.spill_load_bytes.is_some());
        }
        self.described.pop();
    }

    pub fn finish(self, records: &mut Records) -> Vec<CompiledKernel> {
        records.torn += self.compiler.count + self.linker.count;
        self.linked
    }
}

/// A figure that the line does not have is zero.
fn with_figures(kernel: CompiledKernel, line: &str) -> Option<CompiledKernel> {
    let ends = ["registers", "barriers", "size", "mem", "]", "textures", "surfaces", "samplers"];
    ends.iter().find(|end| line.ends_with(**end))?;
    let stacks = [" bytes cumulative stack size", " stack", " bytes lmem"].map(|unit| figure(line, unit));
    Some(CompiledKernel {
        registers: Some(figure(line, " registers")?),
        stack_bytes: stacks.into_iter().fold(kernel.stack_bytes, Option::max).or(Some(0)),
        shared_bytes: figure(line, " bytes smem").or(Some(0)),
        ..kernel
    })
}

/// The number before `unit`. Old versions print a sum, such as `20+16`.
fn figure(line: &str, unit: &str) -> Option<u32> {
    let terms = line.split_once(unit)?.0.rsplit(|it: char| !it.is_ascii_digit() && it != '+').next()?;
    terms.split('+').try_fold(0u32, |sum, term| sum.checked_add(term.parse().ok()?))
}

/// With separate compilation, only the linker knows what a kernel needs with its callees. It tells no spills.
pub(super) fn as_linked(mut compiled: Vec<CompiledKernel>, linked: Vec<CompiledKernel>) -> Vec<CompiledKernel> {
    let mut places: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for (at, kernel) in compiled.iter().enumerate().filter(|_| !linked.is_empty()) {
        places.entry(kernel.mangled_name.clone()).or_default().push(at);
    }
    for linked in linked {
        let mut own = places.get(&linked.mangled_name).cloned().unwrap_or_default();
        own.retain(|&at| linked.target.is_none() || linked.target == compiled[at].target);
        if own.is_empty() {
            own.push(compiled.len());
            compiled.push(linked.clone());
        }
        for at in own {
            let kernel = &mut compiled[at];
            let reserves = matches!(kernel.architecture(), Some(Architecture::Nvidia(9.., _)));
            let reserved = if reserves { RESERVED_SHARED_BYTES } else { 0 };
            (kernel.registers, kernel.stack_bytes) = (linked.registers, linked.stack_bytes);
            kernel.shared_bytes = linked.shared_bytes.map(|bytes| bytes.checked_sub(reserved).unwrap_or(bytes));
        }
    }
    compiled
}
