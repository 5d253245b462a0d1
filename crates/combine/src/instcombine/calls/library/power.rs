//! Simplifies `pow`, `powi` and `exp2`, as library calls and as intrinsics.

use theriac_analysis::{class, fold_constant};
use theriac_base::{Flags, Float, FloatKind, Op};
use theriac_ir::{Detail, Type, Value};

use super::Call;
use super::math::{library_call, name_for};

struct Power<'p, 'k, 'c, 'a> {
    call: &'p mut Call<'k, 'c, 'a>,
    kind: FloatKind,
    flags: Flags,
    /// Whether the call may set `errno`. Its replacement must then do so for the same arguments.
    may_fail: bool,
}

pub(super) fn simplify(call: &mut Call, op: Op, may_fail: bool) -> Option<Value> {
    let (kind, flags) =
        (call.c.cx.scalar_type(call.ty).float_kind()?, call.c.editor.flags(call.inst));
    let ([x], y) = (call.first()?, call.arguments.get(1).copied());
    let mut power = Power { call, kind, flags, may_fail };
    match op {
        Op::Exp2 => power.two_to_integer(x),
        Op::Powi => power.small_exponent(x, y?),
        _ => {
            let y = y?;
            power
                .small_exponent(x, y)
                .or_else(|| power.exact_base(x, y))
                .or_else(|| power.root(x, y))
                .or_else(|| power.integer_exponent(x, y))
                .or_else(|| power.any_base(x, y))
        }
    }
}

impl Power<'_, '_, '_, '_> {
    fn number(&self, value: Value) -> Option<f64> {
        let cx = self.call.c.cx;
        match cx.float_bits(cx.splat_value(value)?) {
            Some(bits) => Some(Float::from_apint(self.kind, bits))
                .filter(|float| float.convert_exactly(FloatKind::Double).is_some())
                .map(Float::to_f64),
            None => Some(cx.splat_int(value)?.to_i64()? as f64),
        }
    }

    fn constant(&self, value: f64) -> Value {
        self.call.c.cx.float(self.call.ty, Float::from_f64(self.kind, value).to_apint())
    }

    /// Whether the library has this function, which its intrinsic is lowered to as well.
    fn has(&self, stem: &str, more_params: &[Type]) -> bool {
        let lane = self.call.c.cx.scalar_type(self.call.ty);
        // The narrower formats are computed as `float`.
        let ty = if self.kind.bits() < 32 { Type::float(FloatKind::Float) } else { lane };
        let params = [&[ty], more_params].concat();
        name_for(stem, ty).is_some_and(|name| {
            if self.may_fail {
                self.call.can_call(&name, ty, &params)
            } else {
                self.call.c.view().may_introduce_call_to(&name)
            }
        })
    }

    fn apply(&mut self, op: Op, stem: &str, flags: Flags, operands: &[Value]) -> Option<Value> {
        if self.may_fail {
            library_call(self.call, stem, flags, operands)
        } else {
            Some(self.call.operation(op, flags, operands))
        }
    }

    fn small_exponent(&mut self, x: Value, y: Value) -> Option<Value> {
        let (one, flags) = (self.constant(1.0), self.flags);
        match self.number(y)? {
            0.0 => Some(one),
            1.0 => Some(x),
            _ if self.may_fail => None,
            2.0 if self.call.c.query().is_not_undef(x) => {
                Some(self.call.c.binary(Op::FMul, flags, x, x))
            }
            -1.0 => Some(self.call.c.binary(Op::FDiv, flags, one, x)),
            _ => None,
        }
    }

    /// `pow 4.0, y -> exp2 (y * 2.0)`, where the product is exact, and `pow 10.0, y -> exp10 y`.
    fn exact_base(&mut self, x: Value, y: Value) -> Option<Value> {
        let base = self.number(x)?;
        if base == 1.0 {
            return Some(x);
        }
        // The `exp10` of glibc rounds worse than its `pow`, and misses even 1000.
        if base == 10.0 && self.flags.contains(Flags::AFN) && self.has("exp10", &[]) {
            return self.apply(Op::Exp10, "exp10", self.flags, &[y]);
        }
        let (fraction, exponent) = Float::from_f64(FloatKind::Double, base).frexp();
        let factor = (fraction.to_f64() == 0.5).then(|| exponent - 1)?;
        let is_exact = factor.unsigned_abs().is_power_of_two();
        (is_exact || self.flags.contains(Flags::AFN)).then(|| self.scaled(y, factor.into()))?
    }

