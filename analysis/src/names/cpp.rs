//! Short forms of demangled C++ names, which run to thousands of characters.

use super::clip;

const SHORT_CHARS: usize = 72;
/// A name this short keeps its parameters, which is all that tells overloads apart.
const TINY_CHARS: usize = 32;
const MAX_TEMPLATE_DEPTH: usize = 3;

/// The function without namespaces or parameters, and with as many levels of template arguments as fit.
pub fn short_cpp(name: &str) -> String {
    if !name.contains(['<', '(']) || (name.len() <= TINY_CHARS && !name.contains('<')) {
        return clip(name.strip_prefix("void ").unwrap_or(name), SHORT_CHARS);
    }
    let name = tidy(name);
    let mut forms = (1..=MAX_TEMPLATE_DEPTH).rev().map(|depth| abbreviate(function_part(&name), depth));
    let short = forms.find(|form| form.chars().count() <= SHORT_CHARS);
    let short = short.unwrap_or_else(|| clip(&abbreviate(function_part(&name), 1), SHORT_CHARS));
    if short.is_empty() { clip(&name, SHORT_CHARS) } else { short }
}

/// The qualified function, without return type, template arguments or parameters.
pub(crate) fn function(name: &str) -> String {
    let tidied = tidy(name);
    let bare: String =
        split_outside_brackets(function_part(&tidied), "::").map(before_brackets).collect::<Vec<_>>().join("::");
    if bare.is_empty() { name.to_owned() } else { bare }
}

pub(super) fn tidy(name: &str) -> String {
    name.replace("(anonymous namespace)::", "").replace("<unnamed>::", "")
}

/// Drops the return type, and everything from the parameters on.
pub(super) fn function_part(name: &str) -> &str {
    let declarator = split_outside_brackets(name, "(").next().unwrap_or(name).trim_end();
    if declarator.len() == name.len() && !name.contains('<') {
        return name;
    }
    split_outside_brackets(declarator, " ").last().unwrap_or(declarator)
}

/// Shortens one type or function, keeping `depth` levels of template arguments.
fn abbreviate(text: &str, depth: usize) -> String {
    let text = text.trim();
    // `(int)4` is a value with its type.
    if let Some((_, value)) = text.strip_prefix('(').and_then(|cast| cast.split_once(')')) {
        return value.to_owned();
    }
    // A lambda is best known by the function that holds it.
    let holder = split_outside_brackets(text, "(").next().unwrap_or(text);
    let last = split_outside_brackets(holder, "::").last().unwrap_or(holder);
    match last.split_once('<').and_then(|(name, rest)| Some((name, rest.rsplit_once('>')?.0))) {
        Some((name, _)) if depth == 0 => name.to_owned(),
        Some((name, arguments)) => {
            let arguments: Vec<String> =
                split_outside_brackets(arguments, ",").map(|argument| abbreviate(argument, depth - 1)).collect();
            format!("{name}<{}>", arguments.join(", "))
        }
        None => last.to_owned(),
    }
}

fn before_brackets(text: &str) -> &str {
    text.split('<').next().unwrap_or(text)
}

pub(super) fn split_outside_brackets<'a>(text: &'a str, separator: &'a str) -> impl Iterator<Item = &'a str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let (current, mut depth) = (rest?, 0usize);
        for (at, character) in current.char_indices() {
            if depth == 0 && current[at..].starts_with(separator) {
                rest = Some(&current[at + separator.len()..]);
                return Some(&current[..at]);
            }
            match character {
                '<' | '(' | '[' | '{' => depth += 1,
                '>' | ')' | ']' | '}' => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        rest.take()
    })
}

#[test]
fn short_forms_keep_what_tells_kernels_apart() {
    let lambda = "void at::native::unrolled_kernel<at::native::direct_copy(at::Iter &)::[lambda() (instance 3)]::operator ()() const, \
                  std::array<char *, (unsigned long)2>>(int, T1, T2)";
    for (name, short, routine) in [
        ("void blas::axpy<float, (int)4>(T1, const T1 *, T1 *)", "axpy<float, 4>", "blas::axpy"),
        ("scale(float *)", "scale(float *)", "scale"),
        ("void (anonymous namespace)::reduce(double const*, double*, int)", "reduce", "reduce"),
        (lambda, "unrolled_kernel<direct_copy, array<char *, 2>>", "at::native::unrolled_kernel"),
        ("ampere_sgemm_128x64_nn", "ampere_sgemm_128x64_nn", "ampere_sgemm_128x64_nn"),
        ("two words", "two words", "two words"),
    ] {
        assert_eq!((short_cpp(name).as_str(), function(name).as_str()), (short, routine));
    }
}
