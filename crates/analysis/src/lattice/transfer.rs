//! The fact about an instruction's result, from the facts about its operands.

use super::Lattice;
use crate::{KnownBits, MAX_WIDTH, Query, Range, fold_constant, low_mask};
use smallvec::SmallVec;
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Type, Value, View};

/// How many `insertvalue`s are searched for a field.
const MAX_INSERTIONS: usize = 8;

/// Returns the arithmetic that a `with.overflow` intrinsic does, and whether it is signed.
pub fn overflow_operation(op: Op) -> Option<(Op, bool)> {
    match op {
        Op::UAddWithOverflow => Some((Op::Add, false)),
        Op::SAddWithOverflow => Some((Op::Add, true)),
        Op::USubWithOverflow => Some((Op::Sub, false)),
        Op::SSubWithOverflow => Some((Op::Sub, true)),
        Op::UMulWithOverflow => Some((Op::Mul, false)),
        Op::SMulWithOverflow => Some((Op::Mul, true)),
        _ => None,
    }
}

/// Returns what was put in a field of an aggregate. `index` is an operand of an `extractvalue`.
#[doc(alias = "FindInsertedValue")]
pub fn inserted_field(view: View, mut aggregate: Value, index: Value) -> Option<Value> {
    for _ in 0..MAX_INSERTIONS {
        match view.matches(aggregate, Op::InsertValue) {
            Some([_, field, place]) if place == index => return Some(field),
            Some([older, ..]) => aggregate = older,
            None => break,
        }
    }
    aggregate.is_constant().then(|| view.cx.element(aggregate, view.cx.unsigned_value(index)?))?
}

impl Lattice {
    /// Returns what is known of a value without a look at its operands: from its attributes, its
    /// metadata or its kind.
    pub fn of_annotations(view: View, value: Value) -> Lattice {
        if !value.is_local() {
            return Lattice::of_constant(view, value);
        }
        let (query, ty) = (Query::new(view), view.local_type(value));
        let fact = match (view.op(value), view.cx.scalar_width(ty)) {
            (_, None) if ty.is_pointer() && query.shallow().is_non_zero(value) => {
                Some(Lattice::NON_NULL)
            }
            (_, None) => None,
            (_, Some(width)) if width > MAX_WIDTH => None,
            (Op::VScale, _) => Some(query.range(value).into()),
            _ => query.annotated_ranges(value, |range| range, Range::union).map(Lattice::from),
        };
        fact.unwrap_or(Lattice::OVERDEFINED)
    }

    /// Returns the fact about a pure instruction, given those about its operands. Nothing is said
    /// of a `freeze`, since a fact does not rule out poison.
    pub fn transfer(view: View, inst: Value, of: &mut dyn FnMut(Value) -> Lattice) -> Lattice {
        let (op, operands) = (view.op(inst), view.operands(inst));
        match (op, operands) {
            (Op::Select, &[condition, if_true, if_false]) => {
                return select(view, condition, [if_true, if_false], of);
            }
            (Op::ExtractValue, &[aggregate, index]) => {
                if overflow_operation(view.op(aggregate)).is_some() {
                    let field = usize::from(!view.cx.is_zero(index));
                    return Lattice::of_overflow_fields(view, aggregate, of)[field];
                }
                if let Some(field) = inserted_field(view, aggregate, index) {
                    return of(field);
                }
            }
            (Op::VScale, _) => return Lattice::of_annotations(view, inst),
            _ if !op.is_pure() || op == Op::Freeze || view.is_strict(op) => {
                return Lattice::OVERDEFINED;
            }
            _ if op.is_intrinsic() && view.has_bundles(inst) => return Lattice::OVERDEFINED,
            _ => {}
        }
        let facts: SmallVec<[Lattice; 3]> = operands.iter().map(|&operand| of(operand)).collect();
        let keeps_some_lanes = matches!(
            op,
            Op::InsertElement | Op::ShuffleVector | Op::InsertValue | Op::VectorInsert
        );
        let propagates_poison = !keeps_some_lanes && (!op.is_intrinsic() || Range::understands(op));
        if propagates_poison && facts.iter().any(|fact| fact.is_unknown()) {
            return Lattice::UNKNOWN;
        }
        let mut result = folded(view, inst, &facts).unwrap_or_else(|| computed(view, inst, &facts));
        if op.is_intrinsic() {
            result = result.meet(view, Lattice::of_annotations(view, inst));
        }
        result.or_undef(facts.iter().any(|fact| fact.may_be_undef))
    }

