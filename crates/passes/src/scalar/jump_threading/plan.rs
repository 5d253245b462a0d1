//! Chooses the step to take at a block. Nothing here changes the function.

use super::evaluate::{Path, depends_on_path, implied_on_edge};
use super::{cost, loads};
use crate::utils::marks::Marks;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use theriac_analysis::{Lattice, LazyValueInfo, ValueSet};
use theriac_base::Op;
use theriac_ir::{Block, Value, View};

/// The operand of a terminator that names the successor taken. It stays right when the edge is
/// redirected.
pub(super) type Choice = usize;

pub(super) enum Step {
    /// The terminator always makes this choice.
    Fold(Choice),
    /// Predecessors get copies of the block. Those with the same choice share one that jumps there,
    /// and those with none share one that keeps the terminator. They are sorted by block.
    Copy(Vec<(Block, Option<Choice>)>),
    /// The select that a phi gets from this predecessor becomes a branch, and can then be threaded.
    UnfoldSelect { phi: Value, from: Block },
    /// A load that decides the branch becomes a phi of the values at hand in the predecessors.
    ForwardLoad(Value),
}

/// How many cases may be searched for each value that a function has.
const SEARCHES_PER_VALUE: usize = 256;
/// How many operations deep a condition is searched for a value that is tested elsewhere.
const MAX_TESTED_DEPTH: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Open,
    Takes(Choice),
    /// The edge is never taken, or the branch is then undefined behaviour.
    Any,
}

pub(super) struct Planner<'p> {
    values: LazyValueInfo<'p>,
    view: View<'p>,
    headers: &'p Marks,
    steps: &'p mut Vec<(Block, Step)>,
    /// The blocks that have a step. Each gets at most one in a round.
    planned: FxHashSet<Block>,
    searches_left: usize,
}

/// Returns whether the edges that leave a block can be pointed at another block.
pub(super) fn can_redirect(view: View, from: Block) -> bool {
    !matches!(view.op(view.terminator(from)), Op::IndirectBr | Op::CallBr)
}

/// Returns a path for each predecessor of a block, sorted by predecessor.
fn paths_into(view: View, block: Block, onward: Option<Block>) -> SmallVec<[Path; 4]> {
    let path = |(entry, from)| Path { from, block, entry, onward };
    let mut paths: SmallVec<[Path; 4]> = match view.phis(block).next() {
        Some(phi) => view.incoming(phi).map(|entry| entry.1).enumerate().map(path).collect(),
        None => view.predecessors(block).enumerate().map(path).collect(),
    };
    paths.sort_unstable_by_key(|path| path.from);
    paths.dedup_by_key(|path| path.from);
    paths
}

impl<'p> Planner<'p> {
    pub fn new(
        values: LazyValueInfo<'p>,
        headers: &'p Marks,
        steps: &'p mut Vec<(Block, Step)>,
    ) -> Self {
        let view = values.view;
        let searches_left = SEARCHES_PER_VALUE * view.value_count();
        Planner { values, view, headers, steps, planned: FxHashSet::default(), searches_left }
    }

    fn is_header(&self, block: Block) -> bool {
        self.headers.contains(block.index())
    }

    pub fn visit(&mut self, block: Block) {
        let view = self.view;
        let tested = view.operand(view.terminator(block), 0);
        // Any choice that the operand may stand for is one that a freeze with no other use may make.
        let is_frozen = view.op(tested) == Op::Freeze && view.has_one_use(tested);
        let unfrozen = if is_frozen { view.operand(tested, 0) } else { tested };
        // A freeze further up may serve several runs of the branch, whose paths must then agree.
        let home = view.block_of(tested);
        let runs_as_often = home == Some(block) || home == view.unique_predecessor(block);
        let condition = if runs_as_often { unfrozen } else { tested };
        let step = match self.outcome_here(block, unfrozen) {
            Outcome::Takes(choice) => Some((block, Step::Fold(choice))),
            Outcome::Any if view.successors(block).next().is_some() => Some((block, Step::Fold(1))),
            _ if block == view.entry() || self.is_header(block) || view.is_exception_pad(block) => {
                None
            }
            _ => match view.unique_predecessor(block) {
                Some(above) => self.copy_predecessor(above, block, condition),
                None => self.step_at_join(block, condition).map(|step| (block, step)),
            },
        };
        self.planned.extend(step.as_ref().map(|step| step.0));
        self.steps.extend(step);
    }

