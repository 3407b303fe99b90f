//! `bw report`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use crate::load_test::{self, Record, Thresholds};
use crate::terminal::Output;

/// Merge the reports of `bw bots` from several machines, and judge them as one
///
/// The machines' clocks must agree. The exit status is 1 if a threshold is passed.
#[derive(Args)]
pub(crate) struct Report {
    /// Pages that `bw bots --report` has written
    #[arg(value_name = "FILE.html", required = true)]
    pages: Vec<PathBuf>,

    /// Write the merged page here
    #[arg(short, long, value_name = "FILE.html")]
    out: Option<PathBuf>,

    #[command(flatten)]
    thresholds: Thresholds,

    /// Print the summary as one line of JSON
    #[arg(long)]
    json: bool,
}

impl Report {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let mut record = Record::default();
        for path in &self.pages {
            let merged = load_test::read_page(path).and_then(|it| record.merge(it));
            merged.with_context(|| format!("cannot use {}", path.display()))?;
        }
        load_test::conclude(&record, &self.thresholds, self.out.as_deref(), self.json, out)
    }
}
