//! Users' logins and log-outs, and the handlers that have a say in what they do.

use std::collections::BTreeSet;
use std::time::Duration;

use bw_runtime::login::LoginStatus;

use super::components::AnyComponent;
use super::manager::Extensions;
use super::user::{Login, PendingUser, User};
use super::variables::{Variable, Variables};
use crate::{Applicant, ClientId, GameError, Refusal, World};

/// How long an admitted user has to connect.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_VARIABLES: usize = 64;
const MAX_BUDDIES: usize = 256;

impl Extensions {
    /// Sets a user's variable, or with `None` removes it, unless a handler objects. A user has at
    /// most 64.
    pub fn set_variable(
        &mut self,
        world: &mut World,
        client: ClientId,
        name: &str,
        value: Option<Variable>,
    ) -> Result<(), GameError> {
        let variables = &self.shared.users.get(client)?.variables.0;
        if value.is_some() && variables.len() >= MAX_VARIABLES && !variables.contains_key(name) {
            return Err(format!("a user has at most {MAX_VARIABLES} variables").into());
        }
        self.try_visit(world, |component, cx| match component {
            AnyComponent::UserVariable(it) => {
                it.on_variable(cx, cx.shared.users.get(client)?, name, value.as_ref())
            }
            _ => Ok(()),
        })?;
        let variables = &mut self.shared.users.get_mut(client)?.variables;
        if let Some(value) = value {
            variables.set(name, value);
        } else {
            variables.0.remove(name);
        }
        Ok(())
    }

    /// Adds a name to a user's buddy list or removes it, unless a handler objects. A list has at
    /// most 256.
    pub fn set_buddy(
        &mut self,
        world: &mut World,
        client: ClientId,
        buddy: &str,
        is_added: bool,
    ) -> Result<(), GameError> {
        let buddies = &self.shared.users.get(client)?.buddies;
        if buddies.contains(buddy) == is_added {
            return Ok(());
        }
        if is_added && buddies.len() >= MAX_BUDDIES {
            return Err(format!("a user has at most {MAX_BUDDIES} buddies").into());
        }
        self.try_visit(world, |component, cx| match component {
            AnyComponent::BuddyList(it) => {
                it.on_buddy(cx, cx.shared.users.get(client)?, buddy, is_added)
            }
            _ => Ok(()),
        })?;
        let buddies = &mut self.shared.users.get_mut(client)?.buddies;
        if is_added {
            buddies.insert(buddy.into());
        } else {
            buddies.remove(buddy);
        }
        Ok(())
    }

    /// Passes a message for the user called `to` through the handlers. Returns that user's client
    /// and the text. The game then delivers it with a client method of its own.
    pub fn private_message(
        &mut self,
        world: &mut World,
        from: ClientId,
        to: &str,
        text: &str,
    ) -> Result<(ClientId, String), GameError> {
        let found = self.shared.users.connected.iter().find(|(_, user)| user.name == to);
        let (&to, _) = found.ok_or_else(|| format!("{to:?} is not online"))?;
        let mut text = text.to_owned();
        self.try_visit(world, |component, cx| match component {
            AnyComponent::PrivateMessage(it) => {
                let users = &cx.shared.users;
                it.on_message(cx, users.get(from)?, users.get(to)?, &mut text)
            }
            _ => Ok(()),
        })?;
        Ok((to, text))
    }

    /// Runs the login handlers. While any is missing because its extension is not running, nobody gets in.
    pub(super) fn run_login_handlers(
        &mut self,
        world: &mut World,
        applicant: &Applicant<'_>,
    ) -> Result<User, Refusal> {
        let &Applicant { name, password, address, is_guest, .. } = applicant;
        self.log_out_pending(world, |user| user.name == name);
        let guards = self.extensions.iter().filter(|(_, it)| it.guards_logins);
        if guards.clone().any(|(_, it)| !it.is_running()) {
            return Err(LoginStatus::SERVER_NOT_READY.into());
        }
        let admitted_by = guards.map(|(name, _)| name.clone()).collect();
        let mut login = Login {
            name,
            password,
            address,
            is_guest,
            variables: Variables::default(),
            buddies: BTreeSet::new(),
        };
        self.try_visit(world, |component, cx| {
            let AnyComponent::Login(handler) = component else { return Ok(()) };
            // This stands if the handler panics.
            let mut outcome = Err(LoginStatus::CUSTOM_DEFINED_ERROR.into());
            cx.run_or_log(|cx| {
                outcome = handler.on_login(cx, &mut login);
                Ok(())
            });
            outcome
        })?;
        Ok(User {
            name: name.into(),
            variables: login.variables,
            buddies: login.buddies,
            room: None,
            publishes: BTreeSet::new(),
            subscribes: BTreeSet::new(),
            admitted_by,
        })
    }

    pub(super) fn add_pending(&mut self, world: &World, user: User) {
        let deadline = world.time() + CONNECT_TIMEOUT;
        self.shared.users.pending.insert(user.name.clone(), PendingUser { user, deadline });
    }

    pub(super) fn connect(&mut self, world: &World, client: ClientId) -> Result<(), GameError> {
        let users = &mut self.shared.users;
        if let Some(name) = world.client(client).map(|client| client.name())
            && let Some(pending) = users.pending.remove(name)
        {
            users.connected.insert(client, pending.user);
            return Ok(());
        }
        Err("its login is no longer valid".into())
    }

    pub(super) fn disconnect(&mut self, world: &mut World, client: ClientId) {
        self.leave(world, client);
        if let Some(user) = self.shared.users.connected.remove(&client) {
            self.log_out(world, &user);
        }
    }

    pub(super) fn disconnect_users_of(&mut self, world: &mut World, extension: &str) {
        let is_its_user = |user: &User| user.admitted_by.iter().any(|it| it == extension);
        for (&client, user) in &self.shared.users.connected {
            if is_its_user(user) {
                world.disconnect(client);
            }
        }
        self.log_out_pending(world, is_its_user);
    }

    /// Logs out those that have yet to connect and are chosen, or are overdue.
    pub(super) fn log_out_pending(&mut self, world: &mut World, is_chosen: impl Fn(&User) -> bool) {
        let now = world.time();
        let pending = &mut self.shared.users.pending;
        let lapsed = pending.extract_if(.., |_, it| now >= it.deadline || is_chosen(&it.user));
        for (_, pending) in Vec::from_iter(lapsed) {
            self.log_out(world, &pending.user);
        }
    }

    fn log_out(&mut self, world: &mut World, user: &User) {
        self.visit(world, |component, cx| {
            if let AnyComponent::Logout(handler) = component {
                cx.run_or_log(|cx| handler.on_logout(cx, user));
            }
        });
    }
}
