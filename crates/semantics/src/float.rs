//! Operations on floats: IEEE-754, with LLVM's rules for NaNs, subnormals and fast-math flags.

use smallvec::SmallVec;
use theriac_base::{ApInt, Flags, FloatKind, FloatPredicate, Op, Rounding};

use crate::attributes::{any_zero_sign, poison_unless_finite};
use crate::format::Format;
use crate::{
    BitsOp, Choice, Comparison, DenormalMode, Domain, DomainExt, FlagSet, FloatClasses, FloatOp,
    Inexact, Lane, LaneOf, Operation, Predicate, Scalar, UnaryOp,
};

/// The evaluation of one operation.
pub(crate) struct Floats<'a, D: Domain> {
    d: &'a mut D,
    operation: &'a Operation,
    flags: &'a FlagSet<D::Bool>,
    /// The format of the operands, or of the result where they are integers.
    kind: FloatKind,
    format: Format,
    poison: D::Bool,
}

impl<'a, D: Domain> Floats<'a, D> {
    pub fn new(
        d: &'a mut D,
        operation: &'a Operation,
        flags: &'a FlagSet<D::Bool>,
        kind: FloatKind,
        poison: D::Bool,
    ) -> Self {
        Floats { d, operation, flags, kind, format: Format::of(kind), poison }
    }

    pub fn eval(mut self, operands: &[LaneOf<D>]) -> LaneOf<D> {
        let op = self.operation.op;
        let floats = match op {
            Op::UIToFP | Op::SIToFP => 0,
            Op::Powi | Op::Ldexp | Op::IsFPClass => 1,
            _ => operands.len(),
        };
        let mut inputs: SmallVec<[D::Bits; 3]> =
            operands.iter().map(|lane| lane.bits.clone()).collect();
        for input in &mut inputs[..floats] {
            poison_unless_finite(self.d, self.kind, self.flags, input, &mut self.poison);
            if !matches!(op, Op::FNeg | Op::Fabs | Op::CopySign | Op::IsFPClass) {
                *input = self.read(input);
            }
        }
        let mut bits = self.compute(&inputs);
        if let Scalar::Float(kind) = self.operation.result {
            bits = self.mark_rewritable(bits);
            poison_unless_finite(self.d, kind, self.flags, &bits, &mut self.poison);
            bits = any_zero_sign(self.d, kind, self.flags, bits);
        }
        Lane::new(bits, self.poison)
    }

