//! One component that can play every role, does what its variables say, and notes all it does.

use std::fs;
use std::sync::{Arc, Mutex};

use bw_server::extensions::*;
use bw_server::testing::{Seat, TestKit};
use bw_server::{
    ClientId, Config, DecodeError, Game, GameError, Memory, Refusal, Request, ServerError, World,
};
use tempfile::TempDir;

use crate::lab::{Entities, Lab, server};

#[derive(Clone, Default)]
pub(crate) struct ProbeLog(Arc<Mutex<Vec<String>>>);

impl ProbeLog {
    pub(crate) fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    fn note(&self, line: String) {
        self.0.lock().unwrap().push(line);
    }
}

pub(crate) struct Probe {
    log: ProbeLog,
    name: String,
    variables: Variables,
    requests: u8,
}

impl Probe {
    /// Fails or panics if the variable `fails` or `panics` holds the same words.
    fn does(&self, what: &str) -> Result<(), GameError> {
        if what != "tick" {
            self.log.note(format!("{} {what}", self.name));
        }
        let is_told_to = |name| self.variables.get::<String>(name).is_ok_and(|it| it == what);
        assert!(!is_told_to("panics"), "as told");
        if is_told_to("fails") { Err(format!("no {what}").into()) } else { Ok(()) }
    }
}

impl Component for Probe {
    fn stop(&mut self, _: &mut Context<'_>) -> Result<(), GameError> {
        self.does("stop")
    }
}

impl ObjectFactory for Probe {
    type Object = String;

    fn acquire(&mut self, _: &mut World) -> Result<String, GameError> {
        self.does("acquire").and_then(|()| self.variables.get("word"))
    }

    fn release(&mut self, _: &mut World, _: String) {
        self.does("release").unwrap();
    }
}

impl Plugin for Probe {
    /// The message is a factory's handle. The answer is its word, and the count of requests.
    fn on_request(
        &mut self,
        cx: &mut Context<'_>,
        _: ClientId,
        message: &[u8],
    ) -> Result<Vec<u8>, GameError> {
        self.requests += 1;
        let word = cx.with_object(str::from_utf8(message)?, |word: &mut String| {
            self.does("request").map(|()| word.clone())
        })??;
        Ok(format!("{word} {}", self.requests).into())
    }

    fn on_tick(&mut self, _: &mut Context<'_>) -> Result<(), GameError> {
        self.does("tick")
    }

    fn on_enter(&mut self, cx: &mut Context<'_>, client: ClientId) {
        self.does(&format!("enter {}", cx.user(client).unwrap().name)).unwrap();
    }

    fn on_leave(&mut self, cx: &mut Context<'_>, client: ClientId) {
        self.does(&format!("leave {}", cx.user(client).unwrap().name)).unwrap();
    }
}

impl LoginHandler for Probe {
    fn on_login(&mut self, cx: &mut Context<'_>, login: &mut Login<'_>) -> Result<(), Refusal> {
        let before = login.variables.get::<String>("gates").unwrap_or_default();
        login.variables.set("gates", before + cx.handle());
        self.does(&format!("login {}", login.name))
            .map_err(|error| Refusal::because(error.to_string()))
    }
}

impl LogoutHandler for Probe {
    fn on_logout(&mut self, _: &mut Context<'_>, user: &User) -> Result<(), GameError> {
        self.does(&format!("logout {}", user.name))
    }
}

impl UserVariableHandler for Probe {
    fn on_variable(
        &mut self,
        _: &mut Context<'_>,
        _: &User,
        name: &str,
        value: Option<&Variable>,
    ) -> Result<(), GameError> {
        self.does(&format!("{name} {value:?}"))
    }
}

impl PrivateMessageHandler for Probe {
    fn on_message(
        &mut self,
        _: &mut Context<'_>,
        from: &User,
        to: &User,
        text: &mut String,
    ) -> Result<(), GameError> {
        *text = text.replace("darn", "****");
        self.does(&format!("{} to {}", from.name, to.name))
    }
}

impl BuddyListHandler for Probe {
    fn on_buddy(
        &mut self,
        _: &mut Context<'_>,
        _: &User,
        buddy: &str,
        is_added: bool,
    ) -> Result<(), GameError> {
        self.does(&format!("buddy {buddy} {is_added}"))
    }
}

