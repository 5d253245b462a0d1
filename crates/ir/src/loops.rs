//! The natural loops of a function, as a forest.

use crate::function::NIL;
use crate::{Block, DominatorTree, Function, Value};
use smallvec::SmallVec;

/// A loop of one [`LoopForest`]. A loop's number is less than those of the loops inside it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub struct Loop(u32);

#[derive(Clone)]
struct LoopData {
    header: Block,
    parent: u32,
    /// The number of loops in its nest, itself included.
    size: u32,
    /// The blocks that are in no inner loop.
    own_blocks: Vec<Block>,
}

/// The loops of a function. Edges are read from the function on each query, so the forest stays
/// valid while edits keep every block in its loop and report each new block to
/// [`LoopForest::add_block`].
#[doc(alias = "LoopInfo")]
#[derive(Clone, Default)]
pub struct LoopForest {
    loops: Vec<LoopData>,
    innermost: Vec<u32>,
    is_irreducible: bool,
}

/// Returns the outermost loop found so far around `id`, with path halving.
fn outermost(roots: &mut [u32], mut id: u32) -> u32 {
    while roots[id as usize] != id {
        roots[id as usize] = roots[roots[id as usize] as usize];
        id = roots[id as usize];
    }
    id
}

impl LoopForest {
    pub fn new(function: &Function, dominators: &DominatorTree) -> LoopForest {
        let order = dominators.reverse_postorder();
        let mut forest =
            LoopForest { innermost: vec![NIL; function.block_count()], ..LoopForest::default() };
        let mut is_later = vec![false; function.block_count()];
        let (mut roots, mut pending) = (Vec::new(), Vec::new());
        // Headers are visited backwards, so that a loop is complete before the one around it is
        // found.
        for &header in order.iter().rev() {
            is_later[header.index()] = true;
            for from in function.predecessors(header).filter(|from| is_later[from.index()]) {
                match dominators.dominates(header, from) {
                    true => pending.push(from),
                    false => forest.is_irreducible = true,
                }
            }
            if pending.is_empty() {
                continue;
            }
            let id = forest.loops.len() as u32;
            forest.loops.push(LoopData { header, parent: NIL, size: 1, own_blocks: Vec::new() });
            roots.push(id);
            forest.innermost[header.index()] = id;
            while let Some(mut block) = pending.pop() {
                if forest.innermost[block.index()] == NIL {
                    forest.innermost[block.index()] = id;
                } else {
                    let inner = outermost(&mut roots, forest.innermost[block.index()]) as usize;
                    if inner == id as usize {
                        continue;
                    }
                    (roots[inner], forest.loops[inner].parent) = (id, id);
                    forest.loops[id as usize].size += forest.loops[inner].size;
                    block = forest.loops[inner].header;
                }
                pending.extend(
                    function.predecessors(block).filter(|&from| dominators.is_reachable(from)),
                );
            }
        }
        forest.number_in_preorder(order);
        forest
    }

