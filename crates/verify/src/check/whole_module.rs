//! What a refutation is worth if the target was made with the whole module in view.
//!
//! A run takes a function to be called with anything, and a variable to hold anything. For those
//! that no other module can reach, only the module's own functions decide that.

use rustc_hash::FxHashSet;
use theriac_base::Op;
use theriac_interp::{Byte, ObjectId, Pointer};
use theriac_ir::{Context, GlobalId, Module, Value, View};

use super::is_quick_to_run;
use crate::model::{find_global, global_name};
use crate::same::Comparer;
use crate::{Counterexample, Side, Stop, Trial, interface, scalable};

/// Steps of the interpreter for each search here.
const STEPS: u64 = 5_000;
/// How many local callees are compared with their counterparts.
const MAX_CALLEES: usize = 64;

/// How a module uses its globals.
#[derive(Default)]
struct Uses {
    /// Those with a use that is neither a direct call, nor a direct load or store.
    address_taken: FxHashSet<GlobalId>,
    /// Those that another function calls.
    called: FxHashSet<GlobalId>,
}

impl Uses {
    fn of(module: &Module) -> Uses {
        let (cx, mut uses) = (&module.context, Uses::default());
        let mut others: Vec<Value> = cx.global_ids().flat_map(|id| cx.constants_of(id)).collect();
        for function in &module.functions {
            for inst in function.all_insts() {
                let operands = function.operands(inst);
                let direct = match function.op(inst) {
                    Op::Load => Some(0),
                    Op::Store => Some(1),
                    op => op.has_callee().then(|| operands.len() - 1),
                };
                let is_other = |&(index, operand): &(usize, &Value)| {
                    operand.is_constant()
                        && (direct != Some(index) || operand.as_global().is_none())
                };
                others.extend(operands.iter().enumerate().filter(is_other).map(|entry| *entry.1));
                let callee = function.callee(inst).and_then(Value::as_global);
                uses.called.extend(callee.filter(|&id| id != function.id()));
            }
        }
        uses.address_taken.extend(cx.globals_in(others));
        uses
    }

    /// Whether all that is done with a global can be read from the module.
    fn is_closed(&self, cx: &Context, id: GlobalId) -> bool {
        cx.global(id).linkage.is_local() && !self.address_taken.contains(&id)
    }
}

/// Gives a counterexample that does not rest on what the rest of the module may rule out.
pub(super) fn review(
    trial: &Trial,
    found: Box<Counterexample>,
) -> Result<Box<Counterexample>, Stop> {
    let (uses, cx) = (Uses::of(trial.source.module), &trial.source.module.context);
    if is_seen_only_by_callers(trial, &uses) {
        return Err(Stop::Unknown(format!(
            "it differs ({}), but only its own module calls it, and those calls may never show that",
            found.mismatch.message()
        )));
    }
    let is_tracked = |id| {
        let variable = cx.global(id).as_variable();
        uses.is_closed(cx, id)
            && variable.is_some_and(|x| !x.is_constant && !x.externally_initialized)
    };
    let Some((_, doubted)) = met(&found)
        .find(|&(object, id)| is_tracked(id) && !is_as_initialized(cx, &found, object, id))
    else {
        return Ok(found);
    };
    let tracked = cx.global_ids().filter(|&id| is_tracked(id));
    let contents = tracked.filter_map(|id| Some((id, initial_bytes(cx, id)?))).collect();
    let is_known = |(_, id)| !is_tracked(id) || initial_bytes(cx, id).is_some();
    let views = [trial.source.view(), trial.target.view()];
    let other = Trial { vscale: found.vscale, ..*trial }.search_with_contents(STEPS, contents);
    let other = other.filter(|other| {
        met(other).all(is_known) && interface::whole_module_change(views, other).is_none()
    });
    other.map(Box::new).ok_or_else(|| {
        let name = String::from_utf8_lossy(&global_name(cx, doubted)).into_owned();
        Stop::Unknown(format!("it differs for a value of @{name} that its module may never store"))
    })
}

