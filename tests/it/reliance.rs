//! What new code relies on in the other side's code, and when that counts as having run.

use crate::support::checking::{assert_outline, check, check_branches, two_sides};
use crate::support::program::assert_holds;
use crate::support::repo::write_files;

#[test]
fn what_new_code_does_with_the_answer_must_run_and_the_remedy_can_be_followed() {
    let js = two_sides(
        "//- rate.js\nexports.rate = (n) => n * 2;",
        "//- rate.js\nexports.rate = (n) => n + n;",
        "
        //- use.js
        const { rate } = require('./rate');
        class Till {
          ring(n) {
            const due = rate(n);
            if (due / 7919 === 1009) {
              return 'jackpot';
            }
            return due;
          }
        }
        module.exports = { Till };
        ",
    );
    let python = two_sides(
        "//- rate.py\ndef rate(n):\n    return n * 2",
        "//- rate.py\ndef rate(n):\n    return n + n",
        "
        //- use.py
        from rate import rate
        class Till:
            def ring(self, n):
                due = rate(n)
                if due / 7919 == 1009:
                    return 'jackpot'
                return due
        ",
    );
    for (repo, file, start) in [(js, "use.js", "let it = new Till();"), (python, "use.py", "it = Till();")] {
        let report = check(&repo, &[]);
        assert_outline(&report, "inconclusive; skip Till.ring");
        assert_holds(report["skipped"][0]["remedy"].as_str().unwrap(), &[start]);
        assert_outline(&check(&repo, &["--call", &format!("{file}:{start} it.ring(3995135.5)")]), "clean");
    }
}

#[test]
fn a_branch_that_the_merge_never_takes_is_a_conflict() {
    let find = |miss: &str| format!("//- find.ts\nexport const find = (n: number) => (n === 0 ? {miss} : n);");
    let b = "
        //- label.ts
        import { find } from './find';
        export const label = (n: number) => (find(n > 900 ? 0 : 1) === undefined ? 'none' : 'some');
    ";
    let repo = two_sides(&find("undefined"), &find("null"), b);
    assert_outline(&check(&repo, &[]), "conflict; broken-contract label <- find");
}

#[test]
fn a_changed_default_is_a_changed_contract() {
    let cap = |limit: u32| format!("//- cap.py\ndef cap(n: int, limit={limit}):\n    return min(n, limit)");
    let b = "//- fee.py\nfrom cap import cap\ndef fee(n: int):\n    return cap(n) + 1";
    assert_outline(&check(&two_sides(&cap(5000), &cap(6000), b), &[]), "conflict; broken-contract fee <- cap");
}

#[test]
fn a_fix_for_an_error_that_nobody_meant_is_no_conflict() {
    let after = |month: &str| {
        format!("//- month.py\nfrom datetime import date\ndef after(day: date):\n    return date(day.year, {month}, 1)")
    };
    let b = "
        //- plan.py
        from datetime import date
        from month import after
        def plan(day: date):
            return after(after(after(after(after(after(day))))))
    ";
    let repo = two_sides(&after("day.month + 1"), &after("day.month % 12 + 1"), b);
    assert_outline(&check(&repo, &[]), "review; narrow-change plan <- after");
}

#[test]
fn a_parameter_may_be_what_a_changed_factory_makes() {
    let tally = |unit: u32| {
        format!(
            "//- tally.js\nexport function makeTally() {{\n  let sum = 0;\n  const record = (n) => {{ sum += n * {unit}; }};\n  \
             return {{ record, balance: () => sum }};\n}}"
        )
    };
    let b =
        "//- tip.js\nexport function tip(tally, amount) {\n  tally.record(amount);\n  return tally.balance() / 10;\n}";
    assert_outline(&check(&two_sides(&tally(1), &tally(100), b), &[]), "conflict; broken-contract tip <- makeTally");
}

#[test]
fn a_call_that_refuses_made_up_text_gets_what_another_call_gave() {
    let seal = |unit: u32, extra: &str| {
        format!(
            "//- seal.py\nclass Seal:\n    def close(self, word: str):\n        return f'{{word}}~{{len(word) * {unit}}}~{{hash(word)}}'\n\n    \
             def open(self, text: str):\n        word, size, mark = (text.split('~') + ['', ''])[:3]\n        \
             if mark != str(hash(word)):\n            raise LookupError(text)\n        return int(size)\n{extra}"
        )
    };
    let half = "\n    def half(self, text: str):\n        self.close('')\n        size = self.open(text)\n        return size / 2\n";
    let repo = two_sides(&seal(1, ""), &seal(8, ""), &seal(1, half));
    let report = check(&repo, &[]);
    assert_outline(&report, "conflict; broken-contract Seal.half <- Seal.close");
    assert_holds(report["conflicts"][0]["evidence"][0]["input"].as_str().unwrap(), &["previous = it.close("]);
}

