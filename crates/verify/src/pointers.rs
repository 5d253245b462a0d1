//! Where a pointer comes from and what is done with it, read from the text of one function.
//!
//! The answers err on one side: a use that is not understood accesses and captures everything. They
//! follow the LangRef's "Pointer Capture", where a comparison captures the address, and a `ret` or
//! a call with `captures(ret: ...)` passes the pointer on.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{
    AttrKind, Block, Captures, Detail, MemoryEffects, MemoryKind, ModRef, Type, Use, Value, View,
};

use crate::encode::{ParameterPromises, is_copy};

/// What one instruction does with a pointer that is based on some root.
#[derive(Clone, Copy)]
pub struct PointerUse {
    pub inst: Value,
    pub operand: usize,
    /// This includes what a copy that the instruction makes may be used for later.
    pub access: ModRef,
    pub captures: Captures,
}

impl PointerUse {
    /// Whether a copy gets away, through which memory can be accessed before the function returns.
    pub fn escapes(&self) -> bool {
        self.captures.other() & Captures::PROVENANCE != 0
    }
}

/// Returns every use of the pointers that are based on an argument or an instruction.
pub fn uses_of(view: View, root: Value) -> Vec<PointerUse> {
    uses_from(view, root, view.function.uses(root).collect())
}

/// As [`uses_of`], given the direct uses. A global has no list of them.
pub fn uses_from(view: View, root: Value, mut pending: Vec<Use>) -> Vec<PointerUse> {
    let (mut found, mut followed) = (Vec::new(), FxHashSet::default());
    while let Some(Use { user: inst, index: operand }) = pending.pop() {
        let (access, captures, is_passed_on) = effect(view, root, inst, operand);
        if is_passed_on && followed.insert(inst) {
            pending.extend(view.function.uses(inst));
        }
        if !is_passed_on || view.op(inst).has_callee() {
            found.push(PointerUse { inst, operand, access, captures });
        }
    }
    found
}

/// What a use accesses and captures, and whether its result may be based on the pointer.
type Effect = (ModRef, Captures, bool);

const ANYTHING: Effect = (ModRef::READ_WRITE, Captures::ALL, false);

fn effect(view: View, root: Value, inst: Value, operand: usize) -> Effect {
    use Op::*;
    let accesses = |access| (access, Captures::NONE, false);
    match (view.op(inst), operand) {
        _ if view.is_volatile(inst) => ANYTHING,
        (Load, _) | (Memcpy | MemcpyInline | Memmove, 1) => accesses(ModRef::READ),
        (Store, 1) | (Memcpy | MemcpyInline | Memmove | Memset | MemsetInline, 0) => {
            accesses(ModRef::WRITE)
        }
        (AtomicRmw | CmpXchg, 0) => accesses(ModRef::READ_WRITE),
        (LifetimeStart | LifetimeEnd | Assume | ObjectSize, _) => accesses(ModRef::NONE),
        (GetElementPtr | BitCast | Phi | Select, _) if view.ty(inst).is_pointer() => {
            (ModRef::NONE, Captures::NONE, true)
        }
        (ICmp, _) => {
            let is_null_test = view.operand(inst, operand) == root
                && view.cx.is_zero(view.operand(inst, 1 - operand))
                && view.int_predicate(inst).is_some_and(|predicate| predicate.is_equality());
            let seen = if is_null_test { Captures::ADDRESS_IS_NULL } else { Captures::ADDRESS };
            (ModRef::NONE, Captures::new(seen, seen), false)
        }
        (Ret, _) => (ModRef::NONE, Captures::new(0, Captures::ALL.other()), false),
        (Call, 0) if is_copy(view, inst) => (ModRef::NONE, Captures::NONE, true),
        (Call | Invoke, _) if operand + 1 == view.operands(inst).len() => accesses(ModRef::READ),
        (Call | Invoke, _) if operand < view.call_arguments(inst).len() => {
            effect_of_call(view, inst, operand)
        }
        _ => ANYTHING,
    }
}

fn effect_of_call(view: View, call: Value, index: usize) -> Effect {
    if view.param_attr(call, index, AttrKind::ByVal).is_some() {
        return (ModRef::READ, Captures::NONE, false);
    }
    let own = ParameterPromises::of_argument(view, call, index);
    let (effects, result) = (view.call_effects(call), view.ty(call));
    // A callee that writes nothing and returns has only its result in which to keep anything. A
    // result of any type can tell of the address.
    let is_tame = !effects.overall().writes()
        && [AttrKind::NoUnwind, AttrKind::WillReturn].iter().all(|&kind| view.call_has(call, kind));
    let mut kept = match is_tame {
        true if result == Type::VOID => 0,
        true => own.captures.other() & Captures::ADDRESS,
        false => own.captures.other(),
    };
    let returned = own.captures.other() | own.captures.returned();
    if !result.is_pointer() && result != Type::VOID {
        kept |= returned;
    }
    let later = match kept & Captures::PROVENANCE {
        0 => ModRef::NONE,
        Captures::READ_PROVENANCE => ModRef::READ,
        _ => ModRef::READ_WRITE,
    };
    let access = own.access.intersect(effects.get(MemoryKind::Argument)).union(later);
    (access, Captures::new(kept, kept), result.is_pointer() && returned != 0)
}

