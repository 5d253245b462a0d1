//! Terms as SMT-LIB, for other solvers to check.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::term::{Kind, Node};
use crate::{Term, Terms};

impl Terms {
    /// A script that asks whether the `assertions` can all hold.
    ///
    /// Floats are printed as their circuits, and as uninterpreted functions where they have none.
    pub fn to_smtlib(&self, assertions: &[Term]) -> String {
        let mut circuits = FxHashMap::default();
        let mut without_floats = |root| {
            self.fill_bottom_up(root, &mut circuits, |term, _, circuits| {
                let term = self.map_operands(term, |operand| circuits[&operand]);
                let node = self.node(term);
                let Kind::Float(op, kind) = node.kind else { return term };
                self.float_circuit(op, kind, node.args).unwrap_or(term)
            });
            circuits[&root]
        };
        let assertions: Vec<Term> = assertions.iter().map(|&root| without_floats(root)).collect();

        let mut script = String::from("(set-logic QF_UFBV)\n");
        let mut declared = FxHashSet::default();
        for term in self.reachable(&assertions, |term| self.is_const(term)) {
            let node = self.node(term);
            let (name, sort) = (self.symbol(term), sort(node.width));
            if let Some(function) =
                self.function_symbol(&node).filter(|f| declared.insert(f.clone()))
            {
                let operands =
                    node.operands().iter().map(|&operand| self::sort(self.width(operand)));
                let operands = operands.collect::<Vec<_>>().join(" ");
                let _ = writeln!(script, "(declare-fun {function} ({operands}) {sort})");
            }
            let _ = match node.kind {
                Kind::Var { .. } => writeln!(script, "(declare-const {name} {sort})"),
                _ => writeln!(script, "(define-fun {name} () {sort} {})", self.expression(&node)),
            };
        }
        for assertion in assertions {
            let _ = writeln!(script, "(assert (= {} #b1))", self.symbol(assertion));
        }
        script + "(check-sat)\n"
    }

    fn symbol(&self, term: Term) -> String {
        match (self.node(term).kind, self.as_const(term)) {
            (_, Some(value)) => format!("(_ bv{} {})", value.to_unsigned_string(), value.width()),
            (Kind::Var { name }, _) => quoted(&format!("{}!{}", self.name(name), term.index())),
            _ => format!("t{}", term.index()),
        }
    }

    fn function_symbol(&self, node: &Node) -> Option<String> {
        let name = match node.kind {
            Kind::Apply(function) => format!("{}!{}", self.name(function.name), function.name),
            Kind::Float(op, kind) => format!("{op:?}.{}", kind.name()),
            _ => return None,
        };
        Some(quoted(&format!("{name}/{}", self.width(node.args[0]))))
    }

    fn expression(&self, node: &Node) -> String {
        let [a, b, c] = node.args.map(|operand| self.symbol(operand));
        let (width, operand_width) = (node.width, self.width(node.args[0]));
        let call =
            |name: &str| format!("({name} {})", [&*a, &b, &c][..node.operands().len()].join(" "));
        let as_bit = |condition: String| format!("(ite {condition} #b1 #b0)");
        let bits = |low: u32, count: u32| format!("((_ extract {} {low}) {a})", low + count - 1);
        let overflows = |extend: &str| {
            let wide = |x: &str| format!("((_ {extend} {operand_width}) {x})");
            as_bit(format!("(distinct (bvmul {} {}) {})", wide(&a), wide(&b), wide(&call("bvmul"))))
        };
        let first_one = |position: &dyn Fn(u32) -> u32| {
            let test = |n| format!("(ite (= {} #b1) (_ bv{n} {width}) ", bits(position(n), 1));
            let tests: String = (0..width).map(test).collect();
            format!("{tests}(_ bv{width} {width}){}", ")".repeat(width as usize))
        };
        match node.kind {
            Kind::Const | Kind::Var { .. } => unreachable!("leaves are printed by name"),
            Kind::Not => call("bvnot"),
            Kind::And => call("bvand"),
            Kind::Xor => call("bvxor"),
            Kind::Ite => format!("(ite (= {a} #b1) {b} {c})"),
            Kind::Eq => as_bit(call("=")),
            Kind::Ult => as_bit(call("bvult")),
            Kind::Slt => as_bit(call("bvslt")),
            Kind::Add => call("bvadd"),
            Kind::Sub => call("bvsub"),
            Kind::Mul => call("bvmul"),
            Kind::UDiv => call("bvudiv"),
            Kind::URem => call("bvurem"),
            Kind::UMulOverflow => overflows("zero_extend"),
            Kind::SMulOverflow => overflows("sign_extend"),
            Kind::Shl => call("bvshl"),
            Kind::LShr => call("bvlshr"),
            Kind::AShr => call("bvashr"),
            Kind::Extract { low } => bits(low, width),
            Kind::Concat => call("concat"),
            Kind::SignExtend => format!("((_ sign_extend {}) {a})", width - operand_width),
            Kind::CountOnes => {
                let bit = |index| format!("((_ zero_extend {}) {})", width - 1, bits(index, 1));
                nested("bvadd", (0..width).map(bit).collect())
            }
            Kind::LeadingZeros => first_one(&|n| width - 1 - n),
            Kind::TrailingZeros => first_one(&|n| n),
            Kind::Reverse { unit } => {
                nested("concat", (0..width / unit).map(|index| bits(index * unit, unit)).collect())
            }
            Kind::Apply(_) | Kind::Float(..) => {
                call(&self.function_symbol(node).unwrap_or_default())
            }
        }
    }
}

fn sort(width: u32) -> String {
    format!("(_ BitVec {width})")
}

fn quoted(name: &str) -> String {
    let is_allowed = |c: char| c.is_ascii_graphic() && c != '|' && c != '\\';
    format!("|{}|", name.replace(|c| !is_allowed(c), "_"))
}

/// `(op a (op b c))`.
fn nested(op: &str, operands: Vec<String>) -> String {
    let (last, others) = operands.split_last().expect("there is an operand");
    let opened: String = others.iter().map(|operand| format!("({op} {operand} ")).collect();
    format!("{opened}{last}{}", ")".repeat(others.len()))
}
