//! Simplifies `ptrmask`.

use theriac_base::{Flags, Op};
use theriac_ir::{Attr, AttrKind, Type, Value};

use super::gep::SimpleGep;
use crate::instcombine::Combiner;

/// `ptrmask (ptrmask p, a), b -> ptrmask p, a & b`
pub(crate) fn merge_masks(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [inner, second] = c.editor.matches(inst, Op::PtrMask)?;
    let [pointer, first] =
        c.editor.matches(inner, Op::PtrMask).filter(|_| c.editor.has_one_use(inner))?;
    let mask = c.binary(Op::And, Flags::NONE, first, second);
    c.editor.set_operands(inst, &[pointer, mask]);
    Some(inst)
}

/// `ptrmask (p + C), M -> p + (C & M)`, where `p` is so aligned that `M` clears none of its bits.
pub(crate) fn mask_offset(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [pointer, mask] = c.editor.matches(inst, Op::PtrMask)?;
    let step = SimpleGep::of(c.view(), pointer)
        .filter(|step| step.source == Type::I8 && c.editor.has_one_use(pointer))?;
    let (offset, mask) = (c.cx.splat_int(step.index)?, c.cx.splat_int(mask)?);
    let is_aligned = (!&mask).active_bits() <= c.query().known_bits(step.base).min_trailing_zeros();
    let flags = step.flags.when(offset.is_non_negative());
    is_aligned
        .then(|| c.gep(Type::I8, flags, step.base, &[c.cx.int(c.ty(step.index), &(offset & mask))]))
}

/// `ptrmask p, (m & C) -> ptrmask p, m`, where `C` clears no bit of `p`.
pub(crate) fn needless_bits(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [pointer, mask] = c.editor.matches(inst, Op::PtrMask)?;
    let [rest, constant] = c.editor.matches(mask, Op::And)?;
    let (kept, zeros) = (c.cx.splat_int(constant)?, c.query().known_bits(pointer).zeros());
    (zeros.width() == kept.width() && kept.or(&zeros).is_all_ones())
        .then(|| c.set_operand(inst, 1, rest))?
}

/// Marks the result with the alignment that the mask gives it.
pub(crate) fn annotate(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, known) = (c.cx, c.query().known_bits(inst));
    let bytes = 1 << known.min_trailing_zeros().min(32);
    let had = match c.view().result_attr(inst, AttrKind::Align) {
        Some(&Attr::Int(_, bytes)) => bytes,
        _ => 1,
    };
    (bytes > had).then_some(())?;
    c.editor.edit_call_attrs(inst, |attrs| {
        attrs.result = cx.with_attr(attrs.result, Attr::Int(AttrKind::Align, bytes));
    });
    Some(inst)
}
