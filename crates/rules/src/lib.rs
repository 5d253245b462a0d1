//! The rule language: its parser, types and lints, and the compiler of the decision table.
//!
//! It knows nothing of functions, analyses or solvers, and never decides that a rule is right.

mod check;
pub mod concrete;
mod definitions;
mod error;
mod evaluate;
mod fact;
mod lints;
mod lower;
mod rule;
mod syntax;
mod table;
mod type_set;
mod word;

pub use check::check;
pub use error::{Error, Source};
pub use evaluate::Evaluator;
pub use fact::{Fact, Promise};
pub use lower::{is_lane_wise, spelling};
pub use rule::*;
pub use syntax::end_of_rule;
pub use table::{Branch, BranchId, Form, Key, Keys, RejectMask, RuleSet, Table, swapped_code};
pub use type_set::TypeSet;
pub use word::Word;

/// The number after `version` at the top of a rule file.
pub const FORMAT_VERSION: u32 = 1;

/// The most rules that one rule's families and named patterns may expand to.
const MAX_INSTANCES: usize = 1024;
