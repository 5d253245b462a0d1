//! A computation that all of a block's predecessors but one have made moves into that one, and a
//! phi takes its place.

use super::Gvn;
use super::leaders::Class;
use crate::scalar::redundancy::Expression;
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::Op;
use theriac_ir::{Block, Position, Type, Value};

const MAX_PREDECESSORS: usize = 32;

impl Gvn<'_, '_> {
    /// The operands of `inst` as they would be at the end of `from`.
    fn operands_on_edge(
        &self,
        inst: Value,
        from: Block,
        block: Block,
    ) -> Option<SmallVec<[Value; 4]>> {
        let on_edge = |&operand: &Value| match self.editor.block_of(operand) == Some(block) {
            true => self.editor.incoming_value(operand, from),
            false => Some(operand),
        };
        self.editor.operands(inst).iter().map(on_edge).collect()
    }

    /// The phi that replaced `inst`, if it was partly redundant.
    pub(super) fn eliminate_partial(
        &mut self,
        inst: Value,
        class: Class,
        block: Block,
        always_reached: bool,
    ) -> Option<Value> {
        // A phi would keep the back end from folding these into their users.
        if matches!(self.editor.op(inst), Op::ICmp | Op::FCmp | Op::GetElementPtr)
            || self.editor.ty(inst) == Type::VOID
        {
            return None;
        }
        let mut reads_phi = false;
        for &operand in self.editor.operands(inst) {
            if self.editor.block_of(operand) == Some(block) {
                reads_phi = true;
                (self.editor.op(operand) == Op::Phi).then_some(())?;
            }
        }
        if !reads_phi && self.tables.leaders.is_empty(class) {
            return None;
        }
        let view = self.editor.view();
        let mut incoming: SmallVec<[(Value, Block); 4]> = SmallVec::new();
        let mut lacking = None;
        for from in view.predecessors(block) {
            if incoming.len() == MAX_PREDECESSORS || self.is_back_edge(from, block) {
                return None;
            }
            let operands = self.operands_on_edge(inst, from, block)?;
            let class = self.tables.leaders.find(&Expression::with_operands(view, inst, &operands));
            let leader =
                class.and_then(|class| self.tables.leaders.at_end_of(class, &self.tree, from));
            match leader.filter(|&leader| {
                view.op(leader) == view.op(inst) && view.is_same_operation(leader, inst)
            }) {
                Some(leader) => incoming.push((leader, from)),
                None if lacking.is_none() => lacking = Some((from, operands)),
                None => return None,
            }
        }
        let may_merge =
            view.may_merge(inst) && incoming.iter().all(|known| view.may_merge(known.0));
        if incoming.is_empty() || !may_merge || !view.may_duplicate(inst) {
            return None;
        }
        if let Some((from, _)) = lacking
            && !(self.has_room_on_edge(from, block)
                && (always_reached
                    || view.op(inst).is_pure()
                        && !view.op(inst).is_division()
                        && Query::new(view).is_speculatable(inst)))
        {
            return None;
        }
        for &(leader, _) in &incoming {
            self.editor.merge_into(leader, inst, false);
        }
        if let Some((from, operands)) = lacking {
            let home = self.block_on_edge(from, block);
            let copy = self.editor.duplicate(inst);
            self.editor.set_operands(copy, &operands);
            self.editor.insert(copy, Position::Before(self.editor.terminator(home)));
            if !always_reached {
                self.editor.drop_ub_implying(copy);
            }
            self.editor.names().derive_name(copy, inst, ".pre");
            let class = self.tables.leaders.class(Expression::of(self.editor.view(), copy));
            self.tables.leaders.add(class, copy, home);
            incoming.push((copy, home));
        }
        let (ty, location) = (self.editor.ty(inst), self.editor.debug_location(inst));
        let phi = self.editor.at(Position::Start(block)).located(location).phi(ty, &incoming);
        self.editor.names().derive_name(phi, inst, ".pre-phi");
        self.editor.replace(inst, phi);
        self.counts.partial_expressions += 1;
        Some(phi)
    }
}
