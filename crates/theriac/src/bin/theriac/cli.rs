//! The command line: one module for each subcommand, and the I/O that they share.

mod arguments;
#[cfg(feature = "verify")]
mod blame;
mod cache;
#[cfg(unix)]
mod cc;
#[cfg(feature = "verify")]
mod checked_opt;
mod cost;
#[cfg(feature = "verify")]
mod export;
mod failure;
#[cfg(feature = "verify")]
mod generalize;
#[cfg(feature = "verify")]
mod in_order;
mod input;
mod interrupt;
mod llvm;
#[cfg(feature = "verify")]
mod mine;
mod opt;
mod output;
#[cfg(feature = "verify")]
mod prove;
#[cfg(feature = "verify")]
mod reduce;
mod run;
#[cfg(unix)]
mod signals;
mod threads;
#[cfg(feature = "verify")]
mod verify;

use clap::{CommandFactory, FromArgMatches, Parser};
use failure::Failure;
use std::ffi::OsString;

/// An LLVM IR optimizer that proves its own rewrites, and a checker for anyone else's.
#[derive(Parser)]
#[command(name = "theriac", version, propagate_version = true, args_override_self = true)]
#[command(after_help = "Example:\n  theriac opt -passes=sroa,instcombine -S in.ll -o out.ll")]
enum Command {
    Opt(Box<opt::Options>),
    /// Compile C as clang does, with Theriac's passes in place of LLVM's
    #[cfg(unix)]
    Cc(cc::Options),
    /// Compile C++ as clang++ does, with Theriac's passes in place of LLVM's
    #[cfg(unix)]
    #[command(name = "c++")]
    Cxx(cc::Options),

    #[cfg(feature = "verify")]
    Verify(verify::Options),
    /// Prove the built-in rules, or those in the given files
    #[cfg(feature = "verify")]
    Prove(prove::Prove),
    #[cfg(feature = "verify")]
    Generalize(generalize::Generalize),
    #[cfg(feature = "verify")]
    Export(export::Export),
    #[cfg(feature = "verify")]
    Mine(mine::Mine),

    Run(run::Run),
    #[cfg(feature = "verify")]
    Reduce(reduce::Reduce),
    #[cfg(feature = "verify")]
    Blame(blame::Blame),
    #[cfg(feature = "verify")]
    CheckedOpt(checked_opt::CheckedOpt),

    Cost(cost::Options),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  theriac completions bash > ~/.local/share/bash-completion/completions/theriac"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// The exit status, or why the command could not do its work.
    fn run(self) -> Result<u8, Failure> {
        match self {
            Command::Opt(options) => options.run(),
            #[cfg(unix)]
            Command::Cc(options) => options.run(cc::Language::C),
            #[cfg(unix)]
            Command::Cxx(options) => options.run(cc::Language::Cxx),

            #[cfg(feature = "verify")]
            Command::Verify(options) => options.run(),
            #[cfg(feature = "verify")]
            Command::Prove(command) => command.run(),
            #[cfg(feature = "verify")]
            Command::Generalize(command) => command.run(),
            #[cfg(feature = "verify")]
            Command::Export(command) => command.run(),
            #[cfg(feature = "verify")]
            Command::Mine(command) => command.run(),

            Command::Run(command) => command.run(),
            #[cfg(feature = "verify")]
            Command::Reduce(command) => command.run(),
            #[cfg(feature = "verify")]
            Command::Blame(command) => command.run(),
            #[cfg(feature = "verify")]
            Command::CheckedOpt(command) => command.run(),

            Command::Cost(options) => options.run(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Command::command(), "theriac", &mut script);
                output::to_stdout(&script).map(|()| 0)
            }
        }
    }
}

pub fn main(arguments: Vec<OsString>) -> u8 {
    let mut grammar = Command::command();
    let arguments = arguments::in_clap_style(&grammar, arguments);
    // opt and clang exit 1 on any error. The checkers keep 1 for "wrong", and use 2.
    let subcommand = arguments.get(1).and_then(|name| name.to_str());
    let failure_status = if matches!(subcommand, Some("opt" | "cc" | "c++")) { 1 } else { 2 };
    let command = grammar
        .try_get_matches_from_mut(arguments)
        .and_then(|matches| Command::from_arg_matches(&matches));
    match command.map(Command::run) {
        Ok(Ok(status)) => status,
        Ok(Err(failure)) => {
            failure.report();
            failure_status
        }
        Err(usage) => {
            let printed = usage.print().is_ok();
            if printed && !usage.use_stderr() { 0 } else { failure_status }
        }
    }
}
