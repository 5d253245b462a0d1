//! The middle state in which the solver starts a segment, as a relation describes it.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{Block, Value};
use theriac_smt::Term;

use super::cuts::Region;
use super::relation::{Class, Formula, Relation, Variable};
use super::step::Step;
use crate::Stop;
use crate::encode::{Definedness, Initial, Origin, Resumption, Unknown, leaves};
use crate::model::{Environment, Escapes, Provenance, Scope, Symbol};
use crate::pair::Role;

pub struct Start<'s, 'a> {
    pub step: &'s Step<'s, 'a>,
    pub env: &'s Environment<'s>,
    pub relation: &'s Relation,
    pub classes: FxHashMap<Variable, usize>,
}

impl Start<'_, '_> {
    fn number(&self, side: usize, object: Value) -> u64 {
        self.env.pairing.number(Role::BOTH[side], object, 1)
    }

    /// What pointers to these arguments and stack objects lead to.
    fn escapes(&self, origins: impl Iterator<Item = (usize, Value)>) -> Escapes {
        let mut escapes = Escapes::default();
        for (side, origin) in origins {
            let flow = &self.step.pair.flows[side];
            let is_object = flow.locals.objects.contains(&origin);
            escapes.locals.extend(is_object.then(|| (self.number(side, origin), Term::TRUE)));
            let index = flow.view.argument_index(origin).filter(|x| self.env.tracked.contains(x));
            escapes.arguments.extend(index.map(|index| (index, Term::TRUE)));
        }
        escapes.locals.sort_unstable();
        escapes.locals.dedup();
        escapes.arguments.sort_unstable();
        escapes.arguments.dedup();
        escapes
    }

    /// What a pointer of unknown origin may lead to, if both functions have it or only `owner` does.
    fn captured(&self, owner: Option<usize>) -> impl Iterator<Item = (usize, Value)> {
        let pair = self.step.pair;
        let all = (0..2)
            .flat_map(|side| pair.flows[side].locals.captured.iter().map(move |&x| (side, x)));
        all.filter(move |&(side, x)| Some(side) == owner || pair.counterpart(side, x).is_some())
    }

    /// Every stack object and tracked argument of the source.
    pub fn anywhere(&self) -> Escapes {
        let source = &self.step.pair.flows[0];
        let all = source.view.arguments().chain(source.locals.objects.iter().copied());
        self.escapes(all.map(|origin| (0, origin)))
    }

    /// The value of a class, as `side` names it.
    fn unknown(&self, id: usize, class: &Class, side: usize) -> Unknown {
        let (pair, lead) = (self.step.pair, class.members[0].side());
        let owner = (!class.has_both_roles()).then_some(lead);
        let leading = class.members.iter().filter(|member| member.side() == lead);
        let is_seen = |&x: &Value| owner.is_some() || pair.counterpart(lead, x).is_some();
        let origin_of = |x: &Variable| pair.flows[lead].locals.origin(x.value).filter(is_seen);
        let origins: Vec<Option<Value>> = leading.map(origin_of).collect();
        let own = origins[0].filter(|_| origins.iter().all(|&x| x == origins[0]));
        let origin = match own
            .and_then(|x| if side == lead { Some(x) } else { pair.counterpart(lead, x) })
        {
            Some(object) => Origin::Same(object),
            None if pair.ty(class.members[0]).is_int() => Origin::Among(Escapes::default()),
            None => {
                let own = origins.into_iter().flatten().map(|x| (lead, x));
                Origin::Among(self.escapes(self.captured(owner).chain(own)))
            }
        };
        Unknown { id, definedness: class.definedness, origin }
    }

    fn class_value(&self, index: usize, side: usize) -> Unknown {
        self.unknown(index, &self.relation.classes[index], side)
    }

    fn by_formula(&self, variable: Variable) -> Result<Option<Initial>, Stop> {
        let (pair, relation) = (self.step.pair, self.relation);
        let is_given = |&&index: &&usize| relation.is_given_by_formulas(&relation.classes[index]);
        let formula =
            self.classes.get(&variable).filter(is_given).and(relation.formula_of(variable));
        let operand = |&x: &Variable| {
            let leaves = leaves(pair.flow(x).view.cx, pair.ty(x), self.step.settings.vscale)?;
            Ok((self.class_value(self.classes[&x], x.side()), leaves))
        };
        Ok(match formula {
            Some(&Formula::Same(value)) => Some(Initial::Same(value)),
            Some(&Formula::Load(cell)) => Some(Initial::Load(cell)),
            Some(Formula::Combined(combination, operands)) => {
                let operands = operands.iter().map(operand).collect::<Result<_, Stop>>()?;
                Some(Initial::Combined(*combination, operands))
            }
            None => None,
        })
    }

    /// The values from before `region` that it, or a cut at its end, may read.
    fn needed(&self, side: usize, region: &Region) -> Vec<Value> {
        let (step, flow) = (self.step, &self.step.pair.flows[side]);
        let crossing = step.pair.crossing(step.cuts, side, region.start);
        let mut needed = [&crossing.carried, flow.live(region.start)].concat();
        needed.extend(crossing.conditions.iter().map(|condition| condition[0]));
        needed.extend(flow.view.phis(region.start));
        for &end in &region.ends {
            let carried = &step.pair.crossing(step.cuts, side, end).carried;
            needed.extend(carried.iter().filter(|&&value| flow.is_available(value, region.start)));
        }
        needed
    }

