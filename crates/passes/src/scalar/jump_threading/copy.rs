//! Copies blocks for some of their predecessors, and repairs SSA form afterwards.
//!
//! Until [`Copier::finish`], a use of a copied instruction means whichever copy ran last. So the
//! copies of one round need not be independent of each other.

use super::plan::Choice;
use crate::PassContext;
use crate::scalar::simplifycfg::CfgEditor;
use crate::utils::ssa_updater::{Definition, SsaUpdater};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::Op;
use theriac_combine::simplify_instruction;
use theriac_ir::{
    Block, DominatorTree, Editor, Function, MetadataKind, Position, Use, Value, ValueMap,
};

/// How much work copying may take for each value that the function had at the start.
const FUEL_PER_VALUE: usize = 64;
/// Repairing one value may put a phi in every block. So a round repairs this many values divided by
/// the number of blocks, or the minimum.
const MAX_PHIS_PER_ROUND: usize = 1 << 18;
const MIN_REPAIRS_PER_ROUND: usize = 48;
/// How many users of a new phi are simplified.
const MAX_USERS: usize = 16;

#[derive(Default)]
pub(super) struct Copier {
    /// The block that each copy of this round was made from.
    origins: FxHashMap<Block, Block>,
    blocks: Vec<Block>,
    /// Each copied instruction, with a block and what stands for it there.
    definitions: Vec<(Value, Block, Value)>,
    /// Instructions that hold a value which the repair may still need or replace.
    placeholders: Vec<Value>,
    updater: SsaUpdater,
    phis: Vec<Value>,
    fuel: usize,
    /// How many instructions that were copied in this round are used far from their block.
    repairs: usize,
}

impl Copier {
    pub fn start(&mut self, editor: &Editor) {
        self.fuel = FUEL_PER_VALUE * editor.value_count();
    }

    pub fn is_round_full(&self, function: &Function) -> bool {
        self.repairs >= (MAX_PHIS_PER_ROUND / function.block_count()).max(MIN_REPAIRS_PER_ROUND)
    }

    pub fn has_fuel(&self) -> bool {
        self.fuel > 0
    }

    /// Folds a terminator. Its condition is kept until the repair, which may need what it uses.
    pub fn fold(&mut self, editor: &mut CfgEditor, block: Block, choice: Choice) {
        let terminator = editor.terminator(block);
        let (condition, target) =
            (editor.operand(terminator, 0), editor.operand(terminator, choice));
        if !self.blocks.is_empty() && editor.is_instruction(condition) {
            self.placeholders.push(editor.before(terminator).freeze(condition));
        }
        editor.jump_to(block, target.as_block());
    }

    /// Makes the copies of a [`Step::Copy`](super::Step::Copy), and counts them. If every edge has
    /// a choice, the block itself serves one of them, which is returned for the caller to fold.
    pub fn copy(
        &mut self,
        editor: &mut CfgEditor,
        block: Block,
        routes: &[(Block, Option<Choice>)],
        has_loops: bool,
    ) -> (usize, Option<Choice>) {
        let terminator = editor.terminator(block);
        // A use in a block that only this one leads to needs one phi, and no search for others.
        let is_far = |found: Use| {
            let is_next = |reader| {
                editor.op(found.user) != Op::Phi && editor.unique_predecessor(reader) == Some(block)
            };
            editor.reading_block(found).is_none_or(|reader| reader != block && !is_next(reader))
        };
        self.repairs += editor.insts(block).filter(|&inst| editor.uses(inst).any(is_far)).count();
        let (mut edges, mut is_complete) = (Vec::new(), true);
        for from in editor.predecessors(block) {
            // What holds on an edge also holds on its copies.
            let origin = self.origins.get(&from).copied().unwrap_or(from);
            match routes.binary_search_by_key(&origin, |route| route.0).map(|at| routes[at].1) {
                Ok(choice) => {
                    let target = choice.and_then(|at| editor.operand(terminator, at).as_block());
                    edges.push((target, from, choice));
                }
                Err(_) => is_complete = false,
            }
        }
        edges.sort_unstable();
        edges.dedup();
        let mut groups: Vec<_> = edges.chunk_by(|a, b| a.0 == b.0).collect();
        let last = groups.pop_if(|_| is_complete).and_then(|group| group[0].2);
        for (count, group) in groups.iter().enumerate() {
            let sources: SmallVec<[Block; 8]> = group.iter().map(|edge| edge.1).collect();
            let searched = |&from: &Block| editor.operands(editor.terminator(from)).len();
            let work =
                sources.iter().map(searched).sum::<usize>() / 8 + editor.nodes(block).count();
            self.fuel = self.fuel.saturating_sub(work);
            if !self.has_fuel() {
                return (count, None);
            }
            self.copy_for(editor, block, &sources, group[0].0, has_loops);
        }
        (groups.len(), last)
    }

