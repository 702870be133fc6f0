//! The lines that must run before a meeting counts as having run.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::code::{Checkpoint, CheckpointKind, Expr, Sym, SymbolKind, checkpoints_on};
use crate::engine::examine::round::Met;
use crate::judge::{MERGE, Trial};
use crate::overlap::{Cause, Comparison, Meeting, Role, Side, Tie};
use crate::run::Driver;

/// A file and a line of the merge.
pub type Line = (String, u32);

struct Goal {
    line: Line,
    /// The first stands for the line. The others lie in branches and callbacks on it.
    checkpoints: Vec<(u32, CheckpointKind)>,
    /// The arms of the expressions on it.
    arms: Vec<(u32, CheckpointKind)>,
    /// Which of the meeting's causes changed it.
    cause: Option<(usize, Side)>,
    /// It runs while its module loads, and not during a call.
    on_load: bool,
}

/// One of these goals must be met.
struct Need {
    goals: Vec<usize>,
    /// Every statement on the line must run, and not only the first.
    whole_line: bool,
}

#[derive(Default)]
pub struct Goals {
    goals: Vec<Goal>,
    needs: Vec<Need>,
    /// Goals whose every arm is worth searching for, since no new option guards them.
    wishes: Vec<usize>,
}

/// The checkpoints that valid inputs passed: during calls, and at any time.
struct Passed(FxHashSet<u32>, FxHashSet<u32>);

fn is_code(symbol: &Sym) -> bool {
    symbol.is_callable() && !symbol.is_record || symbol.wraps_function()
}

impl Passed {
    fn by(trials: &[Trial]) -> Self {
        let merged = || trials.iter().filter(|trial| trial.is_valid()).map(|trial| &trial.outcomes[MERGE]);
        Self(
            merged().flat_map(|it| &it.hits).copied().collect(),
            merged().flat_map(|it| &it.load_hits).copied().collect(),
        )
    }

    fn meets(&self, goal: &Goal, whole_line: bool) -> bool {
        let wanted = goal
            .checkpoints
            .iter()
            .enumerate()
            .filter(|(index, (_, kind))| *index == 0 || whole_line && *kind == CheckpointKind::Statement);
        let has_run = !self.0.is_empty() || !self.1.is_empty();
        wanted.into_iter().all(|(_, (id, _))| self.0.contains(id) || goal.on_load && self.1.contains(id))
            && (has_run || goal.checkpoints.is_empty())
    }
}

