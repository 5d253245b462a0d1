//! Replaces one call by its callee's body.
//!
//! The parameters become the arguments, and each `ret` a branch. What the attributes say of these
//! values is kept on a call of the identity function. A `byval` argument is copied, and the callee's
//! objects live from its entry to its return.
//!
//! The source may lose other promises, which only takes undefined behaviour away. It also gives an
//! object the same address at each call, which is one of its choices. The target does neither:
//! `legality` has shown that it loses no promise.

use theriac_base::{Flags, Op};
use theriac_ir::{Align, Attr, AttrKind, AttrSet, Block, CallAttrs, CallSite, Constant, Detail};
use theriac_ir::{
    Context, Editor, MemoryEffects, Metadata, MetadataKind, Position, Remapper, TailKind, Type,
    Value, ValueMap, View,
};

use super::{alias_scopes, exceptions};
use crate::encode::COPY;
use crate::pair::Role;
use crate::pointers::underlying_objects;

/// Names the copies as LLVM's inliner does, since names guide the pairing of values.
struct Inlined;

impl Remapper for Inlined {
    fn name_suffix(&self) -> &str {
        ".i"
    }

    fn keeps_debug_info(&self) -> bool {
        false
    }
}

pub(super) fn inline(editor: &mut Editor, role: Role, call: Value, callee: View) {
    let cx = editor.cx;
    let site = cx.call_attrs(call_site(editor, call).attributes);
    let (head, exit) = (block_of(editor, call), split_after(editor, call));
    let (mut map, mut objects) = (ValueMap::default(), Vec::new());
    for (index, parameter) in callee.function.arguments().enumerate() {
        let sets = [site.param(index), callee.own_attrs().param(index)];
        let mut argument = editor.operand(call, index);
        argument = constrain(editor, role, Position::Before(call), argument, sets);
        if let Some(ty) = cx.attrs(sets[1]).ty(AttrKind::ByVal) {
            let align = cx.attrs(sets[1]).int(AttrKind::Align).and_then(Align::from_bytes);
            let align = align.unwrap_or(cx.abi_align(ty));
            let copy = temporary(editor, role, call, ty, align, editor.ty(argument));
            copy_bytes(editor, Position::Before(call), [copy, argument], ty, Align::ONE);
            objects.push(copy);
            argument = copy;
        }
        map.insert(parameter, argument);
    }
    let blocks = (editor.clone_body(callee, &mut map, Some(exit), &mut Inlined))
        .expect("no block of the callee has its address taken");
    let body: Vec<Value> = blocks.iter().flat_map(|&block| editor.insts(block)).collect();
    let keeps_tail = call_site(editor, call).tail == TailKind::Tail && objects.is_empty();
    for &inst in body.iter().filter(|_| !keeps_tail) {
        if editor.view().call_site(inst).is_some_and(|site| site.tail == TailKind::Tail) {
            editor.edit_call_site(inst, |site| site.tail = TailKind::None);
        }
    }
    objects.extend(start_lifetimes(editor, role, &body));
    for &object in objects.iter().filter(|_| role == Role::Target) {
        editor.set_attachment(object, MetadataKind::ANNOTATION, Some(callee_frame(cx)));
    }
    pass_on_access_limits(editor, site, callee, &map);
    alias_scopes::add(editor, call, callee, &map, &body);
    let returns = body.iter().copied().filter(|&inst| editor.op(inst) == Op::Ret).collect();
    exceptions::redirect(editor, call, callee, &body);

    let result = join_returns(editor, returns, &objects, exit, editor.ty(call));
    if let Some(result) = result {
        let at = Position::Before(editor.first_non_phi(exit).expect("a block has a terminator"));
        let result = constrain(editor, role, at, result, [callee.own_attrs().result, site.result]);
        editor.replace_all_uses(call, result);
    }
    if editor.op(call) == Op::Call {
        editor.erase(editor.terminator(head));
    }
    editor.erase_with_poison(call);
    editor.at(Position::End(head)).br(blocks[0]);
    blocks.iter().for_each(|&block| fold_branch(editor, block));
    editor.merge_into_predecessor(exit);
    editor.merge_into_predecessor(blocks[0]);
}

/// Returns the annotation of the target's objects that were a callee's. To read one after the return
/// is undefined, whereas after `llvm.lifetime.end` alone it gives poison.
pub fn callee_frame(cx: &Context) -> Metadata {
    cx.metadata.intern_tuple(&[Some(cx.metadata.intern_string(b"in a callee's frame"))])
}

