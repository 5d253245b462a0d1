//! The order in which blocks are encoded: topological, with each cycle as a nested component.

use std::ops::Range;

use theriac_base::Op;
use theriac_ir::{Block, Function, Value, View};

pub const MAX_LOOP_DEPTH: usize = 32;

pub struct Order {
    /// Every edge goes forward in this list, or back to the first block of a loop that it is in.
    pub blocks: Vec<Block>,
    /// For each position, this has the end of the loop that starts there.
    pub loop_ends: Vec<Option<usize>>,
    positions: Vec<usize>,
    /// For each block, this has the positions of its innermost loop.
    innermost: Vec<Option<Range<usize>>>,
    /// Whether some loop can be entered in the middle.
    is_irreducible: bool,
    pub is_too_deep: bool,
    /// Whether any value may be read after its loop, whatever its uses say.
    pub exports_all: bool,
}

pub fn has_loops(function: &Function) -> bool {
    let order = function.reverse_postorder();
    let mut seen = vec![false; function.block_count()];
    order.into_iter().any(|block| {
        seen[block.index()] = true;
        function.successors(block).any(|next| seen[next.index()])
    })
}

impl Order {
    pub fn new(function: &Function) -> Order {
        let blocks = function.reverse_postorder();
        let mut order = Order {
            blocks: Vec::new(),
            loop_ends: vec![None; blocks.len()],
            positions: vec![usize::MAX; function.block_count()],
            innermost: vec![None; function.block_count()],
            is_irreducible: false,
            is_too_deep: false,
            exports_all: false,
        };
        let mut ranks = vec![usize::MAX; function.block_count()];
        blocks.iter().enumerate().for_each(|(rank, block)| ranks[block.index()] = rank);
        order.arrange(function, &blocks, &ranks, 0);
        for (start, end) in order.loop_ends.iter().enumerate() {
            let Some(end) = *end else { continue };
            let is_inside = |block: Block| (start..end).contains(&order.positions[block.index()]);
            let is_reachable = |block: &Block| ranks[block.index()] != usize::MAX;
            let mut entries =
                order.blocks[start + 1..end].iter().flat_map(|&x| function.predecessors(x));
            order.is_irreducible |= entries.any(|from| is_reachable(&from) && !is_inside(from));
        }
        order
    }

    /// Appends `blocks`, which are in reverse postorder, one strongly connected component at a time.
    fn arrange(&mut self, function: &Function, blocks: &[Block], ranks: &[usize], depth: usize) {
        let mut waiting: rustc_hash::FxHashSet<Block> = blocks.iter().copied().collect();
        for &head in blocks {
            if !waiting.remove(&head) {
                continue;
            }
            let (mut members, mut next) = (vec![head], 0);
            while let Some(&block) = members.get(next) {
                members.extend(function.predecessors(block).filter(|from| waiting.remove(from)));
                next += 1;
            }
            let start = self.blocks.len();
            self.positions[head.index()] = start;
            self.blocks.push(head);
            if members.len() == 1 && !function.successors(head).any(|next| next == head) {
                continue;
            }
            if depth == MAX_LOOP_DEPTH {
                self.is_too_deep = true;
                return;
            }
            let end = start + members.len();
            members.iter().for_each(|block| self.innermost[block.index()] = Some(start..end));
            members.sort_by_key(|block| ranks[block.index()]);
            self.arrange(function, &members[1..], ranks, depth + 1);
            self.loop_ends[start] = (!self.is_too_deep).then_some(end);
        }
    }

    pub fn position(&self, block: Block) -> usize {
        self.positions[block.index()]
    }

    fn is_outside(&self, defined: Block, used: Block) -> bool {
        let span = self.innermost[defined.index()].as_ref();
        span.is_some_and(|span| {
            defined != used && (self.is_irreducible || !span.contains(&self.position(used)))
        })
    }

    /// Whether `user` may see `value` from an iteration other than the one encoded last. A phi's
    /// operands are read by the terminator that leads to it.
    pub fn is_read_from_outside(&self, view: View, value: Value, user: Value) -> bool {
        let blocks = view.block_of(value).zip(view.block_of(user));
        blocks.is_some_and(|(defined, used)| self.is_outside(defined, used))
    }

    pub fn is_exported(&self, view: View, value: Value) -> bool {
        let Some(defined) = view.block_of(value) else { return false };
        let place = |found: theriac_ir::Use| match view.op(found.user) {
            Op::Phi => Some(view.incoming_block(found.user, found.index)),
            _ => view.block_of(found.user),
        };
        let mut places = view.uses(value).filter_map(place);
        self.innermost[defined.index()].is_some()
            && (self.exports_all || places.any(|used| self.is_outside(defined, used)))
    }
}
