//! A rule as pairs of `@src` and `@tgt`, with its constants as arguments and its conditions assumed.
//!
//! Each pair goes to the checker, and none is printed that it refutes.

mod sides;

use std::time::Duration;

use theriac_base::{ApInt, Flags, FloatKind};
use theriac_ir::Module;
use theriac_rules::{
    ExprKind, Fact, FixedType, Kinds, NodeId, NodeKind, Rule, ends_with_immediate,
};
use theriac_verify::{Options, Side, Verdict, verify};

use super::case::required_flags;
use super::instances::{best_instances, instances, predicate_codes, typings};
use super::{comment, function, identifier};
use crate::instance::nodes_of_kind;
use sides::Form;

const NAMES: [&str; 2] = ["src", "tgt"];
const TYPICAL_PAIRS: usize = 40;
const MAX_PAIRS: usize = 24;
const CHECKING_TIME: Duration = Duration::from_secs(3);
/// Narrow types keep the proof quick.
const FLOATS: [FloatKind; 3] = [FloatKind::Half, FloatKind::Float, FloatKind::Double];

/// A pair, whose functions are called `@src` and `@tgt`, and what its reader should know.
struct Proof {
    notes: Vec<String>,
    sides: [Module; 2],
}

/// The text of a module with the proofs of these families. The error says why one has none.
pub fn export_proofs(families: &[&[Rule]]) -> Result<String, String> {
    let mut parts = Vec::new();
    for family in families {
        let (first, proofs) = (&family[0], proofs_of(family)?);
        let is_cut = proofs.len() > MAX_PAIRS;
        let rest =
            if is_cut { format!(": the first {MAX_PAIRS} of its forms") } else { String::new() };
        parts.push(comment(&format!("Rule {}{rest}", first.name)));
        for (index, Proof { notes, sides }) in proofs.iter().take(MAX_PAIRS).enumerate() {
            let mut suffix = String::new();
            suffix.extend((families.len() > 1).then(|| format!("_{}", identifier(first))));
            suffix.extend((proofs.len() > 1).then(|| format!("_{}", index + 1)));
            let [source, target] = sides
                .each_ref()
                .map(|side| function::text(side).replacen('(', &format!("{suffix}("), 1));
            parts.extend([comment(&notes.join("\n")) + &source, target]);
        }
    }
    Ok(parts.join("\n"))
}

/// The source and the target of the rule's instances at narrow types, those that show it best first.
pub(crate) fn typical_pairs(rule: &Rule) -> Vec<[Module; 2]> {
    let (flags, fixed) = (&required_flags(rule), &nodes_of_kind(rule, NodeKind::Constant));
    let mut all =
        typings(rule, FLOATS).into_iter().map(|types| best_instances(rule, &types, TYPICAL_PAIRS));
    let found = all.find(|instances| !instances.is_empty()).into_iter().flatten();
    found.filter_map(|instance| Form { rule, instance, fixed, flags }.sides(NAMES, true)).collect()
}

/// The constants that an instruction cannot take from an argument, and the values to try for each.
/// With no values, any one that meets the conditions is taken.
fn immediates(rule: &Rule) -> Vec<(NodeId, Vec<ApInt>)> {
    let is_immediate = |id| {
        let mut users =
            rule.nodes.iter().filter(|node| node.kind.op().is_some_and(ends_with_immediate));
        users.any(|node| node.kind.operands()[1] == id)
    };
    let values = |id: NodeId| match rule.types[rule.node(id).ty.index()] {
        ty if ty.kinds == Kinds::POINTER => Some(vec![ApInt::zero(64)]),
        _ if !is_immediate(id) => predicate_codes(rule, id),
        ty if ty.fixed == Some(FixedType::Int(1)) => {
            Some([false, true].map(ApInt::from_bool).into())
        }
        _ => Some(Vec::new()),
    };
    nodes_of_kind(rule, NodeKind::Constant)
        .into_iter()
        .filter_map(|id| Some((id, values(id)?)))
        .collect()
}

fn combinations(immediates: &[(NodeId, Vec<ApInt>)]) -> Vec<Vec<(NodeId, ApInt)>> {
    let listed = immediates.iter().filter(|(_, values)| !values.is_empty());
    listed.fold(vec![Vec::new()], |all, (id, values)| {
        let pairs = all.iter().flat_map(|so_far| values.iter().map(move |value| (so_far, value)));
        pairs.map(|(so_far, value)| [&so_far[..], &[(*id, value.clone())]].concat()).collect()
    })
}

