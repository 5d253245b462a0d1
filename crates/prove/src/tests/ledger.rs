//! What a ledger keeps, and what it makes of older ones.

use super::*;

const MASK: &str = "rule r: and(x, C) => x if C == -1";
const SQUARE: &str = "rule r: and(mul(x, x), 1) => and(x, 1)";

fn recorded(family: &[Rule], report: &Report, options: &Options) -> Ledger {
    let mut ledger = Ledger::default();
    ledger.record(family, Fingerprint::of(family), report, options);
    Ledger::parse(&ledger.to_string()).unwrap()
}

#[test]
fn the_ledger_knows_a_rule_until_it_changes() {
    let key = |body| Fingerprint::of(&rules(body));
    let report = prove_every_width(&rules(MASK), &up_to(16));
    let ledger = recorded(&rules(MASK), &report, &up_to(16));
    let renamed = key("\nrule other: and(y, D) => y if D == -1");
    assert_eq!(ledger.get(renamed, &up_to(8)), Some(&report));
    assert_eq!(ledger.get(renamed, &up_to(32)), None);
    assert_eq!(ledger.get(key("rule r: and(x, C) => x when C == -1"), &up_to(8)), None);
    assert_eq!(ledger.get(key("rule r: or(x, C) => x if C == -1"), &up_to(8)), None);
    assert_eq!(Ledger::parse("theriac proofs version 4\n").unwrap_err().line, 1);
    assert_eq!(Ledger::parse(&format!("{ledger}r 12 proven=\n")).unwrap_err().line, 3);
}

#[test]
fn a_retry_at_narrow_widths_is_added_to_the_wider_proof() {
    let family = rules(SQUARE);
    let no_time = Options { timeout: Duration::ZERO, max_width: 16 };
    let earlier = retry(&family, &no_time, prove(&family, &up_to(8)));
    let (key, mut ledger) = (Fingerprint::of(&family), recorded(&family, &earlier, &no_time));
    ledger.record(&family, key, &retry(&family, &up_to(12), earlier), &up_to(12));
    let kept = ledger.get(key, &up_to(16)).unwrap();
    let lists = [&kept.widths_proven, &kept.widths_open].map(|widths| list_widths(widths));
    assert_eq!(lists, ["1-12", "13-16"]);
}

#[test]
fn a_proof_of_an_older_version_is_only_the_start_of_a_new_one() {
    let family = rules(SQUARE);
    let (key, no_time) =
        (Fingerprint::of(&family), Options { timeout: Duration::ZERO, max_width: 32 });
    let current = recorded(&family, &prove(&family, &up_to(1)), &up_to(1)).to_string();
    let fingerprint = current.lines().nth(1).unwrap().split(' ').nth(1).unwrap();
    for (version, fields, kept) in [
        (1, "proven=1-8,16 tested=32,64,128", "0-7,15"),
        (2, "proven=1-20 tested=21-64,128 types=0-19", "0-19"),
    ] {
        let text = format!("theriac proofs version {version}\nr {fingerprint} {fields}\n");
        let ledger = Ledger::parse(&text).unwrap();
        assert_eq!(ledger.get(key, &up_to(8)), None);
        let report = retry(&family, &no_time, ledger.partial(key).unwrap().clone());
        assert_eq!(report.types[0].to_string(), kept);
        assert!(report.widths_tested.is_empty() && report.widths_open.contains(&32));
    }
}

#[test]
fn a_member_is_not_credited_with_a_width_that_only_another_was_tried_at() {
    let family = rules(
        "pattern p(x) = bswap(bswap(x))
         pattern p(x) = and(x, 255)
         rule r: p(x) => x if (width(x): i32) == 16",
    );
    for narrow in [prove(&family, &up_to(8)), prove_every_width(&family, &up_to(8))] {
        let ledger = recorded(&family, &narrow, &up_to(8));
        let earlier = ledger.partial(Fingerprint::of(&family)).unwrap().clone();
        assert_eq!(retry(&family, &up_to(16), earlier).verdict.name(), "refuted");
    }
}
