//! Switches with cases that cannot be taken, or that need not be told apart.

use super::edges::{Branch, is_bare, is_dead_end, jump_target};
use super::{Simplifier, branch_weights};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{Block, Builder, Context, MetadataKind, Value, View};

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub target: Block,
    pub weight: u128,
}

/// A switch, or a branch on an equality, as data.
pub(super) struct Cases {
    pub value: Value,
    pub default: Edge,
    pub arms: SmallVec<[(Value, Edge); 4]>,
    /// This is false if the terminator had no weights, and each is taken to be 1.
    pub is_weighted: bool,
}

impl Cases {
    pub fn of_switch(view: View, switch: Value) -> Cases {
        let known = branch_weights::of(view, switch)
            .filter(|known| known.len() == view.cases(switch).len() + 1);
        let edge = |target, index: usize| Edge {
            target,
            weight: known.as_ref().map_or(1, |known| known[index].into()),
        };
        Cases {
            value: view.operand(switch, 0),
            default: edge(view.operand(switch, 1).as_block().expect("a default"), 0),
            arms: view
                .cases(switch)
                .zip(1..)
                .map(|((value, target), index)| (value, edge(target, index)))
                .collect(),
            is_weighted: known.is_some(),
        }
    }

    pub fn of_branch(view: View, branch: &Branch) -> Option<Cases> {
        let [value, constant] = view.matches(branch.condition, Op::ICmp)?;
        let predicate =
            view.int_predicate(branch.condition).filter(|predicate| predicate.is_equality())?;
        view.cx.int_value(constant)?;
        let known = branch_weights::pair(view, branch.inst);
        let edge = |side: usize| Edge {
            target: branch.targets[side],
            weight: known.map_or(1, |known| known[side].into()),
        };
        let side = usize::from(predicate != IntPredicate::Eq);
        Some(Cases {
            value,
            default: edge(1 - side),
            arms: [(constant, edge(side))].into_iter().collect(),
            is_weighted: known.is_some(),
        })
    }

    pub fn edge_for(&self, value: Value) -> Edge {
        self.arms.iter().find(|arm| arm.0 == value).map_or(self.default, |arm| arm.1)
    }

    pub fn edges(&self) -> impl Iterator<Item = Edge> + Clone {
        [self.default].into_iter().chain(self.arms.iter().map(|arm| arm.1))
    }
}

/// The first of some distinct integer constants, if they follow one another, wrapping or not.
pub(super) fn start_of_run(cx: &Context, values: impl Iterator<Item = Value>) -> Option<ApInt> {
    let mut values: Vec<ApInt> = values.filter_map(|value| cx.int_value(value)).collect();
    values.sort_unstable_by(ApInt::cmp_unsigned);
    let previous = values.last().into_iter().chain(&values);
    let mut starts =
        values.iter().zip(previous).filter(|(value, previous)| previous.incremented() != **value);
    starts.next().filter(|_| starts.next().is_none()).map(|(start, _)| start.clone())
}

/// Builds `value - start`.
pub(super) fn offset_from(builder: &mut Builder, value: Value, start: &ApInt) -> Value {
    let negated = builder.editor.cx.scalar_int(&-start);
    if start.is_zero() { value } else { builder.binary(Op::Add, Flags::NONE, value, negated) }
}

/// Whether `value` is one of the `count` integers from `start` on, which are not all there are.
pub(super) fn is_in_run(builder: &mut Builder, value: Value, start: &ApInt, count: usize) -> Value {
    let cx = builder.editor.cx;
    if count == 1 {
        return builder.icmp(IntPredicate::Eq, value, cx.scalar_int(start));
    }
    let offset = offset_from(builder, value, start);
    builder.icmp(
        IntPredicate::Ult,
        offset,
        cx.scalar_int(&ApInt::from_u64(start.width(), count as u64)),
    )
}

