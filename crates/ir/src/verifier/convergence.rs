//! The static rules for convergence tokens.

use super::{Check, Place, VerifierError, at};
use crate::{
    AttrKind, Block, ConvergenceControl, DominatorCache, DominatorTree, LoopForest, Value, View,
};
use rustc_hash::{FxHashMap, FxHashSet};

#[inline]
pub(super) fn check(view: View<'_>, dominators: &mut DominatorCache) -> Result<(), VerifierError> {
    if view.cx.has_convergence_tokens() { check_tokens(view, dominators) } else { Ok(()) }
}

/// Returns the token that a call uses. A token means nothing to a call that is not convergent.
fn token_used_by(view: View<'_>, inst: Value) -> Option<Value> {
    (view.has_bundles(inst) && view.call_has(inst, AttrKind::Convergent)).then_some(())?;
    view.bundles(inst).find(|bundle| bundle.0 == b"convergencectrl")?.1.first().copied()
}

#[inline(never)]
fn check_tokens(view: View<'_>, dominators: &mut DominatorCache) -> Result<(), VerifierError> {
    let place = |inst| at(Place::Instruction { function: view.id(), inst });
    let mut is_controlled = None;
    for block in view.blocks() {
        let mut is_first = true;
        for inst in view
            .insts(block)
            .filter(|&inst| view.op(inst).has_callee() || view.op(inst).is_intrinsic())
        {
            check_call(view, inst, is_first, &mut is_controlled).map_err(place(inst))?;
            is_first &= !view.call_has(inst, AttrKind::Convergent);
        }
    }
    if is_controlled != Some(true) {
        return Ok(());
    }
    let tree: &DominatorTree = dominators.tree(view.function);
    let forest = LoopForest::new(view.function, tree);
    // For each block, this holds the tokens that are usable on every path into it, outermost first.
    let mut entering = FxHashMap::<Block, Vec<Value>>::default();
    for &block in tree.reverse_postorder() {
        let mut usable = entering.remove(&block).unwrap_or_default();
        for inst in view.insts(block) {
            if let Some(token) = token_used_by(view, inst) {
                end_inner_regions(&mut usable, token).map_err(place(inst))?;
                let home = view.block_of(token).unwrap_or(block);
                check_cycles(view, tree, &forest, inst, [home, block]).map_err(place(inst))?;
            }
            usable.extend(view.convergence_control(inst).map(|_| inst));
        }
        for next in view.successors(block) {
            let narrow = |known: &mut Vec<Value>| {
                let here: FxHashSet<Value> = usable.iter().copied().collect();
                known.retain(|token| here.contains(token));
            };
            entering.entry(next).and_modify(narrow).or_insert_with(|| usable.clone());
        }
    }
    Ok(())
}

/// Checks one call. `is_first` says that no convergent operation precedes it in its block, and
/// `is_controlled` whether the function's earlier convergent operations use tokens.
fn check_call(
    view: View<'_>,
    call: Value,
    is_first: bool,
    is_controlled: &mut Option<bool>,
) -> Check {
    let (control, has_token) =
        (view.convergence_control(call), token_used_by(view, call).is_some());
    if control == Some(ConvergenceControl::Entry) {
        require!(
            view.function_has(AttrKind::Convergent),
            "'convergence.entry' needs a function that is 'convergent'"
        );
        require!(
            view.block_of(call) == Some(view.entry()),
            "'convergence.entry' is outside the entry block"
        );
        require!(is_first, "'convergence.entry' must be the first convergent call of its block");
    }
    if control == Some(ConvergenceControl::Loop) {
        require!(has_token, "'convergence.loop' needs a 'convergencectrl' bundle");
        require!(is_first, "'convergence.loop' must be the first convergent call of its block");
    } else {
        require!(
            control.is_none() || !has_token,
            "'convergence.entry' and 'convergence.anchor' take no 'convergencectrl' bundle"
        );
    }
    let controlled = has_token || control.is_some();
    if view.call_has(call, AttrKind::Convergent) {
        require!(
            *is_controlled.get_or_insert(controlled) == controlled,
            "either all convergent calls of a function use tokens, or none does"
        );
    }
    Ok(())
}

/// After a use of a token, those made since its definition may not be used.
fn end_inner_regions(usable: &mut Vec<Value>, token: Value) -> Check {
    let depth = usable.iter().rposition(|&other| other == token);
    usable.truncate(depth.ok_or("this token's region was ended by a use of an outer token")? + 1);
    Ok(())
}

/// Checks that a cycle uses a token from outside only once, by a `loop` intrinsic that dominates
/// it.
fn check_cycles(
    view: View<'_>,
    tree: &DominatorTree,
    forest: &LoopForest,
    user: Value,
    [home, block]: [Block; 2],
) -> Check {
    // These blocks represent the cycles that pass through the use and avoid the definition.
    let on_cycles: Vec<Block> = match forest.is_irreducible() {
        true => {
            let after = reached(block, home, |block| view.function.successors(block));
            let before = reached(block, home, |block| view.function.predecessors(block));
            after.intersection(&before).copied().collect()
        }
        false => std::iter::successors(forest.loop_of(block), |&inner| forest.parent(inner))
            .take_while(|&id| !forest.contains(id, home))
            .map(|id| forest.header(id))
            .collect(),
    };
    if home == block || on_cycles.is_empty() {
        return Ok(());
    }
    require!(
        view.convergence_control(user) == Some(ConvergenceControl::Loop),
        "inside a cycle, only 'convergence.loop' can use a token from outside it"
    );
    require!(
        on_cycles.iter().all(|&other| tree.dominates(block, other)),
        "this 'convergence.loop' does not dominate its whole cycle"
    );
    Ok(())
}

/// Returns the blocks that one or more steps lead to, without entering `avoided`.
fn reached<I: Iterator<Item = Block>>(
    start: Block,
    avoided: Block,
    step: impl Fn(Block) -> I,
) -> FxHashSet<Block> {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![start]);
    while let Some(block) = pending.pop() {
        pending.extend(step(block).filter(|&next| next != avoided && seen.insert(next)));
    }
    seen
}
