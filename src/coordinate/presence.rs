//! Who is calling, and from which worktree.

use std::path::Path;

use super::short_hash;
use crate::error::Result;
use crate::git::Location;
use crate::ledger::Ledger;
use crate::report::{Activity, Agent};

pub(super) const MOST_AGENTS: u32 = 500;

/// What a hook's payload says of its agent.
pub struct Caller<'a> {
    /// The client's session, and the subagent within it.
    pub id: String,
    pub subagent: Option<&'a str>,
    pub cwd: &'a Path,
    /// The file that it edits, which may lie in another worktree than `cwd`.
    pub editing: Option<&'a Path>,
}

/// One agent's hold on the ledger, for the length of a hook.
pub struct Session {
    pub ledger: Ledger,
    pub agent: Agent,
    pub location: Location,
}

pub fn lane_of(ledger: &Ledger, root: &Path) -> Result<String> {
    Ok(short_hash(&[&ledger.origin()?, &root.to_string_lossy()]))
}

impl Session {
    /// `None` outside a repository, and where hooks are switched off.
    pub fn find(caller: &Caller) -> Result<Option<Self>> {
        let Some(mut location) = Location::of(caller.editing.unwrap_or(caller.cwd)).filter(|it| it.wants_hooks) else {
            return Ok(None);
        };
        let ledger = Ledger::open(&location.common_dir)?;
        ledger.hurry()?;
        let known = ledger.current::<Agent>(&caller.id)?.map(|known| known.item);
        // An agent that edits another worktree by its path belongs there, until its own folder changes.
        let has_moved = ledger.mark(&caller.id, "cwd", &caller.cwd.to_string_lossy())?;
        if let Some(known) = known.as_ref().filter(|_| caller.editing.is_none() && !has_moved)
            && Path::new(&known.worktree) != location.root
            && let Some(there) =
                Location::of(Path::new(&known.worktree)).filter(|it| it.common_dir == location.common_dir)
        {
            location = there;
        }
        let lane = lane_of(&ledger, &location.root)?;
        let agent = match known.filter(|known| known.lane == lane && known.branch == location.branch) {
            Some(known) => known,
            None => Agent {
                id: caller.id.clone(),
                name: String::new(),
                lane,
                branch: location.branch.clone(),
                worktree: location.root.to_string_lossy().into(),
                subagent: caller.subagent.map(String::from),
                activity: Activity::Working,
            },
        };
        Ok(Some(Self { ledger, agent, location }))
    }

    /// Records that the agent is there. Most hooks find nothing to write.
    pub fn announce(&mut self, activity: Activity) -> Result<()> {
        let Self { ledger, agent, location } = self;
        if !agent.name.is_empty() && agent.activity == activity && ledger.is_fresh::<Agent>(&agent.id)? {
            return Ok(());
        }
        ledger.atomically(|| {
            let wanted = location.name();
            let others = ledger.live::<Agent>(MOST_AGENTS)?.into_iter().map(|other| other.item);
            let mut others = others.filter(|other| other.id != agent.id && other.activity != Activity::Ended);
            let is_taken = others.any(|other| other.name == wanted);
            agent.name = if is_taken { format!("{wanted}#{}", &short_hash(&[&agent.id])[..4]) } else { wanted };
            agent.activity = activity;
            ledger.publish(agent)
        })
    }

    /// A subagent in another agent's worktree, which is not answerable for the work there.
    pub fn is_guest(&self) -> bool {
        self.agent.subagent.is_some() && self.agent.name != self.location.name()
    }

    pub fn is_at_work(&self) -> Result<bool> {
        Ok(self.ledger.current::<Agent>(&self.agent.id)?.is_some_and(|it| it.item.activity == Activity::Working))
    }

    /// Whether any agent is in the middle of a turn in `lane`.
    pub fn is_working(&self, lane: &str) -> Result<bool> {
        let agents = self.ledger.live::<Agent>(MOST_AGENTS)?;
        Ok(agents.iter().any(|it| it.item.lane == lane && it.item.activity == Activity::Working))
    }
}
