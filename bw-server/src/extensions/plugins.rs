//! Rooms, and the plug-ins of rooms and of the server.

use std::any::{Any, type_name};

use bw_runtime::SpaceId;

use super::components::{AnyComponent, Plugin};
use super::context::{Context, RoomCommand};
use super::extension::Instance;
use super::manager::{Extensions, OpenRoom, RoomEvent, RoomPlugin};
use super::room::Room;
use crate::{ClientId, GameError, World};

impl Extensions {
    /// Opens an empty room in a new space. Each plug-in is named by its extension and its handle,
    /// and is started for this room alone.
    pub fn open_room(
        &mut self,
        world: &mut World,
        plugins: &[(&str, &str)],
    ) -> Result<SpaceId, GameError> {
        let space = world.create_space();
        let room = Room { space, members: Vec::new() };
        self.rooms.insert(space, OpenRoom { room, plugins: Vec::new() });
        for &(extension, handle) in plugins {
            if let Err(error) = self.start_room_plugin(world, space, extension, handle) {
                self.close_room(world, space);
                return Err(error);
            }
        }
        Ok(space)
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
        self.shared.users.get_mut(client)?.room = Some(room);
        if let Some(open) = self.rooms.get_mut(&room) {
            open.room.members.push(client);
        }
        self.run_room_plugins(world, room, |plugin, cx| {
            plugin.on_enter(cx, client);
            Ok(())
        });
        Ok(())
    }

    /// Takes a client out of its room, if it is in one.
    pub fn leave(&mut self, world: &mut World, client: ClientId) {
        self.end_streams(world, client);
        let Some(user) = self.shared.users.connected.get_mut(&client) else { return };
        let Some(room) = user.room.take() else { return };
        if let Some(open) = self.rooms.get_mut(&room) {
            open.room.members.retain(|&other| other != client);
        }
        self.run_room_plugins(world, room, |plugin, cx| {
            plugin.on_leave(cx, client);
            Ok(())
        });
        self.room_events.push_back(RoomEvent::Left(client));
    }

    /// Stops a room's plug-ins, takes everyone out, and ends its space.
    pub fn close_room(&mut self, world: &mut World, room: SpaceId) {
        let Some(OpenRoom { room, plugins }) = self.rooms.remove(&room) else { return };
        for plugin in plugins.into_iter().rev() {
            let extension =
                self.extensions.get_mut(&plugin.extension).expect("extensions are never removed");
            extension.stop_component(plugin.instance, Some(&room), world, &self.shared);
        }
        for client in room.members {
            self.leave(world, client);
        }
        self.room_events.push_back(RoomEvent::Closed(room.space));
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
        let room = self.shared.users.get(client)?.room;
        self.lend_plugin(world, room, extension, handle, |plugin, cx| {
            plugin.on_request(cx, client, message)
        })
    }

    /// Lends the game a plug-in as its own Rust type. It is looked for in `room` first, and then
    /// among the server's.
    pub fn with_plugin<T: Plugin, R>(
        &mut self,
        world: &mut World,
        room: Option<SpaceId>,
        (extension, handle): (&str, &str),
        work: impl FnOnce(&mut T, &mut Context<'_>) -> R,
    ) -> Result<R, GameError> {
        self.lend_plugin(world, room, extension, handle, |plugin, cx| {
            match (plugin as &mut dyn Any).downcast_mut() {
                Some(plugin) => Ok(work(plugin, cx)),
                None => Err(format!("the plug-in {handle:?} is no {}", type_name::<T>()).into()),
            }
        })
    }

    pub(super) fn tick_plugins(&mut self, world: &mut World) {
        self.visit(world, |component, cx| {
            if let AnyComponent::Plugin(plugin) = component {
                cx.run_or_log(|cx| plugin.on_tick(cx));
            }
        });
        for room in Vec::from_iter(self.rooms.keys().copied()) {
            self.run_room_plugins(world, room, |plugin, cx| plugin.on_tick(cx));
        }
    }

    pub(super) fn close_rooms_of(&mut self, world: &mut World, extension: &str) {
        let has_its_plugin =
            |open: &&OpenRoom| open.plugins.iter().any(|plugin| plugin.extension == extension);
        let rooms = self.rooms.values().filter(has_its_plugin).map(|open| open.room.space);
        for room in Vec::from_iter(rooms) {
            self.close_room(world, room);
        }
    }

    /// Does what plug-ins have asked for, until there is something to tell the host.
    pub(super) fn next_room_event(&mut self, world: &mut World) -> Option<RoomEvent> {
        while self.room_events.is_empty() {
            match self.shared.room_commands.get_mut().pop_front()? {
                RoomCommand::Close(room) => self.close_room(world, room),
                RoomCommand::SendOut(room, client) => {
                    if self.user(client).is_some_and(|user| user.room == Some(room)) {
                        self.leave(world, client);
                    }
                }
            }
        }
        self.room_events.pop_front()
    }

    fn start_room_plugin(
        &mut self,
        world: &mut World,
        room: SpaceId,
        name: &str,
        handle: &str,
    ) -> Result<(), GameError> {
        let Some(extension) = self.extensions.get_mut(name).filter(|it| it.is_running()) else {
            return Err(format!("the extension {name:?} is not running").into());
        };
        let open = self.rooms.get_mut(&room).expect("the room that is being opened");
        let instance = extension.start_room_plugin(handle, &open.room, world, &self.shared)?;
        open.plugins.push(RoomPlugin { extension: name.into(), instance });
        Ok(())
    }

    /// A plug-in that fails closes its room.
    fn run_room_plugins(
        &mut self,
        world: &mut World,
        room: SpaceId,
        run: impl Fn(&mut dyn Plugin, &mut Context<'_>) -> Result<(), GameError>,
    ) {
        let Some(OpenRoom { room, plugins }) = self.rooms.get_mut(&room) else { return };
        for RoomPlugin { extension, instance } in plugins {
            let Some(extension) = self.extensions.get_mut(extension) else { continue };
            let AnyComponent::Plugin(plugin) = &mut instance.component else { continue };
            let mut cx = extension.context(&instance.entry, Some(room), world, &self.shared);
            if !cx.run_or_log(|cx| run(&mut **plugin, cx)) {
                cx.close_room();
            }
        }
    }

    /// Lends `work` the plug-in of `room`, or else of the server, that has this handle.
    fn lend_plugin<R>(
        &mut self,
        world: &mut World,
        room: Option<SpaceId>,
        name: &str,
        handle: &str,
        work: impl FnOnce(&mut dyn Plugin, &mut Context<'_>) -> Result<R, GameError>,
    ) -> Result<R, GameError> {
        let missing = || format!("there is no plug-in {handle:?} of {name:?} here");
        let extension = self.extensions.get_mut(name).ok_or_else(missing)?;
        let lend = |component: &mut AnyComponent, cx: &mut Context<'_>| match component {
            AnyComponent::Plugin(plugin) => work(&mut **plugin, cx),
            _ => Err(missing().into()),
        };
        if let Some(OpenRoom { room, plugins }) = room.and_then(|room| self.rooms.get_mut(&room))
            && let Some(plugin) =
                plugins.iter_mut().find(|it| it.extension == name && it.instance.handle() == handle)
        {
            let Instance { entry, component } = &mut plugin.instance;
            return lend(component, &mut extension.context(entry, Some(room), world, &self.shared));
        }
        let index = extension.find_component(handle).ok_or_else(missing)?;
        extension.with_component(index, world, &self.shared, lend)
    }
}
