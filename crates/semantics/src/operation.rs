//! What an operation is given: its description, its flags and its operands.

use theriac_base::{Flags, FloatKind, FloatPredicate, IntPredicate, Op};

use crate::Domain;

/// One scalar, or one element of a vector. The bits of a poison lane mean nothing.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Lane<Bits, Bool> {
    pub bits: Bits,
    pub poison: Bool,
}

pub type LaneOf<D> = Lane<<D as Domain>::Bits, <D as Domain>::Bool>;

impl<Bits, Bool> Lane<Bits, Bool> {
    pub fn new(bits: Bits, poison: Bool) -> Self {
        Lane { bits, poison }
    }
}

/// The type of a lane. A pointer is the integer that is its address.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Scalar {
    Int(u32),
    Float(FloatKind),
}

impl Scalar {
    pub fn width(self) -> u32 {
        match self {
            Scalar::Int(width) => width,
            Scalar::Float(kind) => kind.bits(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Predicate {
    None,
    Int(IntPredicate),
    Float(FloatPredicate),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum DenormalMode {
    #[default]
    Ieee,
    PreserveSign,
    PositiveZero,
    Dynamic,
}

/// How subnormal results and operands are treated.
#[doc(alias = "denormal-fp-math")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Denormals {
    pub output: DenormalMode,
    pub input: DenormalMode,
}

impl Denormals {
    /// Reads the value of a `"denormal-fp-math"` attribute.
    pub fn parse(text: &str) -> Option<Denormals> {
        let mode = |name| match name {
            "" | "ieee" => Some(DenormalMode::Ieee),
            "preserve-sign" => Some(DenormalMode::PreserveSign),
            "positive-zero" => Some(DenormalMode::PositiveZero),
            "dynamic" => Some(DenormalMode::Dynamic),
            _ => None,
        };
        let (output, input) = text.split_once(',').unwrap_or((text, text));
        Some(Denormals { output: mode(output)?, input: mode(input)? })
    }
}

/// The floating-point environment of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct FloatEnvironment {
    pub single: Denormals,
    pub others: Denormals,
}

impl FloatEnvironment {
    /// Parses the values of `"denormal-fp-math"` and `"denormal-fp-math-f32"`. A value that cannot
    /// be read guarantees nothing, and so counts as `dynamic`.
    pub fn from_attributes(general: Option<&str>, single: Option<&str>) -> Self {
        let dynamic = Denormals { output: DenormalMode::Dynamic, input: DenormalMode::Dynamic };
        let read = |text| Denormals::parse(text).unwrap_or(dynamic);
        let others = general.map(read).unwrap_or_default();
        FloatEnvironment { single: single.map_or(others, read), others }
    }

    pub fn denormals(self, kind: FloatKind) -> Denormals {
        if kind == FloatKind::Float { self.single } else { self.others }
    }
}

/// Everything about an instruction but its flags and operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Operation {
    pub op: Op,
    pub predicate: Predicate,
    /// The lane type of the first operand. It matters only where that is a float.
    pub operand: Scalar,
    /// The lane type of the result. For a pair it is the second field: `i1`, or the exponent of
    /// `frexp`.
    pub result: Scalar,
    pub environment: FloatEnvironment,
}

impl Operation {
    /// Returns an operation whose result has the type of its operands.
    pub fn new(op: Op, ty: Scalar) -> Self {
        Self::converting(op, ty, ty)
    }

    pub fn converting(op: Op, operand: Scalar, result: Scalar) -> Self {
        let environment = FloatEnvironment::default();
        Operation { op, predicate: Predicate::None, operand, result, environment }
    }

    pub fn icmp(predicate: IntPredicate, width: u32) -> Self {
        let compare = Self::converting(Op::ICmp, Scalar::Int(width), Scalar::Int(1));
        Operation { predicate: Predicate::Int(predicate), ..compare }
    }

    pub fn fcmp(predicate: FloatPredicate, kind: FloatKind) -> Self {
        let compare = Self::converting(Op::FCmp, Scalar::Float(kind), Scalar::Int(1));
        Operation { predicate: Predicate::Float(predicate), ..compare }
    }

    pub fn in_environment(self, environment: FloatEnvironment) -> Self {
        Operation { environment, ..self }
    }
}

/// Flags as booleans of a domain, so that one proof covers every combination of them.
/// `flags.into()` gives plain ones.
#[derive(Clone, Debug)]
pub struct FlagSet<Bool> {
    certain: Flags,
    conditional: Vec<(Flags, Bool)>,
}

impl<Bool> From<Flags> for FlagSet<Bool> {
    fn from(certain: Flags) -> Self {
        FlagSet { certain, conditional: Vec::new() }
    }
}

impl<Bool: Clone> FlagSet<Bool> {
    /// Adds one flag, present where `condition` holds.
    pub fn with(mut self, flag: Flags, condition: Bool) -> Self {
        self.conditional.push((flag, condition));
        self
    }

    /// Returns the condition under which `flag` is present, or `None` if it never is.
    #[inline]
    pub fn get<D: Domain<Bool = Bool>>(&self, domain: &mut D, flag: Flags) -> Option<Bool> {
        if self.certain.contains(flag) {
            return Some(domain.boolean(true));
        }
        let entry = self.conditional.iter().find(|entry| entry.0 == flag)?;
        (domain.known(&entry.1) != Some(false)).then(|| entry.1.clone())
    }

    /// Adds to `poison` the case that `flag` is present and its condition is `broken`.
    #[inline]
    pub(crate) fn poison_if_violated<D: Domain<Bool = Bool>>(
        &self,
        domain: &mut D,
        flag: Flags,
        poison: &mut Bool,
        broken: impl FnOnce(&mut D) -> Bool,
    ) {
        if let Some(present) = self.get(domain, flag) {
            let broken = broken(domain);
            let violated = domain.and(&present, &broken);
            *poison = domain.or(poison, &violated);
        }
    }
}
