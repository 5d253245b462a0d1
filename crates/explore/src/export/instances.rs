//! Finds types and constants that meet a rule's conditions.

use std::time::Duration;

use fastrand::Rng;
use theriac_base::{ApInt, FloatKind, IntPredicate, Op};
use theriac_prove::{Options, Verdict, prove};
use theriac_rules::{Kinds, Node, NodeId, NodeKind, Rule, int_predicate_code};
use theriac_semantics::Scalar;

use crate::instance::{Instance, fixed_type, nodes_of_kind};
use crate::learn::Judge;
use crate::learn::sampler::{any_constant, meets_constraints};

const MAX_TYPINGS: usize = 12;
const RANDOM_DRAWS: usize = 400;
const SOLVED_DRAWS: usize = 24;
const SOLVING_TIME: Duration = Duration::from_millis(500);

/// Choices of types that the rule allows. Those of bytes and of the first of the `floats` come first.
pub(super) fn typings(rule: &Rule, floats: [FloatKind; 3]) -> Vec<Vec<Scalar>> {
    let mut all: Vec<(usize, Vec<Scalar>)> = vec![(0, Vec::new())];
    for ty in &rule.types {
        let integers = [8, 16, 32, 64, 1].map(Scalar::Int).into_iter();
        let integers = integers.filter(|_| ty.kinds.allows(Kinds::INT));
        let floats =
            floats.map(Scalar::Float).into_iter().filter(|_| ty.kinds.allows(Kinds::FLOAT));
        let options: Vec<Scalar> = match fixed_type(ty) {
            Some(fixed) => vec![fixed],
            None if ty.kinds == Kinds::POINTER => vec![Scalar::Int(64)],
            None => integers.chain(floats).collect(),
        };
        let extend = |(rank, types): &(usize, Vec<Scalar>)| -> Vec<_> {
            (*rank..).zip(options.iter().map(|&next| [types, &[next][..]].concat())).collect()
        };
        all = all.iter().flat_map(extend).collect();
    }
    all.retain(|(_, types)| meets_constraints(rule, types));
    all.sort_by_key(|(rank, _)| *rank);
    all.into_iter().map(|(_, types)| types).take(MAX_TYPINGS).collect()
}

/// The values that a constant can have, if it is the predicate of a comparison.
pub(super) fn predicate_codes(rule: &Rule, id: NodeId) -> Option<Vec<ApInt>> {
    let codes: Vec<u8> = rule.nodes.iter().find_map(|node| match &node.kind {
        NodeKind::Operation(operation) if operation.predicate == Some(id) => match operation.op {
            Op::ICmp => Some(IntPredicate::ALL.map(int_predicate_code).into()),
            // `true` and `false` are predicates too, but no other fold leaves them.
            _ => Some((1..15).collect()),
        },
        _ => None,
    })?;
    Some(codes.into_iter().map(|code| ApInt::from_u64(4, code.into())).collect())
}

/// Mostly a shift amount or a byte, whatever the width.
fn readable_constant(ty: Scalar, rng: &mut Rng) -> ApInt {
    match (ty, rng.u8(..8)) {
        (Scalar::Int(width), 0..3) => ApInt::from_u64(width, rng.u64(2..8)),
        (Scalar::Int(width), 3..7) => any_constant(Scalar::Int(8), rng).sext_or_trunc(width),
        _ => any_constant(ty, rng),
    }
}

/// Gives a constant of the instance a random value.
pub(super) fn redraw(rule: &Rule, instance: &mut Instance, id: NodeId, rng: &mut Rng) {
    let code = predicate_codes(rule, id).and_then(|codes| rng.choice(codes));
    instance.values[id.index()] =
        code.unwrap_or_else(|| readable_constant(instance.ty(rule, id), rng));
    instance.evaluate_literals(rule);
}

/// An instance that meets the conditions, and has the values of `model` for the `pinned` constants.
fn solve(rule: &Rule, model: &Instance, pinned: &[NodeId]) -> Option<Instance> {
    // Any such instance refutes the claim that the pattern is poison.
    let mut claim = model.narrow(rule, pinned);
    let poison = Node { kind: NodeKind::Poison, ty: rule.node(rule.root).ty, name: String::new() };
    claim.nodes.splice(rule.root.index() + 1.., [poison]);
    claim.result = NodeId(rule.root.0 + 1);
    claim.conditions.iter_mut().for_each(|condition| condition.is_legality = true);
    match prove(&[claim], &Options { timeout: SOLVING_TIME, ..Options::default() }).verdict {
        Verdict::Refuted(example) => Some(Instance::of(rule, &example)),
        _ => None,
    }
}

/// Instances whose constants break no condition, and have the `given` values. Chance finds the
/// first ones, and the solver those where chance would not meet the conditions.
pub(super) fn instances<'a>(
    rule: &'a Rule,
    types: &'a [Scalar],
    given: &'a [(NodeId, ApInt)],
) -> impl Iterator<Item = Instance> + 'a {
    let given_ids: Vec<NodeId> = given.iter().map(|entry| entry.0).collect();
    let mut free = nodes_of_kind(rule, NodeKind::Constant);
    free.retain(|id| !given_ids.contains(id));
    let (mut rng, mut is_solvable) = (Rng::with_seed(1), true);
    let draws = if free.is_empty() { 1 } else { RANDOM_DRAWS + SOLVED_DRAWS };
    (0..draws).filter_map(move |draw| {
        let mut instance = Instance::new(rule, types.into());
        given.iter().for_each(|(id, value)| instance.values[id.index()] = value.clone());
        instance.evaluate_literals(rule);
        free.iter().for_each(|&id| redraw(rule, &mut instance, id, &mut rng));
        if draw < RANDOM_DRAWS {
            let is_admitted = instance.false_conditions(rule).next().is_none();
            return is_admitted.then_some(instance);
        }
        // The solver likes 0 and 1, so after its first answer some constants are drawn for it.
        let is_first = draw == RANDOM_DRAWS;
        let drawn = free.iter().filter(|_| !is_first && rng.bool());
        let pinned: Vec<NodeId> = given_ids.iter().chain(drawn).copied().collect();
        let solved = is_solvable.then(|| solve(rule, &instance, &pinned)).flatten();
        is_solvable &= solved.is_some() || !is_first;
        solved
    })
}

/// How many constants are 0, 1 or -1, or equal another, so that a reader could mistake their role.
pub(super) fn coincidences(rule: &Rule, instance: &Instance) -> usize {
    let mut constants = nodes_of_kind(rule, NodeKind::Constant);
    constants
        .retain(|&id| instance.ty(rule, id).width() > 1 && predicate_codes(rule, id).is_none());
    let values: Vec<_> = constants.iter().map(|id| &instance.values[id.index()]).collect();
    let is_odd = |(index, value): &(usize, &&ApInt)| {
        value.significant_bits() <= 1
            || value.is_one()
            || value.is_signed_min()
            || values[..*index].contains(value)
    };
    values.iter().enumerate().filter(is_odd).count()
}

/// The instances that make the best tests: each operation has work to do, and no constant is special.
pub(super) fn best_instances(rule: &Rule, types: &[Scalar], count: usize) -> Vec<Instance> {
    let mut all: Vec<Instance> = instances(rule, types, &[]).take(4 * count).collect();
    let judge = Judge::new(rule, Vec::new(), None);
    all.sort_by_cached_key(|instance| (!judge.is_typical(instance), coincidences(rule, instance)));
    all.truncate(count);
    all
}
