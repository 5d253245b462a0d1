//! Collects the small integer expressions of a module, and counts how often each comes.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use theriac_base::Op;
use theriac_ir::{Module, Value, View};
use theriac_rules::gives_pair;

use super::{MiningOptions, Place};
use crate::fold::{Fold, Kind, Lifter, is_liftable};

const MAX_INSTRUCTIONS: usize = 5;
const MAX_VARIABLES: usize = 4;
/// The search computes in machine words.
const MAX_WIDTH: u32 = 64;

/// All the places that have the same instructions and constants, with the same ones used elsewhere.
pub(super) struct Expression {
    /// Where its root is.
    pub places: Vec<Place>,
    /// Its instructions at the first place, the root first.
    insts: Vec<Value>,
    shape: u64,
}

/// An expression as a fold without a result.
pub(super) struct Pattern {
    pub fold: Fold,
    /// A bit for each instruction that only the root needs, by its node.
    pub removable: u64,
}

/// Equal for folds that differ only in their constants, flags and types.
pub(super) fn shape_of(fold: &Fold) -> u64 {
    let nodes = fold
        .nodes
        .iter()
        .map(|node| (node.constant().is_none().then_some(&node.kind), &node.operands));
    FxBuildHasher.hash_one((nodes.collect::<Vec<_>>(), fold.result))
}

/// Whether an expression can have the value as one of its instructions.
fn is_searchable(view: View, value: Value) -> bool {
    let is_word = |&operand: &Value| {
        let is_number = operand.is_local() || view.cx.splat_int(operand).is_some();
        is_number
            && view
                .cx
                .scalar_type(view.ty(operand))
                .int_width()
                .is_some_and(|width| width <= MAX_WIDTH)
    };
    view.is_instruction(value)
        && is_liftable(view, value)
        && match view.op(value) {
            Op::Freeze | Op::BitCast => false,
            Op::ExtractValue => is_searchable(view, view.operand(value, 0)),
            op => (gives_pair(op) || is_word(&value)) && view.operands(value).iter().all(is_word),
        }
}

/// Visits each way to add operands to `insts`, and operands of those, but none that is `closed`.
fn for_each_cut(
    view: View,
    insts: &mut Vec<Value>,
    closed: &mut Vec<Value>,
    visit: &mut impl FnMut(&[Value]),
) {
    visit(insts);
    if insts.len() >= MAX_INSTRUCTIONS {
        return;
    }
    let closed_before = closed.len();
    for operand in
        insts.iter().flat_map(|&inst| view.function.operands(inst)).copied().collect::<Vec<_>>()
    {
        if !insts.contains(&operand) && !closed.contains(&operand) && is_searchable(view, operand) {
            insts.push(operand);
            for_each_cut(view, insts, closed, visit);
            insts.pop();
            // All that have it are done.
            closed.push(operand);
        }
    }
    closed.truncate(closed_before);
}

fn lift(view: View, insts: &[Value]) -> Option<Pattern> {
    let mut lifter = Lifter::default();
    let root = lifter.lift(view, insts[0], &|value| !insts.contains(&value)).ok()?;
    let (mut removed, mut others) = (vec![insts[0]], insts[1..].to_vec());
    others.sort_by_key(|inst| Reverse(lifter.known[inst]));
    for inst in others {
        if view.users(inst).all(|user| removed.contains(&user)) {
            removed.push(inst);
        }
    }
    let removable = removed.iter().fold(0, |all, inst| all | 1 << lifter.known[inst]);
    let variables = lifter.nodes.iter().filter(|node| node.kind == Kind::Variable).count();
    let fold = Fold { nodes: lifter.nodes, root, result: root };
    (1..=MAX_VARIABLES).contains(&variables).then_some(Pattern { fold, removable })
}

impl Expression {
    pub fn instructions(&self) -> impl Iterator<Item = Place> {
        self.insts.iter().map(|&inst| Place { inst, ..self.places[0] })
    }

    /// `view` has the first place.
    pub fn lift(&self, view: View) -> Option<Pattern> {
        lift(view, &self.insts)
    }
}

/// The expressions of the module with this index, each by its hash.
pub(super) fn expressions(index: usize, module: &Module) -> FxHashMap<u64, Expression> {
    let mut all: FxHashMap<u64, Expression> = FxHashMap::default();
    for (function, body) in (0..).zip(&module.functions) {
        let view = View::new(&module.context, body);
        for inst in view.all_insts().filter(|&x| is_searchable(view, x) && !gives_pair(view.op(x)))
        {
            for_each_cut(view, &mut vec![inst], &mut Vec::new(), &mut |insts| {
                let Some(Pattern { fold, removable }) =
                    (insts.len() > 1).then(|| lift(view, insts)).flatten()
                else {
                    return;
                };
                let new = || Expression {
                    places: Vec::new(),
                    insts: insts.into(),
                    shape: shape_of(&fold),
                };
                let known =
                    all.entry(FxBuildHasher.hash_one((&fold, removable))).or_insert_with(new);
                known.places.push(Place { module: index as u32, function, inst });
            });
        }
    }
    all
}

/// The shard's expressions whose shape comes often enough. A part comes before its whole.
pub(super) fn commonest(
    modules: Vec<FxHashMap<u64, Expression>>,
    options: &MiningOptions,
) -> Vec<Expression> {
    let (mut all, mut shapes) =
        (FxHashMap::<u64, Expression>::default(), FxHashMap::<u64, usize>::default());
    for (hash, expression) in modules.into_iter().flatten() {
        *shapes.entry(expression.shape).or_default() += expression.places.len();
        match all.get_mut(&hash) {
            Some(known) => known.places.extend(expression.places),
            None => _ = all.insert(hash, expression),
        }
    }
    let (shard, shards) = (options.shard.0 as u64, options.shard.1 as u64);
    let is_wanted =
        |x: &Expression| x.shape % shards == shard && shapes[&x.shape] >= options.min_count;
    let mut wanted: Vec<Expression> = all.into_values().filter(is_wanted).collect();
    wanted.sort_by_key(|expression| (Reverse(expression.places.len()), expression.insts.len()));
    wanted
}
