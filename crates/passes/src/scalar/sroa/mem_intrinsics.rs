//! Cutting a `memset`, `memcpy` or `memmove` along the pieces of an alloca.

use super::bits;
use super::partition::{Home, Piece};
use super::rewrite::Rewriter;
use super::slices::{Kind, Slice};
use std::ops::Range;
use theriac_base::{Flags, Op};
use theriac_ir::{
    Access, Align, Attr, AttrKind, CallAttrs, MetadataKind, Position, Type, Value, View,
};

pub(super) fn stated_alignment(view: View, call: Value, index: usize) -> Align {
    match view.param_attr(call, index, AttrKind::Align) {
        Some(&Attr::Int(_, bytes)) => Align::from_bytes(bytes).unwrap_or(Align::ONE),
        _ => Align::ONE,
    }
}

/// The tag that `!tbaa.struct` gives to the field at exactly these bytes.
fn field_tag(view: View, call: Value, bytes: &Range<u64>) -> Option<theriac_ir::Metadata> {
    let (table, fields) = (&view.cx.metadata, view.attachment(call, MetadataKind::TBAA_STRUCT)?);
    let number = |index| view.cx.unsigned_value(table.tuple_constant(fields, index)?);
    let is_exact = |&at: &usize| {
        number(at) == Some(bytes.start) && number(at + 1) == Some(bytes.end - bytes.start)
    };
    table.tuple_operand(fields, (0..table.tuple(fields)?.len()).step_by(3).find(is_exact)? + 2)
}

impl Rewriter<'_, '_> {
    /// Pointer operand `index` of a call, moved by `offset` bytes.
    fn address(&mut self, call: Value, index: usize, offset: u64) -> (Value, Align) {
        let (base, align) =
            (self.editor.operand(call, index), stated_alignment(self.editor.view(), call, index));
        let pointer =
            self.editor.before(call).byte_offset(Flags::GEP - Flags::NUW, base, offset as i64);
        (pointer, align.at_offset(offset))
    }

    fn copy_alias_metadata(&mut self, part: Value, call: Value, bytes: &Range<u64>) {
        use MetadataKind as K;
        self.editor.copy_attachments(part, call);
        self.editor.retain_attachments(part, |kind| {
            matches!(
                kind,
                K::TBAA | K::ALIAS_SCOPE | K::NOALIAS | K::ACCESS_GROUP | K::PARALLEL_LOOP_ACCESS
            )
        });
        if let Some(tag) = field_tag(self.editor.view(), call, bytes) {
            self.editor.set_attachment(part, K::TBAA, Some(tag));
        }
    }

    /// A call like `call` for only some of its bytes; a `memset` if there is a `fill`.
    fn partial_call(&mut self, call: Value, bytes: Range<u64>, fill: Option<Value>) {
        let cx = self.editor.cx;
        let part = self.editor.duplicate(call);
        let mut attrs = CallAttrs::default();
        for index in 0..if fill.is_some() { 1 } else { 2 } {
            let (pointer, align) = self.address(call, index, bytes.start);
            self.editor.set_operand(part, index, pointer);
            attrs.set_param(index, cx.attr_set(vec![Attr::Int(AttrKind::Align, align.bytes())]));
        }
        if let Some(byte) = fill {
            let is_inline = matches!(self.editor.op(call), Op::MemcpyInline | Op::MemsetInline);
            self.editor.set_op(part, if is_inline { Op::MemsetInline } else { Op::Memset });
            self.editor.set_operand(part, 1, byte);
        }
        let length = self.editor.ty(self.editor.operand(call, 2));
        self.editor.set_operand(part, 2, cx.small_int(length, (bytes.end - bytes.start) as i64));
        self.editor.edit_call_attrs(part, |old| *old = attrs);
        self.copy_alias_metadata(part, call, &bytes);
        self.editor.insert(part, Position::Before(call));
    }

    fn store_out(&mut self, call: Value, bytes: Range<u64>, value: Value) {
        let (pointer, align) = self.address(call, 0, bytes.start);
        let store = self.editor.before(call).store(value, pointer, Access::simple(align));
        self.copy_alias_metadata(store, call, &bytes);
    }

    fn rewrite_register(&mut self, slice: &Slice, piece: Piece, whole: Type) {
        let (call, in_piece, in_call) =
            (slice.user, piece.overlap(slice, piece.begin), piece.overlap(slice, slice.begin));
        let ty = bits::part_type(self.editor.cx, whole, &in_piece);
        let value = match slice.kind {
            Kind::Fill => {
                let byte = self.editor.operand(call, 1);
                bits::repeat_byte(&mut self.editor.before(call), byte, ty)
            }
            Kind::CopyIn => {
                let (pointer, align) = self.address(call, 1, in_call.start);
                let load = self.editor.before(call).load(ty, pointer, Access::simple(align));
                self.copy_alias_metadata(load, call, &in_call);
                load
            }
            _ => {
                let value = self.read(piece, in_piece, call);
                return self.store_out(call, in_call, value);
            }
        };
        self.write(piece, in_piece, value, call);
    }

    /// How many pieces from `first` on are handled by one call.
    fn run_length(&self, first: usize, end: usize) -> usize {
        let home = self.pieces[first].home;
        // It makes no difference whether these bytes are copied or left out.
        let joins = |piece: &&Piece| {
            piece.home == home || matches!(piece.home, Home::Nowhere | Home::Undefined)
        };
        let reach = self.pieces[first..end].iter().take_while(joins).count();
        self.pieces[first..first + reach].iter().rposition(|piece| piece.home == home).unwrap_or(0)
            + 1
    }

    pub(super) fn rewrite_range(&mut self, slice: &Slice) {
        let (call, under) = (slice.user, self.pieces_under(slice));
        let is_out = slice.kind == Kind::CopyOut;
        let can_stay = |piece: &Piece| matches!(piece.home, Home::Memory | Home::Undefined);
        let pieces = &self.pieces[under.clone()];
        if pieces.iter().all(can_stay) && pieces.iter().any(|piece| piece.home == Home::Memory) {
            return;
        }
        let mut index = under.start;
        while index < under.end {
            let piece = self.pieces[index];
            let count = if piece.alloca.is_some() { 1 } else { self.run_length(index, under.end) };
            let last = self.pieces[index + count - 1];
            let bytes =
                piece.overlap(slice, slice.begin).start..last.overlap(slice, slice.begin).end;
            let count = match piece.home {
                Home::Register(ty) => {
                    self.rewrite_register(slice, piece, ty);
                    1
                }
                Home::Memory if count == under.len() => return,
                Home::Memory => {
                    let fill = (slice.kind == Kind::Fill).then(|| self.editor.operand(call, 1));
                    self.partial_call(call, bytes, fill);
                    count
                }
                Home::Filled(byte) if is_out => {
                    self.partial_call(call, bytes, Some(byte));
                    count
                }
                // The destination may hold poison, which undef has to overwrite.
                Home::Undefined if is_out => {
                    self.partial_call(call, bytes, Some(self.editor.cx.undef(Type::I8)));
                    count
                }
                _ => count,
            };
            index += count;
        }
        self.erase_dead(call);
    }
}
