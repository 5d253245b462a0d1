//! Gives instructions and constant expressions one interface, and describes them to the semantics.

use theriac_base::{Flags, Op};
use theriac_ir::{Context, Detail, Type, Value, View};
use theriac_semantics::{FloatEnvironment, Operation, Predicate, Scalar};

/// The operation and operands of an instruction or a constant expression.
#[doc(alias = "Operator")]
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub op: Op,
    pub flags: Flags,
    pub detail: Detail,
    pub operands: &'a [Value],
}

impl<'a> Definition<'a> {
    #[inline]
    pub fn of(view: View<'a>, value: Value) -> Definition<'a> {
        if !value.is_local() {
            return Definition::of_constant(view.cx, value);
        }
        Definition {
            op: view.op(value),
            flags: view.flags(value),
            detail: view.detail(value),
            operands: view.function.operands(value),
        }
    }

    /// Describes a constant. Its operation is [`Op::NotLocal`] unless it is a constant expression.
    pub fn of_constant(cx: &'a Context, value: Value) -> Definition<'a> {
        match cx.as_expr(value) {
            Some(expr) => Definition {
                op: expr.op,
                flags: expr.flags,
                detail: expr.detail,
                operands: &expr.operands,
            },
            None => Definition {
                op: Op::NotLocal,
                flags: Flags::NONE,
                detail: Detail::None,
                operands: &[],
            },
        }
    }
}

/// Returns how this function treats subnormal floats.
pub fn float_environment(view: View) -> FloatEnvironment {
    let read =
        |key| view.function_attrs().string(key).map(|text| str::from_utf8(text).unwrap_or("?"));
    FloatEnvironment::from_attributes(read("denormal-fp-math"), read("denormal-fp-math-f32"))
}

/// Returns the lane type of an integer, float or pointer, or of a vector of them.
pub(crate) fn scalar_of(cx: &Context, ty: Type) -> Option<Scalar> {
    let lane = cx.scalar_type(ty);
    let pointer_width = || lane.address_space().map(|space| cx.layout().pointer(space).bits);
    match lane.float_kind() {
        Some(kind) => Some(Scalar::Float(kind)),
        None => lane.int_width().or_else(pointer_width).map(Scalar::Int),
    }
}

/// Describes an operation to the semantics, given the types of its first operand and its result.
pub fn operation_of(
    view: View,
    op: Op,
    detail: Detail,
    operand: Type,
    result: Type,
) -> Option<Operation> {
    let result = if result.is_struct() { view.cx.element_type(result, 1)? } else { result };
    let (operand, result) = (scalar_of(view.cx, operand)?, scalar_of(view.cx, result)?);
    let predicate = match detail {
        Detail::IntCompare(predicate) => Predicate::Int(predicate),
        Detail::FloatCompare(predicate) => Predicate::Float(predicate),
        _ => Predicate::None,
    };
    let environment = match (operand, result) {
        (Scalar::Int(_), Scalar::Int(_)) => FloatEnvironment::default(),
        _ => float_environment(view),
    };
    Some(Operation { op, predicate, operand, result, environment })
}
