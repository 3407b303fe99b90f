//! `bw serve`.

mod line_printer;
mod settings;
mod stand_in;

use std::io;
use std::net::SocketAddrV4;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use bw_runtime::login::DEFAULT_PORT;
use bw_server::extensions::{Extended, Extensions, Registry};
use bw_server::scripts::Scripted;
use bw_server::{Backend, Config, Definitions, Game, Server, admin};
use clap::Args;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use self::line_printer::LinePrinter;
use self::settings::Settings;
use self::stand_in::StandIn;
use super::saves::MigrationsFile;
use crate::arguments::resolve;
use crate::interrupt;
use crate::resources::Resources;

pub(super) const DEFAULT_DATA: &str = "bw-data";
const DEFAULT_ADMIN_PORT: u16 = 8080;

/// Run a server for any definitions: a stand-in, or a whole game in Lua
///
/// Each client gets a player and sees the others move. Calls that no script answers are printed.
/// Ctrl-C logs clients off and saves.
#[derive(Args)]
pub(crate) struct Serve {
    /// The entity type that each client plays, unless the scripts' main.lua has an on_connect
    #[arg(long, value_name = "TYPE", required_unless_present = "scripts")]
    player: Option<String>,

    /// A folder of Lua scripts, which are reloaded when they change
    #[arg(long, value_name = "DIR")]
    scripts: Option<PathBuf>,

    /// A folder of extensions, whose components are Lua scripts
    #[arg(long, value_name = "DIR")]
    extensions: Option<PathBuf>,

    /// Serve the admin page here, such as on 127.0.0.1:8080. Its token is in DIR/admin.token
    #[arg(long, value_name = "ADDRESS", value_parser = |text: &str| resolve(text, DEFAULT_ADMIN_PORT))]
    admin: Option<SocketAddrV4>,

    /// Where to listen. Port 0 takes a free one [default: 127.0.0.1:20013]
    #[arg(long, value_name = "ADDRESS", value_parser = |text: &str| resolve(text, DEFAULT_PORT))]
    listen: Option<SocketAddrV4>,

    /// The folder of the key, the accounts and the saves. Clients need DIR/loginapp.pubkey
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA)]
    data: PathBuf,

    /// Admit any name that has no account, with any password
    #[arg(long)]
    guests: bool,

    /// A TOML file of settings, which the options above overrule
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[command(flatten)]
    migrations: MigrationsFile,

    #[command(flatten)]
    resources: Resources,
}

impl Serve {
    pub(crate) fn run(self) -> Result<()> {
        let out = LinePrinter::start(io::stdout())?;
        let log = LinePrinter::start(io::stderr())?;
        let writer = log.clone();
        // What scripts print, and what operators do, is logged as information.
        let shown = Targets::new()
            .with_default(Level::WARN)
            .with_targets([("script", Level::INFO), ("admin", Level::INFO)]);
        let printed = tracing_subscriber::fmt::layer().with_writer(move || writer.clone());
        tracing_subscriber::registry()
            .with(printed.with_filter(shown))
            .with(admin::log_layer())
            .init();
        std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));

        let outcome = self.serve(&out);
        let is_out_drained = out.drain();
        let is_log_drained = log.drain();
        if is_out_drained && is_log_drained {
            return outcome;
        }
        // A stalled printer holds its stream's lock, for which an ordinary return would wait.
        if let Err(error) = &outcome {
            log.line(format!("error: {error:#}"));
            log.drain();
        }
        std::process::exit(outcome.is_err().into())
    }

    fn serve(self, out: &LinePrinter) -> Result<()> {
        let settings = self.config.as_deref().map(Settings::read).transpose()?.unwrap_or_default();
        let schema = self.resources.schema()?;
        let player = self
            .player
            .clone()
            .map(|name| settings.default_player(&schema, &name).map(|state| (name, state)));
        let player = player.transpose()?;
        let mut config = settings.config;
        config.address = self.listen.unwrap_or(config.address);
        config.guests |= self.guests;
        config.admin = self.admin.map(Into::into).or(config.admin);
        let mut definitions = bw_server::dynamic::definitions(&schema);
        // All players have the same starting values, and only a script could give them others.
        if self.scripts.is_none() {
            for property in definitions.kinds.iter_mut().flat_map(|kind| &mut kind.properties) {
                property.is_unique = false;
            }
        }
        let mut game =
            StandIn::new(schema, player, self.migrations.read()?, config.radius, out.clone());
        let extensions =
            self.extensions.as_ref().map(|folder| Extensions::new(Registry::new(), folder));
        match (&self.scripts, extensions) {
            (None, None) => self.play(config, definitions, game, out),
            (None, Some(extensions)) => {
                game.extensions = Some(extensions);
                self.play(config, definitions, Extended(game), out)
            }
            (Some(folder), None) => {
                self.play(config, definitions, Scripted::new(game, folder), out)
            }
            (Some(folder), Some(extensions)) => self.play(
                config,
                definitions,
                Scripted::new(game, folder).with_extensions(extensions),
                out,
            ),
        }
    }

    fn play(
        &self,
        config: Config,
        definitions: Definitions,
        game: impl Game,
        out: &LinePrinter,
    ) -> Result<()> {
        let digest = definitions.client.digest;
        let admitted = if config.guests {
            "any name is admitted".into()
        } else if config.sign_up {
            "a login under a new name makes that account".into()
        } else {
            format!("add accounts with `bw account add NAME --data {}`", self.data.display())
        };
        let signal = interrupt::catch(|| {})?;
        let mut server = Server::bind(config, Backend::open(&self.data)?, definitions, game)?;
        out.line(format!("listening on {}", server.address()));
        if let Some(url) = server.admin_url() {
            out.line(format!("the admin page is at {url}"));
            out.line(format!("its token is in {}", self.data.join("admin.token").display()));
        }
        out.line(format!("the public key is {}", self.data.join("loginapp.pubkey").display()));
        out.line(format!("the digest is {digest}"));
        out.line(admitted);
        while !signal.is_requested() {
            server.poll(Duration::from_secs(1))?;
        }
        server.stop()?;
        Ok(())
    }
}
