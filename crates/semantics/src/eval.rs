//! The entry points, which send each operation to its definition.

use theriac_base::{Flags, FloatKind, Op};

use crate::float::Floats;
use crate::{
    Choice, Domain, DomainExt, FlagSet, Inexact, Lane, LaneOf, Operation, Scalar, attributes,
    integer,
};

/// How an operation maps operand lanes to result lanes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shape {
    /// Each lane is computed by [`eval`]. A scalar operand of a vector operation is used for every
    /// lane.
    Lanewise,
    /// Each lane of both fields is computed by [`eval_pair`].
    Pair,
    /// The result is computed by [`eval_reduction`].
    Reduction,
    /// It moves lanes, or depends on types or the data layout: see [`crate::vector`] and
    /// [`crate::gep`].
    Structural,
    /// The result is not a function of the operands.
    Impure,
}

pub fn shape(op: Op) -> Shape {
    use Op::*;
    match op {
        _ if !op.is_pure() => Shape::Impure,
        UAddWithOverflow | SAddWithOverflow | USubWithOverflow | SSubWithOverflow
        | UMulWithOverflow | SMulWithOverflow | Frexp => Shape::Pair,
        BitCast | AddrSpaceCast | GetElementPtr | ExtractElement | InsertElement
        | ShuffleVector | ExtractValue | InsertValue | VectorReverse | VectorExtract
        | VectorInsert | VScale | StepVector => Shape::Structural,
        _ if reduction_step(op).is_some() => Shape::Reduction,
        _ => Shape::Lanewise,
    }
}

fn reduction_step(op: Op) -> Option<Op> {
    Some(match op {
        Op::ReduceAdd => Op::Add,
        Op::ReduceMul => Op::Mul,
        Op::ReduceAnd => Op::And,
        Op::ReduceOr => Op::Or,
        Op::ReduceXor => Op::Xor,
        Op::ReduceUMin => Op::UMin,
        Op::ReduceUMax => Op::UMax,
        Op::ReduceSMin => Op::SMin,
        Op::ReduceSMax => Op::SMax,
        Op::ReduceFAdd => Op::FAdd,
        Op::ReduceFMul => Op::FMul,
        Op::ReduceFMin => Op::MinNum,
        Op::ReduceFMax => Op::MaxNum,
        Op::ReduceFMinimum => Op::Minimum,
        Op::ReduceFMaximum => Op::Maximum,
        _ => return None,
    })
}

/// Evaluates one lane of an operation of [`Shape::Lanewise`], or of a `bitcast` that keeps the
/// lanes. Immediate arguments, such as the second of `ctlz`, are operands like the others.
///
/// # Panics
/// If the operation has another shape, or the operands do not fit it.
pub fn eval<D: Domain>(
    domain: &mut D,
    operation: &Operation,
    flags: &FlagSet<D::Bool>,
    operands: &[LaneOf<D>],
) -> LaneOf<D> {
    match operation.op {
        Op::Select => return select(domain, operation, flags, operands),
        Op::Freeze => return freeze(domain, &operands[0]),
        Op::BitCast | Op::Expect | Op::ExpectWithProbability => return operands[0].clone(),
        op if op.is_division() => return integer::divide(domain, op, flags, operands),
        _ => {}
    }
    let poison = domain.any_poison(operands);
    if domain.known(&poison) == Some(true) {
        return domain.poison_lane(operation.result.width());
    }
    match (operation.operand, operation.result) {
        (Scalar::Float(kind), _) | (_, Scalar::Float(kind)) => {
            let lane = Floats::new(domain, operation, flags, kind, poison).eval(operands);
            mark_unmodelled(domain, operation, lane)
        }
        _ => integer::eval(domain, operation, flags, operands, poison),
    }
}

fn mark_unmodelled<D: Domain>(domain: &mut D, operation: &Operation, lane: LaneOf<D>) -> LaneOf<D> {
    if ![operation.operand, operation.result].contains(&Scalar::Float(FloatKind::PpcFp128)) {
        return lane;
    }
    let always = domain.boolean(true);
    Lane::new(domain.inexact_if(always, Inexact::Format, lane.bits), lane.poison)
}

/// Evaluates a `select`. Its fast-math flags apply only to the arm that is chosen.
fn select<D: Domain>(
    domain: &mut D,
    operation: &Operation,
    flags: &FlagSet<D::Bool>,
    operands: &[LaneOf<D>],
) -> LaneOf<D> {
    let condition = domain.is_set(&operands[0].bits);
    let mut taken = domain.lane_ite(&condition, &operands[1], &operands[2]);
    taken.poison = domain.or(&operands[0].poison, &taken.poison);
    match operation.result {
        Scalar::Float(kind) => attributes::fast_math(domain, kind, flags, taken),
        Scalar::Int(_) => taken,
    }
}

fn freeze<D: Domain>(domain: &mut D, lane: &LaneOf<D>) -> LaneOf<D> {
    let bits = domain.replace_if(&lane.poison, lane.bits.clone(), |domain, bits| {
        domain.choose(domain.width(bits), Choice::Freeze)
    });
    domain.defined_lane(bits)
}

/// Evaluates one lane of both fields of an operation of [`Shape::Pair`].
pub fn eval_pair<D: Domain>(
    domain: &mut D,
    operation: &Operation,
    operands: &[LaneOf<D>],
) -> [LaneOf<D>; 2] {
    let poison = domain.any_poison(operands);
    let fields = match operation.operand {
        Scalar::Float(kind) => {
            let flags = Flags::NONE.into();
            Floats::new(domain, operation, &flags, kind, poison.clone()).frexp(&operands[0].bits)
        }
        Scalar::Int(_) => {
            integer::with_overflow(domain, operation.op, &operands[0].bits, &operands[1].bits)
        }
    };
    fields.map(|bits| mark_unmodelled(domain, operation, Lane::new(bits, poison.clone())))
}

/// Evaluates an operation of [`Shape::Reduction`]. `lanes` holds the start value, if there is one,
/// and then the vector.
pub fn eval_reduction<D: Domain>(
    domain: &mut D,
    operation: &Operation,
    flags: &FlagSet<D::Bool>,
    lanes: &[LaneOf<D>],
) -> LaneOf<D> {
    let op = reduction_step(operation.op).expect("a reduction");
    let step = Operation::new(op, operation.result).in_environment(operation.environment);
    if let ([only], Scalar::Float(kind)) = (lanes, operation.result) {
        return attributes::fast_math(domain, kind, flags, only.clone());
    }
    lanes[1..]
        .iter()
        .fold(lanes[0].clone(), |so_far, lane| eval(domain, &step, flags, &[so_far, lane.clone()]))
}
