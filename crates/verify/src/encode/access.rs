//! Loads, stores and atomics.

use theriac_base::Flags;
use theriac_ir::{Access, MetadataKind, ModRef, RmwOp, Type};
use theriac_semantics::{self as semantics, Operation};
use theriac_smt::Term;

use super::frame::Leak;
use super::shape::{Leaf, element_count};
use super::{Encoder, Role};
use crate::Stop;
use crate::model::{ByteInfo, Change, Family, Lane, Lanes, Memory, Provenance, Query, Storage};
use crate::model::{Word, undef_byte};

/// A part of a value that starts on a byte: one scalar, or all the lanes of a vector of odd ones.
struct Piece {
    offset: u64,
    leaf: Leaf,
    lanes: usize,
}

impl Piece {
    fn bytes(&self) -> u32 {
        (self.leaf.width * self.lanes as u32).div_ceil(8)
    }
}

fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}

impl Encoder<'_, '_> {
    pub(super) fn change(&mut self, change: Change) {
        self.state.snapshot.memory = self.store.change(self.state.snapshot.memory, change);
    }

    fn pieces(&self, ty: Type) -> Result<Vec<Piece>, Stop> {
        self.leaves(ty)?;
        let (mut pieces, mut stack) = (Vec::new(), vec![(ty, 0)]);
        while let Some((ty, offset)) = stack.pop() {
            if ty.is_aggregate() {
                for index in (0..element_count(self.view.cx, ty, 1).unwrap_or(0)).rev() {
                    let (start, field) = self.field(ty, index)?;
                    stack.push((field, offset + start));
                }
                continue;
            }
            let (leaf, lanes) = (self.lane_leaf(ty)?, self.lane_count(ty));
            if leaf.width.is_multiple_of(8) {
                let stride = u64::from(leaf.width / 8);
                pieces.extend((0..lanes as u64).map(|i| Piece {
                    offset: offset + i * stride,
                    leaf,
                    lanes: 1,
                }));
            } else {
                pieces.push(Piece { offset, leaf, lanes });
            }
        }
        Ok(pieces)
    }

    fn store_size(&self, ty: Type) -> Result<u64, Stop> {
        if ty.is_aggregate() {
            return self.alloc_size(ty);
        }
        Ok((u64::from(self.lane_leaf(ty)?.width) * self.lane_count(ty) as u64).div_ceil(8))
    }

    /// Swaps between a value's order of bytes and memory's.
    fn in_memory_order(&self, bits: Term) -> Term {
        let swaps = self.universe.big_endian && self.t.width(bits) > 8;
        if swaps { self.t.swap_bytes(bits) } else { bits }
    }

    fn poison_mask(&self, poison: Term, width: u32) -> Term {
        self.t.ite(poison, self.t.ones(width), self.t.zero(width))
    }

    /// For a lane of whole bytes.
    pub(super) fn word_of_bits(&self, lane: Lane) -> Word {
        let poison = self.poison_mask(lane.poison, 8);
        let byte = ByteInfo { poison, is_undef: Term::FALSE, provenance: lane.provenance };
        let bytes = std::iter::repeat_n(byte, self.t.width(lane.bits) as usize / 8).collect();
        Word { bits: self.in_memory_order(lane.bits), bytes }
    }

    /// The bits that pad the lanes to whole bytes are poison.
    fn word_of_odd_lanes(&self, piece: &Piece, lanes: &[Lane]) -> Word {
        let (t, width) = (self.t, 8 * piece.bytes());
        let mut parts: Vec<_> =
            lanes.iter().map(|x| [x.bits, self.poison_mask(x.poison, piece.leaf.width)]).collect();
        if self.universe.big_endian {
            parts.reverse();
        }
        let padding = width - piece.leaf.width * lanes.len() as u32;
        parts.extend((padding > 0).then(|| [t.zero(padding), t.ones(padding)]));
        let joined =
            |i: usize| parts[1..].iter().fold(parts[0][i], |low, high| t.concat(high[i], low));
        let [bits, mask] = [0, 1].map(|i| self.in_memory_order(joined(i)));
        let byte = |index| {
            let poison = t.extract(mask, 8 * index, 8);
            ByteInfo { poison, is_undef: Term::FALSE, provenance: self.universe.nothing }
        };
        Word { bits, bytes: (0..piece.bytes()).map(byte).collect() }
    }

