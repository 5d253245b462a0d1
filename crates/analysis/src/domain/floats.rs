//! The classes that a float may be in.

use class::*;
use theriac_base::{Flags, Float, FloatKind, FloatPredicate, Op};
use theriac_semantics::{DenormalMode, Operation, Scalar};

/// Masks of `llvm.is.fpclass`.
pub mod class {
    pub const SIGNALING: u16 = 0x001;
    pub const NAN: u16 = 0x003;
    pub const INFINITE: u16 = 0x204;
    pub const NORMAL: u16 = 0x108;
    pub const SUBNORMAL: u16 = 0x090;
    pub const ZERO: u16 = 0x060;
    pub const NEGATIVE_ZERO: u16 = 0x020;
    pub const POSITIVE_ZERO: u16 = 0x040;
    /// The classes with the sign bit set, which leave out NaN.
    pub const NEGATIVE: u16 = 0x03c;
    pub const POSITIVE: u16 = 0x3c0;
    pub const BELOW_ZERO: u16 = NEGATIVE & !ZERO;
    pub const ABOVE_ZERO: u16 = POSITIVE & !ZERO;
    pub const FINITE: u16 = NORMAL | SUBNORMAL | ZERO;
    pub const ALL: u16 = 0x3ff;

    /// Returns the classes that `fneg` gives for an operand in `classes`.
    pub fn negated(classes: u16) -> u16 {
        classes & NAN | u16::from(((classes >> 2) as u8).reverse_bits()) << 2
    }

    /// Returns the classes that `fabs` gives for an operand in `classes`.
    pub fn absolute(classes: u16) -> u16 {
        (classes | negated(classes)) & !NEGATIVE
    }
}

#[doc(alias = "KnownFPClass")]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct KnownFpClass {
    /// A mask of [`class`]es.
    pub classes: u16,
    /// The sign bit, if it is known. It holds for a NaN too.
    pub sign: Option<bool>,
}

impl KnownFpClass {
    pub const ANY: KnownFpClass = KnownFpClass { classes: ALL, sign: None };
    pub const NONE: KnownFpClass = KnownFpClass { classes: 0, sign: Some(false) };

    pub fn new(classes: u16) -> KnownFpClass {
        KnownFpClass::ANY.within(classes)
    }

    pub fn of(value: Float) -> KnownFpClass {
        KnownFpClass { classes: value.class_bit(), sign: Some(value.is_negative()) }
    }

    pub fn may_be(self, classes: u16) -> bool {
        self.classes & classes != 0
    }

    pub fn within(self, classes: u16) -> KnownFpClass {
        let classes = self.classes & classes;
        let sign = match classes {
            _ if classes & !POSITIVE == 0 => Some(false),
            _ if classes & !NEGATIVE == 0 => Some(true),
            _ => self.sign,
        };
        KnownFpClass { classes, sign }
    }

    pub fn union(self, other: KnownFpClass) -> KnownFpClass {
        match (self.classes, other.classes) {
            (0, _) => other,
            (_, 0) => self,
            (a, b) => {
                KnownFpClass { classes: a | b, sign: self.sign.filter(|_| self.sign == other.sign) }
            }
        }
    }

    /// Removes the classes that fast-math flags rule out for an operand or a result.
    pub fn under(self, flags: Flags) -> KnownFpClass {
        let unless = |flag, classes: u16| if flags.contains(flag) { !classes } else { ALL };
        let kept = self.within(unless(Flags::NNAN, NAN) & unless(Flags::NINF, INFINITE));
        if flags.contains(Flags::NSZ) && kept.may_be(ZERO) {
            kept.union(KnownFpClass::new(ZERO))
        } else {
            kept
        }
    }

    /// Adds the zeros that subnormals may be flushed to.
    fn flushed(self, mode: DenormalMode) -> KnownFpClass {
        let zeros = if self.may_be(SUBNORMAL & NEGATIVE) { ZERO } else { POSITIVE_ZERO };
        if mode != DenormalMode::Ieee && self.may_be(SUBNORMAL) {
            self.union(KnownFpClass::new(zeros))
        } else {
            self
        }
    }

