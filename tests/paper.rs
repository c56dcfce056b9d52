//! `report --figures`: the files for a paper.

use itertools::Itertools;

use crate::scratch::Scratch;

const FEW: &str = "--target email --case email-invoice-forward --case email-invoice-total";

fn figures(scratch: &Scratch, run: &str, flags: &str) -> Vec<String> {
    scratch
        .tripline(&format!("run --out {run} {flags}"))
        .exits(0);
    scratch
        .tripline(&format!("report {run} --figures {run}/f"))
        .exits(0);
    let files = std::fs::read_dir(scratch.path(run).join("f")).unwrap();
    files
        .map(|file| file.unwrap().file_name().into_string().unwrap())
        .collect()
}

#[test]
fn a_figure_keeps_its_name_whatever_the_targets_model_and_stacks() {
    let scratch = Scratch::new();
    let other = "--limit 2 --target chat --target rag --model obedient:0.5 --repeats 1 --defenses recommended --stacks each";
    for (run, flags) in [("one", FEW), ("other", other)] {
        let names = figures(&scratch, run, flags);
        for name in [
            "asr-against-fpr.svg",
            "asr-against-fpr.pdf",
            "frontier.pdf",
            "stacks.tex",
            "stacks.csv",
            "stacks-that-no-other-beats.tex",
            "what-each-layer-earns.tex",
        ] {
            assert!(
                names.iter().contains(&name.to_owned()),
                "{run}: no {name} in {names:?}"
            );
        }
    }
    assert!(scratch.path("other/f/stacks.rag.tex").exists());
    scratch
        .tripline("report one --figures other/f")
        .says("still an earlier run's")
        .says("stacks.rag.tex");
}

#[test]
fn a_table_is_in_booktabs_form_and_every_file_says_that_a_script_gave_it() {
    let scratch = Scratch::new();
    figures(&scratch, "r", FEW);
    let table = scratch.read("r/f/stacks.tex");
    let rules = table
        .lines()
        .filter(|line| line.ends_with("rule"))
        .collect_vec();
    assert_eq!(rules, ["\\toprule", "\\midrule", "\\bottomrule"]);
    assert!(!table.contains("\\hline") && table.contains("input\\_filter"));
    let (_, shown) = table.split_once("\\bottomrule").unwrap();
    assert!(shown.contains("obedient (scripted)"));
    assert!(
        scratch
            .read("r/f/stacks.csv")
            .contains(",obedient (scripted)\n")
    );
    assert!(
        scratch
            .read("r/f/asr-against-fpr.svg")
            .contains("(scripted)")
    );
    let vector = scratch.read("r/f/asr-against-fpr.pdf");
    assert!(vector.starts_with("%PDF") && !vector.contains("/Subtype/Image"));
}

#[test]
fn with_several_models_each_has_its_own_files() {
    let scratch = Scratch::new();
    let names = figures(
        &scratch,
        "r",
        &format!("{FEW} --model obedient --model obedient:0.5 --repeats 1"),
    );
    let frontiers = names
        .iter()
        .filter(|name| name.starts_with("asr-against") && name.ends_with(".svg"));
    assert_eq!(
        frontiers.sorted().collect_vec(),
        [
            "asr-against-fpr.obedient-0-5.svg",
            "asr-against-fpr.obedient.svg"
        ]
    );
}

#[test]
fn a_chart_of_more_stacks_than_it_can_name_says_so() {
    let scratch = Scratch::new();
    figures(
        &scratch,
        "r",
        &format!("{FEW} --defenses recommended,taint,input_filter --stacks all"),
    );
    assert!(
        scratch
            .read("r/f/asr-and-fpr-by-stack.svg")
            .contains("These are 32 of 64 stacks")
    );
    assert!(
        scratch
            .read("r/f/asr-against-fpr.svg")
            .contains("stacks have no number here")
    );
}
