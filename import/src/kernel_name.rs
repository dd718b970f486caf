//! One spelling for a kernel, whichever format it came in.

use std::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, Symbol};
use rustc_hash::FxHashMap;

/// How the ROCm tools spell the `.kd` (kernel descriptor) at the end of a symbol.
const DESCRIPTOR_SUFFIXES: [&str; 3] = [" [clone .kd]", " (.kd)", ".kd"];
/// The demangler writes a number in a template argument with a cast, and the profilers with a suffix.
const LITERAL_SUFFIXES: [(&str, &str); 5] = [
    ("(unsigned int)", "u"),
    ("(long)", "l"),
    ("(unsigned long)", "ul"),
    ("(long long)", "ll"),
    ("(unsigned long long)", "ull"),
];
/// Back-references let a short symbol stand for gigabytes. One that grows past this stays mangled.
const MAX_DEMANGLED_BYTES: usize = 1 << 16;

/// Remembers what it has demangled.
#[derive(Default)]
pub struct KernelNames(FxHashMap<String, String>);

impl KernelNames {
    pub fn plain<'a>(&'a mut self, name: &'a str) -> &'a str {
        let name = name.trim();
        // rocprof stores the quotes that it printed.
        let name = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(name);
        let name = DESCRIPTOR_SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
        if !name.starts_with("_Z") {
            return name;
        }
        if !self.0.contains_key(name) {
            self.0.insert(name.to_owned(), demangle(name).unwrap_or_else(|| name.to_owned()));
        }
        &self.0[name]
    }
}

fn demangle(symbol: &str) -> Option<String> {
    let mut name = Bounded(String::new());
    Symbol::new(symbol).ok()?.structured_demangle(&mut name, &DemangleOptions::new()).ok()?;
    Some(LITERAL_SUFFIXES.iter().fold(name.0, |name, (cast, suffix)| with_suffix(&name, cast, suffix)))
}

/// Turns `(unsigned long)2` into `2ul`.
fn with_suffix(name: &str, cast: &str, suffix: &str) -> String {
    let mut pieces = name.split(cast);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |name, piece| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
        match &piece[..piece.len() - rest.len()] {
            "" => name + cast + piece,
            number => name + number + suffix + rest,
        }
    })
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_DEMANGLED_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

#[test]
fn each_tools_spelling_gives_one_name() {
    let plain = "scale(double*, int)";
    let spellings =
        ["_Z5scalePdi.kd", "_Z5scalePdi", "scale(double*, int) (.kd)", "\"scale(double*, int) [clone .kd]\""];
    for spelling in spellings {
        assert_eq!(KernelNames::default().plain(spelling), plain);
    }
    assert_eq!(KernelNames::default().plain("_Z4tileILm2EEvm"), "void tile<2ul>(unsigned long)");
    assert_eq!(KernelNames::default().plain("_Znot_mangled.kd"), "_Znot_mangled");
}