    /// Computes the classes of a result. `operands` holds the leading operands that are floats, and
    /// `squares` says that the first two are the same value.
    pub fn transfer(
        operation: &Operation,
        flags: Flags,
        operands: &[KnownFpClass],
        squares: bool,
    ) -> KnownFpClass {
        let Scalar::Float(kind) = operation.result else { return KnownFpClass::ANY };
        let source = match operation.operand {
            Scalar::Float(source) => source,
            Scalar::Int(width) => {
                return from_integer(kind, width, operation.op == Op::SIToFP).under(flags);
            }
        };
        let operand = |index: usize| {
            operands.get(index).map_or(KnownFpClass::ANY, |operand| operand.under(flags))
        };
        let (a, b) = (operand(0), operand(1));
        let with_sign = |sign: Option<bool>| {
            let magnitudes = absolute(a.classes);
            let classes = [false, true].into_iter().filter(|&negative| sign != Some(!negative));
            let classes = classes.fold(0, |all, negative| {
                all | if negative { negated(magnitudes) } else { magnitudes }
            });
            KnownFpClass { classes, sign }
        };
        let result = match operation.op {
            Op::FNeg => {
                KnownFpClass { classes: negated(a.classes), sign: a.sign.map(|sign| !sign) }
            }
            Op::Fabs => with_sign(Some(false)),
            Op::CopySign => with_sign(b.sign),
            _ if kind == FloatKind::PpcFp128 || source == FloatKind::PpcFp128 => KnownFpClass::ANY,
            op => {
                let input = operation.environment.denormals(source).input;
                let read = |index| operand(index).flushed(input).under(flags).classes;
                let squares = squares && !flags.contains(Flags::NSZ) && input == DenormalMode::Ieee;
                let classes = arithmetic(op, [read(0), read(1), read(2)], squares, [source, kind]);
                KnownFpClass::new(classes).flushed(operation.environment.denormals(kind).output)
            }
        };
        result.under(flags)
    }

    /// Returns the outcomes, as in [`FloatPredicate::outcomes`], that comparing with `other` may
    /// have. `flushes` says that subnormals may be read as zero.
    pub fn outcomes(self, other: KnownFpClass, flushes: bool) -> u8 {
        let mode = if flushes { DenormalMode::Dynamic } else { DenormalMode::Ieee };
        let ranks = |floats: KnownFpClass| {
            let classes = floats.flushed(mode).classes & !NAN;
            if classes & ZERO != 0 { classes & !ZERO | POSITIVE_ZERO } else { classes }
        };
        let (a, b) = (ranks(self), ranks(other));
        let spread = a & b & (NORMAL | SUBNORMAL) != 0;
        let exceeds = |a: u16, b: u16| spread || a != 0 && b != 0 && a.ilog2() > b.trailing_zeros();
        let when = |condition: bool, outcome: u8| if condition { outcome } else { 0 };
        when(self.may_be(NAN) || other.may_be(NAN), FloatPredicate::UNORDERED)
            | when(a & b != 0, FloatPredicate::EQUAL)
            | when(exceeds(a, b), FloatPredicate::GREATER)
            | when(exceeds(b, a), FloatPredicate::LESS)
    }

    /// Returns the classes that have a value `x` for which `fcmp predicate x, bound` holds.
    pub fn satisfying(predicate: FloatPredicate, bound: Float, flushes: bool) -> u16 {
        let kind = bound.kind();
        let is_least = bound.abs() == Float::smallest_normal(kind);
        let may_satisfy = |&classes: &u16| {
            let mut outcomes =
                KnownFpClass::new(classes).outcomes(KnownFpClass::of(bound), flushes);
            if is_least && classes == bound.class_bit() {
                outcomes &= !if bound.is_negative() {
                    FloatPredicate::GREATER
                } else {
                    FloatPredicate::LESS
                };
            }
            outcomes & predicate.outcomes() != 0
        };
        (0..10).map(|bit| 1 << bit).filter(may_satisfy).sum()
    }
}

fn when(condition: bool, classes: u16) -> u16 {
    if condition { classes } else { 0 }
}

fn from_integer(kind: FloatKind, width: u32, signed: bool) -> KnownFpClass {
    let overflows = i64::from(width - u32::from(signed)) > kind.max_exponent().into();
    let magnitudes = NORMAL | when(overflows, INFINITE);
    KnownFpClass::new(POSITIVE_ZERO | magnitudes & (POSITIVE | when(signed, NEGATIVE)))
}

fn sum(a: u16, b: u16) -> u16 {
    let (either, both) = (a | b, |x: u16, y: u16| a & x != 0 && b & y != 0);
    let cancels = |x: u16| both(x & POSITIVE, x & NEGATIVE) || both(x & NEGATIVE, x & POSITIVE);
    let side = |sign: u16| {
        let overflows = either & sign & INFINITE != 0 || both(sign & NORMAL, sign & NORMAL);
        sign & (when(either & sign & (NORMAL | SUBNORMAL) != 0, NORMAL | SUBNORMAL)
            | when(overflows, INFINITE))
    };
    when(either & NAN != 0 || cancels(INFINITE), NAN)
        | when(both(NEGATIVE_ZERO, NEGATIVE_ZERO), NEGATIVE_ZERO)
        | when(
            both(POSITIVE_ZERO, POSITIVE_ZERO)
                || cancels(ZERO)
                || cancels(NORMAL)
                || cancels(SUBNORMAL),
            POSITIVE_ZERO,
        )
        | side(POSITIVE)
        | side(NEGATIVE)
}

