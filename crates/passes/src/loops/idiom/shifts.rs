//! Loops that shift until no bit is left, or until one arrives: they count zeros.

use super::countable::{count_down, finish_counters, live_counters, replace_outside};
use super::patterns::{Counter, ExitTest, Shifter, stride};
use crate::loops::SimpleLoop;
use crate::loops::expander::{Expander, is_computable_ahead};
use theriac_analysis::{Query, ScalarEvolution};
use theriac_base::{IntPredicate, Op};
use theriac_cost::{CostKind, Model, Shape, Target};
use theriac_ir::{Editor, Value, View};

#[derive(Clone, Copy)]
enum Idiom {
    /// `do x >>= 1; while (x != 0);` The first test already ignores `skipped` bits.
    Draining { shifter: Shifter, skipped: u32 },
    /// `while (x >> i != 0) i++;`
    Probing { op: Op, input: Value, amount: Value },
    /// `while ((x & 1 << position) == 0) x <<= 1;`
    Seeking { shifter: Shifter, position: Value },
}

pub(super) fn recognize(
    editor: &mut Editor,
    scev: &mut ScalarEvolution,
    simple: SimpleLoop,
    test: ExitTest,
    target: Option<Target>,
) -> bool {
    let view = editor.view();
    let found = (draining(view, scev, simple, test))
        .or_else(|| probing(view, scev, simple, test))
        .or_else(|| seeking(view, simple, test));
    let Some(idiom) = found.filter(|idiom| idiom.pays_off(view, scev, simple, test, target)) else {
        return false;
    };
    let ends = idiom.ends(view, simple);

    let mut expander = Expander::in_preheader(editor, simple);
    let back_edges = idiom.back_edges(&mut expander, simple);
    finish_counters(&mut expander, scev, simple, back_edges, 0);
    if let Idiom::Seeking { shifter, .. } = idiom {
        for (value, further) in [(shifter.phi, 0), (shifter.next, 1)] {
            replace_outside(&mut expander, simple, value, |expander| {
                let last = expander.binary(Op::Shl, shifter.start, back_edges);
                expander.with_constant(Op::Shl, last, further)
            });
        }
    }
    // A loop that may never end keeps its test: only what follows it uses the count.
    if ends {
        let trips = expander.with_constant(Op::Add, back_edges, 1);
        count_down(editor, simple, test, trips, false);
    }
    true
}

fn draining(
    view: View,
    scev: &mut ScalarEvolution,
    simple: SimpleLoop,
    test: ExitTest,
) -> Option<Idiom> {
    let shifter = Shifter::behind(view, simple, test.tested)?;
    let lowest = test.lowest_tested_bit(view)?;
    let skipped = lowest + u32::from(test.tested == shifter.next);
    let entering = view.terminator(simple.preheader);
    let runs_dry = match shifter.op {
        Op::Shl => lowest == 0,
        Op::LShr => true,
        _ => {
            Query::new(view)
                .with_dominators(simple.dominators)
                .at(entering)
                .is_non_negative(shifter.start)
                || simple.must_progress(view) && !simple.has_side_effects(view)
        }
    };
    let has_counter = !Counter::all(view, scev, simple).is_empty();
    (runs_dry && has_counter && skipped < view.ty(shifter.phi).int_width()?)
        .then_some(Idiom::Draining { shifter, skipped })
}

/// An amount past the width gives poison, so the loop ends even if `ashr` never reaches zero.
fn probing(
    view: View,
    scev: &mut ScalarEvolution,
    simple: SimpleLoop,
    test: ExitTest,
) -> Option<Idiom> {
    let op = Some(view.op(test.tested)).filter(|op| op.is_shift())?;
    let [input, amount] = view.matches(test.tested, op)?;
    let stride =
        stride(view, scev, simple, amount).filter(|_| is_computable_ahead(view, simple, amount))?;
    let rises_by_one = stride == 1 || view.ty(amount).int_width() == Some(1) && stride != 0;
    (rises_by_one && test.lowest_tested_bit(view) == Some(0) && simple.is_invariant(view, input))
        .then_some(Idiom::Probing { op, input, amount })
}

