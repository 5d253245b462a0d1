//! One function's view of the objects: where they are, and when they may be accessed.

use std::collections::BTreeMap;

use theriac_base::ApInt;
use theriac_ir::Value;
use theriac_smt::{Term, Terms};

use super::{Environment, Memory, Provenance, Reach, Symbol};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Storage {
    Stack,
    /// The copy that a `byval` argument points to.
    Argument,
    Heap,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub origin: Value,
    /// When it is allocated.
    pub guard: Term,
    pub base: Term,
    pub size: Term,
    pub storage: Storage,
    pub align: u64,
    /// Whether its contents leave it only through loads.
    pub is_only_loaded: bool,
    /// The locals that may be alive when its life begins, and when they are.
    pub neighbours: Vec<(u64, Term)>,
}

/// Memory at one point of an execution.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub memory: Memory,
    /// When each local object is alive, unless a callee freed it.
    pub alive: BTreeMap<u64, Term>,
    /// When code outside can reach each local object.
    pub escaped: BTreeMap<u64, Term>,
    /// The number of calls so far that may have freed something.
    pub freeing_calls: Term,
    /// How many of [`Objects::frees`] come before this point.
    pub frees: usize,
}

#[derive(Default)]
pub struct Objects {
    pub locals: BTreeMap<u64, Local>,
    /// When the function itself frees which outer object.
    pub frees: Vec<(Term, Provenance)>,
}

impl Objects {
    pub fn locals_in(&self, reach: Reach) -> impl Iterator<Item = (u64, &Local)> {
        let all = self.locals.iter().map(|(&number, local)| (number, local));
        all.filter(move |(number, _)| reach.has(*number))
    }

    /// Asks `local` or `outer`, whichever the object is.
    fn property(
        &self,
        env: &Environment,
        of: Provenance,
        outer: impl Fn(Term) -> Term,
        local: impl Fn(u64, &Local) -> Term,
    ) -> Term {
        let t = env.t;
        let rest = if of.reach.has_unnamed() {
            let is_local = of.is_local(t);
            let none = env.nothing.object;
            t.ite(is_local, outer(none), outer(of.object))
        } else {
            let globals = (1..=env.globals().len() as u64).filter(|&x| of.reach.has(x));
            globals.fold(outer(env.nothing.object), |rest, number| {
                t.ite(of.is(t, number), outer(Provenance::of(t, number).object), rest)
            })
        };
        self.locals_in(of.reach)
            .fold(rest, |rest, (number, found)| t.ite(of.is(t, number), local(number, found), rest))
    }

    pub fn base(&self, env: &Environment, of: Provenance) -> Term {
        self.property(env, of, |object| env.outer_base(object), |_, local| local.base)
    }

    pub fn size(&self, env: &Environment, of: Provenance) -> Term {
        self.property(env, of, |object| env.outer_size(object), |_, local| local.size)
    }

    pub fn is_writable(&self, env: &Environment, of: Provenance) -> Term {
        self.property(env, of, |object| env.outer_is_writable(object), |_, _| Term::TRUE)
    }

    pub fn is_on_heap(&self, env: &Environment, of: Provenance) -> Term {
        let local = |_, local: &Local| env.t.bool(local.storage == Storage::Heap);
        self.property(env, of, |object| env.outer_is_on_heap(object), local)
    }

    pub fn has_storage(&self, env: &Environment, of: Provenance, storage: Storage) -> Term {
        let found = self.locals_in(of.reach).filter(|(_, local)| local.storage == storage);
        env.t.or_all(found.map(|(number, _)| of.is(env.t, number)))
    }

    /// Whether it is an alloca or a `byval` argument, which a `tail` call may not access.
    pub fn is_in_frame(&self, env: &Environment, of: Provenance) -> Term {
        env.t.or_all([Storage::Stack, Storage::Argument].map(|x| self.has_storage(env, of, x)))
    }

