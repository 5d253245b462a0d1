//! What an operation can do, found by running its definition on unknown values.

use smallvec::SmallVec;
use theriac_base::{ApInt, Flags, FloatKind, FloatPredicate, IntPredicate, Op};

use crate::{
    BitsOp, Choice, ChooseZero, Comparison, Concrete, Domain, FloatClasses, FloatOp, Inexact, Lane,
    LaneOf, Operation, Predicate, Scalar, Shape, Ub, UnaryOp, Wrapping, eval, eval_pair,
    eval_reduction, shape, vector,
};

/// What may happen when no operand is poison. A `false` is certain; a `true` is not.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Effects {
    pub poison: bool,
    pub undefined_behaviour: bool,
    /// Equal operands may give different results.
    pub nondeterminism: bool,
}

/// Finds the effects of one lane of an operation. A structural or impure one is assumed to have
/// them all. `constants` has the value of each operand that is known, and may be shorter than the
/// operands.
pub fn effects(operation: &Operation, flags: Flags, constants: &[Option<&ApInt>]) -> Effects {
    run(operation, flags, constants, None).0
}

pub fn can_create_poison(
    operation: &Operation,
    flags: Flags,
    constants: &[Option<&ApInt>],
) -> bool {
    effects(operation, flags, constants).poison
}

/// Returns whether poison in that operand makes the result poison, lane for lane.
#[doc(alias = "propagatesPoison")]
pub fn propagates_poison(op: Op, operand: usize) -> bool {
    match shape(op) {
        Shape::Impure => false,
        Shape::Structural => match op {
            Op::ExtractElement | Op::InsertElement => index_poison_propagates(op, operand),
            _ => matches!(op, Op::BitCast | Op::AddrSpaceCast | Op::GetElementPtr),
        },
        _ => run(&some_instance(op), Flags::NONE, &[], Some(operand)).1,
    }
}

fn index_poison_propagates(op: Op, operand: usize) -> bool {
    let domain = &mut Unknowns::default();
    let lane = |position| Lane::new(Partial::Unknown(8), Some(position == operand));
    let result = match op {
        Op::ExtractElement => vector::extract_element(domain, &[lane(0), lane(0)], &lane(1)),
        _ => vector::insert_element(domain, &[lane(0), lane(0)], &lane(1), &lane(2)).remove(0),
    };
    result.poison == Some(true)
}

/// Instantiates the operation at arbitrary valid types, for questions that do not depend on them.
fn some_instance(op: Op) -> Operation {
    let (int, float) = (Scalar::Int(32), Scalar::Float(FloatKind::Float));
    match op {
        Op::ICmp => Operation::icmp(IntPredicate::Eq, 32),
        Op::FCmp => Operation::fcmp(FloatPredicate::Oeq, FloatKind::Float),
        Op::Select => Operation::new(op, int),
        Op::UIToFP | Op::SIToFP => Operation::converting(op, int, float),
        Op::FPToUI
        | Op::FPToSI
        | Op::FPToUISat
        | Op::FPToSISat
        | Op::IsFPClass
        | Op::Frexp
        | Op::Lrint
        | Op::Llrint
        | Op::Lround
        | Op::Llround => Operation::converting(op, float, int),
        _ if op.allowed_flags() == Flags::FAST => Operation::new(op, float),
        _ => Operation::new(op, int),
    }
}

fn operand_width(operation: &Operation, position: usize) -> u32 {
    match (operation.op, position) {
        (Op::Select, 0) | (Op::Abs | Op::Ctlz | Op::Cttz, 1) => 1,
        (Op::Select, _) => operation.result.width(),
        (Op::Powi | Op::Ldexp | Op::IsFPClass, 1) => 32,
        _ => operation.operand.width(),
    }
}

/// Runs the definition, and returns its effects and whether the result is certainly poison.
fn run(
    operation: &Operation,
    flags: Flags,
    constants: &[Option<&ApInt>],
    poisoned: Option<usize>,
) -> (Effects, bool) {
    let lacks_predicate =
        matches!(operation.op, Op::ICmp | Op::FCmp) && operation.predicate == Predicate::None;
    let shape = if lacks_predicate { Shape::Impure } else { shape(operation.op) };
    let mut operands = SmallVec::<[LaneOf<Unknowns>; 3]>::new();
    for position in 0..operation.op.arity().unwrap_or(0) {
        let bits = match constants.get(position) {
            Some(Some(value)) if shape != Shape::Reduction => Partial::Known((*value).clone()),
            _ => Partial::Unknown(operand_width(operation, position)),
        };
        operands.push(Lane::new(bits, Some(poisoned == Some(position))));
    }
    let (mut domain, flags) = (Unknowns::default(), flags.into());
    let poison = match shape {
        Shape::Lanewise => eval(&mut domain, operation, &flags, &operands).poison,
        Shape::Pair => eval_pair(&mut domain, operation, &operands)[0].poison,
        Shape::Reduction => {
            operands.extend(operands.last().cloned());
            eval_reduction(&mut domain, operation, &flags, &operands).poison
        }
        Shape::Structural | Shape::Impure => {
            return (
                Effects { poison: true, undefined_behaviour: true, nondeterminism: true },
                false,
            );
        }
    };
    (Effects { poison: poison != Some(false), ..domain.effects }, poison == Some(true))
}