    pub fn resumption(&self, side: usize, region: &Region) -> Result<Resumption, Stop> {
        let (step, flow, block) = (self.step, &self.step.pair.flows[side], region.start);
        let variable = |value| Variable { role: Role::BOTH[side], value };
        let is_given = |value| {
            self.classes.get(&variable(value)).is_some_and(|x| !step.recomputed_classes.contains(x))
        };
        let [roots, recomputed] = flow.ingredients(self.needed(side, region), is_given);
        let (mut values, mut late_values) = (Vec::new(), Vec::new());
        for value in roots {
            let unknown = match self.classes.get(&variable(value)) {
                Some(&index) => self.class_value(index, side),
                None => {
                    let id = self.relation.classes.len() + 2 * value.index() + side;
                    let (members, definedness) = (vec![variable(value)], Definedness::MayVary);
                    self.unknown(id, &Class { members, definedness }, side)
                }
            };
            match self.by_formula(variable(value))? {
                Some(load @ Initial::Load(_)) => {
                    values.push((value, Initial::Unknown(unknown)));
                    late_values.push((value, load));
                }
                initial => values.push((value, initial.unwrap_or(Initial::Unknown(unknown)))),
            }
        }
        let crossing = step.pair.crossing(step.cuts, side, block);
        let cells = step.pair.crossing(step.cuts, 0, step.place[0]).survey.cells.clone();
        let is_stale = |&index: &usize| {
            side == 1 && cells[index].is_stored && !self.relation.current_cells.contains(&index)
        };
        Ok(Resumption {
            block,
            locals: self.locals(side, block),
            arguments: self.escaped_arguments(),
            memory: self.memory(side),
            may_have_freed: step.pair.may_free,
            values,
            survey: crossing.survey.clone(),
            late_values,
            recomputed,
            conditions: crossing.conditions.clone(),
            stale_cells: (0..cells.len()).filter(is_stale).collect(),
            cells,
        })
    }

    /// Each stack object, with when it is alive and when it has escaped.
    fn locals(&self, side: usize, block: Block) -> Vec<(Value, Term, Term)> {
        let (pair, symbols) = (self.step.pair, self.env.symbols);
        let captured = self.escapes(self.captured(Some(side))).locals;
        let captured: FxHashSet<u64> = captured.into_iter().map(|entry| entry.0).collect();
        let describe = |&object: &Value| {
            let number = self.number(side, object);
            let in_source = pair.partners[side].get(&object).filter(|_| side == 1);
            let is_alive = pair.flows[side].locals.is_surely_alive(object, block)
                || in_source
                    .is_some_and(|&x| pair.flows[0].locals.is_surely_alive(x, self.step.place[0]));
            let is_alive =
                if is_alive { Term::TRUE } else { symbols.variable(Symbol::IsAlive(number), 1) };
            let has_escaped = match captured.contains(&number) {
                true => symbols.variable(Symbol::HasEscaped(number), 1),
                false => Term::FALSE,
            };
            (object, is_alive, has_escaped)
        };
        pair.flows[side].locals.objects.iter().map(describe).collect()
    }

    fn escaped_arguments(&self) -> Vec<(usize, Term)> {
        let has_escaped = |index| self.env.symbols.variable(Symbol::ArgumentHasEscaped(index), 1);
        let captured = self.escapes(self.captured(None)).arguments;
        captured.into_iter().map(|(index, _)| (index, has_escaped(index))).collect()
    }

    /// What both functions have, and what only one has, each with what pointers in it can lead to.
    fn memory(&self, reader: usize) -> Vec<(Scope, Escapes)> {
        let pair = self.step.pair;
        let part = |owner: Option<usize>| {
            let side = owner.unwrap_or(0);
            let objects = pair.flows[side].locals.objects.iter();
            let objects =
                objects.filter(|&x| pair.partners[side].contains_key(x) == owner.is_none());
            let listed =
                |&x: &Value| (Provenance::of(self.env.t, self.number(side, x)), Term::TRUE);
            let scope =
                Scope { all_outer: owner.is_none(), objects: objects.map(listed).collect() };
            // Stale cells and the source's own heap objects are outer, and have not been compared.
            let owner = owner.or((reader == 0).then_some(0));
            (scope, self.escapes(self.captured(owner)))
        };
        [None, Some(0), Some(1)].map(part).into_iter().filter(|part| !part.0.is_empty()).collect()
    }

    /// Whether a variable is the same at the end of `region` as it was at its start.
    pub fn is_untouched(&self, variable: Variable, region: &Region) -> bool {
        let (view, value) = (self.step.pair.flow(variable).view, variable.value);
        let is_inside =
            |inst: Value| view.block_of(inst).is_some_and(|block| region.contains(block));
        let is_written = view.op(value) == Op::Alloca
            && view.users(value).any(|user| view.op(user) != Op::Load && is_inside(user));
        // A phi of the block at the end gets its value on the last edge.
        let is_at_end = view.block_of(value).is_some_and(|block| region.ends.contains(&block));
        !is_inside(value) && !is_at_end && !is_written
    }
}
