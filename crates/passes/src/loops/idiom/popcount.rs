//! Loops that count set bits.

use super::countable::{
    count_down, finish_counters, live_counters, replace_condition, replace_outside,
};
use super::patterns::{ExitTest, low_bits_of};
use super::walk::{Walk, WalkFinder};
use crate::loops::SimpleLoop;
use crate::loops::expander::Expander;
use theriac_analysis::ScalarEvolution;
use theriac_base::{IntPredicate, Op};
use theriac_cost::{Feature, Target};
use theriac_ir::{Editor, Type, Value, View};

pub(super) fn recognize(
    editor: &mut Editor,
    scev: &mut ScalarEvolution,
    simple: SimpleLoop,
    test: ExitTest,
    target: Option<Target>,
) -> bool {
    if !target.is_some_and(|target| target.has(Feature::Popcnt)) {
        return false;
    }
    if let Some(clearing) = Clearing::find(editor.view(), scev, simple, test) {
        clearing.rewrite(editor, scev, simple, test);
        return true;
    }
    let view = editor.view();
    let sums: Vec<BitSum> = view
        .phis(simple.header)
        .filter_map(|phi| BitSum::find(view, scev, simple, test, phi))
        .collect();
    for sum in &sums {
        sum.rewrite(editor, simple);
    }
    !sums.is_empty()
}

/// `if (x != 0) do { n++; x &= x - 1; } while (x != 0);`
struct Clearing {
    input: Value,
    /// The branch that skips the loop for zero.
    guard: Value,
    /// What the guard asks of the input and zero.
    predicate: IntPredicate,
    counter_type: Type,
}

impl Clearing {
    fn find(
        view: View,
        scev: &mut ScalarEvolution,
        simple: SimpleLoop,
        test: ExitTest,
    ) -> Option<Clearing> {
        let width = view.ty(test.tested).int_width()?;
        let (low, constant) = (|x| low_bits_of(view, x, width), |x| view.cx.signed_value(x));
        let decrements = |less: Value, phi: Value| match (view.op(less), view.operands(less)) {
            (Op::Add, &[left, right]) => low(left) == phi && constant(right) == Some(-1),
            (Op::Sub, &[left, right]) => low(left) == phi && constant(right) == Some(1),
            _ => false,
        };
        let [left, right] = view.matches(low(test.tested), Op::And)?.map(low);
        let (phi, less) = if view.op(left) == Op::Phi { (left, right) } else { (right, left) };
        let (input, next) = simple.recurrence(view, phi)?;
        let counter =
            live_counters(view, scev, simple).into_iter().find(|counter| counter.step == 1)?;

        let guard = view.terminator(view.single_predecessor(simple.preheader)?);
        let [condition, if_true, _] = view.matches(guard, Op::CondBr)?;
        let [tested, bound] = view.matches(condition, Op::ICmp)?;
        let enters_if_true = if_true == simple.preheader.into();
        let to_enter = |p: IntPredicate| if enters_if_true { p } else { p.inverse() };
        let predicate = to_enter(view.int_predicate(condition)?);
        let entry = ExitTest { branch: guard, predicate, tested, bound };
        // The count is built before the guard, where a widened input may not exist yet.
        let narrow = view.matches(input, Op::ZExt).map_or(input, |[narrow]| narrow);
        let entry = [entry, entry.narrowed(view)].into_iter().find(|entry| {
            [input, narrow].contains(&entry.tested) && entry.lowest_tested_bit(view) == Some(0)
        })?;
        let clears =
            next == test.tested && decrements(less, phi) && test.lowest_tested_bit(view) == Some(0);
        clears.then(|| Clearing {
            input: entry.tested,
            guard,
            predicate: to_enter(IntPredicate::Ne),
            counter_type: view.ty(counter.phi),
        })
    }

    fn rewrite(
        self,
        editor: &mut Editor,
        scev: &mut ScalarEvolution,
        simple: SimpleLoop,
        test: ExitTest,
    ) {
        let input_type = editor.ty(self.input);
        let most = input_type.int_width().expect("the input is a scalar");
        let holds_count = |ty: Type| ty.int_width().is_some_and(|width| width > most.ilog2() + 1);
        // A narrower counter wraps, so it can neither guard the loop nor count its iterations.
        let trip_type = if holds_count(self.counter_type) { self.counter_type } else { input_type };
        let starts_late = live_counters(editor.view(), scev, simple)
            .iter()
            .any(|counter| editor.block_of(counter.start) == Some(simple.preheader));

        let mut expander = Expander::before(editor, self.guard);
        let count = expander.op(Op::Ctpop, input_type, &[self.input]);
        let trips = expander.resize(count, trip_type);
        if starts_late {
            expander = Expander::in_preheader(editor, simple);
        }
        finish_counters(&mut expander, scev, simple, trips, -1);

        let zero = editor.cx.zero(trip_type);
        let condition = editor.before(self.guard).icmp(self.predicate, trips, zero);
        replace_condition(editor, self.guard, condition);
        count_down(editor, simple, test, trips, holds_count(trip_type));
    }
}

