//! Records whose operands may be things that have no number yet.
//!
//! They are a list of 32-bit items, each with its kind in the top bits. A record is its operands and
//! then its code.

use super::formats;
use super::numbering::{DELETED_BLOCK, Numbering};
use crate::bitstream::{StreamWriter, rotate_sign};
use crate::codes::enumerations::CASTS;
use crate::codes::{constant, function};
use rustc_hash::FxHashMap;
use theriac_base::Op;
use theriac_ir::{
    AttrList, Context, GlobalId, Metadata, MetadataKind, Symbol, SyncScope, Type, Value,
};

/// Something whose number depends on the whole module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mention {
    Type(Type),
    Attributes(AttrList),
    Metadata(Metadata),
    /// Metadata of the body itself, which is numbered after the module's.
    LocalMetadata(u32),
    Global(GlobalId),
    /// A function that may not be declared yet, by its name.
    Callee(Symbol),
    Kind(MetadataKind),
    Scope(SyncScope),
    BundleTag(Symbol),
    /// The block that a `blockaddress` names.
    AddressedBlock(Value),
}

/// How a record names a value.
#[derive(Clone, Copy)]
pub enum ValueId {
    /// Its index among the values of the body, or among the module's constants.
    Own(u32),
    Shared(Mention),
}

const PAYLOAD_BITS: u32 = 28;
const MAX_PAYLOAD: u32 = (1 << PAYLOAD_BITS) - 1;

const LITERAL: u32 = 0;
/// A number, whose two halves follow.
const WIDE: u32 = 1;
const MENTION: u32 = 2;
/// One more than the number of a mention, since 0 stands for none.
const PRESENT: u32 = 3;
const OWN_VALUE: u32 = 4;
/// The distance back to a mention from the own value whose index follows.
const DISTANCE: u32 = 5;
const SIGNED_DISTANCE: u32 = 6;
/// This many bytes of the text.
const TEXT: u32 = 7;
const END_RECORD: u32 = 8;
const ENTER_BLOCK: u32 = 9;
const EXIT_BLOCK: u32 = 10;
/// The record, if one is needed, that lists who takes the addresses of this function's blocks.
const ADDRESS_USERS: u32 = 11;

#[derive(Default)]
pub struct Records {
    items: Vec<u32>,
    text: Vec<u8>,
    /// What the items mention, in the order of the first mentions.
    pub mentions: Vec<Mention>,
    /// The index of the block behind each `blockaddress` of these bodies.
    pub addressed_blocks: Vec<(Value, u32)>,
    /// Each function whose block another body takes the address of, with that other function.
    pub address_users: Vec<(GlobalId, GlobalId)>,
    /// Why bitcode cannot express these bodies.
    pub refusal: Option<&'static str>,
}

#[derive(Default)]
pub struct RecordBuilder {
    pub records: Records,
    indices: FxHashMap<Mention, u32>,
}

impl RecordBuilder {
    #[inline(always)]
    fn item(&mut self, kind: u32, payload: u32) {
        assert!(payload <= MAX_PAYLOAD, "more than 2^28 values or mentions");
        self.records.items.push(kind << PAYLOAD_BITS | payload);
    }

    #[inline(always)]
    pub fn number(&mut self, number: impl Into<u64>) {
        match number.into() {
            short if short <= MAX_PAYLOAD.into() => self.item(LITERAL, short as u32),
            wide => {
                self.records.items.extend([WIDE << PAYLOAD_BITS, wide as u32, (wide >> 32) as u32])
            }
        }
    }

    pub fn numbers(&mut self, numbers: &[u64]) {
        numbers.iter().for_each(|&number| self.number(number));
    }

    pub fn text(&mut self, text: &[u8]) {
        self.records.text.extend_from_slice(text);
        text.chunks(MAX_PAYLOAD as usize).for_each(|chunk| self.item(TEXT, chunk.len() as u32));
    }

    #[inline]
    fn mentioning(&mut self, kind: u32, mention: Mention) {
        let mentions = &mut self.records.mentions;
        let index = *self.indices.entry(mention).or_insert_with(|| {
            mentions.push(mention);
            mentions.len() as u32 - 1
        });
        self.item(kind, index);
    }

    #[inline]
    pub fn mention(&mut self, mention: Mention) {
        self.mentioning(MENTION, mention);
    }

    #[inline]
    pub fn ty(&mut self, ty: Type) {
        self.mention(Mention::Type(ty));
    }

    #[inline]
    pub fn optional(&mut self, mention: Option<Mention>) {
        match mention {
            Some(mention) => self.mentioning(PRESENT, mention),
            None => self.item(LITERAL, 0),
        }
    }

