//! Which counterexamples are worth most: those that can be replayed, and are easy to read.

use theriac_smt::Term;

use super::Problem;
use crate::model::{Lane, OBJECT_BITS, Symbol};

/// Each object gets a page of its own, so that none overlap and addresses are short.
pub const PAGE_BITS: u32 = 16;

/// Sets of assumptions to try in turn. The last is empty.
pub fn wishes(problem: &Problem, found: Term, asserted: &[Term]) -> Vec<Vec<Term>> {
    let t = problem.env.t;
    let beyond_doubt = t.not(t.or_all(problem.first.formula.doubts.iter().copied()));
    let tidy = t.and_all(tidy_objects(problem, asserted));
    let plain = t.and_all(problem.source.arguments.iter().flatten().map(|lane| t.not(lane.poison)));
    let calm = t.and_all(calm_world(problem, asserted));
    let neat = t.and_all(neat_arguments(problem));
    // A callee can break a promise about an argument only if that points to something.
    let lanes = problem.source.arguments.iter().flatten();
    let pointers = lanes.filter(|lane| lane.provenance != problem.env.nothing);
    let non_null = t.and_all(pointers.map(|lane| t.not(t.is_zero(lane.provenance.object))));
    let masks = undef_masks(problem, asserted);
    let whole = t.and_all(masks.iter().map(|&x| t.or(t.is_zero(x), t.is_zero(t.not(x)))));
    // With few undef bits, the interpreter can try every execution of the source.
    let sparse = t.and_all(masks.iter().map(|&x| t.or(t.is_zero(x), t.is_power_of_two(x))));
    let mut wishes = vec![
        vec![found, beyond_doubt, tidy, neat, plain, calm, whole],
        vec![found, beyond_doubt, tidy, plain, calm],
        vec![found, beyond_doubt, tidy, neat],
        vec![found, beyond_doubt, tidy],
        vec![found, beyond_doubt, tidy, neat, plain, non_null],
        vec![beyond_doubt, tidy],
        vec![beyond_doubt],
    ];
    if beyond_doubt != Term::TRUE || sparse != Term::TRUE {
        wishes.push(vec![found, tidy, neat, plain, calm, sparse]);
        wishes.push(vec![tidy, sparse]);
    }
    wishes.push(Vec::new());
    wishes.iter_mut().for_each(|wish| wish.retain(|&x| x != Term::TRUE));
    wishes.dedup();
    wishes
}

/// Each term that says which bits of something from outside are undef.
pub fn undef_masks(problem: &Problem, asserted: &[Term]) -> Vec<Term> {
    let (env, symbols) = (problem.env, problem.env.symbols);
    if !env.undef_inputs {
        return Vec::new();
    }
    let is_mask = |&term: &Term| {
        matches!(symbols.application(term), Some((Symbol::UndefBits | Symbol::ReplyUndefBits, _)))
    };
    let arguments = symbols.variables().into_iter();
    let is_spread =
        |symbol| matches!(symbol, Symbol::InputUndefBits(..) | Symbol::CarriedSpread(_));
    let arguments = arguments.filter(|x| is_spread(x.1)).map(|x| x.0);
    env.t.applications(asserted).into_iter().filter(is_mask).chain(arguments).collect()
}

fn tidy_objects(problem: &Problem, asserted: &[Term]) -> Vec<Term> {
    let (env, t) = (problem.env, problem.env.t);
    let width = env.width;
    if width < PAGE_BITS + OBJECT_BITS {
        return Vec::new();
    }
    let on_page = |object: Term, base: Term| {
        let page =
            t.eq(t.extract(base, PAGE_BITS, width - PAGE_BITS), t.zext(object, width - PAGE_BITS));
        t.and(page, t.ult(t.trunc(base, PAGE_BITS), t.int(PAGE_BITS, 0x100)))
    };
    let mut wishes = Vec::new();
    for (symbol, object) in
        t.applications(asserted).into_iter().filter_map(|x| env.symbols.application(x))
    {
        if matches!(symbol, Symbol::Base | Symbol::Size) {
            let is_small = t.ule(env.outer_size(object), env.address(1 << (PAGE_BITS - 1)));
            let is_named = t.ule(object, t.int(OBJECT_BITS, env.globals().len() as u64));
            let is_local = t.is_negative(object);
            wishes.push(t.or_all([
                is_named,
                is_local,
                t.and(is_small, on_page(object, env.outer_base(object))),
            ]));
        }
    }
    for (number, global) in (1..).zip(env.globals().iter()) {
        wishes.push(on_page(t.int(OBJECT_BITS, number), global.base));
        wishes.push(t.ule(global.size, env.address(global.least_size.max(1 << (PAGE_BITS - 1)))));
    }
    wishes
}

/// Each pointer argument is null, or the start of an object with a small number.
fn neat_arguments(problem: &Problem) -> Vec<Term> {
    let (env, t) = (problem.env, problem.env.t);
    let lanes = problem.source.arguments.iter().flatten();
    let pointers: Vec<_> = lanes.filter(|lane| lane.provenance != env.nothing).collect();
    let last = t.int(OBJECT_BITS, (env.globals().len() + pointers.len()) as u64);
    let wish = |lane: &Lane| {
        let object = lane.provenance.object;
        let is_start = t.and(t.ule(object, last), t.eq(lane.bits, env.outer_base(object)));
        t.or(t.is_zero(lane.bits), is_start)
    };
    pointers.into_iter().map(wish).collect()
}

/// No poison from outside, no pointer from outside to a named global, calls that return, and
/// globals no larger than their types.
fn calm_world(problem: &Problem, asserted: &[Term]) -> Vec<Term> {
    let (env, t) = (problem.env, problem.env.t);
    let is_unnamed = |object| {
        let object = t.trunc(object, OBJECT_BITS - 1);
        t.or(t.is_zero(object), t.ult(t.int(OBJECT_BITS - 1, env.globals().len() as u64), object))
    };
    let wish = |term| match env.symbols.application(term)?.0 {
        Symbol::Contents(bytes) => Some(t.is_zero(t.extract(term, 8 * bytes, bytes))),
        Symbol::ReplyIsPoison | Symbol::Exits | Symbol::Unwinds => Some(t.not(term)),
        Symbol::Writable => Some(term),
        Symbol::Lifespan => Some(t.is_zero(t.not(term))),
        Symbol::Origin(1) => Some(t.is_zero(term)),
        Symbol::Origin(_) | Symbol::ReplyOrigin => Some(is_unnamed(term)),
        _ => None,
    };
    let arguments =
        problem.target.arguments.iter().flatten().map(|lane| is_unnamed(lane.provenance.object));
    let globals = env.globals();
    let sizes = globals.iter().filter(|global| global.least_size > 0);
    let sizes = sizes.map(|global| t.eq(global.size, env.address(global.least_size)));
    t.applications(asserted).into_iter().filter_map(wish).chain(arguments).chain(sizes).collect()
}
