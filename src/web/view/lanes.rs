//! A row for each agent, and each catch as a link between two rows.

use std::collections::HashMap;
use std::hash::BuildHasher;

use maud::{Markup, html};
use rustc_hash::FxBuildHasher;

use super::catches::{Shown, standing, subject};
use crate::report::render::count;
use crate::report::render::html::{plain, prose};
use crate::report::{Activity, Catch, Status, Work};

/// The height of `.lane` in the stylesheet.
const ROW: usize = 52;
const NARROWEST_COLUMN: usize = 22;
/// Links side by side have room for labels up to this many.
const MOST_LABELLED: usize = 4;
const LONGEST_LABEL: usize = 18;

struct Row<'a> {
    lane: &'a str,
    name: &'a str,
    state: &'static str,
}

struct Link<'a> {
    catch: &'a Catch,
    top: usize,
    bottom: usize,
    column: usize,
}

pub fn draw(status: &Status, shown: &Shown) -> Markup {
    let rows = rows(status, shown);
    let links = links(&rows, shown);
    let columns = links.iter().map(|link| link.column + 1).max().unwrap_or(0);
    let work: HashMap<_, _> = status.work.iter().map(|work| (&*work.item.lane, &work.item)).collect();
    html! {
        @if !rows.is_empty() {
            .scroll.bounded.lanes tabindex="0" role="group" aria-label="Agents, and the catches between them" {
                ul { @for row in &rows { (lane(row, work.get(row.lane).copied())) } }
                .track {
                    svg width=(columns * NARROWEST_COLUMN) height=(rows.len() * ROW) {
                        @for it in &links { (link(it, columns)) }
                    }
                }
            }
        }
    }
}

/// Agents, then work whose agent is gone or elsewhere, then whoever else an unsettled catch names.
fn rows<'a>(status: &'a Status, shown: &Shown<'a>) -> Vec<Row<'a>> {
    let agents = status.agents.iter().map(|agent| &agent.item).map(|agent| Row {
        lane: &agent.lane,
        name: &agent.name,
        state: if agent.activity == Activity::Working { "working" } else { "idle" },
    });
    let mut rows: Vec<_> = agents.collect();
    let work = status.work.iter().map(|it| (&it.item.lane, &it.item.agent, if it.remote { "remote" } else { "away" }));
    let unsettled = || shown.catches.iter().map(|catch| &catch.item).filter(|catch| catch.is_unsettled());
    let parties = unsettled().flat_map(|catch| &catch.parties).map(|party| (&party.lane, &party.agent, "away"));
    for (lane, name, state) in work.chain(parties) {
        if !rows.iter().any(|row| row.lane == lane) {
            rows.push(Row { lane, name, state });
        }
    }
    // Lanes in an unsettled catch come first and side by side, which keeps their links short and in view.
    let mut ranks = HashMap::new();
    for (rank, catch) in unsettled().enumerate() {
        for party in &catch.parties {
            ranks.entry(&*party.lane).or_insert(rank);
        }
    }
    rows.sort_by_key(|row| (ranks.get(row.lane).copied().unwrap_or(usize::MAX), row.name, row.lane));
    rows
}

/// Each link takes the first column in which it touches no other.
fn links<'a>(rows: &[Row], shown: &Shown<'a>) -> Vec<Link<'a>> {
    let mut links: Vec<Link> = Vec::new();
    for catch in shown.catches.iter().map(|catch| &catch.item) {
        let ends = catch.parties.each_ref().map(|party| rows.iter().position(|row| row.lane == party.lane));
        let [Some(one), Some(other)] = ends else { continue };
        let (top, bottom) = (one.min(other), one.max(other));
        let taken = Vec::from_iter(links.iter().filter(|it| it.top <= bottom && top <= it.bottom).map(|it| it.column));
        let column = (0..).take_while(|column| taken.contains(column)).count();
        links.push(Link { catch, top, bottom, column });
    }
    links
}

fn lane(row: &Row, work: Option<&Work>) -> Markup {
    let doing = match work.map(|work| (&work.changes[..], &work.files[..])) {
        Some(([only], _)) => only.clone(),
        Some((all @ [first, rest @ ..], _)) => {
            // What it did to existing code matters most to the others.
            let shown = all.iter().find(|change| !change.starts_with("added")).unwrap_or(first);
            format!("{shown}, and {}", count(rest.len(), "more change"))
        }
        Some((_, [only])) => format!("changed {only}"),
        Some((_, files)) => format!("changed {}", count(files.len(), "file")),
        None => "no unmerged work".into(),
    };
    html! {
        li.lane.(row.state) id={ "lane-" (FxBuildHasher.hash_one((row.lane, row.name))) } title=(plain(&doing)) {
            p { strong { (plain(row.name)) } " " span.dim.byline { (row.state) } }
            p.dim { (prose(&doing)) }
        }
    }
}

fn link(&Link { catch, top, bottom, column }: &Link, columns: usize) -> Markup {
    let ((tone, word), [one, other]) = (standing(catch), &catch.parties);
    let (top, bottom) = (top * ROW + ROW / 2, bottom * ROW + ROW / 2);
    let subject = plain(subject(catch));
    let label = match subject.char_indices().nth(LONGEST_LABEL) {
        Some((end, _)) => format!("{}…", &subject[..end]),
        None => subject.clone(),
    };
    html! {
        a.link.(tone).closed[!catch.is_unsettled()] id={ "link-" (catch.id) } href={ "#catch-" (catch.id) } {
            title { (subject) ", " (word) ": " (plain(&one.agent)) " and " (plain(&other.agent)) }
            svg x=(format!("{:.2}%", (column as f64 + 0.3) * 100.0 / columns as f64)) {
                rect x="-11" y=(top - 11) width="22" height=(bottom - top + 22) rx="11" {}
                line y1=(top) y2=(bottom) {}
                circle cy=(top) r="5" {}
                circle cy=(bottom) r="5" {}
                @if columns <= MOST_LABELLED {
                    text x="13" y=(top + ROW / 2 - 2) { (label) }
                    text.state x="13" y=(top + ROW / 2 + 13) { (word) }
                }
            }
        }
    }
}
