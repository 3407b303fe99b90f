//! Bots and a server on loopback, each in a process of its own, beside the cost of one datagram.
//!
//! `cargo run --profile bench -p bw-benches --bin load -- [SECONDS [CLIENTS]]`
//!
//! With `-- crowd [SECONDS [CLIENTS]]` it compares clients in one spot with as many that are spread out.

mod bots;
mod crowd;
mod server;

use std::error::Error;
use std::net::UdpSocket;
use std::process::{Command, Stdio};

use cpu_time::{ProcessTime, ThreadTime};
use serde::{Deserialize, Serialize};

use crate::bots::Run;

/// The bits a second that the original allows each client by default.
const STOCK_BANDWIDTH: u32 = 20_000;

const SPREAD: &str = "spread";
const ONE_SPOT: &str = "spot";

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// What a process has used, and has done, since it started.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Sample {
    cpu_seconds: f64,
    resident_bytes: f64,
    ticks: u64,
    late_ticks: u64,
    dropped: u64,
}

impl Sample {
    fn of_this_process(ticks: u64, late_ticks: u64, dropped: u64) -> Self {
        let cpu_seconds = ProcessTime::now().as_duration().as_secs_f64();
        let resident_bytes =
            memory_stats::memory_stats().map_or(f64::NAN, |it| it.physical_mem as f64);
        Self { cpu_seconds, resident_bytes, ticks, late_ticks, dropped }
    }
}

fn main() -> Outcome {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["server", clients, bandwidth, layout] => {
            server::run(clients.parse()?, bandwidth.parse()?, layout == ONE_SPOT)
        }
        ["bots", seconds, clients, bandwidth, layout] => {
            bots::run(seconds.parse()?, clients.parse()?, bandwidth, layout)
        }
        ["crowd"] => crowd("40", "1000"),
        ["crowd", seconds] => crowd(seconds, "1000"),
        ["crowd", seconds, clients] => crowd(seconds, clients),
        [] => compare(300, 4000),
        [seconds] => compare(seconds.parse()?, 4000),
        [seconds, clients] => compare(seconds.parse()?, clients.parse()?),
        _ => Err("usage: load [crowd] [SECONDS [CLIENTS]]".into()),
    }
}

fn compare(seconds: u64, clients: usize) -> Outcome {
    let mut floors = vec![floor()?];
    let mut run = |seconds: u64, clients: usize, bandwidth: u32| -> Outcome<Run> {
        eprintln!("{clients} clients at {bandwidth} bit/s for {seconds} s");
        let [seconds, clients, bandwidth] =
            [seconds, clients as u64, bandwidth.into()].map(|it| it.to_string());
        let output = this_program(&["bots", &seconds, &clients, &bandwidth, SPREAD])?.output()?;
        floors.push(floor()?);
        Ok(serde_json::from_slice(&output.stdout)?)
    };
    let short = seconds.min(40);
    let ours = bw_server::Config::default().bandwidth;
    let runs = [
        run(short, clients / 10, ours)?,
        run(seconds, clients, ours)?,
        run(short, clients, STOCK_BANDWIDTH)?,
    ];
    floors.sort_by(f64::total_cmp);
    let floor = floors[1].midpoint(floors[2]);

    println!("The floor is {floor:.2} µs (from {:.2} to {:.2}).\n", floors[0], floors[3]);
    println!("| | {} clients | {clients} clients | {clients}, stock bandwidth |", runs[0].clients);
    println!("| --- | --- | --- | --- |");
    let row = |name: &str, cell: &dyn Fn(&Run) -> String| {
        println!("| {name} | {} |", runs.each_ref().map(cell).join(" | "))
    };
    row("Others in view", &|run| format!("{:.0}", run.in_view));
    row("Bytes to a client each tick", &|run| format!("{:.0}", run.bytes_per_tick));
    for (side, name) in ["Bots", "Server"].into_iter().enumerate() {
        let cost = |run: &Run| run.sides[side].microseconds;
        row(&format!("{name}: CPU per client and tick"), &|run| {
            format!("{:.1} µs, {:.2} × floor", cost(run), cost(run) / floor)
        });
        row(&format!("{name}: against the first column"), &|run| {
            format!("{:.2} ×", cost(run) / cost(&runs[0]))
        });
        row(&format!("{name}: memory per client"), &|run| {
            format!("{:.1} KiB", run.sides[side].kibibytes)
        });
        row(&format!("{name}: its growth in the second half"), &|run| {
            format!("{:+.1}%", run.sides[side].growth * 100.0)
        });
        row(&format!("{name}: ticks on time"), &|run| {
            format!("{:.2}%", run.sides[side].on_time * 100.0)
        });
    }
    row("Logins a second", &|run| format!("{:.0}", run.logins_per_second));
    row("Failed or dropped", &|run| run.failed.to_string());
    if runs.iter().any(|run| run.failed > 0) {
        return Err("clients failed".into());
    }
    Ok(())
}

fn crowd(seconds: &str, clients: &str) -> Outcome {
    let bandwidth = bw_server::Config::default().bandwidth.to_string();
    let run = |layout| -> Outcome<Run> {
        let output = this_program(&["bots", seconds, clients, &bandwidth, layout])?.output()?;
        Ok(serde_json::from_slice(&output.stdout)?)
    };
    let runs = [run(SPREAD)?, run(ONE_SPOT)?];
    println!(
        "| {clients} clients | Spread out | In one spot | Ratio |\n| --- | ---: | ---: | ---: |"
    );
    let row = |name: &str, figure: fn(&Run) -> f64| {
        let [spread, crowded] = runs.each_ref().map(figure);
        println!("| {name} | {spread:.1} | {crowded:.1} | {:.2} |", crowded / spread);
    };
    row("Others in view", |run| run.in_view);
    row("Bytes to a client each tick", |run| run.bytes_per_tick);
    row("Longest wait for an entity's next move, in seconds", |run| run.longest_wait);
    row("Server: CPU per client and tick, in µs", |run| run.sides[1].microseconds);
    row("Server: memory per client, in KiB", |run| run.sides[1].kibibytes);
    if runs.iter().any(|run| run.failed > 0) {
        return Err("clients failed".into());
    }
    Ok(())
}

fn this_program(arguments: &[&str]) -> Outcome<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(arguments).stdout(Stdio::piped()).stderr(Stdio::inherit());
    Ok(command)
}

/// The microseconds of CPU to send one 250-byte datagram over loopback and receive it.
fn floor() -> Outcome<f64> {
    const ROUNDS: u32 = 200_000;
    let sender = UdpSocket::bind("127.0.0.1:0")?;
    let receiver = UdpSocket::bind("127.0.0.1:0")?;
    let to = receiver.local_addr()?;
    let mut buffer = [0; 2048];
    let start = ThreadTime::now();
    for _ in 0..ROUNDS {
        sender.send_to(&[0; 250], to)?;
        receiver.recv_from(&mut buffer)?;
    }
    Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(ROUNDS))
}
