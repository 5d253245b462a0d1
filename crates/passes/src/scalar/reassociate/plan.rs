//! The new form of a tree, which is worked out in full before any instruction changes.

use super::Ranks;
use smallvec::{SmallVec, smallvec};
use theriac_base::{Flags, Op};
use theriac_ir::{Editor, Type, Value, View};

/// The most instructions of one tree. What lies deeper counts as operands.
const MAX_NODES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operand {
    Value(Value),
    /// The result of a new instruction, as an index into [`Plan::steps`].
    Step(usize),
}

struct Step {
    op: Op,
    flags: Flags,
    operands: SmallVec<[Operand; 2]>,
    rank: u64,
}

pub(super) struct Plan<'a> {
    pub view: View<'a>,
    pub root: Value,
    pub ty: Type,
    ranks: &'a Ranks,
    /// The instructions that only the root needs, each after its user.
    nodes: SmallVec<[Value; 8]>,
    steps: SmallVec<[Step; 4]>,
}

pub(super) struct Rewrite {
    root: Value,
    steps: SmallVec<[Step; 4]>,
    result: Operand,
    /// The flags that every new instruction gets.
    shared_flags: Flags,
}

impl<'a> Plan<'a> {
    pub fn new(view: View<'a>, ranks: &'a Ranks, root: Value) -> Plan<'a> {
        Plan { view, root, ty: view.ty(root), ranks, nodes: smallvec![], steps: smallvec![] }
    }

    /// Takes an instruction into the tree, if nothing else needs it and there is room.
    pub fn absorb(&mut self, inst: Value) -> bool {
        let view = self.view;
        let is_owned = inst == self.root
            || view.block_of(inst) == view.block_of(self.root)
                && view.has_one_use(inst)
                && view.users(inst).all(|user| self.nodes.contains(&user));
        let fits = is_owned && self.nodes.len() < MAX_NODES;
        self.nodes.extend(fits.then_some(inst));
        fits
    }

    /// Returns a key that sorts by rank. It orders constants by nothing, since their handles depend
    /// on timing.
    pub fn order(&self, operand: Operand) -> (u64, usize) {
        match operand {
            Operand::Value(value) if value.is_local() => (self.ranks.of(value), value.index()),
            Operand::Value(_) => (0, 0),
            Operand::Step(index) => (self.steps[index].rank, self.view.value_count() + index),
        }
    }

    /// Finds an instruction of the tree that computes this already. Its flags may stay: wherever
    /// they make it poison, the root was poison too.
    pub fn existing(&self, op: Op, operands: &[Operand]) -> Option<Operand> {
        let computes = |&node: &Value| {
            let old = || self.view.operands(node).iter().map(|&value| Operand::Value(value));
            let is_addition =
                self.view.op(node) == Op::Or && self.view.flags(node).contains(Flags::DISJOINT);
            (self.view.op(node) == op || op == Op::Add && is_addition)
                && (old().eq(operands.iter().copied())
                    || op.is_commutative() && old().rev().eq(operands.iter().copied()))
        };
        self.nodes.iter().copied().find(computes).map(Operand::Value)
    }

    pub fn build(&mut self, op: Op, flags: Flags, operands: &[Operand]) -> Operand {
        self.existing(op, operands).unwrap_or_else(|| {
            let latest = operands.iter().map(|&operand| self.order(operand).0).max();
            let rank = latest.unwrap_or(0) + 1;
            self.steps.push(Step { op, flags, operands: operands.into(), rank });
            Operand::Step(self.steps.len() - 1)
        })
    }

    /// Returns the flags that all instructions of the tree have.
    pub fn common_flags(&self) -> Flags {
        let flags = self.nodes.iter().map(|&node| self.view.flags(node));
        flags.reduce(|all, flags| all & flags).unwrap_or(Flags::NONE)
    }

    /// Returns the rewrite, unless it changes nothing or saves fewer than `gain` instructions.
    pub fn finish(self, result: Operand, gain: usize) -> Option<Rewrite> {
        if result == Operand::Value(self.root) {
            return None;
        }
        let mut kept = SmallVec::<[Value; 8]>::new();
        for &node in &self.nodes {
            let is_operand = |step: &Step| step.operands.contains(&Operand::Value(node));
            if result == Operand::Value(node)
                || self.steps.iter().any(is_operand)
                || self.view.users(node).next().is_some_and(|user| kept.contains(&user))
            {
                kept.push(node);
            }
        }
        // Another order may overflow where the old one did not, so `ninf` and `nnan` go.
        let shared_flags = (self.common_flags() & Flags::FAST) - Flags::POISON_GENERATING;
        (self.steps.len() + kept.len() + gain <= self.nodes.len()).then_some(Rewrite {
            root: self.root,
            steps: self.steps,
            result,
            shared_flags,
        })
    }
}

impl Rewrite {
    pub fn apply(self, editor: &mut Editor, ranks: &mut Ranks) {
        let (root, ty) = (self.root, editor.ty(self.root));
        let mut built = SmallVec::<[Value; 8]>::new();
        let resolve = |built: &[Value], operand| match operand {
            Operand::Value(value) => value,
            Operand::Step(index) => built[index],
        };
        for step in &self.steps {
            let operands: SmallVec<[Value; 2]> =
                step.operands.iter().map(|&operand| resolve(&built, operand)).collect();
            let inst =
                editor.before(root).op(step.op, ty, step.flags | self.shared_flags, &operands);
            ranks.set(inst, step.rank);
            built.push(inst);
        }
        let result = resolve(&built, self.result);
        if built.contains(&result) {
            editor.names().take_name(result, root);
        }
        editor.replace_all_uses(root, result);
        for inst in [root].into_iter().chain(built) {
            editor.erase_if_dead(inst);
        }
    }
}
