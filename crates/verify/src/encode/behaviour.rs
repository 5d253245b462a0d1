//! What the encoder finds out about a function.

use std::collections::BTreeSet;

use theriac_ir::Value;
use theriac_smt::{Term, Terms};

use super::attributes::CallPromises;
use super::calls::Signature;
use super::contract::Contract;
use super::footprint::Touch;
use super::marks::Mark;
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
    /// Executions of the target that the strict model refuses, with the reason.
    pub objections: Vec<(Term, String)>,
    /// What may differ in the strict model, though no run shows it.
    pub constraints: BTreeSet<&'static str>,
    pub touches: Vec<Touch>,
    pub marks: Vec<Mark>,
    /// When each block is reached.
    pub reached: Vec<Term>,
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
    /// Whether undef bits from outside matter in any way but through the uses of an argument.
    pub depends_on_undef_bits: bool,
    /// Whether a fast-math flag or the like leaves some result open.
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

    pub fn new(t: &Terms, blocks: usize) -> Behaviour {
        Behaviour {
            arguments: Vec::new(),
            undefined: Vec::new(),
            cut: Term::FALSE,
            doubts: Vec::new(),
            unmodelled: Vec::new(),
            objections: Vec::new(),
            constraints: BTreeSet::new(),
            touches: Vec::new(),
            marks: Vec::new(),
            reached: vec![Term::FALSE; blocks],
            returned: None,
            unwound: None,
            events: t.zero(COUNTER_BITS),
            calls: Vec::new(),
            objects: Objects::default(),
            choices: Choices::default(),
            invariant_loads: Vec::new(),
            freezes: false,
            depends_on_undef_bits: false,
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
    /// The lanes that the callee gets.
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
    /// Inline assembly, or an instruction that the outside can see, by its text.
    Special(Box<[u8]>),
}

impl Callee {
    pub fn describe(&self) -> String {
        match self {
            Callee::Named(name) => format!("the call of @{}", String::from_utf8_lossy(name)),
            Callee::Pointer(_) => "an indirect call".into(),
            Callee::Special(_) => "the call of inline assembly".into(),
        }
    }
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
    pub contract: Contract,
    /// The objects that it may read or write.
    pub visible: Scope,
    pub before: Snapshot,
}
