use theriac_base::FloatKind;
use theriac_rules::{FixedType, TypeSet};

use super::*;

fn is_proven_at(report: &Report, widths: &[u32]) -> bool {
    let code = TypeSet::code(widths.iter().map(|&width| Some(FixedType::Int(width))));
    code.is_some_and(|code| report.types.iter().all(|types| types.contains(code)))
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
fn two_types_are_proven_in_every_combination_and_more_with_one_odd_width() {
    let two = prove_every_width(&rules("rule r: trunc(zext(x: T)): T => x"), &up_to(20));
    assert_eq!(two.types[0].codes().count(), 20 * 19 / 2);
    assert!(is_proven_at(&two, &[11, 19]) && !is_proven_at(&two, &[11, 21]));
    let three = prove_every_width(&rules("rule r: zext(zext(x)) => zext(x)"), &up_to(20));
    assert!(is_proven_at(&three, &[8, 11, 16]) && !is_proven_at(&three, &[8, 11, 19]));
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

#[test]
fn types_that_got_no_time_are_left_out_until_a_retry() {
    let family = rules("rule r: sub(or(x, y), and(x, y)) => xor(x, y)");
    let sample = prove(&family, &up_to(16));
    let no_time = Options { timeout: Duration::ZERO, max_width: 16 };
    let short = super::super::every_width::extend(&family, &no_time, sample, Default::default());
    assert_eq!(list_widths(&short.widths_proven), "1-8,16");
    assert!(is_proven_at(&short, &[16]) && !is_proven_at(&short, &[12]));
    let retried = retry(&family, &up_to(12), short);
    assert_eq!(list_widths(&retried.widths_proven), "1-12,16");
    assert!(is_proven_at(&retried, &[16]) && is_proven_at(&retried, &[12]));
}

#[test]
fn a_sample_in_the_ledger_gives_way_to_a_proof_at_every_width() {
    let family = rules("rule r: and(x, C) => x if C == -1");
    let (key, options, mut ledger) = (Fingerprint::of(&family), up_to(16), Ledger::default());
    ledger.record("r", key, &prove(&family, &options), &options);
    assert!(ledger.to_string().starts_with("theriac proofs version 1\n"));
    assert_eq!(ledger.get(key, Coverage::EveryWidth, &options), None);
    let report = prove_every_width(&family, &options);
    ledger.record("r", key, &report, &options);
    let text = ledger.to_string();
    assert!(text.starts_with("theriac proofs version 2\n") && text.lines().count() == 2);
    assert!(text.ends_with(" proven=1-16 up-to=16 types=0-15\n"), "{text}");
    for coverage in [Coverage::Sample, Coverage::EveryWidth] {
        assert_eq!(Ledger::parse(&text).unwrap().get(key, coverage, &options), Some(&report));
    }
}
