//! Checks what the analysis claims of random four-bit loops against every run of them.

use super::*;
use theriac_base::{ApInt, Flags, IntPredicate};
use theriac_ir::View;

const WIDTH: u32 = 4;
/// A loop that takes more back edges never ends, since it has repeated a state.
const ENDLESS: u64 = 18;

fn random_loop(random: &mut fastrand::Rng) -> String {
    let mut pick = |choices: &[&str]| match choices[random.usize(..choices.len())] {
        "#" => random.i8(-8..8).to_string(),
        "?" => IntPredicate::ALL[random.usize(..10)].name().to_owned(),
        word => word.to_owned(),
    };
    let (flags, outer) = (["", "", "nsw", "nuw"], ["%a", "%b", "%b", "%c", "#", "0"]);
    let inner = ["%i", "%next", "%next", "%shifted"];
    let derived = format!(
        "{} i4 {}, {}",
        pick(&["add", "add nsw", "add nuw", "sub", "sub nuw", "mul", "and"]),
        pick(&["%a", "%b"]),
        pick(&["#", "#", "%a"])
    );
    let start = pick(&["%a", "%a", "%c", "0", "#"]);
    let (predicate, bound) = (pick(&["?", "ult", "slt", "ne"]), pick(&outer));
    let guard = match pick(&["same", "same", "other", "none"]).as_str() {
        "same" => format!("{predicate} i4 {start}, {bound}"),
        "other" => format!("{} i4 {}, {}", pick(&["?"]), pick(&outer), pick(&outer)),
        _ => "eq i4 0, 0".to_owned(),
    };
    let step = format!("{} i4 %i, {}", pick(&flags), pick(&["1", "1", "-1", "2", "#"]));
    let step = format!("{} {step}", pick(&["add", "add", "add", "sub"]));
    let shifted = format!("{} {} i4 %i, {}", pick(&["add", "mul"]), pick(&flags), pick(&outer));
    let early = format!("{} i4 {}, {}", pick(&["?"]), pick(&inner), pick(&outer));
    let (early_exit, attribute) = (pick(&["%done", "%latch"]), pick(&["", "", "mustprogress"]));
    let probe = format!("{} i4 {}, {}", pick(&["?"]), pick(&inner), pick(&outer));
    let (widened, tested) = (pick(&inner), pick(&inner));
    format!(
        "define void @f(i4 %a, i4 %b) {attribute} {{
         entry:\n %c = {derived}\n %guard = icmp {guard}\n br i1 %guard, label %ahead, label %done
         ahead:\n br label %loop
         loop:\n %i = phi i4 [{start}, %ahead], [%next, %latch]
           %next = {step}\n %shifted = {shifted}\n %early = icmp {early}
           br i1 %early, label %latch, label {early_exit}
         latch:\n %zext = zext i4 {widened} to i8\n %sext = sext i4 {widened} to i8
           %probe = icmp {probe}\n %late = icmp {predicate} i4 {tested}, {bound}
           br i1 %late, label %loop, label %done
         done:\n ret void\n}}"
    )
    .replace("br i1 %early, label %latch, label %latch", "br label %latch")
}

fn read(bits: i128, width: u32, signed: bool) -> i128 {
    if signed { bits << (128 - width) >> (128 - width) } else { bits & ((1 << width) - 1) }
}

/// The values of one run. `None` is poison.
struct Run<'a> {
    view: View<'a>,
    values: Vec<Option<i128>>,
    back_edges: u64,
}

impl Run<'_> {
    fn get(&self, value: Value) -> Option<i128> {
        self.view
            .cx
            .signed_value(value)
            .map_or_else(|| self.values[value.index()], |it| Some(it.into()))
    }

    fn execute(&self, inst: Value, from: Block) -> Option<i128> {
        let (view, op) = (self.view, self.view.op(inst));
        if op == Op::Phi {
            return self.get(view.incoming_value(inst, from)?);
        }
        let exact = |signed| {
            let operand = |index| Some(read(self.get(view.operand(inst, index))?, WIDTH, signed));
            Some(match op {
                Op::Add => operand(0)? + operand(1)?,
                Op::Sub => operand(0)? - operand(1)?,
                Op::Mul => operand(0)? * operand(1)?,
                Op::And => operand(0)? & operand(1)?,
                Op::ICmp => {
                    let [a, b] =
                        [operand(0)?, operand(1)?].map(|it| ApInt::from_i64(WIDTH, it as i64));
                    a.compare(view.int_predicate(inst)?, &b).into()
                }
                _ => operand(0)?,
            })
        };
        for (flag, signed) in [(Flags::NSW, true), (Flags::NUW, false)] {
            if view.flags(inst).contains(flag) {
                exact(signed).filter(|&it| read(it, WIDTH, signed) == it)?;
            }
        }
        exact(op == Op::SExt)
    }

    fn evaluate(&self, scev: &ScalarEvolution, expr: Scev, signed: bool) -> Option<i128> {
        let part = |part, signed| self.evaluate(scev, part, signed);
        let bits = match *scev.expr(expr) {
            Expr::Constant(number) => number.into(),
            Expr::Unknown(value) => self.get(value)?,
            Expr::Add(constant, ref terms) => {
                terms.iter().try_fold(constant.into(), |sum: i128, it| {
                    Some(sum + part(it.0, false)? * i128::from(it.1))
                })?
            }
            Expr::Binary(op, a, b) => {
                let signed = matches!(op, Op::SMin | Op::SMax);
                let (a, b) = (part(a, signed)?, part(b, signed)?);
                match op {
                    Op::Mul => a * b,
                    Op::UDiv => a / b,
                    Op::UMin | Op::SMin => a.min(b),
                    _ => a.max(b),
                }
            }
            Expr::Cast(op, operand) => part(operand, op == Op::SExt)?,
            Expr::AddRec { start, step, .. } => {
                part(start, false)? + part(step, false)? * i128::from(self.back_edges)
            }
        };
        Some(read(bits, scev.width(expr), signed))
    }
}

