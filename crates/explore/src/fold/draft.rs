//! Writes a fold as a rule, and has the rule language check it.

use std::collections::BTreeMap;

use theriac_base::{ApInt, Float, Op};
use theriac_combine::BUILTIN_SOURCES;
use theriac_rules::{FORMAT_VERSION, Marks, Rule, Source, spelling};
use theriac_semantics::{Predicate, Scalar};

use super::{Fold, Kind};

const LINE_WIDTH: usize = 100;
/// The names of constants. `I` and `O` look like digits, and `T` names types.
const CAPITALS: &str = "ABCDEFGHJKLMNPQRS";

/// A fact that the rule requires, and the variables that it is about.
pub(crate) type Guard = (&'static str, Vec<usize>);

/// A fold, and all that its rule says besides.
#[derive(Clone)]
pub(crate) struct Draft {
    pub name: String,
    pub fold: Fold,
    /// What to write for a constant, where that is not its value.
    pub constants: BTreeMap<usize, String>,
    /// The nodes whose types are written out.
    pub typed: Vec<usize>,
    pub guards: Vec<Guard>,
    pub conditions: Vec<String>,
    /// The entries after `with`.
    pub bindings: Vec<String>,
    /// Whether each matched operation gets its name, so that it can be found in the checked rule.
    pub names_all: bool,
}

/// The text of one rule, and what it means.
#[derive(Clone)]
pub(crate) struct Written {
    pub text: String,
    pub rule: Rule,
}

/// The rules in the text of a user's file, if it is well formed.
pub(crate) fn with_prelude(file: Source) -> Option<Vec<Rule>> {
    theriac_rules::check(&[BUILTIN_SOURCES[0], file]).ok()
}

fn is_separator(c: char) -> bool {
    !c.is_ascii_alphanumeric() && c != '_'
}

pub(crate) fn mentions(text: &str, name: &str) -> bool {
    text.split(is_separator).any(|word| word == name)
}

/// A constant as a rule writes it.
pub(crate) fn literal(ty: Scalar, bits: &ApInt) -> String {
    match ty {
        Scalar::Int(1) => bits.is_one().to_string(),
        Scalar::Int(_) if bits.is_signed_min() => "int_min".into(),
        Scalar::Int(_) if bits.is_signed_max() && !bits.is_one() => "int_max".into(),
        Scalar::Int(_) if bits.significant_bits() < 64 => bits.to_string(),
        Scalar::Int(_) => {
            format!("({} << 32 | {})", literal(ty, &bits.ashr(32)), bits.low_u64() as u32)
        }
        Scalar::Float(kind) => {
            let number = Float::from_apint(kind, bits).to_f64();
            match number.is_finite() && Float::from_f64(kind, number).to_apint() == *bits {
                true if number.fract() == 0.0 => format!("{number:.1}"),
                true => number.to_string(),
                false if number == f64::INFINITY => "inf".into(),
                false => {
                    let (bits, width) = (literal(Scalar::Int(kind.bits()), bits), kind.bits());
                    format!("from_bits({bits}: i{width})")
                }
            }
        }
    }
}

impl Draft {
    /// The rule of just this example, with all its types written out.
    pub fn exact(name: &str, fold: Fold) -> Draft {
        let (constants, guards, conditions, bindings) = Default::default();
        let (name, typed, names_all) = (name.to_owned(), Vec::new(), false);
        Draft { name, fold, constants, typed, guards, conditions, bindings, names_all }
            .typed_if(|_| true)
    }

    /// Writes out just the types that pass the test.
    pub fn typed_if(mut self, is_fixed: impl Fn(Scalar) -> bool) -> Draft {
        let is_wanted = |&index: &usize| {
            let node = &self.fold.nodes[index];
            self.brings_type(index) && !node.is_pointer && is_fixed(node.ty)
        };
        self.typed = self.fold.pattern().into_iter().filter(is_wanted).collect();
        self
    }

    /// Whether no operand gives the node its type.
    fn brings_type(&self, index: usize) -> bool {
        let (nodes, node) = (&self.fold.nodes, &self.fold.nodes[index]);
        match node.kind {
            Kind::Variable => true,
            Kind::Operation(Op::Select, _) => {
                node.operands[1..].iter().all(|&arm| nodes[arm].constant().is_some())
            }
            Kind::Operation(op, Predicate::None) => {
                op.is_cast() || node.ty != nodes[node.operands[0]].ty
            }
            _ => false,
        }
    }

    pub fn name_of(&self, index: usize) -> String {
        let class = |index: usize| match &self.fold.nodes[index].kind {
            Kind::Variable => 0,
            Kind::Constant(bits) => 1 + usize::from(bits.width() == 1),
            _ => 3,
        };
        let sides = [self.fold.pattern(), self.fold.new_nodes()].concat();
        let peers = sides.into_iter().filter(|&other| class(other) == class(index));
        let rank = peers.take_while(|&other| other != index).count();
        let letters = ["xyzwuv", CAPITALS, "", "abcdefghijkmnpqrs"][class(index)];
        let numbered = || format!("{}{rank}", ["v", "C", "F", "n"][class(index)]);
        letters.get(rank..=rank).map_or_else(numbered, str::to_owned)
    }

    /// All the text that may mention a constant.
    pub fn formulas(&mut self) -> impl Iterator<Item = &mut String> {
        self.conditions.iter_mut().chain(&mut self.bindings).chain(self.constants.values_mut())
    }

    pub fn replace_name(&mut self, name: &str, by: &str) {
        let replaced = |piece: &str| match piece.trim_end_matches(is_separator) == name {
            true => piece.replacen(name, by, 1),
            false => piece.to_owned(),
        };
        for text in self.formulas() {
            *text = text.split_inclusive(is_separator).map(replaced).collect();
        }
    }

    /// Renames the constants so that no letter is skipped.
    pub fn with_letters_in_order(mut self) -> Draft {
        let letters = || CAPITALS.chars().map(String::from);
        let used: Vec<_> =
            letters().filter(|x| self.formulas().any(|text| mentions(text, x))).collect();
        used.iter().zip(letters()).for_each(|(old, new)| self.replace_name(old, &new));
        self
    }

    /// `None` if the rule language refuses it. Its marks are those that it needs.
    pub fn written(&self) -> Option<Written> {
        // No rule is refused for having these.
        let lenient = Marks { grows: true, rereads: true, ..Marks::default() };
        [false, true].into_iter().find_map(|links_types| {
            let text = format!("version {FORMAT_VERSION}\n{}", self.text(lenient, links_types));
            let mut rule = with_prelude(Source { name: "rule", text: &text })?.pop()?;
            rule.marks = Marks {
                grows: rule.growth() > 0,
                canonical: rule.growth() == 0,
                rereads: !rule.reread_variables().is_empty(),
                ..Marks::default()
            };
            Some(Written { text: self.text(rule.marks, links_types), rule })
        })
    }

    /// With `links_types`, each new cast says which type of the pattern it gives.
    fn text(&self, marks: Marks, links_types: bool) -> String {
        let guards = self.guards.iter().map(|(fact, about)| {
            let names: Vec<String> = about.iter().map(|&index| self.name_of(index)).collect();
            format!("{fact}({})", names.join(", "))
        });
        let conditions: Vec<String> = self.conditions.iter().cloned().chain(guards).collect();
        let clauses = [("if", &conditions), ("with", &self.bindings)];
        let clauses = clauses.into_iter().filter(|(_, entries)| !entries.is_empty());
        let clauses: Vec<String> =
            clauses.map(|(keyword, entries)| format!("{keyword} {}", entries.join(", "))).collect();

        let formulas = clauses.iter().chain(self.constants.values());
        let mut writer = Writer {
            draft: self,
            formulas: formulas.fold(String::new(), |all, next| all + " " + next),
            types: self.annotations(links_types),
            is_written: vec![false; self.fold.nodes.len()],
        };
        let (pattern, result) = (writer.term(self.fold.root), writer.term(self.fold.result));
        let marks =
            [(marks.canonical, " canonical"), (marks.grows, " grows"), (marks.rereads, " rereads")];
        let marks: String = marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
        let fits = pattern.len() + result.len() + 6 <= LINE_WIDTH;
        let arrow = if fits { " => " } else { " =>\n    " };
        let clauses: String = clauses.iter().map(|clause| format!("  {clause}\n")).collect();
        format!("rule {}{marks}:\n  {pattern}{arrow}{result}\n{clauses}", self.name)
    }

    /// What follows the colon, for each node that has one.
    fn annotations(&self, links_types: bool) -> BTreeMap<usize, String> {
        let (nodes, pattern) = (&self.fold.nodes, self.fold.pattern());
        let fixed = |index: usize| match nodes[index].ty {
            Scalar::Int(width) => format!("i{width}"),
            Scalar::Float(kind) => kind.name().to_owned(),
        };
        let mut types: BTreeMap<usize, String> =
            self.typed.iter().map(|&index| (index, fixed(index))).collect();
        let new = self.fold.new_nodes().into_iter();
        for index in new.filter(|&index| links_types && self.brings_type(index)) {
            let is_model =
                |&&old: &&usize| self.brings_type(old) && nodes[old].ty == nodes[index].ty;
            let name = match pattern.iter().find(is_model) {
                Some(&old) => {
                    let fresh = format!("T{}", self.name_of(old));
                    types.entry(old).or_insert(fresh).clone()
                }
                None => fixed(index),
            };
            types.insert(index, name);
        }
        types
    }
}

struct Writer<'a> {
    draft: &'a Draft,
    /// All the text that may mention a node by its name.
    formulas: String,
    types: BTreeMap<usize, String>,
    is_written: Vec<bool>,
}

