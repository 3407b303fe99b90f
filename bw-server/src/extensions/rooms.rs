//! Rooms, and the plug-ins of rooms and of the server.

use std::any::{Any, type_name};

use bw_runtime::SpaceId;

use super::context::{Context, Order};
use super::extension::Part;
use super::registry::{Body, Role};
use super::{Extensions, Plugin};
use crate::{ClientId, GameError, World};

/// A space of its own, with members and plug-ins.
#[derive(Debug)]
pub struct Room {
    space: SpaceId,
    members: Vec<ClientId>,
}

impl Room {
    /// Its space, which also stands for the room itself.
    pub fn space(&self) -> SpaceId {
        self.space
    }

    /// Who is in it, in the order that they joined.
    pub fn members(&self) -> &[ClientId] {
        &self.members
    }
}

pub(super) struct OpenRoom {
    room: Room,
    /// Each with the name of its extension.
    plugins: Vec<(String, Part)>,
}

pub(super) enum Notice {
    Left(ClientId),
    /// The space ends only after the host has had its chance to move the players out of it.
    Closed(SpaceId),
}

impl Extensions {
    /// Opens an empty room in a new space. Each plug-in is named by its extension and its handle,
    /// and is started for this room alone.
    pub fn open_room(
        &mut self,
        world: &mut World,
        plugins: &[(&str, &str)],
    ) -> Result<SpaceId, GameError> {
        let space = world.create_space();
        self.rooms.insert(
            space,
            OpenRoom { room: Room { space, members: Vec::new() }, plugins: Vec::new() },
        );
        let started = plugins
            .iter()
            .try_for_each(|&(name, handle)| self.start_plugin(world, space, name, handle));
        started.map(|()| space).inspect_err(|_| self.close_room(world, space))
    }

    /// Every open room.
    pub fn rooms(&self) -> impl Iterator<Item = &Room> {
        self.rooms.values().map(|open| &open.room)
    }

    /// Puts a client in a room, and out of the one that it was in. Placing its player is the game's job.
    pub fn join(
        &mut self,
        world: &mut World,
        room: SpaceId,
        client: ClientId,
    ) -> Result<(), GameError> {
        if !self.rooms.contains_key(&room) || self.user(client).is_none() {
            return Err("the room or the client is gone".into());
        }
        self.leave(world, client);
        self.commons
            .users
            .connected
            .get_mut(&client)
            .into_iter()
            .for_each(|it| it.room = Some(room));
        self.rooms.get_mut(&room).into_iter().for_each(|it| it.room.members.push(client));
        self.tell_room(world, room, |plugin, cx| {
            plugin.on_enter(cx, client);
            Ok(())
        });
        Ok(())
    }

    /// Takes a client out of its room, if it is in one.
    pub fn leave(&mut self, world: &mut World, client: ClientId) {
        let Some(room) =
            self.commons.users.connected.get_mut(&client).and_then(|it| it.room.take())
        else {
            return;
        };
        self.rooms
            .get_mut(&room)
            .into_iter()
            .for_each(|it| it.room.members.retain(|&other| other != client));
        self.tell_room(world, room, |plugin, cx| {
            plugin.on_leave(cx, client);
            Ok(())
        });
        self.notices.push_back(Notice::Left(client));
    }

    /// Stops a room's plug-ins, takes everyone out, and ends its space.
    pub fn close_room(&mut self, world: &mut World, room: SpaceId) {
        let Some(OpenRoom { room, plugins }) = self.rooms.remove(&room) else { return };
        for (name, Part { entry, mut body }) in plugins.into_iter().rev() {
            let extension = self.extensions.get_mut(&name).expect("extensions are never removed");
            extension
                .context(&entry, Some(&room), world, &self.commons)
                .attempt_or_log(|cx| body.component().stop(cx));
        }
        room.members.into_iter().for_each(|client| self.leave(world, client));
        self.notices.push_back(Notice::Closed(room.space));
    }

    /// Gives a client's message to a plug-in of its room or else of the server, and returns the
    /// answer. Call it from an exposed method that has these as its arguments.
    pub fn request(
        &mut self,
        world: &mut World,
        client: ClientId,
        (extension, handle): (&str, &str),
        message: &[u8],
    ) -> Result<Vec<u8>, GameError> {
        let room = self.user(client).ok_or("the client is gone")?.room;
        self.reach(world, room, (extension, handle), |plugin, cx| {
            plugin.on_request(cx, client, message)
        })?
    }

