//! Tells in one pass over a file which queries it is worth scanning for.

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::is_word_byte;

/// Whether a word between these two texts may be the name in a definition.
type MayDefine = fn(before: &[u8], after: &[u8]) -> bool;

pub(super) struct Prefilter {
    searcher: Option<AhoCorasick>,
    query_of_word: Vec<usize>,
    queries: usize,
    may_define: MayDefine,
}

impl Prefilter {
    /// Each query gives the words of which a file must hold one.
    pub fn new<'a>(words: impl ExactSizeIterator<Item = Vec<&'a str>>, may_define: MayDefine) -> Prefilter {
        let queries = words.len();
        let words = words.enumerate().flat_map(|(query, words)| words.into_iter().map(move |word| (query, word)));
        let (query_of_word, words): (Vec<usize>, Vec<&str>) = words.filter(|(_, word)| !word.is_empty()).unzip();
        let searcher =
            AhoCorasick::builder().ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).build(words);
        Prefilter { searcher: searcher.ok(), query_of_word, queries, may_define }
    }

    /// One answer for each query.
    pub fn queries_for(&self, text: &[u8]) -> Vec<bool> {
        let mut asks = vec![false; self.queries];
        for hit in self.searcher.iter().flat_map(|searcher| searcher.find_overlapping_iter(text)) {
            let (before, after) = (&text[..hit.start()], &text[hit.end()..]);
            let is_whole = !before.last().into_iter().chain(after.first()).any(|&byte| is_word_byte(byte));
            if is_whole && (self.may_define)(before, after) {
                asks[self.query_of_word[hit.pattern().as_usize()]] = true;
            }
        }
        asks
    }
}
