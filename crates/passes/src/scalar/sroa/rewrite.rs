//! Moving an alloca's loads and stores to the allocas of its pieces.

use super::partition::{Home, Piece};
use super::slices::{Kind, Slice, Slices};
use super::{Queue, bits};
use crate::scalar::mem2reg::{Declaration, drop_assumed_use};
use smallvec::SmallVec;
use std::ops::Range;
use theriac_base::{Flags, Op};
use theriac_ir::{Access, Align, Editor, MetadataKind, Type, Use, Value, View};

/// The access for the allocas of pieces. They are about to be promoted, so any will do.
const PIECE_ACCESS: Access = Access::simple(Align::ONE);

pub(super) struct Rewriter<'r, 'a> {
    pub editor: &'r mut Editor<'a>,
    pub alloca: Value,
    pub slices: &'r Slices,
    pub pieces: &'r mut [Piece],
    pub queue: &'r mut Queue,
}

impl Piece {
    fn register(&self) -> (Value, Type) {
        match (self.alloca, self.home) {
            (Some(alloca), Home::Register(ty)) => (alloca, ty),
            _ => unreachable!("the piece is a register"),
        }
    }

    /// Whether a load or store needs only a new address to access this register.
    fn is_exactly(&self, slice: &Slice, view: View) -> bool {
        let is_store = matches!(slice.kind, Kind::Store(_));
        let data = if is_store { view.operand(slice.user, 0) } else { slice.user };
        (self.begin, self.end) == (slice.begin, slice.end)
            && self.home == Home::Register(view.ty(data))
            && slice.ty() == Some(view.ty(data))
    }

    /// The bytes that it shares with a slice, counted from `origin`.
    pub(super) fn overlap(&self, slice: &Slice, origin: u64) -> Range<u64> {
        self.begin.max(slice.begin) - origin..self.end.min(slice.end) - origin
    }
}

impl Rewriter<'_, '_> {
    /// Appends the pieces' allocas to `ready`.
    pub fn run(mut self, ready: &mut Vec<Value>) {
        let first = ready.len();
        self.create_allocas(ready);
        if ready.len() > first {
            self.copy_lifetime_starts(&ready[first..]);
        }
        let slices = self.slices;
        if slices.is_observed {
            return slices.accesses.iter().for_each(|slice| self.shadow_access(slice));
        }
        slices.dead.iter().for_each(|&access| self.erase_dead(access));
        slices.accesses.iter().for_each(|slice| self.rewrite_access(slice));
        for slice in &slices.ranges {
            if self.editor.is_instruction(slice.user) {
                self.rewrite_range(slice);
            }
        }
        if ready.len() > first && self.editor.debug_uses(self.alloca).next().is_some() {
            self.declare_pieces();
        }
        self.erase_unused_pointers();
    }

    fn create_allocas(&mut self, ready: &mut Vec<Value>) {
        let space = self.editor.ty(self.alloca).address_space().unwrap_or(0);
        for piece in self.pieces.iter_mut() {
            if let Home::Register(ty) = piece.home {
                let alloca = self.editor.before(self.alloca).alloca(ty, Align::ONE, space);
                self.editor.names().derive_name(
                    alloca,
                    self.alloca,
                    format_args!(".sroa.{}", piece.begin),
                );
                piece.alloca = Some(alloca);
                ready.push(alloca);
            }
        }
    }

    /// Copies the `lifetime.start`s, which keep a value from one iteration of a loop out of the
    /// next.
    fn copy_lifetime_starts(&mut self, allocas: &[Value]) {
        let editor = &mut *self.editor;
        let starts: SmallVec<[Value; 2]> = editor
            .users(self.alloca)
            .filter(|&user| editor.op(user) == Op::LifetimeStart)
            .collect();
        if matches!(starts[..], [only] if editor.block_of(only) == Some(editor.entry())) {
            return;
        }
        for start in starts {
            for &alloca in allocas {
                editor.before(start).op(Op::LifetimeStart, Type::VOID, Flags::NONE, &[alloca]);
            }
        }
    }

    pub(super) fn pieces_under(&self, slice: &Slice) -> Range<usize> {
        let first = self.pieces.partition_point(|piece| piece.end <= slice.begin);
        first
            ..first
                + self.pieces[first..].iter().take_while(|piece| piece.begin < slice.end).count()
    }

