//! Two models propose, rebut and revise. Rules score them, and the answer is put together from their own words.

mod points;
mod position;
mod rubric;

use std::time::Instant;

use serde_json::json;

use self::points::said_by;
use self::position::{MOST_ISSUES, Position, Rebuttal};
pub use self::position::{Plan, Review};
use super::{Model, Question, together};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::report::{Debate, Ending, Point, Score};

const REBUT: &str = "Rebut the other side's proposal with at most three issues and one improvement. Raise only real \
    faults: no issues is a good answer if it has none.";
const REVISE: &str = "Revise your last proposal: take what is right in the rebuttal, and keep what is not answered.";

/// Titled pieces of text that both sides are shown.
pub type Material = Vec<(String, String)>;

struct Side<'a, P> {
    model: &'a Model,
    name: String,
    stance: &'static str,
    position: P,
    /// The other side's rebuttal of `position`.
    against: Rebuttal,
}

struct Floor<'a> {
    material: &'a Material,
    control: &'a Control,
    failures: Vec<Error>,
}

/// Holds at most `most_rounds` rounds. It fails only if neither model proposes anything.
pub fn hold<P: Position>(
    models: &[Model; 2],
    material: &Material,
    most_rounds: usize,
    control: &Control,
) -> Result<Debate> {
    let mut floor = Floor { material, control, failures: Vec::new() };
    let mut sides = floor.open::<P>(models);
    let mut rounds = 1;
    let ending = loop {
        if sides.len() < 2 {
            break Ending::Unopposed;
        }
        floor.rebut(&mut sides);
        if !floor.failures.is_empty() {
            break Ending::CutShort;
        }
        let issues = sides.iter().map(|side| side.against.issues.len()).sum();
        let scores = [&floor.score(&sides[0]), &floor.score(&sides[1])];
        match rubric::early_ending([&sides[0].position, &sides[1].position], issues, scores) {
            Some(ending) => break ending,
            None if rounds >= most_rounds => break Ending::RoundLimit,
            None => rounds += 1,
        }
        floor.revise(&mut sides);
        if !floor.failures.is_empty() {
            break Ending::CutShort;
        }
    };
    floor.close(sides, ending, rounds)
}

impl Floor<'_> {
    fn open<'m, P: Position>(&mut self, models: &'m [Model; 2]) -> Vec<Side<'m, P>> {
        let mut names = models.each_ref().map(Model::name);
        if names[0] == names[1] {
            names = [1, 2].map(|seat| format!("{} {seat}", names[0]));
        }
        let questions = [0, 1].map(|seat| (&models[seat], self.question(P::TASK, P::STANCES[seat])));
        let positions = self.ask_both("proposing", &questions, P::validate);
        let side = |(seat, position): (usize, Option<P>)| {
            let (model, name, stance) = (&models[seat], names[seat].clone(), P::STANCES[seat]);
            Some(Side { model, name, stance, position: position?, against: Rebuttal::default() })
        };
        positions.into_iter().enumerate().filter_map(side).collect()
    }

    fn rebut<P: Position>(&mut self, sides: &mut [Side<P>]) {
        let questions = [(&sides[0], &sides[1]), (&sides[1], &sides[0])].map(|(target, critic)| {
            let question = self.question(REBUT, critic.stance).quoting("Your proposal", &pretty(&critic.position));
            (critic.model, question.quoting("The other side's proposal", &pretty(&target.position)))
        });
        for (side, rebuttal) in sides.iter_mut().zip(self.ask_both::<Rebuttal>("rebutting", &questions, |_| Ok(()))) {
            side.against = rebuttal.unwrap_or_default();
            side.against.issues.retain(|issue| !issue.trim().is_empty());
            side.against.issues.truncate(MOST_ISSUES);
        }
    }

    fn revise<P: Position>(&mut self, sides: &mut [Side<P>]) {
        let questions = [&sides[0], &sides[1]].map(|side| {
            let question = self.question(&format!("{REVISE} {}", P::TASK), side.stance);
            let question = question.quoting("Your last proposal", &pretty(&side.position));
            (side.model, question.quoting("The rebuttal", &pretty(&side.against)))
        });
        for (side, revised) in sides.iter_mut().zip(self.ask_both("revising", &questions, P::validate)) {
            if let Some(position) = revised {
                (side.position, side.against) = (position, Rebuttal::default());
            }
        }
    }

    fn close<P: Position>(self, mut sides: Vec<Side<P>>, ending: Ending, rounds: usize) -> Result<Debate> {
        if self.control.is_cancelled() {
            return Err(Error::Cancelled);
        }
        // After a failure, one side may have gone unrebutted through no merit of its own.
        let merit = |score: Score| score.total - if ending == Ending::CutShort { score.unrebutted } else { 0 };
        sides.sort_by_key(|side| std::cmp::Reverse(merit(self.score(side))));
        let Some(leader) = sides.first() else { return Err(neither(&self.failures)) };
        let critic = &sides[sides.len() - 1].name;
        let improvement =
            Vec::from_iter(Some(leader.against.improvement.clone()).filter(|text| !text.trim().is_empty()));
        Ok(Debate {
            summary: Point { text: leader.position.summary().trim().into(), by: vec![leader.name.clone()] },
            answer: P::assemble(&sides.iter().map(|side| (&*side.name, &side.position)).collect::<Vec<_>>()),
            objections: said_by(critic, &leader.against.issues),
            improvements: said_by(critic, &improvement),
            ending,
            scores: sides.iter().map(|side| self.score(side)).collect(),
            rounds,
            notes: self.failures.iter().map(Error::with_hint).collect(),
        })
    }

    fn question(&self, task: &str, stance: &str) -> Question {
        let question = Question::new(&format!("{task} You are one side of a debate. {stance}"));
        self.material.iter().fold(question, |question, (title, text)| question.quoting(title, text))
    }

    fn ask_both<T: serde::de::DeserializeOwned + schemars::JsonSchema + Send>(
        &mut self,
        stage: &str,
        questions: &[(&Model, Question); 2],
        validate: fn(&T) -> Result<(), String>,
    ) -> Vec<Option<T>> {
        self.control.progress(&format!("{} and {} are {stage}", questions[0].0.name(), questions[1].0.name()));
        let started = Instant::now();
        let answers = together(questions, |(model, question)| model.ask(question, self.control, validate));
        tracing::debug!(stage, took = ?started.elapsed());
        answers.into_iter().map(|answer| answer.map_err(|error| self.failures.push(error)).ok()).collect()
    }

    fn score<P: Position>(&self, side: &Side<P>) -> Score {
        let shown: String = self.material.iter().flat_map(|(title, text)| [title, "\n", text, "\n"]).collect();
        rubric::score(&side.name, &side.position, &side.against, &shown)
    }
}

/// Both sides' failures as one error.
pub fn neither(failures: &[Error]) -> Error {
    let causes: Vec<_> = failures.iter().map(Error::to_string).collect();
    let mut hints: Vec<_> = failures.iter().filter_map(Error::hint).collect();
    hints.dedup();
    Error::refused(causes.join(", and "), format!("{} Or choose another pair with --models.", hints.join(" ")))
}

fn pretty(value: &impl serde::Serialize) -> String {
    format!("{:#}", json!(value))
}
