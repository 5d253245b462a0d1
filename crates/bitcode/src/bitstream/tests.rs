use super::Encoding::{Array, Fixed, Literal, Vbr};
use super::*;
use crate::error::Read;

const FORMAT: BlockFormat = BlockFormat {
    id: 9,
    width: 4,
    abbreviations: &[(1, &[Fixed(3), Literal(7)]), (2, &[Vbr(4), Array, Fixed(8)])],
};

/// The code, the operands and the blob of a record.
type Contents = (u32, Vec<u64>, Vec<u8>);

/// Reads a stream of a block of abbreviations and a block of records.
fn records_in(bytes: &[u8]) -> Read<Vec<Contents>> {
    let (mut operands, mut found) = (Vec::new(), Vec::new());
    let file = Block { id: u32::MAX, width: 2, start: 0, end: 8 * bytes.len() };
    let mut cursor = Cursor::new(bytes, BlockInfo::empty(), file);
    let (Entry::Block(info), Entry::Block(block)) =
        (cursor.next(&mut operands)?, cursor.next(&mut operands)?)
    else {
        panic!("the stream has two blocks");
    };
    let info = BlockInfo::read(bytes, info)?;
    Cursor::new(bytes, &info, block).for_each_record(&mut operands, |code, record, blob| {
        found.push((code, record.rest().to_vec(), blob.to_vec()));
        Ok(())
    })?;
    Ok(found)
}

fn stream(contents: impl FnOnce(&mut StreamWriter)) -> Vec<u8> {
    let mut out = StreamWriter::new();
    out.block_info(&[FORMAT]);
    out.block(FORMAT, contents);
    out.bits.into_bytes()
}

#[test]
fn records_are_read_back_whether_or_not_they_fit_an_abbreviation() {
    let records: [(u32, &[u64]); 8] = [
        (1, &[5, 7]),
        (1, &[8, 7]),
        (1, &[5, 6]),
        (1, &[5, 7, 0]),
        (2, &[u64::MAX, 0, 255]),
        (2, &[1, 256]),
        (2, &[]),
        (70, &[1 << 63]),
    ];
    let bytes = stream(|out| {
        records.iter().for_each(|(code, operands)| out.record(*code, operands));
        out.blob(3, &[99], b"blob!");
    });
    let mut expected: Vec<_> =
        records.iter().map(|(code, operands)| (*code, operands.to_vec(), Vec::new())).collect();
    expected.push((3, vec![99], b"blob!".to_vec()));
    assert_eq!(records_in(&bytes).unwrap(), expected);
}

#[test]
fn a_count_beyond_the_block_is_refused() {
    let bytes = stream(|out| {
        out.bits.fixed(UNABBREVIATED, FORMAT.width);
        out.bits.vbr(1, 6);
        out.bits.vbr(1 << 40, 6);
    });
    let error = records_in(&bytes).unwrap_err().into_error("f.bc", 0, None);
    assert_eq!(error.cause, "a record runs past the end of its block");
}

#[test]
fn signs_rotate_as_in_llvm() {
    for (value, rotated) in [(0, 0), (1, 2), (-1, 3), (i64::MAX, u64::MAX - 1), (i64::MIN, 1)] {
        assert_eq!((rotate_sign(value), unrotate_sign(rotated)), (rotated, value));
    }
}
