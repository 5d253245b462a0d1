//! Whether two functions, in one module or two, are the same but for the names of their values.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{Attr, AttrList, Constant, Context, Detail, GlobalId, GlobalKind, Metadata};
use theriac_ir::{MetadataKind, MetadataNode, TailKind, Type, TypeData, Value, ValueKind, View};

use crate::interface::relied_difference;
use crate::model::global_name;

/// Something of the source's and something of the target's that must be alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Goal {
    Types(Type, Type),
    Constants(Value, Value),
    Globals(GlobalId, GlobalId),
    Metadata(Metadata, Metadata),
}

pub struct Comparer<'a> {
    contexts: [&'a Context; 2],
    /// Whether two globals of one name must also be alike in what a function may rely on.
    looks_into_globals: bool,
    open: Vec<Goal>,
    assumed: FxHashSet<Goal>,
    /// The partner of each distinct node, from either side.
    distinct: [FxHashMap<Metadata, Metadata>; 2],
}

impl<'a> Comparer<'a> {
    pub fn new(contexts: [&'a Context; 2]) -> Self {
        let (open, assumed, distinct) = Default::default();
        Comparer { contexts, looks_into_globals: true, open, assumed, distinct }
    }

    /// A comparer that takes two globals of one name for the same.
    pub fn by_name(contexts: [&'a Context; 2]) -> Self {
        Comparer { looks_into_globals: false, ..Comparer::new(contexts) }
    }

    /// Whether a global holds the same in both modules, as far as a function may rely on it.
    pub fn same_globals(&mut self, a: GlobalId, b: GlobalId) -> bool {
        self.answer(|this| this.want(Goal::Globals(a, b)))
    }

    pub fn same_constants(&mut self, a: Value, b: Value) -> bool {
        self.answer(|this| this.want(Goal::Constants(a, b)))
    }

    pub fn same_types(&mut self, a: Type, b: Type) -> bool {
        self.answer(|this| this.want(Goal::Types(a, b)))
    }

    pub fn same_metadata(&mut self, a: Metadata, b: Metadata) -> bool {
        self.answer(|this| this.want(Goal::Metadata(a, b)))
    }

    pub fn same_functions(&mut self, views: [View; 2]) -> bool {
        self.answer(|this| this.functions(views))
    }

    /// Whether two functions have the same type, attributes and personality.
    pub fn same_headers(&mut self, views: [View; 2]) -> bool {
        self.answer(|this| this.headers(views))
    }

    /// Whether two instructions do the same if they are given the same values, whatever they say of
    /// their loops. With `ignores_tail`, only one need have `tail`.
    pub fn same_operations(
        &mut self,
        views: [View; 2],
        [a, b]: [Value; 2],
        ignores_tail: bool,
    ) -> bool {
        self.answer(|this| this.instructions(views, [a, b], &[MetadataKind::LOOP], ignores_tail))
    }

    /// Decides the goals that `ask` sets.
    fn answer(&mut self, ask: impl FnOnce(&mut Self) -> bool) -> bool {
        let holds = ask(self) && self.discharge_goals();
        if !holds {
            // Goals are assumed while they are open, and one of them has turned out false.
            (self.open, self.assumed, self.distinct) = Default::default();
        }
        holds
    }

    fn functions(&mut self, views: [View; 2]) -> bool {
        let [source, target] = views;
        let [blocks, other_blocks] =
            views.map(|view| view.function.blocks().map(Value::from).collect::<Vec<_>>());
        let [insts, other_insts] = views.map(|view| view.function.all_insts().collect::<Vec<_>>());
        if blocks.len() != other_blocks.len() || insts.len() != other_insts.len() {
            return false;
        }
        let same_address = |(a, b): (&Value, &Value)| {
            let [a, b] =
                [(source, a), (target, b)].map(|(view, x)| view.block_address(x.as_block()?));
            self.want_each(a.as_slice(), b.as_slice(), Goal::Constants)
        };
        if !blocks.iter().zip(&other_blocks).all(same_address) {
            return false;
        }
        let arguments = source.function.arguments().map(|argument| (argument, argument));
        let partners: FxHashMap<Value, Value> = blocks
            .into_iter()
            .chain(insts.iter().copied())
            .zip(other_blocks.into_iter().chain(other_insts))
            .chain(arguments)
            .collect();
        let same_edges = |a: Value| {
            let mut edges = source.incoming(a).zip(target.incoming(partners[&a]));
            edges.all(|(x, y)| partners[&x.1.into()] == y.1.into())
        };
        let same_instruction = |&a: &Value| {
            let b = partners[&a];
            self.instructions(views, [a, b], &[], false)
                && source.operands(a).iter().zip(target.operands(b)).all(|(&x, &y)| {
                    match x.kind() {
                        ValueKind::Local | ValueKind::Block(_) => partners.get(&x) == Some(&y),
                        ValueKind::Metadata(_) => true,
                        _ => y.is_constant() && self.want(Goal::Constants(x, y)),
                    }
                })
                && (source.op(a) != Op::Phi || same_edges(a))
        };
        insts.iter().all(same_instruction) && self.headers(views)
    }

    fn headers(&mut self, [source, target]: [View; 2]) -> bool {
        let (a, b) = (source.header(), target.header());
        source.cx.layout().text == target.cx.layout().text
            && (a.calling_convention, a.prefix, a.prologue) == (b.calling_convention, None, None)
            && (b.prefix, b.prologue) == (None, None)
            && self.want_each(a.personality.as_slice(), b.personality.as_slice(), Goal::Constants)
            && self.same_attributes(a.attributes, b.attributes)
            && self.want(Goal::Types(source.global().value_type, target.global().value_type))
    }

    /// Leaves out the operands that are not metadata, and the `ignored` kinds of attachment.
    fn instructions(
        &mut self,
        [source, target]: [View; 2],
        [a, b]: [Value; 2],
        ignored: &[MetadataKind],
        ignores_tail: bool,
    ) -> bool {
        let (ours, theirs) = (source.function.operands(a), target.function.operands(b));
        if (source.op(a), source.flags(a), ours.len())
            != (target.op(b), target.flags(b), theirs.len())
        {
            return false;
        }
        let [attached, other_attached] = [(source, a), (target, b)].map(|(view, inst)| {
            let matters = |x: &&theriac_ir::Attachment| {
                !matches!(x.kind, MetadataKind::DI_ASSIGN_ID | MetadataKind::PROF)
                    && !ignored.contains(&x.kind)
            };
            view.function
                .attachments(inst)
                .iter()
                .filter(matters)
                .map(|x| (view.cx.metadata.kind_name(x.kind), x.node))
                .collect::<Vec<_>>()
        });
        let mut same_operands =
            |(&x, &y): (&Value, &Value)| match (x.as_metadata(), y.as_metadata()) {
                (Some(x), Some(y)) => self.want(Goal::Metadata(x, y)),
                (x, y) => x == y,
            };
        ours.iter().zip(theirs).all(&mut same_operands)
            && self.want(Goal::Types(source.ty(a), target.ty(b)))
            && self.same_details(source.detail(a), target.detail(b), ignores_tail)
            && attached.len() == other_attached.len()
            && attached
                .iter()
                .zip(other_attached)
                .all(|(x, y)| x.0 == y.0 && self.want(Goal::Metadata(x.1, y.1)))
    }

    fn same_details(&mut self, a: Detail, b: Detail, ignores_tail: bool) -> bool {
        let [ours, theirs] = self.contexts;
        match (a, b) {
            (Detail::Phi { .. }, Detail::Phi { .. }) => true,
            (Detail::Gep(a), Detail::Gep(b)) => self.want(Goal::Types(a, b)),
            (
                Detail::Alloca { ty, align, inalloca, swifterror },
                Detail::Alloca { ty: other, .. },
            ) => {
                b == Detail::Alloca { ty: other, align, inalloca, swifterror }
                    && self.want(Goal::Types(ty, other))
            }
            (Detail::Access(a), Detail::Access(b)) => {
                a == theriac_ir::Access { scope: a.scope, ..b }
                    && ours.sync_scope_name(a.scope) == theirs.sync_scope_name(b.scope)
            }
            (Detail::Call(a), Detail::Call(b)) => {
                let (a, b) = (ours.call_site(a), theirs.call_site(b));
                let bundles = |cx: &'a Context, site: &'a theriac_ir::CallSite| {
                    site.bundles.iter().map(move |x| (cx.symbol_text(x.tag), x.operand_count))
                };
                let is_hint =
                    |tail| ignores_tail && matches!(tail, TailKind::None | TailKind::Tail);
                a.calling_convention == b.calling_convention
                    && (a.tail == b.tail || is_hint(a.tail) && is_hint(b.tail))
                    && bundles(ours, a).eq(bundles(theirs, b))
                    && self.want(Goal::Types(a.function_type, b.function_type))
                    && self.same_attributes(a.attributes, b.attributes)
            }
            _ => a == b,
        }
    }

    fn same_attributes(&mut self, a: AttrList, b: AttrList) -> bool {
        let [ours, theirs] = [(self.contexts[0], a), (self.contexts[1], b)].map(|(cx, list)| {
            let list = cx.call_attrs(list);
            [list.function, list.result]
                .iter()
                .chain(&list.params)
                .map(|&set| cx.attrs(set).all())
                .collect::<Vec<_>>()
        });
        let mut same = |pair| match pair {
            (&Attr::Type(kind, a), &Attr::Type(other, b)) => {
                kind == other && self.want(Goal::Types(a, b))
            }
            (a, b) => a == b,
        };
        ours.len() == theirs.len()
            && ours
                .iter()
                .zip(theirs)
                .all(|(a, b)| a.len() == b.len() && a.iter().zip(b).all(&mut same))
    }

    /// Always true: the goal is decided later.
    fn want(&mut self, goal: Goal) -> bool {
        let is_evident = match goal {
            Goal::Types(a, b) => a == b && (a.table_index().is_none() || self.is_one_module()),
            Goal::Constants(a, b) => {
                a == b && (a.as_inline_int().is_some() || self.is_one_module())
            }
            Goal::Globals(a, b) => a == b && self.is_one_module(),
            Goal::Metadata(..) => false,
        };
        if !is_evident && self.assumed.insert(goal) {
            self.open.push(goal);
        }
        true
    }

    fn is_one_module(&self) -> bool {
        std::ptr::eq(self.contexts[0], self.contexts[1])
    }

    fn want_each<T: Copy>(&mut self, a: &[T], b: &[T], goal: fn(T, T) -> Goal) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| self.want(goal(a, b)))
    }

