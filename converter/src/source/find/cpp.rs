//! The functions and classes that a C, C++, CUDA or HIP source defines.

use std::collections::HashMap;

use super::branches::{Branches, MAX_NESTING, State};
use super::cpp_head::{self, Head};
use super::cpp_tokens::{Token, is_word, tokens};
use super::definition::{Definition, DefinitionKind};
use super::parameters;

/// No declaration is longer. Tables made of macros are.
const MAX_HEAD_TOKENS: usize = 2000;
/// Of `using` lines in a file, and of values for one macro.
const MAX_ALTERNATIVES: usize = 32;

/// What a pair of braces encloses.
#[derive(Clone, Default)]
struct Block<'a> {
    path: Vec<&'a str>,
    is_inline: bool,
    is_extern_c: bool,
    /// Bodies and initialisers hold none that are wanted.
    holds_definitions: bool,
    definition: Option<Box<Definition>>,
}

#[derive(Clone, Default)]
struct Place<'a> {
    blocks: Vec<Block<'a>>,
    /// The tokens of the declaration so far.
    head: Vec<Token<'a>>,
}

impl State for Place<'_> {
    fn absorb(&mut self, other: Self) {
        for (own, other) in self.blocks.iter_mut().zip(other.blocks) {
            own.definition.iter_mut().zip(other.definition).for_each(|(own, other)| own.absorb(*other));
        }
    }
}

#[derive(Default)]
struct Scanner<'a> {
    place: Place<'a>,
    used_namespaces: Vec<String>,
    /// The words that a macro may stand for, and `__global__` if it holds that.
    macros: HashMap<&'a str, Vec<&'a str>>,
    found: Vec<Definition>,
}

/// A name is followed by parameters, a class's bases or body, or the end of a `#define`.
pub(super) fn may_define(before: &[u8], after: &[u8]) -> bool {
    let next = after.iter().find(|byte| !b" \t".contains(byte));
    let is_member_access = before.ends_with(b".") || before.ends_with(b"->");
    !is_member_access
        && (next.is_some_and(|next| b"(<{:/\r\n".contains(next)) || after.trim_ascii_start().starts_with(b"final"))
}

pub(super) fn definitions(source: &str) -> Vec<Definition> {
    let (mut scanner, mut branches, mut is_disabled) = (Scanner::default(), Branches::default(), false);
    for token in tokens(source) {
        if let Some(directive) = token.text.strip_prefix('#') {
            scanner.note_directive(directive, token.line);
            if branches.follow(directive, &mut scanner.place).is_none() {
                break;
            }
            is_disabled = branches.is_disabled();
        } else if scanner.place.blocks.len() > MAX_NESTING {
            break;
        } else if !is_disabled {
            scanner.take(token);
        }
    }
    scanner.found
}

impl<'a> Scanner<'a> {
    fn note_directive(&mut self, directive: &'a str, line: u32) {
        // It shows that the parameters depend on the build.
        if (1..MAX_HEAD_TOKENS).contains(&self.place.head.len()) {
            self.place.head.push(Token { text: "#", line });
        }
        let mut words = tokens(directive).map(|token| token.text);
        match (words.next(), words.next()) {
            (Some("undef"), Some(name)) => drop(self.macros.remove(name)),
            (Some("define"), Some(name)) => {
                let body: Vec<&str> = words.collect();
                if let Some(value) =
                    body.iter().find(|&&word| word == "__global__" || (body.len() == 1 && is_word(word)))
                {
                    let values = self.macros.entry(name).or_default();
                    values.extend((values.len() < MAX_ALTERNATIVES).then_some(value));
                }
            }
            _ => {}
        }
    }

