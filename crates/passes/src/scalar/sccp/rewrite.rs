//! Applies the solver's facts to a function.

use super::Solver;
use crate::PassContext;
use crate::scalar::correlated_propagation::strengthen::{
    may_strengthen, operand_width, strengthen,
};
use crate::scalar::simplifycfg::{CfgEditor, CfgScratch};
use theriac_analysis::{Range, ValueSet};
use theriac_base::Op;
use theriac_ir::{Block, Editor, Type, Value};

#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    replaced: usize,
    strengthened: usize,
    branches: usize,
}

impl Counts {
    pub fn report(self, context: &mut PassContext) {
        context.count("values replaced", self.replaced);
        context.count("instructions strengthened", self.strengthened);
        context.count("branches folded", self.branches);
    }
}

/// What is left of a terminator that has infeasible edges.
enum Remains {
    Jump(Option<Block>),
    Cases(Range),
}

pub(crate) fn rewrite(editor: &mut Editor, solver: &mut Solver, cfg: &mut CfgScratch) -> Counts {
    let mut counts = Counts::default();
    let executable = |block: &Block| solver.is_executable(*block);
    let blocks: Vec<Block> = editor.blocks().filter(executable).collect();
    let branches: Vec<(Block, Remains)> =
        blocks.iter().filter_map(|&block| Some((block, remains(editor, solver, block)?))).collect();
    for argument in editor.arguments() {
        counts.replaced += usize::from(replace(editor, solver, argument));
    }
    for &block in &blocks {
        let mut next = editor.first_inst(block);
        while let Some(inst) = next {
            next = editor.next_inst(inst);
            if replace(editor, solver, inst) {
                counts.replaced += 1;
            } else if editor.op(inst) != Op::ICmp && may_strengthen(editor.view(), inst) {
                counts.strengthened += usize::from(refine(editor, solver, inst));
            }
        }
    }
    counts.branches = branches.len();
    if branches.is_empty() && editor.blocks().count() == blocks.len() {
        return counts;
    }
    let block_count = editor.block_count();
    let mut editor = CfgEditor::new(editor, cfg);
    for (block, remains) in branches {
        match remains {
            Remains::Jump(target) => editor.jump_to(block, target),
            Remains::Cases(range) => editor.restrict_switch(block, range),
        }
    }
    // Cutting their edges one by one notes which phis lose entries.
    for block in editor.blocks().collect::<Vec<_>>() {
        let is_dead = block.index() < block_count && !solver.is_executable(block);
        if is_dead && editor.successors(block).next().is_some() {
            editor.jump_to(block, None);
        }
    }
    editor.remove_unreachable_blocks();
    editor.simplify_bereft_phis();
    counts
}

fn remains(editor: &Editor, solver: &mut Solver, block: Block) -> Option<Remains> {
    if solver.is_open(block) {
        return None;
    }
    let (view, terminator) = (editor.view(), editor.terminator(block));
    let mut feasible = view.successors(block).filter(|&to| solver.is_feasible(block, to));
    let first = feasible.next();
    if feasible.all(|other| Some(other) == first) {
        return Some(Remains::Jump(first));
    }
    drop(feasible);
    match solver.read_at(view, view.operand(terminator, 0), terminator, terminator).set {
        ValueSet::Range(range) if view.op(terminator) == Op::Switch => {
            CfgEditor::can_restrict_switch(view, terminator, range).then_some(Remains::Cases(range))
        }
        _ => None,
    }
}

fn replace(editor: &mut Editor, solver: &Solver, value: Value) -> bool {
    let ty = editor.local_type(value);
    let constant =
        (ty != Type::VOID).then(|| solver.fact(editor.view(), value).constant(editor.cx, ty));
    let Some(constant) = constant.flatten() else { return false };
    let version = editor.version();
    if !editor.is_unused(value) || editor.debug_uses(value).next().is_some() {
        editor.replace_all_uses(value, constant);
    }
    if editor.view().is_trivially_dead(value) {
        editor.erase(value);
    }
    editor.version() != version
}

fn refine(editor: &mut Editor, solver: &mut Solver, inst: Value) -> bool {
    let view = editor.view();
    let Some(width) = operand_width(view, inst) else { return false };
    let last = usize::from(!view.op(inst).is_cast());
    let ranges = [0, last].map(|index| {
        solver.read_at(view, view.operand(inst, index), inst, inst).certain_range(view.cx, width)
    });
    let is_informative = |index: usize| {
        let is_local = view.operand(inst, index * last).is_local();
        is_local && !ranges[index].is_full() || ranges[index].value() == Some(0)
    };
    (0..2).any(is_informative)
        && !ranges.iter().any(|range| range.is_empty())
        && strengthen(editor, inst, ranges)
}
