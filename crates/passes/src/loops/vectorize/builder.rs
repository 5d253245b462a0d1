//! Makes the plan of a loop. Recipes are made on demand, for what is stored or leaves the loop.

mod masks;
mod memory;
mod narrowing;
mod outcomes;

use super::accesses::Accesses;
use super::body::Body;
use super::dependences::{Check, Dependences};
use super::limits::{Limit, LimitFinder, Limits};
use super::plan::{Carried, Id, Kind, Linear, Plan, Recipe};
use super::reductions::{Reduction, ReductionKind};
use crate::loops::expander::expansion_cost;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_analysis::{AliasAnalysis, Expr, ScalarEvolution, Scev};
use theriac_base::{Flags, FloatPredicate, Op};
use theriac_ir::{Block, CallSiteId, Detail, Metadata, Type, Value, View};

/// With at most this many iterations, a range of addresses cannot wrap onto itself, and the number
/// of an iteration fits in an `i32`.
const MANY_ITERATIONS: i64 = i32::MAX as i64;

struct Builder<'a, 'e> {
    view: View<'a>,
    body: &'a Body<'a>,
    evolution: &'a mut ScalarEvolution<'e>,
    accesses: &'a Accesses,
    reductions: &'a [Reduction],
    plan: Plan,
    /// The recipe of each value in each type. It is `None` while the operands are being made.
    values: FxHashMap<(Value, Type), Option<Id>>,
    expansions: FxHashMap<Scev, Id>,
    masks: FxHashMap<Block, Option<Id>>,
    /// The recipe of each group of loads.
    loads: Vec<Option<Id>>,
    /// The position of the next store, which no later load may pass.
    next_store: usize,
    location: Option<Metadata>,
}

/// Returns the plan of a loop, or `None` if vectors could change what it does.
pub(super) fn build(
    body: &Body,
    evolution: &mut ScalarEvolution,
    aliases: &mut AliasAnalysis,
) -> Option<Plan> {
    let view = body.view;
    let mut finder = LimitFinder::new(body, evolution);
    finder.add_exits()?;
    let accesses = Accesses::of(&mut finder)?;
    let dependences = Dependences::of(body, &accesses, aliases)?;
    let reductions = find_reductions(body, finder.evolution, &accesses);

    // A masked access may be far outside its object, where the others would have trapped.
    let checks_masked_ranges = dependences.checks.iter().any(|check| check.spans_loop)
        && accesses.all.iter().any(|access| access.is_masked);
    let counts_iterations = |reduction: &Reduction| matches!(reduction.kind, ReductionKind::Replace { with, .. } if !body.is_invariant(with));
    if checks_masked_ranges || reductions.iter().any(counts_iterations) {
        finder.at_most(MANY_ITERATIONS)?;
    }

    let location = view.debug_location(view.terminator(body.simple.latch));
    let (reads_ahead, max_width) = (accesses.reads_ahead, dependences.max_width);
    let mut builder = Builder {
        view,
        body,
        evolution: finder.evolution,
        accesses: &accesses,
        reductions: &reductions,
        plan: Plan { reads_ahead, max_width, location, ..Plan::default() },
        values: FxHashMap::default(),
        expansions: FxHashMap::default(),
        masks: FxHashMap::default(),
        loads: vec![None; accesses.groups.len()],
        next_store: 0,
        location,
    };
    builder.add_stores()?;
    builder.add_outcomes(&finder.limits.latch)?;
    builder.add_conditions(&finder.limits, &dependences);
    let entry = view.terminator(body.simple.preheader);
    let can_expand = |&scev: &Scev| expansion_cost(view, builder.evolution, scev, entry).is_some();
    builder.expansions.keys().all(can_expand).then_some(builder.plan)
}

fn find_reductions(
    body: &Body,
    evolution: &mut ScalarEvolution,
    accesses: &Accesses,
) -> Vec<Reduction> {
    let is_final_store = |inst| {
        let access = accesses.index_of(inst).map(|index| &accesses.all[index]);
        access.is_some_and(|access| access.is_store && accesses.is_invariant(access))
    };
    let phis = body.view.phis(body.simple.header).filter(|&phi| {
        let scev = evolution.of(body.view, phi);
        evolution.recurrence(scev, body.simple.id).is_none()
    });
    phis.filter_map(|phi| Reduction::of(body, phi, is_final_store)).collect()
}

