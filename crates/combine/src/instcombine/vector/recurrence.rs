//! Carries one lane round a loop, where nothing reads the others.

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::Value;

use super::element::has_cheap_lane;
use crate::instcombine::Combiner;

const MAX_USERS: usize = 8;

/// `extractelement (phi a, (op phi, b)), i -> phi a[i], (op phi, b[i])`
#[doc(alias = "scalarizePHI")]
pub(crate) fn scalarize_phi(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, ty) = (c.view(), c.ty(inst));
    let [phi, index] = view.matches(inst, Op::ExtractElement)?;
    let values: [Value; 2] = view.matches(phi, Op::Phi)?;
    let lanes = c.cx.min_lanes(view.ty(phi))?;
    c.cx.unsigned_value(index).filter(|&lane| lane < lanes.into())?;
    let back = values.iter().position(|&value| {
        view.op(value).is_binary() && view.has_one_use(value) && view.operands(value).contains(&phi)
    })?;
    let (step, start) = (values[back], values[1 - back]);
    let users: SmallVec<[Value; MAX_USERS]> =
        view.users(phi).filter(|&user| user != step).take(MAX_USERS).collect();
    let (op, flags) = (view.op(step), view.flags(step));
    let (operands, from) = (view.matches::<2>(step, op)?, view.incoming_block(phi, 1 - back));
    let (end, latch) = (view.terminator(from), view.incoming_block(phi, back));
    if users.len() == MAX_USERS
        || start == phi
        || view.is_strict(op)
        || !matches!(view.op(end), Op::Br | Op::CondBr)
        || users.iter().any(|&user| view.matches(user, Op::ExtractElement) != Some([phi, index]))
        || !has_cheap_lane(view, step, index, 0)
    {
        return None;
    }
    let first = c.at(end, |c| c.extract_lane(start, index));
    let mut incoming = [(first, from); 2];
    incoming[back].1 = latch;
    let scalar = c.editor.before(phi).phi(ty, &incoming);
    let [a, b] = operands.map(|operand| match operand == phi {
        true => scalar,
        false => c.at(step, |c| c.extract_lane(operand, index)),
    });
    let next = c.editor.before(step).binary(op, flags, a, b);
    c.editor.set_operand(scalar, back, next);
    for user in users {
        c.editor.replace(user, scalar);
    }
    c.editor.erase_with_poison(phi);
    c.editor.erase_with_poison(step);
    Some(inst)
}
