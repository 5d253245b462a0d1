//! The expressions that a search builds, each with its value at some points.
//!
//! These values are computed in machine words, without poison, and only pick what to try. The
//! one semantics then judges each pick.

use std::rc::Rc;

use theriac_base::{ApInt, IntPredicate, Op};
use theriac_semantics::{Predicate, Scalar};

use crate::fold::{Fold, Kind, Node};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Plain(Op),
    Compare(IntPredicate),
}

enum Form {
    /// A node of the pattern.
    Matched(usize),
    Constant,
    New(Operator, Vec<Rc<Term>>),
}

pub(super) struct Term {
    form: Form,
    pub width: u32,
    pub values: Vec<u64>,
    /// A bit for each node of the pattern that it needs.
    pub needs: u64,
    /// How many new instructions it has.
    pub size: u32,
}

pub(super) fn mask(width: u32) -> u64 {
    u64::MAX >> (u64::BITS - width)
}

pub(super) fn signed(value: u64, width: u32) -> i64 {
    (value << (u64::BITS - width)) as i64 >> (u64::BITS - width)
}

impl Operator {
    /// The operands have the width `from`, and the bits past the result's width mean nothing.
    #[inline]
    pub fn apply(self, from: u32, a: u64, b: u64) -> u64 {
        let (left, right, amount) = (signed(a, from), signed(b, from), b.min(63));
        match self {
            Operator::Plain(Op::Add) => a.wrapping_add(b),
            Operator::Plain(Op::Sub) => a.wrapping_sub(b),
            Operator::Plain(Op::Mul) => a.wrapping_mul(b),
            Operator::Plain(Op::And) => a & b,
            Operator::Plain(Op::Or) => a | b,
            Operator::Plain(Op::Xor) => a ^ b,
            Operator::Plain(Op::Shl) => a << amount,
            Operator::Plain(Op::LShr) => a >> amount,
            Operator::Plain(Op::AShr) => (left >> amount) as u64,
            Operator::Plain(Op::UMin) => a.min(b),
            Operator::Plain(Op::UMax) => a.max(b),
            Operator::Plain(Op::SMin) => left.min(right) as u64,
            Operator::Plain(Op::SMax) => left.max(right) as u64,
            Operator::Plain(Op::USubSat) => a.saturating_sub(b),
            Operator::Plain(Op::SExt) => left as u64,
            Operator::Plain(Op::ZExt | Op::Trunc) => a,
            Operator::Compare(IntPredicate::Eq) => (a == b).into(),
            Operator::Compare(IntPredicate::Ne) => (a != b).into(),
            Operator::Compare(IntPredicate::Ult) => (a < b).into(),
            Operator::Compare(IntPredicate::Ule) => (a <= b).into(),
            Operator::Compare(IntPredicate::Ugt) => (a > b).into(),
            Operator::Compare(IntPredicate::Uge) => (a >= b).into(),
            Operator::Compare(IntPredicate::Slt) => (left < right).into(),
            Operator::Compare(IntPredicate::Sle) => (left <= right).into(),
            Operator::Compare(IntPredicate::Sgt) => (left > right).into(),
            Operator::Compare(IntPredicate::Sge) => (left >= right).into(),
            Operator::Plain(op) => unreachable!("no search builds {op:?} from two words"),
        }
    }
}

impl Term {
    pub fn matched(fold: &Fold, index: usize, values: Vec<u64>) -> Rc<Term> {
        let needs = fold.under(index).into_iter().fold(0, |all, node| all | 1 << node);
        Rc::new(Term {
            form: Form::Matched(index),
            width: fold.nodes[index].ty.width(),
            values,
            needs,
            size: 0,
        })
    }

    pub fn constant(width: u32, value: u64, points: usize) -> Rc<Term> {
        Rc::new(Term {
            form: Form::Constant,
            width,
            values: vec![value & mask(width); points],
            needs: 0,
            size: 0,
        })
    }

    /// The values that a new instruction has, one by one.
    #[inline]
    pub fn values_of(
        operator: Operator,
        width: u32,
        operands: &[&Rc<Term>],
    ) -> impl Iterator<Item = u64> {
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        (0..first.values.len()).map(move |point| match operator {
            Operator::Plain(Op::Select) => operands[2 - first.values[point] as usize].values[point],
            _ => operator.apply(first.width, first.values[point], last.values[point]) & mask(width),
        })
    }

    pub fn new(operator: Operator, width: u32, operands: &[&Rc<Term>]) -> Rc<Term> {
        Rc::new(Term {
            form: Form::New(operator, operands.iter().copied().cloned().collect()),
            width,
            values: Term::values_of(operator, width, operands).collect(),
            needs: operands.iter().fold(0, |all, operand| all | operand.needs),
            size: 1 + operands.iter().map(|operand| operand.size).sum::<u32>(),
        })
    }

    /// Adds its new nodes to the fold, and gives the one that stands for it.
    pub fn add_to(&self, fold: &mut Fold) -> usize {
        let (kind, operands) = match &self.form {
            Form::Matched(index) => return *index,
            Form::Constant => {
                (Kind::Constant(ApInt::from_u64(self.width, self.values[0])), &[][..])
            }
            Form::New(Operator::Plain(op), operands) => {
                (Kind::Operation(*op, Predicate::None), &operands[..])
            }
            Form::New(Operator::Compare(test), operands) => {
                (Kind::Operation(Op::ICmp, Predicate::Int(*test)), &operands[..])
            }
        };
        let operands: Vec<usize> = operands.iter().map(|operand| operand.add_to(fold)).collect();
        fold.push(Node::new(kind, &operands, Scalar::Int(self.width)))
    }
}

#[cfg(test)]
mod tests {
    use theriac_base::Flags;
    use theriac_semantics::{Concrete, ConcreteLane, Operation, eval};

    use super::*;
    use crate::mine::search::guesses::ARITHMETIC;

    #[test]
    fn words_agree_with_the_semantics_where_that_gives_no_poison() {
        let comparisons =
            IntPredicate::ALL.map(|test| (Operator::Compare(test), Operation::icmp(test, 3)));
        let others = ARITHMETIC.map(|op| (Operator::Plain(op), Operation::new(op, Scalar::Int(3))));
        for (operator, operation) in comparisons.into_iter().chain(others) {
            for (a, b) in (0..8).flat_map(|a| (0..8).map(move |b| (a, b))) {
                let operands = [a, b].map(|value| ConcreteLane::defined(ApInt::from_u64(3, value)));
                let lane =
                    eval(&mut <Concrete>::default(), &operation, &Flags::NONE.into(), &operands);
                let word = operator.apply(3, a, b) & mask(lane.bits.width());
                assert!(lane.poison || lane.bits.low_u64() == word, "{operation:?} of {a} and {b}");
            }
        }
    }
}
