//! A switch that only picks constants for phis becomes selects or arithmetic.

use super::Simplifier;
use super::edges::{has_edge, is_bare, is_dead_end, jump_target};
use super::switches::{is_in_run, offset_from, start_of_run};
use smallvec::SmallVec;
use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{Block, Builder, Context, Type, Value, View};

/// Below this, comparisons are as cheap as arithmetic.
const MIN_TABLE_CASES: usize = 3;
const MAX_SPARSE_SIZE: u64 = 1 << 16;

/// What a phi gets from each case, and from the default unless that is never taken.
pub(super) struct Column {
    pub phi: Value,
    pub by_case: Vec<Value>,
    pub default: Option<Value>,
}

/// Where the cases of a switch are in a table.
pub(super) struct TableShape {
    /// The case that has index zero.
    pub least: ApInt,
    pub indices: Vec<u64>,
    pub size: usize,
}

impl TableShape {
    pub fn of(view: View, switch: Value) -> Option<TableShape> {
        let cases: Vec<ApInt> =
            view.cases(switch).filter_map(|case| view.cx.int_value(case.0)).collect();
        // A sparse table would take memory out of all proportion to the switch.
        let max_size = MAX_SPARSE_SIZE.max(4 * cases.len() as u64);
        let least = start_of_run(view.cx, view.cases(switch).map(|case| case.0))
            .or_else(|| cases.iter().min_by(|a, b| a.cmp_signed(b)).cloned())?;
        let index = |case: &ApInt| (case - &least).to_u64().filter(|&index| index < max_size);
        let indices: Vec<u64> = cases.iter().map(index).collect::<Option<_>>()?;
        let size = *indices.iter().max()? as usize + 1;
        (indices.len() >= MIN_TABLE_CASES).then_some(TableShape { least, indices, size })
    }

    /// Whether every value of the condition has an entry.
    pub fn is_whole(&self) -> bool {
        self.least.width() < 32 && self.size == 1 << self.least.width()
    }
}

/// How to compute the entry of a table from its index.
enum Formula {
    Linear {
        start: ApInt,
        step: ApInt,
    },
    /// The entries are packed side by side in one integer.
    Packed(ApInt),
}

impl Formula {
    /// An entry is `None` if any value will do.
    fn fitting(cx: &Context, entries: &[Option<ApInt>]) -> Option<Formula> {
        let start = entries.first()?.clone()?;
        let width = start.width();
        if let Some(Some(second)) = entries.get(1) {
            let step = second - &start;
            let line = std::iter::successors(Some(start.clone()), |value| Some(value + &step));
            if entries
                .iter()
                .zip(line)
                .all(|(entry, expected)| entry.as_ref().is_none_or(|entry| *entry == expected))
            {
                return Some(Formula::Linear { start, step });
            }
        }
        let needed = u64::from(width) * entries.len() as u64;
        let register = cx
            .layout()
            .native_widths
            .iter()
            .copied()
            .filter(|&native| u64::from(native) >= needed)
            .min()?;
        let known = entries
            .iter()
            .zip(0..)
            .filter_map(|(entry, index)| Some((entry.as_ref()?, index * width)));
        Some(Formula::Packed(
            known.fold(ApInt::zero(register), |all, (entry, low)| all.insert(entry, low)),
        ))
    }

    fn build(&self, builder: &mut Builder, index: Value, ty: Type) -> Value {
        let cx = builder.editor.cx;
        let scaled = |builder: &mut Builder, factor: &ApInt| {
            let index = builder.resize(Op::ZExt, index, Type::int(factor.width()));
            if factor.is_one() {
                index
            } else {
                builder.binary(Op::Mul, Flags::NONE, index, cx.scalar_int(factor))
            }
        };
        match self {
            Formula::Linear { start, step } if step.is_zero() => cx.scalar_int(start),
            Formula::Linear { start, step } => {
                let product = scaled(builder, step);
                offset_from(builder, product, &-start)
            }
            Formula::Packed(bits) => {
                let low = scaled(
                    builder,
                    &ApInt::from_u64(bits.width(), ty.int_width().unwrap_or(1).into()),
                );
                let shifted = builder.binary(Op::LShr, Flags::NONE, cx.scalar_int(bits), low);
                builder.cast(Op::Trunc, shifted, ty)
            }
        }
    }
}