    /// Lends the game a plug-in of `room` or else of the server, as its own type.
    pub fn with_plugin<T: Plugin, R>(
        &mut self,
        world: &mut World,
        room: Option<SpaceId>,
        (extension, handle): (&str, &str),
        work: impl FnOnce(&mut T, &mut Context<'_>) -> R,
    ) -> Result<R, GameError> {
        let outcome = self.reach(world, room, (extension, handle), |plugin, cx| {
            Some(work((plugin as &mut dyn Any).downcast_mut()?, cx))
        })?;
        outcome.ok_or_else(|| format!("the plug-in {handle:?} is no {}", type_name::<T>()).into())
    }

    pub(super) fn tick_plugins(&mut self, world: &mut World) {
        self.visit_all(world, |body, cx| {
            if let Body::Plugin(plugin) = body {
                cx.attempt_or_log(|cx| plugin.on_tick(cx));
            }
        });
        for room in Vec::from_iter(self.rooms.keys().copied()) {
            self.tell_room(world, room, |plugin, cx| plugin.on_tick(cx));
        }
    }

    pub(super) fn close_rooms_of(&mut self, world: &mut World, extension: &str) {
        let rooms = self
            .rooms
            .iter()
            .filter(|(_, open)| open.plugins.iter().any(|(name, _)| name == extension));
        for room in Vec::from_iter(rooms.map(|(&room, _)| room)) {
            self.close_room(world, room);
        }
    }

    /// Does what plug-ins have asked for, until there is something to tell the host.
    pub(super) fn next_notice(&mut self, world: &mut World) -> Option<Notice> {
        while self.notices.is_empty() {
            match self.commons.orders.get_mut().pop_front()? {
                Order::Close(room) => self.close_room(world, room),
                Order::SendOut(room, client)
                    if self.user(client).is_some_and(|it| it.room == Some(room)) =>
                {
                    self.leave(world, client)
                }
                Order::SendOut(..) => {}
            }
        }
        self.notices.pop_front()
    }

    fn start_plugin(
        &mut self,
        world: &mut World,
        room: SpaceId,
        name: &str,
        handle: &str,
    ) -> Result<(), GameError> {
        let extension = self.extensions.get_mut(name).filter(|it| it.is_running());
        let extension =
            extension.ok_or_else(|| format!("the extension {name:?} is not running"))?;
        let entry =
            extension.manifest.iter().find(|it| it.role == Role::RoomPlugin && it.handle == handle);
        let entry = entry
            .cloned()
            .ok_or_else(|| format!("the extension {name:?} has no RoomPlugin {handle:?}"))?;
        let open = self.rooms.get_mut(&room).expect("the room that is being opened");
        let body = extension
            .context(&entry, Some(&open.room), world, &self.commons)
            .attempt(&*entry.make)?;
        open.plugins.push((name.into(), Part { entry, body }));
        Ok(())
    }

    /// A plug-in that fails closes its room.
    fn tell_room(
        &mut self,
        world: &mut World,
        room: SpaceId,
        tell: impl Fn(&mut dyn Plugin, &mut Context<'_>) -> Result<(), GameError>,
    ) {
        let Some(OpenRoom { room, plugins }) = self.rooms.get_mut(&room) else { return };
        for (name, Part { entry, body }) in plugins {
            let (Some(extension), Body::Plugin(plugin)) = (self.extensions.get_mut(name), body)
            else {
                continue;
            };
            let mut cx = extension.context(entry, Some(room), world, &self.commons);
            if !cx.attempt_or_log(|cx| tell(&mut **plugin, cx)) {
                cx.close_room();
            }
        }
    }

    fn reach<R>(
        &mut self,
        world: &mut World,
        room: Option<SpaceId>,
        (name, handle): (&str, &str),
        work: impl FnOnce(&mut dyn Plugin, &mut Context<'_>) -> R,
    ) -> Result<R, GameError> {
        let missing = || format!("there is no plug-in {handle:?} of {name:?} here");
        let extension = self.extensions.get_mut(name).ok_or_else(missing)?;
        if let Some(OpenRoom { room, plugins }) = room.and_then(|room| self.rooms.get_mut(&room))
            && let Some((_, Part { entry, body: Body::Plugin(plugin) })) =
                plugins.iter_mut().find(|(other, it)| other == name && it.entry.handle == handle)
        {
            return Ok(work(
                &mut **plugin,
                &mut extension.context(entry, Some(room), world, &self.commons),
            ));
        }
        let mut work = Some(work);
        let found = extension.visit(world, &self.commons, |body, cx| match body {
            Body::Plugin(plugin) if cx.handle() == handle => {
                Err(work.take().map(|work| work(&mut **plugin, cx)))
            }
            _ => Ok(()),
        });
        found.err().flatten().ok_or_else(|| missing().into())
    }
}
