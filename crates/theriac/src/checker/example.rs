//! A counterexample in words and in LLVM's syntax, for both kinds of report.

use theriac_base::Op;
use theriac_interp::{Birth, Byte, Cause, Ending, ObjectId, Outcome, Place, Pointer, Provenance};
use theriac_interp::{ROUNDING_MODES, Undefined, Val, describe_cause, show_constant};
use theriac_ir::{Type, View};
use theriac_text::{FunctionText, constant_to_string, type_to_string};
use theriac_verify::{Counterexample, Mismatch, Side};

use super::pair::Pair;

/// Of a longer run, the start and the end are shown.
const MAX_STEPS: usize = 60;
const MAX_BYTES: usize = 64;

pub struct Example {
    /// The calls that come first, as in `@set(i32 0)`.
    pub history: Vec<String>,
    /// Each with its type and name, as in `i32 %x`.
    pub arguments: Vec<(String, String)>,
    pub vscale: Option<u32>,
    /// The LangRef's name for the rounding mode, if it mattered.
    pub rounding: Option<&'static str>,
    /// The caller's objects, and what was read from them.
    pub objects: Vec<String>,
    pub source: Execution,
    pub target: Execution,
    pub difference: String,
    pub poison_origin: Option<String>,
}

pub struct Execution {
    pub steps: Vec<String>,
    pub path: Vec<String>,
    pub ending: String,
}

struct Narrator<'a> {
    view: View<'a>,
    text: FunctionText<'a>,
    outcome: &'a Outcome,
}

impl Example {
    pub fn new(pair: &Pair, found: &Counterexample) -> Example {
        let (source, target) =
            (Narrator::new(pair.source, &found.source), Narrator::new(pair.target, &found.target));
        let argument = |(value, val)| {
            (source.text.typed_value(value), source.show(val, source.view.ty(value)))
        };
        let is_scalable = source.view.arguments().any(|x| source.view.ty(x).is_scalable_vector());
        let birth = match &found.target.ending {
            Ending::Undefined { why: Undefined::Poison(_, birth), .. } => Some(*birth),
            Ending::Returned(result) if found.mismatch == Mismatch::Poison => {
                new_poison(&found.source.ending, result)
            }
            _ => None,
        };
        let mut objects = Vec::new();
        let mut seen = Vec::new();
        for narrator in [&source, &target] {
            for (id, _) in narrator.outcome.memory.objects() {
                if let ObjectId::Outer(number) = id
                    && !seen.contains(&number)
                {
                    seen.push(number);
                    objects.extend(narrator.describe_object(number, &found.initial_bytes));
                }
            }
        }
        Example {
            history: found
                .history
                .iter()
                .filter_map(|call| source.call(pair.source, call))
                .collect(),
            arguments: source
                .view
                .function
                .arguments()
                .zip(&found.arguments)
                .map(argument)
                .collect(),
            vscale: (is_scalable || found.vscale > 1).then_some(found.vscale),
            rounding: (ROUNDING_MODES.iter())
                .find(|mode| found.source.rounding.or(found.target.rounding) == Some(mode.0))
                .map(|mode| mode.1),
            objects,
            source: source.execution(),
            target: target.execution(),
            difference: found.difference.clone(),
            poison_origin: birth.map(|birth| target.origin(birth)),
        }
    }
}

/// Where the first lane of `result` was born that is poison, and is not in the source.
fn new_poison(source: &Ending, result: &Val) -> Option<Birth> {
    let Ending::Returned(expected) = source else { return result.poison() };
    let mut lanes = expected.elements().iter().zip(result.elements());
    lanes
        .find_map(|(expected, lane)| lane.poison().filter(|_| expected.poison().is_none()))
        .or(result.poison())
}

impl<'a> Narrator<'a> {
    fn new(side: Side<'a>, outcome: &'a Outcome) -> Self {
        Narrator { view: side.view(), text: FunctionText::new(side.view()), outcome }
    }

    fn function_name(&self, at: Place) -> String {
        constant_to_string(self.view.cx, at.function.into())
    }

    /// Only the function under test is shown instruction by instruction.
    fn place(&self, at: Place) -> String {
        match at.value {
            _ if at.function != self.view.id() => format!("in {}", self.function_name(at)),
            inst if self.view.is_instruction(inst) => format!("in: {}", self.text.inst(inst)),
            argument => format!("on {}", self.text.typed_value(argument)),
        }
    }

    fn object_name(&self, id: ObjectId) -> String {
        let object = self.outcome.memory.object(id);
        match (object.and_then(|x| x.global), object.and_then(|x| x.origin), id) {
            (Some(global), ..) => constant_to_string(self.view.cx, global.into()),
            (_, Some(origin), _) if origin.function == self.view.id() => {
                self.text.value(origin.value)
            }
            (_, Some(origin), _) => format!("(an object of {})", self.function_name(origin)),
            (_, _, ObjectId::Outer(number) | ObjectId::Local(number)) => {
                format!("@object.{number}")
            }
        }
    }

    fn pointer(&self, pointer: Pointer) -> String {
        let Provenance::Object(id) = pointer.provenance else {
            return format!("inttoptr (i64 {} to ptr)", pointer.address);
        };
        let base = self.outcome.memory.object(id).map_or(pointer.address, |object| object.address);
        match pointer.address.wrapping_sub(base) as i64 {
            0 => self.object_name(id),
            offset => format!("getelementptr (i8, ptr {}, i64 {offset})", self.object_name(id)),
        }
    }

