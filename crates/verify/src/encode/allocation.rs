//! The birth and death of local objects, on the stack and on the heap.

use theriac_base::Op;
use theriac_ir::classes::Class;
use theriac_ir::{Attr, AttrKind, Detail, MemoryKind, MetadataKind, ModRef, Value, View};
use theriac_smt::Term;

use super::{Encoder, Role};
use crate::Stop;
use crate::interface::Feature;
use crate::model::{Change, Family, LOCAL, Lane, Lanes, Local, Provenance, Storage, Symbol};
use crate::model::{Word, undef_byte};

/// The bits of `allockind`.
const ALLOC: u64 = 1;
const REALLOC: u64 = 2;
const FREE: u64 = 4;
const ZEROED: u64 = 16;

/// What a call asks of the allocator, by the positions of its arguments.
#[derive(Default, Clone, Copy)]
pub struct Request {
    /// The factors of the size; none for a call that only frees.
    size: [Option<usize>; 2],
    align: Option<usize>,
    old: Option<usize>,
    is_zeroed: bool,
    never_fails: bool,
}

pub fn request(view: View, call: Value) -> Option<Request> {
    let (plain, first) = (Request::default(), [Some(0), None]);
    let known = match super::library::known_name(view, call)
        .as_ref()
        .map(|(name, types)| (*name, types.as_str()))
    {
        Some(("malloc", "pi")) => Request { size: first, ..plain },
        Some(("calloc", "pii")) => Request { size: [Some(0), Some(1)], is_zeroed: true, ..plain },
        Some(("realloc", "ppi")) => Request { size: [Some(1), None], old: Some(0), ..plain },
        Some(("aligned_alloc" | "memalign", "pii")) => {
            Request { size: [Some(1), None], align: Some(0), ..plain }
        }
        Some(("_Znwm" | "_Znam" | "_Znwj" | "_Znaj", "pi")) => {
            Request { size: first, never_fails: true, ..plain }
        }
        Some(("free" | "_ZdlPv" | "_ZdaPv", "vp") | ("_ZdlPvm" | "_ZdaPvm", "vpi")) => {
            Request { old: Some(0), ..plain }
        }
        _ => declared_request(view, call)?,
    };
    Some(known)
}

/// The allocator's `alloc-family`. Only a function of the same family may free its objects.
fn family(view: View, call: Value) -> String {
    let name = view.called_function(call).map_or(&[][..], |callee| &callee.name);
    let declared =
        view.call_attr_lists(call).map(|x| view.cx.attrs(x.function).string("alloc-family"));
    let family: &[u8] = match view.library_function(call).map(|_| name) {
        Some([b'_', b'Z', b'n', b'w', ..] | [b'_', b'Z', b'd', b'l', ..]) => b"new",
        Some([b'_', b'Z', ..]) => b"new[]",
        Some(_) => b"malloc",
        None => declared[0].or(declared[1]).unwrap_or(name),
    };
    family.escape_ascii().to_string()
}

/// What a call asks of the allocator, according to `allockind`, `allocsize` and their companions.
fn declared_request(view: View, call: Value) -> Option<Request> {
    let &Attr::Int(_, kind) = view.call_attr(call, AttrKind::AllocKind)? else { return None };
    let is_opted_out =
        view.call_has(call, AttrKind::NoBuiltin) && !view.call_has(call, AttrKind::Builtin);
    view.called_function(call).filter(|_| !is_opted_out)?;
    let types = super::library::type_letters(view, call).into_bytes();
    let is = |index: &usize, letter| types.get(index + 1) == Some(&letter);
    let with = |attribute, letter| {
        (0..types.len() - 1)
            .find(|x| is(x, letter) && view.param_attr(call, *x, attribute).is_some())
    };
    let request = Request { old: with(AttrKind::AllocPtr, b'p'), ..Request::default() };
    if kind & FREE != 0 {
        return (types[0] == b'v' && request.old.is_some()).then_some(request);
    }
    let &Attr::Int(_, positions) = view.call_attr(call, AttrKind::AllocSize)? else { return None };
    let size = [positions >> 32, positions & 0xffff_ffff]
        .map(|x| Some(x as usize).filter(|x| is(x, b'i')));
    let (align, is_zeroed) = (with(AttrKind::AllocAlign, b'i'), kind & ZEROED != 0);
    let fits = kind & (ALLOC | REALLOC) != 0 && types[0] == b'p' && size[0].is_some();
    fits.then_some(Request { size, align, is_zeroed, ..request })
}

