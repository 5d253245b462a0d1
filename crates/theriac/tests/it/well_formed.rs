//! Ill-formed IR is refused with its cause, and LLVM agrees about what is ill formed.

use crate::support::{convergent_call, finish, llvm_tool, theriac};
use std::process::Command;

const PRELUDE: &str = "declare void @callee()\ndeclare i32 @personality(...)\n";

/// Bodies of `define void @f(i32 %x, ptr %p, i1 %c)`, with a part of the message.
const BAD_BODIES: &[(&str, &str)] = &[
    ("%a = add i32 %b, 1\n%b = add i32 %x, 1", "does not dominate all uses"),
    ("%a = add i32 %a, 1", "Only PHI nodes may reference their own value"),
    (
        "br i1 %c, label %l, label %m\nl:\n%a = add i32 %x, 1\nbr label %m\nm:\n%b = add i32 %a, 1",
        "does not dominate",
    ),
    ("e:\nbr label %e\nl:", "Entry block to function must not have predecessors"),
    ("e:\nbr label %l\nl:\n%a = add i32 %x, 1\n%b = phi i32 [0, %e]", "not grouped at top"),
    (
        "e:\nbr i1 %c, label %l, label %l\nl:\n%a = phi i32 [0, %e]",
        "one entry for each predecessor",
    ),
    (
        "e:\nbr i1 %c, label %l, label %l\nl:\n%a = phi i32 [0, %e], [1, %e]",
        "multiple entries for the same",
    ),
    ("e:\nbr label %l\nl:\n%a = phi i32 [0, %l]", "do not match predecessors"),
    ("%a = load atomic i24, ptr %p acquire, align 4", "power-of-two size"),
    ("%a = load i32, ptr %p, !range !{i32 1, i32 5, i32 3, i32 9}", "Intervals are overlapping"),
    ("%a = load i32, ptr %p, !range !{i8 1, i8 5}", "Range types must match"),
    ("%a = load i32, ptr %p, !nonnull !{}", "nonnull applies only to pointer types"),
    ("%a = load ptr, ptr %p, !align !{i64 3}", "must be a power of 2"),
    (
        "%a = select i1 %c, i32 0, i32 1, !prof !{!\"branch_weights\", i32 1}",
        "Wrong number of operands",
    ),
    ("%a = call i32 @llvm.ctlz.i32(i32 %x, i1 %c)", "immarg operand has non-immediate"),
    ("%a = call i8 @llvm.bswap.i8(i8 0)", "even number of bytes"),
    ("%a = call i1 @llvm.scmp.i1.i32(i32 %x, i32 %x)", "at least 2 bits wide"),
    ("call void @llvm.lifetime.start.p0(ptr %p)", "can only be used on alloca or poison"),
    ("call void @llvm.assume(i1 true) [\"align\"(ptr %p)]", "'align' assumption"),
    ("call void @llvm.va_start.p0(ptr %p)", "non-varargs function"),
    ("call void %p(i32 nonnull %x)", "applied to incompatible type"),
    ("call void %p(i32 zeroext signext %x)", "'zeroext and signext' are incompatible"),
    ("call void @callee() [\"deopt\"(), \"deopt\"()]", "Multiple deopt operand bundles"),
    ("musttail call void @callee()", "mismatched parameter counts"),
    ("musttail call void @f(i32 %x, ptr %p, i1 %c)\nfence seq_cst", "must precede a ret"),
    (
        "invoke void @callee() to label %l unwind label %l\nl:",
        "does not have an exception handling",
    ),
    ("br label %l\nl:\n%a = landingpad i32 cleanup", "only by the unwind edge of an invoke"),
    (
        "%a = invoke i32 %p() to label %l unwind label %m\nm:\n%b = landingpad i32 cleanup\nresume i32 %a\nl:",
        "does not dominate",
    ),
];