    fn compute(&mut self, inputs: &[D::Bits]) -> D::Bits {
        let (op, format, a) = (self.operation.op, self.format, &inputs[0]);
        match op {
            Op::FNeg => format.negate(self.d, a),
            Op::Fabs => {
                let never = self.d.boolean(false);
                format.with_sign(self.d, a, &never)
            }
            Op::CopySign => {
                let sign = self.nsz_operand(&inputs[1]);
                let negative = format.is_negative(self.d, &sign);
                format.with_sign(self.d, a, &negative)
            }
            Op::FAdd => self.arithmetic(FloatOp::Add, &[a, &inputs[1]]),
            Op::FSub => self.arithmetic(FloatOp::Sub, &[a, &inputs[1]]),
            Op::FMul => self.arithmetic(FloatOp::Mul, &[a, &inputs[1]]),
            Op::FRem => self.arithmetic(FloatOp::Rem, &[a, &inputs[1]]),
            Op::FDiv => {
                let divisor = self.nsz_operand(&inputs[1]);
                self.arithmetic(FloatOp::Div, &[a, &divisor])
            }
            Op::Fma => self.arithmetic(FloatOp::Fma, &[a, &inputs[1], &inputs[2]]),
            Op::FMulAdd => self.multiply_add(a, &inputs[1], &inputs[2]),
            Op::Sqrt => self.arithmetic(FloatOp::Sqrt, &[a]),
            Op::Floor => self.round(Rounding::Down, a),
            Op::Ceil => self.round(Rounding::Up, a),
            Op::FTrunc => self.round(Rounding::TowardZero, a),
            Op::Round => self.round(Rounding::NearestAway, a),
            Op::Rint | Op::NearbyInt | Op::RoundEven => self.round(Rounding::NearestEven, a),
            Op::FPTrunc | Op::FPExt => self.arithmetic(FloatOp::Convert(self.result_kind()), &[a]),
            Op::Canonicalize => self.canonicalize(a),
            Op::Ldexp => {
                let exponent = self.clamped_exponent(&inputs[1]);
                let scaled = self.d.float(FloatOp::Scale, self.kind, &[a, &exponent]);
                self.finish(scaled, &[a])
            }
            Op::MinNum
            | Op::MaxNum
            | Op::Minimum
            | Op::Maximum
            | Op::MinimumNum
            | Op::MaximumNum => self.extreme(a, &inputs[1]),
            Op::FCmp => self.compare(a, &inputs[1]),
            Op::IsFPClass => self.test_classes(a, &inputs[1]),
            Op::UIToFP | Op::SIToFP => {
                self.flags.poison_if_violated(self.d, Flags::NNEG, &mut self.poison, |d| {
                    d.is_negative(a)
                });
                self.d.float(FloatOp::FromInt { signed: op == Op::SIToFP }, self.kind, &[a])
            }
            Op::FPToUI | Op::FPToSI => {
                let (bits, unfit) = self.truncate_to_integer(a, op == Op::FPToSI);
                self.poison = self.d.or(&self.poison, &unfit);
                bits
            }
            Op::FPToUISat | Op::FPToSISat => self.saturate_to_integer(a, op == Op::FPToSISat),
            Op::Lrint | Op::Llrint => self.round_to_integer(Rounding::NearestEven, a),
            Op::Lround | Op::Llround => self.round_to_integer(Rounding::NearestAway, a),
            Op::Sin
            | Op::Cos
            | Op::Tan
            | Op::Asin
            | Op::Acos
            | Op::Atan
            | Op::Sinh
            | Op::Cosh
            | Op::Tanh
            | Op::Exp
            | Op::Exp2
            | Op::Exp10
            | Op::Log
            | Op::Log2
            | Op::Log10
            | Op::Pow
            | Op::Powi
            | Op::Atan2 => self.library(inputs),
            _ => unreachable!("{op:?} is not a lane-wise float operation"),
        }
    }

    fn result_kind(&self) -> FloatKind {
        match self.operation.result {
            Scalar::Float(kind) => kind,
            Scalar::Int(_) => self.kind,
        }
    }

    fn is(&mut self, bits: &D::Bits, classes: FloatClasses) -> D::Bool {
        self.d.in_classes(self.kind, bits, classes)
    }

    /// Applies `nsz` to an operand whose zero's sign can change more than the sign of a zero
    /// result.
    fn nsz_operand(&mut self, bits: &D::Bits) -> D::Bits {
        any_zero_sign(self.d, self.kind, self.flags, bits.clone())
    }

    /// Reads an operand as arithmetic sees it.
    fn read(&mut self, bits: &D::Bits) -> D::Bits {
        let mut bits = bits.clone();
        if self.kind == FloatKind::X86Fp80 {
            let odd = self.format.is_noncanonical(self.d, &bits);
            bits = self.d.inexact_if(odd, Inexact::Format, bits);
        }
        self.flush(self.kind, self.operation.environment.denormals(self.kind).input, bits, true)
    }

    fn flush(&mut self, kind: FloatKind, mode: DenormalMode, bits: D::Bits, must: bool) -> D::Bits {
        if mode == DenormalMode::Ieee {
            return bits;
        }
        let subnormal = self.d.in_classes(kind, &bits, FloatClasses::SUBNORMAL);
        if mode == DenormalMode::Dynamic {
            return self.d.inexact_if(subnormal, Inexact::DynamicDenormals, bits);
        }
        self.d.replace_if(&subnormal, bits, |d, bits| {
            let mut zero = d.number(kind.bits(), 0);
            if mode == DenormalMode::PreserveSign {
                let negative = Format::of(kind).is_negative(d, bits);
                zero = Format::of(kind).with_sign(d, &zero, &negative);
            }
            if must { zero } else { d.pick(&[zero, bits.clone()], Choice::Flush) }
        })
    }

