//! `instsimplify` and `instcombine`, which the combine crate implements.

use crate::PassContext;
use theriac_combine::{Log, Scratch};
use theriac_ir::{DominatorTree, Editor, Fixpoint};
use theriac_rules::Table;

pub(crate) fn instsimplify(editor: &mut Editor, context: &mut PassContext) {
    with_rules(editor, context, theriac_combine::instsimplify);
}

pub(crate) fn instcombine(editor: &mut Editor, context: &mut PassContext) {
    context.with_scratch(|context, scratch: &mut Scratch| {
        let trusts_marks = context.params.flag("only-edited", false);
        let mut fixpoint = if trusts_marks { Fixpoint::BY_MARKS } else { *context.fixpoint() };
        with_rules(editor, context, |editor, dominators, rules, log| {
            theriac_combine::instcombine(editor, &mut fixpoint, dominators, rules, scratch, log);
        });
        *context.fixpoint() = fixpoint;
    });
}

/// Runs a pass that applies rules, and reports what the user asked to know about them.
pub(crate) fn with_rules(
    editor: &mut Editor,
    context: &mut PassContext,
    run: impl FnOnce(&mut Editor, &DominatorTree, &Table, &mut Log),
) {
    let (settings, dominators) = (context.settings, context.dominators(editor));
    let rules = settings.rules.as_deref().unwrap_or_else(|| theriac_combine::builtin_rules());
    let mut log = Log { trace: settings.trace_rules, stats: settings.stats, ..Log::default() };
    log.changes_left = settings.firing_limit;
    run(editor, &dominators, rules, &mut log);
    if let Some(name) = &settings.why_not {
        log.text += &theriac_combine::why_not(editor.view(), &dominators, rules, name);
    }
    context.messages().push_str(&log.text);
    for (cause, count) in log.counts {
        let total =
            if cause.starts_with("rule") { "changes by rules" } else { "changes by transforms" };
        context.count(total, count);
        context.count(&cause, count);
    }
}
