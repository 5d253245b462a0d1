//! A refuted rule as a `@src` and a `@tgt`.

use std::fmt::Write;

use theriac_base::{ApInt, Flags, Float, FloatKind, FloatPredicate, Op};
use theriac_rules::{NodeId, NodeKind, Rule, TypeId, gives_pair, int_predicate};
use theriac_semantics::Scalar;
use theriac_smt::{Model, Terms};

use super::encode::{Encoding, Lane};
use super::typing::Typing;

#[derive(Clone, PartialEq, Debug)]
pub struct Counterexample {
    /// The name of the rule, with the member of its family.
    pub member: String,
    /// A module with both functions, and the inputs in a comment.
    pub pair: String,
    /// The type of each of the rule's type variables.
    pub types: Vec<Scalar>,
    /// The bits of each variable and constant of the pattern, by the index of its node.
    pub values: Vec<Option<ApInt>>,
}

pub(super) fn describe(
    t: &Terms,
    rule: &Rule,
    typing: &Typing,
    encoding: &Encoding,
    model: &Model,
) -> Counterexample {
    let printer = Printer { t, rule, typing, encoding, model };
    let (mut inputs, mut parameters) = (Vec::new(), Vec::new());
    for id in rule.pattern_ids() {
        let node = rule.node(id);
        match (&node.kind, &printer.values(id)[..]) {
            (NodeKind::Variable, [only]) => {
                parameters.push(printer.typed(id));
                inputs.push(format!("{} = {only}", printer.name(id)));
            }
            (NodeKind::Constant, [only]) => inputs.push(format!("{} = {only}", node.name)),
            _ => {}
        }
    }
    let mut pair = String::new();
    if !inputs.is_empty() {
        let _ = writeln!(pair, "; Fails for {}", inputs.join(", "));
    }
    let needed = printer.needed();
    let mut declarations = Vec::new();
    for (function, result) in [("src", rule.root), ("tgt", rule.result)] {
        let ty = printer.ty(rule.root);
        let _ = writeln!(pair, "define {ty} @{function}({}) {{", parameters.join(", "));
        for id in rule.node_ids() {
            let is_kept = |id: NodeId| needed[id.index()];
            if if function == "src" { rule.in_pattern(id) } else { is_kept(id) } {
                printer.instructions(id).iter().for_each(|line| pair += &format!("  {line}\n"));
                if printer.is_seen(id) {
                    let observer = format!("void @use.{}", printer.ty(id));
                    let _ = writeln!(pair, "  call {observer}({})", printer.typed(id));
                    declarations.push(format!("declare {observer}({})\n", printer.ty(id)));
                }
            }
        }
        let _ = writeln!(pair, "  ret {ty} {}\n}}", printer.operand(result));
    }
    declarations.sort();
    declarations.dedup();
    let has_bits = |id: NodeId| !encoding.nodes[id.index()].lanes.is_empty();
    Counterexample {
        member: rule.full_name(),
        pair: pair + &declarations.concat(),
        types: (0..rule.types.len() as u16).map(|ty| typing.of(TypeId(ty))).collect(),
        values: rule.pattern_ids().map(|id| has_bits(id).then(|| printer.bits(id))).collect(),
    }
}

struct Printer<'a> {
    t: &'a Terms,
    rule: &'a Rule,
    typing: &'a Typing,
    encoding: &'a Encoding,
    model: &'a Model,
}

fn type_name(scalar: Scalar) -> String {
    match scalar {
        Scalar::Int(width) => format!("i{width}"),
        Scalar::Float(kind) => kind.name().into(),
    }
}

fn literal(scalar: Scalar, bits: &ApInt) -> String {
    let value = bits.low_u128();
    match scalar {
        Scalar::Int(1) => bits.is_one().to_string(),
        Scalar::Int(_) => bits.to_string(),
        Scalar::Float(FloatKind::Half) => format!("0xH{value:04X}"),
        Scalar::Float(FloatKind::BFloat) => format!("0xR{value:04X}"),
        Scalar::Float(FloatKind::Float) => {
            // Written as a double; a conversion would quiet a signaling NaN.
            let single = Float::from_apint(FloatKind::Float, bits);
            let nan = value >> 31 << 63 | 0x7ff << 52 | (value & 0x7f_ffff) << 29;
            format!(
                "0x{:016X}",
                if single.is_nan() { nan } else { single.convert(FloatKind::Double).bits() }
            )
        }
        Scalar::Float(FloatKind::Double) => format!("0x{value:016X}"),
        Scalar::Float(FloatKind::X86Fp80) => format!("0xK{value:020X}"),
        Scalar::Float(FloatKind::Fp128) => format!("0xL{:032X}", value.rotate_left(64)),
        Scalar::Float(FloatKind::PpcFp128) => format!("0xM{:032X}", value.rotate_left(64)),
    }
}