    pub fn absolute(&mut self, id: ValueId) {
        match id {
            ValueId::Own(index) => self.item(OWN_VALUE, index),
            ValueId::Shared(mention) => self.mention(mention),
        }
    }

    /// Adds one more than an id, or 0 for none.
    pub fn optional_value(&mut self, id: Option<ValueId>) {
        match id {
            Some(ValueId::Own(index)) => self.item(OWN_VALUE, index + 1),
            Some(ValueId::Shared(mention)) => self.optional(Some(mention)),
            None => self.optional(None),
        }
    }

    /// Adds the distance back to a value from the own value `from`.
    #[inline(always)]
    pub fn relative(&mut self, id: ValueId, from: u32) {
        match id {
            ValueId::Own(index) => self.number(from.wrapping_sub(index)),
            ValueId::Shared(mention) => {
                self.mentioning(DISTANCE, mention);
                self.records.items.push(from);
            }
        }
    }

    /// Works like [`RecordBuilder::relative`] for a phi, whose values often come later.
    pub fn signed_relative(&mut self, id: ValueId, from: u32) {
        match id {
            ValueId::Own(index) => self.number(rotate_sign(i64::from(from) - i64::from(index))),
            ValueId::Shared(mention) => {
                self.mentioning(SIGNED_DISTANCE, mention);
                self.records.items.push(from);
            }
        }
    }

    #[inline(always)]
    pub fn end(&mut self, code: u32) {
        self.item(END_RECORD, code);
    }

    pub fn enter(&mut self, block: u32) {
        self.item(ENTER_BLOCK, block);
    }

    pub fn exit(&mut self) {
        self.item(EXIT_BLOCK, 0);
    }

    pub fn address_users(&mut self, function: GlobalId) {
        self.item(ADDRESS_USERS, function.0);
    }

    /// Returns the records so far, and keeps the buffers for the next.
    pub fn take(&mut self) -> Records {
        self.indices.clear();
        let mut taken = std::mem::take(&mut self.records);
        let exact = taken.items[..].into();
        self.records.items = std::mem::replace(&mut taken.items, exact);
        self.records.items.clear();
        taken
    }
}

impl Records {
    /// Writes the records. Their own values are numbered from `first_value`.
    pub fn emit(
        &self,
        cx: &Context,
        numbering: &Numbering,
        first_value: u32,
        out: &mut StreamWriter,
    ) {
        let numbers: Vec<u32> =
            self.mentions.iter().map(|&each| numbering.number(cx, each)).collect();
        let (mut items, mut text, mut operands) = (self.items.iter(), &self.text[..], Vec::new());
        while let Some(&item) = items.next() {
            let payload = item & MAX_PAYLOAD;
            let mut next = || *items.next().expect("the item goes on");
            let mentioned = || numbers[payload as usize];
            match item >> PAYLOAD_BITS {
                LITERAL => operands.push(payload.into()),
                WIDE => operands.push(u64::from(next()) | u64::from(next()) << 32),
                MENTION => operands.push(mentioned().into()),
                PRESENT => operands.push(u64::from(mentioned()) + 1),
                OWN_VALUE => operands.push((first_value + payload).into()),
                DISTANCE => operands.push((first_value + next()).wrapping_sub(mentioned()).into()),
                SIGNED_DISTANCE => {
                    operands.push(u64::from(first_value + next() - mentioned()) << 1)
                }
                TEXT => {
                    let bytes = text.split_off(..payload as usize).expect("the text was kept");
                    operands.extend(bytes.iter().map(|&byte| u64::from(byte)));
                }
                END_RECORD => {
                    match payload {
                        constant::BLOCK_ADDRESS if out.is_in(formats::CONSTANTS) => {
                            block_address(&operands, out)
                        }
                        _ => out.record(payload, &operands),
                    }
                    operands.clear();
                }
                ENTER_BLOCK => out.enter(formats::of(payload)),
                EXIT_BLOCK => out.exit(),
                _ => {
                    if let Some(users) = numbering.address_users.get(&GlobalId(payload)) {
                        out.record(function::BLOCK_ADDRESS_USERS, users);
                    }
                }
            }
        }
    }
}

/// The record of a `blockaddress` ends in an `i32 1`, to be cast if the block has been deleted. Its
/// address must still differ from null.
fn block_address(operands: &[u64], out: &mut StreamWriter) {
    let &[pointer, function, block, int, one] = operands else { unreachable!("it has five") };
    match block == u64::from(DELETED_BLOCK) {
        true => out.record(constant::CAST, &[CASTS.encode(Op::IntToPtr), int, one]),
        false => out.record(constant::BLOCK_ADDRESS, &[pointer, function, block]),
    }
}