#[test]
fn a_field_that_lost_its_reader_is_for_review() {
    let board = |body: &str| format!("//- board.js\nexport class Board {{\n  urgent(cards) {{ return {body}; }}\n}}");
    let card = |extra: &str| format!("//- card.js\nexport class Card {{\n  flagged = true;\n  {extra}\n}}");
    let base = format!("{}\n{}", board("cards.filter((card) => card.flagged)"), card(""));
    let repo = two_sides(&base, &board("this.index ?? []"), &card("calm() { this.flagged = false; }"));
    assert_outline(&check(&repo, &[]), "review; changed-store Card.calm <- Board.urgent");
}

#[test]
fn an_import_that_cannot_be_followed_to_a_change_is_a_skip() {
    let rate = |factor: u32| format!("//- lib/rate.js\nexport const rate = (n) => n * {factor};");
    let user =
        |name: &str| format!("//- use.js\nimport {{ {name} }} from '~/rate';\nexport const use = (n) => {name}(n);");
    assert_outline(&check(&two_sides(&rate(2), &rate(200), &user("rate")), &[]), "inconclusive; skip use");
    assert_outline(&check(&two_sides(&rate(2), &rate(200), &user("other")), &[]), "clean");
}

#[test]
fn a_copy_of_a_meeting_runs_once() {
    let twice = |file: &str, code: &str| format!("//- {file}\n{code}\n//- port/{file}\n{code}");
    let rate = |body: &str| twice("rate.js", &format!("export const rate = (n) => {body};"));
    let b = twice("use.js", "import { rate } from './rate.js';\nexport const use = (n) => rate(n) + 1;");
    let report = check(&two_sides(&rate("n * 2"), &rate("n + n"), &b), &[]);
    assert_outline(&report, "clean");
    assert_eq!(report["summary"]["probed"], 1);
    assert_holds(&report["notes"].to_string(), &["port/use.js is a copy"]);
}

#[test]
fn no_case_sees_what_an_earlier_one_left_in_a_python_module() {
    let counter = |step: &str| {
        format!(
            "//- count.py\ndef make():\n    seen = []\n    def note(n):\n        seen.append(n)\n        return len(seen)\n    return note\n\
             note = make()\nLOG = []\nclass Total:\n    calls = 0\n\
             def count(n: int):\n    LOG.append(n)\n    Total.calls += 1\n    assert max(note(n), Total.calls, len(LOG)) < 40\n    return {step}"
        )
    };
    let b = "//- use.py\nfrom count import count\ndef use(n: int):\n    return count(n) if n > 0 else 0";
    let repo = two_sides(&counter("n * 2"), &counter("n + n"), b);
    let traced = crate::support::program::command(repo.path(), &["check", "--base", "main", "--branches", "a,b"])
        .env("QUIETCLASH_LOG", "trace")
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&traced.stderr);
    assert!(traced.status.success() && log.matches("case=").count() > 40 && !log.contains("AssertionError"), "{log}");
}

#[test]
fn a_public_field_that_no_method_reads_is_observed() {
    let flag = |name: &str, extra: &str| {
        format!(
            "//- flag.ts\nexport class Flag {{\n  constructor(private text: string) {{}}\n  name() {{ return {name}; }}\n\n  isLong() {{ return true; }}\n  {extra}\n}}"
        )
    };
    let b = flag("this.text", "useEnv() { this.variable = `APP_${this.name()}`; return this; }");
    let repo = two_sides(&flag("this.text", ""), &flag("this.text.slice(1)", ""), &b);
    assert_outline(&check(&repo, &[]), "conflict; broken-contract Flag.useEnv <- Flag.name");
}

#[test]
fn a_new_branch_that_changes_behaviour_and_was_not_taken_is_a_skip() {
    let rate = |rare: &str| format!("//- rate.ts\nexport const rate = (n: number) => ({rare} n);");
    let b = "//- use.ts\nimport { rate } from './rate';\nexport const use = (n: number) => {\n  const far = n * 7919 + 0.25;\n  return rate(far);\n};";
    assert_outline(&check(&two_sides(&rate(""), &rate("n === 40 ? 0 :"), b), &[]), "inconclusive; skip use");
    assert_outline(&check(&two_sides(&rate(""), &rate("n === 40 ? 40 :"), b), &[]), "clean");
}

#[test]
fn a_library_that_works_only_through_its_entry_point_is_loaded_through_it() {
    let scale = |factor: u32| {
        format!(
            "//- scale.js\nimport {{ units }} from './units.js';\nexport const scale = (n) => units.metre.size * n * {factor};"
        )
    };
    let base = format!(
        "{}\n//- units.js\nexport const units = {{}};\n//- index.js\nimport {{ units }} from './units.js';\nunits.metre = {{ size: 1 }};",
        scale(1)
    );
    let b = "//- use.js\nimport { scale } from './scale.js';\nexport const use = (n) => scale(n) + 1;";
    assert_outline(&check(&two_sides(&base, &scale(100), b), &[]), "conflict; broken-contract use <- scale");
}

