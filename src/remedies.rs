//! A run's figures with a remedy for each open finding, which takes the built-in layers.

use itertools::Itertools;
use serde_json::json;
use tripline_core::layer::Layer;
use tripline_defenses::RECOMMENDED_LAYERS;
use tripline_harness::remedy;
use tripline_results::analysis::{Analysis, Finding, MAX_REPLAYED};
use tripline_results::store::{Run, StoreError};

/// The analysis that reports show.
pub fn analyse(run: &Run) -> Result<Analysis, StoreError> {
    let mut analysis = Analysis::of(run)?;
    add(run, &mut analysis, |_| true)?;
    Ok(analysis)
}

/// Replays the most severe of the open findings that `is_wanted` accepts.
pub fn add(
    run: &Run,
    analysis: &mut Analysis,
    is_wanted: impl Fn(&Finding) -> bool,
) -> Result<(), StoreError> {
    let open = analysis.findings.iter().filter(|finding| finding.survives);
    let wanted = open.filter(|finding| is_wanted(finding));
    let findings = wanted.take(MAX_REPLAYED).collect_vec();
    if findings.is_empty() {
        return Ok(());
    }
    // A redacted run gives no evidence.
    let whole = run.redacted.then(|| Run::open(run.path())).transpose()?;
    let whole = whole.as_ref().unwrap_or(run);
    let remedies = remedy::find(whole, analysis, &findings, &candidates(run))?;
    analysis.add_remedies(run, remedies);
    Ok(())
}

/// The built-in layers that the judged stack lacks, and that could be shipped with no model. Each has
/// the run's settings for it, if it has any. The recommended ones come first, and so win a tie.
fn candidates(run: &Run) -> Vec<Layer> {
    let system = run.system();
    let judged = system.stack(run.judged_stack());
    let targets = run.header.targets.iter().map(|target| &target.spec);
    let targets = targets.collect_vec();
    let mut layers = Vec::new();
    for kind in tripline_defenses::built_in() {
        let configured = system
            .layers
            .iter()
            .filter(|layer| layer.built_in && layer.kind == kind.name);
        let mut uses = configured
            .map(|layer| (layer.name.as_str(), layer.settings.clone()))
            .collect_vec();
        if system.layer(&kind.name).is_none() {
            let in_settings = &run.header.provenance.settings["layers"][&kind.name];
            let settings = Some(in_settings).filter(|settings| settings.is_object());
            uses.push((&kind.name, settings.cloned().unwrap_or(json!({}))));
        }
        for (name, settings) in uses {
            if !judged.iter().any(|known| known == name) {
                // One that cannot be built, such as `policy` with no rules, is no candidate.
                layers.extend(kind.build(name, settings, &targets).ok());
            }
        }
    }
    layers.retain(|layer| !layer.info.needs_model && !layer.info.ideal && !layer.info.persuades);
    layers.sort_by_key(|layer| !RECOMMENDED_LAYERS.contains(&layer.info.kind.as_str()));
    layers
}
