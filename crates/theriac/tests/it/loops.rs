//! The loop passes: the documented example, and random loops run before and after.

use crate::support::{repository, theriac};
use fastrand::Rng;
use theriac_interp::{Ending, FirstChoices, Options, Sandbox, Val, run};
use theriac_ir::Module;

const PIPELINE: &str = "-passes=loop(loop-idiom,loop-rotate,loop-idiom,loop-deletion)";
const PREDICATES: [&str; 12] =
    ["ne", "ne", "ne", "eq", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
/// The ways to stop at either of two conditions.
const ENDS: [&str; 3] =
    ["or i1 %hit, %last", "select i1 %last, i1 true, i1 %hit", "select i1 %hit, i1 true, i1 %last"];

#[test]
fn the_documented_loop_becomes_one_ctpop() {
    let page = std::fs::read_to_string(repository().join("docs/loops.md")).unwrap();
    let block = |language| page.split_once(language).unwrap().1.split_once("```").unwrap().0;
    let source = std::fs::read_to_string(repository().join("examples/count_bits.c")).unwrap();
    assert!(source.ends_with(block("```c\n")));
    let words =
        block("```sh\n").split_whitespace().skip(1).map(|word| match word.ends_with(".ll") {
            true => repository().join(word).display().to_string(),
            false => word.replace('\'', ""),
        });
    let result = theriac(&words.collect::<Vec<_>>(), "").success();
    assert!(result.contains(&format!("{{\n{}}}\n", block("```llvm\n"))), "{result}");
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// A loop that tests `%go` at its top or its bottom. `test` may read only phis if `at_top`.
fn loop_text(phis: &str, test: &str, body: &str, at_top: bool) -> String {
    let (header, latch) = match at_top {
        true => (
            format!("{test}\nbr i1 %go, label %latch, label %exit"),
            format!("{body}\nbr label %head"),
        ),
        false => (
            "br label %latch".into(),
            format!("{body}\n{test}\nbr i1 %go, label %head, label %exit"),
        ),
    };
    format!("pre:\nbr label %head\nhead:\n{phis}\n{header}\nlatch:\n{latch}\nexit:\n")
}

fn bit_loop(random: &mut Rng, name: usize) -> String {
    let (at_top, counter) = (random.bool(), pick(random, &["i2", "i3", "i8", "i8", "i16"]));
    let next = |name: &str, random: &mut Rng| {
        format!("%{name}{}", if at_top || random.bool() { "" } else { ".next" })
    };
    let update = pick(
        random,
        &["and i8 %x, %less", "lshr i8 %x, 1", "lshr i8 %x, 1", "shl i8 %x, 1", "ashr i8 %x, 1"],
    );
    let (tested, shift) = (next("x", random), pick(random, &["shl", "lshr", "ashr"]));
    let test = match random.u8(..8) {
        0 => format!("%t = {shift} i8 %a, {}\n%go = icmp ne i8 %t, 0", next("i", random)),
        1 => format!(
            "%t = and i8 {tested}, {}\n%go = icmp eq i8 %t, 0",
            pick(random, &["%mask", "16", "6"])
        ),
        2 => format!(
            "%go = icmp {} i8 {tested}, {}",
            pick(random, &["ugt", "uge", "sgt"]),
            random.i8(-1..5)
        ),
        3 => format!(
            "%go = icmp {} i8 {}, {}",
            pick(random, &PREDICATES),
            next("i", random),
            random.i8(..10).max(0)
        ),
        _ => format!("%go = icmp ne i8 {tested}, 0"),
    };
    let phis = format!(
        "%x = phi i8 [%a, %pre], [%x.next, %latch]
         %i = phi i8 [{}, %pre], [%i.next, %latch]
         %n = phi {counter} [{}, %pre], [%n.next, %latch]
         %s = phi i8 [%b, %pre], [%s.next, %latch]",
        pick(random, &["0", "0", "%b"]),
        random.u8(..2)
    );
    let body = format!(
        "%less = add i8 %x, -1\n%x.next = {update}\n%i.next = add i8 %i, 1
         %n.next = add {counter} %n, {}
         %moved = lshr i8 %a, %i\n%bit = and i8 {}, 1\n%s.next = add i8 %s, %bit",
        pick(random, &[1, 1, 1, -1]),
        pick(random, &["%x", "%x", "%x.next", "%moved"])
    );
    let result = pick(random, &["n", "n", "s", "s", "x", "i"]);
    let (ty, result) = (if result == "n" { counter } else { "i8" }, next(result, random));
    let guard = pick(random, &["br i1 %zero, label %skip, label %pre", "br label %pre"]);
    format!(
        "define {ty} @f{name}(i8 %a, i8 %b) {{\n%mask = shl i8 1, %b\n%zero = icmp eq i8 %a, 0\n{guard}
         {}ret {ty} {result}\nskip:\nret {ty} 1\n}}\n",
        loop_text(&phis, &test, &body, at_top)
    )
}

