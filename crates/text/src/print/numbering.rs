//! The numbers that a module's text gives to attribute groups, metadata, types and globals.
//!
//! Functions are scanned in parallel for what they mention; the lists are then numbered in order.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_ir::{
    Attachment, AttrList, AttrSet, CallSiteId, Context, DebugKind, Detail, Function, GlobalId,
    GlobalKind, Metadata, MetadataKind, MetadataNode, Module, Type, Value, View, parallel,
};

use super::function::with_unique_names;
use super::locals::Locals;
use super::type_order::{TypeMention, TypeMentions, TypeOrder};

/// A run of functions with this many values is worth scanning on a thread of its own.
const VALUES_PER_TASK: usize = 8192;

#[derive(Clone, Default)]
pub struct Numbering {
    /// The identified structs in use, as they are printed.
    pub structs: Vec<Type>,
    pub type_numbers: FxHashMap<Type, u32>,
    pub global_numbers: FxHashMap<GlobalId, u32>,
    pub groups: Vec<AttrSet>,
    /// The number of each attribute group, by [`AttrSet::index`].
    pub group_numbers: FxHashMap<usize, u32>,
    pub nodes: Vec<Metadata>,
    /// One more than each node's number, or 0 for a node without one.
    node_numbers: Vec<u32>,
    /// The label behind each `blockaddress`. `None` where the other bodies are not at hand.
    pub block_labels: Option<FxHashMap<Value, Vec<u8>>>,
    /// Whether only the globals are numbered, and other numbers are printed as placeholders.
    pub is_for_batches: bool,
}

/// What a run of functions mentions, in order.
#[derive(Default)]
pub struct Mentions {
    groups: Vec<AttrSet>,
    nodes: Vec<Metadata>,
    types: Vec<TypeMention>,
    block_labels: Vec<(Value, Vec<u8>)>,
}

/// Collects what functions mention, leaving out most repeats. It must be given the functions in
/// order.
pub struct MentionCollector {
    mentions: Mentions,
    seen_calls: FxHashSet<CallSiteId>,
    types: Option<TypeMentions>,
}

impl MentionCollector {
    pub fn new(cx: &Context) -> MentionCollector {
        let types = cx.has_identified_structs().then(TypeMentions::default);
        MentionCollector { mentions: Mentions::default(), seen_calls: FxHashSet::default(), types }
    }

    pub fn function(&mut self, cx: &Context, id: GlobalId, body: Option<&Function>) {
        self.mentions.attachments(cx, &cx.global(id).attachments);
        self.types.iter_mut().for_each(|types| types.global(cx, id));
        if let Some(body) = body {
            self.mentions.body(View::new(cx, body), &mut self.seen_calls, self.types.as_mut());
        }
    }

    /// Takes what has been collected since the last call.
    pub fn take(&mut self) -> Mentions {
        let types = self.types.as_mut().map(TypeMentions::take).unwrap_or_default();
        Mentions { types, ..std::mem::take(&mut self.mentions) }
    }
}

/// Returns the functions of a module as they are printed, each with its body if it has one.
pub fn functions(module: &Module) -> Vec<(GlobalId, Option<&Function>)> {
    let cx = &module.context;
    let mut bodies = module.functions.iter().peekable();
    let all = cx.global_ids().map(|id| (id, bodies.next_if(|body| body.id() == id)));
    all.filter(|&(id, _)| cx.global(id).as_function().is_some()).collect()
}

/// Returns the variables, the aliases and the ifuncs.
pub fn data_globals(cx: &Context) -> [Vec<GlobalId>; 3] {
    let mut lists = [Vec::new(), Vec::new(), Vec::new()];
    for id in cx.global_ids() {
        match cx.global(id).kind {
            GlobalKind::Variable(_) => lists[0].push(id),
            GlobalKind::Alias { .. } => lists[1].push(id),
            GlobalKind::IFunc { .. } => lists[2].push(id),
            GlobalKind::Function(_) | GlobalKind::Removed => {}
        }
    }
    lists
}

pub fn global_numbers(cx: &Context) -> FxHashMap<GlobalId, u32> {
    if cx.globals.iter().all(|global| !global.name.is_empty()) {
        return FxHashMap::default();
    }
    let functions = cx.global_ids().filter(|&id| cx.global(id).as_function().is_some());
    let all = data_globals(cx).into_iter().flatten().chain(functions);
    all.filter(|&id| cx.global(id).name.is_empty()).zip(0..).collect()
}

