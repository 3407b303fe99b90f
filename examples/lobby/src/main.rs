//! Plays a whole match with scripted clients over loopback, and tells it.

mod cast;

use std::error::Error;

use bw_server::{Backend, Config, Server};
use lobby::operation::{OPEN, PUT, STRIKE, TAKE};
use lobby::{EXTENSIONS, LobbyGame, server};

use crate::cast::{Cast, Outcome};

fn main() -> Result<(), Box<dyn Error>> {
    let game = LobbyGame::with_extensions(EXTENSIONS);
    let server = Server::bind(Config::local(), Backend::temporary(), server::definitions(), game)?
        .spawn()?;
    let mut cast = Cast::new(server.address(), server.public_key());

    println!("The lobby");
    cast.log_on("admin")?;
    let [ada, bo, cy] = [cast.log_on("ada")?, cast.log_on("bo")?, cast.log_on("cy")?];
    cast.wait(|cast| cast.company(ada).len() == 3)?;
    cast.look_around(ada);
    cast.member(bo)?.chat("Two against one? I am ready.")?;
    for player in [ada, bo, cy] {
        cast.member(player)?.mark_ready(1)?;
    }

    cast.wait(|cast| {
        [ada, bo, cy].iter().all(|&it| cast.has_headers(it) && cast.company(it).len() == 3)
    })?;
    println!("\nThe match");
    let dee = cast.log_on("dee")?;
    cast.look_around(dee);
    cast.look_around(bo);
    cast.describe(bo, "sword")?;
    play(&mut cast, [ada, bo, cy])?;

    cast.wait(|cast| cast.company(dee).len() == 4)?;
    println!("\nThe lobby again");
    cast.look_around(dee);
    cast.member(dee)?.ask("scores")?;
    cast.hear_out(&[dee])?;
    drop(cast);
    server.stop()?;
    Ok(())
}

fn play(cast: &mut Cast, [ada, bo, cy]: [usize; 3]) -> Outcome {
    cast.act(&[(bo, TAKE, "sword", ""), (ada, TAKE, "sword", "")])?;
    cast.act(&[(cy, OPEN, "chest", "")])?;
    cast.act(&[(cy, TAKE, "dagger", ""), (ada, TAKE, "sack", "")])?;
    cast.act(&[(ada, PUT, "sack", "chest")])?;
    // Whoever got the sword uses it.
    while cast.has_headers(bo) && cast.has_headers(cy) {
        let rival = if cast.has_headers(ada) { "Ada" } else { "Cy" };
        cast.act(&[(bo, STRIKE, rival, cast.weapon(bo))])?;
        if cast.has_headers(bo) && cast.has_headers(cy) {
            cast.act(&[(cy, STRIKE, "Bo", cast.weapon(cy))])?;
        }
    }
    Ok(())
}
