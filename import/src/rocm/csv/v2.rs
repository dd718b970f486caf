//! The two tables that only rocprofv2 has.

use std::collections::BTreeMap;

use anyhow::Result;
use warplens_profile::{Launch, RangeStyle};

use super::{Common, Import, KERNEL_NAME};
use crate::csv::Header;
use crate::recorder::{Gpu, Host, Lane, Timing};
use crate::rocm::Operation;
use crate::{Input, NEVER_OPENED};

impl Import {
    pub fn v2_operations(&mut self, input: &Input, header: &Header) -> Result<()> {
        let (common, [operation, name]) =
            (Common::of(header)?, ["Operation", KERNEL_NAME].map(|name| header.column(name)));
        let pid = self.processes.main(None);
        // These rows name no GPU, so they go to the one that the kernel table named.
        let device = self.recorder.builder.process(pid).process.devices.first().map_or(0, |device| device.number);
        self.rows(input, header, name, |import, row| {
            let operation = Operation::named(&row.text(operation));
            let lane = if operation == Operation::Kernel { Lane::Queue(0) } else { Lane::Copies };
            if operation == Operation::Kernel && import.has_kernels {
                return Ok(());
            }
            let (gpu, timing) = (Gpu { pid, device, lane }, common.timing(row)?);
            operation.record(&mut import.recorder, gpu, &row.text(name), Launch::default(), None, timing)
        })
    }

    /// A row with a message opens a range, and one without closes the range of its id. What stays open was a mark.
    pub fn v2_markers(&mut self, input: &Input, header: &Header) -> Result<()> {
        let (id, message, time) = (header.column("ROCTX_ID"), header.column("Message"), header.required("Timestamp")?);
        let pid = self.processes.main(None);
        let host = Host { pid, tid: pid };
        let mut open: BTreeMap<Option<u64>, Vec<(String, Option<u64>)>> = Default::default();
        self.rows(input, header, message, |import, row| {
            let (time, open) = (row.uint(time)?, open.entry(row.uint(id)?).or_default());
            if !row.text(message).is_empty() {
                open.push((row.text(message).into_owned(), time));
            } else if let Some((name, start)) = open.pop() {
                import.recorder.annotation(host, &name, RangeStyle::PushPop, Timing::unsigned(start, time, None))?;
            } else {
                import.recorder.count(NEVER_OPENED);
            }
            Ok(())
        })?;
        open.into_values().flatten().try_for_each(|(name, time)| {
            self.recorder.annotation(host, &name, RangeStyle::PushPop, Timing::unsigned(time, time, None))
        })
    }
}
