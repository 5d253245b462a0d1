//! Folds constants. The semantics computes each lane; this module adds vectors, aggregates, `undef`
//! and addresses.

mod address;
mod bytes;
mod lanes;
mod structural;
mod undef;

pub use bytes::{constant_string, load_from_constant, reinterpret_constant, repeated_byte};

use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{Constant, Detail, Type, Value, View};
use theriac_semantics::{Shape, shape};

/// Longer vectors fold only as splats.
const MAX_LANES: u32 = 4096;
const MAX_EXPRESSION_DEPTH: u32 = 8;

/// Folds a pure operation whose operands are all constants. A violated flag and undefined behaviour
/// both give poison.
#[doc(alias = "ConstantFoldInstOperands")]
pub fn fold_constant(
    view: View,
    op: Op,
    ty: Type,
    flags: Flags,
    detail: Detail,
    operands: &[Value],
) -> Option<Value> {
    if !operands.iter().all(|operand| operand.is_constant()) {
        return None;
    }
    let fold = Fold { view, op, flags: flags & Flags::POISON_GENERATING, detail };
    match shape(op) {
        Shape::Impure => None,
        _ if op.arity().is_some_and(|arity| arity != operands.len()) => None,
        Shape::Lanewise => fold.lanewise(ty, operands),
        Shape::Pair => fold.pair(ty, operands),
        Shape::Reduction => fold.reduction(ty, operands),
        Shape::Structural => fold.structural(ty, operands),
    }
}

/// Folds a pure instruction on constants, a load of constant memory, a call to the math library, or
/// a phi of one constant. As in LLVM, arithmetic that violates `nsw` or `nuw` wraps.
#[doc(alias = "ConstantFoldInstruction")]
pub fn fold_instruction(view: View, inst: Value) -> Option<Value> {
    let (op, operands) = (view.op(inst), view.operands(inst));
    if !operands.iter().all(|operand| operand.is_constant()) || view.is_strict(op) {
        return None;
    }
    let (cx, ty) = (view.cx, view.ty(inst));
    match op {
        Op::Load if !view.is_volatile(inst) => load_from_constant(cx, operands[0], ty),
        Op::Phi => {
            let mut defined = operands.iter().filter(|&&value| !cx.is_poison(value));
            let first = defined.next().copied().unwrap_or_else(|| cx.poison(ty));
            defined.all(|&other| other == first).then_some(first)
        }
        Op::Call => crate::fold_library_call(view, inst),
        Op::IsConstant => is_plain(view, operands[0], 0).then_some(Value::TRUE),
        _ => {
            let flags = view.flags(inst).when(op == Op::GetElementPtr);
            fold_constant(view, op, ty, flags, view.detail(inst), operands)
        }
    }
}

/// Returns whether a constant is made of numbers alone, with no address in it.
fn is_plain(view: View, value: Value, depth: u32) -> bool {
    let is_address = matches!(view.cx.constant(value), Some(Constant::BlockAddress { .. }));
    let parts = view.cx.constant_operands(value);
    value.as_global().is_none()
        && !is_address
        && (parts.is_empty() || depth < 3)
        && parts.iter().all(|&part| is_plain(view, part, depth + 1))
}

/// Folds a constant expression to its canonical form. Any other value is returned unchanged.
#[doc(alias = "ConstantFoldConstant")]
pub fn refold_constant(view: View, value: Value) -> Value {
    refold(view, value, 0)
}

fn refold(view: View, value: Value, depth: u32) -> Value {
    let Some(expr) = view.cx.as_expr(value).filter(|_| depth < MAX_EXPRESSION_DEPTH) else {
        return value;
    };
    let operands: SmallVec<[Value; 4]> =
        expr.operands.iter().map(|&operand| refold(view, operand, depth + 1)).collect();
    let ty = view.ty(value);
    match expr.detail {
        Detail::Gep(source) if expr.in_range.is_some() => {
            address::gep(view.cx, ty, expr.flags, source, &operands, expr.in_range.clone())
        }
        _ => fold_constant(view, expr.op, ty, expr.flags, expr.detail, &operands),
    }
    .unwrap_or(value)
}

/// The operation that is being folded.
#[derive(Clone, Copy)]
struct Fold<'a> {
    view: View<'a>,
    op: Op,
    flags: Flags,
    detail: Detail,
}
