//! Which instruction of the target stands in the place of which of the source.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{Value, View};

use super::edits::Twins;

struct Matching<'a> {
    source: View<'a>,
    target: View<'a>,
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
            && self.taken.insert(other);
        if fits {
            self.partners.insert(own, other);
        }
        fits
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
/// same name, or are used in the same place. With each pair is whether both sides go on to do the
/// same with it, so that the two ought to be equal.
pub(super) fn twins(source: View, target: View) -> Vec<(Twins, bool)> {
    let mut matching =
        Matching { source, target, partners: FxHashMap::default(), taken: FxHashSet::default() };
    let named: FxHashMap<&[u8], Value> = target
        .function
        .all_insts()
        .filter_map(|inst| Some((target.function.name(inst)?, inst)))
        .collect();
    for own in source.all_insts() {
        let shared = target
            .all_insts()
            .find(|other| !matching.taken.contains(other) && matching.is_shared(own, *other));
        if let Some(other) = shared.or_else(|| named.get(source.name(own)?).copied()) {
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
