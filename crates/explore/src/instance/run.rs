//! Runs an instance of a rule. This knows nothing of undef or of flags that the rule does not name,
//! so it only guides a search: the prover decides.

use fastrand::Rng;
use theriac_base::{ApInt, Flags, Float, FloatPredicate, Op};
use theriac_rules::{NodeId, NodeKind, Rule, gives_pair, int_predicate};
use theriac_semantics::{
    Domain, DomainExt, Lane, LaneOf, Operation, Predicate, Scalar, eval, eval_pair,
};
use theriac_smt::{Term, Terms};

use super::{Instance, nodes_of_kind};

/// Appends to `lanes` the value of each further node up to `last`. `given` has the bits of the
/// variables, and may override those of any constant. `None` if a predicate's code is no predicate.
pub(crate) fn run<D: Domain>(
    domain: &mut D,
    (rule, instance): (&Rule, &Instance),
    given: &[(NodeId, D::Bits)],
    last: NodeId,
    lanes: &mut Vec<LaneOf<D>>,
) -> Option<()> {
    for id in (lanes.len() as u16..=last.0).map(NodeId) {
        let lane = match rule.node(id).kind {
            _ if let Some((_, bits)) = given.iter().find(|entry| entry.0 == id) => {
                domain.defined_lane(bits.clone())
            }
            NodeKind::Operation(_) => operate(domain, (rule, instance), id, 0, lanes)?,
            NodeKind::Weaken(_) => operate(domain, (rule, instance), id, 0, lanes)?,
            NodeKind::Field(pair, field) => operate(domain, (rule, instance), pair, field, lanes)?,
            NodeKind::Pair(value, _) => lanes[value.index()].clone(),
            NodeKind::Poison => domain.poison_lane(instance.ty(rule, id).width()),
            _ => {
                let bits = domain.constant(instance.values[id.index()].clone());
                domain.defined_lane(bits)
            }
        };
        lanes.push(lane);
    }
    Some(())
}

/// The value of an operation or its weakening, or one field of it.
fn operate<D: Domain>(
    domain: &mut D,
    (rule, instance): (&Rule, &Instance),
    id: NodeId,
    field: u8,
    lanes: &[LaneOf<D>],
) -> Option<LaneOf<D>> {
    let written = if let NodeKind::Weaken(of) = rule.node(id).kind { of } else { id };
    let NodeKind::Operation(operation) = &rule.node(written).kind else { return None };
    let operands: Vec<_> = operation.operands.iter().map(|x| lanes[x.index()].clone()).collect();
    let (op, from) = (operation.op, instance.ty(rule, operation.operands[0]));
    if gives_pair(op) {
        let fields = eval_pair(domain, &Operation::converting(op, from, Scalar::Int(1)), &operands);
        return Some(fields[usize::from(field)].clone());
    }
    let predicate = match operation.predicate.map(|x| instance.values[x.index()].low_u64() as u8) {
        Some(code) if op == Op::FCmp => Predicate::Float(FloatPredicate::from_outcomes(code)),
        Some(code) => Predicate::Int(int_predicate(code)?),
        None => Predicate::None,
    };
    let described =
        Operation { predicate, ..Operation::converting(op, from, instance.ty(rule, id)) };
    let flags = if id == written { operation.flags } else { Flags::NONE };
    Some(eval(domain, &described, &flags.into(), &operands))
}

/// The condition that the target does not refine the source, given when each is undefined.
pub(crate) fn violation(
    t: &Terms,
    is_undefined: [Term; 2],
    [source, target]: [&Lane<Term, Term>; 2],
) -> Term {
    let differs = t.or_all([is_undefined[1], target.poison, t.not(t.eq(source.bits, target.bits))]);
    t.and(t.not(t.or(is_undefined[0], source.poison)), differs)
}

/// A number whose count of significant bits is evenly spread, and which is not negative.
pub(crate) fn small_or_large(width: u32, rng: &mut Rng) -> ApInt {
    ApInt::from_u128(width, rng.u128(..)).lshr(rng.u32(1..width.max(2)).min(width - 1))
}

/// An endless or exhaustive list of values for the variables of an instance.
pub(crate) struct Inputs {
    variables: Vec<(NodeId, Scalar)>,
    /// Comparisons turn at these values.
    landmarks: Vec<ApInt>,
    rng: Rng,
    count: u32,
}

impl Inputs {
    /// If the variables have no more bits than this, each value comes once.
    pub const EXHAUSTIVE_BITS: u32 = 7;

    pub fn new(rule: &Rule, instance: &Instance) -> Inputs {
        let variables = nodes_of_kind(rule, NodeKind::Variable).into_iter();
        Inputs::near(variables.map(|id| (id, instance.ty(rule, id))).collect(), &instance.values)
    }

    pub fn near(variables: Vec<(NodeId, Scalar)>, constants: &[ApInt]) -> Inputs {
        let landmarks = constants.iter().filter(|value| !value.is_zero()).cloned().collect();
        Inputs { variables, landmarks, rng: Rng::with_seed(1), count: 0 }
    }

    /// One value, perhaps near that of the `previous` variable.
    pub fn draw(&mut self, ty: Scalar, previous: Option<&ApInt>) -> ApInt {
        let (width, rng) = (ty.width(), &mut self.rng);
        let step = ApInt::from_i64(width, rng.i64(-1..=1));
        let choice = rng.u8(..10);
        let mut landmark = || match rng.choice(&self.landmarks) {
            Some(value) => value.sext_or_trunc(width),
            None => ApInt::zero(width),
        };
        match (choice, ty, previous) {
            (0 | 1, ..) => landmark() + step,
            (2, Scalar::Int(_), _) => landmark() - landmark() + step,
            (3, _, Some(previous)) => previous.sext_or_trunc(width) + step,
            (2..=5, Scalar::Float(kind), _) => {
                Float::from_f64(kind, f64::from(rng.i32(-16..=16)) / 4.0).to_apint()
            }
            (3 | 4, ..) => ApInt::from_i64(width, rng.i64(-2..=8)),
            (5, ..) => ApInt::one_bit(width, rng.u32(..width)) + step,
            (6, ..) => {
                if rng.bool() {
                    ApInt::signed_min(width) + step
                } else {
                    step
                }
            }
            (7, ..) => small_or_large(width, rng),
            _ => ApInt::from_u128(width, rng.u128(..)),
        }
    }
}

impl Iterator for Inputs {
    type Item = Vec<(NodeId, ApInt)>;

    fn next(&mut self) -> Option<Self::Item> {
        let bits: u32 = self.variables.iter().map(|(_, ty)| ty.width()).sum();
        let is_exhaustive = bits <= Inputs::EXHAUSTIVE_BITS;
        if is_exhaustive && self.count >> bits != 0 {
            return None;
        }
        // An odd factor visits every value, and spreads the early ones, so that faults show soon.
        let mut digits = u64::from(self.count) * 0x9e37_79b9;
        self.count += 1;
        let mut input: Self::Item = Vec::with_capacity(self.variables.len());
        for index in 0..self.variables.len() {
            let (id, ty) = self.variables[index];
            let value = match is_exhaustive {
                true => ApInt::from_u64(ty.width(), digits),
                false => self.draw(ty, input.last().map(|entry| &entry.1)),
            };
            digits >>= ty.width().min(63);
            input.push((id, value));
        }
        Some(input)
    }
}
