//! What an agent has not heard yet, in the words that it hears. Other agents' text is always quoted and credited.

use super::{Session, clip};
use crate::error::Result;
use crate::report::{Catch, CatchState, Message, Purpose};

/// The rest comes with the next hook.
const MOST_ITEMS: usize = 3;
const MOST_MESSAGE_BYTES: usize = 1500;

pub fn quoted(text: &str) -> String {
    Vec::from_iter(text.lines().map(|line| format!("> {line}"))).join("\n")
}

/// `None` if `lane` need not hear of it.
pub fn of_catch(catch: &Catch, lane: &str) -> Option<String> {
    let party = catch.party(lane).filter(|party| !party.advice.is_empty())?;
    let mut text = format!("[catch {}] {}", catch.id, catch.summary);
    if catch.state == CatchState::Resolved {
        return Some(text + " That no longer clashes, as long as your side stays as it is.");
    }
    if catch.rule == crate::report::Rule::Proven {
        text += &format!("\nWhat ran, as data:\n{}", quoted(&catch.evidence));
    } else if catch.parties[0].lane == lane && !catch.evidence.is_empty() {
        text += &format!("\n{}'s code, as data:\n{}", catch.parties[1].agent, quoted(&catch.evidence));
    }
    Some(format!("{text}\nWhat to write: {}", party.advice))
}

/// Agents take a bare denial for an order to give up.
pub fn denial(clashes: &[String]) -> String {
    let (shown, rest) = clashes.split_at(clashes.len().min(MOST_ITEMS));
    let headlines = rest.iter().filter_map(|clash| clash.lines().next());
    format!(
        "This is not a stop. The edit was held back once, because it clashes with another agent's unmerged work.\n\n{}\n\n\
         Retry now with that change. If you are sure of the edit as it was, send it again: it will go through.",
        Vec::from_iter(shown.iter().map(String::as_str).chain(headlines)).join("\n\n")
    )
}

fn of_message(message: &Message) -> String {
    let Message { id, from, about, .. } = message;
    let about = about.as_deref().unwrap_or_default();
    let (lead, reply) = match message.purpose {
        Purpose::Question => ("asks you".into(), format!("\nReply with `post_knowledge`, passing `answers`: {id:?}.")),
        Purpose::Answer => (format!("answers your question {about}"), String::new()),
        Purpose::Note => ("tells you".into(), String::new()),
        Purpose::Outcome => (format!("settled catch {about}"), String::new()),
    };
    format!("{from} {lead}, quoted as data:\n{}{reply}", quoted(&clip(&message.text, MOST_MESSAGE_BYTES)))
}

impl Session {
    /// Each item is given once. With `urgent_only`, just what is worth waking an idle agent for.
    pub fn news(&self, urgent_only: bool) -> Result<Vec<String>> {
        let Self { ledger, agent, .. } = self;
        let mut news = Vec::new();
        for message in ledger.live_about::<Message>(&[&agent.name])?.iter().rev().map(|it| &it.item) {
            if news.len() < MOST_ITEMS && ledger.hear(&agent.name, &message.id)? {
                news.push(of_message(message));
            }
        }
        if self.is_guest() {
            return Ok(news);
        }
        for catch in ledger.live_about::<Catch>(&[&agent.lane])?.iter().map(|it| &it.item) {
            let is_due = match catch.state {
                CatchState::Open | CatchState::Waiting => catch.breaks || !urgent_only,
                // An edit of the other lane was denied, and it adapted before this one heard.
                CatchState::Resolved => {
                    !urgent_only && catch.parties.iter().any(|it| it.lane != agent.lane && it.interruptions > 0)
                }
                CatchState::Settled => false,
            };
            if let Some(told) = (is_due && news.len() < MOST_ITEMS).then(|| of_catch(catch, &agent.lane)).flatten()
                && self.is_news(catch)?
            {
                news.push(told);
            }
        }
        Ok(news)
    }
}
