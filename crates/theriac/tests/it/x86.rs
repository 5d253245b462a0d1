//! x86's vector intrinsics mean what the processor computes, and what opt folds them to.

use std::fmt::Write;
use std::process::Command;

use theriac_base::ApInt;
use theriac_semantics::x86::{IntType, Intrinsic};
use theriac_semantics::{ChooseZero, Concrete, Lane};

use crate::support::{finish, llvm_tool};

const ROUNDS: usize = 12;

/// A call on constants, and the result that the semantics gives it.
struct Case {
    intrinsic: Intrinsic,
    operands: Vec<String>,
    result: String,
}

fn spelled(IntType { lanes, width }: IntType) -> String {
    lanes.map_or(format!("i{width}"), |lanes| format!("<{lanes} x i{width}>"))
}

/// A constant with its type.
fn constant<'l>(ty: IntType, lanes: impl Iterator<Item = &'l Lane<ApInt, bool>>) -> String {
    let lanes = lanes.map(|lane| format!("i{} {}", ty.width, lane.bits.to_i64().unwrap()));
    let lanes = lanes.collect::<Vec<_>>().join(", ");
    if ty.lanes.is_some() { format!("{} <{lanes}>", spelled(ty)) } else { lanes }
}

/// The rounds take turns with any numbers, the extremes, and counts that a shift keeps bits for.
fn random_lanes(random: &mut fastrand::Rng, ty: IntType, style: usize) -> Vec<Lane<ApInt, bool>> {
    let top = 1u64 << (ty.width - 1);
    let lane = |index| match style {
        0 => random.u64(..),
        1 => [0, 1, top, top, top - 1, u64::MAX][random.usize(..6)],
        2 => random.u64(..=u64::from(ty.width) + 1),
        _ if index == 0 => random.u64(1..16),
        _ => 0,
    };
    let numbers = (0..ty.lanes.unwrap_or(1)).map(lane);
    numbers.map(|number| Lane::defined(ApInt::from_u64(ty.width, number))).collect()
}

fn cases(wanted: impl Fn(&Intrinsic) -> bool) -> Vec<Case> {
    let mut random = fastrand::Rng::with_seed(86);
    let case = |(intrinsic, round): (Intrinsic, usize)| {
        let types = intrinsic.operand_types();
        let styles = [round / 4 % 2, round % 4, 0];
        let lanes: Vec<_> = types
            .iter()
            .zip(styles)
            .map(|(&ty, style)| random_lanes(&mut random, ty, style))
            .collect();
        let result = intrinsic.eval(&mut Concrete::new(ChooseZero), &lanes);
        let operands = types.iter().zip(&lanes).map(|(&ty, lanes)| constant(ty, lanes.iter()));
        let result = constant(intrinsic.result_type(), result.iter());
        Case { intrinsic, operands: operands.collect(), result }
    };
    let rounds = |intrinsic| (0..ROUNDS).map(move |round| (intrinsic, round));
    Intrinsic::all().filter(wanted).flat_map(rounds).map(case).collect()
}

impl Case {
    /// Defines `%same{number}` as whether `callee` gives the expected result.
    fn comparison(&self, number: usize, callee: &str) -> String {
        let ty = self.intrinsic.result_type();
        let bits = ty.width * ty.lanes.unwrap_or(1);
        let (ty, operands, result) = (spelled(ty), self.operands.join(", "), &self.result);
        format!(
            "%r{number} = call {ty} {callee}({operands})\n%a{number} = bitcast {ty} %r{number} to i{bits}\n\
             %b{number} = bitcast {result} to i{bits}\n%same{number} = icmp eq i{bits} %a{number}, %b{number}\n"
        )
    }
}

/// LLVM declares an intrinsic at its first call, and refuses a name or a type that it does not know.
#[test]
fn opt_knows_each_intrinsic_and_folds_it_alike() {
    let Some(opt) = llvm_tool("opt") else { return };
    let (cases, mut module) = (cases(|_| true), "target triple = \"x86_64--\"\n".to_owned());
    for (number, case) in cases.iter().enumerate() {
        let body = case.comparison(0, &format!("@llvm.x86.{}", case.intrinsic.name));
        writeln!(module, "define i1 @case{number}() {{\n{body}ret i1 %same0\n}}").unwrap();
    }
    let folded = finish(Command::new(opt).args(["-S", "-passes=instcombine"]), module).success();
    let bodies: Vec<&str> = folded.split("\ndefine ").skip(1).collect();
    for (case, body) in cases.iter().zip(&bodies) {
        assert!(!body.contains("ret i1 false"), "{} {:?}", case.intrinsic.name, case.operands);
    }
    let agreed = bodies.iter().filter(|body| body.contains("ret i1 true")).count();
    assert!(agreed > cases.len() * 2 / 3, "opt folds only {agreed} of {}", cases.len());
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_processor_computes_the_same() {
    let Some(lli) = llvm_tool("lli") else { return };
    let cases = cases(|intrinsic| match intrinsic.name.split('.').next().unwrap() {
        "sse2" => true,
        "avx512" => is_x86_feature_detected!("avx512vl") && is_x86_feature_detected!("avx512vbmi"),
        _ => is_x86_feature_detected!("avx2"),
    });
    let (mut module, mut main) = (String::new(), String::new());
    for (number, case) in cases.iter().enumerate() {
        let Case { intrinsic, .. } = case;
        // The call is in a function of its own, so that the code generator cannot fold it.
        if number % ROUNDS == 0 {
            let types = intrinsic.operand_types().into_iter().enumerate();
            let list: Vec<_> = types.map(|(at, ty)| format!("{} %x{at}", spelled(ty))).collect();
            let (ty, name, list) =
                (spelled(intrinsic.result_type()), intrinsic.name, list.join(", "));
            let body = format!("%r = call {ty} @llvm.x86.{name}({list})\nret {ty} %r");
            writeln!(module, "define {ty} @{name}({list}) {{\n{body}\n}}").unwrap();
        }
        let body = case.comparison(0, &format!("@{}", intrinsic.name));
        let print = "%c = select i1 %same0, i32 43, i32 45\ncall i32 @putchar(i32 %c)";
        writeln!(module, "define void @case{number}() {{\n{body}{print}\nret void\n}}").unwrap();
        writeln!(main, "call void @case{number}()").unwrap();
    }
    writeln!(module, "declare i32 @putchar(i32)\ndefine i32 @main() {{\n{main}ret i32 0\n}}")
        .unwrap();
    let marks = finish(Command::new(lli).arg("-O0"), module).success();
    assert_eq!(marks.len(), cases.len());
    for (case, mark) in cases.iter().zip(marks.chars()) {
        assert_eq!(mark, '+', "{} {:?}", case.intrinsic.name, case.operands);
    }
}
