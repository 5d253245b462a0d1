//! Reads debug records, and salvages them when the values that they name are erased.

use crate::{Context, Detail, Editor, Location, Metadata, Type, Use, Value, View};
use smallvec::{SmallVec, smallvec};
use theriac_base::Op;

/// The DWARF numbers that Theriac reads or writes. Most are operations of a `!DIExpression`.
pub mod dwarf {
    pub const DEREF: u64 = 0x06;
    pub const CONSTU: u64 = 0x10;
    pub const CONSTS: u64 = 0x11;
    pub const AND: u64 = 0x1a;
    pub const MINUS: u64 = 0x1c;
    pub const MUL: u64 = 0x1e;
    pub const OR: u64 = 0x21;
    pub const PLUS: u64 = 0x22;
    pub const PLUS_UCONST: u64 = 0x23;
    pub const SHL: u64 = 0x24;
    pub const SHR: u64 = 0x25;
    pub const SHRA: u64 = 0x26;
    pub const XOR: u64 = 0x27;
    pub const STACK_VALUE: u64 = 0x9f;
    pub const FRAGMENT: u64 = 0x1000;
    pub const CONVERT: u64 = 0x1001;
    pub const ENTRY_VALUE: u64 = 0x1003;
    pub const ARG: u64 = 0x1005;
    pub const ENCODING_SIGNED: u64 = 0x05;
    pub const ENCODING_UNSIGNED: u64 = 0x07;
    pub const TAG_PTRAUTH_TYPE: u64 = 0x4300;

    /// Splits an expression into its operations, each with its arguments.
    pub fn operations(mut elements: &[u64]) -> impl Iterator<Item = &[u64]> {
        std::iter::from_fn(move || {
            let length = match *elements.first()? {
                FRAGMENT | CONVERT | 0x92 | 0x1006 | 0x1007 => 3,
                CONSTU | CONSTS | PLUS_UCONST | ENTRY_VALUE | ARG => 2,
                0x70..=0x90 | 0x94 | 0x1002 => 2,
                _ => 1,
            };
            let operation;
            (operation, elements) = elements.split_at(length.min(elements.len()));
            Some(operation)
        })
    }
}

/// Salvaging gives up on longer expressions, which cost more than they help.
const MAX_EXPRESSION_LENGTH: usize = 128;

type Operations = SmallVec<[u64; 8]>;

fn offset_operations(offset: i64) -> Operations {
    match offset {
        0 => smallvec![],
        1.. => smallvec![dwarf::PLUS_UCONST, offset as u64],
        _ => smallvec![dwarf::CONSTU, offset.unsigned_abs(), dwarf::MINUS],
    }
}

impl Context {
    /// Returns the location for an instruction that replaces two. If theirs differ it has line 0,
    /// so that a debugger shows neither.
    #[doc(alias = "getMergedLocation")]
    pub fn merged_location(
        &self,
        first: Option<Metadata>,
        second: Option<Metadata>,
    ) -> Option<Metadata> {
        if first == second {
            return first;
        }
        let (mut kept, other) = (self.metadata.location(first?)?, self.metadata.location(second?)?);
        let same_scope = (kept.scope, kept.inlined_at) == (other.scope, other.inlined_at);
        let line = if same_scope && kept.line == other.line { kept.line } else { 0 };
        while !same_scope && let Some(caller) = kept.inlined_at {
            kept = self.metadata.location(caller)?;
        }
        Some(self.metadata.intern_location(Location { line, column: 0, ..kept }))
    }
}

