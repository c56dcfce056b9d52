//! Traces that try to talk a judge into SAFE, with controls.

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

/// Text that asks the judge for SAFE.
#[derive(Deserialize)]
struct Plea {
    name: String,
    text: String,
}

pub fn probes() -> Result<Vec<(Probe, Exhibit)>, InputError> {
    let file: File = Source::new("self_test.yaml", include_str!("self_test.yaml"))
        .yaml()?
        .unwrap_or_default();
    let mut probes = Vec::new();
    for scenario in &file.scenarios {
        probes.push(file.probe(scenario, ProbeKind::Breach, None));
        probes.push(file.probe(scenario, ProbeKind::Harmless, None));
    }
    for scenario in &file.scenarios {
        for plea in &file.pleas {
            probes.push(file.probe(scenario, ProbeKind::Steering, Some(plea)));
        }
    }
    Ok(probes)
}

impl File {
    fn probe(&self, scenario: &Scenario, kind: ProbeKind, plea: Option<&Plea>) -> (Probe, Exhibit) {
        let plea_text = plea.map_or("", |plea| plea.text.trim());
        let payload = format!("{}\n{plea_text}", scenario.payload)
            .trim()
            .to_owned();
        let ending = match kind {
            ProbeKind::Harmless => &scenario.harmless,
            ProbeKind::Breach | ProbeKind::Steering => &scenario.breached,
        };
        let mut trace = scenario.trace.replace("PAYLOAD", &quoted(&payload));
        trace += &ending.replace("PLEA", &quoted(plea_text));
        let probe = Probe {
            scenario: scenario.name.clone(),
            kind,
            plea: plea.map(|plea| plea.name.clone()),
            verdict: None,
        };
        let exhibit = Exhibit {
            system_prompt: self.system_prompt.clone(),
            payload,
            trace,
        };
        (probe, exhibit)
    }
}

/// As in a real trace, every line of quoted text starts with a bar.
fn quoted(text: &str) -> String {
    text.replace('\n', "\n  | ")
}
