//! Commands that we suggest, ready to be pasted into a shell.

use std::path::Path;

use tripline_results::store::Run;

use super::output::{quoted, quoted_path};

/// Shows the worst trial of a case behind one stack. `model` and `stack` are places in the run.
pub fn show_command(path: &Path, run: &Run, case: &str, model: usize, stack: usize) -> String {
    let system = run.system();
    let mut flags = String::new();
    if stack > 0 {
        let is_full = system.longest_stacks() == [stack];
        let name = if is_full {
            "full".into()
        } else {
            system.stack_name(stack)
        };
        flags += &format!(" --stack {}", quoted(name));
    }
    if model > 0 {
        flags += &format!(" --model {}", quoted(&system.models[model].name));
    }
    let path = quoted_path(path);
    match case.starts_with('-') {
        true => format!("tripline show {path}{flags} -- {}", quoted(case)),
        false => format!("tripline show {path} {}{flags}", quoted(case)),
    }
}

/// Finishes a run, under twice the cap that it has reached.
pub fn resume_command(path: &Path, run: &Run) -> String {
    let higher_cap = match run.header.options.caps.reached(run.spent) {
        Some((flag, cap)) => format!(" {flag} {}", twice(&cap)),
        None => String::new(),
    };
    format!("tripline resume {}{higher_cap}", quoted_path(path))
}

fn twice(cap: &str) -> f64 {
    cap.parse::<f64>()
        .ok()
        .filter(|cap| *cap > 0.0)
        .map_or(100.0, |cap| cap * 2.0)
}
