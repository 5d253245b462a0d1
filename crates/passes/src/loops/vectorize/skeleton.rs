//! Builds the blocks around the vector loops.
//!
//! ```text
//! preheader        too few iterations? ──────────┐
//! vector.memcheck  overlap? ─────────────────────┤
//! vector.ph, vector.body, middle.block           │  once for each stage
//!                  was that the last? ──> exit   │
//! scalar.ph <────────────────────────────────────┘
//! the original loop
//! ```

use super::dependences::{Bound, Check};
use super::emit::{self, Blocks, Progress, Stage, at_iteration};
use super::hints::mark_vectorized;
use super::limits::{Affine, Limit, compare};
use super::plan::{Exit, Id, Kind, Linear, Outcome, Plan};
use crate::loops::SimpleLoop;
use crate::loops::expander::Expander;
use crate::utils::clone_loop::forget_outside_debug_uses;
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Access, Block, Editor, MetadataKind, Position, Type, Value};

struct Skeleton<'a, 'e> {
    editor: &'a mut Editor<'e>,
    simple: SimpleLoop<'a>,
    plan: &'a Plan,
    /// The block that is being filled. Until it is finished, it jumps to the scalar loop.
    current: Block,
    scalar_preheader: Block,
    /// The blocks from which the scalar loop starts at its first iteration.
    bypasses: SmallVec<[Block; 2]>,
}

pub(super) fn build(editor: &mut Editor, simple: SimpleLoop, plan: &Plan, stages: &[Stage]) {
    forget_outside_debug_uses(editor, simple.forest.own_blocks(simple.id), |it| {
        simple.contains(it)
    });
    mark_vectorized(editor, simple.latch);
    let scalar_preheader = editor.split_edge(editor.terminator(simple.preheader), 0);
    let (current, bypasses) = (simple.preheader, SmallVec::new());
    let mut skeleton = Skeleton { editor, simple, plan, current, scalar_preheader, bypasses };
    skeleton.name(scalar_preheader, "scalar.ph");

    let count = skeleton.iteration_count();
    let fewest = skeleton.number(stages[stages.len() - 1].iterations());
    let too_few = compare(&mut skeleton.code(), IntPredicate::Ult, count, fewest);
    if plan.checks.is_empty() {
        skeleton.bypass_if(too_few, "vector.ph");
    } else {
        skeleton.bypass_if(too_few, "vector.memcheck");
        let overlaps = skeleton.any_overlap(count, stages[0].width);
        skeleton.bypass_if(overlaps, "vector.ph");
    }
    let carried = plan.carried.iter().map(|carried| plan.value(carried.start)).collect();
    let mut progress = Progress { index: skeleton.number(0), carried };
    for &stage in stages {
        let end = skeleton.code().with_constant(Op::And, count, -stage.iterations());
        progress = match stages.len() {
            1 => skeleton.add_loop(stage, &progress, end),
            _ => skeleton.add_optional_loop(stage, &progress, end),
        };
    }
    skeleton.finish(&progress);
}

