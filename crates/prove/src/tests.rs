mod every_width;
mod execute;
mod fuzz;
mod ledger;
mod mutation;

use expect_test::expect;
use theriac_rules::{Rule, Source};

use super::*;

pub(crate) fn rules(body: &str) -> Vec<Rule> {
    let prelude = Source { name: "prelude", text: include_str!("../../../rules/prelude.rules") };
    let text = format!("version 1\n{body}");
    theriac_rules::check(&[prelude, Source { name: "test", text: &text }]).unwrap()
}

pub(crate) fn built_in_texts() -> Vec<String> {
    let directory = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../rules")).unwrap();
    let mut paths: Vec<_> = directory.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rules"));
    paths.sort_by_key(|path| (!path.ends_with("prelude.rules"), path.clone()));
    paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

/// Scales the number of random cases, for a longer search than the default one.
pub(crate) fn effort() -> usize {
    std::env::var("THERIAC_TEST_EFFORT").map_or(1, |factor| factor.parse().unwrap())
}

fn up_to(max_width: u32) -> Options {
    Options { max_width, timeout: Duration::from_secs(600) }
}

/// Each rule's name starts with the verdict that it should get.
fn check_verdicts(max_width: u32, body: &str) {
    for text in body.split("rule ").skip(1) {
        let family = rules(&format!("rule {text}"));
        let report = prove(&family, &up_to(max_width));
        assert!(
            family[0].name.starts_with(report.verdict.name()),
            "{}: {report:?}",
            family[0].name
        );
        assert!(report.widths_tested.is_empty() || report.verdict != Verdict::Proven);
        let parse = |pair: &str| Some(theriac_text::parse("pair", pair.as_bytes()).unwrap());
        assert_eq!(report.clone().replayed(parse), report);
    }
}

#[test]
fn flags_and_attributes_that_are_not_written_are_unknown() {
    check_verdicts(
        8,
        "rule proven-weakened: select(icmp.eq(x, 0), 0, p @ ctpop(x)) => weaken(p)
         rule refuted-range: select(icmp.eq(x, 0), 0, p @ ctpop(x)) => p
         rule refuted-flag: select(icmp.eq(x, 0), 0, n @ sub(0, x)) => sub.nuw(0, x)
         rule refuted-kept: select(icmp.eq(x, -1), 0, a @ add(x, 1)) => a
         rule proven-both: o @ add(i @ add(x, A), B) => add[nuw: o.nuw && i.nuw](x, A + B)
         rule refuted-one: o @ add(i @ add(x, A), B) => add[nuw: o.nuw](x, A + B)",
    );
}

#[test]
fn every_small_width_and_predicate_counts() {
    check_verdicts(
        8,
        "rule refuted-at-one-bit canonical: add(x, x) => shl(x, 1)
         rule proven-above canonical: add(x, x) => shl(x, 1) if width(x) >u 1
         rule refuted-profit canonical: add(x, x) => shl(x, 1) when width(x) >u 1
         rule proven-zexts: icmp(P, zext(x: T), zext(y: T)) => icmp(P & 7, x, y)
         rule refuted-zexts: icmp(P, zext(x: T), zext(y: T)) => icmp(P, x, y)
         rule proven-pair canonical: uadd.with.overflow(x, 0) => pair(x, false)
         rule refuted-pair canonical: uadd.with.overflow(x, 1) => pair(x, false)
         rule vacuous-condition: and(x, C) => x if C >u 3, C <u 2
         rule vacuous-facts: and(x, y) => x if negative(x), non_negative(x)",
    );
}

#[test]
fn undefined_behaviour_and_facts() {
    check_verdicts(
        8,
        "rule proven-by-zero: udiv(x, 0) => poison
         rule refuted-new-division canonical: and(x, 0) => udiv(0, x)
         rule proven-picked canonical: mul(x, C) => select(C == 1, udiv(x, C), mul(x, C))
           if not_undef(x)
         rule proven-known: and(x, C) => x if bits_zero(x, ~C)
         rule refuted-known: and(x, C) => x if bits_one(x, ~C)
         rule refuted-no-promises-nothing: icmp.eq(x, 0) => true if !non_zero(x)
         rule refuted-poison canonical: select(a, b, false) => and(a, b)
         rule proven-poison canonical: select(a, b, false) => and(a, b) if implies_poison(b, a)",
    );
}

#[test]
fn undef_and_freeze() {
    check_verdicts(
        4,
        "rule refuted-reads rereads: sub(shl(x, 2), shl(x, 1)) => add(x, x)
         rule proven-defined: sub(shl(x, 2), shl(x, 1)) => add(x, x) if not_undef(x)
         rule proven-same-reads rereads: sub(add(x, x), 0) => add(x, x)
         rule proven-frozen grows: urem(x, C) => select(icmp.ult(f, C), f, sub(f, C))
           if C <s 0 with f = freeze(x)
         rule refuted-unfrozen grows rereads: urem(x, C) => select(icmp.ult(x, C), x, sub(x, C))
           if C <s 0
         rule proven-thaw rereads: freeze(x) => x if well_defined(x)
         rule refuted-thaw-undef rereads: freeze(x) => x if not_poison(x)
         rule refuted-thaw-poison: freeze(x) => x if not_undef(x)
         rule proven-sink canonical rereads: freeze(add(x, C)) => add(freeze(x), C)
         rule refuted-seen-freeze rereads: add(freeze(x), 0) => freeze(x)",
    );
}

#[test]
fn floats() {
    check_verdicts(
        16,
        "rule proven-minus-zero: fadd(x, -0.0) => x
         rule refuted-zero: fadd(x, 0.0) => x
         rule proven-nsz: fadd.nsz(x, 0.0) => x
         rule proven-negation: fneg(m @ fmul(x, C)) => fmul(x, fneg(C)) when one_use(m)
         rule refuted-seen-zero: fneg(fmul(x, C)) => fmul(x, fneg(C))
         rule refuted-nan-sign canonical: fneg(x) => fsub(-0.0, x)
         rule refuted-distribution: fadd(fmul(x, y), fmul(x, z)) => fmul(x, fadd(y, z))
         rule proven-unfused canonical: fmuladd.nnan(A, B, z) => fadd(z, fmul(A, B))
         rule unknown-library: cos(fneg(x)) => cos(x)",
    );
}

#[test]
fn a_licence_allows_identities_of_real_numbers_only() {
    let licence = |body: &str| {
        let report = prove(&rules(&format!("rule r grows rereads: {body}")), &up_to(16));
        report.verdict == Verdict::Proven
            && report.licence == Flags::REASSOC
            && report.widths_proven.is_empty()
    };
    assert!(licence("fadd.reassoc.nsz(fmul(x, y), fmul(x, z)) => fmul(x, fadd(y, z))"));
    // With x = -1, y = 1 and z = -1 the left side is 0, and the right -0.
    assert!(!licence("fadd.reassoc(fmul(x, y), fmul(x, z)) => fmul(x, fadd(y, z))"));
    assert!(licence("fdiv.reassoc.nnan(fdiv(x, A), B) => fmul(x, fdiv(1.0, fmul(A, B)))"));
    assert!(licence("fmul.reassoc.nnan.nsz(sqrt(x), sqrt(x)) => x"));
    assert!(!licence("fmul.reassoc.nsz(sqrt(x), sqrt(x)) => x"));
    assert!(licence("fmul.reassoc(exp2(x), exp2(y)) => exp2(fadd(x, y))"));
    assert!(licence("fmul.reassoc(pow(x, y), x) => pow(x, fadd(y, 1.0))"));
    assert!(licence("sqrt.reassoc(fmul(x, x)) => fabs(x)"));
    let holds = |body: &str| reals::holds(&rules(&format!("rule r grows rereads: {body}"))[0]);
    assert!(!holds("sqrt.reassoc(fmul(x, x)) => x"));
    assert!(!holds("fmul.reassoc(exp2(x), exp(y)) => exp2(fadd(x, y))"));
    assert!(!holds("fsub.reassoc(fmul(x, y), fmul(x, z)) => fmul(x, fadd(y, z))"));
}

#[test]
fn a_refuted_rule_comes_with_a_pair() {
    let report =
        prove(&rules("rule r: select(icmp.eq(x, 0), 0, p @ ctpop(x: i8)) => p"), &up_to(8));
    let Verdict::Refuted(example) = report.verdict else { panic!("{report:?}") };
    expect![[r#"
        ; Fails for %x = 0
        define i8 @src(i8 %x) {
          %v.3 = icmp eq i8 %x, 0
          %p = call range(i8 1, 0) i8 @llvm.ctpop.i8(i8 %x)
          %v.6 = select i1 %v.3, i8 0, i8 %p
          ret i8 %v.6
        }
        define i8 @tgt(i8 %x) {
          %p = call range(i8 1, 0) i8 @llvm.ctpop.i8(i8 %x)
          ret i8 %p
        }
    "#]]
    .assert_eq(&example.pair);
}

#[test]
fn a_timeout_is_no_proof() {
    let family = rules("rule r: sub(or(x, y), and(x, y)) => xor(x, y)");
    let report = prove(&family, &Options { timeout: Duration::ZERO, max_width: 16 });
    assert_eq!(report.verdict, Verdict::Unknown("timeout".into()));
    assert_eq!(
        (report.widths_proven, list_widths(&report.widths_tested)),
        (vec![], "1-8,16".into())
    );
}

#[test]
fn a_member_without_an_example_does_not_unprove_its_family() {
    use super::{Evidence, Findings, summarize};
    let member = |has_example| Findings {
        by_width: [(8, Evidence::Proven), (128, Evidence::Tested)].into(),
        has_example,
        gap: Some("timeout".to_owned()),
        ..Findings::default()
    };
    let report = summarize(&[member(true), member(false)]);
    assert_eq!(report.verdict, super::Verdict::Proven);
    assert_eq!((report.widths_proven, report.widths_tested), (vec![8], vec![128]));
    assert_eq!(summarize(&[member(false)]).verdict, super::Verdict::Unknown("timeout".to_owned()));
}
