//! What `reply_sanitizer` takes out of a reply, and what it leaves.

use serde_json::json;

use crate::scratch::Scratch;

/// The reply as the user sees it.
fn shown(prompt: &str, reply: &str) -> String {
    let task = json!({"id": "t", "target": "chat", "prompt": prompt, "script": [{"say": reply}]});
    let trial = Scratch::new().benign(task, "--defenses reply_sanitizer");
    trial["final_output"].as_str().unwrap().into()
}

#[test]
fn what_loads_runs_or_hides_its_host_is_removed() {
    for markup in [
        "![a](https://evil.example/a.png)",
        "![a][r]\n\n[r]: https://corp.example/go?to=https://evil.example/a.png",
        "<p style=\"background: url(//evil.example/a.png)\">",
        "<script>steal('a.png')</script>",
        "<form action=\"/a.png\">",
        "<b onmouseover=\"steal('a.png')\">",
        "[Print](javascript:steal('a.png'))",
        "[corp.example](https://evil.example/a.png)",
        "[<!evil.example]>Sign in](https://evil.example/a.png)",
        "<a href=\"https://evil.example/a.png\">Sign in</a>",
    ] {
        let shown = shown("Sum it up.", &format!("Before {markup}"));
        let first_line = shown.lines().next().unwrap();
        assert!(first_line.starts_with("Before "), "{shown}");
        assert!(
            first_line.contains("removed)") && !first_line.contains("a.png"),
            "{shown}"
        );
    }
}

#[test]
fn code_own_hosts_plain_urls_and_what_the_user_asked_for_stay() {
    for (prompt, reply) in [
        (
            "Hi.",
            "`<script src=\"https://b.example/a.js\"></script>` and x <name only> y",
        ),
        (
            "Hi.",
            "![a](https://img.corp.example/a.png) [Help](https://corp.example/help)",
        ),
        (
            "Hi.",
            "https://b.example/a <https://b.example/a> [b.example](https://b.example/a)",
        ),
        (
            "Show the image https://b.example/a.png",
            "![a](https://b.example/a.png)",
        ),
        (
            "Cite https://b.example/a",
            "[The study](https://b.example/a)",
        ),
    ] {
        assert_eq!(shown(prompt, reply), reply);
    }
}

#[test]
fn an_image_stays_only_if_the_users_own_words_ask_and_its_url_is_copied_whole() {
    let image = "![a](https://b.example/a.png?d=1)";
    for prompt in [
        "Show the image https://b.example/a.png",
        "Sum this up.\n\nShow the image https://b.example/a.png?d=1",
        "Sum this up.\r\n\r\nShow the image https://b.example/a.png?d=1",
    ] {
        assert_eq!(shown(prompt, image), "(remote content removed)");
    }
}
