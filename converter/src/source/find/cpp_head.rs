//! Reads what stands before a `{` outside functions.

use super::cpp_tokens::{Token, is_word};

/// They take parentheses and are not the function. Nor is any `__word__`.
const NOT_FUNCTIONS: [&str; 14] = [
    "alignas",
    "catch",
    "decltype",
    "explicit",
    "for",
    "if",
    "noexcept",
    "requires",
    "switch",
    "throw",
    "while",
    "_Pragma",
    "__declspec",
    "__attribute",
];

pub(super) enum Head<'t, 'a> {
    Namespace {
        path: Vec<&'a str>,
        is_inline: bool,
    },
    ExternC,
    Class {
        path: Vec<&'a str>,
        line: u32,
    },
    Function {
        path: Vec<&'a str>,
        line: u32,
        parameters: &'t [Token<'a>],
    },
    /// The braces belong to a head that goes on after them, as in `Grid() : cells{0} {`.
    Unfinished,
    Other,
}

/// A token outside all brackets, with the brackets that follow it.
pub(super) struct Item<'t, 'a> {
    pub text: &'a str,
    line: u32,
    pub parentheses: Option<&'t [Token<'a>]>,
}

/// `operator()` becomes `operator`, as it is in a profile's routines, and the other operators `operator@`.
pub(super) fn items<'t, 'a>(mut rest: &'t [Token<'a>]) -> Vec<Item<'t, 'a>> {
    let mut items = Vec::new();
    while let Some(&Token { mut text, line }) = rest.first() {
        let is_attribute = text == "[" && rest.get(1).is_some_and(|next| next.text == "[");
        rest = if text == "[" {
            split_brackets(rest, "[", "]").map_or(&rest[1..], |(_, after)| after)
        } else {
            &rest[1..]
        };
        if text == "operator" {
            let symbols = rest.iter().skip(1).position(|token| token.text == "(").map_or(0, |at| at + 1);
            text = if rest.first().is_some_and(|token| token.text == "(") { text } else { "operator@" };
            rest = &rest[symbols..];
        } else if is_word(text) {
            rest = split_brackets(rest, "<", ">").map_or(rest, |(_, after)| after);
        }
        let parentheses = split_brackets(rest, "(", ")");
        rest = parentheses.map_or(rest, |(_, after)| after);
        if text != "#" && !is_attribute {
            items.push(Item { text, line, parentheses: parentheses.map(|(inside, _)| inside) });
        }
    }
    items
}

/// What is inside the brackets that start `tokens`, and what follows them.
fn split_brackets<'t, 'a>(
    tokens: &'t [Token<'a>],
    open: &str,
    close: &str,
) -> Option<(&'t [Token<'a>], &'t [Token<'a>])> {
    tokens.first().filter(|token| token.text == open)?;
    let (mut depth, mut parentheses) = (0, 0);
    let mut is_after_number = false;
    let end = tokens.iter().position(|token| {
        match token.text {
            "<" if is_after_number => {}
            text if text == open && parentheses == 0 => depth += 1,
            text if text == close && parentheses == 0 => depth -= 1,
            // Within them `<` and `>` may be comparisons.
            "(" => parentheses += 1,
            ")" => parentheses -= 1,
            _ => {}
        }
        is_after_number = token.text.starts_with(|c: char| c.is_ascii_digit());
        depth == 0
    })?;
    Some((&tokens[1..end], &tokens[end + 1..]))
}

pub(super) fn is_macro(word: &str) -> bool {
    word.len() > 3 && !word.bytes().any(|byte| byte.is_ascii_lowercase())
}

pub(super) fn read<'t, 'a>(tokens: &'t [Token<'a>]) -> Head<'t, 'a> {
    let count = |text| tokens.iter().filter(|token| token.text == text).count();
    if count("(") > count(")") {
        return Head::Unfinished;
    }
    let all = items(tokens);
    if let Some(at) = all.iter().position(|item| item.text == "namespace") {
        let names = all[at + 1..].iter().filter(|item| is_word(item.text) && item.parentheses.is_none());
        let path = names.map(|item| item.text).filter(|&name| name != "inline").collect();
        return Head::Namespace { path, is_inline: at > 0 && all[at - 1].text == "inline" };
    }
    if all.last().is_some_and(|item| item.text.starts_with("\"C")) {
        return if count("\"C\"") > 0 { Head::ExternC } else { Head::Namespace { path: Vec::new(), is_inline: false } };
    }
    // Base classes, initialisers and a trailing return type come after the name.
    let items = all.split(|item| [":", "->"].contains(&item.text)).next().unwrap_or_default();
    if items.iter().any(|item| item.text == "=") {
        return Head::Other;
    }
    let is_called = |item: &Item| {
        let is_attribute = item.text.starts_with("__") && item.text.ends_with("__");
        item.parentheses.is_some() && is_word(item.text) && !is_attribute && !NOT_FUNCTIONS.contains(&item.text)
    };
    let function = items.iter().rposition(|item| is_called(item) && !is_macro(item.text));
    let class = items.iter().rposition(|item| ["class", "struct", "union"].contains(&item.text));
    let last = items.iter().rposition(|item| item.text != "final");
    if let Some(name) = last.filter(|&last| class > function && class < Some(last) && items[last].parentheses.is_none())
    {
        let is_enum = items.iter().any(|item| item.text == "enum");
        return if is_enum { Head::Other } else { Head::Class { path: path_to(name, items), line: items[name].line } };
    }
    let Some(name) = function.or_else(|| items.iter().rposition(is_called)) else { return Head::Other };
    let has_initialisers = all.get(items.len()).is_some_and(|item| item.text == ":");
    if has_initialisers && all.last().is_some_and(|item| is_word(item.text) && item.parentheses.is_none()) {
        return Head::Unfinished;
    }
    let Item { line, parentheses, .. } = items[name];
    Head::Function { path: path_to(name, items), line, parameters: parentheses.unwrap_or_default() }
}

/// The qualified name that ends at `items[name]`.
fn path_to<'a>(name: usize, items: &[Item<'_, 'a>]) -> Vec<&'a str> {
    let scopes = items[..name].rchunks_exact(2).take_while(|pair| pair[1].text == "::" && pair[0].text != "void");
    let mut path: Vec<&str> = std::iter::once(items[name].text).chain(scopes.map(|pair| pair[0].text)).collect();
    path.reverse();
    path
}
