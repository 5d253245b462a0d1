//! A function body: its arenas, and the queries that need no [`Context`](crate::Context).
//!
//! Queries about an instruction take its [`Value`]. Those that describe its shape ([`op`],
//! [`operands`], [`block_of`]) accept any value, so that patterns match without a test first.
//!
//! [`op`]: Function::op
//! [`operands`]: Function::operands
//! [`block_of`]: Function::block_of

mod blocks;
mod compact;
mod fixpoint;
mod names;

pub use fixpoint::Fixpoint;

use crate::{Access, Attachment, Block, Detail, GlobalId, Metadata, MetadataKind, Type, Value};
use std::ops::Range;
use theriac_base::{Flags, FloatPredicate, IntPredicate, Op, prefetch};

/// The end of a list, or an absent index.
pub(crate) const NIL: u32 = u32::MAX;
/// How many cache lines of each arena to prefetch.
const MAX_PREFETCHED_LINES: usize = 1024;

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub op: Op,
    pub marks: u8,
    pub flags: Flags,
    pub ty: Type,
    pub first_operand: u32,
    pub operand_count: u32,
    pub first_use: u32,
    pub block: u32,
    pub detail: Detail,
}

const _: () = assert!(size_of::<Node>() == 32);

impl Node {
    /// The node was created or edited since the last [`Fixpoint`].
    pub const EDITED: u8 = 1;
    /// The node was [marked as verified](crate::Editor::mark_verified), and its form was not edited
    /// since.
    pub const VERIFIED: u8 = 2;
    /// Since the fixpoint, the node had an edit that may let it or a user be simplified.
    pub const RECOMPUTED: u8 = 4;
    /// The node was not edited since [`Function::note_examined`].
    pub const EXAMINED: u8 = 8;
    /// When the node was appended, each local that it uses trivially dominated it.
    pub const OPERANDS_DOMINATE: u8 = 16;
    pub const CHANGED: u8 = Node::EDITED | Node::RECOMPUTED;

    #[inline(always)]
    pub const fn new(op: Op, ty: Type, flags: Flags, detail: Detail, first_operand: u32) -> Node {
        let marks = Node::CHANGED;
        Node {
            op,
            marks,
            flags,
            ty,
            first_operand,
            operand_count: 0,
            first_use: NIL,
            block: NIL,
            detail,
        }
    }

    /// Returns the range of its operands in the arena.
    #[inline(always)]
    pub fn slots(&self) -> Range<usize> {
        self.first_operand as usize..self.first_operand as usize + self.operand_count as usize
    }
}

/// A node's links within its block. They are stored apart, so that a walk touches few cache lines.
#[derive(Clone, Copy)]
pub(crate) struct Neighbours {
    pub previous: u32,
    pub next: u32,
}

impl Neighbours {
    pub const NONE: Neighbours = Neighbours { previous: NIL, next: NIL };
}

/// The parts of a node that matching a pattern does not read.
#[derive(Clone, Copy)]
pub(crate) struct Side {
    /// A number that increases along a block, for comparing positions.
    pub order: u64,
    pub name: u32,
    pub debug_location: Option<Metadata>,
    pub attachments: u32,
    /// Debug records have a use list of their own, so that they never affect optimization.
    pub first_debug_use: u32,
}

impl Side {
    pub const UNPLACED: Side =
        Side { order: 0, name: NIL, debug_location: None, attachments: NIL, first_debug_use: NIL };
}

/// An operand slot's place in the use list of the value that it holds.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub user: u32,
    pub previous: u32,
    pub next: u32,
}

impl Link {
    pub const UNLINKED: Link = Link { user: NIL, previous: NIL, next: NIL };
}

