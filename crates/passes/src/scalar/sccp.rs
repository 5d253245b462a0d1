//! `sccp`: sparse conditional constant propagation. It assumes that no block runs and no value has
//! any content until that is shown, and so finds constants and ranges around cycles.

mod rewrite;
mod solver;
mod visit;

pub(crate) use rewrite::{Counts, rewrite};
pub(crate) use solver::{Boundary, Solver, field_count, grow};

pub(crate) use visit::is_replaceable;

use super::simplifycfg::CfgScratch;
use crate::PassContext;
use theriac_analysis::Lattice;
use theriac_ir::{Editor, Value, View};

/// Nothing is known about what lies outside the function.
struct Closed;

impl Boundary for Closed {
    fn input(&self, _: View, _: Value, _: usize) -> Option<Lattice> {
        None
    }

    fn is_output(&self, _: View, _: Value) -> bool {
        false
    }
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    context.with_scratch(|context, (solver, cfg): &mut (Solver, CfgScratch)| {
        solver.start(editor.view(), &Closed);
        solver.solve(editor.view(), &Closed);
        while solver.has_unresolved() {
            solver.resolve(editor.view());
            solver.solve(editor.view(), &Closed);
        }
        rewrite(editor, solver, cfg).report(context);
    });
}
