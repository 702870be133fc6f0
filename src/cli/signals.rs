//! Turns a request to stop into a cancellation, so that clean-up runs.

use std::sync::OnceLock;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::error::{Error, Result};

static RECEIVED: OnceLock<i32> = OnceLock::new();

/// Calls `stop` on SIGINT, SIGTERM and SIGHUP. A second Ctrl-C ends the process at once.
pub fn on_stop(stop: impl Fn() + Send + 'static) -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP]).map_err(Error::io("cannot listen for signals"))?;
    std::thread::spawn(move || {
        for (earlier, signal) in signals.forever().enumerate() {
            RECEIVED.get_or_init(|| signal);
            stop();
            if earlier > 0 && signal == SIGINT {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        }
    });
    Ok(())
}

/// The shell's status for the signal that stopped the work, if one did.
pub fn exit_status() -> Option<u8> {
    RECEIVED.get().map(|signal| 128 + *signal as u8)
}

/// Calls `stop` on every Ctrl-C, for a prompt that outlives the work.
pub fn on_interrupt(stop: impl Fn() + Send + 'static) -> Result<()> {
    let mut signals = Signals::new([SIGINT]).map_err(Error::io("cannot listen for signals"))?;
    std::thread::spawn(move || signals.forever().for_each(|_| stop()));
    Ok(())
}
