//! Follows `#if`, `#else` and `#endif` without knowing which branch was built.
//!
//! Every branch is scanned from the state before the `#if`, and the scan goes on from the first one's. So branches may
//! each open the same block.

/// The states are copied, so absurd nesting must not be followed.
pub(super) const MAX_NESTING: usize = 100;

pub(super) trait State: Clone {
    /// Takes in what is open at the end of a later branch.
    fn absorb(&mut self, other: Self);
}

struct Conditional<S> {
    before: S,
    after_first: Option<S>,
    /// In the first branch of an `#if 0`.
    is_disabled: bool,
}

#[derive(Default)]
pub(super) struct Branches<S> {
    open: Vec<Conditional<S>>,
}

impl<S: State> Branches<S> {
    pub fn is_disabled(&self) -> bool {
        self.open.iter().any(|conditional| conditional.is_disabled)
    }

    /// `directive` is a line of cpp or Fypp. `None` if the nesting is too deep to go on.
    pub fn follow(&mut self, directive: &str, state: &mut S) -> Option<()> {
        let mut words = directive.trim_start_matches(['#', ':', ' ', '\t']).split(|c: char| !c.is_alphanumeric());
        match words.next()? {
            "if" | "ifdef" | "ifndef" => {
                let condition = directive.split_once("if")?.1.split('/').next()?;
                self.open.push(Conditional {
                    before: state.clone(),
                    after_first: None,
                    is_disabled: condition.trim() == "0",
                });
            }
            "else" | "elif" | "elifdef" | "elifndef" => {
                if let Some(conditional) = self.open.last_mut() {
                    let ended = std::mem::replace(state, conditional.before.clone());
                    match &mut conditional.after_first {
                        _ if conditional.is_disabled => conditional.is_disabled = false,
                        Some(first) => first.absorb(ended),
                        None => conditional.after_first = Some(ended),
                    }
                }
            }
            "endif" => {
                if let Some(first) = self.open.pop().and_then(|conditional| conditional.after_first) {
                    let last = std::mem::replace(state, first);
                    state.absorb(last);
                }
            }
            _ => {}
        }
        (self.open.len() <= MAX_NESTING).then_some(())
    }
}
