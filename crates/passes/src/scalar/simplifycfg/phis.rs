//! Removes the phis that have only one value, or the same values as another phi.

use super::Simplifier;
use smallvec::SmallVec;
use theriac_ir::{Block, Value};

impl Simplifier<'_, '_> {
    pub(super) fn simplify_phis(&mut self, block: Block) -> bool {
        let version = self.ir.version();
        let mut dead = SmallVec::<[Value; 4]>::new();
        self.ir.for_each_phi(block, |editor, phi| {
            let mut others = editor.operands(phi).iter().copied().filter(|&value| value != phi);
            let only = others.next().filter(|&first| others.all(|other| other == first));
            drop(others);
            match only {
                Some(only) => editor.replace(phi, only),
                None if editor.is_unused(phi) => dead.push(phi),
                None => {}
            }
        });
        dead.into_iter().for_each(|phi| _ = self.ir.erase_if_dead(phi));
        if self.ir.phis(block).nth(1).is_some() {
            self.merge_duplicate_phis(block);
        }
        self.ir.version() != version
    }

    fn merge_duplicate_phis(&mut self, block: Block) {
        // The hashes are summed, so that the order of the entries makes no difference.
        let digest = |phi| {
            let mix = |(value, from): (Value, Block)| {
                let product = (u64::from(value.bits()) << 32 | from.index() as u64)
                    .wrapping_mul(0x9e37_79b9_7f4a_7c15);
                (product ^ product >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
            };
            self.ir.incoming(phi).map(mix).fold(0, u64::wrapping_add)
        };
        let mut phis: SmallVec<[(u64, usize, Value); 8]> =
            self.ir.phis(block).enumerate().map(|(place, phi)| (digest(phi), place, phi)).collect();
        phis.sort_unstable_by_key(|&(digest, place, _)| (digest, place));
        let mut duplicates = SmallVec::<[(usize, Value, Value); 2]>::new();
        for alike in phis.chunk_by(|a, b| a.0 == b.0) {
            let kept = alike[0].2;
            let is_same = |phi| {
                self.ir.incoming(phi).all(|(value, from)| self.value_from(kept, from) == value)
            };
            duplicates.extend(
                alike[1..]
                    .iter()
                    .filter(|other| is_same(other.2))
                    .map(|&(_, place, phi)| (place, kept, phi)),
            );
        }
        // Digests depend on how constants were numbered, which must not show.
        duplicates.sort_unstable_by_key(|duplicate| duplicate.0);
        for (_, kept, phi) in duplicates {
            self.ir.merge_into(kept, phi, false);
            self.ir.replace(phi, kept);
        }
    }
}
