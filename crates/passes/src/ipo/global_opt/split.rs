//! Splits an aggregate variable that is only accessed field by field into one variable for each.

use super::status::{Access, AccessKind};
use super::{Edit, Edits};
use crate::ipo::mentions::view_of;
use std::collections::BTreeMap;
use theriac_analysis::reinterpret_constant;
use theriac_ir::{
    Align, Attachment, Context, FieldValue, Global, GlobalId, GlobalKind, Metadata, MetadataKind,
    MetadataNode, Module, Type, Value, dwarf,
};

/// The most fields that may be left, not counting those that are only read or only written.
const MAX_FIELDS: usize = 16;

struct Field {
    offset: u64,
    size: u64,
    ty: Type,
    align: Align,
    initializer: Value,
    accesses: Vec<Access>,
}

/// Returns the new variables with their accesses, or nothing if the variable cannot be split.
#[doc(alias = "SRAGlobal")]
pub(super) fn split(
    module: &mut Module,
    id: GlobalId,
    accesses: &[Access],
    edits: &mut Edits,
) -> Vec<(GlobalId, Vec<Access>)> {
    let fields = fields_of(module, module.context.global(id), accesses).unwrap_or_default();
    let cx = &mut module.context;
    let add = |(number, field): (usize, Field)| {
        let variable = field_variable(cx, cx.global(id), number, &field);
        let variable = cx.add_global(variable);
        let redirect = |access: &Access| (access.body, Edit::Redirect(access.inst, variable));
        edits.extend(field.accesses.iter().map(redirect));
        (variable, field.accesses)
    };
    fields.into_iter().enumerate().map(add).collect()
}

fn fields_of(module: &Module, global: &Global, accesses: &[Access]) -> Option<Vec<Field>> {
    let cx = &module.context;
    let is_plain = global.value_type.is_aggregate()
        && (global.comdat, global.thread_local) == (None, None)
        && global.attachments.iter().all(|attachment| attachment.kind == MetadataKind::DBG);
    let contents = cx.definitive_initializer(global).filter(|_| is_plain)?;
    let mut fields = BTreeMap::<u64, Field>::new();
    for access in accesses {
        let view = view_of(module, access.body);
        let ty = match access.kind {
            AccessKind::Load => view.ty(access.inst),
            AccessKind::Store => view.ty(view.operand(access.inst, 0)),
            AccessKind::Read | AccessKind::Fill => return None,
        };
        let (offset, size) = (u64::try_from(access.offset?).ok()?, cx.store_size(ty)?);
        let initializer = reinterpret_constant(cx, contents, access.offset?, ty)?;
        let align = cx.global_align(global).at_offset(offset).max(cx.abi_align(ty));
        let new = || Field { offset, size, ty, align, initializer, accesses: Vec::new() };
        let field = fields.entry(offset).or_insert_with(new);
        (field.ty == ty && ty != global.value_type && size > 0).then_some(())?;
        field.align = field.align.max(view.access(access.inst)?.align);
        field.accesses.push(Access { offset: Some(0), ..*access });
    }
    let fields: Vec<Field> = fields.into_values().collect();
    let limits = fields.iter().skip(1).map(|next| next.offset);
    let limits = limits.chain([cx.alloc_size(global.value_type)?]);
    let are_apart = fields.iter().zip(limits).all(|(field, end)| field.offset + field.size <= end);
    let stays = |field: &&Field| {
        field.accesses.iter().any(Access::writes) && !field.accesses.iter().all(Access::writes)
    };
    (are_apart && fields.iter().filter(stays).count() <= MAX_FIELDS).then_some(fields)
}

fn field_variable(cx: &Context, whole: &Global, number: usize, field: &Field) -> Global {
    let mut name = [&whole.name[..], format!(".{number}").as_bytes()].concat();
    while cx.global_named(&name).is_some() {
        name.extend(b".0");
    }
    let describe = |attachment: &Attachment| {
        Some(Attachment { node: fragment(cx, attachment.node, field)?, ..*attachment })
    };
    let mut variable = Global {
        name: if whole.name.is_empty() { Box::default() } else { name.into() },
        value_type: field.ty,
        align: Some(field.align),
        attachments: whole.attachments.iter().filter_map(describe).collect(),
        ..whole.clone()
    };
    if let GlobalKind::Variable(variable) = &mut variable.kind {
        variable.initializer = Some(field.initializer);
    }
    variable
}

/// Narrows a `!DIGlobalVariableExpression` of a whole variable to one field.
fn fragment(cx: &Context, whole: Metadata, field: &Field) -> Option<Metadata> {
    let table = &cx.metadata;
    table
        .expression(table.node_field(whole, "expr")?)
        .filter(|operations| operations.is_empty())?;
    let total = table.variable_size(table.node_field(whole, "var")?)?;
    let (start, bits) = (field.offset.checked_mul(8)?, field.size.checked_mul(8)?);
    if (start, bits) == (0, total) {
        return Some(whole);
    }
    (start.checked_add(bits)? <= total).then_some(())?;
    let MetadataNode::Debug(kind, mut parts) = table.node(whole).clone() else { return None };
    let expression = parts.iter_mut().find(|part| kind.field_index("expr") == part.index.into())?;
    expression.value =
        FieldValue::Metadata(table.intern_expression(&[dwarf::FRAGMENT, start, bits]));
    Some(table.intern(MetadataNode::Debug(kind, parts)))
}
