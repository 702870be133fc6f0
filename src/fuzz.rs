//! Feeds parsers damaged copies of valid text, from a fixed seed. `PROPTEST_CASES` sets how many.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::git::{Repo, Tree};
use crate::suite::Demo;

const ODDITIES: &[&str] = &[
    "",
    "\n",
    "\r\n",
    " ",
    "\t",
    "\0",
    "\u{feff}",
    "é",
    "日",
    "🙂",
    "\"",
    "'",
    "\\",
    "/",
    "../",
    ":",
    ",",
    "{",
    "}",
    "(",
    ")",
    "[",
    "-",
    "+",
    "@",
    "%",
    "0",
    "18446744073709551615",
];

pub fn for_all<S: Strategy>(values: S, check: impl Fn(S::Value)) {
    let config = Config { failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let passes = |value| {
        check(value);
        Ok(())
    };
    runner.run(&values, passes).unwrap();
}

/// Calls `check` on `samples` with a few spans replaced, by oddities or by other parts of the samples.
pub fn for_mutants(samples: &[&str], check: impl Fn(&str)) {
    let owned = |texts: &mut dyn Iterator<Item = &str>| select(Vec::from_iter(texts.map(String::from)));
    let parts = |at: &'static [char]| owned(&mut samples.iter().flat_map(|sample| sample.split_inclusive(at)));
    let filler = prop_oneof![2 => owned(&mut ODDITIES.iter().copied()), 1 => parts(&['\n']), 1 => parts(&[' ', '\n'])];
    let edits = prop::collection::vec((any::<Index>(), prop_oneof![0..2usize, 0..40usize], filler), 1..5);
    let mutants = (owned(&mut samples.iter().copied()), edits).prop_map(|(mut text, edits)| {
        for (place, length, filler) in edits {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + length), &filler);
        }
        text
    });
    for_all(mutants, |text| check(&text));
}

/// The price demo's repository, and the tree of its base.
pub fn repository() -> (tempfile::TempDir, Repo, Tree) {
    let folder = tempfile::tempdir().unwrap();
    Demo::PRICE.case().unwrap().build(folder.path()).unwrap();
    let repo = Repo::open(folder.path()).unwrap();
    let tree = repo.tree(repo.head().unwrap()).unwrap();
    (folder, repo, tree)
}

#[test]
fn damaged_source_is_outlined_within_its_lines() {
    let script = "import a, { b as c } from './m';\nexport * as n from 'n';\n/** @param {Array<string>} x */\n\
        export default class K<T> extends a { static #p = 1; @d m(this: K, ...[x, { y = 1 }]: T[]): T | 'é' { \
        for (const z of x) switch (z?.k) { case 1: return `${y}` + /a(b)/g; } } }\nenum E { A = 1 }\n\
        module.exports = { f: async function* () { try { yield require('x').y; } catch { throw new E(); } } };\n";
    let python = "from ..a import b as c, d\nimport e.f\n__all__ = ['K']\n@dataclass\nclass K(c, metaclass=M):\n    \
        n: list[int] | None = None\n    async def m(self, a, /, *b, k: 'K' = f'{d!r}é', **z) -> str:\n        \
        \"\"\">>> m(1)\"\"\"\n        match a:\n            case [x, *_]: return [y for y in x if (w := y)]\n        \
        with e.f() as g: raise E(lambda q: q[1:])\n";
    for (path, sample) in [("m.ts", script), ("m.jsx", script), ("m.py", python)] {
        let language = crate::code::language_of(path).unwrap();
        for_mutants(&[sample], |text| {
            let outline = language.outline(path, text);
            let last = text.split('\n').count() as u32;
            assert!(outline.symbols.iter().all(|symbol| *symbol.lines.end() <= last));
            let _ = (language.specifiers(text), language.snippet(text), language.parse_type(text));
        });
    }
}
