//! Replacing loads in linear time.
//!
//! Where each alloca copies the one before, a load is replaced by a load that is replaced in turn,
//! and all the uses gathered so far would move at every step. So a load with many uses gets a
//! placeholder, which is one use of its value until all the allocas are promoted.

use theriac_base::{Flags, Op};
use theriac_ir::{Detail, Editor, Position, Value};

const MANY_USES: usize = 32;

#[derive(Default)]
pub(super) struct Replacer {
    /// These are sorted by rising index.
    placeholders: Vec<Value>,
}

impl Replacer {
    #[inline]
    pub fn replace(&mut self, editor: &mut Editor, load: Value, mut value: Value) {
        // Only unreachable code can store a value before it is loaded.
        if value == load {
            return editor.erase_with_poison(load);
        }
        if editor.op(value) == Op::Load
            && editor.uses(load).chain(editor.debug_uses(load)).nth(MANY_USES).is_some()
        {
            let ty = editor.local_type(load);
            value = editor.create(Op::BitCast, ty, Flags::NONE, Detail::None, &[value]);
            editor.insert(value, Position::Before(load));
            self.placeholders.push(value);
        }
        editor.replace(load, value);
    }

    /// Removes the placeholders, and gives the values that they stood for.
    pub fn finish(&mut self, editor: &mut Editor) -> Vec<Value> {
        let (all, mut values) = (std::mem::take(&mut self.placeholders), Vec::new());
        for &first in &all {
            let is_left = |value: Value| {
                editor.is_instruction(value)
                    && all.binary_search_by_key(&value.index(), |each| each.index()).is_ok()
            };
            let (mut chain, mut value) = (Vec::new(), first);
            while is_left(value) && chain.len() <= all.len() {
                chain.push(value);
                value = editor.operand(value, 0);
            }
            // They form a cycle only in unreachable code.
            if is_left(value) {
                value = editor.cx.poison(editor.ty(value));
            }
            for placeholder in chain {
                if editor.is_instruction(placeholder) {
                    editor.replace(placeholder, value);
                    values.push(value);
                }
            }
        }
        values
    }
}
