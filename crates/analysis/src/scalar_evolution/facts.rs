//! Collects what holds at an instruction: the conditions that lead there, and the counts of the
//! loops around it.

use super::exit_test::{Test, split_condition};
use super::linear::{Atom, Linear};
use super::{Expr, ScalarEvolution, Scev};
use crate::Range;
use smallvec::SmallVec;
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Block, Loop, Value, View};

const MAX_BLOCKS: usize = 40;
const MAX_TESTS: usize = 16;
const MAX_LOOPS: usize = 3;
/// The prover keeps the rows that it has used in one word.
const MAX_ROWS: usize = 64;
/// How far back in a block an `assume` is looked for.
const MAX_SCAN: usize = 24;

/// What holds whenever one instruction starts.
#[doc(alias = "LoopGuards")]
#[derive(Default)]
pub struct Facts {
    pub(super) ranges: Vec<(Scev, Range)>,
    /// None of these is negative.
    pub(super) rows: Vec<Linear>,
    /// The most back edges that a loop has taken.
    pub(super) iterations: SmallVec<[(Loop, i128); MAX_LOOPS]>,
    pub(super) lifted: Vec<(Scev, bool, Linear)>,
    /// How many more steps the current proof may take.
    pub(super) fuel: u32,
}

impl Facts {
    fn add_row(&mut self, row: Option<Linear>) {
        if let Some(row) = row.filter(|row| !row.terms.is_empty() && self.rows.len() < MAX_ROWS) {
            self.rows.push(row);
        }
    }
}

enum Source {
    Test(Test),
    Loop(Loop),
}

/// Most tests on the way to a loop are of a null pointer, or of a value that nothing else uses.
fn may_matter(view: View, test: Test) -> bool {
    use Op::*;
    let is_shared = || {
        !view.has_one_use(test.left)
            || matches!(view.op(test.left), Add | Sub | Mul | Shl | LShr | UDiv | ZExt | SExt)
    };
    !test.right.is_constant() || !view.ty(test.left).is_pointer() && is_shared()
}

