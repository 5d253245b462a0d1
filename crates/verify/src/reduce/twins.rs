//! Which instruction of the target stands in the place of which of the source.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{Value, View};

use super::edits::Twins;
use super::evidence::Evidence;

struct Matching<'a> {
    source: View<'a>,
    target: View<'a>,
    runs: &'a [Evidence<'a>; 2],
    partners: FxHashMap<Value, Value>,
    taken: FxHashSet<Value>,
}

impl Matching<'_> {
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

    /// Whether the runs show the two to do one thing: touch the same bytes, or point to the same.
    fn ran_alike(&self, own: Value, other: Value) -> bool {
        let [first, second] = self.runs;
        if let Some(footprint) = first.footprint(own) {
            return self.same_operation(own, other) && second.footprint(other) == Some(footprint);
        }
        let is_address =
            self.source.op(own) == Op::GetElementPtr && self.target.op(other) == Op::GetElementPtr;
        is_address && first.result(own).is_some_and(|val| second.result(other) == Some(val))
    }

    fn same_operation(&self, own: Value, other: Value) -> bool {
        self.source.op(own) == self.target.op(other)
            && self.source.operands(own).len() == self.target.operands(other).len()
    }

    /// The same operation on the same values.
    fn is_shared(&self, own: Value, other: Value) -> bool {
        let same = |(a, b): (&Value, &Value)| match (a.as_block(), b.as_block()) {
            (Some(a), Some(b)) => self.source.name(a) == self.target.name(b),
            _ if self.source.is_instruction(*a) => self.partners.get(a) == Some(b),
            _ => a == b,
        };
        self.same_operation(own, other)
            && self.source.int_predicate(own) == self.target.int_predicate(other)
            && self.source.operands(own).iter().zip(self.target.operands(other)).all(same)
    }
}

/// In the order of the source. Instructions are twins if they compute the same thing, have the
/// same name, ran alike, or are used in the same place. With each pair is whether both sides go on
/// to do the same with it, so that the two ought to be equal.
pub(super) fn twins(source: View, target: View, runs: &[Evidence; 2]) -> Vec<(Twins, bool)> {
    let (partners, taken) = Default::default();
    let mut matching = Matching { source, target, runs, partners, taken };
    let named: FxHashMap<&[u8], Value> = target
        .function
        .all_insts()
        .filter_map(|inst| Some((target.function.name(inst)?, inst)))
        .collect();
    for own in source.all_insts() {
        let free = || target.all_insts().filter(|other| !matching.taken.contains(other));
        let other = free()
            .find(|&other| matching.is_shared(own, other))
            .or_else(|| named.get(source.name(own)?).copied())
            .or_else(|| free().find(|&other| matching.ran_alike(own, other)));
        if let Some(other) = other {
            matching.join(own, other);
        }
    }
    let is_root = |view: View, inst| {
        view.op(inst).is_terminator() || matches!(view.op(inst), Op::Store | Op::Call)
    };
    for own in source.all_insts().filter(|&inst| is_root(source, inst)) {
        let block_name = |view: View, inst| {
            view.block_of(inst).and_then(|block| view.name(block).map(<[u8]>::to_vec))
        };
        let alike = |other: &Value| {
            !matching.taken.contains(other)
                && matching.same_operation(own, *other)
                && source.callee(own) == target.callee(*other)
                && runs[0].has_run(own) == runs[1].has_run(*other)
                && (source.op(own) == Op::Ret
                    || block_name(source, own) == block_name(target, *other))
        };
        if let Some(other) = target.all_insts().find(alike) {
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
    // Users come later, but for phis, which so never count as leading on alike.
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
