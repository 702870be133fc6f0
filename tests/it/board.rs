//! The board, in headless Chromium. With `--nocapture`, the last test prints the figures in `docs/board.md`.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use quietclash::coordinate::{Clash, Peer};
use quietclash::ledger::{Ledger, Record};
use quietclash::report::{self, Activity, Catch, CatchState, Rule, Statement};
use serde_json::json;

use crate::hook::{CALLER, PROJECT};
use crate::support::agent::Agent;
use crate::support::browser::{Board, Browser};
use crate::support::mcp::Client;
use crate::support::program::{assert_holds, run};
use crate::support::repo::TestRepo;

const MARKUP: &str = "<img src=x onerror=alert(1)><b>bold</b> & \"quotes\"";

#[test]
fn a_catch_appears_live_and_is_settled_by_keyboard_and_both_agents_hear() {
    let repo = TestRepo::new(PROJECT);
    let [one, two] = ["agent-a", "agent-b"].map(|name| Agent::new(&repo.worktree(name)));
    let board = Board::start(repo.path());
    let mut browser = Browser::open(&board.url);
    assert_holds(&browser.texts("#lanes")[0], &["No agent is at work"]);
    assert!(!browser.run("return page.url()").to_string().contains("token"));

    one.edit("price.js", "parsePrice", "readPrice");
    assert_ne!(two.write("total.js", CALLER).denial, "");
    assert_eq!(browser.texts(".link > title"), ["parsePrice, breaks: agent-b and agent-a"]);
    assert_holds(&browser.texts(".lane:has-text('renamed')")[0], &["agent-a", "renamed parsePrice to readPrice"]);
    let middles = "const middle = (box) => Math.round(box.y + box.height / 2);
        const of = async (it) => Promise.all((await page.locator(it).all()).map((one) => one.boundingBox().then(middle)));
        return [await of('.lane'), await of('.link circle')]";
    let middles = browser.run(middles);
    assert_eq!(middles[0], middles[1], "the link ends on both lanes");

    two.write("total.js", CALLER);
    for agent in [&one, &two] {
        agent.stop(false);
        agent.stop(true);
    }
    browser.run("await page.locator('#waiting input').pressSequentially('Keep both')");
    let mut client = Client::start(repo.path());
    client.call("post_decision", json!({"topic": MARKUP, "choice": "</p><script>alert(1)</script>\u{202e}"}));
    client.call("report_failure", json!({"approach": "Parse with a regex", "error": MARKUP}));
    assert_holds(&browser.texts("#decisions .entry")[0], &[MARKUP, r"</p><script>alert(1)</script>\u{202e}"]);
    assert_eq!(browser.texts("#failures pre"), [MARKUP]);
    assert_eq!(
        browser.run("return [await page.locator('main :is(img, script, .entry b)').count(), await audit()]"),
        json!([0, []])
    );

    // The field has kept its text and the focus through those updates.
    browser.run("await page.keyboard.type(' names'); await page.keyboard.press('Enter')");
    assert_holds(&browser.texts("#catches .catch:has-text('settled')")[0], &["Keep both names"]);
    for agent in ["agent-a", "agent-b"] {
        let message = &client.call("inbox", json!({"agent": agent})).0["messages"][0];
        assert_eq!([&message["from"], &message["text"]], ["person", "Keep both names"]);
    }
    assert_holds(&browser.texts("#figures")[0], &["0waiting for you", "tokens saved (estimate)"]);

    repo.branch("cents", "//- price.js\nexport const parsePrice = (text) => Number(text) * 100;");
    repo.branch("total", &format!("//- total.js\n{CALLER}")).branch("docs", "//- notes.md\nthree");
    run(repo.path(), &["check", "--branches", "cents,total,docs", "--call", "total.js:total('42')"]).exits(1);
    assert_eq!(browser.texts("#plan .matrix .bad"), ["✗", "✗"]);
    browser.run("await page.click('.run')");
    let values = browser.texts(".finding > figure .world pre");
    assert_eq!(values[..2], ["(n/a)", "(n/a)"]);
    let marks = browser.texts(".finding > figure mark");
    assert_eq!(values[2].replace(&marks[0], &marks[1]), values[3]);
    assert_eq!((browser.texts(".hunks .diff").len(), browser.run("return audit()")), (2, json!([])));
}

