//! What the encoder finds out about a function.

use theriac_ir::Value;
use theriac_smt::{Term, Terms};

use super::calls::Signature;
use super::promises::CallPromises;
use super::state::COUNTER_BITS;
use crate::model::{Choices, Lane, Lanes, Objects, Scope, Snapshot};

pub struct Behaviour {
    pub arguments: Vec<Lanes>,
    /// Each way to reach undefined behaviour.
    pub undefined: Vec<Term>,
    /// When a loop goes past its bound.
    pub cut: Term,
    /// Executions that no counterexample may rest on, with the reason.
    pub doubts: Vec<(Term, String)>,
    /// Executions that no proof covers, with the reason.
    pub unmodelled: Vec<(Term, String)>,
    pub returned: Option<Exit>,
    pub unwound: Option<Exit>,
    /// The number of events, however the execution ends.
    pub events: Term,
    pub calls: Vec<Call>,
    pub objects: Objects,
    pub choices: Choices,
    /// When each `!invariant.load` runs, its pointer and its size.
    pub invariant_loads: Vec<(Term, Lane, u64)>,
    /// Whether a `freeze` turns something that may be undef into one value.
    pub freezes: bool,
    /// Whether a fast-math flag leaves some result open.
    pub approximates: bool,
    /// Variables that stand for some place in memory where two states differ, if there is one.
    pub witnesses: Vec<Term>,
}

impl Behaviour {
    pub fn results(&self) -> Vec<Term> {
        let exits = || self.returned.iter().chain(&self.unwound);
        let lanes = self.passed().chain(exits().flat_map(|exit| &exit.value));
        let guards = self.calls.iter().map(|call| call.guard).chain(exits().map(|exit| exit.guard));
        lanes
            .flat_map(|lane| [lane.bits, lane.poison])
            .chain(guards)
            .chain(self.undefined.iter().copied())
            .collect()
    }

    /// The arguments of all calls.
    pub fn passed(&self) -> impl Iterator<Item = &Lane> {
        self.calls.iter().flat_map(|call| &call.arguments).flat_map(Passed::lanes)
    }

    pub fn new(t: &Terms) -> Behaviour {
        Behaviour {
            arguments: Vec::new(),
            undefined: Vec::new(),
            cut: Term::FALSE,
            doubts: Vec::new(),
            unmodelled: Vec::new(),
            returned: None,
            unwound: None,
            events: t.zero(COUNTER_BITS),
            calls: Vec::new(),
            objects: Objects::default(),
            choices: Choices::default(),
            invariant_loads: Vec::new(),
            freezes: false,
            approximates: false,
            witnesses: Vec::new(),
        }
    }
}

/// All returns, or all ways to unwind, merged.
pub struct Exit {
    pub guard: Term,
    pub value: Lanes,
    pub snapshot: Snapshot,
    /// The objects that the caller can see.
    pub visible: Scope,
}

#[derive(Clone, Debug)]
pub enum Passed {
    Value(Lanes),
    /// `byval`: this many bytes from the pointer.
    Contents(Lane, u64),
}

impl Passed {
    /// Those that the callee gets.
    pub fn lanes(&self) -> &[Lane] {
        match self {
            Passed::Value(lanes) => lanes,
            Passed::Contents(..) => &[],
        }
    }
}

#[derive(Clone, PartialEq, Debug)]
pub enum Callee {
    Named(Box<[u8]>),
    Pointer(Lane),
    /// Inline assembly or a volatile access, by its text.
    Special(Box<[u8]>),
}

/// A call that the world answers.
///
/// An *event* may change the world, so both functions must make the same ones in the same order.
/// Any other call is a *query*, whose answer follows from its arguments and what it can see.
#[derive(Clone, Debug)]
pub struct Call {
    pub inst: Value,
    pub guard: Term,
    /// What the world's answer is a function of. For an event, its position counting from one.
    pub id: Term,
    pub is_event: bool,
    /// The number of events before it, and bounds on that.
    pub position: Term,
    pub positions: [u32; 2],
    pub signature: Signature,
    pub callee: Callee,
    pub arguments: Vec<Passed>,
    pub promises: CallPromises,
    /// The objects that it may read or write.
    pub visible: Scope,
    pub before: Snapshot,
}