impl Simplifier<'_, '_> {
    /// Ends a block with a switch. See [`Simplifier::replace_terminator`] for `added`.
    pub(super) fn set_cases(&mut self, block: Block, added: &[Block], cases: &Cases) {
        let unpredictable =
            self.ir.attachment(self.ir.terminator(block), MetadataKind::UNPREDICTABLE);
        let arms: Vec<_> = cases.arms.iter().map(|&(value, edge)| (value, edge.target)).collect();
        let switch = self.replace_terminator(block, added, |builder| {
            builder.switch(cases.value, cases.default.target, &arms)
        });
        self.ir.set_attachment(switch, MetadataKind::UNPREDICTABLE, unpredictable);
        if cases.is_weighted {
            branch_weights::set(self.ir, switch, cases.edges().map(|edge| edge.weight));
        }
    }

    /// Drops the cases that the value cannot be, and the default if the rest are all it can be.
    pub(super) fn remove_impossible_cases(&mut self, block: Block) -> bool {
        let (view, switch) = (self.ir.view(), self.ir.terminator(block));
        let (cx, value, query) = (view.cx, view.operand(switch, 0), Query::new(view).at(switch));
        let (known, sign_bits, range) =
            (query.known_bits(value), query.sign_bits(value), query.range(value));
        let (zeros, ones) = (known.zeros(), known.ones());
        let is_possible = |case: &ApInt| {
            !case.intersects(&zeros)
                && ones.is_subset_of(case)
                && case.sign_bits() >= sign_bits
                && (range.is_full() || range.contains(case.low_u128()))
        };
        let is_live = |case: Value| cx.int_value(case).is_some_and(|case| is_possible(&case));
        if !view.cases(switch).all(|case| is_live(case.0)) {
            let mut cases = Cases::of_switch(view, switch);
            cases.arms.retain(|arm| is_live(arm.0));
            self.set_cases(block, &[], &cases);
            return true;
        }
        let (count, default) =
            (view.cases(switch).len(), view.operand(switch, 1).as_block().expect("a default"));
        let unknown_bits = zeros.width() - zeros.count_ones() - ones.count_ones();
        let span = range.bounds().filter(|_| zeros.width() <= 128).map(|(first, last)| {
            ApInt::from_u128(zeros.width(), last.wrapping_sub(first)).low_u128()
        });
        let is_covered = unknown_bits < 32 && count == 1 << unknown_bits
            || span.is_some_and(|span| span < count as u128);
        if !is_covered || is_dead_end(self.ir, default) {
            return false;
        }
        let mut cases = Cases::of_switch(view, switch);
        cases.default =
            Edge { target: self.add_dead_end(default, b"default.unreachable"), weight: 0 };
        self.set_cases(block, &[cases.default.target], &cases);
        true
    }

    /// Ends a block with a branch on what `test` builds, in place of a switch with two targets.
    fn split_cases(
        &mut self,
        block: Block,
        cases: &Cases,
        targets: [Block; 2],
        test: impl FnOnce(&mut Builder) -> Value,
    ) {
        let branch = self.replace_terminator(block, &[], |builder| {
            let condition = test(builder);
            builder.cond_br(condition, targets[0], targets[1])
        });
        if cases.is_weighted {
            let weight = |target| {
                cases.edges().filter(|edge| edge.target == target).map(|edge| edge.weight).sum()
            };
            branch_weights::set(self.ir, branch, targets.map(weight).into_iter());
        }
    }

    /// A switch with two targets, one of them for a run of values.
    pub(super) fn switch_to_range_check(&mut self, block: Block) -> bool {
        let cases = Cases::of_switch(self.ir.view(), self.ir.terminator(block));
        let has_default = !is_dead_end(self.ir, cases.default.target);
        let mut targets = cases.edges().skip(usize::from(!has_default)).map(|edge| edge.target);
        let Some(first) = targets.next() else { return false };
        let Some(second) = targets.find(|&target| target != first) else { return false };
        if targets.any(|target| target != first && target != second) {
            return false;
        }
        for targets in
            [[second, first], [first, second]].into_iter().take(if has_default { 1 } else { 2 })
        {
            let values =
                cases.arms.iter().filter(|arm| arm.1.target == targets[0]).map(|arm| arm.0);
            if let Some(start) = start_of_run(self.ir.cx, values.clone()) {
                self.split_cases(block, &cases, targets, |builder| {
                    is_in_run(builder, cases.value, &start, values.count())
                });
                return true;
            }
        }
        false
    }

