//! Random functions of allocas and branches go through `mem2reg`, `sroa` and `simplifycfg`, and
//! `theriac verify` must not refute the result. `THERIAC_SEEDS=N` tries more of them.

use crate::support::theriac;
use fastrand::Rng;
use std::fmt::Write;

const FUNCTIONS_PER_SEED: usize = 12;
const BUFFER_BYTES: usize = 8;
const BUFFERS: [&str; 3] = ["%left", "%right", "%outside"];
const VARIABLES: [&str; 3] = ["%x", "%y", "%z"];
const TYPES: [(&str, usize); 8] = [
    ("i8", 1),
    ("i16", 2),
    ("i32", 4),
    ("i64", 8),
    ("float", 4),
    ("<2 x i8>", 2),
    ("<2 x i16>", 4),
    ("{ i8, i8 }", 2),
];

struct Generator {
    random: Rng,
    text: String,
    values: usize,
    uses_buffers: bool,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn define(&mut self, instruction: String) -> String {
        self.values += 1;
        self.line(format!("%v{} = {instruction}", self.values));
        format!("%v{}", self.values)
    }

    fn variable(&mut self) -> String {
        match self.random.u8(..4) {
            0 => self.pick(&["%a", "%b"]).to_owned(),
            _ => {
                let slot = self.pick(&VARIABLES);
                self.define(format!("load i8, ptr {slot}"))
            }
        }
    }

    fn operand(&mut self) -> String {
        if self.random.bool() { self.random.u8(..6).to_string() } else { self.variable() }
    }

    fn condition(&mut self, tested: &str) -> String {
        let (predicate, bound) =
            (self.pick(&["eq", "eq", "ne", "ult", "sgt"]), self.random.u8(..6));
        self.define(format!("icmp {predicate} i8 {tested}, {bound}"))
    }

    fn address(&mut self, size: usize) -> String {
        let mut one = || {
            let (buffer, offset) = (self.pick(&BUFFERS), self.random.usize(..=BUFFER_BYTES - size));
            let offset = if self.random.u8(..4) == 0 { offset } else { offset / size * size };
            self.define(format!("getelementptr inbounds i8, ptr {buffer}, i64 {offset}"))
        };
        let (first, second) = (one(), one());
        if self.random.u8(..10) > 0 {
            first
        } else {
            self.define(format!("select i1 %c, ptr {first}, ptr {second}"))
        }
    }

    fn memory_statement(&mut self) {
        let (ty, size) = self.pick(&TYPES);
        let (variable, byte) = (self.pick(&VARIABLES), self.operand());
        let line = match self.random.u8(..6) {
            0 => format!("store i8 {byte}, ptr {}", self.address(1)),
            1 => {
                let source = self.address(1);
                format!(
                    "store i8 {}, ptr {variable}",
                    self.define(format!("load i8, ptr {source}"))
                )
            }
            2 => format!(
                "call void @llvm.memset.p0.i64(ptr {}, i8 {byte}, i64 {size}, i1 false)",
                self.address(size)
            ),
            3 => {
                let (to, from) = (self.address(size), self.address(size));
                format!(
                    "call void @llvm.memmove.p0.p0.i64(ptr {to}, ptr {from}, i64 {size}, i1 false)"
                )
            }
            _ => {
                let (to, from) = (self.address(size), self.address(size));
                let value = self.define(format!("load {ty}, ptr {from}, align 1"));
                format!("store {ty} {value}, ptr {to}, align 1")
            }
        };
        self.line(line);
    }

    fn statement(&mut self) {
        if self.uses_buffers && self.random.u8(..4) > 0 {
            return self.memory_statement();
        }
        let (slot, value) = (self.pick(&VARIABLES), self.operand());
        let line = match self.random.u8(..8) {
            0 => format!("call void @use(i8 {value})"),
            1 => format!("store i8 {value}, ptr %outside"),
            2 | 3 => {
                let (op, left) =
                    (self.pick(&["add", "add nsw", "xor", "shl", "udiv"]), self.variable());
                format!("store i8 {}, ptr {slot}", self.define(format!("{op} i8 {left}, {value}")))
            }
            4 => format!("store i1 {}, ptr %flag", self.random.bool()),
            _ => format!("store i8 {value}, ptr {slot}"),
        };
        self.line(line);
    }

