//! Changes the arguments of a body in place.

use super::{Editor, Position};
use crate::{Detail, Type, Value};
use theriac_base::{Flags, Op};

impl Editor<'_> {
    /// Gives the body new, unused arguments. It returns a placeholder for each old argument, with
    /// its name and uses, which the caller must [replace](Editor::replace).
    ///
    /// Arguments are the first locals, so where there are more than before, some instructions
    /// become other [`Value`]s.
    pub fn replace_arguments(&mut self, types: &[Type]) -> Vec<Value> {
        let old_count = self.arguments().len();
        while self.value_count() < types.len() {
            self.function.push_node(Op::Erased, Type::VOID, Flags::NONE, Detail::None);
        }
        let placeholders = self.arguments().map(|argument| self.vacate(argument)).collect();
        for index in old_count..types.len() {
            if self.op(Value::local(index)) != Op::Erased {
                self.vacate(Value::local(index));
            }
        }
        for (index, &ty) in types.iter().enumerate() {
            let argument = Value::local(index);
            self.set_op(argument, Op::Argument);
            self.set_type(argument, ty);
            self.set_debug_location(argument, None);
            self.set_attachments(argument, &[]);
            self.function.set_name(argument, b"");
        }
        self.function.argument_count = types.len() as u32;
        placeholders
    }

    /// Moves a local to a new node, which it returns, and erases the old one.
    fn vacate(&mut self, local: Value) -> Value {
        let moved = self.duplicate(local);
        if self.op(local) == Op::Argument {
            self.set_op(moved, Op::Placeholder);
        } else if self.block_of(local).is_some() {
            self.insert(moved, Position::Before(local));
        }
        self.function.take_name(moved, local);
        self.replace(local, moved);
        moved
    }
}
