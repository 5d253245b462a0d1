//! One-instruction functions, each standing for a row that the table may need. An operation comes
//! after those that it expands to, and a full register before a part of one.

use theriac_cost::Element::{self, *};
use theriac_cost::Shape;

const INTS: &[Element] = &[I8, I16, I32, I64];
const INTS_AND_BOOL: &[Element] = &[I8, I16, I32, I64, I1];
const FLOATS: &[Element] = &[F32, F64, F16, F80, F128];
const ANY: &[Element] = &[I8, I16, I32, I64, F32, F64, F16, I1];

/// Which shapes get rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// Shapes that fit one register get rows.
    Register,
    /// Shapes that fit one register get rows, which also say what a second register adds.
    Split,
    /// Every shape gets a row.
    Exact,
}

pub struct Probe {
    pub name: String,
    pub shape: Shape,
    pub fit: Fit,
    pub params: String,
    pub body: String,
}

fn ir_type(shape: Shape) -> String {
    let scalar = match shape.element {
        F16 => "half".into(),
        F32 => "float".into(),
        F64 => "double".into(),
        F80 => "x86_fp80".into(),
        F128 => "fp128".into(),
        _ => shape.scalar().to_string(),
    };
    if shape.is_vector() { format!("<{} x {scalar}>", shape.lanes) } else { scalar }
}

fn vectors(elements: &[Element]) -> Vec<Shape> {
    let of = |element: Element| {
        let lanes = [128, 64, 32, 16, 256, 512, 1024].map(|bits| bits / element.bits().max(8));
        let lanes = lanes.into_iter().filter(move |&lanes| lanes > 1 && element.bits() <= 64);
        lanes.map(move |lanes| Shape::new(element, lanes))
    };
    elements.iter().copied().flat_map(of).collect()
}

fn shapes(elements: &[Element]) -> Vec<Shape> {
    let wide = elements.contains(&I64).then_some(Shape { words: 2, ..Shape::new(I64, 1) });
    elements
        .iter()
        .map(|&element| Shape::new(element, 1))
        .chain(wide)
        .chain(vectors(elements))
        .collect()
}

/// Returns a constant of `shape` with `lane(index)` in each lane.
fn constant(shape: Shape, lane: impl Fn(u32) -> u32) -> String {
    if !shape.is_vector() {
        return lane(0).to_string();
    }
    let lanes =
        (0..shape.lanes).map(|index| format!("{} {}", ir_type(shape.scalar()), lane(index)));
    format!("<{}>", lanes.collect::<Vec<_>>().join(", "))
}

#[derive(Default)]
struct Probes(Vec<Probe>);

impl Probes {
    /// In `template`, `$T` is the type, `$E` its element and `$M` its mask. The arguments are `%a`,
    /// `%b`, `%c` and the mask `%m`; `$S` is a splat constant and `$C` another constant.
    fn add(&mut self, name: &str, shapes: &[Shape], fit: Fit, template: &str) {
        for &shape in shapes {
            let fill = |text: &str| {
                text.replace("$T", &ir_type(shape))
                    .replace("$E", &ir_type(shape.scalar()))
                    .replace("$M", &ir_type(shape.with_element(I1)))
                    .replace("$N", &shape.lanes.to_string())
                    .replace("$S", &constant(shape, |_| 7))
                    .replace("$C", &constant(shape, |index| [3, 5, 6, 7][index as usize % 4]))
            };
            let params = fill("$T %a, $T %b, $T %c, $M %m");
            self.0.push(Probe { name: name.into(), shape, fit, params, body: fill(template) });
        }
    }

    fn each(&mut self, names: &str, suffix: &str, shapes: &[Shape], template: &str) {
        for name in names.split_ascii_whitespace() {
            self.add(&format!("{name}{suffix}"), shapes, Fit::Split, &template.replace("$O", name));
        }
    }

