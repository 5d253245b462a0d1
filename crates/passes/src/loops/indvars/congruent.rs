//! Removes induction variables that another one equals, or that nothing uses.

use crate::loops::SimpleLoop;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::{Flags, Op};
use theriac_ir::{Detail, Editor, Position, Value, View};

/// The longest cycle of instructions that is found to be unused.
const MAX_CYCLE: usize = 8;

/// A phi whose next value is one `add` or `getelementptr` of it and an invariant.
#[derive(Clone, Copy)]
struct Counter {
    phi: Value,
    next: Value,
    start: Value,
    step: Value,
}

impl Counter {
    fn of(view: View, simple: SimpleLoop, phi: Value) -> Option<Counter> {
        let (start, next) = simple.recurrence(view, phi)?;
        let [base, step] = view.matches(next, Op::Add).or(view.matches(next, Op::GetElementPtr))?;
        (base == phi && simple.is_invariant(view, step)).then_some(Counter {
            phi,
            next,
            start,
            step,
        })
    }

    /// Makes it poison only where `other` is too, so that it can stand in for that.
    fn weaken_for(self, editor: &mut Editor, simple: SimpleLoop, other: Option<Counter>) {
        let end = editor.terminator(simple.latch);
        let query = Query::new(editor.view()).with_dominators(simple.dominators).at(end);
        // What the latch tests is not poison in an iteration that follows.
        let is_tested = query.is_not_poison(self.next);
        let common =
            other.map_or(Flags::NONE, |it| editor.flags(it.next)) & editor.flags(self.next);
        if !is_tested && common != editor.flags(self.next) {
            editor.set_flags(self.next, common);
        }
    }
}

/// Returns how many phis it replaced.
#[doc(alias = "replaceCongruentIVs")]
pub(super) fn merge(editor: &mut Editor, simple: SimpleLoop) -> usize {
    let view = editor.view();
    let mut counters: SmallVec<[Counter; 4]> =
        view.phis(simple.header).filter_map(|phi| Counter::of(view, simple, phi)).collect();
    let Some(after_phis) = view.first_insertion_point(simple.header).filter(|_| counters.len() > 1)
    else {
        return 0;
    };
    counters.sort_by_key(|counter| std::cmp::Reverse(view.ty(counter.phi).int_width()));
    let mut kept: FxHashMap<(Value, Value, Detail), Counter> = FxHashMap::default();
    let mut widest: FxHashMap<(i64, i64), Counter> = FxHashMap::default();
    let mut merged = 0;
    for counter in counters {
        let (cx, ty) = (editor.cx, editor.ty(counter.phi));
        let key = (counter.start, counter.step, editor.detail(counter.next));
        let numbers = cx.signed_value(counter.start).zip(cx.signed_value(counter.step));
        if let Some(&equal) = kept.get(&key) {
            equal.weaken_for(editor, simple, Some(counter));
            editor.replace(counter.phi, equal.phi);
            let is_weaker = editor.flags(counter.next).contains(editor.flags(equal.next));
            if is_weaker && editor.block_of(equal.next) == editor.block_of(counter.next) {
                if editor.comes_before(counter.next, equal.next) {
                    editor.insert(equal.next, Position::Before(counter.next));
                }
                editor.replace_all_uses(counter.next, equal.next);
            }
        } else if let Some(&wider) = numbers.and_then(|numbers| widest.get(&numbers)) {
            wider.weaken_for(editor, simple, None);
            let first = editor.first_insertion_point(simple.header).unwrap_or(after_phis);
            let low = editor.before(first).cast(Op::Trunc, wider.phi, ty);
            editor.replace(counter.phi, low);
        } else {
            kept.insert(key, counter);
            // Truncating a wider type than the target has would cost more than counting.
            if ty.int_width().is_some_and(|width| cx.layout().is_legal_integer(width)) {
                widest.extend(numbers.map(|numbers| (numbers, counter)));
            }
            continue;
        }
        editor.erase_if_dead(counter.next);
        merged += 1;
    }
    merged
}

/// Erases the header's phis that only compute their own next value.
#[doc(alias = "DeleteDeadPHIs")]
pub(super) fn erase_unused(editor: &mut Editor, simple: SimpleLoop) {
    for phi in editor.phis(simple.header).collect::<SmallVec<[Value; 8]>>() {
        let view = editor.view();
        let only_user = |&value: &Value| {
            view.users(value)
                .next()
                .filter(|&user| view.has_one_use(value) && view.is_removable_if_unused(user))
        };
        let mut chain = std::iter::successors(only_user(&phi), only_user).take(MAX_CYCLE);
        if view.is_instruction(phi) && (view.is_unused(phi) || chain.any(|inst| inst == phi)) {
            let operands = SmallVec::<[Value; 2]>::from_slice(view.operands(phi));
            editor.erase_with_poison(phi);
            operands.into_iter().for_each(|operand| _ = editor.erase_if_dead(operand));
        }
    }
}