    fn is_tested(&self, value: Value, depth: u32) -> bool {
        let in_operands =
            || self.view.operands(value).iter().any(|&operand| self.is_tested(operand, depth - 1));
        self.values.is_tested(value)
            || depth > 0 && LazyValueInfo::looks_through(self.view.op(value)) && in_operands()
    }

    fn outcome_here(&mut self, block: Block, condition: Value) -> Outcome {
        let (view, terminator) = (self.view, self.view.terminator(block));
        // What follows from definitions alone is left to `correlated-propagation`.
        let is_foldable = view.operands(condition).iter().all(|operand| operand.is_constant());
        let mut fact = match is_foldable || self.is_tested(condition, MAX_TESTED_DEPTH) {
            true => self.values.at_with_operands(condition, terminator),
            false => Lattice::OVERDEFINED,
        };
        if fact.is_overdefined()
            && view.op(terminator) == Op::CondBr
            && let Some(from) = view.single_predecessor(block)
            && depends_on_path(view, condition, [block; 2])
            && let Some(holds) = implied_on_edge(&self.values, condition, from, block)
        {
            fact = holds.into();
        }
        self.outcome(block, fact)
    }

    /// Returns what a block's terminator does, given a fact about its condition.
    fn outcome(&mut self, block: Block, fact: Lattice) -> Outcome {
        let view = self.view;
        let terminator = view.terminator(block);
        let operands = view.operands(terminator);
        if fact.is_overdefined() || self.searches_left < operands.len() {
            return Outcome::Open;
        }
        self.searches_left -= operands.len();
        let choice = match (view.op(terminator), fact.set) {
            (_, ValueSet::Empty) => return Outcome::Any,
            (Op::CondBr, _) => fact.number().map(|holds| if holds == 1 { 1 } else { 2 }),
            (Op::Switch, ValueSet::Range(range)) => {
                let is_possible = |&index: &usize| {
                    let case = view.cx.int_value(operands[index - 1]);
                    case.is_none_or(|case| range.contains(case.low_u128()))
                };
                match (3..operands.len()).step_by(2).find(is_possible) {
                    Some(case) => range.value().map(|_| case),
                    None => Some(1),
                }
            }
            (Op::IndirectBr, ValueSet::Constant(address)) => operands.iter().position(|target| {
                target.as_block().is_some_and(|target| view.block_address(target) == Some(address))
            }),
            _ => None,
        };
        choice.map_or(Outcome::Open, Outcome::Takes)
    }

    fn target(&self, block: Block, choice: Choice) -> Block {
        self.view.operand(self.view.terminator(block), choice).as_block().expect("a successor")
    }

    fn is_worth_threading(&self, block: Block) -> bool {
        cost::of_copy(self.view, block, true)
            .is_some_and(|cost| cost <= cost::threshold(self.view, block))
    }

    fn step_at_join(&mut self, block: Block, condition: Value) -> Option<Step> {
        let view = self.view;
        if depends_on_path(view, condition, [block; 2]) {
            let paths = paths_into(view, block, None);
            let step = self
                .thread(&paths, condition)
                .or_else(|| self.unfold_select(&paths, condition))
                .or_else(|| self.copy_branch_on_phi(&paths, condition));
            if step.is_some() {
                return step;
            }
        }
        loads::deciding_load(view, block, condition).map(Step::ForwardLoad)
    }

    #[doc(alias = "processThreadableEdges")]
    fn thread(&mut self, paths: &[Path], condition: Value) -> Option<Step> {
        let block = paths[0].block;
        let mut outcome = |path: &Path| {
            let fact = path.evaluate(&mut self.values, condition);
            self.outcome(block, fact)
        };
        let outcomes: SmallVec<[Outcome; 4]> = paths.iter().map(&mut outcome).collect();
        let mut choices = outcomes.iter().filter_map(|&outcome| match outcome {
            Outcome::Takes(choice) => Some(choice),
            _ => None,
        });
        let has_successor = self.view.successors(block).next().is_some();
        let usual =
            choices.next().or((has_successor && outcomes.contains(&Outcome::Any)).then_some(1))?;
        let agree = choices.all(|choice| self.target(block, choice) == self.target(block, usual));
        if agree && !outcomes.contains(&Outcome::Open) {
            return Some(Step::Fold(usual));
        }
        let route = |(path, &outcome): (&Path, &Outcome)| {
            let choice = match outcome {
                Outcome::Open => return None,
                Outcome::Takes(choice) => choice,
                Outcome::Any => usual,
            };
            (can_redirect(self.view, path.from) && !self.is_header(self.target(block, choice)))
                .then_some((path.from, Some(choice)))
        };
        let routes: Vec<_> = paths.iter().zip(&outcomes).filter_map(route).collect();
        (!routes.is_empty() && self.is_worth_threading(block)).then_some(Step::Copy(routes))
    }