    fn flush_result(&mut self, bits: D::Bits, must: bool) -> D::Bits {
        let kind = self.result_kind();
        self.flush(kind, self.operation.environment.denormals(kind).output, bits, must)
    }

    /// Marks a result as inexact under the fast-math flags that allow rewrites.
    fn mark_rewritable(&mut self, mut bits: D::Bits) -> D::Bits {
        let relevant = match self.operation.op {
            Op::FAdd | Op::FSub | Op::Fma | Op::FMulAdd => Flags::REASSOC | Flags::CONTRACT,
            Op::FMul => Flags::REASSOC | Flags::CONTRACT | Flags::ARCP,
            Op::FDiv | Op::Sqrt => Flags::REASSOC | Flags::CONTRACT | Flags::ARCP | Flags::AFN,
            Op::FRem | Op::Ldexp => Flags::REASSOC | Flags::AFN,
            Op::FPTrunc => Flags::CONTRACT,
            _ => return bits,
        };
        for flag in [Flags::REASSOC, Flags::CONTRACT, Flags::ARCP, Flags::AFN] {
            if relevant.contains(flag)
                && let Some(present) = self.flags.get(self.d, flag)
            {
                bits = self.d.inexact_if(present, Inexact::Rewrite(flag), bits);
            }
        }
        bits
    }

    fn arithmetic(&mut self, op: FloatOp, inputs: &[&D::Bits]) -> D::Bits {
        let raw = self.d.float(op, self.kind, inputs);
        self.finish(raw, inputs)
    }

    fn round(&mut self, rounding: Rounding, a: &D::Bits) -> D::Bits {
        self.arithmetic(FloatOp::RoundToIntegral(rounding), &[a])
    }

    /// Turns IEEE-754's result into LLVM's.
    fn finish(&mut self, raw: D::Bits, inputs: &[&D::Bits]) -> D::Bits {
        let nan = self.d.in_classes(self.result_kind(), &raw, FloatClasses::NAN);
        let number = self.flush_result(raw, false);
        self.nan_if(&nan, number, inputs)
    }

    /// Returns `number`, or where `nan` holds, any NaN that may result from `inputs`.
    fn nan_if(&mut self, nan: &D::Bool, number: D::Bits, inputs: &[&D::Bits]) -> D::Bits {
        // Under `nnan` the result is poison, so the choice of NaN does not matter.
        let nnan = self.flags.get(self.d, Flags::NNAN);
        let unseen = nnan.is_some_and(|nnan| self.d.known(&nnan) == Some(true));
        if self.d.known(nan) == Some(false) {
            return number;
        }
        let to = Format::of(self.result_kind());
        let preferred = self.d.constant(to.quiet_nan());
        let mut negative = self.d.boolean(false);
        if unseen {
            let any = to.compose(self.d, &negative, &preferred);
            return self.d.ite(nan, &any, &number);
        }
        // LLVM's folder quiets the first NaN operand, so that comes first.
        let mut options: SmallVec<[D::Bits; 8]> = SmallVec::from_elem(preferred.clone(), 2);
        for (position, input) in inputs.iter().enumerate().rev() {
            let is_nan = self.is(input, FloatClasses::NAN);
            let payload = self.carried_nan(input, to);
            let quieted = self.d.binary(BitsOp::Or, &payload, &preferred);
            options[0] = self.d.ite(&is_nan, &quieted, &options[0]);
            let sign = self.format.is_negative(self.d, input);
            negative = self.d.bool_ite(&is_nan, &sign, &negative);
            if position > 0 {
                options.push(self.d.ite(&is_nan, &quieted, &preferred));
            }
            if self.operation.op != Op::Canonicalize {
                // Truncation can leave a signaling NaN without payload, which is an infinity.
                let emptied = self.d.equals_constant(&payload, to.infinity());
                let kept = self.d.unless(&is_nan, &emptied);
                options.push(self.d.ite(&kept, &payload, &preferred));
            }
        }
        let magnitude = self.d.pick(&options, Choice::NanPayload);
        let flip = self.d.choose_bool(Choice::NanSign);
        let negative = self.d.exactly_one(&negative, &flip);
        let any = to.compose(self.d, &negative, &magnitude);
        self.d.ite(nan, &any, &number)
    }

