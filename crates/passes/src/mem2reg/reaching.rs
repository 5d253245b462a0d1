//! Which write to a slot reaches a block, with phis made only where a load needs one.
//!
//! No liveness is computed: that takes time for every block that a value lives through.

use super::frontier::Frontiers;
use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{Block, DominatorTree, Editor, Function, Position, Type, Value};

const NONE: u32 = u32::MAX;

/// A block that writes the slot, or where different writes meet.
#[derive(Clone, Copy)]
struct Site {
    block: Block,
    last_write: Option<Value>,
    is_join: bool,
    phi: Option<Value>,
}

#[derive(Default)]
pub(super) struct ReachingWrites {
    frontiers: Frontiers,
    sites: Vec<Site>,
    /// By block index; `NONE` between slots.
    site_of: Vec<u32>,
    /// From each preorder index on, the nearest site that dominates.
    nearest: Vec<(u32, u32)>,
    by_preorder: Vec<(u32, u32)>,
    enclosing: Vec<(u32, u32)>,
    /// The phis made for this slot. Those before `filled` have their operands.
    phis: Vec<Value>,
    filled: usize,
}

/// What the slot holds after a store, or after the start of its lifetime.
pub(super) fn written_value(editor: &Editor, write: Option<Value>, ty: Type) -> Value {
    match write {
        Some(store) if editor.op(store) == Op::Store => editor.operand(store, 0),
        _ => editor.cx.undef(ty),
    }
}

impl ReachingWrites {
    pub fn enter_function(&mut self, function: &Function, tree: &DominatorTree) {
        self.frontiers.rebuild(function, tree);
        self.site_of.resize(self.site_of.len().max(function.block_count()), NONE);
    }

    /// Starts on a slot, given the last write in each block that has one.
    pub fn enter_slot(&mut self, tree: &DominatorTree, writes: &[(Block, Value)]) {
        let Self { frontiers, sites, site_of, .. } = self;
        let writes = writes.iter().filter(|(block, _)| tree.is_reachable(*block));
        for &(block, write) in writes.clone() {
            site_of[block.index()] = sites.len() as u32;
            sites.push(Site { block, last_write: Some(write), is_join: false, phi: None });
        }
        frontiers.iterate(tree, writes.map(|write| write.0), |block| {
            if let Some(site) = sites.get_mut(site_of[block.index()] as usize) {
                site.is_join = true;
                return false;
            }
            site_of[block.index()] = sites.len() as u32;
            sites.push(Site { block, last_write: None, is_join: true, phi: None });
            true
        });
        self.index_sites(tree);
    }

    fn index_sites(&mut self, tree: &DominatorTree) {
        let Self { sites, nearest, by_preorder, enclosing, .. } = self;
        by_preorder.clear();
        by_preorder.extend(sites.iter().map(|site| tree.preorder_index(site.block)).zip(0..));
        by_preorder.sort_unstable();
        by_preorder.push((NONE, NONE));
        nearest.clear();
        nearest.push((0, NONE));
        for &(enter, index) in by_preorder.iter() {
            while let Some((end, _)) = enclosing.pop_if(|(end, _)| *end <= enter) {
                nearest.push((end, enclosing.last().map_or(NONE, |outer| outer.1)));
            }
            if let Some(site) = sites.get(index as usize) {
                nearest.push((enter, index));
                enclosing.push((enter + tree.subtree(site.block).len() as u32, index));
            }
        }
    }

    fn phi_at(&mut self, editor: &mut Editor, site: usize, ty: Type) -> Value {
        let Site { block, phi, .. } = self.sites[site];
        if let Some(phi) = phi {
            return phi;
        }
        let unknown = |from| (Value::FALSE, from);
        // Phis that list their blocks in one order are cheap to compare.
        let incoming: SmallVec<[_; 8]> = match editor.phis(block).next() {
            Some(other) => editor.incoming(other).map(|(_, from)| unknown(from)).collect(),
            None => {
                let mut newest_first: SmallVec<_> =
                    editor.predecessors(block).map(unknown).collect();
                newest_first.reverse();
                newest_first
            }
        };
        let phi = editor.create_phi(ty, Flags::NONE, &incoming);
        editor.insert(phi, Position::Start(block));
        self.sites[site].phi = Some(phi);
        self.phis.push(phi);
        phi
    }

    fn value_after(
        &mut self,
        editor: &mut Editor,
        tree: &DominatorTree,
        block: Block,
        ty: Type,
    ) -> Value {
        if !tree.is_reachable(block) {
            return editor.cx.poison(ty);
        }
        let enter = tree.preorder_index(block);
        let site =
            self.nearest[self.nearest.partition_point(|from| from.0 <= enter) - 1].1 as usize;
        match self.sites.get(site) {
            Some(Site { last_write: None, .. }) => self.phi_at(editor, site, ty),
            found => written_value(editor, found.and_then(|site| site.last_write), ty),
        }
    }

    /// What the slot holds at the start of a block.
    pub fn value_before(
        &mut self,
        editor: &mut Editor,
        tree: &DominatorTree,
        block: Block,
        ty: Type,
    ) -> Value {
        let site = self.site_of[block.index()] as usize;
        if self.sites.get(site).is_some_and(|site| site.is_join) {
            return self.phi_at(editor, site, ty);
        }
        match tree.immediate_dominator(block) {
            Some(dominator) => self.value_after(editor, tree, dominator, ty),
            None if tree.is_reachable(block) => editor.cx.undef(ty),
            None => editor.cx.poison(ty),
        }
    }

    /// Completes the slot's phis, and appends them to `phis`.
    pub fn leave_slot(
        &mut self,
        editor: &mut Editor,
        tree: &DominatorTree,
        ty: Type,
        phis: &mut Vec<Value>,
    ) {
        while let Some(&phi) = self.phis.get(self.filled) {
            self.filled += 1;
            for index in 0..editor.operands(phi).len() {
                let from = editor.incoming_block(phi, index);
                let value = self.value_after(editor, tree, from, ty);
                editor.set_operand(phi, index, value);
            }
        }
        self.filled = 0;
        phis.append(&mut self.phis);
        for site in self.sites.drain(..) {
            self.site_of[site.block.index()] = NONE;
        }
    }
}
