//! The size of an instruction, in the units of the inliner's thresholds. It needs no target: what is
//! free here is free on all the usual ones.

use theriac_base::Op;
use theriac_ir::{AttrKind, Detail, Value, View};

pub(super) const INSTRUCTION: i64 = 5;
/// A call also costs the registers that it clobbers.
const CALL_PENALTY: i64 = 25;
/// A larger `byval` argument is copied by a loop or a call.
const MAX_COPIED_WORDS: u64 = 8;

/// The cost of setting up and making a call.
#[doc(alias = "getCallsiteCost")]
pub(super) fn call_cost(view: View, call: Value) -> i64 {
    let arguments = view.call_arguments(call).len();
    let copy = |index| {
        let ty = view.cx.attrs(view.call_attr_lists(call)[0].param(index)).ty(AttrKind::ByVal)?;
        Some(2 * view.cx.alloc_size(ty)?.div_ceil(8).min(MAX_COPIED_WORDS) as i64)
    };
    let setup = match view.first_param_with(call, AttrKind::ByVal) {
        Some(_) => (0..arguments).map(|index| copy(index).unwrap_or(1)).sum(),
        None => arguments as i64,
    };
    (setup + 1) * INSTRUCTION + CALL_PENALTY
}

pub(super) fn instruction_cost(
    view: View,
    inst: Value,
    is_constant: impl Fn(Value) -> bool,
) -> i64 {
    use Op::*;
    let operands = view.operands(inst);
    let is_free = match view.op(inst) {
        Call | Invoke | CallBr => {
            let is_expanded = view.other_intrinsic_name(inst).is_some()
                || view.callee(inst).is_some_and(|callee| view.is_inline_asm(callee));
            return if is_expanded { INSTRUCTION } else { call_cost(view, inst) };
        }
        Switch => return switch_cost(view, inst),
        Phi | Br | Ret | Unreachable | Freeze | ExtractValue | BitCast | Trunc => true,
        PtrToInt | PtrToAddr | IntToPtr => true,
        LifetimeStart | LifetimeEnd | NoAliasScopeDecl | Assume | SideEffect | DoNothing => true,
        Expect | ExpectWithProbability | IsConstant | ObjectSize => true,
        ZExt => view.op(operands[0]) == Load || view.ty(operands[0]).int_width() == Some(32),
        SExt => view.op(operands[0]) == Load,
        GetElementPtr => is_addressing_mode(view, inst, is_constant),
        ICmp => view.users(inst).all(|user| view.op(user) == Assume),
        _ => false,
    };
    if is_free { 0 } else { INSTRUCTION }
}

/// Whether the address is a base, a constant, and at most one index with a small scale.
fn is_addressing_mode(view: View, gep: Value, is_constant: impl Fn(Value) -> bool) -> bool {
    let Detail::Gep(source) = view.detail(gep) else { return false };
    let indices = &view.operands(gep)[1..];
    let has_small_scale = |ty| matches!(view.cx.alloc_size(ty), Some(1 | 2 | 4 | 8));
    match indices.iter().position(|&index| !is_constant(index)) {
        None => true,
        Some(0) => has_small_scale(source) && indices[1..].iter().all(|&index| is_constant(index)),
        Some(1) => {
            indices.len() == 2 && view.cx.element_type(source, 0).is_some_and(has_small_scale)
        }
        Some(_) => false,
    }
}

/// A few cases are compared one by one. More take a table, or a search if they are far apart.
fn switch_cost(view: View, switch: Value) -> i64 {
    let cases = view.cases(switch).len() as i64;
    let has_default = view.operand(switch, 1).as_block().is_some_and(|default| {
        view.first_inst(default).is_some_and(|first| view.op(first) != Op::Unreachable)
    });
    let instructions = match cases {
        0..=3 => 2 * (cases - i64::from(!has_default)).max(0),
        _ => cases + 2 + 2 * i64::from(has_default),
    };
    instructions * INSTRUCTION
}
