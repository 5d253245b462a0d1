//! Makes random edits, and after each compares the use lists and the order with a simple model.

use crate::{
    Context, Editor, Function, Global, GlobalId, GlobalKind, MetadataKind, Place, Position, Type,
    Use, Value, reverify_function,
};
use theriac_base::{Flags, Op};

fn assert_consistent(function: &Function, expected_order: &[Value]) {
    assert!(function.all_insts().eq(expected_order.iter().copied()));
    assert!(expected_order.windows(2).all(|pair| function.comes_before(pair[0], pair[1])));
    let key = |found: &Use| (found.user.index(), found.index);
    for value in function.arguments().chain(function.all_insts()) {
        let slots = function.all_insts().flat_map(|user| {
            (0..function.operands(user).len()).map(move |index| Use { user, index })
        });
        let mut expected: Vec<Use> =
            slots.filter(|slot| function.operand(slot.user, slot.index) == value).collect();
        let mut listed: Vec<Use> = function.uses(value).collect();
        expected.sort_by_key(key);
        listed.sort_by_key(key);
        assert_eq!(listed, expected);
    }
}

#[test]
fn edits_keep_uses_and_order_true() {
    let (cx, mut random) = (Context::default(), fastrand::Rng::with_seed(2));
    let mut function = Function::new(GlobalId(0), &[Type::I8, Type::I8]);
    let mut editor = Editor::new(&cx, &mut function);
    let block = editor.add_block(None);
    let phi = editor.at(Position::End(block)).phi(Type::I8, &[]);
    let mut order = vec![phi];
    for _ in 0..1500 {
        let values: Vec<Value> =
            editor.arguments().chain(order.clone()).chain([cx.zero(Type::I8)]).collect();
        let [a, b] = [(); 2].map(|()| values[random.usize(..values.len())]);
        let place = random.usize(..order.len());
        let (inst, entries) = (order[place], editor.operands(phi).len());
        match random.u8(..7) {
            0 | 1 if order.len() < 20 => {
                order.insert(
                    place + 1,
                    editor.at(Position::After(inst)).binary(Op::Add, Flags::NONE, a, b),
                );
            }
            2 if inst != phi && a != inst => editor.replace(order.remove(place), a),
            3 if inst != phi => editor.set_operands(inst, &[b, a]),
            4 => editor.add_incoming(phi, a, block),
            5 if entries > 0 => editor.remove_incoming(phi, random.usize(..entries)),
            6 if random.u8(..8) == 0 => editor.retain_incoming(phi, |value, _| value != a),
            _ => continue,
        }
        assert_consistent(&editor, &order);
    }
}

#[test]
fn splicing_moves_the_tail_of_a_block() {
    let cx = Context::default();
    for (moved, waiting) in [(1, 0), (2, 1), (3, 2)] {
        let mut function = Function::new(GlobalId(0), &[Type::I8]);
        let mut editor = Editor::new(&cx, &mut function);
        let [(from, old), (to, mut new)] = [3, waiting].map(|count| {
            let block = editor.add_block(None);
            let add = |_| editor.at(Position::End(block)).freeze(Value::local(0));
            (block, (0..count).map(add).collect::<Vec<_>>())
        });
        let (stay, tail) = old.split_at(3 - moved);
        editor.splice(tail[0], to);
        new.extend(tail);
        for (block, expected) in [(from, stay), (to, &new)] {
            assert!(editor.insts(block).eq(expected.iter().copied()));
            assert_eq!(editor.last_node(block), expected.last().copied());
            assert!(expected.iter().all(|&inst| editor.block_of(inst) == Some(block)));
            assert!(expected.windows(2).all(|pair| {
                editor.comes_before(pair[0], pair[1])
                    && editor.previous_node(pair[1]) == Some(pair[0])
            }));
        }
    }
}

#[test]
fn an_edit_clears_the_verified_mark_and_a_new_type_clears_it_on_users() {
    type Edit = fn(&mut Editor, [Value; 2]);
    let edits: [Edit; 4] = [
        |editor, [_, sum]| editor.set_operand(sum, 1, Value::TRUE),
        |editor, [_, sum]| editor.set_flags(sum, Flags::EXACT),
        |editor, [frozen, _]| {
            editor.set_type(frozen, Type::I1);
            editor.set_operand(frozen, 0, Value::TRUE);
        },
        |editor, [_, sum]| {
            let empty = editor.cx.metadata.intern_tuple(&[]);
            editor.set_attachment(sum, MetadataKind::NONNULL, Some(empty));
        },
    ];
    let mut cx = Context::default();
    let (ty, header) = (cx.function_type(Type::VOID, &[Type::I8], false), Default::default());
    let id = cx.add_global(Global::new(b"f", ty, GlobalKind::Function(header)));
    for edit in edits {
        let mut function = Function::new(id, &[Type::I8]);
        let mut editor = Editor::new(&cx, &mut function);
        let end = Position::End(editor.add_block(None));
        let frozen = editor.at(end).freeze(Value::local(0));
        let sum = editor.at(end).binary(Op::Add, Flags::NONE, frozen, frozen);
        editor.at(end).unreachable();
        editor.mark_verified(sum);
        assert_eq!(reverify_function(editor.view(), &mut Default::default()), Ok(()));
        edit(&mut editor, [frozen, sum]);
        let fault = reverify_function(editor.view(), &mut Default::default()).unwrap_err();
        assert_eq!(fault.place, Place::Instruction { function: id, inst: sum });
    }
}

#[test]
fn inserting_at_one_place_never_runs_out_of_order_numbers() {
    let cx = Context::default();
    let mut function = Function::new(GlobalId(0), &[Type::I8]);
    let mut editor = Editor::new(&cx, &mut function);
    let block = editor.add_block(None);
    let last = editor.at(Position::End(block)).unreachable();
    for position in [Position::Before(last), Position::Start(block)] {
        for _ in 0..3000 {
            editor.at(position).freeze(Value::local(0));
        }
    }
    let order: Vec<Value> = editor.all_insts().collect();
    assert_eq!(order.len(), 6001);
    assert!(order.windows(2).all(|pair| editor.comes_before(pair[0], pair[1])));
}

#[test]
fn only_edits_that_may_simplify_end_being_simplified() {
    let cx = Context::default();
    let mut function = Function::new(GlobalId(0), &[Type::I8]);
    let mut editor = Editor::new(&cx, &mut function);
    let (block, x) = (editor.add_block(None), Value::local(0));
    let sum = editor.at(Position::End(block)).binary(Op::Add, Flags::NONE, x, x);
    let [user, other] = [Op::Mul, Op::Sub]
        .map(|op| editor.at(Position::End(block)).binary(op, Flags::NONE, sum, x));
    let fixpoint = crate::Fixpoint::reached(editor.names());
    let state = |editor: &Editor| (fixpoint.is_unchanged(editor, user), editor.is_simplified(user));

    assert_eq!(state(&editor), (true, true));
    editor.erase(other);
    assert_eq!(state(&editor), (false, true));

    crate::Fixpoint::reached(editor.names());
    editor.canonicalize(sum, |editor| editor.set_flags(sum, Flags::NUW));
    assert_eq!(state(&editor), (false, true));
    editor.set_op(sum, Op::Shl);
    editor.canonicalize(sum, |editor| editor.set_flags(sum, Flags::NSW));
    assert_eq!(state(&editor), (false, false));
}
