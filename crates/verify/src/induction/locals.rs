//! A function's stack objects, and which pointers can lead to them or be based on an argument.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{AttrKind, Block, MetadataKind, Type, Value, View};

use crate::encode::{ParameterPromises, is_copy};

pub struct Locals {
    /// The allocas that only hold a value, with its type. As a variable, each stands for that value.
    pub slots: FxHashMap<Value, Type>,
    /// The other allocas, and the `byval` arguments.
    pub objects: Vec<Value>,
    /// The one argument or alloca from which a pointer is derived, or `None` if that is not known.
    origins: FxHashMap<Value, Option<Value>>,
    /// The arguments and allocas to which a pointer of unknown origin may lead.
    pub captured: FxHashSet<Value>,
    /// The blocks at whose start each alloca may be outside its lifetime.
    may_be_dead: FxHashMap<Value, FxHashSet<Block>>,
}

fn is_marker(view: View, inst: Value) -> bool {
    matches!(view.op(inst), Op::LifetimeStart | Op::LifetimeEnd)
}

pub fn starts_dead(view: View, alloca: Value) -> bool {
    view.users(alloca).any(|user| view.op(user) == Op::LifetimeStart)
}

/// Whether `alloca` is alive just before `at`, if its own block says.
fn is_alive_by_block(view: View, alloca: Value, at: Value) -> Option<bool> {
    let is_own = |&x: &Value| x == alloca || is_marker(view, x) && view.operand(x, 0) == alloca;
    let last = view.function.insts_before(at).find(is_own)?;
    Some(if last == alloca { !starts_dead(view, alloca) } else { view.op(last) != Op::LifetimeEnd })
}

fn blocks_where_dead(view: View, alloca: Value) -> FxHashSet<Block> {
    let markers = view.users(alloca).filter(|&user| is_marker(view, user)).chain([alloca]);
    let marked: FxHashSet<Block> = markers.filter_map(|inst| view.block_of(inst)).collect();
    let ends_dead = |&x: &Block| is_alive_by_block(view, alloca, view.terminator(x)) == Some(false);
    let mut open: Vec<Block> = marked.iter().copied().filter(ends_dead).collect();
    let mut found = FxHashSet::default();
    while let Some(block) = open.pop() {
        open.extend(view.successors(block).filter(|&x| found.insert(x) && !marked.contains(&x)));
    }
    found
}

/// The type of all accesses to `alloca`, if they can only be defined and nothing else uses it.
fn slot_type(view: View, alloca: Value, dead: &FxHashSet<Block>) -> Option<Type> {
    let theriac_ir::Detail::Alloca { ty, align, .. } = view.detail(alloca) else { return None };
    let mut kinds = Vec::new();
    for found in view.uses(alloca).filter(|found| !is_marker(view, found.user)) {
        let (user, block) = (found.user, view.block_of(found.user)?);
        let accessed = match view.op(user) {
            Op::Load => view.ty(user),
            Op::Store if found.index == 1 => view.ty(view.operand(user, 0)),
            _ => return None,
        };
        let access = view.access(user).filter(|x| x.is_simple() && x.align <= align);
        let is_alive = is_alive_by_block(view, alloca, user).unwrap_or(!dead.contains(&block));
        let promises = [MetadataKind::ALIAS_SCOPE, MetadataKind::INVARIANT_LOAD];
        let is_plain = promises.iter().all(|&kind| view.attachment(user, kind).is_none());
        access.filter(|_| is_alive && is_plain)?;
        kinds.push((accessed, view.attachment(user, MetadataKind::TBAA)));
    }
    let mut tags = kinds.iter().filter_map(|kind| kind.1);
    let (held, tag) = (kinds.first().map_or(Type::I32, |kind| kind.0), tags.next());
    let count = view.cx.unsigned_value(view.operand(alloca, 0))?;
    let fits = kinds.is_empty() || view.cx.store_size(held)? <= view.cx.alloc_size(ty)?;
    let is_uniform = kinds.iter().all(|kind| kind.0 == held) && tags.all(|x| Some(x) == tag);
    (count == 1 && fits && is_uniform && !held.is_aggregate()).then_some(held)
}

