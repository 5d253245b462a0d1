//! A finite automaton as decision diagrams, and the search for a word that it accepts.

use biodivine_lib_bdd::{Bdd, BddVariable, BddVariableSet, op_function};
use rustc_hash::{FxHashMap, FxHashSet};
use theriac_smt::{Limits, Terms};

const MAX_VARIABLES: usize = 256;
/// One operation on diagrams cannot be interrupted, so they are kept to this many nodes.
const MAX_NODES: usize = 40_000;
/// The updates of several latches are applied at once, up to this many nodes.
const MAX_CLUSTER: usize = 300;

/// One bit of the state. It starts as 0.
struct Latch {
    now: BddVariable,
    next: BddVariable,
    update: Bdd,
    only_rises: bool,
}

/// Its state is its latches and its parameters, which start with any value and keep it. Each method
/// gives `None` if a limit is met.
pub(super) struct Automaton<'a> {
    t: &'a Terms,
    limits: Limits,
    variables: BddVariableSet,
    inputs: Vec<BddVariable>,
    parameters: Vec<BddVariable>,
    latches: Vec<Latch>,
    /// The latch for each pair of conditions that set and clear one.
    known: FxHashMap<[Bdd; 2], Bdd>,
}

/// The relation of some latches to their next values, and the variables that no later one reads.
type Cluster = (Bdd, Vec<BddVariable>);

impl<'a> Automaton<'a> {
    pub fn new(t: &'a Terms, limits: Limits) -> Self {
        let variables = BddVariableSet::new_anonymous(MAX_VARIABLES as u16);
        let (inputs, parameters, latches, known) = Default::default();
        Automaton { t, limits, variables, inputs, parameters, latches, known }
    }

    pub fn constant(&self, value: bool) -> Bdd {
        if value { self.variables.mk_true() } else { self.variables.mk_false() }
    }

    pub fn within_limits(&self, diagram: Bdd) -> Option<Bdd> {
        (diagram.size() <= MAX_NODES && self.limits.check(self.t).is_ok()).then_some(diagram)
    }

    /// Gives up as soon as the result is too large.
    pub fn and(&self, a: &Bdd, b: &Bdd) -> Option<Bdd> {
        self.within_limits(Bdd::binary_op_with_limit(MAX_NODES, a, b, op_function::and)?)
    }

    /// A bit that is read anew at each step.
    pub fn input(&mut self) -> Option<Bdd> {
        let variable = self.unused(0)?;
        self.inputs.push(variable);
        Some(self.variables.mk_var(variable))
    }

    /// Variables are ordered as they are made, which keeps together those that are read together.
    fn unused(&self, offset: usize) -> Option<BddVariable> {
        let index = self.inputs.len() + self.parameters.len() + 2 * self.latches.len() + offset;
        (index < MAX_VARIABLES).then(|| BddVariable::from_index(index))
    }

    pub fn parameter(&mut self) -> Option<Bdd> {
        let variable = self.unused(0)?;
        self.parameters.push(variable);
        Some(self.variables.mk_var(variable))
    }

    /// Whether it has the same value at every step.
    pub fn is_steady(&self, diagram: &Bdd) -> bool {
        diagram.support_set().iter().all(|variable| self.parameters.contains(variable))
    }

    /// Whether `set` held at some earlier step, and `clear` at none since.
    pub fn latch(&mut self, set: Bdd, clear: Bdd) -> Option<Bdd> {
        if set.is_false() {
            return Some(set);
        }
        let key = [set, clear];
        if let Some(latch) = self.known.get(&key) {
            return Some(latch.clone());
        }
        let (now, next, [set, clear]) = (self.unused(0)?, self.unused(1)?, &key);
        let latch = self.variables.mk_var(now);
        let update = self.within_limits(set.or(&latch.and_not(clear)))?;
        self.latches.push(Latch { now, next, update, only_rises: clear.is_false() });
        self.known.insert(key, latch.clone());
        Some(latch)
    }

