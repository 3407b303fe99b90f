//! The score table, which all matches share, and the plug-in that shows it.

use std::cmp::Reverse;

use bw_runtime::EntityId;
use bw_server::extensions::{Component, Context, ObjectFactory, Plugin};
use bw_server::{ClientId, GameError, World};

use crate::server::Ledger;
use crate::types::Score;

const HANDLE: &str = "table";

/// Lends out the scores, and saves them when they come back.
pub(crate) struct ScoreTable {
    ledger: EntityId,
}

impl ScoreTable {
    /// Each copy of the extension has a save of its own.
    pub(crate) fn start(cx: &mut Context<'_>) -> Result<Self, GameError> {
        Ok(Self { ledger: cx.world.load(None, cx.extension(), Ledger::default())?.id() })
    }
}

impl Component for ScoreTable {
    fn stop(&mut self, cx: &mut Context<'_>) -> Result<(), GameError> {
        cx.world.destroy(self.ledger);
        Ok(())
    }
}

impl ObjectFactory for ScoreTable {
    type Object = Vec<Score>;

    fn acquire(&mut self, world: &mut World) -> Result<Vec<Score>, GameError> {
        Ok(world.get::<Ledger>(self.ledger).ok_or("the ledger is gone")?.scores.clone())
    }

    fn release(&mut self, world: &mut World, scores: Vec<Score>) {
        if let Some(mut ledger) = world.get_mut::<Ledger>(self.ledger) {
            ledger.set_scores(scores);
        }
    }
}

pub(crate) fn add_win(cx: &mut Context<'_>, name: &str) -> Result<(), GameError> {
    cx.with_object(HANDLE, |scores: &mut Vec<Score>| {
        match scores.iter_mut().find(|it| it.name == name) {
            Some(score) => score.wins += 1,
            None => scores.push(Score { name: name.into(), wins: 1 }),
        }
        scores.sort_by_key(|it| Reverse(it.wins));
    })
}

/// Answers any request with the top ten.
pub(crate) struct Scoreboard;

impl Component for Scoreboard {}

impl Plugin for Scoreboard {
    fn on_request(
        &mut self,
        cx: &mut Context<'_>,
        _: ClientId,
        _: &[u8],
    ) -> Result<Vec<u8>, GameError> {
        cx.with_object(HANDLE, |scores: &mut Vec<Score>| {
            let rows = scores.iter().take(10).map(|it| format!("{} {}", it.name, it.wins));
            format!("wins: {}", Vec::from_iter(rows).join(", ")).into()
        })
    }
}
