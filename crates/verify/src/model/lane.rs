//! Scalars, and the provenance of those that are pointers.

use smallvec::SmallVec;
use theriac_semantics as semantics;
use theriac_smt::{Term, Terms};

pub const OBJECT_BITS: u32 = 16;
pub const BASIS_BITS: u32 = 8;
/// The number of the first local object. Zero is no object, and globals count up from one.
pub const LOCAL: u64 = 1 << (OBJECT_BITS - 1);

/// A superset of the objects that a pointer can name, known without the solver.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Reach(u128);

const FIRST_LOCAL_BIT: u64 = 33;

impl Reach {
    pub const NOTHING: Reach = Reach(0);
    /// Any outer object, globals included.
    pub const OUTER: Reach = Reach((1 << FIRST_LOCAL_BIT) - 1);

    /// Objects share bits when there are many, which only makes the superset larger.
    pub fn of(object: u64) -> Reach {
        match object {
            0 => Reach::NOTHING,
            LOCAL.. => Reach(1 << (FIRST_LOCAL_BIT + (object - LOCAL) % (128 - FIRST_LOCAL_BIT))),
            _ => Reach(2 << (object % (FIRST_LOCAL_BIT - 1))),
        }
    }

    pub fn union(self, other: Reach) -> Reach {
        Reach(self.0 | other.0)
    }

    pub fn meets(self, other: Reach) -> bool {
        self.0 & other.0 != 0
    }

    pub fn has(self, object: u64) -> bool {
        self.meets(Reach::of(object))
    }

    pub fn has_locals(self) -> bool {
        self.0 >> FIRST_LOCAL_BIT != 0
    }

    /// Whether it has outer objects that the function does not name.
    pub fn has_unnamed(self) -> bool {
        self.0 & 1 != 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Provenance {
    pub object: Term,
    /// One more than the index of the argument that the pointer is based on, or zero. It is
    /// tracked only for arguments that an attribute speaks of.
    pub basis: Term,
    pub reach: Reach,
}

impl Provenance {
    pub fn of(t: &Terms, object: u64) -> Provenance {
        let basis = t.zero(BASIS_BITS);
        Provenance { object: t.int(OBJECT_BITS, object), basis, reach: Reach::of(object) }
    }

    /// `number` has one bit less than an object's.
    pub fn outer(t: &Terms, number: Term) -> Provenance {
        let object = t.zext(number, OBJECT_BITS);
        Provenance { object, basis: t.zero(BASIS_BITS), reach: Reach::OUTER }
    }

    pub fn based_on(self, t: &Terms, argument: usize) -> Provenance {
        Provenance { basis: t.int(BASIS_BITS, argument as u64 + 1), ..self }
    }

    pub fn ite(t: &Terms, condition: Term, then: Provenance, other: Provenance) -> Provenance {
        match t.as_bool(condition) {
            _ if then == other => then,
            Some(true) => then,
            Some(false) => other,
            None => Provenance {
                object: t.ite(condition, then.object, other.object),
                basis: t.ite(condition, then.basis, other.basis),
                reach: then.reach.union(other.reach),
            },
        }
    }

    pub fn known_object(self, t: &Terms) -> Option<u64> {
        t.as_const(self.object).map(|object| object.low_u64())
    }

    /// False may be given where neither has an object.
    pub fn same_object(self, t: &Terms, other: Provenance) -> Term {
        if self.reach.meets(other.reach) { t.eq(self.object, other.object) } else { Term::FALSE }
    }

    pub fn is(self, t: &Terms, object: u64) -> Term {
        self.same_object(t, Provenance::of(t, object))
    }

    pub fn is_local(self, t: &Terms) -> Term {
        if self.reach.has_locals() { t.is_negative(self.object) } else { Term::FALSE }
    }

    pub fn is_based_on(self, t: &Terms, argument: usize) -> Term {
        t.eq(self.basis, t.int(BASIS_BITS, argument as u64 + 1))
    }

    /// Whether `target` allows every access that this does.
    pub fn is_refined_by(self, t: &Terms, target: Provenance) -> Term {
        let same = t.and(t.eq(self.object, target.object), t.eq(self.basis, target.basis));
        t.or(t.is_zero(self.object), same)
    }
}

/// The bits of a pointer are its address. Any other scalar has no object.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Lane {
    pub bits: Term,
    pub poison: Term,
    pub provenance: Provenance,
}

/// A value of any type, flattened to its scalars.
pub type Lanes = SmallVec<[Lane; 1]>;

impl Lane {
    pub fn ite(t: &Terms, condition: Term, then: Lane, other: Lane) -> Lane {
        // The bits of poison mean nothing, so the other arm's can stand for them.
        let choose = |a, b| match (then.poison, other.poison) {
            (Term::TRUE, _) => b,
            (_, Term::TRUE) => a,
            _ => t.ite(condition, a, b),
        };
        Lane {
            bits: choose(then.bits, other.bits),
            poison: t.ite(condition, then.poison, other.poison),
            provenance: Provenance::ite(t, condition, then.provenance, other.provenance),
        }
    }

    pub fn plain(self) -> semantics::Lane<Term, Term> {
        semantics::Lane::new(self.bits, self.poison)
    }

    /// Keeps the provenance.
    pub fn with(self, plain: semantics::Lane<Term, Term>) -> Lane {
        Lane { bits: plain.bits, poison: plain.poison, ..self }
    }

    pub fn poisoned_if(self, t: &Terms, condition: Term) -> Lane {
        Lane { poison: t.or(self.poison, condition), ..self }
    }

    pub fn terms_mut(&mut self) -> [&mut Term; 4] {
        let Provenance { object, basis, .. } = &mut self.provenance;
        [&mut self.bits, &mut self.poison, object, basis]
    }
}
