//! What a proof within a loop bound leaves out.

use theriac_ir::Block;
use theriac_smt::Term;

use super::{EXTRA_SLICE, Problem, Replay};
use crate::{Certainty, Counterexample};

impl Problem<'_, '_> {
    /// The blocks of each side that no defined execution within the bound is known to reach, among
    /// the `open` ones.
    pub fn unreached(&self, open: &[Vec<Block>; 2]) -> [Vec<Block>; 2] {
        let (t, formula, sides) = (self.env.t, &self.first.formula, self.sides());
        let mut open: [Vec<(Block, Term)>; 2] = [0, 1].map(|side| {
            let guards: Vec<Term> =
                open[side].iter().map(|x| sides[side].reached[x.index()]).collect();
            open[side].iter().copied().zip(t.substitute(&guards, &self.first.choices)).collect()
        });
        let mut solver =
            self.solver(&self.where_defined(t.not(t.or(formula.cuts[0], formula.cuts[1]))));
        loop {
            let any = t.or_all(open.iter().flatten().map(|entry| entry.1));
            match (any != Term::FALSE).then(|| solver.ask(&[any], Some(4 * EXTRA_SLICE))) {
                Some(Ok(Some(model))) => {
                    open.iter_mut().for_each(|all| all.retain(|x| !model.holds(t, x.1)))
                }
                _ => return open.map(|all| all.into_iter().map(|entry| entry.0).collect()),
            }
        }
    }

    /// Whether the target can go past its bound where the source does not. Not knowing counts as yes.
    pub fn target_runs_longer(&self) -> bool {
        self.is_possible(self.only_target_is_cut(), Some(EXTRA_SLICE)).unwrap_or(true)
    }

    /// Runs an input on which only the target goes past its bound, since it may never end there.
    pub fn run_past_bound(&self, replay: &Replay) -> Option<Counterexample> {
        let conditions = self.where_defined(self.only_target_is_cut());
        let mut solver = (!conditions.contains(&Term::FALSE)).then(|| self.solver(&conditions))?;
        let model = solver.ask(&[], Some(EXTRA_SLICE)).ok()??;
        replay(&model, solver.assertions()).ok().filter(|x| x.certainty == Certainty::Confirmed)
    }

    fn only_target_is_cut(&self) -> Term {
        let (t, [source, target]) = (self.env.t, self.first.formula.cuts);
        t.and(target, t.not(source))
    }
}
