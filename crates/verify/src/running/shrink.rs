//! Making the arguments of a counterexample small.

use std::time::Instant;

use theriac_base::{ApInt, Float};
use theriac_interp::{Val, World};
use theriac_ir::{Context, Type, View};

use super::{Attempt, Certainty, Counterexample, Effort, Trial};

const BUDGET: u64 = 200_000;

/// Simpler values for one lane, simplest first.
fn simpler(lane: &Val, ty: Type) -> Vec<Val> {
    let all: Vec<ApInt> = match (ty.int_width(), ty.float_kind()) {
        (Some(width), _) => {
            [0, 1, -1, 2, 3, -2, 4].map(|small| ApInt::from_i64(width, small)).into()
        }
        (_, Some(kind)) => [0.0, 1.0, -0.0, -1.0, 2.0, 3.0, 0.5, f64::INFINITY, f64::NAN]
            .map(|plain| Float::from_f64(kind, plain).to_apint())
            .into(),
        _ => return Vec::new(),
    };
    let mut simpler: Vec<ApInt> =
        all.iter().take_while(|simple| lane.as_bits() != Some(simple)).cloned().collect();
    if let Some(bits) = lane.as_bits().filter(|_| simpler.len() == all.len() && ty.is_int()) {
        let set = (0..bits.width().min(128)).rev().filter(|&index| bits.bit(index));
        if bits.is_negative() && bits.leading_ones() > 1 {
            simpler.push(bits.ashr(1));
        } else {
            simpler.push(bits.lshr(1));
            simpler.extend(set.map(|index| bits.with_bit(index, false)));
        }
    }
    simpler.into_iter().map(Val::Bits).collect()
}

/// The path and type of each lane.
fn lanes(
    cx: &Context,
    val: &Val,
    ty: Type,
    path: &mut Vec<usize>,
    found: &mut Vec<(Vec<usize>, Type)>,
) {
    let Val::List(elements) = val else { return found.push((path.clone(), ty)) };
    for (index, element) in elements.iter().enumerate() {
        path.push(index);
        lanes(cx, element, cx.element_type(ty, index as u64).unwrap_or(ty), path, found);
        path.pop();
    }
}

fn replaced(vals: &[Val], path: &[usize], lane: Val) -> Vec<Val> {
    let mut vals = vals.to_vec();
    vals[path[0]] = match &path[1..] {
        [] => lane,
        rest => Val::list(replaced(vals[path[0]].elements(), rest, lane)),
    };
    vals
}

impl Trial<'_> {
    /// A confirmed example of the same mismatch with simpler arguments, or else `found` itself.
    pub fn shrink(
        &self,
        arguments: &[Val],
        world: &mut dyn World,
        mut found: Counterexample,
    ) -> Counterexample {
        let view = View::new(&self.source.module.context, self.source.function);
        let mut all = Vec::new();
        for (index, (argument, val)) in view.arguments().zip(arguments).enumerate() {
            lanes(view.cx, val, view.ty(argument), &mut vec![index], &mut all);
        }
        let steps_per_run = 2 * found.source.steps.max(found.target.steps) + 100;
        let effort =
            Effort { steps_per_run, source_runs: 600, target_runs: 12, only_confirmed: true };
        let (mut spent, mut improved) = (0, found.certainty == Certainty::Confirmed);
        while std::mem::take(&mut improved) {
            for (path, ty) in &all {
                let lane = path[1..]
                    .iter()
                    .fold(&found.arguments[path[0]], |outer, &index| &outer.elements()[index]);
                for candidate in simpler(lane, *ty) {
                    if spent > BUDGET || Instant::now() >= self.deadline {
                        return found;
                    }
                    let arguments = replaced(&found.arguments, path, candidate);
                    let mut attempt = Attempt {
                        trial: self,
                        arguments: &arguments,
                        world,
                        hints: &[],
                        effort,
                        spent: 0,
                    };
                    let smaller =
                        attempt.refute().filter(|smaller| smaller.mismatch == found.mismatch);
                    spent += attempt.spent;
                    if let Some(smaller) = smaller {
                        (found, improved) = (smaller, true);
                        break;
                    }
                }
            }
        }
        found
    }
}