/// Sets `%hit` from one bit of `%a`, by an index, a moving mask or a moving copy.
fn bit_test(random: &mut Rng) -> String {
    let (shift, bit) = (pick(random, &["lshr", "ashr", "shl"]), pick(random, &[1, 1, 4, -128]));
    let masked = match random.u8(..6) {
        0 => format!("%moved = {shift} i8 %a, %i\n%bit = and i8 %moved, {bit}"),
        1 => format!("%moved = {shift} i8 {bit}, %i\n%bit = and i8 %moved, %a"),
        2 => format!("%bit = and i8 {}, {bit}", pick(random, &["%x", "%x.next"])),
        3 => format!("%bit = and i8 %a, {}", pick(random, &["%m", "%m.next"])),
        4 => format!(
            "%all = {} i8 %a to i16\n%index = {} i8 %i to i16\n%moved = {shift} i16 %all, %index
             %low = trunc i16 %moved to i8\n%bit = and i8 %low, {bit}",
            pick(random, &["zext", "sext"]),
            pick(random, &["zext", "sext"])
        ),
        _ => return format!("%hit = icmp {}", pick(random, &["slt i8 %x, 0", "sgt i8 %x, -1"])),
    };
    let (predicate, bound) = (pick(random, &["ne", "ne", "ne", "eq"]), pick(random, &[0, 0, 0, 1]));
    format!("{masked}\n%hit = icmp {predicate} i8 %bit, {bound}")
}

/// A loop that walks over bits, and either counts them or stops at one.
fn walking_loop(random: &mut Rng, name: usize) -> String {
    let (first, step) = pick(random, &[(0, 1), (0, 1), (2, 1), (7, -1), (5, -1)]);
    let mut shift = || pick(random, &["lshr", "lshr", "ashr", "shl", "shl"]);
    let (moves_copy, moves_mask) = (shift(), shift());
    let steps = format!(
        "%i = phi i8 [{first}, %entry], [%i.next, %latch]
         %n = phi i8 [%b, %entry], [%n.next, %latch]
         %s = phi i8 [%b, %entry], [%s.next, %latch]
         %x = phi i8 [%a, %entry], [%x.next, %latch]
         %m = phi i8 [{}, %entry], [%m.next, %latch]
         %i.next = add i8 %i, {step}\n%n.next = add i8 %n, 3\n%m.next = {moves_mask} i8 %m, 1
         %wide = {} i8 %x to i32\n%shifted = {moves_copy} i32 %wide, 1
         %x.next = trunc i32 %shifted to i8\n{}\n%more = add i8 %s, 1
         %s.next = select i1 %hit, i8 %more, i8 %s\n%last = icmp eq i8 {}",
        pick(random, &[1, 2, -128]),
        pick(random, &["zext", "zext", "sext"]),
        bit_test(random),
        match random.u8(..6) {
            0 => pick(random, &["%x, 0", "%x.next, 0", "%m.next, 0"]).to_owned(),
            _ => format!("%i.next, {}", first + step * random.i8(1..10)),
        }
    );
    let values = ["%i", "%i.next", "%n", "%n.next", "%x", "%x.next", "%m", "9"];
    let (mut found, mut none) = (pick(random, &values), pick(random, &values));
    let [to_found, to_none] = ["%hit, label %found", "%last, label %none"];
    let (head, latch) = match random.u8(..6) {
        0 => (format!("br i1 {to_found}, label %latch"), format!("br i1 {to_none}, label %head")),
        1 => (format!("br i1 {to_none}, label %latch"), format!("br i1 {to_found}, label %head")),
        2 => (
            format!("%end = {}\nbr label %latch", pick(random, &ENDS)),
            "br i1 %end, label %found, label %head".to_owned(),
        ),
        3 => {
            ("br label %latch".to_owned(), format!("br i1 {to_found}, label %head, !llvm.loop !0"))
        }
        _ => {
            (found, none) = ("0", pick(random, &["%s", "%s.next"]));
            ("br label %latch".to_owned(), format!("br i1 {to_none}, label %head"))
        }
    };
    format!(
        "define i8 @f{name}(i8 %a, i8 %b) {{\nentry:\nbr label %head\nhead:\n{steps}\n{head}
         latch:\n{latch}\nfound:\nret i8 {found}\nnone:\n%other = xor i8 {none}, 64
         ret i8 %other\n}}\n"
    )
}

