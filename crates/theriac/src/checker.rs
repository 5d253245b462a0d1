use crate::{Error, Module};
use std::time::Duration;
use theriac_verify::Side;

/// Checks whether one function refines another: whether all that the target can do is something
/// that the source allows.
///
/// ```
/// use theriac::{Checker, Module, Verdict};
///
/// let pair = Module::parse("halve.ll", "
///     define i8 @src(i8 %x) {
///       %r = sdiv i8 %x, 2
///       ret i8 %r
///     }
///     define i8 @tgt(i8 %x) {
///       %r = ashr i8 %x, 1
///       ret i8 %r
///     }")?;
/// let outcome = Checker::new().check((&pair, "src"), (&pair, "tgt"))?;
/// assert_eq!(outcome.verdict, Verdict::Wrong);
/// assert!(outcome.arguments[0].starts_with("i8 -"));
/// # Ok::<(), theriac::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Checker {
    options: theriac_verify::Options,
}

/// The answer for one pair of functions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Verdict {
    /// Proven for all inputs.
    Correct,
    /// Proven only for the executions that stay within a loop bound.
    Bounded,
    /// Refuted by a counterexample, which was replayed in the interpreter.
    Wrong,
    /// Neither proven nor refuted within the limits.
    Unknown,
    /// A function uses something that the checker does not model.
    Unsupported,
}

/// A [`Verdict`] with its grounds. The texts are for people, and their wording may change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The answer.
    pub verdict: Verdict,
    /// The kind of mismatch, the loop bound, the limit that was reached, or what is unsupported.
    pub reason: String,
    /// For [`Verdict::Wrong`]: the counterexample's arguments, each like `i8 -1`.
    pub arguments: Vec<String>,
    /// For [`Verdict::Wrong`]: how the two functions differ on them.
    pub difference: Option<String>,
    /// Such as that the source is always undefined, so that any target refines it.
    pub warnings: Vec<String>,
}

fn side<'a>((module, name): (&'a Module, &str)) -> Result<Side<'a>, Error> {
    let absent = || {
        Error::new(format_args!("'{}' does not define @{name}", module.ir.context.identifier), None)
    };
    Ok(Side {
        module: &module.ir,
        function: module.ir.function_named(name.as_bytes()).ok_or_else(absent)?,
    })
}

impl Checker {
    /// With the defaults of `theriac verify`: 20 seconds and 2 GiB for a pair, and loops unrolled
    /// ever deeper for about a second.
    pub fn new() -> Checker {
        Checker::default()
    }

    /// Answers [`Verdict::Unknown`] after this long.
    pub fn timeout(mut self, limit: Duration) -> Checker {
        (self.options.timeout, self.options.query_timeout) = (limit, limit);
        self
    }

    /// Answers [`Verdict::Unknown`] rather than use more memory than this.
    pub fn max_memory(mut self, bytes: usize) -> Checker {
        self.options.max_memory = bytes;
        self
    }

    /// Lets each loop go round again exactly this often.
    pub fn unroll(mut self, times: u32) -> Checker {
        self.options.unroll = [Some(times); 2];
        self
    }

    /// Each side is a module and the name of a function in it, without the `@`. It is an error if
    /// one is not defined, or if their signatures differ.
    pub fn check(
        &self,
        source: (&Module, &str),
        target: (&Module, &str),
    ) -> Result<Outcome, Error> {
        let (source, target) = (side(source)?, side(target)?);
        if !theriac_verify::same_signatures(source, target) {
            return Err(Error::new("the source and the target have different signatures", None));
        }
        let report = theriac_verify::verify(source, target, &self.options);
        let verdict = match report.verdict {
            theriac_verify::Verdict::Correct => Verdict::Correct,
            theriac_verify::Verdict::Bounded => Verdict::Bounded,
            theriac_verify::Verdict::Wrong => Verdict::Wrong,
            theriac_verify::Verdict::Unknown => Verdict::Unknown,
            theriac_verify::Verdict::Unsupported => Verdict::Unsupported,
        };
        let view = source.view();
        let type_name = |ty| theriac_text::type_to_string(view.cx, ty);
        let address =
            |pointer: theriac_interp::Pointer| format!("inttoptr (i64 {} to ptr)", pointer.address);
        let show = |(argument, value)| {
            let ty = view.ty(argument);
            format!(
                "{} {}",
                type_name(ty),
                theriac_interp::show_constant(view.cx, value, ty, &type_name, &address)
            )
        };
        let values = report.counterexample.iter().flat_map(|found| &found.arguments);
        let arguments = view.arguments().zip(values).map(show).collect();
        let difference = report.counterexample.map(|found| found.difference);
        Ok(Outcome {
            verdict,
            reason: report.reason,
            arguments,
            difference,
            warnings: report.warnings,
        })
    }
}
