//! A commutative operation on two values that are the same pair, in one order or the other.

use theriac_base::Op;
use theriac_ir::{Value, View};

use super::Combiner;
use super::shuffle::Shuffle;

const MAX_INCOMING: usize = 16;

pub(super) fn unordered_pair(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, &[left, right, ..]) = (c.view(), c.editor.operands(inst)) else { return None };
    let op = Some(view.op(left))
        .filter(|&op| op == view.op(right) && left != right && view.op(inst).is_commutative())?;
    let pair = match op {
        Op::Phi => of_phis(view, left, right)?,
        Op::ShuffleVector => of_blends(view, left, right)?,
        _ => return None,
    };
    // A phi's pair from the last turn of a loop is not the pair of this one.
    if op == Op::Phi && !pair.iter().all(|&value| c.simplifier().precedes_block_of(value, left)) {
        return None;
    }
    c.editor.edit_call_attrs(inst, |attrs| attrs.params.clear());
    c.editor.set_operand(inst, 0, pair[0]);
    c.set_operand(inst, 1, pair[1])
}

fn of_phis(view: View, left: Value, right: Value) -> Option<[Value; 2]> {
    let is_alike =
        view.block_of(left) == view.block_of(right) && view.operands(left).len() <= MAX_INCOMING;
    let mut pairs =
        view.incoming(left).map(|(value, from)| Some([value, view.incoming_value(right, from)?]));
    let [a, b] = pairs.next().filter(|_| is_alike)??;
    pairs.all(|pair| pair == Some([a, b]) || pair == Some([b, a])).then_some([a, b])
}

fn of_blends(view: View, left: Value, right: Value) -> Option<[Value; 2]> {
    let (first, second) = (Shuffle::of(view, left)?, Shuffle::of(view, right)?);
    let [a, b] = first.sources;
    (first.is_blend() && first.mask == second.mask && second.sources == [b, a]).then_some([a, b])
}