    fn discharge_goals(&mut self) -> bool {
        while let Some(goal) = self.open.pop() {
            let holds = match goal {
                Goal::Types(a, b) => self.types(a, b),
                Goal::Constants(a, b) => self.constants(a, b),
                Goal::Globals(a, b) => self.globals(a, b),
                Goal::Metadata(a, b) => self.metadata(a, b),
            };
            if !holds {
                return false;
            }
        }
        true
    }

    fn types(&mut self, a: Type, b: Type) -> bool {
        use TypeData::*;
        let [ours, theirs] = self.contexts;
        if let (Some(a), Some(b)) = (ours.struct_body(a), theirs.struct_body(b)) {
            return a.packed == b.packed && self.want_each(&a.fields, &b.fields, Goal::Types);
        }
        match (ours.type_data(a), theirs.type_data(b)) {
            (
                Some(&Vector { element, lanes, scalable }),
                Some(other @ &Vector { element: theirs, .. }),
            ) => {
                *other == Vector { element: theirs, lanes, scalable }
                    && self.want(Goal::Types(element, theirs))
            }
            (Some(&Array { element, len }), Some(&Array { element: theirs, len: other })) => {
                len == other && self.want(Goal::Types(element, theirs))
            }
            (Some(Function(a)), Some(Function(b))) => {
                a.variadic == b.variadic
                    && self.want(Goal::Types(a.result, b.result))
                    && self.want_each(&a.params, &b.params, Goal::Types)
            }
            (
                Some(Target { name, types, ints }),
                Some(Target { name: other, types: theirs, ints: numbers }),
            ) => (name, ints) == (other, numbers) && self.want_each(types, theirs, Goal::Types),
            (Some(Named { .. }), Some(Named { .. })) => {
                ours.struct_body(a).or(theirs.struct_body(b)).is_none()
            }
            _ => false,
        }
    }

