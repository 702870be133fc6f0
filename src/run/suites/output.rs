//! Reading the output of go, cargo and tsc.

use std::collections::BTreeMap;

use serde_json::Value;

use super::packages::{go_module_path, nearest_with};
use super::{ProjectCommand, Stage, Status, TestResult, pattern, text, text_of};
use crate::code::{file_name, within};

#[derive(Default)]
pub struct Output {
    pub results: Vec<TestResult>,
    /// What is meant for people, without the JSON.
    pub text: String,
    /// Says which test started and never ended, if one did.
    pub unfinished: String,
    /// Says what the machine lacks, if the tool complained of that.
    pub missing: Option<String>,
}

pub fn read(stage: &Stage, command: &ProjectCommand, printed: &str) -> Output {
    let mut reader = Reader { stage, folder: &command.folder, output: Output::default() };
    match command.argv.first().map(|program| file_name(program)) {
        Some("go") => reader.go(printed),
        Some("cargo") => reader.cargo(printed),
        Some("tsc") => reader.tsc(printed),
        _ => reader.output.text = printed.to_owned(),
    }
    reader.output
}

struct Reader<'a> {
    stage: &'a Stage,
    folder: &'a str,
    output: Output,
}

fn json_object(line: &str) -> Option<Value> {
    serde_json::from_str(line).ok().filter(Value::is_object)
}

impl Reader<'_> {
    /// The name leaves out the position, so that one error has one name in every world.
    fn add_compiler_error(&mut self, file: &str, line: &str, error: &str) {
        let file = self.stage.path_in_world(self.folder, file);
        let name = self.stage.tidy(&pattern!(r"(\.go):[0-9]+(?::[0-9]+)?").replace_all(error, "$1"));
        let message = format!("{file}:{line}: {error}");
        let result = TestResult { is_diagnostic: true, ..TestResult::new(&file, name, Status::Errored, message) };
        // A package is compiled again for its tests, with the same errors.
        if !self.output.results.contains(&result) {
            self.output.results.push(result);
        }
    }

    fn note_missing(&mut self, signs: &[&str], remedy: &str) {
        let line = self.output.text.lines().find(|line| signs.iter().any(|sign| line.contains(sign)));
        if let Some(line) = line {
            self.output.missing = Some(format!("lacks something that is not installed ({}); {remedy}", line.trim()));
        }
    }

    fn tsc(&mut self, printed: &str) {
        for error in pattern!(r"(?m)^(.+)\(([0-9]+),[0-9]+\): error (TS[0-9]+: .*)").captures_iter(printed) {
            self.add_compiler_error(&error[1], &error[2], &error[3]);
        }
        self.output.text = printed.to_owned();
    }

    fn go(&mut self, printed: &str) {
        let mut running: BTreeMap<(String, String), String> = BTreeMap::new();
        let (mut compiler, mut sources) = (String::new(), BTreeMap::new());
        for line in printed.lines() {
            let Some(event) = json_object(line) else {
                compiler.extend([line, "\n"]);
                continue;
            };
            let (said, test) =
                (text(&event["Output"]), (text(&event["Package"]).to_owned(), text(&event["Test"]).to_owned()));
            let status = match text(&event["Action"]) {
                "pass" if !test.1.is_empty() => Status::Passed,
                "skip" if !test.1.is_empty() => Status::Skipped,
                "fail" if !test.1.is_empty() => Status::Failed,
                action => {
                    if action == "build-output" {
                        compiler += said;
                    } else if test.1.is_empty() {
                        self.output.text += said;
                    } else if !["=== ", "--- "].iter().any(|marker| said.trim_start().starts_with(marker)) {
                        *running.entry(test).or_default() += said;
                    }
                    continue;
                }
            };
            let said = running.remove(&test).filter(|_| status == Status::Failed).unwrap_or_default();
            let message = said.split("\ngoroutine ").next().unwrap_or(&said);
            let status = if message.lines().any(|line| line.starts_with("panic: ")) { Status::Errored } else { status };
            let files = sources.entry(test.0).or_insert_with_key(|package| self.go_test_files(package));
            let declaration = format!("func {}(", test.1.split('/').next().unwrap_or(""));
            let file = files.iter().find(|(_, source)| source.contains(&declaration)).or(files.first());
            self.output.results.push(TestResult::new(file.map_or("go.mod", |(path, _)| path), test.1, status, message));
        }
        for error in pattern!(r"(?m)^([^\t ].*?\.go):([0-9]+)(?::[0-9]+)?: (.*)").captures_iter(&compiler) {
            self.add_compiler_error(&error[1], &error[2], &error[3]);
        }
        self.output.unfinished = running.keys().next_back().map(|(_, test)| format!(", in {test}")).unwrap_or_default();
        self.output.text += &compiler;
        self.note_missing(
            &["GOPROXY=off", "toolchain not available", "requires go >="],
            "run `go mod download` on the merged code",
        );
    }

    /// The test files of a package, with their text.
    fn go_test_files(&self, package: &str) -> Vec<(String, String)> {
        let (tree, inside) = (&self.stage.tree, within(self.folder, "go.mod"));
        let module = nearest_with(tree, &inside, "go.mod").unwrap_or(self.folder);
        let below = go_module_path(tree, module).and_then(|path| package.strip_prefix(&path)).unwrap_or("");
        let folder = format!("{module}{below}");
        let folder = folder.trim_start_matches('/');
        let tests = tree
            .list(folder)
            .into_iter()
            .map(|(name, _)| within(folder, &name))
            .filter(|path| path.ends_with("_test.go"));
        tests.filter_map(|path| text_of(tree, &path).map(|source| (path, source))).collect()
    }

    fn cargo(&mut self, printed: &str) {
        let mut roots: BTreeMap<String, String> = BTreeMap::new();
        let (mut file, mut first_of_binary, mut quoting) = (within(self.folder, "Cargo.toml"), 0, None::<usize>);
        for line in printed.lines() {
            if let Some(event) = json_object(line).filter(|event| event["reason"].is_string()) {
                let message = &event["message"];
                let span =
                    message["spans"].as_array().and_then(|spans| spans.iter().find(|span| span["is_primary"] == true));
                if let Some(span) = span.filter(|_| message["level"] == "error") {
                    self.add_compiler_error(
                        text(&span["file_name"]),
                        &span["line_start"].to_string(),
                        text(&message["message"]),
                    );
                } else if let Some(binary) = event["executable"].as_str() {
                    roots.insert(
                        file_name(binary).to_owned(),
                        self.stage.path_in_world(self.folder, text(&event["target"]["src_path"])),
                    );
                }
                continue;
            }
            self.output.text.extend([line, "\n"]);
            let results = &mut self.output.results;
            if let Some(header) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
                let name = rust_test_name(header);
                quoting = (first_of_binary..results.len()).find(|&index| {
                    results[index].is_failure() && results[index].name == name && results[index].message.is_empty()
                });
            } else if line == "failures:" || line.starts_with("test result: ") {
                quoting = None;
            } else if let Some(result) = quoting.map(|index| &mut results[index]) {
                if ["called `", "index out of bounds", "attempt to ", "Error: "]
                    .iter()
                    .any(|sign| line.starts_with(sign))
                {
                    result.status = Status::Errored;
                }
                if !line.starts_with("note: run with `RUST_BACKTRACE") {
                    result.message.extend([line, "\n"]);
                }
            } else if let Some(binary) = line.strip_prefix("     Running ").and_then(|rest| rest.strip_suffix(')')) {
                file = roots.get(file_name(binary)).cloned().unwrap_or_else(|| within(self.folder, "Cargo.toml"));
                first_of_binary = results.len();
            } else if let Some((test, outcome)) = line.strip_prefix("test ").and_then(|rest| rest.rsplit_once(" ... "))
            {
                let status = match outcome {
                    "ok" => Status::Passed,
                    "FAILED" => Status::Failed,
                    _ => Status::Skipped,
                };
                let documented = test.split_once(".rs - ").filter(|_| test.contains("(line "));
                let file = documented
                    .map_or(file.clone(), |(path, _)| self.stage.path_in_world(self.folder, &format!("{path}.rs")));
                results.push(TestResult::new(file, rust_test_name(test), status, ""));
            }
        }
        let offline = [
            "offline mode",
            "--offline",
            "failed to download",
            "failed to unpack",
            "is not installed",
            "requires rustc",
        ];
        self.note_missing(&offline, "run `cargo fetch` on the merged code");
    }
}

