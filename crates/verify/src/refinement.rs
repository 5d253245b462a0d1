//! The ways in which an execution of the target can differ from one of the source.

use theriac_ir::MemoryKind;
use theriac_smt::{Limits, Term, Terms};

use crate::encode::may_reach_variable_arguments;
use crate::encode::{Behaviour, Call, Callee, Encoding, Exit, Passed};
use crate::model::{Environment, Store};
use crate::model::{Lane, OBJECT_BITS, Objects, Provenance, Query, Scope, Snapshot};
use crate::{Mismatch, Stop};

/// A condition under which the two executions differ.
pub type Difference = (Mismatch, Term);

/// Names one byte of each object. If two memories differ, they do at some witness.
#[derive(Clone, Copy)]
pub struct Witness {
    object: Term,
    /// An address in an outer object, or an offset in any other.
    place: Term,
}

impl Witness {
    pub fn new(env: &Environment) -> Witness {
        let t = env.t;
        Witness { object: t.var("witness", OBJECT_BITS - 1), place: t.var("place", env.width) }
    }

    pub fn variables(self) -> [Term; 2] {
        [self.object, self.place]
    }
}

pub struct Comparison<'c, 'a> {
    pub env: &'c Environment<'a>,
    pub store: &'c mut Store,
    /// The objects of the side that is to be refined, and those of the other.
    pub objects: [&'c Objects; 2],
    pub witness: Witness,
}

/// The ways in which one value can fail to refine another.
pub fn lanes(env: &Environment, source: &[Lane], target: &[Lane]) -> Vec<Difference> {
    let t = env.t;
    let differences = |(a, b): (&Lane, &Lane)| {
        let is_null = t.and(t.bool(!env.null_is_valid), t.is_zero(a.bits));
        let keeps_object = match env.index_width == env.width {
            true => t.or(a.provenance.is_refined_by(t, b.provenance), is_null),
            // The other bits of a global's pointer are not modelled, so none may stand in for it.
            false => t.eq(a.provenance.object, b.provenance.object),
        };
        let differs = t.or(t.ne(a.bits, b.bits), t.not(keeps_object));
        [(Mismatch::Poison, b.poison), (Mismatch::Value, differs)]
            .map(|(kind, found)| (kind, t.and(t.not(a.poison), found)))
    };
    source.iter().zip(target).flat_map(differences).collect()
}

impl Comparison<'_, '_> {
    fn byte_differs(&mut self, at: [&Snapshot; 2], places: [(Provenance, Term); 2]) -> Term {
        if (at[0].memory, places[0]) == (at[1].memory, places[1]) {
            return Term::FALSE;
        }
        let t = self.env.t;
        let [source, target] = [0, 1].map(|side| {
            let (provenance, address) = places[side];
            let query = Query { provenance, address, size: 1, align: 1, wants_provenance: true };
            self.store.read(self.env, at[side].memory, query)
        });
        let (a, b) = (source.bytes[0], target.bytes[0]);
        if (source.bits, a) == (target.bits, b) {
            return Term::FALSE;
        }
        let counts = |bits| t.not(t.is_zero(t.and(bits, t.not(a.poison))));
        let loses_object =
            t.and(counts(t.ones(8)), t.not(a.provenance.is_refined_by(t, b.provenance)));
        let changed =
            t.ite(b.is_undef, t.ones(8), t.or(t.xor(source.bits, target.bits), b.undef_bits));
        // Of a set that is not known, only a copy and the usual member are sure to be part.
        let has_sets = self.env.holds_sets || self.env.receives_sets;
        let is_other_set = t.and(t.bool(has_sets), t.ne(a.undef_bits, b.undef_bits));
        let changed = counts(t.and(changed, t.not(t.ite(is_other_set, t.zero(8), a.undef_bits))));
        let has_type = t.and(counts(t.ones(8)), t.not(t.is_zero(a.stored_as)));
        let loses_type = t.and(has_type, t.ne(a.stored_as, b.stored_as));
        t.or(
            counts(b.poison),
            t.and(t.not(a.is_undef), t.or_all([changed, loses_object, loses_type])),
        )
    }

    /// When some of `size` bytes from a pointer of each side differ.
    pub fn ranges(&mut self, at: [&Snapshot; 2], pointers: [Lane; 2], size: Term) -> Term {
        let (t, place) = (self.env.t, self.witness.place);
        let differs = self.byte_differs(at, pointers.map(|x| (x.provenance, t.add(x.bits, place))));
        t.and(t.ult(place, size), differs)
    }

