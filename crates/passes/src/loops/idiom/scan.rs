//! Loops that try one bit after another, until one is set or a counter runs out: they count zeros.
//!
//! The results are computed ahead, and the branches then leave in the first iteration, by the edge
//! that the loop would have taken. `simplifycfg` removes what is left.
//!
//! The input may be partly undef, yet is not frozen: were the count or the edge to depend on the
//! choice, the loop would branch on undef.

use super::patterns::{Counter, Shifter};
use super::walk::{Walk, WalkFinder};
use crate::loops::SimpleLoop;
use crate::loops::expander::{Expander, is_made_of};
use smallvec::{SmallVec, smallvec};
use theriac_analysis::ScalarEvolution;
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Block, Editor, Value, View};

/// A branch that leaves the loop unless its condition is `stays_if`.
#[derive(Clone, Copy, PartialEq)]
struct Exit {
    branch: Value,
    stays_if: bool,
    from: Block,
    to: Block,
}

struct Scan {
    walk: Walk,
    /// How many bits are tried at most.
    tries: u32,
    /// The exit for a bit that is found.
    found: Exit,
    /// The exit for none, and the number of back edges before it. One branch may be both exits.
    exhausted: Option<(Exit, u32)>,
    /// The exit that an iteration comes to first.
    first: Exit,
    counters: Vec<Counter>,
}

pub(super) fn recognize(
    editor: &mut Editor,
    scev: &mut ScalarEvolution,
    simple: SimpleLoop,
) -> bool {
    let Some(scan) = Scan::find(editor.view(), scev, simple) else { return false };
    scan.rewrite(editor, simple);
    scev.clear();
    true
}

/// The exits in their order, if the loop is one chain of blocks with at most two.
fn exits_of_chain(view: View, simple: SimpleLoop) -> Option<SmallVec<[Exit; 2]>> {
    let (mut exits, mut from) = (SmallVec::new(), simple.header);
    for _ in simple.forest.blocks(simple.id) {
        let branch = view.terminator(from);
        from = match (view.op(branch), view.operands(branch)) {
            (Op::Br, &[next]) => next.as_block()?,
            (Op::CondBr, &[_, if_true, if_false]) if exits.len() < 2 => {
                let stays_if = simple.contains(if_true.as_block()?);
                let (next, to) = if stays_if { (if_true, if_false) } else { (if_false, if_true) };
                let to = to.as_block().filter(|&to| !simple.contains(to))?;
                exits.push(Exit { branch, stays_if, from, to });
                next.as_block()?
            }
            _ => return None,
        };
    }
    (from == simple.header).then_some(exits)
}

impl Exit {
    /// One or two conditions, each of which must be `stays_if` for the loop to go on.
    fn conditions(self, view: View) -> SmallVec<[(Exit, Value); 2]> {
        let (whole, leaves) = (view.operand(self.branch, 0), Value::bool(!self.stays_if));
        match (view.op(whole), view.operands(whole), self.stays_if) {
            (Op::And, &[a, b], true) | (Op::Or, &[a, b], false) => smallvec![(self, a), (self, b)],
            (Op::Select, &[a, b, other], true) | (Op::Select, &[a, other, b], false)
                if other == leaves =>
            {
                smallvec![(self, a), (self, b)]
            }
            _ => smallvec![(self, whole)],
        }
    }

    /// The phis that the edge feeds, each with its operand's index.
    fn results(self, view: View) -> Vec<(Value, usize)> {
        let index = |phi| view.incoming(phi).position(|(_, from)| from == self.from);
        view.phis(self.to).filter_map(|phi| Some((phi, index(phi)?))).collect()
    }
}

