//! The function in a mangled C++ symbol.
//!
//! Offloading compilers wrap the symbol in text of their own, so no profiler demangles it. Only the scopes are wanted
//! here, and a full demangler would add much to every report.

/// `Field::put_to` for `_ZN5Field6put_toEd`. It stops at template arguments, so a method of a template gives its class.
pub(super) fn function_of(symbol: &str) -> Option<String> {
    // `L` marks a static function, and `Z` a lambda or class inside the function that follows.
    let rest = symbol.strip_prefix("_Z")?.trim_start_matches(['L', 'Z']);
    let nested = rest.strip_prefix('N').map(|rest| rest.trim_start_matches(['K', 'V', 'R', 'O']));
    let (mut rest, mut scopes) = (nested.unwrap_or(rest), Vec::new());
    while let Some((name, after)) = split_name(rest) {
        scopes.push(name);
        rest = after;
        if nested.is_none() {
            break;
        }
    }
    scopes.retain(|scope| !scope.starts_with("_GLOBAL__N"));
    (!scopes.is_empty()).then(|| scopes.join("::"))
}

/// Each name comes after its length.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok().filter(|&length| length > 0)?)
}

#[test]
fn scopes_are_read_and_parameters_are_not() {
    let symbols = ["_ZNK2ns5Field3sumEv", "_ZL4axpy4Grid", "_ZN12_GLOBAL__N_13runEv", "_ZZ4mainENKUlvE_clEv", "_Z9cut"];
    let functions = symbols.map(function_of);
    let expected = [Some("ns::Field::sum"), Some("axpy"), Some("run"), Some("main"), None];
    assert_eq!(functions.each_ref().map(Option::as_deref), expected);
}