/// A sum of one bit from each iteration, as in `n += x >> i & 1` or `if (x & 1) n++; x >>= 1;`. It
/// ends after a fixed number of iterations, or when no bit is left.
struct BitSum {
    start: Value,
    /// The sum after the last iteration, or before it if the loop leaves before adding.
    result: Value,
    walk: Walk,
    /// How many bits are added.
    bits: u32,
}

impl BitSum {
    fn find(
        view: View,
        scev: &mut ScalarEvolution,
        simple: SimpleLoop,
        test: ExitTest,
        phi: Value,
    ) -> Option<BitSum> {
        let (start, next) = simple.recurrence(view, phi)?;
        let walk = added_bit(&mut WalkFinder { view, scev, simple }, phi, next)?;
        let result = [next, phi].into_iter().find(|&sum| simple.is_used_outside(view, sum))?;
        let adds_last = u32::from(result == next);
        let bits = match scev.backedge_count(view, simple.id).exact {
            Some(count) => {
                u32::try_from(scev.unsigned_value(count)?).ok()?.checked_add(adds_last)?
            }
            None => {
                // The bits that are left when the loop ends must all have been added.
                let added = walk.width - walk.length() + adds_last;
                (bits_left(view, walk, test)? <= added).then_some(walk.length())?
            }
        };
        (1..=walk.length()).contains(&bits).then_some(BitSum { start, result, walk, bits })
    }

    fn rewrite(&self, editor: &mut Editor, simple: SimpleLoop) {
        let expander = &mut Expander::in_preheader(editor, simple);
        replace_outside(expander, simple, self.result, |expander| {
            let seen = self.walk.seen(expander, simple, self.bits);
            let count = expander.op(Op::Ctpop, expander.editor.ty(seen), &[seen]);
            let count = expander.resize(count, expander.editor.ty(self.start));
            expander.binary(Op::Add, count, self.start)
        });
    }
}

/// How many bits of the walk's shifter may still be set in the last iteration, at the end that it
/// shifts towards.
fn bits_left(view: View, walk: Walk, test: ExitTest) -> Option<u32> {
    let (shifter, lowest) = (walk.shifter?, test.lowest_tested_bit(view)?);
    let runs_dry = shifter.op == Op::LShr || shifter.op == Op::Shl && lowest == 0;
    (runs_dry && !walk.is_inverted && [shifter.phi, shifter.next].contains(&test.tested))
        .then_some(lowest + u32::from(test.tested == shifter.next))
}

/// The walk whose bit takes the sum from `phi` to `next`.
fn added_bit(finder: &mut WalkFinder, phi: Value, next: Value) -> Option<Walk> {
    let (view, width) = (finder.view, finder.view.ty(phi).int_width()?);
    let low = |value| low_bits_of(view, value, width);
    let addend = |sum| match view.matches(low(sum), Op::Add)? {
        [left, right] | [right, left] if low(left) == phi => Some(right),
        _ => None,
    };
    if let Some(addend) = addend(next) {
        return finder.of_number(addend);
    }
    let [condition, if_true, if_false] =
        view.matches(next, Op::Select).or_else(|| as_select(view, next))?;
    let (counted, skipped) =
        if if_false == phi { (if_true, if_false) } else { (if_false, if_true) };
    (skipped == phi && view.cx.unsigned_value(addend(counted)?) == Some(1)).then_some(())?;
    finder.of_condition(condition, counted == if_true)
}

/// The condition and the two values of a phi that follows an `if` without an `else`.
fn as_select(view: View, phi: Value) -> Option<[Value; 3]> {
    let merge = view.matches::<2>(phi, Op::Phi).and(view.block_of(phi))?;
    let [(skipped, head), (taken, arm)] = [[0, 1], [1, 0]]
        .map(|order| order.map(|index| (view.operand(phi, index), view.incoming_block(phi, index))))
        .into_iter()
        .find(|&[(_, head), (_, arm)]| view.single_predecessor(arm) == Some(head))?;
    match view.matches(view.terminator(head), Op::CondBr)? {
        [condition, to, other] if [to, other] == [arm, merge].map(Value::from) => {
            Some([condition, taken, skipped])
        }
        [condition, other, to] if [to, other] == [arm, merge].map(Value::from) => {
            Some([condition, skipped, taken])
        }
        _ => None,
    }
}
