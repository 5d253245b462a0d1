//! The semantics beside LLVM's: generated operations are run natively, and folded by opt.

use std::fmt::Write;
use std::process::Command;

use fastrand::Rng;
use theriac_interp::{Ending, Options, Sandbox, Search, Val};
use theriac_ir::{Function, Module};

use crate::support::{finish, llvm_tool};

const CASES: usize = 2500;

/// In a template, `I` and `W` are an integer type and a wider one, `F` a float type and `V` a
/// vector type; `i`, `w`, `f` and `v` are values of them, `n` a small `I`, and `b` a boolean.
/// `{a|b}` is either. The result's type comes first.
const TEMPLATES: &[&str] = &[
    "I = {add|sub|mul|shl} {|nuw|nsw} I $i, $i",
    "I = {shl|shl nsw|shl nuw|lshr|ashr|lshr exact|ashr exact} I $i, $n",
    "I = {udiv|sdiv|urem|srem|udiv exact|sdiv exact|and|xor|or|or disjoint} I $i, $i",
    "i1 = icmp {|samesign} {eq|ne|ult|ule|ugt|uge|slt|sle|sgt|sge} I $i, $i",
    "I = trunc {|nuw|nsw} W $w to I",
    "W = {zext|zext nneg|sext} I $i to W",
    "I = select i1 $b, I $i, I $i",
    "I = call I @llvm.{ctpop|bitreverse}(I $i)",
    "i64 = call i64 @llvm.bswap(i64 81985529216486895)",
    "I = call I @llvm.{abs|ctlz|cttz}(I $i, i1 {true|false})",
    "I = call I @llvm.{umin|umax|smin|smax|uadd.sat|sadd.sat|usub.sat|ssub.sat}(I $i, I $i)",
    "I = call I @llvm.{ushl.sat|sshl.sat}(I $i, I $n)",
    "i8 = call i8 @llvm.{ucmp|scmp}(I $i, I $i)",
    "I = call I @llvm.{fshl|fshr}(I $i, I $i, I $i)",
    "i16 = call i16 @llvm.{smul.fix.sat|umul.fix.sat}(i16 {-300|77|32767}, i16 {-5|129|4000}, i32 {0|3|9})",
    "(I, i1) = call (I, i1) @llvm.{uadd|sadd|usub|ssub|umul|smul}.with.overflow(I $i, I $i)",
    "F = {fadd|fsub|fmul|fdiv|frem} {|||nnan|ninf|nsz} F $f, $f",
    "F = fneg F $f",
    "i1 = fcmp {oeq|ogt|oge|olt|ole|one|ord|uno|ueq|ugt|uge|ult|ule|une} F $f, $f",
    "I = {fptoui|fptosi} F $f to I",
    "F = {uitofp|sitofp} I $i to F",
    "I = call I @llvm.{fptoui|fptosi}.sat(F $f)",
    "half = fptrunc F $f to half",
    "fp128 = fpext F $f to fp128",
    "x86_fp80 = fpext F $f to x86_fp80",
    "F = call F @llvm.{fabs|sqrt|floor|ceil|trunc|rint|nearbyint|round}(F $f)",
    "F = call F @llvm.{copysign|minimum|maximum|minimumnum|maximumnum}(F $f, F $f)",
    // x86 does not order zeros for these two, though the LangRef asks it to.
    "F = call nsz F @llvm.{minnum|maxnum}(F $f, F $f)",
    "F = call F @llvm.{fma|fmuladd}(F $f, F $f, F $f)",
    "F = call F @llvm.ldexp(F $f, i32 {0|1|-3|130|-140|-1070})",
    "i1 = call i1 @llvm.is.fpclass(F $f, i32 {3|96|144|264|516|24|897})",
    "V = {add|mul nsw|udiv|xor} V $v, $v",
    "I = call I @llvm.vector.reduce.{add|mul|and|or|xor|umin|umax|smin|smax}(V $v)",
    "V = shufflevector V $v, V $v, <3 x i32> <i32 {0|4}, i32 {2|5}, i32 {1|3}>",
    "I = extractelement V $v, i32 {0|1|2}",
    "V = insertelement V $v, I $i, i32 {0|1|2}",
];

