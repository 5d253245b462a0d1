//! Rewrites the tests that leave a loop, and the values that leave through them.

use super::IndVars;
use crate::loops::SimpleLoop;
use crate::loops::expander::{CHEAP, Expander, expansion_cost};
use smallvec::{SmallVec, smallvec};
use theriac_analysis::{Exit, Expr, Scev, Test};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Block, Detail, Type, Value, View};

/// What a closed form may cost if it may let the loop be deleted, or lose a test.
const WORTHWHILE: u32 = 3 * CHEAP;
const MAX_USERS: usize = 32;
/// A nest of more loops is not searched for side effects again at each level.
const MAX_NEST: usize = 8;

fn destination(view: View, exit: Exit) -> Block {
    let index = 1 + usize::from(exit.stays_if);
    view.operand(view.terminator(exit.block), index).as_block().expect("a branch")
}

/// Returns whether the loop computes `value` for a side effect anyway.
#[doc(alias = "hasHardUserWithinLoop")]
fn is_needed_inside(view: View, simple: SimpleLoop, value: Value) -> bool {
    let mut reached: SmallVec<[Value; MAX_USERS]> = smallvec![value];
    let mut done = 0;
    while let Some(&inst) = reached.get(done) {
        done += 1;
        for user in view.users(inst).filter(|&user| !simple.is_invariant(view, user)) {
            if view.may_have_side_effects(user) || reached.len() == MAX_USERS {
                return true;
            }
            if !reached.contains(&user) {
                reached.push(user);
            }
        }
    }
    false
}

impl IndVars<'_, '_> {
    fn cost_ahead(&self, simple: SimpleLoop, expr: Scev) -> u32 {
        let entering = self.editor.terminator(simple.preheader);
        expansion_cost(self.editor.view(), &self.scev, expr, entering).unwrap_or(u32::MAX)
    }

    fn expand_ahead(&mut self, simple: SimpleLoop, expr: Scev) -> Value {
        Expander::in_preheader(self.editor, simple).expand(&self.scev, expr)
    }

    /// Gives the phis of exit blocks closed forms. Returns how many.
    #[doc(alias = "rewriteLoopExitValues")]
    pub(super) fn rewrite_exit_values(&mut self, simple: SimpleLoop) -> usize {
        let (mut rewritten, mut has_side_effects) = (0, None);
        for exit in self.scev.exits(self.editor.view(), simple.id) {
            let Some(count) = exit.limit.exact else { continue };
            let phis = self.editor.phis(destination(self.editor.view(), exit));
            for phi in phis.collect::<SmallVec<[Value; 4]>>() {
                let view = self.editor.view();
                let Some(index) = view.incoming(phi).position(|it| it.1 == exit.block) else {
                    continue;
                };
                let value = view.operand(phi, index);
                if simple.is_invariant(view, value) || !self.scev.understands(view.ty(value)) {
                    continue;
                }
                let expr = self.scev.of_operand(view, value, view.terminator(exit.block));
                let Some(last) = self.scev.at_iteration(view, expr, simple.id, count) else {
                    continue;
                };
                let pays = match self.cost_ahead(simple, last) {
                    0 => true,
                    1..=CHEAP => !is_needed_inside(view, simple, value),
                    cost => {
                        cost <= WORTHWHILE
                            && !*has_side_effects
                                .get_or_insert_with(|| simple.has_side_effects(view))
                    }
                };
                if pays {
                    let last = self.expand_ahead(simple, last);
                    self.set_operand(phi, index, last);
                    rewritten += 1;
                }
            }
        }
        rewritten
    }

    /// Computes exit conditions ahead of the loop, for unswitching or deletion. Returns how many.
    pub(super) fn hoist_exit_tests(&mut self, simple: SimpleLoop) -> usize {
        let exits = self.scev.exits(self.editor.view(), simple.id);
        let predicated = self.predicate_exits(simple, &exits).unwrap_or(0);
        let rest = exits[predicated..].iter();
        predicated + rest.filter_map(|&exit| self.test_first_iteration(simple, exit)).count()
    }

