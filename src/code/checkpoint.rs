//! The places in running code that report having run.

use std::ops::RangeInclusive;

#[derive(Debug, Clone)]
pub struct Checkpoint {
    pub lines: RangeInclusive<u32>,
    pub kind: CheckpointKind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CheckpointKind {
    /// The start of a function, which spans all of it.
    Entry,
    Statement,
    Throw,
    /// One arm of a conditional expression.
    Arm,
    /// Any other part of an expression. It guides the search, and stands for no line.
    Branch,
}

/// The checkpoint that stands for a line, then the others that start on it.
pub fn checkpoints_on(checkpoints: &[Checkpoint], line: u32) -> Vec<usize> {
    let around = checkpoints
        .iter()
        .enumerate()
        .filter(|(_, it)| !matches!(it.kind, CheckpointKind::Arm | CheckpointKind::Branch) && it.lines.contains(&line));
    let (starting, enclosing): (Vec<_>, Vec<_>) = around.partition(|(_, it)| *it.lines.start() == line);
    // A line that only holds a callback runs with the statement around it, whether or not that is called.
    let continues = starting.first().is_none_or(|(_, first)| first.kind == CheckpointKind::Entry);
    enclosing.last().filter(|_| continues).into_iter().chain(&starting).map(|(index, _)| *index).collect()
}
