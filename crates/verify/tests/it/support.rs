use std::time::Duration;

use theriac_ir::Module;
use theriac_verify::{Options, Report, Side, verify};

pub fn parse(text: &str) -> Module {
    theriac_text::parse("pair.ll", text.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

pub fn side<'a>(module: &'a Module, name: &str) -> Side<'a> {
    let function = module.function_named(name.as_bytes()).unwrap_or_else(|| panic!("no @{name}"));
    Side { module, function }
}

/// Options under which no verdict depends on the speed of the machine.
pub fn patient() -> Options {
    let time = Duration::from_secs(300);
    Options { timeout: time, query_timeout: time, unroll: [Some(4); 2], ..Options::default() }
}

/// Checks `@f` of one module against that of another.
pub fn check_modules(source: &str, target: &str, options: &Options) -> Report {
    let (source, target) = (parse(source), parse(target));
    verify(side(&source, "f"), side(&target, "f"), options)
}
