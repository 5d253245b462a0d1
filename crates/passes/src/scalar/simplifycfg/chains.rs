//! A branch on `x == 1 || x == 5 || …`, or on its negation, becomes a switch.

use super::Simplifier;
use super::edges::Branch;
use super::switches::{is_in_run, start_of_run};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use theriac_analysis::Query;
use theriac_base::{ApInt, IntPredicate, Op};
use theriac_ir::{Block, Value, View};

/// The most values that one comparison may stand for.
const MAX_RUN: u64 = 8;
/// Other branches may walk the parts of a chain that have several uses, so those are limited.
const MAX_SHARED_LINKS: usize = 256;

/// The operands of an `or` (if `decisive` is true) or an `and`, or of their select forms.
fn logical_operands(view: View, value: Value, decisive: bool) -> Option<[Value; 2]> {
    match (view.op(value), view.operands(value), decisive) {
        (Op::Or, &[left, right], true)
        | (Op::And, &[left, right], false)
        | (Op::Select, &[left, Value::TRUE, right], true)
        | (Op::Select, &[left, right, Value::FALSE], false) => Some([left, right]),
        _ => None,
    }
}

/// The integers for which a comparison with `bound` holds, as the first and their count.
fn run_where(predicate: IntPredicate, bound: &ApInt) -> Option<(ApInt, u64)> {
    use IntPredicate::*;
    let least = if predicate.is_signed() {
        ApInt::signed_min(bound.width())
    } else {
        ApInt::zero(bound.width())
    };
    let (first, end) = match predicate {
        Eq => (bound.clone(), bound.incremented()),
        Ne => (bound.incremented(), bound.clone()),
        Ult | Slt => (least, bound.clone()),
        Ule | Sle => (least, bound.incremented()),
        Ugt | Sgt => (bound.incremented(), least),
        Uge | Sge => (bound.clone(), least),
    };
    (&end - &first)
        .to_u64()
        .filter(|count| (1..=MAX_RUN).contains(count))
        .map(|count| (first, count))
}

/// The value that a term tests, and the few integers for which the term is `decisive`.
fn decisive_values(
    view: View,
    term: Value,
    decisive: bool,
) -> Option<(Value, SmallVec<[ApInt; 2]>)> {
    let [tested, bound] = view.matches(term, Op::ICmp)?;
    let (predicate, bound) = (view.int_predicate(term)?, view.cx.int_value(bound)?);
    let (first, count) = run_where(if decisive { predicate } else { predicate.inverse() }, &bound)?;
    let run = |first: ApInt| {
        std::iter::successors(Some(first), |value| Some(value.incremented()))
            .take(count as usize)
            .collect()
    };
    let constant = view.operands(tested).get(1).and_then(|&constant| view.cx.int_value(constant));
    Some(match (view.op(tested), constant) {
        (Op::Add, Some(offset)) if count > 1 => (view.operand(tested, 0), run(&first - &offset)),
        // With one bit masked, two values pass.
        (Op::And, Some(mask))
            if count == 1 && (!&mask).is_power_of_two() && first.is_subset_of(&mask) =>
        {
            (view.operand(tested, 0), smallvec![&first | &!&mask, first])
        }
        (Op::Or, Some(bit)) if count == 1 && bit.is_power_of_two() && bit.is_subset_of(&first) => {
            (view.operand(tested, 0), smallvec![first.and_not(&bit), first])
        }
        _ => (tested, run(first)),
    })
}

struct Chain {
    value: Value,
    constants: Vec<ApInt>,
    /// The one term that tests something else.
    extra: Option<Value>,
}

fn gather(view: View, condition: Value, decisive: bool) -> Option<Chain> {
    let mut terms = SmallVec::<[Value; 8]>::new();
    let mut pending: SmallVec<[Value; 8]> = smallvec![condition];
    let (mut seen, mut shared_links) = (FxHashSet::default(), 0);
    while let Some(term) = pending.pop() {
        let is_shared = !view.has_one_use(term);
        let operands = logical_operands(view, term, decisive);
        shared_links += usize::from(operands.is_some() && (is_shared || shared_links > 0));
        (shared_links <= MAX_SHARED_LINKS).then_some(())?;
        match operands {
            _ if is_shared && !seen.insert(term) => {}
            Some([left, right]) => pending.extend([right, left]),
            None => terms.push(term),
        }
    }
    let tests: SmallVec<[_; 4]> =
        terms.iter().map(|&term| decisive_values(view, term, decisive)).collect();
    let count_of = |value| tests.iter().flatten().filter(|test| test.0 == value).count();
    let is_tested_by_the_rest = |&value: &Value| count_of(value) >= (terms.len() - 1).max(2);
    let value = tests.iter().flatten().take(2).map(|test| test.0).find(is_tested_by_the_rest)?;
    let mut chain = Chain { value, constants: Vec::new(), extra: None };
    for (term, test) in terms.into_iter().zip(tests) {
        match test {
            Some((tested, constants)) if tested == value => chain.constants.extend(constants),
            _ => chain.extra = Some(term),
        }
    }
    chain.constants.sort_unstable_by(|a, b| b.cmp_unsigned(a));
    chain.constants.dedup();
    Some(chain)
}

impl Simplifier<'_, '_> {
    pub(super) fn chain_to_switch(&mut self, mut block: Block) -> bool {
        let Some(branch) = Branch::ending(self.ir, block) else { return false };
        let view = self.ir.view();
        let is_chain =
            |&decisive: &bool| logical_operands(view, branch.condition, decisive).is_some();
        let Some(decisive) = [true, false].into_iter().find(is_chain) else { return false };
        let Some(chain) =
            gather(view, branch.condition, decisive).filter(|chain| chain.constants.len() > 1)
        else {
            return false;
        };
        if chain.extra.is_some() && !view.may_speculate_branches() {
            return false;
        }
        let (matched, other) =
            (branch.targets[usize::from(!decisive)], branch.targets[usize::from(decisive)]);
        let value = chain.value;
        if let Some(mut extra) = chain.extra {
            // It is now tested first and alone, where an earlier term may have hidden its poison.
            if !Query::new(view).at(branch.inst).is_well_defined(extra) {
                extra = self.ir.before(branch.inst).freeze(extra);
            }
            let head = block;
            block = self.ir.split_block(branch.inst);
            self.name_like(block.into(), head.into(), b"switch.early.test");
            self.copy_entries(matched, block, head);
            let [if_true, if_false] = if decisive { [matched, block] } else { [block, matched] };
            self.replace_terminator(head, &[matched], |builder| {
                builder.cond_br(extra, if_true, if_false)
            });
        }
        let cases: Vec<_> = chain
            .constants
            .iter()
            .map(|constant| (self.ir.cx.scalar_int(constant), matched))
            .collect();
        if let Some(start) = start_of_run(self.ir.cx, cases.iter().map(|case| case.0)) {
            self.replace_terminator(block, &[], |builder| {
                let is_matched = is_in_run(builder, value, &start, cases.len());
                builder.cond_br(is_matched, matched, other)
            });
        } else {
            let value = self.frozen_for_switch(value, branch.inst);
            self.replace_terminator(block, &[], |builder| builder.switch(value, other, &cases));
        }
        true
    }
}
