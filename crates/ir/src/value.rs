//! Handles to values. Each is 32 bits, with its kind in the top bits.

use crate::{Metadata, Type};
use std::fmt;

/// Anything that can be an operand. Equal constants are equal values.
#[doc(alias = "Instruction")]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(u32);

/// A basic block of one function. Indices are dense, for side tables.
#[doc(alias = "BasicBlock")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub struct Block(pub(crate) u32);

/// A function, variable, alias or ifunc: an index into [`Context::globals`](crate::Context).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub struct GlobalId(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ValueKind {
    /// An argument, instruction or debug record of one function.
    Local,
    Block(Block),
    Global(GlobalId),
    /// See [`Context::constant`](crate::Context::constant).
    Constant,
    Metadata(Metadata),
}

/// What the handle of an interned constant says about it, because passes ask so often.
#[derive(Clone, Copy)]
pub(crate) enum Pooled {
    Other,
    Zero,
    Undef,
    Poison,
}

const INDEX_BITS: u32 = 28;
const INDEX_MASK: u32 = (1 << INDEX_BITS) - 1;
const BLOCK: u32 = 1;
const METADATA: u32 = 2;
const GLOBAL: u32 = 3;
/// The first of four tags for the table of constants; see [`Pooled`].
const POOLED: u32 = 4;
/// Tags from here on hold a small integer of one of [`INLINE_WIDTHS`] in the handle itself, so
/// that most constants need no table and no lock.
const INLINE: u32 = 8;
const INLINE_WIDTHS: [u32; 6] = [1, 8, 16, 32, 64, 128];

impl Value {
    pub const FALSE: Value = Value(INLINE << INDEX_BITS);
    pub const TRUE: Value = Value(INLINE << INDEX_BITS | INDEX_MASK);

    #[inline]
    fn tagged(tag: u32, index: u32) -> Value {
        assert!(index <= INDEX_MASK, "more than 2^28 values of one kind");
        Value(tag << INDEX_BITS | index)
    }

    #[inline]
    fn tag(self) -> u32 {
        self.0 >> INDEX_BITS
    }

    #[inline]
    fn index_if(self, tag: u32) -> Option<u32> {
        (self.tag() == tag).then_some(self.0 & INDEX_MASK)
    }

    /// Returns the local with this [index](Value::index).
    #[inline]
    pub fn local(index: usize) -> Value {
        Value::tagged(0, index as u32)
    }

    #[inline]
    pub(crate) fn pooled(index: u32, kind: Pooled) -> Value {
        Value::tagged(POOLED + kind as u32, index)
    }

    #[inline]
    pub(crate) fn is_pooled_as(self, kind: Pooled) -> bool {
        self.tag() == POOLED + kind as u32
    }

    #[inline]
    pub fn bool(value: bool) -> Value {
        if value { Value::TRUE } else { Value::FALSE }
    }

    /// Packs a small integer into a handle. `signed` must already be sign-extended from `width`.
    #[inline]
    pub(crate) fn inline_int(width: u32, signed: i64) -> Option<Value> {
        let class = width.trailing_zeros().saturating_sub(2);
        (*INLINE_WIDTHS.get(class as usize)? == width).then_some(())?;
        let limit = 1 << (INDEX_BITS - 1);
        let bits = (INLINE + class) << INDEX_BITS | signed as u32 & INDEX_MASK;
        (-limit..limit).contains(&signed).then_some(Value(bits))
    }

    /// Returns the type and signed value of an integer held in the handle. Larger ones give `None`.
    #[inline]
    pub fn as_inline_int(self) -> Option<(Type, i64)> {
        const TYPES: [Type; 6] = {
            let (mut types, mut class) = ([Type::VOID; 6], 0);
            while class < 6 {
                types[class] = Type::int(INLINE_WIDTHS[class]);
                class += 1;
            }
            types
        };
        let ty = *TYPES.get(self.tag().wrapping_sub(INLINE) as usize)?;
        let unused = 32 - INDEX_BITS;
        Some((ty, i64::from((self.0 << unused) as i32 >> unused)))
    }

    #[inline]
    pub fn kind(self) -> ValueKind {
        let index = self.0 & INDEX_MASK;
        match self.tag() {
            0 => ValueKind::Local,
            BLOCK => ValueKind::Block(Block(index)),
            METADATA => ValueKind::Metadata(Metadata::from_index(index)),
            GLOBAL => ValueKind::Global(GlobalId(index)),
            _ => ValueKind::Constant,
        }
    }

    #[inline]
    pub fn is_local(self) -> bool {
        self.tag() == 0
    }

    /// Returns whether this is a constant. As in LLVM, globals are constants.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.tag() >= GLOBAL
    }

    /// Returns a local's dense index, below
    /// [`Function::value_count`](crate::Function::value_count).
    #[inline]
    pub fn index(self) -> usize {
        debug_assert!(self.is_local(), "{self:?} is not a local");
        self.0 as usize
    }

    /// Returns the raw handle, for hashing and for orders that never reach the output.
    #[inline]
    pub fn bits(self) -> u32 {
        self.0
    }

    #[inline]
    pub fn from_bits(bits: u32) -> Value {
        Value(bits)
    }

    #[inline]
    pub fn as_block(self) -> Option<Block> {
        self.index_if(BLOCK).map(Block)
    }

    #[inline]
    pub fn as_global(self) -> Option<GlobalId> {
        self.index_if(GLOBAL).map(GlobalId)
    }

    #[inline]
    pub fn as_metadata(self) -> Option<Metadata> {
        self.index_if(METADATA).map(Metadata::from_index)
    }

    #[inline]
    pub(crate) fn as_pooled(self) -> Option<u32> {
        (POOLED..INLINE).contains(&self.tag()).then_some(self.0 & INDEX_MASK)
    }
}

impl Block {
    /// Returns a dense index below [`Function::block_count`](crate::Function::block_count).
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn from_index(index: usize) -> Block {
        assert!(index <= INDEX_MASK as usize, "more than 2^28 blocks");
        Block(index as u32)
    }
}

impl From<Block> for Value {
    #[inline]
    fn from(block: Block) -> Value {
        // `Block::from_index` has checked its range.
        Value(BLOCK << INDEX_BITS | block.0)
    }
}

impl From<GlobalId> for Value {
    #[inline]
    fn from(global: GlobalId) -> Value {
        Value::tagged(GLOBAL, global.0)
    }
}

impl From<Metadata> for Value {
    #[inline]
    fn from(metadata: Metadata) -> Value {
        Value::tagged(METADATA, metadata.index() as u32)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind(), self.as_inline_int()) {
            (_, Some((ty, value))) => write!(out, "{ty:?} {value}"),
            (ValueKind::Local, _) => write!(out, "Local({})", self.0),
            (ValueKind::Constant, _) => write!(out, "Constant({})", self.0 & INDEX_MASK),
            (kind, _) => kind.fmt(out),
        }
    }
}
