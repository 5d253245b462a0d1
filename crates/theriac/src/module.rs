use crate::Error;
use std::{fmt, io};

/// A well-formed LLVM module. It displays as `opt -S` prints it.
#[derive(Clone)]
pub struct Module {
    pub(crate) ir: theriac_ir::Module,
    warnings: Vec<String>,
}

/// What [`Module::parse_with`] does other than take the module as it is.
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

    pub(crate) fn for_bitcode(&self) -> theriac_bitcode::Options {
        let ParseOptions { triple, data_layout, lenient: _ } = self.clone();
        theriac_bitcode::Options { triple, data_layout }
    }
}

impl Module {
    #[cfg(feature = "verify")]
    pub(crate) fn from_ir(ir: theriac_ir::Module) -> Module {
        Module { ir, warnings: Vec::new() }
    }

    /// Reads text or bitcode, which it tells apart by the first bytes, and checks that the module is
    /// well formed. `name` is for messages and the `ModuleID` line.
    ///
    /// ```
    /// let error = theriac::Module::parse("f.ll", "define void @f() {\n  ret i32 0\n}").unwrap_err();
    /// assert_eq!(error.position().map(|(line, _)| line), Some(2));
    /// ```
    pub fn parse(name: &str, input: impl AsRef<[u8]>) -> Result<Module, Error> {
        Module::parse_with(name, input, &ParseOptions::default())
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
        input: impl AsRef<[u8]>,
        options: &ParseOptions,
    ) -> Result<Module, Error> {
        let input = input.as_ref();
        if theriac_bitcode::is_bitcode(input) {
            let read = theriac_bitcode::read(name, input, &options.for_bitcode());
            let read = read.map_err(Error::in_file)?;
            return Ok(Module { ir: read.module, warnings: read.warnings });
        }
        match theriac_text::parse_with(name, input, &options.for_parser()) {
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

    /// Writes the module as LLVM 22's bitcode, so `out` needs no buffer. For the few modules that
    /// bitcode cannot express, such as one with a NUL byte in a string attribute, it writes nothing
    /// and gives an error of the kind `InvalidData`.
    ///
    /// ```
    /// let module = theriac::Module::parse("f.ll", "define void @f() {\n  ret void\n}")?;
    /// let mut bitcode = Vec::new();
    /// module.write_bitcode_to(&mut bitcode)?;
    /// assert_eq!(theriac::Module::parse("f.ll", bitcode)?.to_string(), module.to_string());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write_bitcode_to(&self, out: impl io::Write) -> io::Result<()> {
        theriac_bitcode::write(&self.ir, out)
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
