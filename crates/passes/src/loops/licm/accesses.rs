//! What a loop does to memory, and which of that touches a given location.

use super::Licm;
use crate::loops::SimpleLoop;
use rustc_hash::{FxHashMap, FxHashSet};
use theriac_analysis::{AliasTags, MemoryLocation, may_unwind_to_caller};
use theriac_base::Op;
use theriac_ir::{Context, MemoryKind, Metadata, MetadataKind, ModRef, Value, View};

/// A loop may ask this many alias queries, and this many more for each access in it.
const BASE_BUDGET: usize = 4096;
const BUDGET_PER_ACCESS: usize = 48;

/// The accesses of a loop and its inner loops. Those that have left it since stay listed.
#[derive(Default)]
pub(super) struct LoopAccesses {
    /// Every access, block by block and in order within each.
    pub all: Vec<Value>,
    writers: Vec<Value>,
    /// The instructions that may unwind to the caller.
    pub throwers: Vec<Value>,
    /// The domains of the alias scopes that each iteration declares anew.
    domains: FxHashSet<Metadata>,
    lasting_scopes: FxHashMap<Metadata, Option<Metadata>>,
    budget: usize,
}

fn domain_of(cx: &Context, scope: Option<Metadata>) -> Option<Metadata> {
    cx.metadata.tuple_operand(scope?, 1)
}

impl LoopAccesses {
    pub fn collect(&mut self, view: View, simple: SimpleLoop) {
        self.all.clear();
        self.writers.clear();
        self.throwers.clear();
        if !self.domains.is_empty() {
            (self.domains, self.lasting_scopes) = Default::default();
        }
        for inst in simple.insts(view) {
            match view.op(inst) {
                op if op.is_pure() => {}
                Op::Phi | Op::Br | Op::CondBr | Op::Assume | Op::SideEffect => {}
                Op::NoAliasScopeDecl => {
                    let list = view.operand(inst, 0).as_metadata();
                    let scopes = list.and_then(|list| view.cx.metadata.tuple(list));
                    let scopes = scopes.unwrap_or_default().iter();
                    self.domains.extend(scopes.filter_map(|&scope| domain_of(view.cx, scope)));
                }
                _ => {
                    let access = view.memory_access(inst);
                    self.all.extend((access != ModRef::NONE).then_some(inst));
                    self.writers.extend(access.writes().then_some(inst));
                    self.throwers.extend(may_unwind_to_caller(view, inst).then_some(inst));
                }
            }
        }
        self.budget = BASE_BUDGET + BUDGET_PER_ACCESS * self.all.len();
    }

    /// Returns the tags that also hold between different iterations.
    pub fn lasting_tags(&mut self, cx: &Context, tags: AliasTags) -> AliasTags {
        if self.domains.is_empty() {
            return tags;
        }
        let mut lasting = |list: Option<Metadata>| {
            *self.lasting_scopes.entry(list?).or_insert_with_key(|&list| {
                let mut scopes = cx.metadata.tuple(list)?.to_vec();
                scopes.retain(|&scope| {
                    domain_of(cx, scope).is_some_and(|domain| !self.domains.contains(&domain))
                });
                (!scopes.is_empty()).then(|| cx.metadata.intern_tuple(&scopes))
            })
        };
        AliasTags { scopes: lasting(tags.scopes), noalias: lasting(tags.noalias), ..tags }
    }

    /// Takes one query from the budget. Returns false if none is left.
    pub fn spend(&mut self) -> bool {
        self.budget = self.budget.saturating_sub(1);
        self.budget > 0
    }
}

impl Licm<'_, '_> {
    pub(super) fn dominates(&self, first: Value, second: Value) -> bool {
        match (self.editor.block_of(first), self.editor.block_of(second)) {
            (Some(a), Some(b)) if a == b => self.editor.comes_before(first, second),
            (Some(a), Some(b)) => self.simple.dominators.dominates(a, b),
            _ => false,
        }
    }

    /// Returns what `other` may do to `location` in any iteration. A scope that the loop declares
    /// speaks of one iteration, so it counts only if `is_accompanied`: the location is accessed in
    /// every iteration in which `other` matters.
    pub(super) fn effect_on(
        &mut self,
        other: Value,
        mut location: MemoryLocation,
        is_accompanied: impl FnOnce(&Self) -> bool,
    ) -> ModRef {
        if !self.scratch.accesses.spend() {
            return ModRef::READ_WRITE;
        }
        let lasting = self.scratch.accesses.lasting_tags(self.editor.cx, location.tags);
        if lasting != location.tags && !is_accompanied(self) {
            location.tags = lasting;
        }
        self.aliases.mod_ref(self.editor.view(), other, &location)
    }

    fn any_writer(&mut self, mut clobbers: impl FnMut(&mut Self, Value) -> bool) -> bool {
        for index in 0..self.scratch.accesses.writers.len() {
            let writer = self.scratch.accesses.writers[index];
            if !self.is_invariant(writer) && clobbers(self, writer) {
                // What clobbers one location is likely to clobber the next.
                self.scratch.accesses.writers.swap(0, index);
                return true;
            }
        }
        false
    }

    /// Returns whether the loop may write to a location that `reader` reads.
    fn is_written(&mut self, reader: Value, location: MemoryLocation) -> bool {
        let block = self.editor.block_of(reader);
        let is_in_every_iteration = block.is_some_and(|block| {
            self.simple.dominators.dominates(block, self.simple.latch)
                && self.simple.forest.nest(self.simple.id).nth(1).is_none()
        });
        !self.aliases.is_constant_memory(self.editor.view(), &location)
            && self.any_writer(|licm, writer| {
                let is_accompanied =
                    |licm: &Self| is_in_every_iteration || licm.dominates(reader, writer);
                licm.effect_on(writer, location, is_accompanied).writes()
            })
    }

    /// Returns whether the loop may change the result of an unordered load.
    pub(super) fn is_load_clobbered(&mut self, load: Value) -> bool {
        let view = self.editor.view();
        view.attachment(load, MetadataKind::INVARIANT_LOAD).is_none()
            && MemoryLocation::of(view, load).is_none_or(|location| self.is_written(load, location))
    }

    /// Returns whether the loop may change the result of a call that only reads.
    pub(super) fn is_call_clobbered(&mut self, call: Value) -> bool {
        let view = self.editor.view();
        let effects = view.call_effects(call);
        if effects.overall() == ModRef::NONE {
            return false;
        }
        if effects.with(MemoryKind::Argument, ModRef::NONE).overall() != ModRef::NONE {
            return self.any_writer(|licm, writer| {
                let view = licm.editor.view();
                let is_plain = view.access(writer).is_some_and(|access| access.is_unordered());
                let written = MemoryLocation::of(view, writer).filter(|_| is_plain);
                written.is_none_or(|written| licm.effect_on(call, written, |_| false).reads())
            });
        }
        (0..view.call_arguments(call).len()).any(|index| {
            let (view, argument) = (self.editor.view(), self.editor.operand(call, index));
            let (ty, tags) = (view.ty(argument), AliasTags::of(view, call));
            view.cx.scalar_type(ty).is_pointer()
                && (ty.is_vector()
                    || self
                        .is_written(call, MemoryLocation { pointer: argument, size: None, tags }))
        })
    }
}
