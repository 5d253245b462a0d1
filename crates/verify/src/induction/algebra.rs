//! Numbers for values, and the few laws by which two that are written differently get the same.
//!
//! A value is a set, of which each use takes any member, so no law here copies or drops an operand.
//! Each law is an equality, poison included. Only [`Algebra::refines`] goes one way.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{Detail, Value};

use super::relation::Variable;
use crate::encode::Definedness;

/// Longer chains of one operation are not put in order, and deeper expressions are not compared.
const MAX_CHAIN: usize = 32;
const MAX_DEPTH: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Number(usize);

pub type Operands = SmallVec<[Number; 3]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    /// An argument or a stack object by the source's name, or a constant by the source's copy.
    Shared(Value),
    Own(Variable),
    Integer(ApInt),
    Pure(Operation, Flags, Operands),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operation {
    /// One with no laws, and the numbers of its result's and its elements' types.
    Other(Op, Detail, [usize; 2]),
    /// A binary operator on integers. A chain of an associative one without flags is one operation.
    Arithmetic(Op),
    /// The predicate is `eq`, `ult` or `slt`.
    Compare(IntPredicate),
    /// The inverse of an `i1`, or of a vector of them.
    Not,
    /// A `sext` of a scalar to this width.
    SignExtend(u32),
    /// A `getelementptr` with one index of the pointer's index width, which counts this many bytes.
    Index(u64),
}

#[derive(Default)]
pub struct Algebra {
    table: FxHashMap<Key, Number>,
    entries: Vec<(Option<Key>, Definedness)>,
    refinements: FxHashMap<[Number; 2], bool>,
}

fn is_associative(op: Op) -> bool {
    matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor)
}

impl Operation {
    fn is_commutative(self) -> bool {
        match self {
            Operation::Other(op, ..) | Operation::Arithmetic(op) => op.is_commutative(),
            _ => self == Operation::Compare(IntPredicate::Eq),
        }
    }
}

impl Algebra {
    pub fn fresh(&mut self, definedness: Definedness) -> Number {
        self.entries.push((None, definedness));
        Number(self.entries.len() - 1)
    }

    pub fn intern(&mut self, key: Key, definedness: Definedness) -> Number {
        *self.table.entry(key).or_insert_with_key(|key| {
            self.entries.push((Some(key.clone()), definedness));
            Number(self.entries.len() - 1)
        })
    }

    pub fn definedness(&self, number: Number) -> Definedness {
        self.entries[number.0].1
    }

    pub fn integer(&mut self, value: ApInt) -> Number {
        self.intern(Key::Integer(value), Definedness::Defined)
    }

    pub fn as_integer(&self, number: Number) -> Option<ApInt> {
        match &self.entries[number.0].0 {
            Some(Key::Integer(value)) => Some(value.clone()),
            _ => None,
        }
    }

    fn as_pure(&self, number: Number) -> Option<(Operation, Flags, Operands)> {
        match &self.entries[number.0].0 {
            Some(Key::Pure(operation, flags, operands)) => {
                Some((*operation, *flags, operands.clone()))
            }
            _ => None,
        }
    }

    /// Uses no law but commutativity.
    pub fn apply(&mut self, operation: Operation, flags: Flags, mut operands: Operands) -> Number {
        if operation.is_commutative() {
            operands[..2].sort_unstable();
        }
        let levels = operands.iter().map(|&operand| self.definedness(operand));
        let definedness = levels.fold(Definedness::MayBePoison, Definedness::max);
        self.intern(Key::Pure(operation, flags, operands), definedness)
    }

    /// A condition without its inversion, and whether it had one.
    pub fn uninverted(&self, condition: Number) -> (Number, bool) {
        match self.as_pure(condition) {
            Some((Operation::Not, _, operands)) => (operands[0], true),
            _ => (condition, false),
        }
    }

    fn not(&mut self, condition: Number) -> Number {
        match (self.as_integer(condition), self.uninverted(condition)) {
            (Some(value), _) => self.integer(ApInt::from_bool(value.is_zero())),
            (_, (inner, true)) => inner,
            _ => self.apply(Operation::Not, Flags::NONE, smallvec![condition]),
        }
    }