    /// Returns the magnitude of a NaN in format `to` that has the high bits of the fraction of
    /// `input`.
    fn carried_nan(&mut self, input: &D::Bits, to: Format) -> D::Bits {
        let kept = to.fraction.min(self.format.fraction);
        let mut fraction = self.d.extract(input, self.format.fraction - kept, kept);
        if kept < to.fraction {
            let padding = self.d.number(to.fraction - kept, 0);
            fraction = self.d.concat(&fraction, &padding);
        }
        let exponent = self.d.constant(ApInt::all_ones(to.exponent));
        self.d.concat(&exponent, &fraction)
    }

    fn canonicalize(&mut self, a: &D::Bits) -> D::Bits {
        let (nan, number) = (self.is(a, FloatClasses::NAN), self.flush_result(a.clone(), true));
        self.nan_if(&nan, number, &[a])
    }

    fn multiply_add(&mut self, a: &D::Bits, b: &D::Bits, c: &D::Bits) -> D::Bits {
        let fused = self.d.float(FloatOp::Fma, self.kind, &[a, b, c]);
        let product = self.d.float(FloatOp::Mul, self.kind, &[a, b]);
        let product = self.flush_result(product, false);
        let product = self.read(&product);
        let unfused = self.d.float(FloatOp::Add, self.kind, &[&product, c]);
        let raw = self.d.pick(&[fused, unfused], Choice::Fusion);
        self.finish(raw, &[a, b, c])
    }

    fn library(&mut self, inputs: &[D::Bits]) -> D::Bits {
        let op = self.operation.op;
        let (first, exponent);
        let mut operands: SmallVec<[&D::Bits; 2]> = inputs.iter().collect();
        let mut floats = inputs.len();
        if matches!(op, Op::Pow | Op::Powi | Op::Atan2) {
            first = self.nsz_operand(&inputs[0]);
            operands[0] = &first;
        }
        if op == Op::Powi {
            exponent = self.clamped_exponent(&inputs[1]);
            (operands[1], floats) = (&exponent, 1);
        }
        let raw = self.d.float(FloatOp::Library(op), self.kind, &operands);
        let always = self.d.boolean(true);
        let raw = self.d.inexact_if(always, Inexact::Library, raw);
        self.finish(raw, &operands[..floats])
    }

    fn clamped_exponent(&mut self, exponent: &D::Bits) -> D::Bits {
        let (huge, negative) =
            (self.d.truncation_loses(exponent, 32, true), self.d.is_negative(exponent));
        let least = self.d.constant(ApInt::signed_min(32));
        let greatest = self.d.constant(ApInt::signed_max(32));
        let (limit, narrow) =
            (self.d.ite(&negative, &least, &greatest), self.d.resize(exponent, 32, true));
        self.d.ite(&huge, &limit, &narrow)
    }

    /// Returns whether the number `a` is less than the number `b`, counting -0 as less than +0.
    fn precedes(&mut self, a: &D::Bits, b: &D::Bits) -> D::Bool {
        let (format, d) = (self.format, &mut *self.d);
        let (a_negative, b_negative) = (format.is_negative(d, a), format.is_negative(d, b));
        let (a, b) = (format.magnitude(d, a), format.magnitude(d, b));
        let (smaller, larger) =
            (d.compare(Comparison::Ult, &a, &b), d.compare(Comparison::Ult, &b, &a));
        let b_positive = d.not(&b_negative);
        let (if_negative, if_positive) = (d.or(&b_positive, &larger), d.and(&b_positive, &smaller));
        d.bool_ite(&a_negative, &if_negative, &if_positive)
    }

