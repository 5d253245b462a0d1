//! Attributes, interned as sets (of one function, result or parameter) and lists (of a call).

mod digest;
mod kind;
mod memory;

pub(crate) use digest::Handle;
pub use kind::AttrKind;
pub use memory::{Captures, MemoryEffects, MemoryKind, ModRef};

use crate::intern::Interner;
use crate::{Context, Type};
use theriac_base::ApInt;

#[doc(alias = "Attribute")]
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Attr {
    Flag(AttrKind),
    Type(AttrKind, Type),
    /// Alignments are in bytes, `nofpclass` is the mask that `llvm.is.fpclass` takes, `memory`
    /// and `captures` are [`MemoryEffects`] and [`Captures`]. `allocsize` and `vscale_range` hold
    /// their first number in the high 32 bits; an absent second is `u32::MAX` and 0. `allockind`
    /// has the bits alloc 1, realloc 2, free 4, uninitialized 8, zeroed 16, aligned 32.
    Int(AttrKind, u64),
    /// A half-open range, which may wrap.
    Range(ApInt, ApInt),
    Initializes(Box<[(i64, i64)]>),
    String(Box<[u8]>, Box<[u8]>),
}

impl Attr {
    /// Returns the kind, or `None` for a string attribute.
    pub fn kind(&self) -> Option<AttrKind> {
        match self {
            Attr::Flag(kind) | Attr::Type(kind, _) | Attr::Int(kind, _) => Some(*kind),
            Attr::Range(..) => Some(AttrKind::Range),
            Attr::Initializes(_) => Some(AttrKind::Initializes),
            Attr::String(..) => None,
        }
    }

    fn sort_key(&self) -> (usize, &[u8]) {
        match self {
            Attr::String(key, _) => (usize::MAX, key),
            _ => (self.kind().map_or(0, |kind| kind as usize), &[]),
        }
    }
}

#[doc(alias = "AttributeSet")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct AttrSet(u32);

#[doc(alias = "AttributeList")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct AttrList(pub(crate) Handle);

impl AttrSet {
    pub const EMPTY: AttrSet = AttrSet(0);

    /// Returns a dense index, for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl AttrList {
    pub const EMPTY: AttrList = AttrList(Handle::FIRST);
}

/// The contents of an [`AttrSet`], in the order LLVM prints them.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Attrs {
    kinds: u128,
    sorted: Vec<Attr>,
}

/// The contents of an [`AttrList`].
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct CallAttrs {
    pub function: AttrSet,
    pub result: AttrSet,
    /// Empty sets at the end are left out.
    pub params: Vec<AttrSet>,
}

impl CallAttrs {
    pub fn param(&self, index: usize) -> AttrSet {
        self.params.get(index).copied().unwrap_or_default()
    }

    pub fn set_param(&mut self, index: usize, set: AttrSet) {
        if self.params.len() <= index {
            self.params.resize(index + 1, AttrSet::EMPTY);
        }
        self.params[index] = set;
    }
}

impl Attrs {
    pub fn all(&self) -> &[Attr] {
        &self.sorted
    }

    /// Returns a mask with bit `kind as u32` set for each kind in the set.
    #[inline]
    pub(crate) fn kind_mask(&self) -> u128 {
        self.kinds
    }

    #[inline]
    pub fn has(&self, kind: AttrKind) -> bool {
        self.kinds >> kind as u32 & 1 != 0
    }

    #[inline]
    pub fn get(&self, kind: AttrKind) -> Option<&Attr> {
        let earlier = || (self.kinds & ((1 << kind as u32) - 1)).count_ones() as usize;
        self.has(kind).then(|| &self.sorted[earlier()])
    }

    pub fn int(&self, kind: AttrKind) -> Option<u64> {
        match self.get(kind)? {
            Attr::Int(_, value) => Some(*value),
            _ => None,
        }
    }

    pub fn ty(&self, kind: AttrKind) -> Option<Type> {
        match self.get(kind)? {
            Attr::Type(_, ty) => Some(*ty),
            _ => None,
        }
    }

    pub fn range(&self) -> Option<(&ApInt, &ApInt)> {
        match self.get(AttrKind::Range)? {
            Attr::Range(lower, upper) => Some((lower, upper)),
            _ => None,
        }
    }

    pub fn string(&self, key: &str) -> Option<&[u8]> {
        self.sorted[self.kinds.count_ones() as usize..].iter().find_map(|attr| match attr {
            Attr::String(known, value) if **known == *key.as_bytes() => Some(&**value),
            _ => None,
        })
    }