    pub fn arithmetic(&mut self, op: Op, flags: Flags, [a, b]: [Number; 2]) -> Number {
        let is_swapped = op.is_commutative() && self.as_integer(a).is_some();
        let [a, b] = if is_swapped { [b, a] } else { [a, b] };
        match (op, self.as_integer(b)) {
            (Op::Xor, Some(c)) if c == ApInt::from_bool(true) => self.not(a),
            (Op::Sub, Some(c)) if !flags.contains(Flags::NUW) && !c.is_signed_min() => {
                let negated = self.integer(ApInt::zero(c.width()).wrapping_sub(&c));
                self.arithmetic(Op::Add, flags, [a, negated])
            }
            (Op::Mul, Some(c)) if c.is_power_of_two() && !c.is_signed_min() => {
                let amount = self.integer(ApInt::from_u64(c.width(), c.trailing_zeros().into()));
                self.apply(Operation::Arithmetic(Op::Shl), flags, smallvec![a, amount])
            }
            _ if is_associative(op) && flags.is_empty() => {
                let chain = self.chain(op, &[a, b], |flags| flags.is_empty());
                self.apply(Operation::Arithmetic(op), flags, chain.unwrap_or(smallvec![a, b]))
            }
            _ => self.apply(Operation::Arithmetic(op), flags, smallvec![a, b]),
        }
    }

    /// The sorted leaves of a tree of `op`, as far as its flags are `is_link`.
    fn chain(&self, op: Op, roots: &[Number], is_link: fn(Flags) -> bool) -> Option<Operands> {
        let (mut open, mut leaves) = (Operands::from(roots), Operands::new());
        while let Some(number) = open.pop() {
            match self.as_pure(number) {
                Some((Operation::Arithmetic(own), flags, more)) if own == op && is_link(flags) => {
                    open.extend(more)
                }
                _ => leaves.push(number),
            }
            if open.len() + leaves.len() > MAX_CHAIN {
                return None;
            }
        }
        leaves.sort_unstable();
        Some(leaves)
    }

    pub fn compare(
        &mut self,
        predicate: IntPredicate,
        flags: Flags,
        [a, b]: [Number; 2],
    ) -> Number {
        use IntPredicate::*;
        let is_inverted = matches!(predicate, Ne | Uge | Ule | Sge | Sle);
        let [left, right] = [a, b].map(|x| self.as_integer(x));
        // Under `samesign`, a bound may move only among numbers of its sign.
        let may_move = |c: &ApInt| {
            !(if predicate.is_signed() { c.is_signed_max() } else { c.is_all_ones() })
                && (flags.is_empty() || c.is_negative() == c.incremented().is_negative())
        };
        match (predicate, left, right) {
            (_, Some(left), Some(right))
                if flags.is_empty() || left.is_negative() == right.is_negative() =>
            {
                self.integer(ApInt::from_bool(left.compare(predicate, &right)))
            }
            _ if is_inverted => {
                let inverse = self.compare(predicate.inverse(), flags, [a, b]);
                self.not(inverse)
            }
            (Ugt | Sgt, ..) => self.compare(predicate.swapped(), flags, [b, a]),
            (Ult | Slt, Some(bound), None) if may_move(&bound) => {
                let next = self.integer(bound.incremented());
                self.compare(predicate.inverse(), flags, [b, next])
            }
            (Ult, None, Some(bound)) if bound.is_one() && flags.is_empty() => {
                let zero = self.integer(ApInt::zero(bound.width()));
                self.compare(Eq, flags, [a, zero])
            }
            _ => self.apply(Operation::Compare(predicate), flags, smallvec![a, b]),
        }
    }

    /// `operation` is a `select`.
    pub fn select(&mut self, operation: Operation, [condition, a, b]: [Number; 3]) -> Number {
        let (condition, is_inverted) = self.uninverted(condition);
        let [a, b] = if is_inverted { [b, a] } else { [a, b] };
        self.apply(operation, Flags::NONE, smallvec![condition, a, b])
    }