#[test]
fn only_its_own_page_with_the_token_changes_anything() {
    let repo = TestRepo::new(PROJECT);
    Ledger::open(&repo.path().join(".git")).unwrap().publish(&catch(0, 1, CatchState::Waiting)).unwrap();
    let board = Board::start(repo.path());
    let (host, token) = board.url.strip_prefix("http://").unwrap().split_once("/#token=").unwrap();
    let send = |request: &str, headers: &str, body: &str| {
        let mut stream = TcpStream::connect(host).unwrap();
        let fixed = format!("Connection: close\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
        stream.write_all(format!("{request} HTTP/1.1\r\n{headers}\r\n{fixed}\r\n\r\n{body}").as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    };
    let (ours, id) = (format!("Host: {host}"), catch(0, 1, CatchState::Open).id);
    let (trusted, outcome) =
        (format!("{ours}\r\nAuthorization: Bearer {token}"), json!({"id": id, "outcome": "x"}).to_string());
    for (request, headers, body, status) in [
        ("GET /", "Host: rebound.example", "", "403"),
        ("GET /", &format!("{ours}\r\nOrigin: http://127.0.0.1:1"), "", "403"),
        ("GET /runs/..%2F..%2Fconfig", &ours, "", "404"),
        ("POST /settle", &ours, &outcome, "403"),
        ("POST /settle", &format!("{ours}\r\nAuthorization: Bearer guess"), &outcome, "403"),
        ("POST /settle", &format!("{trusted}\r\nOrigin: https://other.example"), &outcome, "403"),
        ("POST /settle", &trusted, r#"{"id": "none", "outcome": "x"}"#, "400"),
        ("POST /settle", &trusted, &outcome.replace("\"x\"", "\" \""), "400"),
    ] {
        assert_eq!(&send(request, headers, body)[9..12], status, "{request} {headers}");
    }
    let page = send("GET /", &ours, "");
    assert!(page.contains("Waiting for you") && page.contains("frame-ancestors 'none'") && !page.contains(token));
    assert_holds(&send("POST /settle", &trusted, &outcome), &["200 OK", r#""state":"settled""#]);
    let port = host.strip_prefix("127.0.0.1:").unwrap();
    assert_holds(&run(repo.path(), &["ui", "--no-open", "--port", port]).exits(2).stderr, &["cannot listen on port"]);
}

fn catch(one: usize, other: usize, state: CatchState) -> Catch {
    let names = [one, other].map(|number| format!("agent-{number}"));
    let peers = names.each_ref().map(|name| Peer { lane: name, agent: name });
    let clash = Clash::new(Rule::Removed, peers, "price.js", "parse", "One calls `parse`, which is gone.".into());
    Catch { state, work_tokens: 1000, ..clash.showing("-function parse() {\n+function read() {").catch }
}

#[test]
fn two_hundred_agents_and_ten_thousand_events_stay_live() {
    let repo = TestRepo::new(PROJECT);
    let ledger = Ledger::open(&repo.path().join(".git")).unwrap();
    let decide = |topic: String| {
        let statement = Statement::Decision { topic, choice: "a choice".into(), rationale: "a reason ".repeat(20) };
        ledger.append(&Record::new("agent-0".into(), None, statement, Vec::new())).map(drop)
    };
    let fill = || {
        for number in 0..200 {
            let [id, name, lane, worktree] = [(); 4].map(|()| format!("agent-{number}"));
            let activity = Activity::Working;
            ledger.publish(&report::Agent { id, name, lane, worktree, branch: None, subagent: None, activity })?;
            for step in 1..=10 {
                let unsettled = if number % 10 == 0 { CatchState::Waiting } else { CatchState::Open };
                ledger.publish(&catch(
                    number,
                    (number + step * 7) % 200,
                    if step == 1 { unsettled } else { CatchState::Resolved },
                ))?;
            }
            (0..39).try_for_each(|step| decide(format!("topic {number} {step}")))?;
        }
        Ok(())
    };
    ledger.atomically(fill).unwrap();
    assert_eq!(ledger.verify().unwrap(), 10_000);

    let board = Board::start(repo.path());
    let mut browser = Browser::open(&board.url);
    assert_eq!([".lane", ".link", "#waiting .catch"].map(|it| browser.texts(it).len()), [200, 208, 20]);
    // 60% of 1,800 closed catches of 1,000 tokens.
    assert_holds(&browser.texts("#figures")[0], &["1.1Mtokens saved"]);
    let observe = "globalThis.pauses = [0];
        new PerformanceObserver((list) => pauses.push(...list.getEntries().map((it) => it.duration))).observe({ type: 'longtask' });
        Math.round(performance.getEntriesByType('navigation')[0].loadEventEnd)";
    let load = browser.run(&format!("return page.evaluate({observe:?})"));
    let mut delays = Vec::from_iter((0..20).map(|round| {
        let start = Instant::now();
        decide(format!("news {round}")).unwrap();
        browser.run(&format!("await page.waitForFunction(() => document.querySelector('#decisions strong').textContent === 'news {round}: ')"));
        start.elapsed()
    }));
    delays.sort();
    let pause = browser.run("return page.evaluate('Math.max(...pauses)')");
    println!(
        "load {load} ms; an event shows in a median {:?}, slowest {:?}; longest task over 50 ms: {pause}",
        delays[10], delays[19]
    );

    browser.run("await page.locator('#waiting button').first().click()");
    browser.texts("#to-settle:text-is('19')");
    assert_holds(&browser.texts("#messages")[0], &["agent-0 adapts, and agent-7 keeps its work"]);
}