struct Case {
    result: String,
    instruction: String,
    /// The type and value of each `%xN` in the instruction.
    operands: Vec<(String, String)>,
}

fn integer(random: &mut Rng, width: u32) -> String {
    let top = 1i128 << (width - 1);
    let value = [
        0,
        1,
        -1,
        2,
        top,
        top - 1,
        random.i128(-9..9),
        random.i128(..),
        random.i128(..) >> random.u32(..127),
    ][random.usize(..9)];
    (value << (128 - width) >> (128 - width)).to_string()
}

fn float(random: &mut Rng, ty: &str) -> String {
    let edges = [
        0.0,
        0.5,
        1.0,
        2.5,
        127.5,
        128.0,
        256.0,
        65520.0,
        2147483648.0,
        1e-40,
        5e-324,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let magnitude = if random.bool() {
        edges[random.usize(..edges.len())]
    } else {
        random.f64() * 2f64.powi(random.i32(-5..40))
    };
    let value = if random.bool() { -magnitude } else { magnitude };
    format!("0x{:016X}", if ty == "float" { f64::from(value as f32) } else { value }.to_bits())
}

fn case(random: &mut Rng) -> Case {
    let width = [1, 5, 8, 16, 32, 33, 64][random.usize(..7)];
    let (int, real) = (format!("i{width}"), if random.bool() { "float" } else { "double" });
    let (wide, vector) = (format!("i{}", width + 7), format!("<3 x {int}>"));
    let mut text = TEMPLATES[random.usize(..TEMPLATES.len())].to_owned();
    while let (Some(open), Some(close)) = (text.find('{'), text.find('}')) {
        let options: Vec<&str> = text[open + 1..close].split('|').collect();
        text = [&text[..open], options[random.usize(..options.len())], &text[close + 1..]].concat();
    }
    let mut operands = Vec::new();
    while let Some(position) = text.find('$') {
        text.replace_range(position..position + 1, &format!("%x{}", operands.len()));
        operands.push(match text.remove(position + 3) {
            'i' => (int.clone(), integer(random, width)),
            'n' => (int.clone(), random.u32(..=width).to_string()),
            'w' => (wide.clone(), integer(random, width + 7)),
            'f' => (real.into(), float(random, real)),
            'b' => ("i1".into(), random.bool().to_string()),
            _ => (
                vector.clone(),
                format!(
                    "<{}>",
                    [(); 3].map(|()| format!("{int} {}", integer(random, width))).join(", ")
                ),
            ),
        });
    }
    let text = text
        .replace("(I, i1)", "{I, i1}")
        .replace('I', &int)
        .replace('W', &wide)
        .replace('F', real)
        .replace('V', &vector);
    let (result, instruction) = text.split_once(" = ").unwrap();
    Case { result: result.into(), instruction: instruction.into(), operands }
}

impl Case {
    fn on_constants(&self, index: usize) -> String {
        let with_values =
            (0..).zip(&self.operands).fold(self.instruction.clone(), |text, (n, operand)| {
                text.replace(&format!("%x{n}"), &operand.1)
            });
        format!(
            "define {0} @case{index}() {{\n  %r = {with_values}\n  ret {0} %r\n}}\n",
            self.result
        )
    }

    /// Volatile loads keep the code generator from folding it.
    fn on_unknowns(&self, index: usize) -> String {
        let mut text = format!("define {} @case{index}() noinline {{\n", self.result);
        for (n, (ty, value)) in self.operands.iter().enumerate() {
            writeln!(text, "  %p{n} = alloca {ty}\n  store volatile {ty} {value}, ptr %p{n}\n  %x{n} = load volatile {ty}, ptr %p{n}").unwrap();
        }
        text + &format!("  %r = {}\n  ret {} %r\n}}\n", self.instruction, self.result)
    }
}

fn parse(text: &str) -> Module {
    theriac_text::parse("generated", text.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

/// Each result, or `None` for undefined behaviour.
fn results(module: &Module, function: &Function) -> Vec<Option<Val>> {
    let (mut search, mut all) = (Search::new(1, Vec::new()), Vec::new());
    loop {
        all.push(
            match theriac_interp::run(
                module,
                function,
                &[],
                &mut Sandbox::default(),
                &mut search,
                &Options::default(),
            )
            .ending
            {
                Ending::Returned(result) => Some(result),
                Ending::Undefined { .. } => None,
                other => panic!("{other:?}"),
            },
        );
        if !search.advance() {
            return all;
        }
    }
}

fn refines(ours: &Val, theirs: &Val) -> bool {
    ours.elements()
        .iter()
        .zip(theirs.elements())
        .all(|(ours, theirs)| ours.poison().is_some() || ours == theirs)
}

#[test]
fn opt_folds_constants_to_results_that_the_semantics_allows() {
    let Some(opt) = llvm_tool("opt") else { return };
    let mut random = Rng::with_seed(1);
    let texts: Vec<String> =
        (0..CASES).map(|index| case(&mut random).on_constants(index)).collect();
    let folded = parse(
        &finish(Command::new(opt).args(["-S", "-passes=instsimplify"]), texts.concat()).success(),
    );
    let (module, mut compared) = (parse(&texts.concat()), 0);
    for ((text, before), after) in texts.iter().zip(&module.functions).zip(&folded.functions) {
        if after.all_insts().count() == 1 {
            let theirs = results(&folded, after).remove(0).unwrap();
            let ours = results(&module, before);
            assert!(
                ours.iter().any(|ours| ours.as_ref().is_none_or(|ours| refines(ours, &theirs))),
                "{text}opt: {theirs:?}\nours: {ours:?}"
            );
            compared += 1;
        }
    }
    assert!(compared > CASES * 8 / 10, "opt folded only {compared}");
}

#[test]
fn native_code_gives_results_that_the_semantics_allows() {
    let Some(lli) = llvm_tool("lli") else { return };
    let mut random = Rng::with_seed(2);
    let cases: Vec<Case> = (0..CASES / 2).map(|_| case(&mut random)).collect();
    let texts: Vec<String> =
        cases.iter().enumerate().map(|(index, case)| case.on_unknowns(index)).collect();
    let module = parse(&texts.concat());
    let (mut functions, mut main, mut expected) = (String::new(), String::new(), Vec::new());
    for (index, (case, function)) in cases.iter().zip(&module.functions).enumerate() {
        let ours: Option<Vec<Val>> = results(&module, function).into_iter().collect();
        let Some(ours) = ours.filter(|ours| ours.iter().all(|result| result.poison().is_none()))
        else {
            continue;
        };
        let ty = &case.result;
        writeln!(main, "%r{index} = call {ty} @case{index}()").unwrap();
        for (lane, val) in ours[0].elements().iter().enumerate() {
            let (name, int) =
                (format!("%r{index}.{lane}"), format!("i{}", val.as_bits().unwrap().width()));
            match ty.as_bytes()[0] {
                b'{' => writeln!(main, "{name} = extractvalue {ty} %r{index}, {lane}"),
                b'<' => writeln!(main, "{name} = extractelement {ty} %r{index}, i32 {lane}"),
                _ => writeln!(main, "{name} = bitcast {ty} %r{index} to {int}"),
            }
            .unwrap();
            writeln!(main, "{name}.w = zext {int} {name} to i129\ncall void @print(i129 {name}.w)")
                .unwrap();
            expected.push((
                index,
                ours.iter()
                    .map(|result| result.elements()[lane].as_bits().unwrap().low_u128())
                    .collect::<Vec<_>>(),
            ));
        }
        functions += &texts[index];
    }
    let program = format!(
        "@format = constant [16 x i8] c\"%016llx%016llx\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n\
         define void @print(i129 %x) noinline {{\n%s = lshr i129 %x, 64\n%h = trunc i129 %s to i64\n%l = trunc i129 %x to i64\n\
         call i32 (ptr, ...) @printf(ptr @format, i64 %h, i64 %l)\nret void\n}}\n{functions}define i32 @main() {{\n{main}ret i32 0\n}}\n"
    );
    let printed = finish(Command::new(lli).arg("-O0"), program).success();
    assert!(expected.len() > CASES / 4 && printed.lines().count() == expected.len());
    for (line, (index, allowed)) in printed.lines().zip(expected) {
        let native = u128::from_str_radix(line, 16).unwrap();
        assert!(
            allowed.contains(&native),
            "{}native: {native:#x}\nours: {allowed:x?}",
            texts[index]
        );
    }
}