fn memory_loop(random: &mut Rng, name: usize) -> String {
    let (at_top, step) = (random.bool(), pick(random, &[1, 1, 1, -1, -1, 2, -2]));
    let (flags, extension) =
        (pick(random, &["", "nsw", "nsw", "nuw"]), pick(random, &["sext", "zext"]));
    let tested = if at_top || random.bool() { "%i" } else { "%i.next" };
    let test = format!(
        "%go = icmp {} i8 {tested}, {}",
        pick(random, &PREDICATES),
        pick(random, &["%b", "%b", "6"])
    );
    let (ty, from) = (pick(random, &["i8", "i16"]), pick(random, &["@own", "@other"]));
    let stored = pick(random, &["0", "-1", "7", "%loaded", "%loaded"]);
    let second = pick(
        random,
        &["", "", "store $T -1, ptr %after, align 1", "store $T 0, ptr %source, align 1"],
    );
    let load = if stored == "%loaded" { "%loaded = load $T, ptr %source, align 1" } else { "" };
    let body = format!(
        "%wide = {extension} i8 %i to i64
         %middle = getelementptr i8, ptr @own, i64 16
         %target = getelementptr $T, ptr %middle, i64 %wide
         %after = getelementptr $T, ptr %target, i64 1
         %row = getelementptr $T, ptr {from}, i64 %wide
         %source = getelementptr i8, ptr %row, i64 {}
         {load}\nstore $T {stored}, ptr %target, align 1\n{second}
         %i.next = add {flags} i8 %i, {step}",
        random.u8(13..20)
    );
    let phis =
        format!("%i = phi i8 [{}, %pre], [%i.next, %latch]", pick(random, &["%a", "%a", "0", "8"]));
    format!(
        "define i512 @f{name}(i8 %a, i8 %b) {{\nbr label %pre\n{}
         %own = load i512, ptr @own, align 1\n%other = load i512, ptr @other, align 1
         %both = add i512 %own, %other\nret i512 %both\n}}\n",
        loop_text(&phis, &test, &body.replace("$T", ty), at_top)
    )
}

fn ending(module: &Module, index: usize, arguments: [i8; 2]) -> Ending {
    let options = Options { max_steps: 400, whole_program: true, ..Options::default() };
    let arguments = arguments.map(|argument| Val::int(8, argument as u8 as u64));
    let function = &module.functions[index];
    run(module, function, &arguments, &mut Sandbox::default(), &mut FirstChoices, &options).ending
}

/// Each of `calls` must be formed somewhere, so that the comparison is not of unchanged code.
fn check_random_loops(
    generate: fn(&mut Rng, usize) -> String,
    inputs: fn(&mut Rng) -> [i8; 2],
    calls: &[&str],
) {
    let mut random = Rng::with_seed(5);
    let letters =
        |first: u8| (0..64).map(|index| format!("\\{:02X}", first + index)).collect::<String>();
    let mut text = format!(
        "@own = global [64 x i8] c\"{}\"\n@other = global [64 x i8] c\"{}\"\n",
        letters(1),
        letters(101)
    );
    text += "!0 = distinct !{!0, !1}\n!1 = !{!\"llvm.loop.mustprogress\"}\n";
    text.extend((0..600).map(|name| generate(&mut random, name)));
    let flags = ["opt", "-S", "-mtriple=x86_64--", "-mcpu=x86-64-v3", "-verify-each", PIPELINE];
    let optimized = theriac(&flags, &text).success();
    calls.iter().for_each(|call| assert!(optimized.contains(call), "no {call}"));
    let [before, after] =
        [&text, &optimized].map(|text| theriac_text::parse("loops", text.as_bytes()).unwrap());
    let bodies: Vec<&str> = text.split("define ").skip(1).collect();
    let must_progress = |index: usize| bodies[index].contains("!llvm.loop");
    let mut compared = 0;
    for (index, arguments) in (0..600 * 8).map(|run| (run / 8, inputs(&mut random))) {
        let agrees = match ending(&before, index, arguments) {
            Ending::Returned(Val::Bits(wanted)) => {
                compared += 1;
                match ending(&after, index, arguments) {
                    Ending::Returned(got) => got.as_bits() == Some(&wanted),
                    other => matches!(other, Ending::OutOfSteps),
                }
            }
            Ending::Hangs if must_progress(index) => true,
            Ending::Hangs => !matches!(ending(&after, index, arguments), Ending::Returned(_)),
            _ => true,
        };
        let show = |module: &Module| {
            theriac_text::function_to_string(theriac_ir::View::new(
                &module.context,
                &module.functions[index],
            ))
        };
        assert!(agrees, "on {arguments:?}\n{}\n{}", show(&before), show(&after));
    }
    assert!(compared > 2000, "only {compared} runs returned");
}

#[test]
fn random_bit_loops_keep_their_results() {
    let inputs =
        |random: &mut Rng| [pick(random, &[-1, -1, 7, 1, -128]) & random.i8(..), random.i8(0..8)];
    check_random_loops(bit_loop, inputs, &["llvm.ctpop", "llvm.ctlz", "llvm.cttz"]);
}

#[test]
fn random_walks_over_bits_keep_their_results() {
    let inputs = |random: &mut Rng| {
        [pick(random, &[-1, -1, 0, 0x18, 0x70, 0x0e, -128]) & random.i8(..), random.i8(..)]
    };
    check_random_loops(walking_loop, inputs, &["llvm.ctpop", "llvm.ctlz", "llvm.cttz"]);
}

#[test]
fn random_memory_loops_keep_their_results() {
    let inputs = |random: &mut Rng| [random.i8(-3..12), random.i8(-3..12)];
    check_random_loops(memory_loop, inputs, &["llvm.memset", "llvm.memcpy", "llvm.memmove"]);
}
