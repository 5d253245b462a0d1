//! Guesses which block of the source has become which of the target. A poor guess only loses proofs.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use theriac_base::Op;
use theriac_ir::{Block, Value};

use super::Place;
use super::flow::Flow;

/// With more pairs of blocks than this between the ends that agree, none of them is matched.
const MAX_PAIRS: usize = 1 << 20;
/// The likeness of two blocks that do the same, and the least that counts.
const SAME: u32 = 100;
const ALIKE: u32 = 40;

struct Outline<'a> {
    block: Block,
    name: Option<&'a [u8]>,
    /// A sorted hash of each thing that the block does.
    features: Vec<u64>,
}

fn outlines<'a>(flow: &Flow<'a>) -> Vec<Outline<'a>> {
    let view = flow.view;
    let features = |inst: Value| {
        let op = view.op(inst);
        let callee = view.called_function(inst).map(|callee| &callee.name);
        let constants = view.operands(inst).iter().filter_map(|x| x.as_inline_int());
        let constants = constants.fold(0, |all: i64, x| all.wrapping_mul(31).wrapping_add(x.1));
        let ty = view.ty(inst).table_index().is_none().then(|| view.ty(inst));
        let outline = FxBuildHasher.hash_one((op as u32, ty, callee));
        // Passes leave most operations on memory alone, so those count for more.
        let extra = (!op.is_pure()).then_some(!outline);
        [outline, outline ^ FxBuildHasher.hash_one((1, constants))].into_iter().chain(extra)
    };
    let outline = |block: Block| {
        let matters = |&x: &Value| {
            !matches!(view.op(x), Op::Phi | Op::Br) && flow.locals.slot_of(view, x).is_none()
        };
        let mut features: Vec<u64> = view.insts(block).filter(matters).flat_map(features).collect();
        features.sort_unstable();
        Outline { block, name: view.function.name(block), features }
    };
    let reachable = view.blocks().filter(|&block| flow.dominators.is_reachable(block));
    reachable.map(outline).filter(|outline| !outline.features.is_empty()).collect()
}

fn likeness(a: &Outline, b: &Outline) -> u32 {
    let (mut ours, mut theirs, mut shared) = (&a.features[..], &b.features[..], 0);
    while let ([x, ..], [y, ..]) = (ours, theirs) {
        shared += u32::from(x == y);
        (ours, theirs) = (&ours[usize::from(x <= y)..], &theirs[usize::from(y <= x)..]);
    }
    let by_name = if a.name.is_some() && a.name == b.name { ALIKE } else { 0 };
    by_name + 2 * SAME * shared / (a.features.len() + b.features.len()) as u32
}

/// Pairs of blocks that are alike, in the order in which both functions list them.
pub fn align(flows: &[Flow; 2]) -> Vec<Place> {
    let [source, target] = flows.each_ref().map(outlines);
    let is_same = |(a, b): &(&Outline, &Outline)| a.features == b.features && a.name == b.name;
    let first = source.iter().zip(&target).take_while(is_same).count();
    let ends = source[first..].iter().rev().zip(target[first..].iter().rev());
    let last = ends.take_while(is_same).count();
    let [ours, theirs] = [&source, &target].map(|all| &all[first..all.len() - last]);
    let place = |(a, b): (&Outline, &Outline)| [a.block, b.block];
    let mut places: Vec<Place> = source.iter().zip(&target).take(first).map(place).collect();
    if ours.len() * theirs.len() <= MAX_PAIRS {
        places.extend(best_match(ours, theirs));
    }
    let [ours, theirs] = [&source, &target].map(|all| &all[all.len() - last..]);
    places.extend(ours.iter().zip(theirs).map(place));
    places
}

/// The match that keeps the order and has the greatest likeness in all.
fn best_match(ours: &[Outline], theirs: &[Outline]) -> Vec<Place> {
    let mut best = vec![vec![0; theirs.len() + 1]; ours.len() + 1];
    for (i, a) in ours.iter().enumerate().rev() {
        for (j, b) in theirs.iter().enumerate().rev() {
            let gain = Some(likeness(a, b)).filter(|&gain| gain >= ALIKE).unwrap_or(0);
            best[i][j] = (best[i + 1][j + 1] + gain).max(best[i + 1][j]).max(best[i][j + 1]);
        }
    }
    let (mut i, mut j, mut places) = (0, 0, Vec::new());
    while i < ours.len() && j < theirs.len() {
        let gain = likeness(&ours[i], &theirs[j]);
        if gain >= ALIKE && best[i][j] == best[i + 1][j + 1] + gain {
            places.push([ours[i].block, theirs[j].block]);
            (i, j) = (i + 1, j + 1);
        } else if best[i][j] == best[i + 1][j] {
            i += 1;
        } else {
            j += 1;
        }
    }
    places
}
