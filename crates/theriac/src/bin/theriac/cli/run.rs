//! `theriac run`: executes a function in the interpreter.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use theriac::program::{End, Program, RunOptions};

use super::{Failure, input, output};

/// Execute a function, and print its result or its undefined behaviour
#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 it ended, 1 undefined behaviour, 2 bad input, 3 it could not be \
    run to its end.\n\nExample:\n  theriac run --func gcd --trace gcd.ll 12 -18"
)]
pub struct Run {
    /// LLVM IR, or - for standard input
    file: PathBuf,
    /// One LLVM constant for each parameter, without its type: 7, poison, '<i8 1, i8 2>', @g.
    /// '&TYPE VALUE' is a pointer to a new object
    #[arg(allow_negative_numbers = true)]
    arguments: Vec<String>,
    /// The function to run [default: main, or the only one]
    #[arg(long, value_name = "NAME")]
    func: Option<String>,
    /// Print each instruction as it runs, with its value
    #[arg(long)]
    trace: bool,
    /// Try the choices that undef, freeze, NaNs and allocation leave, and print each different end
    #[arg(long, conflicts_with = "trace")]
    all: bool,
    /// Give up after this many steps [default: 100000000; 1000000 with --trace]
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// Give up once the run needs this much memory, as in 512M or 4G; a plain number is MiB
    #[arg(long, value_name = "SIZE", default_value = "2G", value_parser = super::arguments::bytes)]
    max_memory: usize,
    /// The factor of scalable vectors
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1024))]
    vscale: u32,
}

static IS_MID_LINE: AtomicBool = AtomicBool::new(false);

/// Standard output, which remembers whether a line is open.
struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        bytes.last().inspect(|&&last| IS_MID_LINE.store(last != b'\n', Relaxed));
        io::stdout().write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

fn give_up_for_memory() -> ! {
    let end_of_line = if IS_MID_LINE.load(Relaxed) { "\n" } else { "" };
    // The exit status says as much if this fails.
    let _ = writeln!(Stdout, "{end_of_line}gave up at the limit on memory (--max-memory)");
    std::process::exit(3)
}

impl Run {
    pub fn run(self) -> Result<u8, Failure> {
        let source = input::read(&self.file)?;
        let arguments: Vec<&str> = self.arguments.iter().map(String::as_str).collect();
        let program = Program::new(&source.name, source.bytes, self.func.as_deref(), &arguments)?;
        let mut options = RunOptions::default();
        (options.trace, options.max_steps, options.vscale) =
            (self.trace, self.max_steps, self.vscale);
        // This gives standard output its buffer while there is still room for one.
        output::to_stdout("")?;
        crate::allocator::set_limit(self.max_memory, give_up_for_memory);
        let run = if self.all { Program::run_all } else { Program::run };
        let end = run(&program, &options, &mut Stdout).and_then(|end| Stdout.flush().map(|()| end));
        Ok(match end.map_err(|error| output::failure("-".as_ref(), &error))? {
            End::Finished => 0,
            End::Undefined => 1,
            End::Unfinished => 3,
        })
    }
}
