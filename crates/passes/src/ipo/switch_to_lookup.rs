//! `switch-to-lookup`: turns the switches that only pick constants into loads from tables. In opt
//! this is part of `simplifycfg`, but here only a module pass may add a global.

use crate::PassContext;
use crate::scalar::simplifycfg::lookup_tables::{Table, switches_to_tables};
use rayon::prelude::*;
use theriac_ir::{
    Arch, AttrKind, Context, Editor, Function, Global, GlobalId, GlobalKind, Linkage, Module,
    UnnamedAddr, Value, Variable, View,
};

pub(crate) fn run(module: &mut Module, context: &mut PassContext) {
    // There, constant data is in an address space of its own, or takes scarce RAM.
    if matches!(module.context.triple.arch(), Arch::Gpu | Arch::Nvptx | Arch::Avr) {
        return;
    }
    let Module { context: cx, functions } = module;
    let rewrite = |function: &mut Function| match allows_tables(View::new(cx, function)) {
        true => switches_to_tables(&mut Editor::new(cx, function)),
        false => Vec::new(),
    };
    let tables: Vec<Vec<Table>> = functions.par_iter_mut().map(rewrite).collect();
    for (function, tables) in functions.iter_mut().zip(tables) {
        context.count("tables made", tables.len());
        let mut suffixes = 0..;
        for Table { entries, address } in tables {
            let table = add_table(cx, function.id(), entries, &mut suffixes);
            Editor::new(cx, function).set_operand(address, 0, table.into());
        }
    }
}

fn allows_tables(view: View) -> bool {
    !view.function_has(AttrKind::OptNone)
        && !view.function_has(AttrKind::OptForFuzzing)
        && view.function_attrs().string("no-jump-tables") != Some(b"true")
}

fn add_table(
    cx: &mut Context,
    owner: GlobalId,
    entries: Value,
    suffixes: &mut impl Iterator<Item = u32>,
) -> GlobalId {
    let name = |suffix| {
        let suffix = if suffix == 0 { String::new() } else { format!(".{suffix}") };
        [b"switch.table.", &*cx.global(owner).name, suffix.as_bytes()].concat()
    };
    let name =
        suffixes.map(name).find(|name| cx.global_named(name).is_none()).expect("names are endless");
    let ty = cx.constant_type(entries);
    let variable =
        Variable { initializer: Some(entries), is_constant: true, ..Variable::default() };
    cx.add_global(Global {
        linkage: Linkage::Private,
        dso_local: true,
        unnamed_addr: Some(UnnamedAddr::Global),
        align: Some(cx.abi_align(ty)),
        ..Global::new(&name, ty, GlobalKind::Variable(variable))
    })
}
