//! Numbers for values, which are equal only where the values are.
//!
//! A value is a set, of which each use takes any member. An operation maps sets to a set, so the
//! same operation on the same numbers has the same result, whatever is undef.

use rustc_hash::FxHashMap;
use theriac_base::{ApInt, Flags, Op};
use theriac_ir::{AttrKind, Constant, Detail, Value, View};

use super::algebra::{Algebra, Key, Number, Operands, Operation};
use super::pair::Pair;
use super::relation::{Formula, Relation, Variable};
use crate::encode::Definedness;
use crate::interface::Item;
use crate::pair::Role;
use crate::same::Comparer;

/// A longer chain of pure instructions is not looked through.
const MAX_DEPTH: u32 = 100;

pub struct Numbers<'p, 'a> {
    pair: &'p Pair<'a>,
    comparer: Comparer<'a>,
    pub have_same_headers: bool,
    pub algebra: Algebra,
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
        let (algebra, permanent, names, constants) = Default::default();
        Numbers { pair, comparer, have_same_headers, algebra, permanent, names, constants }
    }

    pub fn name(&self, role: Role, number: Number) -> Option<Value> {
        self.names.get(&(role, number)).copied()
    }

    pub fn same_operations(&mut self, insts @ [_, theirs]: [Value; 2]) -> bool {
        let ignores_tail = !self.pair.flows[1].may_reach_stack(theirs);
        self.comparer.same_operations(self.pair.views(), insts, ignores_tail)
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
        let key = match view.cx.int_value(value).filter(|_| view.ty(value).is_int()) {
            Some(integer) => Key::Integer(integer),
            None => self.in_source(variable).map_or(Key::Own(variable), Key::Shared),
        };
        let number = self.algebra.intern(key, definedness);
        self.permanent.insert(variable, number);
        self.names.insert((variable.role, number), value);
        number
    }

    /// The source's value that a permanent one is the same as.
    fn in_source(&mut self, variable: Variable) -> Option<Value> {
        let (pair, Variable { role, value }) = (self.pair, variable);
        let [source, target] = pair.views();
        if role == Role::Source {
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
    pub fn pure(&mut self, variable: Variable, operands: Operands) -> Number {
        let (view, inst) = (self.pair.flow(variable).view, variable.value);
        let (op, flags) = (view.op(inst), view.flags(inst));
        let ty = |ty| self.pair.numbering.number(variable.role, Item::Type(ty));
        let other = |detail, element| Operation::Other(op, detail, [ty(view.ty(inst)), element]);
        let operation = match (view.detail(inst), &operands[..]) {
            (Detail::Gep(element), _) => match self.address(view, inst, &operands) {
                Some(number) => return number,
                None => other(Detail::None, ty(element)),
            },
            (Detail::Call(_), _) => other(Detail::None, 0),
            (Detail::IntCompare(predicate), &[a, b]) => {
                return self.algebra.compare(predicate, flags, [a, b]);
            }
            (_, &[a, b]) if op.is_binary() => return self.algebra.arithmetic(op, flags, [a, b]),
            (detail, &[a, b, c]) if op == Op::Select && flags.is_empty() => {
                return self.algebra.select(other(detail, 0), [a, b, c]);
            }
            (detail, _) => match view.ty(inst).int_width().filter(|_| op == Op::SExt) {
                Some(width) => return self.algebra.sign_extend(operands[0], width),
                None => other(detail, 0),
            },
        };
        self.algebra.apply(operation, flags, operands)
    }

    /// The number of a `getelementptr` as one step for each index, where that means the same.
    fn address(&mut self, view: View, gep: Value, operands: &[Number]) -> Option<Number> {
        let (cx, flags, Detail::Gep(mut ty)) = (view.cx, view.flags(gep), view.detail(gep)) else {
            return None;
        };
        // `nusw` speaks of the sum of the offsets too, which only an object's bounds keep small.
        if flags.contains(Flags::NUSW) && !flags.contains(Flags::INBOUNDS) {
            return None;
        }
        let (width, mut pointer) = (cx.index_type(view.ty(gep)).int_width()?, operands[0]);
        let fits = |&bytes: &u64| bytes.checked_ilog2().is_none_or(|top| top + 1 < width);
        for (position, (&index, &number)) in
            view.operands(gep).iter().zip(operands).enumerate().skip(1)
        {
            let (number, stride) = if position > 1 && ty.is_struct() {
                let field = cx.int_value(index)?.to_u64()?;
                let offset = cx.struct_layout(ty)?.get(field as usize).copied().filter(fits)?;
                ty = cx.element_type(ty, field)?;
                (self.algebra.integer(ApInt::from_u64(width, offset)), 1)
            } else {
                if position > 1 {
                    ty = cx.element_type(ty, 0).filter(|_| ty.is_array())?;
                }
                let stride = cx.alloc_size(ty).filter(|bytes| *bytes > 0 && fits(bytes))?;
                let own = view.ty(index).int_width().filter(|&own| own <= width)?;
                (if own < width { self.algebra.sign_extend(number, width) } else { number }, stride)
            };
            pointer = self.algebra.index(flags, [pointer, number], stride);
        }
        Some(pointer)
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
        let Some(&index) = start.classes.get(&variable) else {
            let number = match is_pure(&variable) {
                true => self.recompute(start, relation, variable, depth),
                false => self.algebra.fresh(Definedness::MayVary),
            };
            start.numbers.insert(variable, number);
            return number;
        };
        let class = &relation.classes[index];
        let (shared, is_given) =
            (self.algebra.fresh(class.definedness), relation.is_given_by_formulas(class));
        for &member in &class.members {
            let number = match relation.formula_of(member).filter(|_| is_given) {
                Some(&Formula::Same(value)) => self.permanent(Variable { value, ..member }),
                Some(_) => self.algebra.fresh(Definedness::MayVary),
                None => shared,
            };
            start.numbers.insert(member, number);
        }
        if !is_given && class.members.iter().all(is_pure) {
            let all: Vec<Number> =
                class.members.iter().map(|&x| self.recompute(start, relation, x, depth)).collect();
            if all.iter().all(|&number| number == all[0]) {
                start.numbers.extend(class.members.iter().map(|&member| (member, all[0])));
                start.recomputed_classes.push(index);
            }
        }
        start.numbers[&variable]
    }

    fn recompute(
        &mut self,
        start: &mut Start,
        relation: &Relation,
        member: Variable,
        depth: u32,
    ) -> Number {
        let view = self.pair.flow(member).view;
        let operand = |&value: &Value| {
            let operand = Variable { value, ..member };
            // A step of no bytes is in the class of its base.
            let is_same = view.op(member.value) == Op::GetElementPtr
                && start
                    .classes
                    .get(&operand)
                    .is_some_and(|x| Some(x) == start.classes.get(&member));
            match is_same && depth > 1 && self.pair.flow(operand).is_recomputable(value) {
                true => self.recompute(start, relation, operand, depth - 1),
                false => self.at_start(start, relation, operand, depth - 1),
            }
        };
        let operands = view.call_arguments(member.value).iter().map(operand).collect();
        self.pure(member, operands)
    }
}
