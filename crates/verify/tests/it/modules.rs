//! What two modules hold outside their bodies.

use theriac_verify::{ModulePair, Verdict};

use crate::support::{check_modules, parse, patient};

fn differences(source: &str, target: &str) -> Vec<String> {
    let (source, target) = (parse(source), parse(target));
    let found = ModulePair::new(&source, &target, &patient()).outside_differences().into_iter();
    found.map(|x| format!("{}: {}", x.global.unwrap_or_default(), x.reason)).collect()
}

#[test]
fn each_difference_is_named() {
    let flag = |value| {
        format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"wchar_size\", i32 {value}}}")
    };
    let cases = [
        ("@g = global i8 1", "@g = global i8 2", "g: the target changes its initializer"),
        ("@g = global i8 1", "@g = global i16 1, align 1", "g: the target changes its type"),
        (
            "@g = global i8 1",
            "@g = constant i8 1",
            "g: the target changes whether it is `constant`",
        ),
        ("@g = global i8 1", "@g = internal global i8 1", "g: the target changes its linkage"),
        ("@g = global i8 1", "@g = hidden global i8 1", "g: the target changes its visibility"),
        (
            "@g = global i8 1",
            "@g = unnamed_addr global i8 1",
            "g: the target adds `local_unnamed_addr`",
        ),
        (
            "@g = global i8 1",
            "@g = thread_local global i8 1",
            "g: the target changes `thread_local`",
        ),
        ("@g = global i8 1, section \"a\"", "@g = global i8 1", "g: the target drops its section"),
        ("@g = global i8 1, align 4", "@g = global i8 1", "g: the target lowers its alignment"),
        ("@g = global i8 1", "", "g: the target lacks it"),
        ("", "@g = global i8 1", "g: the target alone has it"),
        ("define void @g() { ret void }", "declare void @g()", "g: the target changes its kind"),
        ("declare void @g()", "declare void @g() nounwind", "g: the target adds `nounwind`"),
        (
            "declare void @g()",
            "declare fastcc void @g()",
            "g: the target changes its calling convention",
        ),
        ("module asm \"nop\"", "", ": the target changes the module's inline assembly"),
        (&flag(2), &flag(4), ": the target changes the module flag \"wchar_size\""),
        (
            "!llvm.linker.options = !{!0}\n!0 = !{!\"-lm\"}",
            "",
            ": the target drops `!llvm.linker.options`",
        ),
    ];
    for (source, target, expected) in cases {
        assert_eq!(differences(source, target), [expected]);
        assert_eq!(differences(source, source), [""; 0]);
    }
}

#[test]
fn what_an_optimizer_may_change_is_no_difference() {
    let source = "@unused = internal global i8 0\n@g = unnamed_addr global i32 0, align 4
        declare void @dead()\n declare void @weaker() nounwind
        !llvm.ident = !{!0}\n!0 = !{!\"one\"}";
    let target = "@g = global i32 0, align 16\n@table = private constant i8 3
        declare void @weaker()\n declare i32 @puts(ptr)\n declare i8 @llvm.ctpop.i8(i8)";
    assert_eq!(differences(source, target), [""; 0]);
}

#[test]
fn a_pair_is_not_proven_over_a_global_that_differs() {
    let with = |global: &str| {
        format!("{global}\ndefine i8 @f() {{\n %v = load i8, ptr @g\n ret i8 %v\n}}")
    };
    let verdict = |source, target| check_modules(&with(source), &with(target), &patient()).verdict;
    assert_eq!(verdict("@g = global i8 1", "@g = global i8 1, align 8"), Verdict::Correct);
    assert_eq!(verdict("@g = global i8 1", "@g = global i8 2"), Verdict::Unsupported);
    assert_eq!(verdict("@g = thread_local global i8 1", "@g = global i8 1"), Verdict::Unsupported);
    assert_eq!(
        verdict("@g = external global i8", "@g = external global i8, align 8"),
        Verdict::Unsupported
    );
}

#[test]
fn a_preemptable_constant_is_known_only_without_semantic_interposition() {
    let verdict = |value: u8| {
        let flags = format!(
            "!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"SemanticInterposition\", i32 {value}}}"
        );
        let [source, target] = ["%v = load i8, ptr @c\n ret i8 %v", "ret i8 5"]
            .map(|body| format!("@c = constant i8 5\ndefine i8 @f() {{\n {body}\n}}\n{flags}"));
        check_modules(&source, &target, &patient()).verdict
    };
    assert_eq!([verdict(0), verdict(1)], [Verdict::Correct, Verdict::Wrong]);
}

#[test]
fn a_pair_is_not_refuted_over_a_global_that_was_changed_for_the_whole_module() {
    let verdict = |before: &str, after: &str, body: &str| {
        let module = |global, body| format!("{global}\ndefine i8 @f() {{\n {body}\n}}");
        check_modules(&module(before, LOAD), &module(after, body), &patient()).verdict
    };
    const LOAD: &str = "%v = load i8, ptr @g\n ret i8 %v";
    let (local, exported) = ("@g = internal global i8 1", "@g = global i8 1");
    let copy = "@g = available_externally constant i8 1";
    assert_eq!(verdict(copy, "@g = external constant i8", LOAD), Verdict::Unsupported);
    assert_eq!(verdict(local, local, "ret i8 2"), Verdict::Wrong);
    assert_eq!(verdict(exported, "", "ret i8 1"), Verdict::Wrong);
    assert_eq!(verdict("@g = internal constant i8 1", "", "ret i8 2"), Verdict::Wrong);
}