    pub(super) fn words_of(&mut self, ty: Type, lanes: &[Lane]) -> Result<Vec<(u64, Word)>, Stop> {
        let (t, mut rest, mut words) = (self.t, lanes, Vec::new());
        for piece in self.pieces(ty)? {
            let own;
            (own, rest) = rest.split_at(piece.lanes);
            if !piece.leaf.width.is_multiple_of(8) {
                words.push((piece.offset, self.word_of_odd_lanes(&piece, own)));
                continue;
            }
            let (lane, mut word) = (own[0], self.word_of_bits(own[0]));
            let is_plain_undef = t.is_var(lane.bits)
                && self.out.choices.varies(t, lane.bits)
                && lanes.iter().filter(|other| other.bits == lane.bits).count() == 1;
            if is_plain_undef {
                word.bits = t.zero(piece.leaf.width);
                word.bytes.iter_mut().for_each(|byte| byte.is_undef = Term::TRUE);
            }
            words.push((piece.offset, word));
        }
        Ok(words)
    }

    fn lanes_of(&mut self, piece: &Piece, word: &Word) -> Lanes {
        let (t, universe, width) = (self.t, self.universe, piece.leaf.width);
        let first = word.bytes[0];
        let mut bits = word.bits;
        if word.bytes.iter().any(|byte| byte.is_undef != Term::FALSE) {
            let undef = self.choose(t.width(bits), Family::Undef, true);
            let part = |(i, byte): (u32, &ByteInfo)| {
                t.ite(byte.is_undef, t.extract(undef, 8 * i, 8), t.extract(word.bits, 8 * i, 8))
            };
            bits = match word.bytes.iter().all(|byte| byte.is_undef == first.is_undef) {
                true => t.ite(first.is_undef, self.in_memory_order(undef), bits),
                false => (0..)
                    .zip(&word.bytes)
                    .map(part)
                    .reduce(|low, high| t.concat(high, low))
                    .unwrap_or(bits),
            };
        }
        let bits = self.in_memory_order(bits);
        if width.is_multiple_of(8) {
            let poison = t.or_all(word.bytes.iter().map(|byte| t.not(t.is_zero(byte.poison))));
            let same = |byte: &ByteInfo| t.eq(byte.provenance.object, first.provenance.object);
            let is_whole =
                t.and(t.bool(piece.leaf.ty.is_pointer()), t.and_all(word.bytes.iter().map(same)));
            let mut provenance = Provenance::ite(t, is_whole, first.provenance, universe.nothing);
            if piece.leaf.ty.is_pointer() && universe.null_is_valid {
                provenance =
                    Provenance::ite(t, t.is_zero(bits), universe.null_provenance(), provenance);
            }
            return [Lane { bits, poison, provenance }].into();
        }
        let mask =
            word.bytes[1..].iter().fold(first.poison, |low, byte| t.concat(byte.poison, low));
        let mask = self.in_memory_order(mask);
        let lane = |index: usize| {
            let low =
                width * if universe.big_endian { piece.lanes - 1 - index } else { index } as u32;
            universe
                .scalar(t.extract(bits, low, width), t.not(t.is_zero(t.extract(mask, low, width))))
        };
        (0..piece.lanes).map(lane).collect()
    }

    /// Records the undefined behaviour of an access. Returns when it is a read of a stack object
    /// outside its lifetime, which gives poison.
    pub(super) fn check_access(
        &mut self,
        pointer: Lane,
        size: Term,
        align: u64,
        access: ModRef,
    ) -> Term {
        let (t, universe, of) = (self.t, self.universe, pointer.provenance);
        let (objects, happens) = (&self.out.objects, t.not(t.is_zero(size)));
        let holds = objects.holds(universe, of, pointer.bits, universe.address(0), size);
        let is_dead = t.not(objects.is_alive(universe, &self.state.snapshot, of));
        let (is_allowed, gives_poison) = match access.writes() {
            true => (t.and(t.not(is_dead), objects.is_writable(universe, of)), Term::FALSE),
            false => {
                let on_stack = objects.has_storage(universe, of, Storage::Stack);
                (t.or(t.not(is_dead), on_stack), t.and(is_dead, on_stack))
            }
        };
        let misaligned = t.not(t.is_zero(t.and(pointer.bits, universe.address(align - 1))));
        if misaligned != Term::FALSE && t.is_const(of.object) && of.reach.has_locals() {
            universe.observe(of);
        }
        if !access.writes() {
            self.doubt_if_lasting(of, is_dead);
        }
        for broken in [t.not(holds), t.not(is_allowed), misaligned] {
            self.undefined_if(t.and(happens, broken));
        }
        self.check_own_access(of, access, happens);
        self.check_aliasing(pointer, size, access.writes());
        gives_poison
    }

