//! Keeps memory at an invariant address in a register: it is loaded ahead of the loop, and stored
//! in the exits.

use super::Licm;
use crate::utils::memory_walk::{Walk, leaves_undefined};
use crate::utils::ssa_updater::Definition;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_analysis::{AliasTags, MemoryLocation, strip_constant_offsets};
use theriac_base::{Flags, Op};
use theriac_ir::{Access, Align, Block, Detail, MetadataKind, ModRef, Type, Value, View};

/// The accesses to one address are compared pair by pair.
const MAX_ACCESSES: usize = 64;
/// Each exit gets a store for each location.
const MAX_EXITS: usize = 32;

/// The simple loads and stores of one address, block by block and in order within each.
type Accesses = SmallVec<[Value; 4]>;

/// How a location is promoted.
struct Promotion {
    pointer: Value,
    ty: Type,
    align: Align,
    /// The tags for the new accesses.
    tags: AliasTags,
    needs_initial_load: bool,
    /// If false, the stores stay in the loop and only the loads go.
    sinks_stores: bool,
}

fn is_store(view: View, inst: Value) -> bool {
    view.op(inst) == Op::Store
}

fn accessed_type(view: View, inst: Value) -> Type {
    view.ty(if is_store(view, inst) { view.operand(inst, 0) } else { inst })
}

impl Licm<'_, '_> {
    /// Returns whether anything was promoted.
    #[doc(alias = "promoteLoopAccessesToScalars")]
    pub(super) fn promote_all(&mut self) -> bool {
        let candidates = self.candidates();
        if candidates.is_empty() {
            return false;
        }
        let (exits, before) = (self.exits_for_stores(), self.counts.promoted);
        for accesses in candidates {
            if let Some(promotion) = self.plan(&accesses, &exits) {
                self.promote(&accesses, &exits, &promotion);
                self.counts.promoted += 1;
            }
        }
        self.counts.promoted > before
    }

    fn candidates(&self) -> Vec<Accesses> {
        let view = self.editor.view();
        let address = |inst| {
            let is_simple = view.access(inst).is_some_and(|access| access.is_simple());
            let pointer = view.accessed_pointer(inst).filter(|_| is_simple)?;
            (self.is_invariant(pointer) && !self.is_invariant(inst))
                .then(|| strip_constant_offsets(view, pointer))
        };
        let all = self.scratch.accesses.all.iter().copied();
        let mut places = FxHashMap::default();
        for address in all.clone().filter(|&inst| is_store(view, inst)).filter_map(address) {
            let next = places.len();
            places.entry(address).or_insert(next);
        }
        let mut candidates = vec![Accesses::new(); places.len()];
        for inst in all.filter(|_| !places.is_empty()) {
            if let Some(&place) = address(inst).and_then(|address| places.get(&address)) {
                candidates[place].push(inst);
            }
        }
        candidates.retain(|accesses| {
            let ty = accessed_type(view, accesses[0]);
            accesses.len() <= MAX_ACCESSES
                && accesses.iter().all(|&inst| accessed_type(view, inst) == ty)
        });
        candidates
    }

    /// Returns the exit blocks, or none if they cannot all take a store.
    fn exits_for_stores(&mut self) -> Vec<Block> {
        let edges = self.simple.forest.exit_edges(self.editor, self.simple.id);
        let mut exits: Vec<Block> = edges.iter().map(|edge| edge.1).collect();
        exits.sort_unstable();
        exits.dedup();
        let is_usable =
            exits.len() <= MAX_EXITS && exits.iter().all(|&exit| self.is_usable_exit(exit));
        if is_usable { exits } else { Vec::new() }
    }

    /// Returns what the rest of the loop may do to the location, as seen through these tags.
    fn interference(&mut self, accesses: &[Value], locations: &[MemoryLocation]) -> ModRef {
        let mut total = ModRef::NONE;
        for index in 0..self.scratch.accesses.all.len() {
            let other = self.scratch.accesses.all[index];
            if self.is_invariant(other) || accesses.contains(&other) {
                continue;
            }
            for &location in locations {
                let is_accompanied =
                    |licm: &Self| accesses.iter().any(|&access| licm.dominates(access, other));
                total = total.union(self.effect_on(other, location, is_accompanied));
                if total.writes() {
                    return total;
                }
            }
        }
        total
    }

