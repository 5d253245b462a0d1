//! `licm`: moves work out of loops. What is the same in every iteration goes to the preheader, what
//! only the exits need goes there, and memory at a fixed address is kept in a register.

mod accesses;
mod hoist;
mod must_execute;
mod promote;
mod reassociate;
mod sink;

use super::{SimpleLoop, lcssa};
use crate::utils::memory_walk::Walker;
use crate::utils::ssa_updater::SsaUpdater;
use crate::{Loops, PassContext};
use accesses::LoopAccesses;
use must_execute::MustExecute;
use rustc_hash::FxHashMap;
use theriac_analysis::{AliasAnalysis, Query};
use theriac_ir::{AttrKind, Block, Editor, MetadataKind, Position, Value, View};

pub(crate) const PARAMS: &[&str] = &["allowspeculation"];

/// Each loop reads all those inside it, so only this many levels of a nest are optimized.
const MAX_HEIGHT: u32 = 128;

#[derive(Default)]
struct Counts {
    hoisted: usize,
    reassociated: usize,
    sunk: usize,
    promoted: usize,
}

/// What is kept from loop to loop, for its memory.
#[derive(Default)]
struct Scratch {
    accesses: LoopAccesses,
    /// The blocks that are in no inner loop, each after its dominators.
    blocks: Vec<Block>,
    /// The first place for an instruction in each block outside the loop, if it is a usable exit.
    exits: FxHashMap<Block, Option<Value>>,
    walker: Walker,
    updater: SsaUpdater,
    is_updater_ready: bool,
}

/// The pass at work on one loop.
struct Licm<'a, 'e> {
    editor: &'a mut Editor<'e>,
    simple: SimpleLoop<'a>,
    aliases: &'a mut AliasAnalysis,
    scratch: &'a mut Scratch,
    counts: &'a mut Counts,
    must_execute: Option<MustExecute>,
    may_speculate: bool,
}

pub(crate) fn run(editor: &mut Editor, loops: &Loops, context: &mut PassContext) {
    // A coroutine may resume on another thread, and its frame may be gone at a suspension's exit.
    if editor.view().function_has(AttrKind::PresplitCoroutine) {
        return;
    }
    let may_speculate = context.params.flag("allowspeculation", true);
    let (forest, mut counts) = (&loops.forest, Counts::default());
    context.with_scratch(|_, scratch: &mut Scratch| {
        scratch.is_updater_ready = false;
        scratch.walker.start_function();
        let mut aliases = AliasAnalysis::default();
        let mut heights = vec![0; editor.block_count()];
        for id in forest.innermost_first() {
            let height = heights[forest.header(id).index()];
            if let Some(parent) = forest.parent(id) {
                let outer = &mut heights[forest.header(parent).index()];
                *outer = (height + 1).max(*outer);
            }
            if height < MAX_HEIGHT
                && let Some(simple) = loops.simple(editor.view(), id)
                && !is_disabled(editor.view(), simple)
            {
                let (aliases, counts) = (&mut aliases, &mut counts);
                Licm {
                    editor,
                    simple,
                    aliases,
                    scratch,
                    counts,
                    must_execute: None,
                    may_speculate,
                }
                .optimize();
            }
        }
    });
    if counts.sunk + counts.promoted > 0 {
        lcssa::close_loops(editor, forest, &loops.dominators);
    }
    context.count("instructions hoisted", counts.hoisted);
    context.count("expressions reassociated", counts.reassociated);
    context.count("instructions sunk", counts.sunk);
    context.count("locations promoted to registers", counts.promoted);
}

fn is_disabled(view: View, simple: SimpleLoop) -> bool {
    let metadata = &view.cx.metadata;
    let properties = view.attachment(view.terminator(simple.latch), MetadataKind::LOOP);
    let properties = properties.and_then(|node| metadata.tuple(node)).unwrap_or_default();
    let name = |property| metadata.string(metadata.tuple_operand(property, 0)?);
    properties.iter().flatten().any(|&node| name(node) == Some(b"llvm.licm.disable"))
}

impl Licm<'_, '_> {
    fn optimize(&mut self) {
        let SimpleLoop { forest, dominators, id, .. } = self.simple;
        let blocks = &mut self.scratch.blocks;
        blocks.clear();
        blocks.extend(forest.own_blocks(id).iter().filter(|&&block| self.editor.has_block(block)));
        blocks.sort_unstable_by_key(|&block| dominators.preorder_index(block));
        self.scratch.accesses.collect(self.editor.view(), self.simple);
        self.scratch.exits = FxHashMap::default();
        self.sink_all();
        self.hoist_all();
        if self.promote_all() {
            // The promoted stores no longer stand in the way of other loads.
            self.scratch.accesses.collect(self.editor.view(), self.simple);
            self.hoist_all();
        }
    }

    fn preheader_end(&self) -> Value {
        self.editor.terminator(self.simple.preheader)
    }

    /// Returns whether only this loop leads to `block`, and instructions can be added to it.
    fn is_usable_exit(&mut self, block: Block) -> bool {
        let (view, simple) = (self.editor.view(), self.simple);
        let first = self.scratch.exits.entry(block).or_insert_with(|| {
            let is_dedicated = simple.dominators.is_reachable(block)
                && view.predecessors(block).all(|from| simple.contains(from));
            is_dedicated.then(|| view.first_insertion_point(block))?
        });
        first.is_some()
    }

    /// Puts an instruction ahead of all that were added to a usable exit so far.
    fn insert_in_exit(&mut self, inst: Value, exit: Block) {
        let first = self.scratch.exits.insert(exit, Some(inst)).flatten();
        self.editor.insert(inst, Position::Before(first.expect("the exit is usable")));
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.simple.is_invariant(self.editor.view(), value)
    }

    /// Asks about values as they are when the loop is entered.
    fn query(&self) -> Query<'_> {
        let query = Query::new(self.editor.view()).with_dominators(self.simple.dominators);
        query.at(self.preheader_end())
    }

    /// Returns whether `inst` runs whenever the loop is entered.
    #[doc(alias = "isGuaranteedToExecute")]
    fn must_execute(&mut self, inst: Value) -> bool {
        let (view, simple) = (self.editor.view(), self.simple);
        self.must_execute.get_or_insert_with(|| MustExecute::new(view, simple)).contains(view, inst)
    }
}
