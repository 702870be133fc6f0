//! Lists the labelled cases, so that `quietclash bench` carries them in the binary.

use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=tests/cases");
    let mut names = Vec::new();
    for entry in fs::read_dir("tests/cases")? {
        names.extend(entry?.file_name().to_string_lossy().strip_suffix(".case").map(String::from));
    }
    names.sort();
    let text = |name| format!(r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/{name}.case"))"#);
    let rows: String = names.iter().map(|name| format!("({name:?}, {}),", text(name))).collect();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("cases.rs"), format!("&[{rows}]"))?)
}