    fn number_in_preorder(&mut self, order: &[Block]) {
        let mut numbers = vec![0; self.loops.len()];
        let mut next_inside = vec![0; self.loops.len()];
        let mut next_outermost = 0;
        let mut renumbered = self.loops.clone();
        for (old, data) in self.loops.iter().enumerate().rev() {
            let next = next_inside.get_mut(data.parent as usize).unwrap_or(&mut next_outermost);
            numbers[old] = *next;
            *next += data.size;
            next_inside[old] = numbers[old] + 1;
            let parent = numbers.get(data.parent as usize).copied().unwrap_or(NIL);
            renumbered[numbers[old] as usize] = LoopData { parent, ..data.clone() };
        }
        self.loops = renumbered;
        for &block in order {
            if let Some(&number) = numbers.get(self.innermost[block.index()] as usize) {
                self.add_block(block, Some(Loop(number)));
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// Returns whether the function also has cycles with several entries, which are not loops.
    pub fn is_irreducible(&self) -> bool {
        self.is_irreducible
    }

    /// Returns every loop, each after those inside it.
    pub fn innermost_first(&self) -> impl Iterator<Item = Loop> + use<> {
        (0..self.loops.len() as u32).rev().map(Loop)
    }

    fn data(&self, id: Loop) -> &LoopData {
        &self.loops[id.0 as usize]
    }

    pub fn header(&self, id: Loop) -> Block {
        self.data(id).header
    }

    pub fn parent(&self, id: Loop) -> Option<Loop> {
        Some(Loop(self.data(id).parent)).filter(|parent| parent.0 != NIL)
    }

    /// Returns the loop itself, then all loops inside it.
    pub fn nest(&self, id: Loop) -> impl Iterator<Item = Loop> + Clone + use<> {
        (id.0..id.0 + self.data(id).size).map(Loop)
    }

    /// Returns the innermost loop that `block` is in.
    pub fn loop_of(&self, block: Block) -> Option<Loop> {
        self.innermost.get(block.index()).filter(|&&id| id != NIL).map(|&id| Loop(id))
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.loop_of(block).is_some_and(|inner| inner.0.wrapping_sub(id.0) < self.data(id).size)
    }

    /// Returns whether `value` is defined outside the loop.
    pub fn is_invariant(&self, function: &Function, id: Loop, value: Value) -> bool {
        function.block_of(value).is_none_or(|block| !self.contains(id, block))
    }

    /// Records a new block, with its innermost loop.
    pub fn add_block(&mut self, block: Block, id: Option<Loop>) {
        let Some(id) = id else { return };
        if self.innermost.len() <= block.index() {
            self.innermost.resize(block.index() + 1, NIL);
        }
        self.innermost[block.index()] = id.0;
        self.loops[id.0 as usize].own_blocks.push(block);
    }

    /// Returns the blocks that are in no inner loop, the header first. Erased ones stay listed,
    /// empty.
    pub fn own_blocks(&self, id: Loop) -> &[Block] {
        &self.data(id).own_blocks
    }

    pub fn blocks(&self, id: Loop) -> impl Iterator<Item = Block> + Clone {
        self.nest(id).flat_map(|inner| self.own_blocks(inner)).copied()
    }

    /// Returns each edge that leaves the loop, as its two ends.
    pub fn exit_edges(&self, function: &Function, id: Loop) -> SmallVec<[(Block, Block); 4]> {
        let edges =
            self.blocks(id).flat_map(|from| function.successors(from).map(move |to| (from, to)));
        edges.filter(|&(_, to)| !self.contains(id, to)).collect()
    }

    /// Returns the one block with an edge back to the header, if there is one such edge.
    pub fn latch(&self, function: &Function, id: Loop) -> Option<Block> {
        let mut inside =
            function.predecessors(self.header(id)).filter(|&from| self.contains(id, from));
        inside.next().filter(|_| inside.next().is_none())
    }

    /// Returns the one block that enters the loop, if it does nothing else but branch there.
    pub fn preheader(&self, function: &Function, id: Loop) -> Option<Block> {
        let mut outside =
            function.predecessors(self.header(id)).filter(|&from| !self.contains(id, from));
        let only = outside.next().filter(|_| outside.next().is_none())?;
        (function.op(function.terminator(only)) == theriac_base::Op::Br).then_some(only)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Context, Editor, GlobalId, Position};

    fn random_function(cx: &Context, random: &mut fastrand::Rng) -> Function {
        let mut function = Function::new(GlobalId(0), &[]);
        let mut editor = Editor::new(cx, &mut function);
        let blocks: Vec<Block> = (0..random.usize(2..12)).map(|_| editor.add_block(None)).collect();
        for (index, &block) in blocks.iter().enumerate() {
            let (next, other) =
                (blocks[(index + 1).min(blocks.len() - 1)], blocks[random.usize(1..blocks.len())]);
            match random.u8(..4) {
                0 => editor.at(Position::End(block)).br(other),
                1 => editor.at(Position::End(block)).br(next),
                _ => editor.at(Position::End(block)).cond_br(Value::TRUE, next, other),
            };
        }
        function
    }

    /// Computes a loop by its definition: the header, and all blocks that reach a back edge without
    /// passing it.
    fn natural_loop(function: &Function, tree: &DominatorTree, header: Block) -> Vec<Block> {
        let into = |block| function.predecessors(block).filter(|&from| tree.is_reachable(from));
        let mut pending: Vec<Block> =
            into(header).filter(|&from| tree.dominates(header, from)).collect();
        let mut body = if pending.is_empty() { vec![] } else { vec![header] };
        while let Some(block) = pending.pop() {
            if !body.contains(&block) {
                body.push(block);
                pending.extend(into(block));
            }
        }
        body.sort();
        body
    }

    #[test]
    fn loops_match_their_definition_on_random_graphs() {
        let (cx, mut random) = (Context::default(), fastrand::Rng::with_seed(7));
        for _ in 0..2000 {
            let function = random_function(&cx, &mut random);
            let tree = DominatorTree::new(&function);
            let forest = LoopForest::new(&function, &tree);
            for &block in tree.preorder() {
                let id = forest.loop_of(block).filter(|&id| forest.header(id) == block);
                let mut listed: Vec<Block> =
                    id.into_iter().flat_map(|id| forest.blocks(id)).collect();
                listed.sort();
                assert_eq!(listed, natural_loop(&function, &tree, block));
                let inside = function
                    .blocks()
                    .filter(|&other| id.is_some_and(|id| forest.contains(id, other)));
                assert_eq!(listed, inside.collect::<Vec<_>>());
            }
        }
    }
}