#[derive(Clone, Copy)]
pub(crate) struct BlockData {
    pub first: u32,
    pub last: u32,
    pub previous: u32,
    pub next: u32,
    pub first_use: u32,
    pub name: u32,
    pub address: Option<Value>,
    pub placed: bool,
    /// Whether an instruction was inserted or removed since the last [`Fixpoint`].
    pub is_rearranged: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Use {
    pub user: Value,
    /// The index of the operand in the user.
    pub index: usize,
}

#[derive(Clone)]
pub struct Function {
    id: GlobalId,
    pub(crate) argument_count: u32,
    pub(crate) nodes: Vec<Node>,
    pub(crate) neighbours: Vec<Neighbours>,
    pub(crate) sides: Vec<Side>,
    pub(crate) operands: Vec<Value>,
    pub(crate) links: Vec<Link>,
    pub(crate) blocks: Vec<BlockData>,
    pub(crate) first_block: u32,
    pub(crate) last_block: u32,
    /// Immutable runs of attachments. Each follows a header whose `kind` field holds the run's
    /// length.
    pub(crate) attachments: Vec<Attachment>,
    pub(crate) names: names::Names,
    pub(crate) version: u64,
    pub(crate) cfg_version: u64,
}

impl Function {
    /// Creates a body with arguments and no blocks.
    pub fn new(id: GlobalId, params: &[Type]) -> Function {
        let mut function = Function {
            id,
            argument_count: params.len() as u32,
            nodes: Vec::new(),
            neighbours: Vec::new(),
            sides: Vec::new(),
            operands: Vec::new(),
            links: Vec::new(),
            blocks: Vec::new(),
            first_block: NIL,
            last_block: NIL,
            attachments: Vec::new(),
            names: names::Names::default(),
            version: 0,
            cfg_version: 0,
        };
        function.restart(id, params);
        function
    }

    /// Works like [`Function::new`], but reuses this body's memory.
    pub fn restart(&mut self, id: GlobalId, params: &[Type]) {
        (self.id, self.argument_count) = (id, params.len() as u32);
        self.nodes.clear();
        self.neighbours.clear();
        self.sides.clear();
        self.operands.clear();
        self.links.clear();
        self.blocks.clear();
        (self.first_block, self.last_block) = (NIL, NIL);
        self.attachments.clear();
        self.names.clear();
        (self.version, self.cfg_version) = (0, 0);
        for &ty in params {
            self.push_node(Op::Argument, ty, Flags::NONE, Detail::None);
        }
    }

    /// Makes room for this many more values, with their operands and blocks.
    pub fn reserve(&mut self, values: usize) {
        self.nodes.reserve_exact(values);
        self.neighbours.reserve_exact(values);
        self.sides.reserve_exact(values);
        self.operands.reserve_exact(2 * values);
        self.links.reserve_exact(2 * values);
        self.blocks.reserve_exact(values / 8 + 1);
    }

    #[inline]
    pub(crate) fn push_node(&mut self, op: Op, ty: Type, flags: Flags, detail: Detail) -> Value {
        let value = Value::local(self.nodes.len());
        self.nodes.push(Node::new(op, ty, flags, detail, self.operands.len() as u32));
        self.neighbours.push(Neighbours::NONE);
        self.sides.push(Side::UNPLACED);
        value
    }

    /// Prefetches the body, or the start of a large one. That is far faster than a cache miss at
    /// each link of a list.
    pub fn prefetch(&self) {
        fn start_of<T>(arena: &[T]) {
            arena
                .iter()
                .step_by(64 / size_of::<T>())
                .take(MAX_PREFETCHED_LINES)
                .for_each(|item| prefetch(item));
        }
        start_of(&self.blocks);
        start_of(&self.neighbours);
        start_of(&self.nodes);
        start_of(&self.operands);
        start_of(&self.links);
        start_of(&self.sides);
    }

    pub fn id(&self) -> GlobalId {
        self.id
    }

    /// Returns a number that changes with every edit.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// Returns a number that changes whenever a block or an edge does.
    pub fn cfg_version(&self) -> u64 {
        self.cfg_version
    }

