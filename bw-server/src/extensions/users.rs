//! Who is logged in, and the handlers that have a say in what they do.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddrV4;
use std::time::Duration;

use bw_runtime::login::LoginStatus;
use bw_runtime::{BStr, SpaceId};

use super::registry::Body;
use super::{Extensions, Variable, Variables};
use crate::{Applicant, ClientId, GameError, Refusal, World};

/// How long an admitted user has to connect.
const PATIENCE: Duration = Duration::from_secs(120);
const MAX_VARIABLES: usize = 64;
const MAX_BUDDIES: usize = 256;

/// Someone whom the login handlers have let in.
#[derive(Debug)]
pub struct User {
    /// The name that they logged in with.
    pub name: String,
    /// They last as long as the session.
    pub variables: Variables,
    /// The names on their buddy list, likewise.
    pub buddies: BTreeSet<String>,
    /// The space of the room that they are in.
    pub room: Option<SpaceId>,
    /// The extensions whose login handlers they came through.
    vetted_by: Vec<String>,
}

/// A login, as its handlers see it.
#[non_exhaustive]
pub struct Login<'a> {
    /// The account's name.
    pub name: &'a str,
    /// The password that was given.
    pub password: &'a BStr,
    /// Where the login came from.
    pub address: SocketAddrV4,
    /// Whether there is no such account.
    pub is_guest: bool,
    /// The user's first variables, as earlier handlers have set them.
    pub variables: Variables,
    /// The user's first buddies, likewise.
    pub buddies: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct Users {
    pub(super) connected: BTreeMap<ClientId, User>,
    /// Those that have been admitted and have yet to connect, by name, each with its deadline.
    expected: BTreeMap<String, (User, Duration)>,
}

impl Users {
    fn get(&self, client: ClientId) -> Result<&User, GameError> {
        self.connected.get(&client).ok_or_else(|| "the client is gone".into())
    }
}

impl Extensions {
    /// A connected client's user.
    pub fn user(&self, client: ClientId) -> Option<&User> {
        self.commons.users.connected.get(&client)
    }

