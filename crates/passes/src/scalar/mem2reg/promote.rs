//! Replacing the loads of one alloca by the values that were stored.

use super::Declaration;
use super::replace::Replacer;
use crate::PassContext;
use crate::utils::ssa_updater::{Definition, SsaUpdater};
use smallvec::SmallVec;
use std::cmp::Ordering;
use std::sync::Arc;
use theriac_analysis::{Query, underlying_object};
use theriac_base::Op;
use theriac_ir::{Block, Detail, DominatorTree, Editor, Position, Type, Use, Value, View};

/// The one type with which an alloca is loaded and stored, if nothing else needs its address.
pub(crate) fn promotable_type(view: View, alloca: Value) -> Option<Type> {
    let Detail::Alloca { ty: allocated, .. } = view.detail(alloca) else { return None };
    let mut accessed = None;
    for Use { user, index } in view.uses(alloca) {
        let ty = match view.op(user) {
            Op::Load => view.local_type(user),
            Op::Store if index == 1 => view.ty(view.operand(user, 0)),
            Op::LifetimeStart | Op::LifetimeEnd | Op::Assume => continue,
            Op::GetElementPtr | Op::BitCast | Op::AddrSpaceCast
                if view.users(user).all(|next| view.op(next) == Op::Assume) =>
            {
                continue;
            }
            _ => return None,
        };
        if view.access(user)?.volatile || *accessed.get_or_insert(ty) != ty {
            return None;
        }
    }
    Some(accessed.unwrap_or(allocated))
}

/// Removes the operand bundle through which an `assume` uses a pointer.
pub(crate) fn drop_assumed_use(editor: &mut Editor, Use { user, index }: Use) {
    let mut operands = editor.operands(user).to_vec();
    editor.edit_call_site(user, |site| {
        let mut end = 1;
        site.bundles.retain(|bundle| {
            let range = end..end + bundle.operand_count as usize;
            end = range.end;
            let is_dropped = range.contains(&index);
            if is_dropped {
                operands.drain(range);
            }
            !is_dropped
        });
    });
    editor.set_operands(user, &operands);
    if operands == [Value::TRUE] {
        editor.erase(user);
    }
}

/// What an alloca holds after a store, or after the start of its lifetime.
fn definition(editor: &Editor, write: Option<Value>, ty: Type) -> Definition {
    match write {
        Some(store) if editor.op(store) == Op::Store => Definition::StoredBy(store),
        _ => Definition::Value(editor.cx.undef(ty)),
    }
}

/// Promotes allocas one by one. The CFG must not change before [`Promoter::finish`].
#[derive(Default)]
pub(crate) struct Promoter {
    /// The allocas whose addresses were kept in the promoted ones. Entries repeat.
    pub released: Vec<Value>,
    tree: Option<Arc<DominatorTree>>,
    ssa: SsaUpdater,
    loads: Replacer,
    has_frontiers: bool,
    /// The loads, stores and lifetime starts of the alloca at hand.
    accesses: Vec<(Block, Value)>,
    last_writes: Vec<(Block, Value)>,
    /// The loads of that alloca that see a value from another block.
    exposed: Vec<(Block, Value)>,
    phis: Vec<Value>,
    promoted: usize,
}

impl Promoter {
    /// `ty` is what [`promotable_type`] gave.
    pub fn promote(
        &mut self,
        editor: &mut Editor,
        context: &mut PassContext,
        alloca: Value,
        ty: Type,
    ) {
        self.promoted += 1;
        let first_phi = self.phis.len();
        self.collect_accesses(editor, alloca);
        if !self.forward_only_store(editor) {
            self.forward_within_blocks(editor, ty);
            if !self.exposed.is_empty() {
                self.forward_across_blocks(editor, context, ty);
            }
        }
        if editor.name(alloca).is_some() {
            for (number, &phi) in self.phis[first_phi..].iter().enumerate() {
                editor.names().derive_name(phi, alloca, format_args!(".{number}"));
            }
        }
        if editor.debug_uses(alloca).next().is_some() {
            describe_variables(editor, alloca, ty, &self.phis[first_phi..]);
        }
        self.erase_alloca(editor, alloca, ty);
    }

    fn collect_accesses(&mut self, editor: &Editor, alloca: Value) {
        let is_access =
            |&user: &Value| matches!(editor.op(user), Op::Load | Op::Store | Op::LifetimeStart);
        let placed = |user| Some((editor.block_of(user)?, user));
        self.accesses.clear();
        self.accesses.extend(editor.users(alloca).filter(is_access).filter_map(placed));
    }

    /// Handles the usual case, which needs no sorting: one store that plainly precedes every load.
    fn forward_only_store(&mut self, editor: &mut Editor) -> bool {
        let mut stores = self.accesses.iter().filter(|access| editor.op(access.1) == Op::Store);
        let (Some(&(home, store)), None) = (stores.next(), stores.next()) else { return false };
        let is_entry = home == editor.entry();
        let is_in_order = |&(block, access): &(Block, Value)| {
            let is_later =
                if block == home { editor.comes_before(store, access) } else { is_entry };
            is_later == (editor.op(access) == Op::Load)
        };
        if !self.accesses.iter().all(is_in_order) {
            return false;
        }
        for &(_, access) in &self.accesses {
            if editor.op(access) == Op::Load {
                self.loads.replace(editor, access, editor.operand(store, 0));
            }
        }
        true
    }

