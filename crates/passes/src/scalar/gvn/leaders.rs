//! For each expression, the instructions seen so far that compute it.

use crate::scalar::redundancy::Expression;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use theriac_ir::{Block, DominatorTree, Value};

/// How many members are tried for a block other than the one being walked.
const MAX_CANDIDATES: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Class(u32);

struct ClassData {
    expression: Expression,
    hash: u64,
    newest: Option<u32>,
    /// The newest member whose subtree the walk has not been seen to leave.
    in_scope: Option<u32>,
}

struct Member {
    value: Value,
    block: Block,
    older: Option<u32>,
    outer: Option<u32>,
}

#[derive(Default)]
pub(super) struct Leaders {
    index: HashTable<u32>,
    classes: Vec<ClassData>,
    members: Vec<Member>,
}

impl Leaders {
    pub fn clear(&mut self) {
        // Clearing costs as much as the table is large, which one huge function would make it.
        if self.index.capacity() > 8 * self.classes.len().max(32) {
            self.index = HashTable::new();
        }
        self.index.clear();
        self.classes.clear();
        self.members.clear();
    }

    fn find_hashed(&self, expression: &Expression, hash: u64) -> Option<Class> {
        self.index
            .find(hash, |&class| self.classes[class as usize].expression == *expression)
            .map(|&class| Class(class))
    }

    pub fn find(&self, expression: &Expression) -> Option<Class> {
        self.find_hashed(expression, FxBuildHasher.hash_one(expression))
    }

    /// The class of an expression, which is made if it is new.
    pub fn class(&mut self, expression: Expression) -> Class {
        let hash = FxBuildHasher.hash_one(&expression);
        self.find_hashed(&expression, hash).unwrap_or_else(|| {
            let class = self.classes.len() as u32;
            self.classes.push(ClassData { expression, hash, newest: None, in_scope: None });
            self.index.insert_unique(hash, class, |&known| self.classes[known as usize].hash);
            Class(class)
        })
    }

    pub fn is_empty(&self, class: Class) -> bool {
        self.classes[class.0 as usize].newest.is_none()
    }

    pub fn add(&mut self, class: Class, value: Value, block: Block) {
        let (data, member) = (&mut self.classes[class.0 as usize], Some(self.members.len() as u32));
        self.members.push(Member { value, block, older: data.newest, outer: data.in_scope });
        (data.newest, data.in_scope) = (member, member);
    }

    /// A member that dominates what is still to come of `current`, the block being walked.
    pub fn dominating(
        &mut self,
        class: Class,
        tree: &DominatorTree,
        current: Block,
    ) -> Option<Value> {
        let data = &mut self.classes[class.0 as usize];
        loop {
            let member = &self.members[data.in_scope? as usize];
            if tree.dominates(member.block, current) {
                return Some(member.value);
            }
            data.in_scope = member.outer;
        }
    }

    /// A member that has been computed by the end of `block`.
    pub fn at_end_of(&self, class: Class, tree: &DominatorTree, block: Block) -> Option<Value> {
        let member = |index: Option<u32>| index.map(|index| &self.members[index as usize]);
        let members =
            std::iter::successors(member(self.classes[class.0 as usize].newest), |newer| {
                member(newer.older)
            });
        members
            .take(MAX_CANDIDATES)
            .find(|found| tree.dominates(found.block, block))
            .map(|found| found.value)
    }
}
