//! Named streams of bytes, such as voice, which one member of a room publishes to others.

use super::components::{AnyComponent, StreamHandler};
use super::context::Context;
use super::manager::Extensions;
use super::user::User;
use crate::{ClientId, GameError, World};

/// How many streams a user may publish, and how many they may subscribe to.
const MAX_STREAMS: usize = 64;
const MAX_NAME: usize = 256;

/// A handler's method for the end of publishing, or of a subscription.
type OnEnd = fn(&mut dyn StreamHandler, &mut Context<'_>, &User, &str);

impl Extensions {
    /// Makes a client the publisher of a stream in its room, unless another is or a handler objects.
    pub fn publish(
        &mut self,
        world: &mut World,
        client: ClientId,
        stream: &str,
    ) -> Result<(), GameError> {
        let user = self.shared.users.get(client)?;
        if user.publishes.contains(stream) {
            return Ok(());
        }
        check_new(user, stream, user.publishes.len())?;
        if self.roommates(user).any(|(_, other)| other.publishes.contains(stream)) {
            return Err(format!("{stream:?} has a publisher").into());
        }
        self.try_visit(world, |component, cx| match component {
            AnyComponent::Stream(it) => it.on_publish(cx, cx.shared.users.get(client)?, stream),
            _ => Ok(()),
        })?;
        self.shared.users.get_mut(client)?.publishes.insert(stream.into());
        Ok(())
    }

    /// Subscribes a client to a stream in its room, unless a handler objects. The stream need not
    /// have a publisher yet.
    pub fn subscribe(
        &mut self,
        world: &mut World,
        client: ClientId,
        stream: &str,
    ) -> Result<(), GameError> {
        let user = self.shared.users.get(client)?;
        if user.subscribes.contains(stream) {
            return Ok(());
        }
        check_new(user, stream, user.subscribes.len())?;
        self.try_visit(world, |component, cx| match component {
            AnyComponent::Stream(it) => it.on_subscribe(cx, cx.shared.users.get(client)?, stream),
            _ => Ok(()),
        })?;
        self.shared.users.get_mut(client)?.subscribes.insert(stream.into());
        Ok(())
    }

    /// Ends a client's publishing of a stream. So does leaving the room.
    pub fn unpublish(&mut self, world: &mut World, client: ClientId, stream: &str) {
        if self.shared.users.get_mut(client).is_ok_and(|user| user.publishes.remove(stream)) {
            self.tell_end(world, client, stream, StreamHandler::on_unpublish);
        }
    }

    /// Ends a client's subscription to a stream. So does leaving the room.
    pub fn unsubscribe(&mut self, world: &mut World, client: ClientId, stream: &str) {
        if self.shared.users.get_mut(client).is_ok_and(|user| user.subscribes.remove(stream)) {
            self.tell_end(world, client, stream, StreamHandler::on_unsubscribe);
        }
    }

    /// The other clients that are to get what `publisher` has sent on a stream. The game gives it
    /// to each with a client method of its own, which counts against the publisher's limits.
    pub fn subscribers(
        &self,
        publisher: ClientId,
        stream: &str,
    ) -> Result<Vec<ClientId>, GameError> {
        let user = self.shared.users.get(publisher)?;
        if !user.publishes.contains(stream) {
            return Err(format!("{:?} does not publish {stream:?}", user.name).into());
        }
        let others = self.roommates(user).filter(|&(client, _)| client != publisher);
        Ok(others
            .filter(|(_, it)| it.subscribes.contains(stream))
            .map(|(client, _)| client)
            .collect())
    }

    pub(super) fn end_streams(&mut self, world: &mut World, client: ClientId) {
        let Some(User { publishes, subscribes, .. }) = self.user(client) else { return };
        let subscribes = subscribes.clone();
        for stream in publishes.clone() {
            self.unpublish(world, client, &stream);
        }
        for stream in subscribes {
            self.unsubscribe(world, client, &stream);
        }
    }

    fn tell_end(&mut self, world: &mut World, client: ClientId, stream: &str, tell: OnEnd) {
        self.visit(world, |component, cx| {
            let AnyComponent::Stream(handler) = component else { return };
            cx.run_or_log(|cx| {
                tell(&mut **handler, cx, cx.shared.users.get(client)?, stream);
                Ok(())
            });
        });
    }

    fn roommates(&self, user: &User) -> impl Iterator<Item = (ClientId, &User)> {
        let room = user.room.and_then(|room| self.rooms.get(&room));
        let members = room.into_iter().flat_map(|open| open.room.members());
        members.filter_map(|&client| Some((client, self.user(client)?)))
    }
}

fn check_new(user: &User, stream: &str, count: usize) -> Result<(), String> {
    if user.room.is_none() {
        Err("streams are for the members of a room".into())
    } else if stream.len() > MAX_NAME {
        Err(format!("a stream's name has at most {MAX_NAME} bytes"))
    } else if count >= MAX_STREAMS {
        Err(format!("a user has at most {MAX_STREAMS} streams"))
    } else {
        Ok(())
    }
}
