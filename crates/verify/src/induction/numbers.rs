//! Numbers for values, which are equal only where the values are.
//!
//! A value is a set, of which each use takes any member. An operation maps sets to a set, so the
//! same operation on the same numbers has the same result, whatever is undef. No algebra is used.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{AttrKind, Constant, Detail, Value};

use super::pair::Pair;
use super::relation::{Formula, Relation, Variable};
use crate::encode::Definedness;
use crate::interface::Item;
use crate::pair::Role;
use crate::same::Comparer;

/// A longer chain of pure instructions is not looked through.
const MAX_DEPTH: u32 = 100;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Number(usize);

#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// An argument or a stack object by the source's name, or a constant by the source's copy.
    Shared(Value),
    Own(Variable),
    /// The operation, the numbers of its result's and its elements' types, and its operands.
    Pure(Op, Flags, Detail, [usize; 2], SmallVec<[Number; 3]>),
}

pub struct Numbers<'p, 'a> {
    pair: &'p Pair<'a>,
    comparer: Comparer<'a>,
    pub have_same_headers: bool,
    table: FxHashMap<Key, Number>,
    definedness: Vec<Definedness>,
    permanent: FxHashMap<Variable, Number>,
    /// A permanent value of each function that has the number.
    names: FxHashMap<(Role, Number), Value>,
    /// The first of the source's constants to which the pair's numbering has given each number.
    constants: FxHashMap<usize, Value>,
}

/// The numbers at the start of a segment.
#[derive(Default)]
pub struct Start {
    classes: FxHashMap<Variable, usize>,
    numbers: FxHashMap<Variable, Number>,
    /// The classes of pure instructions that are the same operation on the same numbers. Their
    /// members are worked out again, and those of any other class are given its value.
    pub recomputed_classes: Vec<usize>,
}

impl<'p, 'a> Numbers<'p, 'a> {
    pub fn new(pair: &'p Pair<'a>) -> Self {
        let views = pair.views();
        let mut comparer = Comparer::new(views.map(|view| view.cx));
        let have_same_headers = comparer.same_headers(views);
        let (table, definedness, permanent, names, constants) = Default::default();
        Numbers {
            pair,
            comparer,
            have_same_headers,
            table,
            definedness,
            permanent,
            names,
            constants,
        }
    }

    pub fn fresh(&mut self, definedness: Definedness) -> Number {
        self.definedness.push(definedness);
        Number(self.definedness.len() - 1)
    }

    pub fn definedness(&self, number: Number) -> Definedness {
        self.definedness[number.0]
    }

    pub fn name(&self, role: Role, number: Number) -> Option<Value> {
        self.names.get(&(role, number)).copied()
    }

    pub fn same_operations(&mut self, [ours, theirs]: [Value; 2]) -> bool {
        self.comparer.same_operations(self.pair.views(), ours, theirs)
    }

    fn intern(&mut self, key: Key, definedness: Definedness) -> Number {
        let next = Number(self.definedness.len());
        let number = *self.table.entry(key).or_insert(next);
        self.definedness.extend((number == next).then_some(definedness));
        number
    }

    /// The number of an argument, a constant or a stack object.
    pub fn permanent(&mut self, variable: Variable) -> Number {
        if let Some(&number) = self.permanent.get(&variable) {
            return number;
        }
        let (view, value) = (self.pair.flow(variable).view, variable.value);
        let is_defined = match view.argument_attrs(value) {
            Some(attrs) => attrs.has(AttrKind::NoUndef),
            None => view.cx.constant(value).is_none_or(|constant| {
                matches!(constant, Constant::Int(_) | Constant::Float(_) | Constant::Zero)
            }),
        };
        let is_alias = value.as_global().is_some_and(|id| {
            view.cx.global(id).as_variable().is_none() && view.cx.global(id).as_function().is_none()
        });
        let definedness = match () {
            _ if is_defined && !is_alias => Definedness::Defined,
            _ if view.cx.is_poison(value) => Definedness::MayBePoison,
            _ => Definedness::MayVary,
        };
        let key = self.in_source(variable).map_or(Key::Own(variable), Key::Shared);
        let number = self.intern(key, definedness);
        self.permanent.insert(variable, number);
        self.names.insert((variable.role, number), value);
        number
    }

