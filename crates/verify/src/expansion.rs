//! Rewrites the calls of a function, so that a proof can read what they do.
//!
//! A rewritten source refines the source, and the target refines a rewritten target. So a proof for
//! the two rewritten functions is one for the pair, whichever calls were chosen. A counterexample is
//! not, since a rewritten source may have lost a promise.
//!
//! This file chooses the calls. Each side expands a call with its own module's body of the callee.

mod alias_scopes;
mod exceptions;
mod inline;
mod legality;
mod promotion;
mod temporaries;

use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};
use theriac_base::Op;
use theriac_ir::{Editor, Function, GlobalId, Module, Value, View};

pub(crate) use inline::{callee_frame, is_about_value};
pub(crate) use temporaries::pass_temporaries;

use crate::Side;
use crate::model::global_name;
use crate::pair::Role;

/// No function grows past this many instructions, nor goes through more rounds.
const MAX_SIZE: usize = 20_000;
const MAX_ROUNDS: usize = 32;

/// Where the bodies of one side's callees are found.
#[derive(Clone, Copy)]
pub struct Definitions<'a> {
    pub module: &'a Module,
    /// The copies of functions whose own attributes are not those that their callers are shown.
    pub copies: Option<&'a FxHashMap<GlobalId, GlobalId>>,
}

impl<'a> Definitions<'a> {
    pub fn side(self, id: GlobalId) -> Option<Side<'a>> {
        let own = self.copies.and_then(|copies| copies.get(&id)).unwrap_or(&id);
        Some(Side { module: self.module, function: self.module.body(*own)? })
    }
}

/// Which calls to expand.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// None, though an indirect call may become direct.
    Nothing,
    /// Those that the other side does not make.
    Differing,
    /// Also those that both sides can expand.
    All,
}

/// Tells by its name whether a callee may not stay a call.
pub type Forced<'f> = &'f dyn Fn(&[u8]) -> bool;

/// Returns the direct calls of a function, each with its callee.
pub fn direct_calls(view: View) -> Vec<(Value, GlobalId)> {
    let callee = |inst| view.called_function(inst).and(view.callee(inst)?.as_global());
    view.function.all_insts().filter_map(|inst| Some((inst, callee(inst)?))).collect()
}

/// Returns the two functions with calls expanded, or `None` if no call was.
pub fn expand(
    sides: [Side; 2],
    definitions: [Definitions; 2],
    extent: Extent,
    forced: Forced,
    deadline: Instant,
) -> Option<[Function; 2]> {
    let is_worth_a_look = |side: Side| {
        let view = side.view();
        let is_readable = |callee: Value| match callee.as_global() {
            Some(id) => extent != Extent::Nothing && side.module.body(id).is_some(),
            None => callee.is_local(),
        };
        view.all_insts().filter_map(|inst| view.callee(inst)).any(is_readable)
    };
    sides.into_iter().any(is_worth_a_look).then_some(())?;
    let functions = sides.map(|side| side.function.clone());
    let mut expansion = Expansion { functions, definitions, extent, forced, deadline };
    let mut has_changed = expansion.run();
    let [source, target] = &mut expansion.functions;
    let [source_cx, target_cx] = definitions.map(|x| &x.module.context);
    if promotion::promote(&mut Editor::new(source_cx, source), View::new(target_cx, target)) {
        expansion.run();
        has_changed = true;
    }
    has_changed.then_some(expansion.functions)
}

struct Expansion<'a> {
    functions: [Function; 2],
    definitions: [Definitions<'a>; 2],
    extent: Extent,
    forced: Forced<'a>,
    deadline: Instant,
}

type Name = Box<[u8]>;

