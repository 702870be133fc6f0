//! Names that resolve only with the help of branches that a merge leaves out.

use super::faults::faults_in;
use crate::code::World;

/// What does not resolve in `file` of `world`, and does in each of `others`.
pub fn unresolved_only_in(world: &World, others: &[&World], file: &str) -> Option<String> {
    let known: Vec<_> = others.iter().flat_map(|other| faults_in(other, file)).collect();
    let mut faults = faults_in(world, file).into_iter();
    faults
        .find(|fault| !known.iter().any(|other| other.is_like(fault)))
        .map(|fault| format!("in {file}, {}", fault.problem))
}
