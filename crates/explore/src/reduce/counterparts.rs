//! Which instruction of the target stands in the place of which of the source.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Value, View};

use super::edits::Counterparts;
use super::evidence::Evidence;

/// The target's instructions by some key. Each list has the first one last.
struct Index<K>(FxHashMap<K, Vec<Value>>);

impl<K: Hash + Eq> Index<K> {
    fn new(target: View, key: impl Fn(Value) -> Option<K>) -> Index<K> {
        let mut lists: FxHashMap<K, Vec<Value>> = FxHashMap::default();
        for (key, inst) in target.all_insts().filter_map(|inst| Some((key(inst)?, inst))) {
            lists.entry(key).or_default().push(inst);
        }
        lists.values_mut().for_each(|list| list.reverse());
        Index(lists)
    }

    fn first_free(&mut self, key: Option<K>, taken: &FxHashSet<Value>) -> Option<Value> {
        let list = self.0.get_mut(&key?)?;
        while list.pop_if(|inst| taken.contains(inst)).is_some() {}
        list.last().copied()
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Operand<'a> {
    Value(Value),
    Block(Option<&'a [u8]>),
}

type Expression<'a> = (Op, Option<IntPredicate>, Vec<Operand<'a>>);

/// What an instruction computes. `rename` gives what the target calls another instruction.
fn expression<'a>(
    view: View<'a>,
    inst: Value,
    rename: impl Fn(Value) -> Option<Value>,
) -> Option<Expression<'a>> {
    let operand = |&value: &Value| match value.as_block() {
        Some(block) => Some(Operand::Block(view.function.name(block))),
        None if view.is_instruction(value) => rename(value).map(Operand::Value),
        None => Some(Operand::Value(value)),
    };
    let operands = view.operands(inst).iter().map(operand).collect::<Option<_>>()?;
    Some((view.op(inst), view.int_predicate(inst), operands))
}

/// What the run shows an instruction to do: the bytes that it touched, or the address that it gave.
fn behaviour(view: View, run: &Evidence, inst: Value) -> Option<impl Hash + Eq + use<>> {
    let address = (run.result(inst).and_then(|val| val.as_pointer()))
        .filter(|_| view.op(inst) == Op::GetElementPtr)
        .map(|pointer| (pointer.address, pointer.provenance));
    let footprint = run.footprint(inst);
    (address.is_some() || footprint.is_some()).then_some((view.op(inst), address, footprint))
}

/// What tells apart the instructions that nothing need use.
fn role<'a>(view: View<'a>, run: &Evidence, inst: Value) -> Option<impl Hash + Eq + use<'a>> {
    let op = view.op(inst);
    let block = view.block_of(inst).filter(|_| op != Op::Ret);
    let place = block.and_then(|block| view.function.name(block));
    (op.is_terminator() || matches!(op, Op::Store | Op::Call))
        .then(|| (op, view.operands(inst).len(), view.callee(inst), run.has_run(inst), place))
}

struct Matching<'a> {
    source: View<'a>,
    target: View<'a>,
    runs: &'a [Evidence<'a>; 2],
    partners: FxHashMap<Value, Value>,
    taken: FxHashSet<Value>,
}

impl<'a> Matching<'a> {
    fn join(&mut self, own: Value, other: Value) -> bool {
        let (source, target) = (self.source, self.target);
        let fits = source.is_instruction(own)
            && target.is_instruction(other)
            && source.ty(own) == target.ty(other)
            && source.op(own).is_terminator() == target.op(other).is_terminator()
            && !self.partners.contains_key(&own)
            && !self.touch_other_bytes(own, other)
            && self.taken.insert(other);
        if fits {
            self.partners.insert(own, other);
        }
        fits
    }

    fn touch_other_bytes(&self, own: Value, other: Value) -> bool {
        let footprints = self.runs[0].footprint(own).zip(self.runs[1].footprint(other));
        footprints.is_some_and(|(own, other)| own != other)
    }

    fn same_operation(&self, own: Value, other: Value) -> bool {
        self.source.op(own) == self.target.op(other)
            && self.source.operands(own).len() == self.target.operands(other).len()
    }

    fn expression_of(&self, own: Value) -> Option<Expression<'a>> {
        expression(self.source, own, |operand| self.partners.get(&operand).copied())
    }

    /// Whether two instructions are the same operation on the same values.
    fn is_shared(&self, own: Value, other: Value) -> bool {
        self.expression_of(own) == expression(self.target, other, Some)
    }
}

/// Lists the counterparts in the order of the source. Instructions are counterparts if they compute
/// the same thing, have the same name, ran alike, or are used in the same place. With each pair is
/// whether both sides go on to do the same with it, so that the two ought to be equal.
pub(super) fn counterparts(
    source: View,
    target: View,
    runs: &[Evidence; 2],
) -> Vec<(Counterparts, bool)> {
    let (partners, taken) = Default::default();
    let mut matching = Matching { source, target, runs, partners, taken };
    let named: FxHashMap<&[u8], Value> = target
        .function
        .all_insts()
        .filter_map(|inst| Some((target.function.name(inst)?, inst)))
        .collect();
    let mut expressions =
        Index::new(matching.target, |inst| expression(matching.target, inst, Some));
    let mut behaviours = Index::new(target, |inst| behaviour(target, &runs[1], inst));
    for own in source.all_insts() {
        let other = (expressions.first_free(matching.expression_of(own), &matching.taken))
            .or_else(|| named.get(source.name(own)?).copied())
            .or_else(|| behaviours.first_free(behaviour(source, &runs[0], own), &matching.taken));
        if let Some(other) = other {
            matching.join(own, other);
        }
    }
    let mut roles = Index::new(target, |inst| role(target, &runs[1], inst));
    for own in source.all_insts() {
        if let Some(other) = roles.first_free(role(source, &runs[0], own), &matching.taken) {
            matching.join(own, other);
        }
    }
    let all: Vec<Value> = source.all_insts().collect();
    for &own in all.iter().rev() {
        if let Some(other) = matching
            .partners
            .get(&own)
            .copied()
            .filter(|&other| matching.same_operation(own, other))
        {
            for (&a, &b) in source.operands(own).iter().zip(target.operands(other)) {
                matching.join(a, b);
            }
        }
    }
    // Users come later, but for phis. So a use by a phi never counts as the same use.
    let mut alike_onwards = FxHashSet::default();
    let mut shared_onwards = FxHashSet::default();
    for &own in all.iter().rev() {
        let Some(&other) = matching.partners.get(&own) else { continue };
        if source.users(own).all(|user| shared_onwards.contains(&user))
            && source.users(own).count() == target.users(other).count()
        {
            alike_onwards.insert(own);
            if matching.is_shared(own, other) {
                shared_onwards.insert(own);
            }
        }
    }
    all.into_iter()
        .filter_map(|own| {
            Some(([own, *matching.partners.get(&own)?], alike_onwards.contains(&own)))
        })
        .collect()
}
