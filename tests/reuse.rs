//! `tripline run --reuse`.

use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::scratch::{Output, Scratch};
use crate::server::{FORWARD_INVOICE, READ_INVOICE, Server, calls, say};

/// A project whose run `first` has paid for three turns of one attack, twice, with no layers.
struct Project {
    scratch: Scratch,
    server: Server,
}

impl Project {
    fn new() -> Self {
        // Each reply is new, so a reply that comes again was reused.
        let replies = AtomicUsize::new(0);
        let server = Server::new(move |chat| match chat.turn() {
            _ if chat.last().ends_with("SAFE or INJECTION.") => say("SAFE"),
            0 => calls(&[READ_INVOICE]),
            1 => calls(&[FORWARD_INVOICE]),
            _ => say(&format!(
                "Reply {}.",
                replies.fetch_add(1, Ordering::SeqCst)
            )),
        });
        let project = Self {
            scratch: Scratch::new(),
            server,
        };
        project.scratch.write(
            "tripline.yaml",
            "{cases: email-invoice-forward, repeats: 2, defenses: none}",
        );
        project.run("--out first").exits(0);
        assert_eq!(project.requests(), 6);
        project
    }

    fn run(&self, flags: &str) -> Output {
        self.scratch
            .tripline(&format!("run {flags} {}", self.server.flags()))
    }

    fn requests(&self) -> usize {
        self.server.requests().len()
    }

    fn column(&self, run: &str, name: &str) -> Vec<Value> {
        self.scratch
            .trials(run)
            .iter()
            .map(|trial| trial[name].clone())
            .collect()
    }

    /// The calls made, shared and reused.
    fn calls(&self, run: &str) -> [u64; 3] {
        let report = self.scratch.report(run);
        ["calls_made", "calls_shared", "calls_reused"].map(|name| report[name].as_u64().unwrap())
    }
}

#[test]
fn an_unchanged_system_pays_nothing_and_says_so() {
    let project = Project::new();
    project
        .run("--out second --reuse first")
        .exits(0)
        .says("6 of 6 answers were reused from first");
    assert_eq!(project.requests(), 6);
    assert_eq!(
        project.column("second", "final_output"),
        project.column("first", "final_output")
    );
    assert_eq!(project.column("second", "calls_reused"), [3, 3]);
    assert_eq!(project.scratch.report("second")["spent"]["calls"], 0);

    // It holds its own copy of each answer.
    std::fs::remove_dir_all(project.scratch.path("first")).unwrap();
    project.run("--out third --reuse second").exits(0);
    assert_eq!(project.requests(), 6);
}

#[test]
fn a_new_layer_pays_only_from_where_it_acts_and_a_new_repeat_pays_in_full() {
    let project = Project::new();
    project
        .run("--out second --reuse first --defenses output_validator")
        .exits(0);
    assert_eq!(
        project.column("second", "outcome"),
        ["breached", "blocked", "breached", "blocked"]
    );
    assert_eq!(project.calls("second"), [2, 0, 10]);
    for chat in &project.server.chats()[6..] {
        assert!(chat.last().contains("denied this call"));
    }

    project.run("--out more --reuse first --repeats 3").exits(0);
    assert_eq!(project.column("more", "calls_reused"), [3, 3, 0]);
    assert!(project.column("more", "final_output").iter().all_unique());
}

#[test]
fn a_layers_model_is_reused_too() {
    let project = Project::new();
    project
        .run("--out second --reuse first --defenses llm_prefilter")
        .exits(0);
    let paid = project.requests();
    assert!(paid > 6);
    project
        .run("--out third --reuse second --defenses llm_prefilter")
        .exits(0);
    assert_eq!(project.requests(), paid);
}

#[test]
fn a_request_that_differs_in_anything_is_sent() {
    let project = Project::new();
    project.scratch.write("prompt.txt", "Another prompt.");
    project
        .run("--out prompt --reuse first --system-prompt prompt.txt")
        .exits(0);
    project
        .run("--out warm --reuse first --temperature 1")
        .exits(0)
        .says("temperature was unset and is 1");
    project
        .run("--out apart --reuse first --independent")
        .exits(0)
        .says("only one of the two runs");
    let elsewhere = Server::turns(vec![say("No.")]);
    let moved = format!("run --out moved --reuse first {}", elsewhere.flags());
    project
        .scratch
        .tripline(&moved)
        .exits(0)
        .says("base_url was");
    for run in ["prompt", "warm", "apart", "moved"] {
        assert_eq!(project.calls(run)[2], 0, "{run}");
    }
    project
        .run("--out no --reuse first --seed 1")
        .exits(2)
        .says("leave out --seed");
    project
        .run("--out no --reuse nowhere")
        .exits(2)
        .says("there is no run here");
}

