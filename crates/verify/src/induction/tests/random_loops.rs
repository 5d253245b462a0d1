//! What is proven of random loops must hold on every input.

use fastrand::Rng;
use theriac_interp::{Ending, FirstChoices, Options, Sandbox, Val};
use theriac_ir::Module;

use super::{is_proven, parse, side};

const PAIRS: u64 = 60;
/// The exit test reads one of 64 states, so a loop that has not ended by then never does.
const MAX_STEPS: u64 = 2000;

/// The options for each part of what a loop does. It has a counter `i` and a sum `s`.
const PARTS: [&[&str]; 11] = [
    &["0", "1", "%a"],
    &["1", "1", "2", "-1"],
    &["", "", "nsw", "nuw"],
    &["ult", "slt", "ne", "ule"],
    &["i", "i", "i", "s"],
    &["add", "add nuw", "sub nuw", "xor", "mul", "mul nsw"],
    &["%i.byte", "%a.byte", "37"],
    &["ne", "ult", "sge"],
    &["0", "3", "-3", "%n"],
    &["i", "s", "s"],
    &["", ", !llvm.loop !0"],
];

type Loop = [&'static str; PARTS.len()];

/// How a loop is written, which has no bearing on what it does.
struct Style {
    is_rotated: bool,
    has_wide_counter: bool,
    /// Where the sum is kept, if not in a phi.
    home: Option<&'static str>,
}

impl Style {
    fn random(random: &mut Rng) -> Style {
        let home = [None, None, Some("%slot"), Some("@g")][random.usize(..4)];
        Style { is_rotated: random.bool(), has_wide_counter: random.u8(..4) == 0, home }
    }

    /// What passes may make of this one.
    fn optimized(&self, random: &mut Rng) -> Style {
        Style {
            is_rotated: self.is_rotated || random.bool(),
            has_wide_counter: self.has_wide_counter || random.u8(..4) == 0,
            home: self.home.filter(|_| random.bool()),
        }
    }
}

fn text(parts: Loop, style: &Style) -> String {
    let [start, step, flag, predicate, tested, operation, operand, guard, limit, result, mark] =
        parts;
    let (counter, widen) = match style.has_wide_counter {
        true => (
            "%w = phi i6 [ %start.w, %entry ], [ %i.next.w, %latch ]\n %i = trunc i6 %w to i3"
                .into(),
            "%i.next.w = zext i3 %i.next to i6",
        ),
        false => (format!("%i = phi i3 [ {start}, %entry ], [ %i.next, %latch ]"), ""),
    };
    let store =
        |value| style.home.map_or(String::new(), |home| format!("store i8 {value}, ptr {home}"));
    let phis = match style.home {
        Some(home) => format!("{counter}\n %s = load i8, ptr {home}"),
        None => format!("%s = phi i8 [ %a.byte, %entry ], [ %s.next, %latch ]\n {counter}"),
    };
    // Leaves the loop, or goes on to `stay`. The result is then `%NAME.result`.
    let test = |name: &str, [i, s]: [&str; 2], stay: &str| {
        format!(
            "%{name}.i = or i3 {i}, 0\n %{name}.s = trunc i8 {s} to i3
            %{name}.result = {}
            %{name} = icmp {predicate} i3 %{name}.{tested}, %n
            br i1 %{name}, label %{stay}, label %exit",
            if result == "i" { format!("zext i3 {i} to i8") } else { format!("or i8 {s}, 0") }
        )
    };
    let [enter, top, bottom, exit] = match style.is_rotated {
        true => [
            test("enters", [start, "%a.byte"], "head"),
            "br label %body".into(),
            test("again", ["%i.next", "%s.next"], "head"),
            "[ %enters.result, %entry ], [ %again.result, %latch ]".into(),
        ],
        false => [
            "br label %head".into(),
            test("stays", ["%i", "%s"], "body"),
            "br label %head".into(),
            "[ %stays.result, %head ]".into(),
        ],
    };
    let (first, next) = (store("%a.byte"), store("%s.next"));
    format!(
        "@g = global i8 0
        define i8 @f(i3 noundef %a, i3 noundef %n) {{
        entry:\n %slot = alloca i8\n %start.w = zext i3 {start} to i6\n %a.byte = zext i3 %a to i8
          {first}\n {enter}
        head:\n {phis}\n {top}
        body:\n %does = icmp {guard} i3 %i, {limit}\n br i1 %does, label %work, label %latch
        work:\n %i.byte = zext i3 %i to i8\n %new = {operation} i8 %s, {operand}\n br label %latch
        latch:\n %s.next = phi i8 [ %s, %body ], [ %new, %work ]\n {next}
          %i.next = add {flag} i3 %i, {step}\n {widen}\n {bottom}{mark}
        exit:\n %r = phi i8 {exit}\n store i8 %r, ptr @g\n ret i8 %r\n}}
        !0 = distinct !{{!0, !1}}\n!1 = !{{!\"llvm.loop.mustprogress\"}}"
    )
}

#[derive(PartialEq)]
enum Run {
    Undefined,
    Endless,
    Poison,
    Returns(Val),
}

fn run(module: &Module, parts: Loop, input: u64) -> Run {
    let (arguments, function) =
        ([input % 8, input / 8].map(|x| Val::int(3, x)), side(module).function);
    let options = Options { max_steps: MAX_STEPS, ..Options::default() };
    let world = &mut Sandbox::default();
    match theriac_interp::run(module, function, &arguments, world, &mut FirstChoices, &options)
        .ending
    {
        Ending::Returned(Val::Poison(_)) => Run::Poison,
        Ending::Returned(result) => Run::Returns(result),
        Ending::Hangs | Ending::OutOfSteps if parts.ends_with(&[""]) => Run::Endless,
        Ending::Hangs | Ending::OutOfSteps | Ending::Undefined { .. } => Run::Undefined,
        other => panic!("{other:?}"),
    }
}

#[test]
fn no_run_contradicts_a_proof() {
    let (mut proven, mut wrong) = (0, 0);
    for seed in 0..PAIRS {
        let random = &mut Rng::with_seed(seed);
        let before: Loop = PARTS.map(|options| options[random.usize(..options.len())]);
        let mut after = before;
        for _ in 0..random.u8(..4) {
            let part = random.usize(..PARTS.len());
            after[part] = PARTS[part][random.usize(..PARTS[part].len())];
        }
        let style = Style::random(random);
        let texts = [text(before, &style), text(after, &style.optimized(random))];
        let [source, target] = texts.each_ref().map(|text| parse(text));
        let refines = (0..64).all(|input| match run(&source, before, input) {
            Run::Undefined => true,
            Run::Poison => matches!(run(&target, after, input), Run::Poison | Run::Returns(_)),
            other => run(&target, after, input) == other,
        });
        let is_proven = is_proven(&source, &target);
        assert!(refines || !is_proven, "seed {seed}:\n{}", texts.join("\n"));
        (proven, wrong) = (proven + u64::from(is_proven), wrong + u64::from(!refines));
    }

    assert!(proven >= PAIRS / 5 && wrong >= PAIRS / 5, "{proven} are proven, and {wrong} wrong");
}
