//! Plays a whole match with scripted clients over loopback, and tells it.

mod clients;

use bw_server::{Backend, Config, Server};
use lobby::operation::{OPEN, PUT, STRIKE, TAKE};
use lobby::{EXTENSIONS, LobbyGame, server};

use crate::clients::{Clients, Result};

fn main() -> Result {
    let game = LobbyGame::with_extensions(EXTENSIONS);
    let server = Server::bind(Config::local(), Backend::temporary(), server::definitions(), game)?
        .spawn()?;
    let mut clients = Clients::new(server.address(), server.public_key());

    println!("The lobby");
    clients.log_on("admin")?;
    let ada = clients.log_on("ada")?;
    let bo = clients.log_on("bo")?;
    let cy = clients.log_on("cy")?;
    clients.wait(|clients| clients.players_in_view(ada).len() == 3)?;
    clients.print_view(ada);
    clients.member(bo)?.chat("Two against one? I am ready.")?;
    for player in [ada, bo, cy] {
        clients.member(player)?.mark_ready(1)?;
    }

    clients.wait(|clients| {
        [ada, bo, cy]
            .iter()
            .all(|&it| clients.has_headers(it) && clients.players_in_view(it).len() == 3)
    })?;
    println!("\nThe match");
    let dee = clients.log_on("dee")?;
    clients.print_view(dee);
    clients.print_view(bo);
    clients.describe(bo, "sword")?;
    play(&mut clients, [ada, bo, cy])?;

    clients.wait(|clients| clients.players_in_view(dee).len() == 4)?;
    println!("\nThe lobby again");
    clients.print_view(dee);
    clients.member(dee)?.ask("scores")?;
    clients.wait_for_answers(&[dee])?;
    drop(clients);
    server.stop()?;
    Ok(())
}

fn play(clients: &mut Clients, [ada, bo, cy]: [usize; 3]) -> Result {
    clients.act(&[(bo, TAKE, "sword", ""), (ada, TAKE, "sword", "")])?;
    clients.act(&[(cy, OPEN, "chest", "")])?;
    clients.act(&[(cy, TAKE, "dagger", ""), (ada, TAKE, "sack", "")])?;
    clients.act(&[(ada, PUT, "sack", "chest")])?;
    // Whoever got the sword uses it.
    while clients.has_headers(bo) && clients.has_headers(cy) {
        let rival = if clients.has_headers(ada) { "Ada" } else { "Cy" };
        clients.act(&[(bo, STRIKE, rival, clients.weapon(bo))])?;
        if clients.has_headers(bo) && clients.has_headers(cy) {
            clients.act(&[(cy, STRIKE, "Bo", clients.weapon(cy))])?;
        }
    }
    Ok(())
}
