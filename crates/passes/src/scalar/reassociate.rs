//! `reassociate`: puts the operands of sums, products and bitwise chains in order of rank.
//!
//! Values that are known earlier are combined first, which `licm` can hoist and `gvn` can share,
//! and constants last. Terms that cancel go, and common factors are taken out. A tree consists of
//! instructions of one block that have no use outside it. One that is already in order is not
//! touched, and so keeps its flags.

mod bitwise;
mod factor;
mod numbers;
mod plan;
mod terms;
mod tree;

use crate::PassContext;
use plan::Plan;
use theriac_base::Op;
use theriac_ir::{Editor, Function, Value, View};
use tree::Kind;

/// For each local, a number that is higher the later its value is known. Constants have 0.
#[derive(Default)]
struct Ranks(Vec<u64>);

impl Ranks {
    fn of(&self, value: Value) -> u64 {
        self.0.get(value.bits() as usize).copied().unwrap_or(0)
    }

    fn set(&mut self, local: Value, rank: u64) {
        self.0.resize(self.0.len().max(local.index() + 1), 0);
        self.0[local.index()] = rank;
    }

    /// Ranks an instruction that could move up to just after its operands.
    fn derive(&mut self, function: &Function, inst: Value) {
        let latest = function.operands(inst).iter().map(|&operand| self.of(operand)).max();
        self.set(inst, latest.unwrap_or(0) + 1);
    }
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    let mut has_work = false;
    for inst in (0..editor.value_count()).map(Value::local) {
        // A dead user would keep its operand out of a tree.
        has_work |= editor.op(inst).is_pure()
            && (editor.erase_if_dead(inst) || tree::is_worth_planning(editor.view(), inst));
    }
    if has_work {
        context
            .with_scratch(|context, (ranks, insts)| rewrite_trees(editor, context, ranks, insts));
    }
}

fn rewrite_trees(
    editor: &mut Editor,
    context: &mut PassContext,
    ranks: &mut Ranks,
    insts: &mut Vec<Value>,
) {
    ranks.0.clear();
    ranks.0.resize(editor.value_count(), 0);
    editor.arguments().for_each(|argument| ranks.set(argument, argument.index() as u64 + 1));
    for (number, block) in (1u64..).zip(editor.reverse_postorder()) {
        insts.clear();
        insts.extend(editor.insts(block));
        for (position, &inst) in (number << 32..).zip(insts.iter()) {
            if !editor.op(inst).is_pure() || editor.op(inst).is_division() {
                ranks.set(inst, position);
                continue;
            }
            ranks.derive(editor, inst);
            if let Some(rewrite) = plan(editor.view(), ranks, inst) {
                rewrite.apply(editor, ranks);
                context.count("trees rewritten", 1);
            }
        }
    }
}

fn plan(view: View, ranks: &Ranks, root: Value) -> Option<plan::Rewrite> {
    if !tree::is_worth_planning(view, root) || tree::is_interior(view, root) {
        return None;
    }
    let mut plan = Plan::new(view, ranks, root);
    let result = match tree::kind_of(view, root)? {
        Kind::Bitwise(op) => plan.bitwise(op)?,
        Kind::Sum | Kind::Product | Kind::Negation => plan.arithmetic()?,
    };
    // The order of boolean terms is the order in which the program tests them.
    let is_condition = view.cx.scalar_width(view.ty(root)) == Some(1) && view.op(root) != Op::Xor;
    plan.finish(result, usize::from(is_condition))
}