    /// The source's value that a permanent one is the same as.
    fn in_source(&mut self, variable: Variable) -> Option<Value> {
        let (pair, Variable { role, value }) = (self.pair, variable);
        let [source, target] = pair.views();
        if role == Role::Source || value.as_inline_int().is_some() {
            return Some(value);
        }
        if value.is_local() {
            return pair.counterpart(1, value);
        }
        if std::ptr::eq(source.cx, target.cx) {
            return Some(value);
        }
        if self.constants.is_empty() {
            let operands = source.all_insts().flat_map(|inst| source.function.operands(inst));
            let undefs = pair.flows[0].locals.slots.values().map(|&ty| source.cx.undef(ty));
            for constant in operands.copied().chain(undefs) {
                if constant.is_constant() && constant.as_inline_int().is_none() {
                    let number = pair.numbering.number(Role::Source, Item::Constant(constant));
                    self.constants.entry(number).or_insert(constant);
                }
            }
        }
        let ours = *self.constants.get(&pair.numbering.number(role, Item::Constant(value)))?;
        self.comparer.same_constants(ours, value).then_some(ours)
    }

    /// The number of a recomputable instruction whose operands have these.
    pub fn pure(&mut self, variable: Variable, mut operands: SmallVec<[Number; 3]>) -> Number {
        let (view, inst) = (self.pair.flow(variable).view, variable.value);
        let ty = |ty| self.pair.numbering.number(variable.role, Item::Type(ty));
        let (detail, element) = match view.detail(inst) {
            Detail::Gep(element) => (Detail::None, ty(element)),
            Detail::Call(_) => (Detail::None, 0),
            detail => (detail, 0),
        };
        if view.op(inst).is_commutative() {
            operands[..2].sort_unstable();
        }
        let least = operands.iter().map(|&operand| self.definedness(operand)).max();
        let types = [ty(view.ty(inst)), element];
        let key = Key::Pure(view.op(inst), view.flags(inst), detail, types, operands);
        self.intern(key, least.max(Some(Definedness::MayBePoison)).expect("there is a level"))
    }

    pub fn start(&mut self, relation: &Relation) -> Start {
        let mut start = Start { classes: relation.class_indices(), ..Start::default() };
        for class in &relation.classes {
            self.at_start(&mut start, relation, class.members[0], MAX_DEPTH);
        }
        start
    }

    /// The number that a value has at the start of a segment.
    pub fn initial(
        &mut self,
        start: &mut Start,
        relation: &Relation,
        variable: Variable,
    ) -> Number {
        self.at_start(start, relation, variable, MAX_DEPTH)
    }

    fn at_start(
        &mut self,
        start: &mut Start,
        relation: &Relation,
        variable: Variable,
        depth: u32,
    ) -> Number {
        let pair = self.pair;
        let is_pure = |x: &Variable| pair.flow(*x).is_recomputable(x.value) && depth > 0;
        if pair.flow(variable).is_permanent(variable.value) {
            return self.permanent(variable);
        }
        if let Some(&number) = start.numbers.get(&variable) {
            return number;
        }
        let recompute = |this: &mut Self, start: &mut Start, member: Variable| {
            let operands = pair.flow(member).view.call_arguments(member.value).iter();
            let operand =
                |&value| this.at_start(start, relation, Variable { value, ..member }, depth - 1);
            let operands = operands.map(operand).collect();
            this.pure(member, operands)
        };
        let Some(&index) = start.classes.get(&variable) else {
            let number = match is_pure(&variable) {
                true => recompute(self, start, variable),
                false => self.fresh(Definedness::MayVary),
            };
            start.numbers.insert(variable, number);
            return number;
        };
        let class = &relation.classes[index];
        let (shared, is_given) =
            (self.fresh(class.definedness), relation.is_given_by_formulas(class));
        for &member in &class.members {
            let number = match relation.formula_of(member).filter(|_| is_given) {
                Some(&Formula::Same(value)) => self.permanent(Variable { value, ..member }),
                Some(_) => self.fresh(Definedness::MayVary),
                None => shared,
            };
            start.numbers.insert(member, number);
        }
        if !is_given && class.members.iter().all(is_pure) {
            let all: Vec<Number> =
                class.members.iter().map(|&x| recompute(self, start, x)).collect();
            if all.iter().all(|&number| number == all[0]) {
                start.numbers.extend(class.members.iter().map(|&member| (member, all[0])));
                start.recomputed_classes.push(index);
            }
        }
        start.numbers[&variable]
    }
}
