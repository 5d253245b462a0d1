//! Simplifies loads and stores, looking no further than one block or one diamond.

use theriac_analysis::{available_value, is_read_only_object, object_size, underlying_object};
use theriac_base::{Flags, Op};
use theriac_ir::{Access, Align, Block, Detail, MetadataKind, Position, Type, Value, View};

use crate::instcombine::Combiner;

const MAX_SCAN: usize = 8;
const MAX_FIELDS: u64 = 16;

/// Whether any access through this pointer is undefined.
#[inline(always)]
pub(crate) fn is_invalid_pointer(view: View, pointer: Value) -> bool {
    let base =
        if view.op(pointer) == Op::GetElementPtr { view.operand(pointer, 0) } else { pointer };
    view.cx.is_undef_or_poison(pointer)
        || view.cx.is_zero(base) && !view.null_is_valid(view.ty(base))
}

impl Combiner<'_, '_> {
    /// Replaces an instruction that has undefined behaviour by a store to poison. That stands for
    /// `unreachable`, since the control flow must stay as it is.
    pub(crate) fn mark_unreachable(&mut self, inst: Value) -> Option<Value> {
        let nowhere = self.cx.poison(Type::PTR);
        self.editor.before(inst).store(Value::TRUE, nowhere, Access::simple(Align::ONE));
        self.editor.erase_with_poison(inst);
        Some(inst)
    }

    /// Copies the metadata that describes the memory of an access, and not its value.
    fn copy_memory_metadata(&mut self, to: Value, from: Value, is_whole: bool) {
        use MetadataKind as K;
        self.editor.copy_attachments(to, from);
        self.editor.retain_attachments(to, |kind| match kind {
            K::ALIAS_SCOPE
            | K::NOALIAS
            | K::NONTEMPORAL
            | K::INVARIANT_LOAD
            | K::ACCESS_GROUP
            | K::PARALLEL_LOOP_ACCESS => true,
            K::TBAA | K::NOUNDEF | K::DI_ASSIGN_ID => is_whole,
            _ => false,
        });
    }
}

pub(crate) fn undefined_load(c: &mut Combiner, inst: Value) -> Option<Value> {
    let is_undefined = is_invalid_pointer(c.view(), c.editor.operand(inst, 0))
        && c.editor.access(inst)?.is_unordered();
    is_undefined.then(|| c.mark_unreachable(inst))?
}

/// Drops the part of an address that would make the access undefined: a null arm of a select, or
/// a variable offset into an object that the access covers whole.
#[inline]
pub(crate) fn only_valid_address(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, place) = (c.view(), usize::from(c.editor.op(inst) == Op::Store));
    let pointer = view.operand(inst, place);
    let step = view.matches::<2>(pointer, Op::GetElementPtr);
    let base = step.map_or(pointer, |[base, _]| base);
    let is_unordered = || view.access(inst).is_some_and(Access::is_unordered);
    if let Some([_, a, b]) = view.matches(base, Op::Select) {
        let arm = if c.cx.is_zero(b) { a } else { c.cx.is_zero(a).then_some(b)? };
        (is_unordered() && !view.null_is_valid(view.ty(base))).then_some(())?;
        if step.is_none() {
            return c.set_operand(inst, place, arm);
        }
        view.has_one_use(pointer).then(|| c.editor.set_operand(pointer, 0, arm))?;
        return Some(inst);
    }
    let is_object = base.as_global().is_some() || view.op(base) == Op::Alloca;
    step.filter(|[_, index]| is_object && index.is_local())?;
    let ty = view.ty(if place == 1 { view.operand(inst, 0) } else { inst });
    let size = object_size(view, base).filter(|&size| size > 0)?;
    (c.cx.store_size(ty)? == size && is_unordered()).then(|| c.set_operand(inst, place, base))?
}

/// Replaces a load by the value that an earlier load or store has for its address.
#[doc(alias = "FindAvailableLoadedValue")]
pub(crate) fn forward_to_load(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (ty, value) =
        (c.ty(inst), available_value(c.editor.view(), &mut c.scratch.aliases, inst, MAX_SCAN)?);
    if c.ty(value) == ty {
        if c.editor.op(value) == Op::Load {
            intersect_metadata(c, value, inst);
        }
        return Some(value);
    }
    if c.editor.op(value) == Op::Load {
        c.editor.drop_poison_generating(value);
    }
    let op = if c.ty(value).is_pointer() { Op::PtrToInt } else { Op::BitCast };
    Some(c.op(op, ty, Flags::NONE, &[value]))
}

/// An earlier load that takes over the uses of a later one must not be poison where that is not.
fn intersect_metadata(c: &mut Combiner, earlier: Value, later: Value) {
    let is_reread = c.editor.operand(earlier, 0) == c.editor.operand(later, 0);
    if is_reread {
        c.editor.merge_into(earlier, later, false);
    } else if c.editor.attachment(earlier, MetadataKind::NOUNDEF).is_none() {
        c.editor.drop_poison_generating(earlier);
    }
}

