//! Alias scopes in an inlined body.
//!
//! What a callee's scopes and `noalias` parameters say holds for one call only. So each inlined copy
//! gets scopes of its own, and declares them where it starts, since a loop may run it again.

use super::Body;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use theriac_analysis::{may_be_captured, underlying_objects};
use theriac_base::{Flags, Op};
use theriac_ir::{
    AttrKind, Editor, MemoryEffects, MemoryKind, Metadata, MetadataKind, MetadataNode,
    MetadataTable, ModRef, Type, Value, ValueMap, View,
};

/// Each access may list the scope of every `noalias` parameter, so their number is limited.
const MAX_NOALIAS_PARAMETERS: usize = 32;

const SCOPE_LISTS: [MetadataKind; 2] = [MetadataKind::ALIAS_SCOPE, MetadataKind::NOALIAS];

pub(super) fn update(editor: &mut Editor, call: Value, callee: View, map: &ValueMap, body: &Body) {
    let mut undeclared = clone_scopes(editor, body);
    undeclared.extend(add_scopes_of_parameters(editor, callee, map));
    for scope in undeclared {
        let list = editor.cx.metadata.intern_tuple(&[Some(scope)]);
        editor.before(call).op(Op::NoAliasScopeDecl, Type::VOID, Flags::NONE, &[list.into()]);
    }
}

/// A new scope or domain: a distinct node that names itself, and then `rest`.
fn new_node(metadata: &MetadataTable, rest: &[Option<Metadata>]) -> Metadata {
    metadata.add_distinct(|own| MetadataNode::Tuple([&[Some(own)], rest].concat().into()))
}

struct ScopeCloner<'a> {
    metadata: &'a MetadataTable,
    /// The copies of scopes, of domains, and of lists of scopes.
    copies: FxHashMap<Metadata, Metadata>,
    /// The new scopes, in the order in which they were first met.
    scopes: Vec<Metadata>,
}

impl ScopeCloner<'_> {
    fn operands_after_id(&self, node: Metadata) -> Vec<Option<Metadata>> {
        self.metadata.tuple(node).unwrap_or_default().iter().skip(1).copied().collect()
    }

    fn scope(&mut self, scope: Metadata) -> Metadata {
        if let Some(&copy) = self.copies.get(&scope) {
            return copy;
        }
        let mut operands = self.operands_after_id(scope);
        if let Some(Some(domain)) = operands.first_mut() {
            let name = self.operands_after_id(*domain);
            *domain = *self.copies.entry(*domain).or_insert_with(|| new_node(self.metadata, &name));
        }
        let copy = new_node(self.metadata, &operands);
        self.copies.insert(scope, copy);
        self.scopes.push(copy);
        copy
    }

    fn list(&mut self, list: Metadata) -> Metadata {
        if let Some(&copy) = self.copies.get(&list) {
            return copy;
        }
        let scopes = self.metadata.tuple(list).unwrap_or_default().iter().flatten();
        let scopes: Vec<_> = scopes.map(|&scope| Some(self.scope(scope))).collect();
        *self.copies.entry(list).or_insert(self.metadata.intern_tuple(&scopes))
    }
}

/// Replaces the body's scopes by new ones, and returns those that it does not declare itself.
#[doc(alias = "ScopedAliasMetadataDeepCloner")]
fn clone_scopes(editor: &mut Editor, body: &Body) -> Vec<Metadata> {
    let metadata = &editor.cx.metadata;
    let mut cloner = ScopeCloner { metadata, copies: FxHashMap::default(), scopes: Vec::new() };
    let mut declared = FxHashSet::default();
    for &node in &body.nodes {
        for kind in SCOPE_LISTS {
            if let Some(list) = editor.attachment(node, kind) {
                editor.set_attachment(node, kind, Some(cloner.list(list)));
            }
        }
        if let Some([list]) = editor.matches(node, Op::NoAliasScopeDecl)
            && let Some(list) = list.as_metadata().map(|list| cloner.list(list))
        {
            editor.set_operand(node, 0, list.into());
            declared.extend(metadata.tuple_operand(list, 0));
        }
    }
    cloner.scopes.retain(|scope| !declared.contains(scope));
    cloner.scopes
}

/// The objects that an instruction accesses through its operands.
struct Accessed {
    objects: SmallVec<[Value; 2]>,
    /// Whether it may also access any memory whose address has escaped.
    is_opaque_call: bool,
    /// Whether it may access any memory but through its operands.
    has_other_effects: bool,
}

impl Accessed {
    /// `None` if the instruction accesses no memory, or it is not known through which pointers.
    fn by(view: View, inst: Value) -> Option<Accessed> {
        let (operands, op) = (view.function.operands(inst), view.op(inst));
        let pointers: SmallVec<[Value; 2]> = match op {
            Op::Memcpy | Op::MemcpyInline | Op::Memmove => operands[..2].into(),
            Op::Memset | Op::MemsetInline => operands[..1].into(),
            Op::Call | Op::Invoke => {
                let types = view.call_arguments(inst).iter().map(|&value| (value, view.ty(value)));
                let may_hide_pointers =
                    |ty: Type| ty.is_vector() || ty.is_struct() || ty.is_array();
                if view.has_bundles(inst)
                    || !view.may_read_memory(inst) && !view.may_write_memory(inst)
                    || types.clone().any(|(_, ty)| may_hide_pointers(ty))
                {
                    return None;
                }
                types.filter(|(_, ty)| ty.is_pointer()).map(|(value, _)| value).collect()
            }
            _ => [view.accessed_pointer(inst)?][..].into(),
        };
        let mut objects = SmallVec::new();
        for pointer in pointers {
            objects.extend(underlying_objects(view, pointer)?);
        }
        let effects = view.call_effects(inst);
        let is_opaque_call = effects.get(MemoryKind::Other) != ModRef::NONE;
        let has_other_effects =
            effects.with(MemoryKind::Argument, ModRef::NONE) != MemoryEffects::NONE;
        Some(Accessed { objects, is_opaque_call, has_other_effects })
    }
}

