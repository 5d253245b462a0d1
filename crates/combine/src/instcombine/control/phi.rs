//! Removes redundant phis, and sinks an operation that all edges of a phi share.

use smallvec::SmallVec;
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Block, Position, Type, Value, View};

use super::thread::comparison_absorbs;
use crate::instcombine::{Combiner, prefers_type};

/// The most phis in one web, or earlier in the block, that are looked at.
const MAX_PHIS: usize = 16;
const MAX_INCOMING: usize = 64;
const MAX_SCAN: usize = 32;

type Incoming = SmallVec<[(Value, Block); 4]>;

impl Combiner<'_, '_> {
    /// Inserts after the phis of the block of `phi`.
    fn after_phis<T>(&mut self, phi: Value, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let first = self.editor.first_insertion_point(self.editor.block_of(phi)?)?;
        Some(self.at(first, work))
    }
}

/// Replaces a phi by poison if it only feeds a cycle of phis and arithmetic.
pub(crate) fn dead_cycle(c: &mut Combiner, phi: Value) -> Option<Value> {
    let view = c.view();
    let mut web: SmallVec<[Value; MAX_PHIS]> = smallvec::smallvec![phi];
    let mut next = 0;
    while let Some(&member) = web.get(next) {
        next += 1;
        for user in view.users(member) {
            let is_step = member == phi && view.op(user).is_pure() && view.has_one_use(user);
            if !web.contains(&user) {
                (web.len() < MAX_PHIS && (view.op(user) == Op::Phi || is_step))
                    .then(|| web.push(user))?;
            }
        }
    }
    Some(c.cx.poison(c.ty(phi)))
}

/// Replaces a web of phis by the only value that flows into it.
pub(crate) fn single_source(c: &mut Combiner, phi: Value) -> Option<Value> {
    let view = c.view();
    let is_earlier = |value: &Value| c.simplifier().precedes_block_of(*value, phi);
    let operands = view.operands(phi).get(..MAX_INCOMING).unwrap_or(view.operands(phi));
    operands.iter().find(|&&value| view.op(value) == Op::Phi)?;
    only_source(view, phi, operands.iter().copied().find(is_earlier)).filter(is_earlier)
}

fn only_source(view: View, phi: Value, mut source: Option<Value>) -> Option<Value> {
    let mut web: SmallVec<[Value; MAX_PHIS]> = smallvec::smallvec![phi];
    let mut next = 0;
    while let Some(&member) = web.get(next) {
        next += 1;
        for &value in view.operands(member) {
            match view.op(value) {
                Op::Phi if web.contains(&value) || source == Some(value) => {}
                Op::Phi => (web.len() < MAX_PHIS).then(|| web.push(value))?,
                _ => (*source.get_or_insert(value) == value).then_some(())?,
            }
        }
    }
    source
}

/// Lists the blocks in the order of the block's first phi, and finds an earlier phi that is equal.
pub(crate) fn duplicate(c: &mut Combiner, phi: Value) -> Option<Value> {
    let view = c.view();
    let first = view
        .first_node(view.block_of(phi)?)
        .filter(|&first| first != phi && view.operands(phi).len() <= MAX_INCOMING)?;
    let blocks = |phi| view.function.incoming(phi).map(|(_, block)| block);
    if !blocks(first).eq(blocks(phi)) {
        let ordered: Incoming = blocks(first)
            .map(|block| Some((view.incoming_value(phi, block)?, block)))
            .collect::<Option<_>>()?;
        for (index, (value, block)) in ordered.into_iter().enumerate() {
            c.editor.set_operand(phi, index, value);
            c.editor.set_incoming_block(phi, index, block);
        }
        return Some(phi);
    }
    let is_equal = |&other: &Value| {
        view.operands(other) == view.operands(phi)
            && view.flags(other) == view.flags(phi)
            && blocks(other).eq(blocks(phi))
    };
    let later = view.insts_after(phi).take(MAX_PHIS).take_while(|&other| view.op(other) == Op::Phi);
    view.insts_before(phi).take(MAX_PHIS).chain(later).find(is_equal)
}

