//! Each rule of the game, on simulated time.

use std::path::Path;
use std::time::Duration;

use bw_server::extensions::{Extended, Host};
use bw_server::testing::{Seat, TestKit};
use bw_server::{Config, Memory};
use lobby::operation::{HOLD, OPEN, PUT, STRIKE, TAKE, WIELD};
use lobby::types::Header;
use lobby::{EXTENSIONS, Entities, Fighter, LobbyGame, Member, server};

const SECOND: Duration = Duration::from_secs(1);
const CHEST: u16 = 1;
const SWORD: u16 = 2;
const SACK: u16 = 3;
const DAGGER: u16 = 4;
const POUCH: u16 = 5;

struct Table(TestKit<Extended<LobbyGame>, Entities>);

impl Table {
    fn new() -> Self {
        Self::on(Memory::default(), EXTENSIONS.as_ref())
    }

    fn on(memory: Memory, extensions: &Path) -> Self {
        Self(
            TestKit::with(
                Config::local(),
                memory,
                server::definitions(),
                LobbyGame::with_extensions(extensions),
            )
            .unwrap(),
        )
    }

    fn join<const N: usize>(&mut self, names: [&str; N]) -> [Seat; N] {
        let seats = names.map(|name| self.0.connect(Entities, name));
        self.0.run_for(SECOND);
        seats
    }

    fn member(&self, seat: Seat) -> lobby::member::BaseMailbox<'_> {
        self.0[seat].world().player_as::<Member>().unwrap().base()
    }

    fn ready(&mut self, seats: &[Seat]) {
        for &seat in seats {
            self.member(seat).mark_ready(1).unwrap();
        }
        self.0.run_for(SECOND);
    }

    fn start<const N: usize>(&mut self, names: [&str; N]) -> [Seat; N] {
        let seats = self.join(names);
        self.ready(&seats);
        seats
    }

    fn fighter(&self, seat: Seat) -> lobby::fighter::CellMailbox<'_> {
        self.0[seat].world().player_as::<Fighter>().unwrap().cell()
    }

    /// Returns the refusal, if there is one.
    fn act(&mut self, seat: Seat, operation: u8, object: u16, other: u16) -> Option<&str> {
        self.0[seat].log.clear();
        self.fighter(seat).act(operation, object, other).unwrap();
        self.0.run_for(SECOND);
        self.0[seat]
            .log
            .iter()
            .find_map(|line| line.split_once("onRefused(\"")?.1.strip_suffix("\")"))
    }

    fn headers(&self, seat: Seat) -> &[Header] {
        &self.0[seat].world().player_as::<Fighter>().unwrap().props().objects
    }

    fn header(&self, seat: Seat, name: &str) -> Option<&Header> {
        self.headers(seat).iter().find(|it| it.name == name)
    }

    fn beat(&mut self, seat: Seat, victim: &str) {
        let id = self.header(seat, victim).unwrap().id;
        for _ in 0..6 {
            assert_eq!(self.act(seat, STRIKE, id, 0), None);
        }
    }

    /// The type, name and team of everyone that a client sees.
    fn sight(&self, seat: Seat) -> Vec<String> {
        let line = |it: bw_runtime::AnyEntity<'_, _>| {
            format!(
                "{} {} {}",
                &*it.type_info().name,
                it.value("name").unwrap().as_str().unwrap(),
                it.value("team").unwrap()
            )
        };
        let mut lines = Vec::from_iter(self.0[seat].world().entities().map(line));
        lines.sort();
        lines
    }

    fn rooms(&mut self) -> usize {
        self.0.server().0.0.extensions().rooms().count()
    }

    fn scores(&mut self, seat: Seat) -> &str {
        self.member(seat).ask("scores").unwrap();
        self.0.run_for(SECOND);
        self.0[seat].log.last().unwrap().split('"').nth(1).unwrap()
    }
}

#[test]
fn the_login_rule_refuses_with_a_reason() {
    let mut table = Table::new();
    let [admin, loud] = table.join(["admin", "LOUD"]);
    assert!(
        table.0[admin].has_heard("that name is reserved")
            && table.0[loud].has_heard("up to 16 small letters")
    );
    assert_eq!(table.0.stats().logins, 0);
}

