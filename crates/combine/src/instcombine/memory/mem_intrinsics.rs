//! Simplifies `memcpy`, `memmove` and `memset`.
//!
//! A small copy does not become an integer load and store, as it does in LLVM: one poison byte
//! would spread to the others, and a pointer would lose its provenance.

use rustc_hash::FxHashMap;
use theriac_analysis::{is_read_only_object, load_from_constant, underlying_object};
use theriac_base::{ApInt, Op};
use theriac_ir::{
    Access, Align, Attr, AttrKind, AttrSet, CallSite, Context, Detail, MetadataKind, Type, Value,
    View,
};

use crate::instcombine::Combiner;

fn is_copy(op: Op) -> bool {
    matches!(op, Op::Memcpy | Op::MemcpyInline | Op::Memmove)
}

pub(crate) fn param_alignment(view: View, call: Value, index: usize) -> Align {
    match view.param_attr(call, index, AttrKind::Align) {
        Some(&Attr::Int(_, bytes)) => Align::from_bytes(bytes).unwrap_or(Align::ONE),
        _ => Align::ONE,
    }
}

/// Erases a call that writes nothing, or that cannot change memory.
pub(crate) fn useless(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let &[to, from, length, volatile] = view.operands(inst) else { return None };
    let changes_nothing = || {
        to == from
            || !is_copy(view.op(inst)) && cx.is_poison(from)
            || is_read_only_object(view, underlying_object(view, to))
    };
    (cx.is_zero(length) || volatile == Value::FALSE && changes_nothing())
        .then(|| c.editor.erase(inst))?;
    Some(inst)
}

/// Erases a `mem*.element.unordered.atomic` of no bytes, or that copies memory onto itself.
pub(crate) fn useless_atomic(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let name = view.other_intrinsic_name(inst)?.strip_prefix(b"mem")?;
    let kind = name.iter().position(|&byte| byte == b'.')?;
    let &[to, from, length, _] = view.call_arguments(inst) else { return None };
    (name[kind..].starts_with(b".element.unordered.atomic")
        && (c.cx.is_zero(length) || to == from))
        .then(|| c.editor.erase(inst))?;
    Some(inst)
}

/// `memmove -> memcpy` where the source is constant, since the destination cannot overlap it.
pub(crate) fn move_from_constant(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let is_disjoint = !view.is_volatile(inst)
        && is_read_only_object(view, underlying_object(view, view.operand(inst, 1)));
    is_disjoint.then(|| c.editor.set_op(inst, Op::Memcpy))?;
    Some(inst)
}

/// Turns a write of 1, 2, 4 or 8 bytes whose value is available into one store.
pub(crate) fn to_store(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let &[to, from, length, volatile] = view.operands(inst) else { return None };
    let size = cx.unsigned_value(length).filter(|&size| size.is_power_of_two() && size <= 8)?;
    let ty = Type::int(8 * size as u32);
    let value = match is_copy(view.op(inst)) {
        false if size == 1 => from,
        false => cx.int(
            ty,
            &ApInt::from_u64(
                8 * size as u32,
                cx.unsigned_value(from)?.wrapping_mul(u64::MAX / 255),
            ),
        ),
        true if volatile != Value::FALSE => return None,
        true if from.is_constant() => {
            load_from_constant(cx, from, ty).filter(|&value| cx.int_value(value).is_some())?
        }
        true => just_stored(view, inst, from, size)?,
    };
    let access = Access {
        volatile: volatile != Value::FALSE,
        ..Access::simple(param_alignment(view, inst, 0))
    };
    let store = c.editor.before(inst).store(value, to, access);
    c.editor.copy_attachments(store, inst);
    c.editor.retain_attachments(store, |kind| {
        matches!(
            kind,
            MetadataKind::ALIAS_SCOPE | MetadataKind::NOALIAS | MetadataKind::DI_ASSIGN_ID
        )
    });
    c.editor.erase(inst);
    Some(inst)
}

/// The scalar of `size` bytes that the last write before `inst` stored at `pointer`.
fn just_stored(view: View, inst: Value, pointer: Value, size: u64) -> Option<Value> {
    let store = view.insts_before(inst).take(8).find(|&earlier| view.may_write_memory(earlier))?;
    let [value, _] = view.matches(store, Op::Store).filter(|&[_, to]| to == pointer)?;
    let ty = view.ty(value);
    (!ty.is_aggregate() && view.cx.size_in_bits(ty) == Some(8 * size)).then_some(value)
}

/// What is known of a pointer that is copied to or from: its alignment, how many bytes it has, and
/// whether that rules out null.
type Extent = (u64, Option<u64>, bool);

/// A cache of the call sites that [`annotate`] has made, since interning attributes again is slow.
#[derive(Default)]
pub(crate) struct AnnotatedSites(FxHashMap<(Detail, [Option<Extent>; 2]), Detail>);

/// Adds the known `align` to the pointers, and `nonnull` and `dereferenceable` if the length is not
/// zero.
pub(crate) fn annotate(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, q) = (c.cx, c.view(), c.query());
    let (before, length) = (view.detail(inst), view.operand(inst, 2));
    let size = cx.unsigned_value(length);
    let is_accessed = !view.is_volatile(inst) && (size.is_some() || q.is_non_zero(length));
    let extent = |index: usize| {
        let pointer = view.operand(inst, index);
        let bytes = is_accessed.then(|| size.unwrap_or(1));
        (q.known_alignment(pointer).bytes(), bytes, !view.null_is_valid(view.ty(pointer)))
    };
    let extents = [Some(extent(0)), is_copy(view.op(inst)).then(|| extent(1))];
    let after = *c.scratch.annotated_sites.0.entry((before, extents)).or_insert_with(|| {
        let Detail::Call(site) = before else { return before };
        let site = cx.call_site(site);
        let mut attrs = cx.call_attrs(site.attributes).clone();
        for (index, extent) in extents.into_iter().flatten().enumerate() {
            attrs.set_param(index, with_extent(cx, attrs.param(index), extent));
        }
        let attributes = cx.attr_list(attrs);
        Detail::Call(cx.intern_call_site(CallSite { attributes, ..site.clone() }))
    });
    (after != before).then(|| c.editor.set_detail(inst, after)).map(|()| inst)
}

fn with_extent(cx: &Context, set: AttrSet, (align, bytes, is_non_null): Extent) -> AttrSet {
    let old = cx.attrs(set);
    let mut all = old.all().to_vec();
    if old.int(AttrKind::Align) < Some(align) {
        all.push(Attr::Int(AttrKind::Align, align));
    }
    if let Some(bytes) = bytes {
        all.push(Attr::Flag(AttrKind::NoUndef));
        all.extend(is_non_null.then_some(Attr::Flag(AttrKind::NonNull)));
        if old.int(AttrKind::Dereferenceable) < Some(bytes) {
            all.push(Attr::Int(AttrKind::Dereferenceable, bytes));
        }
    }
    cx.attr_set(all)
}
