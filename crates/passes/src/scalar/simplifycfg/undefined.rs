//! Removing the paths that are certain to end in undefined behaviour.

use super::Simplifier;
use super::edges::{Branch, distinct_predecessors};
use theriac_base::{Flags, Op};
use theriac_ir::{AttrKind, Block, TailKind, Type, Use, Value, View};

/// How far into a block the use of a phi is looked for.
const MAX_SCAN: usize = 32;

fn is_invalid_pointer(view: View, pointer: Value) -> bool {
    pointer.is_constant()
        && (view.cx.is_undef_or_poison(pointer)
            || view.cx.is_zero(pointer) && !view.null_is_valid(view.ty(pointer)))
}

fn is_failing_guard(view: View, call: Value) -> bool {
    view.operand(call, 0) == Value::FALSE
        && view.other_intrinsic_name(call) == Some(b"experimental.guard")
}

/// The first instruction from `inst` on that cannot be run, if `inst` makes that plain.
#[inline(always)]
fn first_impossible(view: View, inst: Value) -> Option<Value> {
    match view.op(inst) {
        Op::Store if view.operand(inst, 1).is_local() => None,
        Op::Store | Op::Assume | Op::Call | Op::Invoke | Op::Trap => {
            impossible_after_effect(view, inst)
        }
        _ => None,
    }
}

fn impossible_after_effect(view: View, inst: Value) -> Option<Value> {
    let is_undefined = match view.op(inst) {
        Op::Store => is_invalid_pointer(view, view.operand(inst, 1)) && !view.is_volatile(inst),
        Op::Assume => {
            view.operand(inst, 0) == Value::FALSE
                || view.cx.is_undef_or_poison(view.operand(inst, 0))
        }
        Op::Call | Op::Invoke if is_invalid_pointer(view, view.callee(inst)?) => true,
        Op::Call if is_failing_guard(view, inst) => {
            return view.next_inst(inst).filter(|&next| view.op(next) != Op::Unreachable);
        }
        op @ (Op::Call | Op::Trap) if op == Op::Trap || view.call_has(inst, AttrKind::NoReturn) => {
            let must_return = view.call_site(inst)?.tail == TailKind::MustTail;
            return view
                .next_inst(inst)
                .filter(|&next| !must_return && view.op(next) != Op::Unreachable);
        }
        _ => false,
    };
    is_undefined.then_some(inst)
}

/// Whether a function that has only this block can have anything to simplify.
pub(super) fn may_end_early(view: View, block: Block) -> bool {
    view.op(view.terminator(block)) != Op::Ret
        || view.nodes(block).any(|inst| first_impossible(view, inst).is_some())
}

#[derive(Clone, Copy, PartialEq)]
enum Bad {
    Zero,
    Undef,
}

/// Whether a use is undefined behaviour when its operand is `bad`.
fn is_undefined_use(view: View, Use { user, index }: Use, bad: Bad) -> bool {
    let ty = view.ty(view.operand(user, index));
    let is_invalid = bad == Bad::Undef || !view.null_is_valid(ty);
    let breaks = |has: &dyn Fn(AttrKind) -> bool| match bad {
        Bad::Undef => has(AttrKind::NoUndef) || has(AttrKind::Dereferenceable),
        Bad::Zero => {
            has(AttrKind::NonNull) && has(AttrKind::NoUndef)
                || has(AttrKind::Dereferenceable) && is_invalid
        }
    };
    match view.op(user) {
        Op::Load => is_invalid && !view.is_volatile(user),
        Op::Store => index == 1 && is_invalid && !view.is_volatile(user),
        Op::Assume => index == 0,
        Op::Ret => breaks(&|kind| view.cx.attrs(view.own_attrs().result).has(kind)),
        Op::Call | Op::Invoke if index + 1 == view.operands(user).len() => is_invalid,
        Op::Call | Op::Invoke => {
            index < view.call_arguments(user).len()
                && breaks(&|kind| view.param_attr(user, index, kind).is_some())
        }
        op => op.is_division() && index == 1,
    }
}

/// Whether the block of a phi, whose phis end with `last_phi`, is certain to be undefined when
/// the phi is `bad`.
fn is_undefined_when(view: View, phi: Value, last_phi: Value, bad: Bad) -> bool {
    // No offset from null can be accessed. An inbounds one is null or poison.
    let is_offset = |value, user| {
        view.op(value) == Op::GetElementPtr
            && view.operand(value, 0) == phi
            && (view.flags(value).contains(Flags::INBOUNDS)
                || bad == Bad::Zero && view.access(user).is_some())
            && view.ty(value).is_pointer()
            && !view.null_is_valid(view.ty(value))
    };
    for user in view.insts_after(last_phi).take(MAX_SCAN) {
        for (index, &operand) in view.operands(user).iter().enumerate() {
            let found = Use { user, index };
            if operand == phi && is_undefined_use(view, found, bad)
                || is_offset(operand, user) && is_undefined_use(view, found, Bad::Zero)
            {
                return true;
            }
        }
        if !view.always_continues(user) {
            break;
        }
    }
    false
}

