//! The kinds of component that an extension is made of.

use std::any::Any;

use super::context::{AnyFactory, Context};
use super::user::{Login, User};
use super::variables::Variable;
use crate::{ClientId, GameError, Refusal, World};

/// Any component. It starts when the [`Registry`](super::Registry) makes it. A life-cycle handler
/// implements only this trait.
pub trait Component: Any + Send {
    /// It is about to be dropped. An error is logged, and stopping goes on.
    fn stop(&mut self, _cx: &mut Context<'_>) -> Result<(), GameError> {
        Ok(())
    }
}

/// Lends a shared resource to the other components of its extension, by [`Context::with_object`].
pub trait ObjectFactory: Component {
    /// What it lends.
    type Object: Any;

    /// Gives one out.
    fn acquire(&mut self, world: &mut World) -> Result<Self::Object, GameError>;

    /// Takes it back, even if its user has panicked.
    fn release(&mut self, world: &mut World, object: Self::Object);
}

/// Something that clients call by its handle: one for the server, or one in each room that has it.
pub trait Plugin: Component {
    /// Answers a client's [request](super::Extensions::request).
    fn on_request(
        &mut self,
        _cx: &mut Context<'_>,
        _client: ClientId,
        _message: &[u8],
    ) -> Result<Vec<u8>, GameError> {
        Err("it takes no requests".into())
    }

    /// Runs once a tick. After an error or a panic, its room is closed.
    fn on_tick(&mut self, _cx: &mut Context<'_>) -> Result<(), GameError> {
        Ok(())
    }

    /// A client has joined its room.
    fn on_enter(&mut self, _cx: &mut Context<'_>, _client: ClientId) {}

    /// A client has left its room, which stays open. Those that are there when it closes are
    /// still [members](super::Room::members) when it [stops](Component::stop).
    fn on_leave(&mut self, _cx: &mut Context<'_>, _client: ClientId) {}
}

/// Has a say in each login, after the password has been checked.
pub trait LoginHandler: Component {
    /// After a refusal or a panic no later handler runs, and the login fails.
    fn on_login(&mut self, cx: &mut Context<'_>, login: &mut Login<'_>) -> Result<(), Refusal>;
}

/// Is told of each admitted user that leaves, or that never arrives.
pub trait LogoutHandler: Component {
    /// An error or a panic is logged, and the other handlers still run.
    fn on_logout(&mut self, cx: &mut Context<'_>, user: &User) -> Result<(), GameError>;
}

/// Has a say in each [change of a user's variable](super::Extensions::set_variable).
pub trait UserVariableHandler: Component {
    /// `value` is `None` for a removal. After an error the variable stays as it was.
    fn on_variable(
        &mut self,
        cx: &mut Context<'_>,
        user: &User,
        name: &str,
        value: Option<&Variable>,
    ) -> Result<(), GameError>;
}

/// Has a say in each [private message](super::Extensions::private_message).
pub trait PrivateMessageHandler: Component {
    /// It may rewrite the text. After an error the message is not delivered.
    fn on_message(
        &mut self,
        cx: &mut Context<'_>,
        from: &User,
        to: &User,
        text: &mut String,
    ) -> Result<(), GameError>;
}

/// Has a say in each [change of a buddy list](super::Extensions::set_buddy).
pub trait BuddyListHandler: Component {
    /// After an error the list stays as it was.
    fn on_buddy(
        &mut self,
        cx: &mut Context<'_>,
        user: &User,
        buddy: &str,
        is_added: bool,
    ) -> Result<(), GameError>;
}

/// Has a say in who [publishes](super::Extensions::publish) a room's streams, and in who subscribes.
pub trait StreamHandler: Component {
    /// After an error the user does not publish it.
    fn on_publish(
        &mut self,
        _cx: &mut Context<'_>,
        _user: &User,
        _stream: &str,
    ) -> Result<(), GameError> {
        Ok(())
    }

    /// After an error the user does not subscribe to it.
    fn on_subscribe(
        &mut self,
        _cx: &mut Context<'_>,
        _user: &User,
        _stream: &str,
    ) -> Result<(), GameError> {
        Ok(())
    }

    /// A user has stopped publishing it, or has left the room.
    fn on_unpublish(&mut self, _cx: &mut Context<'_>, _user: &User, _stream: &str) {}

    /// A user has ended a subscription, or has left the room.
    fn on_unsubscribe(&mut self, _cx: &mut Context<'_>, _user: &User, _stream: &str) {}
}

/// A component, as the trait of its role.
pub(super) enum AnyComponent {
    Lifecycle(Box<dyn Component>),
    Factory(Box<dyn FactoryComponent>),
    Plugin(Box<dyn Plugin>),
    Login(Box<dyn LoginHandler>),
    Logout(Box<dyn LogoutHandler>),
    UserVariable(Box<dyn UserVariableHandler>),
    PrivateMessage(Box<dyn PrivateMessageHandler>),
    BuddyList(Box<dyn BuddyListHandler>),
    Stream(Box<dyn StreamHandler>),
}

impl AnyComponent {
    pub(super) fn as_component(&mut self) -> &mut dyn Component {
        match self {
            Self::Lifecycle(it) => &mut **it,
            Self::Factory(it) => &mut **it,
            Self::Plugin(it) => &mut **it,
            Self::Login(it) => &mut **it,
            Self::Logout(it) => &mut **it,
            Self::UserVariable(it) => &mut **it,
            Self::PrivateMessage(it) => &mut **it,
            Self::BuddyList(it) => &mut **it,
            Self::Stream(it) => &mut **it,
        }
    }
}

/// An [`ObjectFactory`] of any type of object.
pub(super) trait FactoryComponent: Component + AnyFactory {}

impl<F: ObjectFactory> FactoryComponent for F {}

impl<F: ObjectFactory> AnyFactory for F {
    fn acquire_any(&mut self, world: &mut World) -> Result<Box<dyn Any>, GameError> {
        Ok(Box::new(self.acquire(world)?))
    }

    fn release_any(&mut self, world: &mut World, object: Box<dyn Any>) {
        self.release(world, *object.downcast().expect("the object that was acquired"));
    }
}
