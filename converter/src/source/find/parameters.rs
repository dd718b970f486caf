//! Compares the parameters in a demangled name with those in the source, where aliases hide many types.

use super::cpp_head::{is_macro, items};
use super::cpp_tokens::{Token, tokens};
use super::definition::Definition;

const BUILT_IN: [&str; 9] = ["void", "bool", "char", "short", "int", "long", "unsigned", "float", "double"];
const QUALIFIERS: [&str; 7] = ["const", "volatile", "struct", "class", "enum", "typename", "signed"];

#[derive(Clone, PartialEq)]
pub(super) struct Parameter {
    /// Without scopes and template arguments.
    base: String,
    is_built_in: bool,
    pointers: usize,
}

/// `list` is what stands between the parentheses. `None` if a macro, an `#if` or a pack may change their number.
pub(super) fn parse(list: &[Token]) -> Option<Vec<Parameter>> {
    if list.iter().any(|token| ["#", "..."].contains(&token.text)) {
        return None;
    }
    let items = items(list);
    let mut parameters = Vec::new();
    for parameter in items.split(|item| item.text == ",") {
        let declared = parameter.split(|item| item.text == "=").next()?;
        let mut words: Vec<&str> = declared.iter().map(|item| item.text).collect();
        if words.is_empty() || words == ["void"] {
            continue;
        }
        if declared.iter().any(|item| item.parentheses.is_some()) || matches!(words[..], [word] if is_macro(word)) {
            return None;
        }
        let pointers = words.iter().filter(|word| ["*", "["].contains(word)).count();
        words.retain(|word| !QUALIFIERS.contains(word) && !word.starts_with("__"));
        let mut built_in: Vec<&str> = words.iter().copied().filter(|word| BUILT_IN.contains(word)).collect();
        let is_built_in = !built_in.is_empty();
        // `unsigned` and `unsigned int` are one type.
        built_in.retain(|&word| word != "int");
        built_in.sort_unstable();
        let named = words.iter().rposition(|&word| word == "::").map_or(0, |at| at + 1);
        let base = if is_built_in { built_in.join(" ") } else { words.get(named).copied()?.to_owned() };
        parameters.push(Parameter { base, is_built_in, pointers });
    }
    Some(parameters)
}

pub(super) struct Signature {
    is_template: bool,
    parameters: Option<Vec<Parameter>>,
}

impl Signature {
    /// The function `name` may be deep in `demangled`, as the holder of a lambda is.
    pub fn of(name: &str, demangled: &str) -> Option<Signature> {
        let tokens: Vec<Token> = tokens(demangled).collect();
        (0..tokens.len()).filter(|&at| tokens[at].text == name).find_map(|at| {
            let list = items(&tokens[at..]).first()?.parentheses?;
            let is_template = tokens[at + 1].text == "<";
            Some(Signature { is_template, parameters: parse(list) })
        })
    }

    pub fn may_be(&self, definition: &Definition) -> bool {
        let agree = |(own, other): (&Parameter, &Parameter)| own == other || !own.is_built_in || !other.is_built_in;
        let lists = self.parameters.as_ref().zip(definition.parameters.as_ref());
        !definition.is_fortran
            && (definition.is_template || !self.is_template)
            && lists.is_none_or(|(own, other)| own.len() == other.len() && own.iter().zip(other).all(agree))
    }

    /// Never of a template, where equal types may be those of a specialisation for other arguments.
    pub fn is_surely(&self, definition: &Definition) -> bool {
        !self.is_template && self.parameters.is_some() && self.parameters == definition.parameters
    }
}
