//! Reads `table.txt`, once, when the first intrinsic is asked for.

use super::Intrinsic;
use super::signature::{Signature, Slot};
use crate::{
    Attr, AttrKind, AttrList, AttrSet, CallAttrs, Captures, Context, MemoryEffects, MemoryKind,
    ModRef, Type,
};
use rustc_hash::FxHashMap;
use std::sync::{LazyLock, OnceLock};
use theriac_base::{ApInt, Op};

pub(super) struct Table {
    pub entries: Vec<Entry>,
    pub by_name: FxHashMap<&'static [u8], Intrinsic>,
    pub by_op: [Option<Intrinsic>; Op::ALL.len()],
}

/// A signature and attributes that several intrinsics share.
pub(super) struct Entry {
    written_signature: &'static str,
    /// The signature is parsed on demand, since a small file uses few intrinsics.
    signature: OnceLock<Signature>,
    function_attributes: &'static str,
}

pub(super) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut entries = Vec::with_capacity(256);
    let mut by_name = FxHashMap::with_capacity_and_hasher(600, Default::default());
    for line in include_str!("table.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some((written_signature, function_attributes)) = line.split_once(';') {
            entries.push(Entry {
                written_signature,
                signature: OnceLock::new(),
                function_attributes,
            });
            continue;
        }
        for name in line.split_ascii_whitespace() {
            let entry = entries.len() as u16 - 1;
            by_name.insert(name.as_bytes(), Intrinsic { name, op: None, entry });
        }
    }
    let by_op = std::array::from_fn(|index| {
        let op = Some(Op::ALL[index]).filter(|op| op.is_intrinsic())?;
        let intrinsic = by_name.get_mut(op.name().as_bytes())?;
        intrinsic.op = Some(op);
        Some(*intrinsic)
    });
    Table { entries, by_name, by_op }
});

impl Entry {
    pub fn signature(&self) -> &Signature {
        let parse = || Signature::parse(self.written_signature).expect("the table is well formed");
        self.signature.get_or_init(parse)
    }

    pub fn attributes(&self, cx: &Context, result: Type, params: &[Type]) -> AttrList {
        let signature = self.signature();
        let params = signature.params.iter().zip(params);
        cx.attr_list(CallAttrs {
            function: cx.attr_set(function_attributes(self.function_attributes)),
            result: (signature.results.first())
                .map_or(AttrSet::EMPTY, |slot| slot_attributes(cx, slot, result)),
            params: params.map(|(slot, &ty)| slot_attributes(cx, slot, ty)).collect(),
        })
    }
}

fn flag(word: &str) -> Attr {
    Attr::Flag(AttrKind::from_name(word).expect("the table names attributes"))
}

fn slot_attributes(cx: &Context, slot: &Slot, ty: Type) -> AttrSet {
    if slot.attributes.is_empty() {
        return AttrSet::EMPTY;
    }
    let attribute = |word| match word {
        "nocapture" => Some(Attr::Int(AttrKind::Captures, Captures::NONE.0.into())),
        "threeway" => {
            let width = cx.scalar_width(ty).filter(|&width| width > 1)?;
            Some(Attr::Range(ApInt::from_i64(width, -1), ApInt::from_i64(width, 2)))
        }
        _ => Some(flag(word)),
    };
    cx.attr_set(slot.attributes.split(':').filter_map(attribute).collect())
}

fn function_attributes(words: &str) -> Vec<Attr> {
    use AttrKind::{NoCallback, NoFree, NoSync, NoUnwind, WillReturn};
    let mut attrs = Vec::new();
    let mut memory = None;
    for word in words.split_ascii_whitespace() {
        match (word, word.strip_prefix("memory:")) {
            ("pure", _) => attrs.extend(function_attributes("quiet speculatable memory:none")),
            ("quiet", _) => {
                attrs.extend([NoCallback, NoFree, NoSync, NoUnwind, WillReturn].map(Attr::Flag));
            }
            (_, Some(effect)) => {
                memory = Some(memory_effect(effect).union(memory.unwrap_or(MemoryEffects::NONE)));
            }
            _ => attrs.push(flag(word)),
        }
    }
    attrs.extend(memory.map(|effects| Attr::Int(AttrKind::Memory, effects.0.into())));
    attrs
}

fn memory_effect(text: &str) -> MemoryEffects {
    let (kind, access) = text.split_once(':').unwrap_or(("", text));
    let access = match access {
        "none" => ModRef::NONE,
        "read" => ModRef::READ,
        "write" => ModRef::WRITE,
        _ => ModRef::READ_WRITE,
    };
    match kind {
        "argument" => MemoryEffects::only(MemoryKind::Argument, access),
        "inaccessible" => MemoryEffects::only(MemoryKind::Inaccessible, access),
        _ => MemoryEffects::everywhere(access),
    }
}