impl<'a> Builder<'a, '_> {
    fn add_conditions(&mut self, limits: &Limits, dependences: &Dependences) {
        for &Limit { comparison, is_at_latch } in &limits.all {
            let comparison = comparison.map(|start| self.expansion(start));
            self.plan.limits.push(Limit { comparison, is_at_latch });
        }
        for &Check { clusters, spans_loop, lowest, highest } in &dependences.checks {
            let clusters = clusters.map(|cluster| self.cluster_start(cluster));
            self.plan.checks.push(Check { clusters, spans_loop, lowest, highest });
        }
    }

    fn add(&mut self, kind: Kind, ty: Type, operands: &[Id]) -> Id {
        let (operands, location) = (operands.into(), self.location);
        self.plan.recipes.push(Recipe { kind, ty, operands, location });
        self.plan.recipes.len() - 1
    }

    fn ty(&self, id: Id) -> Type {
        self.plan.recipes[id].ty
    }

    fn operation(&mut self, op: Op, ty: Type, operands: &[Id]) -> Id {
        let detail = if op.is_intrinsic() { Detail::Call(CallSiteId::PLAIN) } else { Detail::None };
        self.add(Kind::Operation(op, Flags::NONE, detail), ty, operands)
    }

    fn invariant(&mut self, value: Value) -> Id {
        self.add(Kind::Invariant(value), self.view.ty(value), &[])
    }

    fn number(&mut self, ty: Type, number: i64) -> Id {
        self.invariant(self.view.cx.small_int(ty, number))
    }

    fn expansion(&mut self, scev: Scev) -> Id {
        if let Some(&known) = self.expansions.get(&scev) {
            return known;
        }
        let ty = self.evolution.ty(scev);
        let id = match *self.evolution.expr(scev) {
            Expr::Constant(number) => self.number(ty, number),
            Expr::Unknown(value) => self.invariant(value),
            _ => self.add(Kind::Expansion(scev), ty, &[]),
        };
        self.expansions.insert(scev, id);
        id
    }

    fn is_linear(&mut self, value: Value) -> bool {
        let scev = self.evolution.of(self.view, value);
        self.evolution.recurrence(scev, self.body.simple.id).is_some()
    }

    fn linear(&mut self, value: Value) -> Option<Linear> {
        let scev = self.evolution.of(self.view, value);
        let (start, step) = self.evolution.recurrence(scev, self.body.simple.id)?;
        Some(Linear { start: self.expansion(start), step: self.expansion(step) })
    }

    fn carry(&mut self, start: Id, next: Id, reduction: Option<(Op, Flags)>) -> usize {
        self.plan.carried.push(Carried { start, next, reduction });
        self.plan.carried.len() - 1
    }

    /// Makes the recipe of `value` in type `ty` only once. Returns `None` for a cycle.
    fn memoized(
        &mut self,
        value: Value,
        ty: Type,
        make: impl FnOnce(&mut Self) -> Option<Id>,
    ) -> Option<Id> {
        if let Some(&known) = self.values.get(&(value, ty)) {
            return known;
        }
        self.values.insert((value, ty), None);
        let outer = self.location;
        if !self.body.is_invariant(value) {
            self.location = self.view.debug_location(value);
        }
        let id = make(self);
        self.location = outer;
        self.values.insert((value, ty), id);
        id
    }

    /// Returns the recipe that computes `value` in every lane.
    fn widen(&mut self, value: Value) -> Option<Id> {
        let (view, ty) = (self.view, self.view.ty(value));
        self.memoized(value, ty, |this| match view.op(value) {
            _ if this.body.is_invariant(value) => Some(this.invariant(value)),
            // An addition of the step is cheaper than any of these.
            Op::Phi | Op::Mul | Op::Trunc | Op::ZExt | Op::SExt if this.is_linear(value) => {
                this.induction(value, ty)
            }
            Op::Phi if view.block_of(value) == Some(this.body.simple.header) => {
                this.header_phi(value)
            }
            Op::Phi => this.blend(value, Self::widen),
            Op::Load => this.load(value),
            Op::Trunc => this.truncation(value),
            Op::ICmp => this.comparison(value),
            _ => this.lane_by_lane(value),
        })
    }

    fn induction(&mut self, value: Value, ty: Type) -> Option<Id> {
        let Linear { start, step } = self.linear(value)?;
        if !ty.is_pointer() {
            let operands = [start, step].map(|id| self.resize(Op::ZExt, id, ty));
            return Some(self.add(Kind::Induction, ty, &operands));
        }
        let zero = self.number(Type::I64, 0);
        let offsets = self.add(Kind::Induction, Type::I64, &[zero, step]);
        let gep = Kind::Operation(Op::GetElementPtr, Flags::NONE, Detail::Gep(Type::I8));
        Some(self.add(gep, ty, &[start, offsets]))
    }

    fn header_phi(&mut self, phi: Value) -> Option<Id> {
        let ty = self.view.ty(phi);
        let (start, next) = self.body.simple.recurrence(self.view, phi)?;
        let start = self.invariant(start);
        if let Some(reduction) = self.reduction_with(phi) {
            let ReductionKind::Combine(op) = reduction.kind else { return None };
            let flags = match op {
                Op::MinNum | Op::MaxNum => reduction.flags | Flags::NNAN,
                Op::FAdd | Op::FMul => reduction.flags - Flags::POISON_GENERATING,
                _ => reduction.flags,
            };
            return Some(self.accumulator(start, op, flags & op.allowed_flags()));
        }
        let next = self.widen(next)?;
        let carried = self.carry(start, next, None);
        Some(self.add(Kind::Previous(carried), ty, &[next]))
    }

    /// The accumulator stays as it is until [`Builder::close`] gives it a next value.
    fn accumulator(&mut self, start: Id, op: Op, flags: Flags) -> Id {
        let carried = self.carry(start, self.plan.recipes.len(), Some((op, flags)));
        self.add(Kind::Accumulator(carried), self.ty(start), &[])
    }

    /// Returns the index of what `accumulator` carries.
    fn close(&mut self, accumulator: Id, next: Id) -> Option<usize> {
        let Kind::Accumulator(carried) = self.plan.recipes[accumulator].kind else { return None };
        self.plan.carried[carried].next = next;
        Some(carried)
    }

    fn reduction_with(&self, value: Value) -> Option<&'a Reduction> {
        self.reductions.iter().find(|reduction| reduction.members.contains(&value))
    }

    fn lane_by_lane(&mut self, inst: Value) -> Option<Id> {
        let (view, op, ty) = (self.view, self.view.op(inst), self.view.ty(inst));
        let operands = view.operands(inst).iter().map(|&operand| self.widen(operand));
        let mut operands: SmallVec<[Id; 3]> = operands.collect::<Option<_>>()?;
        let mut flags = view.flags(inst);
        if let Some(reduction) = self.reduction_with(inst) {
            let is_chained = reduction.members.contains(&view.operand(inst, 0));
            match op {
                Op::MinNum | Op::MaxNum if !reduction.flags.contains(Flags::NNAN) => {
                    let other = &mut operands[usize::from(is_chained)];
                    *other = self.without_nan(*other, reduction.start);
                    flags = reduction.flags | Flags::NNAN;
                }
                Op::MinNum | Op::MaxNum => flags = reduction.flags,
                // A logical `and` or `or` hides the poison of later iterations, which lanes do not.
                Op::Select if is_chained => {
                    let other = if view.operand(inst, 1) == Value::TRUE { 2 } else { 1 };
                    operands[other] = self.operation(Op::Freeze, ty, &[operands[other]]);
                }
                // A partial result may overflow where no running total does.
                _ => flags = flags - Flags::POISON_GENERATING,
            }
        }
        // Attributes such as `noundef` need not hold in the lanes that do not reach the call.
        let is_call = op.is_intrinsic();
        let detail = if is_call { Detail::Call(CallSiteId::PLAIN) } else { view.detail(inst) };
        Some(self.add(Kind::Operation(op, flags, detail), ty, &operands))
    }

    fn without_nan(&mut self, value: Id, substitute: Value) -> Id {
        let ty = self.ty(value);
        let (frozen, substitute) =
            (self.operation(Op::Freeze, ty, &[value]), self.invariant(substitute));
        let test =
            Kind::Operation(Op::FCmp, Flags::NONE, Detail::FloatCompare(FloatPredicate::Uno));
        let is_nan = self.add(test, Type::I1, &[frozen, frozen]);
        self.operation(Op::Select, ty, &[is_nan, substitute, frozen])
    }
}
