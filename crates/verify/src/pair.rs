//! What is checked, and the ways in which a check can fail.

use theriac_ir::{Function, Module, View};

/// The source or the target. The two may be in different modules.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
}

impl<'a> Side<'a> {
    pub fn view(self) -> View<'a> {
        View::new(&self.module.context, self.function)
    }
}

/// Which side of the pair is meant. As a number, it indexes anything that is kept for both.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Role {
    Source,
    Target,
}

impl Role {
    pub const BOTH: [Role; 2] = [Role::Source, Role::Target];
}

/// How a target fails to refine its source, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Mismatch {
    Undefined,
    Poison,
    Undef,
    Value,
    Memory,
}

impl Mismatch {
    /// The mismatch in alive-tv's words.
    pub fn message(self) -> &'static str {
        match self {
            Mismatch::Undefined => "Source is more defined than target",
            Mismatch::Poison => "Target is more poisonous than source",
            Mismatch::Undef => "Target's return value is more undefined",
            Mismatch::Value => "Value mismatch",
            Mismatch::Memory => "Mismatch in memory",
        }
    }
}