const BAD_MODULES: &[(&str, &str)] = &[
    ("@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "Aliases cannot form a cycle"),
    ("@a = alias i8, ptr @callee", "Alias must point to a definition"),
    ("@g = common global i32 1", "must have a zero initializer"),
    ("@g = appending global i32 1", "Only global arrays can have appending linkage"),
    ("$c = comdat any\n@g = external global i32, comdat($c)", "may not be in a Comdat"),
    ("@i = ifunc void (), ptr @callee", "resolver must be a definition"),
    ("declare void @g() optnone", "'optnone' requires 'noinline'"),
    ("declare void @g(i32 immarg)", "immarg attribute only applies to intrinsics"),
    ("declare ptr @g(ptr) allocsize(0)", "must refer to an integer parameter"),
    ("declare i8 @g(i32 returned)", "for 'returned' attribute"),
    ("declare void @g() \"frame-pointer\"=\"some\"", "invalid value for 'frame-pointer'"),
    ("define void @llvm.trap() {\nret void\n}", "llvm intrinsics cannot be defined"),
];

/// Bodies of a convergent function, in which `%t = entry`, `%t = anchor`, `%t = loop %u` and
/// `use %t` stand for calls, with a part of the message if they are ill formed.
const CONVERGENCE: &[(&str, Option<&str>)] = &[
    ("%t = entry\nuse %t\n%u = anchor\nuse %u\nuse %t", None),
    (
        "%t = entry\nbr label %l\nl:\n%u = loop %t\nuse %u\nbr i1 %c, label %l, label %m\nm:\nuse %u",
        None,
    ),
    (
        "br i1 %c, label %l, label %m\nl:\n%t = anchor\nuse %t\nbr label %m\nm:\nbr i1 %c, label %l, label %n\nn:",
        None,
    ),
    ("br label %l\nl:\n%t = entry", Some("only in the entry block")),
    ("%u = anchor\n%t = entry", Some("Entry intrinsic cannot be preceded")),
    ("%t = entry\n%u = loop %t", Some("Loop intrinsic cannot be preceded")),
    ("%t = call token @llvm.experimental.convergence.loop()", Some("must have a convergencectrl")),
    (
        "%t = entry\n%u = call token @llvm.experimental.convergence.anchor() [\"convergencectrl\"(token %t)]",
        Some("cannot have a convergencectrl"),
    ),
    ("%t = entry\ncall void @callee() convergent", Some("Cannot mix controlled and uncontrolled")),
    ("%t = entry\ncall void @callee() [\"convergencectrl\"(token %t)]", None),
    ("use none", Some("can only be produced by calls")),
    ("%t = anchor\n%u = anchor\nuse %t\nuse %u", Some("not well-nested")),
    (
        "%t = anchor\n%u = anchor\nbr i1 %c, label %l, label %m\nl:\nuse %t\nbr label %m\nm:\nuse %u",
        Some("not well-nested"),
    ),
    (
        "%t = entry\nbr label %l\nl:\nuse %t\nbr i1 %c, label %l, label %m\nm:",
        Some("in a cycle that does not contain"),
    ),
    (
        "%t = entry\nbr label %l\nl:\nbr label %m\nm:\n%u = loop %t\nbr i1 %c, label %l, label %n\nn:",
        Some("heart must dominate"),
    ),
    (
        "%t = entry\nbr i1 %c, label %l, label %m\nl:\n%u = loop %t\nbr label %m\nm:\nbr i1 %c, label %l, label %n\nn:",
        Some("heart must dominate"),
    ),
];

const GOOD_BODIES: &[&str] = &[
    "ret void\ndead:\n%a = add i32 %b, 1\n%b = add i32 %a, %b",
    "e:\nbr label %l\nl:\n%a = phi i32 [0, %e], [%a, %l]\nbr i1 %c, label %l, label %m\nm:",
    "%a = callbr i32 asm \"\", \"=r,!i\"() to label %l [label %m]\nl:\nret void\nm:\nstore i32 %a, ptr %p",
    "%a = load i8, ptr %p, !range !{i8 3, i8 9, i8 100, i8 -100}",
    "musttail call void @f(i32 1, ptr null, i1 %c)",
];

fn function(body: &str) -> String {
    format!(
        "define void @f(i32 %x, ptr %p, i1 %c) personality ptr @personality {{\n{body}\nret void\n}}"
    )
}

#[track_caller]
fn check(module: &str, cause: Option<&str>) {
    let module = format!("{PRELUDE}{module}\n");
    let ours = theriac(&["opt", "-disable-output"], &module);
    assert_eq!(ours.status, Some(cause.is_some().into()), "{module}{}", ours.stderr);
    let is_located = |cause| ours.stderr.starts_with("<stdin>:") && ours.stderr.contains(cause);
    assert!(cause.is_none_or(is_located), "{module}{}", ours.stderr);
    if let Some(opt) = llvm_tool("opt") {
        let theirs = finish(Command::new(opt).arg("-disable-output"), &module);
        assert_eq!(theirs.status == Some(0), cause.is_none(), "{module}{}", theirs.stderr);
    }
}

#[test]
fn ill_formed_functions_are_refused() {
    BAD_BODIES.iter().for_each(|(body, cause)| check(&function(body), Some(cause)));
}

#[test]
fn ill_formed_globals_are_refused() {
    BAD_MODULES.iter().for_each(|(module, cause)| check(module, Some(cause)));
}

#[test]
fn convergence_tokens_obey_the_static_rules() {
    let function = |attributes: &str, body: &str| {
        let lines: Vec<String> = body.lines().map(convergent_call).collect();
        format!("define void @f(i1 %c) {attributes} {{\n{}\nret void\n}}", lines.join("\n"))
    };
    CONVERGENCE.iter().for_each(|&(body, cause)| check(&function("convergent", body), cause));
    check(&function("", "%t = entry"), Some("only in a convergent function"));
}

#[test]
fn odd_but_well_formed_functions_are_accepted() {
    GOOD_BODIES.iter().for_each(|body| check(&function(body), None));
}

#[test]
fn broken_debug_info_is_dropped_with_a_warning() {
    let module = |scope: &str| {
        format!(
            "define void @f() !dbg !3 {{\nret void, !dbg !DILocation(line: 1, scope: {scope})\n}}
             !llvm.dbg.cu = !{{!0}}\n!llvm.module.flags = !{{!2}}
             !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
             !1 = !DIFile(filename: \"a.c\", directory: \"\")
             !2 = !{{i32 2, !\"Debug Info Version\", i32 3}}
             !3 = distinct !DISubprogram(name: \"f\", unit: !0, spFlags: DISPFlagDefinition)
             !4 = distinct !DISubprogram(name: \"g\", unit: !0, spFlags: DISPFlagDefinition)
             !5 = distinct !DILexicalBlock(scope: !3)
             !6 = distinct !DILexicalBlock(scope: !6)"
        )
    };
    for (scope, is_kept) in [("!5", true), ("!4", false), ("!6", false)] {
        let finished = theriac(&["opt", "-S"], module(scope));
        assert_eq!(finished.stderr.contains("points at wrong subprogram"), !is_kept);
        assert_eq!(finished.success().contains("!dbg"), is_kept);
    }
}