    fn either(&mut self, a: &D::Bits, b: &D::Bits, classes: FloatClasses) -> D::Bool {
        let (a, b) = (self.is(a, classes), self.is(b, classes));
        self.d.or(&a, &b)
    }

    fn compare(&mut self, a: &D::Bits, b: &D::Bits) -> D::Bits {
        let Predicate::Float(predicate) = self.operation.predicate else {
            unreachable!("fcmp needs a float predicate")
        };
        let unordered = self.either(a, b, FloatClasses::NAN);
        let (a_zero, b_zero) = (self.is(a, FloatClasses::ZERO), self.is(b, FloatClasses::ZERO));
        let zeros = self.d.and(&a_zero, &b_zero);
        let outcomes = predicate.outcomes();
        let has = |outcome| outcomes & outcome != 0;
        // Only the one ordered outcome that the predicate treats unlike the other two is tested.
        let (less, greater) = (has(FloatPredicate::LESS), has(FloatPredicate::GREATER));
        let equal = has(FloatPredicate::EQUAL);
        let (test, wanted) = if less != greater {
            let (low, high) = if less != equal { (a, b) } else { (b, a) };
            let precedes = self.precedes(low, high);
            (self.d.unless(&precedes, &zeros), !equal)
        } else if less != equal {
            let same = self.d.equal(a, b);
            (self.d.or(&same, &zeros), equal)
        } else {
            (self.d.boolean(true), equal)
        };
        let ordered = if wanted { test } else { self.d.not(&test) };
        let holds = if has(FloatPredicate::UNORDERED) {
            self.d.or(&ordered, &unordered)
        } else {
            self.d.unless(&ordered, &unordered)
        };
        self.d.to_bit(&holds)
    }

    fn extreme(&mut self, a: &D::Bits, b: &D::Bits) -> D::Bits {
        let op = self.operation.op;
        let least = matches!(op, Op::MinNum | Op::Minimum | Op::MinimumNum);
        let mut take_b = if least { self.precedes(b, a) } else { self.precedes(a, b) };
        let (a_nan, b_nan) = (self.is(a, FloatClasses::NAN), self.is(b, FloatClasses::NAN));
        let mut nan = self.d.or(&a_nan, &b_nan);
        if !matches!(op, Op::Minimum | Op::Maximum) {
            take_b = self.d.bool_ite(&nan, &a_nan, &take_b);
            nan = self.d.and(&a_nan, &b_nan);
        }
        if matches!(op, Op::MinNum | Op::MaxNum) {
            let signaling = self.either(a, b, FloatClasses::SIGNALING);
            if self.d.known(&signaling) != Some(false) {
                let as_quiet = self.d.choose_bool(Choice::SignalingNan);
                let signals = self.d.unless(&signaling, &as_quiet);
                nan = self.d.or(&nan, &signals);
            }
        }
        let number = self.d.ite(&take_b, b, a);
        let number = self.flush_result(number, false);
        self.nan_if(&nan, number, &[a, b])
    }

    fn test_classes(&mut self, a: &D::Bits, mask: &D::Bits) -> D::Bits {
        let mut holds = self.d.boolean(false);
        for class in 0..10 {
            let bit = self.d.extract(mask, class, 1);
            let asked = self.d.is_set(&bit);
            if self.d.known(&asked) != Some(false) {
                let member = self.is(a, FloatClasses(1 << class));
                let found = self.d.and(&asked, &member);
                holds = self.d.or(&holds, &found);
            }
        }
        let (holds, odd) = (self.d.to_bit(&holds), self.format.is_noncanonical(self.d, a));
        self.d.inexact_if(odd, Inexact::Format, holds)
    }

