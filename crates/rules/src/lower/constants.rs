//! The operators and functions of constant expressions.

use theriac_base::{FloatPredicate, IntPredicate, Op};

use super::operations::{Head, conversion};
use super::{Entry, Lowering, Scoped};
use crate::error::{Checked, Span};
use crate::fact::Signature;
use crate::syntax::{Term, TermKind};
use crate::{Constraint, ExprId, ExprKind, Fact, Kinds, TypeId, int_predicate};

/// An address is a number to a constant expression. The only pointer that one can make is null.
const INTEGER: Kinds = Kinds::INT_OR_POINTER;

const BINARY: [(&str, Op); 13] = [
    ("+", Op::Add),
    ("-", Op::Sub),
    ("*", Op::Mul),
    ("&", Op::And),
    ("|", Op::Or),
    ("^", Op::Xor),
    ("<<", Op::Shl),
    (">>u", Op::LShr),
    (">>s", Op::AShr),
    ("/u", Op::UDiv),
    ("/s", Op::SDiv),
    ("%u", Op::URem),
    ("%s", Op::SRem),
];

/// These are in the order of [`IntPredicate::ALL`].
const COMPARISONS: [&str; 10] = ["==", "!=", ">u", ">=u", "<u", "<=u", ">s", ">=s", "<s", "<=s"];

const OVERFLOWS: [(&str, Op); 6] = [
    ("uadd_overflows", Op::UAddWithOverflow),
    ("sadd_overflows", Op::SAddWithOverflow),
    ("usub_overflows", Op::USubWithOverflow),
    ("ssub_overflows", Op::SSubWithOverflow),
    ("umul_overflows", Op::UMulWithOverflow),
    ("smul_overflows", Op::SMulWithOverflow),
];

