//! Proofs at the types where a rule is to fire.

use theriac_base::FloatKind;
use theriac_rules::{FixedType, TypeSet};

use super::*;

fn is_proven_at(report: &Report, widths: &[u32]) -> bool {
    let chosen = widths.iter().map(|&width| Some(FixedType::Int(width)));
    !report.types.is_empty() && report.types.iter().all(|types| types.has(chosen.clone()))
}

#[test]
fn a_fault_between_the_sampled_types_is_found() {
    for (text, max_width) in [
        ("rule r: lshr(shl(x, C), C) => x if C == 0 || (width(x): i32) == 37", 64),
        (
            "rule r: trunc(w @ zext(x: T)): T => 0 if known_zero(x) == -1 || (width(x): i32) == 11 && (width(w): i32) == 13",
            16,
        ),
    ] {
        let family = rules(text);
        assert_eq!(prove(&family, &up_to(max_width)).verdict, Verdict::Proven, "{text}");
        let report = prove_every_width(&family, &up_to(max_width));
        let parse = |pair: &str| theriac_text::parse("pair", pair.as_bytes()).ok();
        assert_eq!(report.replayed(parse).verdict.name(), "refuted", "{text}");
    }
}

#[test]
fn a_rule_for_one_odd_width_is_not_vacuous() {
    let report = |width| {
        let text = format!("rule r: and(x, 0xffffff) => x if (width(x): i32) == {width}");
        prove_every_width(&rules(&text), &up_to(128))
    };
    assert_eq!(list_widths(&report(24).widths_proven), "1-64,128");
    assert_eq!(report(100).verdict, Verdict::Vacuous);
}

#[test]
fn a_decidable_rule_is_proven_at_any_widths() {
    let report = prove_every_width(&rules("rule r: zext(zext(x)) => zext(x)"), &up_to(8));
    assert!(report.has_all_widths() && is_proven_at(&report, &[11, 65, 4000]));
}

/// No proof of many widths at once knows `clmul`.
#[test]
fn two_types_are_proven_in_every_combination_and_more_with_one_odd_width() {
    let two = prove_every_width(&rules("rule r: clmul(trunc(x), 0) => 0"), &up_to(12));
    assert_eq!(two.types[0].codes().count(), 12 * 11 / 2);
    assert!(is_proven_at(&two, &[11, 9]) != is_proven_at(&two, &[9, 11]));
    assert!(!is_proven_at(&two, &[13, 9]) && !is_proven_at(&two, &[9, 13]));
    let three = prove_every_width(&rules("rule r: clmul(zext(zext(x)), 0) => 0"), &up_to(16));
    assert!(is_proven_at(&three, &[8, 11, 16]) && !is_proven_at(&three, &[8, 11, 13]));
}

#[test]
fn one_query_covers_all_combinations_up_to_a_bound() {
    let text = "rule r: trunc(bitreverse(bitreverse(x))) => trunc(x)";
    let report = prove_every_width(&rules(text), &up_to(128));
    assert_eq!(report.types[0].to_string(), "all-to-128");
    assert!(!report.has_all_widths());
    let either = |a, b| is_proven_at(&report, &[a, b]) || is_proven_at(&report, &[b, a]);
    assert!(either(97, 65) && !either(129, 65));
}

#[test]
fn types_that_got_no_time_are_left_out_until_a_retry() {
    let family = rules("rule r: and(mul(x, x), 1) => and(x, 1)");
    let no_time = Options { timeout: Duration::ZERO, max_width: 16 };
    let short = retry(&family, &no_time, prove(&family, &up_to(16)));
    assert_eq!(list_widths(&short.widths_proven), "1-8,16");
    assert_eq!((list_widths(&short.widths_open), &short.widths_tested), ("9-15".into(), &vec![]));
    assert!(is_proven_at(&short, &[16]) && !is_proven_at(&short, &[12]));
    let retried = retry(&family, &up_to(12), short);
    assert_eq!(list_widths(&retried.widths_proven), "1-12,16");
    assert!(is_proven_at(&retried, &[16]) && is_proven_at(&retried, &[12]));
}

#[test]
fn testing_adds_only_usual_types_and_refutes_a_wrong_rule() {
    let no_time = Options { timeout: Duration::ZERO, max_width: 16 };
    let tested = |text| {
        let family = rules(text);
        test_usual_types(&family, &up_to(16), retry(&family, &no_time, prove(&family, &up_to(8))))
    };
    let report = tested("rule r: and(mul(x, x), 1) => and(x, 1)");
    assert_eq!(
        (&report.widths_tested, list_widths(&report.widths_open)),
        (&vec![16], "9-15".into())
    );
    assert_eq!(report.tested_types[0].to_string(), "15");
    assert!(!is_proven_at(&report, &[16]));
    assert_eq!(tested("rule r: and(mul(x, x), 256) => 0").verdict.name(), "refuted");
}

#[test]
fn each_float_format_is_proven_by_itself() {
    let report =
        prove_every_width(&rules("rule r: fneg(n @ fneg(x)) => x when one_use(n)"), &up_to(128));
    for kind in FloatKind::ALL {
        let code = TypeSet::code([Some(FixedType::Float(kind))]);
        let is_proven = code.is_some_and(|code| report.types[0].contains(code));
        assert_eq!(is_proven, kind != FloatKind::PpcFp128, "{kind:?}");
    }
}
