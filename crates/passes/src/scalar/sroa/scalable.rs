//! Where `vscale` has one value, an access to a scalable vector is an access to a fixed one.

use super::slices::Slices;
use theriac_base::{Flags, Op};
use theriac_ir::{AttrKind, Editor, Type, View};

/// The fixed vector that has the lanes of a scalable one in this function.
pub(super) fn fixed_equivalent(view: View, scalable: Type) -> Option<Type> {
    let range = view
        .function_attrs()
        .int(AttrKind::VScaleRange)
        .filter(|_| scalable.is_scalable_vector())?;
    let vscale = Some(range as u32).filter(|&most| u64::from(most) == range >> 32)?;
    let lanes = view.cx.min_lanes(scalable)?.checked_mul(vscale)?;
    Some(view.cx.vector_type(view.cx.scalar_type(scalable), lanes))
}

/// Returns true if there were any such accesses.
pub(super) fn fix_accesses(editor: &mut Editor, slices: &Slices) -> bool {
    let (cx, start) = (editor.cx, editor.cx.small_int(Type::I64, 0));
    for &(inst, fixed) in &slices.scalable {
        if editor.op(inst) == Op::Store {
            let value = editor.operand(inst, 0);
            let lanes =
                editor.before(inst).op(Op::VectorExtract, fixed, Flags::NONE, &[value, start]);
            editor.set_operand(inst, 0, lanes);
        } else if let Some(access) = editor.access(inst) {
            let (ty, pointer) = (editor.ty(inst), editor.operand(inst, 0));
            let builder = &mut editor.before(inst);
            let lanes = builder.load(fixed, pointer, access);
            let value =
                builder.op(Op::VectorInsert, ty, Flags::NONE, &[cx.poison(ty), lanes, start]);
            editor.replace(inst, value);
        }
    }
    !slices.scalable.is_empty()
}
