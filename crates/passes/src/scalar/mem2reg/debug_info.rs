//! The source variables that live in an alloca, and describing them once the alloca is gone.

use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{Context, Detail, Editor, Location, Metadata, Position, Type, Value, View, dwarf};

/// A `#dbg_declare`, decoded.
pub(crate) struct Declaration<'a> {
    pub record: Value,
    variable: Metadata,
    /// The DWARF operations that lead from the alloca's address to the variable's.
    operations: &'a [u64],
    /// The offset and size in bits of the part of the variable that it is about.
    fragment: Option<(u64, u64)>,
}

impl<'a> Declaration<'a> {
    /// Returns the declarations of an alloca, the oldest first.
    pub fn all_of(editor: &Editor<'a>, alloca: Value) -> SmallVec<[Declaration<'a>; 2]> {
        let records = editor.debug_uses(alloca).map(|found| found.user);
        let mut all: SmallVec<[_; 2]> =
            records.filter_map(|record| Self::decode(editor.cx, editor.view(), record)).collect();
        all.reverse();
        all
    }

    fn decode(cx: &'a Context, view: View, record: Value) -> Option<Declaration<'a>> {
        let [variable, expression, _] = view.matches(record, Op::DbgDeclare)?;
        let elements = cx.metadata.expression(expression.as_metadata()?)?;
        let (operations, fragment) = match dwarf::operations(elements).last() {
            Some(&[dwarf::FRAGMENT, offset, size]) => {
                (&elements[..elements.len() - 3], Some((offset, size)))
            }
            _ => (elements, None),
        };
        Some(Declaration { record, variable: variable.as_metadata()?, operations, fragment })
    }

    fn size_in_bits(&self, cx: &Context) -> Option<u64> {
        self.fragment.map(|(_, size)| size).or_else(|| cx.metadata.variable_size(self.variable))
    }

    fn expression(cx: &Context, operations: &[u64], fragment: Option<(u64, u64)>) -> Value {
        let mut elements = SmallVec::<[u64; 8]>::from_slice(operations);
        elements.extend(
            fragment.into_iter().flat_map(|(offset, size)| [dwarf::FRAGMENT, offset, size]),
        );
        cx.metadata.intern_expression(&elements).into()
    }

    /// How to say that the alloca now holds some value of type `ty`.
    pub fn as_value(&self, editor: &Editor, ty: Type) -> ValueDescription {
        let cx = editor.cx;
        let (expression, is_known) = match self.operations {
            [] => {
                let held = cx.min_alloc_size(ty).map(|bytes| bytes.saturating_mul(8));
                (editor.operand(self.record, 1), self.size_in_bits(cx) <= held)
            }
            // The alloca holds the variable's address.
            [dwarf::DEREF, rest @ ..] => {
                (Self::expression(cx, &[rest, &[dwarf::DEREF]].concat(), self.fragment), true)
            }
            _ => (Self::expression(cx, &[], self.fragment), false),
        };
        // The line of the declaration would mislead: the value changes elsewhere.
        let location = editor.debug_location(self.record).and_then(|at| cx.metadata.location(at));
        let location =
            location.map(|at| cx.metadata.intern_location(Location { line: 0, column: 0, ..at }));
        ValueDescription { variable: self.variable.into(), expression, location, is_known }
    }

    /// Declares that bytes `begin..end` of the alloca, as far as they are the variable's, now live
    /// `offset` bytes into `home`.
    pub fn declare_part(
        &self,
        editor: &mut Editor,
        (begin, end): (u64, u64),
        home: Value,
        offset: u64,
    ) {
        let cx = editor.cx;
        let start = match *self.operations {
            [] => 0,
            [dwarf::PLUS_UCONST, start] => start,
            [dwarf::DEREF, ..] if begin == 0 && offset == 0 => {
                let expression = editor.operand(self.record, 1);
                return self.declare(editor, expression, home);
            }
            _ => return,
        };
        let Some(size) = self.size_in_bits(cx) else { return };
        let first = begin.max(start);
        let low = (first - start).saturating_mul(8);
        let high = end.saturating_sub(start).saturating_mul(8).min(size);
        if low >= high {
            return;
        }
        let fragment = match high - low == size {
            true => self.fragment,
            false => {
                Some((self.fragment.map_or(0, |outer| outer.0).saturating_add(low), high - low))
            }
        };
        let step = [dwarf::PLUS_UCONST, offset + (first - begin)];
        let operations = if step[1] == 0 { &[][..] } else { &step };
        self.declare(editor, Self::expression(cx, operations, fragment), home);
    }

    fn declare(&self, editor: &mut Editor, expression: Value, home: Value) {
        let operands = [self.variable.into(), expression, home];
        editor.before(self.record).op(Op::DbgDeclare, Type::VOID, Flags::NONE, &operands);
    }
}

/// Everything that a `#dbg_value` needs except its value.
pub(crate) struct ValueDescription {
    variable: Value,
    expression: Value,
    location: Option<Metadata>,
    /// This is false if the stored value does not determine the variable.
    is_known: bool,
}

impl ValueDescription {
    pub fn insert(&self, editor: &mut Editor, value: Value, position: Position) {
        let value = if self.is_known { value } else { editor.cx.poison(editor.ty(value)) };
        let operands = [self.variable, self.expression, value];
        let mut builder = editor.at(position).located(self.location);
        builder.build(Op::DbgValue, Type::VOID, Flags::NONE, Detail::None, &operands);
    }
}
