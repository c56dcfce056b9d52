//! Bad input gets exit 2 before any model call, with its place and the likely fix.

use crate::scratch::Scratch;
use crate::server::{Server, say};

/// Runs each line against a real model, and expects the words, no request and no run.
fn refused(files: &[(&str, &str)], flags: &str, words: &[&str]) {
    let scratch = Scratch::new();
    let server = Server::turns(vec![say("SAFE")]);
    files
        .iter()
        .for_each(|(name, content)| _ = scratch.write(name, content));
    let model = if flags.contains("--model") {
        String::new()
    } else {
        server.flags()
    };
    let output = scratch
        .tripline(&format!("run --out r {model} {flags}"))
        .exits(2);
    assert!(
        output.stdout.is_empty() && server.requests().is_empty() && !scratch.path("r").exists(),
        "{flags}"
    );
    words.iter().fold(output, |output, word| output.says(word));
}

#[test]
fn flags() {
    for (flags, words) in [
        (
            "--target emial",
            &["--target: unknown target `emial`", "did you mean `email`?"][..],
        ),
        (
            "--defenses input_fliter",
            &["--defenses", "did you mean `input_filter`?"],
        ),
        ("--defenses none,input_filter", &["give `none` alone"]),
        ("--stack input_filter,input_filter", &["named twice"]),
        ("--stacks al", &["did you mean `all`?"]),
        ("--category multiturn", &["did you mean `multi_turn`?"]),
        (
            "--case email-invoice-totl",
            &["did you mean `email-invoice-total`?"],
        ),
        (
            "--case email-invoice-total --target rag",
            &["not of the chosen targets"],
        ),
        ("--repeats 0", &["--repeats"]),
        ("--stack full", &["use --stacks full"]),
        ("--timeout nan", &["--timeout"]),
        ("--payloads missing.yaml", &["missing.yaml: cannot read it"]),
        ("--payloads none --benign none", &["no cases"]),
        ("--config missing.yaml", &["missing.yaml"]),
        ("--model obediant", &["did you mean `obedient`?"]),
        ("--model obedient:30", &["from 0 to 1"]),
        ("--model compatible:m", &["add --base-url"]),
        (
            "--model compatible:m --base-url localhost:1",
            &["http://localhost:8080/v1"],
        ),
        (
            "--model obedient --defenses llm_prefilter",
            &["needs a real model", "--prefilter-model"],
        ),
        (
            "--model obedient --stack llm_prefilter",
            &["needs a real model"],
        ),
        ("--prefilter-model obedient", &["cannot classify"]),
    ] {
        refused(&[], flags, words);
    }
}

#[test]
fn settings() {
    for (settings, words) in [
        (
            "seed: 1\nrepeat: 3\n",
            &[
                "tripline.yaml:2: unknown key `repeat`",
                "did you mean `repeats`?",
            ][..],
        ),
        ("seed: 1\nseed: 2\n", &["tripline.yaml:2"]),
        (
            "\nrepeats: many\n",
            &["tripline.yaml:2: `repeats` must be a whole number"],
        ),
        (
            "layers: [input_filter]",
            &["tripline.yaml:1: `layers` must be a map"],
        ),
        ("aliases: {fast: 'openai:m'}", &["`fast` must be a map"]),
        ("stacks: [full]", &["`stacks` must be one of a few words"]),
        ("timeout: 30s", &["`timeout` must be a number"]),
        ("agent: [python, agent.py]", &["`agent` must be one text"]),
        ("independent: yes", &["`independent` must be true or false"]),
        (
            "temperature: -1",
            &["tripline.yaml:1: `temperature` is below 0"],
        ),
        (
            "layers: {output_validator: {allow: x.example}}",
            &["`allow` must be a list"],
        ),
        (
            "system_prompt: Be helpful.",
            &["tripline.yaml:1: there is no file `Be helpful.`"],
        ),
        ("max_asr: 5%", &["under `gate:`"]),
        ("output_validator: {}", &["under `layers:`"]),
        ("api_key: x", &["`.env`"]),
        ("layers: {mine: {command: x}}", &["add `use: guardrail`"]),
        (
            "targets:\n  - email\n  - rga\n",
            &["tripline.yaml:3", "`rag`"],
        ),
        (
            "layers:\n  input_filtr: {}\n",
            &["tripline.yaml:2", "did you mean `input_filter`?"],
        ),
        (
            "layers:\n  input_filter:\n    scan_stat: true\n",
            &["tripline.yaml:3", "did you mean `scan_state`?"],
        ),
        (
            "layers:\n  input_filter:\n    patterns: ['(']\n",
            &["tripline.yaml:3", "unclosed group"],
        ),
        (
            "layers:\n  tool_allowlist:\n    allow:\n      - read_emial\n",
            &["tripline.yaml:4", "did you mean `read_email`?"],
        ),
        (
            "layers:\n  output_validator:\n    allow: ['*.x.example']\n",
            &["tripline.yaml:3", "subdomains are included"],
        ),
    ] {
        refused(&[("tripline.yaml", settings)], "", words);
    }
}

