//! `bw connect`.

mod pacer;
mod script;

use std::io::{self, IsTerminal};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use bw_runtime::dynamic::Dynamic;
use bw_runtime::{Connection, Status, from_fn};
use bw_server::StopSignal;
use clap::Args;

use self::script::{Script, Timing};
use crate::arguments::{Server, password, seconds};
use crate::events::Printer;
use crate::resources::Resources;
use crate::terminal::Output;
use crate::{Exit, interrupt};

/// Log on to a server, print what happens, and make the calls that are typed or piped in
///
/// The password comes from the environment variable BIGWORLD_PASSWORD, or else from a prompt. At
/// the end of the input it waits for replies and logs off.
#[derive(Args)]
#[command(after_long_help = crate::lines::HELP)]
pub(crate) struct Connect {
    #[command(flatten)]
    server: Server,

    /// The account's name
    #[arg(short, long, value_name = "NAME")]
    user: String,

    #[command(flatten)]
    printer: Printer,

    /// How long a line may wait for its entity or its reply [default: 10, or 2 at a terminal]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    wait: Option<Duration>,

    /// How long the server must have been quiet before logging off at the end of the input
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    linger: Duration,

    #[command(flatten)]
    resources: Resources,
}

impl Connect {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let mut connection = Connection::new(self.resources.schema()?, self.server.config()?)?;
        // An entity is shown where the server last put it.
        connection.world_mut().set_smoothing(|_| None);
        connection.log_on(&self.server.address, &self.user, password()?)?;
        let signal = interrupt::catch(connection.waker())?;

        let is_typed = io::stdin().is_terminal();
        let timeout = self.wait.unwrap_or(Duration::from_secs(if is_typed { 2 } else { 10 }));
        let timing = Timing { timeout, linger: self.linger };
        let mut script = Script::read(io::stdin(), connection.waker(), timing, self.printer);
        // If the output fails, the session is still ended in good order and accounted for.
        let mut printed = Ok(());
        while connection.is_active() {
            self.frame(&mut connection, &mut script, &signal, out, &mut printed)?;
        }
        if signal.is_requested() {
            bail!(Exit(interrupt::STATUS));
        }
        // Whoever typed a line has seen its error already.
        if !is_typed {
            script.outcome()?;
        }
        ensure!(
            !connection.has_undelivered_calls(),
            "the session ended before the last call arrived"
        );
        printed
    }

    fn frame(
        &self,
        connection: &mut Connection<Dynamic>,
        script: &mut Script,
        signal: &StopSignal,
        out: &mut Output,
        printed: &mut Result<()>,
    ) -> Result<()> {
        let mut pause = Duration::from_secs(1);
        if printed.is_ok() && !signal.is_requested() {
            if matches!(connection.status(), Status::Online | Status::Switching) {
                match script.advance(connection, out) {
                    Ok(most) => pause = most,
                    Err(error) => *printed = Err(error),
                }
            }
            if printed.is_ok() {
                *printed = out.flush();
            }
        }
        if printed.is_err() || signal.is_requested() {
            connection.log_off();
        }

        let dt = connection.wait(pause)?;
        let mut handler = from_fn(|world, id, event| {
            script.observe(world, id, event);
            if printed.is_ok() {
                *printed = self.printer.event(out, world, id, event);
            }
        });
        Ok(connection.update(dt, &mut handler)?)
    }
}