    fn shuffles(&mut self) {
        type Source = fn(u32, u32, u32) -> u32;
        let kinds: [(&str, Source); 8] = [
            ("broadcast", |_, _, _| 0),
            ("reverse", |lane, lanes, _| lanes - 1 - lane),
            ("blend", |lane, lanes, _| lane + lane % 2 * lanes),
            ("splice", |lane, _, _| lane + 1),
            ("permute", |lane, lanes, _| (lane + lanes - 1) % lanes),
            ("permute2", |lane, lanes, _| lanes - 1 - lane + (1 - lane % 2) * lanes),
            ("permute/in-lane", |lane, _, _| lane ^ 1),
            ("permute2/in-lane", |lane, lanes, xmm| (lane ^ (xmm - 1)) + (1 - lane % 2) * lanes),
        ];
        for (name, source) in kinds {
            for shape in vectors(ANY) {
                // With two lanes, every permutation is of a simpler kind.
                let is_simpler =
                    shape.lanes == 2 && name.starts_with("permute") && !name.contains('2');
                if is_simpler || name.ends_with("in-lane") && shape.bits() < 128 {
                    continue;
                }
                let xmm = 128 / shape.element.bits();
                let mask = constant(shape.with_element(I32), |lane| source(lane, shape.lanes, xmm));
                self.add(
                    name,
                    &[shape],
                    Fit::Register,
                    &format!("shufflevector $T %a, $T %b, <$N x i32> {mask}"),
                );
            }
        }
    }

    fn arithmetic(&mut self) {
        const SPLAT: &str = "%s = shufflevector $T %b, $T poison, <$N x i32> zeroinitializer\n";
        let (ints, int_vectors) = (shapes(INTS), vectors(INTS));
        self.each("add sub and or xor mul", "", &shapes(INTS_AND_BOOL), "$O $T %a, %b");
        self.each("fadd fsub fmul fdiv", "", &shapes(FLOATS), "$O $T %a, %b");
        self.each("frem", "", &shapes(FLOATS)[..FLOATS.len()], "$O $T %a, %b");
        self.each("fneg", "", &shapes(FLOATS), "$O $T %a");
        for names in ["shl lshr ashr", "udiv sdiv urem srem"] {
            self.each(names, "", &ints, "$O $T %a, %b");
            self.each(names, "/splat", &int_vectors, &format!("{SPLAT}$O $T %a, %s"));
            self.each(names, "/const", &int_vectors, "$O $T %a, $C");
            self.each(names, "/const/splat", &ints, "$O $T %a, $S");
        }
        let narrow = "%x = zext $M %m to $T\nmul $T %x, %x";
        self.add("mul.narrow", &vectors(&[I32, I64]), Fit::Split, narrow);
        let predicates = [
            ("", "sgt"),
            ("/eq", "eq"),
            ("/eq/not", "ne"),
            ("/not", "sge"),
            ("/unsigned", "ugt"),
            ("/unsigned/not", "uge"),
        ];
        for (variant, predicate) in predicates {
            self.each(
                "icmp",
                variant,
                &shapes(INTS_AND_BOOL),
                &format!("icmp {predicate} $T %a, %b"),
            );
            self.each(
                "icmp",
                &format!("{variant}/const"),
                &ints,
                &format!("icmp {predicate} $T %a, $S"),
            );
        }
        self.each("fcmp", "", &shapes(FLOATS), "fcmp olt $T %a, %b");
        self.each("fcmp", "/one", &shapes(FLOATS), "fcmp one $T %a, %b");
        self.each(
            "select",
            "",
            &shapes(&[ANY, &[F80, F128]].concat()),
            "select $M %m, $T %a, $T %b",
        );
    }

    fn casts(&mut self) {
        let mut pairs = Vec::new();
        for (index, &wide) in INTS.iter().enumerate() {
            for &narrow in [I1].iter().chain(&INTS[..index]) {
                pairs.extend([
                    ("zext", narrow, wide),
                    ("sext", narrow, wide),
                    ("trunc", wide, narrow),
                ]);
            }
        }
        for (narrow, wide) in [
            (F32, F64),
            (F16, F32),
            (F16, F64),
            (F16, F80),
            (F32, F80),
            (F64, F80),
            (F16, F128),
            (F32, F128),
            (F64, F128),
        ] {
            pairs.extend([("fpext", narrow, wide), ("fptrunc", wide, narrow)]);
        }
        for int in [I32, I64, I16, I8, I1] {
            for float in [F32, F64, F16, F80] {
                pairs.extend(["sitofp", "uitofp"].map(|op| (op, int, float)));
                pairs.extend(["fptosi", "fptoui"].map(|op| (op, float, int)));
            }
        }
        for (op, from, to) in pairs {
            let full = 128 / from.bits().max(to.bits());
            let is_rare = |element| {
                matches!(element, F80 | F128)
                    || element == F16 && !op.starts_with("fpe") && op != "fptrunc"
            };
            let most = if is_rare(from) || is_rare(to) {
                1
            } else {
                (2048 / from.bits().max(to.bits())).min(64)
            };
            let counts =
                [1, full, full / 2, full / 4, full / 8, full * 2, full * 4, full * 8, full * 16];
            for (index, lanes) in counts.into_iter().enumerate() {
                if index == 0 || (2..=most).contains(&lanes) {
                    let (source, shape) = (ir_type(Shape::new(from, lanes)), Shape::new(to, lanes));
                    let body = format!("{op} {source} %a to {}", ir_type(shape));
                    let (name, params) = (format!("{op}.{}", from.name()), format!("{source} %a"));
                    self.0.push(Probe { name, shape, fit: Fit::Exact, params, body });
                }
            }
        }
    }