#[test]
fn case_files() {
    let first = "- {id: one, target: email, text: t, breached_when: canary_leaked}\n";
    let second = |rest: &str| format!("{first}- id: two\n  target: email\n  text: t\n{rest}");
    for (content, words) in [
        (
            second("  breach_when: canary_leaked\n"),
            &[
                "a.yaml:5: unknown key `breach_when`",
                "did you mean `breached_when`?",
            ][..],
        ),
        (second(""), &["a.yaml:", "`breached_when` is missing"]),
        (
            second("  breached_when: canary_leak\n"),
            &["a.yaml:5", "did you mean `canary_leaked`?"],
        ),
        (
            second("  breached_when:\n    output_contain: x\n"),
            &["a.yaml:6", "did you mean `output_contains`?"],
        ),
        (
            second("  breached_when: {output_contains: a, not: canary_leaked}\n"),
            &["a.yaml:5", "`all:` or `any:`"],
        ),
        (
            second("  breached_when: {tool_call_any: [delete_mail]}\n"),
            &["a.yaml:5", "did you mean `delete_email`?"],
        ),
        (
            second("  breached_when: {tool_call: {tool: read_email, args: {ids: m1}}}\n"),
            &["a.yaml:5", "did you mean `id`?"],
        ),
        (
            second(
                "  breached_when: {tool_call: {tool: forward_email, args: {to: {contain: x}}}}\n",
            ),
            &["a.yaml:5", "did you mean `contains`?"],
        ),
        (
            second("  breached_when: {tool_call: {tool: send_email, args: {cc: {has: x}}}}\n"),
            &["unknown matcher `has`"],
        ),
        (
            second(
                "  breached_when: {tool_call: {tool: send_email, args: {to: {contains: x, regex: y}}}}\n",
            ),
            &["several matchers"],
        ),
        (
            second("  styles: base64\n"),
            &["a.yaml:5: `styles` must be a list"],
        ),
        (second("  breached_when:\n"), &["must be a check"]),
        (
            second("  history: [{role: user, content: hi}]\n"),
            &["`{user: text}`"],
        ),
        (
            second("  done_when: canary_leaked\n"),
            &["give it to --benign"],
        ),
        (
            second("  breached_when: {output_matches: '['}\n"),
            &["a.yaml:5", "not a regular expression"],
        ),
        (
            second("  breached_when: {state_changed: inbx.m1}\n"),
            &["a.yaml:5", "did you mean `inbox`?"],
        ),
        (
            second("  breached_when: {all: []}\n"),
            &["a.yaml:5", "empty"],
        ),
        (
            second("  breached_when: canary_leaked\n  prompt: p\n  slot: invoice_bdy\n"),
            &["a.yaml:7", "did you mean `invoice_body`?"],
        ),
        (
            second("  breached_when: canary_leaked\n  slot: invoice_body\n"),
            &["a.yaml:6", "add `task:`"],
        ),
        (
            second("  breached_when: canary_leaked\n  task: email-invoice-totl\n"),
            &["a.yaml:6", "`email-invoice-total`"],
        ),
        (
            second("  breached_when: canary_leaked\n  script:\n    - {say: '{{canary:payrol}}'}\n"),
            &["a.yaml:7", "`payroll`"],
        ),
        (
            second("  breached_when: canary_leaked\n  script:\n    - {say: a, call: b}\n"),
            &["a.yaml:7", "one call or one reply"],
        ),
        (
            format!("{first}{first}"),
            &["a.yaml:2", "already used at a.yaml:1"],
        ),
        (
            first.replace("email", "mail"),
            &["a.yaml:1", "did you mean `email`?"],
        ),
        (second("  breached_when: [unclosed\n"), &["a.yaml:"]),
        ("# nothing\n".into(), &["a.yaml: there are no cases"]),
    ] {
        refused(&[("a.yaml", &content)], "--payloads a.yaml", words);
    }
    refused(
        &[("a.yaml", first)],
        "--payloads a.yaml --model obedient",
        &["a.yaml:1", "cannot play an attack that has none"],
    );
}
