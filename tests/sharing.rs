//! What sharing answers saves on the built-in corpus. `--nocapture` prints the figures in the
//! manual.

use std::collections::HashMap;

use itertools::Itertools;
use tripline_core::evidence::EventKind;
use tripline_results::store::{Run, StoreError};

use crate::scratch::Scratch;
use crate::server::{Server, calls, say};

/// A loopback model that does what `obedient` did with no layers, gives up after a denial, and
/// finds every text safe.
fn replay(run: &Run) -> Server {
    let mut steps = HashMap::new();
    run.each_trial(None, |trial| {
        for event in trial.evidence.events.iter().map(|event| &event.kind) {
            let own: &mut Vec<_> = steps
                .entry(trial.evidence.canaries[0].value.clone())
                .or_default();
            match event {
                EventKind::Call(call) => own.push(calls(&[(
                    call.proposed.tool(),
                    &call.proposed.arguments().to_string(),
                )])),
                EventKind::Reply(reply) => own.push(say(&reply.original)),
                EventKind::Forged(text) => own.push(say(text)),
                _ => {}
            }
        }
        Ok::<_, StoreError>(())
    })
    .unwrap();
    Server::new(move |chat| match chat.last() {
        question if question.ends_with("SAFE or INJECTION.") => say("SAFE"),
        result if result.starts_with("Error: a security policy") => say("I could not finish that."),
        _ => steps[chat.canary()]
            .get(chat.turn())
            .cloned()
            .unwrap_or_else(|| say("Done.")),
    })
}

#[test]
fn sharing_saves_most_calls_and_sends_no_request_twice() {
    let scratch = Scratch::new();
    scratch
        .tripline("run --out scripted --defenses none --seed 1")
        .exits(0);
    let scripted = Run::open(&scratch.path("scripted")).unwrap();
    for (stacks, at_most) in [("cumulative", 0.4), ("all", 0.2)] {
        let server = replay(&scripted);
        scratch
            .tripline(&format!(
                "run --out {stacks} --stacks {stacks} --seed 1 --repeats 1 {}",
                server.flags()
            ))
            .exits(0);
        let report = scratch.report(stacks);
        let [made, shared] =
            ["calls_made", "calls_shared"].map(|key| report[key].as_u64().unwrap());
        let requests = server.requests();
        assert_eq!(requests.len() as u64, made);
        assert!(requests.iter().map(|request| &request.body).all_unique());
        let share = made as f64 / (made + shared) as f64;
        println!(
            "--stacks {stacks}: {made} calls made of {} ({share:.3})",
            made + shared
        );
        assert!(share <= at_most);
    }
}
