//! What a condition, or the taking of an edge, says about a value.

use super::{Lattice, ValueSet, overflow_operation};
use crate::{KnownBits, MAX_WIDTH, Query, Range, low_mask};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Block, Value, View};

/// How deep the `and`s, `or`s and negations of a condition are followed.
const MAX_NESTING: u32 = 4;
/// The default of a larger switch says nothing, and its cases are found from their targets.
const MAX_CASES: usize = 64;

struct Constraint<'a, 'b> {
    view: View<'a>,
    value: Value,
    /// Gives the fact about something that the value is compared with.
    bound: &'b mut dyn FnMut(Value) -> Lattice,
}

impl Lattice {
    /// Returns what follows for `value` from `condition` being `holds`.
    #[doc(alias = "getValueFromCondition")]
    pub fn of_condition(
        view: View,
        value: Value,
        condition: Value,
        holds: bool,
        bound: &mut dyn FnMut(Value) -> Lattice,
    ) -> Lattice {
        Constraint { view, value, bound }.by_condition(condition, holds, MAX_NESTING)
    }

    /// Narrows this fact about `value` at the end of a block to the edges to one successor.
    #[doc(alias = "getEdgeValueLocal")]
    pub fn along_edge(
        self,
        view: View,
        value: Value,
        (from, to): (Block, Block),
        bound: &mut dyn FnMut(Value) -> Lattice,
    ) -> Lattice {
        let terminator = view.terminator(from);
        match (view.op(terminator), view.operands(terminator)) {
            (Op::CondBr, &[condition, if_true, if_false]) if if_true != if_false => {
                let holds = if_true == to.into();
                self.meet(view, Lattice::of_condition(view, value, condition, holds, bound))
            }
            (Op::Switch, &[condition, ..]) => {
                let constraint = Constraint { view, value, bound };
                let known = if condition == value { self } else { Lattice::OVERDEFINED };
                let cases = constraint
                    .is_operand_of(condition)
                    .then(|| cases_leading_to(view, terminator, to, known));
                let range = cases.flatten().and_then(|cases| constraint.preimage(condition, cases));
                range.map_or(self, |range| self.meet(view, range.into()))
            }
            _ => self,
        }
    }
}

/// Returns a range with the values for which a switch goes to `to`, of those that `known` allows.
fn cases_leading_to(view: View, switch: Value, to: Block, known: Lattice) -> Option<Range> {
    let operands = view.operands(switch);
    let width = view.ty(operands[0]).int_width().filter(|&width| width <= MAX_WIDTH)?;
    let single = |case| Range::single(width, view.cx.int_value(case).map_or(0, |n| n.low_u128()));
    let is_small = view.cases(switch).len() <= MAX_CASES;
    if operands[1] == to.into() {
        // Only a case at an end of the range can be cut off, so both orders are tried.
        let others = view.cases(switch).filter(|case| case.1 != to);
        let both_ways = others.clone().chain(others.rev());
        let without = |range: Range, (case, _)| range.intersect(single(case).complement());
        return is_small.then(|| both_ways.fold(known.certain_range(view.cx, width), without));
    }
    if is_small {
        let cases = view.cases(switch).filter(|case| case.1 == to);
        return cases.map(|case| single(case.0)).reduce(Range::union);
    }
    view.uses(to.into()).nth(MAX_CASES).is_none().then_some(())?;
    let edges = view.uses(to.into()).filter(|edge| edge.user == switch);
    edges.map(|edge| single(operands[edge.index - 1])).reduce(Range::union)
}

impl Constraint<'_, '_> {
    fn by_condition(&mut self, condition: Value, holds: bool, nesting: u32) -> Lattice {
        let (view, query) = (self.view, Query::new(self.view));
        if condition == self.value {
            return holds.into();
        }
        let range = match (view.op(condition), view.operands(condition)) {
            (Op::ICmp, &[left, right]) => {
                let predicate = view.int_predicate(condition).expect("a comparison");
                let predicate = if holds { predicate } else { predicate.inverse() };
                let same_sign = view.flags(condition).contains(Flags::SAMESIGN);
                let first = self.by_comparison(predicate, left, right, same_sign);
                let second = self.by_comparison(predicate.swapped(), right, left, same_sign);
                return first.meet(view, second);
            }
            (Op::Trunc, _) => self.preimage(condition, Range::single(1, holds.into())),
            (Op::ExtractValue, &[pair, index]) if !view.cx.is_zero(index) => {
                self.without_overflow(pair).map(|safe| if holds { safe.complement() } else { safe })
            }
            _ if nesting == 0 => None,
            _ => {
                if let Some(inverse) = query.not_of(condition) {
                    return self.by_condition(inverse, !holds, nesting - 1);
                }
                if let Some((is_and, parts)) = query.match_logical_op(condition) {
                    let [a, b] = parts.map(|part| self.by_condition(part, holds, nesting - 1));
                    return if is_and == holds { a.meet(view, b) } else { a.join(view, b) };
                }
                None
            }
        };
        range.map_or(Lattice::OVERDEFINED, Lattice::from)
    }

    /// Returns whether `other` is the value, or is computed from it in one step.
    fn is_operand_of(&self, other: Value) -> bool {
        other == self.value || self.view.operands(other).iter().take(2).any(|&x| x == self.value)
    }