    /// Returns one more than the largest [`Value::index`], erased values included.
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn arguments(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + use<> {
        (0..self.argument_count as usize).map(Value::local)
    }

    /// Returns the position of `value` among the arguments, if it is one.
    #[inline]
    pub fn argument_index(&self, value: Value) -> Option<usize> {
        (value.bits() < self.argument_count).then(|| value.index())
    }

    /// Returns the node of a local. Other values have tags that put them past the end of the table,
    /// and get an empty node without a branch.
    #[inline(always)]
    fn node(&self, value: Value) -> &Node {
        static NOT_LOCAL: Node =
            Node { marks: 0, ..Node::new(Op::NotLocal, Type::VOID, Flags::NONE, Detail::None, 0) };
        self.nodes.get(value.bits() as usize).unwrap_or(&NOT_LOCAL)
    }

    /// Returns the operation, which is [`Op::NotLocal`] for constants, globals, blocks and
    /// metadata.
    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.node(value).op
    }

    /// Returns the type of a local. For any value, use [`View::ty`](crate::View::ty).
    #[inline]
    pub fn local_type(&self, local: Value) -> Type {
        self.nodes[local.index()].ty
    }

    #[inline]
    pub fn flags(&self, value: Value) -> Flags {
        self.node(value).flags
    }

    #[inline]
    pub fn detail(&self, value: Value) -> Detail {
        self.node(value).detail
    }

    /// See [`Detail`] for their order.
    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        &self.operands[self.node(value).slots()]
    }

    #[inline]
    pub fn operand(&self, inst: Value, index: usize) -> Value {
        self.operands(inst)[index]
    }

