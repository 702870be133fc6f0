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
    /// One arm of an expression. It guides the search, and stands for no line.
    Branch,
}

/// The checkpoints that stand for a line: the ones that start on it, or else the innermost around it.
pub fn checkpoints_on(checkpoints: &[Checkpoint], line: u32) -> Vec<usize> {
    let around = checkpoints.iter().enumerate();
    let around: Vec<_> =
        around.filter(|(_, it)| it.kind != CheckpointKind::Branch && it.lines.contains(&line)).collect();
    let latest_start = around.iter().map(|(_, it)| *it.lines.start()).max();
    let innermost = around.iter().filter(|(_, it)| Some(*it.lines.start()) == latest_start);
    let mut found: Vec<_> = innermost.map(|(index, _)| *index).collect();
    if latest_start != Some(line) {
        found.drain(..found.len().saturating_sub(1));
    }
    found
}