    fn take(&mut self, token: Token<'a>) {
        let Place { blocks, head } = &mut self.place;
        let is_outside_bodies = blocks.last().is_none_or(|block| block.holds_definitions);
        match token.text {
            "}" => {
                let closed = blocks.pop().and_then(|block| block.definition);
                self.found.extend(closed.map(|definition| Definition { last_line: token.line, ..*definition }));
                if is_outside_bodies {
                    head.clear();
                }
            }
            "{" if is_outside_bodies => self.open(token),
            "{" => blocks.push(Block::default()),
            _ if !is_outside_bodies => {}
            ";" => self.end_declaration(),
            ":" if head.last().is_some_and(|last| ["public", "protected", "private"].contains(&last.text)) => {
                head.clear()
            }
            _ if head.len() >= MAX_HEAD_TOKENS => head.clear(),
            text => {
                if text == "(" && head.last().is_some_and(|last| last.text == "operator") {
                    let class = blocks.last_mut().and_then(|block| block.definition.as_mut());
                    class.into_iter().for_each(|class| class.kind = DefinitionKind::Functor);
                }
                head.push(token);
            }
        }
    }

    fn end_declaration(&mut self) {
        let mut words = self.place.head.drain(..).map(|token| token.text).skip_while(|&word| word != "using").skip(1);
        if words.next() == Some("namespace") {
            let namespace = words.collect::<String>().trim_start_matches(':').to_owned();
            if self.used_namespaces.len() < MAX_ALTERNATIVES && !self.used_namespaces.contains(&namespace) {
                self.used_namespaces.push(namespace);
            }
        }
    }

    fn open(&mut self, brace: Token<'a>) {
        let scope = Block { holds_definitions: true, ..Block::default() };
        let block = match cpp_head::read(&self.place.head) {
            Head::Namespace { path, is_inline } => Block { path, is_inline, ..scope },
            Head::ExternC => Block { is_extern_c: true, ..scope },
            Head::Class { path, line } => {
                let definition = Definition { kind: DefinitionKind::Class, ..self.define(&path, line) };
                Block { path, definition: Some(Box::new(definition)), ..scope }
            }
            Head::Function { path, line, parameters } => {
                let definition = Definition { parameters: parameters::parse(parameters), ..self.define(&path, line) };
                Block { definition: Some(Box::new(definition)), ..Block::default() }
            }
            Head::Unfinished if self.place.head.len() < MAX_HEAD_TOKENS => {
                self.place.head.push(brace);
                return self.place.blocks.push(Block::default());
            }
            Head::Unfinished | Head::Other => Block::default(),
        };
        self.place.head.clear();
        self.place.blocks.push(block);
    }

    fn define(&self, path: &[&str], name_line: u32) -> Definition {
        let Place { blocks, head } = &self.place;
        let values = |word: &str| self.macros.get(word).into_iter().flatten().copied();
        let has = |word| head.iter().any(|token| token.text == word);
        let is_kernel =
            has("__global__") || head.iter().any(|token| values(token.text).any(|value| value == "__global__"));

        let prefix = |with_inline: bool| -> String {
            let blocks = blocks.iter().filter(|block| with_inline || !block.is_inline);
            blocks.flat_map(|block| &block.path).flat_map(|&scope| [scope, "::"]).collect()
        };
        let mut prefixes = vec![prefix(true), prefix(false)];
        prefixes.dedup();
        if path.len() > 1 {
            // Only a qualified name can define something in a namespace that is merely used.
            prefixes.extend(self.used_namespaces.iter().map(|used| format!("{used}::")));
        }
        let written = path.join("::");
        let mut names: Vec<String> = prefixes.iter().map(|prefix| format!("{prefix}{written}")).collect();
        names.extend(values(&written).map(|value| format!("{}{value}", prefixes[0])));
        let is_member = blocks.last().is_some_and(|block| block.definition.is_some());
        if !is_member && (has("\"C\"") || blocks.iter().any(|block| block.is_extern_c)) {
            names.push(written);
        }

        // A macro without a semicolon may stand far above, and is not part of the definition.
        let lines = head.iter().rev().map(|token| token.line);
        let first_line = lines.fold(name_line, |first, line| if line + 1 == first { line } else { first });
        Definition {
            names,
            partial_names: path.last().map(|&name| name.to_owned()).into_iter().collect(),
            kind: if is_kernel { DefinitionKind::Kernel } else { DefinitionKind::Routine },
            is_template: has("template") || has("auto"),
            first_line,
            ..Definition::default()
        }
    }
}
