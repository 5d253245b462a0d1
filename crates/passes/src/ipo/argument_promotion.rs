//! `argpromotion`: where an internal function only loads a few values through a pointer argument,
//! its callers load and pass those values. What they pointed to can then often leave memory.

use super::mentions::{Mentions, view_of};
use super::signature::{Load, NewSignature, Param, change_signatures, may_change_signature};
use crate::PassContext;
use rayon::prelude::*;
use smallvec::SmallVec;
use theriac_analysis::{Query, strip_constant_offsets};
use theriac_base::{FloatKind, Op};
use theriac_ir::{AttrKind, Module, Type, Value, View};

/// The most values that one pointer may become.
const MAX_LOADS: usize = 2;
/// How many instructions at the start of a function are searched for loads that always run.
const MAX_LEADING: usize = 64;

/// The attributes that make a pointer more than an address to load from.
const SPECIAL: [AttrKind; 7] = {
    use AttrKind::*;
    [ByVal, ByRef, StructRet, Nest, SwiftError, SwiftSelf, SwiftAsync]
};

pub(crate) fn run(module: &mut Module, context: &mut PassContext) {
    let mentions = Mentions::new(module);
    let plan = |body| new_signature(module, &mentions, body);
    let signatures: Vec<_> = (0..module.functions.len()).into_par_iter().filter_map(plan).collect();
    let params = signatures.iter().flat_map(|new| &new.params);
    context.count("arguments promoted", params.filter(|p| matches!(p, Param::Loaded(_))).count());
    change_signatures(module, &mentions, &signatures);
}

fn new_signature(module: &Module, mentions: &Mentions, body: usize) -> Option<NewSignature> {
    let view = view_of(module, body);
    if view.cx.signature(view.global().value_type)?.variadic
        || !may_change_signature(module, mentions, view)
    {
        return None;
    }
    let is_quiet = |&inst: &Value| view.always_continues(inst) && !view.may_write_memory(inst);
    let leading: Vec<Value> =
        view.insts(view.entry()).take(MAX_LEADING).take_while(is_quiet).collect();
    let param =
        |pointer| promoted_loads(view, pointer, &leading).map_or(Param::Kept, Param::Loaded);
    let params: Vec<Param> = view.arguments().map(param).collect();
    let has_promoted = params.iter().any(|param| matches!(param, Param::Loaded(_)));
    has_promoted.then_some(NewSignature { body, params, keeps_result: true, keeps_varargs: true })
}

/// Returns the loads of an argument, if they are all of its uses and callers can make them. The
/// `leading` instructions run in every call, before anything is written.
fn promoted_loads(view: View, pointer: Value, leading: &[Value]) -> Option<Vec<Load>> {
    let attrs = view.argument_attrs(pointer)?;
    if !view.ty(pointer).is_pointer() || SPECIAL.iter().any(|&kind| attrs.has(kind)) {
        return None;
    }
    // Nothing is stored through the argument, so `noalias` means that nothing is stored at all.
    let is_unchanging =
        attrs.has(AttrKind::NoAlias) || !view.function_attrs().memory().overall().writes();
    let mut loads: Vec<(Load, bool)> = Vec::new();
    for (inst, offset) in loads_through(view, pointer)? {
        let (ty, access) = (view.ty(inst), view.access(inst)?);
        let is_leading = leading.contains(&inst);
        (access.is_simple() && is_passed_in_register(ty) && (is_leading || is_unchanging))
            .then_some(())?;
        let load = Load { offset, ty, align: access.align };
        match loads.iter().position(|(known, _)| known.offset == offset) {
            Some(index) if loads[index].0.ty != ty => return None,
            Some(index) if is_leading => loads[index] = (load, true),
            Some(_) => {}
            None if loads.len() == MAX_LOADS => return None,
            None => loads.push((load, is_leading)),
        }
    }
    let safe =
        |(load, always_runs)| if always_runs { Some(load) } else { speculate(view, pointer, load) };
    let mut loads: Vec<Load> = loads.into_iter().map(safe).collect::<Option<_>>()?;
    loads.sort_by_key(|load| load.offset);
    (!loads.is_empty()).then_some(loads)
}

/// Returns each load with its offset, or `None` if the pointer has another use.
fn loads_through(view: View, pointer: Value) -> Option<SmallVec<[(Value, i64); 4]>> {
    let (mut pending, mut loads) = (vec![pointer], SmallVec::new());
    while let Some(address) = pending.pop() {
        let (base, offset) = strip_constant_offsets(view, address);
        (base == pointer && view.ty(address).is_pointer()).then_some(())?;
        for user in view.users(address) {
            match view.op(user) {
                Op::Load => loads.push((user, offset)),
                Op::GetElementPtr => pending.push(user),
                _ => return None,
            }
        }
    }
    Some(loads)
}

/// How vectors and wide floats are passed depends on the features of both functions.
fn is_passed_in_register(ty: Type) -> bool {
    ty.is_pointer()
        || ty.int_width().is_some_and(|width| width <= 64)
        || matches!(ty.float_kind(), Some(FloatKind::Float | FloatKind::Double))
}

/// Returns the load as a caller can make it even when the function would not.
fn speculate(view: View, pointer: Value, load: Load) -> Option<Load> {
    let (attrs, offset) = (view.argument_attrs(pointer)?, u64::try_from(load.offset).ok()?);
    let end = offset.checked_add(view.cx.store_size(load.ty)?)?;
    let align = Query::new(view).known_alignment(pointer).at_offset(offset);
    (view.may_speculate_accesses() && end <= attrs.int(AttrKind::Dereferenceable)?)
        .then_some(Load { align, ..load })
}
