//! The `theriac` binary. All of the product's I/O is under [`cli`].

mod allocator;
mod cli;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

fn main() -> std::process::ExitCode {
    cli::main(std::env::args_os().collect()).into()
}
