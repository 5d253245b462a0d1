//! Adding, splitting and deleting blocks and edges.

use super::{Editor, Position};
use crate::function::{BlockData, NIL};
use crate::{Block, Value};
use smallvec::SmallVec;
use theriac_base::Op;

impl Editor<'_> {
    /// Creates an empty block that is not in the function's order yet.
    pub fn create_block(&mut self) -> Block {
        self.function.blocks.push(BlockData {
            first: NIL,
            last: NIL,
            previous: NIL,
            next: NIL,
            first_use: NIL,
            name: NIL,
            address: None,
            placed: false,
            is_rearranged: true,
        });
        Block::from_index(self.block_count() - 1)
    }

    /// Puts `block` before `next`, or last, taking it from where it was.
    pub fn place_block(&mut self, block: Block, next: Option<Block>) {
        if next == Some(block) {
            return;
        }
        self.unplace_block(block);
        let f = &mut *self.function;
        let previous = match next {
            Some(next) => std::mem::replace(&mut f.blocks[next.index()].previous, block.0),
            None => std::mem::replace(&mut f.last_block, block.0),
        };
        match f.blocks.get_mut(previous as usize) {
            Some(previous) => previous.next = block.0,
            None => f.first_block = block.0,
        }
        let data = &mut f.blocks[block.index()];
        (data.previous, data.next, data.placed) = (previous, next.map_or(NIL, |next| next.0), true);
    }

    /// Adds an empty block before `next`, or at the end.
    pub fn add_block(&mut self, next: Option<Block>) -> Block {
        let block = self.create_block();
        self.place_block(block, next);
        block
    }

    fn unplace_block(&mut self, block: Block) {
        let f = &mut *self.function;
        f.version += 1;
        f.cfg_version += 1;
        let BlockData { previous, next, placed, .. } = f.blocks[block.index()];
        if !placed {
            return;
        }
        match f.blocks.get_mut(previous as usize) {
            Some(previous) => previous.next = next,
            None => f.first_block = next,
        }
        match f.blocks.get_mut(next as usize) {
            Some(next) => next.previous = previous,
            None => f.last_block = previous,
        }
        f.blocks[block.index()].placed = false;
    }

    pub fn set_block_address(&mut self, block: Block, address: Option<Value>) {
        self.function.blocks[block.index()].address = address;
    }

    /// Deletes a block with its instructions, and its entries in its successors' phis. Any edge
    /// to it must come from a block that is about to be deleted too.
    #[doc(alias = "DeleteDeadBlock")]
    pub fn erase_block(&mut self, block: Block) {
        let successors: SmallVec<[Block; 4]> = self.successors(block).collect();
        for successor in successors {
            self.remove_phi_entries(successor, block);
        }
        while let Some(last) = self.last_node(block) {
            self.erase_with_poison(last);
        }
        self.unplace_block(block);
    }

    /// Deletes the blocks that the entry does not reach. Returns true if there were any.
    #[doc(alias = "removeUnreachableBlocks")]
    pub fn remove_unreachable_blocks(&mut self) -> bool {
        let mut reached = vec![false; self.block_count()];
        let mut pending = vec![self.entry()];
        reached[self.entry().index()] = true;
        while let Some(block) = pending.pop() {
            let successors = self.successors(block);
            pending.extend(
                successors.filter(|next| !std::mem::replace(&mut reached[next.index()], true)),
            );
        }
        let dead: Vec<Block> = self.blocks().filter(|block| !reached[block.index()]).collect();
        // Each phi is swept once, however many of its entries are removed.
        let mut swept = vec![false; if dead.is_empty() { 0 } else { self.block_count() }];
        for &block in &dead {
            let successors: SmallVec<[Block; 4]> = self.successors(block).collect();
            for successor in successors {
                if reached[successor.index()]
                    && !std::mem::replace(&mut swept[successor.index()], true)
                {
                    self.for_each_phi(successor, |editor, phi| {
                        editor.retain_incoming(phi, |_, from| reached[from.index()]);
                    });
                }
            }
            self.erase_with_poison(self.terminator(block));
        }
        for &block in &dead {
            self.erase_block(block);
        }
        !dead.is_empty()
    }

    /// Calls `edit` on each phi of a block. It may erase the phi that it is given.
    pub fn for_each_phi(&mut self, block: Block, mut edit: impl FnMut(&mut Self, Value)) {
        let mut current = self.first_node(block);
        while let Some(phi) = current.filter(|&node| self.op(node) == Op::Phi) {
            current = self.next_node(phi);
            edit(self, phi);
        }
    }

    /// Removes one entry for `from` from each phi of `block`, for an edge that is going away.
    pub fn remove_phi_entries(&mut self, block: Block, from: Block) {
        self.for_each_phi(block, |editor, phi| {
            let index = editor.incoming(phi).position(|(_, source)| source == from);
            if let Some(index) = index {
                editor.remove_incoming(phi, index);
            }
        });
    }

    /// Makes the phis of `block` name `new` wherever they named `old`.
    pub fn rename_phi_entries(&mut self, block: Block, old: Block, new: Block) {
        self.for_each_phi(block, |editor, phi| {
            for index in 0..editor.operands(phi).len() {
                if editor.incoming_block(phi, index) == old {
                    editor.set_incoming_block(phi, index, new);
                }
            }
        });
    }

    /// Moves the node `first` and all after it to the end of `to`, whose successors they become.
    pub fn move_tail(&mut self, first: Value, to: Block) {
        let from = self.block_of(first).expect("the node is in a block");
        self.splice(first, to);
        let successors: SmallVec<[Block; 4]> = self.successors(to).collect();
        for successor in successors {
            self.rename_phi_entries(successor, from, to);
        }
    }

    /// Moves `first` and all after it to a new block, to which the old one branches.
    #[doc(alias = "SplitBlock")]
    pub fn split_block(&mut self, first: Value) -> Block {
        let head = self.block_of(first).expect("the instruction is in a block");
        let tail = self.add_block(self.next_block(head));
        self.move_tail(first, tail);
        let location = self.debug_location(first);
        self.at(Position::End(head)).located(location).br(tail);
        tail
    }

    /// Puts a new block on the edge that is operand `index` of a `br`, `switch` or `invoke`. The
    /// edge must not lead to an exception pad.
    #[doc(alias = "SplitEdge")]
    pub fn split_edge(&mut self, terminator: Value, index: usize) -> Block {
        let from = self.block_of(terminator).expect("the terminator is in a block");
        let to = self.operand(terminator, index).as_block().expect("the operand is a block");
        let middle = self.add_block(self.next_block(from));
        let location = self.debug_location(terminator);
        self.at(Position::End(middle)).located(location).br(to);
        self.set_operand(terminator, index, middle.into());
        self.for_each_phi(to, |editor, phi| {
            let index = editor.incoming(phi).position(|(_, source)| source == from);
            editor.set_incoming_block(
                phi,
                index.expect("a phi has an entry for each edge"),
                middle,
            );
        });
        if let (Some(from), Some(to)) = (self.name(from), self.name(to)) {
            let name = [from, b".", to, b"_crit_edge"].concat();
            self.function.set_name(middle, &name);
        }
        middle
    }

    /// Merges each chain of blocks into its first. Merging from a chain's end would move its
    /// instructions again at each step, so blocks that are laid out of order are handled
    /// separately.
    pub fn merge_block_chains(&mut self) {
        let (mut previous, mut is_out_of_order) = (self.entry(), false);
        while let Some(block) = self.next_block(previous) {
            match self.single_predecessor(block) {
                Some(only) if only != previous => {
                    is_out_of_order |= self.op(self.terminator(only)) == Op::Br
                }
                Some(_) if self.merge_into_predecessor(block) => continue,
                _ => {}
            }
            previous = block;
        }
        if is_out_of_order {
            for block in self.reverse_postorder() {
                self.merge_into_predecessor(block);
            }
        }
    }

    /// Appends `block` to its only predecessor, if that leads nowhere else. Returns true if it did.
    #[doc(alias = "MergeBlockIntoPredecessor")]
    pub fn merge_into_predecessor(&mut self, block: Block) -> bool {
        let Some(predecessor) = self.single_predecessor(block) else { return false };
        let branch = self.terminator(predecessor);
        if predecessor == block
            || self.op(branch) != Op::Br
            || self.block_address(block).is_some()
            || !self.view().may_restructure(block)
        {
            return false;
        }
        self.for_each_phi(block, |editor, phi| match editor.operand(phi, 0) {
            value if value == phi => editor.erase_with_poison(phi),
            value => editor.replace(phi, value),
        });
        self.erase(branch);
        self.move_tail(self.first_node(block).expect("a block ends in a terminator"), predecessor);
        if self.name(predecessor).is_none() {
            self.function.take_name(predecessor, block);
        }
        self.unplace_block(block);
        true
    }
}