pub(super) fn call_site<'a>(editor: &Editor<'a>, call: Value) -> &'a CallSite {
    let Detail::Call(site) = editor.detail(call) else { unreachable!("it is a call") };
    editor.cx.call_site(site)
}

pub(super) fn block_of(editor: &Editor, inst: Value) -> Block {
    editor.block_of(inst).expect("the instruction is in a block")
}

/// Returns a new block that only the normal return of a call leads to.
pub(super) fn split_after(editor: &mut Editor, call: Value) -> Block {
    match editor.next_node(call) {
        Some(next) => editor.split_block(next),
        None => editor.split_edge(call, editor.operands(call).len() - 3),
    }
}

/// Whether an attribute speaks only of the value that is passed, at the time of the call.
pub fn is_about_value(attr: &Attr) -> bool {
    use AttrKind::*;
    matches!(
        attr.kind(),
        Some(
            NoUndef
                | NonNull
                | Align
                | Dereferenceable
                | DereferenceableOrNull
                | Range
                | NoFPClass
                | StructRet
        )
    )
}

/// Holds a value to what two sets of attributes say of it, and returns what they make of it.
pub(super) fn constrain(
    editor: &mut Editor,
    role: Role,
    at: Position,
    value: Value,
    sets: [AttrSet; 2],
) -> Value {
    let cx = editor.cx;
    let [first, mut second] = sets.map(|set| {
        let all = cx.attrs(set).all().iter().filter(|attr| is_about_value(attr));
        all.cloned().collect::<Vec<Attr>>()
    });
    let noundef = Attr::Flag(AttrKind::NoUndef);
    let attrs = || first.iter().chain(&second);
    let is_strict = attrs().any(|attr| *attr == noundef);
    let is_defined = cx.int_value(value).is_some()
        || editor.view().argument_attrs(value).is_some_and(|attrs| attrs.has(AttrKind::NoUndef));
    let says_nothing = attrs().all(|attr| *attr == noundef && is_defined);
    // The source is better off with an object that is still known for what it is.
    let is_evident = value.is_constant() || editor.op(value) == Op::Alloca;
    if says_nothing || role == Role::Source && is_evident {
        return value;
    }
    second.extend(is_strict.then_some(noundef));
    let ty = editor.ty(value);
    let function_type = cx.function_type(ty, &[ty], false);
    use AttrKind::{NoCallback, NoFree, NoRecurse, NoSync, NoUnwind, WillReturn};
    let pure = [NoCallback, NoFree, NoRecurse, NoSync, NoUnwind, WillReturn].map(Attr::Flag);
    let no_memory = Attr::Int(AttrKind::Memory, MemoryEffects::NONE.0.into());
    let attributes = cx.attr_list(CallAttrs {
        function: cx.attr_set(pure.into_iter().chain([no_memory]).collect()),
        result: cx.attr_set(second),
        params: vec![cx.attr_set(first)],
    });
    let callee = Constant::Undeclared { name: COPY.into(), function_type };
    let site = CallSite { function_type, attributes, ..CallSite::default() };
    let copy = editor.at(at).call_with(site, cx.intern_constant(Type::PTR, callee), &[value]);
    // Where poison is undefined the value is unchanged, and it stays the one that the other side has.
    if is_strict { value } else { copy }
}

/// Allocates an object whose life starts before `inst`.
pub(super) fn temporary(
    editor: &mut Editor,
    role: Role,
    inst: Value,
    ty: Type,
    align: Align,
    pointer: Type,
) -> Value {
    let object = editor.before(inst).alloca(ty, align, pointer.address_space().unwrap_or(0));
    mark_lifetime(editor, Position::Before(inst), Op::LifetimeStart, object);
    hoist(editor, role, object);
    object
}

pub(super) fn mark_lifetime(editor: &mut Editor, at: Position, op: Op, object: Value) -> Value {
    editor.at(at).op(op, Type::VOID, Flags::NONE, &[object])
}

/// Copies a `ty` from the second pointer to the first.
pub(super) fn copy_bytes(
    editor: &mut Editor,
    at: Position,
    [to, from]: [Value; 2],
    ty: Type,
    align: Align,
) -> Value {
    let cx = editor.cx;
    let size = cx.small_int(Type::I64, cx.alloc_size(ty).unwrap_or(0) as i64);
    let copy =
        editor.at(at).op(Op::Memcpy, Type::VOID, Flags::NONE, &[to, from, size, Value::FALSE]);
    let aligned = cx.attr_set(vec![Attr::Int(AttrKind::Align, align.bytes())]);
    editor.edit_call_attrs(copy, |attrs| attrs.params = vec![aligned; 2]);
    copy
}

