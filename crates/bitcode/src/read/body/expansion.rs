//! Computes with instructions the constant expressions that LLVM 22 no longer has.
//!
//! The instructions go before their user, and those for a phi go in a new block on the edge. They
//! get the names that LLVM's reader gives them.

use super::Body;
use crate::error::{Fault, Read, require};
use crate::read::values::Form;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{Block, Detail, Type, Value, check_operation};

#[derive(Clone, Copy)]
enum Stem {
    Operation,
    Insertion,
    Edge,
}

/// A stem, and the number after it unless that is 0.
#[derive(Clone, Copy)]
struct Name(Stem, u32);

#[derive(Default)]
pub struct Expansions {
    is_stem_taken: [bool; 3],
    last_number: u32,
    /// LLVM names a block for the next edge at each phi, before it knows that it needs one.
    next_edge_name: Option<Name>,
    /// The block on each edge, by the edge's two ends.
    edges: FxHashMap<(Block, Block), Block>,
}

impl Expansions {
    fn new_name(&mut self, stem: Stem) -> Name {
        if !std::mem::replace(&mut self.is_stem_taken[stem as usize], true) {
            return Name(stem, 0);
        }
        self.last_number += 1;
        Name(stem, self.last_number)
    }
}

impl Body<'_> {
    fn give_name(&mut self, value: Value, Name(stem, number): Name) {
        let stem = ["constexpr", "constexpr.ins", "phi.constexpr"][stem as usize];
        let name = if number == 0 { stem.to_owned() } else { format!("{stem}{number}") };
        self.editor.names().set_name(value, name.as_bytes());
    }

    /// Appends the instructions for the compound with this id to `block`.
    pub(super) fn expand(&mut self, id: u32, block: Block) -> Read<Value> {
        self.expand_once(id, block, &mut FxHashMap::default())
    }

    /// The limit on the nesting of constants bounds this recursion.
    fn expand_once(
        &mut self,
        id: u32,
        block: Block,
        done: &mut FxHashMap<u32, Value>,
    ) -> Read<Value> {
        let slot = self.values.get(id).expect("the operands of constants are checked");
        if let Some(value) = slot.value.or(done.get(&id).copied()) {
            return Ok(value);
        }
        let ids = self.values.compound(id).operands.clone();
        let operands: SmallVec<[Value; 4]> =
            ids.iter().map(|&id| self.expand_once(id, block, done)).collect::<Read<_>>()?;
        let compound = self.values.compound(id);
        let value = match compound.form {
            Form::Operation { op, flags, detail, .. } => {
                check_operation(self.cx, op, slot.ty, detail, &operands, |value| {
                    self.editor.ty(value)
                })
                .map_err(Fault::new)?;
                let inst = self.editor.append(block, op, slot.ty, flags, detail, &operands);
                let name = self.expansions.new_name(Stem::Operation);
                self.give_name(inst, name);
                inst
            }
            Form::Aggregate => self.insert_elements(block, slot.ty, &operands),
            Form::PtrAuth | Form::Callee(_) => return compound.refuse(),
        };
        done.insert(id, value);
        Ok(value)
    }

    fn insert_elements(&mut self, block: Block, ty: Type, elements: &[Value]) -> Value {
        let op = if ty.is_vector() { Op::InsertElement } else { Op::InsertValue };
        (0..).zip(elements).fold(self.cx.poison(ty), |whole, (index, &element)| {
            let operands = [whole, element, self.cx.small_int(Type::I32, index)];
            let inst = self.editor.append(block, op, ty, Flags::NONE, Detail::None, &operands);
            let name = self.expansions.new_name(Stem::Insertion);
            self.give_name(inst, name);
            inst
        })
    }

    /// Returns the value that a phi of the current block has on the edge from a block.
    #[inline]
    pub(super) fn incoming_value(&mut self, id: u32, ty: Type, from: Block) -> Read<Value> {
        let (edge, state) = ((from, self.current_block()?), &mut self.expansions);
        let known = if state.edges.is_empty() { None } else { state.edges.get(&edge).copied() };
        if known.is_none() && state.next_edge_name.is_none() {
            state.next_edge_name = Some(state.new_name(Stem::Edge));
        }
        let Some(compound) = self.values.get(id).filter(|slot| slot.value.is_none()) else {
            return self.value(id, ty);
        };
        require!(compound.ty == ty, "an incoming value does not have its phi's type");
        if let Some(&(value, _)) = self.buffers.incoming.iter().find(|entry| entry.1 == from) {
            return Ok(value);
        }
        let block = known.unwrap_or_else(|| {
            let block = self.editor.add_block(None);
            let name = self.expansions.next_edge_name.take().expect("the edge was named");
            self.give_name(block.into(), name);
            self.expansions.edges.insert(edge, block);
            block
        });
        self.expand(id, block)
    }

    /// Leads each edge that has a block through it, now that all terminators are read.
    pub(super) fn insert_edge_blocks(&mut self) {
        let mut edges: Vec<_> = self.expansions.edges.drain().collect();
        edges.sort_unstable_by_key(|&(_, block)| block);
        let editor = &mut self.editor;
        for ((from, to), block) in edges {
            let terminator = editor.terminator(from);
            for index in 0..editor.operands(terminator).len() {
                if editor.operand(terminator, index) == to.into() {
                    editor.set_operand(terminator, index, block.into());
                }
            }
            editor.append(block, Op::Br, Type::VOID, Flags::NONE, Detail::None, &[to.into()]);
            // Several edges from one block have become one.
            editor.for_each_phi(to, |editor, phi| {
                let mut is_first = true;
                editor.retain_incoming(phi, |_, source| {
                    source != from || std::mem::take(&mut is_first)
                });
            });
            editor.rename_phi_entries(to, from, block);
            editor.place_block(block, Some(to));
        }
    }
}
