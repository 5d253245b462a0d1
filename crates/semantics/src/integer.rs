//! Operations on integers and addresses.

use theriac_base::{ApInt, Flags, IntPredicate, Op};

use crate::{
    BitsOp, Choice, Domain, DomainExt, FlagSet, Lane, LaneOf, Operation, Predicate, Ub, UnaryOp,
    Wrapping,
};

/// Evaluates an integer operation. `poison` starts as the poison of the operands.
pub(crate) fn eval<D: Domain>(
    d: &mut D,
    operation: &Operation,
    flags: &FlagSet<D::Bool>,
    operands: &[LaneOf<D>],
    mut poison: D::Bool,
) -> LaneOf<D> {
    let a = &operands[0].bits;
    let bits = match operands {
        [_] => unary(d, operation, flags, a, &mut poison),
        [_, b] => binary(d, operation, flags, a, &b.bits, &mut poison),
        [_, b, c] if matches!(operation.op, Op::Fshl | Op::Fshr) => {
            funnel_shift(d, operation.op, a, &b.bits, &c.bits)
        }
        [_, b, scale] => fixed_point_product(d, operation.op, a, &b.bits, &scale.bits, &poison),
        _ => unreachable!("no integer operation has {} operands", operands.len()),
    };
    Lane::new(bits, poison)
}

fn unary<D: Domain>(
    d: &mut D,
    operation: &Operation,
    flags: &FlagSet<D::Bool>,
    a: &D::Bits,
    poison: &mut D::Bool,
) -> D::Bits {
    let width = operation.result.width();
    match operation.op {
        Op::Trunc => {
            flags
                .poison_if_violated(d, Flags::NUW, poison, |d| d.truncation_loses(a, width, false));
            flags.poison_if_violated(d, Flags::NSW, poison, |d| d.truncation_loses(a, width, true));
            d.resize(a, width, false)
        }
        Op::ZExt => {
            flags.poison_if_violated(d, Flags::NNEG, poison, |d| d.is_negative(a));
            d.resize(a, width, false)
        }
        Op::SExt => d.resize(a, width, true),
        Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr => d.resize(a, width, false),
        Op::Ctpop => d.unary(UnaryOp::Ctpop, a),
        Op::Bswap => d.unary(UnaryOp::Bswap, a),
        Op::BitReverse => d.unary(UnaryOp::BitReverse, a),
        op => unreachable!("{op:?} does not take one integer"),
    }
}

fn binary<D: Domain>(
    d: &mut D,
    operation: &Operation,
    flags: &FlagSet<D::Bool>,
    a: &D::Bits,
    b: &D::Bits,
    poison: &mut D::Bool,
) -> D::Bits {
    let op = operation.op;
    match op {
        Op::Add | Op::Sub | Op::Mul => {
            let (op, _) = wrapping(op);
            flags.poison_if_violated(d, Flags::NUW, poison, |d| d.overflows(op, false, a, b));
            flags.poison_if_violated(d, Flags::NSW, poison, |d| d.overflows(op, true, a, b));
            d.binary(op.into(), a, b)
        }
        Op::And => d.binary(BitsOp::And, a, b),
        Op::Xor => d.binary(BitsOp::Xor, a, b),
        Op::Or => {
            flags.poison_if_violated(d, Flags::DISJOINT, poison, |d| {
                let common = d.binary(BitsOp::And, a, b);
                d.is_nonzero(&common)
            });
            d.binary(BitsOp::Or, a, b)
        }
        Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat => {
            shift(d, op, flags, a, b, poison)
        }
        Op::ICmp => {
            let Predicate::Int(predicate) = operation.predicate else {
                unreachable!("icmp needs an integer predicate")
            };
            flags.poison_if_violated(d, Flags::SAMESIGN, poison, |d| {
                let (a, b) = (d.is_negative(a), d.is_negative(b));
                d.exactly_one(&a, &b)
            });
            let holds = d.icmp(predicate, a, b);
            d.to_bit(&holds)
        }
        Op::Abs | Op::Ctlz | Op::Cttz => with_poison_case(d, op, a, b, poison),
        Op::UMin => first_if(d, IntPredicate::Ult, a, b),
        Op::UMax => first_if(d, IntPredicate::Ugt, a, b),
        Op::SMin => first_if(d, IntPredicate::Slt, a, b),
        Op::SMax => first_if(d, IntPredicate::Sgt, a, b),
        Op::UCmp => three_way(d, IntPredicate::Ult, a, b, operation.result.width()),
        Op::SCmp => three_way(d, IntPredicate::Slt, a, b, operation.result.width()),
        Op::UAddSat | Op::SAddSat | Op::USubSat | Op::SSubSat => saturating(d, op, a, b),
        Op::Clmul => carryless_product(d, a, b),
        Op::PtrMask => {
            // Bits beyond the index width are kept.
            let cleared = d.unary(UnaryOp::Not, b);
            let cleared = d.resize(&cleared, d.width(a), false);
            let mask = d.unary(UnaryOp::Not, &cleared);
            d.binary(BitsOp::And, a, &mask)
        }
        _ => unreachable!("{op:?} does not take two integers"),
    }
}