impl Goals {
    pub fn of(met: &Met, meeting: &Meeting, driver: &dyn Driver) -> Self {
        let (comparison, mut all) = (&met.pairing.comparison, Self::default());
        let add = |all: &mut Self, symbol: &Sym, line, cause, on_load| {
            let unit =
                symbol.language().and_then(|_| driver.unit(comparison.merge(), &symbol.file)).unwrap_or_default();
            let on_line = checkpoints_on(&unit.checkpoints, line).into_iter();
            let mut checkpoints: Vec<_> =
                on_line.map(|index| (unit.first + index as u32, unit.checkpoints[index].kind)).collect();
            // A function's first line also holds the statement that declares it, which runs on load.
            let entry = checkpoints.iter().position(|(_, kind)| *kind == CheckpointKind::Entry);
            checkpoints.drain(..entry.filter(|_| is_code(symbol) && line == symbol.line()).unwrap_or(0));
            let is_arm = |it: &Checkpoint| it.kind == CheckpointKind::Arm && *it.lines.start() == line;
            let arms = (unit.first..)
                .zip(&unit.checkpoints)
                .filter(|(_, it)| is_arm(it))
                .map(|(id, it)| (id, it.kind))
                .collect();
            all.goals.push(Goal {
                arms,
                line: (symbol.file.to_string(), line),
                checkpoints,
                cause,
                on_load: on_load || symbol.kind == SymbolKind::Class,
            });
            all.goals.len() - 1
        };
        let mut first_use = u32::MAX;
        for (index, cause) in meeting.causes.iter().enumerate() {
            let on_load = cause.chain.iter().any(|(symbol, _)| !is_code(symbol) && !symbol.is_class());
            let mut lines = comparison.changed_lines(cause.side, &cause.symbol);
            lines.extend(lines.is_empty().then(|| cause.symbol.line()));
            let changed: Vec<_> = lines
                .into_iter()
                .map(|line| add(&mut all, &cause.symbol, line, Some((index, cause.side)), on_load))
                .collect();
            let is_target = cause.symbol == meeting.target;
            if is_target && meeting.is_direct() {
                // A `throw` ends the call, so nothing of the other side's can follow it.
                let is_needed = |goal: &usize| {
                    all.goals[*goal].checkpoints.first().is_some_and(|(_, kind)| *kind != CheckpointKind::Throw)
                };
                let needs: Vec<_> = changed
                    .iter()
                    .copied()
                    .filter(is_needed)
                    .map(|goal| Need { goals: vec![goal], whole_line: true })
                    .collect();
                all.needs.extend(needs);
            } else if is_target && cause.symbol.kind != SymbolKind::Class
                || is_first_of_its_side(meeting, cause) && cause.tie == Tie::Certain && is_code(&cause.symbol)
            {
                if !is_target && !adds_option(comparison, cause) {
                    all.wishes.extend(&changed);
                }
                all.needs.push(Need { goals: changed, whole_line: false });
            }
            if is_target || !is_first_of_its_side(meeting, cause) || cause.tie == Tie::State {
                continue;
            }
            // A value counts as having run where it is read, and a loose tie where the target may follow it.
            let reader = if cause.tie == Tie::Loose {
                cause.chain.first()
            } else {
                cause.chain.iter().rfind(|(it, _)| is_code(it) && !is_code(&cause.symbol))
            };
            if let Some((reader, line)) = reader {
                let goals = vec![add(&mut all, reader, *line, None, on_load && reader != &meeting.target)];
                all.needs.push(Need { goals, whole_line: false });
            }
            // Each new call that leads to the change may get it wrong by itself.
            let written =
                meeting.author.map(|author| comparison.changed_lines(author, &meeting.target)).unwrap_or_default();
            let edges = met.graph.edges(&meeting.target);
            for edge in edges
                .to
                .iter()
                .filter(|edge| !edge.loose && edge.target == cause.chain[1].0 && written.contains(&edge.line))
            {
                let goals = vec![add(&mut all, &meeting.target, edge.line, None, on_load)];
                all.needs.push(Need { goals, whole_line: true });
                first_use = first_use.min(edge.line);
            }
        }
        // So may what the new code does with the answer.
        for (index, goal) in all.goals.iter().enumerate() {
            let is_own = goal.cause.is_some_and(|(cause, _)| meeting.causes[cause].symbol == meeting.target);
            let is_statement = goal.checkpoints.first().is_some_and(|(_, kind)| *kind == CheckpointKind::Statement);
            if is_own && is_statement && goal.line.1 > first_use && comparison.is_new(&meeting.target) {
                all.needs.push(Need { goals: vec![index], whole_line: true });
            }
        }
        // Loading it runs all that a value without functions of its own has to run.
        let mut holds_function = meeting.target.kind != SymbolKind::Value;
        meeting.target.body.walk(&mut |expr| holds_function |= matches!(expr, Expr::Function(_) | Expr::Call(_)));
        all.needs.retain(|_| holds_function);
        all
    }

    pub fn unmet(&self, trials: &[Trial]) -> Vec<Vec<Line>> {
        let (passed, has_run) = (Passed::by(trials), trials.iter().any(Trial::is_valid));
        let is_met =
            |need: &&Need| has_run && need.goals.iter().any(|&goal| passed.meets(&self.goals[goal], need.whole_line));
        let mut unmet: Vec<Vec<_>> = self
            .needs
            .iter()
            .filter(|need| !is_met(need))
            .map(|need| need.goals.iter().map(|&goal| self.goals[goal].line.clone()).collect())
            .collect();
        unmet.dedup();
        unmet
    }