    fn constants(&mut self, a: Value, b: Value) -> bool {
        use Constant::*;
        let [ours, theirs] = self.contexts;
        if let (Some(a), Some(b)) = (a.as_global(), b.as_global()) {
            if !self.looks_into_globals {
                return global_name(ours, a) == global_name(theirs, b);
            }
            let same_headers = match (ours.global(a).as_function(), theirs.global(b).as_function())
            {
                (Some(a), Some(b)) => {
                    a.calling_convention == b.calling_convention
                        && self.same_attributes(a.attributes, b.attributes)
                }
                _ => true,
            };
            return same_headers
                && global_name(ours, a) == global_name(theirs, b)
                && self.want(Goal::Globals(a, b));
        }
        let same_kind = match (ours.constant(a), theirs.constant(b)) {
            (Some(Splat(_)), Some(Splat(_)))
            | (Some(Aggregate(_)), Some(Aggregate(_)))
            | (Some(PtrAuth(_)), Some(PtrAuth(_))) => true,
            (Some(Expr(a)), Some(Expr(b))) => {
                (a.op, a.flags, &a.in_range) == (b.op, b.flags, &b.in_range)
                    && self.same_details(a.detail, b.detail, false)
            }
            (
                Some(a @ (Int(_) | Float(_) | Zero | Undef | Poison | Bytes(_) | InlineAsm(_))),
                Some(b),
            ) => a == b,
            (
                Some(BlockAddress { function, label }),
                Some(BlockAddress { function: b, label: at }),
            ) => label == at && global_name(ours, *function) == global_name(theirs, *b),
            (Some(&DsoLocalEquivalent(a)), Some(&DsoLocalEquivalent(b)))
            | (Some(&NoCfi(a)), Some(&NoCfi(b))) => self.want(Goal::Constants(a.into(), b.into())),
            _ => false,
        };
        same_kind
            && self.want(Goal::Types(ours.constant_type(a), theirs.constant_type(b)))
            && self.want_each(
                ours.constant_operands(a),
                theirs.constant_operands(b),
                Goal::Constants,
            )
    }

