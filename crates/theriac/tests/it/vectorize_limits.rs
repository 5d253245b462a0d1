//! What `loop-vectorize` must refuse, each beside a loop that differs only in that and is taken.

use crate::support::check_choices;

/// A loop over `%x = a[i]` with one more phi, `%s`, whose next value the body must call `%t`.
fn module(attributes: &str, body: &str, properties: &str) -> String {
    format!(
        r#"target triple = "x86_64-unknown-linux-gnu"
declare void @opaque()
define i32 @f(ptr noalias %a, ptr %b, ptr %c, i64 %n) {attributes} {{
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %s = phi i32 [ 0, %entry ], [ %t, %latch ]
  %pa = getelementptr i32, ptr %a, i64 %i
  %pb = getelementptr i32, ptr %b, i64 %i
  %x = load i32, ptr %pa
  {body}
  br label %latch
latch:
  %next = add i64 %i, 1
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop, !llvm.loop !0
done:
  ret i32 %t
}}
!0 = distinct !{{!0, !{{{properties}}}}}
!1 = !{{!2}}
!2 = distinct !{{!2, !3}}
!3 = distinct !{{!3}}
"#
    )
}

const SUM: &str = "%t = add i32 %s, %x\n";
const FORCED: &str = r#"!"llvm.loop.vectorize.enable", i1 true"#;

#[track_caller]
fn check(module: &str, taken: &[&str], refused: &[&str]) {
    check_choices("loop-vectorize", module, "vector.body", taken, refused);
}

#[test]
fn attributes_and_targets() {
    let refused = ["noimplicitfloat", "strictfp", "optsize", r#""target-features"="-sse""#];
    check(&module("$", SUM, ""), &["", "sanitize_address"], &refused);
    check(&module("", SUM, "").replace("x86_64", "$"), &["x86_64"], &["aarch64"]);
}

#[test]
fn loop_properties() {
    let refused = [
        r#"!"llvm.loop.vectorize.enable", i1 false"#,
        r#"!"llvm.loop.vectorize.width", i32 1"#,
        r#"!"llvm.loop.isvectorized", i32 1"#,
        r#"!"llvm.loop.disable_nonforced""#,
    ];
    check(&module("", SUM, "$"), &[r#"!"llvm.loop.mustprogress""#], &refused);
}

#[test]
fn effects() {
    let refused = [
        "store volatile i32 %x, ptr %pb",
        "store atomic i32 %x, ptr %pb unordered, align 4",
        "store i32 %t, ptr %pb",
        "call void @opaque()",
    ];
    check(&module("", &format!("{SUM}$"), FORCED), &["store i32 %x, ptr %pb"], &refused);
}

#[test]
fn phis_that_are_no_reductions() {
    let refused =
        ["%t = sub i32 %x, %s", "%u = add i32 %s, %x\n%t = xor i32 %u, 3", "%t = add i32 %s, %s"];
    check(&module("", "$", FORCED), &["%t = sub i32 %s, %x"], &refused);
    let floats = module("", "%y = sitofp i32 %x to float\n%t = fadd $ float %s, %y", FORCED)
        .replace("phi i32 [ 0", "phi float [ 0.0")
        .replace("ret i32", "ret float")
        .replace("define i32", "define float");
    check(&floats, &["reassoc"], &["", "nnan ninf nsz"]);
}

#[test]
fn dependences() {
    let body =
        format!("{SUM}%to = getelementptr i8, ptr %pa, i64 $\nstore i32 %x, ptr %to, align 1");
    check(&module("", &body, FORCED), &["-4", "0", "8"], &["1", "4", "7"]);
}

#[test]
fn a_scope_that_the_loop_declares_holds_for_one_iteration() {
    let body = format!(
        "{SUM}$\n%y = load i32, ptr %pb, !alias.scope !1
         %pc = getelementptr i32, ptr %c, i64 %i\nstore i32 %y, ptr %pc, !noalias !1"
    );
    let declared = "call void @llvm.experimental.noalias.scope.decl(metadata !1)";
    check_choices("loop-vectorize", &module("", &body, FORCED), "memcheck", &[declared], &[""]);
}

#[test]
fn conditional_code() {
    let body =
        format!("{SUM}%odd = trunc i32 %x to i1\nbr i1 %odd, label %then, label %latch\nthen:\n$");
    let (load, store) = ("%y = load i32, ptr %pb", "store i32 0, ptr %pa");
    let (safe, unsafe_division) = ("%q = udiv i32 %x, 3", "%q = udiv i32 3, %x");
    let copy = format!("{load}\nstore i32 %y, ptr %pa");
    check(&module("", &body, FORCED), &[safe], &[unsafe_division, store, &copy]);
    check(&module(r#""target-features"="+avx""#, &body, FORCED), &[store, &copy], &[]);
}

#[test]
fn a_conditional_load_is_safe_only_between_loads_that_always_run() {
    let body = format!(
        "{SUM}%tag.at = getelementptr [2 x i32], ptr %b, i64 %i\n%tag = load i32, ptr %tag.at
         %some = trunc i32 %tag to i1\nbr i1 %some, label %then, label %join
         then:\n%at = getelementptr i32, ptr %tag.at, i64 $\n%payload = load i32, ptr %at
         br label %join\njoin:\n%y = phi i32 [ 0, %loop ], [ %payload, %then ]
         store i32 %y, ptr %pa"
    );
    check(&module("", &body, FORCED), &["1", "2"], &["-1", "3"]);
}

#[test]
fn sanitizers_see_no_read_of_a_gap() {
    let body = "%field = getelementptr [2 x i32], ptr %b, i64 %i
                %y = load i32, ptr %field\n%t = add i32 %s, %y";
    let wide = "load <8 x i32>";
    let module = module("$", body, r#"!"llvm.loop.vectorize.width", i32 4"#);
    check_choices("loop-vectorize", &module, wide, &[""], &["sanitize_address"]);
}
