//! The two functions, and what is carried across each of their cut points.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{
    AttrKind, Block, Detail, MemoryEffects, MemoryKind, MetadataKind, Type, Value, View,
};

use super::cuts::{Cuts, Effort};
use super::flow::Flow;
use super::guesses::{self, Counter};
use super::relation::{Class, Relation, Variable};
use super::{Means, Place, gaps, locals};
use crate::encode::{Definedness, ParameterPromises, Survey, allocates, is_beyond_calls};
use crate::interface::{Item, Numbering, parallel_loops};
use crate::pair::Role;

pub struct Pair<'a> {
    pub flows: [Flow<'a>; 2],
    pub numbering: Numbering<'a>,
    /// The source's stack object for each of the target's that has one, and the other way round.
    pub partners: [FxHashMap<Value, Value>; 2],
    /// Whether some of the caller's objects may be freed while either function runs.
    pub may_free: bool,
    /// Whether the solver may not be given any segment.
    pub needs_lockstep: bool,
    /// See [`gaps::may_tear_sets`].
    pub may_tear_sets: bool,
    crossings: RefCell<FxHashMap<(usize, Block, bool), Rc<Crossing>>>,
}

/// What one function takes across a cut point.
pub struct Crossing {
    /// The live values and slots, and those from which they and the rest of this are computed.
    pub carried: Vec<Value>,
    pub conditions: Vec<[Value; 2]>,
    pub counters: Vec<Counter>,
    /// Works out what guesses speak of.
    pub survey: Survey,
}

/// Whether `inst` is a call that returns a new object.
pub fn is_fresh(view: View, inst: Value) -> bool {
    view.op(inst).has_callee()
        && (allocates(view, inst) || view.result_attr(inst, AttrKind::NoAlias).is_some())
}

/// Whether all that `view` does can be put in segments.
fn is_divisible(view: View) -> bool {
    use AttrKind::*;
    let effects = view.function_attrs().memory();
    // At a cut, what has been allocated becomes the caller's, of which these attributes speak.
    let may_allocate = !view.function_has(NoFree)
        && effects.get(MemoryKind::Other) == MemoryEffects::ANY.get(MemoryKind::Other);
    let is_divisible = |inst: Value| match view.op(inst) {
        Op::Alloca => {
            matches!(view.detail(inst), Detail::Alloca { inalloca: false, swifterror: false, .. })
                && view.block_of(inst) == Some(view.entry())
                && size_of(view, inst).is_some_and(|size| can_exist(view, inst, size))
        }
        Op::IndirectBr | Op::CallBr | Op::CatchSwitch | Op::CatchPad | Op::CleanupPad => false,
        Op::Call | Op::Invoke => {
            (may_allocate || !is_fresh(view, inst))
                && !view.other_intrinsic_name(inst).is_some_and(is_beyond_calls)
                && ![ReturnsTwice, Convergent, NoDuplicate, NoMerge]
                    .into_iter()
                    .any(|kind| view.call_has(inst, kind))
        }
        _ => true,
    };
    let is_plain = |inst| view.attachment(inst, MetadataKind::INVARIANT_GROUP).is_none();
    view.all_insts().all(|inst| is_plain(inst) && is_divisible(inst))
        && view.blocks().all(|x| view.block_address(x).is_none())
}

/// No object fills half of the address space.
fn can_exist(view: View, alloca: Value, size: u64) -> bool {
    let width = view.cx.index_type(view.ty(alloca)).int_width();
    size.checked_ilog2().is_none_or(|top| Some(top + 1) < width)
}

fn size_of(view: View, alloca: Value) -> Option<u64> {
    let Detail::Alloca { ty, .. } = view.detail(alloca) else { return None };
    view.cx.alloc_size(ty)?.checked_mul(view.cx.unsigned_value(view.operand(alloca, 0))?)
}

/// The alignment of a stack object.
pub fn align_of(view: View, object: Value) -> u64 {
    let of_copy = || {
        let attrs = view.argument_attrs(object)?;
        attrs.int(AttrKind::Align).or(Some(view.cx.abi_align(attrs.ty(AttrKind::ByVal)?).bytes()))
    };
    match view.detail(object) {
        Detail::Alloca { align, .. } => align.bytes(),
        _ => of_copy().unwrap_or(1),
    }
}

