//! Simplifies masked loads and stores whose mask is a constant.

use theriac_base::{Flags, Op};
use theriac_ir::{Access, Value};

use super::mem_intrinsics::param_alignment;
use crate::instcombine::Combiner;

pub(crate) fn simplify(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let name = view
        .other_intrinsic_name(inst)?
        .strip_prefix(b"masked.")?
        .split(|&byte| byte == b'.')
        .next()?;
    let (place, mask, value) = match (name, view.call_arguments(inst)) {
        (b"load" | b"gather", &[_, mask, rest]) => (0, mask, rest),
        (b"store" | b"scatter", &[value, _, mask]) => (1, mask, value),
        _ => return None,
    };
    let (pointer, access) =
        (view.operand(inst, place), Access::simple(param_alignment(view, inst, place)));
    let (is_load, is_whole) = (place == 0, cx.splat_value(mask) == Some(Value::TRUE));
    let is_readable = || {
        cx.store_size(ty)
            .is_some_and(|size| c.query().can_speculate_load(pointer, size, access.align))
    };
    if cx.is_zero(mask) {
        if is_load {
            return Some(value);
        }
    } else if view.ty(pointer).is_vector() || !(is_whole || is_load && is_readable()) {
        return None;
    } else if is_load {
        let load = c.editor.before(inst).load(ty, pointer, access);
        return Some(c.op(Op::Select, ty, Flags::NONE, &[mask, load, value]));
    } else {
        c.editor.before(inst).store(value, pointer, access);
    }
    c.editor.erase(inst);
    Some(inst)
}
