//! The files that shape the inputs of a meeting: its code, its settings, and the tests and documents that show calls.

use std::collections::BTreeSet;

use crate::code::{Name, file_name, folder, folders_above, is_test_code, language_of, within};
use crate::inputs::Examples;
use crate::overlap::{Comparison, Meeting, Side};

const MAX_TESTS: usize = 8;
const MAX_NEAR_STEPS: usize = 24;
const SETTINGS: [&str; 4] = ["package.json", "tsconfig.json", "jsconfig.json", "pyproject.toml"];
const READMES: [&str; 4] = ["README.md", "readme.md", "Readme.md", "README.rst"];
const TEST_FOLDERS: [&str; 4] = ["test", "tests", "__tests__", "spec"];

pub struct Sources {
    /// Everything on which the result depends.
    pub files: BTreeSet<String>,
    /// The tests that the target's author wrote or changed.
    authored: BTreeSet<String>,
    tests: Vec<String>,
    readme: Option<String>,
}

fn stem(path: &str) -> &str {
    file_name(path).trim_start_matches("test_").split('.').next().unwrap_or_default()
}

impl Sources {
    pub fn of(comparison: &Comparison, meeting: &Meeting) -> Self {
        let (merge, target) = (comparison.merge(), &meeting.target);
        let above: Vec<_> = folders_above(&target.file).collect();
        let existing = |names: &[&str]| -> Vec<String> {
            above
                .iter()
                .flat_map(|folder| names.iter().map(|name| within(folder, name)))
                .filter(|path| merge.files.tree.entry(path).is_some())
                .collect()
        };
        let near: Vec<_> = meeting.reach.steps.iter().take(MAX_NEAR_STEPS).map(|step| &step.symbol).collect();
        let names_target = |file: &&str| {
            let symbols = merge.symbols(file);
            symbols
                .iter()
                .flat_map(|it| &it.uses)
                .any(|used| used.reference.last_name().is_some_and(|name| **name == *target.short_name()))
        };
        let changed_tests = |side| {
            comparison
                .files(side)
                .filter(|file| is_test_code(file) && !file.starts_with(".quietclash/"))
                .filter(names_target)
                .map(String::from)
        };
        let authored: BTreeSet<_> = Side::BOTH
            .into_iter()
            .filter(|&side| meeting.author != Some(side.other()))
            .flat_map(changed_tests)
            .collect();
        let folders = existing(&TEST_FOLDERS).into_iter().chain([folder(&target.file).to_owned()]);
        let listed = folders
            .flat_map(|folder| merge.files.tree.list(&folder).into_iter().map(move |(name, _)| within(&folder, &name)));
        let is_about = |test: &String| {
            is_test_code(test) && near.iter().any(|it| stem(&it.file) == stem(test) || it.short_name() == stem(test))
        };
        let tests: Vec<_> = authored.iter().cloned().chain(listed.filter(is_about)).take(MAX_TESTS).collect();
        let readme = existing(&READMES).into_iter().next();
        let code = meeting
            .reach
            .steps
            .iter()
            .map(|step| &step.symbol)
            .chain(&meeting.companions)
            .map(|it| it.file.to_string());
        let files = code.chain(existing(&SETTINGS)).chain(tests.clone()).chain(readme.clone()).collect();
        Self { files, authored, tests, readme }
    }

    pub fn examples(&self, comparison: &Comparison, meeting: &Meeting) -> Examples {
        let (merge, target, mut examples) = (comparison.merge(), &meeting.target, Examples::default());
        let Some(language) = language_of(&target.file) else { return examples };
        let near = || meeting.reach.steps.iter().take(MAX_NEAR_STEPS).map(|step| &step.symbol);
        for symbol in near().chain(&meeting.companions).filter(|symbol| !symbol.doc.is_empty()) {
            examples.add_prose(&symbol.name, language, &symbol.doc);
        }
        let code: BTreeSet<_> = near().map(|symbol| &*symbol.file).collect();
        for file in self.tests.iter().map(String::as_str).chain(code) {
            merge.outline(file).into_iter().for_each(|outline| examples.add_code(&file.into(), &outline));
        }
        // A module's opening text often has the only examples of its functions.
        let opening = merge.files.text(&target.file).unwrap_or_default();
        let opening = opening.split("\"\"\"").nth(1).filter(|text| text.contains(">>> "));
        opening.into_iter().for_each(|text| examples.add_prose(&target.file, language, text));
        if let Some(readme) = &self.readme {
            examples.add_prose(&readme.as_str().into(), language, &merge.files.text(readme).unwrap_or_default());
        }
        examples
    }

    /// Whether an example from `source` shows what the target's author meant.
    pub fn is_authored(&self, meeting: &Meeting, source: &Name, is_new: bool) -> bool {
        is_new && (*source == meeting.target.name || self.authored.contains(&**source))
    }
}
