//! Constrained operations, which only a run can tell apart.

use theriac_base::Rounding;
use theriac_verify::{Report, Verdict};

use crate::support::{check_modules, patient};

fn constrained(name: &str, operands: &str, mode: &str) -> String {
    format!(
        "%r = call float @llvm.experimental.constrained.{name}.f32({operands},
            metadata !\"round.{mode}\", metadata !\"fpexcept.ignore\") strictfp\n ret float %r"
    )
}

fn check(source: &str, target: &str) -> Report {
    let [source, target] = [source, target].map(|body| {
        format!(
            "declare void @set_mode()
            define float @f(float noundef %x) strictfp {{\n {body}\n}}"
        )
    });
    check_modules(&source, &target, &patient())
}

#[test]
fn subtracting_zero_changes_zero_only_when_rounding_down() {
    let report = |mode| check(&constrained("fsub", "float %x, float 0.0", mode), "ret float %x");
    for mode in ["downward", "dynamic"] {
        let found = report(mode).counterexample.expect("+0 - +0 is -0");
        assert_eq!(found.source.rounding, Some(Rounding::Down));
    }
    assert_eq!(report("upward").verdict, Verdict::Unknown);
}

#[test]
fn a_constant_is_rounded_in_the_mode_that_is_assumed() {
    let (below, above) = ("ret float 0x3FD5555540000000", "ret float 0x3FD5555560000000");
    for (mode, right, wrong) in [("downward", below, above), ("upward", above, below)] {
        let third = constrained("fdiv", "float 1.0, float 3.0", mode);
        assert_eq!(check(&third, right).verdict, Verdict::Unknown);
        assert_eq!(check(&third, wrong).verdict, Verdict::Wrong);
    }
}

#[test]
fn the_target_may_not_assume_a_mode() {
    let [source, target] =
        ["dynamic", "upward"].map(|x| constrained("fadd", "float %x, float 1.0", x));
    assert_eq!(check(&source, &target).verdict, Verdict::Wrong);
}

#[test]
fn a_callee_may_have_set_the_mode() {
    let [source, target] = ["dynamic", "upward"].map(|mode| {
        format!(
            "call void @set_mode() strictfp\n {}",
            constrained("fmul", "float %x, float %x", mode)
        )
    });
    assert_eq!(check(&source, &target).verdict, Verdict::Unknown);
}

#[test]
fn two_operations_in_a_row_must_assume_one_mode() {
    let verdict = |first: &str, between: &str| {
        let first = constrained("fmul", "float %x, float %x", first).replace("%r", "%unused");
        let first = first.replace("ret float %unused", between);
        let second = constrained("fadd", "float %x, float 1.0", "upward");
        check(&format!("{first}\n {second}"), "unreachable").verdict
    };
    assert_eq!(verdict("downward", ""), Verdict::Correct);
    assert_eq!(verdict("upward", ""), Verdict::Wrong);
    assert_eq!(verdict("dynamic", ""), Verdict::Wrong);
    assert_ne!(verdict("downward", "call void @set_mode() strictfp"), Verdict::Correct);
}