    /// `pow C, y -> exp2 (y * log2 C)`, under `afn`.
    fn any_base(&mut self, x: Value, y: Value) -> Option<Value> {
        self.number(x).filter(|base| base.is_finite() && *base > 0.0)?;
        self.flags.contains(Flags::AFN | Flags::NNAN).then_some(())?;
        let (view, ty) = (self.call.c.view(), self.call.ty);
        let factor = fold_constant(view, Op::Log2, ty, Flags::NONE, Detail::None, &[x])?;
        self.scaled(y, self.number(factor)?)
    }

    /// Builds `exp2 (y * factor)`.
    fn scaled(&mut self, y: Value, factor: f64) -> Option<Value> {
        // The product may overflow, and `exp2` reports no error for an infinity.
        let may_overflow = factor.abs() > 1.0;
        (self.has("exp2", &[]) && !(may_overflow && self.may_fail)).then_some(())?;
        let flags = self.flags - Flags::NINF.when(may_overflow);
        let product = self.call.c.binary(Op::FMul, flags, y, self.constant(factor));
        self.apply(Op::Exp2, "exp2", flags, &[product])
    }

    /// `pow x, 0.5 -> fabs (sqrt x)`, where `x` is not `-inf`, and likewise for `-0.5`.
    fn root(&mut self, x: Value, y: Value) -> Option<Value> {
        let flags = self.flags;
        let is_reciprocal = self.number(y).filter(|y| y.abs() == 0.5)? < 0.0;
        let may_round_twice = flags.intersects(Flags::AFN | Flags::REASSOC);
        let forbids_infinity = flags.contains(Flags::NINF) && !self.may_fail;
        let is_right = if is_reciprocal {
            may_round_twice && forbids_infinity
        } else {
            forbids_infinity || !self.call.c.query().float_classes(x).may_be(class::INFINITE)
        };
        is_right.then_some(())?;
        let mut root = self.apply(Op::Sqrt, "sqrt", flags, &[x])?;
        if !flags.contains(Flags::NSZ) {
            root = self.call.operation(Op::Fabs, flags, &[root]);
        }
        let one = self.constant(1.0);
        Some(if is_reciprocal { self.call.c.binary(Op::FDiv, flags, one, root) } else { root })
    }

    /// Builds the `int` that `value` was converted from.
    fn as_int(&mut self, value: Value, ty: Type) -> Option<Value> {
        let (cx, view) = (self.call.c.cx, self.call.c.view());
        let (extension, sign_bits) = match view.op(value) {
            Op::SIToFP => (Op::SExt, 0),
            Op::UIToFP => (Op::ZExt, u32::from(!view.flags(value).contains(Flags::NNEG))),
            _ => return None,
        };
        let count = view.operand(value, 0);
        (cx.scalar_width(view.ty(count))? + sign_bits <= cx.scalar_width(ty)?)
            .then(|| self.call.c.resize(extension, count, ty))
    }

    /// `pow x, (sitofp n) -> powi x, n`, under `afn`.
    fn integer_exponent(&mut self, x: Value, y: Value) -> Option<Value> {
        (self.flags.contains(Flags::AFN) && !self.may_fail).then_some(())?;
        let (cx, int) = (self.call.c.cx, self.call.int_type());
        let count = match self.number(y) {
            Some(y) => {
                let fits = y.fract() == 0.0 && y.abs() < f64::from(1u32 << (int.int_width()? - 1));
                fits.then(|| cx.small_int(int, y as i64))?
            }
            // `powi` takes one exponent for all lanes.
            None if self.call.ty.is_vector() => return None,
            None => self.as_int(y, int)?,
        };
        Some(self.call.operation(Op::Powi, self.flags, &[x, count]))
    }

    /// `exp2 (sitofp n) -> ldexp 1.0, n`. Where the conversion rounds, both overflow or both give
    /// zero.
    fn two_to_integer(&mut self, exponent: Value) -> Option<Value> {
        let int = self.call.int_type();
        let is_converted = matches!(self.call.c.editor.op(exponent), Op::SIToFP | Op::UIToFP);
        (is_converted && self.kind != FloatKind::PpcFp128 && self.has("ldexp", &[int]))
            .then_some(())?;
        let count = self.as_int(exponent, self.call.c.cx.with_scalar(self.call.ty, int))?;
        self.apply(Op::Ldexp, "ldexp", self.flags, &[self.constant(1.0), count])
    }
}