impl Writer<'_> {
    fn term(&mut self, index: usize) -> String {
        let (draft, node) = (self.draft, &self.draft.fold.nodes[index]);
        let head = match &node.kind {
            Kind::Constant(bits) => {
                return draft.constants.get(&index).cloned().unwrap_or(literal(node.ty, bits));
            }
            Kind::Poison => return "poison".into(),
            _ if std::mem::replace(&mut self.is_written[index], true) => {
                return draft.name_of(index);
            }
            Kind::Variable => return draft.name_of(index) + &self.annotation(index),
            Kind::Field(field) => ["value", "overflow"][usize::from(*field)].to_owned(),
            Kind::Weaken => "weaken".to_owned(),
            &Kind::Operation(op, predicate) => {
                let predicate = match predicate {
                    Predicate::Int(predicate) => Some(predicate.name()),
                    Predicate::Float(predicate) => Some(predicate.name()),
                    Predicate::None => None,
                };
                let words = node.flags.iter().map(|(_, name)| name).chain(predicate);
                words.fold(spelling(op).to_owned(), |head, word| head + "." + word)
            }
        };
        let operands: Vec<String> = node.operands.iter().map(|&x| self.term(x)).collect();
        let term = format!("{head}({}){}", operands.join(", "), self.annotation(index));
        if self.needs_name(index) { format!("{} @ {term}", draft.name_of(index)) } else { term }
    }

    fn annotation(&self, index: usize) -> String {
        self.types.get(&index).map_or(String::new(), |ty| format!(": {ty}"))
    }

    fn needs_name(&self, index: usize) -> bool {
        let (draft, fold) = (self.draft, &self.draft.fold);
        let users = [fold.pattern(), fold.new_nodes()].concat();
        let reads = users.iter().flat_map(|&user| &fold.nodes[user].operands).chain([&fold.result]);
        draft.names_all
            || reads.filter(|&&read| read == index).count() > 1
            || mentions(&self.formulas, &draft.name_of(index))
    }
}
