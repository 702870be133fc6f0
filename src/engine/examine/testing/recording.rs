//! What the tests did in the merge: the lines that they ran, and the arguments that they passed.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::code::{CheckpointKind, Sym, World, checkpoints_on, language_of};
use crate::engine::examine::Lab;
use crate::error::Result;
use crate::inputs::Value;
use crate::run::{Recorded, Unit};

#[derive(Default)]
pub struct Recording {
    units: BTreeMap<String, Arc<Unit>>,
    passes: Vec<Recorded>,
}

pub fn record(lab: &Lab, merge: &World, tests: &[String], watched: &[String]) -> Result<Recording> {
    let mut recording = Recording::default();
    let languages: BTreeMap<_, _> =
        tests.iter().filter_map(|file| language_of(file)).map(|it| (it.name(), it)).collect();
    for (name, language) in languages.into_iter().filter(|_| !lab.control.is_over()) {
        lab.control.progress("recording the arguments that the tests pass");
        let own = |files: &[String]| -> Vec<_> {
            files.iter().filter(|file| language_of(file).is_some_and(|it| it.name() == name)).cloned().collect()
        };
        let (driver, watched) = (lab.runners.driver(language)?, own(watched));
        recording.passes.extend(driver.record_tests(merge, &own(tests), &watched, lab.control)?);
        recording.units.extend(
            watched
                .into_iter()
                .filter_map(|file| Some((driver.unit(merge, &file)?, file)).map(|(unit, file)| (file, unit))),
        );
    }
    Ok(recording)
}

impl Recording {
    fn passes_of(&self, file: &str, checkpoint: usize) -> impl Iterator<Item = &Recorded> {
        self.passes.iter().filter(move |pass| pass.file == file && pass.checkpoint as usize == checkpoint)
    }

    fn entry(&self, function: &Sym) -> Option<usize> {
        self.units.get(&*function.file)?.entry_of(function)
    }

    pub fn has_entered(&self, function: &Sym) -> bool {
        self.entry(function).is_some_and(|entry| self.passes_of(&function.file, entry).next().is_some())
    }

    pub fn has_run(&self, file: &str, line: u32) -> bool {
        self.units.get(file).is_some_and(|unit| {
            let on_line = checkpoints_on(&unit.checkpoints, line);
            let needed = on_line
                .iter()
                .enumerate()
                .filter(|(nth, index)| *nth == 0 || unit.checkpoints[**index].kind != CheckpointKind::Throw);
            !on_line.is_empty() && needed.into_iter().all(|(_, index)| self.passes_of(file, *index).next().is_some())
        })
    }

    /// In an order that does not depend on which test ran first.
    pub fn arguments(&self, function: &Sym) -> Vec<Vec<Value>> {
        let passes = self.entry(function).into_iter().flat_map(|entry| self.passes_of(&function.file, entry));
        let sorted: BTreeMap<_, _> =
            passes.filter_map(|pass| pass.args.clone()).map(|args| (format!("{args:?}"), args)).collect();
        sorted.into_values().take(64).collect()
    }
}