impl Scan {
    fn find(view: View, scev: &mut ScalarEvolution, simple: SimpleLoop) -> Option<Scan> {
        let exits = exits_of_chain(view, simple)?;
        let mut tests: SmallVec<[_; 4]> =
            exits.iter().flat_map(|exit| exit.conditions(view)).collect();
        let mut finder = WalkFinder { view, scev, simple };
        let (index, walk) = tests.iter().enumerate().find_map(|(index, &(exit, condition))| {
            Some((index, finder.of_condition(condition, !exit.stays_if)?))
        })?;
        let (found, _) = tests.remove(index);
        let (tries, exhausted) = match tests[..] {
            // Past the last bit, the loop would see zeros for ever, or branch on poison.
            [] if !walk.is_inverted && simple.must_progress(view) => (walk.length(), None),
            [(exit, condition)] => {
                let limit =
                    scev.condition_limit(view, simple.id, exit.branch, condition, exit.stays_if);
                let back_edges = u32::try_from(scev.unsigned_value(limit.exact?)?).ok()?;
                let tries_last = exit != found && exits[0] == found;
                (back_edges.checked_add(tries_last.into())?, Some((exit, back_edges)))
            }
            _ => return None,
        };
        ((1..=walk.length()).contains(&tries) && !simple.has_side_effects(view)).then_some(())?;
        let mut counters = Counter::all(view, scev, simple);
        counters.retain(|counter| view.ty(counter.phi).is_int());
        let scan = Scan { walk, tries, found, exhausted, first: exits[0], counters };
        let mut ends = [(found, tries - 1)].into_iter().chain(exhausted);
        ends.all(|(exit, last)| scan.has_closed_results(view, simple, exit, last)).then_some(scan)
    }

    /// Whether what the exit passes on has a formula, in each iteration up to `last`.
    fn has_closed_results(&self, view: View, simple: SimpleLoop, exit: Exit, last: u32) -> bool {
        let has_formula = |phi| {
            self.counters.iter().any(|counter| counter.phi == phi)
                || Shifter::behind(view, simple, phi)
                    .is_some_and(|it| it.phi == phi && view.ty(phi).int_width() > Some(last))
        };
        let mut results = exit.results(view).into_iter();
        results.all(|(phi, index)| is_made_of(view, simple, view.operand(phi, index), has_formula))
    }

    fn rewrite(&self, editor: &mut Editor, simple: SimpleLoop) {
        let (walk, expander) = (self.walk, &mut Expander::in_preheader(editor, simple));
        let seen = walk.seen(expander, simple, self.tries);
        let (cx, ty) = (expander.editor.cx, expander.editor.ty(seen));
        let count = if walk.rises { Op::Cttz } else { Op::Ctlz };
        let zeros = expander.binary(count, seen, Value::FALSE);
        let skipped = walk.width - walk.length();
        let mut iteration = expander.with_constant(Op::Sub, zeros, skipped.into());
        let mut first_condition = Value::bool(!self.first.stays_if);
        if let Some((exit, back_edges)) = self.exhausted {
            let last = cx.small_int(ty, back_edges.into());
            if exit == self.found {
                let is_found = expander.compare(IntPredicate::Ne, seen, cx.zero(ty));
                iteration = expander.op(Op::Select, ty, &[is_found, iteration, last]);
            } else {
                self.finish(expander, simple, exit, last);
                let holds_if_found = (self.first == exit) == self.first.stays_if;
                let predicate = if holds_if_found { IntPredicate::Ne } else { IntPredicate::Eq };
                first_condition = expander.compare(predicate, seen, cx.zero(ty));
                expander.editor.set_operand(exit.branch, 0, Value::bool(!exit.stays_if));
            }
        }
        self.finish(expander, simple, self.found, iteration);
        editor.set_operand(self.found.branch, 0, Value::bool(!self.found.stays_if));
        editor.set_operand(self.first.branch, 0, first_condition);
    }

    /// Has the exit pass on the values of that `iteration`.
    fn finish(&self, expander: &mut Expander, simple: SimpleLoop, exit: Exit, iteration: Value) {
        let at_iteration = |expander: &mut Expander, phi: Value| {
            let steps = expander.resize(iteration, expander.editor.ty(phi));
            if let Some(counter) = self.counters.iter().find(|counter| counter.phi == phi) {
                return counter.after(expander, steps);
            }
            let shifter = Shifter::behind(expander.editor.view(), simple, phi);
            let shifter = shifter.expect("each result has a formula");
            expander.binary(shifter.op, shifter.start, steps)
        };
        for (phi, index) in exit.results(expander.editor.view()) {
            let old = expander.editor.operand(phi, index);
            let new = expander.value_given(simple, old, &at_iteration);
            expander.editor.set_operand(phi, index, new);
        }
    }
}