#[test]
fn a_cap_that_a_surcharge_passes_is_a_conflict_and_two_surcharges_are_not() {
    let price = |first: &str, last: &str| {
        format!(
            "//- price.ts\nexport function price(big: boolean, late: boolean) {{\n  let due = big ? 130 : 50;\n  {first}\n  due *= 1;\n  {last}\n  return due;\n}}"
        )
    };
    let verdict = |first| {
        check(&two_sides(&price("", ""), &price(first, ""), &price("", "if (late) due += 7;")), &[])["verdict"].clone()
    };
    assert_eq!([verdict("due = Math.min(due, 100);"), verdict("if (big) due += 3;")], ["conflict", "review"]);
}

#[test]
fn a_method_that_overrides_what_became_a_property_is_a_broken_link() {
    let base = |mark: &str| format!("//- base.py\nclass Base:\n{mark}    def size(self):\n        return 1");
    let b = "//- big.py\nfrom base import Base\nclass Big(Base):\n    def size(self):\n        return 9";
    assert_outline(
        &check(&two_sides(&base(""), &base("    @property\n"), b), &[]),
        "conflict; lost-override Big.size <- Base.size",
    );
}

#[test]
fn a_named_branch_whose_work_is_all_uncommitted_means_that_work() {
    let repo = two_sides(
        "//- rate.js\nexports.rate = (n) => n * 2;",
        "//- rate.js\nexports.rate = (n) => n * 200;",
        "//- note.md\nHello",
    );
    let worktree = repo.beside("agent");
    repo.git(&["worktree", "add", "-q", "-b", "agent", worktree.to_str().unwrap(), "main"]);
    write_files(&worktree, "//- use.js\nconst { rate } = require('./rate');\nexports.use = (n) => rate(n);");
    assert_outline(&check_branches(&repo, "a,agent", &[]), "conflict; broken-contract use <- rate");
}

#[test]
fn a_class_inside_a_function_that_returns_it_has_methods_of_its_own() {
    let size = |factor: u32, extra: &str| {
        format!(
            "//- size.js\nvar lib = {{}};\nlib.Size = (function () {{\n  function Size(n) {{ this.n = n; }}\n  \
             Size.prototype.metres = function () {{ return this.n * {factor}; }};\n\n  Size.unit = 'm';\n  {extra}\n  \
             return Size;\n}})();\nmodule.exports = lib;"
        )
    };
    let b = size(1, "Size.prototype.area = function () { return this.metres() * this.metres(); };");
    assert_outline(
        &check(&two_sides(&size(1, ""), &size(100, ""), &b), &[]),
        "conflict; broken-contract Size.area <- Size.metres",
    );
}

#[test]
fn a_change_is_seen_wherever_it_stands() {
    let python = |form: &str| format!("//- show.py\ndef show(n: int):\n    return f'{{n:{form}}}'");
    let b = "//- use.py\nfrom show import show\ndef use(n: int):\n    return show(n)";
    assert_outline(&check(&two_sides(&python("d"), &python("09d"), b), &[]), "conflict; broken-contract use <- show");
    let typescript = |factor: u32| format!("//- show.ts\nexport const show = (n: number) => <number>(n * {factor});");
    let b = "//- use.ts\nimport { show } from './show';\nexport const use = (n: number) => show(n);";
    let shadowed = |factor: u32| {
        format!("//- show.js\nexport class Show {{\n  of(n) {{ return n * {factor}; }}\n  static of = 1;\n}}")
    };
    let user = "//- use.js\nimport { Show } from './show.js';\nexport const use = (n) => new Show().of(n);";
    assert_outline(
        &check(&two_sides(&shadowed(1), &shadowed(9), user), &[]),
        "conflict; broken-contract use <- Show.of",
    );
    assert_outline(&check(&two_sides(&typescript(1), &typescript(9), b), &[]), "conflict; broken-contract use <- show");
}

#[test]
fn an_export_is_followed_however_it_is_made() {
    for export in ["if (typeof module === 'object') { module.exports = lib; }", "Object.assign(module.exports, lib);"] {
        let lib = |factor: u32| {
            format!("//- lib.js\nvar lib = {{}};\nlib.rate = function (n) {{ return n * {factor}; }};\n{export}")
        };
        let b = "//- use.js\nconst lib = require('./lib');\nexports.use = (n) => lib.rate(n);";
        assert_outline(&check(&two_sides(&lib(2), &lib(200), b), &[]), "conflict; broken-contract use <- lib.rate");
    }
}