pub fn allocates(view: View, call: Value) -> bool {
    request(view, call).is_some_and(|request| request.size[0].is_some())
}

impl Encoder<'_, '_> {
    fn next_object(&mut self) -> Result<u64, Stop> {
        let time = self.next_time(self.inst);
        let number = self.env.pairing.number(self.role, self.inst, time);
        if number >= 2 * LOCAL {
            Err(Stop::Unknown("too many allocations".into()))
        } else {
            Ok(number)
        }
    }

    /// A new object for the current instruction or argument.
    pub(super) fn allocate(
        &mut self,
        storage: Storage,
        size: Term,
        align: u64,
    ) -> Result<Lane, Stop> {
        let (t, number) = (self.t, self.next_object()?);
        let zeros = align.ilog2().min(self.env.width - 1);
        let (width, family) = (self.env.width - zeros, Family::Address(number));
        // A segment does not see where earlier ones have put their objects, so it may not choose.
        let high = if self.segment.is_some() && storage == Storage::Heap {
            self.env.symbols.variable(Symbol::Choice(family), width)
        } else {
            self.choose(width, family, false)
        };
        let base = if zeros == 0 { high } else { t.concat(high, t.zero(zeros)) };
        Ok(self.add_local(number, storage, [base, size], align))
    }

    /// A new heap object at an address that a callee picked.
    pub(super) fn adopt(&mut self, base: Term, size: Term) -> Result<Provenance, Stop> {
        let (t, number) = (self.t, self.next_object()?);
        let provenance = self.add_local(number, Storage::Heap, [base, size], 1).provenance;
        self.restrict_allocation(number, t.not(t.is_zero(base)));
        Ok(provenance)
    }

    fn add_local(
        &mut self,
        number: u64,
        storage: Storage,
        [base, size]: [Term; 2],
        align: u64,
    ) -> Lane {
        let (origin, guard) = (self.inst, self.guard());
        let is_only_loaded = crate::model::is_only_loaded(self.view, origin);
        let local = Local {
            origin,
            guard,
            base,
            size,
            storage,
            align,
            is_only_loaded,
            neighbours: Vec::new(),
        };
        self.out.objects.locals.insert(number, local);
        let view = self.view;
        let starts_dead = storage == Storage::Stack
            && view.users(origin).any(|user| view.op(user) == Op::LifetimeStart);
        if !starts_dead {
            self.begin_life(number, Term::TRUE);
        }
        Lane { bits: base, poison: Term::FALSE, provenance: Provenance::of(self.t, number) }
    }

    /// The object exists only if `succeeds`.
    fn restrict_allocation(&mut self, number: u64, succeeds: Term) {
        self.state.snapshot.alive.insert(number, succeeds);
        if let Some(local) = self.out.objects.locals.get_mut(&number) {
            local.guard = self.t.and(local.guard, succeeds);
            local.neighbours.iter_mut().for_each(|entry| entry.1 = self.t.and(entry.1, succeeds));
        }
    }

    pub(super) fn begin_life(&mut self, number: u64, condition: Term) {
        let (t, guard) = (self.t, self.t.and(self.guard(), condition));
        let others = self
            .state
            .snapshot
            .alive
            .iter()
            .filter(|entry| *entry.0 != number && *entry.1 != Term::FALSE);
        if let Some(local) = self.out.objects.locals.get_mut(&number) {
            local.neighbours.extend(others.map(|(&other, &alive)| (other, t.and(guard, alive))));
        }
        let alive = self.state.snapshot.alive.entry(number).or_insert(Term::FALSE);
        *alive = t.or(*alive, condition);
    }

    fn end_life(&mut self, of: Provenance) {
        for (&number, alive) in &mut self.state.snapshot.alive {
            *alive = self.t.and(*alive, self.t.not(of.is(self.t, number)));
        }
    }

    /// When a pointer is to an object of a callee that was expanded in the target.
    pub(super) fn is_in_callee_frame(&self, of: Provenance) -> Term {
        let is_marked = |local: &Local| {
            let annotation = self.view.attachment(local.origin, MetadataKind::ANNOTATION);
            annotation.is_some_and(|node| node == crate::expansion::callee_frame(self.view.cx))
        };
        let locals = self.out.objects.locals_in(of.reach);
        let marked = locals.filter(|entry| self.role == Role::Target && is_marked(entry.1));
        self.t.or_all(marked.map(|(number, _)| of.is(self.t, number)))
    }

