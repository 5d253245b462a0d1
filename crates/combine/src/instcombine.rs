//! `instcombine`: applies rules and transforms until none applies.

mod builder;
mod calls;
mod canonical;
mod control;
mod float;
mod freeze;
mod fuel;
mod integer;
mod memory;
mod table;
mod vector;
mod worklist;

pub(crate) use calls::call_site::NonNullMarks;
pub(crate) use calls::hints::Scopes;
pub(crate) use control::sink::Moves;
pub(crate) use integer::invert::is_free_to_invert;
pub(crate) use integer::narrow::prefers_type;
pub(crate) use memory::mem_intrinsics::AnnotatedSites;
pub(crate) use worklist::Visit;

use std::fmt::Write;

use theriac_analysis::Query;
use theriac_ir::{Context, DominatorTree, Editor, Fixpoint, Value, View};
use theriac_rules::{RuleSet, Table};

use self::fuel::{Fuel, Verdict};
use crate::log::Cause;
use crate::matcher::first_rewrite;
use crate::{Expression, Log, Scratch, Simplifier, builtin_rules};

/// The state of one run of the pass, which every transform gets.
#[doc(alias = "InstCombiner", alias = "InstCombinerImpl")]
pub(crate) struct Combiner<'c, 'a> {
    pub editor: &'c mut Editor<'a>,
    pub cx: &'a Context,
    pub dominators: &'c DominatorTree,
    /// The instruction being visited. Facts are those that hold here, and new code goes before it.
    pub current: Value,
    /// An instruction that was just put in canonical form, so that the simplifier need not see it
    /// again.
    pub canonicalized: Option<Value>,
    rules: &'c Table,
    has_builtin_rules: bool,
    log: &'c mut Log,
    scratch: &'c mut Scratch,
}

/// Applies `rules` and the transforms to a function until none of them applies.
///
/// It skips what is unchanged since `fixpoint`, and advances that to the result.
#[doc(alias = "InstCombinePass")]
pub fn instcombine(
    editor: &mut Editor,
    fixpoint: &mut Fixpoint,
    dominators: &DominatorTree,
    rules: &Table,
    scratch: &mut Scratch,
    log: &mut Log,
) {
    if fixpoint.is_current(editor) {
        return;
    }
    let cx = editor.cx;
    let mut combiner = Combiner {
        editor,
        cx,
        dominators,
        current: Value::FALSE,
        canonicalized: None,
        rules,
        has_builtin_rules: std::ptr::eq(rules, builtin_rules()),
        log,
        scratch,
    };
    combiner.start(*fixpoint);
    // The bottom of the stack has the instructions that still wait for their first visit.
    let (mut fuel, mut unvisited) = (Fuel::default(), combiner.scratch.stack.len());
    while combiner.log.changes_left != Some(0)
        && let Some((inst, kind)) = combiner.next()
    {
        if combiner.scratch.stack.len() < unvisited {
            unvisited = combiner.scratch.stack.len();
            fuel.start_cascade();
        }
        // Sinking only goes one way, and has a limit of its own.
        let is_charged = |cause: &Cause| *cause != Cause::Transform(table::SINK.0);
        let Some(cause) = combiner.visit(inst, kind).filter(is_charged) else { continue };
        match fuel.spend(cause, combiner.editor) {
            Verdict::Continue => continue,
            Verdict::EndCascade => {}
            Verdict::Cycle(suspects) => combiner.warn_of_cycle(&suspects),
        }
        combiner.drop_pending_above(unvisited);
    }
    combiner.finish();
    *fixpoint = Fixpoint::reached(editor.names());
}

/// Applies the rules written with `in NAME` once to each reachable instruction.
pub fn apply_rule_set(
    editor: &mut Editor,
    dominators: &DominatorTree,
    rules: &Table,
    name: &str,
    log: &mut Log,
) {
    let Some(set) = rules.set(name) else { return };
    let insts: Vec<Value> =
        dominators.reverse_postorder().iter().flat_map(|&block| editor.insts(block)).collect();
    for inst in insts {
        let view = editor.view();
        let query = Query::new(view).with_dominators(dominators).at(inst);
        let Some(rewrite) = first_rewrite(rules, set, query, Expression::of(view, inst)) else {
            continue;
        };
        log.record(log.place(view, inst).as_deref(), Cause::Rule(rewrite.rule), rules);
        let first_new = editor.value_count();
        let result = rewrite.build(editor, inst);
        replace_and_take_name(editor, inst, result, first_new);
        editor.erase_if_dead(inst);
    }
}

