//! Evaluates constant expressions in machine words, where no type of the match is wider.

use theriac_base::{ApInt, Flags, FloatPredicate, IntPredicate, Op};
use theriac_rules::{Evaluator, Fact, NodeId, TypeId, Word};

use super::Match;

/// An evaluator on machine words, which leaves the rare operations to the [`Match`] itself.
pub(super) struct WordEvaluator<'n, 'm, 'a>(pub &'n mut Match<'m, 'a>);

impl Evaluator for WordEvaluator<'_, '_, '_> {
    type Bits = Word;

    #[inline(always)]
    fn width(&self, ty: TypeId) -> u32 {
        self.0.width_of(ty)
    }

    #[inline]
    fn constant(&mut self, node: NodeId) -> Word {
        match self.0.values[node.index()].as_inline_int() {
            Some((_, signed)) => Word::new(self.width(self.0.rule.node(node).ty), signed as u64),
            None => self.0.constant(node).into(),
        }
    }

    #[inline]
    fn flag(&mut self, node: NodeId, flag: Flags) -> Word {
        self.0.flag(node, flag).into()
    }

    #[inline(never)]
    fn fact(&mut self, fact: Fact, operands: [NodeId; 2], ty: TypeId) -> Word {
        self.0.fact(fact, operands, ty).into()
    }

    #[inline]
    fn literal(&mut self, value: ApInt) -> Word {
        value.into()
    }

    #[inline]
    fn number(&mut self, width: u32, value: i64) -> Word {
        Word::new(width, value as u64)
    }

    #[inline]
    fn decided(&self, bit: &Word) -> Option<bool> {
        Some(!bit.is_zero())
    }

    #[inline(never)]
    fn unary(&mut self, op: Op, &a: &Word) -> Word {
        self.0.unary(op, &a.into()).into()
    }

    #[inline]
    fn binary(&mut self, op: Op, &a: &Word, &b: &Word) -> Word {
        a.binary(op, b)
    }

    #[inline(never)]
    fn overflows(&mut self, op: Op, &a: &Word, &b: &Word) -> Word {
        self.0.overflows(op, &a.into(), &b.into()).into()
    }

    #[inline]
    fn compare(&mut self, predicate: IntPredicate, &a: &Word, &b: &Word) -> Word {
        a.compare(predicate, b).into()
    }

    #[inline]
    fn is_power_of_two(&mut self, a: &Word) -> Word {
        a.is_power_of_two().into()
    }

    fn select(&mut self, bit: &Word, &a: &Word, &b: &Word) -> Word {
        if bit.is_zero() { b } else { a }
    }

    #[inline]
    fn resize(&mut self, a: &Word, width: u32, signed: bool) -> Word {
        a.resize(width, signed)
    }

    #[inline(never)]
    fn float_literal(&mut self, value: f64, ty: TypeId) -> Word {
        self.0.float_literal(value, ty).into()
    }

    #[inline(never)]
    fn float_operation(&mut self, op: Op, operands: &[Word], from: TypeId, to: TypeId) -> Word {
        let operands: Vec<ApInt> = operands.iter().map(|&operand| operand.into()).collect();
        self.0.float_operation(op, &operands, from, to).into()
    }

    #[inline(never)]
    fn float_compare(
        &mut self,
        predicate: FloatPredicate,
        operands: [&Word; 2],
        ty: TypeId,
    ) -> Word {
        let [a, b] = operands.map(|&operand| ApInt::from(operand));
        self.0.float_compare(predicate, [&a, &b], ty).into()
    }
}
