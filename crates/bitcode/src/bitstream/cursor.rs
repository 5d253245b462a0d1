//! Reads the entries of one block.

use super::{
    BitReader, CHAR6, DEFINE_ABBREVIATION, END_BLOCK, ENTER_SUBBLOCK, Encoding, FIRST_ABBREVIATION,
    Record, SET_BLOCK_ID, UNABBREVIATED,
};
use crate::error::{Read, fail, require};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Literal operands take no bits, so without a limit a short file could expand to very many.
const MAX_ABBREVIATION_OPERANDS: u64 = 256;

/// A block that lies wholly inside its parent. Its offsets are in bits.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub id: u32,
    /// The width of its abbreviation ids.
    pub width: u8,
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Entry {
    /// A record with this code. Its operands are in the buffer.
    Record(u32),
    /// A nested block, which the cursor has already passed.
    Block(Block),
    End,
}

struct Abbreviation {
    code: Encoding,
    scalars: Box<[Encoding]>,
    /// The encoding of an array's elements, or [`Encoding::Blob`].
    tail: Option<Encoding>,
}

/// The abbreviations that each kind of block starts with.
#[derive(Default)]
pub struct BlockInfo(FxHashMap<u32, Vec<Abbreviation>>);

pub struct Cursor<'a> {
    bits: BitReader<'a>,
    block: Block,
    info: &'a BlockInfo,
    inherited: &'a [Abbreviation],
    defined: Vec<Abbreviation>,
    /// Where the last entry starts.
    pub entry_at: usize,
    /// The blob of the last record that had one.
    pub blob: &'a [u8],
}

