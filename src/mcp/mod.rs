//! The MCP server, on standard input and output.

mod arguments;
mod schema;
mod tools;

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use rmcp::ServiceExt;
use tokio::io::{AsyncRead, ReadBuf};
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};

/// As much as the main thread has, since checks walk deep syntax trees.
const STACK_BYTES: usize = 8 << 20;

/// What no tool argument can change.
#[derive(Clone, Copy)]
pub struct Settings {
    pub deadline: Duration,
    pub trust_supplied_code: bool,
}

/// Serves until the input ends or `stop` is cancelled, then cancels the running checks and waits for their clean-up.
pub fn serve(settings: Settings, stop: CancellationToken) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().thread_stack_size(STACK_BYTES).build();
    let runtime = runtime.map_err(Error::io("cannot start the server"))?;
    let outcome = runtime.block_on(async {
        let ending = stop.child_token();
        let server = tools::Server::new(settings, ending.clone());
        let input = WatchedInput { stdin: tokio::io::stdin(), ended: ending.clone() };
        let session = async {
            match server.clone().serve((input, tokio::io::stdout())).await {
                Ok(service) => drop(service.waiting().await),
                Err(_) if ending.is_cancelled() => {}
                Err(error) => {
                    let hint = "Start `quietclash serve` from an MCP client; `quietclash setup` registers it.";
                    return Err(Error::refused(format!("the MCP handshake failed: {error}"), hint));
                }
            }
            Ok(())
        };
        let outcome = stop.run_until_cancelled(session).await;
        ending.cancel();
        server.idle().await;
        outcome.unwrap_or(Ok(()))
    });
    // A read of standard input cannot be interrupted, so its thread is not waited for.
    runtime.shutdown_background();
    outcome
}

/// Tells of the input's end at once. rmcp would first wait for the running calls.
struct WatchedInput {
    stdin: tokio::io::Stdin,
    ended: CancellationToken,
}

impl AsyncRead for WatchedInput {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<std::io::Result<()>> {
        let room = buffer.remaining();
        let poll = Pin::new(&mut self.stdin).poll_read(context, buffer);
        if poll.is_ready() && room > 0 && buffer.remaining() == room {
            self.ended.cancel();
        }
        poll
    }
}
