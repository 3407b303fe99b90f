//! The model and the bots, against the arena's real server on simulated time.

use std::time::Duration;

use arena::{ArenaGame, Avatar, DroppedItem, Entities, Ferry, Signpost, server};
use bw_runtime::{BadLink, Config, EntityId, Event, Handler, Vector3, World};
use bw_server::testing::{Seat, TestKit};

use super::*;
use crate::companion::Companion;

/// The kit lends one type of handler to all its clients.
enum Client {
    Viewer(Box<Model>),
    Bot(Companion),
}

impl Handler<Entities> for Client {
    fn handle(&mut self, world: &World<Entities>, id: EntityId, event: &Event<'_, Entities>) {
        match self {
            Self::Viewer(model) => model.handle(world, id, event),
            Self::Bot(bot) => bot.handle(world, id, event),
        }
    }
}

struct Rig {
    kit: TestKit<ArenaGame, Entities, Client>,
    /// The first is the viewer under test.
    seats: Vec<Seat>,
}

impl Rig {
    fn new() -> Self {
        let kit = TestKit::new(server::definitions(), ArenaGame::default());
        let mut rig = Self { kit, seats: Vec::new() };
        rig.join(Client::Viewer(Box::new(Model::new("Player"))));
        rig
    }

    fn join(&mut self, client: Client) -> Seat {
        let account = format!("account{}", self.seats.len());
        let seat = self.kit.connect_with(Entities, &account, "", client, Config::default());
        self.seats.push(seat);
        self.run(2.0);
        seat
    }

    fn viewer(&mut self) -> (&mut Model, &World<Entities>) {
        let client = &mut self.kit[self.seats[0]];
        let Client::Viewer(model) = &mut client.handler else { unreachable!() };
        (model, client.session.world())
    }

    fn run(&mut self, seconds: f32) {
        let end = self.kit.now() + Duration::from_secs_f32(seconds);
        while self.kit.now() < end {
            let before = self.kit.now();
            self.kit.step();
            let dt = self.kit.now() - before;
            for &seat in &self.seats {
                let client = &mut self.kit[seat];
                match &mut client.handler {
                    Client::Viewer(model) => model.advance(client.session.world(), dt),
                    Client::Bot(bot) => bot.act(client.session.world(), dt).unwrap(),
                }
            }
        }
    }

    /// A line end is the Enter key.
    fn press(&mut self, keys: &str) {
        let (model, world) = self.viewer();
        for c in keys.chars() {
            model.press(world, if c == '\n' { Key::Enter } else { Key::Char(c) });
        }
    }

    fn log(&mut self) -> Vec<String> {
        self.viewer().0.log.since(0).map(ToString::to_string).collect()
    }

    #[track_caller]
    fn expect(&mut self, line: &str) {
        let log = self.log();
        assert!(log.iter().any(|it| it == line), "no {line:?} in {log:#?}");
    }

    fn position_on_server(&mut self) -> Vector3 {
        let id = self.viewer().1.player().unwrap().id();
        self.kit.world().entity(id).unwrap().position()
    }
}

#[test]
fn held_keys_move_at_one_speed_and_end_an_errand() {
    let mut rig = Rig::new();
    rig.press("/go -50 0\n");
    rig.viewer().0.pilot.heading = Vector3::new(1.0, 0.0, 1.0);
    rig.run(1.0);
    rig.viewer().0.pilot.heading = Vector3::ZERO;
    rig.run(1.0);
    let at = rig.position_on_server();
    assert!((at.length() - RUNNING_SPEED).abs() < 0.01 && at.x == at.z, "{at}");
}

#[test]
fn a_click_selects_an_entity_or_walks_to_the_ground() {
    let mut rig = Rig::new();
    let (model, world) = rig.viewer();
    assert!(model.click(world, Vector3::new(-3.4, 0.0, 4.3), 1.0));
    assert!(model.selected(world).unwrap().downcast::<Signpost>().is_some());
    assert!(!model.click(world, Vector3::new(4.0, 0.0, -3.0), 1.0));
    rig.press("e");
    rig.run(2.0);
    rig.expect("Signpost: Beware of the wolves");
    assert_eq!(rig.position_on_server(), Vector3::new(4.0, 0.0, -3.0));
    assert_eq!(rig.viewer().0.pilot.errand, None);
}

#[test]
fn tab_visits_every_other_entity_and_comes_round() {
    let mut rig = Rig::new();
    let (model, world) = rig.viewer();
    let names = [(); 7].map(|()| {
        model.press(world, Key::Tab);
        Figure::of(model.selected(world).unwrap()).name
    });
    let expected = ["Signpost", "Ferry", "Greyfang", "Ashpelt", "Old Snarl", "Whisper", "Signpost"];
    assert_eq!(names, expected);
    model.press(world, Key::Escape);
    assert!(model.selected(world).is_none());
}

#[test]
fn a_wolf_is_fought_and_its_pelt_taken_listed_and_dropped() {
    let mut rig = Rig::new();
    rig.press("g/select old snarl\nf");
    rig.run(12.0);
    rig.expect("Your backpack is empty");
    rig.expect("Player hits Old Snarl for 18");
    rig.expect("Old Snarl.health = 82");
    rig.expect("Old Snarl falls");

    rig.press("/select wolf pelt\ne");
    rig.run(2.0);
    rig.expect("Player picks up wolf pelt");
    let rows = rows(rig.viewer().1.player().unwrap());
    let label = rows.iter().find(|row| row.name == "label").unwrap();
    assert_eq!((label.depth, &*label.value), (2, "\"wolf pelt\""));

    rig.press("g");
    rig.run(1.0);
    let world = rig.viewer().1;
    assert!(world.player_as::<Avatar>().unwrap().props().inventory.is_empty());
    assert_eq!(world.of::<DroppedItem>().count(), 1);
}

