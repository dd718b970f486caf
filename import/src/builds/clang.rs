//! LLVM's remarks for AMD GPUs, from `-Rpass-analysis=kernel-resource-usage`.
//!
//! Each line of a record has the kernel's place in the source, which tells apart the records of a parallel build.

use rustc_hash::FxHashMap;
use warplens_profile::CompiledKernel;

use super::{Records, begin};

const NAME: &str = "Function Name: ";
/// In the order that they come. The first is `TotalSGPRs` in newer versions.
const FIELDS: [&str; 8] = [
    "SGPRs: ",
    "VGPRs: ",
    "AGPRs: ",
    "ScratchSize [bytes/lane]: ",
    "Occupancy [waves/SIMD]: ",
    "SGPRs Spill: ",
    "VGPRs Spill: ",
    "LDS Size [bytes/block]: ",
];
/// GPUs without accumulation registers lack this line.
const AGPRS: usize = 2;
const FLAG: &str = " [-Rpass-analysis=kernel-resource-usage]";

#[derive(Default)]
pub(super) struct Reader {
    /// By their places.
    open: FxHashMap<String, Open>,
    /// How many lines belonged to no open record, since their place was garbled.
    strays: u64,
}

struct Open {
    /// `None` once it is known to be torn.
    kernel: Option<CompiledKernel>,
    /// A value is an expression where calls are not resolved yet.
    values: Vec<Option<u32>>,
    strays_before: u64,
}

impl Reader {
    pub fn line(&mut self, line: &str, records: &mut Records) {
        let split = |key: &str| {
            let (before, value) = line.split_once(key)?;
            let before = before.trim_end_matches("Total").trim_end().trim_end_matches("remark:");
            let place = before.split_whitespace().next_back().unwrap_or_default();
            Some((place, value.split(FLAG).next().unwrap_or(value)))
        };
        if let Some((place, name)) = split(NAME) {
            let is_mixed = self.open.remove(place).is_some_and(|earlier| earlier.is_unfinished());
            records.torn += u64::from(is_mixed);
            let kernel = begin(name, None).filter(|_| !is_mixed);
            self.open.insert(place.to_owned(), Open { kernel, values: Vec::new(), strays_before: self.strays });
        } else if let Some((field, (place, value))) = (0..).zip(FIELDS).find_map(|(at, key)| Some((at, split(key)?))) {
            let Some(open) = self.open.get_mut(place) else { return self.strays += 1 };
            if field == AGPRS + 1 && open.values.len() == AGPRS && open.strays_before == self.strays {
                open.values.push(Some(0));
            }
            open.kernel.take_if(|_| field != open.values.len());
            open.kernel.iter_mut().for_each(|kernel| kernel.is_for_cdna |= field == AGPRS);
            open.values.push(value.parse().ok());
            if field + 1 == FIELDS.len() {
                match self.open.remove(place).and_then(Open::finish) {
                    Some(kernel) => records.add(kernel),
                    None => records.torn += 1,
                }
            }
        }
    }

    pub fn finish(self, records: &mut Records) {
        records.torn += self.open.values().filter(|open| open.is_unfinished()).count() as u64;
    }
}

impl Open {
    /// Older versions report device functions too, without the last line.
    fn is_unfinished(&self) -> bool {
        self.values.len() + 1 != FIELDS.len()
    }

    fn finish(self) -> Option<CompiledKernel> {
        // Scalar registers spill into vector ones, and not to memory.
        let [_, vector, accumulation, stack_bytes, waves, _, spilled_registers, shared_bytes] =
            self.values.try_into().ok()?;
        // The two kinds share a file, in which the second starts at a multiple of 4.
        let total = |(vector, accumulation): (u32, u32)| match accumulation {
            0 => Some(vector),
            _ => vector.checked_next_multiple_of(4)?.checked_add(accumulation),
        };
        Some(CompiledKernel {
            registers: vector.zip(accumulation).and_then(total),
            spilled_registers,
            stack_bytes,
            shared_bytes,
            waves,
            ..self.kernel?
        })
    }
}
