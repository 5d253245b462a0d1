//! `theriac verify`: finding pairs, exit statuses, and both kinds of report.

use expect_test::expect;
use serde_json::Value;

use crate::support::{Finished, theriac};

fn function(name: &str, body: &str) -> String {
    format!("define i8 @{name}(i8 %x) {{\n  %r = {body}\n  ret i8 %r\n}}\n")
}

fn pair(suffix: &str, source: &str, target: &str) -> String {
    function(&format!("src{suffix}"), source) + &function(&format!("tgt{suffix}"), target)
}

fn verify(flags: &[&str], input: &str) -> Finished {
    theriac(&[&["verify"], flags].concat(), input)
}

fn verdicts(finished: &Finished) -> Vec<String> {
    let verdict = |line| {
        let object: Value = serde_json::from_str(line).unwrap();
        let name = object["function"].as_str().or(object["global"].as_str()).unwrap();
        format!("{name} {}", object["verdict"].as_str().unwrap())
    };
    finished.stdout.lines().map(verdict).collect()
}

/// A loop and its closed form, which induction does not prove.
const COUNTS_UP: &str = "define i8 @src(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %count = phi i8 [ 0, %entry ], [ %more, %loop ]
  %next = add i8 %i, 1
  %more = add i8 %count, 1
  %done = icmp eq i8 %i, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %count
}
define i8 @tgt(i8 noundef %n) {
  ret i8 %n
}";

