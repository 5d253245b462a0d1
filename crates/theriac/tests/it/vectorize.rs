//! Random C loops must compute the same under `lli` before and after `loop-vectorize`, at lengths
//! around the vector widths and with arrays that overlap. `VECTORIZE_SEEDS=FIRST..END` tries others.

use crate::support::{finish, llvm_tool, optimized};
use fastrand::Rng;
use std::fmt::Write;
use std::process::Command;

const LOOPS_PER_PROGRAM: usize = 24;
const TYPES: [&str; 8] = ["u8", "u8", "i8", "u16", "i16", "u32", "i32", "u64"];

/// `main` places the three arrays apart, and then within a few elements of each other.
const HARNESS: &str = r#"
int printf(const char *, ...);
static u64 memory[4096], state;
static u64 next(void) { return state = state * 6364136223846793005u + 1442695040888963407u; }
int main(void) {
  static const long lengths[] = {0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 48, 64, 67, 128, 131};
  for (int f = 0; f < sizeof loops / sizeof *loops; f++) {
    u64 hash = 0;
    for (int i = 0; i < 4096; i++) memory[i] = next() >> 7 ^ state << 29;
    for (int round = 0; round < 76; round++) {
      long n = lengths[round % 19], near = round < 19 || loops[f].is_restricted ? 0 : 8 << round % 4;
      char *at[3];
      for (int i = 0; i < 3; i++) {
        long size = loops[f].sizes[i];
        at[i] = (char *)(memory + 600) + (near && next() >> 62 ? (next() >> 40) % near * size : 9600 * i);
      }
      hash = hash * 31 + loops[f].run(n, at[0], at[1], at[2], next() >> 32, (next() >> 40) % (2 * n + 3), round % 5 != 0);
      for (int i = 0; i < 4096; i++) hash = hash * 33 + (hash >> 47) + memory[i];
      for (int i = 0; i < 3; i++)
        for (int j = -4; j < 36; j++) ((u64 *)((u64)at[i] & -8ul))[j] = next() >> 7 ^ state << 29;
    }
    printf("f%d %lx\n", f, hash);
  }
}
"#;

struct Generator {
    random: Rng,
    /// How each array is indexed, apart from a constant.
    walks: [&'static str; 3],
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn element(&mut self, array: usize) -> String {
        let offset = self.pick(&["0", "0", "0", "0", "0", "1", "1", "-1", "2", "4", "-8"]);
        format!("{}[{} + {offset}L]", ["a", "b", "c"][array], self.walks[array])
    }

    fn value(&mut self, depth: u32) -> String {
        if depth == 0 {
            let array = self.random.usize(..3);
            return match self.random.u8(..16) {
                0 | 1 => self.pick(&["k", "3", "100", "255", "(u8)k", "c[1]"]).into(),
                2 => self.pick(&["i", "(u8)i", "last", "stride"]).into(),
                _ => self.element(array),
            };
        }
        let other_depth = self.random.u32(..depth);
        let (x, y) = (self.value(depth - 1), self.value(other_depth));
        match self.random.u8(..14) {
            0..=5 => format!("(0u + {x} {} {y})", self.pick(&["+", "+", "-", "*", "&", "|", "^"])),
            6 => format!("(({}){x} >> {})", self.pick(&["i32", "u32"]), self.random.u8(1..10)),
            7 => format!("({}){x}", self.pick(&TYPES)),
            8 => format!("{}({x}, {y})", self.pick(&["MIN", "MAX"])),
            9 => format!("({} ? {x} : {y})", self.condition()),
            10 => format!("({x} {})", self.pick(&["/ 3", "% 7", "* 8u", "/ 4"])),
            11 => format!("__builtin_abs((u8){x} - (u8){y})"),
            12 => format!("(i32)((u8){x} * 0.5f + (i16){y})"),
            _ => format!("((i16){x} + (i8){y})"),
        }
    }

    fn condition(&mut self) -> String {
        let depth = self.random.u32(..2);
        let (x, y) = (self.value(depth), self.value(0));
        format!("({x} {} {y})", self.pick(&["<", ">", "<=", "& 4 &", "!="]))
    }

    fn statement(&mut self, may_branch: bool) -> String {
        let depth = self.random.u32(..4);
        let (x, array) = (self.value(depth), self.random.usize(..5) / 4);
        match self.random.u8(..if may_branch { 20 } else { 14 }) {
            0..=6 => format!("{} = {x};", self.element(array)),
            7 => {
                let (walk, y) = (self.walks[0], self.value(1));
                format!("a[{walk}] = {x}; a[{walk} + 1] = {y};")
            }
            8 | 9 => format!("sum {} {x};", self.pick(&["+=", "+=", "-=", "^="])),
            10 => format!("best = {}(best, (typeof(best)){x});", self.pick(&["MIN", "MAX"])),
            11 => format!("real += (u8){x};"),
            12 => format!("if {} found = {};", self.condition(), self.pick(&["7", "i", "k"])),
            13 => format!("{} = {};", self.pick(&["last", "last", "c[-1]"]), self.element(2)),
            14 | 15 => format!("if {} {{ {} }}", self.condition(), self.statement(false)),
            16 => {
                let (first, second) = (self.statement(false), self.statement(false));
                format!("if {} {{ {first} }} else {{ {second} }}", self.condition())
            }
            17 => {
                let (first, second) = (self.statement(false), self.statement(false));
                format!("switch ({x} & 7) {{ case 1: case 4: {first} case 2: {second} }}")
            }
            _ => {
                let test = [
                    "i >= m",
                    "i == m",
                    "i < m - 9",
                    "k & 1",
                    "(u8)(i + k) > 200",
                    "i > m || k < 9",
                ];
                format!("if ({}) return sum + i;", self.pick(&test))
            }
        }
    }

    /// Appends a function, and returns its entry in the table `loops`.
    fn function(&mut self, number: usize, text: &mut String) -> String {
        let walks = [
            "i",
            "n - i",
            "2 * i",
            "3 * i",
            "-2L * i",
            "(u8)(i + k)",
            "i + m % 5",
            "4 * i",
            "i * s",
        ];
        let variety = self.random.usize(1..=walks.len());
        let usual = self.pick(&walks[..variety]);
        self.walks = [(); 3].map(|()| if self.random.bool() { usual } else { "i" });
        let usual = self.pick(&TYPES);
        let [a, b, c, sum, best] =
            [(); 5].map(|()| if self.random.u8(..3) > 0 { usual } else { self.pick(&TYPES) });
        let header = self.pick(&[
            "long i = 0; i < n; i++",
            "int i = 0; i < n; i++",
            "u32 i = 0; i != n; i++",
            "u32 i = 1; i <= n; i++",
            "long i = n - 1; i >= 0; i--",
            "u64 i = n; i-- > 0;",
            "long i = 0; i < n; i += 2",
            "int i = 0; i < 32; i++",
            "long i = 0, j = n; i < j; i++, j--",
        ]);
        let body: String = (0..self.random.u8(1..4)).map(|_| self.statement(true)).collect();
        let (is_restricted, sum) = (self.random.u8(..4) == 0, sum.replace('i', "u"));
        let only = if is_restricted { "restrict" } else { "" };
        let pragma =
            self.pick(&["", "vectorize(enable)", "vectorize_width(4) interleave_count(2)"]);
        let pragma =
            if pragma.is_empty() { String::new() } else { format!("#pragma clang loop {pragma}") };
        writeln!(
            text,
            "u64 f{number}(long n, {a} *{only} a, {b} *{only} b, {c} *{only} c, u32 k, long m, int s) {{
#pragma clang fp reassociate(on)
  {sum} sum = k; {best} best = k; {c} last = 5; u32 found = 1, stride = 2; float real = 1;
{pragma}
  for ({header}) {{ {body} stride += k; }}
  return sum + 3ul * best + 5ul * last + 7ul * found + 11ul * stride + (u64)real;
}}"
        )
        .unwrap();
        let sizes = format!("sizeof({a}), sizeof({b}), sizeof({c})");
        format!("{{(Loop *)f{number}, {}, {{{sizes}}}}},\n", u8::from(is_restricted))
    }
}

