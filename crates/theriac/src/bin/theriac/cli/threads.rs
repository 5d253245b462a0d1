//! `-j`: the size of the one thread pool.

use super::Failure;

/// Room for the deepest nesting of types and constants that the parser accepts.
const STACK_BYTES: usize = 64 << 20;

#[derive(Default, clap::Args)]
pub struct Threads {
    /// How many threads to use [default: all cores]
    #[arg(short = 'j', long = "jobs", value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl Threads {
    /// Sets up the global pool, with this thread as one of its workers. Where the work is small,
    /// starting others would take longer than doing it.
    pub fn start(&self, work_is_small: bool) -> Result<(), Failure> {
        let threads = self.jobs.map_or(usize::from(work_is_small), usize::from);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(STACK_BYTES)
            .use_current_thread();
        pool.build_global()
            .map_err(|error| Failure::new(format_args!("could not start threads: {error}")))
    }
}
