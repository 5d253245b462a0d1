//! `gvn`: removes computations and loads whose value is already known, on every path or on all
//! but one, using the equalities that branches and assumptions give.
//!
//! Blocks are walked in dominator order, so each block's forward predecessors come before it, and
//! a redundant value is replaced before its users are looked at. Equal expressions therefore have
//! equal operands, and need no numbers.

#[doc(alias = "VNCoercion")]
mod coerce;
mod far_stores;
#[doc(alias = "LeaderMap")]
mod leaders;
mod loads;
#[doc(alias = "MemoryDependenceResults")]
mod memdep;
#[doc(alias = "PHITransAddr")]
mod phi_translate;
mod scalar_pre;

use crate::PassContext;
use crate::scalar::redundancy::{self, Equalities, Expression, Mark, call_reads, replace_by_equal};
use crate::utils::simplify::simplify;
use leaders::Leaders;
use std::sync::Arc;
use theriac_analysis::AliasAnalysis;
use theriac_base::Op;
use theriac_ir::{Block, DominatorTree, Editor, Fixpoint, Value};

pub(crate) const PARAMS: &[&str] =
    &["pre", "load-pre", "split-backedge-load-pre", "memdep", "memoryssa"];

/// The most walks of a function. A loop's phi may simplify only once the loop has been walked.
const MAX_WALKS: usize = 4;

#[derive(Default)]
struct Tables {
    leaders: Leaders,
    equalities: Equalities,
    /// The equalities at the end of each block on the path from the entry.
    scopes: Vec<Mark>,
    /// The blocks that only constant branches' untaken edges lead to.
    dead: Vec<bool>,
    search: memdep::Search,
    far_stores: far_stores::FarStores,
}

#[derive(Default)]
struct Counts {
    simplified: usize,
    repeated: usize,
    loads: usize,
    partial_loads: usize,
    partial_expressions: usize,
}

struct Gvn<'g, 'a> {
    editor: &'g mut Editor<'a>,
    tree: Arc<DominatorTree>,
    fixpoint: Fixpoint,
    tables: &'g mut Tables,
    aliases: AliasAnalysis,
    scalar_pre: bool,
    load_pre: bool,
    splits_back_edges: bool,
    counts: Counts,
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    editor.merge_block_chains();
    context.with_scratch(|context, tables: &mut Tables| {
        tables.search.start_function();
        let mut gvn = Gvn {
            tree: context.dominators(editor),
            fixpoint: *context.fixpoint(),
            editor,
            tables,
            aliases: AliasAnalysis::default(),
            scalar_pre: context.params.flag("pre", true),
            load_pre: context.params.flag("load-pre", true),
            splits_back_edges: context.params.flag("split-backedge-load-pre", false),
            counts: Counts::default(),
        };
        for _ in 0..MAX_WALKS {
            let version = gvn.editor.version();
            gvn.walk();
            if gvn.editor.version() == version || !gvn.simplify_phis() {
                break;
            }
            gvn.tree = context.dominators(gvn.editor);
        }
        context.count("instructions simplified", gvn.counts.simplified);
        context.count("repeated computations erased", gvn.counts.repeated);
        context.count("loads erased", gvn.counts.loads);
        context.count("loads moved to the one path that lacked them", gvn.counts.partial_loads);
        context.count(
            "computations moved to the one path that lacked them",
            gvn.counts.partial_expressions,
        );
    });
}

impl Gvn<'_, '_> {
    fn walk(&mut self) {
        self.tables.dead.clear();
        self.tables.dead.resize(self.editor.block_count(), false);
        // The blocks are taken by index, because splitting an edge changes the tree, but not this
        // order.
        for index in 0..self.tree.preorder().len() {
            self.visit_block(self.tree.preorder()[index]);
        }
        self.tables.equalities.rewind(Mark::default());
        self.tables.leaders.clear();
    }

    /// Returns true if any phi went away.
    fn simplify_phis(&mut self) -> bool {
        let before = self.counts.simplified;
        for index in 0..self.tree.preorder().len() {
            let block = self.tree.preorder()[index];
            // Back edges are known to be dead only now.
            if !self.editor.has_phis(block) || !self.is_live(block) {
                continue;
            }
            self.editor.for_each_phi(block, |editor, phi| {
                if let Some(simpler) = simplify(editor.view(), &self.tree, self.fixpoint, phi) {
                    editor.replace(phi, simpler);
                    self.counts.simplified += 1;
                }
            });
            self.counts.simplified += redundancy::merge_duplicate_phis(self.editor, block);
        }
        self.counts.simplified > before
    }

    fn is_dead_edge(&self, from: Block, to: Block) -> bool {
        let operands = self.editor.operands(self.editor.terminator(from));
        let is_untaken = match (self.editor.op(self.editor.terminator(from)), operands) {
            (Op::CondBr, &[Value::TRUE, taken, _] | &[Value::FALSE, _, taken]) => {
                taken != to.into()
            }
            _ => false,
        };
        is_untaken
            || self.tables.dead.get(from.index()) == Some(&true)
            || !self.tree.is_reachable(from)
    }

