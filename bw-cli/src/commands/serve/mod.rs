//! `bw serve`.

mod journal;
mod stand_in;

use std::net::SocketAddrV4;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use bw_runtime::login::DEFAULT_PORT;
use bw_server::{Backend, Config, Server};
use clap::Args;

use self::journal::Journal;
use self::stand_in::StandIn;
use crate::arguments::resolve;
use crate::interrupt;
use crate::resources::Resources;
use crate::terminal::Output;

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
    resources: Resources,
}

impl Serve {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let mut config = self.config.map(Config::from_file).transpose()?.unwrap_or_default();
        config.address = self.listen.unwrap_or(config.address);
        config.guests |= self.guests;
        let schema = self.resources.schema()?;
        let (journal, printer) = Journal::start()?;
        let game = StandIn::new(schema.clone(), &self.player, config.radius, journal)?;
        tracing_subscriber::fmt()
            .with_max_level(tracing::Level::WARN)
            .with_writer(std::io::stderr)
            .init();

        let admitted = match config.guests {
            true => "any name is admitted".into(),
            false => {
                format!("add accounts with `bw account add NAME --data {}`", self.data.display())
            }
        };
        let definitions = bw_server::dynamic::definitions(&schema);
        let digest = definitions.client.digest;
        interrupt::catch(|| {})?;
        let mut server = Server::bind(config, Backend::open(&self.data)?, definitions, game)?;
        out.report(format_args!("listening on {}", server.address()));
        out.report(format_args!(
            "the public key is {}",
            self.data.join("loginapp.pubkey").display()
        ));
        out.report(format_args!("the digest is {digest}"));
        out.report(admitted);
        out.flush().ok();

        while !interrupt::is_requested() {
            server.poll(Duration::from_secs(1))?;
        }
        drop(server.stop()?);
        printer.join().ok();
        Ok(())
    }
}