    fn plan(&mut self, accesses: &[Value], exits: &[Block]) -> Option<Promotion> {
        let view = self.editor.view();
        let ty = accessed_type(view, accesses[0]);
        let mut locations = SmallVec::<[MemoryLocation; 2]>::new();
        for &inst in accesses {
            let location = MemoryLocation::of(view, inst)?;
            locations.extend((!locations.contains(&location)).then_some(location));
        }
        let size = locations[0].size?;
        let (stores, loads): (Accesses, Accesses) =
            accesses.iter().copied().partition(|&inst| is_store(view, inst));
        let interference = self.interference(accesses, &locations);
        (!interference.writes()).then_some(())?;

        let certain: Accesses =
            accesses.iter().copied().filter(|&inst| self.must_execute(inst)).collect();
        let view = self.editor.view();
        let align_of = |&inst: &Value| view.access(inst).map_or(Align::ONE, |access| access.align);
        let align = certain.iter().map(align_of).max().or(accesses.iter().map(align_of).min())?;
        // Another pointer to the same address may be poison if its access does not run.
        let pointer = view.accessed_pointer(*certain.first().unwrap_or(&stores[0]))?;
        let is_stored_before = |&exit: &Block| {
            let mut blocks = stores.iter().filter_map(|&store| view.block_of(store));
            blocks.any(|block| self.simple.dominators.dominates(block, exit))
        };
        let is_one_pointer = locations.iter().all(|location| location.pointer == pointer);
        let exits_follow_stores = is_one_pointer && exits.iter().all(is_stored_before);
        let loads_follow_stores =
            loads.iter().all(|&load| stores.iter().any(|&store| self.dominates(store, load)));
        let is_store_certain =
            exits_follow_stores || certain.iter().any(|&inst| is_store(view, inst));
        let may_load = certain.iter().any(|&inst| !is_store(view, inst))
            || !certain.is_empty() && view.may_speculate_accesses()
            || self.may_speculate && self.query().is_safe_to_load(pointer, size, align);

        let location = MemoryLocation::new(pointer, Some(size));
        let sinks_stores = interference == ModRef::NONE
            && !exits.is_empty()
            && (may_load || loads_follow_stores && exits_follow_stores)
            && self.is_unseen_on_unwind(pointer)
            && (is_store_certain || self.may_invent_store(accesses, location, ty));
        (sinks_stores || may_load && !loads_follow_stores).then_some(())?;

        let shares = |kind: fn(&AliasTags) -> _| {
            let first = kind(&locations[0].tags);
            if locations.iter().all(|location| kind(&location.tags) == first) {
                first
            } else {
                None
            }
        };
        let tags = AliasTags {
            tbaa: shares(|tags| tags.tbaa),
            scopes: shares(|tags| tags.scopes),
            noalias: shares(|tags| tags.noalias),
        };
        // Tags say nothing about an access that the program might not have made.
        let tags = match if sinks_stores { is_store_certain } else { !certain.is_empty() } {
            true => self.scratch.accesses.lasting_tags(self.editor.cx, tags),
            false => AliasTags::default(),
        };
        Some(Promotion { pointer, ty, align, tags, needs_initial_load: may_load, sinks_stores })
    }

    /// An exception that leaves the function passes no exit, and so misses the store.
    fn is_unseen_on_unwind(&mut self, pointer: Value) -> bool {
        let view = self.editor.view();
        let object = self.aliases.object(view, pointer);
        let accesses = &mut self.scratch.accesses;
        (0..accesses.throwers.len()).all(|index| {
            accesses.spend()
                && self.aliases.is_dead_on_unwind(view, object, accesses.throwers[index])
        })
    }

