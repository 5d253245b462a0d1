//! `simplifycfg`: removes, merges and flattens blocks, and simplifies their terminators.
//!
//! Every block is visited once. After that, only the blocks that changed and their neighbours are.

mod cfg_editor;
mod chains;
#[doc(alias = "foldBranchToCommonDest")]
mod common_dest;
mod comparisons;
mod edges;
mod exceptions;
mod forward;
mod hoist;
pub(crate) mod lookup_tables;
mod phis;
mod reachable;
mod returns;
mod sink;
mod speculate;
mod stores;
mod switch_to_select;
mod switches;
mod terminators;
mod threading;
mod undefined;

use crate::utils::branch_weights;
use crate::utils::marks::Marks;
use crate::{Params, PassContext};
use edges::Branch;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use theriac_base::Op;
use theriac_ir::{AttrKind, Block, Editor, Value};

pub(crate) use cfg_editor::{CfgEditor, CfgScratch};

pub(crate) const PARAMS: &[&str] = &[
    "bonus-inst-threshold=",
    "forward-switch-cond",
    "hoist-common-insts",
    "hoist-loads-stores-with-cond-faulting",
    "keep-loops",
    "simplify-cond-branch",
    "sink-common-insts",
    "speculate-blocks",
    "speculate-unpredictables",
    "switch-range-to-icmp",
    "switch-to-arithmetic",
    "switch-to-lookup",
];

#[derive(Default)]
struct Options {
    /// How many instructions may be copied to fold a branch into its predecessors.
    bonus_instructions: u32,
    forward_switch_condition: bool,
    hoist: bool,
    keep_loops: bool,
    simplify_branches: bool,
    sink: bool,
    speculate: bool,
    speculate_unpredictables: bool,
    switch_range_to_icmp: bool,
    switch_to_arithmetic: bool,
}

impl Options {
    fn new(params: &Params, is_for_fuzzing: bool) -> Options {
        Options {
            bonus_instructions: params.number("bonus-inst-threshold").unwrap_or(1),
            forward_switch_condition: params.flag("forward-switch-cond", false),
            hoist: params.flag("hoist-common-insts", false),
            keep_loops: params.flag("keep-loops", true),
            // A fuzzer is guided by the branches that it sees taken.
            simplify_branches: params.flag("simplify-cond-branch", true) && !is_for_fuzzing,
            sink: params.flag("sink-common-insts", false),
            speculate: params.flag("speculate-blocks", true) && !is_for_fuzzing,
            speculate_unpredictables: params.flag("speculate-unpredictables", false),
            switch_range_to_icmp: params.flag("switch-range-to-icmp", false),
            switch_to_arithmetic: params.flag("switch-to-arithmetic", false)
                || params.flag("switch-to-lookup", false),
        }
    }
}

#[derive(Default)]
struct Scratch {
    /// The blocks that changed in this round. Entries repeat.
    changed: Vec<Block>,
    /// The blocks that lost an edge in the last step.
    bereft: Vec<Block>,
    round: Vec<Block>,
    journal: Vec<Value>,
    walk: Vec<(Block, usize)>,
    seen: Marks,
    open: Marks,
    loop_headers: Marks,
    /// The blocks that have not changed since they were searched for undefined behaviour.
    scanned: Marks,
    /// The index at which a wide phi last had an entry for a block.
    entries: RefCell<FxHashMap<(Value, Block), u32>>,
}

struct Simplifier<'s, 'a> {
    ir: &'s mut Editor<'a>,
    options: Options,
    scratch: &'s mut Scratch,
    /// How many more steps may be taken, so that two that undo each other cannot hang.
    fuel: usize,
    /// How many more blocks may be copied. Threading around a cycle can go on for ever.
    copies_left: usize,
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    let entry = editor.entry();
    let is_one_block = editor.next_block(entry).is_none();
    if is_one_block && !undefined::may_end_early(editor.view(), entry) {
        return;
    }
    let options = Options::new(context.params, editor.view().function_has(AttrKind::OptForFuzzing));
    context.with_scratch(|context, scratch: &mut Scratch| {
        let (fuel, copies_left) = (64 + 16 * editor.value_count(), 16 + 2 * editor.block_count());
        let mut simplifier = Simplifier { ir: editor, options, scratch, fuel, copies_left };
        simplifier.run();
        context.count("simplifications", fuel - simplifier.fuel);
    });
}

