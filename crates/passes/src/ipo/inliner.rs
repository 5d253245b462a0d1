//! `inline`: replaces each call whose callee costs less than a threshold by the callee's body.
//!
//! A caller goes through rounds. Each first chooses among the pending calls, and then inlines the
//! chosen ones. The calls in their bodies are the next round's, since the arguments may now make
//! them cheaper, or direct.

mod cold;
mod cost;
mod threshold;

use crate::utils::cycles::has_cycle;
use crate::utils::inline::{Callee, Folded, Inliner};
use crate::{FinishedBodies, PassContext, Scc, UseCounts};
use cold::ColdBlocks;
use cost::CostAnalyzer;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use theriac_ir::{AttrKind, AttrSet, Editor, GlobalId, Value, View};
use threshold::{Policy, Verdict};

pub(crate) const PARAMS: &[&str] = &["only-mandatory", "threshold="];

/// A call is left alone once this many inlined bodies are around it. Finished callees have had their
/// own rounds, so few calls get this deep.
const MAX_ROUNDS: usize = 8;

/// The calls in a copy of another member of the caller's cycle get a quarter of the threshold.
const HALVINGS_IN_CYCLE: u32 = 2;

/// A larger function may have to shrink before even its only call can be inlined.
const MAX_WAITING_VALUES: usize = 5000;

pub(crate) fn run(scc: &mut Scc, context: &mut PassContext) {
    let policy = Policy::new(context.params);
    let is_cycle = scc.functions.len() > 1;
    // The members that may be copied, with their places and personalities.
    let (mut members, mut grown) = (FxHashMap::default(), FxHashSet::default());
    for (index, function) in scc.functions.iter().enumerate().filter(|_| is_cycle) {
        members.insert(function.id(), (index, View::new(scc.cx, function).header().personality));
    }
    for index in 0..scc.functions.len() {
        let id = scc.functions[index].id();
        members.remove(&id);
        let (before, rest) = scc.functions.split_at_mut(index);
        let (function, after) = rest.split_first_mut().expect("the index is in range");
        let body_of = |callee| {
            let member = |&(at, personality): &(usize, _)| {
                let body = before.get(at).unwrap_or_else(|| &after[at - index - 1]);
                Callee { view: View::new(scc.cx, body), personality }
            };
            let finished = scc.finished.get(callee).map(|body| View::new(scc.cx, body).into());
            finished.or_else(|| members.get(&callee).map(member))
        };
        let callees =
            Callees { body_of: &body_of, uses: scc.uses, finished: scc.finished, grown: &grown };
        let editor = &mut Editor::new(scc.cx, function);
        let (inliner, origins) = context.with_scratch(|_, analyzer| {
            inline_into(editor, &callees, (&policy, is_cycle), analyzer)
        });
        context.count("calls inlined", origins.len());
        if origins.iter().any(|origin| !origin.is_last_call && members.contains_key(&origin.callee))
        {
            grown.insert(id);
        }
        let new = inliner.map(|inliner| inliner.finish(editor));
        let old = editor.view().header();
        let current = new.as_ref().unwrap_or(old);
        // New attributes reach the context only after this pass, and a copy would lack them.
        if is_cycle && current.attributes == old.attributes {
            members.insert(id, (index, current.personality));
        }
        scc.new_headers.extend(new.filter(|new| new != old).map(|new| (id, new)));
    }
}

/// Whether a function will most likely be inlined at its only call, and loses nothing by waiting to
/// be optimized there. Loops would: what is known of the parameters lets loads move out of them.
pub(crate) fn is_better_optimized_in_caller(view: View, uses: &UseCounts) -> bool {
    let is_informative = |&set: &AttrSet| {
        [AttrKind::NoAlias, AttrKind::Dereferenceable]
            .iter()
            .any(|&kind| view.cx.attrs(set).has(kind))
    };
    view.global().linkage.is_local()
        && uses.is_used_once(view.id())
        && view.value_count() <= MAX_WAITING_VALUES
        && !view.function_has(AttrKind::NoInline)
        && !(view.own_attrs().params.iter().any(is_informative) && has_cycle(&view))
}