/// A cheap test for `value` being one of `cases`, as a function that builds it.
fn membership_test(
    cx: &Context,
    value: Value,
    cases: &[Value],
) -> Option<impl FnOnce(&mut Builder) -> Value + use<>> {
    let numbers: SmallVec<[ApInt; 4]> =
        cases.iter().filter_map(|&case| cx.int_value(case)).collect();
    let least = numbers.iter().min_by(|a, b| a.cmp_signed(b))?.clone();
    let spans_bits = |base: &ApInt, differences: &dyn Fn(&ApInt) -> ApInt| {
        let free = numbers
            .iter()
            .fold(ApInt::zero(base.width()), |all, number| &all | &differences(number));
        (1usize.checked_shl(free.count_ones()) == Some(numbers.len())).then(|| !&free)
    };
    let masked = spans_bits(&least, &|number| number ^ &least).filter(|_| numbers.len() > 1);
    let shifted = spans_bits(&least, &|number| number - &least);
    let cases = SmallVec::<[Value; 2]>::from_slice(cases);
    (masked.is_some() || shifted.is_some() || cases.len() <= 2).then_some(
        move |builder: &mut Builder| {
            let cx = builder.editor.cx;
            let (tested, mask, expected) = match (masked, shifted, &cases[..]) {
                (_, _, &[only]) => return builder.icmp(IntPredicate::Eq, value, only),
                (Some(mask), ..) => (value, mask.clone(), &least & &mask),
                (_, Some(mask), _) => {
                    (offset_from(builder, value, &least), mask, ApInt::zero(least.width()))
                }
                _ => {
                    let [first, second] =
                        [0, 1].map(|index| builder.icmp(IntPredicate::Eq, value, cases[index]));
                    return builder.binary(Op::Or, Flags::NONE, first, second);
                }
            };
            let bits = builder.binary(Op::And, Flags::NONE, tested, cx.scalar_int(&mask));
            builder.icmp(IntPredicate::Eq, bits, cx.scalar_int(&expected))
        },
    )
}

impl Simplifier<'_, '_> {
    /// Where an edge of the switch in `block` ends up, and from which block it gets there.
    pub(super) fn arrival(&self, block: Block, target: Block) -> (Block, Block) {
        jump_target(self.ir, target)
            .filter(|_| is_bare(self.ir, target))
            .map_or((target, block), |join| (join, target))
    }

    /// The block to which a switch leads in every case, and what that does to its phis.
    fn columns(&self, block: Block) -> Option<(Block, Vec<Column>)> {
        self.columns_with(block, self.live_default(block))
    }

    pub(super) fn live_default(&self, block: Block) -> Option<Block> {
        let default = self.ir.operand(self.ir.terminator(block), 1).as_block();
        default.filter(|&default| !is_dead_end(self.ir, default))
    }

    /// The same, for the cases and for this default only.
    pub(super) fn columns_with(
        &self,
        block: Block,
        default: Option<Block>,
    ) -> Option<(Block, Vec<Column>)> {
        let switch = self.ir.terminator(block);
        let join = self.arrival(block, self.ir.cases(switch).next()?.1).0;
        let source = |target| {
            Some(self.arrival(block, target))
                .filter(|arrival| arrival.0 == join)
                .map(|arrival| arrival.1)
        };
        if !self.ir.has_phis(join)
            || !self
                .ir
                .cases(switch)
                .map(|case| case.1)
                .chain(default)
                .all(|target| source(target).is_some())
        {
            return None;
        }
        let column = |phi| {
            let value = |target| source(target).map(|from| self.value_from(phi, from));
            let by_case = self.ir.cases(switch).map(|case| value(case.1)).collect::<Option<_>>()?;
            Some(Column { phi, by_case, default: default.and_then(value) })
        };
        Some((join, self.ir.phis(join).map(column).collect::<Option<_>>()?))
    }