    fn forward_within_blocks(&mut self, editor: &mut Editor, ty: Type) {
        self.accesses.sort_unstable_by(|a, b| match a.0.cmp(&b.0) {
            Ordering::Equal if editor.comes_before(a.1, b.1) => Ordering::Less,
            Ordering::Equal if a.1 != b.1 => Ordering::Greater,
            order => order,
        });
        self.last_writes.clear();
        self.exposed.clear();
        for run in self.accesses.chunk_by(|a, b| a.0 == b.0) {
            let mut write = None;
            for &(block, access) in run {
                if editor.op(access) != Op::Load {
                    write = Some(access);
                } else if write.is_some() || block == editor.entry() {
                    self.loads.replace(editor, access, definition(editor, write, ty).value(editor));
                } else {
                    self.exposed.push((block, access));
                }
            }
            self.last_writes.extend(write.map(|write| (run[0].0, write)));
        }
    }

    fn forward_across_blocks(&mut self, editor: &mut Editor, context: &mut PassContext, ty: Type) {
        let tree = &**self.tree.get_or_insert_with(|| context.dominators(editor));
        let mut stores = self.last_writes.iter().filter(|write| editor.op(write.1) == Op::Store);
        if let (Some(&(home, store)), None) = (stores.next(), stores.next())
            && self.exposed.iter().all(|&(block, _)| tree.strictly_dominates(home, block))
            && !self.last_writes.iter().any(|&(block, _)| tree.strictly_dominates(home, block))
        {
            for &(_, load) in &self.exposed {
                self.loads.replace(editor, load, editor.operand(store, 0));
            }
            return;
        }
        if !std::mem::replace(&mut self.has_frontiers, true) {
            self.ssa.enter_function(editor, tree);
        }
        let writes = self.last_writes.iter();
        self.ssa.define(
            tree,
            writes.map(|&(block, write)| (block, definition(editor, Some(write), ty))),
        );
        for &(block, load) in &self.exposed {
            let value = self.ssa.value_before(editor, tree, block, ty);
            self.loads.replace(editor, load, value);
        }
        self.ssa.finish(editor, tree, ty, &mut self.phis);
    }

    fn erase_alloca(&mut self, editor: &mut Editor, alloca: Value, ty: Type) {
        loop {
            let Some(found) = editor.uses(alloca).next() else { break };
            match editor.op(found.user) {
                Op::Assume => drop_assumed_use(editor, found),
                Op::Store if ty.is_pointer() => {
                    let object = underlying_object(editor.view(), editor.operand(found.user, 0));
                    self.released.extend((editor.op(object) == Op::Alloca).then_some(object));
                    editor.erase(found.user);
                }
                _ => {
                    let assumed = editor.uses(found.user).next();
                    match assumed {
                        Some(assumed) => drop_assumed_use(editor, assumed),
                        None => editor.erase(found.user),
                    }
                }
            }
        }
        editor.erase(alloca);
    }

    /// Removes the new phis that turned out to be needless.
    pub fn finish(&mut self, editor: &mut Editor, context: &mut PassContext) {
        context.count("allocas promoted", std::mem::take(&mut self.promoted));
        self.has_frontiers = false;
        for value in self.loads.finish(editor) {
            let object = underlying_object(editor.view(), value);
            self.released.extend((editor.op(object) == Op::Alloca).then_some(object));
        }
        let Some(tree) = self.tree.take() else { return };
        let Some(first_new) = self.phis.first().map(|phi| phi.index()) else { return };
        while let Some(phi) = self.phis.pop() {
            if editor.op(phi) != Op::Phi {
                continue;
            }
            let Some(value) = only_incoming_value(editor.view(), &tree, phi) else { continue };
            let is_new_phi =
                |&user: &Value| user.index() >= first_new && editor.op(user) == Op::Phi;
            self.phis.extend(editor.users(phi).filter(is_new_phi));
            let object = underlying_object(editor.view(), value);
            self.released.extend((editor.op(object) == Op::Alloca).then_some(object));
            editor.replace(phi, value);
        }
    }
}

/// The value that can stand for a phi whose other operands are itself, undef or poison.
fn only_incoming_value(view: View, tree: &DominatorTree, phi: Value) -> Option<Value> {
    let (mut only, mut undef, mut has_poison) = (None, None, false);
    for &value in view.operands(phi) {
        if view.cx.is_undef(value) {
            undef = Some(value);
        } else if view.cx.is_poison(value) {
            has_poison = true;
        } else if value != phi && *only.get_or_insert(value) != value {
            return None;
        }
    }
    let Some(value) = only else { return undef.or_else(|| Some(view.cx.poison(view.ty(phi)))) };
    let is_available = undef.is_none() && !has_poison
        || view.block_of(value) != view.block_of(phi) && tree.is_available(&view, value, phi);
    // Poison is not among the values that undef may take.
    (is_available && (undef.is_none() || Query::new(view).is_not_poison(value))).then_some(value)
}

/// Replaces the alloca's `#dbg_declare`s by a `#dbg_value` at each store and phi.
fn describe_variables(editor: &mut Editor, alloca: Value, ty: Type, phis: &[Value]) {
    let stores: SmallVec<[Value; 8]> =
        editor.users(alloca).filter(|&user| editor.op(user) == Op::Store).collect();
    for declaration in Declaration::all_of(editor, alloca) {
        let description = declaration.as_value(editor, ty);
        for &store in &stores {
            description.insert(editor, editor.operand(store, 0), Position::Before(store));
        }
        for &phi in phis {
            // It goes ahead of the records that are there, because they tell of later changes.
            let first = editor.block_of(phi).and_then(|block| editor.first_insertion_point(block));
            if let Some(last_phi_or_pad) = first.and_then(|first| editor.previous_inst(first)) {
                description.insert(editor, phi, Position::After(last_phi_or_pad));
            }
        }
        editor.erase(declaration.record);
    }
}
