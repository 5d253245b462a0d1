//! What holds for every value that a function returns.

use theriac_analysis::{Query, is_noalias_call, may_be_captured};
use theriac_base::Op;
use theriac_ir::{Attr, AttrKind, Value, View};

/// A result that may come from more places than this is not looked into.
const MAX_SOURCES: usize = 32;

/// Each `ret` of a value, with that value.
fn returns(view: View) -> impl Iterator<Item = (Value, Value)> + Clone {
    let terminators = view.function.blocks().map(move |block| view.terminator(block));
    terminators.filter_map(move |ret| view.matches(ret, Op::Ret).map(|[value]| (ret, value)))
}

pub(super) fn attributes(view: View) -> Vec<Attr> {
    use AttrKind::*;
    if returns(view).next().is_none() {
        return Vec::new();
    }
    let (old, is_pointer) =
        (view.cx.attrs(view.own_attrs().result), view.result_type().is_pointer());
    let all = |holds: fn(Query, Value) -> bool| {
        returns(view).all(|(ret, value)| holds(Query::new(view).at(ret), value))
    };
    let is_non_null = is_pointer && all(|query, value| query.is_non_zero(value));
    // These attributes turn a well-defined value into poison. MemorySanitizer checks `noundef`
    // results, and needs the declarations in other modules to agree.
    let may_add_poison = old.has(NonNull) && !is_non_null
        || [Align, NoFPClass, Range].iter().any(|&kind| old.has(kind));
    let is_well_defined = !may_add_poison
        && !view.function_has(SanitizeMemory)
        && all(|query, value| query.is_well_defined(value));
    let flags = [
        (NonNull, is_non_null),
        (NoUndef, is_well_defined),
        (NoAlias, is_pointer && returns_fresh_memory(view)),
    ];
    flags.into_iter().filter(|flag| flag.1).map(|flag| Attr::Flag(flag.0)).collect()
}

/// Whether each result is null, or a new allocation that escapes in no other way.
#[doc(alias = "isFunctionMallocLike")]
fn returns_fresh_memory(view: View) -> bool {
    let mut sources: Vec<Value> = returns(view).map(|each| each.1).take(MAX_SOURCES + 1).collect();
    let mut next = 0;
    while let Some(&source) = sources.get(next).filter(|_| sources.len() <= MAX_SOURCES) {
        next += 1;
        let operands = match view.op(source) {
            Op::Phi => view.operands(source),
            Op::Select => &view.operands(source)[1..],
            _ if view.cx.is_zero(source) && !view.null_is_valid(view.ty(source)) => &[],
            _ if is_noalias_call(view, source) && !may_be_captured(view, source) => &[],
            _ => return false,
        };
        for &operand in operands {
            let is_new = sources.len() <= MAX_SOURCES && !sources.contains(&operand);
            sources.extend(is_new.then_some(operand));
        }
    }
    next == sources.len()
}

/// The parameter that the function always returns, unless one is marked already.
pub(super) fn returned_parameter(view: View) -> Option<usize> {
    use AttrKind::*;
    let first = returns(view).next()?.1;
    let attrs = view.argument_attrs(first)?;
    // The function sees such a parameter as a copy, or in a register that its result does not use.
    let is_plain =
        ![ByVal, InAlloca, Preallocated, StructRet, SwiftError].iter().any(|&kind| attrs.has(kind));
    let is_marked = view.own_attrs().params.iter().any(|&set| view.cx.attrs(set).has(Returned));
    let result = view.cx.attrs(view.own_attrs().result);
    let is_extended_alike = [ZExt, SExt].iter().all(|&kind| attrs.has(kind) == result.has(kind));
    (is_plain && is_extended_alike && !is_marked && returns(view).all(|each| each.1 == first))
        .then(|| first.index())
}
