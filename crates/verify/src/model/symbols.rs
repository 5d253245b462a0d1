//! The unknowns that stand for the world outside the two functions.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use theriac_smt::{Function, Term, Terms};

use super::Family;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Symbol {
    // Variables, of an argument and a lane of it
    Input(usize, usize),
    InputIsPoison(usize, usize),
    InputUndefBits(usize, usize),
    InputObject(usize, usize),
    /// Stands for any choice of a family, in terms that are only compared with each other.
    Choice(Family),
    /// The high bits of the address of the global with this number.
    GlobalAddress(u64),
    /// How much larger than its type the global with this number is.
    GlobalExcess(u64),
    /// The bits that pad a stored value of the type with this number to whole bytes.
    Padding(usize),
    /// Whether the weak global with this number is missing, or the allocation of this local fails.
    IsAbsent(u64),
    VScale,

    // What is open at a cut point
    /// A part of the carried value with this number.
    Carried(usize, usize),
    /// The bits in which a second member of a carried set differs from the first.
    CarriedSpread(usize),
    /// Maps a choice to a member of a carried set.
    CarriedMember(usize),
    /// Maps a value in memory, its undef bits and a choice to a member of the set that it is.
    StoredMember,
    /// Maps the addresses of a pointer and of another member of its set to that member's origin.
    MemberOrigin,
    /// Whether the local with this number is alive, and whether it has escaped.
    IsAlive(u64),
    HasEscaped(u64),
    ArgumentHasEscaped(usize),

    // Functions of an object
    Base,
    Size,
    Writable,
    OnHeap,
    /// How many calls that may free it it survives.
    Lifespan,

    /// Maps an address to the outer object that lies there.
    ObjectAt,
    /// Maps an address to the basis of a pointer that `inttoptr` makes of it.
    BasisAt,

    // Functions of an epoch, an object and an address, for a read of this many bytes
    /// The bytes, and above them one bit each for poison.
    Contents(u32),
    /// An object, and above it a basis.
    Origin(u32),

    // Functions of an epoch, an object and the address of one byte
    UndefBits,
    /// The bits that are poison though the whole byte is not.
    PoisonBits,
    /// The number of the type that it was stored as, if that type does not fill whole bytes.
    StoredAs,

    /// Maps a result to what may be given in its place, for the reason with this number.
    Inexact(usize),

    // Functions of a call, and of a lane of its result
    Reply,
    ReplyIsPoison,
    ReplyUndefBits,
    ReplyOrigin,
    ReplySize,
    Exits,
    Unwinds,
    /// Whether its exception matches none of the clauses of its landing pad.
    IsUncaught,
}

/// Makes each unknown once, so that encodings of one pair share their terms.
pub struct Symbols<'a> {
    pub t: &'a Terms,
    variables: RefCell<FxHashMap<(Symbol, u32), Term>>,
    functions: RefCell<FxHashMap<(Symbol, u32, u32), Function>>,
    meanings: RefCell<FxHashMap<Function, Symbol>>,
}

impl<'a> Symbols<'a> {
    pub fn new(t: &'a Terms) -> Self {
        let (variables, functions, meanings) = Default::default();
        Symbols { t, variables, functions, meanings }
    }

    pub fn variable(&self, symbol: Symbol, width: u32) -> Term {
        let make = || self.t.var(&format!("{symbol:?}"), width);
        *self.variables.borrow_mut().entry((symbol, width)).or_insert_with(make)
    }

    /// The variables made so far, oldest first.
    pub fn variables(&self) -> Vec<(Term, Symbol)> {
        let mut all: Vec<_> =
            self.variables.borrow().iter().map(|(&(symbol, _), &term)| (term, symbol)).collect();
        all.sort_unstable_by_key(|entry| entry.0);
        all
    }

    pub fn apply(&self, symbol: Symbol, width: u32, arguments: &[Term]) -> Term {
        let domain = arguments.iter().map(|&argument| self.t.width(argument)).sum();
        let make = || {
            let function = self.t.function(&format!("{symbol:?}"), width);
            self.meanings.borrow_mut().insert(function, symbol);
            function
        };
        let function =
            *self.functions.borrow_mut().entry((symbol, width, domain)).or_insert_with(make);
        self.t.apply(function, arguments)
    }

    /// The function that `term` applies, and its arguments joined with the first highest.
    pub fn application(&self, term: Term) -> Option<(Symbol, Term)> {
        let symbol = *self.meanings.borrow().get(&self.t.application(term)?)?;
        Some((symbol, self.t.operands(term)[0]))
    }
}