fn seeking(view: View, simple: SimpleLoop, test: ExitTest) -> Option<Idiom> {
    let (cx, ty) = (view.cx, view.ty(test.tested));
    let top = cx.small_int(ty.int_width().map(|_| ty)?, i64::from(ty.int_width()?) - 1);
    let (value, position) = match (test.predicate, cx.signed_value(test.bound)?) {
        (IntPredicate::Sgt, -1) | (IntPredicate::Sge, 0) => (test.tested, top),
        (IntPredicate::Eq, 0) => {
            let [left, right] = view.matches(test.tested, Op::And)?;
            let (value, mask) =
                if simple.is_invariant(view, right) { (left, right) } else { (right, left) };
            let position = match (cx.int_value(mask), view.matches(mask, Op::Shl)) {
                (Some(mask), _) if mask.is_power_of_two() => {
                    cx.small_int(ty, mask.trailing_zeros().into())
                }
                (_, Some([one, position])) if cx.unsigned_value(one) == Some(1) => position,
                _ => return None,
            };
            (value, position)
        }
        _ => return None,
    };
    let shifter =
        Shifter::behind(view, simple, value).filter(|it| it.op == Op::Shl && it.phi == value)?;
    simple.is_invariant(view, position).then_some(Idiom::Seeking { shifter, position })
}

impl Idiom {
    fn zero_count(self) -> Op {
        match self {
            Idiom::Draining { shifter: Shifter { op: Op::Shl, .. }, .. }
            | Idiom::Probing { op: Op::Shl, .. } => Op::Cttz,
            _ => Op::Ctlz,
        }
    }

    fn ends(self, view: View, simple: SimpleLoop) -> bool {
        let Idiom::Seeking { shifter, .. } = self else { return true };
        Query::new(view).known_bits(shifter.start).one & 1 != 0
            || simple.must_progress(view) && !simple.has_side_effects(view)
    }

    /// The rewrite pays if the count is one instruction, or if it lets the whole loop be deleted.
    fn pays_off(
        self,
        view: View,
        scev: &mut ScalarEvolution,
        simple: SimpleLoop,
        test: ExitTest,
        target: Option<Target>,
    ) -> bool {
        let counters = live_counters(view, scev, simple);
        let is_replaced = |value| {
            counters.iter().any(|counter| value == counter.phi || value == counter.next)
                || matches!(self, Idiom::Seeking { shifter, .. } if value == shifter.phi || value == shifter.next)
        };
        let results = || simple.insts(view).filter(|&inst| simple.is_used_outside(view, inst));
        if !self.ends(view, simple) && !results().any(is_replaced) {
            return false;
        }
        let is_cheap =
            target.zip(Shape::of(view.cx, view.ty(test.tested))).is_some_and(|(target, shape)| {
                Model::new(target).operation(self.zero_count(), shape).get(CostKind::SizeLatency)
                    <= 1
            });
        is_cheap
            || self.ends(view, simple)
                && !simple.has_side_effects(view)
                && results().all(is_replaced)
    }

    fn back_edges(self, expander: &mut Expander, simple: SimpleLoop) -> Value {
        match self {
            Idiom::Draining { shifter, skipped } => {
                let op = if shifter.op == Op::Shl { Op::Shl } else { Op::LShr };
                let rest = expander.with_constant(op, shifter.start, skipped.into());
                expander.active_bits(self.zero_count(), rest)
            }
            Idiom::Probing { input, amount, .. } => {
                let active = expander.active_bits(self.zero_count(), input);
                let first = expander.first_value(simple, amount);
                expander.binary(Op::USubSat, active, first)
            }
            Idiom::Seeking { shifter, position } => {
                let ty = expander.editor.ty(position);
                let top =
                    expander.editor.cx.small_int(ty, i64::from(ty.int_width().unwrap_or(1)) - 1);
                let above = expander.binary(Op::Sub, top, position);
                let aligned = expander.binary(Op::Shl, shifter.start, above);
                expander.binary(Op::Ctlz, aligned, Value::FALSE)
            }
        }
    }
}
