//! The kinds of block that are written, with the abbreviations of their commonest records.

use crate::bitstream::BlockFormat;
use crate::bitstream::Encoding::{self, Array, Fixed, Literal, Vbr};
use crate::codes::{block, constant, function, metadata, names};

const VALUE: Encoding = Vbr(6);
const TYPE: Encoding = Vbr(5);
const BLOCK: Encoding = Vbr(6);
const METADATA: Encoding = Vbr(8);
const ZERO: Encoding = Literal(0);

pub const FUNCTION: BlockFormat = BlockFormat {
    id: block::FUNCTION,
    width: 5,
    abbreviations: &[
        (function::LOCATION, &[Vbr(7), Vbr(6), METADATA, Vbr(6), ZERO, ZERO, ZERO]),
        (function::LOCATION, &[Vbr(7), Vbr(6), METADATA, Vbr(6), Fixed(1), Vbr(6), Fixed(3)]),
        (function::LOCATION_AGAIN, &[]),
        (function::LOAD, &[VALUE, TYPE, Fixed(3), ZERO]),
        (function::STORE, &[VALUE, VALUE, Fixed(3), ZERO]),
        (function::BR, &[BLOCK]),
        (function::BR, &[BLOCK, BLOCK, Vbr(4)]),
        (function::CALL, &[Vbr(6), Fixed(16), TYPE, Vbr(8), Array, VALUE]),
        (function::GEP, &[Fixed(3), TYPE, Array, VALUE]),
        (function::COMPARE, &[VALUE, VALUE, Fixed(6)]),
        (function::BINARY, &[VALUE, VALUE, Fixed(4)]),
        (function::BINARY, &[VALUE, VALUE, Fixed(4), Fixed(2)]),
        (function::CAST, &[VALUE, TYPE, Fixed(4)]),
        (function::SIMPLE_DBG_VALUE, &[METADATA, METADATA, METADATA, VALUE]),
        (function::DBG_VALUE, &[METADATA, METADATA, METADATA, METADATA]),
        (function::DBG_DECLARE, &[METADATA, METADATA, METADATA, METADATA]),
        (function::ALLOCA, &[TYPE, TYPE, Vbr(8), Fixed(7)]),
        (function::EXTRACT_VALUE, &[VALUE, Vbr(3)]),
        (function::RET, &[VALUE]),
        (function::RET, &[]),
        (function::UNREACHABLE, &[]),
    ],
};

pub const CONSTANTS: BlockFormat = BlockFormat {
    id: block::CONSTANTS,
    width: 4,
    abbreviations: &[
        (constant::SET_TYPE, &[TYPE]),
        (constant::INTEGER, &[Vbr(8)]),
        (constant::NULL, &[]),
        (constant::POISON, &[]),
        (constant::STRING, &[Array, Fixed(8)]),
        (constant::AGGREGATE, &[Array, Vbr(8)]),
    ],
};

pub const VALUE_NAMES: BlockFormat = BlockFormat {
    id: block::VALUE_NAMES,
    width: 3,
    abbreviations: &[
        (names::VALUE, &[Vbr(8), Array, Fixed(7)]),
        (names::BLOCK, &[BLOCK, Array, Fixed(7)]),
    ],
};

pub const METADATA_NODES: BlockFormat = BlockFormat {
    id: block::METADATA,
    width: 3,
    abbreviations: &[
        (metadata::LOCATION, &[Fixed(1), Vbr(7), Vbr(6), METADATA, Vbr(6), ZERO, ZERO, ZERO]),
        (metadata::TUPLE, &[Array, METADATA]),
        (metadata::VALUE, &[TYPE, Vbr(8)]),
    ],
};

pub const ABBREVIATED: [BlockFormat; 4] = [FUNCTION, CONSTANTS, VALUE_NAMES, METADATA_NODES];

pub fn of(id: u32) -> BlockFormat {
    ABBREVIATED.into_iter().find(|format| format.id == id).unwrap_or(BlockFormat::plain(id))
}