fn rust_test_name(printed: &str) -> String {
    pattern!(r" ?\(line [0-9]+\)| - should panic$| - compile(?: fail)?$").replace_all(printed, "").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::suites::Purpose;

    #[test]
    fn damaged_output_gives_no_more_results_than_it_has_lines() {
        let (_folder, repo, tree) = crate::fuzz::repository();
        let stage = Stage::new(&repo, &tree).unwrap();
        let go = r#"{"Action":"output","Package":"m/p","Test":"TestA/b","Output":"panic: é\ngoroutine 1"}
{"Action":"fail","Package":"m/p","Test":"TestA/b"}
./a.go:3:1: undefined: x"#;
        let cargo = r#"{"reason":"compiler-artifact","executable":"/t/a-1","target":{"src_path":"src/lib.rs"}}
     Running unittests src/lib.rs (t/a-1)
test a::b ... FAILED
test src/lib.rs - f (line 3) ... ok
---- a::b stdout ----
called `unwrap`
failures:"#;
        for (program, sample) in
            [("go", go), ("cargo", cargo), ("tsc", "a.ts(1,2): error TS1: é\nb.ts(3,4): error TS2: b")]
        {
            let (name, folder, timeout, purpose) = (String::new(), String::new(), Default::default(), Purpose::Tests);
            let command =
                ProjectCommand { name, argv: vec![program.into()], folder, timeout, purpose, vouches_for: vec![] };
            assert_eq!(read(&stage, &command, sample).results.len(), 2, "{program}");
            crate::fuzz::for_mutants(&[sample], |printed| {
                assert!(read(&stage, &command, printed).results.len() <= printed.lines().count());
            });
        }
    }
}
