//! The top level of a file: the wrapper, the producer, the module and the string table.

use crate::bitstream::{BLOCK_INFO, Block, BlockInfo, Cursor, Entry, MAGIC, Record};
use crate::codes::{STRING, block, identification};
use crate::error::{Read, fail, require};
use theriac_ir::limits;

const WRAPPER_MAGIC: &[u8; 4] = b"\xde\xc0\x17\x0b";
const OLDEST_RELEASE: u32 = 14;
const NEWEST_RELEASE: u32 = 22;
pub const TOO_OLD: &str =
    "bitcode from before LLVM 14 is not supported: turn it into text with llvm-dis";

/// Returns whether the bytes start like bitcode, bare or in its wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

#[derive(Clone, Copy)]
pub struct Container<'a> {
    /// The stream, without its wrapper.
    pub bytes: &'a [u8],
    pub module: Block,
    strings: &'a [u8],
}

impl<'a> Container<'a> {
    /// Finds the module. It sets `producer` as soon as that is known, for any later message.
    pub fn open(file: &'a [u8], producer: &mut Option<String>) -> Read<Container<'a>> {
        require!(
            file.len() <= limits::FILE_SIZE,
            "the file is larger than the limit of 2 GiB: split it with llvm-extract"
        );
        let bytes = stream(file);
        require!(bytes.starts_with(MAGIC), "the file has no bitstream: it is cut short or damaged");
        let mut operands = Vec::new();
        let whole = Block { id: u32::MAX, width: 2, start: 32, end: 8 * bytes.len() };
        let mut cursor = Cursor::new(bytes, BlockInfo::empty(), whole);
        let (mut module, mut strings) = (None, None);
        // Archives and object files pad their members.
        let is_padding = |bits: usize| {
            bits <= 64 || bytes[bytes.len() - bits / 8..].iter().all(|&byte| byte == 0)
        };
        while !is_padding(cursor.bits_left()) {
            let Entry::Block(found) = cursor.next(&mut operands)? else {
                fail!("the file has a record outside any block");
            };
            match found.id {
                block::IDENTIFICATION => identify(cursor.open(found), producer)?,
                block::MODULE => {
                    require!(
                        module.replace(found).is_none(),
                        "the file has several modules: split it with llvm-modextract"
                    );
                }
                block::STRING_TABLE => {
                    cursor.open(found).for_each_record(&mut operands, |code, _, blob| {
                        require!(code == STRING, "the string table has an unknown record");
                        strings = Some(blob);
                        Ok(())
                    })?;
                }
                BLOCK_INFO => fail!("this bitstream holds something other than LLVM IR"),
                // A symbol table only repeats what the module says.
                _ => {}
            }
        }
        match (module, strings) {
            (Some(module), Some(strings)) => Ok(Container { bytes, module, strings }),
            (None, _) => fail!("the file has no module: it is cut short or damaged"),
            (_, None) if producer.is_none() => fail!("{TOO_OLD}"),
            (_, None) => fail!("the file has no string table: it is cut short or damaged"),
        }
    }

    /// Takes an offset and a length in the string table.
    pub fn string(&self, record: &mut Record) -> Read<&'a [u8]> {
        let (offset, length) = (record.narrow::<usize>()?, record.narrow::<usize>()?);
        match self.strings.get(offset..).and_then(|rest| rest.get(..length)) {
            Some(text) => Ok(text),
            None => fail!("a name lies outside the string table"),
        }
    }
}

/// Returns the offset and the size of the stream, from the header that Apple's targets put before it.
fn wrapper(file: &[u8]) -> Option<[usize; 2]> {
    let &[_version, offset, size, ..] = file.strip_prefix(WRAPPER_MAGIC)?.as_chunks().0 else {
        return None;
    };
    Some([offset, size].map(|word| u32::from_le_bytes(word) as usize))
}

pub fn stream_start(file: &[u8]) -> usize {
    wrapper(file).map_or(0, |[offset, _]| offset)
}

/// Returns as much of the stream as the file has, so that a cut file still names its producer.
fn stream(file: &[u8]) -> &[u8] {
    let Some([offset, size]) = wrapper(file) else { return file };
    let rest = file.get(offset..).unwrap_or_default();
    rest.get(..size).unwrap_or(rest)
}

fn identify(cursor: Cursor, producer: &mut Option<String>) -> Read<()> {
    cursor.for_each_record(&mut Vec::new(), |code, record, _| {
        match code {
            identification::PRODUCER => *producer = Some(record.text().escape_ascii().to_string()),
            identification::EPOCH => {
                let epoch = record.take()?;
                require!(epoch == 0, "the file is too new: its epoch is {epoch}, and not 0");
            }
            _ => fail!("the identification block has an unknown record"),
        }
        Ok(())
    })?;
    let release = producer.as_ref().and_then(|name| name.strip_prefix("LLVM")?.split_once('.'));
    match release.and_then(|(major, _)| major.parse::<u32>().ok()) {
        Some(..OLDEST_RELEASE) => fail!("{TOO_OLD}"),
        Some(release) if release > NEWEST_RELEASE => fail!(
            "bitcode from after LLVM {NEWEST_RELEASE} is too new: \
             turn it into text with that release's llvm-dis"
        ),
        _ => Ok(()),
    }
}