impl Simplifier<'_, '_> {
    fn run(&mut self) {
        self.scratch.entries.get_mut().clear();
        self.scratch.scanned.clear();
        self.prune_unreachable();
        self.merge_exits();
        self.scratch.changed.clear();
        self.scratch.round.extend(self.ir.blocks());
        let outer = self.ir.journal.replace(std::mem::take(&mut self.scratch.journal));
        while !self.scratch.round.is_empty() {
            let version = self.ir.version();
            while !self.scratch.round.is_empty() {
                self.run_round();
                self.plan_round();
            }
            if self.ir.version() != version {
                self.prune_unreachable();
                self.plan_round();
            }
        }
        self.scratch.journal = std::mem::replace(&mut self.ir.journal, outer).unwrap_or_default();
    }

    fn run_round(&mut self) {
        let mut round = std::mem::take(&mut self.scratch.round);
        for block in round.drain(..) {
            while self.fuel > 0 && self.ir.has_block(block) && self.simplify(block) {
                self.fuel -= 1;
                self.scratch.changed.push(block);
                self.erase_orphans();
            }
        }
        self.scratch.round = round;
    }

    fn plan_round(&mut self) {
        let Scratch { changed, round, seen, open, scanned, .. } = &mut *self.scratch;
        let mut journal = self.ir.journal.take().unwrap_or_default();
        let ir = &*self.ir;
        seen.clear();
        open.clear();
        for block in changed.drain(..).chain(journal.drain(..).filter_map(|inst| ir.block_of(inst)))
        {
            if ir.has_block(block) && open.insert(block.index()) {
                scanned.remove(block.index());
                let near =
                    [block].into_iter().chain(ir.successors(block)).chain(ir.predecessors(block));
                round.extend(near.filter(|near| seen.insert(near.index())));
            }
        }
        round.sort_unstable();
        self.ir.journal = Some(journal);
    }

    /// Takes one step at a block. Returns true if anything changed.
    fn simplify(&mut self, block: Block) -> bool {
        if self.fold_terminator(block) || self.merge_with_predecessor(block) {
            return true;
        }
        if self.ir.has_phis(block) && (self.simplify_phis(block) || self.cut_undefined_edges(block))
        {
            return true;
        }
        if self.options.sink && self.sink_common_code(block) {
            return true;
        }
        if self.options.speculate && self.ir.has_phis(block) && self.flatten_if(block) {
            return true;
        }
        match self.ir.op(self.ir.terminator(block)) {
            Op::Br => self.simplify_jump(block),
            Op::CondBr => self.options.simplify_branches && self.simplify_branch(block),
            Op::Switch => self.simplify_switch(block),
            Op::IndirectBr => self.simplify_indirect_branch(block),
            Op::Unreachable => self.simplify_unreachable(block),
            Op::Resume => self.simplify_resume(block),
            Op::CleanupRet => self.simplify_cleanup_return(block),
            _ => false,
        }
    }

    fn simplify_jump(&mut self, block: Block) -> bool {
        self.forward_empty_block(block)
            || self.fold_comparison_into_switch(block)
            || self.merge_landing_pad(block)
    }

    fn simplify_branch(&mut self, block: Block) -> bool {
        let Some(branch) = Branch::ending(self.ir, block) else { return false };
        let condition = self.ir.op(branch.condition);
        let may_be_compared_earlier =
            self.compared_value(block).is_some_and(|value| !self.ir.has_one_use(value));
        may_be_compared_earlier
            && (self.use_predecessor_comparison(block)
                || self.merge_comparison_into_predecessors(block))
            || matches!(condition, Op::And | Op::Or | Op::Select) && self.chain_to_switch(block)
            || self.fold_implied_branch(block, branch)
            || self.fold_into_common_destination(block, branch)
            || self.may_have_common_code(branch) && self.hoist_common_code(block)
            || self.options.speculate && self.speculate_arm(block, branch)
            || self.thread_known_condition(block, branch)
            || self.merge_bare_branch(block, branch)
            || self.merge_conditional_stores(block)
            || self.merge_mirrored_branches(block, branch)
    }

    fn simplify_switch(&mut self, block: Block) -> bool {
        self.use_predecessor_comparison(block)
            || self.branch_on_selected(block)
            || self.merge_comparison_into_predecessors(block)
            || self.options.switch_range_to_icmp && self.switch_to_range_check(block)
            || self.remove_impossible_cases(block)
            || self.switch_to_select(block)
            || self.options.forward_switch_condition && self.forward_switch_condition(block)
            || self.options.switch_to_arithmetic && self.switch_to_arithmetic(block)
            || self.branch_on_three_way_comparison(block)
            || self.hoist_common_code(block)
            || self.merge_duplicate_arms(block)
    }
}
