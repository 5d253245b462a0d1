//! Writes blocks and records.

use super::{
    BLOCK_INFO, BitWriter, DEFINE_ABBREVIATION, END_BLOCK, ENTER_SUBBLOCK, Encoding,
    FIRST_ABBREVIATION, SET_BLOCK_ID, UNABBREVIATED,
};

/// A record's code, and the encodings of its operands.
pub type Abbreviation = (u32, &'static [Encoding]);

/// A kind of block, with the abbreviations that [`StreamWriter::block_info`] defines for it.
#[derive(Clone, Copy)]
pub struct BlockFormat {
    pub id: u32,
    /// The width of its abbreviation ids.
    pub width: u8,
    pub abbreviations: &'static [Abbreviation],
}

impl BlockFormat {
    /// Describes a block that has no abbreviations but the one for a blob.
    pub const fn plain(id: u32) -> BlockFormat {
        BlockFormat { id, width: 3, abbreviations: &[] }
    }
}

pub struct StreamWriter {
    pub bits: BitWriter,
    format: BlockFormat,
    /// The enclosing blocks, each with the first word of the block that is open inside it.
    outer: Vec<(BlockFormat, usize)>,
}

impl StreamWriter {
    /// Starts a file.
    pub fn new() -> StreamWriter {
        StreamWriter::inside(BlockFormat { id: u32::MAX, width: 2, abbreviations: &[] })
    }

    /// Starts a piece of a block, to be appended to the writer that has opened that block.
    pub fn inside(format: BlockFormat) -> StreamWriter {
        StreamWriter { bits: BitWriter::default(), format, outer: Vec::new() }
    }

    pub fn is_in(&self, format: BlockFormat) -> bool {
        self.format.id == format.id
    }

    pub fn enter(&mut self, format: BlockFormat) {
        self.bits.fixed(ENTER_SUBBLOCK, self.format.width);
        self.bits.vbr(format.id.into(), 8);
        self.bits.vbr(format.width.into(), 4);
        self.bits.align();
        self.bits.fixed(0, 32);
        self.outer.push((std::mem::replace(&mut self.format, format), self.bits.word_count()));
    }

    pub fn exit(&mut self) {
        self.bits.fixed(END_BLOCK, self.format.width);
        self.bits.align();
        let (format, start) = self.outer.pop().expect("a block is open");
        self.bits.set_word(start - 1, (self.bits.word_count() - start) as u32);
        self.format = format;
    }

    pub fn block(&mut self, format: BlockFormat, contents: impl FnOnce(&mut StreamWriter)) {
        self.enter(format);
        contents(self);
        self.exit();
    }

    /// Defines the abbreviations of these kinds of block.
    pub fn block_info(&mut self, formats: &[BlockFormat]) {
        self.block(BlockFormat::plain(BLOCK_INFO), |out| {
            for format in formats {
                out.record(SET_BLOCK_ID, &[format.id.into()]);
                format.abbreviations.iter().for_each(|&(code, fields)| out.define(code, fields));
            }
        });
    }

    /// Writes a record, with the first abbreviation that it fits.
    #[inline]
    pub fn record(&mut self, code: u32, operands: &[u64]) {
        let mut abbreviations = (FIRST_ABBREVIATION..).zip(self.format.abbreviations);
        let found = abbreviations.find(|(_, known)| known.0 == code && fits(known.1, operands));
        let Some((id, &(_, encodings))) = found else {
            self.bits.fixed(UNABBREVIATED, self.format.width);
            self.bits.vbr(code.into(), 6);
            return self.array(Encoding::Vbr(6), operands);
        };
        self.bits.fixed(id, self.format.width);
        let (scalars, element) = split_array(encodings);
        scalars.iter().zip(operands).for_each(|(&encoding, &value)| self.scalar(encoding, value));
        if let Some(element) = element {
            self.array(element, &operands[scalars.len()..]);
        }
    }

    pub fn text(&mut self, code: u32, text: &[u8]) {
        self.record(code, &text.iter().map(|&byte| byte.into()).collect::<Vec<_>>());
    }

    /// Writes a record that ends in a blob. It defines its own abbreviation, so a block can have
    /// only one such record.
    pub fn blob(&mut self, code: u32, operands: &[u64], blob: &[u8]) {
        let mut encodings = vec![Encoding::Vbr(6); operands.len()];
        encodings.push(Encoding::Blob);
        self.define(code, &encodings);
        let id = FIRST_ABBREVIATION + self.format.abbreviations.len() as u64;
        self.bits.fixed(id, self.format.width);
        operands.iter().for_each(|&value| self.bits.vbr(value, 6));
        self.bits.vbr(blob.len() as u64, 6);
        self.bits.aligned_bytes(blob);
    }

    #[inline(always)]
    fn scalar(&mut self, encoding: Encoding, value: u64) {
        match encoding {
            Encoding::Fixed(width) => self.bits.fixed(value, width),
            Encoding::Vbr(width) => self.bits.vbr(value, width),
            _ => {}
        }
    }

    #[inline(always)]
    fn array(&mut self, element: Encoding, values: &[u64]) {
        self.bits.vbr(values.len() as u64, 6);
        values.iter().for_each(|&value| self.scalar(element, value));
    }

    fn define(&mut self, code: u32, encodings: &[Encoding]) {
        self.bits.fixed(DEFINE_ABBREVIATION, self.format.width);
        self.bits.vbr(encodings.len() as u64 + 1, 5);
        for encoding in [Encoding::Literal(code.into())].iter().chain(encodings) {
            let (kind, width) = match *encoding {
                Encoding::Literal(value) => {
                    self.bits.fixed(1, 1);
                    self.bits.vbr(value, 8);
                    continue;
                }
                Encoding::Fixed(width) => (1, Some(width)),
                Encoding::Vbr(width) => (2, Some(width)),
                Encoding::Array => (3, None),
                Encoding::Char6 => (4, None),
                Encoding::Blob => (5, None),
            };
            self.bits.fixed(kind << 1, 4);
            width.inspect(|&width| self.bits.vbr(width.into(), 5));
        }
    }
}

#[inline(always)]
fn split_array(encodings: &[Encoding]) -> (&[Encoding], Option<Encoding>) {
    match encodings {
        [scalars @ .., Encoding::Array, element] => (scalars, Some(*element)),
        scalars => (scalars, None),
    }
}

#[inline(always)]
fn fits(encodings: &[Encoding], operands: &[u64]) -> bool {
    let holds = |encoding: Encoding, value: u64| match encoding {
        Encoding::Literal(only) => value == only,
        Encoding::Fixed(width) => value >> width == 0,
        other => matches!(other, Encoding::Vbr(_)),
    };
    let (scalars, element) = split_array(encodings);
    operands.split_at_checked(scalars.len()).is_some_and(|(first, rest)| {
        scalars.iter().zip(first).all(|(&encoding, &value)| holds(encoding, value))
            && rest.iter().all(|&value| element.is_some_and(|element| holds(element, value)))
    })
}
