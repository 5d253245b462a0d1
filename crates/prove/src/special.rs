//! What an identity of real numbers leaves open: poison, NaNs and the sign of a zero.
//!
//! A licensed rule is checked for every choice of flags on a few floats, with which nothing
//! overflows or underflows. That is a search for faults, and no proof.

use std::time::Duration;

use theriac_base::{Float, FloatKind};
use theriac_rules::{NodeKind, Rule};
use theriac_semantics::{Domain, FloatClasses, Scalar};
use theriac_smt::{Term, Terms};

use super::encode::{Encoding, encode};
use super::query::{Decision, MIN_SEARCH, Query};
use super::{pair, typing};
use theriac_verify::Symbolic;

const MAGNITUDES: [f64; 5] = [0.0, 1.0, 2.0, f64::INFINITY, f64::NAN];

#[derive(Clone, Copy)]
enum Fault {
    Poison,
    LostNan,
    ZeroSign,
}

impl Fault {
    fn describe(self) -> &'static str {
        match self {
            Fault::Poison => "`nnan` or `ninf` makes only the result poison",
            Fault::LostNan => "without `nnan`, it makes the NaN of finite operands finite",
            Fault::ZeroSign => "without `nsz`, it changes the sign of a zero",
        }
    }
}

/// The first fault, with the inputs that show it. Finds none in a rule that uses the math library.
pub(super) fn check(rule: &Rule, timeout: Duration) -> Result<(), String> {
    let typings = typing::typings(rule, 32);
    // `half` has too few exponents.
    let has_room = |typing: &&typing::Typing| !typing.has(FloatKind::Half);
    let Some(typing) = typings.iter().find(has_room).or(typings.first()) else { return Ok(()) };
    let t = &Terms::new();
    let encoding = encode(t, rule, typing)?;
    let Scalar::Float(kind) = typing.of(rule.node(rule.root).ty) else { return Ok(()) };
    if encoding.is_inexact {
        return Ok(());
    }
    let is = |kind, bits, classes| Symbolic::new(t).in_classes(kind, &bits, classes);
    let special = FloatClasses::NAN | FloatClasses::INFINITE;
    let (mut legal, mut has_special) = (encoding.legal, Term::FALSE);
    for id in rule.pattern_ids() {
        let node = rule.node(id);
        let (NodeKind::Variable | NodeKind::Constant, Scalar::Float(kind)) =
            (&node.kind, typing.of(node.ty))
        else {
            continue;
        };
        for lane in &encoding.nodes[id.index()].lanes {
            let values = MAGNITUDES.map(|magnitude| Float::from_f64(kind, magnitude));
            let values = values.into_iter().flat_map(|value| [value, -value]);
            let options = values.map(|value| t.eq(lane.bits, t.constant(value.to_apint())));
            legal = t.and(legal, t.or_all(options));
            has_special = t.or(has_special, is(kind, lane.bits, special));
        }
    }
    let (source, target) = (&encoding.source, &encoding.result);
    let zeros = [source, target].map(|lane| is(kind, lane.bits, FloatClasses::ZERO));
    let was_nan = is(kind, source.bits, FloatClasses::NAN);
    let is_finite = t.not(is(kind, target.bits, special));
    for (fault, happens) in [
        (Fault::Poison, target.poison),
        (Fault::LostNan, t.and_all([t.not(has_special), was_nan, is_finite])),
        (Fault::ZeroSign, t.and(t.and_all(zeros), t.ne(source.bits, target.bits))),
    ] {
        let refines = t.or(source.poison, t.not(happens));
        // The licence lets the root disagree with what other uses of its operands see.
        let (inner_choices, shared) = Default::default();
        let narrowed = Encoding { legal, refines, inner_choices, shared, ..encoding.clone() };
        match Query::new(t, &narrowed, timeout.max(MIN_SEARCH)).decide() {
            Decision::Holds => {}
            Decision::Open(reason) => return Err(reason),
            Decision::Fails(model) => {
                let example = pair::describe(t, rule, typing, &narrowed, &model);
                return Err(format!("{}\n{}", fault.describe(), example.pair.trim_end()));
            }
        }
    }
    Ok(())
}