struct NoAliasParameter {
    value: Value,
    is_captured: bool,
}

impl NoAliasParameter {
    /// Whether no pointer that the instruction uses can be based on this parameter.
    fn is_unrelated_to(&self, view: View, accessed: &Accessed) -> bool {
        let is_unrelated = |&object: &Value| match view.op(object) {
            Op::Argument => object != self.value,
            Op::Alloca => true,
            Op::Load | Op::Call | Op::Invoke | Op::IntToPtr | Op::ExtractValue => !self.is_captured,
            _ => object.as_global().is_some(),
        };
        accessed.objects.iter().all(is_unrelated) && !(accessed.is_opaque_call && self.is_captured)
    }
}

/// Says with scopes what the callee's `noalias` parameters said, and returns the new scopes.
#[doc(alias = "AddAliasScopeMetadata")]
fn add_scopes_of_parameters(editor: &mut Editor, callee: View, map: &ValueMap) -> Vec<Metadata> {
    let is_noalias = |&value: &Value| {
        let has = |kind| callee.argument_attrs(value).is_some_and(|attrs| attrs.has(kind));
        has(AttrKind::NoAlias) && !has(AttrKind::ByVal) && !callee.is_unused(value)
    };
    let parameter = |value| NoAliasParameter { value, is_captured: may_be_captured(callee, value) };
    let parameters: Vec<NoAliasParameter> =
        callee.arguments().filter(is_noalias).take(MAX_NOALIAS_PARAMETERS).map(parameter).collect();
    if parameters.is_empty() {
        return Vec::new();
    }
    let access = |inst| {
        let accessed = Accessed::by(callee, inst)?;
        let copy = map.get(inst).filter(|copy| copy.is_local())?;
        Some(ScopedAccess::new(
            callee,
            (copy, callee.may_write_memory(inst)),
            &accessed,
            &parameters,
        ))
    };
    let accesses: Vec<ScopedAccess> = callee.all_insts().filter_map(access).collect();
    let useful = useful_scopes(&accesses);
    if useful == 0 {
        return Vec::new();
    }
    let metadata = &editor.cx.metadata;
    let domain = new_node(metadata, &[]);
    let scope =
        |index: usize| (useful >> index & 1 == 1).then(|| new_node(metadata, &[Some(domain)]));
    let scopes: Vec<Option<Metadata>> = (0..parameters.len()).map(scope).collect();
    let mut lists = FxHashMap::default();
    for ScopedAccess { copy, inside, outside, .. } in accesses {
        // An access counts as outside another's scopes only if it is outside all of them.
        let inside = if inside & !useful == 0 { inside } else { 0 };
        for (kind, added) in SCOPE_LISTS.into_iter().zip([inside, outside & useful]) {
            let old = editor.attachment(copy, kind);
            let extended = || {
                let added = (0..scopes.len()).filter(|index| added >> index & 1 == 1);
                let old = old.and_then(|list| metadata.tuple(list)).unwrap_or_default();
                let all: Vec<_> =
                    old.iter().copied().chain(added.map(|index| scopes[index])).collect();
                metadata.intern_tuple(&all)
            };
            if added != 0 {
                editor.set_attachment(
                    copy,
                    kind,
                    Some(*lists.entry((old, added)).or_insert_with(extended)),
                );
            }
        }
    }
    scopes.into_iter().flatten().collect()
}

/// An access in the copy, with one bit for each `noalias` parameter in each mask.
struct ScopedAccess {
    copy: Value,
    writes: bool,
    /// The parameters that it goes through, if it goes through nothing else.
    inside: u32,
    /// The parameters that it certainly does not go through.
    outside: u32,
}

impl ScopedAccess {
    fn new(
        callee: View,
        (copy, writes): (Value, bool),
        accessed: &Accessed,
        parameters: &[NoAliasParameter],
    ) -> ScopedAccess {
        let bit_of =
            |&object: &Value| Some(1 << parameters.iter().position(|known| known.value == object)?);
        let inside = accessed.objects.iter().try_fold(0, |all, object| Some(all | bit_of(object)?));
        let unrelated =
            parameters.iter().enumerate().filter(|each| each.1.is_unrelated_to(callee, accessed));
        ScopedAccess {
            copy,
            writes,
            inside: inside.filter(|_| !accessed.has_other_effects).unwrap_or(0),
            outside: unrelated.fold(0, |all, (index, _)| all | 1 << index),
        }
    }
}

/// The scopes that keep two accesses apart, of which one writes. Most parameters of small callees
/// have no such pair, and their scopes would only make the lists of later copies longer.
fn useful_scopes(accesses: &[ScopedAccess]) -> u32 {
    let union = |writes_only: bool, mask: fn(&ScopedAccess) -> u32| {
        accesses
            .iter()
            .filter(|access| access.writes || !writes_only)
            .fold(0, |all, access| all | mask(access))
    };
    union(true, |access| access.inside) & union(false, |access| access.outside)
        | union(false, |access| access.inside) & union(true, |access| access.outside)
}