    /// Returns the integer, and whether it fails to fit the result.
    fn truncate_to_integer(&mut self, a: &D::Bits, signed: bool) -> (D::Bits, D::Bool) {
        let (format, d, width) = (self.format, &mut *self.d, self.operation.result.width());
        let power = width - u32::from(signed);
        let above = d.constant(format.at_least(power, false));
        let below = d.constant(format.at_least(if signed { power } else { 0 }, signed));
        let (negative, magnitude) = (format.is_negative(d, a), format.magnitude(d, a));
        let limit = d.ite(&negative, &below, &above);
        let fits = d.compare(Comparison::Ult, &magnitude, &limit);
        (d.float(FloatOp::ToInt { signed, width }, self.kind, &[a]), d.not(&fits))
    }

    fn saturate_to_integer(&mut self, a: &D::Bits, signed: bool) -> D::Bits {
        let (bits, unfit) = self.truncate_to_integer(a, signed);
        let nan = self.is(a, FloatClasses::NAN);
        let (d, width) = (&mut *self.d, self.operation.result.width());
        let least = if signed { ApInt::signed_min(width) } else { ApInt::zero(width) };
        let (greatest, least) = (d.constant(!&least), d.constant(least));
        let (negative, zero) = (self.format.is_negative(d, a), d.number(width, 0));
        let limit = d.ite(&negative, &least, &greatest);
        let limit = d.ite(&nan, &zero, &limit);
        d.ite(&unfit, &limit, &bits)
    }

    fn round_to_integer(&mut self, rounding: Rounding, a: &D::Bits) -> D::Bits {
        let rounded = self.d.float(FloatOp::RoundToIntegral(rounding), self.kind, &[a]);
        let (bits, unfit) = self.truncate_to_integer(&rounded, true);
        self.d.replace_if(&unfit, bits, |d, bits| d.choose(d.width(bits), Choice::Unspecified))
    }

    /// Returns the fraction and the exponent.
    pub fn frexp(mut self, a: &D::Bits) -> [D::Bits; 2] {
        let a = &self.read(a);
        let (zero, subnormal) =
            (self.is(a, FloatClasses::ZERO), self.is(a, FloatClasses::SUBNORMAL));
        let nan = self.is(a, FloatClasses::NAN);
        let special = self.is(a, FloatClasses::NAN | FloatClasses::INFINITE);
        let (format, d) = (self.format, &mut *self.d);
        let magnitude = format.magnitude(d, a);
        let fraction = d.extract(&magnitude, 0, format.fraction);
        let biased = d.extract(&magnitude, format.fraction, format.exponent);

        let zeros = d.unary(UnaryOp::Ctlz, &fraction);
        let aligned = d.binary(BitsOp::Shl, &fraction, &zeros);
        let aligned = d.binary(BitsOp::Add, &aligned, &aligned);
        let fraction = d.ite(&subnormal, &aligned, &fraction);
        let half = d.number(format.exponent, (format.bias() - 1).into());
        let (negative, scaled) = (format.is_negative(d, a), d.concat(&half, &fraction));
        let scaled = format.compose(d, &negative, &scaled);
        let unscaled = d.or(&zero, &special);
        let number = d.ite(&unscaled, a, &scaled);

        let (zeros, biased) = (d.resize(&zeros, 32, false), d.resize(&biased, 32, false));
        let deficit = d.unary(UnaryOp::Neg, &zeros);
        let biased = d.ite(&subnormal, &deficit, &biased);
        let exponent =
            d.with_constant(BitsOp::Sub, &biased, ApInt::from_u64(32, (format.bias() - 1).into()));
        let width = self.operation.result.width();
        let (exponent, none) = (d.resize(&exponent, width, true), d.number(width, 0));
        let exponent = d.ite(&zero, &none, &exponent);
        let exponent =
            d.replace_if(&special, exponent, |d, _| d.choose(width, Choice::Unspecified));

        [self.nan_if(&nan, number, &[a]), exponent]
    }
}
