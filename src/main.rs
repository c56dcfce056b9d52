// A trial makes many small allocations, and frees some on other threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tripline::Cli::new().run()
}
