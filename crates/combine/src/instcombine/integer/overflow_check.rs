//! Turns an overflow check that is made in a wider type into an overflow intrinsic, where the low
//! bits of the wide result have uses too.

use smallvec::SmallVec;
use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{Type, Value, View};

use crate::instcombine::Combiner;

const MAX_USERS: usize = 8;

/// A comparison that tells whether `wide` fits in `width` bits.
struct Check {
    intrinsic: Op,
    extension: Op,
    wide: Value,
    /// The user of `wide` that is part of the check.
    tester: Value,
    sources: [Value; 2],
    width: u32,
    holds_on_overflow: bool,
}

fn find_check(view: View, inst: Value) -> Option<Check> {
    let (cx, [tested, bound]) = (view.cx, view.matches(inst, Op::ICmp)?);
    let (intrinsic, extension, wide, tester) = match view.op(tested) {
        Op::Mul => (Op::UMulWithOverflow, Op::ZExt, tested, inst),
        Op::Add if view.op(view.operand(tested, 0)) == Op::Add && view.has_one_use(tested) => {
            (Op::SAddWithOverflow, Op::SExt, view.operand(tested, 0), tested)
        }
        _ => return None,
    };
    let source = |index| view.matches(view.operand(wide, index), extension).map(|[source]| source);
    let (sources, bound) = ([source(0)?, source(1)?], cx.splat_int(bound)?);
    let widths = [view.ty(sources[0]).int_width()?, view.ty(sources[1]).int_width()?];
    let (width, predicate) = (widths[0].max(widths[1]), view.int_predicate(inst)?);
    let power = |exponent| ApInt::from_u64(bound.width(), 1).shl(exponent);
    let holds_on_overflow = if extension == Op::ZExt {
        let is_exact =
            widths[0] + widths[1] <= bound.width() || view.flags(wide).contains(Flags::NUW);
        match predicate {
            IntPredicate::Ugt if is_exact && bound.incremented() == power(width) => true,
            IntPredicate::Ult if is_exact && bound == power(width) => false,
            _ => return None,
        }
    } else {
        // Less half the range, the sums that fit are the highest unsigned values.
        let is_check = predicate == IntPredicate::Ult
            && bound.width() > width + 1
            && bound == -power(width)
            && cx.splat_int(view.operand(tested, 1))? == -power(width - 1);
        is_check.then_some(true)?
    };
    Some(Check { intrinsic, extension, wide, tester, sources, width, holds_on_overflow })
}

/// `zext(a) * zext(b) >u max -> umul.with.overflow(a, b)`, and likewise for signed sums.
pub(crate) fn narrow(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, cx) = (c.view(), c.cx);
    let check = find_check(view, inst)?;
    let others = view.users(check.wide).filter(|&user| user != check.tester);
    let others: SmallVec<[Value; MAX_USERS]> = others.take(MAX_USERS).collect();
    let reads_low_bits = |&user: &Value| match view.op(user) {
        Op::Trunc => view.ty(user).int_width() <= Some(check.width),
        Op::And => cx
            .splat_int(view.operand(user, 1))
            .is_some_and(|mask| mask.active_bits() <= check.width),
        _ => false,
    };
    if others.len() == MAX_USERS || !others.iter().all(reads_low_bits) {
        return None;
    }
    let (ty, wide_type) = (Type::int(check.width), view.ty(check.wide));
    let field = |c: &mut Combiner, pair, ty, index| {
        c.op(Op::ExtractValue, ty, Flags::NONE, &[pair, cx.small_int(Type::I32, index)])
    };
    let pair = c.at(check.wide, |c| {
        let operands = check.sources.map(|source| c.resize(check.extension, source, ty));
        c.op(check.intrinsic, cx.struct_type(&[ty, Type::I1]), Flags::NONE, &operands)
    });
    if !others.is_empty() {
        let low_bits = c.at(check.wide, |c| {
            let value = field(c, pair, ty, 0);
            c.resize(Op::ZExt, value, wide_type)
        });
        for user in others {
            c.editor.set_flags(user, Flags::NONE);
            c.editor.set_operand(user, 0, low_bits);
        }
    }
    let overflow = field(c, pair, Type::I1, 1);
    Some(if check.holds_on_overflow { overflow } else { c.not(overflow) })
}
