//! The fields of `!DI…` nodes, read by the table in [`DebugKind::fields`].

use theriac_ir::dwarf_names::Names;
use theriac_ir::node_graph::is_built;
use theriac_ir::{DebugKind, FieldSpec, FieldType, FieldValue, Location, MetadataNode, dwarf};

use super::cursor::as_str;
use super::parser::Parser;
use crate::bytes::short_number;
use crate::error::{Parsed, fail};

/// The fields of one node, as they were written.
struct Written {
    kind: DebugKind,
    values: [Option<FieldValue>; DebugKind::MAX_FIELDS],
}

impl Written {
    fn slot(&mut self, name: &str) -> &mut Option<FieldValue> {
        &mut self.values[self.kind.field_index(name)]
    }

    fn has(&mut self, name: &str) -> bool {
        self.slot(name).is_some()
    }

    fn int_at(&self, index: usize) -> u64 {
        match self.values[index] {
            Some(FieldValue::Int(value)) => value,
            _ => self.kind.fields()[index].default,
        }
    }

    fn int(&self, name: &str) -> u64 {
        self.int_at(self.kind.field_index(name))
    }

    fn location(&self) -> Location {
        let node = |index: usize| match self.values[index] {
            Some(FieldValue::Metadata(node)) => Some(node),
            _ => None,
        };
        Location {
            line: self.int_at(0) as u32,
            column: self.int_at(1) as u16,
            scope: node(2).expect("the scope is required"),
            inlined_at: node(3),
            is_implicit_code: self.int_at(4) != 0,
            atom_group: self.int_at(5),
            atom_rank: self.int_at(6) as u8,
        }
    }

    /// Folds the old fields that `spFlags` has replaced into it.
    fn upgrade_subprogram(&mut self) {
        if !self.has("spFlags") {
            let bits =
                [("virtuality", 1), ("isLocal", 4), ("isDefinition", 8), ("isOptimized", 16)];
            let flags = bits.iter().map(|&(name, bit)| self.int(name) * bit).sum();
            *self.slot("spFlags") = Some(FieldValue::Int(flags));
        }
    }
}

/// Passes `label` and the number after it, if both are there.
#[inline(always)]
fn labelled_number(text: &mut &[u8], label: &[u8]) -> Option<u32> {
    let rest = text.strip_prefix(label)?;
    let (number, length) = short_number(rest)?;
    *text = &rest[length..];
    Some(number)
}

impl Parser<'_, '_> {
    /// Reads a `!DILocation` that is written exactly as LLVM prints it. Two nodes in three are of
    /// this kind.
    #[inline]
    pub fn usual_location(&mut self) -> Option<Location> {
        let mut rest = self.rest();
        let line = labelled_number(&mut rest, b"!DILocation(line: ")?;
        let column = labelled_number(&mut rest, b", column: ").unwrap_or(0).try_into().ok()?;
        let nodes = &self.symbols.nodes;
        let scope = nodes.get(labelled_number(&mut rest, b", scope: !")?)?;
        let caller = match labelled_number(&mut rest, b", inlinedAt: !") {
            Some(number) => Some(nodes.get(number)?),
            None => None,
        };
        let atom_group = labelled_number(&mut rest, b", atomGroup: ").unwrap_or(0).into();
        let atom_rank = labelled_number(&mut rest, b", atomRank: ").unwrap_or(0).try_into().ok()?;
        let end = self.symbols.text.len() - rest.strip_prefix(b")")?.len();
        self.next_line(end);
        Some(Location { atom_group, atom_rank, ..Location::new(line, column, scope, caller) })
    }

    /// Reads a `!DI…` node, starting after its `(`.
    pub fn debug_node(
        &mut self,
        at: usize,
        kind: DebugKind,
        is_distinct: bool,
    ) -> Parsed<MetadataNode> {
        let specs = kind.fields();
        let mut written = Written { kind, values: [None; DebugKind::MAX_FIELDS] };
        let mut next = 0;
        while self.next_item(next == 0, b')')? {
            let word = self.word();
            // Fields nearly always come in order.
            let is_named = |&index: &usize| specs[index].name.as_bytes() == word;
            let Some(index) = (next..specs.len())
                .chain(0..next)
                .find(is_named)
                .filter(|_| self.ahead(word.len()) == b':')
            else {
                return Err(self.expected(&format!("a field of !{} and its ':'", kind.name())));
            };
            if written.values[index].is_some() {
                fail!(self.at, "the field '{}' is given twice", specs[index].name);
            }
            self.advance(word.len() + 1);
            written.values[index] = Some(self.field(&specs[index])?);
            next = index + 1;
        }
        if let Some((spec, _)) = specs
            .iter()
            .zip(&written.values)
            .find(|(spec, value)| spec.is_required && value.is_none())
        {
            fail!(at, "!{} needs the field '{}'", kind.name(), spec.name);
        }
        if kind == DebugKind::Location {
            return Ok(MetadataNode::Location(written.location()));
        }
        self.apply_rules_of_kind(at, &mut written, is_distinct)?;
        Ok(kind.node(&written.values))
    }

