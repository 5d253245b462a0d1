//! Debug locations, debug records, and the values that a body wraps as metadata.

use super::{Body, Scratch, UNNUMBERED};
use crate::codes::{block, function as code, metadata};
use crate::write::records::Mention;
use theriac_base::Op;
use theriac_ir::{Detail, Value};

/// The operands of a `#dbg_assign` after its variable and its expression.
const ASSIGN_ID: usize = 2;
const ADDRESS: usize = 3;
const ADDRESS_EXPRESSION: usize = 4;

impl Body<'_> {
    /// Gives a number to a value as metadata, unless it is metadata already.
    fn wrap(&mut self, value: Value) {
        let Scratch { wrapped, wrapped_numbers, .. } = self.scratch;
        if value.as_metadata().is_none() {
            wrapped_numbers.entry(value).or_insert_with(|| {
                wrapped.push(value);
                wrapped.len() as u32 - 1
            });
        }
    }

    pub(super) fn wrap_locations(&mut self, holder: Value, values: &[Value]) {
        values.iter().for_each(|&value| self.wrap(value));
        if self.f.detail(holder) == Detail::ArgList {
            self.wrap(holder);
        }
    }

    /// Wraps all but a value that a `#dbg_value` can name directly, which must be defined by now.
    pub(super) fn wrap_record_operands(&mut self, record: Value) {
        let f = self.f;
        let is_defined = |value: Value| {
            !f.is_instruction(value) || self.scratch.ordinals[value.index()] != UNNUMBERED
        };
        match (f.op(record), f.detail(record), f.function.operands(record)) {
            (Op::DbgValue, Detail::None, &[_, _, value]) if is_defined(value) => {}
            (_, _, operands) => self.wrap_locations(record, operands),
        }
    }

    pub(super) fn as_metadata(&self, value: Value) -> Mention {
        match value.as_metadata() {
            Some(metadata) => Mention::Metadata(metadata),
            None => Mention::LocalMetadata(self.scratch.wrapped_numbers[&value]),
        }
    }

    pub(super) fn locations(&self, holder: Value, values: &[Value]) -> Mention {
        self.as_metadata(if self.f.detail(holder) == Detail::ArgList { holder } else { values[0] })
    }

    pub(super) fn local_metadata(&mut self) {
        if self.scratch.wrapped.is_empty() {
            return;
        }
        let f = self.f;
        self.out().enter(block::METADATA);
        for index in 0..self.scratch.wrapped.len() {
            let value = self.scratch.wrapped[index];
            if f.detail(value) == Detail::ArgList {
                let first =
                    if f.op(value).is_record() { f.first_record_location(value) } else { 0 };
                for &location in &f.operands(value)[first..] {
                    self.scratch.out.mention(self.as_metadata(location));
                }
                self.out().end(metadata::ARG_LIST);
            } else {
                self.out().ty(f.ty(value));
                self.scratch.out.absolute(self.id(value));
                self.out().end(metadata::VALUE);
            }
        }
        self.out().exit();
    }

    #[inline(always)]
    pub(super) fn location(&mut self, inst: Value) {
        let Some(node) = self.f.debug_location(inst) else { return };
        if self.location == Some(node) {
            return self.out().end(code::LOCATION_AGAIN);
        }
        let Some(location) = self.f.cx.metadata.location(node) else {
            self.has_odd_locations = true;
            return;
        };
        self.location = Some(node);
        let out = self.out();
        out.number(location.line);
        out.number(location.column);
        out.optional(Some(Mention::Metadata(location.scope)));
        out.optional(location.inlined_at.map(Mention::Metadata));
        out.number(location.is_implicit_code);
        out.number(location.atom_group);
        out.number(location.atom_rank);
        out.end(code::LOCATION);
    }

    fn metadata_operands(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.scratch.out.mention(self.as_metadata(value)));
    }

    pub(super) fn debug_record(&mut self, record: Value) {
        let (f, op) = (self.f, self.f.op(record));
        let Some(location) = f.debug_location(record) else {
            self.out().records.refusal = Some("a debug record without a location");
            return;
        };
        let (described, locations) =
            f.function.operands(record).split_at(f.first_record_location(record));
        self.out().mention(Mention::Metadata(location));
        self.metadata_operands(&described[..described.len().min(2)]);
        let is_direct = |value: &Value| {
            value.as_metadata().is_none() && !self.scratch.wrapped_numbers.contains_key(value)
        };
        let code = match (op, f.detail(record), locations) {
            (Op::DbgLabel, ..) => code::DBG_LABEL,
            (Op::DbgValue, Detail::None, [value]) if is_direct(value) => {
                self.value(*value);
                code::SIMPLE_DBG_VALUE
            }
            _ => {
                self.scratch.out.mention(self.locations(record, locations));
                match op {
                    Op::DbgValue => code::DBG_VALUE,
                    Op::DbgDeclare => code::DBG_DECLARE,
                    Op::DbgDeclareValue => code::DBG_DECLARE_VALUE,
                    _ => {
                        let rest = [ASSIGN_ID, ADDRESS_EXPRESSION, ADDRESS];
                        self.metadata_operands(&rest.map(|index| described[index]));
                        code::DBG_ASSIGN
                    }
                }
            }
        };
        self.out().end(code);
    }
}
