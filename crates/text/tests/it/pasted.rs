//! Files as people save and paste them.

use expect_test::expect;
use theriac_text::Options;

use crate::{CANONICAL, reprint};

#[test]
fn every_encoding_gives_the_clean_result() {
    let clean = CANONICAL[1];
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let variants: [Vec<u8>; 6] = [
        windows.clone().into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        clean.replace("  ", "\u{a0}\u{a0}").replace(" = ", "\u{202f}=\u{a0}").into(),
        format!("Here's the \"IR:\n\n```llvm\n{clean}```\nIt fails. Why?").into(),
        [b"; caf\xe9\n", clean.trim_end().as_bytes()].concat(),
        clean.replace('\n', "\r").into(),
    ];
    for variant in variants {
        assert_eq!(reprint(variant), clean);
    }
}

#[test]
fn utf16_without_a_byte_order_mark_is_refused_with_its_cause() {
    for text in [CANONICAL[1], "@g = global i8 0\n", "; comment\n@g = global i8 0"] {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let message = reprint(text.encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>());
            assert!(message.contains("UTF-16 without a byte-order mark"), "{message}");
        }
    }
}

#[test]
fn a_fence_counts_only_outside_strings() {
    let printed = reprint("@s = constant [5 x i8] c\"\n```\n\"");
    assert!(printed.contains(r#"c"\0A```\0A""#), "{printed}");
    assert_eq!(reprint("@g = global i8 0\n```\n"), reprint("@g = global i8 0"));
}

#[test]
fn errors_inside_a_fence_keep_their_lines() {
    assert!(reprint("Look:\n```\n@g = global i8 x\n```").starts_with("<stdin>:3:16: error"));
}

#[test]
fn filtered_definitions_are_left_out_with_warnings() {
    let text = "
        define i8 @f(ptr %p) #0 comdat !dbg !10 {
            #dbg_value(ptr %p, !11, !DIExpression(), !12)
          call void @llvm.experimental.noalias.scope.decl(metadata !13)
          %a = load i8, ptr %p, !noalias !2, !range !1, !dbg !12
          ret i8 %a
        }
        !1 = !{i8 0, i8 2}
        !2 = !{!3}
        !3 = distinct !{!3, !14}";
    assert!(reprint(text).contains("error: use of undefined"));
    let options = Options { lenient: true, ..Options::default() };
    let reading = theriac_text::parse_with("a.ll", text.as_bytes(), &options).unwrap();
    let warnings =
        reading.warnings.iter().map(|warning| format!("{}: {}\n", warning.line, warning.message));
    expect![[r#"
        2: the attribute group '#0' is not defined, so it and any others like it are left out, which can change the answer; in Compiler Explorer, turn the filters off
        2: the comdat '$f' is not defined, so it and any others like it are left out, which can change the answer; in Compiler Explorer, turn the filters off
        2: the metadata '!10' is not defined, so it and any others like it are left out, which can change the answer; in Compiler Explorer, turn the filters off
        ; ModuleID = 'a.ll'
        source_filename = "a.ll"

        define i8 @f(ptr %p) {
          %a = load i8, ptr %p, align 1, !range !0
          ret i8 %a
        }

        !0 = !{i8 0, i8 2}
    "#]].assert_eq(&(warnings.collect::<String>() + &theriac_text::to_string(&reading.module)));
}

#[test]
fn a_line_may_end_in_a_lone_cr() {
    let read = |text: String| theriac_text::parse("f.ll", text.as_bytes());
    let printed = |text| theriac_text::to_string(&read(text).unwrap());
    let clean = "; first\n@g = global i8 0 ; second\ndefine i8 @f(i8 %x) {\n  ret i8 %x\n}\n";
    for text in [clean.to_owned(), format!("Look:\n```llvm\n{clean}```\n")] {
        assert_eq!(printed(text.replace('\n', "\r")), printed(clean.to_owned()));
    }
    for end in ["\r", "\r\n"] {
        let error = read(clean.replace("ret i8 %x", "ret i8 %y").replace('\n', end)).err().unwrap();
        assert_eq!((error.line, error.column), (4, 10));
    }
}