    /// Returns the operands, if `value` is an `op` with `N` of them.
    #[inline]
    pub fn matches<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        if self.op(value) == op { self.operands(value).try_into().ok() } else { None }
    }

    /// Returns the block of an instruction or debug record, or `None` if `value` is in no block.
    #[inline]
    pub fn block_of(&self, value: Value) -> Option<Block> {
        Some(Block(self.node(value).block)).filter(|block| block.0 != NIL)
    }

    /// Returns whether `value` is in a block, and so is not an argument, a constant, or erased.
    #[inline]
    pub fn is_instruction(&self, value: Value) -> bool {
        self.block_of(value).is_some()
    }

    pub fn int_predicate(&self, value: Value) -> Option<IntPredicate> {
        if let Detail::IntCompare(predicate) = self.detail(value) { Some(predicate) } else { None }
    }

    pub fn float_predicate(&self, value: Value) -> Option<FloatPredicate> {
        if let Detail::FloatCompare(predicate) = self.detail(value) {
            Some(predicate)
        } else {
            None
        }
    }

    /// Returns how a `load`, `store`, `atomicrmw`, `cmpxchg` or `fence` accesses memory.
    #[inline]
    pub fn access(&self, value: Value) -> Option<Access> {
        if let Detail::Access(access) = self.detail(value) { Some(access) } else { None }
    }

    /// Returns the address of a `load`, `store`, `atomicrmw` or `cmpxchg`.
    #[inline]
    pub fn accessed_pointer(&self, inst: Value) -> Option<Value> {
        match self.op(inst) {
            Op::Load | Op::AtomicRmw | Op::CmpXchg => Some(self.operand(inst, 0)),
            Op::Store => Some(self.operand(inst, 1)),
            _ => None,
        }
    }

    /// Returns the callee of a `call`, `invoke` or `callbr`. Intrinsic operations have none.
    #[inline]
    pub fn callee(&self, inst: Value) -> Option<Value> {
        self.operands(inst).last().copied().filter(|_| self.op(inst).has_callee())
    }

    pub(crate) fn incoming_start(&self, phi: Value) -> usize {
        let node = &self.nodes[phi.index()];
        let Detail::Phi { capacity } = node.detail else { panic!("{phi:?} is not a phi") };
        (node.first_operand + capacity) as usize
    }

    /// Returns the block from which operand `index` of a phi comes.
    #[inline]
    pub fn incoming_block(&self, phi: Value, index: usize) -> Block {
        self.operands[self.incoming_start(phi) + index].as_block().expect("an incoming block")
    }

    /// Returns a phi's values with their blocks: one entry for each edge, so a block may repeat.
    pub fn incoming(&self, phi: Value) -> impl ExactSizeIterator<Item = (Value, Block)> + Clone {
        let blocks = &self.operands[self.incoming_start(phi)..];
        let pairs = self.operands(phi).iter().zip(blocks);
        pairs.map(|(&value, block)| (value, block.as_block().expect("an incoming block")))
    }

    pub fn incoming_value(&self, phi: Value, from: Block) -> Option<Value> {
        self.incoming(phi).find(|&(_, block)| block == from).map(|(value, _)| value)
    }

    /// Returns a switch's case values with their destinations. The default is operand 1.
    pub fn cases(
        &self,
        switch: Value,
    ) -> impl DoubleEndedIterator<Item = (Value, Block)> + ExactSizeIterator + Clone {
        let cases = self.operands(switch)[2..].chunks_exact(2);
        cases.map(|case| (case[0], case[1].as_block().expect("a case's destination")))
    }

    #[inline]
    pub(crate) fn first_use(&self, value: Value) -> u32 {
        match self.nodes.get(value.bits() as usize) {
            Some(node) => node.first_use,
            None => value.as_block().map_or(NIL, |block| self.blocks[block.index()].first_use),
        }
    }

    #[inline]
    fn use_slots(&self, first: u32) -> impl Iterator<Item = u32> + Clone {
        let present = |slot| (slot != NIL).then_some(slot);
        std::iter::successors(present(first), move |&slot| present(self.links[slot as usize].next))
    }

    #[inline]
    fn use_at(&self, slot: u32) -> Use {
        let user = self.links[slot as usize].user as usize;
        Use {
            user: Value::from_bits(user as u32),
            index: (slot - self.nodes[user].first_operand) as usize,
        }
    }

    /// Returns the uses of a local or a block, newest first. Constants and globals have no use
    /// lists.
    #[inline]
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> + Clone {
        self.use_slots(self.first_use(value)).map(|slot| self.use_at(slot))
    }

    /// Returns the block in which a use reads its value. A phi reads at the end of a predecessor.
    #[inline]
    pub fn reading_block(&self, Use { user, index }: Use) -> Option<Block> {
        if self.op(user) == Op::Phi {
            Some(self.incoming_block(user, index))
        } else {
            self.block_of(user)
        }
    }

    /// Returns the user of each use: an instruction that uses it twice comes twice.
    #[inline]
    pub fn users(&self, value: Value) -> impl Iterator<Item = Value> + Clone {
        let slots = self.use_slots(self.first_use(value));
        slots.map(|slot| Value::from_bits(self.links[slot as usize].user))
    }

    /// Returns the uses of a local by debug records, which [`Function::uses`] leaves out.
    pub fn debug_uses(&self, local: Value) -> impl Iterator<Item = Use> + Clone {
        self.use_slots(self.sides[local.index()].first_debug_use).map(|slot| self.use_at(slot))
    }

    /// Returns whether a local or a block has no uses. It means nothing for other values.
    #[inline]
    pub fn is_unused(&self, value: Value) -> bool {
        self.first_use(value) == NIL
    }

    /// Returns whether `value` has exactly one use. It is false for constants and globals.
    #[inline]
    pub fn has_one_use(&self, value: Value) -> bool {
        self.links.get(self.first_use(value) as usize).is_some_and(|link| link.next == NIL)
    }

    #[inline]
    pub fn debug_location(&self, inst: Value) -> Option<Metadata> {
        self.sides[inst.index()].debug_location
    }

    /// Returns the metadata on an instruction, sorted by kind and without `!dbg`. Other values have
    /// none.
    #[inline]
    pub fn attachments(&self, value: Value) -> &[Attachment] {
        let header =
            self.sides.get(value.bits() as usize).map_or(NIL, |side| side.attachments) as usize;
        match self.attachments.get(header) {
            Some(length) => &self.attachments[header + 1..][..length.kind.0 as usize],
            None => &[],
        }
    }

    #[inline]
    pub fn attachment(&self, value: Value, kind: MetadataKind) -> Option<Metadata> {
        self.attachments(value).iter().find(|found| found.kind == kind).map(|found| found.node)
    }
}