/// The names of the float classes, in the order of the bits of a class mask.
const CLASS_NAMES: [&str; 10] =
    ["snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf"];

impl Printer<'_> {
    fn scalar(&self, id: NodeId) -> Scalar {
        self.typing.of(self.rule.node(id).ty)
    }

    fn bits(&self, id: NodeId) -> ApInt {
        self.model.eval(self.t, self.encoding.nodes[id.index()].lanes[0].bits)
    }

    /// The distinct values of a variable or a constant.
    fn values(&self, id: NodeId) -> Vec<String> {
        let show = |lane: &Lane| match self.model.holds(self.t, lane.poison) {
            true => "poison".into(),
            false => literal(self.scalar(id), &self.model.eval(self.t, lane.bits)),
        };
        let mut values: Vec<String> =
            self.encoding.nodes[id.index()].lanes.iter().map(show).collect();
        values.sort();
        values.dedup();
        values
    }

    /// The node that stands for `id` once choices on constants are made.
    fn resolved(&self, mut id: NodeId) -> NodeId {
        while let Some([condition, first, second]) = self.rule.choice(id) {
            id = if self.bits(condition).is_one() { first } else { second };
        }
        id
    }

    /// The node whose operation `id` performs.
    fn written(&self, id: NodeId) -> NodeId {
        match self.rule.node(id).kind {
            NodeKind::Weaken(matched) => matched,
            _ => id,
        }
    }

    /// Whether other instructions use it, so that the source cannot choose its value.
    fn is_seen(&self, id: NodeId) -> bool {
        let is_shared = |&(node, when): &_| node == id && self.model.holds(self.t, when);
        id < self.rule.root && self.rule.node(id).kind.op() == Some(Op::Freeze)
            || self.encoding.shared.iter().any(is_shared)
    }

    /// Says of each node whether the target has it.
    fn needed(&self) -> Vec<bool> {
        let rule = self.rule;
        let mut needed: Vec<bool> = rule.node_ids().map(|id| self.is_seen(id)).collect();
        needed[self.resolved(rule.result).index()] = true;
        for id in rule.node_ids().rev() {
            for operand in rule.node(self.written(id)).kind.operands() {
                needed[self.resolved(operand).index()] |= needed[id.index()];
            }
        }
        needed
    }

    fn name(&self, id: NodeId) -> String {
        let name = &self.rule.node(id).name;
        let is_unique = self.rule.nodes.iter().filter(|node| node.name == *name).count() == 1;
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_unique && is_plain && !name.is_empty() {
            format!("%{name}")
        } else {
            format!("%v.{}", id.0)
        }
    }

    fn operand(&self, id: NodeId) -> String {
        let id = self.resolved(id);
        match self.rule.node(id).kind {
            NodeKind::Constant | NodeKind::Literal(_) | NodeKind::Undef(_) | NodeKind::Poison => {
                self.values(id).concat()
            }
            _ => self.name(id),
        }
    }

    fn ty(&self, id: NodeId) -> String {
        let kind = &self.rule.node(self.written(self.resolved(id))).kind;
        match matches!(kind, NodeKind::Pair(..)) || kind.op().is_some_and(gives_pair) {
            true => format!("{{ {}, i1 }}", type_name(self.scalar(id))),
            false => type_name(self.scalar(id)),
        }
    }

    fn typed(&self, id: NodeId) -> String {
        format!("{} {}", self.ty(id), self.operand(id))
    }

    fn instructions(&self, id: NodeId) -> Vec<String> {
        let (name, ty) = (self.name(id), self.ty(id));
        match self.rule.node(self.written(id)).kind {
            NodeKind::Variable => {
                // One of several values at each read, as when some bits are undef.
                let values = self.values(id);
                let step =
                    |n| if n + 1 == values.len() { name.clone() } else { format!("{name}.{n}") };
                let line = |n: usize| {
                    let others = if n == 1 { values[0].clone() } else { step(n - 1) };
                    format!("{} = select i1 undef, {ty} {others}, {ty} {}", step(n), values[n])
                };
                (1..values.len()).map(line).collect()
            }
            NodeKind::Operation(ref operation) => {
                vec![format!("{name} = {}", self.operation(id, operation))]
            }
            NodeKind::Field(pair, field) => {
                vec![format!("{name} = extractvalue {}, {field}", self.typed(pair))]
            }
            NodeKind::Pair(value, overflow) => vec![
                format!("{name}.0 = insertvalue {ty} poison, {}, 0", self.typed(value)),
                format!("{name} = insertvalue {ty} {name}.0, {}, 1", self.typed(overflow)),
            ],
            _ => Vec::new(),
        }
    }

    fn operation(&self, id: NodeId, operation: &theriac_rules::Operation) -> String {
        let present = self.encoding.nodes[id.index()]
            .flags
            .iter()
            .filter(|(_, on)| self.model.holds(self.t, *on));
        let flags = present.fold(Flags::NONE, |all, &(flag, _)| all | flag);
        let flags: String = flags.iter().map(|(_, name)| format!(" {name}")).collect();
        let (op, ty, operands) = (operation.op, self.ty(id), &operation.operands);
        let (from, to) = (self.scalar(operands[0]), self.scalar(id));
        let all =
            operands.iter().map(|&operand| self.typed(operand)).collect::<Vec<_>>().join(", ");
        let code = operation.predicate.map(|code| self.bits(code).low_u64() as u8);
        let predicate = match (op, code) {
            (Op::FCmp, Some(code)) => Some(FloatPredicate::from_outcomes(code).name()),
            _ => code.and_then(int_predicate).map(|predicate| predicate.name()),
        };
        let predicate = predicate.map_or(String::new(), |name| format!(" {name}"));
        // A pointer is shown as its address.
        let name = match op {
            Op::PtrToInt if from.width() < to.width() => "zext",
            Op::PtrToInt if from.width() > to.width() => "trunc",
            Op::PtrToInt => "bitcast",
            _ => op.name(),
        };
        if op.is_intrinsic() {
            let suffix = self.overloads(op, operands, to);
            format!("call{flags} {}{ty} @llvm.{name}{suffix}({all})", self.attributes(id))
        } else if op.is_cast() {
            format!("{name}{flags} {all} to {ty}")
        } else if let [a, b] = operands[..] {
            format!("{name}{flags}{predicate} {}, {}", self.typed(a), self.operand(b))
        } else {
            format!("{name}{flags} {all}")
        }
    }

    fn overloads(&self, op: Op, operands: &[NodeId], result: Scalar) -> String {
        use Op::*;
        let first = self.scalar(operands[0]);
        let types = match op {
            UCmp | SCmp | Lrint | Llrint | Lround | Llround | FPToUISat | FPToSISat => {
                vec![result, first]
            }
            Powi | Ldexp => vec![first, self.scalar(operands[1])],
            _ => vec![first],
        };
        let mangled = |ty| match ty {
            Scalar::Int(width) => format!(".i{width}"),
            Scalar::Float(FloatKind::BFloat) => ".bf16".into(),
            Scalar::Float(FloatKind::PpcFp128) => ".ppcf128".into(),
            Scalar::Float(kind) => format!(".f{}", kind.bits()),
        };
        types.into_iter().map(mangled).collect()
    }

    /// An attribute that excludes the value which the counterexample needs to be poison.
    fn attributes(&self, id: NodeId) -> String {
        let mut evaluations = self.encoding.nodes[id.index()].attribute_poison.iter();
        let Some(lane) = evaluations.find(|lane| self.model.holds(self.t, lane.poison)) else {
            return String::new();
        };
        let bits = self.model.eval(self.t, lane.bits);
        match self.scalar(id) {
            Scalar::Int(width) => format!("range(i{width} {}, {bits}) ", bits.incremented()),
            Scalar::Float(kind) => {
                let class = Float::from_apint(kind, &bits).class_bit().ilog2();
                format!("nofpclass({}) ", CLASS_NAMES[class as usize])
            }
        }
    }
}
