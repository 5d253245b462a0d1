use crate::Error;
use std::{fmt, io};

/// A well-formed LLVM module. It displays as `opt -S` prints it.
#[derive(Clone)]
pub struct Module {
    pub(crate) ir: theriac_ir::Module,
    warnings: Vec<String>,
}

/// What [`Module::parse_with`] does other than take the text as it is.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ParseOptions {
    /// As `-mtriple`: the normal form of this replaces the module's target triple.
    pub triple: Option<String>,
    /// As `-data-layout`: this replaces the module's data layout.
    pub data_layout: Option<String>,
    /// Whether to go on, with a warning, where metadata or a comdat is used but not defined, as in
    /// what Compiler Explorer shows.
    pub lenient: bool,
}

impl ParseOptions {
    pub(crate) fn for_parser(&self) -> theriac_text::Options {
        let ParseOptions { triple, data_layout, lenient } = self.clone();
        theriac_text::Options { triple, data_layout, lenient, ..Default::default() }
    }
}

impl Module {
    /// Reads textual IR and checks that it is well formed. `name` is for messages and the
    /// `ModuleID` line.
    ///
    /// ```
    /// let error = theriac::Module::parse("f.ll", "define void @f() {\n  ret i32 0\n}").unwrap_err();
    /// assert_eq!(error.position().map(|(line, _)| line), Some(2));
    /// ```
    pub fn parse(name: &str, text: impl AsRef<[u8]>) -> Result<Module, Error> {
        Module::parse_with(name, text, &ParseOptions::default())
    }

    /// As [`Module::parse`], with options.
    ///
    /// ```
    /// let mut options = theriac::ParseOptions::default();
    /// options.triple = Some("aarch64-linux-gnu".to_owned());
    /// let module = theriac::Module::parse_with("empty.ll", "", &options)?;
    /// assert!(module.to_string().contains("aarch64-unknown-linux-gnu"));
    /// # Ok::<(), theriac::Error>(())
    /// ```
    pub fn parse_with(
        name: &str,
        text: impl AsRef<[u8]>,
        options: &ParseOptions,
    ) -> Result<Module, Error> {
        match theriac_text::parse_with(name, text.as_ref(), &options.for_parser()) {
            Ok(reading) => Ok(Module {
                ir: reading.module,
                warnings: reading.warnings.iter().map(ToString::to_string).collect(),
            }),
            Err(error) => Err(Error::new(&error, Some((error.line, error.column)))),
        }
    }

    /// What was left out while reading, such as invalid debug info.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The names of the functions that have bodies, without the `@`.
    pub fn function_names(&self) -> impl Iterator<Item = String> {
        let name = |body: &theriac_ir::Function| &self.ir.context.global(body.id()).name;
        self.ir.functions.iter().map(move |body| String::from_utf8_lossy(name(body)).into_owned())
    }

    /// Prints the module in large pieces, without holding all of its text.
    pub fn write_to(&self, mut out: impl io::Write + Send) -> io::Result<()> {
        theriac_text::write(&self.ir, &mut out)
    }
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&theriac_text::to_string(&self.ir))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Module")
            .field("name", &self.ir.context.identifier)
            .finish_non_exhaustive()
    }
}
