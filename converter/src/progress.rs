//! Progress on standard error. It shows only on a terminal, and only once the program has run for a second.

use std::io::IsTerminal;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::text::terminal;

const QUIET_TIME: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(120);

static BARS: LazyLock<MultiProgress> = LazyLock::new(|| {
    if std::io::stderr().is_terminal() {
        std::thread::spawn(|| {
            std::thread::sleep(QUIET_TIME);
            BARS.set_draw_target(ProgressDrawTarget::stderr());
        });
    }
    MultiProgress::with_draw_target(ProgressDrawTarget::hidden())
});

/// A piece of work under way, which threads may share. Its line goes when it is dropped.
pub struct Task(ProgressBar);

impl Task {
    /// Work of `total` units, such as rows or bytes.
    pub fn counted(title: &str, total: u64) -> Task {
        Task::start(
            title,
            ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden()),
            "{bar:24} {percent:>3}% {wide_msg}",
        )
    }

    /// Work of unknown length.
    pub fn open_ended(title: &str) -> Task {
        Task::start(title, ProgressBar::hidden(), "{spinner} {wide_msg}")
    }

    pub fn advance(&self, units: u64) {
        self.0.inc(units);
    }

    fn start(title: &str, bar: ProgressBar, template: &str) -> Task {
        let style = ProgressStyle::with_template(template).expect("the templates above are valid");
        let bar =
            BARS.add(bar.with_style(style).with_message(terminal::safe(title)).with_finish(ProgressFinish::AndClear));
        if std::io::stderr().is_terminal() {
            bar.enable_steady_tick(TICK);
        }
        Task(bar)
    }
}

/// Takes the bars off the screen while `print` runs.
pub fn hidden<T>(print: impl FnOnce() -> T) -> T {
    BARS.suspend(print)
}