impl<'a> Expansion<'a> {
    fn view(&self, role: Role) -> View<'_> {
        View::new(&self.definitions[role as usize].module.context, &self.functions[role as usize])
    }

    /// The surest choices come first, since each expansion brings new calls to compare.
    fn run(&mut self) -> bool {
        let mut rounds = 0;
        while self.extent != Extent::Nothing
            && rounds < MAX_ROUNDS
            && (self.inline(Role::Source, self.unshared(Role::Source))
                || self.inline(Role::Source, self.surplus())
                || self.inline(Role::Target, self.unshared(Role::Target))
                || self.extent == Extent::All && self.inline_shared())
        {
            rounds += 1;
        }
        rounds > 0
    }

    fn calls(&self, role: Role) -> Vec<(Value, Name)> {
        let view = self.view(role);
        direct_calls(view).into_iter().map(|(call, id)| (call, global_name(view.cx, id))).collect()
    }

    /// Returns the calls of functions that the other side does not call, or that are forced.
    fn unshared(&self, role: Role) -> Vec<Value> {
        let other = self.calls(Role::BOTH[1 - role as usize]);
        let shared: FxHashSet<Name> = other.into_iter().map(|call| call.1).collect();
        let is_wanted = |(_, name): &(Value, Name)| !shared.contains(name) || (self.forced)(name);
        self.calls(role).into_iter().filter(is_wanted).map(|call| call.0).collect()
    }

    /// Where the source calls a function more often than the target, returns the calls that a diff
    /// of the two has no place for.
    fn surplus(&self) -> Vec<Value> {
        let calls = Role::BOTH.map(|role| self.calls(role));
        let mut excess: FxHashMap<&Name, isize> = FxHashMap::default();
        for (calls, step) in calls.iter().zip([1, -1]) {
            calls.iter().for_each(|call| *excess.entry(&call.1).or_default() += step);
        }
        let is_in_excess = |call: &(Value, Name)| {
            excess[&call.1] > 0 && self.callee(Role::Source, call.0).is_some()
        };
        if !calls[0].iter().any(is_in_excess) {
            return Vec::new();
        }
        let [source, target] = Role::BOTH.map(|role| {
            let names: FxHashMap<Value, &Name> =
                calls[role as usize].iter().map(|call| (call.0, &call.1)).collect();
            let view = self.view(role);
            let line = |inst| (view.op(inst), names.get(&inst).copied());
            view.function.all_insts().map(line).collect::<Vec<(Op, Option<&Name>)>>()
        });
        let insts: Vec<Value> = self.functions[0].all_insts().collect();
        let diff =
            capture_diff_slices_deadline(Algorithm::Myers, &source, &target, Some(self.deadline));
        let lost =
            diff.iter().filter(|op| op.tag() != DiffTag::Equal).flat_map(|op| op.old_range());
        let mut is_surplus = |&index: &usize| {
            let left = source[index].1.and_then(|name| excess.get_mut(name));
            left.filter(|left| **left > 0).map(|left| *left -= 1).is_some()
        };
        lost.filter(&mut is_surplus).map(|index| insts[index]).collect()
    }

    /// Expands the calls of each function of which every call can be.
    fn inline_shared(&mut self) -> bool {
        let calls = Role::BOTH.map(|role| self.calls(role));
        let mut staying: FxHashSet<&Name> = FxHashSet::default();
        for (role, calls) in Role::BOTH.into_iter().zip(&calls) {
            staying.extend(calls.iter().filter(|x| self.callee(role, x.0).is_none()).map(|x| &x.1));
        }
        let changes = Role::BOTH.map(|role| {
            let going = calls[role as usize].iter().filter(|call| !staying.contains(&call.1));
            self.inline(role, going.map(|call| call.0).collect())
        });
        changes.contains(&true)
    }

    /// Returns the body that may take the place of a call.
    fn callee(&self, role: Role, call: Value) -> Option<View<'a>> {
        let view = self.view(role);
        let id = view.callee(call)?.as_global()?;
        let body = self.definitions[role as usize].side(id)?;
        let callee = body.view();
        let is_recursive = callee.all_insts().any(|inst| callee.callee(inst) == Some(id.into()));
        let has_room =
            view.value_count() + callee.value_count() <= MAX_SIZE && Instant::now() < self.deadline;
        let may_expand = || legality::may_expand(role, view, call, body, self.view(Role::Target));
        (!is_recursive && has_room && !self.rests_on_claims(role, callee) && may_expand())
            .then_some(callee)
    }

    /// Expanding a body uses the attributes of its callees. Where one is shown the target's, only its
    /// own proof backs them, and a forced one has none.
    fn rests_on_claims(&self, role: Role, body: View) -> bool {
        let Some(copies) = self.definitions[role as usize].copies else { return false };
        let mut callees = direct_calls(body).into_iter().map(|call| call.1);
        callees.any(|id| copies.contains_key(&id) && (self.forced)(&global_name(body.cx, id)))
    }

    fn inline(&mut self, role: Role, calls: Vec<Value>) -> bool {
        let (cx, mut has_changed) = (&self.definitions[role as usize].module.context, false);
        for call in calls {
            if let Some(callee) = self.callee(role, call) {
                let editor = &mut Editor::new(cx, &mut self.functions[role as usize]);
                inline::inline(editor, role, call, callee);
                has_changed = true;
            }
        }
        if has_changed {
            Editor::new(cx, &mut self.functions[role as usize]).remove_unreachable_blocks();
        }
        has_changed
    }
}
