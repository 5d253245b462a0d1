//! If-conversion: each block and edge gets a mask of the lanes that reach it. `None` means all.

use super::Builder;
use crate::loops::vectorize::plan::{Id, Kind};
use smallvec::SmallVec;
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Block, Detail, Type, Value};

impl Builder<'_, '_> {
    pub(super) fn not(&mut self, mask: Id) -> Id {
        let all = self.invariant(Value::TRUE);
        self.operation(Op::Xor, Type::I1, &[mask, all])
    }

    fn any_of(&mut self, masks: &[Id]) -> Id {
        let either = |a, b| self.operation(Op::Or, Type::I1, &[a, b]);
        masks.iter().copied().reduce(either).unwrap_or_else(|| self.invariant(Value::FALSE))
    }

    pub(super) fn block_mask(&mut self, block: Block) -> Option<Option<Id>> {
        if !self.body.is_conditional(block) {
            return Some(None);
        }
        if let Some(&known) = self.masks.get(&block) {
            return Some(known);
        }
        let sources = self.view.predecessors(block).filter(|&from| self.body.takes(from, block));
        let mut sources: SmallVec<[Block; 2]> = sources.collect();
        sources.sort_unstable();
        sources.dedup();
        let edges = sources.into_iter().map(|from| self.edge_mask(from, block));
        let edges: Option<SmallVec<[Id; 2]>> = edges.collect::<Option<_>>()?;
        let mask = edges.map(|edges| self.any_of(&edges));
        self.masks.insert(block, mask);
        Some(mask)
    }

    fn edge_mask(&mut self, from: Block, to: Block) -> Option<Option<Id>> {
        let reached = self.block_mask(from)?;
        // The vector loop takes no exit.
        let is_only_way = |other| other == to || !self.body.takes(from, other);
        if self.view.successors(from).all(is_only_way) {
            return Some(reached);
        }
        let taken = self.edge_condition(self.view.terminator(from), to)?;
        // This is a `select`, as the condition may be poison in the lanes that do not test it.
        Some(Some(reached.map_or(taken, |reached| {
            let never = self.invariant(Value::FALSE);
            self.operation(Op::Select, Type::I1, &[reached, taken, never])
        })))
    }

    fn edge_condition(&mut self, terminator: Value, to: Block) -> Option<Id> {
        let view = self.view;
        let condition = self.widen(view.operand(terminator, 0))?;
        let is_first = view.operand(terminator, 1) == to.into();
        if view.op(terminator) == Op::CondBr {
            return Some(if is_first { condition } else { self.not(condition) });
        }
        // The default is taken where no case leads elsewhere.
        let equals = Kind::Operation(Op::ICmp, Flags::NONE, Detail::IntCompare(IntPredicate::Eq));
        let mut tests = SmallVec::<[Id; 4]>::new();
        for (case, _) in view.cases(terminator).filter(|&(_, target)| (target == to) != is_first) {
            let case = self.invariant(case);
            tests.push(self.add(equals, Type::I1, &[condition, case]));
        }
        let any = self.any_of(&tests);
        Some(if is_first { self.not(any) } else { any })
    }

    /// Turns a phi of a block other than the header into selects among what `make` gives.
    pub(super) fn blend(
        &mut self,
        phi: Value,
        mut make: impl FnMut(&mut Self, Value) -> Option<Id>,
    ) -> Option<Id> {
        let body = self.body;
        let (block, fallback) = (body.view.block_of(phi)?, body.incoming(phi).last()?.0);
        let mut result = make(self, fallback)?;
        for (value, from) in body.incoming(phi).filter(|&(value, _)| value != fallback) {
            let value = make(self, value)?;
            result = match self.edge_mask(from, block)? {
                Some(mask) => self.operation(Op::Select, self.ty(value), &[mask, value, result]),
                None => value,
            };
        }
        Some(result)
    }
}
