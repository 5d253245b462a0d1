//! Rewrites a loop once its number of iterations has a closed form.
//!
//! A formula may read a value that is partly undef, if it reads it once: were the count to depend
//! on the choice, the loop would branch on undef.

use super::patterns::{Counter, ExitTest};
use crate::loops::SimpleLoop;
use crate::loops::expander::Expander;
use theriac_analysis::ScalarEvolution;
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Editor, Position, Value, View};

/// The integer inductions whose last values are used.
pub(super) fn live_counters(
    view: View,
    scev: &mut ScalarEvolution,
    simple: SimpleLoop,
) -> Vec<Counter> {
    let is_live = |counter: &Counter| {
        view.ty(counter.phi).is_int()
            && (simple.is_used_outside(view, counter.phi)
                || simple.is_used_outside(view, counter.next))
    };
    Counter::all(view, scev, simple).into_iter().filter(is_live).collect()
}

/// Replaces `value` after the loop, if it is used there.
pub(super) fn replace_outside(
    expander: &mut Expander,
    simple: SimpleLoop,
    value: Value,
    last_value: impl FnOnce(&mut Expander) -> Value,
) {
    let view = expander.editor.view();
    let uses: Vec<_> =
        view.uses(value).filter(|found| simple.is_invariant(view, found.user)).collect();
    if !uses.is_empty() {
        let last = last_value(expander);
        uses.into_iter()
            .for_each(|found| expander.editor.set_operand(found.user, found.index, last));
    }
}

/// Gives the counters their last values. The loop takes `count + adjustment` back edges.
pub(super) fn finish_counters(
    expander: &mut Expander,
    scev: &mut ScalarEvolution,
    simple: SimpleLoop,
    count: Value,
    adjustment: i64,
) {
    for counter in live_counters(expander.editor.view(), scev, simple) {
        for (value, steps) in [(counter.phi, adjustment), (counter.next, adjustment + 1)] {
            replace_outside(expander, simple, value, |expander| {
                let count = expander.resize(count, expander.editor.ty(value));
                let count = expander.with_constant(Op::Add, count, steps);
                counter.after(expander, count)
            });
        }
    }
}

/// Makes the loop count `trips` down to zero in place of its test. `is_small` says that `trips` is
/// positive as a signed number.
pub(super) fn count_down(
    editor: &mut Editor,
    simple: SimpleLoop,
    test: ExitTest,
    trips: Value,
    is_small: bool,
) {
    let ty = editor.ty(trips);
    let (zero, one) = (editor.cx.zero(ty), editor.cx.small_int(ty, 1));
    let left = editor.create_phi(ty, Flags::NONE, &[(trips, simple.preheader)]);
    editor.insert(left, Position::Start(simple.header));
    let stays_if_true =
        editor.operand(test.branch, 1).as_block().is_some_and(|next| simple.contains(next));
    let mut builder = editor.before(test.branch);
    let fewer = builder.binary(Op::Sub, Flags::NSW.when(is_small), left, one);
    let condition =
        builder.icmp(if stays_if_true { IntPredicate::Ugt } else { IntPredicate::Eq }, fewer, zero);
    editor.add_incoming(left, fewer, simple.latch);
    editor.names().set_name(left, b"tcphi");
    editor.names().set_name(fewer, b"tcdec");
    replace_condition(editor, test.branch, condition);
}

pub(super) fn replace_condition(editor: &mut Editor, branch: Value, condition: Value) {
    let old = editor.operand(branch, 0);
    editor.set_operand(branch, 0, condition);
    if editor.is_unused(old) {
        editor.names().take_name(condition, old);
        editor.erase(old);
    }
}
