//! Replacing a load by the values that reach it, with phis where paths join. If one path lacks a
//! value, the load moves there.

use super::Gvn;
use super::coerce::Source;
use super::memdep::{Dependence, Wanted};
use super::phi_translate::Edge;
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::Op;
use theriac_ir::{Block, MetadataKind, Position, Value};

const MAX_GROUP_MEMBERS: usize = 64;
const MAX_TWIN_DISTANCE: usize = 20;

/// Where the straight line of code that leads to a load starts.
struct Join {
    block: Block,
    /// Whether entering the block is enough to execute the load.
    always_reaches_load: bool,
    /// Whether no branch on the way leads elsewhere.
    has_no_exits: bool,
}

enum Upstream {
    Known(Source),
    Join(Join),
}

impl Gvn<'_, '_> {
    pub(super) fn visit_load(&mut self, load: Value, block: Block, always_reached: bool) {
        if self.editor.view().is_trivially_dead(load) {
            return self.editor.erase(load);
        }
        let Some(wanted) = Wanted::of(self.editor.view(), load) else { return };
        self.tables.search.restart(self.editor.block_count());
        let value = match self.follow_straight_line(load, block, &wanted, always_reached) {
            Some(Upstream::Known(source)) => {
                Some(source.build(&mut self.editor.before(load), load))
            }
            Some(Upstream::Join(join)) => self.value_at_join(load, &join, &wanted),
            None if self.tables.search.is_out_of_budget() => self
                .far_store(&wanted)
                .map(|source| source.build(&mut self.editor.before(load), load)),
            None => None,
        };
        if let Some(value) = value
            .or_else(|| self.value_through_select(load, block))
            .or_else(|| self.value_in_invariant_group(load))
        {
            self.editor.replace(load, value);
            self.counts.loads += 1;
        }
    }

    /// Scans the load's block and its chain of only predecessors.
    fn follow_straight_line(
        &mut self,
        load: Value,
        block: Block,
        wanted: &Wanted,
        always_reached: bool,
    ) -> Option<Upstream> {
        let mut join = Join { block, always_reaches_load: always_reached, has_no_exits: true };
        let mut last = self.editor.previous_inst(load);
        loop {
            match self.scan(last, wanted) {
                Dependence::Known(source) => return Some(Upstream::Known(source)),
                Dependence::Unknown => return None,
                Dependence::Transparent => {}
            }
            let Some(from) = self.editor.single_predecessor(join.block) else {
                return Some(Upstream::Join(join));
            };
            let view = self.editor.view();
            join.has_no_exits &= view.op(view.terminator(from)) == Op::Br;
            join.always_reaches_load = join.always_reaches_load
                && join.has_no_exits
                && view.insts(from).all(|inst| view.always_continues(inst));
            (join.block, last) = (from, Some(view.terminator(from)));
        }
    }

    /// `load (select c, p, q)` is a select of what both addresses are known to hold.
    fn value_through_select(&mut self, load: Value, block: Block) -> Option<Value> {
        let [condition, first, second] =
            self.editor.matches(self.editor.operand(load, 0), Op::Select)?;
        let wanted = Wanted::of(self.editor.view(), load)?;
        let [Some(first), Some(second)] = [first, second].map(|pointer| {
            match self.follow_straight_line(load, block, &wanted.at(pointer), false) {
                Some(Upstream::Known(source)) => Some(source),
                _ => None,
            }
        }) else {
            return None;
        };
        let mut builder = self.editor.before(load);
        let (first, second) = (first.build(&mut builder, load), second.build(&mut builder, load));
        Some(builder.select(condition, first, second))
    }

    /// Accesses marked `!invariant.group` through one pointer all see one value.
    fn value_in_invariant_group(&mut self, load: Value) -> Option<Value> {
        let view = self.editor.view();
        let is_marked = |inst| view.attachment(inst, MetadataKind::INVARIANT_GROUP).is_some();
        let pointer = is_marked(load).then(|| view.operand(load, 0))?;
        let source = view.users(pointer).take(MAX_GROUP_MEMBERS).find_map(|user| {
            let is_member = is_marked(user)
                && view.accessed_pointer(user) == Some(pointer)
                && self.tree.is_available(&view, user, load);
            match view.op(user) {
                Op::Load if is_member => Source::from_load(view, user, 0, view.ty(load)),
                Op::Store if is_member => {
                    Source::from_store(view, view.operand(user, 0), 0, view.ty(load))
                }
                _ => None,
            }
        })?;
        Some(source.build(&mut self.editor.before(load), load))
    }

    /// An equal load at the start of the other successor of the edge's block. Hoisting that one
    /// serves both, with no block on the edge.
    fn twin_across_branch(&self, load: Value, pointer: Value, edge: Edge) -> Option<Value> {
        let view = self.editor.view();
        view.matches::<3>(view.terminator(edge.from), Op::CondBr)?;
        let sibling = view.successors(edge.from).find(|&block| block != edge.to)?;
        view.single_predecessor(sibling)?;
        let address = edge.translate(view, &self.tree, pointer)?;
        let is_harmless =
            |&inst: &Value| !view.may_write_memory(inst) && view.always_continues(inst);
        let mut start = view.insts(sibling).take(MAX_TWIN_DISTANCE).take_while(is_harmless);
        start.find(|&inst| {
            inst != load && view.operands(inst) == [address] && view.is_same_operation(inst, load)
        })
    }