    /// Reads some bytes of a register.
    pub(super) fn read(&mut self, piece: Piece, bytes: Range<u64>, before: Value) -> Value {
        let (alloca, ty) = piece.register();
        let builder = &mut self.editor.before(before);
        let whole = builder.load(ty, alloca, PIECE_ACCESS);
        bits::extract(builder, whole, bytes)
    }

    pub(super) fn write(&mut self, piece: Piece, bytes: Range<u64>, value: Value, before: Value) {
        let (alloca, ty) = piece.register();
        let builder = &mut self.editor.before(before);
        let whole = if bytes == (0..piece.end - piece.begin) {
            bits::convert(builder, value, ty)
        } else {
            let old = builder.load(ty, alloca, PIECE_ACCESS);
            bits::insert_lanes(builder, old, bytes, value)
        };
        builder.store(whole, alloca, PIECE_ACCESS);
    }

    fn shadow_access(&mut self, slice: &Slice) {
        let piece = self.pieces[self.pieces_under(slice).start];
        match (slice.kind, piece.alloca) {
            (Kind::Load(_), Some(_)) => self.rewrite_load(slice, self.pieces_under(slice)),
            (Kind::Store(_), Some(_)) => self.rewrite_store(slice, self.pieces_under(slice)),
            _ => {}
        }
    }

    pub(super) fn erase_dead(&mut self, access: Value) {
        if self.editor.is_instruction(access) {
            for &operand in self.editor.operands(access) {
                if self.editor.ty(operand).is_pointer() && !self.slices.is_derived(operand) {
                    self.queue.push_object_of(self.editor.view(), operand);
                }
            }
            self.editor.erase_with_poison(access);
        }
    }

    fn rewrite_access(&mut self, slice: &Slice) {
        let under = self.pieces_under(slice);
        let piece = self.pieces[under.start];
        match (piece.home, slice.kind) {
            (Home::Memory, _) | (_, Kind::Collected(_)) => {}
            (Home::Register(_), kind) if piece.is_exactly(slice, self.editor.view()) => {
                let address = usize::from(matches!(kind, Kind::Store(_)));
                self.editor.set_operand(slice.user, address, piece.register().0);
            }
            (Home::Register(_), Kind::Load(_)) => self.rewrite_load(slice, under),
            (Home::Register(_), _) => {
                self.rewrite_store(slice, under);
                self.editor.erase(slice.user);
            }
            _ => self.erase_dead(slice.user),
        }
    }

    /// Whether it is a plain load or store of other memory, which can as well be done in parts.
    fn is_outside_access(&self, inst: Value, op: Op) -> bool {
        self.editor.op(inst) == op
            && self.editor.access(inst).is_some_and(Access::is_simple)
            && self
                .editor
                .accessed_pointer(inst)
                .is_some_and(|pointer| !self.slices.is_derived(pointer))
    }

    /// Where part of a load or store of other memory goes.
    fn part_of_outside(&mut self, access: Value, offset: u64) -> (Value, Access) {
        let pointer = self.editor.accessed_pointer(access).expect("a load or store");
        let align = self.editor.access(access).expect("a load or store").align.at_offset(offset);
        self.queue.push_object_of(self.editor.view(), pointer);
        (
            self.editor.before(access).byte_offset(Flags::GEP - Flags::NUW, pointer, offset as i64),
            Access::simple(align),
        )
    }

    fn copy_alias_scopes(&mut self, part: Value, whole: Value) {
        self.editor.copy_attachments(part, whole);
        self.editor.retain_attachments(part, |kind| {
            matches!(
                kind,
                MetadataKind::ALIAS_SCOPE | MetadataKind::NOALIAS | MetadataKind::ACCESS_GROUP
            )
        });
    }

