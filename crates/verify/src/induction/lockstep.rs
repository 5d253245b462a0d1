//! Proves a segment with no solver, where both functions do the same things in the same order.
//!
//! They may differ in their blocks, their phis, their slots, and in where and how they compute pure
//! values. Each instruction is monotone, so the target's may have operands that refine the source's.

use rustc_hash::FxHashMap;
use theriac_base::{Flags, Op};
use theriac_ir::{AttrKind, Block, MetadataKind, Value, View};

use super::algebra::Number;
use super::cuts::Cuts;
use super::numbers::{Numbers, Start};
use super::pair::Pair;
use super::relation::{Formula, Relation, Variable};
use super::{Place, Relations, guesses};
use crate::encode::{Definedness, TagNames};
use crate::pair::Role;

/// Paths are walked one by one, so a segment with many is better left to the solver.
const MAX_STEPS: u32 = 20_000;

pub struct Walk<'w, 'p, 'a> {
    pub pair: &'p Pair<'a>,
    pub cuts: &'w Cuts,
    pub numbers: &'w mut Numbers<'p, 'a>,
    pub tags: &'w [TagNames; 2],
    pub relations: &'w Relations,
    pub place: Place,
    pub start: &'w mut Start,
    pub steps: u32,
}

#[derive(Clone)]
struct Path {
    at: [Position; 2],
    /// The values and slots that have been given a number on the way.
    numbers: FxHashMap<Variable, Number>,
    /// What has been used in a way that is undefined for poison and undef.
    defined: Vec<Number>,
    /// The conditions on which both sides have branched, and what each was.
    decided: Vec<(Number, bool)>,
}

#[derive(Clone, Copy)]
enum Position {
    Before(Value),
    AtCut(Block),
}

