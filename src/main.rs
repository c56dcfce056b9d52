// A trial makes many small allocations, and frees some on other threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // By default it keeps what is freed for a second, and the peaks of several steps add up.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    tripline::Cli::new().run()
}
