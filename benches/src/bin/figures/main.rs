//! Measures, and rewrites the tables and the chart of `docs/performance.md`.
//!
//! `cargo run -p bw-benches --bin figures [-- micro|build]`

mod build_time;
mod chart;
mod micro;
mod targets;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let (has_micro, has_build) = match env::args().nth(1).as_deref() {
        None => (true, true),
        Some("micro") => (true, false),
        Some("build") => (false, true),
        Some(_) => return Err("give `micro`, `build`, or nothing for both".into()),
    };
    if has_micro {
        let groups = micro::measure()?;
        publish("targets", &targets::table(&groups))?;
        publish("micro", &micro::tables(&groups))?;
        fs::write(checkout().join("docs/performance.svg"), chart::draw(&groups))?;
    }
    if has_build {
        let client = build_time::Client::new()?;
        publish("client", &client.clean_builds()?)?;
        // Those who lack the games keep the figures that are there.
        if let Some(table) = client.macro_costs()? {
            publish("macro", &table)?;
        }
    }
    Ok(())
}

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is in the workspace")
}

/// An empty folder below `target`.
fn scratch(name: &str) -> Result<PathBuf> {
    let folder = checkout().join("target/figures").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn cargo(folder: &Path, args: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder).args(args.split(' '));
    cargo
}

/// Prints a table, and puts it between its marks on the page.
fn publish(name: &str, table: &str) -> Result<()> {
    println!("\n{table}");
    let path = checkout().join("docs/performance.md");
    let page = fs::read_to_string(&path)?;
    let start = format!("<!-- figures: {name} -->\n");
    let end = "<!-- end -->";
    let parts = page.split_once(&start);
    let parts = parts.and_then(|(before, rest)| Some((before, rest.split_once(end)?.1)));
    let (before, after) = parts.ok_or(format!("{} has no mark for {name}", path.display()))?;
    Ok(fs::write(path, format!("{before}{start}{table}{end}{after}"))?)
}

/// Three significant digits, or all that come before the point.
fn figure(value: f64) -> String {
    let decimals = [99.95, 9.995].iter().take_while(|&&bound| value < bound).count();
    format!("{value:.decimals$}")
}
