//! Loops that count set bits.

use super::countable::{
    count_down, finish_counters, live_counters, replace_condition, replace_outside,
};
use super::patterns::{ExitTest, Shifter};
use crate::loops::SimpleLoop;
use crate::loops::expander::Expander;
use theriac_analysis::ScalarEvolution;
use theriac_base::{ApInt, IntPredicate, Op};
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
    counter_type: Type,
}

impl Clearing {
    fn find(
        view: View,
        scev: &mut ScalarEvolution,
        simple: SimpleLoop,
        test: ExitTest,
    ) -> Option<Clearing> {
        let constant = |value| view.cx.signed_value(value);
        let decrements = |less: Value, phi: Value| match (view.op(less), view.operands(less)) {
            (Op::Add, &[left, right]) => left == phi && constant(right) == Some(-1),
            (Op::Sub, &[left, right]) => left == phi && constant(right) == Some(1),
            _ => false,
        };
        let [left, right] = view.matches(test.tested, Op::And)?;
        let (phi, less) = if view.op(left) == Op::Phi { (left, right) } else { (right, left) };
        let (input, next) = simple.recurrence(view, phi)?;
        let counter =
            live_counters(view, scev, simple).into_iter().find(|counter| counter.step == 1)?;

        let guard = view.terminator(view.single_predecessor(simple.preheader)?);
        let [condition, if_true, _] = view.matches(guard, Op::CondBr)?;
        let entering =
            if if_true == simple.preheader.into() { IntPredicate::Ne } else { IntPredicate::Eq };
        let is_guarded = view.int_predicate(condition) == Some(entering)
            && view.operands(condition) == [input, view.cx.zero(view.ty(input))];
        let clears =
            next == test.tested && decrements(less, phi) && test.lowest_tested_bit(view) == Some(0);
        (clears && is_guarded).then(|| Clearing {
            input,
            guard,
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

        let predicate = editor.int_predicate(editor.operand(self.guard, 0)).expect("a comparison");
        let zero = editor.cx.zero(trip_type);
        let condition = editor.before(self.guard).icmp(predicate, trips, zero);
        replace_condition(editor, self.guard, condition);
        count_down(editor, simple, test, trips, holds_count(trip_type));
    }
}

/// Matches `n += x & 1; x >>= 1;` repeated until `x` is zero or a fixed number of times, and
/// `n += x >> i & 1` repeated a fixed number of times.
struct BitSum {
    start: Value,
    /// The sum after the last iteration, or before it if the loop leaves before adding.
    result: Value,
    input: Value,
    /// How many of the input's low bits are added.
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
        let addend = match view.matches(next, Op::Add)? {
            [left, right] | [right, left] if left == phi => right,
            _ => return None,
        };
        let source = lowest_bit_of(view, addend)?;
        let width = view.ty(source).int_width()?;
        let shifter =
            Shifter::behind(view, simple, source).filter(|it| it.phi == source && it.op != Op::Shl);
        let input = match shifter {
            Some(shifter) => shifter.start,
            None => indexed_input(view, scev, simple, source)?,
        };
        let result = [next, phi].into_iter().find(|&sum| simple.is_used_outside(view, sum))?;
        let bits = match scev.backedge_count(view, simple.id).exact {
            Some(count) => scev.unsigned_value(count)?.checked_add((result == next).into())?,
            None => {
                let shifter = shifter.filter(|it| it.op == Op::LShr)?;
                let is_next =
                    Some(test.tested == shifter.next).filter(|&is| is || test.tested == source)?;
                // The bits still in `source` when the loop ends must be zero or added by `result`.
                let left = test.lowest_tested_bit(view)? + u32::from(is_next);
                (left <= u32::from(result == next)).then_some(width.into())?
            }
        };
        let bits = u32::try_from(bits).ok().filter(|bits| (1..=width).contains(bits))?;
        Some(BitSum { start, result, input, bits })
    }

    fn rewrite(&self, editor: &mut Editor, simple: SimpleLoop) {
        replace_outside(
            &mut Expander::in_preheader(editor, simple),
            simple,
            self.result,
            |expander| {
                let (cx, ty) = (expander.editor.cx, expander.editor.ty(self.input));
                let width = ty.int_width().expect("the input is a scalar");
                let mask = cx.int(ty, &(!ApInt::zero(width)).lshr(width - self.bits));
                let input = if self.bits < width {
                    expander.binary(Op::And, self.input, mask)
                } else {
                    self.input
                };
                let count = expander.op(Op::Ctpop, ty, &[input]);
                let count = expander.resize(count, expander.editor.ty(self.start));
                expander.binary(Op::Add, count, self.start)
            },
        );
    }
}

/// Returns `x`, if `bit` is `x & 1` at some width.
fn lowest_bit_of(view: View, bit: Value) -> Option<Value> {
    let strip_casts = |value: Value| {
        let inner = |&value: &Value| {
            matches!(view.op(value), Op::ZExt | Op::Trunc).then(|| view.operand(value, 0))
        };
        std::iter::successors(Some(value), inner).take(4).last().unwrap_or(value)
    };
    let [source, mask] = view.matches(strip_casts(bit), Op::And)?;
    (view.cx.unsigned_value(mask) == Some(1)).then(|| strip_casts(source))
}

/// Returns `x`, if `shifted` is `x >> i` for an invariant `x` and `i` counts up from zero.
fn indexed_input(
    view: View,
    scev: &mut ScalarEvolution,
    simple: SimpleLoop,
    shifted: Value,
) -> Option<Value> {
    let [input, amount] = view.matches(shifted, Op::LShr).or(view.matches(shifted, Op::AShr))?;
    let index = view.matches(amount, Op::ZExt).map_or(amount, |[narrow]| narrow);
    let expr = scev.of(view, index);
    let (start, step) = scev.strided(expr, simple.id)?;
    let covers_input = view.ty(index).int_width()? > view.ty(input).int_width()?.ilog2();
    let counts_up = step == 1 && scev.signed_value(start) == Some(0);
    (counts_up && covers_input && simple.is_invariant(view, input)).then_some(input)
}
