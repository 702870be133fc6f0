//! Renders the board whenever the ledger or the runs change: once, however many pages are open.

use std::time::{Duration, Instant};

use maud::Markup;
use tokio::sync::watch::{self, Receiver};

use super::view;
use crate::engine::Watch;

const GLANCE: Duration = Duration::from_millis(100);
/// Ages and expiries move without any event.
const TICK: Duration = Duration::from_secs(20);
/// However busy the ledger, the board rests this many times as long as it worked.
const REST: u32 = 3;

pub struct Frame {
    /// A hash of the markup.
    pub version: String,
    pub markup: Markup,
}

pub fn start(mut watch: Watch) -> Receiver<Frame> {
    let (frames, receiver) = watch::channel(next(&mut watch, true).expect("a fresh look gives a frame"));
    std::thread::spawn(move || {
        let (mut ticked, mut pause) = (Instant::now(), GLANCE);
        while !frames.is_closed() {
            std::thread::sleep(pause);
            let start = Instant::now();
            let anew = ticked.elapsed() > TICK;
            if anew {
                ticked = start;
            }
            if let Some(frame) = next(&mut watch, anew) {
                frames.send_replace(frame);
            }
            pause = GLANCE.max(start.elapsed() * REST);
        }
    });
    receiver
}

fn next(watch: &mut Watch, anew: bool) -> Option<Frame> {
    let markup = match watch.advance(anew) {
        Ok(false) => return None,
        Ok(true) => view::board(&watch.scene),
        Err(error) => view::trouble(&error.with_hint()),
    };
    Some(Frame { version: blake3::hash(markup.0.as_bytes()).to_hex()[..16].into(), markup })
}