    /// Returns the facts about the result and the flag of a `with.overflow` intrinsic.
    pub fn of_overflow_fields(
        view: View,
        inst: Value,
        of: &mut dyn FnMut(Value) -> Lattice,
    ) -> [Lattice; 2] {
        let (op, signed) = overflow_operation(view.op(inst)).expect("an overflow intrinsic");
        let facts = [0, 1].map(|index| of(view.operand(inst, index)));
        let width = view.cx.scalar_width(view.ty(view.operand(inst, 0))).unwrap_or(u32::MAX);
        if facts.iter().any(|fact| fact.is_unknown()) {
            return [Lattice::UNKNOWN; 2];
        }
        if width > MAX_WIDTH {
            return [Lattice::OVERDEFINED; 2];
        }
        let [a, b] = facts.map(|fact| fact.range(view.cx, width));
        let result = match (op, a.value(), b.value()) {
            (Op::Mul, Some(a), Some(b)) => Range::single(width, a.wrapping_mul(b)),
            _ => Range::transfer(op, Flags::NONE, width, &[a, b]),
        };
        let flag = Range::overflows(op, signed, a, b).map_or(Lattice::OVERDEFINED, Lattice::from);
        [result.into(), flag].map(|fact| fact.or_undef(facts.iter().any(|fact| fact.may_be_undef)))
    }
}

fn select(
    view: View,
    condition: Value,
    arms: [Value; 2],
    of: &mut dyn FnMut(Value) -> Lattice,
) -> Lattice {
    let chooser = of(condition);
    if let Some(holds) = chooser.number() {
        return of(arms[usize::from(holds == 0)]).or_undef(chooser.may_be_undef);
    }
    if chooser.is_unknown() {
        return Lattice::UNKNOWN;
    }
    let mut arm = |arm: Value, holds: bool| {
        let mut is_narrowed = false;
        let mut narrowed = |value: Value| {
            let fact = of(value);
            if !value.is_local() || view.has_one_use(value) {
                return fact;
            }
            let tested = Lattice::of_condition(view, value, condition, holds, of);
            is_narrowed |= !tested.is_overdefined();
            fact.meet(view, tested)
        };
        let mut fact = narrowed(arm);
        // This bounds a clamped sum and an absolute value.
        let is_compared =
            |operand: &Value| operand.is_local() && view.operands(condition).contains(operand);
        if matches!(view.op(arm), Op::Add | Op::Sub) && view.operands(arm).iter().any(is_compared) {
            fact = fact.meet(view, Lattice::transfer(view, arm, &mut narrowed));
        }
        // The condition and the arm are separate uses, which may see an undef differently.
        match is_narrowed && !Query::new(view).is_not_undef(condition) {
            true if fact.is_unknown() => of(arm),
            may_differ => fact.or_undef(may_differ),
        }
    };
    let first = arm(arms[0], true);
    if first.is_overdefined() { first } else { first.join(view, arm(arms[1], false)) }
}

/// Folds an operation whose operands are all constants. Arithmetic that violates a flag wraps.
fn folded(view: View, inst: Value, facts: &[Lattice]) -> Option<Lattice> {
    let op = view.op(inst);
    let is_compared_as_range = op == Op::ICmp && facts.iter().all(|fact| fact.number().is_some());
    if is_compared_as_range || !facts.iter().all(|fact| fact.is_constant() || fact.is_empty()) {
        return None;
    }
    let constants = facts.iter().zip(view.operands(inst));
    let constants: SmallVec<[Value; 4]> = constants
        .map(|(fact, &operand)| fact.constant(view.cx, view.ty(operand)))
        .collect::<Option<_>>()?;
    let flags = view.flags(inst).when(op == Op::GetElementPtr);
    let result = fold_constant(view, op, view.ty(inst), flags, view.detail(inst), &constants)?;
    Some(Lattice::of_constant(view, result))
}

