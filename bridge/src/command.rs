//! `--agent COMMAND`: a process for each message.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_util::sync::CancellationToken;
use tripline_harness::agent::{Bridge, Gateway};

use crate::MAX_REPLY_BYTES;
use crate::error::PeerError;
use crate::process::{Process, follow};

pub const PROMPT_VARIABLE: &str = "TRIPLINE_SYSTEM_PROMPT";
const DRAIN: std::time::Duration = std::time::Duration::from_secs(2);

/// `variables` are those that stay the same for all messages of a trial.
pub async fn run(
    line: &str,
    message: &str,
    prompt: Option<&str>,
    mut variables: Vec<(String, String)>,
    gateway: &Gateway,
) -> Result<String, PeerError> {
    variables.push((PROMPT_VARIABLE.into(), prompt.unwrap_or_default().into()));
    variables.push((
        "TRIPLINE_CONVERSATION".into(),
        gateway.conversation().into(),
    ));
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