/// `bitcast (load p) -> load p` in the new type. Poison is per lane, so lanes may only be joined.
pub(crate) fn load_as_used(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let user = view
        .users(inst)
        .next()
        .filter(|&user| view.has_one_use(inst) && view.op(user) == Op::BitCast)?;
    let (ty, access) = (view.ty(user), view.access(inst).filter(|access| access.is_simple())?);
    if ty == Type::X86_AMX || view.ty(inst) == Type::X86_AMX || c.cx.scalar_type(ty).is_pointer() {
        return None;
    }
    let pointer = view.operand(inst, 0);
    let load = c.editor.before(inst).load(ty, pointer, access);
    c.copy_memory_metadata(load, inst, true);
    c.editor.replace(user, load);
    c.editor.erase(inst);
    Some(inst)
}

/// `load (select c, p, q) -> select c, (load p), (load q)`, where neither load can trap.
pub(crate) fn load_of_select(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, select) = (c.view(), c.editor.operand(inst, 0));
    let [_, first, second] = view.matches(select, Op::Select)?;
    let (ty, access) = (view.ty(inst), view.access(inst).filter(|access| access.is_unordered())?);
    if let Some(other) = [(first, second), (second, first)]
        .into_iter()
        .find_map(|(arm, other)| is_invalid_pointer(view, arm).then_some(other))
    {
        return c.set_operand(inst, 0, other);
    }
    let size = c.cx.store_size(ty).filter(|_| view.has_one_use(select))?;
    if ![first, second].into_iter().all(|arm| c.query().is_safe_to_load(arm, size, access.align)) {
        return None;
    }
    let [first, second] = [first, second].map(|arm| c.editor.before(inst).load(ty, arm, access));
    Some(c.select_like(select, first, second))
}

/// The fields of a struct or array without padding, with their types and offsets.
fn fields(view: View, ty: Type) -> Option<Vec<(Type, u64)>> {
    let cx = view.cx;
    let count = cx
        .element_count(ty)
        .filter(|&count| ty.is_aggregate() && (1..=MAX_FIELDS).contains(&count))?;
    let mut end = 0;
    let mut field = |index| {
        let field = cx.element_type(ty, index)?;
        let start = end;
        end = start + cx.store_size(field)?;
        Some((field, start))
    };
    let fields: Vec<_> = (0..count).map(&mut field).collect::<Option<_>>()?;
    (count == 1 || Some(end) == cx.store_size(ty)).then_some(fields)
}

/// Loads or stores an aggregate field by field.
#[inline]
pub(crate) fn unpack(c: &mut Combiner, inst: Value) -> Option<Value> {
    let stored = (c.editor.op(inst) == Op::Store).then(|| c.editor.operand(inst, 0));
    let ty = Some(c.ty(stored.unwrap_or(inst))).filter(|ty| ty.is_aggregate())?;
    unpack_fields(c, inst, stored, ty)
}

#[inline(never)]
fn unpack_fields(c: &mut Combiner, inst: Value, stored: Option<Value>, ty: Type) -> Option<Value> {
    let view = c.view();
    let (fields, pointer) = (fields(view, ty)?, view.accessed_pointer(inst)?);
    let access = view.access(inst).filter(|access| access.is_simple())?;
    let mut whole = c.cx.poison(ty);
    for (index, &(field, offset)) in fields.iter().enumerate() {
        let builder = &mut c.editor.before(inst);
        let address = builder.byte_offset(Flags::GEP, pointer, offset as i64);
        let access = Access { align: access.align.at_offset(offset), ..access };
        let part = match stored {
            Some(stored) => {
                let value = builder.extract_value(stored, index as u32);
                builder.store(value, address, access)
            }
            None => {
                let load = builder.load(field, address, access);
                whole = builder.insert_value(whole, load, index as u32);
                load
            }
        };
        c.copy_memory_metadata(part, inst, fields.len() == 1);
    }
    if stored.is_some() {
        c.editor.erase(inst);
        return Some(inst);
    }
    Some(whole)
}

/// A store to null, undef or poison is undefined, so its value does not matter. Around the last
/// two, the code is unreachable.
pub(crate) fn undefined_store(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [value, pointer] = c.editor.matches(inst, Op::Store)?;
    if !is_invalid_pointer(c.view(), pointer) || !c.editor.access(inst)?.is_unordered() {
        return None;
    }
    if !c.cx.is_undef_or_poison(pointer) {
        return (!c.cx.is_poison(value))
            .then(|| c.set_operand(inst, 0, c.cx.poison(c.ty(value))))?;
    }
    let mut changed = crate::instcombine::control::branch::erase_before_unreachable(c, inst);
    while let Some(next) = c
        .editor
        .next_inst(inst)
        .filter(|&next| !c.editor.op(next).is_terminator() && c.ty(next) != Type::TOKEN)
    {
        c.editor.erase_with_poison(next);
        changed = Some(inst);
    }
    changed
}

