//! Guesses at what holds at a loop's cut point. None is trusted.

use theriac_base::{IntPredicate, Op};
use theriac_ir::{Block, Detail, Loop, Type, Value};

use super::Place;
use super::cuts::Cuts;
use super::flow::Flow;
use super::pair::Pair;
use super::relation::{Fact, Formula, Relation, Variable};
use crate::encode::{Cell, Combination};
use crate::pair::Role;

const MAX_CELLS: usize = 12;
const MAX_BOUNDS: usize = 3;
/// How many phis, slots and sums are looked through.
const MAX_HOPS: usize = 40;
const MAX_TRIPS: u64 = 32;

/// An integer or pointer phi of a loop's header.
pub struct Counter {
    phi: Value,
    header: Block,
    start: Option<Value>,
    step: Option<i64>,
    /// What the loop compares it with.
    bounds: Vec<Value>,
}

impl Counter {
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.bounds.iter().copied().chain(self.start).chain([self.phi])
    }
}

/// `value` as another value plus a constant, if it is one sum.
fn as_sum(flow: &Flow, value: Value) -> Option<(Value, i64)> {
    let (view, operands) = (flow.view, flow.view.function.operands(value));
    let constant = match (view.op(value), view.detail(value)) {
        (Op::Add | Op::Or, _) => view.cx.signed_value(operands[1])?,
        (Op::Sub, _) => view.cx.signed_value(operands[1])?.checked_neg()?,
        (_, Detail::Gep(ty)) => {
            view.cx.gep_offsets(ty, &operands[1..]).filter(|x| x.variable.is_empty())?.constant
        }
        _ => return None,
    };
    Some((operands[0], constant))
}

/// The values that a phi of a header takes on entering its loop, and on going round.
fn incoming(flow: &Flow, phi: Value) -> Option<[Vec<Value>; 2]> {
    let is_phi = flow.view.op(phi) == Op::Phi;
    let id = flow.loop_at(flow.view.block_of(phi).filter(|_| is_phi)?)?;
    Some([false, true].map(|is_inside| {
        let edges = flow.view.incoming(phi).filter(|x| flow.loops.contains(id, x.1) == is_inside);
        let mut values: Vec<Value> = edges.map(|edge| edge.0).collect();
        values.dedup();
        values
    }))
}

/// What each trip adds to a phi of a header.
fn step(flow: &Flow, phi: Value) -> Option<i64> {
    let (mut value, mut total) = (*incoming(flow, phi)?[1].first()?, 0i64);
    for _ in 0..MAX_HOPS {
        if value == phi {
            return Some(total).filter(|&total| total != 0 && total != i64::MIN);
        }
        let (base, constant) = as_sum(flow, value)?;
        (value, total) = (base, total.checked_add(constant)?);
    }
    None
}

/// Whether a variable is a phi of a header that is given a new result on going round.
pub fn changes_each_trip(flow: &Flow, variable: Value) -> bool {
    let is_new = |&x: &Value| flow.view.is_instruction(x) && flow.view.op(x) != Op::Phi;
    incoming(flow, variable).is_some_and(|[_, nexts]| nexts.iter().any(is_new))
}

fn instructions(flow: &Flow, id: Loop) -> Vec<Value> {
    flow.loops.blocks(id).flat_map(|block| flow.view.insts(block)).collect()
}

/// The counters of the loops that `block` is in.
pub fn counters(flow: &Flow, block: Block) -> Vec<Counter> {
    let (view, mut all) = (flow.view, Vec::new());
    for id in flow.loops_around(block) {
        let header = flow.loops.header(id);
        let tests = instructions(flow, id).into_iter().filter_map(|x| view.matches(x, Op::ICmp));
        let tests: Vec<[Value; 2]> = tests.flat_map(|[a, b]| [[a, b], [b, a]]).collect();
        for phi in view.phis(header).filter(|&x| view.ty(x).is_int() || view.ty(x).is_pointer()) {
            let Some([starts, nexts]) = incoming(flow, phi) else { continue };
            let below = |&x: &Value| match view.op(x) {
                Op::ZExt | Op::SExt | Op::Trunc => Some(view.operand(x, 0)),
                _ => as_sum(flow, x).map(|sum| sum.0),
            };
            let is_near = |value: Value| {
                let mut chain = std::iter::successors(Some(value), below).take(MAX_HOPS);
                chain.any(|x| x == phi || nexts.contains(&x))
            };
            let mut bounds = Vec::new();
            for &[tested, bound] in &tests {
                let is_new = bounds.len() < MAX_BOUNDS && !bounds.contains(&bound);
                if is_new && is_near(tested) && !is_near(bound) && flow.is_computable(bound, block)
                {
                    bounds.push(bound);
                }
            }
            let start = starts.first().copied().filter(|&x| flow.is_computable(x, block));
            all.push(Counter { phi, header, start, step: step(flow, phi), bounds });
        }
    }
    all
}

