//! Comparisons as inequalities: adds those that hold, and decides others.

use super::linear::Linear;
use super::system::Prover;
use smallvec::{SmallVec, smallvec};
use theriac_analysis::{Query, overflow_operation};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Block, Type, Value, View};

/// How many terms of one condition become facts.
const MAX_TERMS: usize = 16;
/// The case of a switch is not looked for among more.
const MAX_CASES: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Comparison {
    pub predicate: IntPredicate,
    pub left: Value,
    pub right: Value,
}

pub(super) type Comparisons = SmallVec<[Comparison; 4]>;

impl Comparison {
    fn of(view: View, inst: Value, holds: bool) -> Option<Comparison> {
        let [left, right] = view.matches(inst, Op::ICmp).filter(|_| view.ty(inst) == Type::I1)?;
        let predicate = view.int_predicate(inst)?;
        Some(Comparison {
            predicate: if holds { predicate } else { predicate.inverse() },
            left,
            right,
        })
    }

    pub fn swapped(self) -> Comparison {
        Comparison { predicate: self.predicate.swapped(), left: self.right, right: self.left }
    }

    /// Returns the comparisons that follow from a condition having this value.
    fn implied_by(view: View, condition: Value, holds: bool) -> Comparisons {
        let (query, mut found) = (Query::new(view), Comparisons::new());
        let mut pending: SmallVec<[_; 8]> = smallvec![(condition, holds)];
        for _ in 0..2 * MAX_TERMS {
            let Some((condition, holds)) = pending.pop() else { break };
            if let Some(comparison) = Comparison::of(view, condition, holds) {
                found.push(comparison);
                if view.flags(condition).contains(Flags::SAMESIGN) {
                    let predicate = comparison.predicate.flipped_signedness();
                    found.push(Comparison { predicate, ..comparison });
                }
            } else if let Some(inverse) = query.not_of(condition) {
                pending.push((inverse, !holds));
            } else if let Some((_, terms)) =
                query.match_logical_op(condition).filter(|logic| logic.0 == holds)
            {
                pending.extend(terms.into_iter().rev().map(|term| (term, holds)));
            } else if let Some([pair, _]) = view.matches(condition, Op::ExtractValue)
                && overflow_operation(view.op(pair)) == Some((Op::Sub, false))
                && !view.cx.is_zero(view.operand(condition, 1))
            {
                let predicate = if holds { IntPredicate::Ult } else { IntPredicate::Uge };
                found.push(Comparison {
                    predicate,
                    left: view.operand(pair, 0),
                    right: view.operand(pair, 1),
                });
            }
        }
        found
    }

    /// Returns the comparisons that hold when control goes from one block to another.
    pub fn on_edge(view: View, from: Block, to: Block) -> Comparisons {
        let terminator = view.terminator(from);
        match (view.op(terminator), view.operands(terminator)) {
            (Op::CondBr, &[condition, if_true, if_false]) if if_true != if_false => {
                Comparison::implied_by(view, condition, if_true == to.into())
            }
            (Op::Switch, &[left, default, ..])
                if default != to.into() && view.cases(terminator).len() <= MAX_CASES =>
            {
                let mut cases = view.cases(terminator).filter(|case| case.1 == to);
                let only = cases.next().filter(|_| cases.next().is_none());
                only.map(|(right, _)| Comparison { predicate: IntPredicate::Eq, left, right })
                    .into_iter()
                    .collect()
            }
            _ => Comparisons::new(),
        }
    }
}

/// Returns the sum that is at most zero exactly if `difference predicate 0`, for an ordering.
pub(super) fn inequality(predicate: IntPredicate, difference: &Linear) -> Option<Linear> {
    use IntPredicate::*;
    let is_less = matches!(predicate, Ult | Ule | Slt | Sle);
    difference
        .scaled(if is_less { 1 } else { -1 })?
        .offset((!predicate.is_true_when_equal()).into())
}