    #[doc(alias = "threadEdge")]
    fn copy_for(
        &mut self,
        editor: &mut CfgEditor,
        block: Block,
        sources: &[Block],
        target: Option<Block>,
        has_loops: bool,
    ) {
        let copy = editor.split_predecessors(block, sources, ".thread");
        let (jump, terminator) = (editor.terminator(copy), editor.terminator(block));
        let nodes: SmallVec<[Value; 16]> = editor.nodes(block).collect();
        let mut map = ValueMap::default();
        for &node in nodes.iter().filter(|&&node| node != terminator) {
            let value = if editor.op(node) == Op::Phi {
                let mut incoming = editor.value_from(node, copy);
                if editor.block_of(incoming).is_some_and(|home| home != copy) {
                    incoming = editor.before(jump).freeze(incoming);
                    self.placeholders.push(incoming);
                }
                map.insert(node, incoming);
                incoming
            } else {
                let clone = editor.clone_inst(node, &mut map, Position::Before(jump));
                editor.names().derive_name(clone, node, "");
                clone
            };
            if !editor.is_unused(node) || editor.debug_uses(node).next().is_some() {
                self.definitions.push((node, copy, value));
            }
        }
        if has_loops && nodes.iter().any(|&node| editor.op(node) == Op::NoAliasScopeDecl) {
            drop_alias_scopes(editor, copy);
        }
        editor.erase(jump);
        editor.remove_entries(block, copy);
        let location = editor.debug_location(terminator);
        match target {
            Some(target) => editor.at(Position::End(copy)).located(location).br(target),
            None => editor.clone_inst(terminator, &mut map, Position::End(copy)),
        };
        for successor in editor.successors(copy).collect::<SmallVec<[Block; 2]>>() {
            for phi in editor.phis(successor).collect::<SmallVec<[Value; 8]>>() {
                let value = map.map(editor.value_from(phi, block));
                editor.add_entry(phi, value, copy);
                self.fuel = self.fuel.saturating_sub(1);
            }
        }
        self.origins.insert(copy, block);
        self.blocks.extend([copy, block]);
    }

    /// Gives each use the copy that reaches it, and simplifies the copies.
    pub fn finish(&mut self, editor: &mut CfgEditor, context: &mut PassContext) {
        self.repairs = 0;
        if self.blocks.is_empty() {
            return;
        }
        self.origins.clear();
        let tree = context.dominators(editor);
        let mut definitions = std::mem::take(&mut self.definitions);
        definitions.sort_by_key(|definition| (definition.0.index(), definition.1));
        let mut is_ready = false;
        for copies in definitions.chunk_by(|a, b| a.0 == b.0) {
            self.repair(editor, &tree, copies, &mut is_ready);
        }
        definitions.clear();
        self.definitions = definitions;
        let mut released = SmallVec::<[Value; 16]>::new();
        for placeholder in self.placeholders.drain(..) {
            let value = editor.operand(placeholder, 0);
            editor.replace(placeholder, value);
            released.push(value);
        }
        released.into_iter().for_each(|value| _ = editor.erase_if_dead(value));
        for block in self.blocks.drain(..).filter(|&block| tree.is_reachable(block)) {
            simplify_block(editor, &tree, block);
            editor.note_changed(block);
        }
        for phi in self.phis.drain(..) {
            if editor.is_instruction(phi) && !editor.erase_if_dead(phi) {
                let users: SmallVec<[Value; 4]> = editor.users(phi).take(MAX_USERS).collect();
                [phi].into_iter().chain(users).for_each(|inst| simplify(editor, &tree, inst));
            }
        }
    }

