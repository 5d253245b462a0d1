//! Z3 as the oracle. Without it these tests say that they skip, or fail if `CI` is set.

use std::io::Write;
use std::process::{Command, Stdio};

use super::formulas::{BINARY, Generator, OVERFLOWS};
use super::{effort, random_value, solve};
use crate::{Answer, Terms};

/// One answer for each script.
fn ask_z3(scripts: &[String]) -> Option<Vec<String>> {
    let started =
        Command::new("z3").arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let Ok(mut z3) = started else {
        assert!(std::env::var_os("CI").is_none(), "z3 is required when CI is set");
        // Written past the test harness, which hides what a passing test prints.
        writeln!(std::io::stderr(), "skipped: z3 is not installed").unwrap();
        return None;
    };
    z3.stdin.take().unwrap().write_all(scripts.join("(reset)\n").as_bytes()).unwrap();
    let output = String::from_utf8(z3.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(output.lines().count(), scripts.len(), "{output}");
    Some(output.lines().map(String::from).collect())
}

#[test]
fn operations_mean_what_smtlib_says() {
    let mut scripts = Vec::new();
    for operation in BINARY.iter().chain(OVERFLOWS) {
        let t = Terms::new();
        let [a, b] = ["a", "b"].map(|name| t.var(name, 4));
        let built = (operation.build)(&t, a, b);
        let result = t.var("r", t.width(built));
        let expected = match operation.smtlib.split_once("_extend ") {
            None => operation.smtlib.to_string(),
            Some((how, op)) => {
                let wide = format!("(_ {how}_extend 4)");
                format!("(ite (= ({op} ({wide} a) ({wide} b)) ({wide} ({op} a b))) #b0 #b1)")
            }
        };
        let claim = format!(
            "(assert (let ((a |a!{}|) (b |b!{}|)) (distinct |r!{}| {expected})))(check-sat)",
            a.index(),
            b.index(),
            result.index()
        );
        scripts.push(t.to_smtlib(&[t.eq(result, built)]).replace("(check-sat)", &claim));
    }
    let Some(answers) = ask_z3(&scripts) else { return };
    assert_eq!(answers, vec!["unsat"; scripts.len()]);
}

#[test]
fn answers_agree_with_z3() {
    let (mut scripts, mut ours) = (Vec::new(), Vec::new());
    for seed in 0..100 * effort() {
        let mut rng = fastrand::Rng::with_seed(seed);
        let width = [8, 10][seed as usize % 2];
        let t = Terms::new();
        let input = vec![random_value(&mut rng, width); 2];
        let mut generator = Generator::new(&t, seed, &[input]);
        let f = t.function("f|", 1);
        let [a, b] = [(); 2].map(|()| t.apply(f, &[t.zext_or_trunc(generator.grow().term, 4)]));
        (0..8).for_each(|_| drop(generator.grow()));
        let mut assertions: Vec<_> = (0..3).map(|_| generator.condition().term).collect();
        assertions.push(t.implies(a, b));
        scripts.push(t.to_smtlib(&assertions));
        ours.push(match solve(&t, &assertions) {
            Answer::Sat(_) => "sat",
            Answer::Unsat => "unsat",
            Answer::Unknown(_) => "unknown",
        });
    }
    assert!(ours.contains(&"sat") && ours.contains(&"unsat"));
    let Some(answers) = ask_z3(&scripts) else { return };
    for ((ours, theirs), script) in ours.iter().zip(&answers).zip(&scripts) {
        assert_eq!(ours, theirs, "{script}");
    }
}
