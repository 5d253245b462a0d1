//! What is printed, and that neither the input's layout nor the threads change it.

use expect_test::expect;
use theriac_ir::View;
use theriac_text::FunctionText;

use crate::{CANONICAL, essentials, reprint};

#[test]
fn canonical_modules_print_unchanged() {
    for text in CANONICAL {
        assert_eq!(reprint(text), text);
    }
}

#[test]
fn line_breaks_do_not_matter() {
    for text in CANONICAL {
        let lines: Vec<_> = text.lines().map(|line| line.split(';').next().unwrap()).collect();
        for separator in [" ", "\n\t", "\n/* } */\n"] {
            assert_eq!(reprint(lines.join(separator)), text);
        }
    }
}

#[test]
fn a_familiar_line_may_go_on() {
    let text = "define void @f(ptr %p) {\n  store i8 0, ptr %p\n  store i8 0, ptr %p\n  , align 4\n  ret void\n}\n; the end of the file";
    assert!(reprint(text).contains("ptr %p, align 1\n  store i8 0, ptr %p, align 4\n"));
}

#[test]
fn familiar_attributes_may_go_on() {
    let text = "declare void @f(ptr noundef %p, ptr noundef \nnonnull %q)";
    assert!(reprint(text).contains("(ptr noundef, ptr noundef nonnull)"));
}

#[test]
fn a_brace_in_the_first_column_need_not_end_a_function() {
    let text = "define {i8} @f() {\nret {i8\n} undef\n  }\n@g = global i8 0\ndefine void @h() {\nret void\n}";
    expect![[r#"
        @g = global i8 0
        define { i8 } @f() {
          ret { i8 } undef
        }
        define void @h() {
          ret void
        }
    "#]]
    .assert_eq(&essentials(text));
}

#[test]
fn values_types_and_metadata_are_renumbered_and_merged() {
    let text = r#"
        %9 = type { i8 }
        %unused = type { i8 }
        @5 = global %9 { i8 300 }
        define i8 @f(i8 %3) {
        7:
          %20 = load i8, ptr @5, !b !30, !a !{!10}
          ret i8 %20
        }
        !10 = !{!"same"}
        !20 = !{!"same"}
        !30 = !{!20}
        !40 = !{!"dead"}
    "#;
    expect![[r#"
        %0 = type { i8 }
        @0 = global %0 { i8 44 }
        define i8 @f(i8 %0) {
          %2 = load i8, ptr @0, align 1, !b !0, !a !0
          ret i8 %2
        }
        !0 = !{!1}
        !1 = !{!"same"}
    "#]]
    .assert_eq(&essentials(text));
}

#[test]
fn constant_expressions_fold_as_in_llvm() {
    let text = "
        @g = global i8 0
        @a = global i8 trunc (i64 ptrtoint (ptr @g to i64) to i8)
        @b = global ptr getelementptr (i8, ptr @g, i64 0)
        @c = global i32 add (i32 1, i32 xor (i32 6, i32 3))
        @d = global float bitcast (i32 1065353216 to float)
        @e = global <2 x i8> shufflevector (<2 x i8> <i8 1, i8 2>, <2 x i8> poison, <2 x i32> <i32 1, i32 1>)
        @f = global <2 x ptr> getelementptr (i8, <2 x ptr> <ptr @g, ptr @a>, i64 1)
        @h = global [2 x i16] [i16 u0x8000, i16 s0x7]
    ";
    expect![[r#"
        @g = global i8 0
        @a = global i8 ptrtoint (ptr @g to i8)
        @b = global ptr @g
        @c = global i32 6
        @d = global float 1.000000e+00
        @e = global <2 x i8> splat (i8 2)
        @f = global <2 x ptr> getelementptr (i8, <2 x ptr> <ptr @g, ptr @a>, <2 x i64> splat (i64 1))
        @h = global [2 x i16] [i16 -32768, i16 -1]
    "#]].assert_eq(&essentials(text));
}

#[test]
fn only_the_long_spelling_of_a_splat_is_one() {
    let shuffle = |input: &str| {
        let ty = "<vscale x 1 x i32>";
        let value = format!("shufflevector ({ty} {input}, {ty} poison, {ty} zeroinitializer)");
        essentials(&format!("define {ty} @f() {{ ret {ty} {value} }}"))
    };
    assert!(
        shuffle("insertelement (<vscale x 1 x i32> poison, i32 5, i64 0)")
            .contains("ret <vscale x 1 x i32> splat (i32 5)")
    );
    assert!(shuffle("splat (i32 5)").contains("ret <vscale x 1 x i32> shufflevector"));
}

#[test]
fn the_last_definition_of_an_attribute_group_counts() {
    let text = "declare void @f() #0 attributes #0 = { cold } attributes #0 = { hot }";
    assert!(essentials(text).ends_with("attributes #0 = { hot }\n"));
}

#[test]
fn a_triple_brings_its_data_layout() {
    let text = "target triple = \"i686-pc-linux-gnu\"\ndefine void @f(ptr %p) { store ptr %p, ptr %p ret void }";
    expect![[r#"
        target datalayout = "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128"
        target triple = "i686-pc-linux-gnu"
        define void @f(ptr %p) {
          store ptr %p, ptr %p, align 4
          ret void
        }
    "#]].assert_eq(&essentials(text));
}

#[test]
fn a_target_without_a_known_layout_needs_one() {
    assert!(reprint("target triple = \"z80-none\"").contains("add a 'target datalayout'"));
    assert!(reprint("target triple = \"z80-none\" target datalayout = \"e\"").starts_with("; Mod"));
    assert!(reprint("target triple = \"unknown-unknown-unknown\"").starts_with("; Mod"));
}

#[test]
fn parts_of_a_function_print_alone() {
    let text =
        "@0 = global i8 0\ndefine void @f(i8) { store i8 %0, ptr @0, !k !5 ret void }\n!5 = !{}";
    let module = theriac_text::parse("a.ll", text.as_bytes()).unwrap();
    let view = View::new(&module.context, &module.functions[0]);
    let (parts, store) = (FunctionText::new(view), view.first_inst(view.entry()).unwrap());
    assert_eq!(parts.inst(store), "store i8 %0, ptr @0, align 1, !k !0");
    assert_eq!(parts.typed_value(view.entry()), "label %1");
    assert!(theriac_text::function_to_string(view).starts_with("define void @f(i8 %0) {\n  store"));
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let mut text = String::new();
    for index in 0..3000 {
        let (first, second) = (index % 7, index % 11);
        text += &format!(
            "%t{index} = type {{ i8 }}\ndefine void @f{index}() {{\n  %a = alloca %t{index}, !k{first} !{index}, \
             !j{second} !{{i32 {index}}}\n  call void @f0() \"n\"=\"{second}\"\n  ret void\n}}\n\
             !{index} = !{{!\"{first}\", !{}}}\n",
            index / 2
        );
    }
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| reprint(&text))
    };
    let expected = on(1);
    assert!(expected.contains("%a = alloca %t2999, align 8, !k3 !"));
    assert_eq!(on(5), expected);
}
