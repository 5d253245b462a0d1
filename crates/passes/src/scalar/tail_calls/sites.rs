//! Finds the recursive calls after which a function has nothing left to do but return.

use super::tail_kind;
use theriac_analysis::Query;
use theriac_base::{Flags, Op};
use theriac_ir::{AttrKind, Block, LibFunc, TailKind, Value, View};

/// The most instructions that may move from after a call to before it.
const MAX_MOVED: usize = 32;
/// The most edges into a shared `ret`. Taking one away costs a search of its phis.
const MAX_EXIT_EDGES: usize = 256;

/// What is returned after a recursive call.
#[derive(Clone, Copy)]
pub(super) enum Returned {
    /// The call's result, or nothing.
    Result,
    /// This associative and commutative instruction, of the call's result and another value.
    Accumulated(Value),
    /// This value, whatever the call gives.
    Other(Value),
}

pub(super) struct Site {
    pub call: Value,
    pub returned: Returned,
}

/// Returns whether one frame can serve every level of the recursion.
pub(super) fn may_loop(view: View) -> bool {
    use AttrKind::*;
    let is_copied = |argument| {
        let kinds = [ByVal, InAlloca, Preallocated, SwiftError, SwiftAsync];
        view.argument_attrs(argument).is_some_and(|attrs| kinds.iter().any(|&kind| attrs.has(kind)))
    };
    let is_dynamic_alloca = |inst| {
        view.op(inst) == Op::Alloca
            && (view.block_of(inst) != Some(view.entry()) || view.operand(inst, 0).is_local())
    };
    // The code generator turns the call in `double fabs(double x) { return fabs(x); }` into code.
    let is_builtin_wrapper =
        view.next_block(view.entry()).is_none() && LibFunc::named(&view.global().name).is_some();
    let is_tied_to_entry =
        |inst| view.other_intrinsic_name(inst).is_some_and(|name| name.starts_with(b"localescape"));
    view.cx.signature(view.global().value_type).is_some_and(|ty| !ty.variadic)
        && !view.cx.is_interposable(view.global())
        && !is_builtin_wrapper
        && !view.function_has(PresplitCoroutine)
        && view.may_restructure(view.entry())
        && !view.arguments().any(is_copied)
        && !view.all_insts().any(|inst| is_dynamic_alloca(inst) || is_tied_to_entry(inst))
}

/// Returns what the function returns after `block`, if that ends in a `ret`, or in a jump to one.
fn returned_after(view: View, block: Block) -> Option<Option<Value>> {
    let terminator = view.terminator(block);
    if view.op(terminator) == Op::Ret {
        return Some(view.operands(terminator).first().copied());
    }
    let exit = view.matches::<1>(terminator, Op::Br)?[0].as_block()?;
    view.predecessors(exit).nth(MAX_EXIT_EDGES).is_none().then_some(())?;
    let mut rest =
        view.insts(exit).filter(|&inst| !matches!(view.op(inst), Op::Phi | Op::LifetimeEnd));
    let ret = rest.next().filter(|&inst| view.op(inst) == Op::Ret)?;
    Some(view.operands(ret).first().map(|&value| match view.block_of(value) == Some(exit) {
        true => view.incoming_value(value, block).expect("a phi has an entry for each edge"),
        false => value,
    }))
}

pub(super) fn site_ending(view: View, block: Block) -> Option<Site> {
    let terminator = view.terminator(block);
    let is_recursive = |&inst: &Value| view.callee(inst) == Some(view.id().into());
    let call = view.insts_before(terminator).take(MAX_MOVED).find(is_recursive)?;
    let is_jump = view.called_function(call).is_some()
        && matches!(tail_kind(view, call), TailKind::Tail | TailKind::MustTail)
        && view.call_site(call)?.calling_convention == view.header().calling_convention
        && !view.has_bundles(call)
        && view.may_change_control_dependence(call)
        && (0..view.arguments().len())
            .all(|at| view.param_attr(call, at, AttrKind::ByVal).is_none());
    let result = returned_after(view, block).filter(|_| is_jump)?;
    let returned = match result {
        Some(value) if is_accumulator(view, value, call) => Returned::Accumulated(value),
        Some(value) if value != call && !view.cx.is_poison(value) => Returned::Other(value),
        _ => Returned::Result,
    };
    let is_settled = |inst| match returned {
        Returned::Accumulated(accumulator) if inst == accumulator => true,
        _ => inst == terminator || may_move_before(view, inst, call),
    };
    view.insts_after(call).all(is_settled).then_some(Site { call, returned })
}

fn is_accumulator(view: View, inst: Value, call: Value) -> bool {
    use Op::*;
    let is_associative = match view.op(inst) {
        Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax => true,
        op @ (FAdd | FMul) => {
            view.flags(inst).contains(Flags::REASSOC | Flags::NSZ) && !view.is_strict(op)
        }
        _ => false,
    };
    is_associative
        && view.block_of(inst) == view.block_of(call)
        && view.has_one_use(inst)
        && matches!(*view.operands(inst), [left, right] if (left == call) != (right == call))
}

fn may_move_before(view: View, inst: Value, call: Value) -> bool {
    // A tail call does not access the frame, so an alloca may die before it.
    if view.op(inst) == Op::LifetimeEnd {
        return true;
    }
    let is_unaffected = view.op(inst).is_pure()
        || view.op(inst) == Op::Load
            && !view.may_write_memory(inst)
            && !view.may_write_memory(call);
    // If the call never returns, an instruction that traps never ran.
    let is_safe = || {
        view.always_continues(call)
            || view.op(inst).is_pure() && Query::new(view).is_speculatable(inst)
    };
    is_unaffected && !view.operands(inst).contains(&call) && is_safe()
}