impl ScalarEvolution<'_> {
    pub fn facts_before(&mut self, view: View, inst: Value) -> Facts {
        let mut facts = Facts::default();
        let Some(block) = view.block_of(inst) else { return facts };
        let sources = self.sources(view, block, inst);
        // Ranges come first, so that a value that is not negative is one atom in both senses.
        for source in sources.iter().rev() {
            if let Source::Test(test) = source {
                self.narrow_ranges(view, &mut facts, test);
            }
        }
        for source in sources.iter().rev() {
            match *source {
                Source::Test(test) => _ = self.add_test(view, &mut facts, test),
                Source::Loop(id) => self.add_loop(view, &mut facts, id, block),
            }
        }
        facts
    }

    /// Lends the facts that hold whenever a loop is entered.
    pub fn with_entry_facts<R>(
        &mut self,
        view: View,
        id: Loop,
        work: impl FnOnce(&mut Self, &mut Facts) -> R,
    ) -> R {
        let mut facts = self.entry_facts.remove(&id).unwrap_or_else(|| {
            let entering = self.forest.preheader(&view, id);
            entering.map_or_else(Facts::default, |it| self.facts_before(view, view.terminator(it)))
        });
        let result = work(self, &mut facts);
        self.entry_facts.insert(id, facts);
        result
    }

    /// Walks up the dominator tree, so the nearest source comes first.
    fn sources(&self, view: View, start: Block, inst: Value) -> Vec<Source> {
        let (mut sources, mut loops) = (Vec::new(), 0);
        let above = |&block: &Block| match self.forest.loop_of(block) {
            Some(id) if !self.forest.contains(id, start) => {
                self.dominators.immediate_dominator(self.forest.header(id))
            }
            _ => self.dominators.immediate_dominator(block),
        };
        for block in std::iter::successors(Some(start), above).take(MAX_BLOCKS) {
            let id = self.forest.loop_of(block);
            let is_around = |id| self.forest.contains(id, start);
            if !view.has_block(block) || !id.is_none_or(is_around) {
                continue;
            }
            let mut add = |condition, holds| {
                split_condition(view, condition, holds, &mut |part, holds| {
                    if sources.len() < MAX_TESTS
                        && let Some(test) = Test::of(view, part, holds)
                        && may_matter(view, test)
                        && self.understands(view.ty(test.left))
                        && !self.leaves_loop(view, test.left, inst)
                        && !self.leaves_loop(view, test.right, inst)
                    {
                        sources.push(Source::Test(test));
                    }
                })
            };
            let end = if block == start { inst } else { view.terminator(block) };
            for assume in view.insts_before(end).take(MAX_SCAN) {
                if view.op(assume) == Op::Assume {
                    add(view.operand(assume, 0), true);
                }
            }
            if let Some(from) = view.single_predecessor(block)
                && let Some([condition, if_true, _]) =
                    view.matches(view.terminator(from), Op::CondBr)
            {
                add(condition, if_true == block.into());
            }
            if let Some(id) = id.filter(|&id| self.forest.header(id) == block && loops < MAX_LOOPS)
            {
                sources.push(Source::Loop(id));
                loops += 1;
            }
        }
        sources
    }

    pub(super) fn range_under(&self, facts: &Facts, scev: Scev) -> Range {
        facts.ranges.iter().find(|it| it.0 == scev).map_or(self.range(scev), |it| it.1)
    }

    fn narrow(&self, facts: &mut Facts, scev: Scev, allowed: Range) {
        let old = self.range_under(facts, scev);
        let new = old.intersect(allowed);
        if new == old || new.is_empty() {
            return;
        }
        facts.ranges.retain(|it| it.0 != scev);
        facts.ranges.push((scev, new));
        match *self.expr(scev) {
            Expr::Add(constant, ref terms) if terms.len() == 1 && terms[0].1 == 1 => {
                self.narrow(facts, terms[0].0, new.shifted(constant.wrapping_neg() as u128));
            }
            // A product that is not zero has no factor that is.
            Expr::Add(0, ref terms) if terms.len() == 1 && !new.contains(0) => {
                self.narrow(facts, terms[0].0, Range::single(new.width(), 0).complement());
            }
            _ => {}
        }
    }

    fn narrow_ranges(&mut self, view: View, facts: &mut Facts, test: &Test) {
        let Some((left, right)) = self.sides(view, test) else { return };
        for predicate in test.predicates() {
            for (predicate, a, b) in [(predicate, left, right), (predicate.swapped(), right, left)]
            {
                self.narrow(facts, a, Range::satisfying(predicate, self.range_under(facts, b)));
            }
        }
        if test.predicate == IntPredicate::Ne && self.signed_value(right).is_none() {
            let distance = self.sub(right, left);
            let opposite = self.scale(distance, -1);
            for it in [distance, opposite] {
                self.narrow(facts, it, Range::single(self.width(it), 0).complement());
            }
        }
    }

    fn add_test(&mut self, view: View, facts: &mut Facts, test: Test) -> Option<()> {
        let (left, right) = self.sides(view, &test)?;
        if self.signed_value(right).is_some() && matches!(self.expr(left), Expr::Unknown(_)) {
            return None;
        }
        for predicate in test.predicates() {
            let signed = predicate.is_signed();
            let left = self.lift_value(view, facts, test.left, signed)?;
            let right = self.lift_value(view, facts, test.right, signed)?;
            let (ahead, behind) = (right.clone().add(&left, -1)?, left.add(&right, -1)?);
            match predicate {
                IntPredicate::Eq => {
                    [ahead, behind].into_iter().for_each(|it| facts.add_row(Some(it)))
                }
                IntPredicate::Ne => {
                    let known =
                        [ahead, behind].into_iter().find(|it| self.is_natural(facts, it))?;
                    facts.add_row(known.plus(-1));
                }
                _ => {
                    let gap = if super::prover::is_less(predicate) { ahead } else { behind };
                    facts.add_row(gap.plus(i128::from(predicate.is_true_when_equal()) - 1));
                }
            }
        }
        Some(())
    }

    fn add_loop(&mut self, view: View, facts: &mut Facts, id: Loop, block: Block) {
        let mut most = None;
        for exit in self.exits(view, id) {
            let Some(bound) = exit.limit.bound else { continue };
            // An exit that this iteration has passed is not due yet.
            let passed = i128::from(self.dominators.strictly_dominates(exit.block, block));
            let count = self.lift(facts, bound, false);
            let greatest = i128::from(exit.limit.max.unwrap_or(u64::MAX)) - passed;
            most = Some(greatest.min(most.unwrap_or(greatest)).max(0));
            if !count.terms.is_empty() {
                let left = count.add(&Linear::atom(Atom::Iteration(id)), -1);
                facts.add_row(left.and_then(|left| left.plus(-passed)));
            }
        }
        facts.iterations.extend(most.map(|most| (id, most)));
    }
}
