//! Metadata nodes and attachments.

use theriac_ir::dwarf_names::{self, Names};
use theriac_ir::{
    Attachment, Field, FieldSpec, FieldType, FieldValue, Location, Metadata, MetadataKind,
    MetadataNode, NamedMetadata, dwarf,
};

use super::batch::Placeholder;
use super::numbering::for_each_in_print_order;
use super::writer::{Lists, Writer};
use crate::expression::is_valid_expression;
use crate::keywords::split_bits;
use crate::spelling::{push_metadata_name, push_signed};

impl Writer<'_> {
    /// Prints a reference to metadata: its number if it has one, and otherwise the whole node.
    #[inline]
    pub fn metadata(&mut self, metadata: Metadata) {
        match self.numbering.node_number(metadata) {
            Some(number) => {
                self.put("!");
                self.number(number);
            }
            None if self.writes_placeholder(Placeholder::Metadata(metadata)) => {}
            None => self.metadata_body(metadata),
        }
    }

    fn optional_metadata(&mut self, metadata: &Option<Metadata>) {
        match metadata {
            Some(metadata) => self.metadata(*metadata),
            None => self.put("null"),
        }
    }

    #[inline(always)]
    pub fn attachments(&mut self, separator: &str, attachments: &[Attachment]) {
        for_each_in_print_order(self.cx, attachments, |attachment| {
            self.put(separator);
            self.attachment(*attachment);
        });
    }

    fn attachment(&mut self, Attachment { kind, node }: Attachment) {
        self.put("!");
        match MetadataKind::FIXED_NAMES.get(kind.0 as usize) {
            _ if kind == MetadataKind::TBAA => self.put("tbaa"),
            Some(name) => self.put(name),
            None => push_metadata_name(&mut self.out, self.cx.metadata.kind_name(kind)),
        }
        self.put(" ");
        self.metadata(node);
    }

    pub fn named_metadata(&mut self, named: &NamedMetadata) {
        self.put("!");
        push_metadata_name(&mut self.out, &named.name);
        self.put(" = !{");
        self.list(named.operands.iter().copied(), Self::metadata);
        self.put("}\n");
    }

    pub fn numbered_node(&mut self, metadata: Metadata) {
        self.metadata(metadata);
        self.put(" = ");
        self.put_if(self.cx.metadata.is_distinct(metadata), "distinct ");
        self.metadata_body(metadata);
        self.put("\n");
    }

    pub fn metadata_body(&mut self, metadata: Metadata) {
        match self.cx.metadata.node(metadata) {
            MetadataNode::String(text) => {
                self.put("!");
                self.quoted(text);
            }
            MetadataNode::Constant(value) => self.typed_constant(*value),
            MetadataNode::Tuple(operands) => {
                self.put("!{");
                self.list(operands, Self::optional_metadata);
                self.put("}");
            }
            MetadataNode::Location(location) => self.location(location),
            MetadataNode::Expression(elements) => self.expression(elements),
            MetadataNode::Debug(kind, fields) => {
                self.put("!");
                self.put(kind.name());
                self.put("(");
                let spec = |field: &Field| &kind.fields()[usize::from(field.index)];
                let printed = fields.iter().filter(|field| spec(field).is_printed(field.value));
                self.list(printed, |writer, field| writer.field(spec(field), field.value));
                self.put(")");
            }
        }
    }

    fn location(&mut self, location: &Location) {
        self.put("!DILocation(line: ");
        self.number(location.line);
        self.nonzero_field(", column: ", location.column.into());
        self.put(", scope: ");
        self.metadata(location.scope);
        if let Some(caller) = location.inlined_at {
            self.put(", inlinedAt: ");
            self.metadata(caller);
        }
        self.put_if(location.is_implicit_code, ", isImplicitCode: true");
        self.nonzero_field(", atomGroup: ", location.atom_group);
        self.nonzero_field(", atomRank: ", location.atom_rank.into());
        self.put(")");
    }

    #[inline(always)]
    fn nonzero_field(&mut self, label: &str, value: u64) {
        if value != 0 {
            self.put(label);
            self.number(value);
        }
    }

    fn expression(&mut self, elements: &[u64]) {
        self.put("!DIExpression(");
        if is_valid_expression(elements) {
            self.list(dwarf::operations(elements), |writer, operation| {
                writer.list(operation.iter().enumerate(), |writer, (index, &element)| {
                    match (operation[0], index) {
                        (_, 0) => writer.enumerator(&dwarf_names::OPERATIONS, element),
                        (dwarf::CONVERT, 2) => writer.enumerator(&dwarf_names::ENCODINGS, element),
                        _ => writer.number(element),
                    }
                });
            });
        } else {
            self.list(elements.iter().copied(), Self::number);
        }
        self.put(")");
    }

    fn field(&mut self, spec: &FieldSpec, value: FieldValue) {
        self.put(spec.name);
        self.put(": ");
        let table = &self.cx.metadata;
        match (value, spec.ty) {
            (FieldValue::Null, FieldType::Text) => self.put("\"\""),
            (FieldValue::Null, _) => self.put("null"),
            (FieldValue::Metadata(text), FieldType::Text) => {
                self.quoted(table.string(text).unwrap_or_default());
            }
            (FieldValue::Metadata(digits), FieldType::Digits) => {
                self.out.extend_from_slice(table.string(digits).unwrap_or_default());
            }
            (FieldValue::Metadata(list), FieldType::List) => {
                self.put("{");
                self.list(table.tuple(list).unwrap_or_default(), Self::optional_metadata);
                self.put("}");
            }
            (FieldValue::Metadata(node), _) => self.metadata(node),
            (FieldValue::Int(bit), FieldType::Bool) => {
                self.put(if bit == 0 { "false" } else { "true" })
            }
            (FieldValue::Int(value), FieldType::Signed | FieldType::Bound(_)) => {
                push_signed(&mut self.out, value as i64);
            }
            (FieldValue::Int(value), FieldType::Enumerator(names)) => self.enumerator(names, value),
            (FieldValue::Int(bits), FieldType::Flags(names)) => self.debug_flags(names, bits),
            (FieldValue::Int(value), _) => self.number(value),
        }
    }

    fn enumerator(&mut self, names: &Names, value: u64) {
        match names.name(value) {
            Some(name) => {
                self.put(names.prefix);
                self.put(name);
            }
            None => self.number(value),
        }
    }

    fn debug_flags(&mut self, names: &Names, bits: u64) {
        let (flags, unnamed) = split_bits(names.rows(), bits);
        for (index, flag) in flags.iter().enumerate() {
            self.put_if(index > 0, " | ");
            self.put(names.prefix);
            self.put(flag);
        }
        if unnamed != 0 || flags.is_empty() {
            self.put_if(!flags.is_empty(), " | ");
            self.number(unnamed);
        }
    }
}
