//! Reading unified diffs as people and models write them, where hunk counts and prefixes are often wrong.

use crate::error::{Error, Result};

const MOST_FILES: usize = 1000;
const MOST_HUNKS: usize = 5000;

/// The edits to one file. Paths are as written, with any `a/` and `b/`; `None` is `/dev/null`.
#[derive(Default)]
pub struct FilePatch<'a> {
    pub old: Option<String>,
    pub new: Option<String>,
    pub mode: Option<u32>,
    /// The old file stays, as after `copy from`.
    pub is_copy: bool,
    pub is_rename: bool,
    pub hunks: Vec<Hunk<'a>>,
}

pub struct Hunk<'a> {
    pub header: &'a str,
    /// The first old line, counted from 1.
    pub start: Option<usize>,
    pub lines: Vec<Line<'a>>,
    pub old_lacks_newline: bool,
    pub new_lacks_newline: bool,
}

#[derive(Clone, Copy)]
pub enum Line<'a> {
    Kept(&'a str),
    Removed(&'a str),
    Added(&'a str),
}

pub fn parse(patch: &str) -> Result<Vec<FilePatch<'_>>> {
    let lines: Vec<&str> = patch.trim_start_matches('\u{feff}').lines().collect();
    let mut files: Vec<FilePatch> = Vec::new();
    let (mut rest, mut in_git_header) = (&lines[..], false);
    while let [line, following @ ..] = rest {
        let mut used = 1;
        if let Some(paths) = line.strip_prefix("diff --git ") {
            let (old, new) = split_git_paths(paths);
            files.push(FilePatch { old: path_of(old), new: path_of(new), ..FilePatch::default() });
            in_git_header = true;
        } else if starts_file(rest) {
            let mut file = files.pop_if(|_| in_git_header).unwrap_or_default();
            (file.old, file.new) = (path_of(&line[4..]), path_of(&following[0][4..]));
            files.push(file);
            (used, in_git_header) = (2, false);
        } else if let Some(file) = files.last_mut() {
            if line.starts_with("@@") {
                let body = hunk_body(line, following);
                file.hunks.push(parse_hunk(line, body));
                (used, in_git_header) = (1 + body.len(), false);
            } else if line.starts_with("GIT binary patch") || line.starts_with("Binary files ") {
                return Err(Error::refused("the patch changes a binary file", "Pass a diff of text files only."));
            } else if in_git_header {
                read_git_header(line, file);
            } else if line.starts_with(['+', '-']) && !matches!(line.trim_end(), "--" | "---") && !file.hunks.is_empty()
            {
                let hint = "Start every line of a hunk with a space, + or -.";
                return Err(Error::refused(format!("the patch has a change outside any hunk: {line:?}"), hint));
            }
        }
        rest = &rest[used..];
    }
    if files.len() > MOST_FILES || files.iter().map(|file| file.hunks.len()).sum::<usize>() > MOST_HUNKS {
        let cause = format!("a patch takes at most {MOST_FILES} files and {MOST_HUNKS} hunks");
        return Err(Error::refused(cause, "Pass only the repair."));
    }
    Ok(files)
}

fn starts_file(lines: &[&str]) -> bool {
    matches!(lines, [old, new, hunk, ..] if old.starts_with("--- ") && new.starts_with("+++ ") && hunk.starts_with("@@"))
}

fn read_git_header(line: &str, file: &mut FilePatch) {
    if let Some(mode) = line.strip_prefix("new file mode ").or(line.strip_prefix("new mode ")) {
        file.mode = u32::from_str_radix(mode.trim(), 8).ok();
    }
    if line.starts_with("new file mode ") {
        file.old = None;
    } else if line.starts_with("deleted file mode ") {
        file.new = None;
    }
    file.is_copy |= line.starts_with("copy from ");
    file.is_rename |= line.starts_with("rename from ");
}

/// Paths may hold spaces, so the split is before a `b/` or a quote, or else in the middle.
fn split_git_paths(paths: &str) -> (&str, &str) {
    let middle = paths.find(" \"").or_else(|| paths.find(" b/")).unwrap_or(paths.len() / 2);
    paths.split_at_checked(middle).unwrap_or((paths, paths))
}

fn path_of(field: &str) -> Option<String> {
    let path = field.split('\t').next().unwrap_or(field).trim();
    match path.strip_prefix('"').and_then(|path| path.strip_suffix('"')) {
        Some(quoted) => Some(unquote(quoted.as_bytes())),
        None => (path != "/dev/null").then(|| path.to_owned()),
    }
}

/// Undoes git's C-style quoting.
fn unquote(mut quoted: &[u8]) -> String {
    let mut bytes = Vec::new();
    loop {
        let (byte, rest) = match quoted {
            [b'\\', a @ b'0'..=b'3', b, c, rest @ ..] => ((a & 7) << 6 | (b & 7) << 3 | (c & 7), rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        quoted = rest;
    }
}

/// A hunk runs for as long as its lines look like a hunk's, whatever its header counts.
fn hunk_body<'a, 'b>(header: &str, lines: &'b [&'a str]) -> &'b [&'a str] {
    let ends_at = |index: &usize| {
        let (line, rest) = (lines[*index], &lines[*index..]);
        let is_mail_signature =
            matches!(rest, ["-- ", version, ..] if version.starts_with(|c: char| c.is_ascii_digit()));
        !(line.is_empty() || line.starts_with([' ', '+', '-', '\\'])) || starts_file(rest) || is_mail_signature
    };
    let mut body = &lines[..(0..lines.len()).find(ends_at).unwrap_or(lines.len())];
    // An empty line is context that lost its space, unless it only trails the hunk.
    let counted = old_range(header).map_or(0, |(_, count)| count);
    let mut old_lines = body.iter().filter(|line| !line.starts_with(['+', '\\'])).count();
    while let [before @ .., ""] = body
        && old_lines != counted
    {
        (body, old_lines) = (before, old_lines - 1);
    }
    body
}

fn old_range(header: &str) -> Option<(usize, usize)> {
    let range = header.split_whitespace().nth(1)?.strip_prefix('-')?;
    let (start, count) = range.split_once(',').unwrap_or((range, "1"));
    Some((start.parse().ok()?, count.parse().ok()?))
}

fn parse_hunk<'a>(header: &'a str, body: &[&'a str]) -> Hunk<'a> {
    let start = old_range(header).map(|(start, _)| start);
    let mut hunk = Hunk { header, start, lines: Vec::new(), old_lacks_newline: false, new_lacks_newline: false };
    for line in body {
        let (mark, text) = line.split_at_checked(1).unwrap_or((" ", ""));
        let text = text.trim_start_matches('\u{feff}');
        match mark {
            "+" => hunk.lines.push(Line::Added(text)),
            "-" => hunk.lines.push(Line::Removed(text)),
            " " => hunk.lines.push(Line::Kept(text)),
            _ => {
                hunk.old_lacks_newline |= !matches!(hunk.lines.last(), Some(Line::Added(_)));
                hunk.new_lacks_newline |= !matches!(hunk.lines.last(), Some(Line::Removed(_)));
            }
        }
    }
    hunk
}