/// A fault of a local function is [not held against it](review), so it is looked for in the runs
/// of its callers, even of those that are proven.
pub(super) fn fault_of_callee(trial: &Trial) -> Option<Box<Counterexample>> {
    let sides = [trial.source, trial.target];
    (calls_changed_function(sides) && sides.into_iter().all(is_quick_to_run)).then_some(())?;
    let vscale = *scalable::scales(sides.map(Side::view)).values.first()?;
    Trial { vscale, ..*trial }.search(STEPS, 0).map(Box::new)
}

/// A local function that nothing calls is taken to be there for checking, unless it was emptied.
fn is_seen_only_by_callers(trial: &Trial, uses: &Uses) -> bool {
    let [source, target] = [trial.source.view(), trial.target.view()];
    if ![source, target].iter().all(|view| view.global().linkage.is_local()) {
        return false;
    }
    let is_emptied = target.all_insts().all(|inst| target.op(inst) == Op::Unreachable);
    if uses.is_closed(source.cx, source.id()) {
        return is_emptied || uses.called.contains(&source.id());
    }
    // An earlier pass may have removed whatever took its address.
    Uses::of(trial.target.module).is_closed(target.cx, target.id())
}

/// The globals that the source's run has met, each with its object.
fn met(found: &Counterexample) -> impl Iterator<Item = (ObjectId, GlobalId)> {
    found.source.memory.objects().filter_map(|(id, object)| Some((id, object.global?)))
}

/// The bytes of a scalar initializer, or none at all if they are zero.
fn initial_bytes(cx: &Context, id: GlobalId) -> Option<Vec<u8>> {
    let initializer = cx.global(id).as_variable()?.initializer?;
    if cx.is_zero(initializer) {
        return Some(Vec::new());
    }
    let bits = cx.int_value(initializer).or_else(|| cx.float_bits(initializer).cloned())?;
    let mut bytes = bits.to_le_bytes().to_vec();
    if cx.layout().big_endian {
        bytes.reverse();
    }
    Some(bytes)
}

/// Whether the example has a variable start with its initializer, out of reach of other code.
fn is_as_initialized(cx: &Context, found: &Counterexample, object: ObjectId, id: GlobalId) -> bool {
    let bytes = initial_bytes(cx, id);
    let initial = |offset| Some(Byte::Bits(*bytes.as_ref()?.get(offset as usize).unwrap_or(&0)));
    let mut read = found.initial_bytes.iter().filter(|read| ObjectId::Outer(read.0) == object);
    let mut passed =
        found.arguments.iter().filter_map(|x| x.as_pointer().and_then(Pointer::object));
    read.all(|(_, offset, byte)| initial(*offset).as_ref() == Some(byte))
        && passed.all(|other| other != object)
        && found.source.memory.object(object).is_some_and(|x| x.clobbered.is_none())
}

/// Whether the source reaches, through local functions, one that the target's module has changed.
fn calls_changed_function([source, target]: [Side; 2]) -> bool {
    let contexts = [&source.module.context, &target.module.context];
    let mut comparer = Comparer::by_name(contexts);
    let (mut reached, mut next) = (vec![source.function], 0);
    while let Some(&caller) = reached.get(next) {
        let callees = caller.all_insts().filter_map(|inst| caller.callee(inst)?.as_global());
        let local = callees.filter(|&id| contexts[0].global(id).linkage.is_local());
        for callee in local.filter_map(|id| source.module.body(id)) {
            if reached.len() > MAX_CALLEES || reached.iter().any(|x| x.id() == callee.id()) {
                continue;
            }
            let other = find_global(contexts[1], &global_name(contexts[0], callee.id()));
            let is_same = |other| {
                comparer
                    .same_functions([View::new(contexts[0], callee), View::new(contexts[1], other)])
            };
            if !other.and_then(|id| target.module.body(id)).is_some_and(is_same) {
                return true;
            }
            reached.push(callee);
        }
        next += 1;
    }
    false
}