#[derive(Clone)]
enum Partial {
    Known(ApInt),
    Unknown(u32),
}

use Partial::{Known, Unknown};

/// The domain in which a value is a constant, or nothing is known about it.
#[derive(Default)]
struct Unknowns {
    effects: Effects,
}

fn numbers() -> Concrete {
    Concrete::new(ChooseZero)
}

impl Domain for Unknowns {
    type Bits = Partial;
    type Bool = Option<bool>;

    fn boolean(&mut self, value: bool) -> Option<bool> {
        Some(value)
    }

    fn not(&mut self, a: &Option<bool>) -> Option<bool> {
        a.map(|a| !a)
    }

    fn and(&mut self, a: &Option<bool>, b: &Option<bool>) -> Option<bool> {
        if *a == Some(false) || *b == Some(false) { Some(false) } else { a.and(*b) }
    }

    fn or(&mut self, a: &Option<bool>, b: &Option<bool>) -> Option<bool> {
        if *a == Some(true) || *b == Some(true) { Some(true) } else { a.and(*b) }
    }

    fn known(&self, condition: &Option<bool>) -> Option<bool> {
        *condition
    }

    fn width(&self, a: &Partial) -> u32 {
        match a {
            Known(value) => value.width(),
            Unknown(width) => *width,
        }
    }

    fn constant(&mut self, value: ApInt) -> Partial {
        Known(value)
    }

    fn ite(&mut self, condition: &Option<bool>, then: &Partial, other: &Partial) -> Partial {
        match condition {
            Some(true) => then.clone(),
            Some(false) => other.clone(),
            None => Unknown(self.width(then)),
        }
    }

    fn unary(&mut self, op: UnaryOp, a: &Partial) -> Partial {
        match a {
            Known(a) => Known(numbers().unary(op, a)),
            Unknown(_) => a.clone(),
        }
    }

    fn binary(&mut self, op: BitsOp, a: &Partial, b: &Partial) -> Partial {
        match (a, b) {
            (Known(a), Known(b)) => Known(numbers().binary(op, a, b)),
            _ => Unknown(self.width(a)),
        }
    }

    fn compare(&mut self, op: Comparison, a: &Partial, b: &Partial) -> Option<bool> {
        let (Known(a), Known(b)) = (a, b) else { return None };
        Some(numbers().compare(op, a, b))
    }

    fn extract(&mut self, a: &Partial, low: u32, width: u32) -> Partial {
        let Known(a) = a else { return Unknown(width) };
        Known(a.extract(low, width))
    }

    fn concat(&mut self, high: &Partial, low: &Partial) -> Partial {
        match (high, low) {
            (Known(high), Known(low)) => Known(high.concat(low)),
            _ => Unknown(self.width(high) + self.width(low)),
        }
    }

    fn extend(&mut self, a: &Partial, width: u32, signed: bool) -> Partial {
        let Known(a) = a else { return Unknown(width) };
        Known(numbers().extend(a, width, signed))
    }

    fn float(&mut self, op: FloatOp, kind: FloatKind, _: &[&Partial]) -> Partial {
        Unknown(match op {
            FloatOp::Convert(to) => to.bits(),
            FloatOp::ToInt { width, .. } => width,
            _ => kind.bits(),
        })
    }

    fn choose(&mut self, width: u32, _: Choice) -> Partial {
        self.effects.nondeterminism = true;
        Unknown(width)
    }

    fn undefined_if(&mut self, condition: Option<bool>, _: Ub) {
        self.effects.undefined_behaviour |= condition != Some(false);
    }

    fn inexact_if(&mut self, condition: Option<bool>, _: Inexact, value: Partial) -> Partial {
        if condition == Some(false) {
            value
        } else {
            self.choose(self.width(&value), Choice::Unspecified)
        }
    }

    fn pick(&mut self, options: &[Partial], why: Choice) -> Partial {
        self.choose(self.width(&options[0]), why)
    }

    fn overflows(&mut self, op: Wrapping, signed: bool, a: &Partial, b: &Partial) -> Option<bool> {
        let (Known(a), Known(b)) = (a, b) else { return None };
        Some(numbers().overflows(op, signed, a, b))
    }

    fn in_classes(&mut self, kind: FloatKind, a: &Partial, classes: FloatClasses) -> Option<bool> {
        let Known(a) = a else { return None };
        Some(numbers().in_classes(kind, a, classes))
    }
}