impl Walk<'_, '_, '_> {
    /// The relations that hold on arriving, or `None` if the two functions do different things.
    pub fn run(&mut self) -> Option<Relations> {
        let (views, pair, cuts, place) = (self.pair.views(), self.pair, self.cuts, self.place);
        let is_alike = place != pair.entry() || pair.objects_start_alike();
        if !self.numbers.have_same_headers || !is_alike || pair.is_guessing(cuts, place) {
            return None;
        }
        // A phi is carried to its cut as it comes in, and the walk starts after the phis.
        let changes_value = |side: usize| {
            views[side].phis(place[side]).any(|phi| has_flags_or_promises(views[side], phi))
        };
        if (0..2).any(changes_value) {
            return None;
        }
        let at = [0, 1].map(|side| first_instruction(views[side], place[side]));
        let (numbers, defined, decided) = Default::default();
        let mut open = vec![Path { at, numbers, defined, decided }];
        let mut arrivals = Relations::default();
        while let Some(mut path) = open.pop() {
            Role::BOTH.into_iter().try_for_each(|role| self.advance(&mut path, role))?;
            match path.at {
                [Position::Before(inst), _] if views[0].op(inst) == Op::Unreachable => {}
                [Position::Before(ours), Position::Before(theirs)] => {
                    self.step(path, [ours, theirs], &mut open)?;
                }
                [Position::AtCut(ours), Position::AtCut(theirs)]
                    if cuts.allow([ours, theirs]) && !pair.is_guessing(cuts, [ours, theirs]) =>
                {
                    self.arrive(&path, [ours, theirs], &mut arrivals);
                }
                _ => return None,
            }
        }
        Some(arrivals)
    }

    fn number(&mut self, path: &Path, variable: Variable) -> Number {
        let known = path.numbers.get(&variable).copied();
        known.unwrap_or_else(|| {
            self.numbers.initial(self.start, &self.relations[&self.place], variable)
        })
    }

    fn pure(&mut self, path: &Path, variable: Variable) -> Number {
        let operands = self.pair.flow(variable).view.call_arguments(variable.value);
        let numbers =
            operands.iter().map(|&value| self.number(path, Variable { value, ..variable }));
        let numbers = numbers.collect();
        self.numbers.pure(variable, numbers)
    }

    /// The value of a condition, if it is a constant or the path has decided it.
    fn outcome(&mut self, path: &Path, condition: Variable) -> Option<bool> {
        let number = self.number(path, condition);
        let (test, is_inverted) = self.numbers.algebra.uninverted(number);
        let decided = path.decided.iter().find(|entry| entry.0 == test);
        let constant = self.numbers.algebra.as_integer(number).map(|value| value.is_one());
        constant.or(decided.map(|entry| entry.1 != is_inverted))
    }

    /// Runs one side up to its next cut, or to what the other side must do too.
    fn advance(&mut self, path: &mut Path, role: Role) -> Option<()> {
        let (side, variable) = (role as usize, |value| Variable { role, value });
        let (flow, view) = (&self.pair.flows[side], self.pair.flows[side].view);
        while let Position::Before(inst) = path.at[side] {
            self.steps += 1;
            let (op, operand) = (view.op(inst), |index| view.operand(inst, index));
            if self.steps > MAX_STEPS {
                return None;
            }
            let outcome = match op {
                Op::CondBr => self.outcome(path, variable(operand(0))),
                _ => None,
            };
            let given = match (op, flow.locals.slot_of(view, inst)) {
                (Op::Load, Some(slot)) => Some((inst, self.number(path, variable(slot)))),
                (Op::Store, Some(slot)) => Some((slot, self.number(path, variable(operand(0))))),
                (_, Some(slot)) => {
                    Some((slot, self.numbers.permanent(variable(view.cx.undef(flow.ty(slot))))))
                }
                (Op::Alloca | Op::Br, _) => None,
                (Op::CondBr, _) if outcome.is_some() => None,
                (Op::NoAliasScopeDecl, _) if self.tags[side].declared(view, inst).is_empty() => {
                    None
                }
                // It lets other code make a pointer to the object.
                (Op::PtrToInt, _) => break,
                _ if flow.is_recomputable(inst) => Some((inst, self.pure(path, variable(inst)))),
                _ => break,
            };
            if role == Role::Target && promises_anything(view, inst) {
                return None;
            }
            path.numbers.extend(given.map(|(value, number)| (variable(value), number)));
            match view.next_inst(inst) {
                Some(next) => path.at[side] = Position::Before(next),
                None => self.take_edge(path, role, inst, usize::from(outcome == Some(false)))?,
            }
        }
        Some(())
    }

    fn take_edge(
        &mut self,
        path: &mut Path,
        role: Role,
        branch: Value,
        index: usize,
    ) -> Option<()> {
        let (side, variable) = (role as usize, |value| Variable { role, value });
        let (flow, view) = (&self.pair.flows[side], self.pair.flows[side].view);
        let from = view.block_of(branch).expect("a branch is in a block");
        let to = view.successors(from).nth(index).expect("the edge exists");
        let mut phis = Vec::new();
        for phi in view.phis(to) {
            let is_plain = !has_flags_or_promises(view, phi);
            let incoming = view.incoming_value(phi, from).filter(|_| is_plain)?;
            phis.push((variable(phi), self.number(path, variable(incoming))));
        }
        path.numbers.extend(phis);
        path.at[side] = match self.cuts.ends(flow, side, [from, to]) {
            true => Position::AtCut(to),
            false => first_instruction(view, to),
        };
        Some(())
    }

    /// Has both sides do an instruction, and adds the paths that go on from it.
    fn step(&mut self, mut path: Path, insts: [Value; 2], open: &mut Vec<Path>) -> Option<()> {
        let (views, view, inst) = (self.pair.views(), self.pair.flows[0].view, insts[0]);
        let variables = Role::BOTH.map(|role| Variable { role, value: insts[role as usize] });
        let scopes = [0, 1].map(|side| {
            let (tags, is_declaration) = (&self.tags[side], view.op(inst) == Op::NoAliasScopeDecl);
            let is_declaration = is_declaration && views[side].op(insts[side]) == view.op(inst);
            let declared = is_declaration.then(|| tags.declared(views[side], insts[side]));
            (tags.attached(views[side], insts[side]), declared)
        });
        let [mut ours, mut theirs] = variables.map(|variable| {
            let operands = views[variable.side()].function.operands(variable.value).iter();
            let number = |&value: &Value| {
                let is_value = value.as_block().is_none() && value.as_metadata().is_none();
                is_value.then(|| self.number(&path, Variable { value, ..variable }))
            };
            operands.map(number).collect::<Vec<_>>()
        });
        let (algebra, mut inversions) = (&mut self.numbers.algebra, [false; 2]);
        let is_branch = [0, 1].iter().all(|&side| views[side].op(insts[side]) == Op::CondBr);
        if let (true, Some(Some(a)), Some(Some(b))) =
            (is_branch, ours.first_mut(), theirs.first_mut())
        {
            [(*a, inversions[0]), (*b, inversions[1])] = [*a, *b].map(|x| algebra.uninverted(x));
        }
        let is_refined = ours.len() == theirs.len()
            && ours.iter().zip(&theirs).all(|pair| match pair {
                (&Some(ours), &Some(theirs)) => algebra.refines(theirs, ours),
                _ => pair.0 == pair.1,
            });
        if !is_refined || scopes[0] != scopes[1] || !self.numbers.same_operations(insts) {
            return None;
        }
        let strict = match view.op(inst) {
            Op::Load | Op::CondBr | Op::Switch => [ours[0], theirs[0]],
            Op::Store => [ours[1], theirs[1]],
            _ => [None; 2],
        };
        path.defined.extend(strict.into_iter().flatten());
        let result = match self.pair.flows[0].is_recomputable(inst) {
            true => self.pure(&path, variables[0]),
            false => self.numbers.algebra.fresh(definedness_of(view, inst)),
        };
        path.numbers.extend(variables.map(|variable| (variable, result)));
        if let [Some(ours), Some(theirs)] = [0, 1].map(|side| views[side].next_inst(insts[side])) {
            open.push(Path { at: [ours, theirs].map(Position::Before), ..path });
            return Some(());
        }
        if is_branch {
            for holds in [true, false] {
                let mut next = path.clone();
                next.decided.extend(strict.into_iter().flatten().map(|test| (test, holds)));
                for role in Role::BOTH {
                    let edge = usize::from(holds == inversions[role as usize]);
                    self.take_edge(&mut next, role, insts[role as usize], edge)?;
                }
                open.push(next);
            }
            return Some(());
        }
        let [ours, theirs] = [0, 1].map(|side| {
            let block = views[side].block_of(insts[side]).expect("a branch is in a block");
            views[side].function.successors(block)
        });
        let edges: Vec<(Block, Block)> = ours.zip(theirs).collect();
        for index in (0..edges.len()).filter(|&index| !edges[..index].contains(&edges[index])) {
            let mut next = path.clone();
            for role in Role::BOTH {
                self.take_edge(&mut next, role, insts[role as usize], index)?;
            }
            open.push(next);
        }
        Some(())
    }

    /// Gives each of the source's phis and slots that has no equal in the target a number of the
    /// target's that refines it, if its class has one.
    fn refine_roots(&mut self, relation: &Relation, numbers: &mut FxHashMap<Variable, Number>) {
        for class in &relation.classes {
            let first = class.members.partition_point(|member| member.role == Role::Target);
            let (theirs, ours) = class.members.split_at(first);
            let theirs: Vec<Number> = theirs.iter().map(|member| numbers[member]).collect();
            for &root in ours.iter().filter(|x| !self.pair.flows[0].is_recomputable(x.value)) {
                let own = numbers[&root];
                if !theirs.contains(&own) {
                    let refined = theirs.iter().find(|&&x| self.numbers.algebra.refines(x, own));
                    numbers.extend(refined.map(|&number| (root, number)));
                }
            }
        }
    }

    /// Weakens the relation of `place` to what holds on this path too.
    fn arrive(&mut self, path: &Path, place: Place, arrivals: &mut Relations) {
        let known = arrivals.remove(&place).or_else(|| self.relations.get(&place).cloned());
        let is_new = known.is_none();
        let mut relation = known.unwrap_or_else(|| self.pair.strongest_relation(self.cuts, place));
        let numbers: Vec<_> = relation.variables().map(|x| (x, self.number(path, x))).collect();
        for &(variable, number) in numbers.iter().filter(|_| is_new) {
            let changes = || guesses::changes_each_trip(self.pair.flow(variable), variable.value);
            let name = self.numbers.name(variable.role, number).filter(|_| !changes());
            relation.formulas.extend(name.map(|name| (variable, Formula::Same(name))));
        }
        let mut numbers: FxHashMap<Variable, Number> = numbers.into_iter().collect();
        self.refine_roots(&relation, &mut numbers);
        relation.split(|variable| numbers[&variable]);
        relation.formulas.retain(|(variable, formula)| {
            matches!(*formula, Formula::Same(value)
                if self.numbers.permanent(Variable { value, ..*variable }) == numbers[variable])
        });
        for class in &mut relation.classes {
            let number = numbers[&class.members[0]];
            if !path.defined.contains(&number) {
                class.definedness = class.definedness.max(self.numbers.algebra.definedness(number));
            }
        }
        arrivals.insert(place, relation);
    }
}

fn first_instruction(view: View, block: Block) -> Position {
    Position::Before(view.first_non_phi(block).expect("a block has a terminator"))
}

fn promises_anything(view: View, inst: Value) -> bool {
    let harmless = [MetadataKind::LOOP, MetadataKind::PROF, MetadataKind::TBAA];
    view.attachments(inst).iter().any(|attached| !harmless.contains(&attached.kind))
}

fn has_flags_or_promises(view: View, phi: Value) -> bool {
    view.flags(phi) != Flags::NONE || promises_anything(view, phi)
}

fn definedness_of(view: View, inst: Value) -> Definedness {
    let is_defined = view.op(inst) == Op::Freeze
        || view.attachment(inst, MetadataKind::NOUNDEF).is_some()
        || view.result_attr(inst, AttrKind::NoUndef).is_some();
    if is_defined { Definedness::Defined } else { Definedness::MayVary }
}
