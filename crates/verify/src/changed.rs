//! Finds the functions that differ between two versions of a module.

use theriac_ir::{Function, Module};

use crate::Side;
use crate::model::{find_global, global_name};
use crate::same::Comparer;

/// Returns the functions that both modules define, and that differ in more than their local names.
pub fn changed_functions<'m>([before, after]: [&'m Module; 2]) -> Vec<[Side<'m>; 2]> {
    let versions = |function: &'m Function| {
        let id = find_global(&after.context, &global_name(&before.context, function.id()))?;
        Some([Side { module: before, function }, Side { module: after, function: after.body(id)? }])
    };
    let mut comparer = Comparer::by_name([&before.context, &after.context]);
    let pairs = before.functions.iter().filter_map(versions);
    pairs.filter(|sides| !comparer.same_functions(sides.map(Side::view))).collect()
}