/// The source may give an object the same address at each call, as an inliner does.
fn hoist(editor: &mut Editor, role: Role, alloca: Value) {
    if role == Role::Source && editor.operand(alloca, 0).is_constant() {
        editor.detach(alloca);
        editor.insert(alloca, Position::Start(editor.entry()));
    }
}

/// Returns the callee's `alloca`s, each of which now has a start of its lifetime.
fn start_lifetimes(editor: &mut Editor, role: Role, body: &[Value]) -> Vec<Value> {
    let allocas: Vec<Value> =
        body.iter().copied().filter(|&x| editor.op(x) == Op::Alloca).collect();
    let mut unended = Vec::new();
    for &alloca in allocas.iter().rev() {
        let is_marked = editor.users(alloca).any(|user| editor.op(user) == Op::LifetimeStart);
        if !is_marked {
            mark_lifetime(editor, Position::After(alloca), Op::LifetimeStart, alloca);
        }
        unended.extend((!is_marked || role == Role::Target).then_some(alloca));
        hoist(editor, role, alloca);
    }
    unended
}

/// What a call may not do through an argument, no call in its callee may do.
fn pass_on_access_limits(editor: &mut Editor, site: &CallAttrs, callee: View, map: &ValueMap) {
    let cx = editor.cx;
    let limit = |inner: Value, index: usize| {
        let [object] = underlying_objects(callee, callee.operand(inner, index))[..] else {
            return None;
        };
        let position = callee.argument_index(object)?;
        let sets = [site, callee.own_attrs()].map(|list| cx.attrs(list.param(position)));
        let has = |kind| sets.iter().any(|set| set.has(kind));
        let is_copied = callee.param_attr(inner, index, AttrKind::ByVal).is_some();
        let kind = [AttrKind::ReadNone, AttrKind::ReadOnly].into_iter().find(|&kind| has(kind));
        kind.filter(|_| !is_copied && !has(AttrKind::ByVal))
    };
    for inner in callee.all_insts().filter(|&inst| callee.op(inst).has_callee()) {
        for index in 0..callee.call_arguments(inner).len() {
            let Some((copy, kind)) = map.get(inner).zip(limit(inner, index)) else { continue };
            editor.edit_call_attrs(copy, |attrs| {
                attrs.set_param(index, cx.with_attr(attrs.param(index), Attr::Flag(kind)))
            });
        }
    }
}

/// Ends the lives of `objects` at each return, and leads it to `exit`. Returns the result.
fn join_returns(
    editor: &mut Editor,
    returns: Vec<Value>,
    objects: &[Value],
    exit: Block,
    ty: Type,
) -> Option<Value> {
    let mut results = Vec::new();
    for ret in returns {
        results.extend(editor.operands(ret).first().map(|&value| (value, block_of(editor, ret))));
        for &object in objects {
            mark_lifetime(editor, Position::Before(ret), Op::LifetimeEnd, object);
        }
        editor.before(ret).br(exit);
        editor.erase(ret);
    }
    match results[..] {
        [] => None,
        [(only, _)] => Some(only),
        _ => Some(editor.at(Position::Start(exit)).phi(ty, &results)),
    }
}

/// Drops the edges that constant arguments rule out, so that the calls and loops behind them go.
fn fold_branch(editor: &mut Editor, block: Block) {
    let (cx, branch) = (editor.cx, editor.terminator(block));
    let taken = || {
        let condition = *editor.operands(branch).first()?;
        let value = match editor.matches(condition, Op::ICmp) {
            Some([left, right]) if editor.flags(condition).is_empty() => {
                let (left, right) = (cx.int_value(left)?, cx.int_value(right)?);
                let holds = left.compare(editor.int_predicate(condition)?, &right);
                if holds { Value::TRUE } else { Value::FALSE }
            }
            _ => cx.int_value(condition).map(|_| condition)?,
        };
        match editor.op(branch) {
            Op::CondBr => {
                editor.operand(branch, if value == Value::TRUE { 1 } else { 2 }).as_block()
            }
            Op::Switch => match editor.cases(branch).find(|case| case.0 == value) {
                Some(case) => Some(case.1),
                None => editor.operand(branch, 1).as_block(),
            },
            _ => None,
        }
    };
    let Some(taken) = taken() else { return };
    let mut dropped: Vec<Block> = editor.successors(block).collect();
    dropped.remove(dropped.iter().position(|&next| next == taken).expect("it is a successor"));
    dropped.into_iter().for_each(|next| editor.remove_phi_entries(next, block));
    editor.before(branch).br(taken);
    editor.erase(branch);
}
