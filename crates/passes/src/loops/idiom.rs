//! `loop-idiom`: computes ahead of a loop, with one intrinsic, what the loop does step by step.
//! The emptied loop is left for `loop-deletion`.

mod countable;
mod patterns;
mod popcount;
mod scan;
mod shifts;
mod stores;
mod walk;

use super::Loops;
use crate::PassContext;
use patterns::ExitTest;
use theriac_cost::Target;
use theriac_ir::Editor;

pub(crate) fn run(editor: &mut Editor, loops: &Loops, context: &mut PassContext) {
    // For a target that the cost model does not know, no bit count is assumed to be fast.
    let target = Target::of_function(editor.view()).ok();
    let scev = &mut loops.scalar_evolution(editor.cx);
    for id in loops.forest.innermost_first() {
        let Some(simple) = loops.simple(editor.view(), id) else {
            continue;
        };
        let test = ExitTest::only(editor.view(), simple);
        if let Some(test) = test {
            let calls = stores::recognize(editor, scev, simple, test);
            context.count("memset and memcpy calls formed", calls);
        }
        if test.is_some_and(|test| popcount::recognize(editor, scev, simple, test, target)) {
            context.count("population counts formed", 1);
        } else if test.is_some_and(|test| shifts::recognize(editor, scev, simple, test, target))
            || scan::recognize(editor, scev, simple)
        {
            context.count("zero counts formed", 1);
        }
    }
}
