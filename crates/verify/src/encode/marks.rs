//! Promises that are not modelled. The target may make one only where the source makes it of the
//! same values.

use theriac_base::Op;
use theriac_ir::classes::Class;
use theriac_ir::{AttrKind, MemoryKind, MetadataKind, ModRef, TailKind};
use theriac_smt::Term;

use super::Encoder;
use super::attributes::CallPromises;
use crate::Stop;
use crate::interface::{self, Attribute, Feature, Item, Position};
use crate::model::Lanes;

/// A promise of the source's: when it is made, and of what.
pub struct Mark {
    feature: Feature,
    guard: Term,
    operands: Vec<Term>,
}

impl Encoder<'_, '_> {
    /// Makes a promise of `operands`, if `condition` holds.
    pub(super) fn mark_if(&mut self, condition: Term, feature: Feature, mut operands: Vec<Term>) {
        let (t, at) = (self.t, self.site());
        if !self.settings.is_strict || condition == Term::FALSE {
            return;
        }
        self.out.choices.fix(t, operands.iter_mut(), at);
        let Some(source) = self.source else {
            let guard = self.here(condition);
            return self.out.marks.push(Mark { feature, guard, operands });
        };
        let widths = |terms: &[Term]| terms.iter().map(|&x| t.width(x)).collect::<Vec<_>>();
        let is_alike = |x: &&Mark| x.feature == feature && widths(&x.operands) == widths(&operands);
        let covers = |mark: &Mark| {
            let same = mark.operands.iter().zip(&operands).map(|(&a, &b)| t.eq(a, b));
            t.and(mark.guard, t.and_all(same))
        };
        let cases: Vec<Term> = source.marks.iter().filter(is_alike).map(covers).collect();
        if !cases.contains(&self.here(condition)) {
            let why = format!("the target adds {}", feature.label);
            self.object_if(t.and(condition, t.not(t.or_all(cases))), why);
        }
    }

    /// Makes a promise of the current instruction: of what it is, when it runs and what it is given.
    fn mark_instruction(&mut self, condition: Term, feature: Feature) -> Result<(), Stop> {
        let (t, view, inst) = (self.t, self.view, self.inst);
        let mut operands = vec![self.state.events];
        for &operand in view.call_arguments(inst).iter().filter(|x| x.as_block().is_none()) {
            for lane in self.operand(operand)? {
                // The two functions need not put a local object at one address.
                let is_hidden = t.or(lane.poison, lane.provenance.is_local(t));
                operands.push(t.ite(is_hidden, t.zero(t.width(lane.bits)), lane.bits));
            }
        }
        let callee = view.callee(inst).filter(|callee| callee.as_global().is_some());
        let callee = callee.map(|x| self.env.numbering.number(self.role, Item::Constant(x)));
        let value = format!("{} {:?} {callee:?}", feature.value, view.op(inst));
        self.mark_if(condition, Feature { value, ..feature }, operands);
        Ok(())
    }

    pub(super) fn mark_metadata(&mut self) -> Result<(), Stop> {
        let (view, numbering) = (self.view, &self.env.numbering);
        for attached in view.function.attachments(self.inst) {
            // It speaks of pointers as they are written, which the model does not tell apart.
            if attached.kind == MetadataKind::INVARIANT_GROUP && self.source.is_some() {
                return Err(Stop::unsupported("`!invariant.group`"));
            }
            if self.settings.is_strict
                && let Some(feature) = interface::attachment(numbering, self.role, attached)
                && feature.class == Some(Class::Promise)
            {
                self.mark_instruction(Term::TRUE, feature)?;
            }
        }
        Ok(())
    }

    /// What `!fpmath` makes of the result of the current instruction.
    pub(super) fn apply_accuracy(&mut self, lanes: Lanes) -> Lanes {
        let accuracy = self.view.attachment(self.inst, MetadataKind::FPMATH);
        let Some(accuracy) = accuracy.filter(|_| self.settings.is_strict) else { return lanes };
        self.note_constraint("`!fpmath` leaves a result open");
        let reason = self.env.numbering.number(self.role, Item::Node(accuracy));
        lanes.into_iter().map(|lane| self.inexact_if(Term::TRUE, lane, reason)).collect()
    }

    /// A call whose meaning is built in is not held to its attributes as it is encoded. This marks
    /// each one that does not follow from how the call accesses its `arguments`.
    pub(super) fn mark_built_in_call(
        &mut self,
        arguments: &[Lanes],
        access: impl Fn(usize) -> ModRef,
    ) -> Result<(), Stop> {
        let (t, view, inst) = (self.t, self.view, self.inst);
        if !self.settings.is_strict {
            return Ok(());
        }
        let (site, promises) = (view.call_attr_lists(inst)[0], CallPromises::of_call(view, inst));
        let written = interface::attributes(&self.env.numbering, self.role, site);
        let is_unchecked = |attribute: &Attribute| {
            use AttrKind::*;
            let is_on_parameter = matches!(attribute.position, Position::Parameter(_));
            let kinds = [NoAlias, Returned, Initializes, DeadOnReturn, DeadOnUnwind, Writable];
            attribute.feature.class == Some(Class::Promise)
                || is_on_parameter && attribute.kind.is_some_and(|kind| kinds.contains(&kind))
        };
        let unchecked = written.into_iter().filter(is_unchecked);
        let mut features: Vec<Feature> = unchecked.map(|attribute| attribute.feature).collect();
        let mut add = |label: &str| features.push(Feature::new(Some(Class::Promise), label, ""));
        if view.call_has(inst, AttrKind::NoReturn) && view.op(inst) != Op::Trap {
            add("`noreturn`");
        }
        let on_arguments = promises.effects.intersect(view.cx.attrs(site.function).memory());
        let on_arguments = on_arguments.get(MemoryKind::Argument);
        let mut uses_stack = Term::FALSE;
        for (index, own) in promises.parameters.iter().enumerate() {
            let pointer = view.ty(view.operand(inst, index)).is_pointer();
            if !pointer || access(index) == ModRef::NONE {
                continue;
            }
            if own.access.intersect(on_arguments).intersect(access(index)) != access(index) {
                add(&format!("a limit on the access to argument {index}"));
            }
            let is_returned =
                index == 0 && view.ty(inst).is_pointer() && !promises.has_fresh_result;
            if is_returned && own.kept_provenance() == 0 {
                add("`captures` on an argument that is returned");
            }
            let of = arguments[index][0].provenance;
            uses_stack = t.or(uses_stack, self.out.objects.is_in_frame(self.env, of));
        }
        if view
            .call_site(inst)
            .is_some_and(|site| matches!(site.tail, TailKind::Tail | TailKind::MustTail))
        {
            self.mark_instruction(uses_stack, Feature::new(Some(Class::Promise), "`tail`", ""))?;
        }
        features.into_iter().try_for_each(|feature| self.mark_instruction(Term::TRUE, feature))
    }
}