    #[doc(alias = "updateSSA")]
    fn repair(
        &mut self,
        editor: &mut Editor,
        tree: &DominatorTree,
        copies: &[(Value, Block, Value)],
        is_ready: &mut bool,
    ) {
        let original = copies[0].0;
        let home = editor.block_of(original).expect("nothing is erased before the repair");
        let ty = editor.ty(original);
        let definitions = copies.iter().map(|copy| (copy.1, copy.2)).chain([(home, original)]);
        // A debug record gets no phi of its own, since that would change the code.
        for Use { user, index } in editor.debug_uses(original).collect::<SmallVec<[Use; 4]>>() {
            let place = editor.block_of(user);
            let dominates = |block| place.is_some_and(|place| tree.dominates(block, place));
            let value = definitions.clone().find(|definition| dominates(definition.0));
            editor.set_operand(user, index, value.map_or(editor.cx.poison(ty), |found| found.1));
        }
        let outside = |&found: &Use| editor.reading_block(found).is_some_and(|place| place != home);
        let uses: SmallVec<[Use; 8]> = editor.uses(original).filter(outside).collect();
        if uses.is_empty() {
            return;
        }
        if !std::mem::replace(is_ready, true) {
            self.updater.enter_function(editor, tree);
        }
        let reader = |&found: &Use| {
            let block = editor.reading_block(found)?;
            // A phi reads at the end of its block, where a copy has defined the value anew.
            let is_defined = editor.op(found.user) == Op::Phi
                && copies.binary_search_by_key(&block, |copy| copy.1).is_ok();
            (!is_defined).then_some(block)
        };
        let mut readers: SmallVec<[Block; 8]> = uses.iter().filter_map(reader).collect();
        readers.sort_unstable();
        readers.dedup();
        let definitions = definitions.map(|(block, value)| (block, Definition::Value(value)));
        self.updater.define_for(editor, tree, definitions, &readers);
        for found in uses {
            let block = editor.reading_block(found).expect("the use is in a block");
            let value = match editor.op(found.user) {
                Op::Phi => self.updater.value_after(editor, tree, block, ty),
                _ => self.updater.value_before(editor, tree, block, ty),
            };
            editor.set_operand(found.user, found.index, value);
        }
        let (first, joins) = (self.phis.len(), self.updater.site_count());
        self.updater.finish(editor, tree, ty, &mut self.phis);
        self.phis[first..].iter().for_each(|&phi| editor.names().derive_name(phi, original, ""));
        self.fuel = self.fuel.saturating_sub(joins + 16 * (self.phis.len() - first));
    }
}

/// A copy may come to lie after a loop that the original stays in. The scopes would then relate
/// the accesses of different iterations.
fn drop_alias_scopes(editor: &mut Editor, block: Block) {
    let is_scope = |kind| matches!(kind, MetadataKind::ALIAS_SCOPE | MetadataKind::NOALIAS);
    for inst in editor.insts(block).collect::<SmallVec<[Value; 16]>>() {
        editor.retain_attachments(inst, |kind| !is_scope(kind));
    }
}

fn simplify(editor: &mut Editor, tree: &DominatorTree, inst: Value) {
    let op = editor.op(inst);
    let is_reachable = editor.block_of(inst).is_some_and(|block| tree.is_reachable(block));
    if is_reachable
        && (op.is_pure() || op == Op::Phi)
        && let Some(simpler) =
            simplify_instruction(Query::new(editor.view()).with_dominators(tree), inst)
    {
        editor.replace(inst, simpler);
    }
}

#[doc(alias = "SimplifyInstructionsInBlock")]
fn simplify_block(editor: &mut Editor, tree: &DominatorTree, block: Block) {
    let insts: SmallVec<[Value; 16]> = editor.insts(block).collect();
    insts.iter().rev().for_each(|&inst| _ = editor.erase_if_dead(inst));
    insts.iter().for_each(|&inst| simplify(editor, tree, inst));
    insts.iter().rev().for_each(|&inst| _ = editor.erase_if_dead(inst));
}
