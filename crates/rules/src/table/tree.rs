//! Decision trees over the nodes of patterns, taken in preorder.

use std::collections::BTreeMap;

use theriac_base::Op;

use super::{Form, RejectMask};

/// What a pattern asks of one value. After an operation's key come those of its operands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Key(u32);

impl Key {
    const FIRST_SPECIAL: u32 = 256;
    pub const CONSTANT: Key = Key(Self::FIRST_SPECIAL);
    pub const ZERO: Key = Key(Self::FIRST_SPECIAL + 1);
    pub const ONE: Key = Key(Self::FIRST_SPECIAL + 2);
    pub const ALL_ONES: Key = Key(Self::FIRST_SPECIAL + 3);
    pub const UNDEF: Key = Key(Self::FIRST_SPECIAL + 4);
    pub const POISON: Key = Key(Self::FIRST_SPECIAL + 5);
    pub const SIGNED_MIN: Key = Key(Self::FIRST_SPECIAL + 6);
    pub const POWER_OF_TWO: Key = Key(Self::FIRST_SPECIAL + 7);
    pub(super) const ANY: Key = Key(u32::MAX);

    /// The value that was tested this many steps into the walk.
    pub(super) fn same_as(position: usize) -> Key {
        Key(position as u32)
    }

    /// A `zext` or `sext` of `i1`.
    #[inline]
    pub fn extended_boolean(op: Op) -> Key {
        Key::operation(op, Some(0))
    }

    /// `predicate` is a comparison's code, where the pattern fixes it.
    #[inline]
    pub fn operation(op: Op, predicate: Option<u8>) -> Key {
        Key((op as u32 + 2) << 8 | predicate.map_or(0, |code| u32::from(code) + 1))
    }
}

/// The keys that one value satisfies. They always lie close together.
#[derive(Clone, Copy, Default)]
pub struct Keys {
    first: u32,
    /// A bit for each key from the first on.
    members: u32,
}

impl Keys {
    #[inline]
    pub fn only(key: Key) -> Keys {
        Keys { first: key.0, members: 1 }
    }

    /// Adds a narrower key of the same operation, or of a constant.
    #[inline]
    pub fn with(self, key: Key, is_satisfied: bool) -> Keys {
        Keys { members: self.members | u32::from(is_satisfied) << (key.0 - self.first), ..self }
    }

    /// Encodes the keys of a constant as a number below 256, which differs for each set of them.
    #[inline]
    pub fn constant_code(self) -> u32 {
        self.members << (self.first - Key::FIRST_SPECIAL)
    }
}

/// A node of a tree. Its header has five words: the wildcard branch, the numbers of forms, of
/// repeats and of other edges, and the reject mask that all forms below share. Then come the forms
/// (a rule, two words of swaps and a reject mask each), the repeats, and the other edges (a key and
/// a branch each).
#[derive(Clone, Copy)]
pub struct Branch<'a> {
    header: &'a [[u8; 4]; 5],
    rest: &'a [[u8; 4]],
}

const FORM_WORDS: usize = 4;

/// Where a branch is in its table.
#[derive(Clone, Copy)]
pub struct BranchId(u32);

#[inline]
fn number(word: [u8; 4]) -> usize {
    u32::from_le_bytes(word) as usize
}

impl BranchId {
    #[inline]
    pub(super) fn new(word: [u8; 4]) -> Option<BranchId> {
        Some(BranchId(u32::from_le_bytes(word))).filter(|id| id.0 != 0)
    }

    /// The position as a number, which is never zero.
    #[inline]
    pub fn code(self) -> u32 {
        self.0
    }
}

impl<'a> Branch<'a> {
    #[inline]
    pub(super) fn at(words: &'a [[u8; 4]], id: BranchId) -> Branch<'a> {
        let (header, rest) = words[id.0 as usize..].split_first_chunk().expect("a branch's header");
        Branch { header, rest }
    }

    /// Whether no form here or below can match an instruction with this mask.
    #[inline]
    pub fn rejects_all(self, reject_mask: RejectMask) -> bool {
        reject_mask.intersects(self.header[4])
    }

    /// The forms that ask nothing more of the remaining values.
    #[inline]
    pub fn forms(self, reject_mask: RejectMask) -> impl Iterator<Item = Form> {
        let all = self.rest.as_chunks::<FORM_WORDS>().0[..number(self.header[1])].iter();
        all.filter(move |words| !reject_mask.intersects(words[3])).map(|words| {
            let [rule, low, high, _] = words.map(u32::from_le_bytes);
            Form { rule, swaps: u64::from(high) << 32 | u64::from(low) }
        })
    }

    /// Where to go on if the next value is ignored.
    #[inline]
    pub fn wildcard(self) -> Option<BranchId> {
        BranchId::new(self.header[0])
    }

    /// Reads `count` edges after the first `skipped`. The repeats come before the other edges.
    #[inline]
    fn edges(self, skipped: usize, count: usize) -> &'a [[[u8; 4]; 2]] {
        self.rest[FORM_WORDS * number(self.header[1]) + 2 * skipped..][..2 * count].as_chunks().0
    }

