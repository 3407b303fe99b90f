//! `bw sniff`.

mod capture;
mod layers;
mod report;

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use bw_runtime::login::PrivateKey;
use bw_runtime::mercury::Blowfish;
use bw_runtime::sniff::{Keys, MAX_LINKS, Sighting, Sniffer, Totals};
use clap::{ArgGroup, Args};

use self::capture::{Capture, Item};
use self::layers::{Layers, Payload};
use self::report::Report;
use crate::events::Printer;
use crate::resources::Resources;
use crate::terminal::{self, Output};

/// Decode a capture of your own traffic into calls, properties and moves
#[derive(Args)]
#[command(group(ArgGroup::new("keys").required(true).multiple(true)))]
pub(crate) struct Sniff {
    /// A pcap or pcapng file, or - for standard input
    capture: PathBuf,

    /// The LoginApp's private key, which opens every session whose login was captured
    #[arg(long, value_name = "FILE", group = "keys")]
    private_key: Option<PathBuf>,

    /// The Blowfish key of one session. Repeat it for several
    #[arg(long, value_name = "HEX", group = "keys", value_parser = cipher)]
    cipher_key: Vec<Blowfish>,

    /// Print each event as a line of JSON, and the summary as the last
    #[arg(long)]
    json: bool,

    /// Leave out moves
    #[arg(long)]
    no_moves: bool,

    #[command(flatten)]
    resources: Resources,
}

impl Sniff {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let private_key = self.private_key.as_ref().map(PrivateKey::from_file).transpose()?;
        let schema = self.resources.schema()?;
        let name = self.capture.display();
        let is_piped = self.capture.as_os_str() == "-";
        let capture = self.open(is_piped).and_then(Capture::new);
        let mut capture = capture.with_context(|| format!("cannot read {name}"))?;

        let keys = Keys { private_key, ciphers: self.cipher_key };
        let mut sniffer = Sniffer::new(schema.clone(), keys);
        let mut report =
            Report::new(out, Printer { json: self.json, moves: !self.no_moves }, schema);
        let mut layers = Layers::default();
        let mut start = None;
        let mut frames = 0;
        let mut snapped = 0u64;
        let outcome = loop {
            let frame = match capture.next() {
                Ok(Item::Frame(frame)) => frame,
                Ok(Item::Other) => continue,
                Ok(Item::End) => break Ok(()),
                Err(error) => break Err(error),
            };
            frames += 1;
            snapped += u64::from(frame.is_snapped);
            if let Some(time) = frame.time {
                report.time = time.saturating_sub(*start.get_or_insert(time));
            }
            let time = report.time;
            let print = |client, sighting: Sighting<'_, '_, _>| report.print(client, sighting);
            match layers.decapsulate(&frame) {
                Some((ends, Payload::Udp(bytes))) => sniffer.datagram(time, ends, bytes, print),
                Some((ends, Payload::Tcp(segment))) => sniffer.segment(time, ends, segment, print),
                None => {}
            }
            report.check(is_piped)?;
        };
        let totals = sniffer.finish(|client, sighting| report.print(client, sighting));
        report.summarise(&totals, frames, outcome.is_ok())?;

        if let Some(link) = layers.unknown_link {
            terminal::warning(format_args!("frames of link type {link:?} were passed over"));
        }
        if snapped > 0 {
            terminal::warning(format_args!("{snapped} frames are not whole; capture with -s 0"));
        }
        outcome.with_context(|| format!("read only {frames} frames of {name}"))?;
        check_totals(&totals)
    }

    fn open(&self, is_piped: bool) -> Result<Box<dyn Read>> {
        Ok(if is_piped { Box::new(io::stdin()) } else { Box::new(File::open(&self.capture)?) })
    }
}

/// Warns of what was passed over, and fails if that was everything.
fn check_totals(totals: &Totals) -> Result<()> {
    let Totals { logins, sessions, locked, missing, midway, over_limit, .. } = *totals;
    if missing > 0 {
        terminal::warning(format_args!("the capture lacks the start of {missing} of the sessions"));
    }
    if midway > 0 {
        terminal::warning(format_args!(
            "{midway} datagrams are of sessions begun before the capture"
        ));
    }
    if over_limit > 0 {
        terminal::warning(format_args!("{over_limit} links were over the limit of {MAX_LINKS}"));
    }
    match (logins, sessions, locked) {
        (0, ..) => bail!("found no login; a session can only be read from its start"),
        (_, 0, 1..) => bail!("no key opens any session"),
        (.., 1..) => terminal::warning(format_args!("no key opens {locked} of the sessions")),
        _ => {}
    }
    Ok(())
}

fn cipher(text: &str) -> Result<Blowfish> {
    Ok(Blowfish::new(&hex::decode(text)?)?)
}