    /// Sets a user's variable, or with `None` removes it, unless a handler objects. A user has at
    /// most 64.
    pub fn set_variable(
        &mut self,
        world: &mut World,
        client: ClientId,
        name: &str,
        value: Option<Variable>,
    ) -> Result<(), GameError> {
        let variables = &self.commons.users.get(client)?.variables.0;
        if value.is_some() && variables.len() >= MAX_VARIABLES && !variables.contains_key(name) {
            return Err(format!("a user has at most {MAX_VARIABLES} variables").into());
        }
        self.visit(world, |body, cx| match body {
            Body::UserVariable(it) => {
                it.on_variable(cx, cx.commons.users.get(client)?, name, value.as_ref())
            }
            _ => Ok(()),
        })?;
        if let Some(User { variables, .. }) = self.commons.users.connected.get_mut(&client) {
            variables.0.remove(name);
            variables.0.extend(value.map(|value| (name.into(), value)));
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
        let buddies = &self.commons.users.get(client)?.buddies;
        if buddies.contains(buddy) == is_added {
            return Ok(());
        }
        if is_added && buddies.len() >= MAX_BUDDIES {
            return Err(format!("a user has at most {MAX_BUDDIES} buddies").into());
        }
        self.visit(world, |body, cx| match body {
            Body::BuddyList(it) => it.on_buddy(cx, cx.commons.users.get(client)?, buddy, is_added),
            _ => Ok(()),
        })?;
        if let Some(User { buddies, .. }) = self.commons.users.connected.get_mut(&client) {
            if is_added {
                buddies.insert(buddy.into())
            } else {
                buddies.remove(buddy)
            };
        }
        Ok(())
    }

    /// Puts a message to the user called `to` before the handlers. Returns that user's client and
    /// the text to deliver, which the game does with a client method of its own.
    pub fn private_message(
        &mut self,
        world: &mut World,
        from: ClientId,
        to: &str,
        text: &str,
    ) -> Result<(ClientId, String), GameError> {
        let found = self.commons.users.connected.iter().find(|(_, user)| user.name == to);
        let to = *found.ok_or_else(|| format!("{to:?} is not online"))?.0;
        let mut text = text.to_owned();
        self.visit(world, |body, cx| match (body, &cx.commons.users) {
            (Body::PrivateMessage(it), users) => {
                it.on_message(cx, users.get(from)?, users.get(to)?, &mut text)
            }
            _ => Ok(()),
        })?;
        Ok((to, text))
    }

    /// Runs the login handlers. While any is missing because its extension is not running, nobody gets in.
    pub(super) fn vet(
        &mut self,
        world: &mut World,
        applicant: &Applicant<'_>,
    ) -> Result<User, Refusal> {
        let &Applicant { name, password, address, is_guest, .. } = applicant;
        self.give_up_on_arrivals(world, |user| user.name == name);
        let guards = self.extensions.iter().filter(|(_, it)| it.guards_logins);
        if guards.clone().any(|(_, it)| !it.is_running()) {
            return Err(LoginStatus::SERVER_NOT_READY.into());
        }
        let vetted_by = guards.map(|(name, _)| name.clone()).collect();
        let (variables, buddies) = Default::default();
        let mut login = Login { name, password, address, is_guest, variables, buddies };
        self.visit(world, |body, cx| {
            let Body::Login(handler) = body else { return Ok(()) };
            let mut verdict = Err(LoginStatus::CUSTOM_DEFINED_ERROR.into());
            cx.attempt_or_log(|cx| {
                verdict = handler.on_login(cx, &mut login);
                Ok(())
            });
            verdict
        })?;
        Ok(User {
            name: name.into(),
            variables: login.variables,
            buddies: login.buddies,
            room: None,
            vetted_by,
        })
    }

    pub(super) fn expect(&mut self, world: &World, user: User) {
        self.commons.users.expected.insert(user.name.clone(), (user, world.time() + PATIENCE));
    }

    pub(super) fn connect(&mut self, world: &World, client: ClientId) -> Result<(), GameError> {
        let expected =
            world.client(client).and_then(|it| self.commons.users.expected.remove(it.name()));
        let (user, _) = expected.ok_or("its login is no longer valid")?;
        self.commons.users.connected.insert(client, user);
        Ok(())
    }

    pub(super) fn disconnect(&mut self, world: &mut World, client: ClientId) {
        self.leave(world, client);
        if let Some(user) = self.commons.users.connected.remove(&client) {
            self.log_out(world, &user);
        }
    }

    pub(super) fn disconnect_users_of(&mut self, world: &mut World, extension: &str) {
        let is_vetted = |user: &User| user.vetted_by.iter().any(|it| it == extension);
        let vetted = self.commons.users.connected.iter().filter(|(_, user)| is_vetted(user));
        vetted.for_each(|(&client, _)| world.disconnect(client));
        self.give_up_on_arrivals(world, is_vetted);
    }

    /// Logs out those that have yet to connect and are chosen, or are overdue.
    pub(super) fn give_up_on_arrivals(
        &mut self,
        world: &mut World,
        is_chosen: impl Fn(&User) -> bool,
    ) {
        let now = world.time();
        let lapsed = self
            .commons
            .users
            .expected
            .extract_if(.., |_, (user, until)| now >= *until || is_chosen(user));
        for (_, (user, _)) in Vec::from_iter(lapsed) {
            self.log_out(world, &user);
        }
    }

    fn log_out(&mut self, world: &mut World, user: &User) {
        self.visit_all(world, |body, cx| {
            if let Body::Logout(handler) = body {
                cx.attempt_or_log(|cx| handler.on_logout(cx, user));
            }
        });
    }
}
