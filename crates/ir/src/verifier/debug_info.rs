//! The rules that tie locations and debug records to their function. LLVM reads a module that
//! breaks them without its debug info, so they are checked apart from the rest.

use super::{Check, Place, VerifierError, at};
use crate::{
    Context, DebugKind, Global, Location, Metadata, MetadataKind, Module, Value, View, dwarf,
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;

/// Checks the debug info of a module that [`verify_module`](super::verify_module) accepts.
pub fn verify_debug_info(module: &Module) -> Result<(), VerifierError> {
    let cx = &module.context;
    verify_subprograms(cx)?;
    let check = |function| verify_function_debug_info(View::new(cx, function)).err();
    module.functions.par_iter().find_map_first(check).map_or(Ok(()), Err)
}

/// Does the part of [`verify_debug_info`] that needs no bodies.
pub fn verify_subprograms(cx: &Context) -> Result<(), VerifierError> {
    let mut described = FxHashSet::default();
    cx.global_ids().try_for_each(|id| {
        check_subprogram(cx, cx.global(id), &mut described).map_err(at(Place::Global(id)))
    })
}

fn subprogram_of(global: &Global) -> Option<Metadata> {
    global.attachments.iter().find(|found| found.kind == MetadataKind::DBG).map(|found| found.node)
}

fn check_subprogram(cx: &Context, global: &Global, described: &mut FxHashSet<Metadata>) -> Check {
    let Some((header, node)) = global.as_function().zip(subprogram_of(global)) else {
        return Ok(());
    };
    require!(
        cx.metadata.debug_kind(node) == Some(DebugKind::Subprogram),
        "the !dbg of this function is not a !DISubprogram"
    );
    if header.has_body {
        require!(
            cx.metadata.is_distinct(node),
            "the !DISubprogram of a definition must be 'distinct'"
        );
        require!(described.insert(node), "two functions share one !DISubprogram");
    }
    Ok(())
}

pub fn verify_function_debug_info(view: View<'_>) -> Result<(), VerifierError> {
    let Some(subprogram) = subprogram_of(view.global()) else { return Ok(()) };
    let mut scopes = Scopes { view, subprogram, owners: FxHashMap::default(), last_checked: None };
    view.blocks().flat_map(|block| view.nodes(block)).try_for_each(|inst| {
        scopes.check_node(inst).map_err(at(Place::Instruction { function: view.id(), inst }))
    })
}

struct Scopes<'a> {
    view: View<'a>,
    subprogram: Metadata,
    /// The subprogram that each scope, or each `inlinedAt` location, lies in.
    owners: FxHashMap<Metadata, Option<Metadata>>,
    /// The scope that was checked last, which neighbouring instructions nearly always share.
    last_checked: Option<Metadata>,
}

impl Scopes<'_> {
    fn owner(&mut self, start: Metadata) -> Option<Metadata> {
        if let Some(&known) = self.owners.get(&start) {
            return known;
        }
        let metadata = &self.view.cx.metadata;
        let mut passed = Vec::new();
        let mut next = Some(start);
        let owner = loop {
            let Some(node) = next else { break None };
            if let Some(&known) = self.owners.get(&node) {
                break known;
            }
            // Until the walk ends it has no owner, which is also the answer for a cycle.
            self.owners.insert(node, None);
            passed.push(node);
            next = match metadata.debug_kind(node) {
                Some(DebugKind::Subprogram) => break Some(node),
                Some(DebugKind::LexicalBlock | DebugKind::LexicalBlockFile) => {
                    metadata.node_field(node, "scope")
                }
                _ => {
                    metadata.location(node).map(|caller| caller.inlined_at.unwrap_or(caller.scope))
                }
            };
        };
        self.owners.extend(passed.into_iter().map(|node| (node, owner)));
        owner
    }

    fn check_node(&mut self, inst: Value) -> Check {
        let view = self.view;
        let Some(node) = view.debug_location(inst) else {
            require!(!view.op(inst).is_record(), "this debug record has no location");
            let is_inlinable = |callee: &Global| {
                !callee.is_declaration()
                    && !callee.linkage.allows_other_definition()
                    && subprogram_of(callee).is_some()
            };
            require!(
                !view.called_function(inst).is_some_and(is_inlinable),
                "this call needs a !dbg location, since it could be inlined"
            );
            return Ok(());
        };
        let location = view.cx.metadata.location(node).ok_or("this !dbg is not a !DILocation")?;
        let outer = location.inlined_at.unwrap_or(location.scope);
        if self.last_checked.replace(outer) != Some(outer) {
            require!(
                self.owner(outer) == Some(self.subprogram),
                "the scope of this location lies outside the function's !DISubprogram"
            );
        }
        if view.op(inst).is_record() { self.check_record(inst, location) } else { Ok(()) }
    }

    fn check_record(&mut self, record: Value, location: Location) -> Check {
        let (view, metadata) = (self.view, &self.view.cx.metadata);
        let operand =
            |index| view.operands(record).get(index).and_then(|value: &Value| value.as_metadata());
        let is_label = view.op(record) == Op::DbgLabel;
        let kind = if is_label { DebugKind::Label } else { DebugKind::LocalVariable };
        let described = operand(0).filter(|&node| metadata.debug_kind(node) == Some(kind));
        let described = described.ok_or("this debug record names no local variable or label")?;
        let scope = metadata.node_field(described, "scope");
        require!(
            scope.and_then(|scope| self.owner(scope)) == self.owner(location.scope),
            "the variable and the location of this debug record lie in different subprograms"
        );
        if is_label {
            return Ok(());
        }
        let expression = operand(1).and_then(|node| metadata.expression(node));
        check_expression(expression.ok_or("this debug record has no !DIExpression")?)
    }
}

fn check_expression(elements: &[u64]) -> Check {
    let mut operations = dwarf::operations(elements).peekable();
    while let Some(operation) = operations.next() {
        let next = operations.peek().map(|next| next[0]);
        let is_valid = match operation[0] {
            dwarf::FRAGMENT => operation.len() == 3 && next.is_none(),
            dwarf::STACK_VALUE => next.is_none_or(|next| next == dwarf::FRAGMENT),
            code => code >= dwarf::DEREF,
        };
        require!(is_valid, "the !DIExpression of this debug record is malformed");
    }
    Ok(())
}