    /// When some byte in `scope` that the source has is missing or different in the target.
    pub fn memories(&mut self, scope: &Scope, at: [&Snapshot; 2]) -> Vec<Term> {
        let (t, env, Witness { object, place }) = (self.env.t, self.env, self.witness);
        let ([source, target], zero, one) = (self.objects, env.address(0), env.address(1));
        let mut found = Vec::new();
        let outer = Provenance::outer(t, object);
        let is_visible = scope.has(t, outer);
        if is_visible != Term::FALSE {
            let [was_alive, is_alive] =
                [0, 1].map(|side| self.objects[side].is_alive(env, at[side], outer));
            let differs = t.or(t.not(is_alive), self.byte_differs(at, [(outer, place); 2]));
            found.push(match t.and(was_alive, differs) {
                Term::FALSE => Term::FALSE,
                is_changed => {
                    let is_inside = source.holds(env, outer, place, zero, one);
                    t.and_all([is_changed, is_visible, is_inside])
                }
            });
        }
        for (&number, local) in &source.locals {
            let of = Provenance::of(t, number);
            let is_visible = t.and(scope.has(t, of), source.is_alive(env, at[0], of));
            // If the target lacks the object, whatever would lead to it differs already.
            let Some(other) = target.locals.get(&number).filter(|_| is_visible != Term::FALSE)
            else {
                continue;
            };
            let places = [local, other].map(|local| (of, t.add(local.base, place)));
            let is_there = t.and(target.is_alive(env, at[1], of), t.ult(place, other.size));
            let differs = t.or(t.not(is_there), self.byte_differs(at, places));
            found.push(t.and_all([is_visible, t.ult(place, local.size), differs]));
        }
        found
    }

    fn callee_address(&self, callee: &Callee) -> Result<Option<Term>, Stop> {
        Ok(match callee {
            Callee::Pointer(pointer) => Some(pointer.bits),
            Callee::Named(name) if !name.starts_with(b"llvm.") => {
                let object = Provenance::of(self.env.t, self.env.global_number(name)?).object;
                Some(self.env.outer_base(object))
            }
            _ => None,
        })
    }

    /// When two calls of which one [may be](Call::may_be) the other are not at the same position or
    /// of the same function.
    fn identities_differ(&self, source: &Call, target: &Call) -> Result<Term, Stop> {
        let t = self.env.t;
        let needs_position =
            source.is_event || source.promises.effects.get(MemoryKind::Inaccessible).reads();
        let is_elsewhere = t.and(t.bool(needs_position), t.ne(source.position, target.position));
        if source.callee == target.callee {
            return Ok(is_elsewhere);
        }
        let addresses =
            self.callee_address(&source.callee)?.zip(self.callee_address(&target.callee)?);
        Ok(t.or(is_elsewhere, addresses.map_or(Term::TRUE, |(a, b)| t.ne(a, b))))
    }

    /// The first difference is in which call it is.
    pub fn calls(&mut self, source: &Call, target: &Call) -> Result<Vec<Difference>, Stop> {
        let (t, env) = (self.env.t, self.env);
        let mut found = vec![(Mismatch::Undefined, self.identities_differ(source, target)?)];
        let keeps_promises = source.promises.implies(&target.promises);
        found.push((Mismatch::Undefined, t.bool(!keeps_promises)));
        if target.promises.is_tail && !source.promises.is_tail {
            found.push((Mismatch::Undefined, target.sees_stack(env, self.objects[1])));
            let sees_list = may_reach_variable_arguments(env.views[1], target.inst);
            found.push((Mismatch::Undefined, t.bool(sees_list)));
        }
        let at = [&source.before, &target.before];
        for pair in source.arguments.iter().zip(&target.arguments) {
            match pair {
                (Passed::Value(a), Passed::Value(b)) => found.extend(lanes(self.env, a, b)),
                (Passed::Contents(a, size), Passed::Contents(b, other)) if size == other => {
                    found.push((Mismatch::Memory, self.ranges(at, [*a, *b], env.address(*size))));
                }
                _ => found.push((Mismatch::Undefined, Term::TRUE)),
            }
        }
        found.extend(self.memories(&source.visible, at).into_iter().map(|x| (Mismatch::Memory, x)));
        Ok(found)
    }

    fn events(
        &mut self,
        source: &Behaviour,
        target: &Behaviour,
        limits: Limits,
    ) -> Result<Vec<Difference>, Stop> {
        let t = self.env.t;
        let mut found = Vec::new();
        for call in target.calls.iter().filter(|call| call.is_event) {
            limits.check(t)?;
            let mut is_matched = Term::FALSE;
            let mut own = Vec::new();
            for other in source.calls.iter().filter(|other| other.may_be(call)) {
                let is_it = t.and(other.guard, t.not(self.identities_differ(other, call)?));
                let both = t.and(is_it, call.guard);
                if both != Term::FALSE {
                    is_matched = t.or(is_matched, is_it);
                    own.extend(
                        self.calls(other, call)?
                            .into_iter()
                            .skip(1)
                            .map(|(kind, x)| (kind, t.and(both, x))),
                    );
                }
            }
            found.push((Mismatch::Undefined, t.and(call.guard, t.not(is_matched))));
            found.extend(own);
        }
        Ok(found)
    }