    /// Reads without any check.
    pub(super) fn read(
        &mut self,
        memory: Memory,
        pointer: Lane,
        ty: Type,
        align: u64,
    ) -> Result<Lanes, Stop> {
        let (t, universe) = (self.t, self.universe);
        self.prepare_constants(pointer.provenance.reach)?;
        let mut words = Vec::new();
        for piece in self.pieces(ty)? {
            let query = Query {
                provenance: pointer.provenance,
                address: universe.displace(pointer.bits, universe.address(piece.offset)),
                size: piece.bytes(),
                align: align_at(align, piece.offset),
                wants_provenance: piece.leaf.ty.is_pointer(),
            };
            words.push((self.store.read(universe, memory, query), piece));
            self.settings.limits.check(t)?;
        }
        let mut lanes: Lanes =
            words.iter().flat_map(|(word, piece)| self.lanes_of(piece, word)).collect();
        let at = self.site();
        self.out.choices.refresh(t, lanes.iter_mut().flat_map(Lane::terms_mut), at);
        Ok(lanes)
    }

    pub(super) fn write(
        &mut self,
        pointer: Lane,
        ty: Type,
        lanes: &[Lane],
        align: u64,
    ) -> Result<(), Stop> {
        let (t, universe, to) = (self.t, self.universe, pointer.provenance);
        let (words, size) = (self.words_of(ty, lanes)?, self.store_size(ty)?);
        if words.iter().map(|(_, word)| word.bytes.len() as u64).sum::<u64>() < size {
            self.doubt_if(
                Term::TRUE,
                "tools disagree on whether a struct's padding is undef or poison",
            );
            let byte = Word { bits: t.zero(8), bytes: [undef_byte(universe)][..].into() };
            self.change(Change::Fill {
                to,
                range: Some([pointer.bits, universe.address(size)]),
                byte,
            });
        }
        for (offset, word) in words {
            let address = universe.displace(pointer.bits, universe.address(offset));
            self.change(Change::Write { to, address, align: align_at(align, offset), word });
        }
        for &lane in lanes.iter().filter(|lane| lane.provenance != universe.nothing) {
            if self.role == Role::Target || to.is_local(t) != Term::TRUE {
                self.leak(lane, Leak::Stored);
            }
            self.note_stored(lane.provenance, to, Term::TRUE);
        }
        Ok(())
    }

    pub(super) fn poison_range(&mut self, to: Provenance, start: Term, length: Term) {
        let byte = self.word_of_bits(self.universe.scalar(self.t.zero(8), Term::TRUE));
        self.change(Change::Fill { to, range: Some([start, length]), byte });
    }

    /// The checked pointer of the current instruction, which accesses a `ty`.
    fn accessed(
        &mut self,
        operand: usize,
        ty: Type,
        how: ModRef,
    ) -> Result<(Lane, Access, Term), Stop> {
        let access = self.view.access(self.inst).ok_or_else(|| self.unsupported_instruction())?;
        if access.is_atomic() && self.newly_promises(theriac_ir::AttrKind::NoSync) {
            return Err(Stop::unsupported("atomics in a target that alone is `nosync`"));
        }
        let (pointer, size) =
            (self.defined_operand(operand)?, self.universe.address(self.store_size(ty)?));
        Ok((pointer, access, self.check_access(pointer, size, access.align.bytes(), how)))
    }

    pub(super) fn load_instruction(&mut self) -> Result<Lanes, Stop> {
        let (t, view, ty) = (self.t, self.view, self.view.ty(self.inst));
        let (pointer, access, is_dead) = self.accessed(0, ty, ModRef::READ)?;
        let mut memory = self.state.snapshot.memory;
        if view.attachment(self.inst, MetadataKind::INVARIANT_LOAD).is_some()
            && self.is_invariant(pointer, ty)?
        {
            memory = Memory::INITIAL;
        }
        if self.role == Role::Target
            && view.attachment(self.inst, MetadataKind::INVARIANT_GROUP).is_some()
        {
            return Err(Stop::unsupported("`!invariant.group`"));
        }
        let lanes = match access.volatile {
            true => self.volatile_event("load", vec![[pointer].into()], ty)?,
            false => self.read(memory, pointer, ty, access.align.bytes())?,
        };
        self.apply_result_promises(lanes.iter().map(|lane| lane.poisoned_if(t, is_dead)).collect())
    }

    /// Whether an `!invariant.load` may read what the place held on entry. The target may say so
    /// only of a place of which the source does.
    fn is_invariant(&mut self, pointer: Lane, ty: Type) -> Result<bool, Stop> {
        let (t, size) = (self.t, self.store_size(ty)?);
        let covers = |&(guard, other, bytes): &(Term, Lane, u64)| {
            t.and_all([
                guard,
                t.bool(size <= bytes),
                t.eq(pointer.bits, other.bits),
                t.eq(pointer.provenance.object, other.provenance.object),
            ])
        };
        if let Some(source) = self.source {
            let is_constant =
                t.not(self.out.objects.is_writable(self.universe, pointer.provenance));
            let is_covered = t.or(is_constant, t.or_all(source.invariant_loads.iter().map(covers)));
            self.unmodelled_if(t.not(is_covered), "`!invariant.load` on the target only");
        }
        self.out.invariant_loads.push((self.guard(), pointer, size));
        let is_local = pointer.provenance.is_local(t);
        if is_local == Term::TRUE {
            return Ok(false);
        }
        self.unmodelled_if(is_local, "`!invariant.load` of what may be a local object");
        Ok(true)
    }