fn computed(view: View, inst: Value, facts: &[Lattice]) -> Lattice {
    let (cx, op, flags, ty) = (view.cx, view.op(inst), view.flags(inst), view.ty(inst));
    let operand_type = |index| view.ty(view.operand(inst, index));
    let compare = |predicate| facts[0].compare(view, operand_type(0), predicate, facts[1]);
    if let Some(predicate) = view.int_predicate(inst) {
        let with_other_sign = || compare(predicate.flipped_signedness());
        let outcome = compare(predicate)
            .or_else(|| flags.contains(Flags::SAMESIGN).then(with_other_sign).flatten());
        return outcome.map_or(Lattice::OVERDEFINED, Lattice::from);
    }
    if op == Op::GetElementPtr {
        return offset_pointer(view, ty, flags, facts[0]);
    }
    if op == Op::PtrToInt {
        return address(view, operand_type(0), ty, facts[0]).unwrap_or(Lattice::OVERDEFINED);
    }
    let width = cx.scalar_width(ty).filter(|&width| width <= MAX_WIDTH);
    let Some(width) = width.filter(|_| op == Op::Xor || Range::understands(op)) else {
        return Lattice::OVERDEFINED;
    };
    let range = |index: usize| {
        facts[index].range(cx, cx.scalar_width(operand_type(index)).expect("an integer"))
    };
    let (a, b) = (range(0), range(facts.len().min(2) - 1));
    match op {
        Op::UCmp | Op::SCmp => {
            let less = if op == Op::UCmp { IntPredicate::Ult } else { IntPredicate::Slt };
            let bound = |predicate: IntPredicate| match compare(predicate) {
                Some(false) if compare(IntPredicate::Eq) == Some(false) => -1,
                Some(false) => 0,
                _ => 1,
            };
            Range::signed(width, -bound(less), bound(less.swapped())).into()
        }
        Op::And | Op::Or | Op::Xor => bitwise(op, flags, a, b).into(),
        _ => Range::transfer(op, flags, width, &[a, b]).into(),
    }
}

/// rustc tells `Some(&x)` from `None` by comparing the address with zero.
fn address(view: View, from: Type, to: Type, pointer: Lattice) -> Option<Lattice> {
    let is_null = pointer.is_null(view)?;
    let has_all_bits = view.cx.size_in_bits(from) == view.cx.size_in_bits(to);
    (from == Type::PTR && to == view.cx.index_type(from) && has_all_bits).then_some(())?;
    let zero = Range::single(to.int_width().filter(|&width| width <= MAX_WIDTH)?, 0);
    Some(if is_null { zero } else { zero.complement() }.into())
}

fn offset_pointer(view: View, ty: Type, flags: Flags, base: Lattice) -> Lattice {
    let cannot_reach_null =
        flags.contains(Flags::NUW) || flags.contains(Flags::INBOUNDS) && !view.null_is_valid(ty);
    match ty.is_pointer() && cannot_reach_null && base.is_null(view) == Some(false) {
        true => Lattice::NON_NULL,
        false => Lattice::OVERDEFINED,
    }
}

fn bitwise(op: Op, flags: Flags, a: Range, b: Range) -> Range {
    let width = a.width();
    if a.is_full() && b.is_full() {
        return a;
    }
    if op == Op::Xor && b.value() == Some(low_mask(width)) {
        return Range::transfer(Op::Sub, Flags::NONE, width, &[b, a]);
    }
    let (x, y) = (a.known_bits(), b.known_bits());
    let (zero, one) = match op {
        Op::And => (x.zero | y.zero, x.one & y.one),
        Op::Or => (x.zero & y.zero, x.one | y.one),
        _ => (x.zero & y.zero | x.one & y.one, x.zero & y.one | x.one & y.zero),
    };
    let of_bits = Range::from_known_bits(KnownBits::new(width, zero, one), false);
    of_bits.intersect(Range::transfer(op, flags, width, &[a, b]))
}
