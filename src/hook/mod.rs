//! `quietclash hook`: one payload in, and at most one reply out.

mod payload;
mod wake;

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use self::payload::Payload;
pub use self::wake::wait_for_news;
use crate::control::Control;
use crate::coordinate::{Caller, Ruling, Session};
use crate::engine;
use crate::error::Result;
use crate::report::Activity;
use crate::report::render::neutralise;

/// For all the checks of one stop.
const STOP_BUDGET: Duration = Duration::from_secs(20);
/// Claude Code shows only a preview of anything over 10,000 characters.
const MOST_BYTES: usize = 9500;
/// These only read and write the ledger.
const LEDGER_TOOLS: [&str; 5] = ["ask", "inbox", "post_decision", "post_knowledge", "report_failure"];

/// The reply to print, if there is anything to say.
pub fn answer(input: &str) -> Result<Option<Value>> {
    let Ok(payload) = serde_json::from_str::<Payload>(input) else { return Ok(None) };
    match reply_to(&payload) {
        // Hooks fail open, so the person is told once that they protect nothing.
        Err(error) if payload.hook_event_name == "SessionStart" => {
            let notice = format!("quietclash cannot coordinate this agent: {}", neutralise(&error.with_hint()));
            Ok(Some(json!({"systemMessage": notice})))
        }
        reply => reply,
    }
}

fn reply_to(payload: &Payload) -> Result<Option<Value>> {
    let event = &*payload.hook_event_name;
    let file = payload.edited_file();
    let activity = match event {
        // Compaction poses as a subagent of no type.
        "SubagentStop" if payload.agent_type.as_deref() == Some("") => return Ok(None),
        "SessionEnd" => Some(Activity::Ended),
        "SessionStart" | "SubagentStart" | "UserPromptSubmit" | "PreToolUse" => Some(Activity::Working),
        // These may run in the background, and so after the agent has stopped.
        "PostToolUse" | "PostToolUseFailure" | "Stop" | "SubagentStop" => None,
        _ => return Ok(None),
    };
    let Some(mut session) = Session::find(&payload.caller(file.as_deref()))? else { return Ok(None) };
    session.announce(activity.unwrap_or(session.agent.activity))?;
    if event != "PreToolUse" {
        crate::ledger::room::keep_relay_running(&session.location.common_dir);
    }
    let path = file.as_deref().and_then(|file| file.strip_prefix(&session.location.root).ok());

    let mut reply = json!({"hookEventName": event});
    let mut said = match event {
        "SessionEnd" => return Ok(None),
        "Stop" | "SubagentStop" => return stop(&mut session, payload),
        "SessionStart" | "SubagentStart" => session.briefing()?,
        "PreToolUse" => before_tool(&session, payload, path, &mut reply)?,
        "PostToolUse" | "PostToolUseFailure" => {
            after_tool(&session, payload, path)?;
            // An agent that has stopped in the meantime would not read the reply.
            if !session.is_at_work()? {
                return Ok(None);
            }
            Vec::new()
        }
        _ => Vec::new(),
    };
    said.extend(session.news(false)?);
    if !said.is_empty() {
        reply["additionalContext"] = for_model(&said.join("\n\n")).into();
    }
    Ok(reply.as_object().is_some_and(|fields| fields.len() > 1).then(|| json!({"hookSpecificOutput": reply})))
}

fn before_tool(session: &Session, payload: &Payload, path: Option<&Path>, reply: &mut Value) -> Result<Vec<String>> {
    if let Some(tool) = payload.our_tool() {
        credit(session, tool, payload, reply);
    }
    let on_disk = |path| std::fs::read(session.location.root.join(path)).unwrap_or_default();
    let Some(edit) = path.and_then(|path| payload.edit(path, &on_disk(path))) else { return Ok(Vec::new()) };
    let Ruling { denial, hints } = session.before_edit(&edit)?;
    if let Some(denial) = denial {
        reply["permissionDecision"] = "deny".into();
        reply["permissionDecisionReason"] = for_model(&denial).into();
    }
    Ok(hints)
}

/// The server cannot tell who calls it or from where, so both go into the arguments.
fn credit(session: &Session, tool: &str, payload: &Payload, reply: &mut Value) {
    let Some(mut input) = payload.tool_input.as_object().cloned() else { return };
    let is_absent = |value: Option<&Value>| value.is_none_or(|value| value.is_null() || value == "");
    if LEDGER_TOOLS.contains(&tool) && is_absent(input.get("repo")) {
        if is_absent(input.get("agent")) {
            input.insert("agent".into(), session.agent.name.clone().into());
        }
        // A promise is code and an acceptance silences a finding, so those stay the user's to permit.
        if is_absent(input.get("promise")) && is_absent(input.get("accepts")) {
            reply["permissionDecision"] = "allow".into();
        }
    }
    if is_absent(input.get("repo")) {
        let root = &session.location.root;
        let folder = if payload.cwd.starts_with(root) { &payload.cwd } else { root };
        input.insert("repo".into(), folder.to_string_lossy().into());
        reply["updatedInput"] = input.into();
    }
}

fn after_tool(session: &Session, payload: &Payload, path: Option<&Path>) -> Result<()> {
    let response = |field: &str| payload.tool_response[field].as_str().unwrap_or_default();
    if let Some(command) = payload.tool_input["command"].as_str().filter(|_| !payload.is_interrupt) {
        let output = payload.error.clone().unwrap_or_else(|| [response("stdout"), response("stderr")].join("\n"));
        session.after_command(command, &output, payload.error.is_some())?;
    } else if let Some(edit) = path.and_then(|path| payload.edit(path, response("originalFile").as_bytes()))
        && payload.error.is_none()
    {
        session.after_edit(&edit)?;
    }
    session.refresh_if_stale()?;
    // A command runs in the agent's folder, even if the agent last edited another worktree.
    if path.is_none()
        && !payload.cwd.starts_with(&session.location.root)
        && let Some(at_home) = Session::find(&Caller { editing: Some(&payload.cwd), ..payload.caller(None) })?
    {
        at_home.refresh_if_stale()?;
    }
    session.ledger.checkpoint()
}

fn stop(session: &mut Session, payload: &Payload) -> Result<Option<Value>> {
    let checked = match session.is_guest() {
        true => Ok(None),
        false => engine::before_stop(session, !payload.stop_hook_active, &Control::new(STOP_BUDGET)),
    };
    if let Ok(Some(reason)) = &checked {
        return Ok(Some(json!({"decision": "block", "reason": for_model(reason)})));
    }
    session.announce(if session.agent.subagent.is_some() { Activity::Ended } else { Activity::Idle })?;
    session.ledger.prune()?;
    session.ledger.checkpoint()?;
    checked.map(|_| None)
}

fn for_model(text: &str) -> String {
    let text = Vec::from_iter(text.lines().map(neutralise)).join("\n");
    format!("quietclash: {}", &text[..text.floor_char_boundary(MOST_BYTES)])
}
