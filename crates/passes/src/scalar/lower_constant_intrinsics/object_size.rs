//! The final answer of `llvm.objectsize`: a bound on the bytes from a pointer to its object's end.

use theriac_analysis::{object_size, strip_constant_offsets};
use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{Attr, AttrKind, Detail, Editor, Type, Value, View};

/// How many pointers one search may look at.
const BUDGET: u32 = 32;

#[doc(alias = "lowerObjectSizeCall")]
pub(super) fn lower(editor: &mut Editor, call: Value) -> Value {
    let (cx, ty) = (editor.cx, editor.ty(call));
    let [pointer, min, null_is_unknown, dynamic] = [0, 1, 2, 3].map(|at| editor.operand(call, at));
    let mut search = Search {
        view: editor.view(),
        wants_minimum: min == Value::TRUE,
        null_is_unknown: null_is_unknown == Value::TRUE,
        budget: BUDGET,
    };
    let width = ty.int_width().expect("a size is an integer");
    let fits = |bytes: &u64| bytes.checked_shr(width).unwrap_or(0) == 0;
    let known = search.bytes_left(pointer, 0).filter(fits);
    (known.map(|bytes| cx.int(ty, &ApInt::from_u64(width, bytes))))
        .or_else(|| (dynamic == Value::TRUE).then(|| compute_at_run_time(editor, call))?)
        .unwrap_or_else(|| cx.small_int(ty, if min == Value::TRUE { 0 } else { -1 }))
}

struct Search<'a> {
    view: View<'a>,
    wants_minimum: bool,
    null_is_unknown: bool,
    budget: u32,
}

impl Search<'_> {
    /// Returns the bound for the address `offset` bytes after `pointer`.
    fn bytes_left(&mut self, pointer: Value, offset: i64) -> Option<u64> {
        self.budget = self.budget.checked_sub(1)?;
        let view = self.view;
        let (object, step) = strip_constant_offsets(view, pointer);
        let offset = offset.checked_add(step)?;
        let choices = match view.op(object) {
            Op::Select => &view.operands(object)[1..],
            Op::Phi => view.operands(object),
            _ if view.cx.is_zero(object) => {
                return (!self.null_is_unknown && !view.null_is_valid(view.ty(object)))
                    .then_some(0);
            }
            _ => {
                let size = object_size(view, object)?;
                return Some(u64::try_from(offset).map_or(0, |offset| size.saturating_sub(offset)));
            }
        };
        let pick = if self.wants_minimum { u64::min } else { u64::max };
        let mut bounds = choices.iter().map(|&choice| self.bytes_left(choice, offset));
        let first = bounds.next()??;
        bounds.try_fold(first, |bound, other| Some(pick(bound, other?)))
    }
}

/// Returns the two numbers whose product is the size of an allocation.
fn size_factors(view: View, object: Value, ty: Type) -> Option<[Value; 2]> {
    let number = |value: u64| Some(view.cx.small_int(ty, i64::try_from(value).ok()?));
    if let Detail::Alloca { ty: element, .. } = view.detail(object) {
        return Some([view.operand(object, 0), number(view.cx.alloc_size(element)?)?]);
    }
    if let Some(size) = object_size(view, object) {
        return Some([number(size)?, number(1)?]);
    }
    let &Attr::Int(_, positions) = view.call_attr(object, AttrKind::AllocSize)? else {
        return None;
    };
    let argument = |index: u32| match index {
        u32::MAX => number(1),
        _ => view.call_arguments(object).get(index as usize).copied(),
    };
    Some([argument((positions >> 32) as u32)?, argument(positions as u32)?])
}

/// Builds `size - offset`, or 0 outside the object, for a pointer into one known allocation.
fn compute_at_run_time(editor: &mut Editor, call: Value) -> Option<Value> {
    let (cx, ty, mut object) = (editor.cx, editor.ty(call), editor.operand(call, 0));
    if ty != cx.index_type(editor.ty(object)) {
        return None;
    }
    let mut steps = Vec::new();
    while let Detail::Gep(source) = editor.detail(object) {
        steps.push(cx.gep_offsets(source, &editor.operands(object)[1..])?);
        object = Some(editor.operand(object, 0)).filter(|_| steps.len() < BUDGET as usize)?;
    }
    let factors = size_factors(editor.view(), object, ty)?;
    let mut build = editor.before(call);
    // A poison size or index must not make the answer poison.
    let mut operand = |value: Value, extension| {
        let value = if value.is_local() { build.freeze(value) } else { value };
        build.resize(extension, value, ty)
    };
    let [count, unit] = factors.map(|factor| operand(factor, Op::ZExt));
    let variables = steps.iter().flat_map(|step| &step.variable);
    let scaled: Vec<(Value, i64)> =
        variables.map(|&(index, scale)| (operand(index, Op::SExt), scale as i64)).collect();
    let size = build.binary(Op::Mul, Flags::NONE, count, unit);
    let constant = steps.iter().fold(0i64, |sum, step| sum.wrapping_add(step.constant));
    let offset = scaled.into_iter().fold(cx.small_int(ty, constant), |sum, (index, scale)| {
        let bytes = build.binary(Op::Mul, Flags::NONE, index, cx.small_int(ty, scale));
        build.binary(Op::Add, Flags::NONE, bytes, sum)
    });
    let left = build.binary(Op::Sub, Flags::NONE, size, offset);
    let is_outside = build.icmp(IntPredicate::Ult, size, offset);
    Some(build.select(is_outside, cx.zero(ty), left))
}