/// Gives the uses of `old` to `new`, and its name too if `new` was just made.
fn replace_and_take_name(editor: &mut Editor, old: Value, new: Value, first_new: usize) {
    if new.is_local() && new.index() >= first_new && editor.name(new).is_none() {
        editor.names().take_name(new, old);
    }
    editor.replace_all_uses(old, new);
}

impl Combiner<'_, '_> {
    #[inline]
    pub fn view(&self) -> View<'_> {
        self.editor.view()
    }

    #[inline]
    pub fn ty(&self, value: Value) -> theriac_ir::Type {
        self.editor.ty(value)
    }

    #[inline]
    pub fn query(&self) -> Query<'_> {
        self.scratch.query(self.view(), self.dominators).at(self.current)
    }

    #[inline]
    pub fn simplifier(&self) -> Simplifier<'_> {
        Simplifier::new(self.query(), self.rules)
    }

    /// Makes at most one change, and says what made it.
    fn visit(&mut self, inst: Value, kind: Visit) -> Option<Cause> {
        self.current = inst;
        let (place, first_new) = (self.log.place(self.view(), inst), self.editor.value_count());
        let op = self.editor.op(inst);
        let found = match kind {
            Visit::AfterLostUse => Some(table::after_lost_use(op, self, inst)?),
            _ => self.improve(inst),
        };
        let Some((result, cause)) = found else {
            let cause = table::annotations(op, self, inst).map(|found| found.1);
            self.editor.names().note_examined(inst);
            if let Some(cause) = cause {
                self.log.record(place.as_deref(), cause, self.rules);
                self.revisit_users(inst);
            }
            self.queue_changes_except(inst);
            return cause;
        };
        self.log.record(place.as_deref(), cause, self.rules);
        if result != inst {
            replace_and_take_name(self.editor, inst, result, first_new);
            if self.editor.is_instruction(inst) && self.view().is_removable_if_unused(inst) {
                self.editor.erase(inst);
            }
        } else if self.editor.is_instruction(inst) {
            self.revisit_users(inst);
            self.revisit(inst);
        }
        self.queue_changes();
        Some(cause)
    }

    fn improve(&mut self, inst: Value) -> Option<(Value, Cause)> {
        let op = Some(self.editor.op(inst)).filter(|&op| !self.view().is_strict(op))?;
        if self.may_simplify(inst)
            && let Some(found) = self.simplifier().explained(Expression::of(self.view(), inst))
        {
            return Some(found);
        }
        table::before_rules(op, self, inst)
            .or_else(|| self.first_rule(inst))
            .or_else(|| table::after_rules(op, self, inst))
            .or_else(|| table::last(op, self, inst))
    }

    /// Whether the simplifier may find something that it has not looked for already.
    #[inline]
    fn may_simplify(&mut self, inst: Value) -> bool {
        let is_canonicalized = self.canonicalized.take() == Some(inst);
        let view = self.view();
        !(view.is_unused(inst)
            || is_canonicalized
            || self.has_builtin_rules && view.is_simplified(inst))
    }

    #[inline]
    fn first_rule(&mut self, inst: Value) -> Option<(Value, Cause)> {
        let root = Expression::of(self.view(), inst);
        let rewrite = first_rewrite(self.rules, RuleSet::COMBINE, self.query(), root)?;
        Some((rewrite.build(self.editor, inst), Cause::Rule(rewrite.rule)))
    }

    fn warn_of_cycle(&mut self, suspects: &[Cause]) {
        let mut names: Vec<_> = suspects.iter().map(|cause| cause.describe(self.rules)).collect();
        // The members of a family have one name.
        names.dedup();
        let function = self.view().global().name.escape_ascii().to_string();
        let _ = writeln!(
            self.log.text,
            "warning: instcombine stopped early in @{function}, where these undo each other: {}",
            names.join(", ")
        );
    }
}
