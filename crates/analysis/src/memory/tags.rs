//! Type-based and scoped alias analysis, from `!tbaa`, `!alias.scope` and `!noalias`.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use theriac_ir::{Context, Metadata, MetadataKind, Value, View};

const MAX_TYPE_DEPTH: usize = 64;
/// A longer list of scopes is searched through a set.
const MAX_SCANNED_SCOPES: usize = 32;

#[doc(alias = "AAMDNodes")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct AliasTags {
    pub tbaa: Option<Metadata>,
    pub scopes: Option<Metadata>,
    pub noalias: Option<Metadata>,
}

impl AliasTags {
    pub fn of(view: View, inst: Value) -> AliasTags {
        let (mut tags, opt_outs) = (AliasTags::default(), &view.cx.opt_outs);
        for attachment in view.attachments(inst) {
            match attachment.kind {
                MetadataKind::TBAA if opt_outs.type_based_aliasing => {}
                MetadataKind::ALIAS_SCOPE | MetadataKind::NOALIAS if opt_outs.scoped_aliasing => {}
                MetadataKind::TBAA => tags.tbaa = Some(attachment.node),
                MetadataKind::ALIAS_SCOPE => tags.scopes = Some(attachment.node),
                MetadataKind::NOALIAS => tags.noalias = Some(attachment.node),
                _ => {}
            }
        }
        tags
    }

    /// Returns the tags that hold even between accesses on either side of a scope's declaration.
    pub fn without_scopes(self) -> AliasTags {
        AliasTags { scopes: None, noalias: None, ..self }
    }

    /// Returns whether the access type says that the memory never changes.
    pub(super) fn is_immutable(self, cx: &Context) -> bool {
        let tag = self.tbaa.filter(|&tag| cx.metadata.tuple(tag).is_some_and(|tag| tag.len() == 4));
        tag.is_some_and(|tag| type_path(cx, tag).is_some() && number(cx, tag, 3) == Some(1))
    }
}

/// Caches the answers, which depend only on the metadata.
#[derive(Default)]
pub(super) struct TagCache {
    types: FxHashMap<(Metadata, Metadata), bool>,
    scopes: FxHashMap<(Metadata, Metadata), bool>,
    long_lists: FxHashMap<Metadata, ScopeSet>,
}

type ScopeSet = FxHashSet<Option<Metadata>>;

impl TagCache {
    pub fn are_disjoint(&mut self, cx: &Context, first: AliasTags, second: AliasTags) -> bool {
        if let (Some(a), Some(b)) = (first.tbaa, second.tbaa)
            && a != b
            && *self.types.entry((a, b)).or_insert_with(|| types_are_disjoint(cx, a, b))
        {
            return true;
        }
        [(first.scopes, second.noalias), (second.scopes, first.noalias)].into_iter().any(|pair| {
            let (Some(scopes), Some(excluded)) = pair else { return false };
            let compare = || excludes(cx, scopes, excluded, &mut self.long_lists);
            *self.scopes.entry((scopes, excluded)).or_insert_with(compare)
        })
    }
}

fn number(cx: &Context, tuple: Metadata, index: usize) -> Option<u64> {
    cx.unsigned_value(cx.metadata.tuple_constant(tuple, index)?)
}

type TypePath = SmallVec<[(Metadata, u64); 8]>;

/// Returns the types that enclose an access, each with the offset in it, from the tag's base to the
/// root. Only the struct-path format of the LangRef is understood.
fn type_path(cx: &Context, tag: Metadata) -> Option<TypePath> {
    let table = &cx.metadata;
    let (mut node, mut offset) = (table.tuple_operand(tag, 0)?, number(cx, tag, 2)?);
    let mut path = TypePath::new();
    while path.len() < MAX_TYPE_DEPTH {
        path.push((node, offset));
        let length = table.tuple(node)?.len();
        if length < 2 {
            return Some(path);
        }
        table.string(table.tuple_operand(node, 0)?)?;
        let start = |field: usize| number(cx, node, field + 1).unwrap_or(0);
        let field = (1..length).step_by(2).take_while(|&field| start(field) <= offset).last()?;
        (offset, node) = (offset - start(field), table.tuple_operand(node, field)?);
    }
    None
}

fn types_are_disjoint(cx: &Context, first: Metadata, second: Metadata) -> bool {
    let (Some(a), Some(b)) = (type_path(cx, first), type_path(cx, second)) else { return false };
    let root = |path: &TypePath| path.last().map(|step| step.0);
    let reaches = |path: &TypePath, other: &TypePath| path.contains(&other[0]);
    root(&a) == root(&b) && !reaches(&a, &b) && !reaches(&b, &a)
}

/// Whether, in some domain, every scope of an access is among those that another excludes.
fn excludes(
    cx: &Context,
    scopes: Metadata,
    list: Metadata,
    long_lists: &mut FxHashMap<Metadata, ScopeSet>,
) -> bool {
    let table = &cx.metadata;
    let (Some(scopes), Some(excluded)) = (table.tuple(scopes), table.tuple(list)) else {
        return false;
    };
    let set = (excluded.len() > MAX_SCANNED_SCOPES)
        .then(|| &*long_lists.entry(list).or_insert_with(|| excluded.iter().copied().collect()));
    let is_excluded =
        |scope| set.map_or_else(|| excluded.contains(scope), |set| set.contains(scope));
    let domain = |scope: Option<Metadata>| table.tuple_operand(scope?, 1).map(Metadata::index);
    let mut by_domain: SmallVec<[(usize, bool); 8]> =
        scopes.iter().filter_map(|scope| Some((domain(*scope)?, is_excluded(scope)))).collect();
    // Within a domain, a scope that is not excluded comes first.
    by_domain.sort_unstable();
    by_domain.chunk_by(|a, b| a.0 == b.0).any(|members| members[0].1)
}