impl Prover<'_> {
    pub fn assume(&mut self, condition: Value, holds: bool) {
        Comparison::implied_by(self.view, condition, holds)
            .into_iter()
            .for_each(|fact| self.add_fact(fact));
    }

    pub fn assume_edge(&mut self, from: Block, to: Block) {
        Comparison::on_edge(self.view, from, to).into_iter().for_each(|fact| self.add_fact(fact));
    }

    /// Returns the readings in which a predicate compares: whether each is signed.
    pub fn readings(&self, Comparison { predicate, left, right }: Comparison) -> &'static [bool] {
        let view = self.view;
        let is_signed = |value| self.system.has_signed_reading(view, value);
        match predicate.is_equality() && (is_signed(left) || is_signed(right)) {
            // That a pointer is not null says nothing useful about its order.
            _ if view.ty(left).is_pointer() && view.cx.is_zero(right) => &[],
            true => &[false, true],
            false if predicate.is_signed() => &[true],
            false => &[false],
        }
    }

    fn difference(&mut self, comparison: Comparison, signed: bool) -> Option<Linear> {
        self.decompose(comparison.left, signed)?.minus(&self.decompose(comparison.right, signed)?)
    }

    /// Returns whether only one comparison uses a value, of which nothing else can be known.
    fn is_isolated(&self, value: Value) -> bool {
        self.view.has_one_use(value)
            && matches!(self.view.op(value), Op::Load | Op::Call | Op::Invoke | Op::ExtractValue)
            && self.view.users(value).all(|user| self.view.has_one_use(user))
    }

    fn add_fact(&mut self, comparison: Comparison) {
        use IntPredicate::*;
        if self.is_isolated(comparison.left) && comparison.right.is_constant() {
            return;
        }
        for &signed in self.readings(comparison) {
            let Some(difference) = self.difference(comparison, signed) else { continue };
            let orderings: &[IntPredicate] = match comparison.predicate {
                Eq => &[Ule, Uge],
                Ne if self.holds(Ule, &difference) => &[Ult],
                Ne if self.holds(Uge, &difference) => &[Ugt],
                Ne => &[],
                _ => &[comparison.predicate],
            };
            for fact in orderings.iter().filter_map(|&ordering| inequality(ordering, &difference)) {
                self.system.add(fact, None);
            }
        }
    }

    /// Returns whether `difference ordering 0` can be proven. Signedness plays no part.
    pub fn holds(&mut self, ordering: IntPredicate, difference: &Linear) -> bool {
        inequality(ordering, difference).is_some_and(|sum| self.is_at_most_zero(&sum))
    }

    fn is_zero(&mut self, difference: &Linear) -> Option<bool> {
        use IntPredicate::*;
        match (self.holds(Ule, difference), self.holds(Uge, difference)) {
            (true, true) => Some(true),
            (true, false) => self.holds(Ult, difference).then_some(false),
            (false, true) => self.holds(Ugt, difference).then_some(false),
            (false, false) => None,
        }
    }

    pub fn proves(&mut self, comparison: Comparison) -> bool {
        self.outcome(comparison, &[true]).is_some()
    }

    /// Returns the value of a comparison, if the facts decide it.
    pub fn decide(&mut self, inst: Value) -> Option<bool> {
        let comparison = Comparison::of(self.view, inst, true)?;
        self.outcome(comparison, &[true, false]).or_else(|| {
            let may_flip = self.view.flags(inst).contains(Flags::SAMESIGN)
                && [comparison.left, comparison.right]
                    .iter()
                    .any(|&value| self.system.has_signed_reading(self.view, value));
            let predicate = comparison.predicate.flipped_signedness();
            may_flip
                .then(|| self.outcome(Comparison { predicate, ..comparison }, &[true, false]))?
        })
    }

    fn outcome(&mut self, comparison: Comparison, wanted: &[bool]) -> Option<bool> {
        let predicate = comparison.predicate;
        if self.is_isolated(comparison.left) || self.is_isolated(comparison.right) {
            return None;
        }
        self.readings(comparison).iter().find_map(|&signed| {
            let difference = self.difference(comparison, signed)?;
            // What follows from ranges alone is left to `instcombine`.
            let terms = &difference.terms;
            (terms.is_empty() || terms.iter().any(|term| self.may_be_constrained(term.0)))
                .then_some(())?;
            if predicate.is_equality() {
                let holds = self.is_zero(&difference)? == (predicate == IntPredicate::Eq);
                return wanted.contains(&holds).then_some(holds);
            }
            let asked = |holds| if holds { predicate } else { predicate.inverse() };
            wanted.iter().copied().find(|&holds| self.holds(asked(holds), &difference))
        })
    }
}