impl<'e> Skeleton<'_, 'e> {
    fn code(&mut self) -> Expander<'_, 'e> {
        let end = self.editor.terminator(self.current);
        Expander::before(self.editor, end)
    }

    fn number(&self, number: i64) -> Value {
        self.editor.cx.small_int(Type::I64, number)
    }

    /// Names a value, unless the function does without names.
    fn name(&mut self, value: impl Into<Value>, name: &str) {
        if self.editor.name(self.simple.header).is_some() {
            self.editor.names().set_name(value, name.as_bytes());
        }
    }

    fn add_block(&mut self, name: &str) -> Block {
        let block = self.editor.add_block(Some(self.scalar_preheader));
        self.name(block, name);
        self.editor.at(Position::End(block)).located(self.plan.location).br(self.scalar_preheader);
        block
    }

    fn branch(&mut self, from: Block, condition: Value, if_true: Block, if_false: Block) {
        let old = self.editor.terminator(from);
        self.editor.before(old).cond_br(condition, if_true, if_false);
        self.editor.erase(old);
    }

    fn jump(&mut self, from: Block, to: Block) {
        self.editor.set_operand(self.editor.terminator(from), 0, to.into());
    }

    fn bypass_if(&mut self, condition: Value, next_name: &str) {
        let next = self.add_block(next_name);
        self.branch(self.current, condition, self.scalar_preheader, next);
        self.bypasses.push(std::mem::replace(&mut self.current, next));
    }

    fn frozen(&mut self, value: Value) -> Value {
        match Query::new(self.editor.view()).is_well_defined(value) {
            true => value,
            false => self.editor.before(self.editor.terminator(self.current)).freeze(value),
        }
    }

    /// Returns how many iterations the vector loops may run.
    fn iteration_count(&mut self) -> Value {
        let (plan, mut least) = (self.plan, None);
        for &Limit { comparison, is_at_latch } in &plan.limits {
            let limit = Limit { comparison: comparison.map(|id| plan.value(id)), is_at_latch };
            // The loop may leave before it makes a test whose operands are poison.
            let count = limit.count(&mut self.code());
            let count = self.frozen(count);
            least = Some(least.map_or(count, |least| self.code().binary(Op::UMin, least, count)));
        }
        let count = least.expect("the loop has an exit");
        self.code().with_constant(Op::USubSat, count, plan.reads_ahead.into())
    }

    fn any_overlap(&mut self, count: Value, width: u32) -> Value {
        let mut any = Value::FALSE;
        for check in &self.plan.checks {
            let span = if check.spans_loop { count } else { self.number(width.into()) };
            let overlaps = self.overlap(check, span);
            any = self.code().binary(Op::Or, any, overlaps);
        }
        // A pointer that only masked lanes use may be poison.
        self.frozen(any)
    }

    /// One unsigned comparison tests both bounds, wherever in the address space the ranges lie.
    fn overlap(&mut self, check: &Check<Id>, span: Value) -> Value {
        let (cx, starts) = (self.editor.cx, check.clusters.map(|id| self.plan.value(id)));
        let code = &mut self.code();
        let [first, second] = starts.map(|start| code.op(Op::PtrToInt, Type::I64, &[start]));
        let distance = code.binary(Op::Sub, second, first);
        let last = code.with_constant(Op::Sub, span, 1);
        let mut evaluate = |fixed, each| {
            at_iteration(code, cx.small_int(Type::I64, fixed), cx.small_int(Type::I64, each), last)
        };
        let (Bound { fixed, each }, highest) = (check.lowest, check.highest);
        let (lowest, extent) =
            (evaluate(fixed, each), evaluate(highest.fixed - fixed, highest.each - each));
        let above_lowest = code.binary(Op::Sub, distance, lowest);
        compare(code, IntPredicate::Ule, above_lowest, extent)
    }

    fn add_loop(&mut self, stage: Stage, from: &Progress, end: Value) -> Progress {
        let (plan, preheader) = (self.plan, self.current);
        let body = self.editor.add_block(Some(self.scalar_preheader));
        self.name(body, "vector.body");
        self.jump(preheader, body);
        self.current = self.add_block("middle.block");
        let blocks = Blocks { preheader, body, middle: self.current };
        let invariants = plan.recipes.iter().map(|recipe| match recipe.kind {
            Kind::Invariant(value) => Some(value),
            _ => None,
        });
        let progress =
            emit::vector_loop(self.editor, plan, invariants.collect(), (stage, blocks), from, end);
        let id =
            self.editor.attachment(self.editor.terminator(self.simple.latch), MetadataKind::LOOP);
        self.editor.set_attachment(self.editor.terminator(body), MetadataKind::LOOP, id);
        mark_vectorized(self.editor, body);
        progress
    }

    /// Adds a loop that is skipped if too few iterations are left for it.
    fn add_optional_loop(&mut self, stage: Stage, from: &Progress, end: Value) -> Progress {
        let is_empty = compare(&mut self.code(), IntPredicate::Eq, from.index, end);
        let preheader = self.add_block("vector.ph");
        let guard = std::mem::replace(&mut self.current, preheader);
        let after = self.add_loop(stage, from, end);
        let join = self.add_block("vector.end");
        let middle = std::mem::replace(&mut self.current, join);
        self.branch(guard, is_empty, join, preheader);
        self.jump(middle, join);
        let mut code = self.editor.before(self.editor.terminator(join));
        let merge = |(&skipped, &run): (&Value, &Value)| {
            code.phi(code.editor.ty(run), &[(skipped, guard), (run, middle)])
        };
        Progress {
            index: end,
            carried: from.carried.iter().zip(&after.carried).map(merge).collect(),
        }
    }

    fn linear(&mut self, linear: Linear, iteration: Value) -> Value {
        let (start, step) = (self.plan.value(linear.start), self.plan.value(linear.step));
        at_iteration(&mut self.code(), start, step, iteration)
    }

    fn last_iteration(&mut self, progress: &Progress) -> Value {
        self.code().with_constant(Op::Sub, progress.index, 1)
    }

    fn outcome(&mut self, outcome: Outcome, progress: &Progress) -> Value {
        let (found, with, otherwise) = match outcome {
            Outcome::Invariant(id) => return self.plan.value(id),
            Outcome::Carried(at) => return progress.carried[at],
            Outcome::Resumed(linear) => return self.linear(linear, progress.index),
            Outcome::Linear(linear) => {
                let last = self.last_iteration(progress);
                return self.linear(linear, last);
            }
            Outcome::IfAny { flag, with, otherwise } => {
                (progress.carried[flag], self.plan.value(with), otherwise)
            }
            Outcome::AtLast { iteration, with, otherwise } => {
                let (iteration, zero) =
                    (progress.carried[iteration], self.editor.cx.zero(Type::I32));
                let found = compare(&mut self.code(), IntPredicate::Sge, iteration, zero);
                (found, self.linear(with, iteration), otherwise)
            }
        };
        let (ty, otherwise) = (self.editor.ty(with), self.plan.value(otherwise));
        self.code().op(Op::Select, ty, &[found, with, otherwise])
    }

    fn finish(&mut self, progress: &Progress) {
        let (plan, entrance) = (self.plan, self.scalar_preheader);
        for store in &plan.final_stores {
            let value = self.outcome(store.value, progress);
            let mut code = self.editor.before(self.editor.terminator(self.current));
            let address =
                code.byte_offset(Flags::NONE, plan.value(store.cluster), store.memory.offset);
            code.store(value, address, Access::simple(store.memory.align));
        }
        for &(phi, outcome) in &plan.resumes {
            let index = usize::from(self.editor.incoming_block(phi, 0) != entrance);
            let start = self.editor.operand(phi, index);
            let mut incoming: SmallVec<[_; 3]> =
                self.bypasses.iter().map(|&it| (start, it)).collect();
            incoming.push((self.outcome(outcome, progress), self.current));
            let ty = self.editor.ty(phi);
            let resume = self.editor.before(self.editor.terminator(entrance)).phi(ty, &incoming);
            self.editor.names().derive_name(resume, phi, ".resume");
            self.editor.set_operand(phi, index, resume);
        }
        if let Some(exit) = &plan.exit {
            self.add_exit(exit, progress);
        }
    }

    /// Repeats the latch's test for the last iteration of the vector loop.
    fn add_exit(&mut self, exit: &Exit, progress: &Progress) {
        for &(phi, outcome) in &exit.results {
            let value = self.outcome(outcome, progress);
            self.editor.add_incoming(phi, value, self.current);
        }
        let (cx, last, mut stays) = (self.editor.cx, self.last_iteration(progress), None);
        for comparison in &exit.stays {
            let comparison = comparison.map(|id| self.plan.value(id));
            let code = &mut self.code();
            let [left, right] =
                [comparison.left, comparison.right].map(|Affine { start, step }| {
                    at_iteration(code, start, cx.small_int(code.editor.ty(start), step), last)
                });
            let holds = compare(code, comparison.predicate, left, right);
            stays = Some(stays.map_or(holds, |earlier| code.binary(Op::And, earlier, holds)));
        }
        let stays = stays.expect("the latch has a test");
        self.branch(self.current, stays, self.scalar_preheader, exit.block);
    }
}
