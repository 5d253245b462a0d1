//! The fields of `!DI…` nodes, written by their [`Layout`].

use super::constants::wide_words;
use super::metadata::MetadataOrder;
use crate::codes::debug_info::{
    ENUMERATOR_WIDTH, Layout, MACRO_START_FILE, NAMED_LANGUAGE, NO_ENUM_KIND, NO_SUSPEND_INDEX,
    POINTER_AUTHENTICATION,
};
use theriac_base::ApInt;
use theriac_ir::{
    Context, DebugKind, Field, FieldSpec, FieldType, FieldValue, Metadata, MetadataNode, Presence,
    Type, dwarf,
};

/// Returns the metadata that a field's operand names. Sizes and bounds are metadata in bitcode, even
/// where they are numbers.
#[inline]
fn reference(
    cx: &Context,
    kind: DebugKind,
    spec: &FieldSpec,
    value: FieldValue,
) -> Option<Metadata> {
    let table = &cx.metadata;
    match (spec.ty, value) {
        (FieldType::Digits | FieldType::List, _) => None,
        (_, FieldValue::Metadata(metadata)) => Some(metadata),
        (FieldType::Text, _) if spec.presence == Presence::IfWritten => {
            Some(table.intern_string(b""))
        }
        (FieldType::Bound(_), FieldValue::Int(bound)) if kind == DebugKind::GenericSubrange => {
            Some(table.intern_expression(&[dwarf::CONSTS, bound]))
        }
        (FieldType::Size | FieldType::Bound(_), FieldValue::Int(number)) => {
            Some(table.intern_constant(cx.small_int(Type::I64, number as i64)))
        }
        _ => None,
    }
}

fn list(cx: &Context, value: Option<FieldValue>) -> &[Option<Metadata>] {
    match value {
        Some(FieldValue::Metadata(list)) => cx.metadata.tuple(list).unwrap_or_default(),
        _ => &[],
    }
}

/// Visits all that the node's record refers to.
pub fn for_each_reference(
    cx: &Context,
    kind: DebugKind,
    fields: &[Field],
    mut visit: impl FnMut(Metadata),
) {
    for field in fields {
        match &kind.fields()[usize::from(field.index)] {
            FieldSpec { ty: FieldType::List, .. } => {
                list(cx, Some(field.value)).iter().flatten().copied().for_each(&mut visit);
            }
            spec => reference(cx, kind, spec, field.value).into_iter().for_each(&mut visit),
        }
    }
}

/// Adds the operands of a `!DI…` node's record, and returns its code.
pub fn record(
    cx: &Context,
    order: &MetadataOrder,
    handle: Metadata,
    operands: &mut Vec<u64>,
) -> u32 {
    let node @ &MetadataNode::Debug(kind, ref fields) = cx.metadata.node(handle) else {
        unreachable!("it is a debug node");
    };
    let (layout, specs) = (Layout::of_kind(kind), kind.fields());
    let mut values = [None; DebugKind::MAX_FIELDS];
    fields.iter().for_each(|field| values[usize::from(field.index)] = Some(field.value));
    let operand = |index: usize| match (specs[index].ty, values[index]) {
        (_, None) => specs[index].default,
        (FieldType::Size | FieldType::Bound(_), Some(value))
        | (_, Some(value @ (FieldValue::Metadata(_) | FieldValue::Null))) => {
            order.optional(reference(cx, kind, &specs[index], value))
        }
        (_, Some(FieldValue::Int(number))) => number,
    };
    let is_distinct = u64::from(cx.metadata.is_distinct(handle));
    operands.push(
        is_distinct | layout.header | layout.size_bit | layout.header_field.map_or(0, operand) << 1,
    );
    operands.extend(layout.fields.iter().map(|field| field.map_or(0, operand)));
    let int = |name| cx.metadata.int_field(handle, name);
    let mut set = |name, operand| operands[layout.place(name)] = operand;
    match kind {
        DebugKind::CompositeType => set("enumKind", int("enumKind").unwrap_or(NO_ENUM_KIND)),
        DebugKind::Label => {
            set("coroSuspendIdx", int("coroSuspendIdx").unwrap_or(NO_SUSPEND_INDEX))
        }
        DebugKind::MacroFile => set("type", int("type").unwrap_or(MACRO_START_FILE)),
        DebugKind::CompileUnit => {
            int("sourceLanguageName")
                .into_iter()
                .for_each(|name| set("language", name | NAMED_LANGUAGE));
        }
        DebugKind::DerivedType => {
            set("dwarfAddressSpace", int("dwarfAddressSpace").map_or(0, |space| space + 1));
            let parts =
                POINTER_AUTHENTICATION.map(|(name, shift, _)| int(name).unwrap_or(0) << shift);
            set("ptrAuthKey", parts.into_iter().sum());
        }
        // An empty source differs from none, for which the operand is left out.
        DebugKind::File if node.field("source").is_none() => drop(operands.pop()),
        DebugKind::Generic => {
            operands
                .extend(list(cx, node.field("operands")).iter().map(|&each| order.optional(each)));
        }
        DebugKind::Enumerator => {
            let value = number(cx, handle, "value", int("isUnsigned").is_some());
            let value = value
                .sext_or_trunc(int(ENUMERATOR_WIDTH).map_or(value.width(), |width| width as u32));
            operands[1] = value.width().into();
            operands.extend(wide_words(&value));
        }
        DebugKind::FixedPointType => {
            for value in ["numerator", "denominator"].map(|name| number(cx, handle, name, false)) {
                operands.push(u64::from(value.width()) | (wide_words(&value).len() as u64) << 32);
                operands.extend(wide_words(&value));
            }
        }
        _ => {}
    }
    layout.code
}

/// Returns a field of digits as an integer of whole words.
fn number(cx: &Context, node: Metadata, name: &str, is_unsigned: bool) -> ApInt {
    let digits = cx.metadata.node_field(node, name).and_then(|digits| cx.metadata.string(digits));
    let digits = digits.and_then(|digits| str::from_utf8(digits).ok()).unwrap_or("0");
    let value =
        ApInt::parse_decimal(4 * digits.len() as u32 + 1, digits).expect("these are digits");
    let bits = if is_unsigned { value.active_bits() } else { value.significant_bits() };
    value.sext_or_trunc(bits.max(1).next_multiple_of(64))
}
