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

/// Leaves out the user name and token that a CI system puts in the address of a repository.
pub fn parse_url(text: &str) -> Result<String, &'static str> {
    let whole = text.split_once("://").filter(|_| is_web_address(text) || text.starts_with("file:///"));
    let (scheme, rest) = whole.ok_or("give a whole address, such as https://example.org/profiles/")?;
    let secret = rest[..rest.find('/').unwrap_or(rest.len())].rfind('@').map_or(0, |at| at + 1);
    Ok(format!("{scheme}://{}", rest[secret..].trim_end_matches(".git")))
}

pub fn parse_size(text: &str) -> Result<ByteSize, String> {
    match text.trim().parse::<f64>() {
        Ok(bare) if bare > 0.0 && bare < MIN_BARE_BYTES as f64 => Err(format!("give it a unit, such as {bare}MB")),
        _ => text.parse(),
    }
}

#[test]
fn an_address_keeps_no_token() {
    assert_eq!(parse_url("https://ci:token@gitlab.com/a/@b.git").unwrap(), "https://gitlab.com/a/@b");
}
