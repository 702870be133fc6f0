//! `demo` and `bench`.

use std::path::Path;

use super::args::DemoName;
use super::{environment, terminal};
use crate::engine::{self, CheckRequest};
use crate::error::{Error, Result};
use crate::report::render::{self, BAD, DIM, GOOD, PLAIN, Page, Render, STRONG, WARN};
use crate::scratch::Scratch;
use crate::suite::{self, CASES, Demo, Outcome, Score, Trial};

const PROMISES: &str = "promises.json";
const REPAIR: &str = "repair.diff";

pub fn demo(name: DemoName, keep: Option<&Path>, json: bool) -> Result<()> {
    let demo = match name {
        DemoName::Price => Demo::PRICE,
        DemoName::Coupon => Demo::COUPON,
    };
    let deadline = environment::deadline(None)?;
    let control = terminal::control(deadline)?;
    let scratch = Scratch::new()?;
    let dir = keep.unwrap_or(scratch.path());
    let case = demo.case()?;
    case.build(dir)?;

    let mut request = CheckRequest { trust_supplied_code: environment::trusts_supplied_code(), ..case.request(dir) };
    let mut command = format!("quietclash check --base main --branches {}", request.branches.join(","));
    let save = |name, text| std::fs::write(dir.join(name), text).map_err(Error::io(format!("cannot write {name}")));
    if let Some(promises) = demo.promises {
        save(PROMISES, promises)?;
        request.promises = super::check::promises(&dir.join(PROMISES))?;
        command += &format!(" --promises {PROMISES}");
    }
    if let Some(patch) = demo.repair {
        save(REPAIR, patch)?;
    }
    let check = |patch: Option<&str>| {
        let request = CheckRequest { patch: patch.map(String::from), ..request.clone() };
        terminal::with_progress(&control.renewed(deadline), |control| engine::check(&request, control))
    };
    if json {
        return terminal::print_json(&check(demo.repair)?);
    }

    say(|page| {
        page.prose(0, PLAIN, case.header("why").unwrap_or_default())
            .gap()
            .line(0, &[(DIM, "$ "), (STRONG, &command)])
            .gap()
    })?;
    terminal::print(&check(None)?.to_text(terminal::look()))?;
    if let Some(patch) = demo.repair {
        terminal::print("\n")?;
        say(|page| {
            page.line(0, &[(DIM, "$ "), (STRONG, &command), (STRONG, " --patch "), (STRONG, REPAIR)])
                .gap()
                .diff(2, patch)
                .gap()
        })?;
        terminal::print(&render::repair_text(&check(Some(patch))?, terminal::look()))?;
    }
    let invitation = match keep {
        Some(dir) => format!("The repository is in {}. Run these commands there.", dir.display()),
        None => "To try these commands yourself, run the demo again with `--keep DIR`.".into(),
    };
    terminal::print("\n")?;
    say(|page| page.prose(0, DIM, &invitation))
}

pub fn bench(filter: &str, json: bool) -> Result<()> {
    let cases: Vec<_> = CASES.iter().filter(|(name, _)| name.contains(filter)).collect();
    let Some(width) = cases.iter().map(|(name, _)| name.len()).max() else {
        return Err(Error::refused(
            format!("no case's name holds {filter:?}"),
            "Run `quietclash bench` to list them all.",
        ));
    };
    let deadline = environment::deadline(None)?;
    let control = terminal::control(deadline)?;
    let mut trials = Vec::new();
    for (name, text) in cases {
        let trial = suite::trial(name, text, &control.renewed(deadline))?;
        if !json {
            say(|page| row(page, &trial, width))?;
        }
        trials.push(trial);
    }
    let score = Score::of(trials);
    if json {
        return terminal::print_json(&score);
    }
    let share = |share: Option<f64>| share.map_or("n/a".into(), |share| format!("{share:.2}"));
    let Score { precision, recall, false_cleans, false_alarms, cases } = score;
    let (precision, recall) = (share(precision), share(recall));
    let figures =
        format!("precision {precision} · recall {recall} · false alarms {false_alarms} · false cleans {false_cleans}");
    let caveat = format!(
        "Model-labelled cases: {}. They are also this project's tests, so expect less on other code.",
        cases.len()
    );
    terminal::print("\n")?;
    say(|page| page.line(0, &[(STRONG, &figures)]).prose(0, DIM, &caveat))
}

fn row<'a>(page: &'a mut Page, trial: &Trial, width: usize) -> &'a mut Page {
    let outcome = match trial.outcome {
        Outcome::Caught => (GOOD, "✓ caught     "),
        Outcome::Passed => (GOOD, "✓ no alarm   "),
        Outcome::Undecided => (WARN, "? undecided  "),
        Outcome::Missed => (WARN, "✗ missed     "),
        Outcome::FalseClean => (BAD, "✗ false clean"),
        Outcome::FalseAlarm => (BAD, "✗ false alarm"),
    };
    let detail = format!("labelled {:?}, judged {:?}", trial.label, trial.verdict).to_lowercase();
    page.line(0, &[outcome, (PLAIN, &format!("  {:width$}  ", trial.name)), (DIM, &detail)])
}

fn say(write: impl FnOnce(&mut Page) -> &mut Page) -> Result<()> {
    let mut page = Page::new(terminal::look());
    write(&mut page);
    terminal::print(&page.finish())
}
