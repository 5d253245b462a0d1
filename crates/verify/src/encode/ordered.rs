//! Instructions that the outside can see: volatile accesses, atomics, fences, and floating-point
//! operations under `strictfp`. Each is an event, so both functions must have the same ones in the
//! same order, and the world says what each gives.

use theriac_base::Op;
use theriac_ir::classes::Class;
use theriac_ir::{Access, AtomicOrdering, AttrKind, MemoryEffects, MemoryKind, ModRef, Type};
use theriac_semantics::{Shape, shape};
use theriac_smt::Term;

use super::attributes::{CallPromises, ParameterPromises};
use super::frame::Leak;
use super::{Callee, Encoder};
use crate::Stop;
use crate::interface::Item;
use crate::model::{Lane, Lanes, Scope};

const ATOMICS: &str = "atomic operations or fences differ, or another access crosses one";
const VOLATILE: &str = "volatile accesses differ, or the target relies on the memory under one";
const FLOATS: &str = "operations that may raise an exception or round differ under `strictfp`";

/// The lanes of a reply from here on are what the event leaves in memory.
const REMAINDER_LANE: u64 = 1 << 14;

fn special(name: String) -> Callee {
    Callee::Special(name.into_bytes().into())
}

/// What is known of a volatile or atomic operation, as if it were a call.
fn promises(access: Access, writes: bool) -> CallPromises {
    use AttrKind::*;
    // Other threads may read, write and free whatever they can reach, once it synchronizes.
    let is_barrier = access.ordering.max(access.failure_ordering) > AtomicOrdering::Monotonic;
    let hidden = MemoryEffects::only(MemoryKind::Inaccessible, ModRef::READ_WRITE);
    let mut flags = vec![NoUnwind, NoCallback, NoRecurse];
    flags.extend((!(access.volatile && writes)).then_some(WillReturn));
    flags.extend((!is_barrier).then_some(NoFree));
    flags.extend((!is_barrier && !access.volatile).then_some(NoSync));
    CallPromises::new(if is_barrier { MemoryEffects::ANY } else { hidden }, &flags)
}

impl Encoder<'_, '_> {
    /// All that must stay the same about the current access to a `ty`.
    fn describe_access(&self, access: Access, ty: Type) -> Result<Callee, Stop> {
        let Access { align, volatile, ordering, scope, failure_ordering, weak, rmw } = access;
        let is_unknown = |x| x != AtomicOrdering::NotAtomic && Class::of_ordering(x).is_none();
        if is_unknown(ordering) || is_unknown(failure_ordering) {
            return Err(Stop::unsupported("an atomic ordering about which nothing is known"));
        }
        let (op, scope) = (self.view.op(self.inst), self.view.cx.sync_scope_name(scope));
        // An atomic operation that is not aligned for its size takes a lock, as all others on it must.
        let takes_lock = access.is_atomic() && self.view.cx.store_size(ty) > Some(align.bytes());
        let ty = self.env.numbering.number(self.role, Item::Type(ty));
        let all = (op, ty, volatile, ordering, failure_ordering, scope, weak, rmw, takes_lock);
        Ok(special(format!("{all:?}")))
    }

    pub(super) fn fence(&mut self) -> Result<Lanes, Stop> {
        let access = self.view.access(self.inst).ok_or_else(|| self.unsupported_instruction())?;
        if !self.settings.is_strict {
            return Ok(Lanes::new());
        }
        self.note_constraint(ATOMICS);
        let callee = self.describe_access(access, Type::VOID)?;
        self.hidden_call(callee, Vec::new(), promises(access, false), Type::VOID)
    }

    /// The result of the current access to a `ty`, if the world gives it. `operands` are those
    /// beside the pointer, with what it may store last.
    pub(super) fn ordered_access(
        &mut self,
        pointer: Lane,
        ty: Type,
        operands: &[Lanes],
    ) -> Result<Option<Lanes>, Stop> {
        let (t, op, of) = (self.t, self.view.op(self.inst), pointer.provenance);
        let Some(access) = self.view.access(self.inst).filter(|access| !access.is_simple()) else {
            return Ok(None);
        };
        self.close_escapes(&Scope::default());
        let is_private = self.is_private(of) == Term::TRUE;
        let is_constant = self.out.objects.is_writable(self.env, of) == Term::FALSE;
        if !access.volatile && (is_private || is_constant) {
            return Ok(None);
        }
        // The two functions need not put a private object at one address.
        let mut arguments: Vec<Lanes> = Vec::from_iter((!is_private).then(|| [pointer].into()));
        arguments.extend_from_slice(operands);
        if !self.settings.is_strict {
            // A run sees volatile accesses to what is not local, and takes all memory for plain.
            if access.volatile && of.is_local(t) != Term::TRUE {
                let plain = Access { volatile: true, ..Access::simple(access.align) };
                let callee = self.describe_access(plain, ty)?;
                self.hidden_call(callee, arguments, promises(plain, op == Op::Store), Type::VOID)?;
            }
            return Ok(None);
        }
        self.note_constraint(if access.volatile { VOLATILE } else { ATOMICS });
        // The world can give back only the pointers that it has been shown.
        for &lane in operands.last().into_iter().flatten() {
            self.leak(lane, Leak::Stored);
            self.escape(lane.provenance, Term::TRUE);
        }
        if op != Op::Store {
            self.close_escapes(&Scope { all_outer: false, objects: vec![(of, Term::TRUE)] });
            arguments.push(self.read(self.state.snapshot.memory, pointer, ty, 1)?);
        }
        let (callee, result_type) = (self.describe_access(access, ty)?, self.view.ty(self.inst));
        let promises = promises(access, op != Op::Load);
        let mut result = self.hidden_call(callee, arguments, promises, result_type)?;
        if op == Op::CmpXchg && !access.weak {
            let (old, expected) = (result[0], operands[0][0]);
            result[1] =
                self.env.scalar(t.eq(old.bits, expected.bits), t.or(old.poison, expected.poison));
        }
        // Another thread or a device may change the place at any time.
        let remainder = match op {
            Op::Load if is_private || is_constant => return Ok(Some(result)),
            Op::Store if is_private => operands[0].clone(),
            _ => self.reply(self.state.events, REMAINDER_LANE, &self.leaves(ty)?, &self.escapes()),
        };
        self.overwrite(pointer, ty, &remainder, 1)?;
        Ok(Some(result))
    }