impl BlockInfo {
    pub fn empty() -> &'static BlockInfo {
        static EMPTY: BlockInfo = BlockInfo(FxHashMap::with_hasher(FxBuildHasher));
        &EMPTY
    }

    pub fn read(bytes: &[u8], block: Block) -> Read<BlockInfo> {
        let mut info = BlockInfo::default();
        let (mut cursor, mut operands) =
            (Cursor::new(bytes, BlockInfo::empty(), block), Vec::new());
        let mut described = None;
        loop {
            let entry = cursor.next(&mut operands)?;
            if !cursor.defined.is_empty() {
                let Some(id) = described else { fail!("an abbreviation belongs to no block") };
                info.0.entry(id).or_default().append(&mut cursor.defined);
            }
            match entry {
                Entry::Record(SET_BLOCK_ID) => described = Some(Record(&operands).narrow()?),
                Entry::End => return Ok(info),
                _ => {}
            }
        }
    }
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], info: &'a BlockInfo, block: Block) -> Cursor<'a> {
        Cursor {
            bits: BitReader { bytes, at: block.start },
            block,
            info,
            inherited: info.0.get(&block.id).map_or(&[], Vec::as_slice),
            defined: Vec::new(),
            entry_at: block.start,
            blob: &[],
        }
    }

    /// Returns a cursor for a nested block.
    pub fn open(&self, block: Block) -> Cursor<'a> {
        Cursor::new(self.bits.bytes, self.info, block)
    }

    pub fn bits_left(&self) -> usize {
        self.block.end.saturating_sub(self.bits.at)
    }

    /// Reads the next entry. The operands of a record replace the contents of `operands`.
    #[inline(always)]
    pub fn next(&mut self, operands: &mut Vec<u64>) -> Read<Entry> {
        self.entry(operands).map_err(|fault| fault.at(self.entry_at))
    }

    /// Gives each record to `visit`, which must take all its operands. Nested blocks are skipped.
    #[inline]
    pub fn for_each_record(
        mut self,
        operands: &mut Vec<u64>,
        mut visit: impl FnMut(u32, &mut Record, &'a [u8]) -> Read<()>,
    ) -> Read<()> {
        loop {
            match self.next(operands)? {
                Entry::Record(code) => {
                    let mut record = Record(operands);
                    visit(code, &mut record, std::mem::take(&mut self.blob))
                        .and_then(|()| record.finish())
                        .map_err(|fault| fault.at(self.entry_at))?;
                }
                Entry::Block(_) => {}
                Entry::End => return Ok(()),
            }
        }
    }

    fn entry(&mut self, operands: &mut Vec<u64>) -> Read<Entry> {
        operands.clear();
        loop {
            self.entry_at = self.bits.at;
            let code = match self.bits.fixed(self.block.width) {
                END_BLOCK => return self.end(),
                ENTER_SUBBLOCK => return self.nested_block().map(Entry::Block),
                DEFINE_ABBREVIATION => {
                    self.define_abbreviation()?;
                    continue;
                }
                UNABBREVIATED => self.unabbreviated(operands)?,
                id => self.abbreviated((id - FIRST_ABBREVIATION) as usize, operands)?,
            };
            require!(self.bits.at <= self.block.end, "a record runs past the end of its block");
            return Ok(Entry::Record(u32::try_from(code).unwrap_or(u32::MAX)));
        }
    }

    fn end(&mut self) -> Read<Entry> {
        self.bits.align();
        require!(self.bits.at == self.block.end, "a block does not end where its length says");
        Ok(Entry::End)
    }

    fn nested_block(&mut self) -> Read<Block> {
        let (id, width) = (self.bits.vbr(8)?, self.bits.vbr(4)?);
        self.bits.align();
        let length = self.bits.fixed(32) * 32;
        let start = self.bits.at;
        require!(
            start as u64 + length <= self.block.end as u64,
            "a block is longer than what holds it: the file is cut short or damaged"
        );
        require!((2..=32).contains(&width), "a block has abbreviation ids of {width} bits");
        self.bits.at += length as usize;
        let id = u32::try_from(id).unwrap_or(u32::MAX);
        Ok(Block { id, width: width as u8, start, end: self.bits.at })
    }

    #[inline(always)]
    fn unabbreviated(&mut self, operands: &mut Vec<u64>) -> Read<u64> {
        // A copy stays in registers.
        let mut bits = self.bits;
        let code = bits.vbr(6)?;
        for _ in 0..length(&mut bits, 6, self.block.end)? {
            operands.push(bits.vbr(6)?);
        }
        self.bits = bits;
        Ok(code)
    }

    #[inline(always)]
    fn abbreviated(&mut self, index: usize, operands: &mut Vec<u64>) -> Read<u64> {
        let defined = || self.defined.get(index - self.inherited.len());
        let Some(abbreviation) = self.inherited.get(index).or_else(defined) else {
            fail!("a record uses an abbreviation that is not defined");
        };
        let mut bits = self.bits;
        let code = scalar(&mut bits, abbreviation.code)?;
        for &encoding in &abbreviation.scalars {
            operands.push(scalar(&mut bits, encoding)?);
        }
        match abbreviation.tail {
            None => {}
            Some(Encoding::Blob) => {
                let count = length(&mut bits, 8, self.block.end)?;
                bits.align();
                self.blob = bits.bytes.get(bits.at / 8..bits.at / 8 + count).unwrap_or_default();
                bits.at += 8 * count;
                bits.align();
            }
            Some(element) => {
                let least_bits = match element {
                    Encoding::Fixed(width) | Encoding::Vbr(width) => width,
                    _ => 6,
                };
                for _ in 0..length(&mut bits, least_bits, self.block.end)? {
                    operands.push(scalar(&mut bits, element)?);
                }
            }
        }
        self.bits = bits;
        Ok(code)
    }

    #[cold]
    fn define_abbreviation(&mut self) -> Read<()> {
        let count = self.bits.vbr(5)?;
        require!(count <= MAX_ABBREVIATION_OPERANDS, "an abbreviation has {count} operands");
        let encodings = (0..count).map(|_| self.encoding()).collect::<Read<Vec<_>>>()?;
        let (scalars, tail) = match &encodings[..] {
            [scalars @ .., Encoding::Array, element] if is_scalar(element) => {
                (scalars, Some(*element))
            }
            [scalars @ .., Encoding::Blob] => (scalars, Some(Encoding::Blob)),
            scalars => (scalars, None),
        };
        let Some((&code, rest)) = scalars.split_first().filter(|_| scalars.iter().all(is_scalar))
        else {
            fail!("an abbreviation is malformed");
        };
        self.defined.push(Abbreviation { code, scalars: rest.into(), tail });
        Ok(())
    }

    fn encoding(&mut self) -> Read<Encoding> {
        if self.bits.fixed(1) == 1 {
            return self.bits.vbr(8).map(Encoding::Literal);
        }
        Ok(match self.bits.fixed(3) {
            kind @ (1 | 2) => match (kind, self.bits.vbr(5)?) {
                (_, 0) => Encoding::Literal(0),
                (1, width @ ..=32) => Encoding::Fixed(width as u8),
                (2, width @ 2..=32) => Encoding::Vbr(width as u8),
                (_, width) => fail!("an abbreviation has a field of {width} bits"),
            },
            3 => Encoding::Array,
            4 => Encoding::Char6,
            5 => Encoding::Blob,
            kind => fail!("an abbreviation has the unknown encoding {kind}"),
        })
    }
}

fn is_scalar(encoding: &Encoding) -> bool {
    !matches!(encoding, Encoding::Array | Encoding::Blob)
}

#[inline(always)]
fn scalar(bits: &mut BitReader, encoding: Encoding) -> Read<u64> {
    match encoding {
        Encoding::Literal(value) => Ok(value),
        Encoding::Fixed(width) => Ok(bits.fixed(width)),
        Encoding::Vbr(width) => bits.vbr(width),
        _ => Ok(CHAR6[bits.fixed(6) as usize].into()),
    }
}

/// Reads a count of elements, and checks that the block has room for them.
#[inline(always)]
fn length(bits: &mut BitReader, least_bits: u8, end: usize) -> Read<usize> {
    let count = bits.vbr(6)?;
    require!(
        count.saturating_mul(least_bits.into()) <= end.saturating_sub(bits.at) as u64,
        "a record runs past the end of its block"
    );
    Ok(count as usize)
}
