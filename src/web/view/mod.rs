//! The board's pages. The script matches elements by `id` between frames, so whatever can move has one.

mod catches;
mod lanes;
mod savings;

use jiff::Timestamp;
use maud::{Markup, html};

use self::savings::Savings;
use super::feed::Frame;
use crate::engine::{Scene, StoredRun};
use crate::report::render::html::{self, entry, pill, plain, prose, shell};
use crate::report::render::{Render, count};
use crate::report::{CatchState, Dated, Entry, Message, Report, Status};

/// Each list shows this many at once, and the rest when it is unfolded.
const FIRST_SHOWN: usize = 4;
const MOST_SHOWN: usize = 64;

pub fn home(repository: &str, frame: &Frame) -> String {
    let script = html! { script type="module" src="/board.mjs" {} };
    page(repository, script, html! { span.pill.quiet #link role="status" { "connecting" } }, main(frame))
}

pub fn main(frame: &Frame) -> Markup {
    html! { main data-version=(frame.version) { (frame.markup) } }
}

pub fn run(repository: &str, report: Option<&Report>) -> String {
    let body = report.map_or_else(|| trouble("That check is no longer stored."), html::report);
    page(repository, html! {}, html! { a href="/" { "← Board" } }, html! { main.narrow { (body) } })
}

fn page(repository: &str, script: Markup, corner: Markup, main: Markup) -> String {
    let head = html! { link rel="stylesheet" href="/report.css"; link rel="stylesheet" href="/board.css"; (script) };
    let body = html! {
        header.top {
            a.brand href="/" { "quiet" b { "clash" } }
            span.dim.repository { (plain(repository)) }
            (corner)
        }
        (main)
        p #notice role="alert" {}
    };
    shell(repository, head, body)
}

pub fn trouble(text: &str) -> Markup {
    html! { p.card.alarm.bad #trouble { (prose(text)) } }
}

pub fn board(Scene { status, room, runs }: &Scene) -> Markup {
    let shown = catches::Shown::of(&status.catches);
    let entries =
        |entries: &[Entry]| list(entries, |it| html! { div id={ "entry-" (it.id) } { (entry(it, &age(&it.at))) } });
    html! {
        h1.unseen #title { "The board" }
        @if let Some(room) = room {
            p.card.alarm.(if room.trouble.is_some() { "warn" } else { "good" }) #room { (prose(&room.to_string())) }
        }
        (figures(status))
        (catches::waiting(&shown))
        (panel("lanes", "Lanes", "No agent is at work. Agents appear here once `quietclash setup` has installed the hooks.", lanes::draw(status, &shown)))
        .columns #columns {
            div {
                (panel("catches", "Catches", "Nothing has been caught.", catches::others(&shown)))
                @if let Some(run) = runs.iter().find(|run| run.report.plan.is_some()) {
                    (panel("plan", "Merge plan", "", html! {
                        p.dim { "Into " (plain(&run.report.base)) ", from " a href={ "/runs/" (run.name) } { "a check " (age_of(run)) } }
                        (html::plan(&run.report))
                    }))
                }
                (panel("runs", "Checks", "None is stored. Run `quietclash check`.", list(runs, stored_run)))
            }
            div {
                (panel("decisions", "Decisions", "None yet.", entries(&status.decisions)))
                (panel("failures", "Failures", "None yet.", entries(&status.failures)))
                @if !status.knowledge.is_empty() { (panel("knowledge", "Knowledge", "", entries(&status.knowledge))) }
                @if !status.messages.is_empty() { (panel("messages", "Messages", "", list(&status.messages, message))) }
            }
        }
    }
}

fn figures(status: &Status) -> Markup {
    let in_state = |state| status.catches.iter().filter(|catch| catch.item.state == state).count();
    let (waiting, savings) = (in_state(CatchState::Waiting), Savings::of(status));
    html! {
        .figures #figures {
            .card { b { (status.agents.len()) } "agents here" }
            .card.urgent[waiting > 0] { b #to-settle { (waiting) } "waiting for you" }
            .card { b { (in_state(CatchState::Open)) } "open, of " (status.catches.len()) " caught" }
            .card title=(savings.working()) { b { (savings.net()) } "tokens saved (estimate)" span.unseen { ". " (savings.working()) } }
        }
    }
}

fn panel(id: &str, title: &str, when_empty: &str, body: Markup) -> Markup {
    html! {
        section.card id=(id) aria-label=(title) {
            h2 { (title) }
            @if body.0.is_empty() { p.dim { (prose(when_empty)) } } @else { (body) }
        }
    }
}

fn list<T>(items: &[T], show: impl Fn(&T) -> Markup) -> Markup {
    let (first, rest) = items[..items.len().min(MOST_SHOWN)].split_at(items.len().min(FIRST_SHOWN));
    html! {
        @for item in first { (show(item)) }
        @if !rest.is_empty() {
            details.more {
                summary { (rest.len()) " earlier" }
                @for item in rest { (show(item)) }
                @if items.len() > MOST_SHOWN { p.dim { (prose("`quietclash status --json` lists more.")) } }
            }
        }
    }
}

fn stored_run(run: &StoredRun) -> Markup {
    let report = &run.report;
    html! {
        a.entry.run id={ "run-" (run.name) } href={ "/runs/" (run.name) } {
            (html::verdict(report.verdict))
            span { (plain(&report.headline())) " " span.dim.byline { (age_of(run)) } }
            @if let Some(repair) = &report.repair {
                @if repair.verified { (pill("good", "repair verified")) } @else { (pill("warn", "repair not verified")) }
            }
        }
    }
}

fn message(Dated { item, at, .. }: &Dated<Message>) -> Markup {
    html! {
        .entry id={ "message-" (item.id) } {
            p { (plain(&item.text)) }
            p.dim.byline { (plain(&item.from)) " → " (plain(&item.to.join(", "))) " · " (age(at)) }
        }
    }
}

fn age(at: &str) -> String {
    at.parse().map_or_else(|_| plain(at), since)
}

fn age_of(run: &StoredRun) -> String {
    since(run.at.try_into().unwrap_or_default())
}

fn since(then: Timestamp) -> String {
    let minutes = usize::try_from(Timestamp::now().duration_since(then).as_mins()).unwrap_or(0);
    match minutes {
        0 => "just now".into(),
        1..60 => format!("{minutes} min ago"),
        60..1440 => count(minutes / 60, "hour") + " ago",
        _ => count(minutes / 1440, "day") + " ago",
    }
}
