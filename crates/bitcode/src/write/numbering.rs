//! The numbers of all that the module's records mention.
//!
//! They follow the order of the first mentions, so they depend neither on the order of handles nor
//! on how the bodies were cut into batches.

use super::attributes::{self, Group};
use super::metadata::MetadataOrder;
use super::records::{Mention, Records};
use super::types;
use crate::codes::SINGLE_THREAD;
use rustc_hash::FxHashMap;
use std::hash::Hash;
use theriac_ir::{
    Attr, AttrList, Context, GlobalId, GlobalKind, MetadataKind, Symbol, SyncScope, Type, Value,
};

/// The number of a block that a `blockaddress` names, if no body has that block.
pub const DELETED_BLOCK: u32 = u32::MAX;

/// Distinct items, numbered from 0 as they are added.
pub struct Sequence<T> {
    pub items: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Sequence<T> {
    fn default() -> Self {
        Sequence { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + Hash> Sequence<T> {
    /// Returns the item's number.
    pub fn add(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() as u32 - 1
        })
    }

    pub fn contains(&self, item: T) -> bool {
        self.numbers.contains_key(&item)
    }

    pub fn number(&self, item: T) -> u32 {
        self.numbers[&item]
    }
}

#[derive(Default)]
pub struct Numbering {
    pub types: Sequence<Type>,
    pub groups: Sequence<Group>,
    pub lists: Sequence<AttrList>,
    pub metadata: MetadataOrder,
    pub kinds: Sequence<MetadataKind>,
    /// The scopes after `singlethread`, which LLVM numbers 0.
    pub scopes: Sequence<SyncScope>,
    pub bundle_tags: Sequence<Symbol>,
    /// The number of each global that has not been removed.
    globals: Vec<Option<u32>>,
    pub global_count: u32,
    /// The number of the first value of each body.
    pub first_local: u32,
    addressed_blocks: FxHashMap<Value, u32>,
    /// For each function, the others that take the addresses of its blocks.
    pub address_users: FxHashMap<GlobalId, Vec<u64>>,
}

impl Numbering {
    pub fn new(cx: &Context) -> Numbering {
        let mut numbering = Numbering { metadata: MetadataOrder::new(cx), ..Numbering::default() };
        for global in &cx.globals {
            let is_present = !matches!(global.kind, GlobalKind::Removed);
            numbering.globals.push(is_present.then_some(numbering.global_count));
            numbering.global_count += u32::from(is_present);
        }
        numbering.lists.add(AttrList::EMPTY);
        numbering.scopes.add(SyncScope::SYSTEM);
        numbering
    }

    /// Notes what some records mention. The error is something that bitcode cannot express.
    pub fn add(&mut self, cx: &Context, records: &Records) -> Result<(), &'static str> {
        records.refusal.map_or(Ok(()), Err)?;
        records.mentions.iter().try_for_each(|&mention| self.add_mention(cx, mention))?;
        self.addressed_blocks.extend(records.addressed_blocks.iter().copied());
        for &(function, user) in &records.address_users {
            let user = self.global(user).expect("it has a body").into();
            let users = self.address_users.entry(function).or_default();
            users.extend((users.last() != Some(&user)).then_some(user));
        }
        Ok(())
    }

    pub fn add_mention(&mut self, cx: &Context, mention: Mention) -> Result<(), &'static str> {
        match mention {
            Mention::Type(ty) => types::add(cx, &mut self.types, ty),
            Mention::Attributes(list) if !self.lists.contains(list) => self.add_list(cx, list)?,
            Mention::Metadata(metadata) => self.metadata.add(cx, metadata),
            Mention::Global(id) if self.global(id).is_none() => {
                return Err("a use of a deleted global");
            }
            Mention::Callee(name) if cx.global_named(cx.symbol_text(name)).is_none() => {
                return Err("a call to a function that is not declared");
            }
            Mention::Kind(kind) => drop(self.kinds.add(kind)),
            Mention::Scope(scope) if !is_single_thread(cx, scope) => drop(self.scopes.add(scope)),
            Mention::BundleTag(tag) => drop(self.bundle_tags.add(tag)),
            _ => {}
        }
        Ok(())
    }

    fn add_list(&mut self, cx: &Context, list: AttrList) -> Result<(), &'static str> {
        self.lists.add(list);
        for group in attributes::groups(cx, list) {
            if self.groups.contains(group) {
                continue;
            }
            self.groups.add(group);
            for attr in cx.attrs(group.1).all() {
                match attr {
                    Attr::Type(_, ty) => types::add(cx, &mut self.types, *ty),
                    Attr::String(key, value) if key.contains(&0) || value.contains(&0) => {
                        return Err("a NUL byte in a string attribute");
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn global(&self, id: GlobalId) -> Option<u32> {
        self.globals[id.0 as usize]
    }

    /// Returns the number of something that has been added, once the metadata is in order.
    pub fn number(&self, cx: &Context, mention: Mention) -> u32 {
        let global =
            |id: Option<GlobalId>| id.and_then(|id| self.global(id)).expect("it was checked");
        match mention {
            Mention::Type(ty) => self.types.number(ty),
            Mention::Attributes(list) => self.lists.number(list),
            Mention::Metadata(metadata) => self.metadata.number(metadata),
            Mention::LocalMetadata(index) => self.metadata.count() + index,
            Mention::Global(id) => global(Some(id)),
            Mention::Callee(name) => global(cx.global_named(cx.symbol_text(name))),
            Mention::Kind(kind) => self.kinds.number(kind),
            Mention::Scope(scope) if is_single_thread(cx, scope) => 0,
            Mention::Scope(scope) => 1 + self.scopes.number(scope),
            Mention::BundleTag(tag) => self.bundle_tags.number(tag),
            Mention::AddressedBlock(address) => {
                self.addressed_blocks.get(&address).copied().unwrap_or(DELETED_BLOCK)
            }
        }
    }
}

fn is_single_thread(cx: &Context, scope: SyncScope) -> bool {
    cx.sync_scope_name(scope) == SINGLE_THREAD
}
