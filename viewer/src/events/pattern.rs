//! Matching names against text in which `N` may stand for a number, as it does in a table's `step N`.

/// Whether `pattern` occurs in `name`, in any case.
pub(super) fn occurs_in(pattern: &str, name: &str) -> bool {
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
        b'0'..=b'9' if wanted == b'N' => Some(&rest[rest.iter().take_while(|byte| byte.is_ascii_digit()).count()..]),
        first => same(first, &wanted).then(|| &rest[1..]),
    })
}

#[test]
fn n_stands_for_itself_or_a_number() {
    assert!(occurs_in("WENO", "m_weno_s_weno_702_gpu") && occurs_in("op_id = N", "aten::mm, op_id = 3171"));
    assert!(!occurs_in("step n", "step 17") && !occurs_in("µs", "ms"));
    assert!(is_spelled("step N", "step 17") && !is_spelled("step N", "step 17 b") && !is_spelled("step N", "Step 1"));
}