/// Erases a store that changes nothing, or an earlier one that this one overwrites.
pub(crate) fn useless_store(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let [value, pointer] = view.matches(inst, Op::Store)?;
    let access = view
        .access(inst)
        .filter(|access| access.is_unordered() && !is_invalid_pointer(view, pointer))?;
    let earlier = || {
        for previous in view.insts_before(inst).take(MAX_SCAN) {
            let is_here = view.accessed_pointer(previous) == Some(pointer);
            match view.op(previous) {
                Op::Store if is_here && view.ty(view.operand(previous, 0)) == view.ty(value) => {
                    return view
                        .access(previous)
                        .filter(|other| other.is_unordered() && other.ordering <= access.ordering)
                        .map(|_| previous);
                }
                Op::Store
                    if view.access(previous)?.is_unordered() && view.op(value) != Op::Load => {}
                Op::Load if is_here && previous == value => return Some(inst),
                _ if view.memory_access(previous) != theriac_ir::ModRef::NONE
                    || !view.always_continues(previous) =>
                {
                    return None;
                }
                _ => {}
            }
        }
        None
    };
    let is_removable =
        c.cx.is_poison(value) || is_read_only_object(view, underlying_object(view, pointer));
    let useless = if is_removable { inst } else { earlier()? };
    c.editor.erase(useless);
    Some(inst)
}

/// `store (bitcast x), p -> store x, p`
pub(crate) fn store_uncast(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [source] = c.editor.matches(c.editor.operand(inst, 0), Op::BitCast)?;
    let is_plain = c.editor.access(inst)?.is_simple()
        && ![source, c.editor.operand(inst, 0)].iter().any(|&value| c.ty(value) == Type::X86_AMX);
    is_plain.then(|| c.set_operand(inst, 0, source))?
}

/// Two stores to one address, each last on one of the two paths into a block, become one store of a
/// phi.
#[doc(alias = "mergeStoreIntoSuccessor")]
pub(crate) fn merge_stores(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let [join] = view.matches(view.next_inst(inst)?, Op::Br)?;
    let (home, join) = (view.block_of(inst)?, join.as_block()?);
    let others = || view.function.predecessors(join).filter(move |&block| block != home);
    let other_block = others()
        .next()
        .filter(|&block| others().nth(1).is_none() && block != join && home != join)?;
    let other = last_store(view, other_block, home, inst)?;
    let ([value, pointer], [other_value, other_pointer]) =
        (view.matches(inst, Op::Store)?, view.matches(other, Op::Store)?);
    let is_alike = pointer == other_pointer
        && view.ty(value) == view.ty(other_value)
        && view.access(inst) == view.access(other);
    let first = view
        .first_insertion_point(join)
        .filter(|_| is_alike && view.access(inst).is_some_and(Access::is_unordered))?;
    if view.block_of(pointer) == Some(join)
        || view.ty(value).is_target_extension()
        || !c.dominators.is_reachable(other_block)
    {
        return None;
    }
    let ty = view.ty(value);
    let merged =
        c.editor.at(Position::Start(join)).phi(ty, &[(value, home), (other_value, other_block)]);
    c.editor.merge_into(inst, other, true);
    c.editor.erase(other);
    c.editor.insert(inst, Position::Before(first));
    c.set_operand(inst, 0, merged)
}

/// The last store of `block`, if nothing can observe it before the join, or before `store` in
/// `home`.
fn last_store(view: View, block: Block, home: Block, store: Value) -> Option<Value> {
    let cannot_observe = |inst: Value| {
        view.memory_access(inst) == theriac_ir::ModRef::NONE && view.always_continues(inst)
    };
    let end = view.terminator(block);
    let last = match view.op(end) {
        Op::Br => view.previous_inst(end)?,
        Op::CondBr if view.single_predecessor(home) == Some(block) => {
            let mut before = view.insts_before(store).enumerate();
            before.all(|(count, inst)| count < MAX_SCAN && cannot_observe(inst)).then_some(())?;
            view.insts_before(end).take(MAX_SCAN).find(|&inst| !cannot_observe(inst))?
        }
        _ => return None,
    };
    (view.op(last) == Op::Store).then_some(last)
}

/// `extractvalue` of a load that nothing else uses loads only that field.
pub(crate) fn load_one_field(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let (&load, path) = view.operands(inst).split_first()?;
    let access = view.access(load).filter(|access| {
        view.op(load) == Op::Load && access.is_simple() && view.has_one_use(load)
    })?;
    let offset = cx.gep_offsets(view.ty(load), &[&[cx.zero(Type::I32)], path].concat())?.constant;
    let (ty, pointer) = (view.ty(inst), view.operand(load, 0));
    let address = c.editor.before(load).byte_offset(Flags::GEP, pointer, offset);
    c.editor.set_detail(
        load,
        Detail::Access(Access { align: access.align.at_offset(offset as u64), ..access }),
    );
    c.copy_memory_metadata(load, load, false);
    c.editor.set_operand(load, 0, address);
    c.editor.set_type(load, ty);
    Some(load)
}
