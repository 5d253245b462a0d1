//! Proves attributes from the text of a function, without the solver.
//!
//! An attribute holds if adding it changes no execution: nothing becomes poison or undefined that was
//! not so before. Each argument looks at every instruction that could break the attribute, and takes
//! the attributes of the callees as given, since a callee that breaks its own is undefined already.
//! It never uses the attribute that it proves. One that fails proves nothing, and the attribute is
//! then left to the solver.

mod initializes;
mod values;

use theriac_base::Op;
use theriac_ir::{
    AtomicOrdering, Attr, AttrKind, Attrs, Block, CallAttrs, Captures, MemoryEffects,
};
use theriac_ir::{Context, FunctionHeader, Global, MemoryKind, ModRef, Value, View};

pub(crate) use values::results;

use crate::Side;
use crate::encode::has_loops;
use crate::interface::Position;
use crate::pointers::{effects_with_copies, pointer_operands, underlying_objects, uses_of};

/// Whether the text of a function shows all that a call of it does. That of a `naked` one uses its
/// arguments and returns unseen.
pub fn is_readable(cx: &Context, global: &Global) -> bool {
    let attrs = |header: &FunctionHeader| cx.attrs(cx.call_attrs(header.attributes).function);
    cx.has_exact_definition(global)
        && global.as_function().is_some_and(|x| !attrs(x).has(AttrKind::Naked))
}

/// Whether adding `attr` to the function changes none of the executions that `given` allows.
pub fn holds(function: Side, position: Position, attr: &Attr, given: &CallAttrs) -> bool {
    let view = function.view();
    match position {
        Position::Function => holds_of_function(view, attr, view.cx.attrs(given.function)),
        Position::Result => values::holds_of_result(view, attr),
        Position::Parameter(index) => holds_of_parameter(
            function,
            Value::local(index),
            attr,
            view.cx.attrs(given.param(index)),
        ),
    }
}

/// Whether a recursive function may be taken to have the attribute while that is proven. It may if
/// a violation in a caller needs an earlier one in the callee. That is not so for a call that never
/// ends, nor for a value that is passed down.
pub fn is_inductive(position: Position, attr: &Attr) -> bool {
    use AttrKind::*;
    match (position, attr.kind()) {
        (Position::Function, kind) => {
            matches!(kind, Some(Memory | NoUnwind | NoFree | NoSync | NoReturn))
        }
        (Position::Result, _) => true,
        (Position::Parameter(_), kind) => matches!(
            kind,
            Some(Captures | Initializes | NoFree | ReadNone | ReadOnly | Returned | WriteOnly)
        ),
    }
}

fn holds_of_function(view: View, attr: &Attr, given: &Attrs) -> bool {
    let insts = || view.function.all_insts();
    let mut calls = insts().filter(|&inst| view.op(inst).has_callee());
    match attr {
        &Attr::Int(AttrKind::Memory, allowed) => {
            let allowed = MemoryEffects(allowed as u16);
            insts()
                .all(|inst| effects(view, inst).intersect(given.memory()).union(allowed) == allowed)
        }
        Attr::Flag(AttrKind::NoUnwind) => !insts().any(|inst| may_unwind(view, inst)),
        Attr::Flag(AttrKind::NoFree) => {
            calls.all(|call| view.call_has(call, AttrKind::NoFree) || !view.may_write_memory(call))
        }
        Attr::Flag(AttrKind::NoSync) => {
            let is_pure = !calls.any(|call| view.call_has(call, AttrKind::Convergent))
                && insts().all(|inst| effects(view, inst) == MemoryEffects::NONE);
            is_pure || !insts().any(|inst| may_synchronize(view, inst))
        }
        Attr::Flag(AttrKind::NoRecurse) => calls.all(|call| {
            let Some(callee) = view.called_function(call) else { return false };
            !std::ptr::eq(callee, view.global())
                && (view.call_has(call, AttrKind::NoRecurse)
                    || callee.is_declaration() && view.call_has(call, AttrKind::NoCallback))
        }),
        Attr::Flag(AttrKind::WillReturn | AttrKind::MustProgress) => {
            // `mustprogress` does not bind a callee that lacks it.
            let ends = |inst| view.will_return(inst) || view.callee(inst) == Some(view.id().into());
            !has_loops(view.function) && insts().all(|inst| view.will_return(inst))
                || given.has(AttrKind::MustProgress)
                    && insts().all(|inst| ends(inst) && !may_interact(view, inst))
        }
        Attr::Flag(AttrKind::NoReturn) => !may_return(view),
        _ => false,
    }
}

