mod random_loops;

use std::time::{Duration, Instant};

use theriac_ir::Module;

use super::{Means, Outcome, prove};
use crate::encode::Settings;
use crate::solve::Budget;
use crate::{Options, Side, Verdict, verify};

fn parse(text: &str) -> Module {
    theriac_text::parse("loop.ll", text.as_bytes())
        .unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn named<'m>(module: &'m Module, name: &str) -> Side<'m> {
    Side { module, function: module.function_named(name.as_bytes()).unwrap() }
}

fn side(module: &Module) -> Side<'_> {
    named(module, "f")
}

fn is_proven(source: &Module, target: &Module) -> bool {
    are_proven([source, target].map(side))
}

fn are_proven(sides: [Side; 2]) -> bool {
    are_proven_by(Means::Solver, sides)
}

fn are_proven_by(means: Means, sides: [Side; 2]) -> bool {
    let time = Duration::from_secs(300);
    let budget =
        Budget { deadline: Instant::now() + time, query: time, max_memory: 2 << 30, scripts: None };
    let settings = Settings {
        unroll: [0; 2],
        undef_inputs: true,
        poison_inputs: true,
        is_strict: true,
        vscale: 1,
        limits: budget.limits(),
    };
    matches!(prove(sides.map(|x| x.view()), means, &settings, &budget), Outcome::Proven)
}

/// `text` with the alternative at `index` in place of each `<<first|second|third>>`.
fn version(text: &str, index: usize) -> String {
    let pick = |part: &str| match part.split_once(">>") {
        Some((choices, rest)) => [choices.split('|').nth(index).unwrap(), rest].concat(),
        None => part.to_owned(),
    };
    text.split("<<").map(pick).collect()
}

#[test]
fn a_right_target_is_proven_and_its_wrong_twin_is_not() {
    check_twins(Means::Solver, include_str!("../../tests/induction.txt"));
}

#[test]
fn laws_prove_a_right_target_without_the_solver_and_not_its_wrong_twin() {
    check_twins(Means::Lockstep, include_str!("../../tests/lockstep.txt"));
}

fn check_twins(means: Means, text: &str) {
    let mut parts = text.split("\n;; ");
    let (common, mut failures, mut count) = (parts.next().unwrap(), Vec::new(), 0);
    for case in parts {
        let [source, right, wrong] =
            [0, 1, 2].map(|x| parse(&version(&format!("; {case}\n{common}"), x)));
        let answers =
            [right, wrong].map(|target| are_proven_by(means, [&source, &target].map(side)));
        failures.extend((answers != [true, false]).then(|| (case.lines().next(), answers)));
        count += 1;
    }
    assert!(count > 0 && failures.is_empty(), "{failures:#?}");
}

#[test]
fn a_difference_that_crosses_a_cut_is_not_proven_away() {
    let cases: Vec<&str> =
        include_str!("../../tests/induction-wrong.txt").split("\n;; ").skip(1).collect();
    let is_missed = |case: &&&str| {
        let module = parse(&format!("; {case}"));
        are_proven(["src", "tgt"].map(|name| named(&module, name)))
    };
    let missed: Vec<_> = cases.iter().filter(is_missed).map(|case| case.lines().next()).collect();
    assert!(!cases.is_empty() && missed.is_empty(), "{missed:#?}");
}

#[test]
fn locals_that_may_share_an_address_only_in_the_target_are_not_proven_apart() {
    let text = "define i1 @f() {
        %a = alloca i32
        %b = alloca i32
        call void @llvm.lifetime.start.p0(ptr %a)
        <<||call void @llvm.lifetime.end.p0(ptr %a)>>
        call void @llvm.lifetime.start.p0(ptr %b)
        %u = ptrtoint ptr %a to i64
        %v = ptrtoint ptr %b to i64
        %same = icmp eq i64 <<%u, %v|%v, %u|%v, %u>>
        ret i1 %same\n}";
    let [source, right, wrong] = [0, 1, 2].map(|x| parse(&version(text, x)));
    let options = Options { runs_first: false, ..Options::default() };
    let verdicts = [right, wrong].map(|x| verify(side(&source), side(&x), &options).verdict);
    assert_eq!(verdicts, [Verdict::Correct, Verdict::Unsupported]);
}

#[test]
fn irreducible_flow_is_refused() {
    let module = parse(
        "define void @f(i1 noundef %c) {
        entry:\n br i1 %c, label %a, label %b
        a:\n br label %b
        b:\n br label %a\n}",
    );
    assert!(!is_proven(&module, &module));
}
