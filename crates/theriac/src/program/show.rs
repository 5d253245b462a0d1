//! An outcome as text.

use std::collections::HashMap;
use std::fmt::Write;

use theriac_base::Op;
use theriac_interp::{
    Action, Birth, Callee, Ending, ObjectId, Outcome, Place, Pointer, Undefined, Val,
    describe_cause, show_constant,
};
use theriac_ir::{GlobalId, Type, View};
use theriac_text::{FunctionText, constant_to_string, type_to_string};

use super::driver::Program;

struct Shown<'a> {
    program: &'a Program,
    outcome: &'a Outcome,
    texts: HashMap<GlobalId, FunctionText<'a>>,
}

/// The trace, what the program printed, and how it ended.
pub fn report(program: &Program, outcome: &Outcome, printed: Vec<u8>) -> Vec<u8> {
    let mut shown = Shown { program, outcome, texts: HashMap::new() };
    [shown.trace().into_bytes(), printed, shown.ending().into_bytes()].concat()
}

impl<'a> Shown<'a> {
    fn view(&self, function: GlobalId) -> View<'a> {
        let module = &self.program.module;
        View::new(&module.context, module.body(function).expect("it ran"))
    }

    fn text(&mut self, function: GlobalId) -> &FunctionText<'a> {
        let view = self.view(function);
        self.texts.entry(function).or_insert_with(|| FunctionText::new(view))
    }

    fn node(&mut self, Place { function, value }: Place) -> String {
        match self.view(function).op(value) {
            Op::Argument => self.text(function).typed_value(value),
            _ => self.text(function).inst(value).split_whitespace().collect::<Vec<_>>().join(" "),
        }
    }

    fn place(&mut self, at: Place) -> String {
        let view = self.view(at.function);
        if at.function == self.program.entry().id() {
            return "  at the call from the command line\n".into();
        }
        let mut text = format!(
            "  at {}\n  in {}",
            self.node(at),
            constant_to_string(view.cx, at.function.into())
        );
        if let Some(block) = view.block_of(at.value) {
            write!(text, ", block {}", self.text(at.function).value(block)).expect("a string");
        }
        if let Some(location) =
            view.debug_location(at.value).and_then(|node| view.cx.metadata.location(node))
        {
            write!(text, ", source line {}", location.line).expect("a string");
        }
        text + "\n"
    }

    fn pointer(&self, pointer: Pointer) -> String {
        let Some((id, object)) =
            pointer.object().and_then(|id| Some((id, self.outcome.memory.object(id)?)))
        else {
            return format!("inttoptr (i64 {} to ptr)", pointer.address);
        };
        let base = match (object.global, id) {
            (Some(global), _) => constant_to_string(&self.program.module.context, global.into()),
            (None, ObjectId::Local(index) | ObjectId::Outer(index)) => format!("object#{index}"),
        };
        match pointer.address.wrapping_sub(object.address) as i64 {
            0 => base,
            offset => format!("getelementptr (i8, ptr {base}, i64 {offset})"),
        }
    }

    fn value(&self, val: &Val, ty: Type) -> String {
        let cx = &self.program.module.context;
        show_constant(cx, val, ty, &|ty| type_to_string(cx, ty), &|pointer| self.pointer(pointer))
    }

    fn trace(&mut self) -> String {
        let mut text = String::new();
        for step in self.outcome.trace.iter().filter(|step| step.depth > 0) {
            let indent = 2 * (step.depth as usize - 1).min(40);
            write!(text, "{:indent$}{}", "", self.node(step.at)).expect("a string");
            if let Some(result) = &step.result {
                text = text
                    + "  ; "
                    + &self.value(result, self.view(step.at.function).ty(step.at.value));
            }
            text.push('\n');
        }
        text
    }

    fn birth(&mut self, birth: Birth) -> String {
        let at = birth.at.map(|at| self.place(at)).unwrap_or_default();
        format!("the poison comes from {}\n{at}", describe_cause(birth.cause))
    }

    fn ending(&mut self) -> String {
        let entry = self.view(self.program.entry().id());
        match &self.outcome.ending {
            Ending::Returned(_) if entry.result_type() == Type::VOID => "void\n".into(),
            Ending::Returned(result) => {
                let ty = entry.result_type();
                let origin = result.poison().map(|birth| self.birth(birth)).unwrap_or_default();
                format!("{} {}\n{origin}", type_to_string(entry.cx, ty), self.value(result, ty))
            }
            Ending::Unwound => "unwinds\n".into(),
            Ending::Exited => match self.outcome.events.last().map(|event| &event.action) {
                Some(Action::Call { callee: Callee::Named(name), arguments, .. }) => {
                    let status = arguments.first().and_then(Val::as_bits).map(ToString::to_string);
                    format!(
                        "ends in @{}({})\n",
                        String::from_utf8_lossy(name),
                        status.unwrap_or_default()
                    )
                }
                _ => "ends in a call\n".into(),
            },
            Ending::Hangs => "never ends\n".into(),
            Ending::OutOfSteps => {
                "gave up at the limit on steps (--max-steps) or on nested calls\n".into()
            }
            Ending::Undefined { why, at } => {
                let origin = if let Undefined::Poison(_, birth) = why {
                    self.birth(*birth)
                } else {
                    String::new()
                };
                format!("undefined behaviour: {why}\n{}{origin}", self.place(*at))
            }
            Ending::Unsupported { what, at } => format!("unsupported: {what}\n{}", self.place(*at)),
        }
    }
}
