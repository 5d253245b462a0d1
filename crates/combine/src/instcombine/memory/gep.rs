//! Puts `getelementptr` in LLVM's canonical form: it has one index of the index type, and a
//! constant offset counts bytes.

use smallvec::SmallVec;
use theriac_analysis::{Definition, constant_offset, object_size, strip_inbounds_offsets};
use theriac_base::{ApInt, Flags, Op};
use theriac_ir::{Context, Detail, Editor, Type, Value, View};

use crate::instcombine::Combiner;

/// How many GEPs with variable indices may lie between two constant ones that are merged.
const MAX_BETWEEN: usize = 8;

/// A `getelementptr` with one index.
#[derive(Clone, Copy)]
pub(crate) struct SimpleGep {
    pub base: Value,
    pub source: Type,
    pub index: Value,
    pub flags: Flags,
}

impl SimpleGep {
    pub fn of(view: View, value: Value) -> Option<SimpleGep> {
        let Definition { detail: Detail::Gep(source), operands: &[base, index], flags, .. } =
            Definition::of(view, value)
        else {
            return None;
        };
        let has_own_types =
            view.ty(base) == view.ty(value) && view.ty(index) == view.cx.index_type(view.ty(base));
        has_own_types.then_some(SimpleGep { base, source, index, flags })
    }

    fn bytes(self, cx: &Context) -> Option<ApInt> {
        cx.splat_int(self.index).filter(|_| self.source == Type::I8)
    }
}

/// The flags of one GEP that replaces two.
fn flags_of_sum(first: Flags, second: Flags) -> Flags {
    let shared = first & second;
    // Two offsets that each keep the address from wrapping may still overflow together.
    if shared.contains(Flags::INBOUNDS) { shared } else { shared - Flags::NUSW }
}

impl Combiner<'_, '_> {
    pub(crate) fn gep(
        &mut self,
        source: Type,
        flags: Flags,
        base: Value,
        indices: &[Value],
    ) -> Value {
        self.editor.before(self.current).gep(source, flags, base, indices)
    }

    fn retype_gep(&mut self, inst: Value, source: Type, operands: &[Value]) -> Option<Value> {
        retype(self.editor, inst, source, operands);
        Some(inst)
    }
}

fn retype(editor: &mut Editor, inst: Value, source: Type, operands: &[Value]) {
    editor.set_detail(inst, Detail::Gep(source));
    editor.set_operands(inst, operands);
}

/// Puts the indices in their canonical shape, one change at a time.
pub(crate) fn canonicalize(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let Detail::Gep(source) = view.detail(inst) else { return None };
    let ty = view.ty(inst);
    let index_type = cx.index_type(cx.scalar_type(ty));
    if let &[_, index] = view.operands(inst)
        && view.ty(index) == index_type
        && (source == Type::I8 || index.is_local())
    {
        return None;
    }
    let operands = SmallVec::<[Value; 4]>::from_slice(view.operands(inst));
    let (base, indices) = (operands[0], &operands[1..]);
    if let Some(offset) = constant_offset(cx, Definition::of(view, inst))
        .filter(|_| index_type.int_width() <= Some(64))
    {
        let operands = [base, cx.small_int(index_type, offset)];
        // These may now be simplified, to the base or to a constant.
        if cx.is_zero(operands[1]) || base.is_constant() {
            return c.retype_gep(inst, Type::I8, &operands);
        }
        c.editor.canonicalize(inst, |editor| retype(editor, inst, Type::I8, &operands));
        c.canonicalized = Some(inst);
        return Some(inst);
    }
    // The type that each index leads to.
    let mut types: SmallVec<[Type; 4]> = smallvec::smallvec![source];
    for &index in indices.get(1..)? {
        let field = cx.splat_value(index).and_then(|lane| cx.unsigned_value(lane));
        types.push(cx.element_type(types[types.len() - 1], field.unwrap_or(0))?);
    }
    for (position, &index) in indices.iter().enumerate() {
        let wanted = cx.with_scalar(c.ty(index), index_type);
        if c.ty(index) != wanted && (position == 0 || !types[position - 1].is_struct()) {
            let resized = if cx.scalar_width(wanted) < cx.scalar_width(c.ty(index)) {
                c.op(Op::Trunc, wanted, arithmetic_flags(c.editor.flags(inst)), &[index])
            } else {
                c.resize(Op::SExt, index, wanted)
            };
            return c.set_operand(inst, position + 1, resized);
        }
    }
    if ty.is_vector() || types[..types.len() - 1].iter().any(|ty| ty.is_vector()) {
        return None;
    }
    match *indices {
        [_] => None,
        [ref rest @ .., last] if cx.is_zero(last) => {
            c.retype_gep(inst, source, &operands[..=rest.len()])
        }
        [first, ref rest @ ..] if cx.is_zero(first) && source.is_array() => {
            c.retype_gep(inst, types[1], &[&[base], rest].concat())
        }
        _ => {
            let count = 1 + indices.iter().position(|&index| !cx.is_zero(index))?;
            let rest = indices.get(count..).filter(|rest| !rest.is_empty())?;
            let front = c.gep(source, c.editor.flags(inst), base, &indices[..count]);
            c.retype_gep(inst, types[count - 1], &[&[front, cx.zero(index_type)], rest].concat())
        }
    }
}

