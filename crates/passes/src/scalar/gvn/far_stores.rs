//! Finding the store that a load reads when it lies further up the block than a search may go, as
//! in the initializer of a large struct.
//!
//! Few blocks need this, so the walk only lists their writes. Each is indexed at most once, when a
//! search runs out of budget.

use super::Gvn;
use super::coerce::Source;
use super::memdep::{Wanted, source_in};
use std::collections::BTreeMap;
use theriac_analysis::{AliasAnalysis, MemoryLocation, strip_constant_offsets};
use theriac_base::Op;
use theriac_ir::{Value, View};

/// Each write is checked against every base, so only the latest few are kept.
const MAX_BASES: usize = 8;

/// The stores at constant offsets from one pointer whose bytes nothing has written since.
struct Fields {
    base: Value,
    /// Each store and the end of its bytes, by their start. No two overlap.
    stores: BTreeMap<i64, (Value, i64)>,
}

#[derive(Default)]
pub(super) struct FarStores {
    /// The instructions of the block so far that may write, and are not indexed yet.
    writes: Vec<Value>,
    indexed: Vec<Fields>,
}

/// The base of a plain store's address, and the start and end of its bytes from there.
fn stored_bytes(view: View, inst: Value) -> Option<(Value, i64, i64)> {
    view.access(inst).filter(|access| view.op(inst) == Op::Store && access.is_unordered())?;
    let location = MemoryLocation::of(view, inst)?;
    let (base, start) = strip_constant_offsets(view, location.pointer);
    let end = start.checked_add_unsigned(location.size?)?;
    // Offsets wrap at the width of an index, so far ones could meet from both sides.
    let index_bits = view.cx.layout().pointer(view.ty(base).address_space()?).index_bits;
    let reach = 1i64 << (index_bits.clamp(2, 64) - 2);
    (-reach <= start && start < end && end <= reach).then_some((base, start, end))
}

impl Fields {
    fn overwrite(&mut self, store: Value, start: i64, end: i64) {
        while let Some((&earlier, &(_, earlier_end))) = self.stores.range(..end).next_back()
            && earlier_end > start
        {
            self.stores.remove(&earlier);
        }
        self.stores.insert(start, (store, end));
    }
}

impl FarStores {
    pub fn start_block(&mut self) {
        self.writes.clear();
        self.indexed.clear();
    }

    pub fn note_write(&mut self, inst: Value) {
        self.writes.push(inst);
    }

    fn index(&mut self, view: View, aliases: &mut AliasAnalysis) {
        for write in self.writes.drain(..).filter(|&write| view.is_instruction(write)) {
            let stored = stored_bytes(view, write);
            self.indexed.retain(|fields| {
                stored.is_some_and(|(base, ..)| base == fields.base)
                    || !aliases
                        .mod_ref(view, write, &MemoryLocation::new(fields.base, None))
                        .writes()
            });
            let Some((base, start, end)) = stored else { continue };
            let place = self.indexed.iter().position(|fields| fields.base == base);
            let mut fields = place
                .map_or(Fields { base, stores: BTreeMap::new() }, |at| self.indexed.remove(at));
            fields.overwrite(write, start, end);
            self.indexed.insert(0, fields);
            self.indexed.truncate(MAX_BASES);
        }
    }
}

impl Gvn<'_, '_> {
    /// What a store earlier in the block left in the wanted memory, at any distance.
    pub(super) fn far_store(&mut self, wanted: &Wanted) -> Option<Source> {
        let view = self.editor.view();
        let far_stores = &mut self.tables.far_stores;
        far_stores.index(view, &mut self.aliases);
        let (base, offset) = strip_constant_offsets(view, wanted.location.pointer);
        let fields = far_stores.indexed.iter().find(|fields| fields.base == base)?;
        let (&start, &(store, _)) = fields.stores.range(..=offset).next_back()?;
        source_in(view, store, offset.abs_diff(start), wanted)
    }
}