/// `phi (op a, x), (op b, x) -> op (phi a, b), x`
#[doc(alias = "foldPHIArgOpIntoPHI")]
pub(crate) fn common_operation(c: &mut Combiner, phi: Value) -> Option<Value> {
    let view = c.view();
    let &[first, second, ..] = view.operands(phi) else { return None };
    if view.op(first) != view.op(second) {
        return None;
    }
    let values = SmallVec::<[Value; 4]>::from_slice(
        view.operands(phi).get(..MAX_INCOMING).map_or(view.operands(phi), |_| &[]),
    );
    let (&first, rest) = values.split_first()?;
    let op = view.op(first);
    let is_movable = op.is_binary()
        || op.is_cast()
        || matches!(
            op,
            Op::ICmp | Op::FCmp | Op::GetElementPtr | Op::ExtractValue | Op::InsertValue | Op::Load
        );
    let is_alike = |&value: &Value| {
        view.op(value) == op
            && view.users(value).take(MAX_INCOMING).all(|user| user == phi)
            && view.is_same_operation(first, value)
    };
    if !is_movable || rest.is_empty() || !values.iter().all(is_alike) {
        return None;
    }
    let varies = |&index: &usize| {
        rest.iter().any(|&value| view.operand(value, index) != view.operand(first, index))
    };
    let varying: SmallVec<[usize; 2]> = (0..view.operands(first).len()).filter(varies).collect();
    let home = view.block_of(phi)?;
    let is_stale = |(index, &operand): (usize, &Value)| {
        !varying.contains(&index) && view.block_of(operand) == Some(home)
    };
    let place = view.first_insertion_point(home)?;
    if view.operands(first).iter().enumerate().any(is_stale)
        || !is_worth_sinking(c, phi, &values, &varying)
    {
        return None;
    }
    let shared = c.editor.duplicate(first);
    for index in varying {
        let incoming: Incoming = c
            .editor
            .incoming(phi)
            .map(|(value, block)| (c.editor.operand(value, index), block))
            .collect();
        let ty = c.ty(incoming[0].0);
        let operand = c.editor.before(phi).phi(ty, &incoming);
        c.editor.set_operand(shared, index, operand);
    }
    c.editor.insert(shared, Position::Before(place));
    rest.iter().for_each(|&value| c.editor.merge_into(shared, value, true));
    Some(shared)
}

fn is_worth_sinking(c: &Combiner, phi: Value, values: &[Value], varying: &[usize]) -> bool {
    let (view, first) = (c.view(), values[0]);
    let operands = |index: usize| values.iter().map(move |&value| view.operand(value, index));
    let is_on_stack =
        |pointer| view.op(theriac_analysis::strip_constant_offsets(view, pointer).0) == Op::Alloca;
    match (view.op(first), varying) {
        _ if !varying.iter().all(|&index| view.operand_can_vary(first, index)) => false,
        (Op::InsertValue, _) => true,
        (_, [_, _, ..]) => false,
        // A phi of addresses would keep a local in memory.
        (Op::Load, _) => {
            !operands(0).any(is_on_stack)
                && view.incoming(phi).all(|(load, block)| is_last_read(view, load, block))
        }
        (Op::GetElementPtr, [0]) => !values.iter().copied().all(is_on_stack),
        (Op::GetElementPtr, &[index]) => operands(index).all(Value::is_local),
        (op, [0])
            if op.is_cast()
                && view.ty(phi).is_int()
                && view.ty(view.operand(first, 0)).is_int() =>
        {
            prefers_type(c.cx, view.ty(phi), view.ty(view.operand(first, 0)))
        }
        // `fold-into-phi` has just put these here.
        (Op::ICmp, _)
            if values.iter().any(|&test| comparison_absorbs(view, view.operands(test))) =>
        {
            false
        }
        // `fold-into-phi` would undo this at once if the new phi were mostly constants.
        (_, &[index]) => {
            operands(index).filter(|operand| operand.is_local()).count() > 1
                || view
                    .operands(first)
                    .iter()
                    .enumerate()
                    .any(|(other, operand)| other != index && operand.is_local())
        }
        _ => true,
    }
}

/// Whether a load is in `block`, and nothing after it there can change memory.
fn is_last_read(view: View, load: Value, block: Block) -> bool {
    view.block_of(load) == Some(block)
        && view.access(load).is_some_and(|access| access.is_simple())
        && view
            .insts_after(load)
            .enumerate()
            .all(|(count, later)| count < MAX_SCAN && !view.may_write_memory(later))
}

/// `phi (zext a), (zext b), C -> zext (phi a, b, trunc C)`, where `C` fits.
pub(crate) fn narrow(c: &mut Combiner, phi: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(phi));
    let [second] =
        view.operands(phi).iter().filter_map(|&value| view.matches(value, Op::ZExt)).nth(1)?;
    let narrow = view.ty(second);
    let width = narrow
        .int_width()
        .filter(|_| view.operands(phi).iter().any(|value| value.is_constant()))?;
    let shrink = |(value, block)| match view.matches(value, Op::ZExt) {
        Some([source]) => {
            (view.ty(source) == narrow && view.has_one_use(value)).then_some((source, block))
        }
        None => cx
            .int_value(value)
            .filter(|int| int.active_bits() <= width)
            .map(|int| (cx.scalar_int(&int.trunc(width)), block)),
    };
    let incoming: Incoming = view.incoming(phi).map(shrink).collect::<Option<_>>()?;
    c.after_phis(phi, |c| {
        let narrow = c.editor.before(phi).phi(narrow, &incoming);
        c.editor.before(c.current).cast(Op::ZExt, narrow, ty)
    })
}

