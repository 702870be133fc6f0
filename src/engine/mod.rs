//! The one entry point of every front end.

mod assist;
mod check;
mod doctor;
mod examine;
mod explain;
mod paths;
mod post;
mod recall;
mod request;
mod room;
mod status;
mod stop;
mod talk;
mod watch;

pub use assist::{Assistant, Debaters, Motion, judge, judge_in_background, settled_pairs};
pub use check::check;
pub use doctor::{Diagnosis, Health, doctor};
pub use explain::{ExplainRequest, explain};
pub use post::{Decision, DecisionPromise, Failure, accept, post_decision, report_failure};
pub use request::{Call, CheckRequest, Promise, Tests};
pub use room::{Joined, join_room, leave_room, received_promises, room_state};
pub use status::{PERSON, settle, status, status_of};
pub use stop::before_stop;
pub use talk::{Knowledge, Question, Reader, ask, inbox, post_knowledge};
pub use watch::{Scene, StoredRun, Watch, stored_report};