/// The places that the source's loops access and that can be named at `block`, and those at which
/// their pointers stand.
pub fn cells(flow: &Flow, block: Block) -> Vec<Cell> {
    let (view, mut cells) = (flow.view, Vec::<Cell>::new());
    let Some(id) = flow.loops.loop_of(block) else { return cells };
    let nest = flow.loops_around(block).last().unwrap_or(id);
    let mut add = |inst: Value, pointer: Value| {
        let is_store = view.op(inst) == Op::Store;
        let ty = view.ty(if is_store { view.operand(inst, 0) } else { inst });
        let Some(access) = view.access(inst).filter(|x| x.is_simple() && is_scalar(ty)) else {
            return;
        };
        let [roots, _] = flow.ingredients([pointer], |_| false);
        let is_still = roots.iter().all(|&x| flow.loops.is_invariant(view.function, id, x));
        let (align, is_stored) = (access.align.bytes(), is_store && is_still);
        match cells.iter_mut().find(|cell| (cell.pointer, cell.ty) == (pointer, ty)) {
            Some(cell) => cell.is_stored |= is_stored,
            None if flow.is_computable(pointer, block) && (is_stored || !is_store) => {
                cells.push(Cell { pointer, ty, align, is_stored });
            }
            None => {}
        }
    };
    for inst in [id, nest].into_iter().flat_map(|id| instructions(flow, id)) {
        view.accessed_pointer(inst).into_iter().for_each(|pointer| add(inst, pointer));
    }
    let phis = || view.function.phis(flow.loops.header(id));
    for next in phis().filter_map(|phi| incoming(flow, phi)?[1].first().copied()) {
        let Some([address]) = view.matches(next, Op::Load) else { continue };
        let follows = |&phi: &Value| view.operands(phi).contains(&address);
        phis().filter(follows).for_each(|pointer| add(next, pointer));
    }
    cells.truncate(MAX_CELLS);
    cells
}

/// Such a type is the same in every module.
fn is_scalar(ty: Type) -> bool {
    ty.is_int() || ty.is_float() || ty.is_pointer()
}

/// The arguments, constants and stack objects that a phi or a slot may hold.
pub fn permanent_values(flow: &Flow, variable: Value) -> Vec<Value> {
    let (view, mut seen, mut next) = (flow.view, vec![variable], 0);
    while let Some(&value) = seen.get(next).filter(|_| next < MAX_HOPS) {
        let sources: Vec<Value> = match (view.op(value), flow.locals.slot_of(view, value)) {
            (Op::Phi, _) => view.operands(value).to_vec(),
            (Op::Load, Some(slot)) => vec![slot],
            (Op::Alloca, Some(_)) => {
                let stores = view.users(value).filter(|&user| view.op(user) == Op::Store);
                stores.map(|x| view.operand(x, 0)).chain([view.cx.undef(flow.ty(value))]).collect()
            }
            _ => Vec::new(),
        };
        for source in sources {
            seen.extend((!seen.contains(&source)).then_some(source));
        }
        next += 1;
    }
    seen.retain(|&value| flow.is_permanent(value) && !changes_each_trip(flow, variable));
    seen
}

