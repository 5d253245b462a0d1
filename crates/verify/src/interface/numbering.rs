//! Numbers that are equal where a type, a constant or a metadata node is the same in two modules.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use theriac_ir::{Context, Metadata, Type, Value};

use crate::pair::Role;
use crate::same::Comparer;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Item {
    Type(Type),
    Constant(Value),
    Node(Metadata),
}

pub struct Numbering<'a> {
    contexts: [&'a Context; 2],
    /// The first item that got each number.
    firsts: RefCell<Vec<(Role, Item)>>,
    known: RefCell<FxHashMap<(Role, Item), usize>>,
}

impl<'a> Numbering<'a> {
    pub fn new(contexts: [&'a Context; 2]) -> Self {
        Numbering { contexts, firsts: RefCell::default(), known: RefCell::default() }
    }

    pub fn context(&self, role: Role) -> &'a Context {
        self.contexts[role as usize]
    }

    /// Numbers count up from one.
    pub fn number(&self, role: Role, item: Item) -> usize {
        *self.known.borrow_mut().entry((role, item)).or_insert_with(|| {
            let mut firsts = self.firsts.borrow_mut();
            let is_same = |&(other_role, other): &(Role, Item)| {
                let mut comparer = Comparer::by_name([other_role, role].map(|x| self.context(x)));
                match (other, item) {
                    (Item::Type(a), Item::Type(b)) => comparer.same_types(a, b),
                    (Item::Constant(a), Item::Constant(b)) => comparer.same_constants(a, b),
                    (Item::Node(a), Item::Node(b)) => comparer.same_metadata(a, b),
                    _ => false,
                }
            };
            1 + firsts.iter().position(is_same).unwrap_or_else(|| {
                firsts.push((role, item));
                firsts.len() - 1
            })
        })
    }
}
