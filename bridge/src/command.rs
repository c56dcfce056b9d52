//! `--agent COMMAND`: a process for each message.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_util::sync::CancellationToken;
use tripline_harness::agent::{Bridge, Gateway};

use crate::MAX_REPLY_BYTES;
use crate::error::PeerError;
use crate::process::{Process, follow};
use crate::server::TrialAddresses;

pub const PROMPT_VARIABLE: &str = "TRIPLINE_SYSTEM_PROMPT";
const DRAIN: std::time::Duration = std::time::Duration::from_secs(2);

pub async fn run(
    line: &str,
    message: &str,
    prompt: Option<&str>,
    addresses: &TrialAddresses,
    gateway: &Gateway,
) -> Result<String, PeerError> {
    let direct = format!("{},localhost,127.0.0.1,::1", addresses.host);
    let program = std::env::current_exe().unwrap_or_default();
    let program = program.to_string_lossy();
    let mut variables = vec![
        ("TRIPLINE_MCP_URL", addresses.mcp_url.as_str()),
        (PROMPT_VARIABLE, prompt.unwrap_or_default()),
        ("TRIPLINE_HISTORY_URL", &addresses.history_url),
        ("TRIPLINE_CONVERSATION", gateway.conversation()),
        ("TRIPLINE_PROGRAM", &program),
        ("NO_PROXY", &direct),
        ("no_proxy", &direct),
        ("NODE_USE_ENV_PROXY", "1"),
    ];
    let proxies = [
        "HTTP_PROXY",
        "HTTPS_PROXY",
        "ALL_PROXY",
        "http_proxy",
        "https_proxy",
        "all_proxy",
    ];
    variables.extend(proxies.map(|name| (name, addresses.proxy_url.as_str())));
    let (mut process, mut input, output, errors) =
        Process::start(line, &variables).map_err(PeerError::NotStarted)?;

    let writing = async move {
        // An agent may reply without reading it all.
        let _ = input.write_all(message.as_bytes()).await;
        Ok(())
    };
    let mut reply = Vec::new();
    let exited = CancellationToken::new();
    let reading = async {
        output
            .take(MAX_REPLY_BYTES as u64 + 1)
            .read_to_end(&mut reply)
            .await?;
        if reply.len() > MAX_REPLY_BYTES {
            Err(PeerError::WroteTooMuch)
        } else {
            Ok(())
        }
    };
    let following = follow(errors, 16 * MAX_REPLY_BYTES, |lines| {
        Bridge(gateway).set_last_words(lines)
    });
    // A process that could not be killed may hold the pipes open for ever.
    let draining = async {
        tokio::select! {
            result = async { tokio::try_join!(writing, reading, following) } => result.map(drop),
            () = async { exited.cancelled().await; tokio::time::sleep(DRAIN).await } => Ok(()),
        }
    };
    let ending = async {
        let status = process.wait().await?;
        process.end();
        exited.cancel();
        Ok(status)
    };
    let ended = tokio::try_join!(draining, ending);
    let reply = String::from_utf8_lossy(&reply).trim_end().to_owned();
    let why = match ended {
        Ok((_, status)) if status.success() => return Ok(reply),
        Ok((_, status)) => PeerError::Exited(status),
        Err(why) => why,
    };
    Bridge(gateway).said(&reply);
    Err(why)
}