    /// In a loop without side effects, an exit that takes no value along can be taken at once, if
    /// it is the one that will be taken. That holds for a prefix of the exits: a later exit could
    /// otherwise overtake an earlier one with the same count.
    #[doc(alias = "predicateLoopExits")]
    fn predicate_exits(&mut self, simple: SimpleLoop, exits: &[Exit]) -> Option<usize> {
        let view = self.editor.view();
        let takes_nothing = |exit: &&Exit| {
            let mut phis = view.phis(destination(view, **exit));
            phis.all(|phi| {
                view.incoming_value(phi, exit.block).is_some_and(|it| simple.is_invariant(view, it))
            })
        };
        let prefix = exits.iter().take_while(takes_nothing).count();
        (prefix > 0 && simple.forest.nest(simple.id).nth(MAX_NEST).is_none()).then_some(())?;
        let total = self.scev.backedge_count(view, simple.id).exact?;
        let is_safe = self.cost_ahead(simple, total) <= WORTHWHILE
            && !simple.has_side_effects(view)
            && self.scev.has_no_abnormal_exit(view, simple.id);
        is_safe.then_some(())?;
        let ty = self.scev.ty(total);
        let mut counts = SmallVec::<[Scev; 4]>::new();
        for exit in &exits[..prefix] {
            let count = self.scev.resize(Op::ZExt, exit.limit.exact?, ty);
            counts.push(Some(count).filter(|&count| self.cost_ahead(simple, count) <= WORTHWHILE)?);
        }
        // A test of a maximum is not linear. Once this loop is unrolled, it would keep the loop
        // around it from being vectorized.
        counts.iter().all(|&count| count == total || !self.has_maximum(count)).then_some(())?;
        let mut expanded = None;
        for (exit, count) in exits.iter().zip(counts) {
            let branch = self.editor.terminator(exit.block);
            if self.editor.operand(branch, 0).is_constant() {
                continue;
            }
            let condition = if count == total {
                Value::bool(!exit.stays_if)
            } else {
                let total = *expanded.get_or_insert_with(|| self.expand_ahead(simple, total));
                let count = self.expand_ahead(simple, count);
                let predicate = if exit.stays_if { IntPredicate::Ne } else { IntPredicate::Eq };
                self.compare_ahead(simple, predicate, count, total)
            };
            self.set_operand(branch, 0, condition);
        }
        Some(prefix)
    }

    fn has_maximum(&self, scev: Scev) -> bool {
        let expr = self.scev.expr(scev);
        matches!(expr, Expr::Binary(Op::UMax | Op::SMax, ..))
            || expr.operands().into_iter().any(|operand| self.has_maximum(operand))
    }

    fn compare_ahead(
        &mut self,
        simple: SimpleLoop,
        predicate: IntPredicate,
        a: Value,
        b: Value,
    ) -> Value {
        let detail = Detail::IntCompare(predicate);
        Expander::in_preheader(self.editor, simple).build(Op::ICmp, Type::I1, detail, &[a, b])
    }

    /// Returns the test that stays in the loop, with a recurrence on its left and an invariant on
    /// its right, and the start and step of that recurrence.
    fn counting_test(&mut self, simple: SimpleLoop, exit: Exit) -> Option<(Test, Scev, i64)> {
        let view = self.editor.view();
        let condition = view.operand(view.terminator(exit.block), 0);
        view.matches::<2>(condition, Op::ICmp)?;
        let test =
            Test::of(view, condition, exit.stays_if).filter(|it| !it.predicate.is_equality())?;
        let test = if simple.is_invariant(view, test.left) { test.swapped() } else { test };
        let moving = self.scev.of(view, test.left);
        let (start, step) = self.scev.strided(moving, simple.id)?;
        simple.is_invariant(view, test.right).then_some((test, start, step))
    }

    /// A value that moves away from its bound passes the test always, if it does so at first.
    #[doc(alias = "getLoopInvariantExitCondDuringFirstIterations")]
    fn test_first_iteration(&mut self, simple: SimpleLoop, exit: Exit) -> Option<()> {
        let (test, start, step) = self.counting_test(simple, exit)?;
        let branch = self.editor.terminator(exit.block);
        let (moving, signed) = ((test.left, simple.id), test.predicate.is_signed());
        let is_decided = test.is_less() == (step < 0)
            && self.cost_ahead(simple, start) <= CHEAP
            && self.ask(branch, |scev, view, facts| scev.is_monotonic(view, facts, moving, signed));
        is_decided.then_some(())?;
        let start = self.expand_ahead(simple, start);
        let predicate = if exit.stays_if { test.predicate } else { test.predicate.inverse() };
        let condition = self.compare_ahead(simple, predicate, start, test.right);
        self.set_operand(branch, 0, condition);
        Some(())
    }

    /// Turns the latch's `i < n` into `i != n`, where `i` cannot miss `n`. The code generator can
    /// then count down to zero, or test a pointer instead.
    #[doc(alias = "linearFunctionTestReplace")]
    pub(super) fn test_for_equality(&mut self, simple: SimpleLoop) -> Option<()> {
        let exit = self.scev.exits(self.editor.view(), simple.id).pop()?;
        let (test, start, step) = self.counting_test(simple, exit)?;
        let view = self.editor.view();
        let condition = view.operand(view.terminator(exit.block), 0);
        let is_simple = exit.block == simple.latch
            && view.has_one_use(condition)
            && !test.predicate.is_true_when_equal()
            && step == if test.is_less() { 1 } else { -1 };
        is_simple.then_some(())?;
        let (start, bound) = (self.scev.to_integer(start)?, self.scev.sides(view, &test)?.1);
        let within = test.predicate.flipped_strictness();
        self.scev
            .with_entry_facts(view, simple.id, |scev, facts| {
                scev.proves(facts, within, start, bound)
            })
            .then_some(())?;
        let predicate = if exit.stays_if { IntPredicate::Ne } else { IntPredicate::Eq };
        self.editor.set_flags(condition, Flags::NONE);
        self.editor.set_detail(condition, Detail::IntCompare(predicate));
        Some(())
    }
}
