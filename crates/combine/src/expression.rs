//! An instruction, or a hypothetical one that the simplifier is asked about before it is built.

use theriac_base::{Flags, Op};
use theriac_ir::{Detail, Type, Value, View};
use theriac_semantics::{Shape, shape};

#[derive(Clone, Copy, Debug)]
pub struct Expression<'a> {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub detail: Detail,
    pub operands: &'a [Value],
    /// The instruction that this is, if it exists.
    pub inst: Option<Value>,
}

impl<'a> Expression<'a> {
    #[inline]
    pub fn of(view: View<'a>, inst: Value) -> Expression<'a> {
        Expression {
            op: view.op(inst),
            ty: view.local_type(inst),
            flags: view.flags(inst),
            detail: view.detail(inst),
            operands: view.function.operands(inst),
            inst: Some(inst),
        }
    }

    /// A hypothetical operation without flags or detail.
    pub fn new(op: Op, ty: Type, operands: &'a [Value]) -> Expression<'a> {
        Expression { op, ty, flags: Flags::NONE, detail: Detail::None, operands, inst: None }
    }

    /// A hypothetical copy of this operation, with other operands.
    pub fn with_operands<'b>(self, operands: &'b [Value]) -> Expression<'b> {
        let Expression { op, ty, flags, detail, .. } = self;
        Expression { op, ty, flags, detail, operands, inst: None }
    }

    /// Whether each lane of the result depends only on the same lane of the operands.
    pub fn is_lane_wise(self) -> bool {
        shape(self.op) == Shape::Lanewise && self.op.arity() == Some(self.operands.len())
    }
}
