//! Merges neighbouring stores of one repeated byte into a `memset`.

use super::transfer::{build_intrinsic, length_for, param_align};
use smallvec::SmallVec;
use theriac_analysis::{repeated_byte, strip_constant_offsets};
use theriac_base::Op;
use theriac_ir::{Align, Editor, MetadataKind, ModRef, Value, View};

/// A run is worth a `memset` from this many stores or bytes on.
const MIN_STORES: usize = 4;
const MIN_BYTES: i64 = 16;

/// A store or a `memset` that writes `byte` to `base[start..end]`.
#[derive(Clone, Copy)]
struct Fill {
    inst: Value,
    pointer: Value,
    align: Align,
    byte: Value,
    base: Value,
    start: i64,
    end: i64,
}

impl Fill {
    fn of(view: View, inst: Value) -> Option<Fill> {
        let (pointer, byte, size, align) = match (view.op(inst), view.operands(inst)) {
            (Op::Store, &[value, pointer]) => {
                let byte = repeated_byte(view, value)?;
                let access = view.access(inst).filter(|access| access.is_simple())?;
                view.attachment(inst, MetadataKind::NONTEMPORAL).is_none().then_some(())?;
                (pointer, byte, view.cx.store_size(view.ty(value))?, access.align)
            }
            (Op::Memset, &[pointer, byte, length, Value::FALSE]) => {
                (pointer, byte, view.cx.unsigned_value(length)?, param_align(view, inst, 0))
            }
            _ => return None,
        };
        let (base, start) = strip_constant_offsets(view, pointer);
        let end = start.checked_add_unsigned(size).filter(|_| size > 0)?;
        Some(Fill { inst, pointer, align, byte, base, start, end })
    }
}

/// Returns how many it formed.
pub(super) fn form_all(editor: &mut Editor) -> usize {
    let mut formed = 0;
    let mut run = SmallVec::<[Fill; 16]>::new();
    let mut block = Some(editor.entry());
    while let Some(current) = block {
        let mut next = editor.first_inst(current);
        while let Some(inst) = next {
            let view = editor.view();
            next = view.next_inst(inst);
            let fill = Fill::of(view, inst);
            let goes_on = match (run.first(), fill) {
                (None, _) => true,
                (Some(first), Some(fill)) => (first.base, first.byte) == (fill.base, fill.byte),
                _ => next.is_some() && is_transparent(view, inst),
            };
            if !goes_on {
                formed += merge(editor, &mut run);
                run.clear();
            }
            run.extend(fill);
        }
        block = editor.next_block(current);
    }
    formed
}

/// Returns whether a store may move down past `inst`.
fn is_transparent(view: View, inst: Value) -> bool {
    matches!(view.op(inst), Op::Assume | Op::NoAliasScopeDecl)
        || view.memory_access(inst) == ModRef::NONE && view.always_continues(inst)
}

/// Replaces the fills that touch each other by a `memset` where the last of them is.
fn merge(editor: &mut Editor, run: &mut [Fill]) -> usize {
    run.sort_by_key(|fill| fill.start);
    let (mut formed, mut rest) = (0, &*run);
    while let Some(&first) = rest.first() {
        let mut end = first.end;
        let touches = |fill: &&Fill| {
            let touches = fill.start <= end;
            end = if touches { end.max(fill.end) } else { end };
            touches
        };
        let group;
        (group, rest) = rest.split_at(rest.iter().take_while(touches).count());
        let (view, Some(size)) = (editor.view(), end.checked_sub(first.start)) else { continue };
        if !is_worthwhile(view, group, size) || !view.may_introduce_call_to("memset") {
            continue;
        }
        let later = |a, b| if view.comes_before(a, b) { b } else { a };
        let last = group.iter().map(|fill| fill.inst).fold(first.inst, later);
        let operands = [first.pointer, first.byte, length_for(view, first.pointer, size as u64)];
        build_intrinsic(editor, last, Op::Memset, operands, &[first.align]);
        for fill in group {
            editor.erase(fill.inst);
            editor.erase_if_dead(fill.pointer);
        }
        formed += 1;
    }
    formed
}

fn is_worthwhile(view: View, group: &[Fill], size: i64) -> bool {
    let is_memset = |fill: &Fill| view.op(fill.inst) == Op::Memset;
    match group {
        [only] => !is_memset(only) && view.ty(view.operand(only.inst, 0)).is_aggregate(),
        _ if group.len() >= MIN_STORES || size >= MIN_BYTES || group.iter().any(is_memset) => true,
        // Three stores are worth it if one register covers them.
        _ => group.len() == 3 && matches!(size, 4 | 8),
    }
}