/// `gep (gep p, a), b -> gep p, a + b`, where the sum simplifies. Two constant offsets also merge
/// across variable ones.
pub(crate) fn merge(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let base = Some(view.operand(inst, 0)).filter(|&base| view.op(base) == Op::GetElementPtr)?;
    let (outer, mut inner) = (SimpleGep::of(view, inst)?, SimpleGep::of(view, base)?);
    let Some(offset) = outer.bytes(cx) else {
        let sum = (inner.source == outer.source)
            .then(|| c.simplifier().binary(Op::Add, inner.index, outer.index))??;
        let flags = flags_of_sum(inner.flags, outer.flags);
        return Some(c.gep(outer.source, flags, inner.base, &[sum]));
    };
    let (mut between, mut link) = (SmallVec::<[SimpleGep; 4]>::new(), outer.base);
    while inner.bytes(cx).is_none() {
        if between.len() == MAX_BETWEEN || !view.has_one_use(link) {
            return None;
        }
        between.push(inner);
        link = inner.base;
        inner = SimpleGep::of(view, link).filter(|_| view.has_one_use(link))?;
    }
    let shared = between.iter().fold(inner.flags, |shared, step| shared & step.flags);
    let flags = flags_of_sum(shared, outer.flags);
    // GEPs keep their flags in another order only if no offset is negative.
    let flags = flags.when(between.is_empty() || flags.contains(Flags::NUW));
    let sum = cx.int(view.ty(outer.index), &(inner.bytes(cx)? + offset));
    let base = between
        .iter()
        .rev()
        .fold(inner.base, |base, step| c.gep(step.source, flags, base, &[step.index]));
    Some(c.gep(Type::I8, flags, base, &[sum]))
}

/// Moves arithmetic on the index into the `getelementptr`.
pub(crate) fn absorb_index(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    view.operands(inst).get(1).filter(|&&index| view.op(index).is_pure())?;
    let SimpleGep { base, source, index, flags } = SimpleGep::of(view, inst)?;
    let (ty, stride) = (view.ty(index), cx.alloc_size(source)?);
    let (op, index_flags) = (view.op(index), view.flags(index));
    let constant = view.operands(index).get(1).and_then(|&operand| cx.splat_int(operand)?.to_u64());
    match (op, view.operands(index)) {
        (Op::AShr | Op::LShr | Op::SDiv | Op::UDiv, &[bytes, _])
            if index_flags.contains(Flags::EXACT) =>
        {
            let divisor = if op.is_shift() {
                1u64.checked_shl(u32::try_from(constant?).ok()?)?
            } else {
                constant?
            };
            let flags = if matches!(op, Op::AShr | Op::SDiv) { flags - Flags::NUW } else { flags };
            (divisor == stride).then(|| c.gep(Type::I8, flags, base, &[bytes]))
        }
        _ if !view.has_one_use(index) => None,
        (Op::Mul | Op::Shl, &[_, factor]) if source != Type::I8 && factor.is_constant() => {
            let bytes =
                c.binary(Op::Mul, arithmetic_flags(flags), index, cx.small_int(ty, stride as i64));
            c.retype_gep(inst, Type::I8, &[base, bytes])
        }
        (Op::Add | Op::Or, &[first, second]) if op == Op::Add || !index_flags.is_empty() => {
            let q = c.query();
            let both_go_forwards = flags.contains(Flags::NUW)
                && index_flags.intersects(Flags::NUW | Flags::DISJOINT)
                || flags.contains(Flags::NUSW)
                    && index_flags.contains(Flags::NSW)
                    && q.is_non_negative(second)
                    && q.is_non_negative(first);
            let flags = flags.when(both_go_forwards);
            let front = c.gep(source, flags, base, &[first]);
            Some(c.gep(source, flags, front, &[second]))
        }
        (Op::SExt | Op::ZExt, &[sum]) if op == Op::SExt || !index_flags.is_empty() => {
            let is_exact = view.op(sum) == Op::Add && view.flags(sum).contains(Flags::NSW)
                || view.flags(sum).contains(Flags::DISJOINT);
            let &[first, second] = view.operands(sum) else { return None };
            cx.splat_int(second).filter(|_| is_exact)?;
            let [first, second] = [first, second].map(|part| c.resize(Op::SExt, part, ty));
            let front = c.gep(source, Flags::NONE, base, &[first]);
            Some(c.gep(source, Flags::NONE, front, &[second]))
        }
        _ => None,
    }
}

