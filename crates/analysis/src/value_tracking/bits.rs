//! Known bits of values.

use super::conditions::Comparison;
use super::{Query, Recurrence};
use crate::{Definition, KnownBits, MAX_WIDTH, Range, high_mask, low_mask, returned_argument};
use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{Align, AttrKind, Detail, GlobalKind, MetadataKind, Type, Value};

impl Query<'_> {
    /// Computes the known bits of an integer or pointer. Any other value gives one unknown bit.
    #[doc(alias = "computeKnownBits")]
    #[inline]
    pub fn known_bits(self, value: Value) -> KnownBits {
        if let Some((ty, signed)) = value.as_inline_int() {
            return KnownBits::constant(ty.int_width().unwrap_or(1), i128::from(signed) as u128);
        }
        self.cached_bits(value)
    }

    #[inline(never)]
    fn cached_bits(self, value: Value) -> KnownBits {
        if self.is_opaque_load(value)
            && let Some(width) = self.view.local_type(value).int_width()
        {
            return KnownBits::unknown(width);
        }
        self.cached(|cache| &cache.bits, value, || self.find_bits(value))
    }

    fn find_bits(self, value: Value) -> KnownBits {
        let width = self.width(value);
        let Some(width) = width.filter(|&width| width <= MAX_WIDTH) else {
            return KnownBits::unknown(width.unwrap_or(1));
        };
        let mut bits = self.bits_of_definition(value, width);
        if self.has_context(value) {
            self.known_tests(value, |test, holds| {
                bits = bits.refine(self.bits_from_test(value, width, test, holds))
            });
            if self.view.local_type(value) == Type::I1
                && let Some(holds) = self.outcome(value, 0)
            {
                bits = KnownBits::constant(1, holds.into());
            }
        }
        if bits.is_impossible() { KnownBits::unknown(width) } else { bits }
    }

    #[doc(alias = "MaskedValueIsZero")]
    pub fn bits_are_zero(self, value: Value, mask: &ApInt) -> bool {
        mask.is_zero() || mask.is_subset_of(&self.known_bits(value).zeros())
    }

    pub fn bits_are_one(self, value: Value, mask: &ApInt) -> bool {
        mask.is_zero() || mask.is_subset_of(&self.known_bits(value).ones())
    }

    pub fn is_non_negative(self, value: Value) -> bool {
        self.known_bits(value).is_non_negative()
    }

    pub fn is_negative(self, value: Value) -> bool {
        self.known_bits(value).is_negative()
    }

    pub fn is_positive(self, value: Value) -> bool {
        self.is_non_negative(value) && self.is_non_zero(value)
    }

    pub fn known_alignment(self, pointer: Value) -> Align {
        let zeros = self.known_bits(pointer).min_trailing_zeros().min(Align::MAX.log2().into());
        Align::from_log2(zeros as u8)
    }

    #[doc(alias = "haveNoCommonBitsSet")]
    pub fn have_no_common_bits(self, a: Value, b: Value) -> bool {
        if self.is_masked_by_inverse(a, b) || self.is_masked_by_inverse(b, a) {
            return true;
        }
        let second = self.known_bits(b);
        // If no bit of `b` is known to be zero, `a` would have to be zero, so it is not analyzed.
        second.zero != 0 && self.known_bits(a).zero | second.zero == second.mask()
    }

    /// Returns whether, for some `m`, the bits of `a` are within `~m` and those of `b` within `m`.
    fn is_masked_by_inverse(self, a: Value, b: Value) -> bool {
        let view = self.view;
        let factors = |value| view.matches(value, Op::And).unwrap_or([value; 2]);
        let is_inverse = |factor| {
            let Some(mask) = self.not_of(factor) else { return false };
            (mask == b || factors(b).contains(&mask)) && self.is_not_undef(mask)
        };
        let is_sum_and_carry =
            || match (view.matches::<2>(a, Op::Xor), view.matches::<2>(b, Op::And)) {
                (Some(first), Some([x, y])) => {
                    (first == [x, y] || first == [y, x])
                        && self.is_not_undef(x)
                        && self.is_not_undef(y)
                }
                _ => false,
            };
        factors(a).into_iter().any(is_inverse) || is_sum_and_carry()
    }

    fn bits_of_definition(self, value: Value, width: u32) -> KnownBits {
        let view = self.view;
        let unknown = KnownBits::unknown(width);
        let definition = Definition::of(view, value);
        let Definition { op, flags, operands, .. } = definition;
        match op {
            Op::NotLocal => return self.bits_of_constant(value, width),
            Op::Argument | Op::Load => return self.annotated_bits(value, width),
            _ => {}
        }
        let annotated = if let Detail::Call(_) = definition.detail {
            self.annotated_bits(value, width)
        } else {
            unknown
        };
        let Some(deeper) = self.deeper() else { return annotated };
        let bits = match op {
            _ if KnownBits::understands(op) => {
                let mut known = [unknown; 3];
                let count = op.arity().unwrap_or(0);
                for (slot, &operand) in known.iter_mut().zip(&operands[..count]) {
                    *slot = deeper.known_bits(operand);
                }
                let bits = KnownBits::transfer(op, flags, width, &known[..count]);
                deeper.refine_by_related_operands(definition, bits, known[0], None)
            }
            Op::Select => {
                let arm =
                    |index: usize| deeper.bits_of_arm(operands[index], operands[0], index == 1);
                let first = arm(2);
                if first.is_unknown() { first } else { first.merge(arm(1)) }
            }
            Op::Phi => self.bits_of_phi(value, width),
            Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr
                if self.width(operands[0]) <= Some(MAX_WIDTH) =>
            {
                deeper.known_bits(operands[0]).resize(width)
            }
            Op::PtrMask => {
                let mask = deeper.known_bits(operands[1]);
                let mask = KnownBits::new(width, mask.zero, mask.one | !mask.mask());
                KnownBits::transfer(Op::And, flags, width, &[deeper.known_bits(operands[0]), mask])
            }
            Op::Alloca => match definition.detail {
                Detail::Alloca { align, .. } => unknown.with_zeros(low_mask(align.log2().into())),
                _ => unknown,
            },
            Op::GetElementPtr => deeper.bits_of_gep(definition, width),
            Op::BitCast => deeper.bits_of_bitcast(operands[0], width),
            Op::Freeze if deeper.is_well_defined(operands[0]) => deeper.known_bits(operands[0]),
            Op::ExtractValue if operands.len() == 2 && view.cx.is_zero(operands[1]) => {
                let op = match view.op(operands[0]) {
                    Op::UAddWithOverflow | Op::SAddWithOverflow => Op::Add,
                    Op::USubWithOverflow | Op::SSubWithOverflow => Op::Sub,
                    Op::UMulWithOverflow | Op::SMulWithOverflow => Op::Mul,
                    _ => return unknown,
                };
                let known = [0, 1].map(|index| deeper.known_bits(view.operand(operands[0], index)));
                KnownBits::transfer(op, Flags::NONE, width, &known)
            }
            Op::ExtractElement => deeper.bits_in(operands[0], self.named_lane(value)),
            Op::ReduceAnd | Op::ReduceOr => deeper.known_bits(operands[0]),
            Op::ReduceXor => unknown.with_zeros(deeper.known_bits(operands[0]).zero),
            Op::VScale => self.vscale(width).known_bits(),
            Op::Call | Op::Invoke => returned_argument(view, value)
                .filter(|&argument| view.ty(argument) == view.ty(value))
                .map_or(unknown, |argument| deeper.known_bits(argument)),
            _ => {
                let sources = self.lane_sources(value).unwrap_or(&[]).iter();
                let defined = sources.filter(|&&source| !view.cx.is_poison(source));
                defined
                    .map(|&source| deeper.known_bits(source))
                    .reduce(KnownBits::merge)
                    .unwrap_or(unknown)
            }
        };
        bits.refine(annotated)
    }

    /// Refines `bits`, which may be those of one `lane`, where one operand is computed from the
    /// other.
    pub(super) fn refine_by_related_operands(
        self,
        definition: Definition,
        bits: KnownBits,
        first: KnownBits,
        lane: Option<u32>,
    ) -> KnownBits {
        let &[a, b] = definition.operands else { return bits };
        if !b.is_local() {
            let is_extreme = |op| matches!(op, Op::SMin | Op::SMax | Op::UMin | Op::UMax);
            if !is_extreme(definition.op) || !is_extreme(self.view.op(a)) {
                return bits;
            }
            let ranges = [self.range_with(a, first, true), self.range(b)];
            return bits.refine(
                Range::transfer(definition.op, Flags::NONE, bits.width, &ranges).known_bits(),
            );
        }
        let decrements = |x: Value, sum: Value| {
            self.other_operand(sum, Op::Add, x).and_then(|step| self.number(step))
                == Some(bits.mask())
        };
        let is_odd_step = |x: Value, sum: Value| {
            let step = self.other_operand(sum, Op::Add, x);
            step.is_some_and(|step| self.bits_in(step, lane).one & 1 == 1) && self.reads_agree(x)
        };
        let above_lowest = |x: Value| {
            let lowest = self.known_bits(x).max_trailing_zeros();
            if self.reads_agree(x) { bits.with_zeros(!low_mask(lowest + 1)) } else { bits }
        };
        match definition.op {
            Op::Mul if a == b && self.reads_agree(a) => {
                let square = bits.with_zeros(2 << (2 * first.min_trailing_zeros()).min(126));
                if definition.flags.contains(Flags::NSW) { square.with_sign(false) } else { square }
            }
            // A number and its negation have the same lowest bit.
            Op::And if self.negation_of(b) == Some(a) || self.negation_of(a) == Some(b) => {
                above_lowest(a).refine(above_lowest(b))
            }
            Op::Xor if decrements(a, b) => above_lowest(a),
            Op::Xor if decrements(b, a) => above_lowest(b),
            Op::And if is_odd_step(a, b) || is_odd_step(b, a) => bits.with_zeros(1),
            Op::Or | Op::Xor if is_odd_step(a, b) || is_odd_step(b, a) => bits.with_ones(1),
            _ => bits,
        }
    }

    fn bits_of_constant(self, value: Value, width: u32) -> KnownBits {
        let cx = self.view.cx;
        let unknown = KnownBits::unknown(width);
        if let Some(id) = value.as_global() {
            let global = cx.global(id);
            let align = match global.kind {
                GlobalKind::Variable(_) if cx.is_sized(global.value_type) => {
                    global.align.or(Some(cx.abi_align(global.value_type)))
                }
                GlobalKind::Variable(_) => global.align,
                GlobalKind::Function(_) if cx.layout().function_pointer_follows_function => {
                    global.align.max(cx.layout().function_pointer_align)
                }
                GlobalKind::Function(_) => cx.layout().function_pointer_align,
                _ => None,
            };
            return unknown.with_zeros(low_mask(align.map_or(0, |align| align.log2().into())));
        }
        let of_lane = |lane| match self.number(lane) {
            Some(number) => KnownBits::constant(width, number),
            None if cx.is_zero(lane) => KnownBits::constant(width, 0),
            None => unknown,
        };
        self.constant_lanes(value).map(of_lane).reduce(KnownBits::merge).unwrap_or(unknown)
    }

    pub(super) fn annotated_bits(self, value: Value, width: u32) -> KnownBits {
        let unknown = KnownBits::unknown(width);
        if !self.view.local_type(value).is_pointer() {
            return self
                .annotated_ranges(value, Range::known_bits, KnownBits::merge)
                .unwrap_or(unknown);
        }
        let annotated =
            self.annotated_number(value, AttrKind::Align, MetadataKind::ALIGN).unwrap_or(1);
        let assumed = self.assumed_bundles(value, b"align").filter_map(|arguments| {
            let number = |index: usize| {
                arguments
                    .get(index)
                    .map_or(Some(0), |&argument| self.view.cx.unsigned_value(argument))
            };
            Some(Align::from_bytes(number(0)?)?.at_offset(number(1)?).bytes())
        });
        unknown.with_zeros(low_mask(assumed.fold(annotated, u64::max).trailing_zeros()))
    }

    fn bits_of_arm(self, arm: Value, condition: Value, holds: bool) -> KnownBits {
        let bits = self.known_bits(arm);
        if !arm.is_local() {
            return bits;
        }
        let mut refined = bits;
        self.split(condition, holds, &mut |test, holds| {
            refined = refined.refine(self.bits_from_test(arm, bits.width, test, holds));
        });
        if refined != bits && !refined.is_impossible() && self.reads_agree(arm) {
            refined
        } else {
            bits
        }
    }

    fn bits_of_phi(self, phi: Value, width: u32) -> KnownBits {
        let unknown = KnownBits::unknown(width);
        let inductive =
            self.recurrence(phi).map_or(unknown, |recurrence| self.bits_of_recurrence(recurrence));
        let mut common: Option<KnownBits> = None;
        for (query, value, from) in self.incoming(phi).into_iter().flatten() {
            let mut bits = query.known_bits(value);
            if value.is_local()
                && let Some((test, holds)) = self.edge_condition(from, self.view.block_of(phi))
            {
                bits = bits.refine(query.bits_from_test(value, width, test, holds));
            }
            if common.insert(common.map_or(bits, |common| common.merge(bits))).is_unknown() {
                break;
            }
        }
        inductive.refine(common.unwrap_or(unknown))
    }

    /// Returns the known bits of the start value that no step changes.
    fn bits_of_recurrence(self, recurrence: Recurrence) -> KnownBits {
        let start = recurrence.at_start.known_bits(recurrence.start);
        if start.is_unknown() {
            return start;
        }
        let (op, flags) = (self.view.op(recurrence.next), self.view.flags(recurrence.next));
        let step = recurrence.at_step.known_bits(recurrence.step);
        let width = start.width;
        let leading = |bits: KnownBits| high_mask(width, bits.min_leading_zeros());
        let aligned = low_mask(start.min_trailing_zeros().min(step.min_trailing_zeros()));
        // A guess is kept only if it is inductive: one step from it must stay within it.
        let guesses = [
            match op {
                Op::And => (start.zero, start.one & step.one),
                Op::Or => (start.zero & step.zero, start.one),
                _ => (start.zero, start.one),
            },
            (low_mask(start.min_trailing_zeros()), 0),
            (aligned, 0),
            (leading(start), leading(!start)),
            (start.zero & high_mask(width, 1), start.one & high_mask(width, 1)),
        ];
        let is_kept = |guess: &KnownBits| {
            KnownBits::transfer(op, flags, width, &[*guess, step]).merge(*guess) == *guess
        };
        let guesses = guesses.map(|(zero, one)| KnownBits::new(width, zero, one));
        let mut kept = KnownBits::unknown(width);
        for (index, guess) in guesses.iter().enumerate() {
            if kept.refine(*guess) != kept && !guesses[..index].contains(guess) && is_kept(guess) {
                kept = kept.refine(*guess);
            }
        }
        kept
    }

    fn bits_of_gep(self, gep: Definition, width: u32) -> KnownBits {
        let cx = self.view.cx;
        let mut sum = self.known_bits(gep.operands[0]);
        let index_width =
            cx.scalar_width(cx.index_type(self.view.ty(gep.operands[0]))).unwrap_or(width);
        let (Detail::Gep(source), false) = (gep.detail, sum.is_unknown() || index_width > 64)
        else {
            return KnownBits::unknown(width);
        };
        let Some(offsets) = cx.gep_offsets(source, &gep.operands[1..]) else {
            return KnownBits::unknown(width);
        };
        let apply = |op, a, b| KnownBits::transfer(op, Flags::NONE, index_width, &[a, b]);
        sum = apply(
            Op::Add,
            sum.resize(index_width),
            KnownBits::constant(index_width, offsets.constant as u128),
        );
        for (index, stride) in offsets.variable {
            let index = self.known_bits(index).sign_extend(index_width);
            sum = apply(
                Op::Add,
                sum,
                apply(Op::Mul, index, KnownBits::constant(index_width, stride.into())),
            );
        }
        KnownBits::new(width, sum.zero, sum.one)
    }

    fn bits_of_bitcast(self, source: Value, width: u32) -> KnownBits {
        let (cx, unknown) = (self.view.cx, KnownBits::unknown(width));
        if let Some(kind) = cx.scalar_type(self.view.ty(source)).float_kind() {
            let sign =
                self.float_classes(source).sign.filter(|_| kind.bits() == width && kind.is_ieee());
            return sign.map_or(unknown, |negative| unknown.with_sign(negative));
        }
        if let Some(joined) = self.bits_of_joined_lanes(source, width) {
            return joined;
        }
        let bits = self.known_bits(source);
        if bits.width <= width && width.is_multiple_of(bits.width) {
            let repeat = |part: u128| {
                (0..width).step_by(bits.width as usize).fold(0, |all, at| all | part << at)
            };
            return KnownBits::new(width, repeat(bits.zero), repeat(bits.one));
        }
        let starts = (0..bits.width)
            .step_by(width as usize)
            .filter(|_| bits.width <= MAX_WIDTH && bits.width.is_multiple_of(width));
        starts
            .map(|at| bits.shift_right(at, false).resize(width))
            .reduce(KnownBits::merge)
            .unwrap_or(unknown)
    }

    /// Returns what the outcome of a test says about the bits of `value`.
    pub(super) fn bits_from_test(
        self,
        value: Value,
        width: u32,
        test: Value,
        holds: bool,
    ) -> KnownBits {
        let unknown = KnownBits::unknown(width);
        if let Some([source]) =
            self.view.matches(test, Op::Trunc).filter(|&[source]| source == value)
        {
            let kept = if self.view.flags(test).contains(Flags::NUW) { width } else { 1 };
            let bits = KnownBits::constant(kept, holds.into());
            return KnownBits::new(self.width(source).unwrap_or(width), bits.zero, bits.one);
        }
        let Some(comparison) = self.comparison(test, holds) else { return unknown };
        let one_way =
            |comparison| self.bits_from_comparison(value, width, comparison).unwrap_or(unknown);
        one_way(if comparison.right == value { comparison.swapped() } else { comparison })
    }

    fn bits_from_comparison(
        self,
        value: Value,
        width: u32,
        comparison: Comparison,
    ) -> Option<KnownBits> {
        let Comparison { predicate, left, right } = comparison;
        let inner = Definition::of(self.view, left);
        if left != value && !inner.operands.contains(&value) {
            return None;
        }
        let bound = Query { at: None, ..self.deeper().unwrap_or(self).shallow() }.known_bits(right);
        let range =
            Range::satisfying(predicate, Range::from_known_bits(bound, predicate.is_signed()));
        let result = if predicate == IntPredicate::Eq { bound } else { range.known_bits() };
        if left == value {
            return Some(result);
        }
        let constant = inner.operands.get(1).and_then(|&operand| self.number(operand));
        let amount = constant.filter(|&amount| amount < width.into()).map(|amount| amount as u32);
        let (zero, one) = match inner.op {
            Op::And => {
                let mask = constant.unwrap_or(0);
                let is_set = predicate == IntPredicate::Ne
                    && bound.value() == Some(0)
                    && mask.is_power_of_two();
                (result.zero & mask, result.one | if is_set { mask } else { 0 })
            }
            Op::Or => (result.zero, result.one & !constant.unwrap_or(u128::MAX)),
            Op::Xor => {
                return Some(KnownBits::transfer(
                    Op::Xor,
                    Flags::NONE,
                    width,
                    &[result, KnownBits::constant(width, constant?)],
                ));
            }
            Op::Add if constant.is_none() && inner.flags.contains(Flags::NUW) => {
                (result.zero & high_mask(width, result.min_leading_zeros()), 0)
            }
            Op::Add => return Some(range.shifted(constant?.wrapping_neg()).known_bits()),
            Op::Shl => (result.zero >> amount?, result.one >> amount?),
            Op::LShr | Op::AShr => (result.zero << amount?, result.one << amount?),
            Op::Trunc | Op::PtrToInt => (result.zero, result.one),
            _ => return None,
        };
        Some(KnownBits::new(width, zero, one))
    }
}
