//! Finds the identified structs that a module uses, in the order in which LLVM meets them.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_ir::{
    Attr, AttrList, Context, Detail, GlobalId, GlobalKind, Metadata, MetadataNode, Type, TypeData,
    Value, View,
};

#[derive(Clone, Copy)]
pub enum TypeMention {
    Type(Type),
    Constant(Value),
    Metadata(Metadata),
}

/// Marks an index in a table that grows as needed. Returns true the first time.
#[inline]
fn mark(seen: &mut Vec<bool>, index: usize) -> bool {
    if index >= seen.len() {
        seen.resize(index + 1, false);
    }
    !std::mem::replace(&mut seen[index], true)
}

/// Collects, without repeats, what may lead to a struct.
#[derive(Default)]
pub struct TypeMentions {
    list: Vec<TypeMention>,
    seen_types: Vec<bool>,
    seen_constants: Vec<bool>,
    seen_metadata: Vec<bool>,
    seen_attributes: FxHashSet<AttrList>,
}

impl TypeMentions {
    pub fn take(&mut self) -> Vec<TypeMention> {
        std::mem::take(&mut self.list)
    }

    #[inline]
    fn ty(&mut self, ty: Type) {
        if ty.table_index().is_some_and(|index| mark(&mut self.seen_types, index)) {
            self.list.push(TypeMention::Type(ty));
        }
    }

    #[inline]
    fn value(&mut self, cx: &Context, value: Value) {
        if cx.constant_index(value).is_some_and(|index| mark(&mut self.seen_constants, index)) {
            self.list.push(TypeMention::Constant(value));
        } else if let Some(metadata) = value.as_metadata() {
            self.metadata(metadata);
        }
    }

    #[inline]
    fn metadata(&mut self, metadata: Metadata) {
        if mark(&mut self.seen_metadata, metadata.index()) {
            self.list.push(TypeMention::Metadata(metadata));
        }
    }

    fn attributes(&mut self, cx: &Context, list: AttrList) {
        if list == AttrList::EMPTY || !self.seen_attributes.insert(list) {
            return;
        }
        let attrs = cx.call_attrs(list);
        for &set in [attrs.function, attrs.result].iter().chain(&attrs.params) {
            for attr in cx.attrs(set).all() {
                if let Attr::Type(_, ty) = *attr {
                    self.ty(ty);
                }
            }
        }
    }

    pub fn global(&mut self, cx: &Context, id: GlobalId) {
        let global = cx.global(id);
        self.ty(global.value_type);
        let operands = match &global.kind {
            GlobalKind::Variable(variable) => [variable.initializer, None, None],
            GlobalKind::Alias { aliasee: target } | GlobalKind::IFunc { resolver: target } => {
                [Some(*target), None, None]
            }
            GlobalKind::Function(header) => {
                self.attributes(cx, header.attributes);
                [header.personality, header.prefix, header.prologue]
            }
            GlobalKind::Removed => [None; 3],
        };
        operands.into_iter().flatten().for_each(|operand| self.value(cx, operand));
    }

    /// Collects the types of a node. `operands` and `attributes` may leave out what cannot lead to
    /// a new type.
    #[inline(always)]
    pub fn node(&mut self, f: View<'_>, node: Value, operands: &[Value], attributes: AttrList) {
        self.ty(f.local_type(node));
        operands.iter().for_each(|&operand| self.value(f.cx, operand));
        if let Detail::Gep(ty) | Detail::Alloca { ty, .. } = f.detail(node) {
            self.ty(ty);
        } else if attributes != AttrList::EMPTY {
            self.attributes(f.cx, attributes);
        }
        f.attachments(node).iter().for_each(|found| self.metadata(found.node));
    }
}

pub struct TypeOrder<'a> {
    cx: &'a Context,
    structs: Vec<Type>,
    seen_types: Vec<bool>,
    seen_constants: Vec<bool>,
    seen_metadata: Vec<bool>,
    follows_metadata: bool,
}

impl<'a> TypeOrder<'a> {
    /// Starts a search, or returns `None` if the module has no identified struct.
    pub fn new(cx: &'a Context) -> Option<Self> {
        cx.has_identified_structs().then(|| TypeOrder {
            cx,
            structs: Vec::new(),
            seen_types: Vec::new(),
            seen_constants: Vec::new(),
            seen_metadata: Vec::new(),
            follows_metadata: cx.metadata.constants().any(|value| {
                cx.constant_type(value).is_aggregate() || !cx.constant_operands(value).is_empty()
            }),
        })
    }

    pub fn add(&mut self, mentions: &[TypeMention]) {
        let mut pending = Vec::new();
        for &mention in mentions {
            pending.push(mention);
            while let Some(mention) = pending.pop() {
                let start = pending.len();
                self.visit(mention, &mut pending);
                pending[start..].reverse();
            }
        }
    }

    pub fn add_metadata<'m>(&mut self, nodes: impl Iterator<Item = &'m Metadata>) {
        if self.follows_metadata {
            nodes.for_each(|&node| self.add(&[TypeMention::Metadata(node)]));
        }
    }

    fn visit(&mut self, mention: TypeMention, pending: &mut Vec<TypeMention>) {
        let cx = self.cx;
        match mention {
            TypeMention::Type(ty) => self.add_type(ty),
            TypeMention::Constant(value) => {
                if !cx
                    .constant_index(value)
                    .is_some_and(|index| mark(&mut self.seen_constants, index))
                {
                    return;
                }
                self.add_type(cx.constant_type(value));
                if let Some(Detail::Gep(source)) = cx.as_expr(value).map(|expr| expr.detail) {
                    self.add_type(source);
                }
                let operands = cx.constant_operands(value).iter().copied();
                pending.extend(
                    operands
                        .filter(|&operand| cx.constant_index(operand).is_some())
                        .map(TypeMention::Constant),
                );
            }
            TypeMention::Metadata(metadata)
                if self.follows_metadata && mark(&mut self.seen_metadata, metadata.index()) =>
            {
                match cx.metadata.node(metadata) {
                    MetadataNode::Constant(value) => pending.push(TypeMention::Constant(*value)),
                    node => node
                        .for_each_operand(|operand| pending.push(TypeMention::Metadata(operand))),
                }
            }
            TypeMention::Metadata(_) => {}
        }
    }

    /// Adds a type and its parts. A type counts as seen once it is on the stack, so the last of
    /// equal fields wins.
    fn add_type(&mut self, root: Type) {
        let mut is_new =
            |ty: &Type| ty.table_index().is_some_and(|index| mark(&mut self.seen_types, index));
        let mut pending: Vec<Type> = Some(root).filter(&mut is_new).into_iter().collect();
        while let Some(ty) = pending.pop() {
            if let Some(TypeData::Named { .. }) = self.cx.type_data(ty) {
                self.structs.push(ty);
            }
            pending.extend(self.cx.inner_types(ty).rev().filter(&mut is_new));
        }
    }

    /// Returns the structs as they are printed, numbered ones first, and the numbers of those.
    pub fn finish(mut self) -> (Vec<Type>, FxHashMap<Type, u32>) {
        let is_numbered = |ty: &Type| {
            matches!(self.cx.type_data(*ty), Some(TypeData::Named { numbered: true, .. }))
        };
        self.structs.sort_by_key(|ty| !is_numbered(ty));
        let numbers = self.structs.iter().copied().take_while(is_numbered).zip(0..).collect();
        (self.structs, numbers)
    }
}
