//! Iterated dominance frontiers, in time that follows their size and not the function's.
//!
//! The frontier of a block holds the targets of the edges that leave its subtree of the dominator
//! tree for a block no deeper than itself. With the edges in preorder a subtree is a range, and a
//! tree of least depths over them finds those edges without visiting the others.

use std::collections::BinaryHeap;
use theriac_ir::{Block, DominatorTree, Function};

#[derive(Clone, Copy)]
struct Node {
    least_depth: u32,
    /// The last search that has nothing more to find under this node.
    exhausted_in: u32,
}

#[derive(Default)]
pub(super) struct Frontiers {
    /// The targets of the edges that are not in the dominator tree, by their sources' preorder.
    targets: Vec<Block>,
    /// Where each block's edges start in `targets`, by preorder index.
    first_edge: Vec<u32>,
    /// Node `n` has children `2n` and `2n + 1`; the second half are the edges.
    nodes: Vec<Node>,
    search: u32,
    roots: BinaryHeap<(u32, Block)>,
    pending: Vec<usize>,
}

impl Frontiers {
    pub fn rebuild(&mut self, function: &Function, tree: &DominatorTree) {
        self.targets.clear();
        self.first_edge.clear();
        for &block in tree.preorder() {
            self.first_edge.push(self.targets.len() as u32);
            let is_join = |&next: &Block| tree.immediate_dominator(next) != Some(block);
            self.targets.extend(function.successors(block).filter(is_join));
        }
        let count = self.targets.len();
        self.first_edge.push(count as u32);
        let node = |least_depth| Node { least_depth, exhausted_in: 0 };
        self.nodes.clear();
        self.nodes.resize(count, node(0));
        self.nodes.extend(self.targets.iter().map(|&target| node(tree.depth(target))));
        for index in (1..count).rev() {
            let (left, right) = (self.nodes[2 * index], self.nodes[2 * index + 1]);
            self.nodes[index].least_depth = left.least_depth.min(right.least_depth);
        }
        self.search = 0;
    }

    /// Calls `found` at least once on each block of the iterated frontier of `blocks`. It answers
    /// whether the block is new: not among `blocks`, and not found before.
    pub fn iterate(
        &mut self,
        tree: &DominatorTree,
        blocks: impl Iterator<Item = Block>,
        mut found: impl FnMut(Block) -> bool,
    ) {
        self.search += 1;
        self.roots.extend(blocks.map(|block| (tree.depth(block), block)));
        let count = self.targets.len();
        // The deepest go first, so that a second look under a node could only find less.
        while let Some((depth, root)) = self.roots.pop() {
            let enter = tree.preorder_index(root) as usize;
            let mut low = count + self.first_edge[enter] as usize;
            let mut high = count + self.first_edge[enter + tree.subtree(root).len()] as usize;
            while low < high {
                self.pending.extend((low % 2 == 1).then_some(low));
                self.pending.extend((high % 2 == 1).then_some(high - 1));
                (low, high) = (low.div_ceil(2), high / 2);
            }
            while let Some(index) = self.pending.pop() {
                let node = &mut self.nodes[index];
                if node.least_depth > depth || node.exhausted_in == self.search {
                    continue;
                }
                node.exhausted_in = self.search;
                match index.checked_sub(count) {
                    None => self.pending.extend([2 * index, 2 * index + 1]),
                    Some(edge) if found(self.targets[edge]) => {
                        self.roots.push((node.least_depth, self.targets[edge]));
                    }
                    Some(_) => {}
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;
    use theriac_ir::{Context, Editor, GlobalId, Position, Value};

    fn random_graph(cx: &Context, random: &mut fastrand::Rng) -> Function {
        let mut function = Function::new(GlobalId(0), &[]);
        let mut editor = Editor::new(cx, &mut function);
        let blocks: Vec<Block> = (0..random.usize(2..14)).map(|_| editor.add_block(None)).collect();
        for &block in &blocks {
            let [first, second] = [(); 2].map(|()| blocks[random.usize(1..blocks.len())]);
            editor.at(Position::End(block)).cond_br(Value::TRUE, first, second);
        }
        function
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let (cx, mut random) = (Context::default(), fastrand::Rng::with_seed(1));
        let mut frontiers = Frontiers::default();
        for _ in 0..500 {
            let function = random_graph(&cx, &mut random);
            let tree = DominatorTree::new(&function);
            frontiers.rebuild(&function, &tree);
            let reachable = || tree.preorder().iter().copied();
            let is_in_frontier = |root, block| {
                let mut sources = function.predecessors(block).filter(|&b| tree.is_reachable(b));
                sources.any(|b| tree.dominates(root, b)) && !tree.strictly_dominates(root, block)
            };
            for _ in 0..4 {
                let roots: BTreeSet<Block> = reachable().filter(|_| random.u8(..4) == 0).collect();
                let mut expected = BTreeSet::new();
                for _ in reachable() {
                    let is_reached = |&block: &Block| {
                        roots.union(&expected).any(|&root| is_in_frontier(root, block))
                    };
                    expected = reachable().filter(is_reached).collect();
                }
                let mut found = BTreeSet::new();
                frontiers.iterate(&tree, roots.iter().copied(), |block| {
                    found.insert(block) && !roots.contains(&block)
                });
                assert_eq!(found, expected);
            }
        }
    }
}