/// The functions that may be inlined into one caller.
struct Callees<'a> {
    body_of: &'a dyn Fn(GlobalId) -> Option<Callee<'a>>,
    finished: &'a FinishedBodies,
    uses: &'a UseCounts,
    /// The members of the caller's cycle that already hold copies of other members.
    grown: &'a FxHashSet<GlobalId>,
}

/// A call that was inlined.
struct Origin {
    callee: GlobalId,
    /// The index of the origin whose body had this call.
    parent: Option<usize>,
    /// Whether the callee's own body will be deleted, which makes this its only copy.
    is_last_call: bool,
    /// How often the threshold is halved for the calls in the copy.
    halvings: u32,
}

/// A call that is worth inlining.
struct Choice<'a> {
    call: Value,
    callee: Callee<'a>,
    folded: Folded,
    origin: Origin,
}

/// Returns the inliner, if it needed one, and the calls that it inlined.
fn inline_into(
    editor: &mut Editor,
    callees: &Callees,
    (policy, is_recursive): (&Policy, bool),
    analyzer: &mut CostAnalyzer,
) -> (Option<Inliner>, Vec<Origin>) {
    let calls = editor.all_insts().filter(|&inst| editor.op(inst).has_callee());
    let mut pending: Vec<(Value, Option<usize>)> = calls.map(|call| (call, None)).collect();
    let is_recursive = is_recursive
        || pending.iter().any(|&(call, _)| editor.callee(call) == Some(editor.id().into()));
    let (mut origins, mut inliner) = (Vec::<Origin>::new(), None);
    for _ in 0..MAX_ROUNDS {
        let (caller, cold_blocks) = (editor.view(), OnceCell::new());
        let choose = |(call, parent): (Value, Option<usize>)| {
            let id = caller.callee(call)?.as_global()?;
            let found = (callees.body_of)(id)?;
            let callee = found.view;
            let mut around = std::iter::successors(parent, |&index| origins[index].parent);
            around.all(|index| origins[index].callee != id).then_some(())?;
            let is_last_call = callee.global().linkage.is_local()
                && callees.uses.is_used_once(id)
                && parent.is_none_or(|index| origins[index].is_last_call);
            // Calls that nobody has judged yet, as in a cycle, must not multiply round after round.
            let inherited = parent.map_or(0, |index| origins[index].halvings)
                + u32::from(!is_last_call && callees.grown.contains(&id));
            let halvings = match callees.finished.get(id) {
                _ if is_last_call => inherited,
                Some(_) => inherited + u32::from(parent.is_some()),
                None => inherited + HALVINGS_IN_CYCLE,
            };
            let is_cold =
                || cold_blocks.get_or_init(|| ColdBlocks::new(caller)).contains(caller, call);
            let folded = match policy.verdict(caller, call, callee) {
                Verdict::Never => return None,
                Verdict::Always => Folded::default(),
                Verdict::IfCheap => {
                    let limits = policy.limits(caller, call, callee, is_last_call, is_cold);
                    analyzer.analyze(
                        caller,
                        call,
                        callee,
                        limits.for_caller(is_recursive).halved(inherited),
                    )?
                }
            };
            Some(Choice {
                call,
                callee: found,
                folded,
                origin: Origin { callee: id, parent, is_last_call, halvings },
            })
        };
        let chosen: Vec<Choice> = pending.drain(..).filter_map(choose).collect();
        if chosen.is_empty() {
            break;
        }
        let inliner = inliner.get_or_insert_with(|| Inliner::new(editor.view()));
        // Inlining splits the call's block. From the last call up, no instruction moves twice.
        for Choice { call, callee, folded, origin } in chosen.into_iter().rev() {
            let Some(body) = inliner.inline(editor, call, callee, &folded) else { continue };
            let calls = body.into_iter().rev().filter(|&node| editor.op(node).has_callee());
            pending.extend(calls.map(|call| (call, Some(origins.len()))));
            origins.push(origin);
        }
        inliner.resolve_placeholders(editor);
        pending.reverse();
    }
    (inliner, origins)
}
