//! Loops that may not run for ever.

use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{AttrKind, Block, Loop, MetadataKind, Value, View};

use super::Place;
use super::cuts::Cuts;
use super::flow::Flow;

/// Whether the branch that ends `block` has `llvm.loop.mustprogress`.
pub fn is_marked(view: View, block: Block) -> bool {
    let metadata = &view.cx.metadata;
    let node = view.attachment(view.terminator(block), MetadataKind::LOOP);
    let properties = node.and_then(|node| metadata.tuple(node)).into_iter().flatten().flatten();
    let mut names = properties.filter_map(|&x| metadata.string(metadata.tuple_operand(x, 0)?));
    names.any(|name| name == b"llvm.loop.mustprogress")
}

fn function_must_progress(view: View) -> bool {
    view.function_has(AttrKind::MustProgress) || view.function_has(AttrKind::WillReturn)
}

fn surely_must_progress(flow: &Flow, id: Loop) -> bool {
    function_must_progress(flow.view) || flow.latches(id).all(|x| is_marked(flow.view, x))
}

fn perhaps_must_progress(flow: &Flow, id: Loop) -> bool {
    let mut blocks = flow.latches(id).chain(flow.loops.own_blocks(id).iter().copied());
    function_must_progress(flow.view) || blocks.any(|block| is_marked(flow.view, block))
}

/// Whether an instruction may count as progress, or do anything but compute a value.
fn has_effect(view: View, inst: Value) -> bool {
    let op = view.op(inst);
    !(op.is_pure() && op != Op::PtrToInt && !view.function_has(AttrKind::StrictFP)
        || matches!(op, Op::Phi | Op::Br | Op::CondBr | Op::Switch)
        || op == Op::Load && view.access(inst).is_some_and(|access| access.is_simple()))
}

/// Whether each trip tests a counter that must come to a bound, or else overflow into poison.
fn is_counted(flow: &Flow, id: Loop) -> bool {
    let view = flow.view;
    // The sum that takes `value`, or that `value` is, from one trip to the next.
    let increment = |value: Value| {
        let phi = view.matches(value, Op::Add).map_or(value, |[phi, _]| phi);
        let is_phi = view.op(phi) == Op::Phi && view.block_of(phi) == Some(flow.loops.header(id));
        let latch = flow.loops.latch(view.function, id).filter(|_| is_phi)?;
        let next = view.incoming_value(phi, latch).filter(|&x| value == phi || value == x)?;
        let [base, step] = view.matches(next, Op::Add)?;
        let step = view.cx.signed_value(step).filter(|&step| base == phi && step != 0)?;
        Some((step, view.flags(next)))
    };
    let counts = |block: Block| {
        let branch = view.terminator(block);
        let [test, then, other] = view.matches(branch, Op::CondBr)?;
        let [counter, bound] = view.matches(test, Op::ICmp)?;
        let (step, flags) = increment(counter)?;
        let exit = if view.int_predicate(test)? == IntPredicate::Eq { then } else { other };
        let meets_bound = view.int_predicate(test)?.is_equality()
            && step % 2 != 0
            && flow.loops.is_invariant(view.function, id, bound)
            && !flow.loops.contains(id, exit.as_block()?);
        Some(flags.intersects(Flags::WRAP) || meets_bound)
    };
    let mut blocks = flow.loops.own_blocks(id).iter().copied();
    blocks.any(|block| flow.loop_through(block) == Some(id) && counts(block) == Some(true))
}

/// Whether a run is undefined that stays in a loop for ever, and does nothing that counts as progress.
fn must_end(flow: &Flow, id: Loop) -> bool {
    let is_bound_to =
        |id| flow.loops_around(flow.loops.header(id)).any(|x| surely_must_progress(flow, x));
    flow.loops.nest(id).all(|inner| is_bound_to(inner) || is_counted(flow, inner))
}

/// Whether a loop does nothing, and is undefined unless it ends.
pub fn is_idle(flow: &Flow, id: Loop) -> bool {
    let mut insts = flow.loops.blocks(id).flat_map(|block| flow.view.insts(block));
    !insts.any(|inst| has_effect(flow.view, inst)) && must_end(flow, id)
}

/// Whether the target is undefined for running for ever only where the source is too. The two pass
/// their cuts together, at `places`.
pub fn is_kept([source, target]: &[Flow; 2], cuts: &Cuts, places: &[Place]) -> bool {
    let will_return = |flow: &Flow| flow.view.function_has(AttrKind::WillReturn);
    if will_return(target) && !will_return(source) {
        // Even a run that makes progress for ever breaks this, so none may be able to.
        let view = source.view;
        let is_event = |&x: &Value| {
            view.op(x).has_callee()
                || view.is_volatile(x)
                || view.op(x) == Op::SideEffect
                || view.access(x).is_some_and(|access| !access.is_simple())
        };
        let blocks = view.blocks().filter(|&block| source.loops.loop_of(block).is_some());
        if blocks.flat_map(|block| view.insts(block)).any(|inst| is_event(&inst)) {
            return false;
        }
    }
    // While the target stays in a loop, the source passes only the cuts that go with those in it.
    let is_matched = |id: Loop| {
        let inside = places.iter().filter(|place| target.loops.contains(id, place[1]));
        let blocks: Vec<Block> = inside.map(|place| place[0]).collect();
        // To leave a loop and come back, it would have to go round the next and pass its cut.
        let confines = |&x: &Loop| {
            blocks.iter().all(|&block| source.loops.contains(x, block))
                && source.loops_around(source.loops.header(x)).skip(1).all(|x| cuts.is_cut(0, x))
        };
        blocks.first().is_none_or(|&first| {
            source.loops_around(first).find(confines).is_some_and(|x| must_end(source, x))
        })
    };
    let mut bound_to_end =
        target.loops.innermost_first().filter(|&x| perhaps_must_progress(target, x));
    function_must_progress(source.view) || bound_to_end.all(is_matched)
}