    fn globals(&mut self, a: GlobalId, b: GlobalId) -> bool {
        let [ours, theirs] = self.contexts;
        let (a, b) = (ours.global(a), theirs.global(b));
        if relied_difference(self.contexts, [a, b]).is_some() {
            return false;
        }
        match (&a.kind, &b.kind) {
            (GlobalKind::Variable(_), GlobalKind::Variable(_)) => {
                let (first, second) =
                    (ours.constant_initializer(a), theirs.constant_initializer(b));
                self.want(Goal::Types(a.value_type, b.value_type))
                    && self.want_each(first.as_slice(), second.as_slice(), Goal::Constants)
            }
            (&GlobalKind::Alias { aliasee: a }, &GlobalKind::Alias { aliasee: b }) => {
                self.want(Goal::Constants(a, b))
            }
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        }
    }

    fn metadata(&mut self, a: Metadata, b: Metadata) -> bool {
        let [ours, theirs] = self.contexts.map(|cx| &cx.metadata);
        match (ours.node(a), theirs.node(b)) {
            (MetadataNode::String(a), MetadataNode::String(b)) => a == b,
            (&MetadataNode::Constant(a), &MetadataNode::Constant(b)) => {
                self.want(Goal::Constants(a, b))
            }
            (MetadataNode::Tuple(first), MetadataNode::Tuple(second)) => {
                let is_one_to_one = !(ours.is_distinct(a) || theirs.is_distinct(b))
                    || *self.distinct[0].entry(a).or_insert(b) == b
                        && *self.distinct[1].entry(b).or_insert(a) == a;
                let mut same = |pair| match pair {
                    (&Some(a), &Some(b)) => self.want(Goal::Metadata(a, b)),
                    (a, b) => a == b,
                };
                is_one_to_one
                    && first.len() == second.len()
                    && first.iter().zip(second).all(&mut same)
            }
            // Debug information has no bearing on behaviour.
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_that_failed_fails_again() {
        let text = "@a = external global i8\n@b = external global i8\n";
        let module = theriac_text::parse("globals.ll", text.as_bytes()).unwrap();
        let [a, b] = [b"a", b"b"].map(|name| module.context.global_named(name).unwrap().into());
        let mut comparer = Comparer::new([&module.context; 2]);
        let answers = [(a, b), (a, b), (a, a)].map(|(x, y)| comparer.same_constants(x, y));
        assert_eq!(answers, [false, false, true]);
    }
}