/// Whether the target says more than the source of how an argument is accessed as a whole.
fn claims_more_arguments(views: [View; 2]) -> bool {
    (0..views[0].arguments().len()).any(|index| {
        let [source, target] = views
            .map(|view| ParameterPromises::new(&[view.cx.attrs(view.own_attrs().param(index))]));
        let kinds = [AttrKind::DeadOnReturn, AttrKind::DeadOnUnwind];
        target.is_noalias && !source.is_noalias
            || kinds.into_iter().any(|kind| target.has(kind) && !source.has(kind))
    })
}

/// The source's object can lie where its partner does.
fn pair_objects(flows: &[Flow; 2]) -> [FxHashMap<Value, Value>; 2] {
    let ([source, target], mut partners) = (flows, [FxHashMap::default(), FxHashMap::default()]);
    for strictness in [2, 1, 0] {
        for &theirs in &target.locals.objects {
            let fits = |ours: &&Value| {
                let sides = [(source, **ours), (target, theirs)];
                let [a, b] = sides.map(|(flow, x)| (flow.view.name(x), flow.view.users(x).count()));
                let [own, other] = sides.map(|(flow, x)| align_of(flow.view, x));
                let [size, other_size] = sides.map(|(flow, x)| size_of(flow.view, x).ok_or(x));
                let is_likely = [true, a.1 == b.1, a.0.is_some() && a.0 == b.0][strictness];
                size == other_size && own <= other && is_likely && !partners[0].contains_key(*ours)
            };
            let is_early =
                strictness == 1 && source.locals.objects.len() == target.locals.objects.len();
            if !partners[1].contains_key(&theirs)
                && !is_early
                && let Some(&ours) = source.locals.objects.iter().find(fits)
            {
                partners[0].insert(ours, theirs);
                partners[1].insert(theirs, ours);
            }
        }
    }
    partners
}

