//! The components that a server's program has, by the names that manifests use.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::components::*;
use super::context::Context;
use crate::{GameError, World};

/// The tags of a manifest, in the order in which they start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    LifecycleHandler,
    ObjectFactory,
    ServerPlugin,
    LoginHandler,
    LogoutHandler,
    UserVariableHandler,
    PrivateMessageHandler,
    BuddyListHandler,
    /// It starts with each room that has it.
    RoomPlugin,
}

impl Role {
    pub(super) const ALL: [Self; 9] = [
        Self::LifecycleHandler,
        Self::ObjectFactory,
        Self::ServerPlugin,
        Self::LoginHandler,
        Self::LogoutHandler,
        Self::UserVariableHandler,
        Self::PrivateMessageHandler,
        Self::BuddyListHandler,
        Self::RoomPlugin,
    ];
}

/// A component that has started.
pub(super) enum Body {
    Lifecycle(Box<dyn Component>),
    Factory(Box<dyn AnyFactory>),
    Plugin(Box<dyn Plugin>),
    Login(Box<dyn LoginHandler>),
    Logout(Box<dyn LogoutHandler>),
    UserVariable(Box<dyn UserVariableHandler>),
    PrivateMessage(Box<dyn PrivateMessageHandler>),
    BuddyList(Box<dyn BuddyListHandler>),
}

impl Body {
    pub(super) fn component(&mut self) -> &mut dyn Component {
        match self {
            Self::Lifecycle(it) => &mut **it,
            Self::Factory(it) => &mut **it,
            Self::Plugin(it) => &mut **it,
            Self::Login(it) => &mut **it,
            Self::Logout(it) => &mut **it,
            Self::UserVariable(it) => &mut **it,
            Self::PrivateMessage(it) => &mut **it,
            Self::BuddyList(it) => &mut **it,
        }
    }
}

pub(super) trait AnyFactory: Component {
    fn acquire_any(&mut self, world: &mut World) -> Result<Box<dyn Any>, GameError>;
    fn release_any(&mut self, world: &mut World, object: Box<dyn Any>);
}

impl<F: ObjectFactory> AnyFactory for F {
    fn acquire_any(&mut self, world: &mut World) -> Result<Box<dyn Any>, GameError> {
        Ok(Box::new(self.acquire(world)?))
    }

    fn release_any(&mut self, world: &mut World, object: Box<dyn Any>) {
        self.release(world, *object.downcast().expect("the object that was acquired"));
    }
}

pub(super) type Maker = Arc<dyn Fn(&mut Context<'_>) -> Result<Body, GameError> + Send + Sync>;

/// The components that manifests can name, each with the function that starts one.
/// See the [module](super) for an example.
#[derive(Clone, Default)]
pub struct Registry(BTreeMap<(Role, String), Maker>);

macro_rules! adders {
    ($($method:ident: $bound:ident, $role:ident, $body:ident;)+) => {$(
        #[doc = concat!("Adds what a `<", stringify!($role), ">` can name as its `component`.")]
        pub fn $method<T: $bound>(
            mut self,
            name: &str,
            start: impl Fn(&mut Context<'_>) -> Result<T, GameError> + Send + Sync + 'static,
        ) -> Self {
            let make: Maker = Arc::new(move |cx| Ok(Body::$body(Box::new(start(cx)?))));
            self.0.insert((Role::$role, name.into()), make);
            self
        }
    )+};
}

impl Registry {
    /// One with no components.
    pub fn new() -> Self {
        Self::default()
    }

    adders! {
        lifecycle_handler: Component, LifecycleHandler, Lifecycle;
        object_factory: ObjectFactory, ObjectFactory, Factory;
        server_plugin: Plugin, ServerPlugin, Plugin;
        room_plugin: Plugin, RoomPlugin, Plugin;
        login_handler: LoginHandler, LoginHandler, Login;
        logout_handler: LogoutHandler, LogoutHandler, Logout;
        user_variable_handler: UserVariableHandler, UserVariableHandler, UserVariable;
        private_message_handler: PrivateMessageHandler, PrivateMessageHandler, PrivateMessage;
        buddy_list_handler: BuddyListHandler, BuddyListHandler, BuddyList;
    }

    pub(super) fn find(&self, role: Role, name: &str) -> Option<Maker> {
        self.0.get(&(role, name.into())).cloned()
    }
}