    /// The product of unsigned `factors`, and when it is too large for an object.
    fn total_size(&self, factors: &[Term]) -> (Term, Term) {
        let (t, width) = (self.t, self.env.width);
        let (mut size, mut overflows) = (self.env.address(1), Term::FALSE);
        for &factor in factors {
            let narrow = t.zext_or_trunc(factor, width);
            let is_cut = t.ne(t.zext_or_trunc(narrow, t.width(factor)), factor);
            overflows = t.or_all([overflows, is_cut, t.umul_overflows(size, narrow)]);
            size = t.mul(size, narrow);
        }
        (size, t.or(overflows, t.not(self.env.size_fits(size))))
    }

    pub(super) fn alloca(&mut self) -> Result<Lanes, Stop> {
        let Detail::Alloca { ty, align, inalloca: false, swifterror: false } =
            self.view.detail(self.inst)
        else {
            return Err(Stop::unsupported("`inalloca` and `swifterror`"));
        };
        self.leaves(self.view.ty(self.inst))?;
        let factors = [self.defined_operand(0)?.bits, self.t.int(64, self.alloc_size(ty)?)];
        let (size, is_huge) = self.total_size(&factors);
        self.undefined_if(is_huge);
        Ok([self.allocate(Storage::Stack, size, align.bytes())?].into())
    }

    pub(super) fn lifetime_marker(&mut self, starts: bool) -> Result<(), Stop> {
        let operand = self.view.operand(self.inst, 0);
        if self.view.cx.is_poison(operand) {
            return Ok(());
        }
        if self.view.op(operand) != Op::Alloca {
            return Err(Stop::unsupported("a lifetime marker on something that is no `alloca`"));
        }
        let (t, to) = (self.t, self.operand(operand)?[0].provenance);
        if !starts {
            self.end_life(to);
            return Ok(());
        }
        let numbers: Vec<u64> = self.out.objects.locals_in(to.reach).map(|entry| entry.0).collect();
        numbers.into_iter().for_each(|number| self.begin_life(number, to.is(t, number)));
        let byte = Word { bits: t.zero(8), bytes: [undef_byte(self.env)][..].into() };
        self.change(Change::Fill { to, range: None, byte });
        Ok(())
    }

    /// Frees what `pointer` points to if `condition` holds. Null is left alone.
    fn free(&mut self, pointer: Lane, condition: Term) {
        let (t, env, of) = (self.t, self.env, pointer.provenance);
        let (objects, is_object) = (&self.out.objects, t.not(t.is_zero(pointer.bits)));
        let is_start =
            t.and(t.eq(pointer.bits, objects.base(env, of)), t.not(t.is_zero(of.object)));
        let is_alive = objects.is_alive(env, &self.state.snapshot, of);
        let is_valid = t.and_all([is_start, is_alive, objects.is_on_heap(env, of)]);
        self.undefined_if(t.and(is_object, t.not(is_valid)));
        let happens = t.and(is_object, condition);
        let is_forbidden = |&x: &usize| {
            t.and(t.bool(self.own_parameter(x).has(AttrKind::NoFree)), of.is_based_on(t, x))
        };
        let forbidden = t.or(
            t.and(t.bool(self.view.function_attrs().has(AttrKind::NoFree)), t.not(of.is_local(t))),
            t.or_all(env.tracked.iter().map(is_forbidden)),
        );
        self.undefined_if(t.and(happens, forbidden));
        self.check_own_access(of, ModRef::WRITE, happens);
        // Whether a local object is freed may change, as a leak is no difference.
        let own = family(self.view, self.inst);
        let is_own = |(number, local): (u64, &Local)| {
            let is_heap = local.storage == Storage::Heap;
            t.and(t.bool(is_heap && family(self.view, local.origin) == own), of.is(t, number))
        };
        let is_known_to_fit = t.or_all(self.out.objects.locals_in(of.reach).map(is_own));
        self.mark_family("a call that frees", t.and(happens, t.not(is_known_to_fit)), of);
        self.end_life(Provenance::ite(t, happens, of, env.nothing));
        let frees_outer = t.and_all([self.guard(), happens, t.not(of.is_local(t))]);
        if frees_outer != Term::FALSE {
            self.out.objects.frees.push((frees_outer, of));
            self.state.snapshot.frees = self.out.objects.frees.len();
        }
    }

    /// The target may use an allocator on an object only if the source uses the same one.
    fn mark_family(&mut self, what: &str, condition: Term, of: Provenance) {
        let family = family(self.view, self.inst);
        let feature = Feature::new(Some(Class::Promise), format!("{what} as `{family}` does"), "");
        self.mark_if(condition, feature, vec![of.object]);
    }

