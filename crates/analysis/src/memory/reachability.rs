//! Decides in constant time that no path leads from one block to another.

use theriac_ir::{Block, View};

const UNSEEN: u32 = u32::MAX;

/// Where a block's strongly connected component is in two topological orders. The orders differ in
/// which successor comes first, so the two arms of a branch are seldom in the same order in both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Rank {
    /// How many components come after it.
    heights: [u32; 2],
    pub is_in_cycle: bool,
}

impl Rank {
    /// Returns false only if no path leads from this block to the other. It is true for itself.
    pub fn may_reach(self, other: Rank) -> bool {
        self.heights[0] >= other.heights[0] && self.heights[1] >= other.heights[1]
    }
}

pub(super) struct Ranks {
    pub cfg_version: u64,
    blocks: Vec<Rank>,
}

impl Ranks {
    pub fn new(view: View) -> Ranks {
        let unreachable = Rank { heights: [UNSEEN; 2], is_in_cycle: true };
        let mut ranks = Ranks {
            cfg_version: view.cfg_version(),
            blocks: vec![unreachable; view.block_count()],
        };
        ranks.number_components(view, 0);
        ranks.number_components(view, 1);
        ranks
    }

    /// Returns `None` for a block that the entry does not reach.
    pub fn of(&self, block: Block) -> Option<Rank> {
        self.blocks.get(block.index()).copied().filter(|rank| rank.heights[0] != UNSEEN)
    }

    /// Runs the path-based search for strongly connected components, which finds the last first.
    fn number_components(&mut self, view: View, order: usize) {
        enum Step {
            Enter(Block),
            Leave(Block),
        }
        // Each block's place in `open`, which holds the blocks that have no component yet.
        let mut places = vec![UNSEEN; view.block_count()];
        let (mut open, mut roots, mut height) = (Vec::new(), Vec::<(u32, bool)>::new(), 0);
        let mut steps = vec![Step::Enter(view.entry())];
        while let Some(step) = steps.pop() {
            match step {
                Step::Enter(block) if places[block.index()] == UNSEEN => {
                    places[block.index()] = open.len() as u32;
                    roots.push((open.len() as u32, false));
                    open.push(block);
                    steps.push(Step::Leave(block));
                    let first = steps.len();
                    steps.extend(view.successors(block).map(Step::Enter));
                    if order == 1 {
                        steps[first..].reverse();
                    }
                }
                Step::Enter(block) if self.blocks[block.index()].heights[order] == UNSEEN => {
                    while roots.pop_if(|root| root.0 > places[block.index()]).is_some() {}
                    roots.last_mut().expect("an open block has a root").1 = true;
                }
                Step::Enter(_) => {}
                Step::Leave(block) => {
                    if let Some((first, is_cycle)) =
                        roots.pop_if(|root| root.0 == places[block.index()])
                    {
                        for member in open.drain(first as usize..) {
                            let rank = &mut self.blocks[member.index()];
                            (rank.heights[order], rank.is_in_cycle) = (height, is_cycle);
                        }
                        height += 1;
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use theriac_ir::{Context, Editor, Function, GlobalId, Position, Value};

    #[test]
    fn never_denies_a_path_and_finds_exactly_the_cycles() {
        let (cx, mut random) = (Context::default(), fastrand::Rng::with_seed(1));
        let mut denied = 0;
        for _ in 0..500 {
            let mut function = Function::new(GlobalId(0), &[]);
            let mut editor = Editor::new(&cx, &mut function);
            let blocks: Vec<Block> =
                (0..random.usize(2..12)).map(|_| editor.add_block(None)).collect();
            let mut paths = vec![0u32; blocks.len()];
            for (index, &block) in blocks.iter().enumerate() {
                let [first, second] = [(); 2].map(|()| random.usize(1..blocks.len()));
                if index > 0 && random.u8(..3) == 0 {
                    editor.at(Position::End(block)).unreachable();
                } else {
                    editor.at(Position::End(block)).cond_br(
                        Value::TRUE,
                        blocks[first],
                        blocks[second],
                    );
                    paths[index] = 1 << first | 1 << second;
                }
            }
            for middle in 0..paths.len() {
                let onwards = paths[middle];
                paths
                    .iter_mut()
                    .filter(|set| **set >> middle & 1 != 0)
                    .for_each(|set| *set |= onwards);
            }
            let ranks = Ranks::new(editor.view());
            for (from, &block) in blocks.iter().enumerate() {
                assert_eq!(ranks.of(block).is_some(), from == 0 || paths[0] >> from & 1 != 0);
                let Some(rank) = ranks.of(block) else { continue };
                assert_eq!(rank.is_in_cycle, paths[from] >> from & 1 != 0);
                for (to, &other) in blocks.iter().enumerate() {
                    if ranks.of(other).is_some_and(|other| !rank.may_reach(other)) {
                        assert_eq!(paths[from] >> to & 1, 0);
                        denied += 1;
                    }
                }
            }
        }
        assert!(denied > 1000);
    }
}
