//! `theriac run`, as its users see it.

use expect_test::{Expect, expect};

use crate::support::theriac;

const MODULE: &str = r#"
@format = constant [17 x i8] c"%s|%-3d|%04x|%c\0A\00"
@word = constant [3 x i8] c"hi\00"
declare i32 @printf(ptr, ...)
declare void @exit(i32)
declare void @other()

define i8 @divide(i8 %a, i8 %b) {
entry:
  %sum = add nsw i8 %a, %b
  %q = sdiv i8 100, %sum
  ret i8 %q
}
define <2 x float> @pair(ptr %p, float %x) {
  %first = load float, ptr %p
  %v = insertelement <2 x float> splat (float 1.0), float %first, i32 0
  %w = insertelement <2 x float> %v, float %x, i32 1
  ret <2 x float> %w
}
define i1 @coin() {
  %c = freeze i1 poison
  ret i1 %c
}
define void @unknown() {
  call void @other()
  ret void
}
define void @main() {
  call i32 (ptr, ...) @printf(ptr @format, ptr @word, i32 -5, i32 255, i32 33)
  call void @exit(i32 4)
  unreachable
}
"#;

#[track_caller]
fn check(arguments: &[&str], status: i32, expected: Expect) {
    let finished = theriac(&[&["run", "-"], arguments].concat(), MODULE);
    expected.assert_eq(&(finished.stdout + &finished.stderr));
    assert_eq!(finished.status, Some(status));
}

#[test]
fn prints_the_result_and_each_step() {
    check(
        &["--func", "divide", "--trace", "3", "-8"],
        0,
        expect![[r#"
        i8 %a  ; 3
        i8 %b  ; -8
        %sum = add nsw i8 %a, %b  ; -5
        %q = sdiv i8 100, %sum  ; -20
        ret i8 %q
        i8 -20
    "#]],
    );
    check(
        &["-func=pair", "&float 2.5", "0.1"],
        0,
        expect![[r#"
        <2 x float> <float 2.5, float 0.10000000149011612>
    "#]],
    );
    check(
        &[],
        0,
        expect![[r#"
        hi|-5 |00ff|!
        ends in @exit(4)
    "#]],
    );
}

#[test]
fn says_where_behaviour_is_undefined_and_where_the_poison_came_from() {
    check(
        &["--func", "divide", "100", "100"],
        1,
        expect![[r#"
        undefined behaviour: the divisor is poison
          at %q = sdiv i8 100, %sum
          in @divide, block %entry
        the poison comes from the flag `nsw`
          at %sum = add nsw i8 %a, %b
          in @divide, block %entry
    "#]],
    );
}

#[test]
fn owns_up_to_other_executions_and_to_what_it_cannot_run() {
    check(
        &["--func", "coin"],
        0,
        expect![[r#"
        i1 false
        note: other executions are possible; --all tries them
    "#]],
    );
    check(
        &["--func", "coin", "--all"],
        0,
        expect![[r#"
        i1 false
        i1 true
    "#]],
    );
    check(
        &["--func", "unknown"],
        3,
        expect![[r#"
        unsupported: a call of @other, which has no body
          at call void @other()
          in @unknown, block %0
    "#]],
    );
}

#[test]
fn refuses_bad_arguments() {
    check(
        &["--func", "divid"],
        2,
        expect![[r#"
        theriac: error: '<stdin>' does not define a function 'divid'; it defines @divide, @pair, @coin, @unknown, @main
    "#]],
    );
    check(
        &["--func", "divide", "1"],
        2,
        expect![[r#"
        theriac: error: @divide takes (i8, i8), but the number of arguments is 1
    "#]],
    );
    check(
        &["--func", "divide", "1", "256"],
        2,
        expect![[r#"
        theriac: error: argument 2, '256', is not a constant of type i8: it does not fit in 8 bits
    "#]],
    );
    check(
        &["--func", "divide", "1", "null"],
        2,
        expect![[r#"
        theriac: error: argument 2, 'null', is not a constant of type i8: 'null' is not a value of type 'i8'
    "#]],
    );
}

/// A `main` that prints, runs `body` `count` times, and then does `last`.
fn repeating(body: &str, count: u32, last: &str) -> String {
    format!(
        "declare ptr @malloc(i64)
        declare void @free(ptr)
        declare i32 @putchar(i32)
        @global = global i8 0
        define ptr @frame() {{
          %slot = alloca i8
          store i8 1, ptr %slot
          ret ptr %slot
        }}
        define i8 @main() {{
        entry:
          %kept = alloca i8
          store i8 7, ptr %kept
          %dangling = call ptr @frame()
          call i32 @putchar(i32 33)
          br label %loop
        loop:
          %i = phi i32 [ 1, %entry ], [ %next, %loop ]
          {body}
          %next = add i32 %i, 1
          %done = icmp eq i32 %i, {count}
          br i1 %done, label %exit, label %loop
        exit:
          %result = load i8, ptr {last}
          ret i8 %result
        }}"
    )
}

#[test]
fn what_is_dead_takes_no_memory() {
    let body = "call ptr @frame()
        %block = call ptr @malloc(i64 8)
        call void @free(ptr %block)
        store volatile i8 1, ptr @global";
    let run = |last| theriac(&["run", "-", "--max-memory=12M"], repeating(body, 80_000, last));
    assert!(run("%kept").success().starts_with("!\ni8 7\n"));
    let dangling = run("%dangling");
    assert_eq!(dangling.status, Some(1));
    assert!(dangling.stdout.contains("an object outside its lifetime"), "{}", dangling.stdout);
}

#[test]
fn any_use_of_memory_ends_at_the_limit_and_keeps_what_was_printed() {
    for body in [
        "%block = call ptr @malloc(i64 4096)\nstore i8 1, ptr %block",
        "alloca i8",
        "%block = call ptr @malloc(i64 400000000)
        call void @llvm.memset.p0.i64(ptr %block, i8 1, i64 400000000, i1 false)",
    ] {
        let run = theriac(&["run", "-", "--max-memory=2M"], repeating(body, u32::MAX, "%kept"));
        assert_eq!(run.stdout, "!\ngave up at the limit on memory (--max-memory)\n", "{body}");
        assert_eq!(run.status, Some(3));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_systems_limit_on_memory_ends_the_run_likewise() {
    use crate::support::{THERIAC, finish};
    let script = ["-c", "ulimit -d 200000; exec \"$0\" run -", THERIAC];
    let module = repeating("%block = alloca i8\nstore i8 1, ptr %block", u32::MAX, "%kept");
    let run = finish(std::process::Command::new("sh").args(script), module);
    assert_eq!(run.status, Some(3), "{}", run.stderr);
    assert!(run.stdout.contains("the limit on memory"));
}

#[test]
fn checking_the_promises_of_a_deep_recursion_costs_steps() {
    let status = |attribute: &str| {
        let module = format!(
            "define i8 @down(ptr {attribute} %p, i32 %n) {{
               %x = load i8, ptr %p\n%more = icmp ne i32 %n, 0\nbr i1 %more, label %on, label %end
             on:\n%less = sub i32 %n, 1\n%r = call i8 @down(ptr %p, i32 %less)\nbr label %end
             end:\nret i8 %x\n}}
             define i32 @main() {{\n%p = alloca i8\nstore i8 0, ptr %p
               %r = call i8 @down(ptr %p, i32 1000)\nret i32 0\n}}"
        );
        theriac(&["run", "--max-steps=20000", "-"], &module).status
    };
    assert_eq!([status(""), status("captures(none)")], [Some(0), Some(3)]);
}
