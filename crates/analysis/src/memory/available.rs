//! Finds the value that a load would read, from an access shortly before it in its block.

use super::{AliasAnalysis, MemoryLocation, strip_constant_offsets};
use crate::reinterpret_constant;
use theriac_base::Op;
use theriac_ir::{Context, Type, Value, View};

/// Returns a value with the bits that `load` reads: a stored value, an earlier load, or a constant.
/// It has the load's size, and a type that one `bitcast` or `ptrtoint` turns into the load's.
#[doc(alias = "FindAvailableLoadedValue")]
pub fn available_value(
    view: View,
    aliases: &mut AliasAnalysis,
    load: Value,
    max_scan: usize,
) -> Option<Value> {
    let access = view.access(load).filter(|access| access.is_unordered())?;
    let (pointer, ty) = (view.operand(load, 0), view.ty(load));
    let provides = |&earlier: &Value| {
        let is_strong_enough =
            || !access.is_atomic() || view.access(earlier).is_some_and(|access| access.is_atomic());
        provided(view, earlier, pointer, ty)
            .filter(|_| is_strong_enough())
            .map(|value| (earlier, value))
    };
    let (source, value) =
        view.insts_before(load).take(max_scan).find_map(|inst| provides(&inst))?;
    let location = MemoryLocation::of(view, load)?;
    let mut between = view.insts_before(load).take_while(|&inst| inst != source);
    let clobbers =
        |inst| view.may_write_memory(inst) && aliases.mod_ref(view, inst, &location).writes();
    (!between.any(clobbers)).then_some(value)
}

fn provided(view: View, inst: Value, pointer: Value, ty: Type) -> Option<Value> {
    let cx = view.cx;
    let is_same = |other: Value| {
        other == pointer
            || view.op(other) == Op::GetElementPtr
                && view.op(pointer) == Op::GetElementPtr
                && view.operands(other) == view.operands(pointer)
                && view.detail(other) == view.detail(pointer)
    };
    match (view.op(inst), view.operands(inst)) {
        (Op::Load, &[from]) if is_same(from) => converts(cx, view.ty(inst), ty).then_some(inst),
        (Op::Store, &[value, to]) if is_same(to) => {
            if converts(cx, view.ty(value), ty) {
                return Some(value);
            }
            let covers = cx.size_in_bits(ty)? <= cx.size_in_bits(view.ty(value))?;
            (covers && value.is_constant()).then(|| reinterpret_constant(cx, value, 0, ty))?
        }
        (Op::Memset | Op::MemsetInline, &[to, byte, length, _]) => {
            let (start, read) =
                (strip_constant_offsets(view, to), strip_constant_offsets(view, pointer));
            let offset =
                u64::try_from(read.1.checked_sub(start.1)?).ok().filter(|_| start.0 == read.0)?;
            let size = cx.store_size(ty).filter(|size| (1..=64).contains(size))?;
            let bytes = vec![cx.unsigned_value(byte)? as u8; cx.alloc_size(ty)?.min(256) as usize];
            (offset + size <= cx.unsigned_value(length)?)
                .then(|| reinterpret_constant(cx, cx.bytes(bytes.into()), 0, ty))?
        }
        _ => None,
    }
}

/// An integer is never converted to a pointer, since the cast would guess a provenance that the
/// load does not have.
fn converts(cx: &Context, from: Type, to: Type) -> bool {
    let is_number = |ty| cx.scalar_type(ty).is_int() || cx.scalar_type(ty).is_float();
    let is_address = from.is_pointer() && to.is_int() && !cx.is_non_integral_pointer(from);
    from == to
        || (is_address || is_number(from) && is_number(to))
            && from.is_scalable_vector() == to.is_scalable_vector()
            && cx.min_size_in_bits(from) == cx.min_size_in_bits(to)
}
