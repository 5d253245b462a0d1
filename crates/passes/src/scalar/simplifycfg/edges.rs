//! Changes edges and updates the phis, in time that does not depend on how wide the phis are.

use super::Simplifier;
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Block, Builder, Function, MetadataKind, Position, Value};

/// Up to this many entries, searching a phi beats a table.
const NARROW: usize = 24;

pub(super) type Blocks = SmallVec<[Block; 8]>;

#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub inst: Value,
    pub condition: Value,
    /// The target for a true condition, and then that for a false one.
    pub targets: [Block; 2],
}

impl Branch {
    #[inline]
    pub fn ending(function: &Function, block: Block) -> Option<Branch> {
        let inst = function.terminator(block);
        let [condition, if_true, if_false] = function.matches(inst, Op::CondBr)?;
        Some(Branch { inst, condition, targets: [if_true.as_block()?, if_false.as_block()?] })
    }

    /// Which of the targets `block` is, if exactly one.
    pub fn side_of(&self, block: Block) -> Option<usize> {
        self.targets
            .iter()
            .position(|&target| target == block)
            .filter(|_| self.targets[0] != self.targets[1])
    }
}

/// Where a block that ends in an unconditional branch goes.
#[inline(always)]
pub(super) fn jump_target(function: &Function, block: Block) -> Option<Block> {
    function.matches::<1>(function.terminator(block), Op::Br)?[0].as_block()
}

/// Whether a block holds nothing but its terminator.
pub(super) fn is_bare(function: &Function, block: Block) -> bool {
    function.previous_inst(function.terminator(block)).is_none()
}

pub(super) fn is_dead_end(function: &Function, block: Block) -> bool {
    function.op(function.terminator(block)) == Op::Unreachable
        && function
            .previous_inst(function.terminator(block))
            .is_none_or(|inst| function.op(inst) == Op::Phi)
}

/// The instructions of a block but its phis and terminator.
pub(super) fn body(function: &Function, block: Block) -> impl Iterator<Item = Value> + Clone {
    function
        .insts(block)
        .filter(|&inst| function.op(inst) != Op::Phi && !function.op(inst).is_terminator())
}

/// Lists each predecessor once, in the order in which they were created.
pub(super) fn distinct_predecessors(function: &Function, block: Block) -> Blocks {
    let mut blocks: Blocks = function.predecessors(block).collect();
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}

pub(super) fn has_edge(function: &Function, from: Block, to: Block) -> bool {
    // Each list is complete, so it is enough to search the shorter one.
    function
        .successors(from)
        .zip(function.predecessors(to))
        .any(|(target, source)| target == to || source == from)
}

impl Simplifier<'_, '_> {
    /// The index of an entry for `from`, which the phi must have.
    pub(super) fn entry_of(&self, phi: Value, from: Block) -> usize {
        let width = self.ir.operands(phi).len();
        if width <= NARROW {
            return self
                .ir
                .incoming(phi)
                .position(|entry| entry.1 == from)
                .expect("an entry for each edge");
        }
        let mut entries = self.scratch.entries.borrow_mut();
        let known = entries.get(&(phi, from)).map(|&index| index as usize);
        known
            .filter(|&index| index < width && self.ir.incoming_block(phi, index) == from)
            .unwrap_or_else(|| {
                entries.extend(self.ir.incoming(phi).map(|entry| (phi, entry.1)).zip(0..));
                entries[&(phi, from)] as usize
            })
    }

    pub(super) fn value_from(&self, phi: Value, from: Block) -> Value {
        self.ir.operand(phi, self.entry_of(phi, from))
    }

    /// What `value` is when `block` is entered from `from`.
    pub(super) fn on_entering(&self, value: Value, block: Block, from: Block) -> Value {
        let is_own_phi = self.ir.op(value) == Op::Phi && self.ir.block_of(value) == Some(block);
        if is_own_phi { self.value_from(value, from) } else { value }
    }

    pub(super) fn phis_agree(&self, block: Block, first: Block, second: Block) -> bool {
        self.ir.phis(block).all(|phi| self.value_from(phi, first) == self.value_from(phi, second))
    }

    pub(super) fn phis_of(&self, block: Block) -> SmallVec<[Value; 8]> {
        self.ir.phis(block).collect()
    }

    fn note_entry(&mut self, phi: Value, index: usize) {
        let width = self.ir.operands(phi).len();
        if width > NARROW && index < width {
            self.scratch
                .entries
                .get_mut()
                .insert((phi, self.ir.incoming_block(phi, index)), index as u32);
        }
    }

    pub(super) fn add_entry(&mut self, phi: Value, value: Value, from: Block) {
        self.ir.add_incoming(phi, value, from);
        self.note_entry(phi, self.ir.operands(phi).len() - 1);
    }

    pub(super) fn rename_entry(&mut self, phi: Value, old: Block, new: Block) {
        let index = self.entry_of(phi, old);
        self.ir.set_incoming_block(phi, index, new);
        self.note_entry(phi, index);
    }

    /// Sets the value of every entry for `from`.
    pub(super) fn set_value_from(&mut self, phi: Value, from: Block, value: Value) {
        let to = self.ir.block_of(phi);
        if self.ir.successors(from).filter(|&target| Some(target) == to).nth(1).is_none() {
            return self.ir.set_operand(phi, self.entry_of(phi, from), value);
        }
        for index in 0..self.ir.operands(phi).len() {
            if self.ir.incoming_block(phi, index) == from {
                self.ir.set_operand(phi, index, value);
            }
        }
    }

