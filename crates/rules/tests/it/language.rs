//! What the checker accepts, and what it says about the rest.

use expect_test::{Expect, expect};
use theriac_rules::{Error, ExprKind, Kinds, Rule, Source, check};

fn checked(body: &str) -> Result<Vec<Rule>, Vec<Error>> {
    let prelude = "version 1
        def log2(C) = cttz(C)
        pattern offset(x, A) = add(x, A)
        pattern offset(x, A) = x with A = 0";
    let text = format!("version 1\n{body}");
    check(&[Source { name: "prelude", text: prelude }, Source { name: "my.rules", text: &text }])
}

fn refused(body: &str, expected: Expect) {
    let errors = checked(body).expect_err("the rule should be refused");
    let lines: Vec<_> = errors
        .iter()
        .map(|error| format!("{}:{}: {}", error.line, error.column, error.message))
        .collect();
    expected.assert_eq(&lines.join("\n"));
}

#[test]
fn accepts_each_kind_of_rule() {
    let rules = checked(
        "rule select-zero-ctpop: select(icmp.eq(x, 0), 0, p @ ctpop(x)) => weaken(p)
         rule bit-test: select(icmp.eq(m @ and(x, M), 0), 0, C) => shl.nuw(m, log2(C) - log2(M))
           if pow2(M), pow2(C), C >u M
         rule add-add: o @ add(i @ add(x, A), B)
           => add[nuw: o.nuw && i.nuw, nsw: o.nsw && i.nsw && !sadd_overflows(A, B)](x, A + B)
         rule urem-by-huge grows: urem(x, C) => select(icmp.ult(f, C), f, sub(f, C))
           if C <s 0 with f = freeze(x)
         rule cttz-widen grows in x86-prepare:
           cttz(x: i32, false) => trunc(cttz(or(zext(x): i64, 1 << 32), true))
         rule compare-zexts: icmp(P, zext(x), zext(y)) => icmp(P & 7, x, y)
         rule sum-only: value(uadd.with.overflow(x, y)) => add(x, y)
         rule add-nothing canonical: uadd.with.overflow(x, 0) => pair(x, false)
         rule fadd-zero: fadd.nsz(x, 0.0) => x
         rule fneg-fmul: n @ fneg(m @ fmul(x, C)) => fmul[n & m](x, fneg(C))
         rule and-undef: and(x, undef(0)) => 0",
    )
    .unwrap();
    let simplifying: Vec<_> =
        rules.iter().filter(|rule| rule.simplifies()).map(|rule| &rule.name).collect();
    assert_eq!(simplifying, ["fadd-zero", "and-undef"]);
    let growth: Vec<_> = rules.iter().map(Rule::growth).collect();
    assert_eq!(growth, [-2, -1, -1, 3, 3, -2, -1, 0, -1, -1, -1]);
    assert_eq!(rules[4].set, "x86-prepare");
}

#[test]
fn families_and_alternatives_multiply() {
    let rules = checked(
        "rule r canonical for (p, q) in [(eq, ne), (ne, eq)]:
           icmp.p(offset(x, A), C) => icmp.q(x, C - A)",
    )
    .unwrap();
    let names: Vec<_> = rules.iter().map(Rule::full_name).collect();
    assert_eq!(names, ["r[p=eq #1]", "r[p=eq #2]", "r[p=ne #1]", "r[p=ne #2]"]);
}

