//! Simplifies the phis that carry a value round a loop, so that fewer of them are needed.

use theriac_base::{Flags, Op};
use theriac_ir::{Position, Value, View};

use crate::instcombine::Combiner;

/// `phi [start], [next]`, where `next` is `phi op step` for a commutative `op`.
struct Recurrence {
    phi: Value,
    start: Value,
    step: Value,
    /// The index of `next` in the phi.
    back_edge: usize,
}

impl Recurrence {
    fn of(view: View, next: Value) -> Option<Recurrence> {
        let &[a, b] = view.operands(next) else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(phi, step)| {
            let values: [Value; 2] = view.matches(phi, Op::Phi)?;
            let back_edge = values.iter().position(|&value| value == next)?;
            Some(Recurrence { phi, start: values[1 - back_edge], step, back_edge })
        })
    }
}

/// `phi [base], [base op next] -> base op (phi [identity], [next])`, where the second phi exists.
#[doc(alias = "foldDependentIVs")]
pub(crate) fn dependent(c: &mut Combiner, phi: Value) -> Option<Value> {
    let view = c.view();
    let values: [Value; 2] = view.matches(phi, Op::Phi)?;
    let (entry, position, identity) = (0..2).find_map(|entry| {
        let (base, derived) = (values[entry], values[1 - entry]);
        let identity = match view.op(derived) {
            Op::Add | Op::Or | Op::Xor | Op::GetElementPtr => 0,
            Op::And => -1,
            _ => return None,
        };
        match *view.operands(derived) {
            [first, _] if first == base => Some((entry, 1, identity)),
            [_, second] if second == base => Some((entry, 0, identity)),
            _ => None,
        }
    })?;
    let (base, derived, home) = (values[entry], values[1 - entry], view.block_of(phi)?);
    let next = view.operand(derived, position);
    let counter = view.op(next).is_binary().then(|| Recurrence::of(view, next))??.phi;
    let on_edge = |index| view.incoming_value(counter, view.incoming_block(phi, index));
    let fits = view.block_of(counter) == Some(home)
        && counter != phi
        && c.cx.scalar_width(view.ty(next)).is_some()
        && on_edge(entry)? == c.cx.small_int(view.ty(next), identity)
        && on_edge(1 - entry)? == next
        && c.simplifier().precedes_block_of(base, phi);
    let place = fits.then(|| view.first_insertion_point(home))??;
    // No flag of these operations fails for the identity.
    let (op, ty, flags) = (view.op(derived), view.ty(phi), view.flags(derived));
    let (detail, mut operands) = (view.detail(derived), [base; 2]);
    operands[position] = counter;
    Some(c.editor.at(Position::Before(place)).build(op, ty, flags, detail, &operands))
}

/// `next = (phi [start], [next]) & x -> start & x`, and likewise for `or`, since later rounds
/// change nothing.
pub(crate) fn idempotent(c: &mut Combiner, inst: Value) -> Option<Value> {
    let Recurrence { phi, start, step, .. } = Recurrence::of(c.view(), inst)?;
    let s = c.simplifier();
    (s.precedes_block_of(start, phi) && s.precedes_block_of(step, phi)).then_some(())?;
    let position = usize::from(c.editor.operand(inst, 0) != phi);
    c.set_operand(inst, position, start)
}

/// Makes one recurrence of two with constant starts and steps, which are only joined by their own
/// operation. Unrolled reductions have this shape.
#[doc(alias = "foldBinopWithRecurrence")]
pub(crate) fn merge(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, op) = (c.view(), c.editor.op(inst));
    let [left, right] = view.matches(inst, op)?;
    let private = |next: Value| {
        let recurrence = (view.op(next) == op).then(|| Recurrence::of(view, next))??;
        (recurrence.start.is_constant()
            && recurrence.step.is_constant()
            && view.has_one_use(recurrence.phi)
            && view.users(next).nth(2).is_none())
        .then_some(recurrence)
    };
    let (first, second) = (private(left)?, private(right)?);
    let back_block = |of: &Recurrence| view.incoming_block(of.phi, of.back_edge);
    let blocks = [view.incoming_block(first.phi, 1 - first.back_edge), back_block(&first)];
    if view.block_of(first.phi) != view.block_of(second.phi) || blocks[1] != back_block(&second) {
        return None;
    }
    let s = c.simplifier();
    let start = s.binary(op, first.start, second.start)?;
    let (step, ty) = (s.binary(op, first.step, second.step)?, view.ty(inst));
    let phi = c.editor.before(first.phi).phi(ty, &[(start, blocks[0])]);
    let next = c.editor.before(left).op(op, ty, Flags::NONE, &[phi, step]);
    c.editor.add_incoming(phi, next, blocks[1]);
    Some(next)
}