/// How many trips of the source's loop one of the target's stands for.
pub fn trips(pair: &Pair, cuts: &Cuts, place: Place) -> u32 {
    let measures = [0, 1].map(|side| {
        let (flow, view) = (&pair.flows[side], pair.flows[side].view);
        let id = flow.loop_at(place[side]).filter(|&id| flow.loops.nest(id).count() == 1)?;
        let work = |inst: Value| match view.op(inst) {
            Op::Load => view.cx.lanes(view.ty(inst)).unwrap_or(1),
            Op::Store => view.cx.lanes(view.ty(view.operand(inst, 0))).unwrap_or(1),
            op => u32::from(op.has_callee()),
        };
        let least_step = |is_pointer: bool| {
            let phis = view.phis(place[side]).filter(|&x| view.ty(x).is_pointer() == is_pointer);
            phis.filter_map(|phi| step(flow, phi)).map(i64::unsigned_abs).min().unwrap_or(0)
        };
        let work: u32 = instructions(flow, id).into_iter().map(work).sum();
        Some([least_step(true), least_step(false), work.into()])
    });
    let [Some(ours), Some(theirs)] = measures else { return 1 };
    let ratio = |(a, b): (u64, u64)| (a > 0 && b > 0 && b % a == 0).then(|| b / a);
    let first = ours.into_iter().zip(theirs).find_map(ratio);
    first.filter(|&trips| trips <= MAX_TRIPS && pair.is_guessing(cuts, place)).unwrap_or(1) as u32
}

/// Adds all guesses about `place` to a new relation.
pub fn add_to(relation: &mut Relation, pair: &Pair, cuts: &Cuts, place: Place) {
    let crossings = [0, 1].map(|side| pair.crossing(cuts, side, place[side]));
    let variables: Vec<Variable> = relation.variables().collect();
    let is_counter = |&x: &Variable| step(pair.flow(x), x.value).is_some();
    for (index, cell) in crossings[0].survey.cells.iter().enumerate() {
        relation.current_cells.extend(cell.is_stored.then_some(index));
        let may_hold = |x: &&Variable| {
            let op = pair.flow(**x).view.op(x.value);
            pair.ty(**x) == cell.ty
                && matches!(op, Op::Phi | Op::Load)
                && (cell.is_stored || !is_counter(x))
        };
        let holders = variables.iter().filter(may_hold);
        relation.formulas.extend(holders.map(|&holder| (holder, Formula::Load(index))));
    }
    let phis: Vec<Variable> =
        variables.into_iter().filter(|&x| pair.flow(x).view.op(x.value) == Op::Phi).collect();
    for &phi in &phis {
        let others = phis.iter().copied().filter(|other| other.role != phi.role);
        let alike = others.clone().filter(|narrow| is_counter(narrow) || !is_counter(&phi));
        let extensions = alike.flat_map(|narrow| extensions(pair, phi, narrow));
        let formulas = extensions.chain(reduction(pair, phi, others));
        relation.formulas.extend(formulas.map(|formula| (phi, formula)));
    }
    let counters = Role::BOTH.into_iter().flat_map(|role| {
        crossings[role as usize].counters.iter().map(move |counter| (role, counter))
    });
    let (counters, trips): (Vec<_>, _) = (counters.collect(), i64::from(trips(pair, cuts, place)));
    let depth =
        |(role, x): (Role, &Counter)| pair.flows[role as usize].loops_around(x.header).count();
    for (index, &first) in counters.iter().enumerate() {
        relation.facts.extend(ranges(pair, first));
        for &second in counters[..index].iter().filter(|&&second| depth(second) == depth(first)) {
            let is_strided = first.0 != second.0 && second.1.header == place[0];
            let trips = if is_strided { trips } else { 1 };
            relation.facts.extend(proportions(pair, [first, second], trips));
        }
    }
}

fn extensions(pair: &Pair, wide: Variable, narrow: Variable) -> Vec<Formula> {
    let widths = [wide, narrow].map(|x| pair.ty(x).int_width());
    let [Some(width), Some(_)] = widths else { return Vec::new() };
    let view = pair.flow(narrow).view;
    let is_signed = !view.users(narrow.value).any(|user| view.op(user) == Op::ZExt);
    let extension =
        |is_signed| Formula::Combined(Combination::Extend { is_signed, width }, vec![narrow]);
    [is_signed, !is_signed].into_iter().filter(|_| widths[0] > widths[1]).map(extension).collect()
}

