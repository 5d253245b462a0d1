//! Branches, joins and the unrolling of loops.

use std::ops::Range;

use theriac_base::Op;
use theriac_ir::{Block, Detail};
use theriac_smt::Term;

use super::Encoder;
use super::order::MAX_LOOP_DEPTH;
use super::state::{State, merge};
use crate::Stop;
use crate::model::Lanes;

/// A way into a block, with the values of all its phis.
pub type Edge = (State, Lanes);

/// Iterations that depend on no input do not count towards the bound, up to these limits.
const MAX_FREE_ITERATIONS: u32 = 1024;
const MAX_FREE_STEPS: u64 = 20_000;

impl Encoder<'_, '_> {
    pub(super) fn start_at_entry(&mut self) {
        self.edges[self.view.entry().index()].push((self.state.clone(), Lanes::new()));
    }

    pub(super) fn run_blocks(&mut self) -> Result<(), Stop> {
        if self.order.is_too_deep {
            return Err(Stop::unsupported(format!("loops nested more than {MAX_LOOP_DEPTH} deep")));
        }
        self.run_range(0..self.order.blocks.len())
    }

    fn run_range(&mut self, positions: Range<usize>) -> Result<(), Stop> {
        let mut position = positions.start;
        while position < positions.end {
            match self.order.loop_ends[position] {
                Some(end) => self.run_loop(position..end)?,
                None => drop(self.run_block(self.order.blocks[position])?),
            }
            position = self.order.loop_ends[position].unwrap_or(position + 1);
        }
        Ok(())
    }

    fn run_loop(&mut self, positions: Range<usize>) -> Result<(), Stop> {
        let (t, view, head) = (self.t, self.view, self.order.blocks[positions.start]);
        let mut successors =
            self.order.blocks[positions.clone()].iter().flat_map(|&x| view.successors(x));
        let can_end = successors.any(|next| !positions.contains(&self.order.position(next)));
        let (mut counted, mut free) = (0, 0);
        loop {
            let folded = self.folded_branches;
            let entered = self.run_block(head)?;
            self.run_range(positions.start + 1..positions.end)?;
            let Some(again) = merge(t, self.store, std::mem::take(&mut self.edges[head.index()]))
            else {
                return Ok(());
            };
            // A test of an input that an earlier trip has passed will pass for ever.
            let is_certain =
                can_end && entered == Some(again.0.branches()) && self.folded_branches > folded;
            if is_certain && free < MAX_FREE_ITERATIONS && self.steps < MAX_FREE_STEPS {
                free += 1;
            } else if counted < self.settings.unroll[self.role as usize] {
                counted += 1;
            } else {
                self.out.cut = t.or(self.out.cut, again.0.guard(t));
                self.state = again.0;
                self.end_if(Term::TRUE);
                return Ok(());
            }
            self.edges[head.index()].push(again);
        }
    }

    /// Returns the branches that lead to the block, if any do.
    fn run_block(&mut self, block: Block) -> Result<Option<Term>, Stop> {
        let edges = std::mem::take(&mut self.edges[block.index()]);
        let Some((state, values)) = merge(self.t, self.store, edges) else { return Ok(None) };
        let (view, entered) = (self.view, state.branches());
        self.state = state;
        self.out.reached[block.index()] = self.t.or(self.out.reached[block.index()], self.guard());
        let start = self.segment.and_then(|segment| segment.resumption.as_ref());
        self.trace.trips += u32::from(start.is_some_and(|start| start.block == block));
        let mut rest = &values[..];
        for phi in view.function.phis(block) {
            self.inst = phi;
            let own;
            (own, rest) = rest.split_at(self.leaves(view.ty(phi))?.len());
            let lanes = self.entering(phi, own.into())?;
            let lanes = self.apply_fast_math(lanes)?;
            self.define(phi, lanes);
        }
        for inst in view.function.insts(block) {
            self.instruction(inst)?;
            if self.state.running == Term::FALSE {
                break;
            }
        }
        Ok(Some(entered))
    }

