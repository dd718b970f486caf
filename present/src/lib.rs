//! Columns, sentences and links. The terminal, the comment and the page all take theirs from here.

pub mod link;
pub mod markdown;
pub mod search;
pub mod sheet;
pub mod units;
pub mod words;
