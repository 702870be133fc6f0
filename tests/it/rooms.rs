//! Team rooms, on a real PostgreSQL. With `--nocapture`, these print the figures in `docs/rooms.md`.

use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Instant;

use quietclash::ledger::{Footprint, Ledger, Record};
use quietclash::report::{Message, Purpose, Statement};
use serde_json::json;

use crate::hook::{CALLER, PROJECT};
use crate::support::agent::{Agent, Heard, feed};
use crate::support::mcp::Client;
use crate::support::postgres::{Machine, PASSWORD, Postgres};
use crate::support::program::{assert_holds, eventually, finish};
use crate::support::repo::TestRepo;

fn decide(ledger: &Ledger, agent: &str, topic: &str) -> String {
    let statement = Statement::Decision { topic: topic.into(), choice: "yes".into(), rationale: String::new() };
    ledger.append(&Record::new(agent.into(), None, statement, Vec::new())).unwrap()
}

#[test]
fn a_rename_on_one_machine_stops_a_stale_call_on_another_and_nothing_else_gets_out() {
    let (postgres, origin) = (Postgres::new(), TestRepo::new(PROJECT));
    let [here, there, outsider] = ["here", "there", "outsider"].map(|name| Machine::new(&origin, name));
    let url = postgres.url("shop");
    for (url, room, complaint) in [
        (url.replace("shop@", "shop:wrong@"), "shop", "password authentication failed"),
        (url.replace("sslrootcert", "sslmode=require&application_name"), "shop", "UnknownIssuer"),
        (url.replace("127.0.0.1", "localhost") + "&hostaddr=127.0.0.1", "shop", "not valid for name"),
        (url.replace("ca.crt", "absent.crt"), "shop", "cannot load the trusted certificates"),
        (url.clone(), "a\"; DROP", "cannot name a room"),
    ] {
        assert_holds(&here.join(&url, room).exits(2).stderr, &[complaint]);
    }
    assert_holds(&here.run(&["room"]).exits(0).stdout, &["in no room"]);
    assert_holds(&here.join(&url, "shop").exits(0).stdout, &["Joined shop, over TLS"]);
    there.join(&url, "Shop").exits(0);
    assert_holds(&outsider.join(&postgres.url("bank"), "shop").exits(2).stderr, &["permission denied"]);
    assert_holds(&outsider.join(&url, "bank-too").exits(0).stdout, &["can also read shop"]);
    assert_eq!(outsider.join(&postgres.url("bank"), "bank").exits(0).stdout.matches("also read").count(), 0);

    let [one, two] = [&here, &there].map(|machine| Agent::new(&machine.root));
    let (ledger, mut name, mut delays) = (there.ledger(), "parsePrice".to_owned(), Vec::new());
    let mut heard = one.news();
    for round in 0..10 {
        let (start, new) = (Instant::now(), format!("readPrice{round}"));
        let Heard { before, after, .. } = one.edit("price.js", &std::mem::replace(&mut name, new.clone()), &new);
        heard.extend([before, after]);
        eventually(|| {
            ledger.live::<Footprint>(9).unwrap().iter().any(|it| it.remote && json!(it.item).to_string().contains(&new))
        });
        // One agent is denied only once for one clash.
        let caller = Agent { cwd: two.cwd.clone(), identity: json!({"session_id": new, "cwd": two.cwd}) };
        assert_holds(&caller.write("total.js", CALLER).denial, &[&format!("Write `{new}`")]);
        delays.push(start.elapsed());
    }
    delays.sort();
    println!("from a rename to the denial on another machine: median {:?}, slowest {:?}", delays[5], delays[9]);
    eventually(|| heard.contains("there's code at total.js") || one.news().contains("there's code at total.js"));

    let mut client = Client::start(&here.root);
    client.call("post_knowledge", json!({"topic": "private", "text": "stays here"}));
    let promise = json!({"branch": "there", "file": "p.js", "code": "throw new Error('it ran')"});
    let id =
        client.call("post_decision", json!({"topic": "unit", "choice": "cents", "promise": promise})).0["id"].clone();
    eventually(|| ledger.contains(id.as_str().unwrap()).unwrap());
    two.write("other.js", "export const other = 1;\n");
    let check = ["check", "--json", "--worktrees", "--fail-on", "never", "--promises", "../promises.json"];
    assert_eq!(there.run(&check[..5]).exits(0).json()["promises"], json!([]));
    std::fs::write(origin.beside("promises.json"), there.run(&["room", "--promises"]).exits(0).stdout).unwrap();
    assert_holds(&there.run(&check).exits(0).json()["promises"].to_string(), &["it ran"]);

    assert_eq!(
        postgres.sql("SELECT DISTINCT kind FROM quietclash_shop.events ORDER BY 1"),
        "catch\ndecision\nfootprint"
    );
    let everything = postgres.sql("SELECT body FROM quietclash_shop.events");
    assert!(!everything.contains("private") && !everything.contains(here.root.to_str().unwrap()));
    assert_holds(&postgres.try_sql("bank", "TABLE quietclash_shop.events").exits(1).stderr, &["permission denied"]);
    assert_eq!(outsider.ledger().latest_seq().unwrap(), 0);

    finish(Command::new("grep").args(["-r", PASSWORD]).arg(&here.root)).exits(1);
    let secrets = || Vec::from_iter(here.home.path().join(".config/quietclash/rooms").read_dir().unwrap().flatten());
    assert_eq!(secrets()[0].metadata().unwrap().permissions().mode() & 0o777, 0o600);
    for machine in [&here, &there, &outsider] {
        assert_holds(&machine.run(&["leave"]).exits(0).stdout, &["Left"]);
    }
    eventually(|| postgres.sql("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'quietclash'") == "0");
    assert!(secrets().is_empty() && ledger.live::<Footprint>(9).unwrap().iter().all(|it| !it.remote));
}

