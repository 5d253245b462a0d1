//! Prints an instruction by copying the text of an earlier one that differs only in its names.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use theriac_base::{Flags, Op};
use theriac_ir::{Detail, TailKind, Type, Value};

use super::function::{Body, has_name};

const MAX_OPERANDS: usize = 12;
/// Bounds the memory that a module of instructions that are all different can take.
const MAX_TEMPLATES: usize = 1 << 14;
/// Copying this many bytes and dropping the excess is quicker than copying a few.
const SHORT: usize = 32;

/// All that decides the text of an operand, but for its name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operand {
    Named(Type),
    Constant(Value),
}

type Head = (Op, Flags, Type, Detail);

struct Piece {
    /// The first [`SHORT`] bytes, padded.
    start: [u8; SHORT],
    length: usize,
    rest: Box<[u8]>,
    /// The operand whose name follows.
    operand: Option<u8>,
}

struct Template {
    hash: u64,
    head: Head,
    operands: Box<[Operand]>,
    pieces: Box<[Piece]>,
}

#[derive(Default)]
pub struct Templates(HashTable<Template>);

impl Piece {
    fn new(text: &[u8], operand: Option<u8>) -> Piece {
        let (first, rest) = text.split_at(text.len().min(SHORT));
        let mut start = [0; SHORT];
        start[..first.len()].copy_from_slice(first);
        Piece { start, length: first.len(), rest: rest.into(), operand }
    }

    #[inline(always)]
    fn push(&self, out: &mut Vec<u8>) {
        let end = out.len() + self.length;
        out.extend_from_slice(&self.start);
        out.truncate(end);
        if !self.rest.is_empty() {
            out.extend_from_slice(&self.rest);
        }
    }
}

impl Body<'_, '_> {
    /// As [`Body::operation`].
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
            known.hash == hash && known.head == head && *known.operands == *operands
        };
        let Some(template) = templates.0.find(hash, is_same) else {
            if let Some(pieces) =
                self.cut_into_pieces(inst).filter(|_| templates.0.len() < MAX_TEMPLATES)
            {
                let template = Template { hash, head, operands: operands.into(), pieces };
                templates.0.insert_unique(hash, template, |template| template.hash);
            }
            return;
        };
        for piece in &template.pieces {
            piece.push(&mut self.writer.out);
            if let Some(operand) = piece.operand {
                self.name(values[usize::from(operand)]);
            }
        }
    }

    /// Prints the operation, and gives the text between its names if that can be used again.
    fn cut_into_pieces(&mut self, inst: Value) -> Option<Box<[Piece]>> {
        let mut start = self.out.len();
        self.names = Some(Vec::new());
        self.operation(inst);
        let names: Vec<(Range<usize>, Value)> = self.names.take()?;
        // A `musttail` call shows whether its caller is variadic.
        if self.f.call_site(inst).is_some_and(|site| site.tail == TailKind::MustTail) {
            return None;
        }
        let values = self.f.operands(inst);
        if values.iter().any(|&value| self.f.op(value) == Op::LocalMetadata) {
            return None;
        }
        let mut pieces = Vec::with_capacity(names.len() + 1);
        for (range, value) in names {
            // A name that comes twice could be either operand.
            let mut places = (0..values.len()).filter(|&index| values[index] == value);
            let operand = places.next().filter(|_| places.next().is_none())?;
            pieces.push(Piece::new(&self.out[start..range.start], Some(operand as u8)));
            start = range.end;
        }
        if pieces.len() != values.iter().filter(|&&value| has_name(value)).count() {
            return None;
        }
        pieces.extend((start < self.out.len()).then(|| Piece::new(&self.out[start..], None)));
        Some(pieces.into())
    }
}