    /// Notes a block that is never entered, and makes poison what phis receive along dead edges.
    fn is_live(&mut self, block: Block) -> bool {
        let (mut has_dead_edge, mut is_entered) = (false, block == self.editor.entry());
        for from in self.editor.predecessors(block) {
            let is_dead = self.is_dead_edge(from, block);
            has_dead_edge |= is_dead && self.tree.is_reachable(from);
            is_entered |= !is_dead && !self.tree.dominates(block, from);
        }
        self.tables.dead[block.index()] = !is_entered;
        if is_entered && has_dead_edge {
            for phi in self.editor.phis(block).collect::<Vec<_>>() {
                let poison = self.editor.cx.poison(self.editor.ty(phi));
                for index in 0..self.editor.operands(phi).len() {
                    if self.is_dead_edge(self.editor.incoming_block(phi, index), block) {
                        self.editor.set_operand(phi, index, poison);
                    }
                }
            }
        }
        is_entered
    }

    fn visit_block(&mut self, block: Block) {
        self.tables.scopes.truncate(self.tree.depth(block) as usize);
        self.tables.equalities.rewind(self.tables.scopes.last().copied().unwrap_or_default());
        if self.is_live(block) {
            if let Some(from) = self.tree.immediate_dominator(block)
                && self.tree.edge_dominates(self.editor, from, block, block)
                && let Some(equality) = Equalities::on_edge(self.editor.view(), from, block)
            {
                self.tables.equalities.assume(self.editor.view(), &self.tree, equality, true);
            }
            self.counts.repeated += redundancy::merge_duplicate_phis(self.editor, block);
            let mut next = self.editor.first_inst(block);
            let mut always_reached = true;
            self.tables.far_stores.start_block();
            while let Some(inst) = next {
                next = self.editor.next_inst(inst);
                self.visit(inst, block, always_reached);
                let view = self.editor.view();
                always_reached = always_reached && view.always_continues(inst);
                if view.may_write_memory(inst) {
                    self.tables.far_stores.note_write(inst);
                }
            }
            self.tables.equalities.substitute_outgoing(self.editor, &self.tree, block, true);
        }
        self.tables.scopes.push(self.tables.equalities.mark());
    }

    /// `always_reached` says that entering the block is enough to execute `inst`.
    fn visit(&mut self, inst: Value, block: Block, always_reached: bool) {
        let op = self.editor.op(inst);
        if op != Op::Phi {
            self.tables.equalities.substitute(self.editor, inst);
        }
        if let Some(simpler) = simplify(self.editor.view(), &self.tree, self.fixpoint, inst) {
            self.counts.simplified += 1;
            self.editor.replace_all_uses(inst, simpler);
            if self.editor.view().is_trivially_dead(inst) {
                return self.editor.erase(inst);
            }
        }
        match op {
            Op::Load => self.visit_load(inst, block, always_reached),
            Op::Assume if self.editor.view().is_trivially_dead(inst) => self.editor.erase(inst),
            Op::Assume => {
                let equality = (self.editor.operand(inst, 0), Value::TRUE);
                self.tables.equalities.assume(self.editor.view(), &self.tree, equality, true);
            }
            Op::Call => match call_reads(self.editor.view(), inst) {
                Some(true) => self.visit_reading_call(inst, block),
                Some(false) => self.visit_expression(inst, block, always_reached),
                None => {}
            },
            _ if op.is_pure() => self.visit_expression(inst, block, always_reached),
            _ => {}
        }
    }

    fn visit_expression(&mut self, inst: Value, block: Block, always_reached: bool) {
        let expression = Expression::of(self.editor.view(), inst);
        let is_comparison = matches!(self.editor.op(inst), Op::ICmp | Op::FCmp);
        let decided = is_comparison.then(|| self.tables.equalities.decided(&expression)).flatten();
        let class = self.tables.leaders.class(expression);
        if let Some(leader) =
            decided.or_else(|| self.tables.leaders.dominating(class, &self.tree, block))
            && replace_by_equal(self.editor, inst, leader)
        {
            self.counts.repeated += 1;
            return;
        }
        let moved = self
            .scalar_pre
            .then(|| self.eliminate_partial(inst, class, block, always_reached))
            .flatten();
        self.tables.leaders.add(class, moved.unwrap_or(inst), block);
    }

    fn visit_reading_call(&mut self, call: Value, block: Block) {
        let class = self.tables.leaders.class(Expression::of(self.editor.view(), call));
        if let Some(earlier) = self.tables.leaders.dominating(class, &self.tree, block)
            && redundancy::is_unchanged_between(
                self.editor.view(),
                &mut self.aliases,
                earlier,
                call,
            )
            && replace_by_equal(self.editor, call, earlier)
        {
            self.counts.repeated += 1;
            return;
        }
        self.tables.leaders.add(class, call, block);
    }

    fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.tree.preorder_index(from) >= self.tree.preorder_index(to)
    }

    /// Whether [`Gvn::block_on_edge`] can make a place for an instruction on this edge.
    fn has_room_on_edge(&self, from: Block, to: Block) -> bool {
        let terminator = self.editor.terminator(from);
        match self.editor.op(terminator) {
            Op::Br => true,
            Op::CondBr | Op::Switch | Op::Invoke => {
                !self.editor.is_exception_pad(to)
                    && (self.splits_back_edges || !self.is_back_edge(from, to))
                    && self.editor.users(to.into()).filter(|&user| user == terminator).count() == 1
            }
            _ => false,
        }
    }

    /// A block that runs exactly when the edge is taken.
    fn block_on_edge(&mut self, from: Block, to: Block) -> Block {
        let terminator = self.editor.terminator(from);
        if self.editor.op(terminator) == Op::Br {
            return from;
        }
        let edge = self
            .editor
            .uses(to.into())
            .find(|edge| edge.user == terminator)
            .expect("the edge exists");
        let middle = self.editor.split_edge(terminator, edge.index);
        Arc::make_mut(&mut self.tree).add_leaf(middle, from);
        middle
    }
}