    /// The checkpoints in the other side's change that existing inputs may reach, and that none has.
    pub fn unmet_wishes(&self, trials: &[Trial]) -> Vec<(u32, &Line)> {
        let passed = Passed::by(trials);
        let wished = self.wishes.iter().map(|&goal| &self.goals[goal]).filter(|goal| !goal.on_load);
        let all = wished.flat_map(|goal| goal.checkpoints.iter().chain(&goal.arms).map(move |it| (it, &goal.line)));
        let open = all.filter(|((id, kind), _)| *kind != CheckpointKind::Throw && !passed.0.contains(id));
        open.map(|((id, _), line)| (*id, line)).collect()
    }

    /// Whether any changed line, needed or not, has yet to run.
    pub fn has_more(&self, trials: &[Trial]) -> bool {
        let passed = Passed::by(trials);
        self.goals.iter().any(|goal| !passed.meets(goal, true))
    }

    pub fn lines_run(&self, trials: &[Trial]) -> BTreeSet<Line> {
        let (passed, has_run) = (Passed::by(trials), trials.iter().any(Trial::is_valid));
        self.goals.iter().filter(|goal| has_run && passed.meets(goal, true)).map(|goal| goal.line.clone()).collect()
    }

    /// The changed lines that ran, and those that did not.
    pub fn changed_lines(&self, ran: &BTreeSet<Line>) -> (Vec<String>, Vec<String>) {
        let changed: BTreeSet<_> =
            self.goals.iter().filter(|goal| goal.cause.is_some()).map(|goal| &goal.line).collect();
        let listed = |has_run| {
            changed
                .iter()
                .filter(|line| ran.contains(**line) == has_run)
                .map(|(file, line)| format!("{file}:{line}"))
                .collect()
        };
        (listed(true), listed(false))
    }

    /// Whether one input passed a line of a cause, or the cause has no line to pass.
    pub fn passes(&self, trial: &Trial, cause: usize) -> bool {
        let mut own = self.goals.iter().filter(|goal| goal.cause.is_some_and(|(index, _)| index == cause));
        own.any(|goal| {
            goal.on_load || goal.checkpoints.first().is_none_or(|(id, _)| trial.outcomes[MERGE].hits.contains(id))
        })
    }

    /// Whether one input passed a statement of a side's that `plain` inputs do not.
    pub fn takes_new_branch(&self, trial: &Trial, side: Side, usual: &FxHashSet<u32>) -> bool {
        let own = self.goals.iter().filter(|goal| goal.cause.is_some_and(|(_, by)| by == side));
        own.flat_map(|goal| &goal.checkpoints)
            .any(|(id, _)| !usual.contains(id) && trial.outcomes[MERGE].hits.contains(id))
    }
}

/// What lies below another change of the same side may be there for options that the target never passes.
fn is_first_of_its_side(meeting: &Meeting, cause: &Cause) -> bool {
    let is_same_side =
        |symbol: &Sym| meeting.causes.iter().any(|other| other.side == cause.side && other.symbol == *symbol);
    Some(cause.side) != meeting.author
        && !cause.chain[..cause.chain.len() - 1].iter().any(|(symbol, _)| is_same_side(symbol))
}

/// Whether a change brings a parameter or a member that its file did not know, which old callers cannot pass.
fn adds_option(comparison: &Comparison, cause: &Cause) -> bool {
    let Some(before) = comparison.counterpart(Role::Fork, &cause.symbol) else { return true };
    let params = |symbol: &Sym| symbol.function().map_or(0, |it| it.params.len());
    let members = |symbol: &Sym| symbol.uses.iter().flat_map(|used| used.reference.path.clone()).collect::<Vec<_>>();
    let known: FxHashSet<_> = before.neighbours().flat_map(|it| members(&it)).collect();
    let is_builtin = |name: &str| before.language().is_some_and(|it| it.method(name).is_some());
    params(&cause.symbol) > params(&before)
        || members(&cause.symbol).iter().any(|it| !known.contains(it) && !is_builtin(it))
}
