//! The components that a server's program has, by the names that manifests use.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::components::*;
use super::context::Context;
use super::declaration::Role;
use crate::GameError;

/// Starts a component.
pub(super) type Constructor =
    Arc<dyn Fn(&mut Context<'_>) -> Result<AnyComponent, GameError> + Send + Sync>;

/// The components that manifests can name, each with the function that starts one.
/// See the [module](super) for an example.
#[derive(Clone, Default)]
pub struct Registry(BTreeMap<(Role, String), Constructor>);

macro_rules! adders {
    ($($method:ident: $bound:ident, $role:ident, $variant:ident;)+) => {$(
        #[doc = concat!("Adds what a `<", stringify!($role), ">` can name as its `component`.")]
        pub fn $method<T: $bound>(
            mut self,
            name: &str,
            start: impl Fn(&mut Context<'_>) -> Result<T, GameError> + Send + Sync + 'static,
        ) -> Self {
            let constructor: Constructor = Arc::new(move |cx| Ok(AnyComponent::$variant(Box::new(start(cx)?))));
            self.0.insert((Role::$role, name.into()), constructor);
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
        stream_handler: StreamHandler, StreamHandler, Stream;
    }

    pub(super) fn find(&self, role: Role, name: &str) -> Option<Constructor> {
        self.0.get(&(role, name.into())).cloned()
    }
}
