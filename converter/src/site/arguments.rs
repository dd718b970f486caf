//! Reads the values that the command line and the Action both take.

use bytesize::ByteSize;
use warplens_analysis::source::is_web_address;

const MAX_LABEL_CHARS: usize = 300;
/// No site or report is this small, so the unit must have been forgotten.
const MIN_BARE_BYTES: u64 = 10_000;

pub fn parse_label(text: &str) -> Result<String, String> {
    match text.chars().count() {
        _ if text.trim().is_empty() => Err("it is empty".to_owned()),
        ..=MAX_LABEL_CHARS => Ok(text.to_owned()),
        _ => Err(format!("it has more than {MAX_LABEL_CHARS} characters")),
    }
}

pub fn parse_url(text: &str) -> Result<String, &'static str> {
    let is_whole = is_web_address(text) || text.starts_with("file:///");
    is_whole.then(|| text.to_owned()).ok_or("give a whole address, such as https://example.org/profiles/")
}

pub fn parse_size(text: &str) -> Result<ByteSize, String> {
    match text.trim().parse::<f64>() {
        Ok(bare) if bare > 0.0 && bare < MIN_BARE_BYTES as f64 => Err(format!("give it a unit, such as {bare}MB")),
        _ => text.parse(),
    }
}