/// Returns what an instruction may do to the memory that the caller can see.
fn effects(view: View, inst: Value) -> MemoryEffects {
    let op = view.op(inst);
    let (access, mut all) = match view.access(inst) {
        _ if matches!(op, Op::Assume | Op::NoAliasScopeDecl) => return MemoryEffects::NONE,
        _ if !op.has_callee() && view.memory_access(inst) == ModRef::NONE => {
            return MemoryEffects::NONE;
        }
        Some(access) if op != Op::Fence && access.ordering <= AtomicOrdering::Monotonic => {
            let hidden = if access.volatile { ModRef::READ_WRITE } else { ModRef::NONE };
            (view.memory_access(inst), MemoryEffects::only(MemoryKind::Inaccessible, hidden))
        }
        None if op.has_callee() || op.is_intrinsic() => {
            let callee = effects_with_copies(view, inst);
            // What is other memory to the callee may be an argument that was captured.
            let beyond = callee.with(MemoryKind::Argument, callee.get(MemoryKind::Other));
            (callee.get(MemoryKind::Argument), beyond)
        }
        _ => return MemoryEffects::ANY,
    };
    let only = |kind| MemoryEffects::only(kind, access);
    for pointer in pointer_operands(view, inst) {
        for object in underlying_objects(view, pointer) {
            let global = object.as_global().map(|id| view.cx.global(id));
            let is_constant = global.and_then(|x| x.as_variable()).is_some_and(|x| x.is_constant);
            let elsewhere = only(MemoryKind::Other).union(only(MemoryKind::Errno));
            all = all.union(match view.op(object) {
                Op::Alloca => continue,
                _ if is_constant => continue,
                Op::Argument => only(MemoryKind::Argument),
                _ if global.is_some_and(|x| x.linkage.is_local()) => only(MemoryKind::Other),
                _ if global.is_some() || is_fresh(view, object) => elsewhere,
                _ => elsewhere.union(only(MemoryKind::Argument)),
            });
        }
    }
    all
}

fn is_fresh(view: View, pointer: Value) -> bool {
    view.op(pointer).has_callee() && view.result_attr(pointer, AttrKind::NoAlias).is_some()
}

/// Whether an instruction may do what `mustprogress` counts as progress.
fn may_interact(view: View, inst: Value) -> bool {
    effects(view, inst).overall().writes() || view.access(inst).is_some_and(|x| !x.is_simple())
}

/// The search for a handler passes through a frame that only cleans up.
fn may_unwind(view: View, inst: Value) -> bool {
    if view.op(inst) != Op::Invoke || view.call_has(inst, AttrKind::NoUnwind) {
        return view.may_throw(inst);
    }
    let operands = view.operands(inst);
    let pad = operands[operands.len() - 2].as_block().and_then(|block| view.first_non_phi(block));
    let catches_all = |&clause: &Value| match view.cx.element_count(view.ty(clause)) {
        Some(allowed) => allowed == 0,
        None => view.cx.is_zero(clause),
    };
    !pad.is_some_and(|pad| {
        view.op(pad) == Op::LandingPad && view.operands(pad).iter().any(catches_all)
    })
}

fn may_synchronize(view: View, inst: Value) -> bool {
    if view.op(inst).has_callee() {
        return !view.call_has(inst, AttrKind::NoSync);
    }
    view.is_volatile(inst) || view.access(inst).is_some_and(|access| !access.is_unordered())
}

fn may_return(view: View) -> bool {
    let stops = |block: Block| {
        let is_end = |inst| view.op(inst) == Op::Call && view.call_has(inst, AttrKind::NoReturn);
        view.function.insts(block).any(is_end)
    };
    let next =
        |block| view.function.successors(block).take(if stops(block) { 0 } else { usize::MAX });
    let mut reached = view.function.reverse_postorder_by(next).into_iter();
    reached.any(|block| view.op(view.terminator(block)) == Op::Ret && !stops(block))
}

fn holds_of_parameter(function: Side, argument: Value, attr: &Attr, given: &Attrs) -> bool {
    let view = function.view();
    let uses = || uses_of(view, argument).into_iter();
    let is_within = |allowed: ModRef| uses().all(|x| x.access.union(allowed) == allowed);
    match attr {
        Attr::Flag(AttrKind::Returned) => values::always_returns(view, argument),
        _ if !view.ty(argument).is_pointer() => false,
        Attr::Flag(AttrKind::ReadNone) => is_within(ModRef::NONE),
        Attr::Flag(AttrKind::ReadOnly) => is_within(ModRef::READ),
        Attr::Flag(AttrKind::WriteOnly) => is_within(ModRef::WRITE),
        &Attr::Int(AttrKind::Captures, allowed) => {
            let bits = |x: Captures| Captures::new(x.other(), x.other() | x.returned()).0;
            let newly_forbidden = bits(given.captures()) & !bits(Captures(allowed as u8));
            uses().all(|found| found.captures.0 & newly_forbidden == 0)
        }
        Attr::Flag(AttrKind::NonNull) => {
            given.int(AttrKind::Dereferenceable).is_some_and(|bytes| bytes > 0)
                && !view.null_is_valid(view.ty(argument))
                || values::is_undefined_if_null(view, argument)
        }
        Attr::Initializes(ranges) => initializes::holds(function, argument, ranges),
        _ => false,
    }
}
