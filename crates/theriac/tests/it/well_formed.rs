//! Ill-formed IR is refused with its cause, and LLVM agrees about what is ill formed.

use crate::support::{convergent_call, finish, llvm_tool, theriac};
use std::process::Command;

const PRELUDE: &str = "declare void @callee()\ndeclare i32 @personality(...)\n";

/// Bodies of `define void @f(i32 %x, ptr %p, i1 %c)`, with a part of the message.
const BAD_BODIES: &[(&str, &str)] = &[
    ("%a = add i32 %b, 1\n%b = add i32 %x, 1", "does not dominate all uses"),
    ("%a = add i32 %a, 1", "uses its own result"),
    (
        "br i1 %c, label %l, label %m\nl:\n%a = add i32 %x, 1\nbr label %m\nm:\n%b = add i32 %a, 1",
        "does not dominate",
    ),
    ("e:\nbr label %e\nl:", "nothing can branch to the entry block"),
    ("e:\nbr label %l\nl:\n%a = add i32 %x, 1\n%b = phi i32 [0, %e]", "must come before all other"),
    ("e:\nbr i1 %c, label %l, label %l\nl:\n%a = phi i32 [0, %e]", "one value for each edge"),
    ("e:\nbr i1 %c, label %l, label %l\nl:\n%a = phi i32 [0, %e], [1, %e]", "two different values"),
    ("e:\nbr label %l\nl:\n%a = phi i32 [0, %l]", "not those that branch here"),
    ("%a = load atomic i24, ptr %p acquire, align 4", "not a power of two"),
    ("%a = load i32, ptr %p, !range !{i32 1, i32 5, i32 3, i32 9}", "in !range overlap"),
    ("%a = load i32, ptr %p, !range !{i8 1, i8 5}", "does not have the type of the result"),
    ("%a = load i32, ptr %p, !nonnull !{}", "!nonnull needs a pointer"),
    ("%a = load ptr, ptr %p, !align !{i64 3}", "!align is not a power of two"),
    (
        "%a = select i1 %c, i32 0, i32 1, !prof !{!\"branch_weights\", i32 1}",
        "another number of branch weights",
    ),
    ("%a = call i32 @llvm.ctlz.i32(i32 %x, i1 %c)", "'immarg' argument must be"),
    ("%a = call i8 @llvm.bswap.i8(i8 0)", "a multiple of 16"),
    ("%a = call i1 @llvm.scmp.i1.i32(i32 %x, i32 %x)", "wider than i1"),
    ("call void @llvm.lifetime.start.p0(ptr %p)", "must name an alloca"),
    ("call void @llvm.assume(i1 true) [\"align\"(ptr %p)]", "'align' assumption"),
    ("call void @llvm.va_start.p0(ptr %p)", "needs a variadic function"),
    ("call void %p(i32 nonnull %x)", "cannot have the attribute 'nonnull'"),
    ("call void %p(i32 zeroext signext %x)", "'zeroext' and 'signext' cannot be used"),
    ("call void @callee() [\"deopt\"(), \"deopt\"()]", "only one 'deopt' bundle"),
    ("musttail call void @callee()", "differ in the number of parameters"),
    ("musttail call void @f(i32 %x, ptr %p, i1 %c)\nfence seq_cst", "call comes 'ret'"),
    (
        "invoke void @callee() to label %l unwind label %l\nl:",
        "does not start with an exception pad",
    ),
    ("br label %l\nl:\n%a = landingpad i32 cleanup", "only an invoke that unwinds"),
    (
        "%a = invoke i32 %p() to label %l unwind label %m\nm:\n%b = landingpad i32 cleanup\nresume i32 %a\nl:",
        "does not dominate",
    ),
];

const BAD_MODULES: &[(&str, &str)] = &[
    ("@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "a cycle of aliases"),
    ("@a = alias i8, ptr @callee", "not defined here"),
    ("@g = common global i32 1", "can only start as zero"),
    ("@g = appending global i32 1", "not a variable of array type"),
    (
        "$c = comdat any\n@g = external global i32, comdat($c)",
        "only a definition can have a comdat",
    ),
    ("@i = ifunc void (), ptr @callee", "resolver has no body"),
    ("declare void @g() optnone", "must also be 'noinline'"),
    ("declare void @g(i32 immarg)", "of an intrinsic can be 'immarg'"),
    ("declare ptr @g(ptr) allocsize(0)", "a parameter that is not an integer"),
    ("declare i8 @g(i32 returned)", "a 'returned' parameter must have"),
    ("declare void @g() \"frame-pointer\"=\"some\"", "'frame-pointer' cannot have the value"),
    ("define void @llvm.trap() {\nret void\n}", "can have no body"),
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
    ("br label %l\nl:\n%t = entry", Some("outside the entry block")),
    ("%u = anchor\n%t = entry", Some("entry' must be the first")),
    ("%t = entry\n%u = loop %t", Some("loop' must be the first")),
    ("%t = call token @llvm.experimental.convergence.loop()", Some("needs a 'convergencectrl'")),
    (
        "%t = entry\n%u = call token @llvm.experimental.convergence.anchor() [\"convergencectrl\"(token %t)]",
        Some("take no 'convergencectrl'"),
    ),
    ("%t = entry\ncall void @callee() convergent", Some("use tokens, or none does")),
    ("%t = entry\ncall void @callee() [\"convergencectrl\"(token %t)]", None),
    ("use none", Some("must come from a convergence intrinsic")),
    ("%t = anchor\n%u = anchor\nuse %t\nuse %u", Some("region was ended")),
    (
        "%t = anchor\n%u = anchor\nbr i1 %c, label %l, label %m\nl:\nuse %t\nbr label %m\nm:\nuse %u",
        Some("region was ended"),
    ),
    (
        "%t = entry\nbr label %l\nl:\nuse %t\nbr i1 %c, label %l, label %m\nm:",
        Some("a token from outside"),
    ),
    (
        "%t = entry\nbr label %l\nl:\nbr label %m\nm:\n%u = loop %t\nbr i1 %c, label %l, label %n\nn:",
        Some("does not dominate its whole cycle"),
    ),
    (
        "%t = entry\nbr i1 %c, label %l, label %m\nl:\n%u = loop %t\nbr label %m\nm:\nbr i1 %c, label %l, label %n\nn:",
        Some("does not dominate its whole cycle"),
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
    check(&function("", "%t = entry"), Some("a function that is 'convergent'"));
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
        assert_eq!(finished.stderr.contains("outside the function's !DISubprogram"), !is_kept);
        assert_eq!(finished.success().contains("!dbg"), is_kept);
    }
}