#[test]
fn members_see_names_teams_chat_and_readiness() {
    let mut table = Table::new();
    let [ada, bo, cy] = table.join(["ada", "bo", "cy"]);
    assert_eq!(table.sight(cy), ["Member Ada 0", "Member Bo 1", "Member Cy 0"]);
    table.member(ada).chat("hello").unwrap();
    table.ready(&[ada]);
    assert!(table.0[bo].has_heard("onChat(\"hello\")") && table.0[bo].has_heard("ready = 1"));
}

#[test]
fn a_match_starts_only_when_two_or_more_are_all_ready() {
    let mut table = Table::new();
    let [ada] = table.start(["ada"]);
    let [bo, cy] = table.join(["bo", "cy"]);
    table.ready(&[bo]);
    assert_eq!(table.rooms(), 0);
    table.ready(&[cy]);
    assert_eq!(table.sight(ada), ["Fighter Ada 0", "Fighter Bo 1", "Fighter Cy 0"]);
    assert_eq!((table.rooms(), table.0.world().of::<server::Member>().count()), (1, 0));
}

#[test]
fn late_arrivals_wait_unseen_and_can_play_a_match_of_their_own() {
    let mut table = Table::new();
    let [ada, _] = table.start(["ada", "bo"]);
    let [cy, dee] = table.join(["cy", "dee"]);
    table.member(cy).chat("psst").unwrap();
    table.0.run_for(SECOND);
    assert_eq!(table.sight(dee), ["Member Cy 0", "Member Dee 1"]);

    table.ready(&[cy, dee]);
    assert_eq!(table.act(ada, TAKE, SWORD, 0), None);
    assert_eq!(table.act(cy, TAKE, SWORD, 0), None);
    assert_eq!(
        (table.rooms(), table.sight(ada)),
        (2, vec!["Fighter Ada 0".into(), "Fighter Bo 1".into()])
    );
    assert!(!table.0[ada].has_heard("psst"));
}

#[test]
fn the_defeated_drop_back_to_the_lobby_and_at_the_end_all_do() {
    let mut table = Table::new();
    let [ada, bo, cy] = table.start(["ada", "bo", "cy"]);
    table.act(ada, TAKE, SWORD, 0);
    table.beat(bo, "Ada");
    assert!(table.0[ada].has_heard("onResult(0)"));
    assert_eq!(table.sight(ada), ["Member Ada 0"]);
    assert_eq!(table.sight(cy), ["Fighter Bo 1", "Fighter Cy 0"]);
    assert_eq!(table.header(cy, "sword").unwrap().operations, TAKE, "she dropped it");

    table.beat(bo, "Cy");
    assert!(table.0[bo].has_heard("onResult(1)"));
    assert_eq!((table.sight(ada).len(), table.rooms()), (3, 0));
    assert_eq!(table.0.world().of::<server::Fighter>().count(), 0);
    assert_eq!(table.scores(cy), "wins: Bo 1");
}

#[test]
fn a_player_who_disconnects_during_the_hand_over_forfeits() {
    // From before the lobby's tick until after the new player has its cell.
    for (frames, crashes) in (0..16).map(|frames| (frames, false)).chain([(4, true), (8, true)]) {
        let mut table = Table::new();
        let [ada, bo] = table.join(["ada", "bo"]);
        table.member(ada).mark_ready(1).unwrap();
        table.member(bo).mark_ready(1).unwrap();
        for _ in 0..frames {
            table.0.step();
        }
        if crashes {
            table.0[bo].is_frozen = true
        } else {
            table.0[bo].session.log_off()
        }
        table.0.run_for(if crashes { 32 } else { 2 } * SECOND);
        assert_eq!(
            (table.sight(ada), table.rooms()),
            (vec!["Member Ada 0".into()], 0),
            "after {frames} frames"
        );
        let left = Vec::from_iter(table.0.world().entities().map(|it| &*it.kind().name));
        assert_eq!(left, ["Ledger", "Member"]);
        assert!(table.0[ada].has_heard("onResult(1)") || frames < 8 && !crashes);
    }
}

#[test]
fn objects_come_as_headers_and_detail_only_on_request() {
    let mut table = Table::new();
    let [ada, bo] = table.start(["ada", "bo"]);
    let headers =
        Vec::from_iter(table.headers(ada).iter().map(|it| (&*it.name, &*it.icon, it.operations)));
    assert_eq!(
        headers,
        [
            ("chest", "box", OPEN),
            ("sword", "blade", TAKE),
            ("sack", "bag", TAKE | HOLD),
            ("Ada", "person", 0),
            ("Bo", "person", STRIKE)
        ]
    );
    assert!(!table.0[ada].has_heard("Notched"));

    for id in [SWORD, CHEST, DAGGER] {
        table.fighter(ada).describe(id).unwrap();
    }
    table.0.run_for(SECOND);
    assert!(table.0[ada].has_heard("Notched") && !table.0[bo].has_heard("Notched"));
    assert!(
        table.0[ada].has_heard("no such thing")
            && !table.0[ada].has_heard("Easy to hide")
            && !table.0[ada].has_heard("[4")
    );
}