    pub fn sign_extend(&mut self, value: Number, width: u32) -> Number {
        match self.as_integer(value) {
            Some(value) => self.integer(value.sext(width)),
            None => self.apply(Operation::SignExtend(width), Flags::NONE, smallvec![value]),
        }
    }

    /// `stride` is positive at the width of `index`.
    pub fn index(&mut self, flags: Flags, [base, index]: [Number; 2], stride: u64) -> Number {
        let in_bytes = self.as_integer(index).and_then(|count| {
            let (bytes, overflows) = count.smul_overflow(&ApInt::from_u64(count.width(), stride));
            (!overflows && (bytes.is_non_negative() || !flags.contains(Flags::NUW)))
                .then_some(bytes)
        });
        match in_bytes {
            None => self.apply(Operation::Index(stride), flags, smallvec![base, index]),
            Some(bytes) if bytes.is_zero() => base,
            Some(bytes) => {
                let joined = self.joined(base, &bytes).filter(|joined| joined.0 == flags);
                let (_, base, bytes) = joined.unwrap_or((flags, base, bytes));
                let operands = smallvec![base, self.integer(bytes)];
                self.apply(Operation::Index(1), flags, operands)
            }
        }
    }

    /// If `pointer` is a step forwards and so is `more`: its flags, its base, and the sum of both.
    /// What lies between two places in an object is in it too.
    fn joined(&self, pointer: Number, more: &ApInt) -> Option<(Flags, Number, ApInt)> {
        let (Operation::Index(1), flags, operands) = self.as_pure(pointer)? else { return None };
        let first = self.as_integer(operands[1])?;
        let sum = first.wrapping_add(more);
        let is_forwards = [&first, more, &sum].iter().all(|x| x.is_strictly_positive());
        is_forwards.then_some((flags, operands[0], sum))
    }

    /// Whether `target` is `source`, or is computed in the same way with fewer flags.
    pub fn refines(&mut self, target: Number, source: Number) -> bool {
        self.refines_within(target, source, MAX_DEPTH)
    }

    fn refines_within(&mut self, target: Number, source: Number, depth: u32) -> bool {
        if target == source || depth == 0 {
            return target == source;
        }
        if let Some(&known) = self.refinements.get(&[target, source]) {
            return known;
        }
        let Some((theirs, ours)) = self.as_pure(target).zip(self.as_pure(source)) else {
            return false;
        };
        let mut all_refine = |theirs: &[Number], ours: &[Number]| {
            theirs.len() == ours.len()
                && theirs.iter().zip(ours).all(|(&a, &b)| self.refines_within(a, b, depth - 1))
        };
        let is_alike = theirs.0 == ours.0
            && ours.1.contains(theirs.1)
            && (all_refine(&theirs.2, &ours.2)
                || matches!(ours.2[..], [a, b] if ours.0.is_commutative()
                    && all_refine(&theirs.2, &[b, a])));
        let holds = is_alike
            || self
                .relaxed(ours)
                .filter(|&relaxed| relaxed != source)
                .is_some_and(|relaxed| self.refines_within(target, relaxed, depth - 1));
        self.refinements.insert([target, source], holds);
        holds
    }

    /// What an expression comes to without the flags that keep a law from it.
    fn relaxed(
        &mut self,
        (operation, flags, operands): (Operation, Flags, Operands),
    ) -> Option<Number> {
        match operation {
            Operation::Arithmetic(Op::Sub) => {
                Some(self.arithmetic(Op::Sub, flags - Flags::NUW, [operands[0], operands[1]]))
            }
            Operation::Arithmetic(op) if is_associative(op) => {
                let leaves = self.chain(op, &operands, |_| true)?;
                Some(self.apply(operation, Flags::NONE, leaves))
            }
            Operation::Index(1) => {
                let (inner, base, sum) =
                    self.joined(operands[0], &self.as_integer(operands[1])?)?;
                let sum = self.integer(sum);
                Some(self.index(flags & inner, [base, sum], 1))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests;
