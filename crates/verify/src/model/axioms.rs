//! What is true of the unknown functions, stated only where a formula applies them.

use rustc_hash::FxHashMap;
use theriac_smt::{Model, Term};

use super::store::EPOCH_BITS;
use super::{Environment, OBJECT_BITS, Symbol};

/// Axioms about every object and pointer in memory that `formulas` mention.
pub fn axioms_about(env: &Environment, formulas: &[Term]) -> Vec<Term> {
    let (t, symbols) = (env.t, env.symbols);
    let subterms = t.subterms(formulas);
    let mut axioms = Vec::new();
    let mut applied = Vec::new();
    for &term in &subterms {
        let Some((symbol, argument)) = symbols.application(term) else { continue };
        match symbol {
            Symbol::Base | Symbol::Size => {
                let (base, size) = (env.outer_base(argument), env.outer_size(argument));
                let exists = t.and(env.size_fits(size), env.placement_fits(base, size));
                axioms.push(t.ite(t.is_zero(argument), t.is_zero(size), exists));
                applied.extend([Symbol::Base, Symbol::Size]);
            }
            Symbol::Writable | Symbol::OnHeap => applied.push(symbol),
            Symbol::Origin(bytes) if bytes == env.pointer_bytes() => {
                let contents = symbols.apply(Symbol::Contents(bytes), 9 * bytes, &[argument]);
                let is_null = t.is_zero(t.trunc(contents, 8 * bytes));
                let null = env.null_provenance().object;
                axioms.push(t.implies(is_null, t.eq(t.trunc(term, OBJECT_BITS), null)));
            }
            _ => {}
        }
    }
    for (number, global) in (1..).zip(env.globals().iter()) {
        let object = t.int(OBJECT_BITS, number);
        let (base, size) = (global.base, env.outer_size(object));
        let is_used = |part: &Term| subterms.binary_search(part).is_ok();
        // Where null is valid, a replay would take an address that the model leaves out for zero.
        let matters = env.null_is_valid || applied.contains(&Symbol::Base);
        if matters || t.variables(&[base]).iter().any(is_used) {
            axioms.push(t.and(env.size_fits(size), env.own_placement_fits(base, size)));
        }
        let known = [
            (Symbol::Base, base),
            (Symbol::Size, t.trunc(size, env.width - 1)),
            (Symbol::Writable, t.bool(!global.is_constant)),
            (Symbol::OnHeap, Term::FALSE),
        ];
        for (symbol, value) in known.into_iter().filter(|(symbol, _)| applied.contains(symbol)) {
            axioms.push(t.eq(symbols.apply(symbol, t.width(value), &[object]), value));
        }
    }
    axioms.sort_unstable();
    axioms.dedup();
    axioms
}

/// One byte of a read from unknown memory.
struct ReadByte {
    read: Term,
    argument: Term,
    index: u32,
    value: Term,
}

/// Reads of different sizes are unrelated functions until a model makes them disagree about a
/// byte. Returns what rules out each such disagreement in `model`.
pub fn memory_lemmas(env: &Environment, formulas: &[Term], model: &Model) -> Vec<Term> {
    let (t, width) = (env.t, env.width);
    let mut first_at: FxHashMap<_, ReadByte> = FxHashMap::default();
    let mut conflicts = Vec::new();
    for read in t.subterms(formulas) {
        let (bytes, is_origin, argument) = match env.symbols.application(read) {
            Some((Symbol::Contents(bytes), argument)) => (bytes, false, argument),
            Some((Symbol::Origin(bytes), argument)) => (bytes, true, argument),
            _ => continue,
        };
        let at = model.eval(t, argument);
        for index in 0..bytes {
            let value = byte_of(env, read, (!is_origin).then_some(bytes), index);
            let address = at.trunc(width).low_u64().wrapping_add(index.into());
            let key = (is_origin, at.lshr(width).low_u64(), address);
            let byte = ReadByte { read, argument, index, value };
            match first_at.get(&key) {
                None => drop(first_at.insert(key, byte)),
                Some(first) if model.eval(t, first.value) == model.eval(t, value) => {}
                Some(first) => {
                    let distance = i64::from(first.index) - i64::from(index);
                    conflicts.push((first.read, first.argument, read, argument, distance));
                }
            }
        }
    }
    conflicts.sort_unstable();
    conflicts.dedup();
    let lemma = |(first, first_at, second, second_at, distance): (Term, Term, Term, Term, i64)| {
        let place = |at| t.extract(at, width, EPOCH_BITS + OBJECT_BITS);
        let moved = t.add(t.trunc(first_at, width), env.address(distance as u64));
        let overlap =
            t.and(t.eq(place(first_at), place(second_at)), t.eq(moved, t.trunc(second_at, width)));
        let size = |read| match env.symbols.application(read) {
            Some((Symbol::Contents(bytes), _)) => Some(bytes),
            _ => None,
        };
        let shared = (0..size(second).unwrap_or(0)).filter_map(|index| {
            let in_first = u32::try_from(i64::from(index) + distance).ok()?;
            let byte = |read, index| byte_of(env, read, size(read), index);
            (in_first < size(first)?).then(|| t.eq(byte(first, in_first), byte(second, index)))
        });
        let agree = if size(first).is_some() { t.and_all(shared) } else { t.eq(first, second) };
        t.implies(overlap, agree)
    };
    conflicts.into_iter().map(lemma).collect()
}

/// A byte of contents with its poison bit, or else the origin, which all bytes share.
fn byte_of(env: &Environment, read: Term, content_bytes: Option<u32>, index: u32) -> Term {
    let t = env.t;
    let byte = |bytes: u32| t.concat(t.bit(read, 8 * bytes + index), t.extract(read, 8 * index, 8));
    content_bytes.map_or(read, byte)
}
