//! Terminators whose choice is already made.

use super::edges::{Blocks, Branch, is_dead_end};
use super::switches::Cases;
use super::{Simplifier, branch_weights};
use theriac_analysis::{Query, fold_instruction};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Block, Constant, MetadataKind, Type, Value};

/// How many branches above a block are asked whether they decide its condition.
const MAX_DOMINATING_BRANCHES: usize = 2;

impl Simplifier<'_, '_> {
    fn constant_condition(&self, condition: Value) -> Option<Value> {
        let is_foldable = self.ir.op(condition).is_pure()
            && self.ir.operands(condition).iter().all(|operand| operand.is_constant());
        if is_foldable {
            fold_instruction(self.ir.view(), condition)
        } else {
            condition.is_constant().then_some(condition)
        }
    }

    #[inline(always)]
    pub(super) fn fold_terminator(&mut self, block: Block) -> bool {
        let terminator = self.ir.terminator(block);
        let op = self.ir.op(terminator);
        matches!(op, Op::CondBr | Op::Switch) && self.fold_choice(block, terminator, op)
    }

    #[inline(never)]
    fn fold_choice(&mut self, block: Block, terminator: Value, op: Op) -> bool {
        let operands = self.ir.operands(terminator);
        let target = match self.constant_condition(operands[0]) {
            _ if op == Op::CondBr && operands[1] == operands[2] => operands[1].as_block(),
            Some(known) if self.ir.cx.is_undef_or_poison(known) => None,
            Some(known) if self.ir.cx.int_value(known).is_some() => match op {
                Op::CondBr => operands[if known == Value::TRUE { 1 } else { 2 }].as_block(),
                _ => Some(self.case_target(terminator, known)),
            },
            _ => return op == Op::Switch && self.drop_needless_cases(block),
        };
        self.jump_to(block, target);
        true
    }

    fn case_target(&self, switch: Value, value: Value) -> Block {
        let case = self.ir.cases(switch).find(|case| case.0 == value);
        case.map(|case| case.1).or(self.ir.operand(switch, 1).as_block()).expect("a default")
    }

    /// Drops the cases that go to the default or nowhere, and makes a branch of what is left if
    /// that will do.
    fn drop_needless_cases(&mut self, block: Block) -> bool {
        let switch = self.ir.terminator(block);
        let default = self.ir.operand(switch, 1).as_block().expect("a default");
        let is_needless = |target| target == default || is_dead_end(self.ir, target);
        let first = self.ir.cases(switch).map(|case| case.1).find(|&target| !is_needless(target));
        let has_one_target = first.is_none()
            || is_dead_end(self.ir, default)
                && self.ir.cases(switch).all(|case| Some(case.1) == first || is_needless(case.1));
        if has_one_target {
            self.jump_to(block, first.or(Some(default)));
            return true;
        }
        if self.ir.cases(switch).len() > 1 && !self.ir.cases(switch).any(|case| is_needless(case.1))
        {
            return false;
        }
        let mut cases = Cases::of_switch(self.ir.view(), switch);
        cases.default.weight += cases
            .arms
            .iter()
            .filter(|arm| arm.1.target == default)
            .map(|arm| arm.1.weight)
            .sum::<u128>();
        cases.arms.retain(|arm| !is_needless(arm.1.target));
        let [(value, only)] = cases.arms[..] else {
            self.set_cases(block, &[], &cases);
            return true;
        };
        let implicit = self.ir.attachment(switch, MetadataKind::MAKE_IMPLICIT);
        let branch = self.replace_terminator(block, &[], |builder| {
            let is_equal = builder.icmp(IntPredicate::Eq, cases.value, value);
            builder.cond_br(is_equal, only.target, default)
        });
        self.name_like(self.ir.operand(branch, 0), block.into(), b"cond");
        self.ir.set_attachment(branch, MetadataKind::MAKE_IMPLICIT, implicit);
        if cases.is_weighted {
            branch_weights::set(self.ir, branch, [only.weight, cases.default.weight].into_iter());
        }
        true
    }

    /// A branch whose condition follows from the branches on the only way to it.
    pub(super) fn fold_implied_branch(&mut self, block: Block, branch: Branch) -> bool {
        let mut current = block;
        for _ in 0..MAX_DOMINATING_BRANCHES {
            let Some(above) = self.ir.single_predecessor(current).filter(|&above| above != block)
            else {
                break;
            };
            if let Some(earlier) = Branch::ending(self.ir, above)
                && let Some(holds) = Query::new(self.ir.view()).implies(
                    earlier.condition,
                    earlier.targets[0] == current,
                    branch.condition,
                )
            {
                self.jump_to(block, Some(branch.targets[usize::from(!holds)]));
                return true;
            }
            current = above;
        }
        false
    }

    fn addressed_successor(&self, block: Block, address: Value) -> Option<Option<Block>> {
        let is_address =
            matches!(self.ir.cx.constant(address), Some(Constant::BlockAddress { .. }));
        is_address.then(|| {
            self.ir.successors(block).find(|&target| self.ir.block_address(target) == Some(address))
        })
    }

    /// A switch or indirect branch on a select of two constants.
    pub(super) fn branch_on_selected(&mut self, block: Block) -> bool {
        let terminator = self.ir.terminator(block);
        let select = self.ir.operand(terminator, 0);
        let Some([condition, arms @ ..]) = self.ir.matches::<3>(select, Op::Select) else {
            return false;
        };
        let target = |arm| match self.ir.op(terminator) {
            Op::Switch => {
                self.ir.cx.int_value(arm).map(|_| Some(self.case_target(terminator, arm)))
            }
            _ => self.addressed_successor(block, arm),
        };
        match arms.map(target) {
            [Some(Some(if_true)), Some(Some(if_false))] if if_true != if_false => {
                let weights = self.ir.attachment(select, MetadataKind::PROF);
                let branch = self.replace_terminator(block, &[], |builder| {
                    builder.cond_br(condition, if_true, if_false)
                });
                self.ir.set_attachment(branch, MetadataKind::PROF, weights);
            }
            [Some(if_true), Some(if_false)] => self.jump_to(block, if_true.or(if_false)),
            _ => return false,
        }
        true
    }

    pub(super) fn simplify_indirect_branch(&mut self, block: Block) -> bool {
        let terminator = self.ir.terminator(block);
        let address = self.ir.operand(terminator, 0);
        if let Some(target) = self.addressed_successor(block, address) {
            self.jump_to(block, target);
            return true;
        }
        self.scratch.seen.clear();
        let is_possible = |target: &Block| {
            self.ir.block_address(*target).is_some() && self.scratch.seen.insert(target.index())
        };
        let targets: Blocks = self.ir.successors(block).filter(is_possible).collect();
        if targets.len() <= 1 {
            self.jump_to(block, targets.first().copied());
        } else if targets.len() + 1 < self.ir.operands(terminator).len() {
            let operands: Vec<Value> =
                [address].into_iter().chain(targets.iter().map(|&target| target.into())).collect();
            self.replace_terminator(block, &[], |builder| {
                builder.op(Op::IndirectBr, Type::VOID, Flags::NONE, &operands)
            });
        } else {
            return self.branch_on_selected(block);
        }
        true
    }
}