impl Locals {
    /// Expects all allocas to be in the entry block. `blocks` are in reverse postorder.
    pub fn new(view: View, blocks: &[Block]) -> Locals {
        let is_by_value =
            |&x: &Value| view.argument_attrs(x).is_some_and(|x| x.has(AttrKind::ByVal));
        let (slots, origins, captured, may_be_dead) = Default::default();
        let objects = view.arguments().filter(is_by_value).collect();
        let mut locals = Locals { slots, objects, origins, captured, may_be_dead };
        for alloca in view.insts(view.entry()).filter(|&inst| view.op(inst) == Op::Alloca) {
            let dead = blocks_where_dead(view, alloca);
            match slot_type(view, alloca, &dead) {
                Some(ty) => drop(locals.slots.insert(alloca, ty)),
                None => locals.objects.push(alloca),
            }
            locals.may_be_dead.insert(alloca, dead);
        }
        let pointers = view.arguments().filter(|&x| view.ty(x).is_pointer());
        locals.origins = pointers.chain(locals.objects.clone()).map(|x| (x, Some(x))).collect();
        let insts: Vec<Value> = blocks.iter().flat_map(|&block| view.insts(block)).collect();
        while insts.iter().filter(|&&inst| locals.follow(view, inst)).count() > 0 {}
        for &inst in &insts {
            locals.note_captures(view, inst);
        }
        locals
    }

    /// The slot that `inst` loads, stores or marks, or is.
    pub fn slot_of(&self, view: View, inst: Value) -> Option<Value> {
        let pointer = match view.op(inst) {
            Op::Alloca => inst,
            Op::Load | Op::LifetimeStart | Op::LifetimeEnd => view.operand(inst, 0),
            Op::Store => view.operand(inst, 1),
            _ => return None,
        };
        self.slots.contains_key(&pointer).then_some(pointer)
    }

    pub fn origin(&self, pointer: Value) -> Option<Value> {
        self.origins.get(&pointer).copied().flatten()
    }

    pub fn is_surely_alive(&self, object: Value, at: Block) -> bool {
        self.may_be_dead.get(&object).is_none_or(|blocks| !blocks.contains(&at))
    }

    /// What `inst` gives a value, and the operands whose origin that has.
    fn passed_on<'a>(&self, view: View<'a>, inst: Value) -> (Value, &'a [Value]) {
        let operands = view.function.operands(inst);
        match (view.op(inst), self.slot_of(view, inst)) {
            (Op::Store, Some(slot)) => (slot, &operands[..1]),
            (Op::GetElementPtr, _) | (Op::Load, Some(_)) => (inst, &operands[..1]),
            (Op::Call, _) if is_copy(view, inst) => (inst, &operands[..1]),
            (Op::Select, _) => (inst, &operands[1..]),
            (Op::Phi, _) => (inst, operands),
            _ => (inst, &[]),
        }
    }

    /// Returns whether that has changed an origin. A pointer has no entry while it can only be
    /// poison or uninitialized.
    fn follow(&mut self, view: View, inst: Value) -> bool {
        let (result, operands) = self.passed_on(view, inst);
        let ty = self.slots.get(&result).copied().unwrap_or(view.ty(result));
        if !ty.is_pointer() || view.op(inst) == Op::Alloca {
            return false;
        }
        let origin_of = |&x: &Value| match x.is_local() {
            true => self.origins.get(&x).copied(),
            false => (!view.cx.is_poison(x)).then_some(None),
        };
        let old = self.origins.get(&result).copied();
        let all = operands.iter().filter_map(origin_of).chain(operands.is_empty().then_some(None));
        let new = all.chain(old).reduce(|a, b| a.filter(|_| a == b));
        self.origins.extend(new.map(|new| (result, new)));
        new != old
    }

    fn note_captures(&mut self, view: View, inst: Value) {
        let (op, (result, passed)) = (view.op(inst), self.passed_on(view, inst));
        if op == Op::IntToPtr {
            // The result may be based on any argument.
            self.captured.extend(view.arguments());
        }
        for (index, &operand) in view.operands(inst).iter().enumerate() {
            let is_address = !self.slots.contains_key(&operand) || passed.contains(&operand);
            let Some(origin) = self.origin(operand).filter(|_| is_address) else { continue };
            let is_harmless = match op {
                _ if passed.contains(&operand) => self.origin(result) == Some(origin),
                Op::Load | Op::ICmp | Op::LifetimeStart | Op::LifetimeEnd => true,
                Op::Store => index == 1,
                Op::Memcpy | Op::Memmove | Op::Memset => true,
                Op::Call | Op::Invoke if index < view.call_arguments(inst).len() => {
                    // The meaning of a known callee holds whatever its attributes say.
                    let is_known = view.library_function(inst).is_some()
                        || view.other_intrinsic_name(inst).is_some();
                    let may_be_returned = is_known && index == 0 && view.ty(inst).is_pointer()
                        || view.param_attr(inst, index, AttrKind::Returned).is_some();
                    !may_be_returned
                        && ParameterPromises::of_argument(view, inst, index).kept_provenance() == 0
                }
                _ => false,
            };
            self.captured.extend((!is_harmless).then_some(origin));
        }
    }
}
