//! Adds the flags and ranges that the analyses can show to hold.

use theriac_base::{ApInt, Flags, Op};
use theriac_ir::{Attr, AttrKind, Detail, MetadataKind, Type, Use, Value};

use crate::instcombine::Combiner;

pub(crate) fn infer(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (q, op, had) = (c.query(), c.editor.op(inst), c.editor.flags(inst));
    let operands = c.editor.operands(inst);
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let lacking = op.allowed_flags() - had;
    let flag = |flag: Flags, holds: &dyn Fn() -> bool| flag.when(lacking.contains(flag) && holds());
    let gained = match op {
        Op::Add | Op::Sub | Op::Mul | Op::Shl => {
            flag(Flags::NSW, &|| q.never_overflows(op, true, a, b))
                | flag(Flags::NUW, &|| {
                    let stays_positive =
                        || had.contains(Flags::NSW) && q.is_non_negative(a) && q.is_non_negative(b);
                    q.never_overflows(op, false, a, b) || op == Op::Mul && stays_positive()
                })
        }
        Op::LShr | Op::AShr => flag(Flags::EXACT, &|| {
            let (zeros, last) =
                (q.known_bits(a).min_trailing_zeros(), c.cx.scalar_width(c.ty(a)).unwrap_or(1) - 1);
            zeros > 0 && (!q.known_bits(b).zeros()).limited(last) <= zeros
        }),
        Op::Or => flag(Flags::DISJOINT, &|| q.have_no_common_bits(a, b)),
        Op::ZExt | Op::UIToFP => {
            flag(Flags::NNEG, &|| q.is_non_negative(a) || is_only_a_shift_amount(c, inst))
        }
        Op::Trunc => {
            let dropped = c.cx.scalar_width(c.ty(a))? - c.cx.scalar_width(c.ty(inst))?;
            flag(Flags::NSW, &|| q.sign_bits(a) > dropped)
                | flag(Flags::NUW, &|| q.known_bits(a).min_leading_zeros() >= dropped)
        }
        Op::ICmp => return same_sign(c, inst),
        _ => Flags::NONE,
    };
    match gained {
        Flags::NONE => return None,
        // Unlike the other flags, `nneg` enables no fold of a user.
        Flags::NNEG => c.editor.canonicalize(inst, |editor| editor.set_flags(inst, had | gained)),
        _ => c.editor.set_flags(inst, had | gained),
    }
    // With a flag, an operation on booleans may be a constant.
    c.canonicalized = Some(inst).filter(|_| c.cx.scalar_type(c.ty(a)) != Type::I1);
    Some(inst)
}

/// Whether an extension is only a shift amount, which a negative operand would make too large.
fn is_only_a_shift_amount(c: &Combiner, inst: Value) -> bool {
    let width = |value| c.cx.scalar_width(c.ty(value)).unwrap_or(1);
    let is_amount = |found: Use| c.editor.op(found.user).is_shift() && found.index == 1;
    c.editor.has_one_use(inst)
        && c.editor.uses(inst).all(is_amount)
        && width(c.editor.operand(inst, 0)) > width(inst).next_power_of_two().ilog2()
}

/// `icmp slt a, b -> icmp samesign ult a, b`, where both have the same known sign.
fn same_sign(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (q, predicate) = (c.query(), c.editor.int_predicate(inst)?);
    let [a, b] = c.editor.matches(inst, Op::ICmp)?;
    if predicate.is_equality() || predicate.is_unsigned() && c.editor.flags(inst) == Flags::SAMESIGN
    {
        return None;
    }
    let sign = |value| {
        let known = q.known_bits(value);
        (known.is_negative() || known.is_non_negative()).then(|| known.is_negative())
    };
    if sign(b)? != sign(a)? {
        return None;
    }
    let unsigned = if predicate.is_signed() { predicate.flipped_signedness() } else { predicate };
    c.editor.set_detail(inst, Detail::IntCompare(unsigned));
    c.editor.set_flags(inst, Flags::SAMESIGN);
    c.canonicalized = Some(inst);
    Some(inst)
}

/// Adds a `range` to `ctpop`, `ctlz` or `cttz`, since known bits cannot express it.
pub(crate) fn count_range(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, op, operand) = (c.cx, c.editor.op(inst), c.editor.operand(inst, 0));
    let width = cx.scalar_width(c.ty(inst)).filter(|&width| width > 1)?;
    if c.view().result_attr(inst, AttrKind::Range).is_some()
        || c.editor.attachment(inst, MetadataKind::RANGE).is_some()
    {
        return None;
    }
    let known = c.query().known_bits(operand);
    let (zeros, ones) = (known.zeros(), known.ones());
    let (least, most) = match op {
        Op::Ctlz => (zeros.leading_ones(), ones.leading_zeros()),
        Op::Cttz => (zeros.trailing_ones(), ones.trailing_zeros()),
        _ => (
            ones.count_ones().max(c.query().is_non_zero(operand).into()),
            width - zeros.count_ones(),
        ),
    };
    if least > most {
        return None;
    }
    if least == most {
        return Some(cx.small_int(c.ty(inst), least.into()));
    }
    let [lower, upper] = [least, most + 1].map(|bound| ApInt::from_u64(width, bound.into()));
    c.editor.edit_call_attrs(inst, |attrs| {
        attrs.result = cx.with_attr(attrs.result, Attr::Range(lower, upper))
    });
    Some(inst)
}