#[test]
fn typed_letters_are_chat_and_not_shortcuts() {
    let mut rig = Rig::new();
    rig.press("\nbrief\n");
    rig.run(1.0);
    rig.expect("Player: brief");
    let model = rig.viewer().0;
    assert!(!model.is_link_bad && !model.shows_raw && model.pilot.errand.is_none());
    assert_eq!(Vec::from_iter(model.captions.iter().map(|it| &*it.text)), ["brief"]);
    rig.run(5.0);
    assert_eq!(rig.viewer().0.captions.iter().count(), 0);
}

#[test]
fn a_peers_text_stays_text() {
    let mut rig = Rig::new();
    let peer = rig.join(Client::Viewer(Box::new(Model::new("\u{1b}[2J"))));
    let avatar = rig.kit[peer].world().player_as::<Avatar>().unwrap();
    avatar.cell().say("/quit\nServer: \u{202e}hi").unwrap();
    rig.run(1.0);
    rig.expect(r"\u{1b}[2J: /quit\nServer: \u{202e}hi");
    assert!(!rig.log().concat().contains(char::is_control));
    assert_eq!(rig.viewer().0.take_requests(), []);
}

#[test]
fn the_graph_shows_the_filter_steadying_a_bad_link() {
    let mut rig = Rig::new();
    let steps = |rig: &mut Rig| {
        rig.run(15.0);
        let (model, world) = rig.viewer();
        assert_eq!(model.tracks.watched, world.of::<Ferry>().next().unwrap().id());
        let Tracks { raw, filtered, .. } = &model.tracks;
        let start = world.client_time() - GRAPH_SPAN;
        assert!(filtered.points[1].time >= start);
        [raw, filtered].map(|it| it.typical(start))
    };
    // The ferry sails at 6 m/s. There are 10 updates a second, and 50 frames.
    let [raw, filtered] = steps(&mut rig);
    assert!((raw - 0.6).abs() < 0.02 && (filtered - 0.12).abs() < 0.01, "{raw} and {filtered}");

    rig.press("b");
    assert_eq!(rig.viewer().0.take_requests(), [Request::Simulate(SHAKY)]);
    rig.kit.simulate(SHAKY);
    let [raw, filtered] = steps(&mut rig);
    assert!(raw > 0.65 && raw > 3.0 * filtered, "{raw} and {filtered}");

    rig.press("/link 10 80 120\n");
    assert_eq!(rig.viewer().0.take_requests(), [Request::Simulate(BadLink::POOR)]);
    rig.kit.simulate(BadLink::POOR);
    // One graph's worth of such a link is luck: a packet that is lost thrice spoils it.
    let median_steps = |rig: &mut Rig| {
        let all = [(); 15].map(|()| steps(rig));
        [0, 1].map(|line| *all.map(|it| it[line]).select_nth_unstable_by(7, f32::total_cmp).1)
    };
    let [raw, filtered] = median_steps(&mut rig);
    assert!(raw > 1.0 && raw > 3.0 * filtered, "{raw} and {filtered}");

    rig.press("/filter 6\n");
    let [raw, patient] = median_steps(&mut rig);
    assert!(raw > 1.0 && patient < filtered / 2.0, "{raw}, and {patient} after {filtered}");

    rig.press("b");
    assert_eq!(rig.viewer().0.take_requests(), [Request::Simulate(BadLink::default())]);
}

#[test]
fn raw_updates_run_ahead_of_the_filter() {
    let mut rig = Rig::new();
    rig.run(5.0);
    let (model, world) = rig.viewer();
    let ferry = world.of::<Ferry>().next().unwrap();
    let trail = Vec::from_iter(model.tracks.trail(ferry.id()));
    assert!((25..=27).contains(&trail.len()), "ten a second, not {}", trail.len());
    let lead = trail.last().unwrap().value - ferry.position();
    assert!(lead.dot(ferry.velocity()) > 0.0 && lead.length() < 2.0, "{lead}");
}

#[test]
fn an_ended_session_is_explained_and_can_be_begun_again() {
    let mut rig = Rig::new();
    rig.press("/reconnect\n");
    rig.expect("The session has not ended");
    rig.kit.stop();
    assert!(rig.viewer().0.failure.as_ref().unwrap().starts_with("Logged off: "));
    rig.press("\nhello\n");
    assert!(rig.log().last().unwrap().starts_with("Not sent: "));
    rig.press("/reconnect\n");
    assert_eq!(rig.viewer().0.take_requests(), [Request::LogOn]);
}

#[test]
fn a_bot_chats_hunts_and_answers_to_its_name() {
    let mut rig = Rig::new();
    let bot = rig.join(Client::Bot(Companion::new(0)));
    rig.run(90.0);
    assert!(rig.log().iter().any(|line| line.starts_with("Ranger: ")));
    assert!(!rig.kit[bot].world().player_as::<Avatar>().unwrap().props().inventory.is_empty());

    rig.press("\nCome here, ranger!\n/w Ranger psst, Ranger\n/select Ranger\ne");
    rig.run(1.0);
    rig.expect("Ranger: On my way.");
    rig.expect("Ranger: I hear you.");
    rig.expect("Player waves to Ranger");
}