    fn value_at_join(&mut self, load: Value, join: &Join, wanted: &Wanted) -> Option<Value> {
        let pointer = wanted.location.pointer;
        let may_move = self.load_pre && join.has_no_exits;
        let mut lacking = None;
        let predecessors = self.predecessors_within_budget(join.block)?;
        for &from in &predecessors {
            let edge = Edge { from, to: join.block };
            if !self.is_known_along(edge, wanted) && (!may_move || lacking.replace(edge).is_some())
            {
                return None;
            }
        }
        let is_known =
            |finding: &super::memdep::Finding| finding.dependence != Dependence::Transparent;
        if !self.tables.search.findings.iter().any(is_known) {
            return None;
        }
        if let Some(edge) = lacking {
            self.move_to_edge(load, pointer, edge, join.always_reaches_load)?;
        }
        Some(self.join_findings(load, join.block))
    }

    /// Repeats the load on the one edge along which its value is not known.
    fn move_to_edge(
        &mut self,
        load: Value,
        pointer: Value,
        edge: Edge,
        is_anticipated: bool,
    ) -> Option<()> {
        let view = self.editor.view();
        if !view.may_speculate_accesses()
            || !self.has_room_on_edge(edge.from, edge.to)
            || !edge.can_materialize(view, &self.tree, pointer)
            || self.tables.search.place_of(edge.from).is_some()
        {
            return None;
        }
        if is_anticipated && let Some(twin) = self.twin_across_branch(load, pointer, edge) {
            self.editor.merge_into(twin, load, true);
            self.editor.insert(twin, Position::Before(self.editor.terminator(edge.from)));
            self.tables.search.record(edge.from, pointer, Dependence::Known(Source::whole(twin)));
            return Some(());
        }
        if !is_anticipated {
            let address = edge.translate(view, &self.tree, pointer)?;
            let query = Query::new(view).with_dominators(&self.tree).at(view.terminator(edge.from));
            let (bytes, align) = (view.cx.store_size(view.ty(load))?, view.access(load)?.align);
            query.can_speculate_load(address, bytes, align).then_some(())?;
        }
        let edge = Edge { from: self.block_on_edge(edge.from, edge.to), ..edge };
        let address = edge.materialize(self.editor, &self.tree, pointer);
        let copy = self.editor.duplicate(load);
        self.editor.set_operand(copy, 0, address);
        self.editor.insert(copy, Position::Before(self.editor.terminator(edge.from)));
        self.editor.retain_attachments(copy, |kind| kind != MetadataKind::ACCESS_GROUP);
        if !is_anticipated {
            self.editor.drop_ub_implying(copy);
        }
        self.editor.names().derive_name(copy, load, ".pre");
        self.tables.search.record(edge.from, address, Dependence::Known(Source::whole(copy)));
        self.counts.partial_loads += 1;
        Some(())
    }

    /// The value on entry to `join`, from what the search found at the end of each block.
    fn join_findings(&mut self, load: Value, join: Block) -> Value {
        let mut known = self
            .tables
            .search
            .findings
            .iter()
            .filter(|finding| finding.dependence != Dependence::Transparent);
        if let (Some(only), None) = (known.next(), known.next())
            && let Dependence::Known(source) = only.dependence
            && self.tree.strictly_dominates(only.block, join)
        {
            return source.build(&mut self.editor.before(load), load);
        }

        // A phi for every block that passes the value on; those that turn out trivial go again.
        let (ty, location) = (self.editor.ty(load), self.editor.debug_location(load));
        let mut phis: SmallVec<[Value; 8]> = SmallVec::new();
        let mut at_end: SmallVec<[Value; 8]> = SmallVec::new();
        for index in 0..self.tables.search.findings.len() {
            let finding = self.tables.search.findings[index];
            at_end.push(match finding.dependence {
                Dependence::Known(source) => {
                    let terminator = self.editor.terminator(finding.block);
                    source.build(&mut self.editor.before(terminator), load)
                }
                _ => {
                    phis.push(self.editor.at(Position::Start(finding.block)).phi(ty, &[]));
                    phis[phis.len() - 1]
                }
            });
        }
        let result = self.editor.at(Position::Start(join)).located(location).phi(ty, &[]);
        phis.push(result);
        for &phi in &phis {
            let block = self.editor.block_of(phi).expect("the phi was placed");
            for from in self.editor.predecessors(block).collect::<SmallVec<[Block; 8]>>() {
                let place =
                    self.tables.search.place_of(from).filter(|_| !self.is_dead_edge(from, block));
                let value = place.map_or_else(|| self.editor.cx.poison(ty), |place| at_end[place]);
                self.editor.add_incoming(phi, value, from);
            }
        }
        // Around a loop the load may have been its own source. It stays until the caller replaces
        // it, and its operand tracks the result while phis are removed.
        self.editor.replace_all_uses(load, result);
        self.editor.set_operand(load, 0, result);
        self.remove_trivial_phis(phis.to_vec());
        let result = self.editor.operand(load, 0);
        if phis.contains(&result) {
            self.editor.names().take_name(result, load);
        }
        result
    }

    /// Replaces each of these phis that receives one value only, besides itself.
    fn remove_trivial_phis(&mut self, mut pending: Vec<Value>) {
        let first_new = pending.iter().map(|phi| phi.index()).min().unwrap_or(0);
        while let Some(phi) = pending.pop() {
            let mut others =
                self.editor.operands(phi).iter().copied().filter(|&value| value != phi);
            let Some(only) = others.next().filter(|&first| others.all(|other| other == first))
            else {
                continue;
            };
            let is_new_phi = |&user: &Value| {
                user != phi && user.index() >= first_new && self.editor.op(user) == Op::Phi
            };
            pending.extend(self.editor.users(phi).filter(is_new_phi));
            self.editor.replace(phi, only);
        }
    }
}
