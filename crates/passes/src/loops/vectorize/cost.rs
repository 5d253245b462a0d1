//! Chooses the width and the interleave count, by emitting each candidate and pricing it.

use super::accesses::{Layout, Memory};
use super::body::Body;
use super::emit::{self, Blocks, Progress, Stage, masked_callee};
use super::hints::{Hints, Machine};
use super::plan::{Kind, Plan, Recipe};
use smallvec::SmallVec;
use theriac_analysis::ScalarEvolution;
use theriac_base::Op;
use theriac_cost::CostKind;
use theriac_ir::{Block, Editor, Function, Position, Type, Value, View};

/// The trip count that is assumed where nothing smaller is known.
const USUAL_TRIP_COUNT: i64 = 256;
/// How many registers one value may take.
const MAX_REGISTERS_PER_VALUE: u32 = 4;
/// A loop that costs less than this gains by being interleaved up to it.
const SMALL_LOOP_COST: i64 = 28;
/// How many registers the accumulators of all parts may take.
const ACCUMULATOR_REGISTERS: u32 = 8;
/// A loop with this many iterations at once gets a narrower one for its remainder.
const MIN_ITERATIONS_FOR_EPILOGUE: i64 = 16;
const CHECK_COST: i64 = 4;

/// The main vector loop, and perhaps a second for its remainder.
pub(super) type Stages = SmallVec<[Stage; 2]>;

#[derive(Clone, Copy)]
struct Candidate {
    width: u32,
    /// The cost of one vector iteration.
    body: i64,
    /// The cost before and after the loop.
    once: i64,
}

struct Chooser<'a> {
    view: View<'a>,
    plan: &'a Plan,
    machine: Machine,
    hints: Hints,
    scalar_cost: i64,
    trip_count: i64,
    is_exact: bool,
}

#[doc(alias = "LoopVectorizationCostModel")]
pub(super) fn choose(
    body: &Body,
    plan: &Plan,
    machine: Machine,
    hints: Hints,
    evolution: &mut ScalarEvolution,
) -> Option<Stages> {
    let count = evolution.backedge_count(body.view, body.simple.id);
    let exact = count.exact.and_then(|count| evolution.unsigned_value(count));
    let known = exact.or(count.max).and_then(|count| i64::try_from(count).ok()?.checked_add(1));
    let is_exact = exact.is_some() && known.is_some();
    let trip_count = match known {
        Some(count) if is_exact => count.min(1 << 32 | count & 0xffff),
        _ => known.unwrap_or(i64::MAX).min(USUAL_TRIP_COUNT),
    };
    let scalar_cost = scalar_cost(body, machine)?;
    let view = body.view;
    Chooser { view, plan, machine, hints, scalar_cost, trip_count, is_exact }.stages()
}

fn block_cost(view: View, machine: Machine, block: Block) -> Option<i64> {
    let cost = |inst| Some(machine.model.instruction(view, inst)?.get(CostKind::Throughput));
    view.insts(block).map(cost).sum()
}

/// A conditional block is taken to run half the time, and each branch to take a cycle.
fn scalar_cost(body: &Body, machine: Machine) -> Option<i64> {
    let view = body.view;
    let cost = |&block: &Block| {
        let branches =
            i64::from(block != body.simple.latch && view.op(view.terminator(block)) != Op::Br);
        let cost = block_cost(view, machine, block)? + branches;
        Some(if body.is_conditional(block) { (cost + 1) / 2 } else { cost })
    };
    body.blocks.iter().map(cost).sum()
}

/// Returns whether a masked access is a store.
fn masked_access(recipe: &Recipe) -> Option<bool> {
    match (recipe.kind, recipe.operands.len()) {
        (Kind::Load(_), 2) => Some(false),
        (Kind::Store(Memory { layout: Layout::Contiguous { fields: 1 }, .. }), 3) => Some(true),
        _ => None,
    }
}

