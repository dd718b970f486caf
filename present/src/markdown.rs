//! GitHub's Markdown.
//!
//! GitHub finds mentions, issue numbers, formulas and emoji after it has removed backslash escapes, but never
//! inside code. So whatever could be markup is set as code.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use warplens_analysis::names::visible;

/// A name, as code.
pub fn code(name: &str) -> String {
    let name = visible(name);
    if name.is_empty() {
        return name;
    }
    let fence = "`".repeat(name.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let pad = if name.starts_with(['`', ' ']) || name.ends_with(['`', ' ']) { " " } else { "" };
    format!("{fence}{pad}{name}{pad}{fence}")
}

/// A sentence that may hold names. Each word that could be markup is set as code.
pub fn text(sentence: &str) -> String {
    let words = words(&visible(sentence));
    let words = words.iter().enumerate().map(|(index, word)| {
        if index == 0 && opens_block(word) {
            return code(word);
        }
        if !could_be_markup(word) {
            return word.to_owned();
        }
        let name = word.trim_end_matches(['.', ',', ';', ':']);
        format!("{}{}", code(name), &word[name.len()..])
    });
    words.collect::<Vec<_>>().join(" ")
}

/// Splits at spaces, except inside the brackets of a C++ name such as `axpy<float, 4>`.
fn words(sentence: &str) -> Vec<String> {
    let is_open = |word: &String| {
        word.starts_with(char::is_alphabetic) && word.matches(['(', '<']).count() > word.matches([')', '>']).count()
    };
    let mut words: Vec<String> = Vec::new();
    for word in sentence.split(' ').filter(|word| !word.is_empty()) {
        match words.last_mut() {
            Some(name) if is_open(name) => *name += &format!(" {word}"),
            _ => words.push(word.to_owned()),
        }
    }
    words
}

/// A link whose `label` is Markdown already.
pub fn link(label: &str, url: &str) -> String {
    const IN_LINK: &AsciiSet =
        &CONTROLS.add(b' ').add(b'(').add(b')').add(b'<').add(b'>').add(b'|').add(b'\\').add(b'`').add(b'"').add(b'$');
    format!("[{label}]({})", utf8_percent_encode(url, IN_LINK))
}

fn could_be_markup(word: &str) -> bool {
    let lower = word.to_ascii_lowercase();
    word.contains(['$', '|', '*', '_', '`', '~', '@', '#', '<', '>', '[', ']', '&', '\\'])
        || word.matches(':').count() > 1
        || ["://", "www.", "gh-"].iter().any(|start| lower.contains(start))
}

/// Whether `word` would begin a list or a rule, or underline a heading, at the start of a line.
fn opens_block(word: &str) -> bool {
    let numbered = word.strip_suffix(['.', ')']).is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()));
    numbered || word.bytes().all(|byte| b"-+=".contains(&byte))
}

#[test]
fn markup_becomes_code() {
    assert_eq!(code("a`b``c"), "```a`b``c```");
    assert_eq!(code("`a\n"), r"`` `a\n ``");
    assert_eq!(text("s$m$ck is +9.5%, says @me in #1."), "`s$m$ck` is +9.5%, says `@me` in `#1`.");
    assert_eq!(text("- <b> www.a.org http://a GH-1 :tada:"), "`-` `<b>` `www.a.org` `http://a` `GH-1` `:tada`:");
    assert_eq!(text("Most is f<int, 2>(int*, int), +1 ms."), "Most is `f<int, 2>(int*, int)`, +1 ms.");
    assert_eq!(link("x", "https://a.org/b (c)|d#e=1"), "[x](https://a.org/b%20%28c%29%7Cd#e=1)");
}
