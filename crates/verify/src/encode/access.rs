//! Loads, stores and atomics.

use theriac_base::Flags;
use theriac_ir::{Access, MetadataKind, ModRef, RmwOp, Type};
use theriac_semantics::{self as semantics, Choice, Operation};
use theriac_smt::Term;

use super::frame::Leak;
use super::shape::{Leaf, element_count};
use super::undef::Masked;
use super::{Encoder, Role};
use crate::Stop;
use crate::interface::Item;
use crate::model::{ByteInfo, Change, Family, Lane, Lanes, Memory, Provenance, Query, Storage};
use crate::model::{Symbol, Word, undef_byte};

const PADDING: &str = "a type that does not fill whole bytes is stored or loaded as another";

/// A part of a value that starts on a byte: one scalar, or all the lanes of a vector of odd ones.
struct Piece {
    offset: u64,
    /// The number of its type, if that leaves bits over and bytes remember it.
    padded_type: Option<usize>,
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
                    padded_type: None,
                    leaf,
                    lanes: 1,
                }));
            } else {
                let is_padded = !(leaf.width * lanes as u32).is_multiple_of(8);
                let padded_type = (is_padded && self.env.tracks_padding)
                    .then(|| self.env.numbering.number(self.role, Item::Type(ty)));
                pieces.push(Piece { offset, padded_type, leaf, lanes });
            }
        }
        Ok(pieces)
    }

    pub(super) fn store_size(&self, ty: Type) -> Result<u64, Stop> {
        if ty.is_aggregate() {
            return self.alloc_size(ty);
        }
        Ok((u64::from(self.lane_leaf(ty)?.width) * self.lane_count(ty) as u64).div_ceil(8))
    }

    /// Swaps between a value's order of bytes and memory's.
    fn in_memory_order(&self, bits: Term) -> Term {
        let swaps = self.env.big_endian && self.t.width(bits) > 8;
        if swaps { self.t.swap_bytes(bits) } else { bits }
    }

    fn poison_mask(&self, poison: Term, width: u32) -> Term {
        self.t.ite(poison, self.t.ones(width), self.t.zero(width))
    }

    /// The bytes of a lane whose width is a multiple of eight.
    pub(super) fn word_of_bits(&self, lane: Lane) -> Word {
        let poison = self.poison_mask(lane.poison, 8);
        let byte = ByteInfo::new(self.t, poison, lane.provenance);
        let bytes = std::iter::repeat_n(byte, self.t.width(lane.bits) as usize / 8).collect();
        Word { bits: self.in_memory_order(lane.bits), bytes }
    }

    /// The bits that pad the lanes to whole bytes are unknown, or poison for a counterexample.
    fn word_of_odd_lanes(&self, piece: &Piece, lanes: &[Lane]) -> Word {
        let (t, width) = (self.t, 8 * piece.bytes());
        let mut parts: Vec<_> =
            lanes.iter().map(|x| [x.bits, self.poison_mask(x.poison, piece.leaf.width)]).collect();
        if self.env.big_endian {
            parts.reverse();
        }
        let padding = width - piece.leaf.width * lanes.len() as u32;
        parts.extend((padding > 0).then(|| match piece.padded_type {
            Some(ty) => [
                self.env.symbols.variable(Symbol::Padding(ty), padding),
                self.poison_mask(t.and_all(lanes.iter().map(|lane| lane.poison)), padding),
            ],
            None => [t.zero(padding), t.ones(padding)],
        }));
        let stored_as = t.int(ByteInfo::TYPE_BITS, piece.padded_type.unwrap_or(0) as u64);
        let joined =
            |i: usize| parts[1..].iter().fold(parts[0][i], |low, high| t.concat(high[i], low));
        let [bits, mask] = [0, 1].map(|i| self.in_memory_order(joined(i)));
        let byte = |index| {
            let poison = t.extract(mask, 8 * index, 8);
            ByteInfo { stored_as, ..ByteInfo::new(t, poison, self.env.nothing) }
        };
        Word { bits, bytes: (0..piece.bytes()).map(byte).collect() }
    }

    /// In memory that `is_compared`, undef bits stay undef, to be matched with those that the other
    /// function copies or leaves in place. Elsewhere the value stays the term that it is.
    pub(super) fn words_of(
        &mut self,
        ty: Type,
        lanes: &[Lane],
        is_compared: bool,
    ) -> Result<Vec<(u64, Word)>, Stop> {
        let (t, mut rest, mut words) = (self.t, lanes, Vec::new());
        // Bits and masks do not show which bytes vary together.
        let is_compared = is_compared && !self.env.may_tear_sets && !self.env.receives_sets;
        for piece in self.pieces(ty)? {
            let own;
            (own, rest) = rest.split_at(piece.lanes);
            if piece.padded_type.is_some() {
                self.note_constraint(PADDING);
            }
            let is_whole = piece.leaf.width.is_multiple_of(8);
            let is_alone = is_whole && lanes.iter().filter(|x| x.bits == own[0].bits).count() == 1;
            let [bits, undef] = if is_alone && is_compared {
                self.split_undef_bits(own[0].bits)
            } else {
                [own[0].bits, Term::FALSE]
            };
            let mut word = match is_whole {
                true => self.word_of_bits(Lane { bits, ..own[0] }),
                false => self.word_of_odd_lanes(&piece, own),
            };
            if is_alone && t.is_var(bits) && self.out.choices.varies(t, bits) {
                word.bits = t.zero(piece.leaf.width);
                word.bytes.iter_mut().for_each(|byte| byte.is_undef = Term::TRUE);
            } else if is_alone && is_compared {
                let undef = self.in_memory_order(undef);
                for (index, byte) in (0..).zip(&mut word.bytes) {
                    byte.undef_bits = t.extract(undef, 8 * index, 8);
                }
            }
            // Such a byte may be as open as the target's undef bits, which the comparison cannot see.
            if self.role == Role::Source && self.settings.undef_inputs {
                let varies = self.out.choices.varies(t, word.bits);
                self.doubt_if(
                    t.bool(varies),
                    "the source stores a value that is computed from undef",
                );
            }
            words.push((piece.offset, word));
        }
        Ok(words)
    }

    fn lanes_of(&mut self, piece: &Piece, word: &Word) -> Vec<Masked> {
        let (t, env, width) = (self.t, self.env, piece.leaf.width);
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
        let undef =
            word.bytes[1..].iter().fold(first.undef_bits, |low, x| t.concat(x.undef_bits, low));
        let undef = self.in_memory_order(undef);
        if width.is_multiple_of(8) {
            let poison = t.or_all(word.bytes.iter().map(|byte| t.not(t.is_zero(byte.poison))));
            let same = |byte: &ByteInfo| t.eq(byte.provenance.object, first.provenance.object);
            let is_whole =
                t.and(t.bool(piece.leaf.ty.is_pointer()), t.and_all(word.bytes.iter().map(same)));
            let mut provenance = Provenance::ite(t, is_whole, first.provenance, env.nothing);
            if piece.leaf.ty.is_pointer() && env.null_is_valid {
                provenance = Provenance::ite(t, t.is_zero(bits), env.null_provenance(), provenance);
            }
            return vec![(Lane { bits, poison, provenance }, undef)];
        }
        let mask =
            word.bytes[1..].iter().fold(first.poison, |low, byte| t.concat(byte.poison, low));
        let mask = self.in_memory_order(mask);
        // The LangRef defines this load only after a store of the same type.
        let ty = piece.padded_type.unwrap_or(0);
        let is_other = |x: &ByteInfo| t.ne(x.stored_as, t.int(ByteInfo::TYPE_BITS, ty as u64));
        let mut is_foreign = Term::FALSE;
        if piece.padded_type.is_some() {
            self.note_constraint(PADDING);
            is_foreign = t.or_all(word.bytes.iter().map(|x| t.and(t.not(x.is_undef), is_other(x))));
        }
        // Zeros that fill an aggregate have no type of their own.
        let has_type = |x: &ByteInfo| t.as_const(x.stored_as).is_some_and(|ty| !ty.is_zero());
        let is_unspecified = is_foreign == Term::TRUE && word.bytes.iter().all(has_type);
        let lane = |index: usize| {
            let low = width * if env.big_endian { piece.lanes - 1 - index } else { index } as u32;
            let is_poison = t.not(t.is_zero(t.extract(mask, low, width)));
            let mut lane = env.scalar(t.extract(bits, low, width), is_poison);
            if self.role == Role::Source && is_unspecified {
                // The result is undefined. The source starts from the bits that are there.
                self.out.freezes = true;
                let change = self.choose(width, Family::Operation(Choice::Unspecified), false);
                lane.bits = t.xor(lane.bits, change);
            }
            (self.inexact_if(is_foreign, lane, ty), t.extract(undef, low, width))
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
        let (t, env, of) = (self.t, self.env, pointer.provenance);
        let (objects, happens) = (&self.out.objects, t.not(t.is_zero(size)));
        let holds = objects.holds(env, of, pointer.bits, env.address(0), size);
        let is_dead = t.not(objects.is_alive(env, &self.state.snapshot, of));
        let (is_allowed, gives_poison) = match access.writes() {
            true => (t.and(t.not(is_dead), objects.is_writable(env, of)), Term::FALSE),
            false => {
                let on_stack = objects.has_storage(env, of, Storage::Stack);
                let on_stack = t.and(on_stack, t.not(self.is_in_callee_frame(of)));
                (t.or(t.not(is_dead), on_stack), t.and(is_dead, on_stack))
            }
        };
        let misaligned = t.not(t.is_zero(t.and(pointer.bits, env.address(align - 1))));
        if misaligned != Term::FALSE && t.is_const(of.object) && of.reach.has_locals() {
            env.observe(of);
        }
        if !access.writes() {
            self.doubt_if_lasting(of, is_dead);
        }
        // A volatile access may use an address that is not memory.
        let is_memory = if self.view.is_volatile(self.inst) { of.is_local(t) } else { Term::TRUE };
        for broken in
            [t.and(is_memory, t.not(holds)), t.and(is_memory, t.not(is_allowed)), misaligned]
        {
            self.undefined_if(t.and(happens, broken));
        }
        self.touch(pointer, size, access.writes());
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
        let (t, env) = (self.t, self.env);
        self.prepare_constants(pointer.provenance.reach)?;
        let mut words = Vec::new();
        for piece in self.pieces(ty)? {
            let query = Query {
                provenance: pointer.provenance,
                address: env.displace(pointer.bits, env.address(piece.offset)),
                size: piece.bytes(),
                align: align_at(align, piece.offset),
                wants_provenance: piece.leaf.ty.is_pointer(),
            };
            words.push((self.store.read(env, memory, query), piece));
            self.settings.limits.check(t)?;
        }
        let masked: Vec<Masked> =
            words.iter().flat_map(|(word, piece)| self.lanes_of(piece, word)).collect();
        let mut lanes = self.with_outside_undef(&masked);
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
        let (t, nothing, to) = (self.t, self.env.nothing, pointer.provenance);
        self.overwrite(pointer, ty, lanes, align)?;
        for &lane in lanes.iter().filter(|lane| lane.provenance != nothing) {
            if self.role == Role::Target || to.is_local(t) != Term::TRUE {
                self.leak(lane, Leak::Stored);
            }
            self.note_stored(lane.provenance, to, Term::TRUE);
        }
        Ok(())
    }

    /// Changes the bytes, and gives away none of the pointers among them.
    pub(super) fn overwrite(
        &mut self,
        pointer: Lane,
        ty: Type,
        lanes: &[Lane],
        align: u64,
    ) -> Result<(), Stop> {
        let (t, env, to) = (self.t, self.env, pointer.provenance);
        let local = to.known_object(t).and_then(|number| self.out.objects.locals.get(&number));
        let is_compared = !local.is_some_and(|local| local.is_only_loaded);
        let (words, size) = (self.words_of(ty, lanes, is_compared)?, self.store_size(ty)?);
        if words.iter().map(|(_, word)| word.bytes.len() as u64).sum::<u64>() < size {
            self.doubt_if(
                Term::TRUE,
                "tools disagree on whether a struct's padding is undef or poison",
            );
            let byte = Word { bits: t.zero(8), bytes: [undef_byte(env)][..].into() };
            self.change(Change::Fill { to, range: Some([pointer.bits, env.address(size)]), byte });
        }
        for (offset, word) in words {
            let address = env.displace(pointer.bits, env.address(offset));
            self.change(Change::Write { to, address, align: align_at(align, offset), word });
        }
        Ok(())
    }

    pub(super) fn poison_range(&mut self, to: Provenance, start: Term, length: Term) {
        let byte = self.word_of_bits(self.env.scalar(self.t.zero(8), Term::TRUE));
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
        let (pointer, size) =
            (self.defined_operand(operand)?, self.env.address(self.store_size(ty)?));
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
        let lanes = match self.ordered_access(pointer, ty, &[])? {
            Some(lanes) => lanes,
            None => self.read(memory, pointer, ty, access.align.bytes())?,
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
            let is_constant = t.not(self.out.objects.is_writable(self.env, pointer.provenance));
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
        let (pointer, access, _) = self.accessed(1, ty, ModRef::WRITE)?;
        if self.ordered_access(pointer, ty, std::slice::from_ref(&lanes))?.is_none() {
            self.write(pointer, ty, &lanes, access.align.bytes())?;
        }
        Ok(Lanes::new())
    }

    pub(super) fn read_modify_write(&mut self) -> Result<Lanes, Stop> {
        let (t, ty) = (self.t, self.view.ty(self.inst));
        let (pointer, Access { align, rmw: kind, .. }, _) =
            self.accessed(0, ty, ModRef::READ_WRITE)?;
        let (operand, scalar) = (self.operand_at(1)?, self.lane_leaf(ty)?.scalar());
        if let Some(old) = self.ordered_access(pointer, ty, std::slice::from_ref(&operand))? {
            return Ok(old);
        }
        let old = self.read(self.state.snapshot.memory, pointer, ty, align.bytes())?;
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
        self.write(pointer, ty, &new, align.bytes())?;
        Ok(old)
    }

    pub(super) fn compare_exchange(&mut self) -> Result<Lanes, Stop> {
        let (t, ty) = (self.t, self.view.ty(self.view.operand(self.inst, 1)));
        let (pointer, Access { align, weak, .. }, _) = self.accessed(0, ty, ModRef::READ_WRITE)?;
        let operands = [self.operand_at(1)?, self.operand_at(2)?];
        if let Some(result) = self.ordered_access(pointer, ty, &operands)? {
            return Ok(result);
        }
        let old = self.read(self.state.snapshot.memory, pointer, ty, align.bytes())?;
        let (expected, new) = (operands[0][0], &operands[1]);
        let compared = self.fixed([old[0], expected][..].into());
        let poison = t.or(compared[0].poison, compared[1].poison);
        self.perhaps_undefined_if(poison, "`cmpxchg` compares poison");
        let mut succeeds = t.eq(compared[0].bits, compared[1].bits);
        if weak {
            succeeds = t.and(succeeds, t.not(self.choose(1, Family::Spurious, false)));
        }
        let before = self.state.snapshot.memory;
        self.write(pointer, ty, new, align.bytes())?;
        self.change(Change::Merge(t.not(succeeds), before));
        Ok([old[0], self.env.scalar(succeeds, poison)][..].into())
    }
}
