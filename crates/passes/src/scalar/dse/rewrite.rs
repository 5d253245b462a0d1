//! Makes a write smaller, or folds it into an earlier instruction.

use super::{Change, Dse};
use std::ops::Range;
use theriac_analysis::{MemoryLocation, library_name};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Align, Attr, AttrKind, Block, MetadataKind, ModRef, Value, View};

/// Cutting an intrinsic at a finer grain would only make its code longer.
const GRAIN: u64 = 8;
const MAX_DISTANCE: usize = 32;

impl Dse<'_, '_> {
    /// Cuts a memory intrinsic of `size` bytes down to those that are needed.
    pub(super) fn shorten(&mut self, inst: Value, size: u64, needed: Range<u64>) -> Change {
        let (view, cx) = (self.editor.view(), self.editor.cx);
        let grain = match view.param_attr(inst, 0, AttrKind::Align) {
            Some(&Attr::Int(_, bytes)) => bytes.max(GRAIN),
            _ => GRAIN,
        };
        let start = needed.start / grain * grain;
        let end = needed.end.checked_next_multiple_of(grain)?.min(size);
        (end - start < size).then_some(())?;
        let pointers = if MemoryLocation::source(view, inst).is_some() { 0..2 } else { 0..1 };
        let length = cx.small_int(view.ty(view.operand(inst, 2)), i64::try_from(end - start).ok()?);
        let offset = i64::try_from(start).ok()?;
        self.editor.set_operand(inst, 2, length);
        for index in pointers.filter(|_| offset > 0) {
            let (old, flags) = (self.editor.operand(inst, index), Flags::INBOUNDS | Flags::NUSW);
            let new = self.editor.before(inst).byte_offset(flags, old, offset);
            self.editor.set_operand(inst, index, new);
            self.editor.edit_call_attrs(inst, |attrs| {
                let align =
                    cx.attrs(attrs.param(index)).int(AttrKind::Align).and_then(Align::from_bytes);
                let align =
                    align.map(|align| Attr::Int(AttrKind::Align, align.at_offset(start).bytes()));
                attrs.set_param(index, cx.attr_set(align.into_iter().collect()));
            });
        }
        self.editor.retain_attachments(inst, |kind| kind != MetadataKind::TBAA_STRUCT);
        Some("memory intrinsics shortened")
    }

    /// Moves a constant into the wider constant that an earlier store writes around it.
    pub(super) fn merge_into_earlier_store(&mut self, store: Value) -> Change {
        let mut walk = self.walk();
        let view = walk.view;
        let (part, part_bits) = stored_bits(view, store)?;
        let location = &MemoryLocation::of(view, store)?;
        let around = |earlier| {
            let whole = stored_bits(view, earlier).filter(|whole| whole.1 > part_bits)?;
            Some((earlier, whole, 8 * walk.offset_in(earlier, location)? as u32))
        };
        let (earlier, (whole, whole_bits), offset) =
            view.insts_before(store).take(MAX_DISTANCE).find_map(around)?;
        let is_passable = |inst| {
            view.always_continues(inst)
                && walk.aliases.mod_ref(view, inst, location) == ModRef::NONE
        };
        view.insts_before(store)
            .take_while(|&inst| inst != earlier)
            .all(is_passable)
            .then_some(())?;
        let shift =
            if view.cx.layout().big_endian { whole_bits - part_bits - offset } else { offset };
        let merged = whole & !((u128::MAX >> (128 - part_bits)) << shift) | part << shift;
        let merged = view.cx.scalar_int(&theriac_base::ApInt::from_u128(whole_bits, merged));
        self.editor.set_operand(earlier, 0, merged);
        let tags = [
            MetadataKind::TBAA,
            MetadataKind::ALIAS_SCOPE,
            MetadataKind::NOALIAS,
            MetadataKind::INVARIANT_GROUP,
        ];
        self.editor.retain_attachments(earlier, |kind| !tags.contains(&kind));
        self.erase(store);
        Some("constant stores merged")
    }

    /// p = malloc(n); memset(p, 0, n)  ->  p = calloc(1, n)
    pub(super) fn fold_into_calloc(&mut self, memset: Value) -> Change {
        let (view, cx) = (self.editor.view(), self.editor.cx);
        let [malloc, byte, length, _] = view.matches(memset, Op::Memset)?;
        let is_candidate = view.op(malloc) == Op::Call
            && cx.is_zero(byte)
            && library_name(view, malloc) == Some("malloc")
            && view.operand(malloc, 0) == length
            && view.may_speculate_accesses()
            && follows_allocation(view, malloc, view.block_of(memset)?);
        is_candidate.then_some(())?;
        let size_type = view.ty(length);
        let ty = cx.function_type(view.ty(malloc), &[size_type; 2], false);
        let (callee, site) = view.library_callee("calloc", ty)?;
        let location = MemoryLocation::new(malloc, None);
        (!self.walk().is_written_between(malloc, memset, &location)).then_some(())?;
        let arguments = [cx.small_int(size_type, 1), length];
        let calloc = self.editor.before(malloc).call_with(site, callee, &arguments);
        self.editor.edit_call_attrs(calloc, |attrs| {
            attrs.result = cx.with_attr(attrs.result, Attr::Flag(AttrKind::NoAlias));
        });
        self.editor.erase(memset);
        self.editor.replace(malloc, calloc);
        Some("callocs formed")
    }
}

/// Returns the value and the width of a simple store of a constant of whole bytes.
fn stored_bits(view: View, store: Value) -> Option<(u128, u32)> {
    let [value, _] = view.matches(store, Op::Store)?;
    let bits = view.cx.int_value(value)?;
    let is_plain = view.access(store)?.is_simple() && bits.width() % 8 == 0 && bits.width() <= 128;
    is_plain.then(|| (bits.low_u128(), bits.width()))
}

/// Returns whether `block` runs whenever the allocation succeeds, so that zeroing is not wasted.
fn follows_allocation(view: View, malloc: Value, block: Block) -> bool {
    let if_allocated = |home| {
        let [condition, if_true, if_false] = view.matches(view.terminator(home), Op::CondBr)?;
        let [pointer, null] = view.matches(condition, Op::ICmp)?;
        (pointer == malloc && view.cx.is_zero(null)).then_some(())?;
        match view.int_predicate(condition)? {
            IntPredicate::Eq => if_false.as_block(),
            IntPredicate::Ne => if_true.as_block(),
            _ => None,
        }
    };
    view.block_of(malloc).is_some_and(|home| home == block || if_allocated(home) == Some(block))
}
