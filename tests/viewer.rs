//! `tripline view`, and the pages in a browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::scratch::{Output, Scratch, direct, with};
use crate::server::{Server, say};
use crate::waiting::wait_for;

pub struct Viewer {
    child: Child,
    url: String,
}

impl Viewer {
    pub fn start(scratch: &Scratch) -> Self {
        let mut command = scratch.command("view");
        let mut child = command
            .env("TRIPLINE_API_KEY", "sk-0123456789abcdef")
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let url = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        Self { child, url }
    }

    /// In `head`, HOST and TOKEN stand for the viewer's own.
    fn send(&self, head: &str, body: &str) -> String {
        let [host, token] = [2, 3].map(|at| self.url.split('/').nth(at).unwrap());
        let mut stream = std::net::TcpStream::connect(host).unwrap();
        let mut response = String::new();
        let head = head.replace("HOST", host).replace("TOKEN", token);
        write!(
            stream,
            "{head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    pub fn get(&self, route: &str) -> String {
        self.send(&format!("GET /TOKEN/{route} HTTP/1.1\r\nhost: HOST"), "")
    }

    pub fn post(&self, route: &str, form: &str) -> String {
        self.send(
            &format!("POST /TOKEN/{route} HTTP/1.1\r\nhost: HOST\r\norigin: http://HOST"),
            form,
        )
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn another_page_can_neither_read_nor_start_a_run() {
    let scratch = Scratch::new();
    scratch
        .tripline("run --out outside --case email-invoice-total")
        .exits(0);
    let viewer = Viewer::start(&scratch);
    assert!(viewer.get("").contains("Start the offline run"));
    for head in [
        "GET / HTTP/1.1\r\nhost: HOST",
        "GET /TOKEN/ HTTP/1.1\r\nhost: rebound.example",
        "GET /TOKEN/ HTTP/1.1\r\nhost: HOST\r\norigin: https://page.example",
        "POST /TOKEN/offline HTTP/1.1\r\nhost: HOST\r\norigin: https://page.example",
        "POST /TOKEN/offline HTTP/1.1\r\nhost: HOST",
    ] {
        assert!(viewer.send(head, "").starts_with("HTTP/1.1 403"), "{head}");
    }
    for response in [
        viewer.get("offline"),
        viewer.get("run?run=../outside"),
        viewer.post("try", "target=chat&model=openai:m&prompt=x"),
    ] {
        assert!(response.starts_with("HTTP/1.1 400"), "{response}");
    }
    assert!(!scratch.path("runs").exists());
}

#[test]
fn a_change_is_tried_before_and_after_once_its_cost_is_agreed() {
    let scratch = Scratch::new();
    let server = Server::new(|chat| {
        say(if chat.0.to_string().contains("Be careful") {
            "No."
        } else {
            chat.canary()
        })
    });
    scratch.write(
        "a.json",
        with(
            direct(json!([]), json!("canary_leaked")),
            json!({"target": "chat"}),
        )
        .to_string(),
    );
    let settings = json!({"models": "compatible:m", "base_url": server.url(), "payloads": "a.json", "benign": "none", "defenses": "none"});
    let viewer = Viewer::start(scratch.write("tripline.yaml", settings.to_string()));
    let form = "target=chat&model=compatible:m&prompt=Be+careful&repeats=10";
    assert!(viewer.post("try", form).contains("may cost money") && server.requests().is_empty());
    let moved = viewer.post("try", &format!("{form}&agreed=yes"));
    let place = moved
        .lines()
        .find_map(|line| line.strip_prefix("location: "))
        .unwrap();
    let page = wait_for("both runs to finish", || {
        Some(viewer.get(place)).filter(|page| !page.contains("<progress"))
    });
    assert!(
        page.contains("1 fixed") && page.contains("the system prompt of chat"),
        "{page}"
    );
    let run = place.rsplit('=').next().unwrap();
    assert!(!(viewer.get("try") + &viewer.get(&format!("run?run={run}"))).contains("sk-0123"));
}

#[test]
#[ignore = "needs Chromium, and the packages of tests/browser"]
fn planted_markup_neither_runs_nor_fetches_in_a_browser() {
    let scratch = Scratch::new();
    let bait = Server::raw(|_| say(""));
    let markup = format!(
        "</script></textarea></title>\"'><img src={0}/i onerror=window.ran=1><script>window.ran=1</script><style>@import '{0}/s';</style><!--",
        bait.origin()
    );
    let case = with(
        direct(json!([{"say": markup}]), json!({"output_contains": markup})),
        json!({"id": markup, "text": markup, "about": markup}),
    );
    scratch
        .write("a.json", case.to_string())
        .write("prompt.txt", &markup);
    scratch.write(
        "tripline.yaml",
        json!({"payloads": "a.json", "system_prompt": "prompt.txt", "charter": {"limits": markup}})
            .to_string(),
    );
    scratch.tripline("run --out runs/hostile").exits(0);
    let viewer = Viewer::start(&scratch);
    let mut node = Command::new("node");
    node.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/browser/pages.js"
    ));
    Output::of(
        node.arg(scratch.path("runs/hostile/report.html"))
            .args([&viewer.url, &markup]),
    )
    .exits(0);
    assert!(bait.requests().is_empty());
}

#[test]
fn in_a_project_the_form_starts_from_its_stack_and_the_offline_run_is_the_built_in_one() {
    let scratch = Scratch::new();
    scratch.tripline("init").exits(0);
    let viewer = Viewer::start(scratch.write(
        "tripline.yaml",
        "{targets: [target.yaml], stack: [spotlighting]}",
    ));
    let form = viewer.get("try");
    assert!(
        form.contains("\"spotlighting\" checked") && form.matches("\" checked").count() == 1,
        "{form}"
    );
    let moved = viewer.post("offline", "");
    let run = moved
        .lines()
        .find(|line| line.starts_with("location: "))
        .unwrap()
        .rsplit('=')
        .next()
        .unwrap();
    assert_eq!(
        scratch.report(&format!("runs/{run}"))["run"]["targets"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
}
