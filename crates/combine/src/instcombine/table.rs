//! The transforms that are not rules, by the operation that they start from.

use theriac_base::Op;
use theriac_ir::Value;

use super::{
    Combiner, branch, canonical, flags, freeze, invert, narrow, negate, select, sink, thread,
};

/// A name for traces, and a function that gives `None` if it changed nothing, the instruction itself
/// if it changed or erased it, and otherwise the value that is to replace it. The driver revisits
/// whatever the editor touched, and erases what is left unused.
pub(super) type Transform = (&'static str, fn(&mut Combiner, Value) -> Option<Value>);

const ORDER: Transform = ("order-operands", canonical::order_operands);
const REASSOCIATE: Transform = ("reassociate", canonical::reassociate);
const INTO_SELECT: Transform = ("fold-into-select", thread::into_select);
const INTO_PHI: Transform = ("fold-into-phi", thread::into_phi);
const FLAGS: Transform = ("infer-flags", flags::infer);
const INVERT_USERS: Transform = ("invert-users", invert::comparison_and_users);
const INVERT_OPERANDS: Transform = ("invert-operands", invert::operands);
const INVERT_LOGIC: Transform = ("invert-logic", invert::logic_and_users);
const RETYPE: Transform = ("compute-in-other-type", narrow::compute_in_result_type);

/// Tried after simplification, and before the rules that make new instructions.
pub(super) fn before_rules(op: Op) -> &'static [Transform] {
    match op {
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {
            &[("divisor-lane", canonical::undefined_divisor_lane)]
        }
        Op::Trunc | Op::ZExt | Op::SExt => &[RETYPE],
        Op::Select => &[("select-on-not", invert::select_on_not)],
        Op::ICmp | Op::FCmp => &[ORDER],
        _ if op.is_commutative() => &[ORDER],
        _ => &[],
    }
}

/// Tried where no rule applies.
pub(super) fn after_rules(op: Op) -> &'static [Transform] {
    match op {
        Op::Add => &[REASSOCIATE, INTO_SELECT, INTO_PHI, FLAGS],
        Op::Sub => &[("negate", negate::subtrahend), INVERT_OPERANDS, INTO_SELECT, INTO_PHI, FLAGS],
        Op::Mul => &[REASSOCIATE, ("negate", negate::factor), INTO_SELECT, INTO_PHI, FLAGS],
        Op::And => &[REASSOCIATE, INTO_SELECT, INTO_PHI, INVERT_LOGIC],
        Op::Or => &[REASSOCIATE, INTO_SELECT, INTO_PHI, INVERT_LOGIC, FLAGS],
        Op::Xor => &[REASSOCIATE, ("invert", invert::not), INTO_SELECT, INTO_PHI],
        Op::Shl | Op::LShr | Op::AShr => &[INTO_SELECT, INTO_PHI, FLAGS],
        Op::Trunc | Op::ZExt | Op::UIToFP => &[INTO_SELECT, INTO_PHI, FLAGS],
        Op::ICmp => &[INVERT_OPERANDS, INTO_SELECT, INTO_PHI, INVERT_USERS, FLAGS],
        Op::FCmp => &[INTO_SELECT, INTO_PHI, INVERT_USERS],
        Op::Select => &[("select-under-equality", select::under_equality), INTO_PHI, INVERT_LOGIC],
        Op::Ctpop | Op::Ctlz | Op::Cttz => {
            &[INTO_SELECT, INTO_PHI, ("infer-range", flags::count_range)]
        }
        Op::Freeze => &[
            ("push-freeze", freeze::push_to_operand),
            ("freeze-constant", freeze::constant),
            ("share-freeze", freeze::share),
        ],
        Op::CondBr => &[("branch-condition", branch::condition)],
        Op::Switch => &[("switch-condition", branch::switch)],
        Op::Unreachable => &[("before-unreachable", branch::erase_before_unreachable)],
        Op::Assume => &[("assume", branch::assume)],
        Op::ExtractValue => &[INTO_SELECT, INTO_PHI],
        Op::GetElementPtr
        | Op::InsertValue
        | Op::ExtractElement
        | Op::InsertElement
        | Op::ShuffleVector => &[],
        _ if op.is_pure() => &[INTO_SELECT, INTO_PHI],
        _ => &[],
    }
}

/// Tried on every instruction that nothing else changes.
pub(super) const LAST: &[Transform] = &[("sink", sink::into_user_block)];