impl Chooser<'_> {
    fn bits(&self, ty: Type) -> u32 {
        self.view.cx.size_in_bits(ty).unwrap_or(64) as u32
    }

    /// Returns the narrowest and the widest lanes that are loaded, stored or carried.
    fn lane_bits(&self) -> (u32, u32) {
        let counts = |recipe: &&Recipe| match recipe.kind {
            Kind::Load(memory) | Kind::Store(memory) => memory.step != 0,
            Kind::Accumulator(_) | Kind::Previous(_) | Kind::Gather(..) => recipe.ty != Type::I1,
            _ => false,
        };
        let bits =
            self.plan.recipes.iter().filter(counts).map(|recipe| self.bits(recipe.ty).max(8));
        (bits.clone().min().unwrap_or(32), bits.max().unwrap_or(32))
    }

    fn widths(&self) -> impl Iterator<Item = u32> + use<> {
        let ((narrowest, widest), register) = (self.lane_bits(), self.machine.register_bits);
        let (narrowest, widest) = (narrowest.next_power_of_two(), widest.next_power_of_two());
        // AVX splits a mask over several registers at a cost that the model does not see.
        let has_masks = self.plan.recipes.iter().any(|recipe| recipe.ty == Type::I1);
        let registers = if has_masks && register > 128 { 1 } else { MAX_REGISTERS_PER_VALUE };
        let most = (register / narrowest).min(registers * register / widest);
        let mut most = self.hints.width.unwrap_or(most).min(self.plan.max_width);
        if self.hints.width.is_none() {
            most = most.min(1 << self.trip_count.min(most.into()).ilog2());
        }
        let least =
            if self.hints.width.is_some() { most } else { (register / widest).min(most) / 2 };
        (least.max(2).ilog2()..=most.ilog2()).rev().map(|log2| 1 << log2)
    }

    fn stages(&self) -> Option<Stages> {
        let candidates: SmallVec<[Candidate; 4]> =
            self.widths().filter_map(|width| self.price(width)).collect();
        let fits =
            |candidate: &&Candidate| !self.hints.keeps_size || self.leaves_no_code(candidate);
        let best = *candidates.iter().filter(fits).min_by_key(|it| self.total_cost(it))?;
        if !self.hints.is_forced && self.total_cost(&best) >= self.scalar_cost * self.trip_count {
            return None;
        }
        let parts = self.hints.interleave.unwrap_or_else(|| self.interleave_count(best));
        let main = Stage { width: best.width, parts };
        Some([main].into_iter().chain(self.epilogue(main)).collect())
    }

    /// Returns whether the vector loop can replace the scalar one outright.
    fn leaves_no_code(&self, candidate: &Candidate) -> bool {
        self.is_exact
            && self.trip_count % i64::from(candidate.width) == 0
            && self.plan.checks.is_empty()
            && self.plan.limits.len() == 1
            && self.plan.exit.is_some()
    }

    fn total_cost(&self, candidate: &Candidate) -> i64 {
        let width = i64::from(candidate.width);
        let remainder = if self.is_exact { self.trip_count % width } else { width.min(8) / 2 };
        let checks = CHECK_COST * self.plan.checks.len() as i64;
        candidate.body * (self.trip_count - remainder) / width
            + self.scalar_cost * remainder
            + candidate.once
            + checks
    }

    #[doc(alias = "selectInterleaveCount")]
    fn interleave_count(&self, chosen: Candidate) -> u32 {
        let registers = |bits: u32| (bits * chosen.width).div_ceil(self.machine.register_bits);
        let is_accumulator = |recipe: &&Recipe| matches!(recipe.kind, Kind::Accumulator(_));
        let accumulators = self.plan.recipes.iter().filter(is_accumulator);
        let accumulators: u32 = accumulators.map(|recipe| registers(self.bits(recipe.ty))).sum();
        // Separate accumulators hide latency, so a reduction gains even where the loop is not small.
        let budget = if accumulators > 0 { 2 * SMALL_LOOP_COST } else { SMALL_LOOP_COST };
        let parts = (self.machine.max_interleave() / registers(self.lane_bits().1))
            .min(ACCUMULATOR_REGISTERS / accumulators.max(1))
            .min((budget / chosen.body.max(1)) as u32)
            .min((self.trip_count / i64::from(2 * chosen.width)).min(u32::MAX.into()) as u32);
        1 << parts.max(1).ilog2()
    }

    fn epilogue(&self, main: Stage) -> Option<Stage> {
        let iterations = main.iterations();
        let width = main.width.min(iterations as u32 / 4);
        let has_remainder = !self.is_exact || self.trip_count % iterations >= width.into();
        if iterations < MIN_ITERATIONS_FOR_EPILOGUE || !has_remainder || self.hints.keeps_size {
            return None;
        }
        let candidate = self.price(width)?;
        (candidate.body < self.scalar_cost * i64::from(width)).then_some(Stage { width, parts: 1 })
    }

    /// Returns `None` if the target cannot run the plan at this width.
    fn price(&self, width: u32) -> Option<Candidate> {
        let (cx, plan) = (self.view.cx, self.plan);
        for recipe in &plan.recipes {
            if let Some(is_store) = masked_access(recipe) {
                self.machine.has_masked_access(self.bits(recipe.ty)).then_some(())?;
                masked_callee(cx, is_store, cx.vector_type(recipe.ty, width))?;
            }
        }
        let mut scratch = Function::new(self.view.id(), &[]);
        let editor = &mut Editor::new(cx, &mut scratch);
        let [preheader, body, middle] = [(); 3].map(|()| editor.add_block(None));
        let entry = editor.at(Position::End(preheader)).br(body);
        editor.at(Position::End(middle)).unreachable();
        let mut unknown = |ty| editor.before(entry).freeze(cx.poison(ty));
        let stand_in = |recipe: &Recipe| match recipe.kind {
            Kind::Invariant(value) if value.is_constant() && !recipe.ty.is_pointer() => Some(value),
            Kind::Invariant(_) | Kind::Expansion(_) => Some(unknown(recipe.ty)),
            _ => None,
        };
        let invariants: Vec<Option<Value>> = plan.recipes.iter().map(stand_in).collect();
        let carried = plan.carried.iter().map(|it| invariants[it.start]).collect::<Option<_>>()?;
        let (from, end) = (Progress { index: cx.zero(Type::I64), carried }, unknown(Type::I64));
        let shape = (Stage { width, parts: 1 }, Blocks { preheader, body, middle });
        emit::vector_loop(editor, plan, invariants, shape, &from, end);
        let cost = |block| block_cost(editor.view(), self.machine, block);
        Some(Candidate { width, body: cost(body)?, once: cost(preheader)? + cost(middle)? })
    }
}
