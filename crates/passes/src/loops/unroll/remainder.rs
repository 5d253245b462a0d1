//! Unrolls a loop whose trip count is known only at run time.
//!
//! ```text
//! preheader:  if the loop has fewer than `count` iterations, go to remainder
//! unrolled:   `count` copies of the body, for as long as that many iterations are left
//! middle:     if none is left, go to the exit
//! remainder:  the old loop, from where the unrolled one stopped
//! ```

use super::copies::{Body, decide_latch, mark_unrolled};
use crate::loops::expander::Expander;
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Block, Editor, MetadataKind, Position, Value};

impl Body {
    /// `back_edges` is the latch's exit count, and neither undef nor poison.
    #[doc(alias = "UnrollRuntimeLoopRemainder")]
    pub(super) fn unroll_with_remainder(&self, editor: &mut Editor, count: u64, back_edges: Value) {
        let (cx, ty) = (editor.cx, editor.ty(back_edges));
        let number = |number: u64| cx.small_int(ty, number as i64);
        let (entering, end) = (editor.terminator(self.preheader), editor.terminator(self.latch));
        let location = editor.debug_location(end);
        let exit =
            editor.successors(self.latch).find(|&to| to != self.header).expect("a counted exit");
        let add_block = |editor: &mut Editor, next: Block, suffix| {
            let block = editor.add_block(Some(next));
            editor.names().derive_name(block, self.header, suffix);
            block
        };
        let [head, tail, middle, rest] =
            [".unrolled", ".unrolled.latch", ".unrolled.exit", ".epil.preheader"]
                .map(|suffix| add_block(editor, self.header, suffix));

        // The trip count may wrap to zero, which only a power of two divides all the same.
        let mut ahead = Expander::before(editor, entering);
        let trips = ahead.with_constant(Op::Add, back_edges, 1);
        let left_over = if count.is_power_of_two() {
            ahead.binary(Op::And, trips, number(count - 1))
        } else {
            let partial = ahead.binary(Op::URem, back_edges, number(count));
            let partial = ahead.with_constant(Op::Add, partial, 1);
            ahead.binary(Op::URem, partial, number(count))
        };
        let whole = ahead.binary(Op::Sub, trips, left_over);
        let mut builder = editor.before(entering);
        let is_short = builder.icmp(IntPredicate::Ult, back_edges, number(count - 1));
        builder.cond_br(is_short, rest, head);
        editor.erase(entering);

        let starts = self.incoming(editor, self.preheader);
        let mut new_phi = |start| {
            let phi = editor.create_phi(editor.ty(start), Flags::NONE, &[(start, self.preheader)]);
            editor.insert(phi, Position::End(head));
            phi
        };
        let (phis, done): (Vec<Value>, _) =
            (starts.iter().map(|&it| new_phi(it)).collect(), new_phi(number(0)));
        let copies = self.copy(editor, phis.as_slice().into(), count, Some(tail), "");
        let last = copies.last().expect("there are copies");
        editor.at(Position::End(head)).located(location).br(copies[0].header);
        for copy in &copies {
            decide_latch(editor, copy.latch, copy.header, true);
        }
        self.chain(editor, &copies, tail);

        let mut builder = editor.at(Position::End(tail)).located(location);
        let more_done = builder.binary(Op::Add, Flags::NONE, done, number(count));
        let is_finished = builder.icmp(IntPredicate::Eq, more_done, whole);
        let back_edge = builder.cond_br(is_finished, middle, head);
        editor.add_incoming(done, more_done, tail);
        editor.names().set_name(done, b"niter");
        editor.set_attachment(
            back_edge,
            MetadataKind::LOOP,
            editor.attachment(end, MetadataKind::LOOP),
        );
        mark_unrolled(editor, tail, "unroll.followup_unrolled");
        mark_unrolled(editor, self.latch, "unroll.followup_remainder");

        let mut builder = editor.at(Position::End(middle)).located(location);
        let is_all = builder.icmp(IntPredicate::Eq, left_over, number(0));
        builder.cond_br(is_all, exit, rest);
        editor.for_each_phi(exit, |editor, phi| {
            let value = editor.incoming_value(phi, last.latch).expect("each copy has the exit");
            editor.add_incoming(phi, value, middle);
        });

        for (index, &old) in self.phis.iter().enumerate() {
            let next = last.next_values[index];
            editor.add_incoming(phis[index], next, tail);
            editor.names().derive_name(phis[index], old, ".unrolled");
            let entries = [(starts[index], self.preheader), (next, middle)];
            let resumed = editor.create_phi(editor.ty(old), Flags::NONE, &entries);
            editor.insert(resumed, Position::End(rest));
            editor.names().derive_name(resumed, old, ".epil.init");
            editor.retain_incoming(old, |_, from| from != self.preheader);
            editor.add_incoming(old, resumed, rest);
        }
        editor.at(Position::End(rest)).located(location).br(self.header);
    }
}
