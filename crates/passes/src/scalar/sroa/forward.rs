//! Copying from where an alloca's bytes came from, so that they need not pass through the alloca.

use super::Queue;
use super::mem_intrinsics::stated_alignment;
use super::slices::{Kind, Slice, Slices};
use smallvec::SmallVec;
use theriac_analysis::{strip_constant_offsets, underlying_object};
use theriac_base::{Flags, Op};
use theriac_ir::{Attr, AttrKind, CallAttrs, Editor, Position, Value, View};

/// How far before a copy out of an alloca the copy into it is looked for.
const MAX_SCAN: usize = 24;

/// Whether two objects are certainly apart, because one is an alloca.
fn are_apart(view: View, first: Value, second: Value) -> bool {
    let is_known = |object: Value| {
        matches!(view.op(object), Op::Alloca | Op::Argument) || object.as_global().is_some()
    };
    first != second
        && is_known(first)
        && is_known(second)
        && (view.op(first) == Op::Alloca || view.op(second) == Op::Alloca)
}

/// The object that a plain write, or a lifetime marker, changes.
fn written_object(view: View, inst: Value) -> Option<Value> {
    let pointer = match view.op(inst) {
        Op::Store if view.access(inst)?.is_simple() => view.operand(inst, 1),
        Op::Memcpy | Op::Memmove | Op::Memset | Op::LifetimeStart | Op::LifetimeEnd => {
            view.operand(inst, 0)
        }
        _ => return None,
    };
    Some(underlying_object(view, pointer))
}

struct Origin {
    copy_in: Value,
    /// Where the bytes are in its source.
    offset: u64,
    /// The ends of the source's lifetime, which must now wait for the copy out.
    ends: SmallVec<[Value; 1]>,
}

fn origin_of(view: View, alloca: Value, slices: &Slices, out: &Slice) -> Option<Origin> {
    let mut writes = SmallVec::<[(Value, Value); 8]>::new();
    let may_matter = |&inst: &Value| {
        view.may_write_memory(inst) && !matches!(view.op(inst), Op::Assume | Op::NoAliasScopeDecl)
    };
    let mut earlier = view.insts_before(out.user).take(MAX_SCAN).filter(may_matter);
    let copy_in = loop {
        let inst = earlier.next()?;
        match written_object(view, inst)? {
            object if object == alloca => break inst,
            object => writes.push((inst, object)),
        }
    };
    let [to, from, length, Value::FALSE] = *view.operands(copy_in) else { return None };
    let (base, begin) = strip_constant_offsets(view, to);
    let offset = out.begin.checked_sub(u64::try_from(begin).ok()?)?;
    if view.op(copy_in) == Op::Memset
        || base != alloca
        || slices.is_derived(from)
        || offset + (out.end - out.begin) > view.cx.unsigned_value(length)?
    {
        return None;
    }
    let source = underlying_object(view, from);
    let mut ends = SmallVec::new();
    for (inst, object) in writes {
        if object == source && view.op(inst) == Op::LifetimeEnd {
            ends.push(inst);
        } else if !are_apart(view, object, source) || !are_apart(view, object, alloca) {
            return None;
        }
    }
    Some(Origin { copy_in, offset, ends })
}

/// Returns true if any copy out of the alloca now reads other memory.
pub(super) fn bypass_alloca(
    editor: &mut Editor,
    alloca: Value,
    slices: &Slices,
    queue: &mut Queue,
) -> bool {
    let (cx, version) = (editor.cx, editor.version());
    if !slices.ranges.iter().any(|slice| slice.kind == Kind::CopyIn) {
        return false;
    }
    for out in slices.ranges.iter().filter(|slice| slice.kind == Kind::CopyOut) {
        let (view, copy) = (editor.view(), out.user);
        let origin =
            origin_of(view, alloca, slices, out).filter(|_| view.op(copy) != Op::MemcpyInline);
        let Some(Origin { copy_in, offset, ends }) = origin else { continue };
        let (to, from) = (view.operand(copy, 0), view.operand(copy_in, 1));
        let is_apart = are_apart(view, underlying_object(view, to), underlying_object(view, from));
        let aligns =
            [stated_alignment(view, copy, 0), stated_alignment(view, copy_in, 1).at_offset(offset)];
        let params =
            aligns.map(|align| cx.attr_set(vec![Attr::Int(AttrKind::Align, align.bytes())])).into();
        let from = editor.before(copy).byte_offset(Flags::GEP - Flags::NUW, from, offset as i64);
        editor.set_operand(copy, 1, from);
        editor.set_op(copy, if is_apart { Op::Memcpy } else { Op::Memmove });
        editor.edit_call_attrs(copy, |attrs| *attrs = CallAttrs { params, ..CallAttrs::default() });
        editor.set_attachments(copy, &[]);
        ends.into_iter().for_each(|end| editor.insert(end, Position::After(copy)));
        queue.push_object_of(editor.view(), from);
    }
    editor.version() != version
}
