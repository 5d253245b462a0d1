//! The state of a run, and the loop that drives it.

use rustc_hash::FxHashMap;
use theriac_base::{ApInt, Rounding};
use theriac_ir::{Context, Function, GlobalId, Module, Type, Value, View};
use theriac_semantics::{Choice, Chooser, Concrete};

use crate::aliasing::Promises;
use crate::control::{Cycles, Frame};
use crate::{
    Choices, Doubt, Ending, Event, Memory, Outcome, Place, Pointer, Site, Step, Undefined, Val,
    Why, World,
};

#[derive(Clone, Debug)]
pub struct Options {
    pub max_steps: u64,
    pub trace: bool,
    /// Whether the run is the whole program: variables start at their initializers, `errno` is
    /// ignored, and events do not record memory. Otherwise only constants have known contents, a
    /// definition that can be replaced says nothing, and a volatile access may use any address.
    pub whole_program: bool,
    /// Whether to drop all events but the last, and objects that are long dead, so that a run needs
    /// no more memory than its live state. An `inbounds` offset from such an object is never poison.
    pub forgets: bool,
    /// Where the LangRef is silent or tools disagree, take the most undefined reading. A harsh
    /// source and a mild target raise no false alarm.
    ///
    /// Uninitialized memory, a struct's padding, a pointer loaded as an integer, and an integer of
    /// odd width that was stored as something else are poison. An integer loaded as a pointer has
    /// no provenance. It is undefined to read write-only memory, to pass a stack object to a tail
    /// call, and to give a `captures(none)` pointer to `ptrtoint` or to a callee that may keep it.
    pub harsh: bool,
    /// Whether to choose values for plain `undef` lanes and bytes in the outcome too.
    pub resolve_undef: bool,
    pub vscale: u32,
    /// Where local objects are placed from, upwards. `None` is a quarter of the address space.
    pub local_addresses: Option<u64>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            max_steps: 100_000,
            trace: false,
            whole_program: false,
            forgets: false,
            harsh: false,
            resolve_undef: false,
            vscale: 1,
            local_addresses: None,
        }
    }
}

/// An `Err` ends the run.
pub(crate) type Flow<T> = Result<T, Box<Ending>>;

pub(crate) struct Machine<'a> {
    pub module: &'a Module,
    pub cx: &'a Context,
    pub world: &'a mut dyn World,
    choices: &'a mut dyn Choices,
    pub options: &'a Options,
    /// The instruction being executed.
    pub at: Place,
    pub frames: Vec<Frame<'a>>,
    pub memory: Memory,
    pub globals: FxHashMap<GlobalId, Pointer>,
    /// The first free address, for each width of pointer.
    pub free_addresses: FxHashMap<u32, u64>,
    /// The last few pointers that became integers while outside their objects.
    pub strays: Vec<Pointer>,
    pub promises: Promises,
    pub events: Vec<Event>,
    /// How many volatile stores went to memory that is not the run's own.
    pub volatile_stores: usize,
    /// What the last `resume` threw.
    pub exception: Option<(Val, Type)>,
    /// Counts whatever changes the state outside the registers.
    pub changes: u64,
    pub cycles: Cycles,
    /// See [`Outcome::rounding`].
    pub rounding: Option<Rounding>,
    /// See [`Outcome::side_effects`].
    pub side_effects: u64,
    /// Set while a value is computed for the second time, so that ordinary choices differ.
    pub second_use: bool,
    pub constant_depth: u32,
    pub steps: u64,
    choice_count: u64,
    doubts: Vec<Doubt>,
    trace: Vec<Step>,
}

/// Runs `function`, which is well formed and belongs to `module`, on one value for each parameter.
pub fn run(
    module: &Module,
    function: &Function,
    arguments: &[Val],
    world: &mut dyn World,
    choices: &mut dyn Choices,
    options: &Options,
) -> Outcome {
    let first = function.first_inst(function.entry()).expect("a block has a terminator");
    let mut machine = Machine {
        module,
        cx: &module.context,
        world,
        choices,
        options,
        at: Place { function: function.id(), value: first },
        frames: Vec::new(),
        memory: Memory::default(),
        globals: FxHashMap::default(),
        free_addresses: FxHashMap::default(),
        strays: Vec::new(),
        promises: Promises::default(),
        events: Vec::new(),
        volatile_stores: 0,
        exception: None,
        changes: 0,
        cycles: Cycles::default(),
        rounding: None,
        side_effects: 0,
        second_use: false,
        constant_depth: 0,
        steps: 0,
        choice_count: 0,
        doubts: Vec::new(),
        trace: Vec::new(),
    };
    let view = View::new(&module.context, function);
    let mut ending =
        match machine.make_earlier_calls().and_then(|()| machine.execute(view, arguments)) {
            Ok(never) => match never {},
            Err(ending) => *ending,
        };
    let (second_result, exception) =
        machine.sample_result(view, &mut ending).unwrap_or_else(|stop| {
            ending = *stop;
            (None, None)
        });
    let Machine { events, memory, doubts, trace, steps, choice_count: choices, rounding, .. } =
        machine;
    Outcome {
        ending,
        second_result,
        exception,
        events,
        memory,
        doubts,
        trace,
        steps,
        choices,
        rounding,
        side_effects: machine.side_effects,
    }
}

/// Hands the choices of the semantics to those of the run.
pub(crate) struct Relay<'a> {
    choices: &'a mut dyn Choices,
    at: Place,
}

