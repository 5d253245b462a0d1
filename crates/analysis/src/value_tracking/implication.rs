//! Conditions that decide other conditions.

use super::Query;
use super::conditions::Comparison;
use crate::{MAX_WIDTH, Range};
use theriac_base::{Flags, FloatPredicate, IntPredicate, Op};
use theriac_ir::{Type, Value};

/// Returns the outcomes for which `predicate` holds. The five bits stand for equality, and then for
/// the signed and unsigned orders `<<`, `<>`, `><` and `>>`.
fn outcomes(predicate: IntPredicate) -> u8 {
    use IntPredicate::*;
    match predicate {
        Eq => 0b00001,
        Slt => 0b00110,
        Sgt => 0b11000,
        Ult => 0b01010,
        Ugt => 0b10100,
        Ne | Sge | Sle | Uge | Ule => 0b11111 & !outcomes(predicate.inverse()),
    }
}

const SAME_SIGN: u8 = 0b10011;

/// Returns true if all possible outcomes are wanted, and false if none is.
fn decide(possible: u8, wanted: u8) -> Option<bool> {
    [true, false].into_iter().find(|&holds| possible & if holds { !wanted } else { wanted } == 0)
}

impl Query<'_> {
    /// Returns the value of `other` wherever `condition` is `holds`. Both are booleans of one type.
    #[doc(alias = "isImpliedCondition")]
    pub fn implies(self, condition: Value, holds: bool, other: Value) -> Option<bool> {
        if condition == other {
            return Some(holds);
        }
        let view = self.view;
        let deeper = self.deeper().filter(|_| view.ty(condition) == view.ty(other))?;
        if let Some(asked) = self.comparison(other, true)
            && view.op(condition) == Op::ICmp
        {
            let same_sign = view.flags(other).contains(Flags::SAMESIGN);
            return self.test_decides(condition, holds, asked, same_sign);
        }
        if let Some(inverse) = self.not_of(other) {
            return deeper.implies(condition, holds, inverse).map(|holds| !holds);
        }
        if let Some(inverse) = self.not_of(condition) {
            return deeper.implies(inverse, !holds, other);
        }
        if let Some((is_and, parts)) = self.match_logical_op(other) {
            let answers = parts.map(|part| deeper.implies(condition, holds, part));
            if answers.contains(&Some(!is_and)) || answers == [Some(is_and); 2] {
                return Some(if answers == [Some(is_and); 2] { is_and } else { !is_and });
            }
        }
        match self.match_logical_op(condition) {
            Some((is_and, parts)) if is_and == holds => {
                parts.into_iter().find_map(|part| deeper.implies(part, holds, other))
            }
            Some(_) => None,
            None if view.op(other) == Op::FCmp => self.float_test_decides(condition, holds, other),
            None => {
                let same_sign = view.flags(other).contains(Flags::SAMESIGN);
                self.test_decides(condition, holds, self.as_comparison(other, true)?, same_sign)
            }
        }
    }

    /// Returns the value of a boolean, from the branches and `assume`s that hold.
    #[doc(alias = "isImpliedByDomCondition")]
    pub fn condition_value(self, condition: Value) -> Option<bool> {
        let view = self.view;
        if view.ty(condition) != Type::I1 || !condition.is_local() {
            return None;
        }
        self.outcome(condition, 0).or_else(|| match view.op(condition) {
            Op::ICmp => {
                let Comparison { predicate, left, right } = self.comparison(condition, true)?;
                self.compare_by_context(predicate, left, right)
            }
            _ => {
                let block = view.block_of(self.at?)?;
                let (test, holds) =
                    self.edge_condition(view.single_predecessor(block)?, Some(block))?;
                self.implies(test, holds, condition)
            }
        })
    }

    /// Reads an `icmp` as a comparison, and a `trunc nuw` to `i1` as a comparison with zero.
    fn as_comparison(self, test: Value, holds: bool) -> Option<Comparison> {
        let view = self.view;
        match view.matches(test, Op::Trunc) {
            Some([left]) if view.flags(test).contains(Flags::NUW) => {
                let predicate = if holds { IntPredicate::Ne } else { IntPredicate::Eq };
                Some(Comparison { predicate, left, right: view.cx.zero(view.ty(left)) })
            }
            _ => self.comparison(test, holds),
        }
    }

    /// Decides `asked` from the outcome of `test`. With `same_sign`, it matters only for operands
    /// of one sign.
    pub(super) fn test_decides(
        self,
        test: Value,
        holds: bool,
        asked: Comparison,
        same_sign: bool,
    ) -> Option<bool> {
        let view = self.view;
        let mut known = self
            .as_comparison(test, holds)
            .filter(|known| view.ty(known.left) == view.ty(asked.left))?;
        let mut asked = asked;
        if known.left.is_constant()
            || known.right.is_local()
                && (known.right == asked.left
                    || known.right == asked.right && known.left != asked.left)
        {
            known = known.swapped();
        }
        if asked.left.is_constant() || asked.right == known.left {
            asked = asked.swapped();
        }
        let known_same_sign = view.flags(test).contains(Flags::SAMESIGN);
        if (known.left, known.right) == (asked.left, asked.right) {
            let possible = outcomes(known.predicate)
                & if same_sign || known_same_sign { SAME_SIGN } else { u8::MAX };
            let answer = decide(possible, outcomes(asked.predicate));
            // The sign of a constant may still relate a signed and an unsigned order.
            if answer.is_some() || known.right.is_local() {
                return answer;
            }
        }
        let readings = |comparison: Comparison, same_sign: bool| {
            let flipped =
                Comparison { predicate: comparison.predicate.flipped_signedness(), ..comparison };
            [comparison, flipped].into_iter().take(1 + usize::from(same_sign))
        };
        readings(known, known_same_sign).find_map(|known| {
            readings(asked, same_sign).find_map(|asked| {
                self.decide_by_ranges(known, asked).or_else(|| self.decide_by_order(known, asked))
            })
        })
    }

    fn decide_by_ranges(self, known: Comparison, asked: Comparison) -> Option<bool> {
        let width = self.width(known.left).filter(|&width| width <= MAX_WIDTH)?;
        let split =
            |value| if known.left == asked.left { (value, 0) } else { self.without_offset(value) };
        let (mut first, mut second) = (split(known.left), split(asked.left));
        if second.0 == known.left {
            first = (known.left, 0);
        } else if first.0 == asked.left {
            second = (asked.left, 0);
        }
        if first.0 != second.0 {
            return None;
        }
        let bound =
            |value: Value| if value.is_local() { Range::full(width) } else { self.range(value) };
        let range = Range::satisfying(known.predicate, bound(known.right))
            .shifted(second.1.wrapping_sub(first.1));
        range.compare(asked.predicate, bound(asked.right))
    }

    /// Decides by transitivity: `c <= a < b <= d` gives `c < d`.
    fn decide_by_order(self, known: Comparison, asked: Comparison) -> Option<bool> {
        use IntPredicate::*;
        let ascending = |comparison: Comparison| {
            if matches!(comparison.predicate, Ugt | Uge | Sgt | Sge) {
                comparison.swapped()
            } else {
                comparison
            }
        };
        let known = ascending(known);
        let signed = known.predicate.is_signed();
        if known.predicate.is_equality()
            || asked.predicate.is_equality()
            || asked.predicate.is_signed() != signed
        {
            return None;
        }
        [true, false].into_iter().find(|&holds| {
            let predicate = if holds { asked.predicate } else { asked.predicate.inverse() };
            let goal = ascending(Comparison { predicate, ..asked });
            (goal.predicate.is_true_when_equal() || !known.predicate.is_true_when_equal())
                && self.shallow().is_at_most(signed, goal.left, known.left)
                && self.shallow().is_at_most(signed, known.right, goal.right)
        })
    }

    fn float_test_decides(self, test: Value, holds: bool, other: Value) -> Option<bool> {
        let view = self.view;
        let (known, asked) = (view.float_predicate(test)?, view.float_predicate(other)?);
        let known = if holds { known } else { known.inverse() };
        let known: FloatPredicate = match (view.operands(test), view.operands(other)) {
            (first, second) if first == second => known,
            ([a, b], [c, d]) if a == d && b == c => known.swapped(),
            _ => return None,
        };
        decide(known.outcomes(), asked.outcomes())
    }
}