/// Returns the arithmetic behind an operation, and whether it is signed.
fn wrapping(op: Op) -> (Wrapping, bool) {
    match op {
        Op::Add | Op::UAddSat | Op::UAddWithOverflow => (Wrapping::Add, false),
        Op::Sub | Op::USubSat | Op::USubWithOverflow => (Wrapping::Sub, false),
        Op::Mul | Op::UMulWithOverflow => (Wrapping::Mul, false),
        Op::SAddSat | Op::SAddWithOverflow => (Wrapping::Add, true),
        Op::SSubSat | Op::SSubWithOverflow => (Wrapping::Sub, true),
        Op::SMulWithOverflow => (Wrapping::Mul, true),
        _ => unreachable!("{op:?} cannot overflow"),
    }
}

pub(crate) fn with_overflow<D: Domain>(
    d: &mut D,
    op: Op,
    a: &D::Bits,
    b: &D::Bits,
) -> [D::Bits; 2] {
    let (op, signed) = wrapping(op);
    let overflows = d.overflows(op, signed, a, b);
    [d.binary(op.into(), a, b), d.to_bit(&overflows)]
}

pub(crate) fn divide<D: Domain>(
    d: &mut D,
    op: Op,
    flags: &FlagSet<D::Bool>,
    operands: &[LaneOf<D>],
) -> LaneOf<D> {
    let (a, b) = (&operands[0], &operands[1]);
    d.undefined_if(b.poison.clone(), Ub::DivisionByPoison);
    let by_zero = d.is_zero(&b.bits);
    d.undefined_if(by_zero, Ub::DivisionByZero);
    let signed = matches!(op, Op::SDiv | Op::SRem);
    if signed {
        // A poison dividend could be refined to the least value.
        let width = d.width(&a.bits);
        let least = d.equals_constant(&a.bits, ApInt::signed_min(width));
        let least = d.or(&least, &a.poison);
        let minus_one = d.equals_constant(&b.bits, ApInt::all_ones(width));
        let overflows = d.and(&least, &minus_one);
        d.undefined_if(overflows, Ub::DivisionOverflow);
    }
    let (quotient, remainder) =
        if signed { (BitsOp::SDiv, BitsOp::SRem) } else { (BitsOp::UDiv, BitsOp::URem) };
    let mut poison = d.any_poison(operands);
    flags.poison_if_violated(d, Flags::EXACT, &mut poison, |d| {
        let rest = d.binary(remainder, &a.bits, &b.bits);
        d.is_nonzero(&rest)
    });
    let wanted = if matches!(op, Op::UDiv | Op::SDiv) { quotient } else { remainder };
    Lane::new(d.binary(wanted, &a.bits, &b.bits), poison)
}

fn shift<D: Domain>(
    d: &mut D,
    op: Op,
    flags: &FlagSet<D::Bool>,
    a: &D::Bits,
    amount: &D::Bits,
    poison: &mut D::Bool,
) -> D::Bits {
    let width = d.width(a);
    let in_range = d.is_below(amount, width.into());
    let too_far = d.not(&in_range);
    *poison = d.or(poison, &too_far);
    let forth = match op {
        Op::LShr => BitsOp::LShr,
        Op::AShr => BitsOp::AShr,
        _ => BitsOp::Shl,
    };
    let shifted = d.binary(forth, a, amount);
    let loses = |d: &mut D, back| {
        let restored = d.binary(back, &shifted, amount);
        d.differ(&restored, a)
    };
    match op {
        Op::Shl => {
            flags.poison_if_violated(d, Flags::NUW, poison, |d| loses(d, BitsOp::LShr));
            flags.poison_if_violated(d, Flags::NSW, poison, |d| loses(d, BitsOp::AShr));
        }
        Op::UShlSat => {
            let (overflows, limit) = (loses(d, BitsOp::LShr), d.constant(ApInt::all_ones(width)));
            return d.ite(&overflows, &limit, &shifted);
        }
        Op::SShlSat => {
            let (overflows, limit) = (loses(d, BitsOp::AShr), signed_limit(d, a, width));
            return d.ite(&overflows, &limit, &shifted);
        }
        _ => flags.poison_if_violated(d, Flags::EXACT, poison, |d| loses(d, BitsOp::Shl)),
    }
    shifted
}

/// Returns the signed extreme of `width` bits that has the sign of `a`.
fn signed_limit<D: Domain>(d: &mut D, a: &D::Bits, width: u32) -> D::Bits {
    let negative = d.is_negative(a);
    let least = d.constant(ApInt::signed_min(width));
    let greatest = d.constant(ApInt::signed_max(width));
    d.ite(&negative, &least, &greatest)
}