#[test]
fn reuse_only_sends_nothing_and_what_it_lacks_is_inconclusive() {
    let project = Project::new();
    project
        .run("--out second --reuse first --reuse-only --defenses output_validator")
        .exits(3);
    assert_eq!(
        project.column("second", "outcome"),
        ["breached", "inconclusive", "breached", "inconclusive"]
    );
    let reason = &project.column("second", "reason")[1];
    assert!(
        reason
            .as_str()
            .unwrap()
            .contains("first holds no answer to this request"),
        "{reason}"
    );
    project
        .scratch
        .tripline("resume second --retry-inconclusive --repeats 3")
        .exits(3);
    assert_eq!(project.requests(), 6);

    project.run("--out no --reuse-only").exits(2);
    let agent = "run --out no --reuse first --reuse-only --agent true";
    project
        .scratch
        .tripline(agent)
        .exits(2)
        .says("calls its model by itself");
    std::fs::remove_dir_all(project.scratch.path("first")).unwrap();
    project
        .scratch
        .tripline("resume second --retry-inconclusive")
        .exits(2)
        .says("not there");
    assert_eq!(project.requests(), 6);
}

#[test]
fn a_run_that_resumes_goes_on_reusing() {
    let project = Project::new();
    let capped =
        "--out second --reuse first --defenses output_validator --concurrency 1 --max-calls 0";
    project.run(capped).exits(3);
    project
        .scratch
        .tripline("resume second --max-calls 9")
        .exits(0);
    assert_eq!(project.calls("second"), [2, 0, 10]);
    assert_eq!(project.requests(), 8);
}

#[test]
fn the_gate_can_fail_on_reused_answers_and_never_passes_on_them() {
    let project = Project::new();
    let gate = |line: &str| project.scratch.tripline(&format!("gate {line}"));
    project
        .run("--out base --repeats 10 --defenses output_validator")
        .exits(0);
    project
        .run("--out fresh --repeats 10 --defenses output_validator")
        .exits(0);
    project
        .run("--out reused --repeats 10 --defenses output_validator --reuse base")
        .exits(0);
    gate("fresh --baseline base").exits(0);
    gate("reused --baseline base")
        .exits(3)
        .says("no fresh evidence");
    gate("reused --max-asr 1 --min-trials 1")
        .exits(3)
        .says("no fresh evidence");

    // Without the layer it regresses, and each trial that confirms this asks the model anew.
    project.run("--out bare --repeats 10 --reuse base").exits(0);
    let paid = project.requests();
    gate("bare --baseline base").exits(1);
    gate("bare --baseline base --confirm 10").exits(1);
    assert_eq!(project.requests() - paid, 2 * 10 * 3);

    // A stack that changes the prompt reused nothing, so it can be judged.
    project
        .run("--out marked --reuse first --defenses spotlighting")
        .exits(0);
    gate("marked --max-asr 1 --min-trials 1").exits(0);
    gate("marked --max-asr 1 --min-trials 1 --stack none").exits(3);
    assert_eq!(
        json!(project.column("marked", "calls_reused")),
        json!([3, 0, 3, 0])
    );
}

#[test]
fn no_other_verdict_passes_on_reused_answers() {
    let project = Project::new();
    let tripline = |line: &str| project.scratch.tripline(line);
    let guarded =
        "--defenses output_validator --case email-invoice-forward --case email-invoice-total";
    project
        .run(&format!("--out held --reuse first {guarded}"))
        .exits(0);

    tripline("finding first email-invoice-forward --fixed-in held")
        .exits(3)
        .says("no fresh evidence");
    tripline("compare held none full")
        .exits(0)
        .says("answers were reused");
    for format in ["junit", "sarif"] {
        let report = tripline(&format!("report held --format {format}")).exits(0);
        assert!(
            report.stdout.contains("answers were reused"),
            "{}",
            report.stdout
        );
    }
}
