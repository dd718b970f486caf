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
    Ok(format!("{scheme}://{}", &rest[secret..]))
}

/// Also takes the address that git clones from.
pub fn parse_repository_url(text: &str) -> Result<String, &'static str> {
    parse_url(text.trim_end_matches(".git"))
}

/// `NAME=VALUE`
pub fn parse_context(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE, such as 'compiler=nvhpc 25.3'")?;
    Ok((parse_label(name.trim())?, parse_label(value.trim())?))
}

pub fn parse_size(text: &str) -> Result<ByteSize, String> {
    match text.trim().parse::<f64>() {
        Ok(bare) if bare > 0.0 && bare < MIN_BARE_BYTES as f64 => Err(format!("give it a unit, such as {bare}MB")),
        _ => text.parse(),
    }
}

#[test]
fn an_address_keeps_no_token() {
    assert_eq!(parse_repository_url("https://ci:token@gitlab.com/a/@b.git").unwrap(), "https://gitlab.com/a/@b");
    assert_eq!(parse_url("https://ci:token@example.org/b.git").unwrap(), "https://example.org/b.git");
}
