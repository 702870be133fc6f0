//! A debate as text.

use super::page::{DIM, PLAIN, Page, count};
use super::{Reader, Render, sections};
use crate::report::{Advice, Debate, Ending, Point, Verdict};

impl Render for Debate {
    fn verdict(&self) -> Option<Verdict> {
        None
    }

    fn headline(&self) -> String {
        let names: Vec<_> = self.scores.iter().map(|score| &*score.provider).collect();
        let (leader, both, rounds) = (self.summary.by.join(" and "), names.join(" and "), count(self.rounds, "round"));
        match self.ending {
            Ending::Consensus => format!("{both} agree after {rounds}."),
            Ending::ClearWinner => format!("{leader} wins clearly after {rounds}."),
            Ending::RoundLimit => format!("{both} still differ after {rounds}. This answer follows {leader}."),
            Ending::CutShort => format!("The debate of {both} was cut short. This answer follows {leader}."),
            Ending::Unopposed => format!("Only {leader} answered, so this was not debated."),
        }
    }

    fn next_step(&self, _: Reader) -> String {
        "Models wrote this, and none of it was run or applied. Weigh it before you act on it.".into()
    }

    fn body(&self, page: &mut Page, _: Reader) {
        page.gap().prose(0, PLAIN, &self.summary.text);
        match &self.answer {
            Advice::Plan { assumptions, steps, risks } => {
                list(page, "Assumptions", assumptions);
                list(page, "Steps", steps);
                list(page, "Risks", risks);
            }
            Advice::Review { must_fix, should_fix } => {
                list(page, "Must fix", must_fix);
                list(page, "Should fix", should_fix);
            }
        }
        for (title, points) in [("Open objections", &self.objections), ("Improvements", &self.improvements)] {
            if !points.is_empty() {
                list(page, title, points);
            }
        }
        if self.ending != Ending::Unopposed {
            let scores: Vec<_> =
                self.scores.iter().map(|score| format!("{} {}", score.provider, score.total)).collect();
            page.gap().prose(0, DIM, &format!("Scores out of 100: {}", scores.join(", ")));
        }
        sections::notes(page, &self.notes);
    }
}

fn list(page: &mut Page, title: &str, points: &[Point]) {
    page.heading(title);
    if points.is_empty() {
        page.prose(2, DIM, "None named.");
    }
    for (index, Point { text, by }) in points.iter().enumerate() {
        page.hanging(2, (DIM, &format!("{}. ", index + 1)), (PLAIN, &format!("{text} [{}]", by.join(", "))));
    }
}