pub(crate) struct ProbeGame {
    pub(crate) extensions: Extensions,
    pub(crate) lab: Lab,
    log: ProbeLog,
}

impl Game for ProbeGame {
    fn on_start(&mut self, world: &mut World) -> Result<(), GameError> {
        self.lab.on_start(world)
    }

    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
        self.lab.on_connect(world, client)
    }

    fn on_call(&mut self, world: &mut World, request: &Request<'_>) -> Result<(), DecodeError> {
        self.lab.on_call(world, request)
    }
}

impl Host for ProbeGame {
    fn extensions(&mut self) -> &mut Extensions {
        &mut self.extensions
    }

    fn on_left_room(&mut self, world: &mut World, client: ClientId) {
        self.log.note(format!("host takes {}", world.client(client).unwrap().name()));
    }
}

/// A manifest in short: `Role handle variable=text ...`, with `;` between components and `_` for a blank.
pub(crate) fn manifest(short: &str) -> String {
    let component = |words: &str| {
        let mut words = words.split_whitespace();
        let role = words.next().unwrap();
        let handle = words.next().unwrap();
        let variables = words.map(|it| it.split_once('=').unwrap());
        let variables: String = variables
            .map(|(name, text)| {
                format!("<Variable name='{name}' type='text'>{}</Variable>", text.replace('_', " "))
            })
            .collect();
        format!("<{role} handle='{handle}' component='Probe'>{variables}</{role}>\n")
    };
    format!(
        "<Extension>\n{}</Extension>",
        short.split_terminator(';').map(component).collect::<String>()
    )
}

/// A folder of extensions, and what their components have done.
pub(crate) struct Fixture {
    pub(crate) folder: TempDir,
    pub(crate) log: ProbeLog,
}

pub(crate) type Kit = TestKit<Extended<ProbeGame>, Entities>;

impl Fixture {
    pub(crate) fn with(extensions: &[(&str, &str)]) -> Self {
        let fixture = Self { folder: TempDir::new().unwrap(), log: ProbeLog::default() };
        for (name, short) in extensions {
            fixture.write(name, manifest(short));
        }
        fixture
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.folder.path().join(name)).unwrap();
        fs::write(self.folder.path().join(name).join("Extension.xml"), content).unwrap();
    }

    pub(crate) fn game(&self) -> Extended<ProbeGame> {
        let log = self.log.clone();
        let start = move |cx: &mut Context<'_>| {
            let name = format!("{}/{}", cx.extension(), cx.handle());
            let probe =
                Probe { log: log.clone(), name, variables: cx.variables().clone(), requests: 0 };
            probe.does("start")?;
            Ok(probe)
        };
        let registry = Registry::new()
            .lifecycle_handler("Probe", start.clone())
            .object_factory("Probe", start.clone())
            .server_plugin("Probe", start.clone())
            .room_plugin("Probe", start.clone())
            .login_handler("Probe", start.clone())
            .logout_handler("Probe", start.clone())
            .user_variable_handler("Probe", start.clone())
            .private_message_handler("Probe", start.clone())
            .buddy_list_handler("Probe", start);
        Extended(ProbeGame {
            extensions: Extensions::new(registry, self.folder.path()),
            lab: Lab::default(),
            log: self.log.clone(),
        })
    }

    pub(crate) fn try_start(&self) -> Result<Kit, ServerError> {
        TestKit::with(Config::local(), Memory::default(), server::definitions(), self.game())
    }

    /// Starts a server, and forgets what that made the components do.
    pub(crate) fn start(&self) -> Kit {
        let kit = self.try_start().unwrap();
        self.log.take();
        kit
    }
}

pub(crate) fn parts(kit: &mut Kit) -> (&mut Extensions, &mut World) {
    let (Extended(game), world) = kit.server();
    (&mut game.extensions, world)
}

pub(crate) fn join(kit: &mut Kit, name: &str) -> (Seat, ClientId) {
    let seat = kit.connect(Entities, name);
    (seat, kit.world().clients().find(|it| it.name() == name).unwrap().id())
}
