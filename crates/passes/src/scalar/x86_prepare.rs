//! `x86-prepare`: rewrites what x86-64 lacks an instruction for, by the rules in `x86.rules`.

use crate::PassContext;
use crate::scalar::combine::with_rules;
use theriac_cost::{Feature, Target, TargetError};
use theriac_ir::Editor;

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    match Target::of_function(editor.view()) {
        // `tzcnt` is defined for zero.
        Ok(target) if target.has(Feature::Bmi) => {}
        Ok(_) => with_rules(editor, context, |editor, dominators, rules, log| {
            theriac_combine::apply_rule_set(editor, dominators, rules, "x86-prepare", log);
        }),
        Err(TargetError::OtherArchitecture(_)) => {}
        Err(error) => context.fail(error.to_string()),
    }
}