    /// Returns whether an exit may write back a value that the loop never changed. No other thread
    /// may be able to see that, and the tags of accesses that need not run prove nothing.
    fn may_invent_store(&mut self, accesses: &[Value], location: MemoryLocation, ty: Type) -> bool {
        let (view, entry) = (self.editor.view(), self.preheader_end());
        let object = self.aliases.object(view, location.pointer);
        // An earlier store shows that the bytes are writable. It must have the same type, or a load
        // and a store would spread poison, or strip a pointer's provenance.
        let is_same_store = |walk: &mut Walk, writer| match view.op(writer) {
            Op::Store => {
                accessed_type(view, writer) == ty && walk.offset_in(writer, &location) == Some(0)
            }
            Op::Memset => walk.offset_in(writer, &location).is_some(),
            _ => leaves_undefined(view, writer, object),
        };
        let walker = &mut self.scratch.walker;
        let mut walk = Walk { view, tree: self.simple.dominators, aliases: self.aliases, walker };
        view.may_speculate_accesses()
            && walk.aliases.is_private_through(view, object, view.terminator(self.simple.latch))
            && walk.all_clobbers(entry, &location, None, is_same_store)
            && self.interference(accesses, &[location]) == ModRef::NONE
    }

    fn tag(&mut self, inst: Value, tags: AliasTags) {
        self.editor.set_attachment(inst, MetadataKind::TBAA, tags.tbaa);
        self.editor.set_attachment(inst, MetadataKind::ALIAS_SCOPE, tags.scopes);
        self.editor.set_attachment(inst, MetadataKind::NOALIAS, tags.noalias);
    }

    fn promote(&mut self, accesses: &[Value], exits: &[Block], promotion: &Promotion) {
        let &Promotion { pointer, ty, align, tags, .. } = promotion;
        let (tree, access) = (self.simple.dominators, Access::simple(align));
        if !std::mem::replace(&mut self.scratch.is_updater_ready, true) {
            self.scratch.updater.enter_function(self.editor, tree);
        }
        let mut definitions = SmallVec::<[(Block, Definition); 4]>::new();
        let end = self.preheader_end();
        let initial = promotion.needs_initial_load.then(|| {
            let load = self.editor.before(end).located(None).load(ty, pointer, access);
            self.editor.names().derive_name(load, pointer, ".promoted");
            self.tag(load, tags);
            definitions.push((self.simple.preheader, Definition::Value(load)));
            load
        });
        let view = self.editor.view();
        let placed: SmallVec<[(Value, Block); 4]> =
            accesses.iter().filter_map(|&inst| Some((inst, view.block_of(inst)?))).collect();
        let stores: Accesses =
            accesses.iter().copied().filter(|&inst| is_store(view, inst)).collect();
        for &(store, block) in placed.iter().filter(|entry| is_store(view, entry.0)) {
            if definitions.last().is_some_and(|last| last.0 == block) {
                definitions.pop();
            }
            definitions.push((block, Definition::StoredBy(store)));
        }
        self.scratch.updater.define(tree, definitions.iter().copied());

        let mut last_store = None;
        for (inst, block) in placed {
            if self.editor.op(inst) == Op::Store {
                last_store = Some((inst, block));
                continue;
            }
            let value = match last_store {
                Some((store, home)) if home == block => self.editor.operand(store, 0),
                _ => self.scratch.updater.value_before(self.editor, tree, block, ty),
            };
            self.editor.replace(inst, value);
        }
        if promotion.sinks_stores {
            let locations = stores.iter().map(|&store| self.editor.debug_location(store));
            let location = locations.reduce(|a, b| self.editor.cx.merged_location(a, b)).flatten();
            for &exit in exits {
                let value = self.scratch.updater.value_before(self.editor, tree, exit, ty);
                let store = self.editor.create(
                    Op::Store,
                    Type::VOID,
                    Flags::NONE,
                    Detail::Access(access),
                    &[value, pointer],
                );
                self.editor.set_debug_location(store, location);
                self.insert_in_exit(store, exit);
                self.tag(store, tags);
            }
        }
        self.scratch.updater.finish(self.editor, tree, ty, &mut Vec::new());
        if promotion.sinks_stores {
            stores.into_iter().for_each(|store| self.editor.erase(store));
        }
        if let Some(load) = initial.filter(|&load| self.editor.is_unused(load)) {
            self.editor.erase(load);
        }
    }
}
