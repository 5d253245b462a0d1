//! Makes instructions before the current one, unless they simplify.

use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{CallSiteId, Detail, Type, Value};

use super::Combiner;
use crate::Expression;

impl Combiner<'_, '_> {
    pub fn build(&mut self, e: Expression) -> Value {
        let detail = if e.op.is_intrinsic() && e.detail == Detail::None {
            Detail::Call(CallSiteId::PLAIN)
        } else {
            e.detail
        };
        let simplified = self.simplifier().simplify(Expression { inst: None, ..e });
        simplified.unwrap_or_else(|| {
            self.editor.before(self.current).build(e.op, e.ty, e.flags, detail, e.operands)
        })
    }

    pub fn op(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Value]) -> Value {
        self.build(Expression { flags, ..Expression::new(op, ty, operands) })
    }

    /// Builds an instruction or intrinsic whose result has the type of its operands.
    pub fn binary(&mut self, op: Op, flags: Flags, left: Value, right: Value) -> Value {
        self.op(op, self.ty(left), flags, &[left, right])
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.binary(Op::Xor, Flags::NONE, value, self.cx.small_int(self.ty(value), -1))
    }

    /// Truncates an integer, widens it with `extension`, or leaves it.
    pub fn resize(&mut self, extension: Op, value: Value, to: Type) -> Value {
        let from = self.ty(value);
        let narrows = self.cx.scalar_width(to) < self.cx.scalar_width(from);
        if from == to {
            value
        } else {
            self.op(if narrows { Op::Trunc } else { extension }, to, Flags::NONE, &[value])
        }
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        let (ty, operands) = (self.cx.with_scalar(self.ty(left), Type::I1), [left, right]);
        self.build(Expression {
            detail: Detail::IntCompare(predicate),
            ..Expression::new(Op::ICmp, ty, &operands)
        })
    }

    /// Builds a select on the condition of `like`, with its branch weights.
    pub fn select_like(&mut self, like: Value, if_true: Value, if_false: Value) -> Value {
        let (first_new, condition) = (self.editor.value_count(), self.editor.operand(like, 0));
        let select =
            self.op(Op::Select, self.ty(if_true), Flags::NONE, &[condition, if_true, if_false]);
        if select.is_local() && select.index() >= first_new {
            for kind in [theriac_ir::MetadataKind::PROF, theriac_ir::MetadataKind::UNPREDICTABLE] {
                self.editor.set_attachment(select, kind, self.editor.attachment(like, kind));
            }
        }
        select
    }

    /// Runs `work` as if `inst` were the current instruction.
    pub fn at<T>(&mut self, inst: Value, work: impl FnOnce(&mut Self) -> T) -> T {
        let current = std::mem::replace(&mut self.current, inst);
        let result = work(self);
        self.current = current;
        result
    }

    /// Changes one operand, and gives the instruction, as a transform must.
    pub fn set_operand(&mut self, inst: Value, index: usize, value: Value) -> Option<Value> {
        self.editor.set_operand(inst, index, value);
        Some(inst)
    }

    /// The `x` of `xor x, -1`.
    pub fn not_operand(&self, value: Value) -> Option<Value> {
        super::integer::invert::not_operand(self.view(), value)
    }
}