    /// A volatile `memcpy`, `memmove` or `memset`. Returns whether the world has carried it out.
    pub(super) fn volatile_transfer(&mut self, arguments: &[Lanes]) -> Result<bool, Stop> {
        let access = Access { volatile: true, ..Access::simple(theriac_ir::Align::ONE) };
        let mut promises = promises(access, self.settings.is_strict);
        if self.settings.is_strict {
            self.note_constraint(VOLATILE);
            promises.effects = promises.effects.with(MemoryKind::Argument, ModRef::READ_WRITE);
            let accesses = [ModRef::READ_WRITE, ModRef::READ, ModRef::NONE, ModRef::NONE];
            promises.parameters = accesses.map(ParameterPromises::uncaptured).into();
        }
        let is_fill = matches!(self.view.op(self.inst), Op::Memset | Op::MemsetInline);
        let callee = special(if is_fill { "fill" } else { "copy" }.into());
        self.hidden_call(callee, arguments.to_vec(), promises, Type::VOID)?;
        Ok(self.settings.is_strict)
    }

    /// Whether the current instruction must not assume the default floating-point environment.
    pub(super) fn is_strict_float(&self) -> bool {
        let view = self.view;
        self.settings.is_strict
            && (view.function_has(AttrKind::StrictFP)
                || view.call_has(self.inst, AttrKind::StrictFP))
    }

    /// Whether it is a pure operation that may then round in another way, or raise an exception.
    pub(super) fn uses_float_environment(&self) -> bool {
        let (view, inst, op) = (self.view, self.inst, self.view.op(self.inst));
        let only_moves_bits = shape(op) == Shape::Structural
            || matches!(
                op,
                Op::Select | Op::Freeze | Op::FNeg | Op::Fabs | Op::CopySign | Op::IsFPClass
            );
        let is_float = |&value| view.cx.scalar_type(view.ty(value)).is_float();
        op.is_pure()
            && self.is_strict_float()
            && !only_moves_bits
            && view.call_arguments(inst).iter().chain([&inst]).any(is_float)
    }

    pub(super) fn strict_float_operation(&mut self) -> Result<Lanes, Stop> {
        use AttrKind::*;
        let (view, inst) = (self.view, self.inst);
        self.note_constraint(FLOATS);
        let number = |&value| self.env.numbering.number(self.role, Item::Type(view.ty(value)));
        let types: Vec<usize> =
            view.call_arguments(inst).iter().chain([&inst]).map(number).collect();
        let predicate = Some(view.detail(inst)).filter(|_| view.op(inst) == Op::FCmp);
        let callee = special(format!("{:?}", (view.op(inst), predicate, view.flags(inst), types)));
        let (arguments, flags) =
            (self.call_arguments()?, [NoUnwind, NoFree, NoSync, NoCallback, NoRecurse]);
        let result = self.hidden_event(callee, arguments, &flags, view.ty(inst))?;
        self.apply_result_promises(result)
    }

    /// Why the current call must keep its place among the events, if it must.
    pub(super) fn call_constraint(&self) -> Option<&'static str> {
        let (view, inst) = (self.view, self.inst);
        let is_musttail =
            view.call_site(inst).is_some_and(|x| x.tail == theriac_ir::TailKind::MustTail);
        match () {
            _ if !self.settings.is_strict => None,
            _ if self.is_tied_to_place() => {
                Some("`convergent`, `noduplicate` or `nomerge` calls differ")
            }
            _ if is_musttail => Some("`musttail` calls differ"),
            _ => self.is_strict_float().then_some(FLOATS),
        }
    }

    /// Whether it matters which instruction makes the current call, and not only when.
    pub(super) fn is_tied_to_place(&self) -> bool {
        let kinds = [AttrKind::Convergent, AttrKind::NoDuplicate, AttrKind::NoMerge];
        kinds.into_iter().any(|kind| self.view.call_has(self.inst, kind))
    }
}
