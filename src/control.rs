//! A caller's hold on running work: its deadline, cancellation and progress.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub const DEFAULT_DEADLINE: Duration = Duration::from_secs(45);

/// Clones share one deadline and one cancellation.
#[derive(Clone)]
pub struct Control {
    deadline: Instant,
    cancelled: Arc<AtomicBool>,
    listener: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Control {
    pub fn new(time_allowed: Duration) -> Self {
        Self { deadline: Instant::now() + time_allowed, cancelled: Arc::default(), listener: Arc::new(|_| {}) }
    }

    /// `listener` hears one short phrase as each stage starts.
    pub fn with_progress(self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { listener: Arc::new(listener), ..self }
    }

    /// A new deadline, under the same cancellation.
    pub fn renewed(&self, time_allowed: Duration) -> Self {
        Self { deadline: Instant::now() + time_allowed, ..self.clone() }
    }

    pub fn progress(&self, stage: &str) {
        tracing::debug!(stage);
        (self.listener)(stage);
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Whether work should stop, for either reason.
    pub fn is_over(&self) -> bool {
        self.is_cancelled() || self.remaining().is_zero()
    }

    /// Sleeps until the deadline, or a cancellation.
    pub fn wait_out(&self) {
        while !self.is_over() {
            std::thread::sleep(self.remaining().min(Duration::from_millis(20)));
        }
    }
}

impl Default for Control {
    fn default() -> Self {
        Self::new(DEFAULT_DEADLINE)
    }
}