impl<'a> Pair<'a> {
    /// `None` if a proof by segments would miss something that the functions do.
    pub fn new(views: [View<'a>; 2], means: Means) -> Option<Pair<'a>> {
        if !views.into_iter().all(is_divisible) || claims_more_arguments(views) {
            return None;
        }
        // The promise speaks of accesses on different trips, which no segment sees together.
        if parallel_loops(views[1]) > 0 {
            return None;
        }
        let flows = views.map(Flow::new);
        let is_regular = |flow: &Flow| {
            let mut headers = flow.loops.innermost_first().map(|id| flow.loops.header(id));
            !flow.loops.is_irreducible()
                && !flow.order.is_too_deep
                && !headers.any(|header| flow.view.is_exception_pad(header))
        };
        // An expansion marks the objects that mean more in the target than the same in the source.
        let is_marked = |&x: &Value| views[1].attachment(x, MetadataKind::ANNOTATION).is_some();
        if !flows.iter().all(is_regular) || flows[1].locals.objects.iter().any(is_marked) {
            return None;
        }
        let may_free = views.into_iter().any(|view| {
            let is_ordered = |inst| view.access(inst).is_some_and(|access| !access.is_simple());
            view.all_insts().any(|inst| view.op(inst).has_callee() || is_ordered(inst))
        });
        let partners = pair_objects(&flows);
        let numbering = Numbering::new(views.map(|view| view.cx));
        let needs_lockstep = means == Means::Lockstep || gaps::needs_lockstep(&flows);
        let crossings = RefCell::default();
        let may_tear_sets = gaps::may_tear_sets(&flows);
        Some(Pair {
            flows,
            numbering,
            partners,
            may_free,
            needs_lockstep,
            may_tear_sets,
            crossings,
        })
    }

    pub fn views(&self) -> [View<'a>; 2] {
        self.flows.each_ref().map(|flow| flow.view)
    }

    pub fn flow(&self, variable: Variable) -> &Flow<'a> {
        &self.flows[variable.side()]
    }

    pub fn entry(&self) -> Place {
        self.views().map(|view| view.entry())
    }

    pub fn ty(&self, variable: Variable) -> Type {
        self.flow(variable).ty(variable.value)
    }

    /// A number that is equal for variables of one type.
    pub fn type_number(&self, variable: Variable) -> usize {
        self.numbering.number(variable.role, Item::Type(self.ty(variable)))
    }

    /// The other function's name for an argument or a stack object, if it has it too.
    pub fn counterpart(&self, side: usize, origin: Value) -> Option<Value> {
        let is_object = self.flows[side].locals.objects.contains(&origin);
        if is_object { self.partners[side].get(&origin).copied() } else { Some(origin) }
    }

    /// Whether each stack object of the target is alive from the start if its partner is.
    pub fn objects_start_alike(&self) -> bool {
        let [source, target] = self.views();
        self.partners[0].iter().all(|(&ours, &theirs)| {
            locals::starts_dead(source, ours) || !locals::starts_dead(target, theirs)
        })
    }

    fn guesses_at(&self, cuts: &Cuts, side: usize, block: Block) -> bool {
        cuts.effort(&self.flows[side], side, block) > Effort::Plain
    }

    pub fn is_guessing(&self, cuts: &Cuts, place: Place) -> bool {
        self.guesses_at(cuts, 0, place[0]) || self.guesses_at(cuts, 1, place[1])
    }

    pub fn crossing(&self, cuts: &Cuts, side: usize, block: Block) -> Rc<Crossing> {
        let (flow, is_guessing) = (&self.flows[side], self.guesses_at(cuts, side, block));
        let make = || {
            let (conditions, live) = (flow.conditions(block), flow.live(block));
            let counters = if is_guessing { guesses::counters(flow, block) } else { Vec::new() };
            let has_cells = is_guessing && side == 0;
            let cells = if has_cells { guesses::cells(flow, block) } else { Vec::new() };
            let mut values: Vec<Value> = counters.iter().flat_map(Counter::values).collect();
            let surveyed = values.iter().copied().chain(cells.iter().map(|cell| cell.pointer));
            let [_, recomputed] = flow.ingredients(surveyed.clone(), |_| false);
            let tested = conditions.iter().map(|condition| condition[0]);
            let wanted = live.iter().copied().chain(surveyed).chain(tested);
            let [mut carried, _] = flow.ingredients(wanted, |_| false);
            values.extend(carried.iter().flat_map(|&root| guesses::permanent_values(flow, root)));
            // Guesses need to see how a value is computed, so there it is only worked out again.
            carried.extend(live.iter().filter(|&&x| !is_guessing && flow.is_recomputable(x)));
            let survey = Survey { recomputed, values, cells };
            Rc::new(Crossing { carried, conditions, counters, survey })
        };
        self.crossings.borrow_mut().entry((side, block, is_guessing)).or_insert_with(make).clone()
    }

    /// The relation in which all variables of one type have one value, and that is well defined.
    pub fn strongest_relation(&self, cuts: &Cuts, place: Place) -> Relation {
        let members = [Role::Target, Role::Source].into_iter().flat_map(|role| {
            let carried = self.crossing(cuts, role as usize, place[role as usize]).carried.clone();
            carried.into_iter().map(move |value| Variable { role, value })
        });
        let class = Class { members: members.collect(), definedness: Definedness::Defined };
        let mut relation = Relation { classes: vec![class], ..Relation::default() };
        relation.split(|variable| self.type_number(variable));
        relation
    }

    /// The variables that matter at `place`, and of which `relation` says nothing that the other
    /// function shares. What a pure instruction is computed from matters in its place.
    pub fn loose_variables(&self, place: Place, relation: &Relation) -> Vec<Variable> {
        let is_tied =
            |class: &&Class| class.has_both_roles() || relation.is_given_by_formulas(class);
        let tied: FxHashSet<&Variable> =
            relation.classes.iter().filter(is_tied).flat_map(|class| &class.members).collect();
        let loose = Role::BOTH.into_iter().flat_map(|role| {
            let (flow, variable) =
                (&self.flows[role as usize], move |value| Variable { role, value });
            let live =
                flow.live(place[role as usize]).iter().copied().filter(|&x| flow.is_useful(x));
            let [roots, _] = flow.ingredients(live, |value| tied.contains(&variable(value)));
            roots.into_iter().map(variable).filter(|root| !tied.contains(root))
        });
        loose.collect()
    }
}