/// `phi [true, %then], [false, %else] -> c`, where `c` is the condition of the dominating branch.
pub(crate) fn branch_condition(c: &mut Combiner, phi: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let values = view.operands(phi);
    let home = view.block_of(phi).filter(|_| {
        values.len() <= MAX_INCOMING && values.iter().all(|&value| cx.int_value(value).is_some())
    })?;
    let fork = c.dominators.immediate_dominator(home)?;
    let end = view.terminator(fork);
    let condition =
        *view.operands(end).first().filter(|&&condition| view.ty(condition) == view.ty(phi))?;
    let destination = |value: Value| match view.op(end) {
        Op::CondBr => view.operand(end, 1 + usize::from(value == Value::FALSE)).as_block(),
        Op::Switch => {
            view.cases(end).take(MAX_INCOMING).find(|case| case.0 == value).map(|case| case.1)
        }
        _ => None,
    };
    let leads = |value: Value, from: Block| {
        destination(value).is_some_and(|to| match from == fork {
            true => to == home && view.successors(fork).filter(|&next| next == home).count() == 1,
            false => c.dominators.edge_dominates(view.function, fork, to, from),
        })
    };
    if view.incoming(phi).all(|(value, from)| leads(value, from)) {
        return Some(condition);
    }
    let inverse = |value| cx.int_value(value).map_or(value, |int| cx.scalar_int(&!int));
    view.incoming(phi).all(|(value, from)| leads(inverse(value), from)).then_some(())?;
    c.after_phis(phi, |c| c.not(condition))
}

/// If a phi is only compared with zero, perhaps after an `or`, an incoming value that is not zero
/// becomes a constant.
pub(crate) fn only_tested_for_zero(c: &mut Combiner, phi: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(phi));
    let only_user = |value| view.users(value).next().filter(|_| view.has_one_use(value));
    let user = only_user(phi).filter(|_| ty.is_int() && ty != Type::I1)?;
    let test = if view.op(user) == Op::Or { only_user(user)? } else { user };
    view.int_predicate(test).filter(|&predicate| {
        IntPredicate::is_equality(predicate)
            && cx.is_zero(view.operand(test, 1))
            && view.flags(test) == Flags::NONE
    })?;
    let given = view
        .operands(phi)
        .iter()
        .copied()
        .find(|&value| cx.int_value(value).is_some_and(|int| !int.is_zero()));
    let constant = given.unwrap_or(cx.small_int(ty, 1));
    let (_, from) = view.incoming(phi).take(MAX_INCOMING).find(|&(value, from)| {
        value != constant && c.query().at(view.terminator(from)).is_non_zero(value)
    })?;
    c.editor.salvage_debug_uses(phi);
    if user != test {
        c.editor.salvage_debug_uses(user);
        c.editor.drop_poison_generating(user);
    }
    for index in 0..c.editor.operands(phi).len() {
        if c.editor.incoming_block(phi, index) == from {
            c.editor.set_operand(phi, index, constant);
        }
    }
    Some(phi)
}

/// `select c, a, b -> phi a, b`, where the branch that dominates the block tests `c`.
pub(crate) fn from_select(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let [condition, if_true, if_false] = view.matches(inst, Op::Select)?;
    let home =
        view.block_of(inst).filter(|_| condition.is_local() && !view.has_one_use(condition))?;
    let fork = c.dominators.immediate_dominator(home)?;
    let [_, yes, no] = view
        .matches(view.terminator(fork), Op::CondBr)
        .filter(|&[tested, yes, no]| tested == condition && yes != no)?;
    let on_edge = |(count, from): (usize, Block)| {
        let leads = |to: Value| {
            to.as_block().is_some_and(|to| {
                if from == fork {
                    to == home
                } else {
                    c.dominators.edge_dominates(view.function, fork, to, from)
                }
            })
        };
        let arm = if leads(yes) { if_true } else { leads(no).then_some(if_false)? };
        let value = if view.op(arm) == Op::Phi && view.block_of(arm) == Some(home) {
            view.incoming_value(arm, from)?
        } else {
            arm
        };
        let is_available = view.block_of(arm) != Some(home) || value != arm;
        (count < MAX_INCOMING
            && is_available
            && c.dominators.is_available(view.function, value, view.terminator(from)))
        .then_some((value, from))
    };
    let incoming: Incoming =
        view.predecessors(home).enumerate().map(on_edge).collect::<Option<_>>()?;
    let ty = view.ty(inst);
    Some(c.editor.at(Position::Start(home)).phi(ty, &incoming))
}
