//! Phis of one block that receive the same values.

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::hash::BuildHasher;
use theriac_ir::{Block, Editor, Function, Value};

/// Hashes a phi's entries in a way that does not depend on their order.
fn entries_hash(function: &Function, phi: Value) -> u64 {
    let hash = |(value, block): (Value, Block)| {
        FxBuildHasher.hash_one(((value != phi).then_some(value), block))
    };
    function.incoming(phi).map(hash).fold(0, u64::wrapping_add)
}

/// Two phis also count as equal where each receives itself.
fn have_same_entries(function: &Function, first: Value, second: Value) -> bool {
    let sorted = |phi| {
        let mut entries: Vec<_> = function
            .incoming(phi)
            .map(|(value, block)| (block, (value != phi).then_some(value)))
            .collect();
        entries.sort_by_key(|entry| entry.0);
        entries
    };
    function.local_type(first) == function.local_type(second) && sorted(first) == sorted(second)
}

/// Merges the equal phis of a block, and returns how many it removed.
pub(crate) fn merge_duplicate_phis(editor: &mut Editor, block: Block) -> usize {
    if editor.phis(block).nth(1).is_none() {
        return 0;
    }
    let mut hashes: SmallVec<[u64; 16]> =
        editor.phis(block).map(|phi| entries_hash(editor, phi)).collect();
    hashes.sort_unstable();
    if hashes.windows(2).all(|pair| pair[0] != pair[1]) {
        return 0;
    }
    let mut seen: FxHashMap<u64, Value> = FxHashMap::default();
    let mut merged = 0;
    editor.for_each_phi(block, |editor, phi| {
        let first = *seen.entry(entries_hash(editor, phi)).or_insert(phi);
        if first != phi && have_same_entries(editor, first, phi) {
            editor.merge_into(first, phi, false);
            editor.replace(phi, first);
            merged += 1;
        }
    });
    merged
}