/// The pattern's flags: those that it requires, and then also those that the rule asks about.
fn flag_choices(rule: &Rule) -> Vec<Vec<Flags>> {
    let required = required_flags(rule);
    let mut asked = required.clone();
    for expr in &rule.exprs {
        // A licence lets the two sides differ, and so would prove less.
        if let ExprKind::Flag(node, flag) = expr.kind {
            asked[node.index()] |= flag & (Flags::POISON_GENERATING | Flags::NSZ);
        }
    }
    if asked == required { vec![required] } else { vec![required, asked] }
}

/// At most one more than [`MAX_PAIRS`].
fn proofs_of(family: &[Rule]) -> Result<Vec<Proof>, String> {
    let mut proofs = Vec::new();
    for rule in family {
        let (immediates, flag_choices) = (immediates(rule), flag_choices(rule));
        let fixed: Vec<NodeId> = immediates.iter().map(|entry| entry.0).collect();
        let (combinations, before) = (combinations(&immediates), proofs.len());
        for types in typings(rule, FLOATS) {
            for instance in combinations.iter().filter_map(|x| instances(rule, &types, x).next()) {
                for flags in &flag_choices {
                    proofs.extend(proof_of(&Form {
                        rule,
                        instance: instance.clone(),
                        fixed: &fixed,
                        flags,
                    })?);
                }
                if proofs.len() > MAX_PAIRS {
                    return Ok(proofs);
                }
            }
            if proofs.len() > before {
                break;
            }
        }
    }
    match proofs.is_empty() {
        true => {
            Err(format!("no constants were found that meet the conditions of {}", family[0].name))
        }
        false => Ok(proofs),
    }
}

/// A proof that comes with a warning, as of a source that is always undefined, is none.
fn check(source: &Module, target: &Module) -> Verdict {
    let [source, target] =
        [source, target].map(|module| Side { module, function: &module.functions[0] });
    let report = verify(source, target, &Options { timeout: CHECKING_TIME, ..Options::default() });
    match report.verdict {
        Verdict::Correct if !report.warnings.is_empty() => Verdict::Unknown,
        verdict => verdict,
    }
}

/// Whether `plain` is defined wherever `total` gives a value that is not poison.
fn is_defined_as_often(total: &Module, plain: &Module) -> bool {
    let text = function::text(total).replacen("define", "define noundef", 1);
    theriac_text::parse("src", text.as_bytes()).is_ok_and(|x| check(&x, plain) == Verdict::Correct)
}

/// `None` if the form cannot meet the conditions.
fn proof_of(form: &Form) -> Result<Option<Proof>, String> {
    let rule = form.rule;
    let Some(total) = form.sides(NAMES, true) else { return Ok(None) };
    // Plain shifts and divisions read better, and will do if they leave out no constants.
    let covers_as_much = |plain: &[Module; 2]| {
        plain.iter().zip(&total).any(|(a, b)| function::text(a) != function::text(b))
            && is_defined_as_often(&total[0], &plain[0])
            && check(&plain[0], &plain[1]) == Verdict::Correct
    };
    let plain = form.sides(NAMES, false).filter(covers_as_much);
    let verdict = if plain.is_some() { Verdict::Correct } else { check(&total[0], &total[1]) };
    if verdict == Verdict::Wrong {
        return Err(match rule.licence().is_empty() {
            true => format!("{} does not hold once its constants are arguments", rule.full_name()),
            false => format!("{} holds only for real numbers, which IR cannot state", rule.name),
        });
    }
    let narrows = form.questions().iter().any(|((fact, _), _)| *fact == Fact::ImpliesPoison);
    let notes = [
        (!rule.instance.is_empty(), &*rule.instance),
        (narrows, "In place of `implies_poison`, this assumes that the first value is not poison."),
        (
            verdict != Verdict::Correct,
            "Theriac's checker did not settle this pair in a few seconds.",
        ),
    ];
    let notes = notes.iter().filter(|note| note.0).map(|note| note.1.to_owned()).collect();
    Ok(Some(Proof { notes, sides: plain.unwrap_or(total) }))
}