    #[doc(alias = "tryToUnfoldSelect")]
    fn unfold_select(&mut self, paths: &[Path], condition: Value) -> Option<Step> {
        let (view, block) = (self.view, paths[0].block);
        let is_comparison = view.op(condition) == Op::ICmp;
        let phi = if is_comparison { view.operand(condition, 0) } else { condition };
        if view.op(phi) != Op::Phi || view.block_of(phi) != Some(block) {
            return None;
        }
        let path = paths.iter().find(|path| {
            let Some(select) = path.translate(view, phi) else { return false };
            let Some([chooser, arms @ ..]) = view.matches::<3>(select, Op::Select) else {
                return false;
            };
            let is_alone = view.has_one_use(select)
                && view.block_of(select) == Some(path.from)
                && view.op(view.terminator(path.from)) == Op::Br;
            is_alone
                && !view.ty(chooser).is_vector()
                && arms.into_iter().any(|arm| {
                    let fact = path.evaluate_assuming(&mut self.values, condition, (phi, arm));
                    matches!(self.outcome(block, fact), Outcome::Takes(choice)
                        if !self.is_header(self.target(block, choice)))
                })
        })?;
        (view.may_speculate_branches() && self.is_worth_threading(block))
            .then_some(Step::UnfoldSelect { phi, from: path.from })
    }

    /// Returns whether a copy of the block may keep its terminator.
    fn can_copy_whole(&self, block: Block) -> bool {
        let view = self.view;
        view.op(view.terminator(block)) == Op::CondBr
            && !self.is_header(block)
            && !view.successors(block).any(|target| self.is_header(target))
    }

    /// A predecessor that computes the condition can branch on it, without keeping it in a register.
    #[doc(alias = "duplicateCondBranchOnPHIIntoPred")]
    fn copy_branch_on_phi(&mut self, paths: &[Path], condition: Value) -> Option<Step> {
        let (view, block) = (self.view, paths[0].block);
        let is_own_phi = |value| view.op(value) == Op::Phi && view.block_of(value) == Some(block);
        let path = match view.matches::<2>(condition, Op::Xor) {
            // With one side known, the copy branches on the other.
            Some(sides) => paths.iter().find(|path| {
                let is_known = |side| path.translate(view, side).is_some_and(Value::is_constant);
                sides.into_iter().any(|side| is_own_phi(side) && is_known(side))
                    && can_redirect(view, path.from)
            }),
            None => paths.iter().find(|path| {
                is_own_phi(condition) && view.op(view.terminator(path.from)) == Op::Br
            }),
        }?;
        let is_cheap = || {
            cost::of_copy(view, block, false)
                .is_some_and(|cost| cost <= cost::threshold(view, block))
        };
        (self.can_copy_whole(block) && is_cheap()).then(|| Step::Copy(vec![(path.from, None)]))
    }

    /// Where an edge into the block above decides the branch, a copy of that block lets the next
    /// round thread it.
    #[doc(alias = "maybethreadThroughTwoBasicBlocks")]
    fn copy_predecessor(
        &mut self,
        above: Block,
        block: Block,
        condition: Value,
    ) -> Option<(Block, Step)> {
        let view = self.view;
        if view.unique_predecessor(above).is_some()
            || above == view.entry()
            || self.planned.contains(&above)
            || !self.can_copy_whole(above)
            || !depends_on_path(view, condition, [above, block])
        {
            return None;
        }
        let cost = cost::of_copy(view, above, false)? + cost::of_copy(view, block, true)?;
        if cost > cost::threshold(view, above) {
            return None;
        }
        let mut decided = SmallVec::<[(Choice, Block); 4]>::new();
        for path in paths_into(view, above, Some(block)) {
            let fact = path.evaluate(&mut self.values, condition);
            if let Outcome::Takes(choice) = self.outcome(block, fact) {
                decided.push((choice, path.from));
            }
        }
        decided.sort_unstable();
        let alone = decided.chunk_by(|a, b| a.0 == b.0).filter_map(|same| same.try_into().ok());
        let [(_, from)] = alone.into_iter().find(|&[(choice, from)]: &[(Choice, Block); 1]| {
            can_redirect(view, from) && !self.is_header(self.target(block, choice))
        })?;
        Some((above, Step::Copy(vec![(from, None)])))
    }
}
