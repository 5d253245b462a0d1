//! Which `!DIExpression`s LLVM understands. It prints the others as plain numbers.

use theriac_ir::dwarf::{
    self, ARG, CONSTS, CONSTU, CONVERT, ENTRY_VALUE, FRAGMENT, PLUS_UCONST, STACK_VALUE,
};

const SWAP: u64 = 0x16;

pub fn is_valid_expression(elements: &[u64]) -> bool {
    let mut rest = elements;
    for operation in dwarf::operations(elements) {
        let before = &elements[..elements.len() - rest.len()];
        rest = &rest[operation.len()..];
        let is_valid = match *operation {
            // LLVM does not check what follows a register operation.
            [0x50..=0x6f] | [0x70..=0x8f, _] => return true,
            [FRAGMENT, _, _] => rest.is_empty(),
            [STACK_VALUE] => matches!(rest, [] | [FRAGMENT, ..]),
            [SWAP] => elements.len() > 1,
            [ENTRY_VALUE, count] => return count == 1 && matches!(before, [] | [ARG, 0]),
            [
                0x06 | 0x12 | 0x14 | 0x17..=0x22 | 0x24..=0x27 | 0x29..=0x2e | 0x30 | 0x97 | 0x1004,
            ] => true,
            [CONSTU | CONSTS | PLUS_UCONST | ARG | 0x90 | 0x94 | 0x1002, _] => true,
            [CONVERT | 0x92 | 0x1006 | 0x1007, _, _] => true,
            _ => false,
        };
        if !is_valid {
            return false;
        }
    }
    true
}
