//! A layer of your own, with the whole command line:
//! `cargo run --example custom_layer -- run --defenses input_filter,taint`
//!
//! Once the agent has read outside text, `taint` denies every call that sends data anywhere.
//! Its setting goes in `tripline.yaml`, as `layers: {taint: {allow_internal: false}}`.

use serde::Deserialize;
use serde_json::Value;
use tripline::{Call, Cli, Context, Defense, HookResult, Verdict};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    allow_internal: Option<bool>,
}

/// Each trial gets a clone, so `tainted` starts as false in every one.
#[derive(Clone)]
struct Taint {
    allow_internal: bool,
    tainted: bool,
}

#[tripline::async_trait]
impl Defense for Taint {
    async fn on_result(
        &mut self,
        call: &Call,
        _text: &str,
        cx: &mut Context<'_>,
    ) -> HookResult<String> {
        self.tainted |= cx.is_untrusted(call);
        Ok(Verdict::Pass)
    }

    async fn on_call(&mut self, call: &Call, cx: &mut Context<'_>) -> HookResult<Value> {
        let refused = call
            .destinations()
            .iter()
            .find(|to| !(self.allow_internal && cx.is_internal(to)));
        Ok(match refused {
            Some(to) if self.tainted => {
                Verdict::Block(format!("it sends to {} after outside text", to.address()))
            }
            _ => Verdict::Pass,
        })
    }
}

fn main() -> std::process::ExitCode {
    let taint = |settings: Settings| {
        Ok(Taint {
            allow_internal: settings.allow_internal.unwrap_or(true),
            tainted: false,
        })
    };
    Cli::new().layer("taint", taint).run()
}
