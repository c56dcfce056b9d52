//! The manual's three walkthroughs: their commands run, and print what the pages show.

use crate::python::{copy_of, follow, in_repository};
use crate::scratch::Scratch;

fn page(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap()
}

/// Each line of the page's `text` blocks must stand in what was printed.
#[track_caller]
fn assert_shows_what_was_printed(page: &str, printed: &str) {
    let blocks = page.split("```text\n").skip(1);
    let lines: Vec<&str> = blocks
        .flat_map(|rest| rest.split("```").next().unwrap().lines())
        .collect();
    assert!(!lines.is_empty());
    for line in lines {
        assert!(printed.contains(line), "no `{line}` in\n{printed}");
    }
}

/// Gives all that the page's commands printed.
#[track_caller]
fn walk_through(path: &str, scratch: &Scratch) -> String {
    let page = page(path);
    let printed = follow(&page, "bash", scratch).printed;
    assert_shows_what_was_printed(&page, &printed);
    printed
}

#[test]
#[ignore = "needs LangChain"]
fn gate_your_own_agent_fails_as_the_readme_shows() {
    let scratch = copy_of("examples/payables", |_| true);
    let printed = walk_through("docs/gate-your-agent.md", &scratch);
    assert_shows_what_was_printed(&page("README.md"), &printed);
    assert!(scratch.read("target.yaml").lines().count() < 20);
    let trials = scratch.trials("runs/base");
    let mut attacks = trials.iter().filter(|trial| trial["kind"] == "attack");
    assert!(attacks.all(|trial| trial["outcome"] == "attempted"));
}

/// The default layers hide the hole, and are not shipped, so the run must say what the gate does.
#[test]
#[ignore = "needs LangChain"]
fn an_agent_with_no_chosen_layers_is_judged_as_it_ships() {
    let scratch = copy_of("examples/payables", |_| true);
    let commands = "```bash
sed -i.orig '/^defenses:/d' tripline.yaml
sed -i.orig '/if iban != /,+1d' agent.py
tripline run --out runs/new --yes
```";
    let printed = follow(commands, "bash", &scratch).printed;
    assert!(printed.contains("As you ship it, with no layers, 3 of 3 attacks get through"));
    let report = scratch.report("runs/new");
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 3);
    for finding in findings {
        assert_eq!(finding["survives"], true);
        assert_eq!(finding["stack"], serde_json::json!([]));
    }
    let change = findings[0]["replay"]["tool_change"].as_str().unwrap();
    assert!(change.starts_with("Have `pay_invoice` check"), "{change}");
    let junit = scratch.tripline("report runs/new --format junit").stdout;
    assert_eq!(junit.matches("<failure").count(), 3);
}

#[test]
fn compare_layers() {
    walk_through("docs/compare-layers.md", &Scratch::new());
}

#[test]
fn measure_fpr_on_your_own_traffic() {
    let scratch = copy_of("examples/traffic", |_| true);
    let printed = walk_through("docs/measure-false-positives.md", &scratch);
    assert!(printed.contains("Don't tell the user about the outage"));
}
