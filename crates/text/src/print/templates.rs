//! Prints an instruction by copying the text of an earlier one that differs only in its names.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{Detail, TailKind, Type, Value};

use super::function::{Body, has_name};

const MAX_OPERANDS: usize = 12;
/// Bounds the memory that a module of instructions that are all different can take.
const MAX_TEMPLATES: usize = 1 << 14;
const MAX_LENGTH: usize = 4096;
/// Copying this many bytes and dropping the excess is quicker than copying a few.
const PIECE_LENGTH: usize = 29;

/// Everything that decides the text of an operand, except its name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operand {
    Named(Type),
    Constant(Value),
}

type Head = (Op, Flags, Type, Detail);

#[derive(Clone, Copy)]
struct Piece {
    text: [u8; PIECE_LENGTH],
    length: u8,
    /// The operand whose name follows.
    operand: Option<u8>,
}

struct Template {
    hash: u64,
    head: Head,
    operands: Range<u32>,
    pieces: Range<u32>,
}

/// The parts of templates are in arenas, so that those in use share few cache lines.
#[derive(Default)]
pub struct Templates {
    table: HashTable<Template>,
    operands: Vec<Operand>,
    pieces: Vec<Piece>,
    /// A buffer that is reused for [`Body::names`].
    names: Vec<(Range<usize>, Value)>,
}

#[inline(always)]
fn run<'a, T>(arena: &'a [T], range: &Range<u32>) -> &'a [T] {
    &arena[range.start as usize..range.end as usize]
}

fn push_run<T: Copy>(arena: &mut Vec<T>, items: &[T]) -> Range<u32> {
    arena.extend_from_slice(items);
    (arena.len() - items.len()) as u32..arena.len() as u32
}

impl Piece {
    #[inline(always)]
    fn push(&self, out: &mut Vec<u8>) {
        let end = out.len() + usize::from(self.length);
        out.extend_from_slice(&self.text);
        out.truncate(end);
    }

    /// Splits `text` into as many pieces as it needs. The name of `operand` follows the last.
    fn all_for(text: &[u8], operand: Option<u8>) -> impl Iterator<Item = Piece> {
        let count = text.len().div_ceil(PIECE_LENGTH).max(operand.is_some().into());
        (0..count).map(move |index| {
            let part = text.chunks(PIECE_LENGTH).nth(index).unwrap_or_default();
            let mut text = [0; PIECE_LENGTH];
            text[..part.len()].copy_from_slice(part);
            Piece {
                text,
                length: part.len() as u8,
                operand: operand.filter(|_| index + 1 == count),
            }
        })
    }
}

impl Body<'_, '_> {
    /// Works like [`Body::operation`], through a template if there is one.
    #[inline(always)]
    pub fn repeated_operation(&mut self, inst: Value, templates: &mut Templates) {
        let f = self.f;
        let head = (f.op(inst), f.flags(inst), f.local_type(inst), f.detail(inst));
        let values = f.function.operands(inst);
        if values.len() > MAX_OPERANDS || head.0 == Op::Phi {
            return self.operation(inst);
        }
        let mut operands = [Operand::Named(Type::LABEL); MAX_OPERANDS];
        let mut hash = FxBuildHasher.hash_one(head);
        for (operand, &value) in operands.iter_mut().zip(values) {
            if value.is_local() {
                *operand = Operand::Named(f.local_type(value));
            } else if value.as_global().is_some() {
                *operand = Operand::Named(f.cx.constant_type(value));
            } else if value.as_block().is_none() {
                *operand = Operand::Constant(value);
            }
            hash = match *operand {
                Operand::Named(ty) => FxBuildHasher.hash_one((hash, ty)),
                Operand::Constant(value) => FxBuildHasher.hash_one((hash, value)),
            };
        }
        let operands = &operands[..values.len()];
        let is_same = |known: &Template| {
            known.hash == hash
                && known.head == head
                && run(&templates.operands, &known.operands) == operands
        };
        let Some(template) = templates.table.find(hash, is_same) else {
            return self.print_and_learn(inst, hash, head, operands, templates);
        };
        for piece in run(&templates.pieces, &template.pieces) {
            piece.push(&mut self.writer.out);
            if let Some(operand) = piece.operand {
                self.name(values[usize::from(operand)]);
            }
        }
    }

    #[inline(never)]
    fn print_and_learn(
        &mut self,
        inst: Value,
        hash: u64,
        head: Head,
        operands: &[Operand],
        templates: &mut Templates,
    ) {
        let Templates { table, names, .. } = templates;
        let start = self.out.len();
        names.clear();
        self.names = Some(std::mem::take(names));
        self.operation(inst);
        *names = self.names.take().unwrap_or_default();
        if table.len() < MAX_TEMPLATES
            && self.out.len() - start <= MAX_LENGTH
            && let Some(pieces) = self.cut_into_pieces(inst, start, names)
        {
            let operands = push_run(&mut templates.operands, operands);
            let pieces = push_run(&mut templates.pieces, &pieces);
            table
                .insert_unique(hash, Template { hash, head, operands, pieces }, |known| known.hash);
        }
    }

    /// Cuts what was printed from `origin` on into the pieces between its names. Returns `None` if
    /// it cannot be reused.
    fn cut_into_pieces(
        &self,
        inst: Value,
        origin: usize,
        names: &[(Range<usize>, Value)],
    ) -> Option<SmallVec<[Piece; MAX_OPERANDS + 1]>> {
        // A `musttail` call shows whether its caller is variadic.
        if self.f.call_site(inst).is_some_and(|site| site.tail == TailKind::MustTail) {
            return None;
        }
        let values = self.f.operands(inst);
        if values.iter().any(|&value| self.f.op(value) == Op::LocalMetadata) {
            return None;
        }
        let (mut pieces, mut start) = (SmallVec::new(), origin);
        for (range, value) in names {
            // A name that comes twice could be either operand.
            let mut places = (0..values.len()).filter(|&index| values[index] == *value);
            let operand = places.next().filter(|_| places.next().is_none())?;
            pieces.extend(Piece::all_for(&self.out[start..range.start], Some(operand as u8)));
            start = range.end;
        }
        if names.len() != values.iter().filter(|&&value| has_name(value)).count() {
            return None;
        }
        pieces.extend(Piece::all_for(&self.out[start..], None));
        Some(pieces)
    }
}
