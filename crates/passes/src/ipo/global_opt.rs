//! `globalopt`: improves the globals all of whose uses the module can see.
//!
//! The bodies are scanned once, and every decision is made on that snapshot. What one change makes
//! possible for another global waits for the next run.

mod aliases;
mod constructors;
mod split;
mod status;
mod variables;

use super::global_dce::remove_discardable;
use super::mentions::{Mentions, edit_bodies, view_of};
use crate::PassContext;
use rayon::prelude::*;
use status::{Access, Status};
use theriac_ir::{Editor, Global, GlobalId, GlobalKind, Module, UnnamedAddr, Use, Value};

const C_CONVENTION: u16 = 0;
const FAST_CONVENTION: u16 = 8;

/// A change to one instruction.
enum Edit {
    /// The load always gives this constant.
    Fold(Value, Value),
    /// Nothing can observe the write.
    Erase(Value),
    /// The load or store accesses this variable instead.
    Redirect(Value, GlobalId),
    SetOperand(Use, Value),
    UseFastConvention(Value),
}

/// Each edit, with the index of its body.
type Edits = Vec<(usize, Edit)>;

pub(crate) fn run(module: &mut Module, context: &mut PassContext) {
    context.count("aliases resolved", aliases::resolve(module));
    context.count("empty constructors removed", constructors::remove_empty(module));
    let (mentions, mut edits) = (Mentions::new(module), Edits::new());
    optimize_functions(module, &mentions, &mut edits, context);
    optimize_variables(module, &mentions, &mut edits, context);
    edit_bodies(module, edits, apply);
    context.count("globals removed", remove_discardable(module));
}

fn optimize_functions(
    module: &mut Module,
    mentions: &Mentions,
    edits: &mut Edits,
    context: &mut PassContext,
) {
    let is_only_called = |&id: &GlobalId| {
        let global = module.context.global(id);
        global.as_function().is_some()
            && may_lose_address_significance(global)
            && !mentions.is_address_taken(module, id)
    };
    let may_be_fast = |&body: &usize| {
        let view = view_of(module, body);
        view.header().calling_convention == C_CONVENTION
            && view.cx.signature(view.global().value_type).is_some_and(|ty| !ty.variadic)
            && mentions.may_change_convention(module, view)
    };
    let unnamed: Vec<GlobalId> = all_ids(module).filter(is_only_called).collect();
    let fast: Vec<usize> =
        (0..module.functions.len()).into_par_iter().filter(may_be_fast).collect();
    context.count("functions given fastcc", fast.len());
    unnamed.into_iter().for_each(|id| mark_unnamed(module.context.global_mut(id)));
    for id in fast.into_iter().map(|body| module.functions[body].id()) {
        if let GlobalKind::Function(header) = &mut module.context.global_mut(id).kind {
            header.calling_convention = FAST_CONVENTION;
        }
        let calls = mentions.of(id).iter();
        edits.extend(calls.map(|call| (call.body, Edit::UseFastConvention(call.operand.user))));
    }
}

fn optimize_variables(
    module: &mut Module,
    mentions: &Mentions,
    edits: &mut Edits,
    context: &mut PassContext,
) {
    let status_of = |id| {
        let global = module.context.global(id);
        global.as_variable()?;
        let may_gain = may_lose_address_significance(global)
            || variables::is_only_accessed_here(&module.context, global);
        may_gain.then(|| Some((id, Status::of(module, mentions, id)?)))?
    };
    let statuses: Vec<(GlobalId, Status)> = all_ids(module).filter_map(status_of).collect();
    for (id, status) in statuses {
        let cx = &mut module.context;
        if !status.is_compared && may_lose_address_significance(cx.global(id)) {
            mark_unnamed(cx.global_mut(id));
        }
        // A variable that is compared has to stay, and whole, so it can at most become constant.
        let is_written = status.accesses.iter().any(Access::writes);
        if status.is_atomic
            || status.is_compared && is_written
            || !variables::is_only_accessed_here(cx, cx.global(id))
            || variables::simplify(module, id, &status.accesses, edits, context)
        {
            continue;
        }
        for (field, accesses) in split::split(module, id, &status.accesses, edits) {
            context.count("fields split off", 1);
            variables::simplify(module, field, &accesses, edits, context);
        }
    }
}

fn all_ids(module: &Module) -> impl ParallelIterator<Item = GlobalId> + use<> {
    (0..module.context.globals.len() as u32).into_par_iter().map(GlobalId)
}

/// Other modules may still compare the address of a global that is not local.
fn strongest_unnamed_addr(global: &Global) -> Option<UnnamedAddr> {
    Some(if global.linkage.is_local() { UnnamedAddr::Global } else { UnnamedAddr::Local })
}

fn may_lose_address_significance(global: &Global) -> bool {
    global.unnamed_addr < strongest_unnamed_addr(global) && !global.name.starts_with(b"llvm.")
}

fn mark_unnamed(global: &mut Global) {
    global.unnamed_addr = strongest_unnamed_addr(global);
}

fn apply(editor: &mut Editor, edit: Edit) {
    let (Edit::Fold(inst, _)
    | Edit::Erase(inst)
    | Edit::Redirect(inst, _)
    | Edit::SetOperand(Use { user: inst, .. }, _)
    | Edit::UseFastConvention(inst)) = edit;
    // An earlier edit may have left it dead.
    if !editor.is_instruction(inst) {
        return;
    }
    if let Edit::UseFastConvention(_) = edit {
        return editor.edit_call_site(inst, |site| site.calling_convention = FAST_CONVENTION);
    }
    let operands = editor.operands(inst).to_vec();
    match edit {
        Edit::Fold(_, value) => editor.replace(inst, value),
        Edit::Redirect(_, field) => editor.set_operand(inst, operands.len() - 1, field.into()),
        Edit::SetOperand(Use { index, .. }, value) => editor.set_operand(inst, index, value),
        _ => editor.erase(inst),
    }
    for operand in operands {
        editor.erase_if_dead(operand);
    }
}
