//! `ipsccp`: `sccp` across functions. It tracks the arguments of internal functions that are only
//! called, the results of exact definitions, and internal variables that are only loaded and stored.
//!
//! Each function has a solver of its own. In a round, the solvers that have work run in parallel
//! on fixed summaries of those arguments, results and variables. What they find is then added to
//! the summaries in the order of the functions, so no result depends on the number of threads.

mod attributes;
mod summaries;
mod uses;

use crate::PassContext;
use crate::scalar::sccp::{Counts, Solver, rewrite};
use crate::scalar::simplifycfg::{CfgEditor, CfgScratch};
use rayon::prelude::*;
use summaries::{Message, Summaries};
use theriac_base::Op;
use theriac_ir::{Context, Editor, Function, Module, Value, View};
use uses::Uses;

/// Functions are never specialized.
pub(crate) const PARAMS: &[&str] = &["func-spec"];

/// A thread takes at least this many functions at once.
const MIN_BATCH: usize = 16;

/// A function's part in the solution.
#[derive(Default)]
struct Task {
    /// A function that has not been called has none.
    solver: Option<Box<Solver>>,
    /// The arguments, calls and loads whose summaries have grown.
    stale: Vec<Value>,
    is_scheduled: bool,
    /// Whether all solvers have stopped, so that this one must give up waiting for operands.
    must_resolve: bool,
}

pub(crate) fn run(module: &mut Module, context: &mut PassContext) {
    let uses = Uses::new(module);
    let mut summaries = Summaries::new(module, &uses);
    let tasks = solve(module, &uses, &mut summaries);
    let cx = &module.context;
    let bodies = module.functions.par_iter_mut().zip(tasks).with_min_len(MIN_BATCH);
    let counts: Vec<Counts> = bodies
        .map_init(CfgScratch::default, |cfg, (function, task)| {
            apply(&mut Editor::new(cx, function), task, &summaries, cfg)
        })
        .collect();
    counts.into_iter().for_each(|counts| counts.report(context));
    context.count("attributes added", attributes::annotate(module, &summaries));
}

fn solve(module: &Module, uses: &Uses, summaries: &mut Summaries) -> Vec<Task> {
    let (cx, functions) = (&module.context, &module.functions);
    let mut tasks: Vec<Task> = functions.iter().map(|_| Task::default()).collect();
    let is_root = |&index: &usize| {
        let function = View::new(cx, &functions[index]);
        !uses::is_opaque(function) && !summaries.has_arguments(function.id())
    };
    let mut scheduled: Vec<usize> = (0..functions.len()).filter(is_root).collect();
    let mut waiting = Vec::new();
    while !scheduled.is_empty() || !waiting.is_empty() {
        if scheduled.is_empty() {
            std::mem::swap(&mut scheduled, &mut waiting);
            scheduled.iter().for_each(|&index| tasks[index].must_resolve = true);
        }
        scheduled.sort_unstable();
        scheduled.dedup();
        let take = |index: usize| (index, std::mem::take(&mut tasks[index]));
        let mut round: Vec<(usize, Task)> = scheduled.drain(..).map(take).collect();
        let advance =
            |(index, task): &mut (usize, Task)| task.advance(cx, &functions[*index], summaries);
        let messages: Vec<Vec<Message>> = match round.len() < 2 * MIN_BATCH {
            true => round.iter_mut().map(advance).collect(),
            false => round.par_iter_mut().with_min_len(MIN_BATCH).map(advance).collect(),
        };
        let senders: Vec<usize> = round.iter().map(|entry| entry.0).collect();
        for (index, task) in round {
            waiting.extend(
                task.solver.as_ref().is_some_and(|solver| solver.has_unresolved()).then_some(index),
            );
            tasks[index] = task;
        }
        for (sender, messages) in senders.into_iter().zip(messages) {
            let view = View::new(cx, &functions[sender]);
            let mut wake = |index: usize, stale: Option<Value>| {
                let task = &mut tasks[index];
                // A function that has not started will read the summaries when it does.
                if stale.is_some() && task.solver.is_none() {
                    return;
                }
                task.stale.extend(stale);
                if !std::mem::replace(&mut task.is_scheduled, true) {
                    scheduled.push(index);
                }
            };
            for message in messages.into_iter().filter(|message| summaries.receive(view, message)) {
                let body = |id| functions.binary_search_by_key(&id, Function::id).expect("a body");
                match message {
                    Message::Called(id) => wake(body(id), None),
                    Message::Argument(id, index, ..) => wake(body(id), Some(Value::local(index))),
                    Message::Content(id, ..) => {
                        uses.readers(id)
                            .iter()
                            .for_each(|&(index, inst)| wake(index as usize, Some(inst)));
                    }
                }
            }
        }
    }
    tasks
}

impl Task {
    fn advance(
        &mut self,
        cx: &Context,
        function: &Function,
        summaries: &Summaries,
    ) -> Vec<Message> {
        let view = View::new(cx, function);
        let solver = self.solver.get_or_insert_with(|| {
            let mut solver = Box::<Solver>::default();
            solver.use_conditions(view);
            solver.start(view, summaries);
            solver
        });
        self.is_scheduled = false;
        if std::mem::take(&mut self.must_resolve) {
            solver.resolve(view);
        }
        self.stale.drain(..).for_each(|value| solver.revisit(view, value));
        solver.solve(view, summaries);
        let mut outputs = std::mem::take(&mut solver.outputs);
        outputs.sort_unstable_by_key(|inst| inst.index());
        outputs.dedup();
        let mut messages = Vec::new();
        outputs.into_iter().for_each(|inst| summaries.describe(view, solver, inst, &mut messages));
        messages
    }
}

fn apply(editor: &mut Editor, task: Task, summaries: &Summaries, cfg: &mut CfgScratch) -> Counts {
    if uses::is_opaque(editor.view()) {
        return Counts::default();
    }
    let Some(mut solver) = task.solver else {
        erase_body(editor, cfg);
        return Counts::default();
    };
    let counts = rewrite(editor, &mut solver, cfg);
    let is_result_needless = summaries.is_result_needless(editor.view(), editor.id());
    let is_affected = |&inst: &Value| match editor.op(inst) {
        Op::Store => summaries.is_constant_variable(editor.operand(inst, 1)),
        Op::Ret => is_result_needless,
        _ => editor
            .callee(inst)
            .and_then(Value::as_global)
            .is_some_and(|id| summaries.has_arguments(id)),
    };
    for inst in editor.all_insts().filter(is_affected).collect::<Vec<_>>() {
        match editor.op(inst) {
            Op::Store => editor.erase(inst),
            Op::Ret => editor.set_operand(inst, 0, editor.cx.poison(editor.view().result_type())),
            _ => attributes::update_call(editor, inst, summaries),
        }
    }
    counts
}

/// Nothing calls the function, so nothing is known of what it would do to the summaries.
fn erase_body(editor: &mut Editor, cfg: &mut CfgScratch) {
    let entry = editor.entry();
    if editor.op(editor.terminator(entry)) != Op::Unreachable {
        CfgEditor::new(editor, cfg).jump_to(entry, None);
    }
    editor.remove_unreachable_blocks();
    while let Some(node) = editor.previous_node(editor.terminator(entry)) {
        editor.erase_with_poison(node);
    }
}