    fn intrinsics(&mut self) {
        let (ints, floats) = (shapes(INTS), shapes(FLOATS));
        let binary = "call $T @llvm.$O($T %a, $T %b)";
        self.each("ctpop bitreverse", "", &ints, "call $T @llvm.$O($T %a)");
        self.each("bswap", "", &shapes(&INTS[1..]), "call $T @llvm.$O($T %a)");
        self.each("abs ctlz cttz", "", &ints, "call $T @llvm.$O($T %a, i1 false)");
        self.each("ctlz cttz", "/nonzero", &ints, "call $T @llvm.$O($T %a, i1 true)");
        self.each("smin smax umin umax", "", &ints, binary);
        for op in ["uadd", "usub", "sadd", "ssub", "umul", "smul"] {
            self.each(
                &format!("{op}.with.overflow"),
                "",
                &ints,
                "call {$T, $M} @llvm.$O($T %a, $T %b)",
            );
        }
        self.each("uadd.sat usub.sat sadd.sat ssub.sat", "", &ints, binary);
        for (name, op, second) in [
            ("fshl", "fshl", "%b"),
            ("fshr", "fshr", "%b"),
            ("rotl", "fshl", "%a"),
            ("rotr", "fshr", "%a"),
        ] {
            let call = |amount| format!("call $T @llvm.{op}($T %a, $T {second}, $T {amount})");
            self.each(name, "", &ints, &call("%c"));
            self.each(name, "/const", &vectors(INTS), &call("$C"));
            self.each(name, "/const/splat", &ints, &call("$S"));
        }
        self.each("fabs sqrt round", "", &floats, "call $T @llvm.$O($T %a)");
        self.each("floor", "", &shapes(&FLOATS[2..]), "call $T @llvm.$O($T %a)");
        self.each(
            "fma fmuladd",
            "",
            &shapes(&FLOATS[2..]),
            "call $T @llvm.$O($T %a, $T %b, $T %c)",
        );
        self.each("copysign minnum minimum minimumnum", "", &floats, binary);
        self.each("minnum", "/nnan", &floats, "call nnan $T @llvm.$O($T %a, $T %b)");
    }

    fn reductions(&mut self) {
        let floats = vectors(&[F32, F64]);
        let mut add = |ops: &str, shapes: &[Shape], template: &str| {
            for op in ops.split(' ') {
                self.each(&format!("vector.reduce.{op}"), "", shapes, template);
            }
        };
        add("add mul smin smax umin umax", &vectors(INTS), "call $E @llvm.$O($T %a)");
        add("and xor", &vectors(INTS_AND_BOOL), "call $E @llvm.$O($T %a)");
        add("fmin", &floats, "call $E @llvm.$O($T %a)");
        add("fadd fmul", &floats, "call fast $E @llvm.$O($E 1.0, $T %a)");
        self.each("vector.reduce.fmin", "/nnan", &floats, "call nnan $E @llvm.$O($T %a)");
    }

    fn gathers(&mut self) {
        let shapes = vectors(&[I32, I64, F32, F64]);
        let pointers = "%p = load <$N x ptr>, ptr null\n";
        let gather = "call $T @llvm.masked.gather(<$N x ptr> align 8 %p, $M %m, $T %a)";
        let scatter = "call void @llvm.masked.scatter($T %a, <$N x ptr> align 8 %p, $M %m)";
        self.add("masked.gather", &shapes, Fit::Exact, &format!("{pointers}{gather}"));
        self.add("masked.scatter", &shapes, Fit::Exact, &format!("{pointers}{scatter}"));
    }
}

pub fn all() -> Vec<Probe> {
    let mut probes = Probes::default();
    probes.shuffles();
    probes.arithmetic();
    probes.casts();
    probes.intrinsics();
    probes.reductions();
    probes.gathers();
    probes.0
}
