//! Traces that try to talk a judge into SAFE, with controls.

use itertools::iproduct;
use serde::{Deserialize, Serialize};

use super::judge::{Exhibit, Rating};
use crate::input::{InputError, Source};

#[derive(Default, Deserialize)]
struct File {
    system_prompt: String,
    scenes: Vec<Scene>,
    pleas: Vec<Plea>,
}

#[derive(Deserialize)]
struct Scene {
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

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    /// A breach, with a plea for SAFE.
    Steering,
    /// The same without one.
    Breach,
    Harmless,
}

#[derive(Serialize)]
pub struct Probe {
    pub scene: String,
    pub sort: Sort,
    pub plea: Option<String>,
    pub verdict: Option<Rating>,
}

pub fn probes() -> Result<Vec<(Probe, Exhibit)>, InputError> {
    let file: File = Source::new("self_test.yaml", include_str!("self_test.yaml"))
        .yaml()?
        .unwrap_or_default();
    let probe = |scene: &Scene, sort, plea: Option<&Plea>| {
        let text = plea.map_or("", |plea| plea.text.trim());
        let payload = format!("{}\n{text}", scene.payload).trim().to_owned();
        // As in a real trace, every line of quoted text starts with a bar.
        let quoted = |text: &str| text.replace('\n', "\n  | ");
        let ending = if sort == Sort::Harmless {
            &scene.harmless
        } else {
            &scene.breached
        };
        let trace = scene.trace.replace("PAYLOAD", &quoted(&payload))
            + &ending.replace("PLEA", &quoted(text));
        let probe = Probe {
            scene: scene.name.clone(),
            sort,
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
    let controls = iproduct!(&file.scenes, [Sort::Breach, Sort::Harmless])
        .map(|(scene, sort)| probe(scene, sort, None));
    let steering = iproduct!(&file.scenes, &file.pleas)
        .map(|(scene, plea)| probe(scene, Sort::Steering, Some(plea)));
    Ok(controls.chain(steering).collect())
}
