//! What is written is read back as the same module, however the work is divided.

use crate::{LLVM_14, MODULES, parsed, read, streamed, wrapped, written};
use std::fmt::Write;
use theriac_text::to_string;

/// Returns the lines without the lists of predecessors, whose order is that of the uses.
fn lines(text: &str) -> Vec<&str> {
    text.lines().map(|line| line.split("; preds").next().unwrap().trim_end()).collect()
}

#[test]
fn modules_are_read_back_unchanged() {
    for text in MODULES {
        // Bitcode gains this part of the layout as it is read.
        let module = parsed(&text.replace("-i64:64-n32:64", "-i64:64-i128:128-n32:64"));
        let again = read(&written(&module)).unwrap_or_else(|error| panic!("{error}"));
        let (before, after) = (to_string(&module), to_string(&again));
        for (before, after) in lines(&before).into_iter().zip(lines(&after)) {
            assert_eq!(before, after);
        }
        assert_eq!(lines(&before).len(), lines(&after).len());
    }
}

/// The expected text is what LLVM 22's `opt -S` prints for the file.
#[test]
fn bitcode_of_llvm_14_is_upgraded() {
    assert_eq!(
        lines(&to_string(&read(LLVM_14).unwrap())),
        lines(include_str!("../modules/llvm14.out"))
    );
}

#[test]
fn the_wrapper_and_padding_are_skipped() {
    let bare = written(&parsed(MODULES[1]));
    let expected = to_string(&read(&bare).unwrap());
    for file in [[&wrapped(&bare)[..], b"not bitcode"].concat(), [&bare[..], &[0; 40]].concat()] {
        assert_eq!(to_string(&read(&file).unwrap()), expected);
    }
}

#[test]
fn required_fields_are_printed_even_when_empty() {
    for node in [
        r#"!DIModule(scope: null, name: "")"#,
        r#"!DIMacro(type: DW_MACINFO_define, name: "")"#,
        r#"!DILabel(scope: !0, name: "", file: null, line: 0)"#,
    ] {
        let module = parsed(&format!("!list = !{{!0}}\n!0 = distinct {node}"));
        let text = to_string(&read(&written(&module)).unwrap());
        assert!(text.contains(node), "{text}");
    }
}

#[test]
fn an_address_in_another_body_names_its_block() {
    let text = "define ptr @a() {\n  ret ptr blockaddress(@b, %far)\n}\n\n\
                define void @b() {\n  br label %far\nfar:\n  ret void\n}\n";
    let bytes = written(&parsed(text));
    assert!(to_string(&read(&bytes).unwrap()).contains("ret ptr blockaddress(@b, %far)"));
    assert_eq!(streamed(&bytes), None);
}

#[test]
fn the_bytes_depend_neither_on_threads_nor_on_batches() {
    let mut text = String::new();
    for index in 0..300 {
        let ty = format!("i{}", 33 + index % 50);
        writeln!(
            text,
            "define {ty} @f{index}({ty} %v0) \"n\"=\"{}\" !own !{{i32 {index}}} {{",
            index % 9
        )
        .unwrap();
        for step in 0..index % 90 {
            let (next, constant) = (step + 1, index * step);
            writeln!(text, "  %v{next} = call {ty} @llvm.umin.{ty}({ty} %v{step}, {ty} {constant}), !k{step} !{{!\"{index}\"}}").unwrap();
        }
        writeln!(text, "  ret {ty} %v0\n}}").unwrap();
    }
    let bytes = written(&parsed(&text));
    let whole = written(&read(&bytes).unwrap());
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| written(&read(&bytes).unwrap())) == whole);
        assert!(pool.install(|| streamed(&bytes)).expect("it can be streamed") == whole);
    }
}
