//! Several clients in one thread, which print what they receive. They use typed events, not stubs.

use std::error::Error;
use std::net::SocketAddrV4;
use std::time::{Duration, Instant};

use bw_runtime::{Config, Connection, EntityId, Event, PublicKey, World, from_fn};
use lobby::fighter::Call::{OnDeed, OnDetail, OnRefused, OnResult};
use lobby::operation::WIELD;
use lobby::types::Header;
use lobby::{Entities, EntityCall, Fighter, Member, fighter, member};

pub(crate) type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const TEAMS: [&str; 2] = ["red", "blue"];

struct Client {
    name: &'static str,
    connection: Connection<Entities>,
    /// Whether the server has answered its last request.
    is_answered: bool,
}

pub(crate) struct Clients {
    address: SocketAddrV4,
    key: PublicKey,
    clients: Vec<Client>,
    last_frame: Instant,
    /// What has been received and not yet printed.
    lines: Vec<Line>,
}

struct Line {
    tick: u32,
    /// Within a tick, a deed is printed before its consequences, whichever came in first.
    is_deed: bool,
    text: String,
}

impl Clients {
    pub(crate) fn new(address: SocketAddrV4, key: PublicKey) -> Self {
        Self { address, key, clients: Vec::new(), last_frame: Instant::now(), lines: Vec::new() }
    }

    pub(crate) fn log_on(&mut self, name: &'static str) -> Result<usize> {
        let mut connection = Connection::new(Entities, Config::new(self.key.clone()))?;
        connection.log_on(&self.address.to_string(), name, "")?;
        self.clients.push(Client { name, connection, is_answered: false });
        let who = self.clients.len() - 1;
        self.wait(|this| {
            !this.players_in_view(who).is_empty() || !this.clients[who].connection.is_active()
        })?;
        Ok(who)
    }

    /// Runs everyone's frames until `condition` holds, and prints what they have received.
    pub(crate) fn wait(&mut self, condition: impl Fn(&Self) -> bool) -> Result {
        self.run_until(condition)?;
        self.lines.sort_by_key(|line| (line.tick, !line.is_deed));
        for line in self.lines.drain(..) {
            println!("{}", line.text);
        }
        Ok(())
    }

    fn run_until(&mut self, condition: impl Fn(&Self) -> bool) -> Result {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !condition(self) {
            if Instant::now() > deadline {
                return Err("the play has stalled".into());
            }
            std::thread::sleep(Duration::from_millis(10));
            let now = Instant::now();
            let dt = now - self.last_frame;
            self.last_frame = now;
            for Client { name, connection, is_answered } in &mut self.clients {
                let mut listener = from_fn(|world, id, event| {
                    let Some(words) = narrate(world, id, event) else { return };
                    *is_answered |= matches!(event, Event::Call(_));
                    let is_deed = matches!(event, Event::Call(EntityCall::Fighter(OnDeed { .. })));
                    let text = format!("  {name:5} {words}");
                    self.lines.push(Line { tick: world.tick(), is_deed, text });
                });
                if let Err(error) = connection.update(dt, &mut listener) {
                    println!("  {name:5} {error}");
                }
            }
        }
        Ok(())
    }

    /// Waits for an answer to each of them, and for the tick after it.
    pub(crate) fn wait_for_answers(&mut self, who: &[usize]) -> Result {
        for &index in who {
            self.clients[index].is_answered = false;
        }
        self.run_until(|this| who.iter().all(|&it| this.clients[it].is_answered))?;
        let tick = self.world(who[0]).tick();
        self.wait(|this| {
            this.clients
                .iter()
                .all(|it| !it.connection.is_active() || it.connection.world().tick() > tick)
        })
    }

    pub(crate) fn member(&self, who: usize) -> Result<member::BaseMailbox<'_>> {
        Ok(self.world(who).player_as::<Member>().ok_or("not in the lobby")?.base())
    }

    pub(crate) fn describe(&mut self, who: usize, object: &str) -> Result {
        self.fighter(who)?.describe(self.id(who, object))?;
        self.wait_for_answers(&[who])
    }

    /// Makes these actions at once. Objects go by name here, and by id on the wire.
    pub(crate) fn act(&mut self, actions: &[(usize, u8, &str, &str)]) -> Result {
        for &(who, operation, object, other) in actions {
            self.fighter(who)?.act(operation, self.id(who, object), self.id(who, other))?;
            self.clients[who].connection.flush();
        }
        self.wait_for_answers(&Vec::from_iter(actions.iter().map(|it| it.0)))
    }

    pub(crate) fn has_headers(&self, who: usize) -> bool {
        !self.headers(who).is_empty()
    }

    pub(crate) fn weapon(&self, who: usize) -> &'static str {
        let is_held = |name: &&str| {
            self.headers(who).iter().any(|it| it.name == *name && it.operations & WIELD != 0)
        };
        ["sword", "dagger"].into_iter().find(is_held).unwrap_or_default()
    }

    /// Everyone that a client sees, itself included.
    pub(crate) fn players_in_view(&self, who: usize) -> Vec<String> {
        let members = self.world(who).of::<Member>().map(|it| (&it.props().name, it.props().team));
        let fighters =
            self.world(who).of::<Fighter>().map(|it| (&it.props().name, it.props().team));
        members
            .chain(fighters)
            .map(|(name, team)| format!("{name} ({})", TEAMS[usize::from(team)]))
            .collect()
    }

    pub(crate) fn print_view(&self, who: usize) {
        let name = self.clients[who].name;
        println!("  {name:5} sees {}", self.players_in_view(who).join(", "));
        if self.has_headers(who) {
            println!(
                "  {name:5} has headers for {}",
                Vec::from_iter(self.headers(who).iter().map(|it| &*it.name)).join(", ")
            );
        }
    }

    fn world(&self, who: usize) -> &World<Entities> {
        self.clients[who].connection.world()
    }

    fn fighter(&self, who: usize) -> Result<fighter::CellMailbox<'_>> {
        Ok(self.world(who).player_as::<Fighter>().ok_or("not in a match")?.cell())
    }

    fn headers(&self, who: usize) -> &[Header] {
        self.world(who).player_as::<Fighter>().map_or(&[], |it| &it.props().objects)
    }

    fn id(&self, who: usize, object: &str) -> u16 {
        self.headers(who).iter().find(|it| it.name == object).map_or(0, |it| it.id)
    }
}

/// What concerns a client's own player, in words.
fn narrate(world: &World<Entities>, id: EntityId, event: &Event<'_, Entities>) -> Option<String> {
    if world.player().is_none_or(|player| player.id() != id) {
        return None;
    }
    Some(match event {
        Event::BecomePlayer if world.player_as::<Member>().is_some() => "enters the lobby".into(),
        Event::Call(EntityCall::Member(member::Call::OnChat { text })) => format!("says {text:?}"),
        Event::Call(EntityCall::Member(member::Call::OnNotice { text })) => {
            format!("is told {text:?}")
        }
        Event::Call(EntityCall::Fighter(call)) => match call {
            OnDeed { text } => text.escape_debug().to_string(),
            OnDetail { detail, .. } => {
                format!("asks, and learns {:?} Damage: {}", detail.description, detail.damage)
            }
            OnRefused { reason } => format!("is refused: {}", reason.escape_debug()),
            OnResult { won: 0 } => "is defeated".into(),
            OnResult { .. } => "wins".into(),
        },
        _ => return None,
    })
}