    pub fn is_alive(&self, env: &Environment, at: &Snapshot, of: Provenance) -> Term {
        let t = env.t;
        let freed_by_callee = |object| {
            let lifespan =
                env.symbols.apply(Symbol::Lifespan, t.width(at.freeing_calls), &[object]);
            t.ult(lifespan, at.freeing_calls)
        };
        let outer = |object| t.not(t.and(env.outer_is_on_heap(object), freed_by_callee(object)));
        let local = |number, local: &Local| {
            let alive = at.alive.get(&number).copied().unwrap_or(Term::FALSE);
            match at.escaped.get(&number) {
                Some(&escaped) if local.storage == Storage::Heap => {
                    let object = Provenance::of(t, number).object;
                    t.and(alive, t.not(t.and(escaped, freed_by_callee(object))))
                }
                _ => alive,
            }
        };
        let frees = self.frees[..at.frees].iter();
        let freed = t.or_all(frees.map(|&(guard, freed)| t.and(guard, freed.same_object(t, of))));
        t.and(self.property(env, of, outer, local), t.not(freed))
    }

    /// Whether the object holds `size` bytes from `address` plus the signed `offset`. With a size
    /// of zero, that place may be the object's end.
    pub fn holds(
        &self,
        env: &Environment,
        of: Provenance,
        address: Term,
        offset: Term,
        size: Term,
    ) -> Term {
        let (t, width, address) = (env.t, env.width, env.address_bits(address));
        let (base, object_size) = (self.base(env, of), self.size(env, of));
        let (root, displacement) = if width >= 64 { env.split(address) } else { (address, 0) };
        // All accesses near one root compare constants with the same two bounds.
        let wide = width + 2;
        let lowest = t.sext(t.sub(base, root), wide);
        let highest = t.add(lowest, t.zext(object_size, wide));
        let start = t.add(t.constant(ApInt::from_i64(wide, displacement)), t.sext(offset, wide));
        let end = t.add(start, t.zext(size, wide));
        t.and_all([t.not(t.is_zero(of.object)), t.sle(lowest, start), t.sle(end, highest)])
    }

    /// When two locals that `matter` are alive together here but never in `target`. They may share
    /// an address there, so the target's addresses are then no layout for these.
    pub fn are_apart_only_here(
        &self,
        t: &Terms,
        target: &Objects,
        matter: impl Fn(u64, &Local) -> bool,
    ) -> Term {
        let partner = |x: u64| target.locals.get(&x).filter(|_| matter(x, &self.locals[&x]));
        let meets = |local: &Local, other: u64| {
            t.or_all(local.neighbours.iter().filter(|x| x.0 == other).map(|x| x.1))
        };
        let mut cases = Vec::new();
        for (&number, local) in &self.locals {
            for &(other, when) in &local.neighbours {
                let Some((first, second)) = partner(number).zip(partner(other)) else { continue };
                let is_together = t.or(meets(first, other), meets(second, number));
                cases.push(t.and_all([when, t.not(is_together), first.guard, second.guard]));
            }
        }
        t.or_all(cases)
    }

    /// The condition that the local objects lie at valid addresses, and overlap nothing whose
    /// address matters.
    pub fn layout(&self, env: &Environment) -> Term {
        let t = env.t;
        let observed = env.observed_reach();
        let extent_of = |object| (object, [env.outer_base(object), env.outer_size(object)]);
        let outer: Vec<_> = env.observed_outer().into_iter().map(extent_of).collect();
        let mut all = Term::TRUE;
        for (&number, local) in &self.locals {
            let extent = [local.base, local.size];
            let mut fits = env.own_placement_fits(local.base, local.size);
            if observed.has(number) {
                for &(object, other) in &outer {
                    let may_be_reused =
                        t.and(t.bool(local.storage == Storage::Heap), env.outer_is_on_heap(object));
                    fits = t.and(fits, t.or(may_be_reused, env.are_disjoint(extent, other)));
                }
                for &(other, alive) in local.neighbours.iter().filter(|x| observed.has(x.0)) {
                    let other = &self.locals[&other];
                    let apart = env.are_disjoint(extent, [other.base, other.size]);
                    fits = t.and(fits, t.implies(alive, apart));
                }
            }
            let exists = if t.is_const(local.size) && local.storage != Storage::Heap {
                env.size_fits(local.size)
            } else {
                t.and(local.guard, env.size_fits(local.size))
            };
            all = t.and(all, t.implies(exists, fits));
        }
        all
    }
}
