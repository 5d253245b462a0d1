//! The spelling of each value and block of a function, worked out once.

use theriac_ir::{Function, Type, Value};

use crate::bytes::first_where;
use crate::spelling::{is_bare, push_name};

const SIZE: usize = 16;

/// `%name` or `%7`, with its length in the last byte. The length is 0 where a name does not fit.
#[derive(Clone, Copy, Default)]
struct Spelling([u8; SIZE]);

impl Spelling {
    const FIRST_NUMBER: Spelling = Spelling(*b"%0\0\0\0\0\0\0\0\0\0\0\0\0\0\x02");

    #[inline(always)]
    fn length(&self) -> usize {
        self.0[SIZE - 1].into()
    }

    #[inline]
    fn of_name(name: &[u8]) -> Spelling {
        let mut bytes = [0; SIZE];
        if !(1..=SIZE - 2).contains(&name.len()) || name[0].is_ascii_digit() {
            return Spelling(bytes);
        }
        bytes[..name.len()].copy_from_slice(name);
        if first_where(&bytes, |byte| !is_bare(byte)) < name.len() {
            return Spelling::default();
        }
        let length = (name.len() as u128 + 1) << (8 * (SIZE - 1));
        Spelling((u128::from_le_bytes(bytes) << 8 | u128::from(b'%') | length).to_le_bytes())
    }

    /// Counts up in decimal, which avoids a division for each digit of each number.
    #[inline]
    fn increment(&mut self) {
        let length = self.length();
        for digit in self.0[1..length].iter_mut().rev() {
            if *digit != b'9' {
                return *digit += 1;
            }
            *digit = b'0';
        }
        (self.0[1], self.0[length], self.0[SIZE - 1]) = (b'1', b'0', length as u8 + 1);
    }
}

#[derive(Default)]
pub struct Locals {
    values: Vec<Spelling>,
    blocks: Vec<Spelling>,
}

impl Locals {
    pub fn number(&mut self, f: &Function) {
        for (spellings, count) in
            [(&mut self.values, f.value_count()), (&mut self.blocks, f.block_count())]
        {
            spellings.clear();
            spellings.resize(count, Spelling::default());
        }
        let mut next = Spelling::FIRST_NUMBER;
        let mut spell = |value: Value| match f.name(value) {
            Some(name) => Spelling::of_name(name),
            None => {
                let number = next;
                next.increment();
                number
            }
        };
        for argument in f.arguments() {
            self.values[argument.index()] = spell(argument);
        }
        for block in f.blocks() {
            self.blocks[block.index()] = spell(block.into());
            for node in f.nodes(block) {
                if f.local_type(node) != Type::VOID {
                    self.values[node.index()] = spell(node);
                }
            }
        }
    }

    /// Prints a local or a block, with its `%`.
    #[inline(always)]
    pub fn push(&self, out: &mut Vec<u8>, f: &Function, value: Value) {
        let spelling = match value.as_block() {
            Some(block) => &self.blocks[block.index()],
            None => &self.values[value.index()],
        };
        if spelling.length() == 0 {
            return push_long(out, f, value);
        }
        let end = out.len() + spelling.length();
        out.extend_from_slice(&spelling.0);
        out.truncate(end);
    }
}

#[inline(never)]
fn push_long(out: &mut Vec<u8>, f: &Function, value: Value) {
    out.push(b'%');
    match f.name(value) {
        Some(name) => push_name(out, name),
        None => out.extend_from_slice(b"<badref>"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_across_powers_of_ten() {
        let mut spelling = Spelling::FIRST_NUMBER;
        for number in 0..1200 {
            assert_eq!(&spelling.0[..spelling.length()], format!("%{number}").as_bytes());
            spelling.increment();
        }
    }
}
