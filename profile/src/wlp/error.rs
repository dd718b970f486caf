use super::FORMAT_VERSION;

/// Why a `.wlp` file cannot be read. Each message follows the file's name and a colon.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("not a .wlp file")]
    NotWlp,
    #[error(
        "this is .wlp format version {0}, and this warplens reads up to version {FORMAT_VERSION}: upgrade warplens"
    )]
    Newer(u32),
    #[error("the .wlp file is cut off: copy or convert it again")]
    Truncated,
    #[error("the .wlp file is damaged ({0}): copy or convert it again")]
    Damaged(&'static str),
    #[error("the .wlp file is over a limit: {0}")]
    OverLimit(&'static str),
    #[error("the .wlp file keeps its tables but not all of its events: convert the trace again")]
    NoEvents,
}

pub(super) fn ensure(condition: bool, fault: &'static str) -> Result<(), Error> {
    condition.then_some(()).ok_or(Error::Damaged(fault))
}
