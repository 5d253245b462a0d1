//! The object that a pointer points into, and its size.

use crate::Definition;
use theriac_base::{Flags, Op};
use theriac_ir::{
    Attr, AttrKind, Context, Detail, Global, GlobalKind, Linkage, MetadataKind, Type, UnnamedAddr,
    Value, View,
};

const MAX_STEPS: usize = 16;

/// Returns the argument that a call is declared to return.
pub fn returned_argument(view: View, call: Value) -> Option<Value> {
    let index = view.first_param_with(call, AttrKind::Returned)?;
    view.call_arguments(call).get(index).copied()
}

/// Returns the pointer that this one is computed from in one step.
#[inline]
pub(crate) fn derived_from(view: View, pointer: Value) -> Option<Value> {
    let definition = Definition::of(view, pointer);
    let source = match definition.op {
        Op::GetElementPtr | Op::BitCast | Op::AddrSpaceCast | Op::PtrMask => definition.operands[0],
        Op::Call | Op::Invoke => returned_argument(view, pointer)?,
        Op::Phi if definition.operands.len() == 1 => definition.operands[0],
        Op::NotLocal => aliasee(view.cx, pointer)?,
        _ => return None,
    };
    view.ty(source).is_pointer().then_some(source)
}

fn aliasee(cx: &Context, value: Value) -> Option<Value> {
    cx.definitive_aliasee(cx.global(value.as_global()?))
}

/// Strips offsets and casts from a pointer. The result may still be a phi or a select.
#[doc(alias = "getUnderlyingObject")]
pub fn underlying_object(view: View, pointer: Value) -> Value {
    let chain = std::iter::successors(Some(pointer), |&pointer| derived_from(view, pointer));
    chain.take(MAX_STEPS).last().unwrap_or(pointer)
}

/// Returns the offset in bytes that a `getelementptr` adds, if it is constant.
#[inline]
pub fn constant_offset(cx: &Context, gep: Definition) -> Option<i64> {
    let Detail::Gep(source) = gep.detail else { return None };
    if let (Type::I8, &[_, index]) = (source, gep.operands) {
        return cx.signed_value(index);
    }
    let indices = &gep.operands[1..];
    let is_number = |&index: &Value| cx.signed_value(index).is_some();
    indices.iter().all(is_number).then(|| cx.gep_offsets(source, indices))?.map(|sum| sum.constant)
}

/// Sign-extends an offset from the index width of a pointer type. Returns `None` if that is over 64
/// bits.
#[inline]
pub(crate) fn wrap_offset(cx: &Context, pointer: Type, offset: i64) -> Option<i64> {
    let unused = 64u32.checked_sub(cx.layout().pointer(pointer.address_space()?).index_bits)?;
    Some(offset << unused >> unused)
}

fn strip<'a>(
    cx: &Context,
    (mut pointer, ty): (Value, Type),
    required: Flags,
    definition_of: impl Fn(Value) -> Definition<'a>,
) -> (Value, i64) {
    let mut offset = 0i64;
    for _ in 0..MAX_STEPS {
        let definition = definition_of(pointer);
        if definition.op == Op::GetElementPtr
            && definition.flags.contains(required)
            && let Some(step) = constant_offset(cx, definition)
            && let Some(sum) = wrap_offset(cx, ty, offset.wrapping_add(step))
        {
            (pointer, offset) = (definition.operands[0], sum);
        } else if let Some(aliasee) = aliasee(cx, pointer) {
            pointer = aliasee;
        } else {
            break;
        }
    }
    (pointer, offset)
}

/// Splits a pointer into a base of the same type and a wrapping offset in bytes.
#[doc(alias = "stripAndAccumulateConstantOffsets")]
pub fn strip_constant_offsets(view: View, pointer: Value) -> (Value, i64) {
    strip(view.cx, (pointer, view.ty(pointer)), Flags::NONE, |value| Definition::of(view, value))
}

/// Works like [`strip_constant_offsets`], but only through `inbounds` steps.
pub fn strip_inbounds_offsets(view: View, pointer: Value) -> (Value, i64) {
    strip(view.cx, (pointer, view.ty(pointer)), Flags::INBOUNDS, |value| {
        Definition::of(view, value)
    })
}