    /// Goes on to `to` if `condition` holds.
    pub(super) fn branch(&mut self, condition: Term, to: Block) -> Result<(), Stop> {
        self.folded_branches +=
            u64::from(condition == Term::FALSE && self.view.op(self.inst) != Op::Invoke);
        let mut state = self.state.clone();
        state.assume(self.t, condition);
        if state.guard(self.t) == Term::FALSE || self.leaves_segment(&state, to)? {
            return Ok(());
        }
        let (view, mut values) = (self.view, Lanes::new());
        for phi in view.function.phis(to) {
            let incoming = view.block_of(self.inst).and_then(|from| view.incoming_value(phi, from));
            let incoming = incoming.ok_or_else(|| Stop::unsupported("a phi that lacks an edge"))?;
            values.extend(self.operand(incoming)?);
        }
        self.edges[to.index()].push((state, values));
        Ok(())
    }

    /// Notes that the execution is over here, if `condition` holds.
    pub(super) fn end_if(&mut self, condition: Term) {
        let ends = self.t.and(self.guard(), condition);
        self.out.events = self.t.ite(ends, self.state.events, self.out.events);
    }

    pub(super) fn destination(&self, index: usize) -> Block {
        self.view.operand(self.inst, index).as_block().expect("a terminator names blocks here")
    }

    pub(super) fn terminator(&mut self) -> Result<(), Stop> {
        let (t, view, inst) = (self.t, self.view, self.inst);
        match view.op(inst) {
            Op::Ret => self.return_instruction(),
            Op::Br => self.branch(Term::TRUE, self.destination(0)),
            Op::CondBr => {
                let condition = self.defined_operand(0)?.bits;
                self.branch(condition, self.destination(1))?;
                self.branch(t.not(condition), self.destination(2))
            }
            Op::Switch => self.switch(),
            Op::Invoke => {
                let count = view.operands(inst).len();
                let result = self.call()?;
                self.define(inst, result);
                self.branch(Term::TRUE, self.destination(count - 3))
            }
            Op::Resume => {
                let types = self.scalar_types(self.view.ty(self.view.operand(inst, 0)))?;
                if types != self.exception_leaves().map(|leaf| leaf.ty) {
                    return Err(Stop::unsupported("`resume` of anything but `{ ptr, i32 }`"));
                }
                let exception = self.operand_at(0)?;
                self.unwind_if(Term::TRUE, exception);
                Ok(())
            }
            Op::Unreachable => {
                self.undefined_if(Term::TRUE);
                Ok(())
            }
            _ => Err(self.unsupported_instruction()),
        }
    }

    fn switch(&mut self) -> Result<(), Stop> {
        let (t, view, value) = (self.t, self.view, self.defined_operand(0)?.bits);
        let default = self.destination(1);
        let mut destinations: Vec<(Block, Term)> = Vec::new();
        for (case, to) in view.function.cases(self.inst).filter(|case| case.1 != default) {
            let matches = t.eq(value, self.constant(case)?[0].bits);
            match destinations.iter_mut().find(|known| known.0 == to) {
                Some(known) => known.1 = t.or(known.1, matches),
                None => destinations.push((to, matches)),
            }
        }
        // As a chain of branches, so that the conditions cancel where the cases join again.
        let before = self.state.clone();
        for (to, condition) in destinations {
            self.branch(condition, to)?;
            self.state.assume(t, t.not(condition));
        }
        self.branch(Term::TRUE, default)?;
        self.state = before;
        Ok(())
    }

    /// The exception is the one that the last event threw.
    pub(super) fn landing_pad(&mut self) -> Result<Lanes, Stop> {
        let (view, inst) = (self.view, self.inst);
        if view.detail(inst) != Detail::Cleanup {
            let catches_all = view.operands(inst).iter().any(|&clause| view.cx.is_zero(clause));
            self.doubt_if(self.t.bool(!catches_all), "which exceptions are caught is not modelled");
        }
        Ok(self.exception(&self.leaves(view.ty(inst))?))
    }
}
