//! Computes on integers where floats only hold whole numbers exactly.
//!
//! These are not rules, since the solver proves them only for narrow types. All rest on one fact:
//! a format of precision `p` holds every integer up to `2^p`.

use theriac_base::{Flags, Float, FloatKind, FloatPredicate, IntPredicate, Op};
use theriac_ir::{Type, Value, View};

use crate::instcombine::Combiner;

/// The least and the greatest value of a number.
type Bounds = (i128, i128);

/// An `sitofp` or a `uitofp`.
#[derive(Clone, Copy)]
struct Conversion {
    source: Value,
    is_signed: bool,
    kind: FloatKind,
}

impl Conversion {
    #[inline]
    fn of(view: View, value: Value) -> Option<Conversion> {
        let op = Some(view.op(value)).filter(|op| matches!(op, Op::SIToFP | Op::UIToFP))?;
        let kind = format_of(view, view.ty(value))?;
        Some(Conversion { source: view.operand(value, 0), is_signed: op == Op::SIToFP, kind })
    }

    fn extension(self) -> Op {
        if self.is_signed { Op::SExt } else { Op::ZExt }
    }

    fn bounds(self, c: &Combiner) -> Option<Bounds> {
        let width = c.cx.scalar_width(c.ty(self.source)).filter(|&width| width <= 64)?;
        let q = c.query();
        let (range, bits) = (q.range(self.source), q.known_bits(self.source));
        (!range.is_empty()).then_some(())?;
        Some(if self.is_signed {
            let limit = 1 << (width - q.sign_bits(self.source));
            let low = range.signed_min().max(bits.signed_min()).max(-limit);
            (low, range.signed_max().min(bits.signed_max()).min(limit - 1))
        } else {
            let high = range.unsigned_max().min(bits.unsigned_max());
            (range.unsigned_min().max(bits.one) as i128, high as i128)
        })
    }

    fn is_exact(self, c: &Combiner) -> bool {
        let view = c.view();
        // A float that was rounded towards zero has no more significant bits than it had before.
        let back = if self.is_signed { Op::FPToSI } else { Op::FPToUI };
        if let Some([float]) = view.matches(self.source, back)
            && format_of(view, view.ty(float)).is_some_and(|kind| {
                kind.precision() <= self.kind.precision()
                    && kind.max_exponent() <= self.kind.max_exponent()
            })
        {
            return true;
        }
        self.bounds(c).is_some_and(|(low, high)| {
            let zeros = c.query().known_bits(self.source).min_trailing_zeros().min(64);
            let is_finite = low.abs().max(high) < 1 << (self.kind.max_exponent().min(100) + 1);
            is_finite && holds(self.kind, (low >> zeros, high >> zeros))
        })
    }
}

fn format_of(view: View, ty: Type) -> Option<FloatKind> {
    view.cx.scalar_type(ty).float_kind().filter(|&kind| kind != FloatKind::PpcFp128)
}

fn holds(kind: FloatKind, (low, high): Bounds) -> bool {
    low.unsigned_abs().max(high.unsigned_abs()) <= 1 << kind.precision()
}

fn bounds_of_type(width: u32, is_signed: bool) -> Bounds {
    if is_signed { (-1 << (width - 1), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) }
}

/// `fptosi (sitofp x) -> x`, resized, where every result that is not poison was converted exactly.
pub(crate) fn round_trip(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, ty) = (c.view(), c.ty(inst));
    let conversion = Conversion::of(view, view.operand(inst, 0))?;
    (c.cx.scalar_width(ty)? <= conversion.kind.precision() || conversion.is_exact(c))
        .then_some(())?;
    // A negative number makes `fptoui` poison.
    let extension = if c.editor.op(inst) == Op::FPToSI { conversion.extension() } else { Op::ZExt };
    Some(c.resize(extension, conversion.source, ty))
}

/// `fpext (sitofp x) -> sitofp x`, and likewise `fptrunc`, where the first conversion is exact.
pub(crate) fn convert_once(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, ty) = (c.view(), c.ty(inst));
    let inner = view.operand(inst, 0);
    let conversion = Conversion::of(view, inner)?;
    let (op, flags) = (view.op(inner), view.flags(inner) & Flags::NNEG);
    format_of(view, ty)?;
    conversion.is_exact(c).then(|| c.op(op, ty, flags, &[conversion.source]))
}

/// `trunc (fptoui x) -> fptoui x`, where every finite `x` fits the narrow type.
pub(crate) fn narrow_result(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, ty) = (c.view(), c.ty(inst));
    let wide = view.operand(inst, 0);
    let op = Some(view.op(wide)).filter(|op| matches!(op, Op::FPToSI | Op::FPToUI))?;
    let x = view.operand(wide, 0);
    let needed = format_of(view, view.ty(x))?.max_exponent() + 1 + i32::from(op == Op::FPToSI);
    (view.has_one_use(wide) && c.cx.scalar_width(ty)? >= needed.cast_unsigned())
        .then(|| c.op(op, ty, Flags::NONE, &[x]))
}

