//! Tracks where poison and undef can arise, and how they propagate.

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

/// Says whether poison, undef or both are to be ruled out.
#[derive(Clone, Copy)]
struct UndefPoisonKind {
    undef: bool,
    poison: bool,
}

impl Query<'_> {
    /// Returns whether no lane or field is poison.
    #[doc(alias = "isGuaranteedNotToBePoison")]
    pub fn is_not_poison(self, value: Value) -> bool {
        self.is_free_of(value, UndefPoisonKind { undef: false, poison: true })
    }

    /// Returns whether every use of `value` sees the same value, which may be poison.
    #[doc(alias = "isGuaranteedNotToBeUndef")]
    pub fn is_not_undef(self, value: Value) -> bool {
        self.is_free_of(value, UndefPoisonKind { undef: true, poison: false })
    }

    /// Returns whether `value` is known to be neither undef nor poison.
    #[doc(alias = "isGuaranteedNotToBeUndefOrPoison")]
    pub fn is_well_defined(self, value: Value) -> bool {
        self.is_free_of(value, UndefPoisonKind { undef: true, poison: true })
    }

    fn is_free_of(self, value: Value, unwanted: UndefPoisonKind) -> bool {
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
            _ if self.has_annotation(value, AttrKind::NoUndef, MetadataKind::NOUNDEF) => true,
            Op::Argument | Op::Load | Op::Call | Op::Invoke => {
                self.has_annotation(value, AttrKind::Dereferenceable, MetadataKind::DEREFERENCEABLE)
                    || self.has_annotation(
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
        is_free || value.is_local() && self.program_undefined_if(value, !unwanted.undef, 0)
    }

    /// Returns whether poison in `value` would be undefined behaviour before the context
    /// instruction. Without `only_poison`, the same must hold for undef.
    fn program_undefined_if(self, value: Value, only_poison: bool, nesting: u32) -> bool {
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
        // A use says something about a vector only as a whole, so propagation by lane does not
        // count.
        let is_scalar =
            !view.local_type(value).is_vector() && !view.local_type(value).is_aggregate();
        view.uses(value).take(MAX_USERS >> (2 * nesting)).any(|found| {
            let passes_on = only_poison
                && is_scalar
                && nesting < 2
                && propagates_poison(view.op(found.user), found.index);
            self.needs_defined(found, only_poison) && is_certain(found.user)
                || passes_on && self.program_undefined_if(found.user, true, nesting + 1)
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

    /// Returns whether `inst` may be poison though no operand is. Without `consider_flags`, its
    /// flags, attributes and metadata are taken to be dropped.
    #[doc(alias = "canCreatePoison")]
    pub fn can_create_poison(self, inst: Value, consider_flags: bool) -> bool {
        let view = self.view;
        let Definition { op, flags, operands, .. } = Definition::of(view, inst);
        let is_annotated = || inst.is_local() && view.has_poison_generating_annotations(inst);
        if consider_flags && (flags.intersects(Flags::POISON_GENERATING) || is_annotated()) {
            return true;
        }
        let is_below = |index: Value, limit: Option<u32>| {
            // Poison must be ruled out for every value of an undef.
            let query = Query { chooses_undef: false, ..self.shallow() };
            limit.is_some_and(|limit| query.known_bits(index).unsigned_max() < limit.into())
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

    /// Returns the effects of a pure operation without flags, given its constant operands.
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

    /// Returns whether `other` is poison wherever `value` is. For vectors this holds lane for lane.
    #[doc(alias = "impliesPoison")]
    pub fn implies_poison(self, value: Value, other: Value) -> bool {
        // The walk into `other` has a limit of its own, however deep `value` lies.
        let near = Query { depth: 0, ..self }.shallow();
        if near.passes_poison(value, other) || self.is_not_poison(value) {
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