/// That a phi of the source is the sum, or the like, of all that the target keeps in its place.
fn reduction(
    pair: &Pair,
    total: Variable,
    parts: impl Iterator<Item = Variable>,
) -> Option<Formula> {
    let kind = |x: Variable| {
        let flow = pair.flow(x);
        let next =
            *incoming(flow, x.value).filter(|_| step(flow, x.value).is_none())?[1].first()?;
        Some((flow.view.op(next), flow.view.cx.scalar_type(pair.ty(x))))
    };
    let (op, ty) = kind(total).filter(|x| x.1 == pair.ty(total) && x.1.is_int())?;
    let parts: Vec<Variable> = parts.filter(|&part| kind(part) == Some((op, ty))).collect();
    let is_spread = parts.len() > 1 || parts.iter().any(|&part| pair.ty(part).is_vector());
    let op = if op == Op::Sub { Op::Add } else { op };
    (total.role == Role::Source && is_spread && Combination::REDUCTIONS.contains(&op))
        .then_some(Formula::Combined(Combination::Reduce(op), parts))
}

fn width_of(pair: &Pair, variable: Variable) -> u32 {
    let (cx, ty) = (pair.flow(variable).view.cx, pair.ty(variable));
    ty.int_width().or_else(|| cx.index_type(ty).int_width()).unwrap_or(1)
}

fn ranges(pair: &Pair, (role, counter): (Role, &Counter)) -> Vec<Fact> {
    use IntPredicate::*;
    let variable = |value| Variable { role, value };
    let (phi, falls) = (variable(counter.phi), counter.step.is_some_and(|step| step < 0));
    let (is_pointer, width) = (pair.ty(phi).is_pointer(), width_of(pair, phi));
    let compare = |predicate: IntPredicate, other: Value| Fact {
        predicate: if falls { predicate.swapped() } else { predicate },
        sums: [vec![(1, phi)], vec![(1, variable(other))]],
        width: width.max(width_of(pair, variable(other))),
    };
    let mut facts = vec![Fact { predicate: Sge, sums: [vec![(1, phi)], Vec::new()], width }];
    for &bound in &counter.bounds {
        facts.extend([Ne, Slt, Sle, Ult, Ule].map(|predicate| compare(predicate, bound)));
    }
    if let Some((start, step)) = counter.start.zip(counter.step) {
        facts.extend([Sge, Uge].map(|predicate| compare(predicate, start)));
        let width = step.trailing_zeros().min(width);
        facts.extend((width > 0).then(|| Fact { width, ..compare(Eq, start) }));
    }
    facts.retain(|fact| !(is_pointer && fact.predicate.is_signed()));
    facts
}

/// That two counters have come equally far, or have equally far to go. The second makes `trips`
/// steps for each of the first's.
fn proportions(pair: &Pair, counters: [(Role, &Counter); 2], trips: i64) -> Vec<Fact> {
    let [(_, first), (_, second)] = counters;
    let steps = first.step.zip(second.step.and_then(|step| step.checked_mul(trips)));
    let factors = match steps {
        Some((a, b)) if a.checked_rem(b) == Some(0) => [1, a / b],
        Some((a, b)) if b.checked_rem(a) == Some(0) => [b / a, 1],
        Some((a, b)) => [b, a],
        None => return Vec::new(),
    };
    let bounds = first.bounds.iter().flat_map(|&a| second.bounds.iter().map(move |&b| [a, b]));
    let starts = first.start.zip(second.start).map(<[Value; 2]>::from);
    let fact = |marks: [Value; 2]| {
        let sums = [0, 1].map(|index| {
            let variable = |value| Variable { role: counters[index].0, value };
            let factor = factors[index];
            vec![(factor, variable(counters[index].1.phi)), (-factor, variable(marks[index]))]
        });
        let width = sums.iter().map(|sum| width_of(pair, sum[0].1)).max().unwrap_or(1);
        Fact { predicate: IntPredicate::Eq, sums, width }
    };
    starts.into_iter().chain(bounds).map(fact).collect()
}
