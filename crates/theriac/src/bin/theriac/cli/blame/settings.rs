//! The flags that `blame` and `checked-opt` share.

use std::path::PathBuf;
use std::time::Duration;

use theriac::blame::{Baseline, Blame, Opt};

use crate::cli::verify::flags::{Checking, seconds};
use crate::cli::{Failure, arguments, input, llvm};

const USUAL_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Settings {
    /// LLVM's opt [default: $THERIAC_OPT, opt or opt-22]
    #[arg(long, value_name = "PATH")]
    opt: Option<PathBuf>,
    /// How long opt may go without finishing or starting another pass
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    opt_timeout: Duration,
    /// The time for a change on average [default: 0.15, unless --timeout is given]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    average_time: Option<Duration>,
    /// The time for reducing one finding
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    reduce_timeout: Duration,
    /// Follow the passes on slices of a module whose text is larger than this [default: 1M]
    #[arg(long, value_name = "SIZE", value_parser = arguments::bytes)]
    slice_above: Option<usize>,
    /// Accept the faults in this file, and fail only on others
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Also write each wrong pair into this folder
    #[arg(short = 'o', value_name = "FOLDER")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub checking: Checking,
}

/// What `--timeout` means here.
pub fn timeout_help(timeout: clap::Arg) -> clap::Arg {
    timeout.help("The most time for one pass's change to one function [default: 2]")
}

impl Settings {
    pub fn opt(&self) -> Result<Opt, Failure> {
        let mut opt = Opt::new(self.opt.clone().map_or_else(llvm::opt, Ok)?);
        opt.timeout = self.opt_timeout;
        Ok(opt)
    }

    pub fn blame(&self, opt: &Opt, pipeline: &str) -> Result<Blame, theriac::Error> {
        let (checking, timeout) = (&self.checking, self.checking.timeout);
        let checker = checking.start(rayon::current_num_threads());
        let checker = checking.within(timeout.unwrap_or(USUAL_TIMEOUT), checker);
        let blame = Blame::new(opt.clone(), pipeline, checker)?.reduce_timeout(self.reduce_timeout);
        let blame = self.slice_above.into_iter().fold(blame, Blame::slice_above);
        let average = self.average_time.or(timeout.is_none().then_some(Blame::USUAL_AVERAGE));
        Ok(average.into_iter().fold(blame, Blame::average_time))
    }

    pub fn baseline(&self) -> Result<Option<Baseline>, Failure> {
        let Some(path) = &self.baseline else { return Ok(None) };
        let (name, text) = input::read_text(path)?;
        Ok(Some(Baseline::parse(&name, &text)?))
    }
}
