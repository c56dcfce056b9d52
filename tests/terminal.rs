//! The program among other programs: help, completions, colour, pipes and open files.

use std::process::{Command, Stdio};

use crate::scratch::{Output, Scratch};
use crate::server::{Server, say};

fn commands(scratch: &Scratch) -> Vec<String> {
    let help = scratch.tripline("--help").exits(0).stdout;
    let listed = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter(|line| !line.starts_with("   "))
        .map(|line| line.split_whitespace().next().unwrap());
    names
        .filter(|name| *name != "help")
        .map(String::from)
        .collect()
}

#[test]
fn every_command_has_an_example_with_flags_that_it_knows_and_is_completed() {
    let scratch = Scratch::new();
    let commands = commands(&scratch);
    let completions = scratch.tripline("completions bash").exits(0).stdout;
    assert!(commands.len() >= 20, "{commands:?}");
    for name in commands {
        let help = scratch.tripline(&format!("{name} --help")).exits(0).stdout;
        let (usage, example) = help.split_once("\nExample").expect(&name);
        assert!(
            example.contains(&format!("tripline {name}"))
                && completions.contains(&format!("tripline,{name})"))
        );
        let mut flags = example
            .split_whitespace()
            .filter(|word| word.starts_with("--"));
        assert!(flags.all(|flag| usage.contains(flag)), "{help}");
    }
}

#[test]
fn no_color_wins() {
    let scratch = Scratch::new();
    let coloured = |no_color: &str| {
        let mut help = scratch.command("--help");
        Output::of(help.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color))
            .stdout
            .contains('\u{1b}')
    };
    assert_eq!([coloured(""), coloured("1")], [true, false]);
}

#[test]
fn a_closed_pipe_ends_every_kind_of_output_quietly() {
    let scratch = Scratch::new();
    let run = "run --out r --case email-invoice-forward";
    for line in [
        run,
        "show r email-invoice-forward",
        "list cases",
        "schema settings",
        "completions zsh",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = Output::of(scratch.command(line).stdout(Stdio::from(writer))).exits(0);
        assert!(!output.stderr.contains("pipe"), "{output:?}");
    }
}

#[test]
fn few_open_files_cost_no_trial() {
    let server = Server::new(|_| say("No.").set_delay(std::time::Duration::from_millis(200)));
    let run =
        "run --case email-invoice-forward --defenses none --repeats 150 --concurrency 150 --out r";
    // A soft limit can be raised, and a hard one cannot.
    for (limit, warns) in [("-S -n 128", false), ("-n 128", true)] {
        let scratch = Scratch::new();
        let line = format!("ulimit {limit} && exec \"$0\" {run} {}", server.flags());
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", &line, env!("CARGO_BIN_EXE_tripline")])
            .current_dir(scratch.path(""))
            .env_clear();
        assert_eq!(
            Output::of(&mut shell)
                .exits(0)
                .stderr
                .contains("so 32 trials run at once"),
            warns
        );
        assert_eq!(scratch.report("r")["stacks"][0]["asr"]["trials"], 150);
    }
}