    fn rewrite_load(&mut self, slice: &Slice, under: Range<usize>) {
        let (cx, load, ty) = (self.editor.cx, slice.user, self.editor.ty(slice.user));
        let is_clipped = slice.ty() != Some(ty);
        let mut parts = SmallVec::<[(Range<u64>, Value); 4]>::new();
        for index in under {
            let piece = self.pieces[index];
            let part = self.read(piece, piece.overlap(slice, piece.begin), load);
            parts.push((piece.overlap(slice, slice.begin), part));
        }
        let is_stored = |Use { user, index }| index == 0 && self.is_outside_access(user, Op::Store);
        if parts.len() > 1 && !is_clipped && self.editor.uses(load).all(is_stored) {
            let stores: SmallVec<[Value; 2]> = self.editor.users(load).collect();
            for store in stores {
                for (bytes, part) in &parts {
                    let (pointer, access) = self.part_of_outside(store, bytes.start);
                    let new = self.editor.before(store).store(*part, pointer, access);
                    self.copy_alias_scopes(new, store);
                }
                self.editor.erase(store);
            }
            return self.editor.erase(load);
        }
        let builder = &mut self.editor.before(load);
        let value = match &parts[..] {
            [(_, only)] if !is_clipped => bits::convert(builder, *only, ty),
            _ => {
                let int = bits::int_like(cx, ty);
                let mut joined = None;
                for (bytes, part) in parts {
                    let wide = bits::widen(builder, part, bytes, int);
                    joined =
                        Some(joined.map_or(wide, |low| {
                            builder.binary(Op::Or, Flags::DISJOINT, wide, low)
                        }));
                }
                let joined = joined.expect("a slice is not empty");
                if ty.is_int() {
                    builder.cast(Op::Trunc, joined, ty)
                } else {
                    bits::convert(builder, joined, ty)
                }
            }
        };
        self.editor.names().take_name(value, load);
        self.editor.replace(load, value);
    }

    fn rewrite_store(&mut self, slice: &Slice, under: Range<usize>) {
        let (cx, store) = (self.editor.cx, slice.user);
        let mut value = self.editor.operand(store, 0);
        let ty = self.editor.ty(value);
        if under.len() == 1 && slice.ty() == Some(ty) {
            let piece = self.pieces[under.start];
            return self.write(piece, piece.overlap(slice, piece.begin), value, store);
        }
        let source = Some(value).filter(|&load| {
            slice.ty() == Some(ty)
                && self.editor.has_one_use(load)
                && self.is_outside_access(load, Op::Load)
        });
        if source.is_none() {
            let (builder, int) = (&mut self.editor.before(store), bits::int_like(cx, ty));
            value = if ty.is_int() {
                builder.cast(Op::ZExt, value, int)
            } else {
                bits::convert(builder, value, int)
            };
        }
        for index in under {
            let piece = self.pieces[index];
            let bytes = piece.overlap(slice, slice.begin);
            let part = match source {
                Some(load) => {
                    let (pointer, access) = self.part_of_outside(load, bytes.start);
                    let part = self.editor.before(load).load(piece.register().1, pointer, access);
                    self.copy_alias_scopes(part, load);
                    part
                }
                None => bits::extract(&mut self.editor.before(store), value, bytes),
            };
            self.write(piece, piece.overlap(slice, piece.begin), part, store);
        }
        if let Some(load) = source {
            self.editor.set_operand(store, 0, cx.poison(ty));
            self.editor.erase(load);
        }
    }

    fn declare_pieces(&mut self) {
        for declaration in Declaration::all_of(self.editor, self.alloca) {
            for run in self.pieces.chunk_by(|a, b| a.home == Home::Memory && b.home == Home::Memory)
            {
                let (first, bytes) = (run[0], (run[0].begin, run[run.len() - 1].end));
                if let Some(alloca) = first.alloca {
                    declaration.declare_part(self.editor, bytes, alloca, 0);
                } else if first.home == Home::Memory {
                    declaration.declare_part(self.editor, bytes, self.alloca, first.begin);
                }
            }
            self.editor.erase(declaration.record);
        }
    }

    fn erase_unused_pointers(&mut self) {
        let editor = &mut *self.editor;
        for &(pointer, _) in self.slices.pointers.iter().rev() {
            let is_marker =
                |user| matches!(editor.op(user), Op::LifetimeStart | Op::LifetimeEnd | Op::Assume);
            if !editor.users(pointer).all(is_marker) {
                continue;
            }
            loop {
                let Some(found) = editor.uses(pointer).next() else { break };
                match editor.op(found.user) {
                    Op::Assume => drop_assumed_use(editor, found),
                    _ => editor.erase(found.user),
                }
            }
            editor.erase(pointer);
        }
    }
}