    pub(super) fn store_instruction(&mut self) -> Result<Lanes, Stop> {
        let (ty, lanes) = (self.view.ty(self.view.operand(self.inst, 0)), self.operand_at(0)?);
        if self.role == Role::Target
            && [MetadataKind::INVARIANT_GROUP, MetadataKind::CAPTURES]
                .iter()
                .any(|&x| self.view.attachment(self.inst, x).is_some())
        {
            return Err(Stop::unsupported("`!invariant.group` and `!captures`"));
        }
        let (pointer, access, _) = self.accessed(1, ty, ModRef::WRITE)?;
        if access.volatile {
            self.volatile_event("store", vec![[pointer].into(), lanes.clone()], Type::VOID)?;
        }
        self.write(pointer, ty, &lanes, access.align.bytes())?;
        Ok(Lanes::new())
    }

    /// The pointer, alignment and old value of an `atomicrmw` or `cmpxchg`.
    fn atomic_read(&mut self, ty: Type) -> Result<(Lane, u64, Lanes), Stop> {
        let (pointer, access, _) = self.accessed(0, ty, ModRef::READ_WRITE)?;
        if access.volatile {
            return Err(Stop::unsupported("a volatile `atomicrmw` or `cmpxchg`"));
        }
        let align = access.align.bytes();
        Ok((pointer, align, self.read(self.state.snapshot.memory, pointer, ty, align)?))
    }

    pub(super) fn read_modify_write(&mut self) -> Result<Lanes, Stop> {
        let (t, ty) = (self.t, self.view.ty(self.inst));
        let (pointer, align, old) = self.atomic_read(ty)?;
        let (operand, scalar) = (self.operand_at(1)?, self.lane_leaf(ty)?.scalar());
        let kind = self.view.access(self.inst).map_or(RmwOp::Xchg, |access| access.rmw);
        let combine = |(&old, &operand): (&Lane, &Lane)| {
            let (a, b, one) = (old.bits, operand.bits, t.int(scalar.width(), 1));
            let computed = |bits| Lane { bits, ..old }.poisoned_if(t, operand.poison);
            let op = match kind {
                RmwOp::Xchg => return operand,
                RmwOp::Nand => return computed(t.not(t.and(a, b))),
                RmwOp::UIncWrap => {
                    return computed(t.ite(t.ule(b, a), t.zero(scalar.width()), t.add(a, one)));
                }
                RmwOp::UDecWrap => {
                    return computed(t.ite(t.or(t.is_zero(a), t.ult(b, a)), b, t.sub(a, one)));
                }
                RmwOp::USubCond => return computed(t.ite(t.ule(b, a), t.sub(a, b), a)),
                _ => kind.operation().expect("the others are one operation"),
            };
            let operation = Operation::new(op, scalar).in_environment(self.environment);
            old.with(semantics::eval(
                self.domain,
                &operation,
                &Flags::NONE.into(),
                &[old.plain(), operand.plain()],
            ))
        };
        let new: Lanes = old.iter().zip(&operand).map(combine).collect();
        self.drain_domain();
        self.write(pointer, ty, &new, align)?;
        Ok(old)
    }

    pub(super) fn compare_exchange(&mut self) -> Result<Lanes, Stop> {
        let (t, ty) = (self.t, self.view.ty(self.view.operand(self.inst, 1)));
        let (pointer, align, old) = self.atomic_read(ty)?;
        let (expected, new) = (self.operand_at(1)?[0], self.operand_at(2)?);
        let compared = self.fixed([old[0], expected][..].into());
        let poison = t.or(compared[0].poison, compared[1].poison);
        self.perhaps_undefined_if(poison, "`cmpxchg` compares poison");
        let mut succeeds = t.eq(compared[0].bits, compared[1].bits);
        if self.view.access(self.inst).is_some_and(|access| access.weak) {
            succeeds = t.and(succeeds, t.not(self.choose(1, Family::Spurious, false)));
        }
        let before = self.state.snapshot.memory;
        self.write(pointer, ty, &new, align)?;
        self.change(Change::Merge(t.not(succeeds), before));
        Ok([old[0], self.universe.scalar(succeeds, poison)][..].into())
    }
}
