fn main() -> std::process::ExitCode {
    tripline::Cli::new().run()
}
