//! Groups of attributes, and the lists that functions and calls name.

use super::constants::range;
use super::numbering::Numbering;
use crate::bitstream::{BlockFormat, StreamWriter, rotate_sign};
use crate::codes::{attributes as code, block};
use theriac_ir::{Attr, AttrKind, AttrList, AttrSet, Captures, Context};

/// A set of attributes, with the place that it belongs to.
pub type Group = (u64, AttrSet);

pub fn groups(cx: &Context, list: AttrList) -> impl Iterator<Item = Group> {
    let list = cx.call_attrs(list);
    let params = (1..).zip(list.params.iter().copied());
    let all = [(code::FUNCTION_SLOT, list.function), (0, list.result)].into_iter().chain(params);
    all.filter(|&(_, set)| set != AttrSet::EMPTY)
}

/// Groups and lists are both numbered from 1.
pub fn write(cx: &Context, numbering: &Numbering, out: &mut StreamWriter) {
    let mut operands = Vec::new();
    out.block(BlockFormat::plain(block::ATTRIBUTE_GROUPS), |out| {
        for (id, &(slot, set)) in (1..).zip(&numbering.groups.items) {
            operands.clear();
            operands.extend([id, slot]);
            cx.attrs(set).all().iter().for_each(|attr| attribute(attr, numbering, &mut operands));
            out.record(code::GROUP, &operands);
        }
    });
    out.block(BlockFormat::plain(block::ATTRIBUTE_LISTS), |out| {
        for &list in &numbering.lists.items[1..] {
            operands.clear();
            operands.extend(
                groups(cx, list).map(|group| u64::from(numbering.groups.number(group)) + 1),
            );
            out.record(code::LIST, &operands);
        }
    });
}

fn attribute(attr: &Attr, numbering: &Numbering, operands: &mut Vec<u64>) {
    let kind = attr.kind().map_or(0, |kind| code::KINDS.encode(kind));
    let terminated =
        |text: &[u8]| text.iter().map(|&byte| u64::from(byte)).chain([0]).collect::<Vec<_>>();
    match *attr {
        Attr::Flag(_) => operands.extend([code::FLAG, kind]),
        Attr::Type(_, ty) => operands.extend([code::TYPE, kind, numbering.types.number(ty).into()]),
        Attr::Int(AttrKind::Memory, bits) => {
            operands.extend([code::INT, kind, bits | code::MEMORY_VERSION])
        }
        Attr::Int(AttrKind::Captures, bits) => {
            let captures = Captures(bits as u8);
            operands.extend([
                code::INT,
                kind,
                (captures.other() << 4 | captures.returned()).into(),
            ]);
        }
        Attr::Int(_, value) => operands.extend([code::INT, kind, value]),
        Attr::Range(ref lower, ref upper) => {
            operands.extend([code::RANGE, kind]);
            operands.extend(range(lower, upper));
        }
        Attr::Initializes(ref ranges) => {
            operands.extend([code::RANGE_LIST, kind, ranges.len() as u64, 64]);
            operands.extend(ranges.iter().flat_map(|&(start, end)| [start, end]).map(rotate_sign));
        }
        Attr::String(ref key, ref value) if value.is_empty() => {
            operands.push(code::KEY);
            operands.extend(terminated(key));
        }
        Attr::String(ref key, ref value) => {
            operands.push(code::KEY_AND_VALUE);
            operands.extend(terminated(key));
            operands.extend(terminated(value));
        }
    }
}