    fn show(&self, val: &Val, ty: Type) -> String {
        let cx = self.view.cx;
        show_constant(cx, val, ty, &|ty| type_to_string(cx, ty), &|pointer| self.pointer(pointer))
    }

    fn call(&self, side: Side, (name, arguments): &(Box<[u8]>, Vec<Val>)) -> Option<String> {
        let (cx, function) = (self.view.cx, side.module.function_named(name)?);
        let typed = |(argument, val)| {
            let ty = function.local_type(argument);
            format!("{} {}", type_to_string(cx, ty), self.show(val, ty))
        };
        let arguments: Vec<String> = function.arguments().zip(arguments).map(typed).collect();
        Some(format!("{}({})", constant_to_string(cx, function.id().into()), arguments.join(", ")))
    }

    fn describe_object(&self, number: u32, initial: &[(u32, u64, Byte)]) -> Vec<String> {
        let id = ObjectId::Outer(number);
        let is_function = |global| self.view.cx.global(global).as_function().is_some();
        let Some(object) =
            self.outcome.memory.object(id).filter(|x| !x.global.is_some_and(is_function))
        else {
            return Vec::new();
        };
        let access = if object.writable { "" } else { ", read-only" };
        let mut lines = vec![format!(
            "{}: {} bytes at {:#x}{access}",
            self.object_name(id),
            object.size,
            object.address
        )];
        let mut next = None;
        for (_, offset, byte) in initial.iter().filter(|read| read.0 == number).take(MAX_BYTES) {
            if next.replace(offset + 1) != Some(*offset) {
                lines.push(format!("  from byte {offset}:"));
            }
            let shown = match byte {
                Byte::Bits(bits) => format!(" {bits:02x}"),
                Byte::Pointer { pointer, index: 0 } => format!(" [ptr {}]", self.pointer(*pointer)),
                Byte::Pointer { .. } => String::new(),
                Byte::Undef | Byte::Varying(..) => match byte.as_partly_undef() {
                    Some((bits, undef)) => format!(" {bits:02x}(undef bits {undef:02x})"),
                    None => " undef".to_owned(),
                },
                Byte::Poison(_) | Byte::Partial { .. } => " poison".to_owned(),
            };
            lines.last_mut().into_iter().for_each(|line| *line += &shown);
        }
        lines
    }

    fn origin(&self, birth: Birth) -> String {
        let place = birth.at.map(|at| format!(" {}", self.place(at)));
        describe_cause(birth.cause) + &place.unwrap_or_default()
    }

    fn execution(&self) -> Execution {
        let (view, mut steps, mut path) = (self.view, Vec::new(), Vec::new());
        let mut starts_block = true;
        for step in self.outcome.trace.iter().filter(|step| step.depth == 0) {
            let value = step.at.value;
            if let Some(block) = view.block_of(value).filter(|_| starts_block) {
                steps.extend(
                    (!path.is_empty()).then(|| format!("  >> Jump to {}", self.text.value(block))),
                );
                path.push(self.text.value(block));
                starts_block = false;
            }
            starts_block |= view.op(value).is_terminator();
            let born_here = step
                .result
                .as_ref()
                .and_then(Val::poison)
                .filter(|x| x.at == Some(step.at) && x.cause != Cause::Constant);
            let note = born_here
                .map(|birth| format!("  ; by {}", describe_cause(birth.cause)))
                .unwrap_or_default();
            match &step.result {
                Some(_) if view.op(value) == Op::Argument && born_here.is_none() => {}
                Some(result) if view.ty(value) != Type::VOID => {
                    steps.push(format!(
                        "{} = {}{note}",
                        self.text.typed_value(value),
                        self.show(result, view.ty(value))
                    ));
                }
                _ if view.op(value).has_callee() || view.memory_access(value).writes() => {
                    steps.push(self.text.inst(value))
                }
                _ => {}
            }
        }
        if steps.len() > MAX_STEPS {
            let skipped = MAX_STEPS / 2..steps.len() - MAX_STEPS / 2;
            steps.splice(skipped.clone(), [format!("  ... {} more steps", skipped.len())]);
        } else if self.outcome.trace.is_empty() && self.outcome.steps > 0 {
            steps.push(format!("  ... {} steps", self.outcome.steps));
        }
        Execution { steps, path, ending: self.ending() }
    }

    fn ending(&self) -> String {
        let last_event = self.outcome.events.last();
        let in_call = || last_event.map(|x| format!(" {}", self.place(x.at))).unwrap_or_default();
        match &self.outcome.ending {
            Ending::Returned(_) if self.view.result_type() == Type::VOID => "void".to_owned(),
            Ending::Returned(result) => {
                let show = |val| self.show(val, self.view.result_type());
                match self.outcome.second_result.as_ref().filter(|second| *second != result) {
                    Some(second) => {
                        format!("{} at one use and {} at another", show(result), show(second))
                    }
                    None => show(result),
                }
            }
            Ending::Undefined { why, at } => {
                format!("undefined behaviour, {why}, {}", self.place(*at))
            }
            Ending::Unwound => "an exception".to_owned(),
            Ending::Exited => format!("none, it exits{}", in_call()),
            Ending::Hangs => "none, it never ends".to_owned(),
            Ending::OutOfSteps | Ending::Unsupported { .. } => "not known".to_owned(),
        }
    }
}
