//! What the scanners find.

use super::parameters::Parameter;

/// Stands for a part of a name that Fypp fills in.
pub(super) const WILDCARD: char = '?';

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum DefinitionKind {
    #[default]
    Routine,
    Kernel,
    Class,
    /// A class with an `operator()`.
    Functor,
}

#[derive(Clone, Default)]
pub(super) struct Definition {
    /// The spellings that compilers give it. Fortran's are in lower case.
    pub names: Vec<String>,
    /// Spellings that lack some of its scopes.
    pub partial_names: Vec<String>,
    pub kind: DefinitionKind,
    pub is_fortran: bool,
    pub is_template: bool,
    /// `None` where they are not known.
    pub parameters: Option<Vec<Parameter>>,
    pub first_line: u32,
    pub last_line: u32,
}

impl Definition {
    /// Takes in the header that another branch of an `#if` gives to the same body.
    pub fn absorb(&mut self, other: Definition) {
        if other.first_line != self.first_line {
            self.names.extend(other.names);
            self.partial_names.extend(other.partial_names);
            self.parameters = None;
            if other.kind == DefinitionKind::Kernel {
                self.kind = DefinitionKind::Kernel;
            }
        }
    }
}