    fn by_comparison(
        &mut self,
        predicate: IntPredicate,
        left: Value,
        right: Value,
        same_sign: bool,
    ) -> Lattice {
        use IntPredicate::*;
        let (view, ty) = (self.view, self.view.ty(left));
        if ty.is_pointer() && left == self.value {
            let is_null = match (predicate, (self.bound)(right).is_null(view)) {
                (Eq, is_null) => is_null,
                (Ne, Some(true)) | (Ugt, _) => Some(false),
                _ => None,
            };
            return is_null
                .map_or(Lattice::OVERDEFINED, |is_null| ValueSet::IsNull(is_null).into());
        }
        let width = view.cx.scalar_width(ty).filter(|&width| width <= MAX_WIDTH);
        let Some(width) = width.filter(|_| self.is_operand_of(left)) else {
            return Lattice::OVERDEFINED;
        };
        let bound = (self.bound)(right);
        let limits = bound.range(view.cx, width);
        let mut allowed = Range::satisfying(predicate, limits);
        if same_sign {
            allowed = allowed.intersect(Range::satisfying(predicate.flipped_signedness(), limits));
        }
        let range = self.preimage(left, allowed).map_or(Lattice::OVERDEFINED, Lattice::from);
        range.or_undef(bound.may_be_undef)
    }

    /// Returns the values for which `result`, the value or one operation on it, is in `allowed`.
    fn preimage(&self, result: Value, allowed: Range) -> Option<Range> {
        if result == self.value {
            return Some(allowed);
        }
        let view = self.view;
        let width =
            view.cx.scalar_width(view.ty(self.value)).filter(|&width| width <= MAX_WIDTH)?;
        if !self.is_operand_of(result) || allowed.is_empty() || allowed.is_full() {
            return None;
        }
        let (operands, flags) = (view.operands(result), view.flags(result));
        let is_first = operands[0] == self.value;
        let constant = operands.get(1).filter(|_| is_first).and_then(|&other| number(view, other));
        let at_least = |least| Range::unsigned(width, least, u128::MAX);
        let convert = |op, flags| Range::transfer(op, flags, width, &[allowed]);
        Some(match (view.op(result), constant) {
            (Op::Add, Some(offset)) => allowed.shifted(offset.wrapping_neg()),
            (Op::Sub, Some(offset)) => allowed.shifted(offset),
            (Op::Or, Some(offset)) if flags.contains(Flags::DISJOINT) => {
                allowed.shifted(offset.wrapping_neg())
            }
            (Op::And, Some(mask)) if allowed.value().is_some() => {
                let bits = allowed.unsigned_min();
                Range::from_known_bits(KnownBits::new(width, mask & !bits, mask & bits), false)
            }
            (Op::And, Some(mask)) if !allowed.contains(0) => {
                at_least(allowed.unsigned_min().max(mask & mask.wrapping_neg()))
            }
            (Op::And, _) => at_least(allowed.unsigned_min()),
            (Op::Or, _) => Range::unsigned(width, 0, allowed.unsigned_max()),
            (Op::URem, _) if is_first => at_least(allowed.unsigned_min()),
            (Op::Trunc, _) if flags.contains(Flags::NUW) => convert(Op::ZExt, Flags::NONE),
            (Op::Trunc, _) if flags.contains(Flags::NSW) => convert(Op::SExt, Flags::NONE),
            (Op::Trunc, _) => at_least(allowed.unsigned_min()),
            (Op::ZExt, _) => convert(Op::Trunc, Flags::NUW),
            (Op::SExt, _) => convert(Op::Trunc, Flags::NSW),
            (op @ (Op::LShr | Op::AShr), Some(amount)) if amount < width.into() => {
                let amount = amount as u32;
                let shift = [Range::full(width), Range::single(width, amount.into())];
                let possible = Range::transfer(op, Flags::NONE, width, &shift);
                let common = allowed.intersect(possible);
                let (first, last) = common.bounds().filter(|_| possible.includes(common))?;
                Range::new(width, first << amount, last << amount | low_mask(amount))
            }
            (Op::Ctpop, _) => {
                let counts = allowed.intersect(Range::unsigned(width, 0, width.into()));
                let [fewest, most] = [counts.unsigned_min(), counts.unsigned_max()]
                    .map(|count| count.min(width.into()) as u32);
                Range::unsigned(width, low_mask(fewest), crate::high_mask(width, most))
            }
            _ => return None,
        })
    }

    /// Returns exactly the values for which a `with.overflow` intrinsic of the value and a constant
    /// does not overflow.
    #[doc(alias = "makeExactNoWrapRegion")]
    fn without_overflow(&self, pair: Value) -> Option<Range> {
        let view = self.view;
        let (op, signed) = overflow_operation(view.op(pair))?;
        let constant = view.cx.splat_int(view.operand(pair, 1))?;
        let width = constant.width();
        if view.operand(pair, 0) != self.value || width >= MAX_WIDTH {
            return None;
        }
        let (constant, least, most) = match signed {
            true => (constant.to_i128()?, -1 << (width - 1), low_mask(width - 1) as i128),
            false => (constant.low_u128() as i128, 0, low_mask(width) as i128),
        };
        let (low, high) = match op {
            Op::Add => (least - constant, most - constant),
            Op::Sub => (least + constant, most.checked_add(constant)?),
            _ if constant > 0 => (least / constant, most / constant),
            _ if constant < 0 => (most / constant, least / constant),
            _ => (least, most),
        };
        Some(Range::new(width, low.max(least) as u128, high.min(most) as u128))
    }
}

fn number(view: View, value: Value) -> Option<u128> {
    value.is_constant().then(|| view.cx.splat_int(value)?.to_u128())?
}
