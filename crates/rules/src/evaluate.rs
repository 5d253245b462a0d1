//! The one meaning of constant expressions. The matcher runs it on numbers, the prover on terms.

use theriac_base::{ApInt, Flags, FloatPredicate, IntPredicate, Op};

use crate::{Expr, ExprId, ExprKind, Fact, NodeId, Rule, TypeId};

/// Total operations on bit vectors, and the values that a match has bound. A truth value is one
/// bit, and a float is its bits. [`crate::concrete`] defines the integer operations on numbers.
pub trait Evaluator {
    type Bits: Clone;

    fn width(&self, ty: TypeId) -> u32;
    /// The value of a `Constant` node.
    fn constant(&mut self, node: NodeId) -> Self::Bits;
    /// Whether a matched operation carries a single flag.
    fn flag(&mut self, node: NodeId, flag: Flags) -> Self::Bits;
    /// The answer, of type `ty`. The same question must always get the same answer.
    fn fact(&mut self, fact: Fact, operands: [NodeId; 2], ty: TypeId) -> Self::Bits;

    fn literal(&mut self, value: ApInt) -> Self::Bits;
    /// `value`, truncated or sign-extended.
    fn number(&mut self, width: u32, value: i64) -> Self::Bits {
        self.literal(ApInt::from_i64(width, value))
    }
    /// The truth value, where it is already decided, so that the other branch can be skipped.
    fn decided(&self, bit: &Self::Bits) -> Option<bool>;
    /// Computes `ctpop`, `ctlz`, `cttz`, `bswap` or `bitreverse`. The counts of zero are the width.
    fn unary(&mut self, op: Op, a: &Self::Bits) -> Self::Bits;
    /// A binary integer instruction, with SMT-LIB's results for wide shifts and division by zero.
    fn binary(&mut self, op: Op, a: &Self::Bits, b: &Self::Bits) -> Self::Bits;
    /// The overflow bit of an overflow intrinsic.
    fn overflows(&mut self, op: Op, a: &Self::Bits, b: &Self::Bits) -> Self::Bits;
    fn compare(&mut self, predicate: IntPredicate, a: &Self::Bits, b: &Self::Bits) -> Self::Bits;
    fn is_power_of_two(&mut self, a: &Self::Bits) -> Self::Bits;
    fn select(&mut self, bit: &Self::Bits, a: &Self::Bits, b: &Self::Bits) -> Self::Bits;
    /// Extends or truncates `a` to `width`, unless it has that width.
    fn resize(&mut self, a: &Self::Bits, width: u32, signed: bool) -> Self::Bits;

    /// `value` rounded to the float type `ty`.
    fn float_literal(&mut self, value: f64, ty: TypeId) -> Self::Bits;
    /// A float instruction or a cast without flags, from operands of type `from` to a result of
    /// type `to`. Where the instruction gives poison or a choice of NaNs, any such value will do.
    fn float_operation(
        &mut self,
        op: Op,
        operands: &[Self::Bits],
        from: TypeId,
        to: TypeId,
    ) -> Self::Bits;
    fn float_compare(
        &mut self,
        predicate: FloatPredicate,
        operands: [&Self::Bits; 2],
        ty: TypeId,
    ) -> Self::Bits;
}