    /// Whether `event` held at some earlier step.
    pub fn ever(&mut self, event: Bdd) -> Option<Bdd> {
        self.latch(event, self.constant(false))
    }

    /// Whether some inputs lead to a state that is `accepting`.
    pub fn reaches(&self, accepting: &Bdd) -> Option<bool> {
        if accepting.is_false() {
            return Some(false);
        }
        // A parameter that no latch reads may as well be chosen at the end.
        let read: FxHashSet<_> = self.latches.iter().flat_map(|x| x.update.support_set()).collect();
        let unread: Vec<_> =
            self.parameters.iter().copied().filter(|x| !read.contains(x)).collect();
        let accepting = self.within_limits(accepting.exists(&unread))?;
        let hopeful = self.hopeful(&accepting)?;
        let clusters = self.clusters(&hopeful)?;
        let (mut start, mut renaming) = (hopeful.clone(), self.constant(true));
        for latch in self.latches.iter().rev() {
            let [now, next] = [latch.now, latch.next].map(|x| self.variables.mk_var(x));
            (start, renaming) = (start.and_not(&now), renaming.and(&now.iff(&next)));
        }
        let next: Vec<_> = self.latches.iter().map(|latch| latch.next).collect();
        let (mut reached, mut frontier) = (start.clone(), start);
        while !frontier.is_false() {
            if !self.and(&frontier, &accepting)?.is_false() {
                return Some(true);
            }
            for (relation, done) in &clusters {
                frontier = self.and(&frontier, relation)?.exists(done);
            }
            frontier = self.and(&frontier, &renaming)?.exists(&next);
            frontier = self.and(&self.and(&frontier, &reached.not())?, &hopeful)?;
            reached = self.and(&reached.not(), &frontier.not())?.not();
        }
        Some(false)
    }

    /// The states that would be `accepting` if each latch changed in some way that it can.
    fn hopeful(&self, accepting: &Bdd) -> Option<Bdd> {
        let (rising, free): (Vec<_>, Vec<_>) = self.latches.iter().partition(|x| x.only_rises);
        let free: Vec<_> = free.iter().map(|latch| latch.now).collect();
        rising.iter().try_fold(accepting.exists(&free), |states, latch| {
            self.within_limits(states.or(&states.var_select(latch.now, true).var_exists(latch.now)))
        })
    }

    fn clusters(&self, hopeful: &Bdd) -> Option<Vec<Cluster>> {
        // A latch that must stay 0 limits the inputs, which keeps small all that comes after it.
        let stays_clear = |x: &&Latch| hopeful.var_select(x.now, true).is_false();
        let (clear, others): (Vec<_>, Vec<_>) = self.latches.iter().partition(stays_clear);
        let allowed = clear.iter().rev().try_fold(self.constant(true), |allowed, latch| {
            let is_set = self.variables.mk_var(latch.now).or(&self.variables.mk_var(latch.next));
            self.and(&allowed, &is_set.or(&latch.update).not())
        })?;
        let mut clusters: Vec<Cluster> = vec![(allowed, Vec::new())];
        // A latch is read only by itself and by later ones, so this order frees it soonest.
        for latch in others.into_iter().rev() {
            let relation = self.variables.mk_var(latch.next).iff(&latch.update);
            let (last, _) = clusters.last_mut()?;
            match Some(&*last).filter(|last| last.size() + relation.size() <= MAX_CLUSTER) {
                Some(small) => *last = self.and(small, &relation)?,
                None => clusters.push((relation, Vec::new())),
            }
        }
        let supports: Vec<_> =
            clusters.iter().map(|(relation, _)| relation.support_set()).collect();
        for &variable in self.inputs.iter().chain(self.latches.iter().map(|latch| &latch.now)) {
            let last = supports.iter().rposition(|support| support.contains(&variable));
            clusters[last.unwrap_or(0)].1.push(variable);
        }
        Some(clusters)
    }
}