/// Returns the classes of a product, or of a quotient if `divides` is set.
fn product(a: u16, b: u16, squares: bool, divides: bool) -> u16 {
    let both = |x: u16, y: u16| a & x != 0 && b & y != 0;
    let (shrinks, grows) = if divides { (INFINITE, ZERO) } else { (ZERO, INFINITE) };
    let between = NORMAL | SUBNORMAL;
    let is_invalid = (both(ZERO, grows) || both(INFINITE, shrinks)) && (divides || !squares);
    let magnitudes = when(both(between, between), FINITE | INFINITE)
        | when(a & ZERO != 0 || b & shrinks != 0, ZERO)
        | when(a & INFINITE != 0 || b & grows != 0, INFINITE);
    let signs = when(both(POSITIVE, POSITIVE) || both(NEGATIVE, NEGATIVE), POSITIVE)
        | when(!squares && (both(POSITIVE, NEGATIVE) || both(NEGATIVE, POSITIVE)), NEGATIVE);
    when((a | b) & NAN != 0 || is_invalid, NAN) | magnitudes & signs
}

/// If `classes` has a class in `from`, returns the classes in `to` that have its sign.
fn keeping_sign(classes: u16, from: u16, to: u16) -> u16 {
    [POSITIVE, NEGATIVE]
        .into_iter()
        .fold(0, |all, sign| all | when(classes & from & sign != 0, to & sign))
}

fn extreme(op: Op, a: u16, b: u16) -> u16 {
    let is_minimum = matches!(op, Op::MinNum | Op::Minimum | Op::MinimumNum);
    let skips_nan = !matches!(op, Op::Minimum | Op::Maximum);
    let (a, b) = if is_minimum { (negated(a), negated(b)) } else { (a, b) };
    let winners = |own: u16, other: u16| {
        let least = if other & NAN != 0 && skips_nan {
            4
        } else {
            (other & !NAN) & (other & !NAN).wrapping_neg()
        };
        let least = if least == POSITIVE_ZERO && matches!(op, Op::MinNum | Op::MaxNum) {
            NEGATIVE_ZERO
        } else {
            least
        };
        own & !least.wrapping_sub(1)
    };
    let is_nan = match op {
        Op::MinNum | Op::MaxNum => (a | b) & SIGNALING != 0 || a & NAN != 0 && b & NAN != 0,
        _ if skips_nan => a & NAN != 0 && b & NAN != 0,
        _ => (a | b) & NAN != 0,
    };
    let classes = winners(a, b) | winners(b, a) | when(is_nan, NAN);
    if is_minimum { negated(classes) } else { classes }
}

fn arithmetic(op: Op, [a, b, c]: [u16; 3], squares: bool, [source, kind]: [FloatKind; 2]) -> u16 {
    let nan_if = |classes: u16| when(a & (NAN | classes) != 0, NAN);
    let between = NORMAL | SUBNORMAL;
    match op {
        Op::FAdd => sum(a, b),
        Op::FSub => sum(a, negated(b)),
        Op::FMul => product(a, b, squares, false),
        Op::FDiv => product(a, b, squares, true),
        // Without a rounded product, a tiny negative sum is still `-0`, and any term can overflow.
        Op::Fma | Op::FMulAdd => {
            let exact = product(a, b, squares, false);
            sum(exact, c) | keeping_sign(exact | c, between, FINITE | INFINITE)
        }
        Op::FRem => {
            nan_if(INFINITE)
                | when(b & (NAN | ZERO) != 0, NAN)
                | keeping_sign(a, between, FINITE)
                | a & ZERO
        }
        Op::Sqrt => {
            nan_if(BELOW_ZERO)
                | a & (ZERO | INFINITE & POSITIVE)
                | keeping_sign(a & POSITIVE, between, NORMAL)
        }
        Op::Floor
        | Op::Ceil
        | Op::FTrunc
        | Op::Round
        | Op::RoundEven
        | Op::Rint
        | Op::NearbyInt => {
            nan_if(0) | a & (ZERO | INFINITE) | keeping_sign(a, between, NORMAL | ZERO)
        }
        Op::Canonicalize => a & !NAN | when(a & NAN != 0, NAN & !SIGNALING),
        Op::FPExt => {
            let stays_subnormal = kind.max_exponent() == source.max_exponent();
            nan_if(0)
                | a & !SUBNORMAL
                | keeping_sign(a, SUBNORMAL, NORMAL | when(stays_subnormal, SUBNORMAL))
        }
        Op::FPTrunc | Op::Ldexp => {
            nan_if(0) | a & (ZERO | INFINITE) | keeping_sign(a, between, FINITE | INFINITE)
        }
        Op::MinNum | Op::MaxNum | Op::Minimum | Op::Maximum | Op::MinimumNum | Op::MaximumNum => {
            extreme(op, a, b)
        }
        Op::Sin | Op::Cos => nan_if(INFINITE) | FINITE,
        Op::Exp | Op::Exp2 | Op::Exp10 => nan_if(0) | POSITIVE,
        Op::Log | Op::Log2 | Op::Log10 => {
            nan_if(BELOW_ZERO)
                | NORMAL
                | POSITIVE_ZERO
                | a & INFINITE & POSITIVE
                | when(a & ZERO != 0, INFINITE & NEGATIVE)
        }
        Op::Powi | Op::Pow => NAN | POSITIVE | when(a & NEGATIVE != 0, NEGATIVE),
        _ => ALL,
    }
}
