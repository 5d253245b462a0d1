//! Checks one module against another by what can be seen from outside.
//!
//! The functions of one name are checked in pairs, each on the condition that its callees are
//! correct. If all are, so is the module, by induction on the length of an execution: the first
//! difference would have to arise in some function, while all its calls still agreed.
//!
//! A *hidden* function is local, and the target only calls it directly. It need not be correct. If it
//! differs, no proof of another function may leave a call of it, on either side. The proofs of its
//! callers then cover all its executions, and it gets their verdict.
//!
//! First the source is *aligned*: `constants`, `headers`, `signatures` and `variables` replace it by a
//! module that refines it, and is more like the target. Only proofs use that one. A counterexample is
//! a run of the modules as they are written.

mod call_graph;
mod constants;
mod headers;
mod signatures;
mod usage;
mod variables;

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{AttrKind, Editor, Function, GlobalId, Module, View};

use crate::expansion::Definitions;
use crate::interprocedural::Forms;
use crate::model::global_name;
use crate::running::Start;
use crate::same::Comparer;
use crate::{Options, OutsideDifference, Report, Side, Verdict, interface, same_signatures};
use call_graph::CallGraph;
use usage::Usage;

/// Two versions of a module. Its methods may be called from many threads.
pub struct ModulePair<'a> {
    written: [&'a Module; 2],
    /// The modules, after rewrites that keep their behaviour and make them more alike.
    aligned: [Cow<'a, Module>; 2],
    copies: [FxHashMap<GlobalId, GlobalId>; 2],
    /// The source's copies that assume the target's promises about their arguments.
    assuming: FxHashMap<GlobalId, GlobalId>,
    differences: Vec<OutsideDifference>,
    start: Start,
    graph: CallGraph,
    /// For each function of the graph, the report on it for all arguments.
    own: Vec<OnceLock<Report>>,
    /// For each, whether `own` is filled in for the hidden functions that it can reach.
    is_prepared: Vec<AtomicBool>,
    /// The functions that both modules define, and that differ as written or as aligned.
    changed: FxHashSet<usize>,
    /// Those in which a change of another may show: see [`ModulePair::find_changes`].
    affected: FxHashSet<usize>,
    /// Those whose parameters or result the alignment has replaced.
    specialized: FxHashSet<usize>,
    has_speculatable_cycle: bool,
    options: Options,
}

impl<'a> ModulePair<'a> {
    /// This takes time that is linear in the modules, and checks no function yet.
    pub fn new(source: &'a Module, target: &'a Module, options: &Options) -> ModulePair<'a> {
        let (written, usage) = ([source, target], [source, target].map(Usage::of));
        let graph = CallGraph::new(written, &usage);
        let private = variables::private(written, &usage, &graph);
        let mut aligned = written.map(Cow::Borrowed);
        headers::align_symbols(&mut aligned[0], target, &usage[0]);
        let specialized = signatures::align(&mut aligned[0], target, &usage[0], &graph);
        let merged = constants::merge(&mut aligned[0], &target.context);
        variables::align(&mut aligned, &usage);
        headers::infer_attributes(&mut aligned[0], target, &usage[0]);
        let mut differences = interface::outside_differences(&aligned[0], &aligned[1]);
        differences.retain(|found| !is_new_signature(written, &graph, found));
        let assuming = headers::assume_arguments(&mut aligned[0], &target.context, &graph);
        let copies =
            headers::show_target_attributes(&mut aligned, &graph, |x| assuming.contains_key(&x));
        let recursive =
            graph.nodes.iter().filter(|x| x.is_recursive).filter_map(|x| target.body(x.ids[1]?));
        let mut recursive = recursive.map(|body| View::new(&target.context, body));
        let mut pair = ModulePair {
            has_speculatable_cycle: recursive.any(|view| view.function_has(AttrKind::Speculatable)),
            written,
            aligned,
            copies,
            assuming,
            differences,
            start: Start { merged, ..variables::start(written, &private, &graph) },
            own: graph.nodes.iter().map(|_| OnceLock::new()).collect(),
            is_prepared: graph.nodes.iter().map(|_| AtomicBool::new(false)).collect(),
            graph,
            changed: FxHashSet::default(),
            affected: FxHashSet::default(),
            specialized,
            options: Options { across_functions: true, ..options.clone() },
        };
        pair.find_changes(&private);
        pair
    }

    /// A change that cannot be refuted in its own function may be in the callers of a hidden one,
    /// or in the readers of a private variable.
    fn find_changes(&mut self, private: &[variables::Private]) {
        let differs = |sides: Option<[Side; 2]>| {
            sides.map(|sides| sides.map(Side::view)).is_some_and(|views| {
                !Comparer::by_name(views.map(|view| view.cx)).same_functions(views)
            })
        };
        let is_aligned = self.aligned.iter().any(|module| matches!(module, Cow::Owned(_)));
        let is_changed = |&node: &usize| {
            differs(self.written_sides(node))
                || is_aligned && differs(self.sides(node, self.definitions()))
        };
        let changed: FxHashSet<usize> = (0..self.own.len()).filter(is_changed).collect();
        let hidden = changed.iter().map(|&node| &self.graph.nodes[node]).filter(|x| x.is_hidden);
        let is_rewritten = |node: &usize| changed.contains(node);
        let variables = private.iter().filter(|x| x.writers.iter().any(is_rewritten));
        let first = hidden.flat_map(|x| &x.callers).chain(variables.flat_map(|x| &x.readers));
        self.affected = self.graph.with_callers(first.copied().collect(), |_| true);
        self.changed = changed;
    }

    /// Whether two functions have one name, and are the definitions of two different modules.
    pub fn are_versions(sides: [Side; 2]) -> bool {
        let is_own = |side: Side| {
            side.module.body(side.function.id()).is_some_and(|x| std::ptr::eq(x, side.function))
        };
        let [source, target] = sides.map(|x| global_name(&x.module.context, x.function.id()));
        !std::ptr::eq(sides[0].module, sides[1].module)
            && source == target
            && sides.into_iter().all(is_own)
    }

    /// Returns what has changed outside the bodies, and is not justified.
    pub fn outside_differences(&self) -> Vec<OutsideDifference> {
        self.differences.clone()
    }

    /// Returns the functions that both modules define, and that have changed.
    pub fn changed(&self) -> Vec<[Side<'a>; 2]> {
        let nodes = (0..self.own.len()).filter(|node| self.changed.contains(node));
        nodes.filter_map(|node| self.written_sides(node)).collect()
    }

    /// Returns a report for each function that has changed, and for each other one that is refuted.
    pub fn verify_changes(&self) -> Vec<([Side<'a>; 2], Report)> {
        let reported = |node| {
            let (sides, is_changed) = (self.written_sides(node)?, self.changed.contains(&node));
            let report =
                (is_changed || self.affected.contains(&node)).then(|| self.report(node))?;
            (is_changed || report.verdict == Verdict::Wrong).then_some((sides, report))
        };
        (0..self.own.len()).filter_map(reported).collect()
    }

    /// Checks a function of the source against one of the target, on the condition that its callees
    /// are correct.
    pub fn verify(&self, source: Side, target: Side) -> Report {
        let name = global_name(&source.module.context, source.function.id());
        match self.graph.find(&name).filter(|_| Self::are_versions([source, target])) {
            Some(node) => self.report(node),
            None => crate::verify(source, target, &self.options),
        }
    }

    fn written_sides(&self, node: usize) -> Option<[Side<'a>; 2]> {
        self.sides(node, self.written.map(|module| Definitions { module, copies: None }))
    }

    fn sides<'s>(&self, node: usize, from: [Definitions<'s>; 2]) -> Option<[Side<'s>; 2]> {
        let [source, target] = self.graph.nodes[node].ids;
        Some([from[0].side(source?)?, from[1].side(target?)?])
    }

    fn definitions(&self) -> [Definitions<'_>; 2] {
        [0, 1].map(|x| Definitions { module: &self.aligned[x], copies: Some(&self.copies[x]) })
    }

    /// It is not what a call is expanded to, since that must not assume anything.
    fn assuming_copy(&self, node: usize) -> Option<GlobalId> {
        let function = Some(&self.graph.nodes[node]).filter(|x| !x.callers.is_empty())?;
        self.assuming.get(&function.ids[0]?).copied()
    }

    /// Calls `ask` with the forms of a function that both modules define.
    fn with_forms<T>(&self, node: usize, expands: bool, ask: impl Fn(&Forms) -> T) -> Option<T> {
        let definitions = self.definitions();
        let forced =
            |name: &[u8]| expands && self.graph.find(name).is_some_and(|x| self.is_expanded(x));
        let [source, target] = self.sides(node, definitions)?;
        let source = self.assuming_copy(node).map_or(Some(source), |id| definitions[0].side(id))?;
        Some(ask(&Forms {
            written: self.written_sides(node)?,
            sides: [source, target],
            definitions,
            forced: &forced,
            start: &self.start,
            options: &Options { across_functions: expands, ..self.options.clone() },
        }))
    }

    /// Whether a function gets the verdict of its callers. It must have been prepared.
    fn is_expanded(&self, node: usize) -> bool {
        let function = &self.graph.nodes[node];
        let differs = |own: &Report| own.verdict < Verdict::Bounded && !own.is_out_of_time();
        function.is_hidden
            && !function.callers.is_empty()
            && function.ids.iter().all(Option::is_some)
            && self.own[node].get().is_none_or(differs)
            && !function.is_recursive
    }

    /// Checks the hidden functions that `root` can reach, callees first.
    fn prepare(&self, root: usize) {
        let is_done = |node: usize| self.is_prepared[node].load(Ordering::Acquire);
        let order = self.graph.postorder(root, |node| !is_done(node));
        for &node in order.iter().filter(|&&node| self.graph.nodes[node].is_hidden) {
            self.own_report(node);
        }
        order.into_iter().for_each(|node| self.is_prepared[node].store(true, Ordering::Release));
    }

    fn own_report(&self, node: usize) -> &Report {
        self.own[node].get_or_init(|| {
            let checked = (!self.is_dead(node)).then(|| self.with_forms(node, true, |x| x.check()));
            let mut report = checked.flatten().unwrap_or_else(proven_in_callers);
            report.is_proven_in_callers |= self.specialized.contains(&node);
            report.is_identical &= !self.changed.contains(&node);
            self.unless_unfounded(node, report)
        })
    }

    /// A hidden function that nothing calls can do no harm. It is still checked, as it may be there
    /// for just that, unless the target shows that it was taken for dead.
    fn is_dead(&self, node: usize) -> bool {
        let function = &self.graph.nodes[node];
        let is_given_up = |[source, target]: [Side; 2]| {
            target.function.all_insts().all(|x| target.function.op(x) == Op::Unreachable)
                || !same_signatures(source, target)
        };
        function.is_hidden
            && function.callers.is_empty()
            && self.written_sides(node).is_some_and(is_given_up)
    }

    /// What is proven of one copy of an `odr` function may not be promised of all. And a new call of
    /// a `speculatable` function is only harmless if it does not close a cycle.
    fn unless_unfounded(&self, node: usize, report: Report) -> Report {
        let is_circular = self.has_speculatable_cycle
            && self.graph.nodes[node].is_recursive
            && self.changed.contains(&node);
        let promise = self.written_sides(node).and_then(headers::promise_of_inexact_definition);
        let promise =
            promise.or(is_circular.then(|| "recursion through a `speculatable` function".into()));
        match promise.filter(|_| report.verdict >= Verdict::Bounded) {
            Some(reason) => Report { verdict: Verdict::Unsupported, reason, ..Report::default() },
            None => report,
        }
    }

    fn report(&self, node: usize) -> Report {
        let start = Instant::now();
        self.prepare(node);
        let (function, own) = (&self.graph.nodes[node], self.own_report(node));
        let has_known_callers = function.is_hidden && !function.callers.is_empty();
        let report = match own.verdict {
            _ if self.is_expanded(node) => match self.report_of_callers(node) {
                Ok(report) => report,
                Err(caller) => self.conditional_report(node).unwrap_or_else(|| {
                    let why = &own.reason;
                    Report::unknown(format!(
                        "it is not correct for all arguments ({why}), and {caller}"
                    ))
                }),
            },
            Verdict::Correct | Verdict::Bounded if self.assuming_copy(node).is_some() => {
                match self.report_of_callers(node) {
                    Ok(report) if report.verdict <= own.verdict => report,
                    Ok(_) => own.clone(),
                    Err(caller) => Report::unknown(format!(
                        "the target promises more of its arguments, and {caller}"
                    )),
                }
            }
            Verdict::Wrong if has_known_callers => Report::unknown(format!(
                "it is recursive, and not correct for all arguments ({})",
                own.reason
            )),
            Verdict::Wrong if self.may_never_be_called_so(node, own) => Report::unknown(format!(
                "it differs ({}), but its module may never let it be called like that",
                own.reason
            )),
            Verdict::Correct | Verdict::Bounded
                if self.affected.contains(&node) && !has_known_callers =>
            {
                let fault = self.with_forms(node, true, |forms| forms.fault_of_another());
                let fault = fault.flatten().filter(|x| !self.may_never_be_called_so(node, x));
                fault.unwrap_or_else(|| own.clone())
            }
            Verdict::Unknown | Verdict::Unsupported => {
                self.conditional_report(node).unwrap_or_else(|| own.clone())
            }
            _ => own.clone(),
        };
        Report { time: start.elapsed(), ..report }
    }

    /// A local function whose address is taken is run like an exported one. But the module may keep
    /// that address, or give it away only once its variables have changed.
    fn may_never_be_called_so(&self, node: usize, wrong: &Report) -> bool {
        let function = &self.graph.nodes[node];
        let run = self.written_sides(node).zip(wrong.counterexample.as_deref());
        let meets_variable = || run.is_some_and(|(sides, found)| self.start.bears_on(sides, found));
        function.is_local && !function.is_hidden && (!function.is_handed_out || meets_variable())
    }

    /// A function that is not proven with its callees expanded may be on the condition that they are
    /// correct. Their own reports then say that they are not proven.
    fn conditional_report(&self, node: usize) -> Option<Report> {
        let callees = &self.graph.nodes[node].callees;
        (self.assuming_copy(node).is_none() && callees.iter().any(|&x| self.is_expanded(x)))
            .then_some(())?;
        let report = self.with_forms(node, false, |forms| forms.check())?;
        (report.verdict >= Verdict::Bounded).then(|| self.unless_unfounded(node, report))
    }

    /// Returns what the proofs of all callers come to, or else words for one that has none.
    fn report_of_callers(&self, node: usize) -> Result<Report, String> {
        let is_inner = |other: usize| {
            self.prepare(other);
            self.is_expanded(other) || self.written_sides(other).is_none()
        };
        let function = &self.graph.nodes[node];
        let callers = self.graph.outermost(function.callers.clone(), is_inner).into_iter();
        let reports = callers.map(|caller| (caller, self.own_report(caller)));
        match reports.min_by_key(|entry| entry.1.verdict) {
            Some((caller, report)) if report.verdict < Verdict::Bounded => Err(format!(
                "its caller @{} is {}",
                String::from_utf8_lossy(&self.graph.nodes[caller].name),
                if report.verdict == Verdict::Wrong { "wrong" } else { "not proven" },
            )),
            Some((_, report)) if report.verdict == Verdict::Bounded => Ok(report.clone()),
            _ => Ok(proven_in_callers()),
        }
    }
}

/// A hidden function with another signature is judged in its callers.
fn is_new_signature(modules: [&Module; 2], graph: &CallGraph, found: &OutsideDifference) -> bool {
    let sides = || {
        let function = &graph.nodes[graph.find(found.global.as_ref()?.as_bytes())?];
        let side =
            |x: usize| Definitions { module: modules[x], copies: None }.side(function.ids[x]?);
        side(0).zip(side(1)).filter(|_| function.is_hidden)
    };
    sides().is_some_and(|(source, target)| !same_signatures(source, target))
}

fn proven_in_callers() -> Report {
    Report { verdict: Verdict::Correct, is_proven_in_callers: true, ..Report::default() }
}

fn edit(module: &mut Module, id: GlobalId) -> Editor<'_> {
    let index = module.functions.binary_search_by_key(&id, Function::id).expect("it has a body");
    Editor::new(&module.context, &mut module.functions[index])
}