    /// An allocator keeps hidden state, which a `memory` attribute must allow for.
    fn check_allocator_state(&mut self) {
        let access = |view: View| view.function_attrs().memory().get(MemoryKind::Inaccessible);
        let (own, inherited) = (access(self.view), access(self.env.views[0]));
        let why = "the target's `memory` attribute leaves out the state of the allocator";
        self.object_if(self.t.bool(own.intersect(inherited) != inherited), why);
    }

    pub(super) fn allocation_call(
        &mut self,
        request: Request,
        arguments: Vec<Lanes>,
    ) -> Result<Lanes, Stop> {
        let (t, view, env) = (self.t, self.view, self.env);
        self.check_allocator_state();
        self.mark_built_in_call(&arguments, |_| ModRef::NONE)?;
        if request.old.is_some() && view.call_has(self.inst, AttrKind::NoFree) {
            let feature = Feature::new(Some(Class::Promise), "`nofree` on a call that frees", "");
            self.mark_if(Term::TRUE, feature, Vec::new());
        }
        let mut defined = |index: Option<usize>| {
            index.map(|index| self.require_defined(arguments[index].clone())[0])
        };
        let (factors, align, old) =
            (request.size.map(&mut defined), defined(request.align), defined(request.old));
        let factors: Vec<Term> = factors.iter().flatten().map(|lane| lane.bits).collect();
        if factors.is_empty() {
            old.into_iter().for_each(|old| self.free(old, Term::TRUE));
            return Ok(Lanes::new());
        }
        let promised = |kind| match view.result_attr(self.inst, kind) {
            Some(&Attr::Int(_, number)) => Some(number),
            found => found.map(|_| 1),
        };
        let never_fails = request.never_fails
            || promised(AttrKind::NonNull).or(promised(AttrKind::Dereferenceable)).is_some();
        let align = match align.map(|align| t.as_const(align.bits).and_then(|align| align.to_u64()))
        {
            None => u64::from(env.width / 4).next_power_of_two(),
            Some(Some(align)) if align.is_power_of_two() => align,
            Some(_) => {
                return Err(Stop::unsupported(
                    "an allocation with a variable or invalid alignment",
                ));
            }
        };
        let promised_align = promised(AttrKind::Align).unwrap_or(1);
        let (size, is_huge) = self.total_size(&factors);
        let fresh = self.allocate(Storage::Heap, size, align.max(promised_align))?;
        let number = fresh.provenance.known_object(t).unwrap_or(0);
        let partner = self.source.and_then(|source| source.objects.locals.get(&number));
        let is_overstated =
            promised_align > partner.map_or(align, |partner| partner.align.max(align));
        self.object_if(
            t.bool(is_overstated),
            "the target adds `align` on the result of an allocation",
        );
        self.mark_family("a call that allocates", Term::TRUE, fresh.provenance);
        // The two functions' allocations fail together. One that only the source makes succeeds.
        let mut fails = is_huge;
        let may_throw = !view.call_has(self.inst, AttrKind::NoUnwind);
        if never_fails && may_throw && env.pairing.is_in_both(self.role, self.inst) {
            // It throws, and so does its partner if that is as large.
            self.doubt_if(is_huge, "an allocation that cannot fail is too large");
            self.throw_if(is_huge, Term::FALSE)?;
            fails = Term::FALSE;
        } else if never_fails {
            self.perhaps_undefined_if(is_huge, "an allocation that cannot fail is too large");
            fails = Term::FALSE;
        } else if env.pairing.is_in_target(self.role, self.inst) {
            fails = t.or(fails, env.symbols.variable(Symbol::IsAbsent(number), 1));
        }
        let mut only_frees = Term::FALSE;
        if request.is_zeroed {
            let byte = self.word_of_bits(env.scalar(t.zero(8), Term::FALSE));
            self.change(Change::Fill { to: fresh.provenance, range: None, byte });
        }
        if let Some(old) = old {
            only_frees = t.and(t.is_zero(size), t.not(t.is_zero(old.bits)));
            let old_size = self.out.objects.size(env, old.provenance);
            let length = t.ite(t.ult(old_size, size), old_size, size);
            let (to, from, addresses) = (fresh.provenance, old.provenance, [fresh.bits, old.bits]);
            self.change(Change::Copy { to, from, addresses, length, align: 1 });
            self.note_copied(from, to);
            self.free(old, t.or(only_frees, t.not(fails)));
        }
        let is_null = t.or(fails, only_frees);
        self.restrict_allocation(number, t.not(is_null));
        let null = env.null();
        Ok([Lane::ite(t, is_null, null, fresh)].into())
    }
}