impl Rule {
    /// The value of a constant expression. The checker bounds its depth and its size as a tree.
    pub fn evaluate<E: Evaluator>(&self, e: &mut E, id: ExprId) -> E::Bits {
        let expr = self.expr(id);
        match expr.kind {
            ExprKind::Int(value) => e.number(e.width(expr.ty), value),
            ExprKind::Float(bits) => e.float_literal(f64::from_bits(bits), expr.ty),
            ExprKind::SignedMin => e.literal(ApInt::signed_min(e.width(expr.ty))),
            ExprKind::Width(of) => e.number(e.width(expr.ty), e.width(of).into()),
            ExprKind::Constant(node) => e.constant(node),
            ExprKind::Flag(node, flag) => e.flag(node, flag),
            ExprKind::Fact(fact, a, b) => e.fact(fact, [a, b], expr.ty),
            ExprKind::Unary(op, a) => {
                let a = self.operand(e, a);
                e.unary(op, &a)
            }
            ExprKind::Binary(op, a, b) => {
                let (a, b) = (self.operand(e, a), self.operand(e, b));
                e.binary(op, &a, &b)
            }
            ExprKind::Overflows(op, a, b) => {
                let (a, b) = (self.operand(e, a), self.operand(e, b));
                e.overflows(op, &a, &b)
            }
            ExprKind::Compare(predicate, a, b) => {
                let (a, b) = (self.operand(e, a), self.operand(e, b));
                e.compare(predicate, &a, &b)
            }
            ExprKind::IsPowerOfTwo(a) => {
                let a = self.operand(e, a);
                e.is_power_of_two(&a)
            }
            ExprKind::Select(condition, a, b) => {
                let condition = self.operand(e, condition);
                if let Some(holds) = e.decided(&condition) {
                    return self.operand(e, if holds { a } else { b });
                }
                let (a, b) = (self.operand(e, a), self.operand(e, b));
                e.select(&condition, &a, &b)
            }
            ExprKind::ZeroResize(a) | ExprKind::SignResize(a) => {
                let a = self.operand(e, a);
                e.resize(&a, e.width(expr.ty), matches!(expr.kind, ExprKind::SignResize(_)))
            }
            ExprKind::Convert(op, a) => {
                let operand = self.operand(e, a);
                e.float_operation(op, &[operand], self.expr(a).ty, expr.ty)
            }
            ExprKind::FloatBinary(op, a, b) => {
                let operands = [self.operand(e, a), self.operand(e, b)];
                e.float_operation(op, &operands, expr.ty, expr.ty)
            }
            ExprKind::FloatCompare(predicate, a, b) => {
                let (left, right) = (self.operand(e, a), self.operand(e, b));
                e.float_compare(predicate, [&left, &right], self.expr(a).ty)
            }
        }
    }

    /// Does what [`Rule::evaluate`] does, without a call for the commonest leaves.
    #[inline(always)]
    fn operand<E: Evaluator>(&self, e: &mut E, id: ExprId) -> E::Bits {
        match self.expr(id) {
            Expr { kind: ExprKind::Int(value), ty } => e.number(e.width(ty), value),
            Expr { kind: ExprKind::Constant(node), .. } => e.constant(node),
            _ => self.evaluate(e, id),
        }
    }
}

impl ExprKind {
    /// The same expression over other operands.
    pub fn map_operands(self, mut map: impl FnMut(ExprId) -> ExprId) -> ExprKind {
        use ExprKind::*;
        match self {
            Int(_) | Float(_) | SignedMin | Width(_) | Constant(_) | Flag(..) | Fact(..) => self,
            Unary(op, a) => Unary(op, map(a)),
            Binary(op, a, b) => Binary(op, map(a), map(b)),
            Overflows(op, a, b) => Overflows(op, map(a), map(b)),
            Compare(predicate, a, b) => Compare(predicate, map(a), map(b)),
            IsPowerOfTwo(a) => IsPowerOfTwo(map(a)),
            Select(condition, a, b) => Select(map(condition), map(a), map(b)),
            ZeroResize(a) => ZeroResize(map(a)),
            SignResize(a) => SignResize(map(a)),
            Convert(op, a) => Convert(op, map(a)),
            FloatBinary(op, a, b) => FloatBinary(op, map(a), map(b)),
            FloatCompare(predicate, a, b) => FloatCompare(predicate, map(a), map(b)),
        }
    }

    pub fn for_each_operand(self, mut visit: impl FnMut(ExprId)) {
        self.map_operands(|operand| {
            visit(operand);
            operand
        });
    }
}