    fn exits(&mut self, source: Option<&Exit>, target: Option<&Exit>) -> Vec<Difference> {
        let t = self.env.t;
        let [a, b] = [source, target].map(|exit| exit.map_or(Term::FALSE, |exit| exit.guard));
        let mut found = vec![(Mismatch::Undefined, t.ne(a, b))];
        if let (Some(source), Some(target)) = (source, target) {
            let mut inside = lanes(self.env, &source.value, &target.value);
            let in_memory = self.memories(&source.visible, [&source.snapshot, &target.snapshot]);
            inside.extend(in_memory.into_iter().map(|x| (Mismatch::Memory, x)));
            found.extend(inside.into_iter().map(|(kind, x)| (kind, t.and(a, x))));
        }
        found
    }
}

/// What the source has frozen must serve for a second look at a value that varies. These are the
/// `differences` that such a look can find anew.
pub fn second_looks(
    t: &Terms,
    [source, target]: [&mut Behaviour; 2],
    differences: impl Iterator<Item = Term>,
) -> Vec<Term> {
    let mut again: Vec<Term> =
        differences.filter(|&x| source.freezes && target.choices.varies(t, x)).collect();
    target.choices.refresh(t, again.iter_mut(), 0);
    source.choices.refresh(t, again.iter_mut(), 0);
    again
}

/// Every way in which the target can fail a source execution that is defined and within the bound,
/// roughly in the order of execution.
pub fn differences(
    env: &Environment,
    encoding: &mut Encoding,
    limits: Limits,
) -> Result<Vec<Difference>, Stop> {
    let (t, Encoding { source, target, store }) = (env.t, encoding);
    let observed = env.observed_reach();
    let may_overlap =
        source.objects.are_apart_only_here(t, &target.objects, |x, _| observed.has(x));
    if may_overlap != Term::FALSE {
        let what = "the addresses of objects that are alive together only in the source";
        target.unmodelled.push((t.and(may_overlap, t.not(target.cut)), what.into()));
    }
    let witness = Witness::new(env);
    target.witnesses.extend(witness.variables());
    let mut comparison =
        Comparison { env, store, objects: [&source.objects, &target.objects], witness };
    let mut seen = comparison.events(source, target, limits)?;
    let mut at_end = vec![(Mismatch::Undefined, t.ne(source.events, target.events))];
    at_end.extend(comparison.exits(source.returned.as_ref(), target.returned.as_ref()));
    at_end.extend(comparison.exits(source.unwound.as_ref(), target.unwound.as_ref()));
    seen.extend(at_end.into_iter().map(|(kind, x)| (kind, t.and(t.not(target.cut), x))));
    seen.retain(|found| found.1 != Term::FALSE);

    let again = second_looks(t, [source, target], seen.iter().map(|found| found.1));
    seen.extend(again.into_iter().map(|x| (Mismatch::Undef, x)));
    seen.extend(target.objections.iter().map(|objection| (Mismatch::Memory, objection.0)));
    Ok(target.undefined.iter().map(|&x| (Mismatch::Undefined, x)).chain(seen).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Side;
    use crate::encode::Settings;
    use crate::model::{ByteInfo, Change, Memory, Symbols, Word};

    /// Whether two bytes differ in a function with this linkage. Each is its bits and its undef mask.
    fn differ(linkage: &str, bytes: [[u64; 2]; 2]) -> Option<bool> {
        let text = format!("define {linkage} void @f() {{\n ret void\n}}");
        let module = theriac_text::parse("f.ll", text.as_bytes()).unwrap();
        let view = Side { module: &module, function: module.function_named(b"f").unwrap() }.view();
        let settings = Settings {
            unroll: [0; 2],
            undef_inputs: true,
            poison_inputs: true,
            is_strict: true,
            vscale: 1,
            limits: Limits::default(),
        };
        let (t, mut store, objects) = (&Terms::new(), Store::default(), Objects::default());
        let symbols = Symbols::new(t);
        let env = &Environment::new(&symbols, [view; 2], &settings).unwrap();
        let (to, address) = (Provenance::of(t, 1), env.address(8));
        let [source, target] = bytes.map(|[bits, mask]| {
            let plain = ByteInfo::new(t, t.zero(8), env.nothing);
            let byte = ByteInfo { undef_bits: t.int(8, mask), ..plain };
            let word = Word { bits: t.int(8, bits), bytes: [byte][..].into() };
            Snapshot {
                memory: store
                    .change(Memory::INITIAL, Change::Write { to, address, align: 1, word }),
                alive: Default::default(),
                escaped: Default::default(),
                freeing_calls: t.zero(16),
                frees: 0,
            }
        });
        let (store, objects, witness) = (&mut store, [&objects; 2], Witness::new(env));
        let mut comparison = Comparison { env, store, objects, witness };
        t.as_bool(comparison.byte_differs([&source, &target], [(to, address); 2]))
    }

    #[test]
    fn a_set_in_memory_is_refined_only_by_itself_or_its_usual_member() {
        // A caller in the module may have stored 1 or 2, and then neither 0 nor 3 is allowed.
        let source = [1, 3];
        for outside_the_set in [[3, 0], [1, 1]] {
            assert_eq!(differ("internal", [source, outside_the_set]), Some(true));
            assert_eq!(differ("", [source, outside_the_set]), Some(false));
        }
        for within in [source, [1, 0]] {
            assert_eq!(differ("internal", [source, within]), Some(false));
        }
    }
}
