use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use warplens_present::units;
use warplens_site::INDEX_PATH;

use crate::output;
use crate::site::{Folder, Site};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Delete a site's oldest timelines; summaries, history and links stay
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  warplens prune --site public --max-size 200MB
  warplens prune --site public --keep-days 30")]
pub struct Args {
    /// The site's folder
    #[arg(long, value_name = "DIR")]
    site: PathBuf,
    /// The size to keep within; the site remembers it [default: 800MB]
    #[arg(long, value_name = "SIZE", value_parser = crate::site::parse_size)]
    max_size: Option<ByteSize>,
    /// Also delete timelines older than this, except the latest of each case on a base branch
    #[arg(long, value_name = "DAYS")]
    keep_days: Option<u32>,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        ensure!(self.site.join(INDEX_PATH).exists(), "{} is not a site: it has no {INDEX_PATH}", self.site.display());
        let mut folder = Folder::lock(&self.site)?;
        let mut site = Site::open(&mut folder)?;
        site.set_max_size(self.max_size);
        let pruned = site.prune(self.keep_days.map(|days| DAY * days))?;

        let timelines = units::plural(pruned.timelines, "timeline");
        let [freed, size] = [pruned.freed_bytes, pruned.site_bytes].map(|bytes| units::bytes(bytes as f64));
        output::print(&format!("{timelines} expired ({freed}). The site takes about {size}.\n"))?;
        Ok(ExitCode::SUCCESS)
    }
}
