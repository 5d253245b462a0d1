//! How far loops are unrolled, and what that leaves unreached.

use std::time::Instant;

use theriac_base::Op;
use theriac_ir::{Block, Type, View};

use super::{Check, DEEPENING, Ending, Round};
use crate::encode::has_loops;
use crate::solve::Budget;
use crate::{Bound, Stop};

const MAX_UNROLL: u32 = 256;
/// A reason names at most this many blocks of each side.
const MAX_NAMED: usize = 6;

impl Check<'_> {
    /// Doubles the bounds that were not given, until they cover every execution or time is up.
    pub(super) fn deepen(&mut self) -> Ending {
        let (views, given) =
            ([self.trial.source.view(), self.trial.target.view()], self.options.unroll);
        let loops = views.map(|view| has_loops(view.function));
        let is_open = [0, 1].map(|side| loops[side] && given[side].is_none());
        let (start, mut unroll) = (Instant::now(), given.map(|given| given.unwrap_or(1)));
        let mut proven: Option<(Bound, [Vec<Block>; 2])> = None;
        self.unreached =
            if loops.contains(&true) { views.map(live_blocks) } else { Default::default() };
        let mut deadline = self.budget.deadline;
        loop {
            let brief = Budget { deadline, scripts: None, ..*self.budget };
            let budget = if proven.is_some() { &brief } else { self.budget };
            let coverage = match self.round(budget, unroll) {
                Ok(Round::Fails(found)) => return Ok(Some(found)),
                Ok(Round::Holds(coverage)) => coverage,
                Err(Stop::Unknown(_)) if proven.is_some() && Instant::now() >= deadline => break,
                Err(stop) => return Err(stop),
            };
            if !coverage.is_partial {
                let warning = "the source is always undefined, or its assumptions cannot hold";
                self.report.warnings.extend(coverage.is_empty.then(|| warning.to_owned()));
                self.report.loops_are_covered = loops.contains(&true);
                return Ok(None);
            }
            let [source, target] = [0, 1].map(|side| loops[side].then_some(unroll[side]));
            let bound = Bound { source, target, is_given: given != [None; 2] };
            proven = (!coverage.is_empty).then(|| (bound, self.unreached.clone()));
            // A block that no execution within the bound reaches has not been checked at all.
            let is_wanting = self.unreached.iter().any(|blocks| !blocks.is_empty());
            let patience =
                if is_wanting { DEEPENING.max(self.options.timeout / 4) } else { DEEPENING };
            deadline = self.budget.deadline.min(start + patience);
            // A vector loop does in one trip what takes the source many.
            let target_can_wait =
                is_open[0] && is_wanting && !coverage.target_runs_longer && !coverage.is_empty;
            let grows = [is_open[0], is_open[1] && !target_can_wait];
            let grows = [0, 1].map(|side| grows[side] && unroll[side] < MAX_UNROLL);
            if !grows.contains(&true) || Instant::now() >= deadline && proven.is_some() {
                break;
            }
            unroll = [0, 1].map(|side| unroll[side] << u32::from(grows[side]));
        }
        let (bound, unreached) = proven
            .ok_or_else(|| Stop::Unknown("no execution ends within the loop bound".into()))?;
        self.report.bound = Some(bound);
        self.report.unreached = [0, 1].map(|side| labels(views[side], &unreached[side]));
        Ok(None)
    }
}

/// The blocks that a defined execution may reach.
fn live_blocks(view: View) -> Vec<Block> {
    let is_dead_end = |&block: &Block| {
        view.function
            .insts(block)
            .all(|inst| !view.op(inst).has_callee() && view.op(inst) != Op::Trap)
            && view.function.insts(block).any(|inst| view.op(inst) == Op::Unreachable)
    };
    view.function.reverse_postorder().into_iter().filter(|block| !is_dead_end(block)).collect()
}

/// The labels of blocks as they are printed: a block without a name takes the next number.
fn labels(view: View, wanted: &[Block]) -> Vec<String> {
    let mut number = view.function.arguments().filter(|&x| view.name(x).is_none()).count();
    let mut labels = Vec::new();
    for block in view.function.blocks() {
        let name = view.name(block);
        if wanted.contains(&block) {
            let name = name.map(|name| String::from_utf8_lossy(name).into_owned());
            labels.push(format!("%{}", name.unwrap_or(number.to_string())));
        }
        let is_numbered = |&inst: &_| view.ty(inst) != Type::VOID && view.name(inst).is_none();
        number +=
            usize::from(name.is_none()) + view.function.insts(block).filter(is_numbered).count();
    }
    labels
}

/// The end of a sentence that states a bound.
pub fn describe_unreached(unreached: &[Vec<String>; 2]) -> String {
    let side = |(labels, side): (&Vec<String>, &str)| {
        let more = if labels.len() > MAX_NAMED { " and more" } else { "" };
        let named = labels[..labels.len().min(MAX_NAMED)].join(", ");
        (!labels.is_empty()).then(|| format!("{named}{more} in the {side}"))
    };
    let sides: Vec<String> = unreached.iter().zip(["source", "target"]).filter_map(side).collect();
    if sides.is_empty() {
        String::new()
    } else {
        format!(", which does not reach {}", sides.join(" or "))
    }
}
