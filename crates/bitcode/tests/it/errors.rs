//! Each refusal names its cause, and the producer where that is known.

use crate::{LLVM_14, parsed, read, wrapped, written};
use std::io::ErrorKind;
use theriac_ir::{DebugKind, Field, FieldValue, MetadataNode, NamedMetadata};

/// Returns the start of a file, up to the end of a block that names this producer.
fn identified_as(producer: &str) -> Vec<u8> {
    // A block with the id 13 and ids of 3 bits holds one unabbreviated record with the code 1.
    let mut fields = vec![(3, 3), (1, 6), (producer.len() as u32, 6)];
    fields.extend(
        producer.bytes().map(u32::from).flat_map(|byte| [(byte & 31 | 32, 6), (byte >> 5, 6)]),
    );
    fields.push((0, 3));
    let bits =
        fields.into_iter().flat_map(|(value, width)| (0..width).map(move |bit| value >> bit & 1));
    let bits: Vec<u32> = bits.collect();
    let word = |bits: &[u32]| bits.iter().rev().fold(0, |word, bit| word << 1 | bit);
    let head = [0xdec0_4342, 1 | 13 << 2 | 3 << 10, bits.len().div_ceil(32) as u32];
    head.into_iter().chain(bits.chunks(32).map(word)).flat_map(u32::to_le_bytes).collect()
}

fn refusal(bytes: &[u8]) -> String {
    read(bytes).err().expect("the file is refused").to_string()
}

#[test]
fn other_releases_are_refused_with_advice() {
    assert_eq!(
        refusal(&identified_as("LLVM13.0.1")),
        "<stdin>: error: bitcode from before LLVM 14 is not supported: turn it into text with \
         llvm-dis (bitcode written by LLVM13.0.1)"
    );
    assert_eq!(
        refusal(&identified_as("LLVM23.0.0git")),
        "<stdin>: error: bitcode from after LLVM 22 is too new: turn it into text with that \
         release's llvm-dis (bitcode written by LLVM23.0.0git)"
    );
}

#[test]
fn a_cut_file_says_so() {
    assert_eq!(
        refusal(&LLVM_14[..LLVM_14.len() / 2]),
        "<stdin>: error: a block is longer than what holds it: the file is cut short or damaged \
         (at byte 32 of bitcode written by LLVM14.0.6)"
    );
    assert_eq!(
        refusal(b"BC\xc0\xde"),
        "<stdin>: error: the file has no module: it is cut short or damaged (bitcode that names no producer)"
    );
}

#[test]
fn a_cut_file_in_a_wrapper_names_its_producer_and_a_byte_of_the_file() {
    assert!(
        refusal(&wrapped(LLVM_14)[..LLVM_14.len() / 2])
            .ends_with("cut short or damaged (at byte 52 of bitcode written by LLVM14.0.6)")
    );
}

#[test]
fn a_count_that_text_cannot_have_is_refused() {
    let mut module = parsed("");
    let table = &mut module.context.metadata;
    let count = Field { index: 0, value: FieldValue::Int(-2_i64 as u64) };
    let operands = vec![table.intern(MetadataNode::Debug(DebugKind::Subrange, [count].into()))];
    table.named_mut().push(NamedMetadata { name: b"list"[..].into(), operands });
    assert!(refusal(&written(&module)).contains("the 'count' of a !DISubrange is less than -1"));
}

#[test]
fn a_second_module_is_not_dropped() {
    let one = written(&parsed("@g = global i8 0"));
    assert!(refusal(&[&one[..], &one[4..]].concat()).contains("the file has several modules"));
}

#[test]
fn an_ill_formed_module_is_refused() {
    let text = "define i8 @f() {\n  %a = add i8 %b, 1\n  %b = add i8 %a, 1\n  ret i8 %b\n}";
    let options = theriac_text::Options { verify: false, ..Default::default() };
    let module = theriac_text::parse_with("f.ll", text.as_bytes(), &options).unwrap().module;
    assert!(
        refusal(&written(&module))
            .contains("Instruction does not dominate all uses! (add %a in @f)")
    );
}

#[test]
fn what_bitcode_cannot_express_is_not_written() {
    let mut bytes = Vec::new();
    let error =
        theriac_bitcode::write(&parsed(r#"declare void @f() "a\00b""#), &mut bytes).unwrap_err();
    assert_eq!((error.kind(), bytes.len()), (ErrorKind::InvalidData, 0));
    assert_eq!(error.to_string(), "bitcode cannot express a NUL byte in a string attribute");
}