    /// Ends `block` with a jump to `join`, whose phis get `values`.
    fn jump_with(&mut self, block: Block, join: Block, values: &[(Value, Value)]) {
        let is_new = !has_edge(self.ir, block, join);
        for &(phi, value) in values {
            if is_new {
                self.add_entry(phi, value, block)
            } else {
                self.set_value_from(phi, block, value)
            }
        }
        self.replace_terminator(block, &[join][..usize::from(is_new)], |builder| builder.br(join));
    }

    pub(super) fn switch_to_select(&mut self, block: Block) -> bool {
        let Some((join, columns)) = self.columns(block) else { return false };
        let [Column { phi, by_case, default }] = &columns[..] else { return false };
        let (cx, switch) = (self.ir.cx, self.ir.terminator(block));
        let mut groups = SmallVec::<[(Value, SmallVec<[Value; 2]>); 2]>::new();
        for ((case, _), &result) in
            self.ir.cases(switch).zip(by_case).filter(|(_, result)| Some(**result) != *default)
        {
            match groups.iter().position(|group| group.0 == result) {
                Some(index) => groups[index].1.push(case),
                None if groups.len() < 2 => groups.push((result, [case].into_iter().collect())),
                None => return false,
            }
        }
        if default.is_none() {
            groups.sort_by_key(|group| group.1.len());
        }
        let Some(mut result) = default.or_else(|| groups.pop().map(|group| group.0)) else {
            return false;
        };
        let condition = self.ir.operand(switch, 0);
        let tests = groups
            .iter()
            .map(|(chosen, cases)| Some((*chosen, membership_test(cx, condition, cases)?)));
        let Some(tests) = tests.collect::<Option<Vec<_>>>() else { return false };
        // Two tests of several cases each are no cheaper than the switch.
        if groups.len() == 2 && groups.iter().any(|group| group.1.len() > 1) {
            return false;
        }
        for (chosen, test) in tests.into_iter().rev() {
            let builder = &mut self.ir.before(switch);
            let is_chosen = test(builder);
            result = if (chosen, result) == (Value::TRUE, Value::FALSE) {
                is_chosen
            } else {
                builder.select(is_chosen, chosen, result)
            };
        }
        self.jump_with(block, join, &[(*phi, result)]);
        true
    }

    /// Only tables that fit a formula are built here. Those in memory need a new global.
    pub(super) fn switch_to_arithmetic(&mut self, block: Block) -> bool {
        let (cx, switch) = (self.ir.cx, self.ir.terminator(block));
        let Some(shape) = TableShape::of(self.ir.view(), switch) else { return false };
        let (is_whole, TableShape { least, indices, size }) = (shape.is_whole(), shape);
        let Some((join, columns)) = self.columns(block) else { return false };
        let formula = |column: &Column| {
            let filler = if size > indices.len() {
                column.default.map(|value| cx.int_value(value))
            } else {
                None
            };
            let mut entries = vec![filler.map_or(Some(None), |filler| filler.map(Some))?; size];
            for (&index, &value) in indices.iter().zip(&column.by_case) {
                entries[index as usize] = Some(cx.int_value(value)?);
            }
            Formula::fitting(cx, &entries)
        };
        let Some(formulas) = columns.iter().map(formula).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let condition = self.ir.operand(switch, 0);
        let builder = &mut self.ir.before(switch);
        let index = offset_from(builder, condition, &least);
        let is_inside = (!is_whole && columns[0].default.is_some())
            .then(|| is_in_run(builder, index, &ApInt::zero(least.width()), size));
        let mut values = Vec::new();
        for (column, formula) in columns.iter().zip(formulas) {
            let entry = formula.build(builder, index, builder.editor.ty(column.phi));
            let guard = is_inside.zip(column.default);
            values.push((
                column.phi,
                guard.map_or(entry, |(is_inside, default)| {
                    builder.select(is_inside, entry, default)
                }),
            ));
        }
        self.jump_with(block, join, &values);
        true
    }
}