    /// Gives the phis of `block` an entry for `from`, with the values that they have for `like`.
    pub(super) fn copy_entries(&mut self, block: Block, like: Block, from: Block) {
        for phi in self.phis_of(block) {
            self.add_entry(phi, self.value_from(phi, like), from);
        }
    }

    /// Removes the phi entries of `count` edges that are going away.
    pub(super) fn remove_entries(&mut self, block: Block, from: Block, count: usize) {
        for phi in self.phis_of(block) {
            if count == 1 {
                let index = self.entry_of(phi, from);
                self.ir.remove_incoming(phi, index);
                self.note_entry(phi, index);
            } else {
                let mut remaining = 0..count;
                self.ir
                    .retain_incoming(phi, |_, source| source != from || remaining.next().is_none());
            }
        }
        self.scratch.bereft.push(block);
    }

    /// Gives a block the terminator that `build` makes. Each of its successors must be an old one
    /// or among `added`, whose phis have been given one entry for each time they are named there.
    pub(super) fn replace_terminator(
        &mut self,
        block: Block,
        added: &[Block],
        build: impl FnOnce(&mut Builder) -> Value,
    ) -> Value {
        let old = self.ir.terminator(block);
        let mut edges: SmallVec<[(Block, isize); 8]> =
            self.ir.successors(block).chain(added.iter().copied()).map(|to| (to, -1)).collect();
        let new = build(&mut self.ir.before(old));
        if self.ir.op(new) != Op::Unreachable && self.ir.op(old) != Op::Invoke {
            for kind in [MetadataKind::LOOP, MetadataKind::ANNOTATION] {
                self.ir.set_attachment(new, kind, self.ir.attachment(old, kind));
            }
        }
        let condition = self.ir.operands(old).first().copied();
        self.ir.erase_with_poison(old);
        edges.extend(self.ir.successors(block).map(|to| (to, 1)));
        edges.sort_unstable();
        for same in edges.chunk_by(|a, b| a.0 == b.0) {
            match same.iter().map(|edge| edge.1).sum::<isize>() {
                change @ ..0 => self.remove_entries(same[0].0, block, change.unsigned_abs()),
                change => (0..change).for_each(|_| self.copy_entries(same[0].0, block, block)),
            }
        }
        if let Some(condition) = condition {
            self.ir.erase_if_dead(condition);
        }
        self.scratch.changed.push(block);
        new
    }

    /// Ends a block with a jump to one of its successors, or with `unreachable`.
    pub(super) fn jump_to(&mut self, block: Block, target: Option<Block>) {
        self.replace_terminator(block, &[], |builder| match target {
            Some(target) => builder.br(target),
            None => builder.unreachable(),
        });
    }

    /// Points the edges from `from` to `old` at `new`, and counts them. Phis are left as they are.
    pub(super) fn redirect(&mut self, from: Block, old: Block, new: Block) -> usize {
        let terminator = self.ir.terminator(from);
        let mut count = 0;
        for index in 0..self.ir.operands(terminator).len() {
            if self.ir.operand(terminator, index) == old.into() {
                self.ir.set_operand(terminator, index, new.into());
                count += 1;
            }
        }
        count
    }

    /// Sends the edges from `sources` to `block` through a new block, with phis where needed.
    pub(super) fn split_predecessors(
        &mut self,
        block: Block,
        sources: &[Block],
        suffix: &str,
    ) -> Block {
        let middle = self.ir.add_block(Some(block));
        self.ir.names().derive_name(middle, block, suffix);
        let location = self.ir.debug_location(self.ir.terminator(sources[0]));
        let counts: SmallVec<[usize; 8]> =
            sources.iter().map(|&from| self.redirect(from, block, middle)).collect();
        for phi in self.phis_of(block) {
            let entries = sources.iter().zip(&counts).flat_map(|(&from, &count)| {
                std::iter::repeat_n((self.value_from(phi, from), from), count)
            });
            let entries: SmallVec<[_; 8]> = entries.collect();
            let mut value = entries[0].0;
            if entries.iter().any(|entry| entry.0 != value) {
                let ty = self.ir.ty(phi);
                value = self.ir.at(Position::End(middle)).phi(ty, &entries);
                self.ir.names().derive_name(value, phi, ".ph");
            }
            self.add_entry(phi, value, middle);
        }
        self.ir.at(Position::End(middle)).located(location).br(block);
        for (&from, count) in sources.iter().zip(counts) {
            self.remove_entries(block, from, count);
        }
        middle
    }

    /// A new block before `next` that holds only `unreachable`.
    pub(super) fn add_dead_end(&mut self, next: Block, name: &[u8]) -> Block {
        let block = self.ir.add_block(Some(next));
        self.name_like(block.into(), next.into(), name);
        self.ir.at(Position::End(block)).unreachable();
        block
    }

    /// Names a new value, unless `neighbour` shows that the function does without names.
    pub(super) fn name_like(&mut self, value: Value, neighbour: Value, name: &[u8]) {
        if self.ir.name(neighbour).is_some() {
            self.ir.names().set_name(value, name);
        }
    }
}