/// Returns the base of a `getelementptr`, as an instruction or a constant, and its offset if that
/// is constant.
fn step(view: View, pointer: Value) -> Option<(Value, Option<i64>)> {
    let (detail, operands) = match view.cx.as_expr(pointer) {
        Some(expr) => (expr.detail, &*expr.operands),
        None => (view.detail(pointer), view.function.operands(pointer)),
    };
    let Detail::Gep(ty) = detail else { return None };
    let offsets = view.cx.gep_offsets(ty, &operands[1..]).filter(|x| x.variable.is_empty());
    view.ty(pointer).is_pointer().then(|| (operands[0], offsets.map(|x| x.constant)))
}

/// Looks through `getelementptr`s, and adds up their offsets if they are constant.
pub fn base_and_offset(view: View, mut pointer: Value) -> (Value, Option<i64>) {
    let mut total = Some(0i64);
    // Unreachable code may have a cycle of them.
    for _ in 0..64 {
        let Some((base, offset)) = step(view, pointer) else { break };
        (pointer, total) = (base, total.zip(offset).and_then(|(a, b)| a.checked_add(b)));
    }
    (pointer, total)
}

/// Returns the values that a pointer may be based on.
#[doc(alias = "getUnderlyingObjects")]
pub fn underlying_objects(view: View, pointer: Value) -> Vec<Value> {
    let (mut objects, mut pending, mut seen) = (Vec::new(), vec![pointer], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        let base = base_and_offset(view, pointer).0;
        match view.op(base) {
            _ if !seen.insert(base) => {}
            Op::Phi => pending.extend(view.operands(base)),
            Op::Select => pending.extend(&view.operands(base)[1..]),
            Op::Call if is_copy(view, base) => pending.push(view.operand(base, 0)),
            _ => objects.push(base),
        }
    }
    objects
}

/// Returns the pointers that an instruction accesses, or gives to its callee.
pub fn pointer_operands(view: View, inst: Value) -> Vec<Value> {
    let is_pointer = |&value: &Value| view.cx.scalar_type(view.ty(value)).is_pointer();
    match view.accessed_pointer(inst) {
        Some(pointer) => vec![pointer],
        None => view.call_arguments(inst).iter().copied().filter(is_pointer).collect(),
    }
}

/// The points of a function at which a pointer may have escaped.
pub struct Escape {
    /// The first instruction of each block that lets it escape.
    first: FxHashMap<Block, Value>,
    /// The blocks that may be entered afterwards.
    later: FxHashSet<Block>,
}

impl Escape {
    pub fn new(view: View, uses: &[PointerUse]) -> Escape {
        let mut first = FxHashMap::default();
        for &PointerUse { inst, .. } in uses.iter().filter(|found| found.escapes()) {
            let Some(block) = view.block_of(inst) else { continue };
            let known = first.entry(block).or_insert(inst);
            if *known != inst && view.comes_before(inst, *known) {
                *known = inst;
            }
        }
        let (mut pending, mut later): (Vec<Block>, FxHashSet<Block>) =
            (first.keys().copied().collect(), FxHashSet::default());
        while let Some(block) = pending.pop() {
            pending.extend(view.function.successors(block).filter(|&next| later.insert(next)));
        }
        Escape { first, later }
    }

    /// Whether it may have escaped by the time that `inst` is done.
    pub fn reaches(&self, view: View, inst: Value) -> bool {
        let is_earlier = |&first: &Value| first == inst || view.comes_before(first, inst);
        view.block_of(inst).is_none_or(|block| {
            self.later.contains(&block) || self.first.get(&block).is_some_and(is_earlier)
        })
    }
}

/// Returns the `alloca`s and the `byval` arguments.
pub fn stack_objects<'a>(view: View<'a>) -> impl Iterator<Item = Value> + use<'a> {
    let is_copied =
        move |&x: &Value| view.argument_attrs(x).is_some_and(|x| x.has(AttrKind::ByVal));
    let allocas = view.function.all_insts().filter(move |&inst| view.op(inst) == Op::Alloca);
    view.function.arguments().filter(is_copied).chain(allocas)
}

/// Whether one of these calls may be able to access the function's own stack.
pub fn may_reach_stack(view: View, calls: &[Value]) -> bool {
    !calls.is_empty()
        && stack_objects(view).any(|object| {
            let uses = uses_of(view, object);
            let escape = Escape::new(view, &uses);
            uses.iter().any(|found| calls.contains(&found.inst))
                || calls.iter().any(|&call| escape.reaches(view, call))
        })
}

/// Returns the effects of a call together with the caller's own reads for its `byval` copies.
pub fn effects_with_copies(view: View, call: Value) -> MemoryEffects {
    let copies =
        view.first_param_with(call, AttrKind::ByVal).map_or(ModRef::NONE, |_| ModRef::READ);
    view.call_effects(call).union(MemoryEffects::only(MemoryKind::Argument, copies))
}
