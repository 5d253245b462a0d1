//! The fields of `!DI…` nodes, read by their [`Layout`].

use super::constants::wide_int;
use super::container::TOO_OLD;
use crate::bitstream::Record;
use crate::codes::debug_info::{
    ENUMERATOR_WIDTH, Layout, NAMED_LANGUAGE, NO_ENUM_KIND, NO_SUSPEND_INDEX,
    POINTER_AUTHENTICATION,
};
use crate::error::{Read, fail, require};
use theriac_base::ApInt;
use theriac_ir::node_graph::{Temporary, is_built};
use theriac_ir::{Context, DebugKind, Field, FieldType, FieldValue, Metadata, MetadataNode, dwarf};

const SIGNED_FIXED_ENCODING: u64 = 0x0d;
const RATIONAL_KIND: u64 = 2;
/// Turning a wider number into digits would take seconds.
const MAX_NUMBER_WIDTH: u64 = 1 << 16;

pub trait References {
    /// Returns what an operand names, which is one more than an id, or 0 for `null`.
    fn optional(&self, operand: u64) -> Read<Option<Metadata>>;
}

/// The fields of one node, as its record has them.
pub struct Fields {
    kind: DebugKind,
    values: [Option<FieldValue>; DebugKind::MAX_FIELDS],
}

/// Takes the operands after the header. Those of a `GenericDINode`'s list are left.
pub fn fields(
    cx: &Context,
    references: &impl References,
    layout: &Layout,
    header: u64,
    record: &mut Record,
) -> Read<Fields> {
    let (kind, specs, operands) = (layout.kind, layout.kind.fields(), record.0);
    require!((header | 1) & layout.header == layout.header, "{TOO_OLD}");
    let mut fields = Fields { kind, values: [None; DebugKind::MAX_FIELDS] };
    let present = record.slice(layout.fields.len().min(operands.len()) as u64)?;
    for (&field, &operand) in layout.fields.iter().zip(present) {
        let Some(index) = field else { continue };
        fields.values[index] = match specs[index].ty {
            FieldType::Size if header & layout.size_bit == 0 => {
                (operand != 0).then_some(FieldValue::Int(operand))
            }
            ty @ (FieldType::Node | FieldType::Text | FieldType::Size | FieldType::Bound(_)) => {
                references
                    .optional(operand)?
                    .map(|found| reference(cx, kind, ty, found))
                    .transpose()?
            }
            FieldType::Bool => Some(FieldValue::Int((operand != 0).into())),
            FieldType::Signed => Some(FieldValue::Int(operand as i32 as u64)),
            _ => Some(FieldValue::Int(operand)),
        };
    }
    if let Some(index) = layout.header_field {
        fields.values[index] = Some(FieldValue::Int(header >> 1 & 1));
    }
    match kind {
        DebugKind::Enumerator => {
            let value = number(Record(operands).take()?, record.rest())?;
            fields.set_digits(cx, "value", &value, header & 2 == 0);
            fields.set_int(ENUMERATOR_WIDTH, Some(value.width().into()));
        }
        DebugKind::FixedPointType => {
            let is_signed = fields.int("encoding") == Some(SIGNED_FIXED_ENCODING);
            for name in ["numerator", "denominator"] {
                let sizes = record.take()?;
                let value = number(sizes & 0xffff_ffff, record.slice(sizes >> 32)?)?;
                if fields.int("kind") == Some(RATIONAL_KIND) {
                    fields.set_digits(cx, name, &value, is_signed);
                }
            }
        }
        _ => fields.unpack(),
    }
    Ok(fields)
}

fn number(width: u64, words: &[u64]) -> Read<ApInt> {
    require!(width <= MAX_NUMBER_WIDTH, "a number in debug info has {width} bits");
    wide_int(width, words)
}

/// Returns the value of a field that names other metadata. Some constants stand for numbers.
fn reference(cx: &Context, kind: DebugKind, ty: FieldType, found: Metadata) -> Read<FieldValue> {
    let (table, built) = (&cx.metadata, Some(found).filter(|&found| is_built(found)));
    let constant = || table.constant(built?);
    let number = match (ty, kind) {
        (FieldType::Text, _) => match built.and_then(|built| table.string(built)) {
            Some([]) => return Ok(FieldValue::Null),
            Some(_) => None,
            None => fail!("a field of a !{} that must be a string is not one", kind.name()),
        },
        (FieldType::Node, _) | (FieldType::Bound(_), DebugKind::SubrangeType) => None,
        (FieldType::Size, _) => constant().and_then(|constant| cx.unsigned_value(constant)),
        (_, DebugKind::GenericSubrange) => match built.and_then(|built| table.expression(built)) {
            Some(&[dwarf::CONSTS, bound]) => Some(bound),
            _ => None,
        },
        _ => constant().and_then(|constant| Some(cx.signed_value(constant)? as u64)),
    };
    Ok(number.map_or(FieldValue::Metadata(found), FieldValue::Int))
}

