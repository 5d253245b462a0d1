//! Simplifies a copy by what last wrote its source.

use super::transfer::{
    Transfer, build_intrinsic, erase_unused_alloca, length_for, set_common_tags,
};
use super::{Change, MemCpyOpt};
use crate::utils::memory_walk::leaves_undefined;
use theriac_analysis::{Alias, MemoryLocation, repeated_byte, strip_constant_offsets};
use theriac_base::{Flags, Op};
use theriac_ir::{MetadataKind, Type, Value};

impl MemCpyOpt<'_, '_> {
    pub(super) fn visit_memcpy(&mut self, memcpy: Value) -> Change {
        let view = self.editor.view();
        let copy = Transfer::of(view, memcpy)?;
        if copy.dest.size == Some(0) || copy.source.pointer == copy.dest.pointer {
            self.erase(memcpy);
            return Some("copies that do nothing");
        }
        let object = self.aliases.object(view, copy.source.pointer);
        if let Some(id) = object.as_global()
            && let Some(contents) = view.cx.constant_initializer(view.cx.global(id))
        {
            return self.replace_with_fill(copy, repeated_byte(view, contents)?);
        }
        let writer = self.walk().clobber(memcpy, &copy.source);
        writer
            .and_then(|writer| self.use_writer(copy, object, writer))
            .or_else(|| self.merge_allocas(copy))
    }

    fn use_writer(&mut self, copy: Transfer, object: Value, writer: Value) -> Change {
        let view = self.editor.view();
        match view.op(writer) {
            // Erasing the copy could leave poison where it put undef. The `memset` makes no code.
            _ if leaves_undefined(view, writer, object) => {
                let change = self.replace_with_fill(copy, view.cx.undef(Type::I8));
                erase_unused_alloca(self.editor, object);
                change
            }
            Op::Memset if !view.is_volatile(writer) => {
                self.fill_call_slot(copy, writer).or_else(|| {
                    self.offset_of_source(copy, writer)?;
                    self.replace_with_fill(copy, self.editor.operand(writer, 1))
                })
            }
            Op::Memcpy | Op::MemcpyInline => {
                self.fill_call_slot(copy, writer).or_else(|| self.copy_from_original(copy, writer))
            }
            Op::Call => self.fill_call_slot(copy, writer),
            _ => None,
        }
    }

    /// Returns where a copy's source starts in what an intrinsic wrote, if it is all in there.
    fn offset_of_source(&mut self, copy: Transfer, writer: Value) -> Option<u64> {
        let view = self.editor.view();
        // The writer dominates the copy, so a length that both use has one value, unless it is undef.
        let length = view.operand(writer, 2);
        let is_same = view.operand(writer, 0) == copy.source.pointer
            && length == view.operand(copy.write, 2)
            && !view.cx.is_undef(length);
        if is_same { Some(0) } else { self.walk().offset_in(writer, &copy.source) }
    }

    fn replace_with_fill(&mut self, copy: Transfer, byte: Value) -> Change {
        let is_inline = self.editor.op(copy.write) == Op::MemcpyInline;
        (is_inline || self.editor.view().may_introduce_call_to("memset")).then_some(())?;
        let op = if is_inline { Op::MemsetInline } else { Op::Memset };
        let operands = [copy.dest.pointer, byte, self.editor.operand(copy.write, 2)];
        let fill = build_intrinsic(self.editor, copy.write, op, operands, &[copy.dest_align]);
        set_common_tags(self.editor, fill, copy.dest.tags, copy.dest.tags);
        self.erase(copy.write);
        Some("copies turned into memset")
    }

    /// Erases a `memset` of undef, if the memory holds undef already.
    pub(super) fn erase_undefined_fill(&mut self, memset: Value) -> Change {
        let view = self.editor.view();
        view.cx.is_undef(view.operand(memset, 1)).then_some(())?;
        let location = MemoryLocation::destination(view, memset)?;
        self.walk().is_undefined_before(memset, &location).then(|| {
            self.erase(memset);
            "copies that do nothing"
        })
    }

