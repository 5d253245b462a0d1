//! The names of locals and blocks. Passes name values freely, and clashes are resolved once, at the
//! end.

use super::{Function, NIL};
use crate::Value;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::fmt::Display;
use std::io::Write;

#[derive(Clone, Default)]
pub(crate) struct Names {
    /// Each name is stored after its length.
    text: Vec<u8>,
    /// Names from this offset on came from passes, and may clash.
    first_fresh: Option<u32>,
}

impl Names {
    pub fn clear(&mut self) {
        self.text.clear();
        self.first_fresh = None;
    }

    #[inline]
    fn get(&self, offset: u32) -> Option<&[u8]> {
        let (length, rest) = self.text.get(offset as usize..)?.split_first_chunk()?;
        Some(&rest[..u32::from_le_bytes(*length) as usize])
    }

    /// Copies a name of another function, and returns its offset here.
    pub(super) fn copy(&mut self, from: &Names, offset: u32) -> u32 {
        from.get(offset).map_or(NIL, |name| self.push(name))
    }

    fn push(&mut self, name: &[u8]) -> u32 {
        let offset = self.text.len() as u32;
        self.text.extend_from_slice(&(name.len() as u32).to_le_bytes());
        self.text.extend_from_slice(name);
        offset
    }
}

impl Function {
    #[inline]
    fn name_offset(&self, value: Value) -> u32 {
        match value.as_block() {
            Some(block) => self.blocks[block.index()].name,
            None => self.sides.get(value.bits() as usize).map_or(NIL, |side| side.name),
        }
    }

    fn set_name_offset(&mut self, value: Value, offset: u32) {
        match value.as_block() {
            Some(block) => self.blocks[block.index()].name = offset,
            None => self.sides[value.index()].name = offset,
        }
    }

    /// Returns the name of a local or a block. Returns `None` for one that is only numbered.
    #[inline]
    pub fn name(&self, value: impl Into<Value>) -> Option<&[u8]> {
        self.names.get(self.name_offset(value.into()))
    }

    /// Sets a name that the caller, such as a parser, knows no other value to have.
    pub fn set_unique_name(&mut self, value: impl Into<Value>, name: &[u8]) {
        if self.names.text.capacity() == 0 {
            // If one value has a name then most do, so room is reserved for all.
            self.names.text.reserve(self.nodes.capacity() * 6);
        }
        let offset = self.names.push(name);
        self.set_name_offset(value.into(), offset);
    }

    /// Names a local or a block; the empty name leaves it numbered.
    pub fn set_name(&mut self, value: impl Into<Value>, name: &[u8]) {
        if name.is_empty() {
            return self.set_name_offset(value.into(), NIL);
        }
        self.names.first_fresh.get_or_insert(self.names.text.len() as u32);
        self.set_unique_name(value, name);
    }

    /// Names `value` after `origin` with `suffix` added, if `origin` has a name.
    pub fn derive_name(
        &mut self,
        value: impl Into<Value>,
        origin: impl Into<Value>,
        suffix: impl Display,
    ) {
        if let Some(name) = self.name(origin) {
            let mut name = SmallVec::<[u8; 64]>::from_slice(name);
            write!(name, "{suffix}").expect("a vector accepts every write");
            self.set_name(value, &name);
        }
    }

    /// Moves the name of `from`, or its lack of one, to `to`.
    pub fn take_name(&mut self, to: impl Into<Value>, from: impl Into<Value>) {
        let from = from.into();
        let offset = self.name_offset(from);
        if offset != NIL {
            self.set_name_offset(from, NIL);
        }
        self.set_name_offset(to.into(), offset);
    }

    /// Returns whether [`Function::make_names_unique`] must run before printing.
    pub fn names_may_clash(&self) -> bool {
        self.names.first_fresh.is_some()
    }

    /// Adds a number to each name given by a pass that an older value has too.
    pub fn make_names_unique(&mut self) {
        let Some(first_fresh) = self.names.first_fresh.take() else { return };
        let blocks = self.blocks().map(Value::from);
        let values = self.arguments().chain(blocks).chain(self.all_insts());
        let named =
            values.map(|value| (self.name_offset(value), value)).filter(|named| named.0 != NIL);
        let (mut fresh, unique): (Vec<_>, Vec<_>) = named.partition(|named| named.0 >= first_fresh);
        if fresh.is_empty() {
            return;
        }
        fresh.sort_unstable_by_key(|named| named.0);
        let text = |offset| self.names.get(offset).unwrap_or_default();
        let mut taken: FxHashSet<&[u8]> = unique.iter().map(|named| text(named.0)).collect();
        fresh.retain(|named| !taken.insert(text(named.0)));
        let mut counter = 0u32;
        let mut invented = FxHashSet::default();
        let mut renamed = Vec::with_capacity(fresh.len());
        for (offset, value) in fresh {
            let name = loop {
                counter += 1;
                let name = [text(offset), counter.to_string().as_bytes()].concat();
                if !taken.contains(name.as_slice()) && invented.insert(name.clone()) {
                    break name;
                }
            };
            renamed.push((value, name));
        }
        for (value, name) in renamed {
            self.set_unique_name(value, &name);
        }
    }
}