impl<'a> Lowering<'a, '_> {
    pub(super) fn int_literal(&mut self, value: i64) -> ExprId {
        let ty = self.types.fresh(INTEGER);
        self.add_expr(ExprKind::Int(value), ty)
    }

    pub(super) fn float_literal(&mut self, value: f64) -> ExprId {
        let ty = self.types.fresh(Kinds::FLOAT);
        self.add_expr(ExprKind::Float(value.to_bits()), ty)
    }

    pub(super) fn truth_literal(&mut self, value: bool) -> ExprId {
        self.truth(ExprKind::Int(value.into()))
    }

    fn truth(&mut self, kind: ExprKind) -> ExprId {
        let ty = self.types.int(1);
        self.add_expr(kind, ty)
    }

    /// Unifies the types of `operands`, and gives the result.
    fn alike(&mut self, operands: &[ExprId], kinds: Kinds, span: Span) -> Checked<TypeId> {
        let ty = self.expr_type(operands[0]);
        self.types.restrict(ty, kinds, span)?;
        for &other in &operands[1..] {
            self.types.unify(ty, self.expr_type(other), span)?;
        }
        Ok(ty)
    }

    fn binary(&mut self, op: Op, a: ExprId, b: ExprId, span: Span) -> Checked<ExprId> {
        let ty = self.alike(&[a, b], INTEGER, span)?;
        Ok(self.add_expr(ExprKind::Binary(op, a, b), ty))
    }

    fn compare(
        &mut self,
        predicate: IntPredicate,
        a: ExprId,
        b: ExprId,
        span: Span,
    ) -> Checked<ExprId> {
        self.alike(&[a, b], if predicate.is_equality() { Kinds::SCALAR } else { INTEGER }, span)?;
        Ok(self.truth(ExprKind::Compare(predicate, a, b)))
    }

    fn select(&mut self, condition: ExprId, a: ExprId, b: ExprId, span: Span) -> Checked<ExprId> {
        self.types.require_int(self.expr_type(condition), 1, span)?;
        let ty = self.alike(&[a, b], Kinds::SCALAR, span)?;
        Ok(self.add_expr(ExprKind::Select(condition, a, b), ty))
    }

    fn convert(
        &mut self,
        kind: ExprKind,
        a: ExprId,
        (from, to): (Kinds, Kinds),
        span: Span,
    ) -> Checked<ExprId> {
        self.alike(&[a], from, span)?;
        let ty = self.types.fresh(to);
        Ok(self.add_expr(kind, ty))
    }

    pub(super) fn prefix(&mut self, operator: &str, a: ExprId, span: Span) -> Checked<ExprId> {
        let (op, other) = match operator {
            "!" => (Op::Xor, self.truth_literal(true)),
            "~" => (Op::Xor, self.int_literal(-1)),
            _ => (Op::Sub, self.int_literal(0)),
        };
        self.binary(op, other, a, span)
    }

    pub(super) fn infix(
        &mut self,
        operator: &str,
        a: ExprId,
        b: ExprId,
        span: Span,
    ) -> Checked<ExprId> {
        if let Some(&(_, op)) = BINARY.iter().find(|entry| entry.0 == operator) {
            return self.binary(op, a, b, span);
        }
        if let Some(index) = COMPARISONS.iter().position(|&found| found == operator) {
            return self.compare(IntPredicate::ALL[index], a, b, span);
        }
        let decided = self.truth_literal(operator == "||");
        match operator {
            "||" => self.select(a, decided, b, span),
            _ => self.select(a, b, decided, span),
        }
    }

    /// Lowers an operation on constants to a constant expression, if it has one.
    pub(super) fn constant_operation(
        &mut self,
        head: &Head,
        operands: &[ExprId],
        span: Span,
    ) -> Checked<Option<ExprId>> {
        use Op::*;
        let op = head.op;
        Ok(Some(match (op, operands) {
            (_, &[a, b]) if BINARY.iter().any(|entry| entry.1 == op) => {
                self.binary(op, a, b, span)?
            }
            (ICmp, &[a, b]) if let Some(predicate) = head.predicate.and_then(int_predicate) => {
                self.compare(predicate, a, b, span)?
            }
            (FCmp, &[a, b]) if let Some(code) = head.predicate => {
                self.alike(operands, Kinds::FLOAT, span)?;
                self.truth(ExprKind::FloatCompare(FloatPredicate::from_outcomes(code), a, b))
            }
            (Select, &[condition, a, b]) => self.select(condition, a, b, span)?,
            (UMin | UMax | SMin | SMax, &[a, b]) => {
                let first_wins = match op {
                    UMin => IntPredicate::Ult,
                    UMax => IntPredicate::Ugt,
                    SMin => IntPredicate::Slt,
                    _ => IntPredicate::Sgt,
                };
                let condition = self.compare(first_wins, a, b, span)?;
                self.select(condition, a, b, span)?
            }
            (Ctpop | Ctlz | Cttz | Bswap | BitReverse, &[a]) => {
                let ty = self.alike(operands, INTEGER, span)?;
                self.constraints.extend((op == Bswap).then_some(Constraint::MultipleOf(ty, 16)));
                self.add_expr(ExprKind::Unary(op, a), ty)
            }
            (Trunc | ZExt, &[a]) => {
                self.convert(ExprKind::ZeroResize(a), a, (INTEGER, INTEGER), span)?
            }
            (SExt, &[a]) => self.convert(ExprKind::SignResize(a), a, (INTEGER, INTEGER), span)?,
            (FAdd | FSub | FMul | FDiv, &[a, b]) => {
                let ty = self.alike(operands, Kinds::FLOAT, span)?;
                self.add_expr(ExprKind::FloatBinary(op, a, b), ty)
            }
            (FNeg | Fabs, &[a]) => {
                let ty = self.alike(operands, Kinds::FLOAT, span)?;
                self.add_expr(ExprKind::Convert(op, a), ty)
            }
            (FPTrunc | FPExt | UIToFP | SIToFP | FPToUI | FPToSI, &[a])
                if let Some(kinds) = conversion(op) =>
            {
                let converted = self.convert(ExprKind::Convert(op, a), a, kinds, span)?;
                let (from, to) = (self.expr_type(a), self.expr_type(converted));
                self.constraints.extend(match op {
                    FPTrunc => Some(Constraint::Narrower(to, from)),
                    FPExt => Some(Constraint::Narrower(from, to)),
                    _ => None,
                });
                converted
            }
            _ => return Ok(None),
        }))
    }

    /// Lowers a call of a built-in function or of a fact.
    pub(super) fn function(
        &mut self,
        name: &str,
        arguments: &'a [Term<'a>],
        at: Scoped<'a>,
    ) -> Checked<ExprId> {
        let span = at.term.span;
        if let Some(fact) = Fact::from_name(name) {
            return self.fact(fact, arguments, at);
        }
        match (name, arguments) {
            ("width", [of]) => {
                let of = match &of.kind {
                    TermKind::Name(path)
                        if let Some(Entry::Type(ty)) = self.lookup(path[0], at.scope) =>
                    {
                        ty
                    }
                    _ => {
                        let lowered = self.value(at.inner(of))?;
                        self.type_of(lowered)
                    }
                };
                self.types.restrict(of, Kinds::SCALAR, span)?;
                let ty = self.types.fresh(INTEGER);
                Ok(self.add_expr(ExprKind::Width(of), ty))
            }
            ("pow2", [a]) => {
                let a = self.expr_of(at.inner(a))?;
                self.alike(&[a], INTEGER, span)?;
                Ok(self.truth(ExprKind::IsPowerOfTwo(a)))
            }
            ("bits" | "from_bits", [a]) => {
                let a = self.expr_of(at.inner(a))?;
                let kinds = match name {
                    "bits" => (Kinds::FLOAT, Kinds::INT),
                    _ => (Kinds::INT, Kinds::FLOAT),
                };
                self.convert(ExprKind::ZeroResize(a), a, kinds, span)
            }
            (_, [a, b]) if let Some(&(_, op)) = OVERFLOWS.iter().find(|entry| entry.0 == name) => {
                let (a, b) = (self.expr_of(at.inner(a))?, self.expr_of(at.inner(b))?);
                self.alike(&[a, b], INTEGER, span)?;
                Ok(self.truth(ExprKind::Overflows(op, a, b)))
            }
            _ => span.fail(format!("there is no `{name}` with {} arguments", arguments.len())),
        }
    }

    fn fact(&mut self, fact: Fact, arguments: &'a [Term<'a>], at: Scoped<'a>) -> Checked<ExprId> {
        let (span, signature) = (at.term.span, fact.signature());
        let (count, kinds) = match signature {
            Signature::Bits => (1, INTEGER),
            Signature::Classes => (1, Kinds::FLOAT),
            Signature::Unary(kinds) => (1, kinds),
            Signature::Binary(kinds) => (2, kinds),
            Signature::Conditions => (2, Kinds::INT),
            Signature::Unrelated => (2, Kinds::ANY),
        };
        if arguments.len() != count {
            return span.fail(format!("`{}` takes {count} arguments", fact.name()));
        }
        let a = self.matched(at.inner(&arguments[0]))?;
        let b = if count == 2 { self.matched(at.inner(&arguments[1]))? } else { a };
        if (self.is_pair(a) || self.is_pair(b)) && fact != Fact::OneUse {
            return span.fail("of an overflow intrinsic, only `one_use` can be asked");
        }
        let ty = self.node_type(a);
        self.types.restrict(ty, kinds, span)?;
        if signature != Signature::Unrelated {
            self.types.unify(ty, self.node_type(b), span)?;
        }
        if signature == Signature::Conditions {
            self.types.require_int(ty, 1, span)?;
        }
        let answer = match signature {
            Signature::Bits => ty,
            Signature::Classes => self.types.int(32),
            _ => self.types.int(1),
        };
        Ok(self.add_expr(ExprKind::Fact(fact, a, b), answer))
    }
}