#[test]
fn a_family_can_test_its_opcode() {
    let conditions = |body| -> Vec<ExprKind> {
        let first = |rule: &Rule| rule.expr(rule.conditions[0].expr).kind;
        checked(body).unwrap().iter().map(first).collect()
    };
    let [no, yes] = [0, 1].map(ExprKind::Int);
    assert_eq!(conditions("rule r for op in [and, or]: op(x, x) => x if op == and"), [yes, no]);
    assert_eq!(
        conditions("rule r for op in [uadd.sat, usub.sat]: op(x, 0) => x if op != uadd.sat"),
        [no, yes]
    );
    // Names that the file gives a meaning keep it.
    for body in [
        "rule r: add(x, C) => x if and == or with and = C, or = 0",
        "def and = 1 def or = 1 rule r: add(x, 0) => x if and == or",
        "rule r: add(x, 0) => x if icmp.eq == icmp.ne",
    ] {
        assert!(matches!(conditions(body)[..], [ExprKind::Compare(..)]), "{body}");
    }
    refused(
        "rule r: add(x, 0) => x if add == adn",
        expect!["2:34: expected the name of an operation"],
    );
}

#[test]
fn a_compared_type_is_never_returned_as_a_pointer() {
    let allows_pointers = |body| {
        let rule = &checked(body).unwrap()[0];
        rule.types.iter().any(|ty| ty.kinds.allows(Kinds::POINTER))
    };
    assert!(!allows_pointers("rule r: select(icmp.eq(p, q), p, q) => q"));
    assert!(allows_pointers("rule r: select(c, p, p) => p"));
    assert!(allows_pointers("rule r: icmp.eq(p, p) => true"));
}

