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
use bw_server::{Backend, Server};
use clap::Args;

use self::line_printer::LinePrinter;
use self::settings::Settings;
use self::stand_in::StandIn;
use super::saves::MigrationsFile;
use crate::arguments::resolve;
use crate::interrupt;
use crate::resources::Resources;

pub(super) const DEFAULT_DATA: &str = "bw-data";

/// Run a stand-in server for any definitions
///
/// Each client gets a player, sees the others move, and has its calls printed. Ctrl-C logs clients
/// off and saves.
#[derive(Args)]
pub(crate) struct Serve {
    /// The entity type that each client plays
    #[arg(long, value_name = "TYPE")]
    player: String,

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
        tracing_subscriber::fmt()
            .with_max_level(tracing::Level::WARN)
            .with_writer(move || writer.clone())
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
        let default_player = settings.default_player(&schema, &self.player)?;
        let mut config = settings.config;
        config.address = self.listen.unwrap_or(config.address);
        config.guests |= self.guests;
        let admitted = if config.guests {
            "any name is admitted".into()
        } else if config.sign_up {
            "a login under a new name makes that account".into()
        } else {
            format!("add accounts with `bw account add NAME --data {}`", self.data.display())
        };
        let mut definitions = bw_server::dynamic::definitions(&schema);
        // All players have the same starting values, and nothing here could give them others.
        for property in definitions.kinds.iter_mut().flat_map(|kind| &mut kind.properties) {
            property.is_unique = false;
        }
        let digest = definitions.client.digest;
        let migrations = self.migrations.read()?;
        let game = StandIn::new(
            schema,
            self.player,
            default_player,
            migrations,
            config.radius,
            out.clone(),
        );

        let signal = interrupt::catch(|| {})?;
        let mut server = Server::bind(config, Backend::open(&self.data)?, definitions, game)?;
        out.line(format!("listening on {}", server.address()));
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
