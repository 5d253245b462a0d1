//! What `!tbaa`, `!alias.scope` and `!noalias` say about two accesses.

use theriac_ir::{Context, Metadata};

/// Ill-formed metadata may have cycles.
const MAX_DEPTH: usize = 256;

struct Tag {
    base: Metadata,
    access: Metadata,
    offset: u64,
}

fn number(cx: &Context, tuple: Metadata, index: usize) -> Option<u64> {
    cx.unsigned_value(cx.metadata.tuple_constant(tuple, index)?)
}

/// `None` for anything but a struct-path tag in the format that names a type first.
fn tag(cx: &Context, node: Metadata) -> Option<Tag> {
    let [base, access] = [0, 1].map(|index| cx.metadata.tuple_operand(node, index));
    cx.metadata.string(cx.metadata.tuple_operand(base?, 0)?)?;
    Some(Tag { base: base?, access: access?, offset: number(cx, node, 2)? })
}

/// The field at `offset` of a struct or the parent of a scalar, and the offset within that.
fn enclosed(cx: &Context, ty: Metadata, offset: u64) -> Option<(Metadata, u64)> {
    let fields = (1..cx.metadata.tuple(ty)?.len()).step_by(2).filter_map(|index| {
        Some((cx.metadata.tuple_operand(ty, index)?, number(cx, ty, index + 1).unwrap_or(0)))
    });
    let (field, start) = fields.take_while(|field| field.1 <= offset).last()?;
    Some((field, offset - start))
}

fn path(cx: &Context, ty: Metadata, offset: u64) -> impl Iterator<Item = (Metadata, u64)> {
    std::iter::successors(Some((ty, offset)), |&(ty, offset)| enclosed(cx, ty, offset))
        .take(MAX_DEPTH)
}

pub fn types_are_disjoint(cx: &Context, first: Metadata, second: Metadata) -> bool {
    let (Some(first), Some(second)) = (tag(cx, first), tag(cx, second)) else { return false };
    let root = |tag: &Tag| path(cx, tag.access, 0).last().map(|step| step.0);
    let reaches = |from: &Tag, to: &Tag| {
        path(cx, from.base, from.offset).any(|(ty, offset)| {
            // An access to a whole object overlaps each of its members.
            ty == to.base && (offset == to.offset || to.base == to.access)
        })
    };
    root(&first) == root(&second) && !reaches(&first, &second) && !reaches(&second, &first)
}

/// Whether a tag says that the memory never changes.
pub fn is_immutable(cx: &Context, node: Metadata) -> bool {
    // The format that names a size has one more field before this one.
    let index = if tag(cx, node).is_some() { 3 } else { 4 };
    number(cx, node, index).is_some_and(|flag| flag != 0)
}

/// The base type, access type and offset of a tag, and then of each tag that promises less of the
/// same access. Empty for a tag in another format.
pub fn generalizations(cx: &Context, node: Metadata) -> Vec<(Metadata, Metadata, u64)> {
    let Some(Tag { base, access, offset }) = tag(cx, node) else { return Vec::new() };
    let enclosing = path(cx, base, offset).take_while(|step| step.0 != access);
    let scalars = path(cx, access, 0).map(|(ty, _)| (ty, ty, 0));
    enclosing.map(|(base, offset)| (base, access, offset)).chain(scalars).collect()
}

pub fn scope_list(cx: &Context, list: Option<Metadata>) -> impl Iterator<Item = Metadata> + Clone {
    list.and_then(|list| cx.metadata.tuple(list)).unwrap_or_default().iter().flatten().copied()
}

/// Whether, in some domain, `excluded` lists all the `scopes` that an access has there.
pub fn scopes_exclude(cx: &Context, scopes: Option<Metadata>, excluded: Option<Metadata>) -> bool {
    let domain = |scope| cx.metadata.tuple_operand(scope, 1);
    let scopes = scope_list(cx, scopes);
    scopes.clone().any(|one| {
        let mut fellows = scopes.clone().filter(|&other| domain(other) == domain(one));
        fellows.all(|scope| scope_list(cx, excluded).any(|listed| listed == scope))
    })
}
