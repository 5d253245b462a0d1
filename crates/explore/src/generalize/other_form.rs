//! With other constants, instcombine may leave a pattern in another form, such as with `umin` for
//! `smin`. That form needs a rule of its own.

use theriac_combine::builtin_rules;
use theriac_ir::Module;
use theriac_rules::Rule;

use super::applies_to_result;
use crate::export::{combine, typical_pairs, view};

/// A form is worth a rule if one in so many instances of the first rule has it.
const RARITY: usize = 10;

fn size(module: &Module) -> usize {
    view(module).all_insts().count()
}

fn has_same_operations(a: &Module, b: &Module) -> bool {
    let [a, b] = [a, b].map(view);
    a.all_insts().map(|inst| a.op(inst)).eq(b.all_insts().map(|inst| b.op(inst)))
}

/// An instance of the commonest form that the rule misses: its source, that source as instcombine
/// leaves it, and its target.
pub(super) fn missed_instance(rule: &Rule) -> Option<[Module; 3]> {
    let rule = &Rule { proven_types: None, ..rule.clone() };
    let pairs = typical_pairs(rule);
    let count = pairs.len();
    let missed = pairs.into_iter().filter_map(|[source, target]| {
        let mut canonical = source.clone();
        combine(&mut canonical, builtin_rules(), rule);
        // What instcombine shrinks is the business of other folds.
        let is_missed = size(&canonical) == size(&source)
            && size(&canonical) > size(&target)
            && !applies_to_result(view(&canonical), rule);
        is_missed.then_some([source, canonical, target])
    });
    let missed: Vec<[Module; 3]> = missed.collect();
    let alike = |one: &[Module; 3]| {
        missed.iter().filter(|other| has_same_operations(&one[1], &other[1])).count()
    };
    // Of equals the last wins, and the best instances come first.
    missed
        .iter()
        .rev()
        .max_by_key(|one| alike(one))
        .filter(|one| alike(one) * RARITY >= count)
        .cloned()
}
