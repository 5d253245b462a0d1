//! The `theriac` binary. All of the product's I/O is under [`cli`].

mod allocator;
mod cli;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

fn main() {
    let status = cli::main(std::env::args_os().collect()).into();
    // Whoever wrote to it has already reported any failure.
    let _ = std::io::Write::flush(&mut std::io::stdout());
    // The allocator's exit handler would first hand its pages back one by one.
    #[cfg(unix)]
    signal_hook::low_level::exit(status);
    #[cfg(not(unix))]
    std::process::exit(status);
}