pub(crate) fn infer_flags(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, had) = (c.view(), c.editor.flags(inst));
    if had == Flags::GEP {
        return None;
    }
    let step = SimpleGep::of(view, inst)?;
    let is_inside = || {
        let (object, start) = strip_inbounds_offsets(view, step.base);
        let size = object_size(view, object).filter(|_| !view.op(object).has_callee())?;
        let end = start.checked_add(step.bytes(c.cx)?.to_i64()?)?;
        Some(start >= 0 && u64::try_from(end).ok()? <= size)
    };
    let mut flags = had;
    if !had.contains(Flags::INBOUNDS) && is_inside() == Some(true) {
        flags |= Flags::INBOUNDS | Flags::NUSW;
    }
    if flags.contains(Flags::NUSW)
        && !had.contains(Flags::NUW)
        && c.query().is_non_negative(step.index)
    {
        flags |= Flags::NUW;
    }
    // Otherwise the new flags may be the first sign that the address is not null.
    match had.contains(Flags::INBOUNDS) && !view.null_is_valid(view.ty(inst)) {
        true => c.editor.canonicalize(inst, |editor| editor.set_flags(inst, flags)),
        false => c.editor.set_flags(inst, flags),
    }
    (flags != had).then_some(inst)
}

/// The flags of the arithmetic that computes the offset of a `getelementptr` with these flags.
pub(crate) fn arithmetic_flags(gep: Flags) -> Flags {
    Flags::NSW.when(gep.contains(Flags::NUSW)) | gep & Flags::NUW
}

/// `select c, (gep p, a), (gep p, b) -> gep p, (select c, a, b)`. The GEPs may differ in their base
/// instead, and an arm may be the base itself.
pub(crate) fn after_select(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let [_, if_true, if_false] =
        view.matches(inst, Op::Select).filter(|_| view.ty(inst).is_pointer())?;
    let step = |arm| SimpleGep::of(view, arm).filter(|_| view.has_one_use(arm));
    let as_zero_offset =
        |step: SimpleGep| SimpleGep { index: cx.zero(view.ty(step.index)), ..step };
    let (first, second) = match (step(if_true), step(if_false)) {
        (Some(first), _) if first.base == if_false => (first, as_zero_offset(first)),
        (_, Some(second)) if second.base == if_true => (as_zero_offset(second), second),
        (first, second) => (first?, second?),
    };
    let is_on_stack = |step: SimpleGep| view.op(step.base) == Op::Alloca;
    if first.source != second.source
        || first.base != second.base
            && (first.index != second.index || is_on_stack(first) && is_on_stack(second))
    {
        return None;
    }
    let (base, index) = (
        c.select_like(inst, first.base, second.base),
        c.select_like(inst, first.index, second.index),
    );
    Some(c.gep(first.source, first.flags & second.flags, base, &[index]))
}

/// `p + (q - p) -> q`, where the users need only the address and not the provenance.
pub(crate) fn only_address_matters(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let addresses = view.matches(*view.operands(inst).get(1)?, Op::Sub)?;
    let step = SimpleGep::of(view, inst).filter(|step| step.source == Type::I8)?;
    let [end, start] = addresses.map(|address| view.matches(address, Op::PtrToInt));
    let ([end], is_whole) = (end?, cx.index_type(ty) == cx.int_pointer_type(ty));
    let reads_address =
        |(count, user)| count < MAX_BETWEEN && matches!(view.op(user), Op::ICmp | Op::PtrToInt);
    (is_whole
        && start? == [step.base]
        && view.ty(end) == ty
        && view.users(inst).enumerate().all(reads_address))
    .then_some(end)
}