    /// Earlier positions of the walk, and where to go on if the next value is the one tested there.
    #[inline]
    pub fn repeats(self) -> impl Iterator<Item = (usize, BranchId)> {
        let count = number(self.header[2]);
        let edges = if count == 0 { &[] } else { self.edges(0, count) };
        edges.iter().map(|&[at, next]| (number(at), BranchId(u32::from_le_bytes(next))))
    }

    /// Where to go on if the next value satisfies these keys.
    #[inline]
    pub fn following(self, keys: Keys) -> impl Iterator<Item = BranchId> {
        let count = if keys.members == 0 { 0 } else { number(self.header[3]) };
        let edges = if count == 0 { &[] } else { self.edges(number(self.header[2]), count) };
        let start = edges.partition_point(|edge| u32::from_le_bytes(edge[0]) < keys.first);
        let mut edges = edges[start..].iter();
        std::iter::from_fn(move || {
            loop {
                let [key, next] = edges.next()?.map(u32::from_le_bytes);
                match keys.members.checked_shr(key - keys.first)? {
                    0 => return None,
                    members if members & 1 == 1 => return Some(BranchId(next)),
                    _ => {}
                }
            }
        })
    }
}

#[derive(Default)]
struct PendingBranch {
    forms: Vec<(Form, RejectMask)>,
    children: BTreeMap<Key, usize>,
}

/// Trees under construction.
#[derive(Default)]
pub(super) struct Forest {
    branches: Vec<PendingBranch>,
    /// The root of each tree, keyed by the word of the table that is to point at it.
    roots: BTreeMap<usize, usize>,
}

impl Forest {
    pub fn insert(&mut self, entry: usize, keys: &[Key], form: Form, reject_mask: RejectMask) {
        let mut current = *self.roots.entry(entry).or_insert(self.branches.len());
        let length = keys.iter().rposition(|&key| key != Key::ANY).map_or(0, |last| last + 1);
        for &key in &keys[..length] {
            self.make_room(current);
            let fresh = self.branches.len();
            current = *self.branches[current].children.entry(key).or_insert(fresh);
        }
        self.make_room(current);
        self.branches[current].forms.push((form, reject_mask));
    }

    fn make_room(&mut self, index: usize) {
        if index == self.branches.len() {
            self.branches.push(PendingBranch::default());
        }
    }

    /// Appends the trees, and writes the position of each to its word, counted from `first_entry`.
    pub fn write(&self, words: &mut Vec<u32>, first_entry: usize) {
        for (entry, &root) in &self.roots {
            words[first_entry + entry] = self.write_branch(root, words);
        }
    }

    fn write_branch(&self, index: usize, words: &mut Vec<u32>) -> u32 {
        let PendingBranch { forms, children } = &self.branches[index];
        let mut edges: Vec<[u32; 2]> =
            children.iter().map(|(key, &child)| [key.0, self.write_branch(child, words)]).collect();
        let below = edges.iter().map(|edge| words[edge[1] as usize + 4]);
        let common = (forms.iter().map(|(_, reject_mask)| reject_mask.0).chain(below))
            .fold(RejectMask::ALL.0, |common, next| common & next);
        let wildcard = edges.pop_if(|edge| edge[0] == Key::ANY.0).map_or(0, |edge| edge[1]);
        let repeats = edges.iter().filter(|edge| edge[0] < Key::FIRST_SPECIAL).count();
        let offset = words.len() as u32;
        words.extend([
            wildcard,
            forms.len() as u32,
            repeats as u32,
            (edges.len() - repeats) as u32,
            common,
        ]);
        for (form, reject_mask) in forms {
            words.extend([form.rule, form.swaps as u32, (form.swaps >> 32) as u32, reject_mask.0]);
        }
        words.extend(edges.as_flattened());
        offset
    }
}
