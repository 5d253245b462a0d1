//! Rules compiled to flat bytes that are used in place.
//!
//! The bytes hold a decision tree for each rule set and the encoded rules. A tree only narrows the
//! search: the matcher checks every candidate against the rule itself. A rule is decoded the first
//! time that it is a candidate, so loading a table costs almost nothing.

mod codec;
mod forms;
mod reject_mask;
mod shadow;
mod tree;

use std::borrow::Cow;
use std::sync::OnceLock;

use theriac_base::Op;

pub(crate) use forms::has_few_enough_forms;
pub use forms::{Form, swapped_code};
pub use reject_mask::RejectMask;
pub(crate) use shadow::shadowed;
pub use tree::{Branch, BranchId, Key, Keys};

use crate::Rule;
use codec::Codec;

/// The layout, in 32-bit words: the number of rules; the number of sets; where each rule's bytes
/// start; for each set, where its name starts and its first branch for each operation.
pub struct Table {
    bytes: Cow<'static, [u8]>,
    decoded: Box<[OnceLock<Box<Rule>>]>,
}

/// One decision tree of a table.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct RuleSet(usize);

impl RuleSet {
    /// The rules that give a constant or an existing value.
    pub const SIMPLIFY: RuleSet = RuleSet(0);
    /// The other rules of instcombine.
    pub const COMBINE: RuleSet = RuleSet(1);
}

const HEADER_WORDS: usize = 2;
const SET_WORDS: usize = 1 + Op::ALL.len();

impl Table {
    pub fn new(rules: &[Rule]) -> Table {
        Table::from_bytes(compile(rules).into())
    }

    /// `bytes` must come from [`Table::bytes`] of this version of the crate.
    pub fn from_bytes(bytes: Cow<'static, [u8]>) -> Table {
        let mut table = Table { bytes, decoded: Box::default() };
        table.decoded = (0..table.word(0)).map(|_| OnceLock::new()).collect();
        table
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    fn words(&self) -> &[[u8; 4]] {
        self.bytes.as_chunks().0
    }

    #[inline]
    fn word(&self, index: usize) -> usize {
        u32::from_le_bytes(self.words()[index]) as usize
    }

    fn decode<T: Codec>(&self, pointer: usize) -> T {
        T::decode(&mut &self.bytes[self.word(pointer)..])
    }

    /// Rules are numbered in the order in which they are tried.
    #[inline]
    pub fn rule(&self, index: u32) -> &Rule {
        let index = index as usize;
        self.decoded[index].get_or_init(|| Box::new(self.decode(HEADER_WORDS + index)))
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        (0..self.decoded.len() as u32).map(|index| self.rule(index))
    }

    #[inline]
    fn set_start(&self, set: RuleSet) -> usize {
        HEADER_WORDS + self.decoded.len() + set.0 * SET_WORDS
    }

    /// The rules written with `in NAME`.
    pub fn set(&self, name: &str) -> Option<RuleSet> {
        (2..self.word(1))
            .map(RuleSet)
            .find(|&set| self.decode::<String>(self.set_start(set)) == name)
    }

    /// The branch that tests an instruction of this operation, unless no rule starts with one.
    #[inline]
    pub fn tree(&self, set: RuleSet, op: Op) -> Option<BranchId> {
        BranchId::new(self.words()[self.set_start(set) + 1 + op as usize])
    }

    #[inline]
    pub fn branch(&self, id: BranchId) -> Branch<'_> {
        Branch::at(self.words(), id)
    }
}

/// The order in which rules are tried.
fn by_priority(rules: &[Rule]) -> Vec<&Rule> {
    let mut ordered: Vec<&Rule> = rules.iter().collect();
    ordered.sort_by_key(|rule| (!rule.simplifies(), rule.marks.late));
    ordered
}

fn compile(rules: &[Rule]) -> Vec<u8> {
    let rules = by_priority(rules);
    let mut names = vec!["", ""];
    let mut forest = tree::Forest::default();
    for (index, rule) in rules.iter().enumerate() {
        let set = match names.iter().position(|&name| name == rule.set) {
            Some(0) => usize::from(!rule.simplifies()),
            Some(set) => set,
            None => {
                names.push(&rule.set);
                names.len() - 1
            }
        };
        let op = rule.node(rule.root).kind.op().expect("a pattern starts with an operation");
        for swaps in forms::distinct_swaps(rule) {
            let form = Form { rule: index as u32, swaps };
            let entry = set * SET_WORDS + 1 + op as usize;
            forest.insert(entry, &forms::keys(rule, form), form, RejectMask::of_rule(rule));
        }
    }
    let sets = HEADER_WORDS + rules.len();
    let mut words = vec![0u32; sets + names.len() * SET_WORDS];
    (words[0], words[1]) = (rules.len() as u32, names.len() as u32);
    forest.write(&mut words, sets);
    let (start, mut encoded) = (4 * words.len(), Vec::new());
    for (index, rule) in rules.iter().enumerate() {
        words[HEADER_WORDS + index] = (start + encoded.len()) as u32;
        rule.encode(&mut encoded);
    }
    for (index, name) in names.iter().enumerate() {
        words[sets + index * SET_WORDS] = (start + encoded.len()) as u32;
        name.to_string().encode(&mut encoded);
    }
    words.iter().flat_map(|word| word.to_le_bytes()).chain(encoded).collect()
}