    /// A switch on `scmp` or `ucmp` that sends two of the three results the same way.
    pub(super) fn branch_on_three_way_comparison(&mut self, block: Block) -> bool {
        use IntPredicate::*;
        let switch = self.ir.terminator(block);
        let comparison = self.ir.operand(switch, 0);
        let predicates = match self.ir.op(comparison) {
            Op::SCmp => [Slt, Eq, Sgt],
            Op::UCmp => [Ult, Eq, Ugt],
            _ => return false,
        };
        let cases = Cases::of_switch(self.ir.view(), switch);
        let targets = [-1, 0, 1].map(|result| {
            cases.edge_for(self.ir.cx.small_int(self.ir.ty(comparison), result)).target
        });
        let Some(odd) = (0..3).find(|odd| targets[(odd + 1) % 3] == targets[(odd + 2) % 3]) else {
            return false;
        };
        let [left, right] = [0, 1].map(|index| self.ir.operand(comparison, index));
        self.split_cases(block, &cases, [targets[odd], targets[(odd + 1) % 3]], |builder| {
            builder.icmp(predicates[odd], left, right)
        });
        true
    }

    /// Arms that only jump to one block, with the same values for its phis, become one.
    pub(super) fn merge_duplicate_arms(&mut self, block: Block) -> bool {
        let switch = self.ir.terminator(block);
        let mut by_effect = FxHashMap::<(Block, SmallVec<[Value; 2]>), Block>::default();
        let mut replacements = FxHashMap::<Block, Block>::default();
        let mut changed = false;
        for index in (1..self.ir.operands(switch).len()).step_by(2) {
            let arm = self.ir.operand(switch, index).as_block().expect("a destination");
            let Some(target) = jump_target(self.ir, arm).filter(|_| is_bare(self.ir, arm)) else {
                continue;
            };
            let kept = *replacements.entry(arm).or_insert_with(|| {
                // A value from another block may be there only on the way from that block.
                if self.ir.unique_predecessor(arm).is_none() {
                    return arm;
                }
                let values = self.ir.phis(target).map(|phi| self.value_from(phi, arm)).collect();
                *by_effect.entry((target, values)).or_insert(arm)
            });
            if kept != arm {
                self.ir.set_operand(switch, index, kept.into());
                self.scratch.bereft.push(arm);
                changed = true;
            }
        }
        changed
    }

    /// Where a phi gets a case's own value, gives it the switch's, so that arms become alike.
    pub(super) fn forward_switch_condition(&mut self, block: Block) -> bool {
        let switch = self.ir.terminator(block);
        let condition = self.ir.operand(switch, 0);
        let mut entries: Vec<(Value, usize)> = Vec::new();
        for (value, arm) in self.ir.cases(switch) {
            let is_only_way = self.ir.single_predecessor(arm).is_some() && is_bare(self.ir, arm);
            let Some(target) = jump_target(self.ir, arm).filter(|_| is_only_way) else { continue };
            let own = self.ir.phis(target).map(|phi| (phi, self.entry_of(phi, arm)));
            entries.extend(own.filter(|&(phi, index)| self.ir.operand(phi, index) == value));
        }
        entries.sort_by_key(|entry| entry.0.index());
        let mut changed = false;
        for entries in entries.chunk_by(|a, b| a.0 == b.0) {
            if entries.len() > 1 || self.ir.operands(entries[0].0).contains(&condition) {
                entries.iter().for_each(|&(phi, index)| self.ir.set_operand(phi, index, condition));
                changed = true;
            }
        }
        changed
    }
}
