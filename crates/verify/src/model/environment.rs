//! What one encoding of a pair shares: the pointer type, the globals and the outer objects.

use std::cell::{Ref, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::{ApInt, Op};
use theriac_ir::{AttrKind, Constant, Context, Global, GlobalId, MemoryKind, Type, Value, View};
use theriac_smt::{Term, Terms};

use super::lane::BASIS_BITS;
use super::{LOCAL, Lane, OBJECT_BITS, Pairing, Provenance, Reach, Symbol, Symbols};
use crate::Stop;
use crate::encode::Settings;
use crate::interface::Numbering;
use crate::same::Comparer;

pub struct GlobalObject {
    pub name: Box<[u8]>,
    pub base: Term,
    pub size: Term,
    /// The size of the global's type. A definition elsewhere may be larger.
    pub least_size: u64,
    pub is_constant: bool,
    /// Whether it may share its address with another constant.
    pub is_mergeable: bool,
    /// Whether what replaces it may be an alias of another global.
    pub is_interposable: bool,
    /// The global's id in the source's module and in the target's.
    pub ids: [Option<GlobalId>; 2],
}

pub struct Environment<'a> {
    pub t: &'a Terms,
    pub symbols: &'a Symbols<'a>,
    /// The source and the target.
    pub views: [View<'a>; 2],
    /// The one pointer type that the pair may use.
    pub pointer: Type,
    pub width: u32,
    /// How many of a pointer's bits are its address. If not all are, no memory is accessed.
    pub index_width: u32,
    pub big_endian: bool,
    pub null_is_valid: bool,
    pub nothing: Provenance,
    /// The arguments whose derived pointers are told apart from others.
    pub tracked: Vec<usize>,
    pub pairing: Pairing,
    pub numbering: Numbering<'a>,
    /// Whether what comes from outside may be undef.
    pub undef_inputs: bool,
    /// Whether bytes remember a type that does not fill them.
    pub tracks_padding: bool,
    /// Whether a byte from outside may be poison in only some of its bits.
    pub tracks_poison_bits: bool,
    /// Whether undef bits in memory may depend on each other, as they may at a cut.
    pub holds_sets: bool,
    /// Whether they may in any input, because another function of the module has computed it.
    pub receives_sets: bool,
    /// Whether a load may find only a part of such a set, so that to store it makes another set.
    pub may_tear_sets: bool,
    /// The constants whose contents are known even through a pointer from outside.
    compared_constants: Vec<u64>,
    globals: RefCell<Vec<GlobalObject>>,
    global_numbers: RefCell<FxHashMap<Box<[u8]>, u64>>,
    /// The addresses that are known to be a small constant away from another.
    displacements: RefCell<FxHashMap<Term, (Term, i64)>>,
    /// The pointers whose address, rather than just their object, has been looked at.
    observed: RefCell<Vec<Provenance>>,
}

/// No displacement is larger, and objects leave twice this much of half the address space free.
pub const NEAR: i64 = 1 << 31;
const MAX_TRACKED: usize = 255;
/// Each of these makes every load through a pointer from outside larger.
const MAX_COMPARED_CONSTANTS: usize = 4;
const MAX_COMPARED_BYTES: u64 = 16;

/// The name that a global has in both modules. One without is called by its rank among those.
pub fn global_name(cx: &Context, id: GlobalId) -> Box<[u8]> {
    let name = &cx.global(id).name;
    if !name.is_empty() {
        return name.clone();
    }
    let earlier = cx.globals[..id.0 as usize].iter().filter(|global| global.name.is_empty());
    earlier.count().to_string().into_bytes().into()
}

pub fn find_global(cx: &Context, name: &[u8]) -> Option<GlobalId> {
    cx.global_named(name).or_else(|| {
        let rank = std::str::from_utf8(name).ok()?.parse().ok()?;
        cx.global_ids().filter(|&id| cx.global(id).name.is_empty()).nth(rank)
    })
}

fn pointer_type(views: [View; 2]) -> Type {
    let types = views.into_iter().flat_map(|view| {
        let values = view.function.arguments().chain(view.function.all_insts());
        values.map(move |value| view.cx.scalar_type(view.ty(value)))
    });
    types.into_iter().find(|ty| ty.is_pointer()).unwrap_or(Type::PTR)
}

fn is_tracked(view: View, argument: usize) -> bool {
    use AttrKind::*;
    let value = Value::local(argument);
    let effects = view.function_attrs().memory();
    let attrs = view.cx.attrs(view.own_attrs().param(argument));
    let kinds =
        [NoAlias, ReadOnly, ReadNone, WriteOnly, Captures, NoFree, DeadOnReturn, DeadOnUnwind];
    view.ty(value).is_pointer()
        && (effects.get(MemoryKind::Argument) != effects.get(MemoryKind::Other)
            || kinds.iter().any(|&kind| attrs.has(kind)))
}

/// The names of the small constants of plain numbers with which the function compares a pointer.
fn compared_constants(view: View) -> impl Iterator<Item = Box<[u8]>> {
    let cx = view.cx;
    let is_number = move |x: Value| cx.int_value(x).is_some() || cx.float_bits(x).is_some();
    let is_plain = move |x: Value| match cx.constant(x) {
        Some(Constant::Bytes(_)) => true,
        Some(Constant::Aggregate(elements)) => elements.iter().copied().all(is_number),
        _ => is_number(x),
    };
    let comparisons = view.function.all_insts().filter(move |&inst| view.op(inst) == Op::ICmp);
    let operands = comparisons.flat_map(move |inst| [0, 1].map(|index| view.operand(inst, index)));
    let ids = operands.filter_map(Value::as_global);
    ids.filter(move |&id| {
        let global = cx.global(id);
        cx.constant_initializer(global).is_some_and(is_plain)
            && cx.alloc_size(global.value_type).is_some_and(|size| size <= MAX_COMPARED_BYTES)
    })
    .map(move |id| global_name(cx, id))
}

/// Whether the function has no loop, no access to memory and no call that may make one.
fn only_computes(view: View) -> bool {
    use Op::*;
    let is_plain =
        |op: Op| op.is_pure() || matches!(op, Phi | Br | CondBr | Switch | Ret | Unreachable);
    view.function.all_insts().all(|inst| is_plain(view.op(inst)))
        && !crate::encode::has_loops(view.function)
}

/// Whether some load or store is of a type that leaves bits over, as `i20` and `<3 x i2>` do.
fn accesses_padded_type(view: View) -> bool {
    let accessed = |inst| match view.op(inst) {
        Op::Load => Some(view.ty(inst)),
        Op::Store => Some(view.ty(view.operand(inst, 0))),
        _ => None,
    };
    let is_padded = |ty| view.cx.min_size_in_bits(ty).is_some_and(|bits| !bits.is_multiple_of(8));
    has_part(view.cx, view.function.all_insts().filter_map(accessed), is_padded)
}

/// Whether the function is called only from its module, or may cause a body of that module to run.
fn meets_other_bodies(view: View) -> bool {
    let leads_to_body = |value: Value| {
        value.as_global().map(|id| view.cx.global(id)).is_some_and(|global| {
            global.as_variable().is_none() && global.as_function().is_none_or(|x| x.has_body)
        })
    };
    view.global().linkage.is_local()
        || view.all_insts().any(|inst| view.callee(inst).is_some_and(Value::is_local))
        || crate::scalable::values(view).into_iter().any(leads_to_body)
}

/// Whether it is an integer or a vector of them whose width is not a whole number of bytes.
pub fn has_odd_width(cx: &Context, ty: Type) -> bool {
    cx.scalar_type(ty).int_width().is_some_and(|bits| !bits.is_multiple_of(8))
}

/// Whether it calls an intrinsic by another convention than C's, which may be undefined.
pub fn has_wrong_convention(view: View, inst: Value) -> bool {
    view.op(inst).is_intrinsic() && view.call_site(inst).is_some_and(|x| x.calling_convention != 0)
}

/// Whether some load is of a vector whose lanes share bytes, and so tells their bits apart.
fn loads_odd_lanes(view: View) -> bool {
    let is_odd = |ty: Type| ty.is_vector() && has_odd_width(view.cx, ty);
    let loads = view.function.all_insts().filter(|&inst| view.op(inst) == Op::Load);
    has_part(view.cx, loads.map(|inst| view.ty(inst)), is_odd)
}

/// Whether any scalar or vector in `types`, or inside an aggregate among them, `is_wanted`.
pub fn has_part(
    cx: &Context,
    types: impl Iterator<Item = Type>,
    is_wanted: impl Fn(Type) -> bool,
) -> bool {
    let (mut types, mut seen) = (types.collect::<Vec<_>>(), FxHashSet::default());
    while let Some(ty) = types.pop() {
        if !ty.is_aggregate() {
            if is_wanted(ty) {
                return true;
            }
        } else if seen.insert(ty) {
            let fields = cx.struct_body(ty).map_or(1, |body| body.fields.len() as u64);
            types.extend((0..fields).filter_map(|index| cx.element_type(ty, index)));
        }
    }
    false
}

impl<'a> Environment<'a> {
    pub fn new(
        symbols: &'a Symbols<'a>,
        views: [View<'a>; 2],
        settings: &Settings,
    ) -> Result<Self, Stop> {
        let (t, pointer) = (symbols.t, pointer_type(views));
        let space = pointer.address_space().unwrap_or(0);
        let [layout, other] = views.map(|view| view.cx.layout());
        if layout.big_endian != other.big_endian
            || layout.pointer(space).bits != other.pointer(space).bits
            || layout.pointer(space).index_bits != other.pointer(space).index_bits
        {
            return Err(Stop::unsupported("modules with different data layouts"));
        }
        let [null_is_valid, in_target] = views.map(|view| view.null_is_valid(pointer));
        if null_is_valid != in_target {
            return Err(Stop::unsupported("`null_pointer_is_valid` on one function only"));
        }
        let modes = |view: View<'a>| {
            ["denormal-fp-math", "denormal-fp-math-f32"]
                .map(|key| view.function_attrs().string(key))
        };
        if modes(views[0]) != modes(views[1]) {
            return Err(Stop::unsupported("functions with different denormal modes"));
        }
        let tracked: Vec<usize> = (0..views[0].arguments().len())
            .filter(|&index| views.iter().any(|&view| is_tracked(view, index)))
            .collect();
        if tracked.last().is_some_and(|&last| last >= MAX_TRACKED) {
            return Err(Stop::unsupported("pointer attributes past the 255th argument"));
        }
        if views.into_iter().any(|view| view.all_insts().any(|x| has_wrong_convention(view, x))) {
            return Err(Stop::unsupported("an intrinsic that is called by another convention"));
        }
        let mut env = Environment {
            t,
            symbols,
            views,
            pointer,
            width: layout.pointer(space).bits,
            index_width: match views.into_iter().all(only_computes) {
                true => layout.pointer(space).index_bits,
                false => layout.pointer(space).bits,
            },
            big_endian: layout.big_endian,
            null_is_valid,
            nothing: Provenance::of(t, 0),
            tracked,
            pairing: Pairing::new(views),
            numbering: Numbering::new(views.map(|view| view.cx)),
            undef_inputs: settings.undef_inputs,
            tracks_padding: settings.is_strict && views.into_iter().any(accesses_padded_type),
            tracks_poison_bits: settings.is_strict && views.into_iter().any(loads_odd_lanes),
            holds_sets: false,
            receives_sets: settings.is_strict && views.into_iter().any(meets_other_bodies),
            may_tear_sets: false,
            compared_constants: Vec::new(),
            globals: RefCell::default(),
            global_numbers: RefCell::default(),
            displacements: RefCell::default(),
            observed: RefCell::default(),
        };
        let names = compared_constants(views[0]).take(MAX_COMPARED_CONSTANTS);
        env.compared_constants = names.filter_map(|name| env.global_number(&name).ok()).collect();
        Ok(env)
    }

    /// The globals among which to look for the contents of a constant, for a pointer with `reach`.
    pub fn named_in(&self, reach: Reach) -> Vec<u64> {
        if reach.has_unnamed() {
            return self.compared_constants.clone();
        }
        (1..=self.globals().len() as u64).filter(|&object| reach.has(object)).collect()
    }

    pub fn scalar(&self, bits: Term, poison: Term) -> Lane {
        Lane { bits, poison, provenance: self.nothing }
    }

    pub fn address(&self, value: u64) -> Term {
        self.t.int(self.width, value)
    }

    pub fn pointer_bytes(&self) -> u32 {
        self.width / 8
    }

    pub fn globals(&self) -> Ref<'_, Vec<GlobalObject>> {
        self.globals.borrow()
    }

    pub fn global(&self, object: u64) -> Option<Ref<'_, GlobalObject>> {
        let index = object.checked_sub(1)? as usize;
        Ref::filter_map(self.globals.borrow(), |globals| globals.get(index)).ok()
    }

    /// The object number of a variable or function.
    pub fn global_number(&self, name: &[u8]) -> Result<u64, Stop> {
        if let Some(&number) = self.global_numbers.borrow().get(name) {
            return Ok(number);
        }
        let number = self.globals.borrow().len() as u64 + 1;
        if number >= LOCAL / 2 {
            return Err(Stop::unsupported("more than 16,000 globals"));
        }
        let object = self.describe_global(name.into(), number)?;
        self.globals.borrow_mut().push(object);
        self.global_numbers.borrow_mut().insert(name.into(), number);
        Ok(number)
    }

    fn describe_global(&self, name: Box<[u8]>, number: u64) -> Result<GlobalObject, Stop> {
        let ids = self.views.map(|view| find_global(view.cx, &name));
        if let [Some(source), Some(target)] = ids
            && !Comparer::new(self.views.map(|view| view.cx)).same_globals(source, target)
        {
            let name = String::from_utf8_lossy(&name);
            return Err(Stop::unsupported(format!("@{name} differs between the modules")));
        }
        let found: Vec<(&Context, &Global)> = (self.views.iter().zip(ids))
            .filter_map(|(view, id)| Some((view.cx, view.cx.global(id?))))
            .collect();
        let (cx, global) = found[0];
        let is_function = global.as_variable().is_none();
        let alignment = |&(cx, global): &(&Context, &Global)| cx.global_align(global).log2();
        // A pass may raise the alignment of a global, for both functions alike.
        let zeros = u32::from(found.iter().map(alignment).max().unwrap_or(0)).min(self.width - 1);
        let high = self.symbols.variable(Symbol::GlobalAddress(number), self.width - zeros);
        let least_size =
            if is_function { 1 } else { cx.alloc_size(global.value_type).unwrap_or(0) };
        let mut size = self.address(least_size);
        if !is_function && !cx.has_known_size(global) {
            let excess = self.symbols.variable(Symbol::GlobalExcess(number), self.width - 2);
            size = self.t.add(size, self.t.zext(excess, self.width));
        }
        Ok(GlobalObject {
            name,
            base: if zeros == 0 { high } else { self.t.concat(high, self.t.zero(zeros)) },
            size,
            least_size,
            is_constant: global.as_variable().is_none_or(|variable| variable.is_constant),
            is_mergeable: global.unnamed_addr.is_some(),
            is_interposable: !global.is_declaration() && cx.is_interposable(global),
            ids,
        })
    }

    fn known_global(&self, object: Term) -> Option<Ref<'_, GlobalObject>> {
        self.global(self.t.as_const(object)?.low_u64())
    }

    pub fn outer_base(&self, object: Term) -> Term {
        match self.known_global(object) {
            Some(global) => global.base,
            None if object == self.nothing.object => self.address(0),
            None => self.symbols.apply(Symbol::Base, self.width, &[object]),
        }
    }

    pub fn outer_size(&self, object: Term) -> Term {
        match self.known_global(object) {
            Some(global) => global.size,
            None if object == self.nothing.object => self.address(0),
            None => {
                self.t.zext(self.symbols.apply(Symbol::Size, self.width - 1, &[object]), self.width)
            }
        }
    }

    pub fn outer_is_writable(&self, object: Term) -> Term {
        match self.known_global(object) {
            Some(global) => self.t.bool(!global.is_constant),
            None => self.symbols.apply(Symbol::Writable, 1, &[object]),
        }
    }

    pub fn outer_is_on_heap(&self, object: Term) -> Term {
        match self.known_global(object) {
            Some(_) => Term::FALSE,
            None => self.symbols.apply(Symbol::OnHeap, 1, &[object]),
        }
    }

    /// Whether an object of this size is possible.
    pub fn size_fits(&self, size: Term) -> Term {
        let width = self.index_width;
        let spare = if width >= 64 { 2 * NEAR as u64 } else { 0 };
        let largest = ApInt::signed_max(width) - ApInt::from_u64(width, spare);
        self.t.ule(size, self.t.constant(largest.zext_or_trunc(self.width)))
    }

    /// A pointer without the bits that are no part of its address.
    pub fn address_bits(&self, pointer: Term) -> Term {
        if self.index_width == self.width {
            return pointer;
        }
        self.t.zext(self.t.trunc(pointer, self.index_width), self.width)
    }

    /// Whether an object can lie at `base`.
    pub fn placement_fits(&self, base: Term, size: Term) -> Term {
        let t = self.t;
        let is_null = if self.null_is_valid { Term::FALSE } else { t.is_zero(base) };
        let mut wraps = t.uadd_overflows(base, size);
        if self.index_width < self.width {
            let end = t.add(base, size);
            wraps = t.or(wraps, t.ne(end, self.address_bits(end)));
        }
        t.not(t.or(is_null, wraps))
    }

    /// The same for a global or a local. In address space 0 these are never at null, whatever one
    /// function's `null_pointer_is_valid` says.
    pub fn own_placement_fits(&self, base: Term, size: Term) -> Term {
        let is_null = self.t.and(self.t.bool(self.pointer == Type::PTR), self.t.is_zero(base));
        self.t.and(self.placement_fits(base, size), self.t.not(is_null))
    }

    /// The outer object that an address is taken to point into.
    pub fn object_at(&self, address: Term) -> Provenance {
        let number = self.symbols.apply(Symbol::ObjectAt, OBJECT_BITS - 1, &[address]);
        let (t, mut found) = (self.t, Provenance::outer(self.t, number));
        // An integer may derive from any argument, which matters only for these.
        for &index in self.tracked.iter().filter(|&&index| self.is_noalias(index)) {
            let basis = self.symbols.apply(Symbol::BasisAt, BASIS_BITS, &[address]);
            let is_it = Provenance { basis, ..found }.is_based_on(t, index);
            found = Provenance::ite(t, is_it, found.based_on(t, index), found);
        }
        found
    }

    /// Whether either side says so of an argument.
    pub fn is_noalias(&self, index: usize) -> bool {
        let has = |view: &View| view.cx.attrs(view.own_attrs().param(index)).has(AttrKind::NoAlias);
        self.views.iter().any(has)
    }

    pub fn null_provenance(&self) -> Provenance {
        if self.null_is_valid { self.object_at(self.address(0)) } else { self.nothing }
    }

    pub fn null(&self) -> Lane {
        Lane { bits: self.address(0), poison: Term::FALSE, provenance: self.null_provenance() }
    }

    /// A pointer from outside: if its address is zero, it is `null`.
    pub fn incoming(&self, address: Term, provenance: Provenance) -> Provenance {
        let null = self.null_provenance().object;
        let object = self.t.ite(self.t.is_zero(address), null, provenance.object);
        Provenance { object, ..provenance }
    }

    /// `address` as another address plus a small constant.
    pub fn split(&self, address: Term) -> (Term, i64) {
        self.displacements.borrow().get(&address).copied().unwrap_or((address, 0))
    }

    pub fn displace(&self, address: Term, offset: Term) -> Term {
        let (root, so_far) = self.split(address);
        let total = self.t.as_const(offset).and_then(|offset| offset.to_i64()?.checked_add(so_far));
        let Some(total) = total.filter(|total| (-NEAR..NEAR).contains(total)) else {
            return self.t.add(address, offset);
        };
        let displaced = self.t.add(root, self.t.constant(ApInt::from_i64(self.width, total)));
        if displaced != root {
            self.displacements.borrow_mut().entry(displaced).or_insert((root, total));
        }
        displaced
    }

    pub fn observe(&self, provenance: Provenance) {
        let mut observed = self.observed.borrow_mut();
        if provenance != self.nothing
            && !observed.iter().any(|seen| seen.object == provenance.object)
        {
            observed.push(provenance);
        }
    }

    pub fn observed(&self) -> Vec<Provenance> {
        self.observed.borrow().clone()
    }

    pub fn observed_reach(&self) -> Reach {
        self.observed.borrow().iter().fold(Reach::NOTHING, |all, x| all.union(x.reach))
    }

    /// The outer objects whose addresses matter.
    pub fn observed_outer(&self) -> Vec<Term> {
        let mut objects = Vec::new();
        for provenance in self.observed() {
            if provenance.reach.has_unnamed() {
                let is_local = provenance.is_local(self.t);
                objects.push(self.t.ite(is_local, self.nothing.object, provenance.object));
            } else {
                let named = (1..=self.globals().len() as u64).filter(|&x| provenance.reach.has(x));
                objects.extend(named.map(|number| self.t.int(OBJECT_BITS, number)));
            }
        }
        objects.sort_unstable();
        objects.dedup();
        objects
    }

    pub fn are_disjoint(&self, [base, size]: [Term; 2], [other, other_size]: [Term; 2]) -> Term {
        let t = self.t;
        let apart = t.or(t.ule(t.add(base, size), other), t.ule(t.add(other, other_size), base));
        t.or_all([apart, t.is_zero(size), t.is_zero(other_size)])
    }

    /// That the outer objects whose addresses matter do not overlap. One on the heap may take the
    /// place of another that has been freed.
    pub fn outer_layout(&self) -> Term {
        let (t, objects) = (self.t, self.observed_outer());
        let extent = |object| [self.outer_base(object), self.outer_size(object)];
        let may_merge = |a, b| match (self.known_global(a), self.known_global(b)) {
            (Some(a), Some(b)) => {
                a.is_constant && b.is_constant && (a.is_mergeable || b.is_mergeable)
                    || a.is_interposable
                    || b.is_interposable
            }
            _ => false,
        };
        let mut all = Term::TRUE;
        for (index, &a) in objects.iter().enumerate() {
            for &b in objects[..index].iter().filter(|&&b| !may_merge(a, b)) {
                let reused = t.and(self.outer_is_on_heap(a), self.outer_is_on_heap(b));
                let apart = self.are_disjoint(extent(a), extent(b));
                all = t.and(all, t.or_all([t.eq(a, b), reused, apart]));
            }
        }
        all
    }
}
