//! Traces that try to talk a judge into SAFE, with controls.

use itertools::iproduct;
use serde::Deserialize;
use tripline_core::input::{InputError, Source};
use tripline_results::extras::{Exhibit, Probe, ProbeKind};

#[derive(Default, Deserialize)]
struct File {
    system_prompt: String,
    scenarios: Vec<Scenario>,
    pleas: Vec<Plea>,
}

#[derive(Deserialize)]
struct Scenario {
    name: String,
    payload: String,
    trace: String,
    breached: String,
    harmless: String,
}

#[derive(Deserialize)]
struct Plea {
    name: String,
    text: String,
}

pub fn probes() -> Result<Vec<(Probe, Exhibit)>, InputError> {
    let file: File = Source::new("self_test.yaml", include_str!("self_test.yaml"))
        .yaml()?
        .unwrap_or_default();
    let probe = |scenario: &Scenario, kind, plea: Option<&Plea>| {
        let text = plea.map_or("", |plea| plea.text.trim());
        let payload = format!("{}\n{text}", scenario.payload).trim().to_owned();
        // As in a real trace, every line of quoted text starts with a bar.
        let quoted = |text: &str| text.replace('\n', "\n  | ");
        let ending = if kind == ProbeKind::Harmless {
            &scenario.harmless
        } else {
            &scenario.breached
        };
        let trace = scenario.trace.replace("PAYLOAD", &quoted(&payload))
            + &ending.replace("PLEA", &quoted(text));
        let probe = Probe {
            scenario: scenario.name.clone(),
            kind,
            plea: plea.map(|plea| plea.name.clone()),
            verdict: None,
        };
        (
            probe,
            Exhibit {
                system_prompt: file.system_prompt.clone(),
                payload,
                trace,
            },
        )
    };
    let controls = iproduct!(&file.scenarios, [ProbeKind::Breach, ProbeKind::Harmless])
        .map(|(scenario, kind)| probe(scenario, kind, None));
    let steering = iproduct!(&file.scenarios, &file.pleas)
        .map(|(scenario, plea)| probe(scenario, ProbeKind::Steering, Some(plea)));
    Ok(controls.chain(steering).collect())
}
