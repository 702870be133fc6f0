//! What a person sees and settles, and what may pass between two ledgers.

use quietclash::engine;
use quietclash::ledger::Ledger;
use quietclash::report::{Activity, Agent, Catch, CatchState, Party, Rule};
use serde_json::json;

use crate::support::mcp::Client;
use crate::support::repo::TestRepo;

#[test]
fn an_outcome_crosses_ledgers_once_and_presence_and_promises_stay_behind() {
    let repos = [(); 2].map(|()| TestRepo::new(""));
    let [here, there] = repos.each_ref().map(|repo| Ledger::open(&repo.path().join(".git")).unwrap());
    let party = |name: &str| Party { lane: name.into(), agent: name.into(), advice: String::new(), interruptions: 0 };
    let catch = Catch {
        id: "c1".into(),
        rule: Rule::Removed,
        state: CatchState::Waiting,
        breaks: true,
        file: "a.js".into(),
        symbol: "f".into(),
        summary: String::new(),
        parties: ["one", "two"].map(party),
        evidence: String::new(),
        work_tokens: 0,
        outcome: None,
    };
    here.publish(&catch).unwrap();
    let [id, name, lane, worktree] = ["session", "one", "one", "/"].map(String::from);
    here.publish(&Agent { id, name, lane, worktree, branch: None, subagent: None, activity: Activity::Idle }).unwrap();
    let decision = json!({"topic": "t", "choice": "c", "promise": {"file": "p.js", "code": "1"}});
    Client::start(repos[0].path()).call("post_decision", decision);
    assert!(engine::settle(repos[0].path(), "c2", "Keep f").is_err());
    engine::settle(repos[0].path(), "c1", "Keep f").unwrap();
    there.publish(&catch).unwrap();

    let relay = |from: &Ledger, to: &Ledger| {
        from.outgoing(0, 100).unwrap().iter().filter(|event| to.receive(event).unwrap()).count()
    };
    assert_eq!([relay(&there, &here), relay(&here, &there), relay(&here, &there)], [0, 3, 0]);
    let [ours, theirs] = repos.each_ref().map(|repo| engine::status(repo.path()).unwrap());
    assert_eq!((ours.agents.len(), theirs.agents.len(), theirs.decisions.len()), (1, 0, 1));
    assert_eq!((theirs.catches.len(), theirs.catches[0].item.state), (1, CatchState::Settled));
    assert_eq!(theirs.messages[0].item.to, ["one", "two"]);
    assert_eq!([&here, &there].map(|ledger| ledger.promises_of(&["main".into()]).unwrap().len()), [1, 0]);
}
