//! Classes of floating-point values.

use super::Query;
use crate::{KnownFpClass, class, float_environment, operation_of};
use smallvec::SmallVec;
use theriac_base::{Flags, Float, FloatKind, FloatPredicate, Op};
use theriac_ir::{Attr, AttrKind, Detail, Value};
use theriac_semantics::DenormalMode;

impl Query<'_> {
    #[doc(alias = "computeKnownFPClass")]
    pub fn float_classes(self, value: Value) -> KnownFpClass {
        let view = self.view;
        let Some(kind) = view.cx.scalar_type(view.ty(value)).float_kind() else {
            return KnownFpClass::ANY;
        };
        if !value.is_local() {
            let of_lane = |lane| self.float(lane, kind).map_or(KnownFpClass::ANY, KnownFpClass::of);
            return self
                .constant_lanes(value)
                .map(of_lane)
                .fold(KnownFpClass::NONE, KnownFpClass::union);
        }
        let mut floats = self.classes_of_definition(value, kind).under(view.flags(value));
        if let Some(&Attr::Int(_, excluded)) = self.attribute(value, AttrKind::NoFPClass) {
            floats = floats.within(!(excluded as u16));
        }
        if self.has_context(value) {
            self.known_tests(value, |test, holds| {
                floats = floats.within(self.classes_from_test(value, kind, test, holds))
            });
        }
        floats
    }

    /// Returns the value of `fcmp predicate a, b` with these flags, if it is always the same.
    pub fn compare_floats(
        self,
        predicate: FloatPredicate,
        flags: Flags,
        a: Value,
        b: Value,
    ) -> Option<bool> {
        let kind = self.view.cx.scalar_type(self.view.ty(a)).float_kind()?;
        let classes = |value| self.float_classes(value).under(flags);
        let mut outcomes = classes(a).outcomes(classes(b), self.flushes(kind));
        if a == b && !self.flushes(kind) {
            outcomes &= FloatPredicate::EQUAL | FloatPredicate::UNORDERED;
        }
        [false, true].into_iter().find(|&holds| {
            outcomes & if holds { predicate.inverse() } else { predicate }.outcomes() == 0
        })
    }

    fn flushes(self, kind: FloatKind) -> bool {
        float_environment(self.view).denormals(kind).input != DenormalMode::Ieee
    }

    fn float(self, value: Value, kind: FloatKind) -> Option<Float> {
        let cx = self.view.cx;
        Some(Float::from_apint(kind, cx.float_bits(cx.splat_value_allowing_poison(value)?)?))
    }

    fn classes_of_definition(self, value: Value, kind: FloatKind) -> KnownFpClass {
        let view = self.view;
        let Some(deeper) = self.deeper() else { return KnownFpClass::ANY };
        let (op, operands) = (view.op(value), view.operands(value));
        let union = |all: KnownFpClass, next| {
            if all == KnownFpClass::ANY { None } else { Some(all.union(next)) }
        };
        match op {
            Op::Select => {
                let arm = |index: usize| {
                    let mut tested = class::ALL;
                    self.split(operands[0], index == 1, &mut |test, holds| {
                        tested &= self.classes_from_test(operands[index], kind, test, holds)
                    });
                    let is_usable = tested == class::ALL || deeper.reads_agree(operands[index]);
                    deeper.float_classes(operands[index]).within(if is_usable {
                        tested
                    } else {
                        class::ALL
                    })
                };
                arm(1).union(arm(2))
            }
            Op::Phi => self
                .incoming(value)
                .and_then(|incoming| {
                    incoming
                        .map(|(query, value, _)| query.float_classes(value))
                        .try_fold(KnownFpClass::NONE, union)
                })
                .unwrap_or(KnownFpClass::ANY),
            Op::Freeze if deeper.is_well_defined(operands[0]) => deeper.float_classes(operands[0]),
            Op::BitCast if self.width(operands[0]) == Some(kind.bits()) && kind.is_ieee() => {
                let bits = deeper.known_bits(operands[0]);
                let exponent = crate::low_mask(kind.exponent_bits()) << (kind.precision() - 1);
                let unless =
                    |condition: bool, classes: u16| if condition { !classes } else { class::ALL };
                let classes = unless(bits.zero & exponent != 0, class::NAN | class::INFINITE)
                    & unless(bits.one & exponent != 0, class::ZERO | class::SUBNORMAL)
                    & unless(bits.is_negative(), class::POSITIVE)
                    & unless(bits.is_non_negative(), class::NEGATIVE);
                let sign =
                    (bits.is_negative() || bits.is_non_negative()).then_some(bits.is_negative());
                KnownFpClass { classes: classes & class::ALL, sign }
            }
            _ if op.is_pure()
                && theriac_semantics::shape(op) == theriac_semantics::Shape::Lanewise
                && op != Op::Freeze =>
            {
                let Some(operation) = operation_of(
                    view,
                    op,
                    view.detail(value),
                    view.ty(operands[0]),
                    view.ty(value),
                ) else {
                    return KnownFpClass::ANY;
                };
                let known: SmallVec<[_; 3]> =
                    operands.iter().take(3).map(|&operand| deeper.float_classes(operand)).collect();
                let squares = operands.len() > 1
                    && operands[0] == operands[1]
                    && deeper.reads_agree(operands[0]);
                let is_even_power = op == Op::Powi && deeper.known_bits(operands[1]).zero & 1 == 1;
                let floats = KnownFpClass::transfer(&operation, view.flags(value), &known, squares);
                match op {
                    _ if is_even_power => floats.within(!class::NEGATIVE),
                    // Flushing one factor, or `nsz`, can only make a square `-0.0`.
                    Op::FMul if squares && kind.is_ieee() => floats.within(!class::BELOW_ZERO),
                    _ => floats,
                }
            }
            // The result is a lane, but a NaN may change, and a subnormal may be flushed.
            Op::ReduceFMin | Op::ReduceFMax | Op::ReduceFMinimum | Op::ReduceFMaximum => {
                let lanes = deeper.float_classes(operands[0]);
                let when = |from, to| if lanes.may_be(from) { to } else { 0 };
                let zeros = when(class::ZERO | class::SUBNORMAL, class::ZERO);
                KnownFpClass::new(lanes.classes | when(class::NAN, class::NAN) | zeros)
            }
            Op::Call => deeper.classes_of_intrinsic(value).unwrap_or(KnownFpClass::ANY),
            _ => self.lane_sources(value).map_or(KnownFpClass::ANY, |sources| {
                sources
                    .iter()
                    .map(|&source| deeper.float_classes(source))
                    .fold(KnownFpClass::NONE, KnownFpClass::union)
            }),
        }
    }

    /// Handles `arithmetic.fence`, and the constrained operations whose classes are the same in
    /// every rounding mode.
    fn classes_of_intrinsic(self, call: Value) -> Option<KnownFpClass> {
        let view = self.view;
        let (name, &operand) =
            (view.other_intrinsic_name(call)?, view.call_arguments(call).first()?);
        if name.starts_with(b"arithmetic.fence.") {
            return Some(self.float_classes(operand));
        }
        let name = name.strip_prefix(b"experimental.constrained.")?;
        let op = match name.split(|&byte| byte == b'.').next()? {
            b"sitofp" => Op::SIToFP,
            b"uitofp" => Op::UIToFP,
            b"fpext" => Op::FPExt,
            b"sqrt" => Op::Sqrt,
            _ => return None,
        };
        let operation = operation_of(view, op, Detail::None, view.ty(operand), view.ty(call))?;
        let known = [self.float_classes(operand)];
        Some(KnownFpClass::transfer(&operation, view.flags(call), &known, false))
    }

    /// Returns the classes that `value` can be in, given the outcome of a test.
    fn classes_from_test(self, value: Value, kind: FloatKind, test: Value, holds: bool) -> u16 {
        let view = self.view;
        let &[tested, bound] = view.operands(test) else { return class::ALL };
        let predicate = view
            .float_predicate(test)
            .map(|predicate| if holds { predicate } else { predicate.inverse() });
        let is_ordered = predicate
            .is_some_and(|predicate| predicate.outcomes() & FloatPredicate::UNORDERED == 0);
        let ordered = if is_ordered { class::ALL & !class::NAN } else { class::ALL };
        let classes = match (view.op(test), predicate, self.float(bound, kind)) {
            _ if bound == value => return ordered,
            (Op::IsFPClass, ..) => self
                .number(bound)
                .map_or(class::ALL, |mask| if holds { mask as u16 } else { !mask as u16 }),
            (_, Some(predicate), Some(bound)) => {
                KnownFpClass::satisfying(predicate, bound, self.flushes(kind))
            }
            _ => ordered,
        };
        match view.matches(tested, Op::Fabs) {
            _ if tested == value => classes,
            Some([inner]) if inner == value && !view.flags(tested).contains(Flags::NSZ) => {
                classes & !class::NEGATIVE | class::negated(classes & class::POSITIVE)
            }
            _ => class::ALL,
        }
    }
}
