//! Finds the folds that optimized IR still lacks.
//!
//! 1. `harvest` collects the small integer expressions, and counts each.
//! 2. `search` looks for a cheaper equivalent of each, the commonest first.
//! 3. `generalize` makes rules of those.
//! 4. `census` has the matcher count where each rule fires.

mod census;
mod harvest;
mod points;
mod search;
mod terms;

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use theriac_ir::{Module, Value};

use crate::fold::{Draft, Fold};
use crate::generalize::{Budget, ProvenRule, generalize_fold, name_for};
use census::{Candidate, Corpus};
use harvest::{Expression, shape_of};

/// The search gets this share of the time, and generalizing what it leaves but for the last share.
const SEARCH_SHARE: f64 = 0.5;
const COUNTING_SHARE: f64 = 0.03;
/// The least and the most time for generalizing one fold.
const GENERALIZING_TIME: [Duration; 2] = [Duration::from_secs(4), Duration::from_secs(20)];
/// So many folds that differ only in their constants are generalized, if no rule covers them yet.
const ATTEMPTS: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct MiningOptions {
    pub timeout: Duration,
    pub min_count: usize,
    /// Which part of the expressions to search, counted from 0, and how many parts there are.
    pub shard: (usize, usize),
}

/// An instruction, by the indices of its module and of its function's body.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Place {
    pub module: u32,
    pub function: u32,
    pub inst: Value,
}

pub struct MinedRule {
    pub rule: ProvenRule,
    pub is_general: bool,
    pub fires: usize,
    pub saves: isize,
    pub place: Place,
}

/// Gets the name of the stage, how many of its steps are done, and how many it has.
type OnProgress<'a> = &'a (dyn Fn(&'static str, usize, usize) + Sync);

/// An expression, and a cheaper one that is proven to refine it.
struct Find<'a> {
    expression: &'a Expression,
    fold: Fold,
    exact: ProvenRule,
}

struct Miner<'a> {
    corpus: Corpus<'a>,
    on_progress: OnProgress<'a>,
    is_cut_short: AtomicBool,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The rules, the one that fires most first, and whether time ran out.
pub fn mine(
    modules: &[&Module],
    options: &MiningOptions,
    on_progress: OnProgress,
) -> (Vec<MinedRule>, bool) {
    let budget = Budget::new(options.timeout);
    let end = budget.deadline - budget.left().mul_f64(COUNTING_SHARE);
    let miner = Miner { corpus: Corpus::new(modules), on_progress, is_cut_short: false.into() };
    let expressions = miner.stage("collecting", modules, None, |index, module| {
        Some(harvest::expressions(index, module))
    });
    let expressions = harvest::commonest(expressions, options);
    let finds = miner.search(&expressions, Instant::now() + budget.left().mul_f64(SEARCH_SHARE));
    let mut candidates = miner.generalize(&finds, end);
    let common = finds.into_iter().filter(|find| find.expression.places.len() >= options.min_count);
    candidates.extend(common.map(|find| Candidate { rule: find.exact, is_general: false }));
    let firings =
        miner.stage("counting", &candidates, None, |_, x| Some(miner.corpus.firings(&x.rule.rule)));
    (
        census::ranked(candidates.into_iter().zip(firings).collect(), options.min_count),
        miner.is_cut_short.into_inner(),
    )
}

impl Miner<'_> {
    /// Starts on the `items` in their order, in parallel, until the deadline.
    fn stage<'i, T: Sync, R: Send>(
        &self,
        name: &'static str,
        items: &'i [T],
        deadline: Option<Instant>,
        work: impl Fn(usize, &'i T) -> Option<R> + Sync,
    ) -> Vec<R> {
        let done = AtomicUsize::new(0);
        (self.on_progress)(name, 0, items.len());
        let in_time = items
            .iter()
            .enumerate()
            .take_while(|_| deadline.is_none_or(|end| Instant::now() < end));
        let results = in_time.par_bridge().filter_map(|(index, item)| {
            let result = work(index, item);
            (self.on_progress)(name, done.fetch_add(1, Relaxed) + 1, items.len());
            Some((index, result?))
        });
        let mut results: Vec<(usize, R)> = results.collect();
        results.sort_by_key(|result| result.0);
        self.is_cut_short.fetch_or(done.into_inner() < items.len(), Relaxed);
        results.into_iter().map(|result| result.1).collect()
    }

    fn search<'e>(&self, expressions: &'e [Expression], deadline: Instant) -> Vec<Find<'e>> {
        let improved = Mutex::new(FxHashSet::<Place>::default());
        self.stage("searching", expressions, Some(deadline), |_, expression| {
            // A part of it is enough for a fold.
            if expression.instructions().any(|place| lock(&improved).contains(&place)) {
                return None;
            }
            let (fold, exact) =
                search::cheaper(&expression.lift(self.corpus.view(expression.places[0]))?)?;
            lock(&improved).extend(&expression.places);
            Some(Find { expression, fold, exact })
        })
    }

    fn generalize(&self, finds: &[Find], deadline: Instant) -> Vec<Candidate> {
        let (queue, made) = (most_promising(finds), Mutex::new(Vec::<Candidate>::new()));
        let threads = rayon::current_num_threads() as u32;
        self.stage(
            "generalizing",
            &queue,
            Some(deadline),
            |index, Find { expression, fold, .. }| {
                let covers = |made: &Candidate| {
                    self.corpus.saves_at_any(&made.rule.rule, expression.instructions())
                };
                if lock(&made).iter().any(covers) {
                    return None;
                }
                let (left, [least, most]) = (Budget { deadline }.left(), GENERALIZING_TIME);
                let time =
                    (left / (queue.len() - index) as u32 * threads).clamp(least, most).min(left);
                let applies = |draft: &Draft| {
                    let root = expression.places[..1].iter().copied();
                    draft
                        .written()
                        .is_some_and(|written| self.corpus.saves_at_any(&written.rule, root))
                };
                let found = generalize_fold(
                    &name_for(fold),
                    fold.clone(),
                    (&applies, &|_, _| true),
                    Budget::new(time),
                )
                .ok()?;
                // With a variable for an instruction, it may have become the reverse of another fold.
                if search::is_undone(&found.rule.rule) {
                    return None;
                }
                lock(&made)
                    .push(Candidate { rule: found.rule, is_general: found.reach.is_general() });
                Some(())
            },
        );
        made.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Folds of one shape may well be instances of one rule, so a shape counts for all its places.
fn most_promising<'f, 'e>(finds: &'f [Find<'e>]) -> Vec<&'f Find<'e>> {
    let mut by_shape: FxHashMap<u64, Vec<&Find>> = FxHashMap::default();
    finds.iter().for_each(|find| by_shape.entry(shape_of(&find.fold)).or_default().push(find));
    let mut queue = Vec::new();
    for alike in by_shape.into_values() {
        let mut uncovered: usize = alike.iter().map(|find| find.expression.places.len()).sum();
        for (attempt, find) in (1..=ATTEMPTS).zip(alike) {
            queue.push((uncovered / attempt, find));
            uncovered -= find.expression.places.len();
        }
    }
    queue.sort_by_key(|(worth, find)| (Reverse(*worth), find.fold.size(find.fold.root)));
    queue.into_iter().map(|(_, find)| find).collect()
}