/// Evaluates `abs`, `ctlz` or `cttz`, whose second argument makes one input poison.
fn with_poison_case<D: Domain>(
    d: &mut D,
    op: Op,
    a: &D::Bits,
    enabled: &D::Bits,
    poison: &mut D::Bool,
) -> D::Bits {
    let width = d.width(a);
    let case = if op == Op::Abs { ApInt::signed_min(width) } else { ApInt::zero(width) };
    let (enabled, met) = (d.is_set(enabled), d.equals_constant(a, case));
    let violated = d.and(&enabled, &met);
    *poison = d.or(poison, &violated);
    match op {
        Op::Ctlz => d.unary(UnaryOp::Ctlz, a),
        Op::Cttz => d.unary(UnaryOp::Cttz, a),
        _ => {
            let (negative, negated) = (d.is_negative(a), d.unary(UnaryOp::Neg, a));
            d.ite(&negative, &negated, a)
        }
    }
}

fn first_if<D: Domain>(d: &mut D, predicate: IntPredicate, a: &D::Bits, b: &D::Bits) -> D::Bits {
    let holds = d.icmp(predicate, a, b);
    d.ite(&holds, a, b)
}

fn three_way<D: Domain>(
    d: &mut D,
    less: IntPredicate,
    a: &D::Bits,
    b: &D::Bits,
    width: u32,
) -> D::Bits {
    let (below, above) = (d.icmp(less, a, b), d.icmp(less, b, a));
    let (one, zero) = (d.number(width, 1), d.number(width, 0));
    let (minus_one, rest) = (d.constant(ApInt::all_ones(width)), d.ite(&above, &one, &zero));
    d.ite(&below, &minus_one, &rest)
}

fn saturating<D: Domain>(d: &mut D, op: Op, a: &D::Bits, b: &D::Bits) -> D::Bits {
    let width = d.width(a);
    let limit = match op {
        Op::UAddSat => d.constant(ApInt::all_ones(width)),
        Op::USubSat => d.number(width, 0),
        _ => signed_limit(d, a, width),
    };
    let (op, signed) = wrapping(op);
    let (overflows, wrapped) = (d.overflows(op, signed, a, b), d.binary(op.into(), a, b));
    d.ite(&overflows, &limit, &wrapped)
}

fn carryless_product<D: Domain>(d: &mut D, a: &D::Bits, b: &D::Bits) -> D::Bits {
    let width = d.width(a);
    let zero = d.number(width, 0);
    (0..width).fold(zero.clone(), |product, position| {
        let bit = d.extract(b, position, 1);
        let set = d.is_set(&bit);
        let shifted = d.with_constant(BitsOp::Shl, a, ApInt::from_u64(width, position.into()));
        let term = d.ite(&set, &shifted, &zero);
        d.binary(BitsOp::Xor, &product, &term)
    })
}

fn funnel_shift<D: Domain>(
    d: &mut D,
    op: Op,
    high: &D::Bits,
    low: &D::Bits,
    amount: &D::Bits,
) -> D::Bits {
    let width = d.width(high);
    if width == 1 {
        return if op == Op::Fshl { high.clone() } else { low.clone() };
    }
    let whole = d.number(width, width.into());
    let amount = d.binary(BitsOp::URem, amount, &whole);
    let rest = d.binary(BitsOp::Sub, &whole, &amount);
    let (unshifted, left, right) =
        if op == Op::Fshl { (high, &amount, &rest) } else { (low, &rest, &amount) };
    let (upper, lower) = (d.binary(BitsOp::Shl, high, left), d.binary(BitsOp::LShr, low, right));
    let (none, joined) = (d.is_zero(&amount), d.binary(BitsOp::Or, &upper, &lower));
    d.ite(&none, unshifted, &joined)
}

fn fixed_point_product<D: Domain>(
    d: &mut D,
    op: Op,
    a: &D::Bits,
    b: &D::Bits,
    scale: &D::Bits,
    poison: &D::Bool,
) -> D::Bits {
    let signed = matches!(op, Op::SMulFix | Op::SMulFixSat);
    let width = d.width(a);
    let wide = 2 * width;
    let (a, b) = (d.extend(a, wide, signed), d.extend(b, wide, signed));
    let (product, scale) = (d.binary(BitsOp::Mul, &a, &b), d.resize(scale, wide, false));
    let down = d.binary(if signed { BitsOp::AShr } else { BitsOp::LShr }, &product, &scale);
    let restored = d.binary(BitsOp::Shl, &down, &scale);
    let rounds = d.differ(&restored, &product);
    let rounded = d.replace_if(&rounds, down, |d, down| {
        let up = d.with_constant(BitsOp::Add, down, ApInt::from_u64(wide, 1));
        d.pick(&[down.clone(), up], Choice::Rounding)
    });
    let overflows = d.truncation_loses(&rounded, width, signed);
    let result = d.extract(&rounded, 0, width);
    let limit = match op {
        Op::SMulFixSat => signed_limit(d, &rounded, width),
        Op::UMulFixSat => d.constant(ApInt::all_ones(width)),
        _ => {
            let overflows = d.unless(&overflows, poison);
            d.undefined_if(overflows, Ub::FixedPointOverflow);
            return result;
        }
    };
    d.ite(&overflows, &limit, &result)
}
