//! One likely model, tried before the solver: to start that costs more than most small proofs.

use theriac_base::ApInt;
use theriac_smt::{Model, Term};

use super::SMALL_FORMULA;
use super::preferences::PAGE_BITS;
use crate::model::{Environment, Symbol, axioms_about, memory_lemmas};

/// Whether all `conditions` hold where each pointer argument is the start of a large, writable
/// object of its own, and all else is zero. If so, the solver would find them possible too.
pub fn holds_among_roomy_objects(env: &Environment, conditions: &[Term]) -> bool {
    let t = env.t;
    if t.subterms(conditions).len() > SMALL_FORMULA {
        return false;
    }
    let all = [conditions, &axioms_about(env, conditions)].concat();
    let mut model = placed_inputs(env);
    for term in t.applications(&all) {
        let (Some(function), Some((symbol, argument))) =
            (t.application(term), env.symbols.application(term))
        else {
            continue;
        };
        let argument = model.eval(t, argument);
        if let Some(value) = property(env, symbol, argument.low_u64()) {
            model.set_application(function, argument, ApInt::from_u64(t.width(term), value));
        }
    }
    all.iter().all(|&condition| model.holds(t, condition))
        && memory_lemmas(env, &all, &model).is_empty()
}

/// Each global and each pointer argument at the start of its page.
fn placed_inputs(env: &Environment) -> Model {
    let (t, mut model) = (env.t, Model::default());
    let mut set = |variable, value| model.set(variable, ApInt::from_u64(t.width(variable), value));
    let mut last_object = env.globals().len() as u64;
    for (variable, symbol) in env.symbols.variables() {
        match symbol {
            Symbol::InputObject(argument, lane) => {
                last_object += 1;
                set(variable, last_object);
                let address = Symbol::Input(argument, lane);
                set(env.symbols.variable(address, env.width), last_object << PAGE_BITS);
            }
            Symbol::GlobalAddress(object) => {
                let aligned_bits = env.width - t.width(variable);
                set(variable, (object << PAGE_BITS).unbounded_shr(aligned_bits));
            }
            _ => {}
        }
    }
    model
}

fn property(env: &Environment, symbol: Symbol, object: u64) -> Option<u64> {
    let global = env.global(object);
    match symbol {
        _ if object == 0 => None,
        Symbol::Base => Some(object << PAGE_BITS),
        Symbol::Size => Some(global.map_or(1 << (PAGE_BITS - 1), |global| global.least_size)),
        Symbol::Writable => Some(global.is_none_or(|global| !global.is_constant).into()),
        _ => None,
    }
}
