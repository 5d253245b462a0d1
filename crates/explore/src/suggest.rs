//! Repairs for a wrong pair, and improvements to a right one. Each is proven before it is offered.

mod changes;
mod conditions;

use theriac_ir::View;

use crate::editing::{PairModule, annotations};
use crate::timed_checker::{Proof, TimedChecker};
use changes::Change;

const MAX_SUGGESTIONS: usize = 3;

pub struct Suggestion {
    /// The change in words, such as "drop `nsw` from %sum".
    pub change: String,
    pub pair: PairModule,
    pub proof: Proof,
}

struct Search<'s> {
    pair: &'s PairModule,
    checker: &'s TimedChecker,
    found: Vec<(Vec<Change>, Proof)>,
}

fn changed(pair: &PairModule, changes: &[Change]) -> PairModule {
    let mut copy = pair.clone();
    changes.iter().for_each(|change| change.apply(&mut copy));
    copy
}

fn offer(pair: &PairModule, changes: &[Change], proof: Proof) -> Suggestion {
    let words: Vec<String> =
        changes.iter().map(|change| change.describe(pair.views()[1])).collect();
    Suggestion { change: words.join("; "), pair: changed(pair, changes), proof }
}

impl Search<'_> {
    fn prove(&self, changes: &[Change]) -> Option<Proof> {
        Some(changed(self.pair, changes))
            .filter(PairModule::is_well_formed)
            .and_then(|copy| self.checker.prove(&copy))
    }

    /// If all of `changes` together repair the pair, keeps some of them from which none can be
    /// spared. Earlier ones are given up first.
    fn minimize(&mut self, mut changes: Vec<Change>) {
        let Some(mut proof) = self.prove(&changes) else { return };
        let mut run = changes.len();
        while run > 1 {
            run = run.div_ceil(2);
            let mut start = 0;
            while start < changes.len() {
                let fewer =
                    [&changes[..start], &changes[(start + run).min(changes.len())..]].concat();
                match self.prove(&fewer) {
                    Some(still) => (changes, proof) = (fewer, still),
                    None => start += run,
                }
            }
        }
        let is_new = !self
            .found
            .iter()
            .any(|(known, _)| known.iter().all(|change| changes.contains(change)));
        if is_new && !changes.is_empty() {
            self.found.push((changes, proof));
        }
    }
}

/// Whether the target has become the source again, so that nothing is left of the transform.
fn is_undone(pair: &PairModule) -> bool {
    let shape = |view: View| -> Vec<_> {
        let position = |value| view.all_insts().position(|inst| inst == value).ok_or(value);
        let operands =
            |inst| view.operands(inst).iter().map(|&operand| position(operand)).collect::<Vec<_>>();
        view.all_insts()
            .map(|inst| {
                (
                    view.op(inst),
                    view.flags(inst),
                    view.detail(inst),
                    view.attachments(inst).to_vec(),
                    operands(inst),
                )
            })
            .collect()
    };
    let [source, target] = pair.views();
    source.own_attrs() == target.own_attrs()
        && source.all_insts().count() == target.all_insts().count()
        && shape(source) == shape(target)
}

/// Ways to make a wrong pair right, the best first: weaken or correct the target, require
/// `noundef` of inputs, and failing those, assume something of them.
pub fn repairs(pair: &PairModule, checker: &TimedChecker) -> Vec<Suggestion> {
    let [source, target] = pair.views();
    let mut search = Search { pair, checker, found: Vec::new() };
    let withdrawals: Vec<Change> =
        annotations(target).into_iter().rev().map(Change::Withdraw).collect();
    let (freezes, noundefs) = (changes::freezes(target), changes::noundefs(source));
    search.minimize(withdrawals.clone());
    for value in [0, 1, -1] {
        let fills = changes::fills(target, value);
        if search.found.is_empty() && !fills.is_empty() {
            search.minimize([&fills[..], &withdrawals].concat());
        }
    }
    let fills = changes::fills(target, 0);
    search.minimize([&withdrawals[..], &fills, &freezes].concat());
    if !noundefs.is_empty() {
        search.minimize([&withdrawals[..], &fills, &noundefs].concat());
    }
    if search.found.is_empty() {
        for correction in changes::corrections(target) {
            if search.found.len() < MAX_SUGGESTIONS {
                search.minimize([&withdrawals[..], &[correction]].concat());
            }
        }
    }
    let narrows =
        |changes: &[Change]| changes.iter().any(|change| matches!(change, Change::NoUndef(_)));
    search.found.sort_by_key(|(changes, proof)| (*proof, narrows(changes), changes.len()));
    let mut all: Vec<Suggestion> =
        search.found.iter().map(|(changes, proof)| offer(pair, changes, *proof)).collect();
    all.sort_by_key(|suggestion| is_undone(&suggestion.pair));
    all.truncate(MAX_SUGGESTIONS);
    if all.is_empty() {
        all.extend(conditions::weakest(pair, checker));
    }
    all
}

/// For a right pair: the flags that its target could also carry and the freezes that it does not
/// need, as one suggestion, since they need not hold in every other combination.
pub fn improvements(pair: &PairModule, checker: &TimedChecker) -> Option<Suggestion> {
    let search = Search { pair, checker, found: Vec::new() };
    let (mut kept, mut proof): (Vec<Change>, _) = (Vec::new(), None);
    for change in changes::improvements(pair.views()[1]) {
        let is_implied = matches!(change, Change::AddFlag(inst, theriac_base::Flags::NUSW)
            if kept.contains(&Change::AddFlag(inst, theriac_base::Flags::INBOUNDS)));
        let more = [&kept[..], &[change]].concat();
        if let Some(still) = search.prove(&more).filter(|_| !is_implied) {
            (kept, proof) = (more, Some(still));
        }
    }
    Some(offer(pair, &kept, proof?))
}
