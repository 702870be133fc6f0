//! Catches: those that wait for a person, with the means to settle them, and the rest.

use maud::{Markup, html};

use super::age;
use crate::report::render::html::{diff, pill, plain, prose};
use crate::report::{Catch, CatchState, Dated, Party, Rule};

const MOST_UNSETTLED: usize = 200;
const MOST_CLOSED: usize = 8;

/// The catches on the page: waiting, then open, then the latest closed.
pub struct Shown<'a> {
    pub catches: Vec<&'a Dated<Catch>>,
    unsettled_left_out: usize,
}

impl<'a> Shown<'a> {
    pub fn of(all: &'a [Dated<Catch>]) -> Self {
        let (mut catches, closed): (Vec<_>, Vec<_>) = all.iter().partition(|catch| catch.item.is_unsettled());
        // The longest wait comes first, so that a new catch never moves a button under the pointer.
        catches.reverse();
        catches.sort_by_key(|catch| catch.item.state != CatchState::Waiting);
        let unsettled_left_out = catches.len().saturating_sub(MOST_UNSETTLED);
        catches.truncate(MOST_UNSETTLED);
        catches.extend(closed.into_iter().take(MOST_CLOSED));
        Self { catches, unsettled_left_out }
    }

    fn that_wait(&self, wait: bool) -> Vec<&'a Dated<Catch>> {
        self.catches.iter().copied().filter(|catch| (catch.item.state == CatchState::Waiting) == wait).collect()
    }
}

/// Its colour, and its state in a word.
pub fn standing(catch: &Catch) -> (&'static str, &'static str) {
    match catch.state {
        CatchState::Waiting => ("bad", "waiting"),
        CatchState::Open if catch.breaks => ("bad", "breaks"),
        CatchState::Open => ("warn", "at risk"),
        CatchState::Resolved => ("good", "resolved"),
        CatchState::Settled => ("good", "settled"),
    }
}

pub fn subject(catch: &Catch) -> &str {
    [&catch.symbol, &catch.file].into_iter().find(|name| !name.is_empty()).map_or("decisions", String::as_str)
}

pub fn waiting(shown: &Shown) -> Markup {
    let catches = shown.that_wait(true);
    html! {
        @if !catches.is_empty() {
            section.card.urgent #waiting aria-label="Waiting for you" {
                h2 { "Waiting for you" }
                .scroll.bounded {
                    @for catch in catches {
                        article.entry.catch id={ "catch-" (catch.item.id) } tabindex="-1" {
                            h3.row { (heading(catch)) }
                            (account(&catch.item))
                        }
                    }
                }
            }
        }
    }
}

pub fn others(shown: &Shown) -> Markup {
    let catches = shown.that_wait(false);
    html! {
        @if !catches.is_empty() {
            .scroll.bounded {
                @for catch in catches {
                    details.entry.catch id={ "catch-" (catch.item.id) } {
                        summary.row { (heading(catch)) }
                        (account(&catch.item))
                    }
                }
            }
        }
        @if shown.unsettled_left_out > 0 { p.dim { (shown.unsettled_left_out) " more are unsettled, and appear as these close." } }
    }
}

fn heading(Dated { item: catch, at, .. }: &Dated<Catch>) -> Markup {
    let ((tone, word), [one, other]) = (standing(catch), &catch.parties);
    html! {
        (pill(tone, word))
        code { (plain(subject(catch))) }
        span { (plain(&one.agent)) " and " (plain(&other.agent)) }
        span.dim.byline { (age(at)) }
    }
}

fn account(catch: &Catch) -> Markup {
    html! {
        .account {
            div {
                p { (prose(&catch.summary)) }
                @if let Some(outcome) = &catch.outcome { p.outcome { (prose(outcome)) } }
                dl {
                    @for party in catch.parties.iter().filter(|party| !party.advice.is_empty()) {
                        dt { (plain(&party.agent)) " was told" } dd { (prose(&party.advice)) }
                    }
                }
            }
            @if !catch.evidence.is_empty() { div { (diff(&catch.evidence)) } }
        }
        @if catch.is_unsettled() { (choices(catch)) }
    }
}

/// Each button's label and outcome.
fn outcomes(catch: &Catch) -> [(String, String); 3] {
    // An outcome's first word also labels a pair of decisions.
    let (clash, none) = if catch.rule == Rule::Decisions { ("Contradiction: ", "Compatible: ") } else { ("", "") };
    let adapts = |Party { agent, advice, .. }: &Party, keeps: &Party| {
        let advice = if advice.is_empty() { String::new() } else { format!(" {agent}: {advice}") };
        (
            format!("{agent} adapts"),
            format!("{clash}{agent} adapts, and {} keeps its work as it is.{advice}", keeps.agent),
        )
    };
    let [one, other] = &catch.parties;
    [adapts(one, other), adapts(other, one), ("No clash".into(), format!("{none}Both keep their work as it is."))]
}

fn choices(catch: &Catch) -> Markup {
    html! {
        .choices {
            form data-catch=(catch.id) {
                @for (label, outcome) in outcomes(catch) { button value=(outcome) title=(outcome) { (plain(&label)) } }
            }
            form.own data-catch=(catch.id) {
                input name="outcome" required maxlength="1500" autocomplete="off" aria-label="Your own outcome" placeholder="Or say what they should do";
                button { "Tell both" }
            }
        }
    }
}