impl Fields {
    fn slot(&mut self, name: &str) -> &mut Option<FieldValue> {
        &mut self.values[self.kind.field_index(name)]
    }

    fn int(&mut self, name: &str) -> Option<u64> {
        if let Some(FieldValue::Int(value)) = *self.slot(name) { Some(value) } else { None }
    }

    fn set_int(&mut self, name: &str, value: Option<u64>) {
        *self.slot(name) = value.map(FieldValue::Int);
    }

    pub fn set_node(&mut self, name: &str, node: Metadata) {
        *self.slot(name) = Some(FieldValue::Metadata(node));
    }

    fn set_digits(&mut self, cx: &Context, name: &str, value: &ApInt, is_signed: bool) {
        let digits = if is_signed { value.to_signed_string() } else { value.to_unsigned_string() };
        self.set_node(name, cx.metadata.intern_string(digits.as_bytes()));
    }

    fn clear_if(&mut self, name: &str, absent: u64) {
        self.slot(name).take_if(|value| *value == FieldValue::Int(absent));
    }

    /// Translates the operands that are not simply the number of their field.
    fn unpack(&mut self) {
        match self.kind {
            DebugKind::CompositeType => self.clear_if("enumKind", NO_ENUM_KIND),
            DebugKind::Label => self.clear_if("coroSuspendIdx", NO_SUSPEND_INDEX),
            DebugKind::File => {
                self.clear_if("checksumkind", 0);
                let both = self.slot("checksumkind").zip(*self.slot("checksum"));
                (*self.slot("checksumkind"), *self.slot("checksum")) = both.unzip();
            }
            DebugKind::CompileUnit => {
                if let Some(language @ NAMED_LANGUAGE..) = self.int("language") {
                    self.set_int("language", None);
                    self.set_int("sourceLanguageName", Some(language - NAMED_LANGUAGE));
                }
            }
            DebugKind::DerivedType => {
                let space = self.int("dwarfAddressSpace").and_then(|space| space.checked_sub(1));
                self.set_int("dwarfAddressSpace", space);
                let packed = self.slot("ptrAuthKey").take();
                if let Some(FieldValue::Int(packed)) = packed
                    && self.int("tag") == Some(dwarf::TAG_PTRAUTH_TYPE)
                {
                    for (name, shift, width) in POINTER_AUTHENTICATION {
                        self.set_int(name, Some(packed >> shift & ((1 << width) - 1)));
                    }
                }
            }
            _ => {}
        }
    }

    /// Checks the fields as the parser of text would, and builds the node.
    pub fn finish(mut self, is_distinct: bool) -> Read<Temporary> {
        let kind = self.kind;
        for (spec, value) in kind.fields().iter().zip(&mut self.values) {
            let limit = match spec.ty {
                FieldType::Unsigned(limit) => limit,
                FieldType::Enumerator(names) | FieldType::Flags(names) => names.limit,
                _ => u64::MAX,
            };
            match (*value, spec.ty) {
                // As in LLVM, a column that does not fit is unknown.
                (Some(FieldValue::Int(int)), _) if int > limit && spec.name == "column" => {
                    *value = None
                }
                (Some(FieldValue::Int(int)), _) if int > limit => {
                    fail!("the '{}' of a !{} is larger than {limit}", spec.name, kind.name());
                }
                (Some(FieldValue::Int(int)), FieldType::Bound(least)) if (int as i64) < least => {
                    fail!("the '{}' of a !{} is less than {least}", spec.name, kind.name());
                }
                (None, _) if spec.is_required && spec.is_never_empty => {
                    fail!("a !{} has no '{}'", kind.name(), spec.name)
                }
                _ => {}
            }
        }
        let is_distinct = is_distinct || kind.must_be_distinct(&self.values);
        Ok(Temporary { node: self.node(), is_distinct })
    }

    /// Keeps the fields that the text does not show too, so that no two nodes become one.
    fn node(&self) -> MetadataNode {
        let mut node = self.kind.node(&self.values);
        let all = (0..).zip(self.kind.fields()).zip(self.values);
        let mut unprinted = all
            .filter_map(|((index, spec), value)| {
                value.filter(|&value| !spec.is_printed(value)).map(|value| Field { index, value })
            })
            .peekable();
        if let MetadataNode::Debug(_, fields) = &mut node
            && unprinted.peek().is_some()
        {
            *fields = fields.iter().copied().chain(unprinted).collect();
            fields.sort_unstable_by_key(|field| field.index);
        }
        node
    }
}