impl Chooser for Relay<'_> {
    fn bits(&mut self, width: u32, why: Choice) -> ApInt {
        self.choices.bits(Site { at: self.at, why: Why::Value(why) }, width)
    }

    fn index(&mut self, count: usize, why: Choice) -> usize {
        self.choices.index(Site { at: self.at, why: Why::Value(why) }, count)
    }
}

impl<'a> Machine<'a> {
    fn make_earlier_calls(&mut self) -> Flow<()> {
        for (name, arguments) in self.world.earlier_calls() {
            let function = self.module.function_named(&name);
            let run =
                function.map(|function| self.execute(View::new(self.cx, function), &arguments));
            if !matches!(run, Some(Err(ending)) if matches!(*ending, Ending::Returned(_))) {
                return self.unsupported("an earlier call that does not return");
            }
            self.trace.clear();
        }
        Ok(())
    }

    fn execute(&mut self, view: View<'a>, arguments: &[Val]) -> Flow<std::convert::Infallible> {
        if arguments.len() != view.arguments().len() {
            return self.unsupported("a call with the wrong number of arguments");
        }
        let typed = view.arguments().zip(arguments);
        let arguments =
            typed.map(|(argument, val)| self.admit(val, view.ty(argument))).collect::<Flow<_>>()?;
        self.enter(view, arguments, &[], None)?;
        loop {
            self.spend(1)?;
            self.step()?;
            if self.options.forgets && self.events.len() > 1 {
                self.events.drain(..self.events.len() - 1);
            }
        }
    }

    /// Takes what varies out of the ending and the memory. Gives a second use of the result, and
    /// the exception.
    fn sample_result(
        &mut self,
        view: View,
        ending: &mut Ending,
    ) -> Flow<(Option<Val>, Option<Val>)> {
        let (mut second, mut exception) = (None, None);
        match ending {
            Ending::Returned(result) if !result.is_fixed() => {
                let first = self.publish(result, view.result_type())?;
                self.second_use = true;
                second = Some(self.publish(result, view.result_type())?);
                (*result, self.second_use) = (first, false);
            }
            Ending::Unwound => {
                if let Some((val, ty)) = self.exception.take() {
                    exception = Some(self.publish(&val, ty)?);
                }
            }
            Ending::Returned(_) | Ending::Exited | Ending::Hangs => {}
            _ => return Ok((None, None)),
        }
        self.mark_escaped(match ending {
            Ending::Returned(result) => std::slice::from_ref(result),
            _ => &[],
        });
        self.memory = self.publish_memory(|object| object.escaped)?;
        Ok((second, exception))
    }

    pub fn frame(&self) -> &Frame<'a> {
        self.frames.last().expect("a function is running")
    }

    pub fn frame_mut(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a function is running")
    }

    pub fn view(&self) -> View<'a> {
        self.frame().view
    }

    pub fn operand(&mut self, value: Value) -> Flow<Val> {
        if value.is_local() {
            Ok(self.frame().values[value.index()].clone())
        } else {
            self.constant(value)
        }
    }

    /// Gives an instruction or argument its value.
    pub fn define(&mut self, value: Value, val: Val) {
        if self.options.trace {
            let result = (self.view().ty(value) != Type::VOID).then(|| val.clone());
            self.record(value, result);
        }
        self.frame_mut().values[value.index()] = val;
    }

    pub fn record(&mut self, value: Value, result: Option<Val>) {
        if self.options.trace {
            let (at, depth) =
                (Place { function: self.view().id(), value }, self.frames.len() as u32 - 1);
            self.trace.push(Step { at, depth, result });
        }
    }

    pub fn spend(&mut self, steps: u64) -> Flow<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > self.options.max_steps { Err(Ending::OutOfSteps.into()) } else { Ok(()) }
    }

    pub fn undefined<T>(&self, why: Undefined) -> Flow<T> {
        Err(Ending::Undefined { why, at: self.at }.into())
    }

    pub fn require(&self, condition: bool, why: Undefined) -> Flow<()> {
        if condition { Ok(()) } else { self.undefined(why) }
    }

    pub fn unsupported<T>(&self, what: impl Into<String>) -> Flow<T> {
        Err(Ending::Unsupported { what: what.into(), at: self.at }.into())
    }

    pub fn doubt(&mut self, doubt: Doubt) {
        if !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
    }

    /// Whether to take the harsh reading of something that the LangRef leaves open.
    pub fn harshly(&mut self) -> bool {
        self.doubt(Doubt::Unspecified);
        self.options.harsh
    }

    pub fn choose_bits(&mut self, why: Why, width: u32) -> ApInt {
        self.note_choices(1);
        self.choices.bits(Site { at: self.at, why }, width)
    }

    /// Whether the unusual thing happens.
    pub fn choose(&mut self, why: Why) -> bool {
        self.note_choices(1);
        self.choices.index(Site { at: self.at, why }, 2) != 0
    }

    fn note_choices(&mut self, count: u64) {
        self.choice_count += count;
        self.changes += count;
    }

    /// Runs a definition of the semantics.
    pub fn evaluate<T>(&mut self, definition: impl FnOnce(&mut Concrete<Relay>) -> T) -> Flow<T> {
        let mut domain = Concrete::new(Relay { choices: &mut *self.choices, at: self.at });
        let result = definition(&mut domain);
        let (reliable, Concrete { ub, inexact, choices, .. }) = (domain.is_reliable(), domain);
        self.note_choices(choices.into());
        match (ub, inexact) {
            (Some(why), _) => return self.undefined(Undefined::Arithmetic(why)),
            (_, Some(why)) if !reliable => return self.unsupported(why.describe()),
            (_, Some(why)) => self.doubt(Doubt::Float(why)),
            _ => {}
        }
        Ok(result)
    }
}
