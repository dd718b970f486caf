//! Cuts C and C++ into tokens. A literal is one token, and so is a whole preprocessor directive.

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub line: u32,
}

pub(super) fn is_word(text: &str) -> bool {
    text.bytes().next().is_some_and(|byte| byte == b'~' || (is_in_word(byte) && !byte.is_ascii_digit()))
}

/// Bytes beyond ASCII count, so that no token ends inside a character.
fn is_in_word(byte: u8) -> bool {
    super::is_word_byte(byte) || byte == b'$' || !byte.is_ascii()
}

pub(super) fn tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut at, mut line) = (0, 1);
    std::iter::from_fn(move || {
        loop {
            let first = *source.as_bytes().get(at)?;
            if first.is_ascii_whitespace() {
                (at, line) = (at + 1, line + u32::from(first == b'\n'));
                continue;
            }
            let rest = &source[at..];
            let text = &rest[..if first == b'#' { directive_length(rest) } else { piece_length(rest) }];
            let token = Token { text, line };
            at += text.len();
            if !is_in_word(first) || text.ends_with('"') {
                line += text.bytes().filter(|&byte| byte == b'\n').count() as u32;
            }
            if !matches!(text.as_bytes(), [b'/', b'/' | b'*', ..] | [b'\\', ..]) {
                return Some(token);
            }
        }
    })
}

fn directive_length(text: &str) -> usize {
    let mut at = 1;
    while text.as_bytes().get(at).is_some_and(|&byte| byte != b'\n') {
        at += piece_length(&text[at..]);
    }
    at
}

/// The length of the token, comment or escaped line end that starts `text`.
fn piece_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let past = |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    let run = |is_in: fn(u8) -> bool| 1 + bytes[1..].iter().take_while(|&&byte| is_in(byte)).count();
    match *bytes {
        [b'/', b'*', ..] => past(2, "*/"),
        [b'/', b'/', ..] => length_up_to(b'\n', bytes),
        [quote @ (b'"' | b'\''), ..] => length_up_to(quote, bytes),
        [b'.', b'.', b'.', ..] | [b'\\', b'\r', b'\n', ..] => 3,
        [b':', b':', ..] | [b'-', b'>', ..] | [b'\\', b'\n', ..] => 2,
        [b'0'..=b'9', ..] => run(|byte| is_in_word(byte) || byte == b'\'' || byte == b'.'),
        [first, ..] if is_in_word(first) || first == b'~' => {
            let word = run(is_in_word);
            if bytes.get(word) != Some(&b'"') || !["R", "LR", "uR", "UR", "u8R"].contains(&&text[..word]) {
                return word;
            }
            let opening = bytes[word..].iter().take(18).position(|&byte| byte == b'(');
            opening.map_or(word, |at| past(word + at, &format!("){}\"", &text[word + 1..word + at])))
        }
        _ => 1,
    }
}

/// Through the next `closer`, but never past an unescaped line end: an apostrophe in an `#error` has no partner.
fn length_up_to(closer: u8, bytes: &[u8]) -> usize {
    let mut at = 1;
    loop {
        match bytes[at.min(bytes.len())..] {
            [] => return bytes.len(),
            [b'\n', ..] => return at,
            [byte, ..] if byte == closer => return at + 1,
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
}