    /// Applies the rules that tie fields to one another, which the table cannot express.
    fn apply_rules_of_kind(
        &self,
        at: usize,
        written: &mut Written,
        is_distinct: bool,
    ) -> Parsed<()> {
        let kind = written.kind;
        if kind == DebugKind::Subprogram {
            written.upgrade_subprogram();
        }
        if !is_distinct && kind.must_be_distinct(&written.values) {
            fail!(at, "this !{} must be 'distinct'", kind.name());
        }
        match kind {
            DebugKind::CompileUnit
                if written.has("language") == written.has("sourceLanguageName") =>
            {
                fail!(at, "!DICompileUnit needs exactly one of 'language' and 'sourceLanguageName'")
            }
            DebugKind::File if written.has("checksumkind") != written.has("checksum") => {
                fail!(at, "'checksumkind' and 'checksum' must be given together")
            }
            DebugKind::Enumerator if written.int("isUnsigned") != 0 => {
                if let Some(FieldValue::Metadata(digits)) = *written.slot("value")
                    && self
                        .cx
                        .metadata
                        .string(digits)
                        .is_some_and(|digits| digits.starts_with(b"-"))
                {
                    fail!(at, "an unsigned enumerator cannot be negative");
                }
            }
            DebugKind::DerivedType if written.int_at(0) == dwarf::TAG_PTRAUTH_TYPE => {
                for name in [
                    "ptrAuthIsAddressDiscriminated",
                    "ptrAuthIsaPointer",
                    "ptrAuthAuthenticatesNullValues",
                ] {
                    written.slot(name).get_or_insert(FieldValue::Int(0));
                }
            }
            DebugKind::SubrangeType => {
                for name in ["lowerBound", "upperBound", "stride", "bias"] {
                    if let Some(value @ &mut FieldValue::Int(bound)) = written.slot(name).as_mut() {
                        let constant = self.cx.small_int(theriac_ir::Type::I64, bound as i64);
                        *value = FieldValue::Metadata(self.cx.metadata.intern_constant(constant));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn field(&mut self, spec: &FieldSpec) -> Parsed<FieldValue> {
        let at = self.at;
        let is_number = matches!(self.peek(), b'0'..=b'9' | b'-');
        let value = match spec.ty {
            FieldType::Unsigned(limit) => FieldValue::Int(self.unsigned_up_to(limit)?),
            FieldType::Signed => self.signed_field(i32::MIN.into(), i32::MAX.into())?,
            FieldType::Size if is_number => FieldValue::Int(self.unsigned()?),
            FieldType::Bound(least) if is_number => self.signed_field(least, i64::MAX)?,
            FieldType::Bool => {
                FieldValue::Int(self.expect_one_of("'true' or 'false'", |word| match word {
                    b"true" => Some(1),
                    b"false" => Some(0),
                    _ => None,
                })?)
            }
            FieldType::Text => match &*self.string()? {
                [] => FieldValue::Null,
                text => FieldValue::Metadata(self.cx.metadata.intern_string(text)),
            },
            FieldType::Digits => self.digits_field()?,
            FieldType::Enumerator(names) => FieldValue::Int(self.enumerator(names)?),
            FieldType::Flags(names) => {
                let mut flags = self.enumerator(names)?;
                while self.eat(b'|') {
                    flags |= self.enumerator(names)?;
                }
                FieldValue::Int(flags)
            }
            FieldType::List => match self.tuple()? {
                MetadataNode::Tuple(operands) if operands.is_empty() => FieldValue::Null,
                tuple => FieldValue::Metadata(self.build_inline(tuple)),
            },
            FieldType::Node => {
                self.optional_metadata()?.map_or(FieldValue::Null, FieldValue::Metadata)
            }
            FieldType::Size | FieldType::Bound(_) => self.number_or_node(spec.ty)?,
        };
        if spec.is_never_empty && value == FieldValue::Null {
            fail!(at, "'{}' cannot be null or empty", spec.name);
        }
        Ok(value)
    }

    fn signed_field(&mut self, least: i64, most: i64) -> Parsed<FieldValue> {
        let at = self.at;
        match self.signed()? {
            value if (least..=most).contains(&value) => Ok(FieldValue::Int(value as u64)),
            _ => fail!(at, "this number must be from {least} to {most}"),
        }
    }

    /// Reads a number or a node. A size that is written as the constant `i64 8` is the number 8.
    fn number_or_node(&mut self, ty: FieldType) -> Parsed<FieldValue> {
        let Some(node) = self.optional_metadata()? else { return Ok(FieldValue::Null) };
        let is_size = matches!(ty, FieldType::Size) && is_built(node);
        let constant = is_size.then(|| self.cx.metadata.constant(node)).flatten();
        let number = constant.and_then(|constant| self.cx.unsigned_value(constant));
        Ok(number.map_or(FieldValue::Metadata(node), FieldValue::Int))
    }

    fn digits_field(&mut self) -> Parsed<FieldValue> {
        let length = self.word().len();
        if length > 1 << 20 {
            fail!(self.at, "this number is too long");
        }
        let digits = self.int_literal(4 * length as u32 + 1)?.to_signed_string();
        Ok(FieldValue::Metadata(self.cx.metadata.intern_string(digits.as_bytes())))
    }

    fn enumerator(&mut self, names: &Names) -> Parsed<u64> {
        if self.peek().is_ascii_digit() {
            return self.unsigned_up_to(names.limit);
        }
        match self.eat_one_of(|word| names.value(word)) {
            Some(value) => Ok(value),
            None => fail!(self.at, "'{}' is no {}", as_str(self.word()), names.what),
        }
    }
}