pub(crate) fn strip_constant_pointer(cx: &Context, pointer: Value) -> (Value, i64) {
    let definition_of = |value| Definition::of_constant(cx, value);
    strip(cx, (pointer, cx.constant_type(pointer)), Flags::NONE, definition_of)
}

/// Returns the size that a variable is declared with. Its definition may be larger.
pub(crate) fn global_size(cx: &Context, global: &Global) -> Option<u64> {
    global.as_variable().and_then(|_| cx.alloc_size(global.value_type))
}

/// Returns whether a global is certainly an object in memory, and not a missing or absolute symbol.
pub(crate) fn has_address(global: &Global) -> bool {
    matches!(global.kind, GlobalKind::Variable(_) | GlobalKind::Function(_))
        && global.linkage != Linkage::ExternWeak
        && global.attachments.iter().all(|found| found.kind != MetadataKind::ABSOLUTE_SYMBOL)
}

/// Returns whether no other global can have this one's address.
pub(crate) fn is_distinct_global(cx: &Context, global: &Global) -> bool {
    let takes_room =
        global.as_function().is_some() || global_size(cx, global).is_some_and(|size| size > 0);
    takes_room
        && has_address(global)
        && !cx.is_interposable(global)
        && global.unnamed_addr != Some(UnnamedAddr::Global)
}

/// Returns the exact size of the allocation that starts at `object`.
#[doc(alias = "getObjectSize")]
pub fn object_size(view: View, object: Value) -> Option<u64> {
    let cx = view.cx;
    if let Some(id) = object.as_global() {
        let global = cx.global(id);
        return global_size(cx, global).filter(|_| cx.has_known_size(global));
    }
    match (view.op(object), view.detail(object)) {
        (_, Detail::Alloca { ty, .. }) => {
            cx.alloc_size(ty)?.checked_mul(cx.unsigned_value(view.operand(object, 0))?)
        }
        (Op::Argument, _) => cx.alloc_size(view.argument_attrs(object)?.ty(AttrKind::ByVal)?),
        (Op::Call | Op::Invoke, _) => {
            let &Attr::Int(_, positions) = view.call_attr(object, AttrKind::AllocSize)? else {
                return None;
            };
            let argument =
                |index: u32| cx.unsigned_value(*view.call_arguments(object).get(index as usize)?);
            let count = if positions as u32 == u32::MAX { 1 } else { argument(positions as u32)? };
            argument((positions >> 32) as u32)?.checked_mul(count)
        }
        _ => None,
    }
}

pub fn is_noalias_call(view: View, value: Value) -> bool {
    view.op(value).has_callee() && view.result_attr(value, AttrKind::NoAlias).is_some()
}

/// Returns whether `value` is an object that only pointers derived from it can access until it is
/// captured.
#[doc(alias = "isIdentifiedFunctionLocal")]
pub fn is_local_object(view: View, value: Value) -> bool {
    match view.argument_attrs(value) {
        Some(attrs) => attrs.has(AttrKind::NoAlias) || attrs.has(AttrKind::ByVal),
        None => view.op(value) == Op::Alloca || is_noalias_call(view, value),
    }
}

/// Returns whether `value` is an identified object, which overlaps no other identified object.
#[doc(alias = "isIdentifiedObject")]
pub fn is_identified_object(view: View, value: Value) -> bool {
    match value.as_global() {
        Some(id) => {
            matches!(view.cx.global(id).kind, GlobalKind::Variable(_) | GlobalKind::Function(_))
        }
        None => is_local_object(view, value),
    }
}

/// Returns whether nothing may write to this object while the function runs.
pub fn is_read_only_object(view: View, object: Value) -> bool {
    if let Some(attrs) = view.argument_attrs(object) {
        return attrs.has(AttrKind::NoAlias) && attrs.has(AttrKind::ReadOnly);
    }
    let variable = object.as_global().and_then(|id| view.cx.global(id).as_variable());
    variable.is_some_and(|variable| variable.is_constant)
}