/// Runs the function, and calls `check` after each instruction and each branch. `None` if it
/// branches on poison.
fn run<'a>(view: View<'a>, input: i128, mut check: impl FnMut(&Run, Value)) -> Option<Run<'a>> {
    let mut run = Run { view, values: vec![None; view.value_count()], back_edges: 0 };
    for (argument, bits) in view.arguments().zip([input, input >> WIDTH]) {
        run.values[argument.index()] = Some(bits);
    }
    let (mut from, mut block) = (view.entry(), view.entry());
    while run.back_edges < ENDLESS {
        let end = view.terminator(block);
        for inst in view.insts(block).filter(|&inst| inst != end) {
            run.values[inst.index()] = run.execute(inst, from);
            check(&run, inst);
        }
        let next = match *view.operands(end) {
            [] => break,
            [only] => only,
            [condition, ref targets @ ..] => targets[usize::from(run.get(condition)? == 0)],
        };
        (from, block) = (block, next.as_block()?);
        run.back_edges += u64::from(view.name(from) == Some(b"latch") && view.has_phis(block));
    }
    Some(run)
}

#[test]
fn claims_about_random_loops_hold_in_every_run() {
    let mut random = fastrand::Rng::with_seed(11);
    let (mut counted, mut decided, mut widened) = (0, 0, 0);
    let rounds = 400;
    for _ in 0..rounds {
        let text = random_loop(&mut random);
        let module =
            theriac_text::parse("test", text.as_bytes()).unwrap_or_else(|it| panic!("{it}"));
        let view = View::new(&module.context, &module.functions[0]);
        let dominators = DominatorTree::new(&view);
        let forest = LoopForest::new(&view, &dominators);
        let id = forest.innermost_first().next().unwrap();
        let mut scev = ScalarEvolution::new(view.cx, &forest, &dominators);
        let limit = scev.backedge_count(view, id);
        let mut claims = vec![None; view.value_count()];
        for inst in view.all_insts().filter(|&inst| view.ty(inst).is_int()) {
            let mut expr = scev.of(view, inst);
            let mut facts = scev.facts_before(view, inst);
            if let Some(test) = Test::of(view, inst, true)
                && let Some(holds) =
                    scev.compare(view, &mut facts, test.predicate, (test.left, test.right))
            {
                expr = scev.constant(Type::I1, holds.into());
                decided += usize::from(view.name(inst) == Some(b"probe"));
            }
            widened += usize::from(scev.width(expr) == 8 && scev.recurrence(expr, id).is_some());
            claims[inst.index()] = Some(expr);
        }
        counted += usize::from(limit.exact.is_some());

        for input in 0..1 << (2 * WIDTH) {
            let mut fault = None;
            let check = |run: &Run, inst: Value| {
                let expr = claims[inst.index()].unwrap();
                let actual = run.get(inst).map(|bits| read(bits, scev.width(expr), false));
                if actual.is_some() && actual != run.evaluate(&scev, expr, false) {
                    fault = Some(inst);
                }
            };
            let Some(run) = run(view, input, check) else { continue };
            let is_endless = run.back_edges == ENDLESS;
            if is_endless && view.function_has(theriac_ir::AttrKind::MustProgress) {
                continue;
            }
            assert_eq!(
                fault.map(|it| String::from_utf8_lossy(view.name(it).unwrap())),
                None,
                "input {input:#x} of {text}"
            );
            let guard = view.operand(view.terminator(view.entry()), 0);
            if run.get(guard) == Some(0) {
                continue;
            }
            let taken = i128::from(run.back_edges);
            let value = |expr: Option<Scev>| run.evaluate(&scev, expr?, false);
            let is_right = value(limit.exact).is_none_or(|exact| exact == taken)
                && value(limit.bound).is_none_or(|bound| bound >= taken)
                && limit.max.is_none_or(|max| max >= run.back_edges);
            assert!(is_right, "{taken} back edges for input {input:#x} of {text}");
        }
    }
    let floor = rounds / 8;
    assert!(counted > floor && decided > floor && widened > floor, "{counted} {decided} {widened}");
}
