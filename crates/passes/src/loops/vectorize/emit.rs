//! Emits one vector loop from a plan.
//!
//! An interleaved loop has the whole plan once for each part, one after the other. So accesses are
//! out of order only within a part, and few values are live at once.

mod memory;

pub(super) use memory::masked_callee;

use super::plan::{Carried, Id, Kind, Plan, Recipe};
use super::reductions::across_lanes;
use crate::loops::expander::Expander;
use smallvec::SmallVec;
use theriac_base::{Flags, Float, IntPredicate, Op};
use theriac_ir::{Block, Builder, Context, Detail, Editor, Position, Type, Value};

/// How many iterations one vector loop runs at once.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    #[doc(alias = "VF")]
    pub width: u32,
    #[doc(alias("UF", "interleave count"))]
    pub parts: u32,
}

impl Stage {
    pub fn iterations(self) -> i64 {
        (self.width * self.parts).into()
    }
}

/// The blocks of a vector loop. The first and the last have their terminators; the body is empty.
#[derive(Clone, Copy)]
pub(super) struct Blocks {
    pub preheader: Block,
    pub body: Block,
    pub middle: Block,
}

/// How far the original loop has come.
#[derive(Clone)]
pub(super) struct Progress {
    /// The number of iterations done, as an `i64`.
    pub index: Value,
    /// The value of each of [`Plan::carried`].
    pub carried: Vec<Value>,
}

struct Emitter<'a, 'e> {
    editor: &'a mut Editor<'e>,
    cx: &'e Context,
    plan: &'a Plan,
    stage: Stage,
    blocks: Blocks,
    from: &'a Progress,
    index: Value,
    part: u32,
    /// The value of each recipe that is the same in all lanes and iterations.
    scalars: Vec<Option<Value>>,
    /// The value of each recipe in the current part.
    vectors: Vec<Option<Value>>,
    /// Each phi of the body, with its recipe and part.
    phis: Vec<(Id, u32, Value)>,
    /// The splat of each induction's step for a whole part.
    increments: Vec<Option<Value>>,
    /// The next value of each of [`Plan::carried`], for each finished part.
    results: Vec<SmallVec<[Value; 4]>>,
    /// The address in the first lane, for each start and step.
    addresses: Vec<((Id, i64), Value)>,
    current: Id,
}

/// Emits a loop that goes on `from` there up to iteration `end`, which must be a positive multiple
/// of the stage's iterations further. `invariants` has the value of each invariant recipe.
pub(super) fn vector_loop(
    editor: &mut Editor,
    plan: &Plan,
    invariants: Vec<Option<Value>>,
    (stage, blocks): (Stage, Blocks),
    from: &Progress,
    end: Value,
) -> Progress {
    let index =
        editor.at(Position::End(blocks.body)).phi(Type::I64, &[(from.index, blocks.preheader)]);
    let mut emitter = Emitter {
        cx: editor.cx,
        editor,
        plan,
        stage,
        blocks,
        from,
        index,
        part: 0,
        scalars: invariants,
        vectors: vec![None; plan.recipes.len()],
        phis: Vec::new(),
        increments: vec![None; plan.recipes.len()],
        results: vec![SmallVec::new(); plan.carried.len()],
        addresses: Vec::new(),
        current: 0,
    };
    for part in 0..stage.parts {
        emitter.emit_part(part);
    }
    emitter.close_loop(end);
    let carried =
        plan.carried.iter().enumerate().map(|(at, &it)| emitter.hand_on(at, it)).collect();
    Progress { index: end, carried }
}

/// Builds `start + step × iteration`, for an integer or a pointer.
pub(super) fn at_iteration(
    code: &mut Expander,
    start: Value,
    step: Value,
    iteration: Value,
) -> Value {
    if code.editor.cx.is_zero(step) || code.editor.cx.is_zero(iteration) {
        return start;
    }
    let iteration = code.resize(iteration, code.editor.ty(step));
    let offset = code.binary(Op::Mul, iteration, step);
    match code.editor.ty(start) {
        ty if ty.is_pointer() => {
            code.build(Op::GetElementPtr, ty, Detail::Gep(Type::I8), &[start, offset])
        }
        _ => code.binary(Op::Add, start, offset),
    }
}

/// Returns whether a scalar stays one as this operand of a vector operation.
fn stays_scalar(op: Op, index: usize) -> bool {
    op == Op::GetElementPtr
        || index == 1 && matches!(op, Op::Abs | Op::Ctlz | Op::Cttz | Op::IsFPClass)
}

