//! Splitting loads and stores of structs and arrays into one for each scalar in them.

use super::slices::{Kind, Slices};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use theriac_base::{Flags, Op};
use theriac_ir::{Access, Context, Editor, Type, Value, View};

/// An aggregate is left whole if it has more fields than this, beyond those that a struct lists
/// itself. Arrays and nesting let a short type stand for millions.
const MAX_FIELDS: u64 = 1024;

struct Leaf {
    ty: Type,
    offset: u64,
    /// The indices that `extractvalue` takes.
    path: SmallVec<[Value; 4]>,
}

/// The scalars and vectors in an aggregate, in order.
fn leaves(cx: &Context, aggregate: Type) -> Option<SmallVec<[Leaf; 4]>> {
    let mut found = SmallVec::new();
    let mut pending: SmallVec<[Leaf; 4]> =
        smallvec![Leaf { ty: aggregate, offset: 0, path: SmallVec::new() }];
    let mut budget = MAX_FIELDS + cx.struct_layout(aggregate).map_or(0, |all| all.len() as u64);
    while let Some(outer) = pending.pop() {
        if !outer.ty.is_aggregate() {
            found.push(outer);
            continue;
        }
        let count = cx.element_count(outer.ty)?;
        budget = budget.checked_sub(count)?;
        for index in (0..count).rev() {
            let ty = cx.element_type(outer.ty, index)?;
            let offset = match cx.struct_layout(outer.ty) {
                Some(offsets) => offsets[index as usize],
                None => index.checked_mul(cx.alloc_size(ty)?)?,
            };
            let mut path = outer.path.clone();
            path.push(cx.small_int(Type::I32, index as i64));
            pending.push(Leaf { ty, offset: outer.offset.checked_add(offset)?, path });
        }
    }
    Some(found)
}

pub(super) fn is_splittable(cx: &Context, ty: Type) -> bool {
    ty.is_aggregate() && !cx.is_scalable(ty) && leaves(cx, ty).is_some()
}

/// The parts of an aggregate that a chain of `insertvalue`s sets, each by its path.
struct Insertions {
    /// Each value comes with its place in the chain, counted from the last insertion.
    by_path: FxHashMap<SmallVec<[Value; 4]>, (usize, Value)>,
    /// The aggregate that the chain starts from.
    rest: Value,
}

impl Insertions {
    fn new(view: View, aggregate: Value, field_count: usize) -> Insertions {
        let mut found = Insertions { by_path: FxHashMap::default(), rest: aggregate };
        for age in 0..field_count + MAX_FIELDS as usize {
            let (Op::InsertValue, [rest, inserted, at @ ..]) =
                (view.op(found.rest), view.operands(found.rest))
            else {
                break;
            };
            found.by_path.entry(at.into()).or_insert((age, *inserted));
            found.rest = *rest;
        }
        found
    }

    /// The value that was last inserted at or around `path`, and the path within that value.
    fn find<'p>(&self, path: &'p [Value]) -> Option<(Value, &'p [Value])> {
        let at = |length| Some((*self.by_path.get(&path[..length])?, &path[length..]));
        let newest = (1..=path.len()).filter_map(at).min_by_key(|found| found.0.0);
        newest.map(|((_, value), inner)| (value, inner))
    }
}

/// The scalar of a leaf, taken from where it was inserted if that is plain to see. `known` keeps the
/// chains that have been read.
fn extract(
    editor: &mut Editor,
    known: &mut FxHashMap<Value, Insertions>,
    (mut aggregate, field_count): (Value, usize),
    leaf: &Leaf,
    before: Value,
) -> Value {
    let mut path = &leaf.path[..];
    while !path.is_empty() && editor.op(aggregate) == Op::InsertValue {
        let read = || Insertions::new(editor.view(), aggregate, field_count);
        let insertions = known.entry(aggregate).or_insert_with(read);
        let Some(inner) = insertions.find(path) else {
            aggregate = insertions.rest;
            break;
        };
        (aggregate, path) = inner;
    }
    if path.is_empty() {
        return aggregate;
    }
    editor.before(before).op(Op::ExtractValue, leaf.ty, Flags::NONE, &[&[aggregate], path].concat())
}

fn address(editor: &mut Editor, whole: Value, leaf: &Leaf) -> (Value, Access) {
    let pointer = editor.accessed_pointer(whole).expect("a load or store");
    let align = editor.access(whole).expect("a load or store").align.at_offset(leaf.offset);
    (
        editor.before(whole).byte_offset(Flags::GEP, pointer, leaf.offset as i64),
        Access::simple(align),
    )
}

fn split_store(editor: &mut Editor, store: Value, leaves: &[Leaf]) {
    let (aggregate, mut known) = (editor.operand(store, 0), FxHashMap::default());
    for leaf in leaves {
        let value = extract(editor, &mut known, (aggregate, leaves.len()), leaf, store);
        let (pointer, access) = address(editor, store, leaf);
        editor.before(store).store(value, pointer, access);
    }
    editor.erase(store);
    let mut dead = aggregate;
    while editor.op(dead) == Op::InsertValue && editor.is_unused(dead) {
        let rest = editor.operand(dead, 0);
        editor.erase(std::mem::replace(&mut dead, rest));
    }
}

fn split_load(editor: &mut Editor, load: Value, leaves: &[Leaf]) {
    let ty = editor.ty(load);
    let mut rebuilt = editor.cx.poison(ty);
    let mut extracts = FxHashMap::<SmallVec<[Value; 4]>, SmallVec<[Value; 2]>>::default();
    for user in editor.users(load).filter(|&user| editor.op(user) == Op::ExtractValue) {
        extracts.entry(editor.operands(user)[1..].into()).or_default().push(user);
    }
    for leaf in leaves {
        let (pointer, access) = address(editor, load, leaf);
        let value = editor.before(load).load(leaf.ty, pointer, access);
        for user in extracts.remove(&leaf.path).unwrap_or_default() {
            editor.replace(user, value);
        }
        let operands = [&[rebuilt, value], &leaf.path[..]].concat();
        rebuilt = editor.before(load).op(Op::InsertValue, ty, Flags::NONE, &operands);
    }
    if rebuilt.is_local() {
        editor.names().take_name(rebuilt, load);
    }
    editor.replace(load, rebuilt);
}

/// Returns true if there was anything to split.
pub(super) fn split_accesses(editor: &mut Editor, slices: &Slices) -> bool {
    let version = editor.version();
    // Loads go first, so that a store of what they load finds the scalars.
    for loads in [true, false] {
        for slice in &slices.accesses {
            if matches!(slice.kind, Kind::Load(_)) == loads
                && let Some(ty) = slice.ty().filter(|ty| ty.is_aggregate())
                && let Some(leaves) = leaves(editor.cx, ty)
            {
                (if loads { split_load } else { split_store })(editor, slice.user, &leaves);
            }
        }
    }
    editor.version() != version
}
