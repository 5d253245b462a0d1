//! Finds the bits of an operand that the demanded bits of a result depend on.

use super::{KnownBits, MAX_WIDTH, active_bits, high_mask, low_mask, sign_bit};
use theriac_base::Op;

/// Returns the bits of operand `index` that can change the `demanded` bits of a result `width` bits
/// wide, while the other operands stay as they are and have the `known` bits. Flags are not
/// counted: whoever changes the remaining bits must drop them.
#[doc(alias = "DemandedBits")]
pub fn demanded_operand_bits(
    op: Op,
    width: u32,
    demanded: u128,
    index: usize,
    known: &[KnownBits],
) -> u128 {
    let all = known[index].mask();
    if width > MAX_WIDTH || known[index].width > MAX_WIDTH {
        return all;
    }
    let other = known[(known.len() - 1).min(usize::from(index == 0))];
    let up_to_highest = low_mask(active_bits(demanded));
    let from_lowest = !low_mask(demanded.trailing_zeros());
    let amount = other.value().filter(|&amount| amount < width.into()).map(|amount| amount as u32);
    let bits = match (op, index) {
        (Op::And, _) => demanded & !other.zero,
        (Op::Or, _) => demanded & !other.one,
        (Op::Xor | Op::Trunc | Op::ZExt, _) | (Op::Select, 1 | 2) => demanded,
        (Op::SExt, _) if demanded > all => demanded | sign_bit(known[0].width),
        (Op::SExt, _) => demanded,
        // The other operand's trailing zeros neither carry nor borrow.
        (Op::Add, _) | (Op::Sub, 0) => {
            up_to_highest & !(low_mask(other.min_trailing_zeros()) & !demanded)
        }
        (Op::Sub, _) => up_to_highest,
        (Op::Mul, _) => up_to_highest.checked_shr(other.min_trailing_zeros()).unwrap_or(0),
        (Op::Shl, 0) => amount.map_or(up_to_highest, |amount| demanded >> amount),
        (Op::LShr, 0) => amount.map_or(from_lowest, |amount| demanded << amount),
        (Op::AShr, 0) => match amount {
            Some(amount) if demanded & high_mask(width, amount) != 0 => {
                demanded << amount | sign_bit(width)
            }
            Some(amount) => demanded << amount,
            None => from_lowest,
        },
        (Op::UDiv, 0) => !low_mask(other.min_trailing_zeros()),
        (Op::SRem, 0) => match other.value() {
            Some(divisor) if divisor.is_power_of_two() && demanded < divisor => {
                demanded | up_to_highest
            }
            Some(divisor) if divisor.is_power_of_two() => (divisor - 1) | sign_bit(width),
            _ => all,
        },
        (Op::Bswap, _) => demanded.swap_bytes() >> (128 - width),
        (Op::BitReverse, _) => demanded.reverse_bits() >> (128 - width),
        (Op::UMin | Op::UMax, _) => from_lowest,
        (Op::Fshl | Op::Fshr, 2) if width.is_power_of_two() => (width - 1).into(),
        (Op::Fshl | Op::Fshr, 0 | 1) => {
            match known[2].value().map(|amount| (amount % u128::from(width)) as u32) {
                Some(amount) => {
                    let left = if op == Op::Fshl { amount } else { width - amount };
                    let moved = if index == 0 {
                        demanded.checked_shr(left)
                    } else {
                        demanded.checked_shl(width - left)
                    };
                    moved.unwrap_or(0)
                }
                None => all,
            }
        }
        _ => all,
    };
    bits & all
}
