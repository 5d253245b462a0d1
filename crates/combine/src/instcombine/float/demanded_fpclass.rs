//! Simplifies a returned float, ignoring the classes that `nofpclass` turns into poison.

use theriac_analysis::class;
use theriac_base::{Float, Op};
use theriac_ir::{AttrKind, Value};

use crate::instcombine::Combiner;

const MAX_DEPTH: u32 = 6;

pub(crate) fn of_result(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let excluded = c.cx.attrs(view.own_attrs().result).int(AttrKind::NoFPClass)?;
    narrow_operand(c, inst, 0, class::ALL & !(excluded as u16), 0)
}

#[doc(alias = "SimplifyDemandedFPClass")]
fn narrow_operand(
    c: &mut Combiner,
    user: Value,
    index: usize,
    demanded: u16,
    depth: u32,
) -> Option<Value> {
    let (cx, value) = (c.cx, c.editor.operand(user, index));
    let ty = c.ty(value);
    let kind = cx.scalar_type(ty).float_kind().filter(|_| depth < MAX_DEPTH)?;
    let possible = |c: &Combiner, value| c.query().float_classes(value).classes & demanded;
    let special_values =
        [Float::zero(kind), Float::infinity(kind)].into_iter().flat_map(|float| [float, -float]);
    let classes = possible(c, value);
    let only = special_values
        .into_iter()
        .find(|float| float.class_bit() == classes)
        .map(|float| cx.float(ty, float.to_apint()));
    let simpler = match c.editor.matches(value, Op::Select) {
        _ if classes == 0 => Some(cx.poison(ty)),
        Some([_, a, b]) if only.is_none() => [(a, b), (b, a)]
            .into_iter()
            .find(|&(arm, _)| possible(c, arm) == 0)
            .map(|(_, other)| other),
        _ => only,
    };
    if let Some(simpler) = simpler.filter(|&simpler| simpler != value) {
        return c.set_operand(user, index, simpler);
    }
    // With `nsz`, a zero that is not demanded may turn into one that is.
    let demanded = if c.editor.flags(value).contains(theriac_base::Flags::NSZ) {
        demanded | class::ZERO
    } else {
        demanded
    };
    let wanted: &[(usize, u16)] = match c.editor.op(value) {
        _ if !c.editor.has_one_use(value) => &[],
        Op::FNeg => &[(0, class::negated(demanded))],
        Op::Fabs => {
            &[(0, demanded & !class::NEGATIVE | class::negated(demanded & class::POSITIVE))]
        }
        Op::CopySign => &[(0, demanded | class::negated(demanded))],
        Op::Select => &[(1, demanded), (2, demanded)],
        _ => &[],
    };
    wanted
        .iter()
        .find_map(|&(index, demanded)| narrow_operand(c, value, index, demanded, depth + 1))
        .map(|_| user)
}