    fn branch_condition(&mut self) -> String {
        let tested = self.variable();
        let mut condition = match self.random.u8(..6) {
            0 => return "%c".to_owned(),
            1 => self.define("load i1, ptr %flag".to_owned()),
            _ => self.condition(&tested),
        };
        let (form, terms) = (self.random.u8(..3), self.pick(&[0, 0, 0, 1, 2]));
        for _ in 0..terms {
            let term = self.condition(&tested);
            condition = self.define(match form {
                0 => format!("or i1 {condition}, {term}"),
                1 => format!("select i1 {condition}, i1 true, i1 {term}"),
                _ => format!("select i1 {condition}, i1 {term}, i1 false"),
            });
        }
        condition
    }

    fn terminator(&mut self, block: usize, last: usize) {
        let [first, second, third] =
            [(); 3].map(|()| self.random.usize(block + 1..=last.min(block + 3)));
        let line = match self.random.u8(..20) {
            0 => "unreachable".to_owned(),
            1 => format!("ret i8 {}", self.operand()),
            2 => {
                // Each back edge is taken at most once in all.
                let again = self.define("load i1, ptr %fresh".to_owned());
                self.line("store i1 false, ptr %fresh".to_owned());
                format!("br i1 {again}, label %b{}, label %b{first}", self.random.usize(..=block))
            }
            3..=5 => {
                let (low, high) = (self.random.u8(..3), self.random.u8(3..6));
                let cases = format!("i8 {low}, label %b{second} i8 {high}, label %b{third}");
                format!("switch i8 {}, label %b{first} [ {cases} ]", self.variable())
            }
            6..=11 => format!("br label %b{first}"),
            _ => format!(
                "br i1 {}, label %b{}, label %b{second}",
                self.branch_condition(),
                block + 1
            ),
        };
        self.line(line);
    }

    fn function(&mut self, number: usize) {
        self.uses_buffers = number.is_multiple_of(3);
        let parameters = "i8 %a, i8 noundef %b, i1 noundef %c, ptr dereferenceable(8) %outside";
        writeln!(self.text, "define i8 @f{number}({parameters}) {{").unwrap();
        for (slot, ty, value) in [
            ("x", "i8", "%a"),
            ("y", "i8", "%b"),
            ("z", "i8", "1"),
            ("flag", "i1", "%c"),
            ("fresh", "i1", "true"),
        ] {
            self.line(format!("%{slot} = alloca {ty}\n  store {ty} {value}, ptr %{slot}"));
        }
        self.line(format!(
            "%left = alloca [{BUFFER_BYTES} x i8]\n  %right = alloca i64\n  br label %b0"
        ));
        let last =
            if self.uses_buffers { self.random.usize(1..4) } else { self.random.usize(3..10) };
        for block in 0..=last {
            writeln!(self.text, "b{block}:").unwrap();
            for _ in 0..if self.uses_buffers { 3 } else { self.pick(&[0, 0, 1, 1, 2]) } {
                self.statement();
            }
            if block < last {
                self.terminator(block, last);
            }
        }
        let result = self.variable();
        writeln!(self.text, "  ret i8 {result}\n}}").unwrap();
    }
}

fn module(seed: u64) -> String {
    let order = if seed.is_multiple_of(2) { 'e' } else { 'E' };
    let text = format!(
        "target datalayout = \"{order}-n8:16:32:64\"\ndeclare void @use(i8) memory(inaccessiblemem: readwrite)\n"
    );
    let mut generator =
        Generator { random: Rng::with_seed(seed), text, values: 0, uses_buffers: false };
    (0..FUNCTIONS_PER_SEED).for_each(|number| generator.function(number));
    generator.text
}

fn validate(passes: &str) {
    let seeds = std::env::var("THERIAC_SEEDS").map_or(2, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let source = module(seed);
        let result =
            theriac(&["opt", "-S", &format!("-passes={passes},verify")], &source).success();
        assert!(!result.contains("%x = alloca"), "seed {seed} was not optimized");
        let folder = tempfile::tempdir().unwrap();
        let [before, after] =
            [("before.ll", &source), ("after.ll", &result)].map(|(name, text)| {
                let path = folder.path().join(name);
                std::fs::write(&path, text).unwrap();
                path.display().to_string()
            });
        let report = theriac(&["verify", "--smt-to=100", "--quiet", &before, &after], "");
        assert!(
            report.stdout.contains("\n  0 incorrect"),
            "seed {seed}: {}{}",
            report.stdout,
            report.stderr
        );
    }
}

#[test]
fn mem2reg_then_simplifycfg() {
    validate("mem2reg,simplifycfg");
}

#[test]
fn sroa_then_simplifycfg_with_every_option() {
    validate(
        "sroa,simplifycfg<hoist-common-insts;sink-common-insts;forward-switch-cond;switch-range-to-icmp;switch-to-lookup;no-keep-loops;bonus-inst-threshold=3>",
    );
}