/// Returns the value that `op` ignores, unless `op` picks one of its operands. Only then can every
/// lane begin with the start, whose reads may differ if it is undef.
fn identity(cx: &Context, op: Op, ty: Type) -> Option<Value> {
    let float = |number| Some(cx.float(ty, Float::from_f64(ty.float_kind()?, number).to_apint()));
    match op {
        Op::Add | Op::Or | Op::Xor => Some(cx.zero(ty)),
        Op::And => Some(cx.small_int(ty, -1)),
        Op::Mul => Some(cx.small_int(ty, 1)),
        Op::FAdd => float(-0.0),
        Op::FMul => float(1.0),
        _ => None,
    }
}

fn shuffle(code: &mut Builder, sources: &[Value], lanes: impl Iterator<Item = u32>) -> Value {
    let (cx, ty) = (code.editor.cx, code.editor.ty(sources[0]));
    let lanes: Vec<Value> = lanes.map(|lane| cx.small_int(Type::I32, lane.into())).collect();
    let mask = cx.aggregate(cx.vector_type(Type::I32, lanes.len() as u32), &lanes);
    let second = sources.get(1).copied().unwrap_or_else(|| cx.poison(ty));
    let result = cx.vector_type(cx.scalar_type(ty), lanes.len() as u32);
    code.op(Op::ShuffleVector, result, Flags::NONE, &[sources[0], second, mask])
}

fn insert_lane(code: &mut Builder, vector: Value, value: Value, lane: u32) -> Value {
    let lane = code.editor.cx.small_int(Type::I64, lane.into());
    code.op(Op::InsertElement, code.editor.ty(vector), Flags::NONE, &[vector, value, lane])
}

fn extract_lane(code: &mut Builder, vector: Value, lane: u32) -> Value {
    let cx = code.editor.cx;
    let (ty, lane) = (cx.scalar_type(code.editor.ty(vector)), cx.small_int(Type::I64, lane.into()));
    code.op(Op::ExtractElement, ty, Flags::NONE, &[vector, lane])
}

