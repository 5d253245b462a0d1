//! The IR verifier, which checks that a module is well formed.
//!
//! The checks rely on two things only: that handles belong to this module, and that a call's
//! operands include those of its bundles. Anything else that is wrong is an error, not a panic.

/// Leaves the enclosing check with a message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::verifier::fault(format_args!($($message)+)));
        }
    };
}

mod attachments;
mod attributes;
mod body;
mod calls;
mod convergence;
mod debug_info;
mod exceptions;
mod globals;
mod instructions;
mod intrinsic_calls;
mod operations;

pub use body::{reverify_function, verify_function, verify_new_function};
pub use calls::KNOWN_BUNDLES;
pub use debug_info::{verify_debug_info, verify_function_debug_info, verify_subprograms};
pub use globals::{verify_constants_from, verify_globals};
pub use instructions::is_checked_by_form;
pub use operations::{cast_is_valid, check as check_operation, gep_result_type, shuffle_is_valid};

use crate::{Block, GlobalId, Metadata, Module, Value, View};
use rayon::prelude::*;
use std::fmt;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct VerifierError {
    pub message: String,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Module,
    Global(GlobalId),
    Block { function: GlobalId, block: Block },
    Instruction { function: GlobalId, inst: Value },
    Metadata(Metadata),
}

/// The outcome of a check whose caller knows the place.
type Check = Result<(), String>;

#[cold]
#[inline(never)]
fn fault(message: fmt::Arguments<'_>) -> String {
    message.to_string()
}

fn at(place: Place) -> impl FnOnce(String) -> VerifierError {
    move |message| VerifierError { message, place }
}

/// Checks the globals, then the bodies in parallel. The error is the first in that order.
#[doc(alias("verifyModule", "Verifier"))]
pub fn verify_module(module: &Module) -> Result<(), VerifierError> {
    let cx = &module.context;
    let check = |function| verify_function(View::new(cx, function)).err();
    let in_bodies = || module.functions.par_iter().find_map_first(check);
    let (globals, bodies) = rayon::join(|| verify_globals(cx), in_bodies);
    globals.and(bodies.map_or(Ok(()), Err))
}

impl VerifierError {
    /// Returns the message and its place, for a module that has no source text to point into.
    pub fn describe(&self, module: &Module) -> String {
        let body = match self.place {
            Place::Block { function, .. } | Place::Instruction { function, .. } => {
                module.body(function)
            }
            _ => None,
        };
        let cx = &module.context;
        let global = |id: GlobalId| match &*cx.global(id).name {
            b"" => format!("the unnamed global number {}", id.0),
            name => format!("@{}", name.escape_ascii()),
        };
        let local = |value: Value| {
            let name = body.and_then(|body| body.name(value));
            name.map_or(String::new(), |name| format!(" %{}", name.escape_ascii()))
        };
        let place = match self.place {
            Place::Module | Place::Metadata(_) => return self.message.clone(),
            Place::Global(id) => global(id),
            Place::Block { function, block } => {
                format!("block{} of {}", local(block.into()), global(function))
            }
            Place::Instruction { function, inst } => {
                let op = body.map_or("instruction", |body| body.op(inst).name());
                format!("{op}{} in {}", local(inst), global(function))
            }
        };
        format!("{} ({place})", self.message)
    }
}