/// Visits attachments in the order in which they are printed. They are stored sorted by kind, so
/// only custom kinds can be out of order.
#[inline(always)]
pub fn for_each_in_print_order(
    cx: &Context,
    attachments: &[Attachment],
    visit: impl FnMut(&Attachment),
) {
    match attachments {
        [.., before_last, _] if before_last.kind.0 as usize >= MetadataKind::FIXED_NAMES.len() => {
            in_print_order(cx, attachments).iter().for_each(visit);
        }
        _ => attachments.iter().for_each(visit),
    }
}

#[cold]
fn in_print_order(cx: &Context, attachments: &[Attachment]) -> Vec<Attachment> {
    let mut sorted = attachments.to_vec();
    sorted.sort_by_key(|attachment| cx.metadata.kind_order(attachment.kind));
    sorted
}

impl Mentions {
    #[inline(always)]
    fn attachments(&mut self, cx: &Context, attachments: &[Attachment]) {
        for_each_in_print_order(cx, attachments, |attachment| self.nodes.push(attachment.node));
    }

    fn body(
        &mut self,
        f: View<'_>,
        seen_calls: &mut FxHashSet<CallSiteId>,
        mut types: Option<&mut TypeMentions>,
    ) {
        let mut has_addresses = false;
        for block in f.blocks() {
            has_addresses |= f.block_address(block).is_some();
            for node in f.nodes(block) {
                self.node(f, node, seen_calls, types.as_deref_mut());
            }
        }
        if has_addresses {
            self.labels(&with_unique_names(f.function));
        }
    }

    #[inline(always)]
    fn node(
        &mut self,
        f: View<'_>,
        node: Value,
        seen_calls: &mut FxHashSet<CallSiteId>,
        types: Option<&mut TypeMentions>,
    ) {
        let operands = f.operands(node);
        let is_shared =
            |value: &Value| value.as_metadata().is_some() || f.cx.constant_index(*value).is_some();
        let shared = if operands.iter().any(is_shared) { operands } else { &[] };
        if !shared.is_empty() {
            // A record's locations are written before what they describe.
            let first = if f.op(node).is_record() { f.first_record_location(node) } else { 0 };
            let in_order = shared[first..].iter().chain(&shared[..first]);
            self.nodes.extend(in_order.filter_map(|value| value.as_metadata()));
        }
        let mut new_attributes = AttrList::EMPTY;
        if let Detail::Call(site) = f.detail(node)
            && !seen_calls.contains(&site)
        {
            seen_calls.insert(site);
            new_attributes = f.cx.call_site(site).attributes;
            self.groups.push(f.cx.call_attrs(new_attributes).function);
        }
        if let Some(location) = f.debug_location(node) {
            self.nodes.push(location);
        }
        self.attachments(f.cx, f.attachments(node));
        if let Some(types) = types {
            types.node(f, node, shared, new_attributes);
        }
    }

    fn labels(&mut self, f: &Function) {
        let mut locals = Locals::default();
        locals.number(f);
        for block in f.blocks() {
            if let Some(address) = f.block_address(block) {
                let mut label = Vec::new();
                locals.push(&mut label, f, block.into());
                self.block_labels.push((address, label));
            }
        }
    }
}

impl Numbering {
    /// Numbers a whole module. `scanned` covers the functions that come before `functions`.
    pub fn of_module(
        cx: &Context,
        data: &[Vec<GlobalId>; 3],
        mut scanned: Vec<Mentions>,
        functions: &[(GlobalId, Option<&Function>)],
    ) -> Numbering {
        let size = |index: usize| functions[index].1.map_or(1, Function::value_count);
        let runs = parallel::runs(functions.len(), VALUES_PER_TASK, size);
        scanned.extend(parallel::map_tasks(
            runs.len(),
            || MentionCollector::new(cx),
            |collector, task| {
                for &(id, body) in &functions[runs[task].clone()] {
                    body.inspect(|body| body.prefetch());
                    collector.function(cx, id, body);
                }
                collector.take()
            },
        ));

        let mut types = TypeOrder::new(cx);
        let mut numbering = Numbering::of_globals(cx, data);
        scanned.iter().for_each(|mentions| numbering.add(cx, mentions));
        if let Some(types) = &mut types {
            let mut collector = TypeMentions::default();
            data.iter().flatten().for_each(|&id| collector.global(cx, id));
            types.add(&collector.take());
            scanned.iter().for_each(|mentions| types.add(&mentions.types));
            types.add_metadata(
                cx.metadata
                    .named()
                    .iter()
                    .flat_map(|named| &named.operands)
                    .chain(&numbering.nodes),
            );
        }
        (numbering.structs, numbering.type_numbers) =
            types.map(TypeOrder::finish).unwrap_or_default();
        numbering.global_numbers = global_numbers(cx);
        numbering.block_labels =
            Some(scanned.into_iter().flat_map(|mentions| mentions.block_labels).collect());
        numbering
    }

