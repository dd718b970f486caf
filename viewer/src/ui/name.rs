//! A name that gives way where room is short, but keeps what tells it from its neighbours.

use std::collections::BTreeSet;

use leptos::prelude::*;
use warplens_profile::{OPERATORS, PYTHON};

/// A piece is cut at its end, so a shorter one would have nothing to give.
const MIN_PIECE_BYTES: usize = 8;
const MAX_PIECES: usize = 4;
/// A last piece that is no longer than this is never cut.
const KEPT_BYTES: usize = 10;
const MAX_OTHERS: usize = 3_000;

/// `others` are the names that stand beside it.
pub fn name<'a>(title: &str, others: impl Iterator<Item = &'a str>) -> AnyView {
    let pieces = pieces(without_framework(title), &mut others.take(MAX_OTHERS).map(without_framework));
    let piece = |text: &str| {
        let is_kept = text.len() <= KEPT_BYTES && pieces.last() == Some(&text) || text.len() < MIN_PIECE_BYTES;
        view! { <span class:kept=is_kept>{text.to_owned()}</span> }
    };
    view! { <span class="pieces">{pieces.iter().copied().map(piece).collect_view()}</span> }.into_any()
}

/// Nearly every row of a framework's trace would begin with its name.
fn without_framework(title: &str) -> &str {
    [OPERATORS, PYTHON].iter().find_map(|domain| title.strip_prefix(domain)?.strip_prefix(": ")).unwrap_or(title)
}

/// A piece begins at each word in which the title first differs from another, and at a number at its end.
fn pieces<'a>(title: &'a str, others: &mut dyn Iterator<Item = &str>) -> Vec<&'a str> {
    let bytes = title.as_bytes();
    let word_start = |at: usize| bytes[..at].iter().rposition(|it| it.is_ascii() && !it.is_ascii_alphanumeric());
    let shared = |other: &str| bytes.iter().zip(other.bytes()).take_while(|(a, b)| **a == *b).count();
    let differing = others.map(shared).filter(|&at| at < bytes.len()).filter_map(|at| Some(word_start(at)? + 1));
    let number = word_start(bytes.len()).filter(|&at| bytes.get(at + 1).is_some_and(u8::is_ascii_digit));
    let (mut pieces, mut from) = (Vec::new(), 0);
    for start in differing.chain(number).collect::<BTreeSet<usize>>() {
        if start >= from + MIN_PIECE_BYTES && pieces.len() + 1 < MAX_PIECES {
            pieces.push(&title[from..start]);
            from = start;
        }
    }
    pieces.push(&title[from..]);
    pieces
}

#[test]
fn each_word_that_tells_names_apart_begins_a_piece() {
    let of = |title, others: &[&str]| pieces(title, &mut others.iter().copied());
    assert_eq!(of("RHS-COMM-PACKBUF", &["RHS-COMM-SENDRECV", "RHS-WENO"]), ["RHS-COMM-", "PACKBUF"]);
    assert_eq!(of("aten::mm, op_id = N", &["aten::add, op_id = N"]), ["aten::mm, op_id = N"]);
    assert_eq!(of("s_flux_difference:1064", &[]), ["s_flux_difference", ":1064"]);
    let kernels = ["benchmark<half, 256, 8u, 512u>", "benchmark<int, 256, 8u, 64u>"];
    assert_eq!(of("benchmark<int, 256, 8u, 512u>", &kernels), ["benchmark<", "int, 256, 8u, ", "512u>"]);
}
