//! Builds SSA form for a variable that is defined in several blocks, with phis only where a use
//! needs one.
//!
//! Liveness is not computed, because that takes time for every block that a value lives through.
//! For each variable, call [`SsaUpdater::define`], ask for its values, and then call
//! [`SsaUpdater::finish`].

#[doc(alias = "IDFCalculator")]
mod frontier;

use frontier::Frontiers;
use smallvec::SmallVec;
use theriac_base::Flags;
use theriac_ir::{Block, DominatorTree, Editor, Function, Position, Type, Value};

const NONE: u32 = u32::MAX;

/// What a variable holds at the end of a block.
#[derive(Clone, Copy)]
pub(crate) enum Definition {
    Value(Value),
    /// The operand of this store. It is read when needed, since it may be replaced meanwhile.
    StoredBy(Value),
}

impl Definition {
    pub fn value(self, function: &Function) -> Value {
        match self {
            Definition::Value(value) => value,
            Definition::StoredBy(store) => function.operand(store, 0),
        }
    }
}

/// A block that defines the variable, or in which different definitions meet.
#[derive(Clone, Copy)]
struct Site {
    block: Block,
    definition: Option<Definition>,
    is_join: bool,
    phi: Option<Value>,
}

/// Marks a block as a join, and returns whether it was no site before.
fn add_join(sites: &mut Vec<Site>, site_of: &mut [u32], block: Block) -> bool {
    if let Some(site) = sites.get_mut(site_of[block.index()] as usize) {
        site.is_join = true;
        return false;
    }
    site_of[block.index()] = sites.len() as u32;
    sites.push(Site { block, definition: None, is_join: true, phi: None });
    true
}

/// One updater serves many variables and functions, and reuses its memory.
#[doc(alias = "SSAUpdater")]
#[derive(Default)]
pub(crate) struct SsaUpdater {
    frontiers: Frontiers,
    sites: Vec<Site>,
    /// The site of each block, by its index. Between variables all are `NONE`.
    site_of: Vec<u32>,
    /// Each entry is a preorder index, and the nearest dominating site from that index on.
    nearest: Vec<(u32, u32)>,
    by_preorder: Vec<(u32, u32)>,
    enclosing: Vec<(u32, u32)>,
    /// The phis made for this variable. Those before `filled` have their operands.
    phis: Vec<Value>,
    filled: usize,
}

impl SsaUpdater {
    /// Must be called for each function, and again after its CFG has changed.
    pub fn enter_function(&mut self, function: &Function, tree: &DominatorTree) {
        self.frontiers.rebuild(function, tree);
        self.site_of.resize(self.site_of.len().max(function.block_count()), NONE);
    }

    /// Starts on a variable, given its last definition in each block that has one.
    pub fn define(
        &mut self,
        tree: &DominatorTree,
        definitions: impl Iterator<Item = (Block, Definition)> + Clone,
    ) {
        self.add_definitions(tree, definitions.clone());
        self.add_frontier(tree, definitions);
        self.index_sites(tree);
    }

    /// Works like [`SsaUpdater::define`], for a variable that is read only at the end of blocks that
    /// define it and at the start of `readers`. If every edge into those comes from a definition,
    /// the joins further on, which may be all of the function's, are not searched.
    pub fn define_for(
        &mut self,
        function: &Function,
        tree: &DominatorTree,
        definitions: impl Iterator<Item = (Block, Definition)> + Clone,
        readers: &[Block],
    ) {
        self.add_definitions(tree, definitions.clone());
        let readers = readers.iter().copied().filter(|&reader| tree.is_reachable(reader));
        let defines = |from: Block| self.site_of[from.index()] != NONE || !tree.is_reachable(from);
        if readers.clone().all(|reader| function.predecessors(reader).all(defines)) {
            for join in readers.filter(|&reader| function.unique_predecessor(reader).is_none()) {
                add_join(&mut self.sites, &mut self.site_of, join);
            }
        } else {
            self.add_frontier(tree, definitions);
        }
        self.index_sites(tree);
    }

    fn add_definitions(
        &mut self,
        tree: &DominatorTree,
        definitions: impl Iterator<Item = (Block, Definition)>,
    ) {
        let Self { sites, site_of, .. } = self;
        for (block, definition) in definitions.filter(|(block, _)| tree.is_reachable(*block)) {
            site_of[block.index()] = sites.len() as u32;
            sites.push(Site { block, definition: Some(definition), is_join: false, phi: None });
        }
    }

    fn add_frontier(
        &mut self,
        tree: &DominatorTree,
        definitions: impl Iterator<Item = (Block, Definition)>,
    ) {
        let Self { frontiers, sites, site_of, .. } = self;
        let blocks = definitions.map(|(block, _)| block).filter(|&block| tree.is_reachable(block));
        frontiers.iterate(tree, blocks, |block| add_join(sites, site_of, block));
    }

    /// Returns how many blocks define the variable or may need a phi for it.
    pub fn site_count(&self) -> usize {
        self.sites.len()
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

    /// The variable's value at the end of a block. It is undef where no definition reaches.
    #[doc(alias = "GetValueAtEndOfBlock")]
    pub fn value_after(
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
            Some(Site { definition: None, .. }) => self.phi_at(editor, site, ty),
            Some(Site { definition: Some(definition), .. }) => definition.value(editor),
            None => editor.cx.undef(ty),
        }
    }

    /// The variable's value at the start of a block.
    #[doc(alias = "GetValueInMiddleOfBlock")]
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

    /// Completes the variable's phis, and appends them to `phis`.
    pub fn finish(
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