#[test]
fn an_action_is_resolved_against_what_its_client_sees_and_may_do() {
    const UNSEEN: Option<&str> = Some("there is no such thing");
    const FORBIDDEN: Option<&str> = Some("that cannot be done");
    let mut table = Table::new();
    let [ada, bo] = table.start(["ada", "bo"]);
    let own = table.header(ada, "Ada").unwrap().id;
    let rival = table.header(ada, "Bo").unwrap().id;
    let steps = [
        (ada, TAKE, DAGGER, 0, UNSEEN),
        (ada, TAKE, 99, 0, UNSEEN),
        (ada, TAKE, CHEST, 0, FORBIDDEN),
        (ada, TAKE | HOLD, SACK, 0, FORBIDDEN),
        (ada, PUT, SWORD, SACK, FORBIDDEN),
        (ada, STRIKE, rival, SWORD, FORBIDDEN),
        (ada, STRIKE, own, 0, FORBIDDEN),
        (ada, TAKE, SWORD, 0, None),
        (bo, TAKE, SWORD, 0, UNSEEN),
        (ada, PUT, SWORD, CHEST, FORBIDDEN),
        (ada, PUT, SWORD, SACK, None),
        (bo, TAKE, SACK, 0, None),
        (ada, TAKE, SWORD, 0, UNSEEN),
        (bo, OPEN, CHEST, 0, None),
        (bo, TAKE, POUCH, 0, None),
        (bo, PUT, POUCH, SACK, None),
        (bo, PUT, SACK, SACK, FORBIDDEN),
        (bo, PUT, SACK, POUCH, FORBIDDEN),
        (ada, TAKE, DAGGER, 0, None),
        (ada, STRIKE, rival, DAGGER, None),
    ];
    for (step, (seat, operation, object, other, expected)) in steps.into_iter().enumerate() {
        assert_eq!(table.act(seat, operation, object, other), expected, "step {step}");
    }
    assert_eq!(table.0[bo].world().player_as::<Fighter>().unwrap().props().health, 40);
}

#[test]
fn two_who_grab_one_object_in_one_tick_get_one_winner() {
    let mut table = Table::new();
    let seats = table.start(["ada", "bo"]);
    let tick = table.0.world().tick();
    table.0.run_until(|kit| kit.world().tick() > tick);
    for seat in seats {
        table.fighter(seat).act(TAKE, SWORD, 0).unwrap();
        table.fighter(seat).act(TAKE, SACK, 0).unwrap();
        table.0[seat].session.flush();
    }
    table.0.run_for(SECOND);
    assert_eq!(
        seats.map(|seat| table.header(seat, "sword").map(|it| it.operations)),
        [Some(PUT | WIELD), None]
    );
    assert_eq!(seats.map(|seat| table.0[seat].has_heard("someone was quicker")), [false, true]);
    assert!(seats.iter().all(|&seat| table.0[seat].has_heard("one thing at a time")));
}

#[test]
fn a_reload_takes_new_variables_and_scores_outlast_it_and_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let memory = Memory::default();
    let manifest = std::fs::read_to_string(format!("{EXTENSIONS}/skirmish/Extension.xml")).unwrap();
    let path = folder.path().join("skirmish/Extension.xml");
    std::fs::create_dir(path.parent().unwrap()).unwrap();
    std::fs::write(&path, &manifest).unwrap();
    let mut table = Table::on(memory.clone(), folder.path());
    let [ada, _] = table.start(["ada", "bo"]);
    table.beat(ada, "Bo");

    std::fs::write(&path, manifest.replace("admin", "bo")).unwrap();
    table.0.run_for(5 * SECOND);
    assert!(!table.0[ada].is_active());
    let [admin, bo] = table.join(["admin", "bo"]);
    assert!(table.0[bo].has_heard("reserved"));
    assert_eq!(table.scores(admin), "wins: Ada 1");

    table.0.stop();
    let mut table = Table::on(memory, folder.path());
    let [cy] = table.join(["cy"]);
    assert_eq!(table.scores(cy), "wins: Ada 1");
}
