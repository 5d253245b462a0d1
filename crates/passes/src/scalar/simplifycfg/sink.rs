//! Moving what all predecessors of a block end with down into it.

use super::Simplifier;
use super::edges::{Blocks, jump_target};
use super::hoist::{Row, is_mergeable};
use super::speculate::can_speculate;
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Block, Position, Value};

impl Simplifier<'_, '_> {
    fn operand_row(&self, row: &[Value], index: usize) -> Row {
        row.iter().map(|&inst| self.ir.operand(inst, index)).collect()
    }

    /// A phi of `join` that picks exactly these values from `arms`.
    fn phi_of_row(&self, join: Block, arms: &[Block], values: &[Value]) -> Option<Value> {
        self.ir.phis(join).find(|&phi| {
            arms.iter().zip(values).all(|(&arm, &value)| self.value_from(phi, arm) == value)
        })
    }

    /// The last instruction of each arm, if one can replace them all at the price of one phi.
    fn sinkable_row(&self, join: Block, arms: &[Block]) -> Option<Row> {
        let view = self.ir.view();
        let row: Row = arms
            .iter()
            .map(|&arm| view.previous_inst(view.terminator(arm)))
            .collect::<Option<_>>()?;
        if !row.iter().all(|&inst| is_mergeable(view, inst) && view.is_same_operation(row[0], inst))
        {
            return None;
        }
        let phi = self.phi_of_row(join, arms, &row);
        if !row.iter().all(|&inst| view.users(inst).all(|user| Some(user) == phi)) {
            return None;
        }
        let mut new_phis = 0;
        for index in 0..view.operands(row[0]).len() {
            let values = self.operand_row(&row, index);
            if values.iter().all(|&value| value == values[0]) {
                // In a loop, the join's own value would be that of the next iteration.
                if view.block_of(values[0]) == Some(join) {
                    return None;
                }
                continue;
            }
            let is_callee = view.op(row[0]) == Op::Call && index + 1 == view.operands(row[0]).len();
            // A phi of allocas keeps them in memory, and a variable divisor is far slower.
            let does_harm = |&value: &Value| {
                view.op(value) == Op::Alloca
                    || value.is_constant()
                        && (is_callee || view.op(row[0]).is_division() && index == 1)
            };
            if values.iter().any(does_harm)
                || !row.iter().all(|&inst| view.operand_can_vary(inst, index))
            {
                return None;
            }
            new_phis += usize::from(self.phi_of_row(join, arms, &values).is_none());
        }
        (new_phis <= 1).then_some(row)
    }

    fn sink_row(&mut self, join: Block, arms: &[Block], row: &[Value]) {
        let result = self.phi_of_row(join, arms, row);
        for index in 0..self.ir.operands(row[0]).len() {
            let values = self.operand_row(row, index);
            if values.iter().any(|&value| value != values[0]) {
                let phi = self.phi_of_row(join, arms, &values).unwrap_or_else(|| {
                    let incoming: SmallVec<[_; 4]> =
                        values.iter().copied().zip(arms.iter().copied()).collect();
                    let ty = self.ir.ty(values[0]);
                    let phi = self.ir.at(Position::Start(join)).phi(ty, &incoming);
                    self.ir.names().derive_name(phi, values[0], ".sink");
                    phi
                });
                self.ir.set_operand(row[0], index, phi);
            }
        }
        let last_phi = self.ir.phis(join).last();
        self.ir.insert(row[0], last_phi.map_or(Position::Start(join), Position::After));
        if let Some(phi) = result {
            self.ir.replace(phi, row[0]);
        }
        for &other in &row[1..] {
            self.ir.merge_into(row[0], other, true);
            self.ir.erase(other);
        }
    }

    pub(super) fn sink_common_code(&mut self, mut join: Block) -> bool {
        let mut arms: Blocks = self
            .ir
            .predecessors(join)
            .filter(|&from| from != join && jump_target(self.ir, from).is_some())
            .collect();
        arms.sort_unstable();
        let Some(first) = (arms.len() > 1).then(|| self.sinkable_row(join, &arms)).flatten() else {
            return false;
        };
        if self.ir.predecessors(join).count() > arms.len() {
            // What could be speculated instead does not pay for a new block.
            let view = self.ir.view();
            if can_speculate(view, first[0], first[0]) || !view.may_restructure(join) {
                return false;
            }
            join = self.split_predecessors(join, &arms, ".sink.split");
        }
        while let Some(row) = self.sinkable_row(join, &arms) {
            self.sink_row(join, &arms, &row);
        }
        true
    }
}