impl View<'_> {
    /// Returns where a debug record's locations start among its operands.
    pub fn first_record_location(self, record: Value) -> usize {
        match self.op(record) {
            Op::DbgLabel => 1,
            Op::DbgAssign => 5,
            _ => 2,
        }
    }

    /// Describes `inst` as one of its operands and the DWARF operations that compute `inst` from
    /// it.
    fn as_dwarf(self, inst: Value) -> Option<(Value, Operations)> {
        let (cx, operands) = (self.cx, self.operands(inst));
        let source = *operands.first()?;
        if self.ty(inst).is_vector() || self.ty(source).is_vector() {
            return None;
        }
        let operations = match (self.op(inst), self.detail(inst)) {
            (Op::BitCast, _) => smallvec![],
            (op @ (Op::ZExt | Op::SExt | Op::Trunc | Op::PtrToInt | Op::IntToPtr), _) => {
                let (from, to) =
                    (cx.size_in_bits(self.ty(source))?, cx.size_in_bits(self.ty(inst))?);
                let encoding =
                    if op == Op::SExt { dwarf::ENCODING_SIGNED } else { dwarf::ENCODING_UNSIGNED };
                let convert = [dwarf::CONVERT, from, encoding, dwarf::CONVERT, to, encoding];
                Operations::from_slice(if from == to { &[] } else { &convert })
            }
            (_, Detail::Gep(ty)) => {
                let offsets = cx.gep_offsets(ty, &operands[1..])?;
                offset_operations(offsets.variable.is_empty().then_some(offsets.constant)?)
            }
            (op, _) if op.is_binary() && self.ty(inst).int_width()? <= 64 => {
                let constant = cx.signed_value(operands[1])?;
                let with = |operation| smallvec![dwarf::CONSTU, constant as u64, operation];
                match op {
                    Op::Add => offset_operations(constant),
                    Op::Sub => offset_operations(constant.wrapping_neg()),
                    Op::Mul => with(dwarf::MUL),
                    Op::And => with(dwarf::AND),
                    Op::Or => with(dwarf::OR),
                    Op::Xor => with(dwarf::XOR),
                    Op::Shl => with(dwarf::SHL),
                    Op::LShr => with(dwarf::SHR),
                    Op::AShr => with(dwarf::SHRA),
                    _ => return None,
                }
            }
            _ => return None,
        };
        (source != inst).then_some((source, operations))
    }

    /// Returns the expression of a record, with `prefix` applied to the location at operand
    /// `index`.
    fn prefixed_expression(self, record: Value, index: usize, prefix: &[u64]) -> Option<Metadata> {
        let location = index.checked_sub(self.first_record_location(record))? as u64;
        let old = self.cx.metadata.expression(self.operand(record, 1).as_metadata()?)?;
        let has_arguments = dwarf::operations(old).any(|operation| operation[0] == dwarf::ARG);
        let mut needs_stack_value = matches!(self.op(record), Op::DbgValue | Op::DbgAssign);
        let mut new: Vec<u64> = if has_arguments { Vec::new() } else { prefix.to_vec() };
        for operation in dwarf::operations(old) {
            match operation[0] {
                dwarf::ENTRY_VALUE => return None,
                dwarf::STACK_VALUE => needs_stack_value = false,
                dwarf::FRAGMENT if std::mem::take(&mut needs_stack_value) => {
                    new.push(dwarf::STACK_VALUE)
                }
                _ => {}
            }
            new.extend_from_slice(operation);
            if operation == [dwarf::ARG, location] {
                new.extend_from_slice(prefix);
            }
        }
        new.extend(needs_stack_value.then_some(dwarf::STACK_VALUE));
        (new.len() <= MAX_EXPRESSION_LENGTH).then(|| self.cx.metadata.intern_expression(&new))
    }
}

impl Editor<'_> {
    /// Rewrites the debug records that name `inst` in terms of its operand, or else as poison.
    #[doc(alias = "salvageDebugInfo")]
    pub fn salvage_debug_uses(&mut self, inst: Value) {
        let salvage = self.view().as_dwarf(inst);
        let uses: SmallVec<[Use; 4]> = self.debug_uses(inst).collect();
        for Use { user: record, index } in uses {
            let source = salvage.as_ref().and_then(|(source, prefix)| {
                if !prefix.is_empty() {
                    let expression = self.view().prefixed_expression(record, index, prefix)?;
                    self.set_operand(record, 1, expression.into());
                }
                Some(*source)
            });
            let ty = if self.ty(inst) == Type::TOKEN { Type::I1 } else { self.ty(inst) };
            self.set_operand(record, index, source.unwrap_or_else(|| self.cx.poison(ty)));
        }
    }
}