    pub fn memory(&self) -> MemoryEffects {
        self.int(AttrKind::Memory).map_or(MemoryEffects::ANY, |bits| MemoryEffects(bits as u16))
    }

    pub fn captures(&self) -> Captures {
        self.int(AttrKind::Captures).map_or(Captures::ALL, |bits| Captures(bits as u8))
    }
}

/// An attribute list with masks that answer most questions about a call directly.
#[derive(Clone)]
pub(crate) struct ListEntry {
    pub attrs: CallAttrs,
    /// The [`Attrs::kind_mask`] of the function attributes.
    function_kinds: u128,
    /// The union of the masks of the result and of all parameters.
    value_kinds: u128,
    pub memory: MemoryEffects,
}

impl ListEntry {
    #[inline]
    pub fn function_has(&self, kind: AttrKind) -> bool {
        self.function_kinds >> kind as u32 & 1 != 0
    }

    #[inline]
    pub fn any_value_has(&self, kind: AttrKind) -> bool {
        self.value_kinds >> kind as u32 & 1 != 0
    }
}

static EMPTY_LIST: ListEntry = ListEntry {
    attrs: CallAttrs { function: AttrSet::EMPTY, result: AttrSet::EMPTY, params: Vec::new() },
    function_kinds: 0,
    value_kinds: 0,
    memory: MemoryEffects::ANY,
};

#[derive(Clone)]
pub(crate) struct AttributeTables {
    sets: Interner<Attrs>,
    lists: Interner<ListEntry>,
}

impl Default for AttributeTables {
    fn default() -> Self {
        let tables = AttributeTables { sets: Interner::default(), lists: Interner::default() };
        tables.sets.intern(Attrs::default());
        tables.lists.register(tables.lists.push_distinct(EMPTY_LIST.clone()), &EMPTY_LIST.attrs);
        tables
    }
}

impl Context {
    /// Interns a set. Of two attributes with one kind or key, the later is kept.
    pub fn attr_set(&self, mut attrs: Vec<Attr>) -> AttrSet {
        attrs.reverse();
        attrs.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
        attrs.dedup_by(|a, b| a.sort_key() == b.sort_key());
        let kinds = attrs.iter().filter_map(Attr::kind).fold(0, |all, kind| all | 1 << kind as u32);
        AttrSet(self.attributes.sets.intern(Attrs { kinds, sorted: attrs }))
    }

    pub fn attr_list(&self, mut attrs: CallAttrs) -> AttrList {
        while attrs.params.last() == Some(&AttrSet::EMPTY) {
            attrs.params.pop();
        }
        let build = |attrs: CallAttrs| {
            let (function, values) =
                (self.attrs(attrs.function), attrs.params.iter().chain([&attrs.result]));
            let value_kinds = values.fold(0, |all, &set| all | self.attrs(set).kinds);
            ListEntry {
                attrs,
                function_kinds: function.kinds,
                value_kinds,
                memory: function.memory(),
            }
        };
        let lists = &self.attributes.lists;
        let index = lists.intern_by(attrs, |known, attrs| known.attrs == *attrs, build);
        let entry = lists.get(index);
        AttrList(Handle::of_list(index, entry.function_kinds | entry.value_kinds))
    }

    #[inline]
    pub fn attrs(&self, set: AttrSet) -> &Attrs {
        static NONE: Attrs = Attrs { kinds: 0, sorted: Vec::new() };
        if set == AttrSet::EMPTY { &NONE } else { self.attributes.sets.get(set.0) }
    }

    #[inline]
    pub fn call_attrs(&self, list: AttrList) -> &CallAttrs {
        &self.list_entry(list).attrs
    }

    #[inline]
    pub(crate) fn list_entry(&self, list: AttrList) -> &ListEntry {
        if list == AttrList::EMPTY {
            &EMPTY_LIST
        } else {
            self.attributes.lists.get(list.0.index())
        }
    }

    pub fn with_attr(&self, set: AttrSet, attr: Attr) -> AttrSet {
        self.attr_set(self.attrs(set).all().iter().cloned().chain([attr]).collect())
    }

    pub fn without_attrs(&self, set: AttrSet, kinds: &[AttrKind]) -> AttrSet {
        let attrs = self.attrs(set);
        if !kinds.iter().any(|&kind| attrs.has(kind)) {
            return set;
        }
        let is_kept = |attr: &&Attr| attr.kind().is_none_or(|kind| !kinds.contains(&kind));
        self.attr_set(attrs.all().iter().filter(is_kept).cloned().collect())
    }
}