    /// b <- a; c <- b  ->  b <- a; c <- a
    fn copy_from_original(&mut self, copy: Transfer, writer: Value) -> Change {
        let earlier = Transfer::of(self.editor.view(), writer)?;
        let offset = self.offset_of_source(copy, writer)?;
        let size = copy.source.size.map(|size| offset + size);
        let original = MemoryLocation { size, ..earlier.source };
        let is_stale = earlier.source.pointer == earlier.dest.pointer
            || self.walk().is_written_between(writer, copy.write, &original);
        (!is_stale).then_some(())?;
        let view = self.editor.view();
        let (from, to) = (original.pointer, copy.dest.pointer);
        let ((base, start), target) =
            (strip_constant_offsets(view, from), strip_constant_offsets(view, to));
        if (base, start.wrapping_add(offset as i64)) == target {
            self.erase(copy.write);
            return Some("copies that do nothing");
        }
        let op = match view.op(copy.write) {
            op if !self.aliases.mod_ref(view, copy.write, &original).writes() => op,
            Op::Memcpy if view.may_introduce_call_to("memmove") => Op::Memmove,
            _ => return None,
        };
        let length = view.operand(copy.write, 2);
        let flags = Flags::INBOUNDS | Flags::NUSW;
        let from = self.editor.before(copy.write).byte_offset(flags, from, offset as i64);
        let aligns = [copy.dest_align, earlier.source_align.at_offset(offset)];
        let direct = build_intrinsic(self.editor, copy.write, op, [to, from, length], &aligns);
        set_common_tags(self.editor, direct, copy.dest.tags, earlier.source.tags);
        let assignment = self.editor.attachment(copy.write, MetadataKind::DI_ASSIGN_ID);
        self.editor.set_attachment(direct, MetadataKind::DI_ASSIGN_ID, assignment);
        self.erase(copy.write);
        Some("copies forwarded")
    }

    pub(super) fn visit_memmove(&mut self, memmove: Value) -> Change {
        let view = self.editor.view();
        let copy = Transfer::of(view, memmove)?;
        if !self.aliases.mod_ref(view, memmove, &copy.source).writes() {
            self.editor.set_op(memmove, Op::Memcpy);
            return self.visit_memcpy(memmove).or(Some("memmoves turned into memcpy"));
        }
        // A move within what one `memset` filled changes nothing.
        let mut walk = self.walk();
        let fill = walk.clobber(memmove, &copy.source)?;
        let is_within = walk.view.op(fill) == Op::Memset
            && !walk.view.is_volatile(fill)
            && walk.offset_in(fill, &copy.source).is_some()
            && walk.offset_in(fill, &copy.dest).is_some()
            && !walk.is_written_between(fill, memmove, &copy.dest);
        is_within.then(|| {
            self.erase(memmove);
            "copies that do nothing"
        })
    }

    pub(super) fn visit_store(&mut self, store: Value) -> Change {
        let copy = Transfer::of(self.editor.view(), store)?;
        if let Some(change) = self.merge_aggregate_accesses(copy) {
            return Some(change);
        }
        let writer = self.walk().clobber(copy.read, &copy.source);
        let call = writer.filter(|&writer| self.editor.op(writer) == Op::Call);
        call.and_then(|call| self.fill_call_slot(copy, call)).or_else(|| self.merge_allocas(copy))
    }

    /// Turns a load and a store of an aggregate into an intrinsic, at the place of either.
    fn merge_aggregate_accesses(&mut self, copy: Transfer) -> Change {
        let view = self.editor.view();
        let (ty, size) = (view.ty(copy.read), copy.source.size?);
        // A collector must see each pointer that is in flight.
        let may_be_collected =
            view.header().gc.is_some() || view.cx.layout().has_non_integral_pointers();
        (ty.is_aggregate() && !may_be_collected).then_some(())?;
        let is_apart = self.aliases.alias(view, &copy.source, &copy.dest) == Alias::No
            || self.aliases.is_constant_memory(view, &copy.source);
        let op = if is_apart { Op::Memcpy } else { Op::Memmove };
        view.may_introduce_call_to(op.name()).then_some(())?;
        let operands =
            [copy.dest.pointer, copy.source.pointer, length_for(view, copy.dest.pointer, size)];
        let place = match self.walk().is_written_between(copy.read, copy.write, &copy.source) {
            false => copy.write,
            true => self.may_write_at_read(copy).then_some(copy.read)?,
        };
        let aligns = [copy.dest_align, copy.source_align];
        build_intrinsic(self.editor, place, op, operands, &aligns);
        self.erase(copy.write);
        Some("aggregate loads and stores turned into copies")
    }

    /// Returns whether the store of a pair may move up to its load.
    fn may_write_at_read(&mut self, copy: Transfer) -> bool {
        let view = self.editor.view();
        let mut between =
            view.insts_after(copy.read).take_while(|&inst| inst != copy.write).enumerate();
        self.tree.is_available(&view, copy.dest.pointer, copy.read)
            && between.all(|(index, inst)| {
                index < super::call_slot::MAX_DISTANCE
                    && view.always_continues(inst)
                    && self.aliases.mod_ref(view, inst, &copy.dest) == theriac_ir::ModRef::NONE
            })
    }
}