fn badness(view: View, value: Value) -> Option<Bad> {
    if !value.is_constant() {
        return None;
    }
    if view.cx.is_undef_or_poison(value) {
        Some(Bad::Undef)
    } else {
        view.cx.is_zero(value).then_some(Bad::Zero)
    }
}

pub(super) fn is_undefined_value_for(view: View, phi: Value, value: Value) -> bool {
    let last_phi =
        || view.insts_after(phi).take_while(|&inst| view.op(inst) == Op::Phi).last().unwrap_or(phi);
    badness(view, value).is_some_and(|bad| is_undefined_when(view, phi, last_phi(), bad))
}

impl Simplifier<'_, '_> {
    pub(super) fn cut_where_undefined(&mut self, block: Block) {
        let view = self.ir.view();
        let Some(first) = view.nodes(block).find_map(|inst| first_impossible(view, inst)) else {
            return;
        };
        let location = self.ir.debug_location(first);
        let doomed: Vec<Value> =
            std::iter::successors(Some(first), |&node| self.ir.next_node(node)).collect();
        self.jump_to(block, None);
        for &node in doomed.iter().rev() {
            if self.ir.is_instruction(node) {
                self.ir.erase_with_poison(node);
            }
        }
        self.ir.set_debug_location(self.ir.terminator(block), location);
    }

    /// Makes a branch or switch avoid `block`, and records what that says about its condition.
    fn avoid(&mut self, from: Block, block: Block) {
        let branch = Branch::ending(self.ir, from);
        let Some((side, branch)) = branch.and_then(|branch| Some((branch.side_of(block)?, branch)))
        else {
            return self.jump_to(from, None);
        };
        if self.fold_terminator(from) {
            return;
        }
        if !branch.condition.is_constant() {
            let builder = &mut self.ir.before(branch.inst);
            let holds = if side == 0 { builder.not(branch.condition) } else { branch.condition };
            builder.op(Op::Assume, Type::VOID, Flags::NONE, &[holds]);
        }
        self.jump_to(from, Some(branch.targets[1 - side]));
    }

    /// Removes the edges on which a phi gets a value that makes its block undefined behaviour.
    pub(super) fn cut_undefined_edges(&mut self, block: Block) -> bool {
        let view = self.ir.view();
        let Some(last_phi) = view.phis(block).last() else { return false };
        let mut doomed = Vec::new();
        for phi in view.phis(block) {
            let mut verdicts = [None; 2];
            for (value, from) in view.incoming(phi) {
                if let Some(bad) = badness(view, value)
                    && *verdicts[bad as usize]
                        .get_or_insert_with(|| is_undefined_when(view, phi, last_phi, bad))
                    && matches!(view.op(view.terminator(from)), Op::Br | Op::CondBr | Op::Switch)
                {
                    doomed.push(from);
                }
            }
        }
        doomed.sort_unstable();
        doomed.dedup();
        for &from in &doomed {
            if self.ir.op(self.ir.terminator(from)) == Op::Switch {
                let dead_end = self.add_dead_end(block, b"unreachable");
                let count = self.redirect(from, block, dead_end);
                self.remove_entries(block, from, count);
                self.scratch.changed.push(dead_end);
            } else {
                self.avoid(from, block);
            }
        }
        !doomed.is_empty()
    }

    /// Erases what is certain to run into an `unreachable`, then the edges that lead only there.
    pub(super) fn simplify_unreachable(&mut self, block: Block) -> bool {
        let (version, end) = (self.ir.version(), self.ir.terminator(block));
        while let Some(last) = self.ir.previous_inst(end) {
            let view = self.ir.view();
            if view.op(last).is_exception_pad() {
                return self.remove_unwind_edges_to(block) || self.ir.version() != version;
            }
            if !view.always_continues(last) || view.is_volatile(last) {
                return self.ir.version() != version;
            }
            self.ir.erase_with_poison(last);
        }
        for from in distinct_predecessors(self.ir, block) {
            // A switch drops such cases itself, all at once.
            if matches!(self.ir.op(self.ir.terminator(from)), Op::Br | Op::CondBr) {
                self.avoid(from, block);
            }
        }
        self.ir.version() != version
    }
}