#[test]
fn syntax_errors_point_at_their_cause() {
    refused(
        "rule a: add(x, 0 => x\nrule b add(x, 0) => x\nrule c: add(x, 0) =>",
        expect![[r#"
        2:18: expected `,` or `)`, found `=>`
        3:8: expected `:`, `for`, `in` or a mark such as `canonical`, found `add`
        4:21: expected a term"#]],
    );
    refused(
        "rule a: add(x, C) => x if C < 1",
        expect!["2:29: this operator needs a `u` or an `s`, as in `<u` or `>>s`"],
    );
    let errors = check(&[Source { name: "old.rules", text: "version 7" }]).unwrap_err();
    expect![[r#"
        old.rules:1:9: error: expected 1, the only version of the format, found `7`
        version 7
                ^"#]]
    .assert_eq(&errors[0].to_string());
}

#[test]
fn type_errors() {
    refused(
        "rule a: add(x, y) => z
rule b: add(x, 1.0) => x
rule c: add.exact(x, 0) => x
rule d canonical: trunc(x) => zext(x)
rule e: add(x, y) => x if y == 0
rule f grows: add(x, y) => trunc(zext(x))
rule g: add(uadd.with.overflow(x, y), 0) => x
rule a: add(x, 0) => x",
        expect![[r#"
            2:22: nothing binds `z`
            3:16: this would have to be both an integer and a float
            4:9: `add` has no flag or predicate `exact`
            5:6: no widths suit all the casts of this rule
            6:27: expected a constant, but this is any value
            7:34: nothing gives this a type: write one after a colon
            8:9: take an overflow intrinsic apart with `value` or `overflow`
            9:6: there is already a rule `a`"#]],
    );
}

#[test]
fn lints() {
    refused(
        "rule a: sub(shl(x, 2), shl(x, 1)) => add(x, x)
rule b: mul(x, 2) => shl(x, 1)
rule c: mul(x, -2) => sub(0, shl(x, 1))
rule d: o @ add(x, 0) => weaken(o)
rule e: add(xor(x, y), 0) => or(x, y) if not_undef(x)
rule f: add(freeze(x), 0) => x
rule g: or(and(x, y), o @ or(x, and(x, y))) => o",
        expect![[r#"
            2:6: `x` may be undef, and its reads may then differ: freeze it, require `not_undef(x)`, or mark the rule `rereads`
            3:6: this leaves as many instructions as it removes: mark it `canonical`
            4:6: this leaves more instructions than it removes: mark it `grows`
            5:6: the result uses the instruction that it replaces
            7:6: `x` may be undef, and its reads may then differ: freeze it, require `not_undef(x)`, or mark the rule `rereads`
            8:6: `x` may be undef, and its reads may then differ: freeze it, require `not_undef(x)`, or mark the rule `rereads`"#]],
    );
}

#[test]
fn runaway_input_is_refused() {
    refused(
        "def f(C) = f(C)\nrule a: add(x, C) => x if f(C)",
        expect!["2:12: this expands without end, or to too much"],
    );
    refused(
        "pattern p(x) = add(p(x), 1)\nrule a: p(x) => x",
        expect!["2:20: this expands without end, or to too much"],
    );
    refused(
        &format!("rule a: add(x, {}0) => x", "(".repeat(100_000)),
        expect!["2:78: terms nest more than 64 deep"],
    );
    refused(
        &format!("rule a: add(x, 0{}) => x", "+0".repeat(100_000)),
        expect!["2:141: terms nest more than 64 deep"],
    );
    let doubling = format!("{}C{}", "d(".repeat(30), ")".repeat(30));
    refused(
        &format!("def d(C) = C + C\nrule a: add(x, C) => {doubling}"),
        expect!["3:6: a constant expression of this rule expands to too much"],
    );
}

#[test]
fn a_shadowed_rule_is_an_error() {
    refused(
        "rule general: and(x, or(x, y)) => x
rule commuted: and(or(add(a, b), z), z) => z
rule narrow: and(x: i8, or(x, 1)) => x
rule other: or(x, xor(x, y)) => or(x, y)",
        expect![[r#"
            3:6: this never fires: `general` at my.rules:2 always does first
            4:6: this never fires: `general` at my.rules:2 always does first"#]],
    );
    let conditional = "rule a: mul(x, C) => x if C == 1\nrule b: mul(x, 0) => 0";
    assert_eq!(checked(conditional).unwrap().len(), 2);
}

#[test]
fn a_files_own_definitions_hide_the_preludes_from_it_alone() {
    let prelude = "version 1
        def step = 1
        def next(C) = C + step
        pattern shifted(x) = shl(x, k)";
    let own = "version 1
        def step = 2
        def k = 3
        pattern shifted(x) = lshr(x, k)
        rule own canonical: add(shifted(x), step) => sub(x, next(5))";
    let other = "version 1
        def k = 4
        rule other canonical: add(shifted(x), step) => xor(x, k)";
    let sources = [("prelude", prelude), ("own", own), ("other", other)];
    let rules = check(&sources.map(|(name, text)| Source { name, text })).unwrap();
    let summary = |rule: &Rule| {
        let ops = rule.nodes.iter().filter_map(|node| Some(node.kind.op()?.name()));
        let numbers = rule.exprs.iter().filter_map(|expr| match expr.kind {
            ExprKind::Int(number) => Some(number),
            _ => None,
        });
        format!("{:?} {:?}", ops.collect::<Vec<_>>(), numbers.collect::<Vec<_>>())
    };
    assert_eq!(summary(&rules[0]), r#"["lshr", "add", "sub"] [3, 2, 5, 1]"#);
    assert_eq!(summary(&rules[1]), r#"["shl", "add", "xor"] [1, 4]"#);
    assert!(checked("def offset = 1 pattern log2(x) = sub(0, x)").is_ok());
    refused("def log2(C) = C\ndef log2(C) = C", expect![["3:5: `log2` is already defined"]]);
}

#[test]
fn a_line_may_end_in_a_lone_cr() {
    for end in ["\n", "\r\n", "\r"] {
        let lines = ["# one", "rule a: and(x, x) => x # two", "", "rule b: or(x, x) => x", ""];
        let rules = checked(&lines.join(end)).unwrap();
        assert_eq!(rules.iter().map(|rule| rule.line).collect::<Vec<_>>(), [3, 5]);
        let errors =
            checked(&lines.join(end).replace("or(x, x) => x", "or(x, x) => y")).unwrap_err();
        let Error { line, column, source_line, .. } = &errors[0];
        assert_eq!((*line, *column, &source_line[..]), (5, 21, "rule b: or(x, x) => y"));
    }
}
