//! Values that are not zero or null, and pairs of values that differ.

use super::Query;
use super::conditions::MAX_USERS;
use crate::{Definition, constant_offset, returned_argument, strip_inbounds_offsets};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{AttrKind, Constant, MetadataKind, Use, Value};

impl Query<'_> {
    /// Returns whether an integer or a pointer is known not to be zero.
    #[doc(alias = "isKnownNonZero")]
    pub fn is_non_zero(self, value: Value) -> bool {
        if let Some((_, signed)) = value.as_inline_int() {
            return signed != 0;
        }
        if self.width(value).is_none() {
            return false;
        }
        let is_pointer = self.view.ty(value).is_pointer();
        self.is_non_zero_by_definition(value, None)
            || self.has_context(value) && self.is_non_zero_here(value)
            || !is_pointer && value.is_local() && self.known_bits(value).one != 0
    }

    fn is_non_zero_constant(self, lane: Value) -> bool {
        let cx = self.view.cx;
        match lane.as_global().map(|id| cx.global(id)) {
            Some(global) => {
                crate::has_address(global) && !self.view.null_is_valid(cx.constant_type(lane))
            }
            None => {
                cx.int_value(lane).is_some_and(|int| !int.is_zero())
                    || matches!(cx.constant(lane), Some(Constant::BlockAddress { .. }))
            }
        }
    }

    fn is_annotated_non_zero(self, value: Value) -> bool {
        let ty = self.view.local_type(value);
        if !self.view.cx.scalar_type(ty).is_pointer() {
            return self.annotated_ranges(value, |range| !range.contains(0), |a, b| a && b)
                == Some(true);
        }
        let has_storage = || {
            self.has_annotation(value, AttrKind::Dereferenceable, MetadataKind::DEREFERENCEABLE)
                || self.attribute(value, AttrKind::ByVal).is_some()
        };
        self.has_annotation(value, AttrKind::NonNull, MetadataKind::NONNULL)
            || has_storage() && !self.view.null_is_valid(ty)
    }

    /// A `lane` may be given only for an operation that works lane by lane.
    pub(super) fn is_non_zero_by_definition(self, value: Value, lane: Option<u32>) -> bool {
        use Op::*;
        let view = self.view;
        let definition = Definition::of(view, value);
        let Definition { op, flags, operands, .. } = definition;
        match op {
            NotLocal => {
                return self.constant_lanes(value).all(|lane| self.is_non_zero_constant(lane));
            }
            Argument | Load => return self.is_annotated_non_zero(value),
            _ if view.call_site(value).is_some() && self.is_annotated_non_zero(value) => {
                return true;
            }
            _ => {}
        }
        let Some(deeper) = self.deeper() else { return false };
        let non_zero = |index: usize| deeper.is_non_zero_in(operands[index], lane);
        let bits = |index: usize| deeper.bits_in(operands[index], lane);
        match op {
            Alloca => !view.null_is_valid(view.ty(value)),
            VScale => true,
            GetElementPtr => {
                let stays_inside =
                    flags.contains(Flags::INBOUNDS) && !view.null_is_valid(view.ty(value));
                let moves = || {
                    constant_offset(view.cx, definition).is_some_and(|offset| offset as u16 != 0)
                };
                (stays_inside || flags.contains(Flags::NUW)) && (moves() || non_zero(0))
            }
            ZExt | SExt | Abs | Bswap | BitReverse | Ctpop | UShlSat | SShlSat | ReduceOr => {
                non_zero(0)
            }
            PtrToInt | IntToPtr => self.width(operands[0]) <= self.width(value) && non_zero(0),
            BitCast => {
                let widths = self.width(operands[0]).zip(self.width(value));
                widths.is_some_and(|(old, new)| new.is_multiple_of(old)) && non_zero(0)
            }
            Trunc => flags.intersects(Flags::WRAP) && non_zero(0),
            Or if self.extends_zero_test(operands[0], operands[1])
                || self.extends_zero_test(operands[1], operands[0]) =>
            {
                true
            }
            Or | UMax | UAddSat => non_zero(1) || non_zero(0),
            UMin => non_zero(1) && non_zero(0),
            SMin | SMax => {
                let decides = |index| {
                    if op == SMin {
                        bits(index).is_negative()
                    } else {
                        deeper.is_positive(operands[index])
                    }
                };
                decides(1) || decides(0) || non_zero(1) && non_zero(0)
            }
            Fshl | Fshr => {
                operands[0] == operands[1] && non_zero(0) && deeper.reads_agree(operands[0])
            }
            Add | Sub | Xor
                if self.extends_zero_test(operands[0], operands[1])
                    || self.extends_zero_test(operands[1], operands[0]) =>
            {
                true
            }
            Sub | Xor | SSubSat => deeper.are_unequal(operands[0], operands[1]),
            Add if flags.contains(Flags::NUW) => non_zero(1) || non_zero(0),
            Add | SAddSat => {
                let (a, b) = (bits(0), bits(1));
                let is_safe = |a: crate::KnownBits, other| {
                    a.is_non_negative() && deeper.is_power_of_two(operands[other], false)
                };
                a.is_non_negative() && b.is_non_negative() && (non_zero(1) || non_zero(0))
                    || a.is_negative()
                        && b.is_negative()
                        && (flags.contains(Flags::NSW) || (a.one | b.one).count_ones() > 1)
                    || op == Add && (is_safe(a, 1) || is_safe(b, 0))
            }
            Mul if flags.intersects(Flags::WRAP) => non_zero(1) && non_zero(0),
            Mul => {
                let (a, b) = (bits(0), bits(1));
                a.max_trailing_zeros() + b.max_trailing_zeros() < a.width
                    || b.one & 1 == 1 && non_zero(0)
                    || a.one & 1 == 1 && non_zero(1)
            }
            Shl | LShr | AShr | UDiv | SDiv if flags.intersects(Flags::WRAP | Flags::EXACT) => {
                non_zero(0)
            }
            Shl | LShr | AShr => {
                let a = bits(0);
                let survives =
                    if op == Shl { a.max_trailing_zeros() } else { a.max_leading_zeros() };
                a.one != 0
                    && bits(1).unsigned_max().min((a.width - 1).into())
                        < (a.width - survives).into()
            }
            UDiv => bits(0).width <= crate::MAX_WIDTH && bits(0).one >= bits(1).unsigned_max(),
            Ctlz => bits(0).is_non_negative(),
            Cttz => bits(0).zero & 1 == 1,
            Freeze => non_zero(0) && deeper.is_well_defined(operands[0]),
            Select => [2, 1].into_iter().all(|index| {
                let is_tested = deeper.test_excludes_zero(operands[index], operands[0], index == 1);
                is_tested && deeper.reads_agree(operands[index]) || non_zero(index)
            }),
            ExtractElement => deeper.is_non_zero_in(operands[0], self.named_lane(value)),
            InsertElement | ShuffleVector if self.each_lane_is_non_zero(value) => true,
            Phi => self.is_non_zero_phi(value),
            Call | Invoke => returned_argument(view, value).is_some_and(|argument| {
                view.ty(argument) == view.ty(value) && deeper.is_non_zero(argument)
            }),
            _ => self
                .lane_sources(value)
                .is_some_and(|sources| sources.iter().all(|&source| deeper.is_non_zero(source))),
        }
    }

    /// Returns whether `flag` is an extension of `x == 0`, so that exactly one of the two is zero.
    fn extends_zero_test(self, flag: Value, x: Value) -> bool {
        let view = self.view;
        let test = matches!(view.op(flag), Op::ZExt | Op::SExt)
            .then(|| self.comparison(view.operand(flag, 0), true))
            .flatten();
        test.is_some_and(|test| {
            test.predicate == IntPredicate::Eq && test.left == x && view.cx.is_zero(test.right)
        })
    }

    fn is_non_zero_phi(self, phi: Value) -> bool {
        let view = self.view;
        if let Some(recurrence) = self.recurrence(phi) {
            let (flags, start) = (view.flags(recurrence.next), recurrence.start);
            let stays = match view.op(recurrence.next) {
                Op::Or => true,
                Op::Add if flags.contains(Flags::NUW) => true,
                Op::Add if flags.contains(Flags::NSW) => {
                    let (start, step) = (
                        recurrence.at_start.known_bits(start),
                        recurrence.at_step.known_bits(recurrence.step),
                    );
                    start.is_non_negative() && step.is_non_negative()
                        || start.is_negative() && step.is_negative()
                }
                Op::Mul => {
                    flags.intersects(Flags::WRAP) && recurrence.at_step.is_non_zero(recurrence.step)
                }
                Op::Shl | Op::LShr | Op::AShr => flags.intersects(Flags::WRAP | Flags::EXACT),
                _ => false,
            };
            if stays && recurrence.at_start.is_non_zero(start) {
                return true;
            }
        }
        self.incoming(phi).is_some_and(|mut incoming| {
            incoming.all(|(query, value, from)| {
                let edge = self.edge_condition(from, view.block_of(phi));
                edge.is_some_and(|(test, holds)| query.test_excludes_zero(value, test, holds))
                    || query.is_non_zero(value)
            })
        })
    }

    fn test_excludes_zero(self, value: Value, test: Value, holds: bool) -> bool {
        let Some(comparison) = self.comparison(test, holds) else { return false };
        let comparison = if comparison.right == value { comparison.swapped() } else { comparison };
        let is_tested = comparison.left == value
            || self.view.matches(comparison.left, Op::PtrToInt) == Some([value]);
        if is_tested && comparison.predicate == IntPredicate::Ne {
            return self.view.cx.is_zero(comparison.right);
        }
        value.is_local()
            && self
                .width(value)
                .is_some_and(|width| !self.range_from_test(value, width, test, holds).contains(0))
    }

    fn is_non_zero_here(self, value: Value) -> bool {
        let view = self.view;
        let mut is_tested = false;
        self.known_tests(value, |test, holds| {
            is_tested |= self.test_excludes_zero(value, test, holds)
        });
        let would_trap = |Use { user, index }| match view.op(user) {
            Op::Load | Op::Store => {
                view.accessed_pointer(user) == Some(value)
                    && !view.is_volatile(user)
                    && self.has_run(user)
                    && !view.null_is_valid(view.local_type(value))
            }
            Op::Call | Op::Invoke => self.has_run(user) && self.call_rules_out_null(user, index),
            Op::Assume => self.assume_rules_out_null(user, value),
            op => op.is_division() && index == 1 && self.has_run(user),
        };
        is_tested || view.uses(value).take(MAX_USERS).any(would_trap)
    }

    fn assume_rules_out_null(self, assume: Value, pointer: Value) -> bool {
        let view = self.view;
        let says_so = |(tag, operands): (&[u8], &[Value])| match (tag, operands) {
            (b"nonnull", &[first, ..]) => first == pointer,
            (b"dereferenceable", &[first, size]) => {
                first == pointer
                    && self.number(size).is_some_and(|size| size > 0)
                    && !view.null_is_valid(view.ty(pointer))
            }
            _ => false,
        };
        view.bundles(assume).any(says_so) && self.assume_holds(assume)
    }

    /// Returns whether null for this argument would be undefined behaviour.
    fn call_rules_out_null(self, call: Value, index: usize) -> bool {
        let (view, ty) = (self.view, self.view.ty(self.view.operand(call, index)));
        if !view.cx.scalar_type(ty).is_pointer() {
            return false;
        }
        let [site, callee] =
            view.call_attr_lists(call).map(|list| view.cx.attrs(list.param(index)));
        let has = |kind| site.has(kind) | callee.has(kind);
        has(AttrKind::NonNull) && has(AttrKind::NoUndef)
            || has(AttrKind::Dereferenceable) && !view.null_is_valid(ty)
    }

    /// Returns whether two integers or pointers are known to differ.
    #[doc(alias = "isKnownNonEqual")]
    pub fn are_unequal(self, a: Value, b: Value) -> bool {
        if a == b {
            return false;
        }
        self.differ_by_definition(a, b)
            || {
                let (a, b) = (self.known_bits(a), self.known_bits(b));
                a.zero & b.one != 0 || a.one & b.zero != 0
            }
            || self.depth == 0 && self.compare_by_context(IntPredicate::Ne, a, b) == Some(true)
    }

    pub(super) fn differ_by_definition(self, a: Value, b: Value) -> bool {
        let is_zero = |value| self.view.cx.is_zero(value);
        if is_zero(a) || is_zero(b) {
            return self.is_non_zero(if is_zero(b) { a } else { b });
        }
        let Some(deeper) = self.deeper().filter(|_| a.is_local() && b.is_local()) else {
            return false;
        };
        if let Some((a, b)) = deeper.invertible_operands(a, b) {
            return deeper.are_unequal(a, b);
        }
        deeper.is_receding_recurrence(a, b)
            || deeper.is_receding_recurrence(b, a)
            || deeper.is_changed_from(a, b)
            || deeper.is_changed_from(b, a)
            || self.phis_differ(a, b)
    }

    /// Matches `f(x)` and `f(y)` for one invertible `f`, and returns `x` and `y`.
    fn invertible_operands(self, a: Value, b: Value) -> Option<(Value, Value)> {
        let view = self.view;
        let op = Some(view.op(a)).filter(|&op| op == view.op(b))?;
        let shared = view.flags(a) & view.flags(b);
        let (first, second) = (view.operands(a), view.operands(b));
        let is_injective = match op {
            Op::PtrToInt if self.width(first[0]) != self.width(a) => false,
            Op::ZExt | Op::SExt | Op::PtrToInt => {
                return (view.ty(first[0]) == view.ty(second[0])).then_some((first[0], second[0]));
            }
            Op::Add | Op::Sub | Op::Xor => true,
            Op::Or | Op::Shl | Op::LShr | Op::AShr => !shared.is_empty(),
            Op::Mul => self
                .number(first[1])
                .is_some_and(|factor| factor & 1 == 1 || factor != 0 && !shared.is_empty()),
            _ => false,
        };
        match (first, second) {
            _ if !is_injective => None,
            ([x, c], [y, d]) if c == d => Some((*x, *y)),
            _ if op == Op::Mul || op.is_shift() => None,
            ([c, x], [d, y]) if c == d => Some((*x, *y)),
            ([c, x], [y, d]) | ([x, c], [d, y]) if c == d && op.is_commutative() => Some((*x, *y)),
            _ => None,
        }
    }

    /// Returns whether `changed` is computed from `base` in a way that never gives `base`.
    fn is_changed_from(self, changed: Value, base: Value) -> bool {
        let view = self.view;
        let (op, flags, operands) = (view.op(changed), view.flags(changed), view.operands(changed));
        match op {
            Op::Add | Op::Xor | Op::Or if op != Op::Or || !flags.is_empty() => {
                self.other_operand(changed, op, base).is_some_and(|step| self.is_non_zero(step))
            }
            Op::Sub => operands[0] == base && self.is_non_zero(operands[1]),
            Op::Shl if operands[0] == base => {
                self.is_non_zero(operands[1]) && self.is_non_zero(base)
            }
            Op::Mul if operands[0] == base && !flags.is_empty() => {
                let is_identity = |number| number == 1;
                self.number(operands[1]).is_some_and(|number| !is_identity(number))
                    && self.is_non_zero(base)
            }
            Op::Select => {
                self.shallow().are_unequal(operands[1], base)
                    && self.shallow().are_unequal(operands[2], base)
            }
            _ => false,
        }
    }

    /// Returns whether `pointer` is a recurrence that starts past `other` and only moves further
    /// away.
    fn is_receding_recurrence(self, pointer: Value, other: Value) -> bool {
        let view = self.view;
        if !matches!(view.op(pointer), Op::Phi | Op::GetElementPtr)
            || !view.ty(pointer).is_pointer()
        {
            return false;
        }
        let (phi, lead) = strip_inbounds_offsets(view, pointer);
        let Some(values) = view.matches::<2>(phi, Op::Phi) else { return false };
        let (base, offset) = strip_inbounds_offsets(view, other);
        let is_fixed = !view.is_instruction(base) || view.block_of(base) == Some(view.entry());
        match values.map(|value| strip_inbounds_offsets(view, value)) {
            [(start, first), (again, step)] | [(again, step), (start, first)]
                if again == phi && start == base && is_fixed =>
            {
                let distance = i128::from(first) + i128::from(lead) - i128::from(offset);
                distance != 0 && distance.signum() == step.signum().into()
            }
            _ => false,
        }
    }

    fn phis_differ(self, a: Value, b: Value) -> bool {
        let view = self.view;
        if view.op(a) != Op::Phi
            || view.op(b) != Op::Phi
            || view.block_of(a) != view.block_of(b)
            || view.operands(a).contains(&a)
        {
            return false;
        }
        self.incoming(a).is_some_and(|mut incoming| {
            incoming.all(|(query, value, from)| {
                let Some(other) = view.incoming_value(b, from) else { return false };
                query.invertible_operands(value, other) == Some((a, b))
                    || query.are_unequal(value, other)
            })
        })
    }
}