fn program(seed: u64) -> String {
    let mut generator = Generator { random: Rng::with_seed(seed), walks: ["i"; 3] };
    let mut text = String::from(
        "typedef unsigned char u8; typedef signed char i8; typedef unsigned short u16;
typedef short i16; typedef unsigned u32; typedef int i32; typedef unsigned long u64;
typedef u64 Loop(long, void *, void *, void *, u32, long, int);
#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define MAX(x, y) ((x) > (y) ? (x) : (y))
",
    );
    let table: String = (0..LOOPS_PER_PROGRAM).map(|n| generator.function(n, &mut text)).collect();
    format!(
        "{text}struct {{ Loop *run; int is_restricted, sizes[3]; }} loops[] = {{\n{table}}};{HARNESS}"
    )
}

#[test]
fn random_loops_compute_the_same() {
    let [Some(clang), Some(opt), Some(lli)] = ["clang", "opt", "lli"].map(llvm_tool) else {
        return;
    };
    let seeds = std::env::var("VECTORIZE_SEEDS").unwrap_or("0..4".into());
    let (first, end) = seeds.split_once("..").expect("seeds are FIRST..END");
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let has_avx2 = seed % 2 == 1 && std::arch::is_x86_feature_detected!("avx2");
        let cpu = if has_avx2 { "-march=x86-64-v3" } else { "-march=x86-64" };
        let flags =
            "-xc - -w -O2 -fno-strict-aliasing -Xclang -disable-llvm-passes -S -emit-llvm -o -";
        let source = program(seed);
        let raw = finish(Command::new(&clang).arg(cpu).args(flags.split(' ')), &source).success();
        // Without `indvars`, the counters stay narrow and keep their own tests.
        let (combine, indvars) =
            ("instcombine<no-verify-fixpoint>", ["", ",indvars"][seed as usize / 2 % 2]);
        let passes = format!(
            "-passes=sroa,early-cse,{combine},simplifycfg,loop-mssa(loop-rotate,licm{indvars}),\
             gvn,{combine},simplifycfg"
        );
        let before = finish(Command::new(&opt).args(["-S", &passes]), &raw).success();
        let after = optimized("loop-vectorize", &before);
        let vectorized = after.split("\ndefine").filter(|body| body.contains(" x i")).count();
        assert_ne!(vectorized, 0, "seed {seed}:\n{source}");
        let [expected, found] =
            [&before, &after].map(|module| finish(Command::new(&lli).arg("-O1"), module).success());
        assert_eq!(expected.lines().count(), LOOPS_PER_PROGRAM);
        let wrong = expected.lines().zip(found.lines()).find(|(expected, found)| expected != found);
        assert_eq!(wrong, None, "seed {seed}:\n{source}");
        println!("seed {seed}: {vectorized} vectorized");
    }
}
