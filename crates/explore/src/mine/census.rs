//! Counts where rules fire, and puts them in order.

use std::cmp::Reverse;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_combine::Probe;
use theriac_ir::{DominatorTree, Module, View};
use theriac_rules::{FORMAT_VERSION, Rule, Source};

use super::{MinedRule, Place};
use crate::fold::with_prelude;
use crate::generalize::ProvenRule;

pub(super) struct Candidate {
    pub rule: ProvenRule,
    pub is_general: bool,
}

/// Where a rule applies, and how many instructions it saves there.
type Firings = Vec<(Place, isize)>;

pub(super) struct Corpus<'a> {
    modules: &'a [&'a Module],
    /// By module and function.
    dominators: Vec<Vec<OnceLock<DominatorTree>>>,
    /// The instructions that could be the root of a rule.
    by_op: FxHashMap<Op, Vec<Place>>,
}

impl<'a> Corpus<'a> {
    pub fn new(modules: &'a [&'a Module]) -> Corpus<'a> {
        let mut by_op: FxHashMap<Op, Vec<Place>> = FxHashMap::default();
        for (module, bodies) in (0..).zip(modules.iter().map(|module| &module.functions)) {
            for (function, body) in (0..).zip(bodies) {
                for inst in body.all_insts().filter(|&inst| body.op(inst).is_pure()) {
                    by_op.entry(body.op(inst)).or_default().push(Place { module, function, inst });
                }
            }
        }
        let unset = |module: &&Module| module.functions.iter().map(|_| OnceLock::new()).collect();
        Corpus { modules, dominators: modules.iter().map(unset).collect(), by_op }
    }

    pub fn view(&self, place: Place) -> View<'a> {
        let module = self.modules[place.module as usize];
        View::new(&module.context, &module.functions[place.function as usize])
    }

    fn savings(&self, probe: &Probe, place: Place) -> Option<isize> {
        let view = self.view(place);
        let dominators = self.dominators[place.module as usize][place.function as usize]
            .get_or_init(|| DominatorTree::new(view.function));
        dominators
            .is_reachable(view.block_of(place.inst)?)
            .then(|| probe.savings(view, dominators, place.inst))?
    }

    pub fn saves_at_any(&self, rule: &Rule, mut places: impl Iterator<Item = Place>) -> bool {
        let probe = Probe::new(rule);
        places.any(|place| self.savings(&probe, place) > Some(0))
    }

    pub fn firings(&self, rule: &Rule) -> Firings {
        let (probe, op) = (Probe::new(rule), rule.node(rule.root).kind.op());
        let places = op.and_then(|op| self.by_op.get(&op)).into_iter().flatten();
        places.filter_map(|&place| Some((place, self.savings(&probe, place)?))).collect()
    }
}

/// Gives the rule a name that is not `taken`.
fn rename(ProvenRule { text, rule, .. }: &mut ProvenRule, taken: &[MinedRule]) {
    let mut names =
        [rule.name.clone()].into_iter().chain((2..).map(|n| format!("{}-{n}", rule.name)));
    let name = names.find(|name| taken.iter().all(|other| other.rule.rule.name != *name));
    let name = name.expect("numbers do not run out");
    *text = text.replacen(&format!("rule {}", rule.name), &format!("rule {name}"), 1);
    rule.name = name;
}

/// Takes the rule that fires most, again and again. Each place counts for the first rule that has
/// it, and the rules together make a valid file.
pub(super) fn ranked(
    mut candidates: Vec<(Candidate, Firings)>,
    min_count: usize,
) -> Vec<MinedRule> {
    let (mut ranked, mut file) = (Vec::new(), format!("version {FORMAT_VERSION}\n"));
    loop {
        candidates
            .retain(|(_, firings)| firings.len() >= min_count && firings.iter().any(|x| x.1 > 0));
        candidates
            .sort_by_key(|(x, firings)| (firings.len(), x.is_general, Reverse(x.rule.text.len())));
        let Some((Candidate { mut rule, is_general }, firings)) = candidates.pop() else {
            return ranked;
        };
        rename(&mut rule, &ranked);
        if with_prelude(Source { name: "mined", text: &format!("{file}{}", rule.text) }).is_none() {
            continue;
        }
        file += &rule.text;
        let taken: FxHashSet<Place> = firings.iter().map(|firing| firing.0).collect();
        candidates.iter_mut().for_each(|(_, firings)| firings.retain(|x| !taken.contains(&x.0)));
        let (place, _) = *firings.iter().min_by_key(|firing| -firing.1).expect("it fires");
        let saves = firings.iter().map(|firing| firing.1).sum();
        ranked.push(MinedRule { rule, is_general, fires: firings.len(), saves, place });
    }
}
