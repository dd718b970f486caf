//! What a search asks for, the same in tables, the timeline, History and `stats --find`.

/// Words that must all occur, in any case. In double quotes, it is one whole name.
pub enum Search<'a> {
    Words(Vec<&'a str>),
    Exact(&'a str),
}

impl<'a> Search<'a> {
    pub fn new(text: &'a str) -> Search<'a> {
        let quoted = text.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        quoted.map_or_else(|| Search::Words(text.split_whitespace().collect()), Search::Exact)
    }

    /// The text that finds `name` and nothing else.
    pub fn quote(name: &str) -> String {
        format!("\"{name}\"")
    }

    /// `names` are those of one thing. In the search, `N` may stand for a number, as it does in a table's `step N`.
    pub fn finds(&self, names: &[&str]) -> bool {
        match self {
            Search::Words(words) => words.iter().all(|word| names.iter().any(|name| occurs_in(word, name))),
            Search::Exact(wanted) => names.iter().any(|name| is_spelled(wanted, name)),
        }
    }
}

/// Whether `pattern` occurs in `name`, in any case.
fn occurs_in(pattern: &str, name: &str) -> bool {
    if !pattern.is_ascii() {
        return name.to_lowercase().contains(&pattern.to_lowercase());
    }
    let name = name.as_bytes();
    (0..name.len()).any(|from| strip(pattern, &name[from..], u8::eq_ignore_ascii_case).is_some())
}

/// Whether `pattern` is the whole of `name`.
pub fn is_spelled(pattern: &str, name: &str) -> bool {
    strip(pattern, name.as_bytes(), u8::eq).is_some_and(<[u8]>::is_empty)
}

/// What follows `pattern` at the start of `name`.
fn strip<'a>(pattern: &str, name: &'a [u8], same: impl Fn(&u8, &u8) -> bool) -> Option<&'a [u8]> {
    pattern.bytes().try_fold(name, |rest, wanted| match rest.first()? {
        b'0'..=b'9' if wanted == b'N' => {
            let is_part = if rest.starts_with(b"0x") { u8::is_ascii_alphanumeric } else { u8::is_ascii_digit };
            Some(&rest[rest.iter().take_while(|byte| is_part(byte)).count()..])
        }
        first => same(first, &wanted).then(|| &rest[1..]),
    })
}

#[test]
fn n_stands_for_itself_or_a_number() {
    assert!(occurs_in("WENO", "m_weno_s_weno_702_gpu") && occurs_in("op_id = N", "aten::mm, op_id = 3171"));
    assert!(!occurs_in("step n", "step 17") && !occurs_in("µs", "ms"));
    assert!(is_spelled("step N", "step 17") && !is_spelled("step N", "step 17 b") && !is_spelled("step N", "Step 1"));
}

#[test]
fn words_come_in_any_order_and_quotes_ask_for_a_whole_name() {
    let finds = |text, name| Search::new(text).finds(&[name]);
    assert!(finds("buf RHS", "RHS-COMM-PACKBUF") && !finds("buf weno", "RHS-COMM-PACKBUF"));
    assert!(finds("\"TIMESTEP\"", "TIMESTEP") && !finds("\"TIMESTEP\"", "TIMESTEP-SUBSTEP"));
}
