//! Waits beside an idle agent for a message or a breaking catch.

use std::os::unix::process::parent_id;
use std::time::Duration;

use super::payload::Payload;
use crate::coordinate::Session;
use crate::error::Result;
use crate::report::{Activity, Agent};

const PAUSE: Duration = Duration::from_millis(250);

/// What to wake the agent with. `None` once it ends or expires, or if another process already waits for it.
pub fn wait_for_news(input: &str) -> Result<Option<String>> {
    let Ok(payload) = serde_json::from_str::<Payload>(input) else { return Ok(None) };
    let Some(mut session) = Session::find(&payload.caller(None))? else { return Ok(None) };
    let _turn = session.take_turn(&format!("wake {}", session.agent.name), |file| Ok(file.try_lock()?))?;
    let (client, mut seen) = (parent_id(), 0);
    while parent_id() == client {
        std::thread::sleep(PAUSE);
        match session.ledger.current::<Agent>(&session.agent.id)? {
            Some(known) if known.item.activity != Activity::Ended => session.agent = known.item,
            _ => break,
        }
        let latest = session.ledger.latest_seq()?;
        if session.agent.activity == Activity::Idle && std::mem::replace(&mut seen, latest) != latest {
            let news = session.news(true)?;
            if !news.is_empty() {
                session.announce(Activity::Working)?;
                return Ok(Some(super::for_model(&news.join("\n\n"))));
            }
        }
    }
    Ok(None)
}
