//! Where poison and undef can come from, and where they go.

use super::Query;
use super::conditions::MAX_USERS;
use crate::{Definition, operation_of};
use smallvec::SmallVec;
use std::sync::LazyLock;
use theriac_base::{ApInt, Flags, Op};
use theriac_ir::{AttrKind, Constant, MetadataKind, Use, Value};
use theriac_semantics::{Effects, Shape, effects, shape};

/// For each operation, a bit for each of the first three operands whose poison it passes on.
static PROPAGATION: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let of = |op: Op| {
        let passes = |&index: &usize| theriac_semantics::propagates_poison(op, index);
        (0..op.arity().unwrap_or(3)).filter(passes).map(|index| 1 << index).sum()
    };
    Op::ALL.iter().copied().map(of).collect()
});

fn propagates_poison(op: Op, index: usize) -> bool {
    PROPAGATION[op as usize] >> index.min(2) & 1 == 1
}

/// Which of the two is to be ruled out.
#[derive(Clone, Copy)]
struct Unwanted {
    undef: bool,
    poison: bool,
}

impl Query<'_> {
    /// Whether no lane or field is poison.
    pub fn is_not_poison(self, value: Value) -> bool {
        self.is_free_of(value, Unwanted { undef: false, poison: true })
    }

    /// Whether every use of it sees the same value, which may be poison.
    pub fn is_not_undef(self, value: Value) -> bool {
        self.is_free_of(value, Unwanted { undef: true, poison: false })
    }

    /// Whether it is neither undef nor poison.
    pub fn is_well_defined(self, value: Value) -> bool {
        self.is_free_of(value, Unwanted { undef: true, poison: true })
    }

    fn is_free_of(self, value: Value, unwanted: Unwanted) -> bool {
        let view = self.view;
        if value.as_inline_int().is_some() {
            return true;
        }
        let definition = Definition::of(view, value);
        let operands_are_free = |operands: &[Value]| {
            operands.is_empty()
                || self.deeper().is_some_and(|deeper| {
                    operands.iter().all(|&operand| deeper.is_free_of(operand, unwanted))
                })
        };
        let is_free = match definition.op {
            Op::NotLocal => match view.cx.constant(value) {
                Some(Constant::Undef) => !unwanted.undef,
                Some(Constant::Poison) => !unwanted.poison,
                _ => operands_are_free(view.cx.constant_operands(value)),
            },
            Op::Freeze | Op::Alloca => true,
            _ if self.is_promised(value, AttrKind::NoUndef, MetadataKind::NOUNDEF) => true,
            Op::Argument | Op::Load | Op::Call | Op::Invoke => {
                self.is_promised(value, AttrKind::Dereferenceable, MetadataKind::DEREFERENCEABLE)
                    || self.is_promised(
                        value,
                        AttrKind::DereferenceableOrNull,
                        MetadataKind::DEREFERENCEABLE_OR_NULL,
                    )
            }
            Op::Phi => {
                !(unwanted.poison && definition.flags.intersects(Flags::POISON_GENERATING))
                    && self.incoming(value).is_some_and(|mut incoming| {
                        incoming.all(|(query, value, _)| query.is_free_of(value, unwanted))
                    })
            }
            Op::ShuffleVector if view.cx.is_zero(definition.operands[2]) => {
                match view.matches(definition.operands[0], Op::InsertElement) {
                    Some([_, lane, index]) if view.cx.is_zero(index) => operands_are_free(&[lane]),
                    _ => operands_are_free(&definition.operands[..1]),
                }
            }
            op => {
                op.is_pure()
                    && operands_are_free(definition.operands)
                    && !(unwanted.poison && self.can_create_poison(value, true))
            }
        };
        is_free || value.is_local() && self.would_be_undefined(value, !unwanted.undef, 0)
    }

    /// Whether the program could not get here if `value` were poison, or unless `only_poison`, undef.
    fn would_be_undefined(self, value: Value, only_poison: bool, nesting: u32) -> bool {
        let view = self.view;
        let start =
            if view.is_instruction(value) { Some(value) } else { view.first_inst(view.entry()) };
        let is_certain = |user| {
            self.has_run(user)
                || nesting == 0
                    && start.is_some_and(|start| {
                        start == user && start != value || self.leads_to(start, user)
                    })
        };
        // A use can speak for a vector only as a whole, and then it is not passed on by lane.
        let is_scalar =
            !view.local_type(value).is_vector() && !view.local_type(value).is_aggregate();
        view.uses(value).take(MAX_USERS >> (2 * nesting)).any(|found| {
            let passes_on = only_poison
                && is_scalar
                && nesting < 2
                && propagates_poison(view.op(found.user), found.index);
            self.needs_defined(found, only_poison) && is_certain(found.user)
                || passes_on && self.would_be_undefined(found.user, true, nesting + 1)
        })
    }

    fn needs_defined(self, Use { user, index }: Use, only_poison: bool) -> bool {
        let view = self.view;
        match view.op(user) {
            Op::CondBr | Op::Switch | Op::Load | Op::AtomicRmw | Op::CmpXchg | Op::Assume => {
                index == 0
            }
            Op::Store => index == 1,
            Op::Ret => view.cx.attrs(view.own_attrs().result).has(AttrKind::NoUndef),
            Op::Call | Op::Invoke => {
                index < view.call_arguments(user).len()
                    && view.param_attr(user, index, AttrKind::NoUndef).is_some()
            }
            op => only_poison && op.is_division() && index == 1,
        }
    }

    /// Whether `inst` may be poison though no operand is. Without `consider_flags`, its flags,
    /// attributes and metadata are taken to be dropped.
    pub fn can_create_poison(self, inst: Value, consider_flags: bool) -> bool {
        let view = self.view;
        let Definition { op, flags, operands, .. } = Definition::of(view, inst);
        let is_annotated = || inst.is_local() && view.has_poison_generating_annotations(inst);
        if consider_flags && (flags.intersects(Flags::POISON_GENERATING) || is_annotated()) {
            return true;
        }
        let is_below = |index: Value, limit: Option<u32>| {
            limit
                .is_some_and(|limit| self.shallow().known_bits(index).unsigned_max() < limit.into())
        };
        match op {
            Op::ExtractElement | Op::InsertElement => {
                !is_below(operands[operands.len() - 1], view.cx.min_lanes(view.ty(operands[0])))
            }
            Op::ShuffleVector => view.cx.shuffle_mask(operands[2]).contains(&None),
            Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat
                if is_below(operands[1], self.width(inst)) =>
            {
                false
            }
            Op::Phi | Op::Select | Op::Freeze | Op::Alloca => false,
            Op::Call | Op::Invoke => {
                !view.call_has(inst, AttrKind::NoCreateUndefOrPoison)
                    && view.result_attr(inst, AttrKind::NoUndef).is_none()
            }
            Op::AddrSpaceCast | Op::VectorExtract | Op::VectorInsert => true,
            _ if shape(op) == Shape::Structural => false,
            _ => self.effects(inst).is_none_or(|effects| effects.poison),
        }
    }

    /// What the semantics says of a pure operation without flags, given its constant operands.
    pub(super) fn effects(self, inst: Value) -> Option<Effects> {
        let (view, cx) = (self.view, self.view.cx);
        let Definition { op, detail, operands, .. } = Definition::of(view, inst);
        let first = *operands.first().filter(|_| op.is_pure())?;
        let operation = operation_of(view, op, detail, view.ty(first), view.ty(inst))?;
        let varies = |&operand: &Value| operand.is_constant() && cx.splat_value(operand).is_none();
        let lanes =
            if operands.iter().any(varies) { cx.lanes(view.ty(inst)).unwrap_or(1) } else { 1 };
        let mut all = Effects::default();
        for lane in 0..lanes {
            let constant = |&operand: &Value| {
                cx.int_value(cx.splat_value(operand).or_else(|| cx.element(operand, lane.into()))?)
            };
            let constants: SmallVec<[Option<ApInt>; 3]> = operands.iter().map(constant).collect();
            let constants: SmallVec<[_; 3]> = constants.iter().map(Option::as_ref).collect();
            let one = effects(&operation, Flags::NONE, &constants);
            all.poison |= one.poison;
            all.undefined_behaviour |= one.undefined_behaviour;
            all.nondeterminism |= one.nondeterminism;
        }
        Some(all)
    }

    /// Whether `other` is poison wherever `value` is. For vectors this holds lane for lane.
    pub fn implies_poison(self, value: Value, other: Value) -> bool {
        if self.shallow().passes_poison(value, other) || self.is_not_poison(value) {
            return true;
        }
        let view = self.view;
        let Some(deeper) = self.shallow().deeper() else { return false };
        self.keeps_lanes(value)
            && view.op(value).is_pure()
            && view.operands(value).iter().all(|&operand| deeper.implies_poison(operand, other))
            && !self.can_create_poison(value, true)
    }

    fn keeps_lanes(self, inst: Value) -> bool {
        let (view, op) = (self.view, self.view.op(inst));
        shape(op) == Shape::Lanewise
            || !view.operands(inst).iter().any(|&operand| view.ty(operand).is_vector())
                && op != Op::InsertValue
    }

    fn passes_poison(self, value: Value, other: Value) -> bool {
        let view = self.view;
        if value == other {
            return true;
        }
        let Some(deeper) = self.deeper().filter(|_| self.keeps_lanes(other)) else { return false };
        let (op, operands) = (view.op(other), view.operands(other));
        if op == Op::ExtractValue && shape(view.op(operands[0])) == Shape::Pair {
            let is_sibling = view.op(value) == op && view.operand(value, 0) == operands[0];
            return is_sibling
                || operands[0] == value
                || view.operands(operands[0]).contains(&value);
        }
        operands.iter().enumerate().any(|(index, &operand)| {
            propagates_poison(op, index) && deeper.passes_poison(value, operand)
        })
    }
}
