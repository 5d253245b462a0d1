//! What is known at one point of the function, and how that merges where paths join.

use std::collections::BTreeMap;

use theriac_smt::{Term, Terms};

use super::escape::Secret;
use crate::model::{Change, Lane, Lanes, Memory, Snapshot, Store};

pub const COUNTER_BITS: u32 = 16;

#[derive(Clone)]
pub struct State {
    /// Each branch condition on the way here, and the conjunction so far.
    path: Vec<(Term, Term)>,
    /// Whether every call on the way returned.
    pub running: Term,
    pub snapshot: Snapshot,
    /// When code outside has been given a pointer based on each tracked argument.
    pub escaped_arguments: BTreeMap<u64, Term>,
    /// When code outside may write each local that has escaped.
    pub open_to_writes: BTreeMap<u64, Term>,
    /// When a pointer has been stored in a local.
    pub held: BTreeMap<(u64, Secret), Term>,
    pub events: Term,
    pub event_bounds: [u32; 2],
    /// The number of events so far that may have synchronized with another thread.
    pub barriers: Term,
    /// In a segment, what each alloca holds that is only loaded and stored, by its index.
    pub slots: BTreeMap<usize, Lanes>,
}

fn merge_conditions<K: Ord + Copy>(
    t: &Terms,
    condition: Term,
    then: &BTreeMap<K, Term>,
    other: &mut BTreeMap<K, Term>,
) {
    for (key, old) in other.iter_mut() {
        *old = t.ite(condition, then.get(key).copied().unwrap_or(Term::FALSE), *old);
    }
    for (&key, &new) in then {
        other.entry(key).or_insert_with(|| t.and(condition, new));
    }
}

impl State {
    pub fn initial(t: &Terms) -> State {
        let snapshot = Snapshot {
            memory: Memory::INITIAL,
            alive: BTreeMap::new(),
            escaped: BTreeMap::new(),
            freeing_calls: t.zero(COUNTER_BITS),
            frees: 0,
        };
        State {
            path: Vec::new(),
            running: Term::TRUE,
            snapshot,
            escaped_arguments: BTreeMap::new(),
            open_to_writes: BTreeMap::new(),
            held: BTreeMap::new(),
            events: t.zero(COUNTER_BITS),
            event_bounds: [0, 0],
            barriers: t.zero(COUNTER_BITS),
            slots: BTreeMap::new(),
        }
    }

    pub fn branches(&self) -> Term {
        self.path.last().map_or(Term::TRUE, |step| step.1)
    }

    pub fn guard(&self, t: &Terms) -> Term {
        t.and(self.branches(), self.running)
    }

    pub fn assume(&mut self, t: &Terms, condition: Term) {
        if condition != Term::TRUE {
            self.path.push((condition, t.and(self.branches(), condition)));
        }
    }

    fn shared_steps(&self, other: &State) -> usize {
        self.path.iter().zip(&other.path).take_while(|(a, b)| a == b).count()
    }

    /// Makes this the state after either `self` or `other`. Returns what tells that it was `other`,
    /// leaving out the conditions that the two share.
    fn absorb(&mut self, t: &Terms, store: &mut Store, other: &State) -> Term {
        let shared = self.shared_steps(other);
        let rest = |state: &State| t.and_all(state.path[shared..].iter().map(|step| step.0));
        let (mine, condition) = (rest(self), rest(other));
        self.path.truncate(shared);
        self.assume(t, t.or(mine, condition));
        self.running = t.ite(condition, other.running, self.running);
        self.events = t.ite(condition, other.events, self.events);
        self.barriers = t.ite(condition, other.barriers, self.barriers);
        let ([low, high], [other_low, other_high]) = (self.event_bounds, other.event_bounds);
        self.event_bounds = [low.min(other_low), high.max(other_high)];
        merge_conditions(t, condition, &other.escaped_arguments, &mut self.escaped_arguments);
        merge_conditions(t, condition, &other.open_to_writes, &mut self.open_to_writes);
        merge_conditions(t, condition, &other.held, &mut self.held);
        // A slot that one way has not filled is not read again before it is written.
        self.slots.retain(|slot, _| other.slots.contains_key(slot));
        for (slot, mine) in &mut self.slots {
            for (mine, &theirs) in mine.iter_mut().zip(&other.slots[slot]) {
                *mine = Lane::ite(t, condition, theirs, *mine);
            }
        }

        let (mine, theirs) = (&mut self.snapshot, &other.snapshot);
        if mine.memory != theirs.memory {
            mine.memory = store.change(mine.memory, Change::Merge(condition, theirs.memory));
        }
        merge_conditions(t, condition, &theirs.alive, &mut mine.alive);
        merge_conditions(t, condition, &theirs.escaped, &mut mine.escaped);
        mine.freeing_calls = t.ite(condition, theirs.freeing_calls, mine.freeing_calls);
        mine.frees = mine.frees.max(theirs.frees);
        condition
    }
}

/// Merges states whose paths exclude each other, and the values that come with them.
pub fn merge(t: &Terms, store: &mut Store, mut all: Vec<(State, Lanes)>) -> Option<(State, Lanes)> {
    // Joining the closest relatives first lets the conditions of a diamond cancel.
    all.sort_by(|a, b| a.0.path.cmp(&b.0.path));
    let mut stack: Vec<(State, Lanes)> = Vec::new();
    let mut join_last = |stack: &mut Vec<(State, Lanes)>| {
        if let (Some((other, theirs)), Some((state, mine))) = (stack.pop(), stack.last_mut()) {
            let condition = state.absorb(t, store, &other);
            for (mine, theirs) in mine.iter_mut().zip(theirs) {
                *mine = Lane::ite(t, condition, theirs, *mine);
            }
        }
    };
    for next in all {
        while let [.., before, last] = &stack[..]
            && before.0.shared_steps(&last.0) >= last.0.shared_steps(&next.0)
        {
            join_last(&mut stack);
        }
        stack.push(next);
    }
    while stack.len() > 1 {
        join_last(&mut stack);
    }
    stack.pop()
}