    pub fn for_batches(cx: &Context) -> Numbering {
        Numbering {
            global_numbers: global_numbers(cx),
            is_for_batches: true,
            ..Numbering::default()
        }
    }

    /// Numbers everything that comes before the function bodies.
    pub fn of_globals(cx: &Context, data: &[Vec<GlobalId>; 3]) -> Numbering {
        let mut first = Mentions::default();
        for &id in data.iter().flatten() {
            first.attachments(cx, &cx.global(id).attachments);
            first.groups.extend(cx.global(id).as_variable().map(|variable| variable.attributes));
        }
        first.nodes.extend(cx.metadata.named().iter().flat_map(|named| &named.operands));
        let functions = cx.global_ids().filter(|&id| cx.global(id).as_function().is_some());
        first.groups.extend(functions.map(|id| own_group(cx, id)));
        let mut numbering = Numbering::default();
        numbering.add(cx, &first);
        numbering
    }

    pub fn of_function(f: View<'_>) -> Numbering {
        Numbering::default().with_function(f)
    }

    pub fn with_function(mut self, f: View<'_>) -> Numbering {
        let mut mentions =
            Mentions { groups: vec![own_group(f.cx, f.id())], ..Mentions::default() };
        mentions.attachments(f.cx, &f.global().attachments);
        mentions.body(f, &mut FxHashSet::default(), None);
        self.add(f.cx, &mentions);
        self
    }

    pub fn of_node(cx: &Context, node: Metadata) -> Numbering {
        let mut numbering = Numbering::default();
        numbering.add(cx, &Mentions { nodes: vec![node], ..Mentions::default() });
        numbering
    }

    #[inline]
    pub fn node_number(&self, metadata: Metadata) -> Option<u32> {
        self.node_numbers.get(metadata.index())?.checked_sub(1)
    }

    fn add(&mut self, cx: &Context, mentions: &Mentions) {
        for &set in mentions.groups.iter().filter(|&&set| set != AttrSet::EMPTY) {
            self.group_numbers.entry(set.index()).or_insert_with(|| {
                self.groups.push(set);
                self.groups.len() as u32 - 1
            });
        }
        if self.node_numbers.is_empty() && !mentions.nodes.is_empty() {
            self.node_numbers = vec![0; cx.metadata.count()];
        }
        let mut pending = Vec::new();
        for &root in &mentions.nodes {
            pending.push(root);
            while let Some(metadata) = pending.pop() {
                self.add_node(cx, metadata, &mut pending);
            }
        }
    }

    /// Numbers a node before its operands, which it leaves on the stack with the first on top.
    #[inline]
    fn add_node(&mut self, cx: &Context, metadata: Metadata, pending: &mut Vec<Metadata>) {
        if self.node_numbers[metadata.index()] != 0 {
            return;
        }
        let node = cx.metadata.node(metadata);
        let holder = match node {
            MetadataNode::String(_) | MetadataNode::Constant(_) | MetadataNode::Expression(_) => {
                return;
            }
            MetadataNode::Debug(DebugKind::Generic, _) => cx
                .metadata
                .node_field(metadata, "operands")
                .map_or(node, |list| cx.metadata.node(list)),
            _ => node,
        };
        self.nodes.push(metadata);
        self.node_numbers[metadata.index()] = self.nodes.len() as u32;
        let start = pending.len();
        holder.for_each_operand(|operand| {
            if self.node_numbers[operand.index()] == 0 {
                pending.push(operand);
            }
        });
        pending[start..].reverse();
    }
}

fn own_group(cx: &Context, function: GlobalId) -> AttrSet {
    let header = cx.global(function).as_function().expect("a function");
    cx.call_attrs(header.attributes).function
}
