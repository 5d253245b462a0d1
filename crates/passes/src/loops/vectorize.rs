//! `loop-vectorize`: runs several iterations of an innermost loop at once, in vector registers.
//!
//! The vector loop runs only iterations that are known to reach the latch. The original loop stays
//! and takes over from there, so it alone handles the remainder and every early exit.
//!
//! | Step | Module |
//! |---|---|
//! | What pragmas and the target allow | [`hints`] |
//! | Whether the blocks and instructions qualify | [`body`] |
//! | For how many iterations no exit is taken | [`limits`] |
//! | How memory is walked, and what may overlap | [`accesses`], [`dependences`] |
//! | Which phis accumulate | [`reductions`] |
//! | A [`plan`] that holds for any width | [`builder`] |
//! | The width and the interleave count | [`cost`] |
//! | The vector loop, and the code around it | [`emit`], [`skeleton`] |

mod accesses;
mod body;
mod builder;
mod cost;
mod dependences;
mod emit;
mod hints;
mod limits;
mod plan;
mod reductions;
mod skeleton;

use super::{Loops, SimpleLoop};
use crate::PassContext;
use body::Body;
use cost::Stages;
use hints::{Hints, Machine};
use plan::Plan;
use theriac_analysis::{AliasAnalysis, ScalarEvolution};
use theriac_ir::{Arch, Editor, View};

pub(crate) const PARAMS: &[&str] = &["interleave-forced-only", "vectorize-forced-only"];

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    if editor.cx.triple.arch() != Arch::X86_64 || !editor.view().may_introduce_floats() {
        return;
    }
    let Some(loops) = Loops::canonical(editor, context) else { return };
    let mut evolution = loops.scalar_evolution(editor.cx);
    let mut aliases = AliasAnalysis::default();

    // The analyses serve all loops, so no block changes until the last is planned and expanded.
    let view = editor.view();
    let mut chosen = Vec::new();
    for id in loops.forest.innermost_first().filter(|&id| loops.forest.nest(id).nth(1).is_none()) {
        if let Some(simple) = loops.simple(view, id)
            && let Some(hints) = Hints::of(view, simple.latch, context.params)
            && let Some((plan, stages)) = choose(view, simple, hints, &mut evolution, &mut aliases)
        {
            chosen.push((simple, plan, stages));
        }
    }
    for (simple, plan, _) in &mut chosen {
        plan.expand(editor, *simple, &evolution);
    }
    context.count("loops vectorized", chosen.len());
    for (simple, plan, stages) in chosen {
        skeleton::build(editor, simple, &plan, &stages);
    }
}

fn choose(
    view: View,
    simple: SimpleLoop,
    hints: Hints,
    evolution: &mut ScalarEvolution,
    aliases: &mut AliasAnalysis,
) -> Option<(Plan, Stages)> {
    let body = Body::of(view, simple, evolution)?;
    let plan = builder::build(&body, evolution, aliases)?;
    let stages = cost::choose(&body, &plan, Machine::of(view)?, hints, evolution)?;
    Some((plan, stages))
}
