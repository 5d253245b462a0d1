//! `correlated-propagation`: simplifies instructions by the ranges that their operands have where
//! they are used, which follow from branches, assumptions and phis.

pub(crate) mod arithmetic;
mod choices;
mod division;
pub(crate) mod strengthen;

use super::simplifycfg::{CfgEditor, CfgScratch};
use crate::PassContext;
use smallvec::SmallVec;
use theriac_analysis::{LazyValueCache, LazyValueInfo, Range, overflow_operation};
use theriac_base::Op;
use theriac_ir::{Block, DominatorTree, Editor, Use, Value};

#[derive(Default)]
struct Scratch {
    facts: LazyValueCache,
    /// Each switch that has impossible cases, with the range of its condition. They are changed
    /// last, so that the dominator tree stays valid.
    switches: Vec<(Block, Range)>,
    cfg: CfgScratch,
}

struct Propagator<'p, 'a> {
    editor: &'p mut Editor<'a>,
    tree: &'p DominatorTree,
    scratch: &'p mut Scratch,
}

fn is_candidate(op: Op) -> bool {
    LazyValueInfo::looks_through(op)
        || overflow_operation(op).is_some()
        || matches!(op, Op::Phi | Op::Switch | Op::SIToFP | Op::UIToFP)
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    if !editor.all_insts().any(|inst| is_candidate(editor.op(inst))) {
        return;
    }
    let tree = context.dominators(editor);
    context.with_scratch(|context, scratch: &mut Scratch| {
        scratch.facts.reset(editor.view(), &tree);
        let mut propagator = Propagator { editor, tree: &tree, scratch };
        let mut simplified = 0;
        for &block in tree.reverse_postorder() {
            let mut next = propagator.editor.first_inst(block);
            while let Some(inst) = next {
                next = propagator.editor.next_inst(inst);
                simplified += usize::from(propagator.visit(inst));
            }
        }
        context.count("instructions simplified", simplified);
        context.count("switches simplified", scratch.switches.len());
        let mut editor = CfgEditor::new(editor, &mut scratch.cfg);
        scratch.switches.drain(..).for_each(|(block, range)| editor.restrict_switch(block, range));
    });
}

impl Propagator<'_, '_> {
    fn values(&mut self) -> LazyValueInfo<'_> {
        LazyValueInfo::new(self.editor.view(), self.tree, &mut self.scratch.facts)
    }

    /// Returns true if anything changed. Of the instructions after this one, none is erased.
    fn visit(&mut self, inst: Value) -> bool {
        let op = self.editor.op(inst);
        match op {
            Op::Ret => self.simplify_result(inst),
            Op::Switch => self.simplify_switch(inst),
            _ if !is_candidate(op) => false,
            _ if self.replace_by_constant(inst) => true,
            Op::Phi => self.simplify_phi(inst),
            Op::Select => self.simplify_select(inst),
            Op::ZExt | Op::SExt if self.decide_extension(inst) => true,
            Op::ICmp if self.decide_comparison(inst) => true,
            _ => self.simplify_arithmetic(inst),
        }
    }

    fn replace_by_constant(&mut self, inst: Value) -> bool {
        let fact = self.values().of_definition(inst);
        let constant =
            fact.is_constant().then(|| fact.constant(self.editor.cx, self.editor.ty(inst)));
        constant.flatten().map(|constant| self.editor.replace(inst, constant)).is_some()
    }

    fn simplify_result(&mut self, ret: Value) -> bool {
        let Some(&result) = self.editor.operands(ret).first() else { return false };
        // The result of a `musttail` call has no other use, and so is never tested.
        if !self.scratch.facts.is_tested(result) {
            return false;
        }
        let fact = self.values().at(result, ret);
        let constant =
            fact.is_constant().then(|| fact.constant(self.editor.cx, self.editor.ty(result)));
        constant.flatten().map(|constant| self.editor.set_operand(ret, 0, constant)).is_some()
    }

    fn simplify_arithmetic(&mut self, inst: Value) -> bool {
        let view = self.editor.view();
        let op = view.op(inst);
        if !arithmetic::may_simplify(op) && !strengthen::may_strengthen(view, inst) {
            return false;
        }
        let Some(width) = strengthen::operand_width(view, inst) else { return false };
        let (cx, count) = (self.editor.cx, if op.is_cast() || op == Op::Abs { 1 } else { 2 });
        let mut range =
            |index| self.values().at_use(Use { user: inst, index }).certain_range(cx, width);
        let ranges: SmallVec<[Range; 2]> = (0..count).map(&mut range).collect();
        let ranges = [ranges[0], ranges[count - 1]];
        if ranges.iter().any(|range| range.is_empty()) || ranges.iter().all(|range| range.is_full())
        {
            return false;
        }
        if arithmetic::simplify(self.editor, inst, ranges) {
            return true;
        }
        let is_stronger = strengthen::strengthen(self.editor, inst, ranges);
        op.is_division() && division::simplify(self.editor, inst, ranges) || is_stronger
    }
}
