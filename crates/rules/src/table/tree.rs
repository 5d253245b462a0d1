//! Decision trees over the nodes of patterns, taken in preorder.

use std::collections::BTreeMap;

use theriac_base::Op;

use super::Form;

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
    pub(super) const ANY: Key = Key(u32::MAX);

    /// The value that was tested this many steps into the walk.
    pub(super) fn same_as(position: usize) -> Key {
        Key(position as u32)
    }

    /// `predicate` is a comparison's code, where the pattern fixes it.
    #[inline]
    pub fn operation(op: Op, predicate: Option<u8>) -> Key {
        Key((op as u32 + 2) << 8 | predicate.map_or(0, |code| u32::from(code) + 1))
    }
}

/// A place in a tree. In words: its wildcard branch, its numbers of forms, of repeats and of other
/// edges, then the forms (three words each), the repeats and the edges (a key and a branch each).
#[derive(Clone, Copy)]
pub struct Branch<'a> {
    words: &'a [[u8; 4]],
    wildcard: usize,
    forms: &'a [[[u8; 4]; 3]],
    repeats: &'a [[[u8; 4]; 2]],
    edges: &'a [[[u8; 4]; 2]],
}

#[inline]
fn number(word: [u8; 4]) -> usize {
    u32::from_le_bytes(word) as usize
}

impl<'a> Branch<'a> {
    #[inline]
    pub(super) fn at(words: &'a [[u8; 4]], offset: usize) -> Option<Branch<'a>> {
        if offset == 0 {
            return None;
        }
        let (&header, rest) = words[offset..].split_first_chunk::<4>()?;
        let [wildcard, forms, repeats, edges] = header.map(number);
        let (forms, rest) = rest.split_at(3 * forms);
        let (repeats, edges) = rest[..2 * (repeats + edges)].as_chunks().0.split_at(repeats);
        Some(Branch { words, wildcard, forms: forms.as_chunks().0, repeats, edges })
    }

    /// The forms that ask nothing more of the remaining values.
    #[inline]
    pub fn forms(&self) -> impl Iterator<Item = Form> + use<'a> {
        self.forms.iter().map(|words| {
            let [rule, low, high] = words.map(u32::from_le_bytes);
            Form { rule, swaps: u64::from(high) << 32 | u64::from(low) }
        })
    }

    /// Where to go on if the next value is ignored.
    #[inline]
    pub fn wildcard(&self) -> Option<Branch<'a>> {
        Branch::at(self.words, self.wildcard)
    }

    /// Where to go on if the next value is the one tested at an earlier position of the walk.
    #[inline]
    pub fn repeats(&self, is_same: impl Fn(usize) -> bool) -> impl Iterator<Item = Branch<'a>> {
        let words = self.words;
        let taken = self.repeats.iter().filter(move |edge| is_same(number(edge[0])));
        taken.filter_map(move |edge| Branch::at(words, number(edge[1])))
    }

    #[inline]
    pub fn has_edges(&self) -> bool {
        !self.edges.is_empty()
    }

    #[inline]
    pub fn follow(&self, key: Key) -> Option<Branch<'a>> {
        let found = self.edges.binary_search_by_key(&key.0, |edge| u32::from_le_bytes(edge[0]));
        Branch::at(self.words, number(self.edges[found.ok()?][1]))
    }
}

#[derive(Default)]
struct Growing {
    forms: Vec<Form>,
    children: BTreeMap<Key, usize>,
}

/// Trees under construction.
#[derive(Default)]
pub(super) struct Forest {
    branches: Vec<Growing>,
    /// By the word of the table that is to point at each.
    roots: BTreeMap<usize, usize>,
}

impl Forest {
    pub fn insert(&mut self, slot: usize, keys: &[Key], form: Form) {
        let mut current = *self.roots.entry(slot).or_insert(self.branches.len());
        let length = keys.iter().rposition(|&key| key != Key::ANY).map_or(0, |last| last + 1);
        for &key in &keys[..length] {
            self.make_room(current);
            let fresh = self.branches.len();
            current = *self.branches[current].children.entry(key).or_insert(fresh);
        }
        self.make_room(current);
        self.branches[current].forms.push(form);
    }

    fn make_room(&mut self, index: usize) {
        if index == self.branches.len() {
            self.branches.push(Growing::default());
        }
    }

    /// Appends the trees, and points their slots, counted from `first_slot`, at them.
    pub fn write(&self, words: &mut Vec<u32>, first_slot: usize) {
        for (slot, &root) in &self.roots {
            words[first_slot + slot] = self.write_branch(root, words);
        }
    }

    fn write_branch(&self, index: usize, words: &mut Vec<u32>) -> u32 {
        let Growing { forms, children } = &self.branches[index];
        let mut edges: Vec<[u32; 2]> =
            children.iter().map(|(key, &child)| [key.0, self.write_branch(child, words)]).collect();
        let wildcard = edges.pop_if(|edge| edge[0] == Key::ANY.0).map_or(0, |edge| edge[1]);
        let repeats = edges.iter().filter(|edge| edge[0] < Key::FIRST_SPECIAL).count();
        let offset = words.len() as u32;
        words.extend([
            wildcard,
            forms.len() as u32,
            repeats as u32,
            (edges.len() - repeats) as u32,
        ]);
        for form in forms {
            words.extend([form.rule, form.swaps as u32, (form.swaps >> 32) as u32]);
        }
        words.extend(edges.as_flattened());
        offset
    }
}
