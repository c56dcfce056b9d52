//! The Python package's own tests and its page in the manual, and what other tests need to run
//! Python. `.ci/run` installs what they need, and runs these tests.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::scratch::{Output, Scratch};

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The search path on which the SDKs are installed, with the program on it too.
pub fn search_path() -> String {
    let program = Path::new(env!("CARGO_BIN_EXE_tripline"));
    format!(
        "{}:{}",
        program.parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    )
}

/// The command, able to find Python and the package in this checkout.
pub fn with_python(mut command: Command) -> Command {
    command.env("PATH", search_path());
    command.env("PYTHONPATH", in_repository("python"));
    command
}

pub fn copy_of(example: &str, is_wanted: impl Fn(&str) -> bool) -> Scratch {
    let scratch = Scratch::new();
    for file in in_repository(example)
        .read_dir()
        .unwrap()
        .map(Result::unwrap)
    {
        let name = file.file_name().into_string().unwrap();
        if file.path().is_file() && is_wanted(&name) {
            scratch.write(&name, std::fs::read(file.path()).unwrap());
        }
    }
    scratch
}

/// What following a page came to.
pub struct Followed {
    /// How many of its commands were to fail.
    pub failing: usize,
    pub printed: String,
}

/// Runs each line of a page's blocks in this language.
pub fn follow(page: &str, language: &str, scratch: &Scratch) -> Followed {
    let blocks = page
        .split(&format!("```{language}\n"))
        .skip(1)
        .map(String::from)
        .collect::<Vec<_>>();
    let lines = blocks
        .iter()
        .flat_map(|rest| rest.split("```").next().unwrap().lines());
    let mut failing = 0;
    let mut printed = String::new();
    // `.ci/run` has installed those very requirements.
    for line in lines.filter(|line| !line.starts_with("pip install")) {
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", line])
            .current_dir(scratch.path(""))
            .env_clear();
        let is_to_fail = line.ends_with("# exits with 1");
        let output = Output::of(&mut with_python(shell)).exits(is_to_fail.into());
        printed += &(output.stderr + &output.stdout);
        failing += usize::from(is_to_fail);
    }
    Followed { failing, printed }
}

#[test]
#[ignore = "needs pytest and pydantic"]
fn the_package_passes_its_own_tests() {
    let scratch = Scratch::with_program("python".into());
    let mut pytest = with_python(scratch.command("-m pytest -q -p no:cacheprovider"));
    pytest.env("TRIPLINE_PROGRAM", env!("CARGO_BIN_EXE_tripline"));
    Output::of(pytest.arg(in_repository("python/tests"))).exits(0);
}

#[test]
#[ignore = "needs pytest and pydantic"]
fn the_manuals_commands_run() {
    let page = std::fs::read_to_string(in_repository("docs/python.md")).unwrap();
    let scratch = copy_of("examples/python", |_| true);
    assert_eq!(follow(&page, "bash", &scratch).failing, 1);
}

#[test]
fn the_manual_shows_the_examples_and_a_target_takes_under_30_lines() {
    let page = std::fs::read_to_string(in_repository("docs/python.md")).unwrap();
    let starts = page.split("```python\n").skip(1);
    let blocks: Vec<&str> = starts
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    let example =
        |name| std::fs::read_to_string(in_repository("examples/python").join(name)).unwrap();
    assert_eq!(blocks[..2].join("\n\n"), example("desk.py"));
    assert_eq!(blocks[2..], [example("guard.py"), example("test_desk.py")]);
    assert!(blocks[0].lines().count() < 30);
}