impl<'e> Emitter<'_, 'e> {
    fn in_body(&mut self) -> Builder<'_, 'e> {
        let location =
            self.plan.recipes.get(self.current).map_or(self.plan.location, |it| it.location);
        self.editor.at(Position::End(self.blocks.body)).located(location)
    }

    fn ending(&mut self, block: Block) -> Builder<'_, 'e> {
        self.editor.before(self.editor.terminator(block))
    }

    fn ahead(&mut self) -> Expander<'_, 'e> {
        let end = self.editor.terminator(self.blocks.preheader);
        Expander::before(self.editor, end)
    }

    fn vector_type(&self, lane: Type) -> Type {
        self.cx.vector_type(lane, self.stage.width)
    }

    fn splat(&mut self, scalar: Value) -> Value {
        let (cx, width) = (self.cx, self.stage.width);
        let ty = self.vector_type(self.editor.ty(scalar));
        if scalar.is_constant() {
            return cx.splat(ty, scalar);
        }
        let code = &mut self.ending(self.blocks.preheader);
        let first = insert_lane(code, cx.poison(ty), scalar, 0);
        shuffle(code, &[first], (0..width).map(|_| 0))
    }

    fn scalar(&self, id: Id) -> Value {
        self.scalars[id].expect("the recipe is invariant")
    }

    fn vector(&mut self, id: Id) -> Value {
        if self.vectors[id].is_none() {
            self.vectors[id] = Some(self.splat(self.scalar(id)));
        }
        self.vectors[id].expect("it was just made")
    }

    fn emit_part(&mut self, part: u32) {
        self.part = part;
        for (id, recipe) in self.plan.recipes.iter().enumerate() {
            self.current = id;
            if self.scalars[id].is_none() {
                self.scalars[id] = self.hoisted(recipe);
            }
            if self.scalars[id].is_none() {
                self.vectors[id] = Some(self.emit(recipe));
            }
        }
        for (at, carried) in self.plan.carried.iter().enumerate() {
            let next = self.vector(carried.next);
            self.results[at].push(next);
        }
    }

    /// Computes a recipe before the loop, if it is the same in every lane and iteration.
    fn hoisted(&mut self, recipe: &Recipe) -> Option<Value> {
        let operands = recipe.operands.iter().map(|&id| self.scalars[id]);
        let operands: SmallVec<[Value; 3]> = operands.collect::<Option<_>>()?;
        match recipe.kind {
            Kind::Operation(op, _, detail) => {
                Some(self.ahead().build(op, recipe.ty, detail, &operands))
            }
            Kind::Load(memory) if memory.step == 0 => Some(self.invariant_load(recipe, memory)),
            _ => None,
        }
    }

    fn emit(&mut self, recipe: &Recipe) -> Value {
        match recipe.kind {
            Kind::Operation(op, flags, detail) => {
                let operand = |(index, &id): (usize, &Id)| {
                    let scalar = self.scalars[id].filter(|_| stays_scalar(op, index));
                    scalar.unwrap_or_else(|| self.vector(id))
                };
                let operands: SmallVec<[Value; 3]> =
                    recipe.operands.iter().enumerate().map(operand).collect();
                let ty = self.vector_type(recipe.ty);
                self.in_body().build(op, ty, flags, detail, &operands)
            }
            Kind::Induction if self.part == 0 => self.first_induction(recipe),
            Kind::Induction => self.advanced(self.current),
            Kind::Accumulator(at) => {
                let op = self.plan.carried[at].reduction.expect("it accumulates").0;
                let first = identity(self.cx, op, recipe.ty).unwrap_or(self.from.carried[at]);
                let first = self.splat(first);
                self.phi(first)
            }
            Kind::Previous(at) => {
                let earlier = self.results[at].last().copied().unwrap_or_else(|| {
                    let first = self.splat(self.from.carried[at]);
                    self.phi(first)
                });
                let (now, width) = (self.vector(recipe.operands[0]), self.stage.width);
                shuffle(&mut self.in_body(), &[earlier, now], width - 1..2 * width - 1)
            }
            Kind::Load(memory) => self.load(recipe, memory),
            Kind::Field(memory, field) => self.field(recipe, memory, field),
            Kind::Store(memory) => self.store(recipe, memory),
            Kind::Gather(source, align) => self.gather(recipe, source, align),
            Kind::Invariant(_) | Kind::Expansion(_) => unreachable!("invariants are given"),
        }
    }

    fn phi(&mut self, first: Value) -> Value {
        let last = self.phis.last().map_or(self.index, |entry| entry.2);
        let (ty, incoming) = (self.editor.ty(first), [(first, self.blocks.preheader)]);
        let phi = self.editor.at(Position::After(last)).phi(ty, &incoming);
        self.phis.push((self.current, self.part, phi));
        phi
    }

    fn first_induction(&mut self, recipe: &Recipe) -> Value {
        let (cx, width, done) = (self.cx, self.stage.width, self.from.index);
        let (start, step) = (self.scalar(recipe.operands[0]), self.scalar(recipe.operands[1]));
        let start = at_iteration(&mut self.ahead(), start, step, done);
        let count = |number: u32| cx.small_int(recipe.ty, number.into());
        let increment = self.ahead().binary(Op::Mul, step, count(width));
        self.increments[self.current] = Some(self.splat(increment));
        let lanes: Vec<Value> = (0..width).map(count).collect();
        let lanes = cx.aggregate(self.vector_type(recipe.ty), &lanes);
        let (start, step) = (self.splat(start), self.splat(step));
        let offsets = self.ahead().binary(Op::Mul, step, lanes);
        let first = self.ahead().binary(Op::Add, start, offsets);
        self.phi(first)
    }

    /// Returns an induction in the part after the one for which it was last emitted.
    fn advanced(&mut self, id: Id) -> Value {
        let (last, increment) = (self.vector(id), self.increments[id].expect("it is an induction"));
        self.in_body().binary(Op::Add, Flags::NONE, last, increment)
    }

    fn close_loop(&mut self, end: Value) {
        let Blocks { body, middle, .. } = self.blocks;
        self.current = self.plan.recipes.len();
        for (id, part, phi) in std::mem::take(&mut self.phis) {
            let next = match self.plan.recipes[id].kind {
                Kind::Accumulator(at) => self.results[at][part as usize],
                Kind::Previous(at) => self.results[at][self.part as usize],
                _ => self.advanced(id),
            };
            self.editor.add_incoming(phi, next, body);
        }
        let (index, step) = (self.index, self.cx.small_int(Type::I64, self.stage.iterations()));
        let code = &mut self.in_body();
        let next = code.binary(Op::Add, Flags::NUW, index, step);
        let is_done = code.icmp(IntPredicate::Eq, next, end);
        code.cond_br(is_done, middle, body);
        self.editor.add_incoming(index, next, body);
        if self.editor.name(body).is_some() {
            self.editor.names().set_name(index, b"index");
            self.editor.names().set_name(next, b"index.next");
        }
    }

    /// Turns the vectors of a carried value back into a scalar.
    fn hand_on(&mut self, at: usize, carried: Carried) -> Value {
        let (cx, parts, before) = (self.cx, self.results[at].clone(), self.from.carried[at]);
        let (ty, last_lane) = (self.editor.ty(before), self.stage.width - 1);
        let code = &mut self.ending(self.blocks.middle);
        let Some((op, flags)) = carried.reduction else {
            return extract_lane(code, parts[parts.len() - 1], last_lane);
        };
        let all = parts[1..].iter().fold(parts[0], |all, &part| code.binary(op, flags, all, part));
        if matches!(op, Op::FAdd | Op::FMul) {
            return code.op(across_lanes(op), ty, flags, &[before, all]);
        }
        let reduced = code.op(across_lanes(op), ty, flags, &[all]);
        match identity(cx, op, ty) {
            Some(neutral) if neutral != before => code.binary(op, flags, reduced, before),
            _ => reduced,
        }
    }
}
