//! Joins the lobby to the matches, and routes each call to the one that it is for.

use std::path::Path;

use bw_server::extensions::{Context, Extended, Extensions, Host, Registry};
use bw_server::{Call, ClientId, DecodeError, Game, GameError, Request, World};

use crate::handover::Entrant;
use crate::lobby;
use crate::names::NameRule;
use crate::scores::{ScoreTable, Scoreboard};
use crate::server::{self, Fighter, Member};
use crate::skirmish::{Action, Match};

/// The folder of extensions that comes with the game.
pub const EXTENSIONS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/extensions");

const EXTENSION: &str = "skirmish";
const MATCH: (&str, &str) = (EXTENSION, "match");

/// The whole server side.
pub struct LobbyGame {
    extensions: Extensions,
}

impl LobbyGame {
    /// A game with the extensions in this folder.
    pub fn with_extensions(folder: impl AsRef<Path>) -> Extended<Self> {
        let registry = Registry::new()
            .login_handler("NameRule", NameRule::start)
            .object_factory("ScoreTable", ScoreTable::start)
            .server_plugin("Scoreboard", |_| Ok(Scoreboard))
            .room_plugin("Match", Match::start);
        Extended(Self { extensions: Extensions::new(registry, folder.as_ref()) })
    }

    fn send_to_lobby(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
        let user = self.extensions.user(client).ok_or("the client is gone")?;
        lobby::admit(world, client, user.variables.get("nickname")?);
        Ok(())
    }

    fn hand_over(&mut self, world: &mut World, entrants: Vec<Entrant>) -> Result<(), GameError> {
        let room = self.extensions.open_room(world, &[MATCH])?;
        for entrant in &entrants {
            self.extensions.join(world, room, entrant.client)?;
        }
        self.extensions
            .with_plugin(world, Some(room), MATCH, |it: &mut Match, cx| it.begin(cx, &entrants))?;
        lobby::empty(world);
        Ok(())
    }

    fn in_match(
        &mut self,
        cx: &mut Call<'_, Fighter>,
        work: impl FnOnce(&mut Match, &mut Context<'_>),
    ) {
        let room = self.extensions.user(cx.client).and_then(|user| user.room);
        // A call can cross with the end of its match.
        self.extensions.with_plugin(cx.world, room, MATCH, work).ok();
    }
}

impl Game for LobbyGame {
    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
        self.send_to_lobby(world, client)
    }

    fn on_call(&mut self, world: &mut World, request: &Request<'_>) -> Result<(), DecodeError> {
        server::dispatch(self, world, request)
    }

    fn on_tick(&mut self, world: &mut World) {
        if let Some(entrants) = lobby::entrants(world)
            && let Err(error) = self.hand_over(world, entrants)
        {
            lobby::call_off(world, &format!("the match cannot start: {error}"));
        }
    }
}

impl Host for LobbyGame {
    fn extensions(&mut self) -> &mut Extensions {
        &mut self.extensions
    }

    fn on_left_room(&mut self, world: &mut World, client: ClientId) {
        let fighter = world.client(client).and_then(|it| it.player());
        if self.send_to_lobby(world, client).is_err() {
            world.disconnect(client);
        }
        if let Some(fighter) = fighter {
            world.destroy(fighter);
        }
    }
}

impl server::MemberHandler for LobbyGame {
    fn base_chat(&mut self, cx: &mut Call<'_, Member>, text: &str) {
        cx.entity().all_clients().on_chat(text);
    }

    fn base_mark_ready(&mut self, cx: &mut Call<'_, Member>, ready: u8) {
        cx.entity().set_ready(ready.min(1));
    }

    fn base_ask(&mut self, cx: &mut Call<'_, Member>, handle: &str) {
        let answer = self.extensions.request(cx.world, cx.client, (EXTENSION, handle), b"");
        let text = answer.and_then(|bytes| Ok(String::from_utf8(bytes)?));
        cx.entity().own_client().on_notice(&text.unwrap_or_else(|error| error.to_string()));
    }
}

impl server::FighterHandler for LobbyGame {
    fn cell_describe(&mut self, cx: &mut Call<'_, Fighter>, object: u16) {
        let client = cx.client;
        self.in_match(cx, |it, cx| it.describe(cx, client, object));
    }

    fn cell_act(&mut self, cx: &mut Call<'_, Fighter>, operation: u8, object: u16, other: u16) {
        let action = Action { actor: cx.client, operation, object, other };
        self.in_match(cx, |it, cx| it.queue(cx, action));
    }
}
