use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::report::{ContentArgs, open_in_browser};
use crate::output;
use crate::serve::{Files, Server};

/// Show a published site, or the report of a run of any size, on this machine only
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  warplens serve site --open
  warplens serve run.wlp --baseline main.wlp
  ssh -L 8080:127.0.0.1:8080 cluster warplens serve run.wlp --port 8080")]
pub struct Args {
    /// A folder with an index.html; or traces, folders or .wlp files: the ranks of one run
    #[arg(required = true, value_name = "DIR|INPUT")]
    inputs: Vec<PathBuf>,
    /// The port to listen on [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Open the page in a browser
    #[arg(long)]
    open: bool,
    #[command(flatten)]
    content: ContentArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let server = Server::bind(self.port.unwrap_or(0))?;
        let files = match &self.inputs[..] {
            [site] if site.join("index.html").is_file() => Files::Folder(site.canonicalize()?),
            inputs => Files::Memory(self.content.load(inputs)?.report().files()?),
        };
        output::print(&format!("{}\n", server.url))?;
        output::warn("serving until Ctrl-C");
        if self.open {
            open_in_browser(server.url.as_ref());
        }
        server.run(&files);
        Ok(ExitCode::SUCCESS)
    }
}
