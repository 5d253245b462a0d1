mod random_loops;

use std::time::{Duration, Instant};

use theriac_ir::Module;

use super::{Outcome, prove};
use crate::Side;
use crate::encode::Settings;
use crate::solve::Budget;

fn parse(text: &str) -> Module {
    theriac_text::parse("loop.ll", text.as_bytes())
        .unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn side(module: &Module) -> Side<'_> {
    Side { module, function: module.function_named(b"f").unwrap() }
}

fn is_proven(source: &Module, target: &Module) -> bool {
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
    matches!(prove([source, target].map(|x| side(x).view()), &settings, &budget), Outcome::Proven)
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
    let mut parts = include_str!("../../tests/induction.txt").split("\n;; ");
    let (common, mut failures, mut count) = (parts.next().unwrap(), Vec::new(), 0);
    for case in parts {
        let [source, right, wrong] =
            [0, 1, 2].map(|x| parse(&version(&format!("; {case}\n{common}"), x)));
        let answers = [right, wrong].map(|target| is_proven(&source, &target));
        failures.extend((answers != [true, false]).then(|| (case.lines().next(), answers)));
        count += 1;
    }
    assert!(count > 0 && failures.is_empty(), "{failures:#?}");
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