#[test]
fn a_counterexample_names_the_flag_that_made_the_poison() {
    let finished = verify(&["-quiet"], &pair("", "add i8 %x, 1", "add nsw i8 %x, 1"));
    assert_eq!(finished.status, Some(1));
    expect![[r#"

        ----------------------------------------
        @src => @tgt
        Transformation doesn't verify!

        ERROR: Target is more poisonous than source

        Example:
        i8 %x = 127

        Source:
        i8 %r = -128

        Target:
        i8 %r = poison  ; by the flag `nsw`

        Source value: -128
        Target value: poison
        Difference: the result
        The poison comes from the flag `nsw` in: %r = add nsw i8 %x, 1

        Summary:
          0 correct transformations
          1 incorrect transformations
          0 failed-to-prove transformations
          0 unsupported transformations
    "#]]
    .assert_eq(&finished.stdout);
}

#[test]
fn pairs_are_reported_in_order_and_the_worst_sets_the_status() {
    let right = pair("1", "mul i8 %x, 2", "shl i8 %x, 1");
    let restores = "add i8 %x, 0\n  call void @llvm.stackrestore.p0(ptr null)";
    let unsupported = pair("_x", "add i8 %x, 0", restores);
    let wrong = pair("2", "add i8 %x, 1", "add i8 %x, 2");
    let finished = verify(&["--json"], &format!("{right}{unsupported}{wrong}"));
    assert_eq!(verdicts(&finished), ["src1 correct", "src_x unsupported", "src2 wrong"]);
    assert_eq!(finished.status, Some(1));
    assert_eq!(verify(&[], &format!("{right}{unsupported}")).status, Some(3));
    assert_eq!(verify(&["-func", "src1"], &format!("{right}{wrong}")).status, Some(0));
}

#[test]
fn a_bounded_proof_passes_only_if_the_bound_was_given() {
    let unasked = verify(&["--timeout=4", "-quiet"], &COUNTS_UP.replace("i8", "i32"));
    assert_eq!(unasked.status, Some(3));
    assert!(unasked.stdout.contains("bounded: proven only where no loop repeats"));
    assert!(unasked.stdout.contains("  0 correct transformations\n"));
    assert!(!unasked.stdout.contains("seems to be correct"));

    let output = verify(&["-src-unroll=3"], COUNTS_UP).success();
    assert!(output.contains(
        "seems to be correct! (bounded: proven only where no loop repeats more often than 3 in"
    ));
    assert_eq!(verify(&["-src-unroll=3", "--strict"], COUNTS_UP).status, Some(3));
    assert_eq!(verdicts(&verify(&["-src-unroll=255", "--json"], COUNTS_UP)), ["src correct"]);
}

#[test]
fn bidirectional_checks_the_reverse() {
    let dropped = pair("", "add nsw i8 %x, 1", "add i8 %x, 1");
    assert_eq!(
        verdicts(&verify(&["-bidirectional", "--json"], &dropped)),
        ["src correct", "tgt wrong"]
    );
    let equal = pair("", "mul i8 %x, 2", "shl i8 %x, 1");
    assert!(verify(&["-bidirectional"], &equal).success().contains("seem to be equivalent"));
}

#[test]
fn two_files_are_matched_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let after = folder.path().join("after.ll");
    std::fs::write(&after, function("b", "add i8 %x, 2") + &function("a", "shl i8 %x, 1")).unwrap();
    let before = function("a", "mul i8 %x, 2")
        + &function("b", "add i8 %x, 1")
        + &function("c", "add i8 %x, 1");
    let finished = verify(&["--json", "-", after.to_str().unwrap()], &before);
    assert_eq!(verdicts(&finished), ["a correct", "b wrong", "c unsupported"]);
    assert!(finished.stderr.contains("@c is not checked"));
}

#[test]
fn passes_supply_the_target() {
    let finished = verify(&["--json", "-passes=instsimplify"], &function("f", "add i8 %x, 0"));
    assert_eq!(verdicts(&finished), ["f correct"]);
}

#[test]
fn queries_are_written_with_their_answers() {
    let folder = tempfile::tempdir().unwrap();
    // Only 0 and 1 can be added to 254 without wrapping.
    let checked = pair("", "add nuw i8 %x, -2", "or i8 %x, -2");
    verify(&["--emit-smt", folder.path().to_str().unwrap(), "-disable-undef-input"], &checked)
        .success();
    let first = std::fs::read_to_string(folder.path().join("pair1-1.smt2")).unwrap();
    assert!(first.contains(":status unsat") && first.contains("(check-sat)"), "{first}");
}

#[test]
fn bad_input_exits_with_two_and_says_why() {
    let refusal = |flags: &[&str], input: &str| {
        let finished = verify(flags, input);
        assert_eq!((finished.status, finished.stdout.as_str()), (Some(2), ""));
        finished.stderr.lines().next().unwrap().to_owned() + "\n"
    };
    let (source, both) =
        (function("src", "add i8 %x, 1"), pair("", "add i8 %x, 1", "add i8 %x, 1"));
    let refusals = [
        refusal(&[], ""),
        refusal(&[], &(source.clone() + &function("tgtt", "add i8 %x, 1"))),
        refusal(&[], &(source + "define void @tgt() {\n  ret void\n}")),
        refusal(&["-func=other"], &both),
        refusal(&["--timeout=-1"], &both),
        refusal(&["--max-memory=lots"], &both),
    ];
    expect![[r#"
        theriac: error: nothing to check in '<stdin>': no function is called @src; give @src and @tgt, two files, or -passes
        theriac: error: '<stdin>' has no definition of @tgt to go with @src; it defines @src, @tgtt
        theriac: error: the signatures differ: @src is i8 (i8), but @tgt is void ()
        theriac: error: '<stdin>' has no definition of @other, which -func names; it defines @src, @tgt
        error: invalid value '-1' for '--timeout <SECONDS>': expected a positive number of seconds
        error: invalid value 'lots' for '--max-memory <SIZE>': expected a size such as 512M or 4G
    "#]].assert_eq(&refusals.concat());
}

#[test]
fn an_unnamed_function_is_chosen_by_its_number() {
    let input = function("0", "add i8 %x, 0") + &function("1", "mul i8 %x, 1");
    let finished = verify(&["-passes=instsimplify", "-func=1", "--json"], &input);
    assert_eq!((finished.status, finished.stdout.lines().count()), (Some(0), 1));
    assert!(finished.stdout.starts_with(r#"{"function":"1""#), "{}", finished.stdout);
}

#[test]
fn a_pair_that_needs_more_memory_than_the_cap_is_unknown() {
    let chain = |name: &str, sum: &dyn Fn(u32) -> String| {
        let step = |i| format!("  %m{i} = shl i2048 %v{i}, %a\n{}", sum(i));
        let body: String = (0..100).map(step).collect();
        format!("define i2048 @{name}(i2048 %a, i2048 %v0) {{\n{body}  ret i2048 %v100\n}}\n")
    };
    let plain = chain("src", &|i| format!("  %v{} = add i2048 %m{i}, %v{i}\n", i + 1));
    let by_carries = chain("tgt", &|i| {
        let parts = format!("  %o{i} = or i2048 %m{i}, %v{i}\n  %c{i} = and i2048 %m{i}, %v{i}\n");
        format!("{parts}  %v{} = add i2048 %o{i}, %c{i}\n", i + 1)
    });
    let flags = ["--max-memory=64M", "--timeout=600", "-disable-undef-input", "--json"];
    let finished = verify(&flags, &(plain + &by_carries));
    assert_eq!(finished.status, Some(3));
    assert!(finished.stdout.contains(r#""reason":"out of memory""#), "{}", finished.stdout);
}

#[test]
fn a_difference_outside_the_bodies_has_a_line_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let module =
        |value| format!("@count = global i8 {value}\ndefine void @f() {{\n ret void\n}}\n");
    let after = folder.path().join("after.ll");
    std::fs::write(&after, module(2)).unwrap();
    let run = |flag| verify(&[flag, "-", after.to_str().unwrap()], &module(1));

    let (text, json) = (run("-quiet"), run("--json"));
    assert_eq!((text.status, json.status), (Some(3), Some(3)));
    assert!(
        text.stdout
            .contains("\nERROR: Unsupported: @count differs: the target changes its initializer\n")
    );
    let expected = r#"{"function":null,"global":"count","verdict":"unsupported","reason":"the target changes its initializer"}"#;
    assert_eq!(json.stdout.lines().nth(1), Some(expected));
    assert_eq!(run("-func=f").status, Some(0));
}

#[test]
fn a_promise_of_llvm_23_that_is_not_modelled_refutes_nothing() {
    let pair = "
        define void @src(ptr dead_on_return(1) %p) {
          store i8 1, ptr %p
          ret void
        }
        define void @tgt(ptr dead_on_return(1) %p) {
          ret void
        }";
    let run = theriac(&["verify", "-"], pair);
    assert_eq!(run.status, Some(3), "{}", run.stdout);
    assert!(run.stdout.contains("nothing is known about `\"dead_on_return\"`"), "{}", run.stdout);
}

#[test]
fn a_counterexample_names_its_rounding_mode() {
    let pair = r#"
        define double @src(double noundef %x) strictfp {
          %r = call double @llvm.experimental.constrained.fadd.f64(double %x, double -0.0,
              metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
          ret double %r
        }
        define double @tgt(double noundef %x) strictfp {
          ret double %x
        }"#;
    let text = verify(&["-"], pair).stdout;
    assert!(text.contains("\ndouble %x = 0.0\nrounding mode = round.downward\n"), "{text}");
    let json: Value = serde_json::from_str(&verify(&["--json", "-"], pair).stdout).unwrap();
    assert_eq!(json["counterexample"]["rounding"], "round.downward");
}
