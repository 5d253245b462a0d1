//! Plans what the vector loop hands on to the scalar loop, to its exit, and to memory.

use super::Builder;
use crate::loops::vectorize::accesses::Layout;
use crate::loops::vectorize::limits::Comparison;
use crate::loops::vectorize::plan::{Exit, FinalStore, Kind, Outcome};
use crate::loops::vectorize::reductions::{Reduction, ReductionKind};
use theriac_analysis::Scev;
use theriac_base::{Flags, Op};
use theriac_ir::{Type, Value};

impl Builder<'_, '_> {
    pub(super) fn add_outcomes(&mut self, latch_test: &[Comparison<Scev>]) -> Option<()> {
        let (view, simple, accesses) = (self.view, self.body.simple, self.accesses);
        for phi in view.phis(simple.header) {
            let outcome = self.resume(phi)?;
            self.plan.resumes.push((phi, outcome));
        }
        for group in accesses.groups.iter().filter(|it| it.memory.layout == Layout::Invariant) {
            let access = &accesses.all[group.position];
            if access.is_store {
                let value = self.outcome(view.operand(access.inst, 0))?;
                let cluster = self.cluster_start(group.cluster);
                self.plan.final_stores.push(FinalStore { value, cluster, memory: group.memory });
            }
        }
        if let Some(block) = self.body.exit_of(simple.latch).filter(|_| !accesses.reads_ahead) {
            let result = |phi| Some((phi, self.outcome(view.incoming_value(phi, simple.latch)?)?));
            let results = view.phis(block).map(result).collect::<Option<_>>()?;
            let stays = latch_test.iter().map(|it| it.map(|start| self.expansion(start))).collect();
            self.plan.exit = Some(Exit { block, stays, results });
        }
        Some(())
    }

    fn resume(&mut self, phi: Value) -> Option<Outcome> {
        if let Some(linear) = self.linear(phi) {
            return Some(Outcome::Resumed(linear));
        }
        if let Some(reduction) = self.reduction_with(phi) {
            return self.reduce(reduction);
        }
        let previous = self.widen(phi)?;
        let Kind::Previous(carried) = self.plan.recipes[previous].kind else { return None };
        Some(Outcome::Carried(carried))
    }

    fn reduce(&mut self, reduction: &Reduction) -> Option<Outcome> {
        let ReductionKind::Replace { condition, replaces_if, with } = reduction.kind else {
            let (accumulator, next) =
                (self.widen(reduction.members[0])?, self.widen(reduction.next)?);
            return self.close(accumulator, next).map(Outcome::Carried);
        };
        // A later replacement hides a poison condition, which would stay in its lane.
        let condition = self.widen(condition)?;
        let frozen = self.operation(Op::Freeze, Type::I1, &[condition]);
        let replaces = if replaces_if { frozen } else { self.not(frozen) };
        let otherwise = self.invariant(reduction.start);
        if self.body.is_invariant(with) {
            let never = self.invariant(Value::FALSE);
            let any = self.accumulator(never, Op::Or, Flags::NONE);
            let next = self.operation(Op::Or, Type::I1, &[any, replaces]);
            let flag = self.close(any, next)?;
            return Some(Outcome::IfAny { flag, with: self.invariant(with), otherwise });
        }
        let with = self.linear(with)?;
        let [never, zero, one] = [-1, 0, 1].map(|number| self.number(Type::I32, number));
        let current = self.add(Kind::Induction, Type::I32, &[zero, one]);
        let last = self.accumulator(never, Op::SMax, Flags::NONE);
        let next = self.operation(Op::Select, Type::I32, &[replaces, current, last]);
        Some(Outcome::AtLast { iteration: self.close(last, next)?, with, otherwise })
    }

    fn outcome(&mut self, value: Value) -> Option<Outcome> {
        if self.body.is_invariant(value) {
            return Some(Outcome::Invariant(self.invariant(value)));
        }
        if let Some(reduction) = self.reduction_with(value) {
            // No other member of a reduction has its true value in any lane.
            let resume = self.plan.resumes.iter().find(|it| it.0 == reduction.members[0]);
            return resume.filter(|_| value == reduction.next).map(|it| it.1);
        }
        if let Some(linear) = self.linear(value) {
            return Some(Outcome::Linear(linear));
        }
        let next = self.widen(value)?;
        let start = self.invariant(self.view.cx.poison(self.view.ty(value)));
        Some(Outcome::Carried(self.carry(start, next, None)))
    }
}
