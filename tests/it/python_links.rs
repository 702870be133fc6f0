//! Python's names, imports and calls, as read without running anything.

use crate::support::checking::{check, outline, two_sides};

/// The links that break where one side rewrites `shop/core.py` and the other adds `shop/new.py`.
fn broken(before: &str, after: &str, added: &str) -> Vec<String> {
    let base = format!("//- src/shop/__init__.py\nfrom .core import *\n//- src/shop/core.py\n{before}");
    let repo = two_sides(&base, &format!("//- src/shop/core.py\n{after}"), &format!("//- src/shop/new.py\n{added}"));
    let report = check(&repo, &[]);
    let links = report["conflicts"].as_array().unwrap().iter().filter(|it| it["kind"] == "link");
    links.map(|it| it["dominantKind"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn calls_bind_by_position_name_and_default() {
    for (after, call, binds) in [
        ("a, b=1, c=2", "f(1, b=2)", true),
        ("a, **rest", "f(1, b=2)", true),
        ("*rest", "f(1, 2)", true),
        ("a", "f(1, b=2)", false),
        ("a", "f(*[1], b=2)", false),
        ("a, *, b=1", "f(1, 2)", false),
        ("a, /, b=1", "f(a=1)", false),
        ("b, a=1", "f(1, b=2)", false),
        ("a, b=1, *, c", "f(1)", false),
    ] {
        let added = format!("from shop import f\ndef g(xs):\n    return [f'{{{call}}}' for _ in xs]");
        let found = broken("def f(a, b=1): pass", &format!("def f({after}): pass"), &added);
        assert_eq!(found, if binds { vec![] } else { vec!["wrong-arguments"] }, "f({after}) called as {call}");
    }
}

#[test]
fn a_name_is_followed_through_every_kind_of_import() {
    for (added, way) in [
        ("from .core import old as it\ndef g(): return it()", "missing-export"),
        ("from shop import old", "missing-export"),
        ("from shop import *\ndef g(): return old()", "undefined-name"),
        ("import shop.core\ndef g(): return shop.core.old()", "missing-export"),
        ("def g():\n    from . import core\n    return core.old()", "missing-export"),
        ("from shop import core\n@core.old\ndef g(): pass", "missing-export"),
    ] {
        assert_eq!(broken("def old(f=None): return f", "def new(f=None): return f", added), [way], "{added}");
    }
}

#[test]
fn members_and_fields_are_followed_through_inheritance() {
    let class = |name: &str| format!("class Base:\n    def __init__(self):\n        self.{name} = 1");
    let reader = "from .core import Base\nclass Sub(Base):\n    def get(self): return self.size";
    assert_eq!(broken(&class("size"), &class("_size"), reader), ["missing-member"]);
    let with_property = class("_size") + "\n    @property\n    def size(self): return self._size";
    assert!(broken(&class("size"), &with_property, reader).is_empty());

    let record = |fields: &str| format!("from dataclasses import dataclass\n@dataclass\nclass Base:\n    {fields}");
    let maker = "from .core import *\n@dataclass\nclass Sub(Base):\n    y: int = 0\ndef make(): return Sub(x=1, y=2)";
    assert_eq!(broken(&record("x: int"), &record("left: int"), maker), ["wrong-arguments"]);
    assert!(broken(&record("x: int"), &record("x: int\n    z: int = 0"), maker).is_empty());
}

#[test]
fn an_import_that_one_side_dropped_is_missed_unless_the_name_is_built_in() {
    let file = |import: &str, end: &str| format!("//- m.py\n{import}\n\n\n\nA = 1\nB = 2\n\n\n{end}");
    for (import, used, expected) in
        [("import os", "os.sep", "conflict; undefined-name g <- os"), ("from builtins import str", "str(1)", "clean")]
    {
        let repo = two_sides(&file(import, ""), &file("", ""), &file(import, &format!("def g(): return {used}")));
        assert_eq!(outline(&check(&repo, &[])), expected);
    }
}
