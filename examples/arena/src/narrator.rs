//! The client's stubs, which tell what the server says.

use std::fmt::Display;
use std::time::Instant;

use arena::types::Item;
use arena::{
    Account, AccountStub, Avatar, AvatarStub, Entities, EntityFactory, Monster, MonsterStub,
};
use bw_runtime::{BStr, Context, Event, Stubs};

/// The game state that is lent to each update.
pub(crate) struct Story {
    start: Instant,
}

impl Story {
    pub(crate) fn new() -> Self {
        Self { start: Instant::now() }
    }

    pub(crate) fn tell(&mut self, line: impl Display) {
        println!("{:4.1} s  {line}", self.start.elapsed().as_secs_f32());
    }
}

pub(crate) fn stubs() -> Stubs<Entities, Story> {
    EntityFactory::<Story>::new()
        .account(|_| Lobby)
        .avatar(|_| Player)
        .monster(|_| Wolf)
        .on_enter(|story, entity| {
            let at = entity.position();
            let name = entity.value("name").map(|it| format!(" {it}"));
            story.tell(format_args!(
                "{entity}{} appears at ({:.0}, {:.0})",
                name.unwrap_or_default(),
                at.x,
                at.z
            ));
        })
        .on_event(|story, world, id, event| {
            if let Event::LoggedOn { .. } | Event::LoggedOff(_) = event {
                story.tell(capitalised(event.describe(world, id).to_string()));
            }
        })
        .build()
}

fn capitalised(mut line: String) -> String {
    if let Some(first) = line.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    line
}

struct Lobby;

impl AccountStub<Story> for Lobby {
    fn on_become_player(&mut self, cx: &mut Context<'_, Account, Story>) {
        cx.game.tell(format_args!("The lobby says {:?}", cx.props().greeting));
        cx.base().enter_world("Alice").ok();
    }
}

struct Player;

impl AvatarStub<Story> for Player {
    fn on_enter_world(&mut self, cx: &mut Context<'_, Avatar, Story>) {
        cx.cell().say("Is anybody out there?").ok();
    }

    fn on_chat(&mut self, cx: &mut Context<'_, Avatar, Story>, speaker: &str, text: &str) {
        cx.game.tell(format_args!("{} says {text:?}", speaker.escape_debug()));
    }

    fn set_health(&mut self, cx: &mut Context<'_, Avatar, Story>, old: i16) {
        let Avatar { name, health, .. } = cx.props();
        cx.game.tell(format_args!("{}'s health goes from {old} to {health}", name.escape_debug()));
    }

    fn set_experience(&mut self, cx: &mut Context<'_, Avatar, Story>, old: u64) {
        cx.game.tell(format_args!("That is worth {} experience", cx.props().experience - old));
    }

    fn on_item_gained(&mut self, cx: &mut Context<'_, Avatar, Story>, item: &Item) {
        cx.game.tell(format_args!("Into the backpack goes {:?}", item.label));
        cx.cell().say("That will do for today.").ok();
        cx.base().log_off().ok();
    }
}

struct Wolf;

impl MonsterStub<Story> for Wolf {
    fn on_hit(&mut self, cx: &mut Context<'_, Monster, Story>, _attacker: i32, damage: i16) {
        cx.game.tell(format_args!("{} is hit for {damage}", cx.props().name.escape_debug()));
    }

    fn howl(&mut self, cx: &mut Context<'_, Monster, Story>, sound: &BStr) {
        cx.game.tell(format_args!("{} howls {sound:?}", cx.props().name.escape_debug()));
    }

    fn on_death(&mut self, cx: &mut Context<'_, Monster, Story>) {
        cx.game.tell(format_args!("{} falls", cx.props().name.escape_debug()));
    }
}