#[test]
fn every_event_of_a_hundred_agents_arrives_once_though_the_server_and_a_relay_are_killed() {
    const AGENTS: usize = 100;
    const ROUNDS: usize = 10;
    let (mut postgres, origin) = (Postgres::new(), TestRepo::new(PROJECT));
    let machines = ["m0", "m1", "m2", "m3", "m4"].map(|name| Machine::new(&origin, name));
    let url = postgres.url("shop");
    std::thread::scope(|scope| machines.iter().for_each(|it| drop(scope.spawn(|| it.join(&url, "shop").exits(0)))));
    let stored =
        |postgres: &Postgres| postgres.sql("SELECT count(*) FROM quietclash_shop.events").parse::<usize>().unwrap();

    let work = |rounds: Range<usize>, meanwhile: &mut dyn FnMut()| {
        std::thread::scope(|scope| {
            for number in 0..AGENTS {
                let (machine, rounds) = (&machines[number % machines.len()], rounds.clone());
                scope.spawn(move || {
                    let (ledger, from) = (machine.ledger(), format!("agent-{number}"));
                    for round in rounds {
                        let id = format!("message-{}", decide(&ledger, &from, &format!("{from} {round}")));
                        let (from, to, text) = (from.clone(), vec!["agent-0".into()], round.to_string());
                        ledger.publish(&Message { id, from, to, text, purpose: Purpose::Note, about: None }).unwrap();
                    }
                });
            }
            meanwhile();
        })
    };
    let start = Instant::now();
    work(0..ROUNDS - 2, &mut || {
        eventually(|| stored(&postgres) > AGENTS * ROUNDS / 2);
        postgres.kill();
    });
    work(ROUNDS - 2..ROUNDS, &mut || {});
    eventually(|| machines[0].run(&["room", "--json"]).json()["trouble"].is_string());
    assert!(machines[0].run(&["room", "--json"]).json()["unsent"].as_u64().unwrap() > 0);

    // As after a reboot: the relay is gone until an agent's next hook.
    let pattern = format!("room --relay {}/", machines[1].root.display());
    let relay = || finish(Command::new("pgrep").args(["-f", &pattern])).stdout.trim().parse::<i32>();
    // SAFETY: kill has no preconditions.
    unsafe { libc::kill(relay().unwrap(), libc::SIGKILL) };
    eventually(|| relay().is_err());
    postgres.start();
    let prompt = Agent::new(&machines[1].root).payload("UserPromptSubmit", json!({}));
    feed(&mut machines[1].command(&["hook"]), &prompt).wait_with_output().unwrap();

    let total = AGENTS * ROUNDS * 2;
    // A message stored twice would take its own slot again, and show only as a gap in the ledger's numbering.
    let held = |machine: &Machine| {
        let ledger = rusqlite::Connection::open(machine.root.join(".git/quietclash/ledger.sqlite")).unwrap();
        let query = "SELECT count(DISTINCT id) FILTER (WHERE kind != 'presence'), max(seq) - count(*) FROM events";
        ledger.query_row(query, [], |row| <(u32, u32)>::try_from(row)).unwrap()
    };
    eventually(|| machines.iter().all(|machine| held(machine).0 as usize >= total));
    println!("{total} events reached {} machines in {:?}", machines.len(), start.elapsed());
    assert_eq!((machines.each_ref().map(held), stored(&postgres)), ([(total as u32, 0); 5], total));

    // A room that was lost altogether is filled again from its members.
    postgres.sql("DROP SCHEMA quietclash_shop CASCADE");
    let last = decide(&machines[0].ledger(), "agent-0", "after the loss");
    eventually(|| machines.iter().all(|machine| machine.ledger().contains(&last).unwrap()));
    eventually(|| stored(&postgres) == total + 1);
    assert_eq!(machines.each_ref().map(held), [(total as u32 + 1, 0); 5]);
}
