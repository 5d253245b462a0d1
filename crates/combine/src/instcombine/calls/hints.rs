//! Removes `assume` and `noalias.scope.decl` where they are of no use, or metadata can say the
//! same.

use rustc_hash::FxHashSet;
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Metadata, MetadataKind, Value, View};

use crate::instcombine::Combiner;

const MAX_SCAN: usize = 16;

/// The scopes that appear in both an `!alias.scope` and a `!noalias` list. No transform adds one.
pub(crate) type Scopes = FxHashSet<Metadata>;

fn useful_scopes(view: View) -> Scopes {
    let [inside, excluded] = [MetadataKind::ALIAS_SCOPE, MetadataKind::NOALIAS].map(|kind| {
        let lists: Scopes =
            view.all_insts().filter_map(|inst| view.attachment(inst, kind)).collect();
        lists
            .into_iter()
            .filter_map(|list| view.cx.metadata.tuple(list))
            .flatten()
            .flatten()
            .copied()
            .collect::<Scopes>()
    });
    &inside & &excluded
}

pub(crate) fn unused_scope(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.editor.view();
    let scope = c.cx.metadata.tuple_operand(view.operand(inst, 0).as_metadata()?, 0)?;
    let is_useful =
        c.scratch.useful_scopes.get_or_insert_with(|| useful_scopes(view)).contains(&scope);
    (!is_useful).then(|| c.editor.erase(inst))?;
    Some(inst)
}

/// `assume (load p != null) -> load p, !nonnull, !noundef`
pub(crate) fn assumed_non_null(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let [test] = view.matches(inst, Op::Assume)?;
    let [load, null] = view
        .matches(test, Op::ICmp)
        .filter(|_| view.int_predicate(test) == Some(IntPredicate::Ne))?;
    let mut earlier = view
        .insts_before(inst)
        .take(MAX_SCAN)
        .take_while(|&earlier| view.always_continues(earlier));
    let applies = view.op(load) == Op::Load
        && view.ty(load).is_pointer()
        && cx.is_zero(null)
        && earlier.any(|earlier| earlier == load);
    drop(earlier);
    let empty = applies.then(|| cx.metadata.intern_tuple(&[]))?;
    // Not `!noundef`: a pointer with one bit set passes the test whatever its other bits are.
    c.editor.set_attachment(load, MetadataKind::NONNULL, Some(empty));
    c.editor.erase(inst);
    c.revisit_users(load);
    Some(inst)
}

/// Erases an `assume` that is known to hold, and marks one that cannot hold as unreachable.
pub(crate) fn decided_assumption(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [condition] = c.editor.matches(inst, Op::Assume)?;
    if condition == Value::FALSE || c.cx.is_undef_or_poison(condition) {
        return c.mark_unreachable(inst);
    }
    (c.query().known_bits(condition).value() == Some(1)).then(|| c.editor.erase(inst))?;
    Some(inst)
}

/// Replaces a branch's condition by a constant in the blocks that only one of its edges leads to.
pub(crate) fn condition_in_successors(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let [condition, if_true, if_false] =
        view.matches(inst, Op::CondBr).filter(|&[condition, _, _]| !view.has_one_use(condition))?;
    let home = view.block_of(inst)?;
    let sides = [(if_true.as_block()?, Value::TRUE), (if_false.as_block()?, Value::FALSE)];
    let (found, constant) = view.uses(condition).take(MAX_SCAN).find_map(|found| {
        let block = match view.op(found.user) {
            Op::Phi => view.incoming_block(found.user, found.index),
            _ => view.block_of(found.user)?,
        };
        let leads = |&(side, _): &(_, _)| {
            view.single_predecessor(side) == Some(home) && c.dominators.dominates(side, block)
        };
        Some((found, sides.into_iter().find(leads)?.1))
    })?;
    c.editor.set_operand(found.user, found.index, constant);
    Some(inst)
}