/// The value of a constant that is a whole number other than `-0.0`.
fn whole_number(c: &Combiner, value: Value, kind: FloatKind) -> Option<i64> {
    let float = Float::from_apint(kind, c.cx.float_bits(c.cx.splat_value_allowing_poison(value)?)?);
    let number = float.to_int(64, true)?;
    (Float::from_int(kind, &number, true).bits() == float.bits()).then(|| number.to_i64())?
}

/// `fadd (sitofp x), (sitofp y) -> sitofp (add x, y)`, and likewise for `fsub` and `fmul`. With
/// exact operands, both sides round the true result once.
pub(crate) fn arithmetic(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let operands = [view.operand(inst, 0), view.operand(inst, 1)];
    let conversions = operands.map(|operand| Conversion::of(view, operand));
    let Conversion { source, kind, .. } = conversions[0].or(conversions[1])?;
    let int = view.ty(source);
    let fits = |index: usize| match conversions[index] {
        Some(conversion) => view.ty(conversion.source) == int,
        None => operands[index].is_constant(),
    };
    let frees_one = (0..2).any(|i| conversions[i].is_some() && view.has_one_use(operands[i]));
    (fits(0) && fits(1) && frees_one).then_some(())?;
    let side = |index: usize| match conversions[index] {
        Some(conversion) => {
            Some((conversion.source, conversion.bounds(c).filter(|&bounds| holds(kind, bounds))?))
        }
        None => whole_number(c, operands[index], kind)
            .map(|number| (cx.small_int(int, number), (number.into(), number.into()))),
    };
    let ((x, a), (y, b)) = (side(0)?, side(1)?);
    let (op, result) = match view.op(inst) {
        Op::FAdd => (Op::Add, (a.0 + b.0, a.1 + b.1)),
        Op::FSub => (Op::Sub, (a.0 - b.1, a.1 - b.0)),
        _ => {
            // Zero times a negative number is `-0.0`, which no integer converts to.
            let has_zero = |(low, high): Bounds| low <= 0 && high >= 0;
            (!(has_zero(a) && b.0 < 0 || has_zero(b) && a.0 < 0)).then_some(())?;
            let mut corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].into_iter();
            let bounds = corners.try_fold((i128::MAX, i128::MIN), |(low, high), (a, b)| {
                a.checked_mul(b).map(|product| (low.min(product), high.max(product)))
            });
            (Op::Mul, bounds?)
        }
    };
    let width = cx.scalar_width(int)?;
    let stays_within = |is_signed| {
        let (least, greatest) = bounds_of_type(width, is_signed);
        [a, b, result].iter().all(|&(low, high)| least <= low && high <= greatest)
    };
    let (convert, flags) = match (stays_within(false), stays_within(true)) {
        (true, is_signed) => (Op::UIToFP, Flags::NUW | Flags::NSW.when(is_signed)),
        (false, true) => (Op::SIToFP, Flags::NSW),
        (false, false) => return None,
    };
    let exact = c.binary(op, flags, x, y);
    Some(c.op(convert, ty, Flags::NONE, &[exact]))
}

/// `fcmp (sitofp x), C -> icmp x, C` for a small whole `C`, and a constant for a `C` beyond every
/// converted value. Rounding keeps the order, and moves no number onto or past a small one.
pub(crate) fn compare(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let conversion = Conversion::of(view, view.operand(inst, 0))?;
    let Conversion { source, is_signed, kind } = conversion;
    let number = i128::from(whole_number(c, view.operand(inst, 1), kind)?);
    let width = cx.scalar_width(view.ty(source)).filter(|&width| width <= 64)?;
    let (least, greatest) = bounds_of_type(width, is_signed);
    let outcomes = view.float_predicate(inst)?.outcomes() & !FloatPredicate::UNORDERED;
    // The greatest value may round up, by one.
    if number < least || number > greatest + 1 {
        (width.cast_signed() <= kind.max_exponent()).then_some(())?;
        let outcome = if number < least { FloatPredicate::GREATER } else { FloatPredicate::LESS };
        return Some(cx.splat(c.ty(inst), Value::bool(outcomes & outcome != 0)));
    }
    (number <= greatest && number.unsigned_abs() < 1 << kind.precision()).then_some(())?;
    let signed = match FloatPredicate::from_outcomes(outcomes) {
        FloatPredicate::Oeq => IntPredicate::Eq,
        FloatPredicate::One => IntPredicate::Ne,
        FloatPredicate::Ogt => IntPredicate::Sgt,
        FloatPredicate::Oge => IntPredicate::Sge,
        FloatPredicate::Olt => IntPredicate::Slt,
        FloatPredicate::Ole => IntPredicate::Sle,
        _ => return None,
    };
    let keeps_sign = is_signed || signed.is_equality();
    let predicate = if keeps_sign { signed } else { signed.flipped_signedness() };
    Some(c.icmp(predicate, source, cx.small_int(c.ty(source), number as i64)))
}
