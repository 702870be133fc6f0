//! The life of a catch: raised once, strengthened, resolved, and at most one interruption of each kind for an agent.

use super::{Clash, Session};
use crate::error::Result;
use crate::report::{Catch, CatchState, Rule};

impl Session {
    /// Records a clash, and returns its catch unless that is closed or was about something worse.
    pub fn raise(&self, clash: &Clash) -> Result<Option<Catch>> {
        let weight = |catch: &Catch| (catch.breaks, catch.rule);
        self.ledger.atomically(|| {
            let mut catch = clash.catch.clone();
            if let Some(known) = self.ledger.current::<Catch>(&catch.id)?.map(|known| known.item) {
                match known.state {
                    CatchState::Settled => return Ok(None),
                    _ if weight(&catch) < weight(&known) && !(catch.breaks && known.state == CatchState::Resolved) => {
                        return Ok(known.is_unsettled().then_some(known).filter(|_| catch.breaks));
                    }
                    // Only running the code shows that a caller has adapted to a new result, so that outcome stands.
                    CatchState::Resolved if catch.rule == Rule::Returns && known.rule >= Rule::Returns => {
                        return Ok(None);
                    }
                    CatchState::Resolved => {}
                    _ if weight(&catch) == weight(&known) => return Ok(Some(known)),
                    state => (catch.state, catch.outcome) = (state, known.outcome.clone()),
                }
                for party in &mut catch.parties {
                    party.interruptions = known.party(&party.lane).map_or(0, |known| known.interruptions);
                }
            }
            self.ledger.publish(&catch)?;
            Ok(Some(catch))
        })
    }

    /// Claims this agent's one interruption of a `kind` for the catch. False if it has had it.
    pub fn interrupt(&self, catch: &Catch, kind: &str) -> Result<bool> {
        if !self.ledger.mark(&self.agent.id, &format!("{kind} {}", catch.id), "")? {
            return Ok(false);
        }
        self.is_news(catch)?;
        self.amend(&catch.id, |catch| {
            catch
                .parties
                .iter_mut()
                .filter(|party| party.lane == self.agent.lane)
                .for_each(|party| party.interruptions += 1);
        })?;
        Ok(true)
    }

    /// True once for each agent, and again when the catch gets worse.
    pub(super) fn is_news(&self, catch: &Catch) -> Result<bool> {
        self.ledger.mark(
            &self.agent.name,
            &format!("heard {}", catch.id),
            &format!("{:?} {}", catch.rule, catch.breaks),
        )
    }

    /// The unsettled catches that this lane is part of.
    pub fn open_catches(&self) -> Result<Vec<Catch>> {
        let catches = self.ledger.live_about::<Catch>(&[&self.agent.lane])?;
        Ok(catches.into_iter().map(|catch| catch.item).filter(Catch::is_unsettled).collect())
    }

    /// Changes a catch, unless it was closed in the meantime.
    pub fn amend(&self, id: &str, change: impl FnOnce(&mut Catch)) -> Result<()> {
        self.ledger.atomically(|| match self.ledger.current::<Catch>(id)?.map(|catch| catch.item) {
            Some(mut catch) if catch.is_unsettled() => {
                change(&mut catch);
                self.ledger.publish(&catch)
            }
            _ => Ok(()),
        })
    }

    pub fn resolve(&self, id: &str) -> Result<()> {
        self.amend(id, |catch| (catch.state, catch.outcome) = (CatchState::Resolved, None))
    }
}
