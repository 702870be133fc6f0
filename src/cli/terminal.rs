//! Output: colour and progress on a terminal, plain text when piped.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::signals;
use crate::control::Control;
use crate::error::{Error, Result};
use crate::report::render::{BAD, Look, Render, neutralise};

const WIDEST_PROSE: usize = 110;

pub fn look() -> Look {
    let columns = console::Term::stdout().size_checked().map(|(_, columns)| usize::from(columns).min(WIDEST_PROSE));
    Look { colour: anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never, width: columns }
}

/// A reader that went away, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::io("cannot write the output")(error)),
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&format!("{:#}\n", serde_json::json!(value)))
}

pub fn show(answer: &(impl Render + Serialize), json: bool) -> Result<()> {
    if json { print_json(answer) } else { print(&answer.to_text(look())) }
}

pub fn complain(error: &Error) {
    let message = neutralise(&error.with_hint().lines().map(str::trim).collect::<Vec<_>>().join(" "));
    let style = BAD.bold();
    let _ = writeln!(anstream::stderr(), "{style}error:{style:#} {message}");
}

/// A control that signals cancel. Make one for each process.
pub fn control(deadline: Duration) -> Result<Control> {
    let control = Control::new(deadline);
    let signalled = control.clone();
    signals::on_stop(move || signalled.cancel())?;
    Ok(control)
}

/// Runs `work` with a spinner that names each stage, when standard error is a terminal.
pub fn with_progress<T>(control: &Control, work: impl FnOnce(&Control) -> T) -> T {
    if !io::stderr().is_terminal() {
        return work(control);
    }
    let style = ProgressStyle::with_template("{spinner:.cyan} {wide_msg:.dim}").expect("the template is valid");
    let spinner = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(80));
    let listener = spinner.clone();
    let outcome = work(&control.clone().with_progress(move |stage| listener.set_message(neutralise(stage))));
    spinner.finish_and_clear();
    outcome
}
