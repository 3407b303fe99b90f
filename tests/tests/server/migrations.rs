//! Saves follow the definitions, or the server does not start.

use std::fs;

use bw_runtime::Value;
use bw_runtime::dynamic::{Dynamic, Loader};
use bw_server::dynamic::{DynamicState, definitions};
use bw_server::testing::TestKit;
use bw_server::{
    Backend, ClientId, Config, Database, DecodeError, Game, GameError, Migrations, Request,
    SaveStore, Server, World,
};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

struct Declaring(Migrations);

impl Game for Declaring {
    fn migrations(&self) -> Migrations {
        self.0.clone()
    }

    fn on_connect(&mut self, _: &mut World, _: ClientId) -> Result<(), GameError> {
        Err("nobody plays".into())
    }

    fn on_call(&mut self, _: &mut World, _: &Request<'_>) -> Result<(), DecodeError> {
        Ok(())
    }
}

/// Definitions with one type, whose properties are `name: TYPE`, with any more XML after a `|`.
struct Version {
    schema: Dynamic,
    kind: &'static str,
    migrations: Migrations,
}

fn version(properties: &[&str]) -> Version {
    version_of("Chest", properties)
}

fn version_of(kind: &'static str, properties: &[&str]) -> Version {
    let property = |text: &&str| {
        let (name, rest) = text.split_once(": ").unwrap();
        let (ty, more) = rest.split_once('|').unwrap_or((rest, ""));
        format!(
            "<{name}><Type>{ty}</Type><Flags>BASE</Flags><Persistent>true</Persistent>{more}</{name}>"
        )
    };
    let res = tempfile::tempdir().unwrap();
    let scripts = res.path().join("scripts");
    fs::create_dir_all(scripts.join("entity_defs")).unwrap();
    let entities = format!("<root><ClientServerEntities><{kind}/></ClientServerEntities></root>");
    fs::write(scripts.join("entities.xml"), entities).unwrap();
    let body: String = properties.iter().map(property).collect();
    let def = format!("<root><Properties>{body}</Properties></root>");
    fs::write(scripts.join(format!("entity_defs/{kind}.def")), def).unwrap();
    let schema = Dynamic::new(Loader::new().root(res.path()).load().unwrap());
    Version { schema, kind, migrations: Migrations::new() }
}

/// `name: ARRAY` of dicts whose fields are `name: TYPE`, with any default after a `=`.
fn items(fields: &[&str], dict_options: &str, array_options: &str) -> String {
    let field = |text: &&str| {
        let (name, rest) = text.split_once(": ").unwrap();
        match rest.split_once('=') {
            Some((ty, default)) => {
                format!("<{name}><Type>{ty}<Default>{default}</Default></Type></{name}>")
            }
            None => format!("<{name}><Type>{rest}</Type></{name}>"),
        }
    };
    let fields: String = fields.iter().map(field).collect();
    format!(
        "items: ARRAY<of>FIXED_DICT<Properties>{fields}</Properties>{dict_options}</of>{array_options}"
    )
}

impl Version {
    fn declaring(self, migrations: Migrations) -> Self {
        Self { migrations, ..self }
    }

    /// Starts a server, loads each save with `fresh` for what it lacks, and stops.
    fn open_all(&self, folder: &TempDir, saves: &[(&str, Json)]) -> Result<Vec<Json>, String> {
        let game = Declaring(self.migrations.clone());
        let database = Database::open(folder).unwrap();
        let kit = TestKit::with(Config::local(), database, definitions(&self.schema), game);
        let mut kit: TestKit<_, Dynamic> = kit.map_err(|error| error.to_string())?;
        let mut loaded = Vec::new();
        for (save, fresh) in saves {
            let mut state = DynamicState::new(&self.schema, self.kind).unwrap();
            for (name, value) in fresh.as_object().unwrap() {
                state.set(name, &serde_json::from_value(value.clone()).unwrap()).unwrap();
            }
            let entity =
                kit.server().1.load(None, save, state).map_err(|error| error.to_string())?;
            let names = entity.view().kind().properties.iter().map(|rule| &*rule.name);
            loaded.push(names.map(|name| (name, json!(entity.props().get(name)))).collect());
        }
        kit.stop();
        Ok(loaded)
    }

    fn save(&self, properties: Json) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        self.open_all(&folder, &[("first", properties.clone()), ("second", properties)]).unwrap();
        folder
    }

    #[track_caller]
    fn open(&self, folder: &TempDir) -> Json {
        self.open_all(folder, &[("first", json!({}))]).unwrap().remove(0)
    }

    /// Checks that neither a start nor a check changes a byte, and that both say the same.
    #[track_caller]
    fn assert_refused(&self, folder: &TempDir, words: &[&str]) {
        let files = || (fs::read(folder.path().join("server.db")).unwrap(), backups(folder));
        let before = files();
        let error = self.open_all(folder, &[]).unwrap_err();
        let report =
            SaveStore::open(folder).unwrap().check(&definitions(&self.schema), &self.migrations);
        assert_eq!(report.unwrap().to_string(), error);
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
        assert!(files() == before);
    }
}

fn backups(folder: &TempDir) -> Vec<std::path::PathBuf> {
    let entries = fs::read_dir(folder.path().join("backups")).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn changes_that_lose_nothing_need_no_code() {
    let old = version(&[
        "gold: UINT8",
        "debt: INT16",
        "luck: FLOAT32",
        "title: STRING",
        "slots: ARRAY<of>UINT8</of><size>2</size>",
        &items(&["kind: UINT8", "gems: ARRAY<of>INT8</of>"], "", "<size>1</size>"),
    ]);
    let folder = old.save(json!({
        "gold": 255, "debt": -300, "luck": 0.5, "title": "Zoë", "slots": [1, 2],
        "items": [{"kind": 7, "gems": [-1]}],
    }));
    let new = version(&[
        &items(
            &["gems: ARRAY<of>INT64</of>", "wear: FLOAT32=1.5", "kind: UINT32"],
            "<AllowNone>true</AllowNone>",
            "",
        ),
        "slots: ARRAY<of>UINT16<Default>9</Default></of><size>3</size>",
        "title: UNICODE_STRING",
        "luck: FLOAT64",
        "debt: FLOAT64",
        "gold: INT16",
        "mana: UINT32|<Default>40</Default>",
    ]);
    let expected = json!({
        "items": [{"gems": [-1], "wear": 1.5, "kind": 7}], "slots": [1, 2, 9],
        "title": "Zoë", "luck": 0.5, "debt": -300.0, "gold": 255, "mana": 40,
    });
    assert_eq!(new.open(&folder), expected);
    assert_eq!(new.open(&folder), expected);

    let [backup] = &backups(&folder)[..] else { panic!("one backup") };
    let saves = SaveStore::open(backup).unwrap().of_account("").unwrap();
    assert!(saves[0].properties.iter().any(|it| it.name == "gold" && it.layout == "UINT8"));
}

#[test]
fn a_removed_property_or_field_comes_back_with_its_value() {
    let whole = version(&["gold: UINT16", &items(&["kind: UINT8", "label: STRING"], "", "")]);
    let saved = json!({"gold": 5, "items": [{"kind": 1, "label": "a"}, {"kind": 2, "label": "b"}]});
    let folder = whole.save(saved.clone());
    let less = version(&[&items(&["kind: UINT16"], "", "")]);
    assert_eq!(less.open(&folder), json!({"items": [{"kind": 1}, {"kind": 2}]}));
    assert_eq!(whole.open(&folder), saved);
}

#[test]
fn a_change_that_would_lose_a_stored_value_stops_the_start_and_one_that_would_not_does_not() {
    let folder = version(&["gold: UINT16", "tags: ARRAY<of>UINT8</of>"])
        .save(json!({"gold": 300, "tags": [1, 2]}));
    let tags = "tags: ARRAY<of>UINT8</of>";
    let remedy = r#"convert("Chest.gold""#;
    version(&["gold: UINT8", tags])
        .assert_refused(&folder, &["Chest.gold", "2 saves", "300", remedy]);
    version(&["gold: STRING", tags])
        .assert_refused(&folder, &["saved as UINT16 and is now STRING"]);
    version(&["gold: UINT16", &format!("{tags}<size>1</size>")])
        .assert_refused(&folder, &["Chest.tags"]);
    assert_eq!(version(&["gold: INT16", tags]).open(&folder)["gold"], 300);
}

#[test]
fn what_may_have_been_renamed_must_be_declared_one_way_or_the_other() {
    let old = version(&["gold: UINT16", &items(&["kind: UINT8"], "", "")]);
    let saved = json!({"gold": 5, "items": [{"kind": 1}]});
    let folder = old.save(saved.clone());
    let new = || version_of("Coffer", &["coins: UINT16", &items(&["sort: UINT8"], "", "")]);
    new().assert_refused(&folder, &[r#"rename("Chest", "Coffer")"#, "2 saves"]);
    let renamed = Migrations::new().rename("Chest", "Coffer");
    let remedies = [r#"rename("Coffer.gold", "coins")"#, r#"remove("Coffer.items.kind")"#];
    new().declaring(renamed.clone()).assert_refused(&folder, &remedies);
    let misspelt = Migrations::new().rename("Chest.gould", "coins");
    let wider = version(&["coins: UINT32", &items(&["kind: UINT8"], "", "")]);
    wider.declaring(misspelt).assert_refused(&folder, &[r#"rename("Chest.gold", "coins")"#]);
    let misspelt = renamed.clone().convert("Coffer.coinz", "double", Ok);
    new().declaring(misspelt).assert_refused(&folder, &["Coffer.coinz", "leads to nothing"]);

    let all = renamed.clone().rename("Coffer.gold", "coins").rename("Coffer.items.kind", "sort");
    assert_eq!(new().declaring(all).open(&folder), json!({"coins": 5, "items": [{"sort": 1}]}));
    let none = renamed.remove("Coffer.gold").remove("Coffer.items.kind");
    assert_eq!(
        new().declaring(none).open(&old.save(saved)),
        json!({"coins": 0, "items": [{"sort": 0}]})
    );
}

#[test]
fn a_conversion_runs_once_whichever_version_a_database_comes_from() {
    let times_100 = |gold: Value| Ok(Value::from(gold.as_i64().ok_or("no number")? * 100));
    let second = Migrations::new().convert("Chest.gold", "to copper", times_100);
    let third = second.clone().rename("Chest.gold", "price");
    let third = third.convert("Chest.price", "to text", |price| Ok(format!("{price}c").into()));
    let second = version(&["gold: UINT16"]).declaring(second);
    let third = version(&["price: STRING"]).declaring(third);

    let [stepwise, at_once] = [(); 2].map(|()| version(&["gold: UINT16"]).save(json!({"gold": 5})));
    assert_eq!(second.open(&stepwise)["gold"], 500);
    assert_eq!(second.open(&stepwise)["gold"], 500);
    let born_later = second.save(json!({"gold": 500}));
    for folder in [stepwise, at_once, born_later] {
        assert_eq!(third.open(&folder)["price"], "500c");
        assert_eq!(third.open(&folder)["price"], "500c");
    }
}

#[test]
fn a_migration_that_fails_half_way_changes_no_save() {
    use std::sync::atomic::{AtomicU32, Ordering};

    let old = version(&["gold: UINT16"]);
    let folder = old.save(json!({"gold": 5}));
    // Both saves pass the check, and the second fails when it is to be written.
    let calls = AtomicU32::new(0);
    let flaky = Migrations::new().convert("Chest.gold", "flaky", move |_| {
        if calls.fetch_add(1, Ordering::Relaxed) < 3 { Ok(9.into()) } else { Err("tired".into()) }
    });
    let error = version(&["gold: UINT32"]).declaring(flaky).open_all(&folder, &[]).unwrap_err();
    assert!(error.contains("tired"), "{error}");
    let both = old.open_all(&folder, &[("first", json!({})), ("second", json!({}))]).unwrap();
    assert_eq!(both, [json!({"gold": 5}), json!({"gold": 5})]);
}

#[test]
fn duplicates_from_before_a_property_was_unique_open_and_are_reported() {
    let folder = version(&["name: STRING"]).save(json!({"name": "Ann"}));
    let unique = version(&["name: STRING|<Identifier>true</Identifier>"]);
    let report =
        SaveStore::open(&folder).unwrap().check(&definitions(&unique.schema), &Migrations::new());
    let warning =
        r#"Chest.name is `Unique`, but the saves "first" of "" and "second" of "" have one value"#;
    assert_eq!(report.unwrap().warnings, [warning]);
    assert_eq!(
        unique.open_all(&folder, &[("first", json!({})), ("second", json!({}))]).unwrap().len(),
        2
    );
    let third = unique.open_all(&folder, &[("third", json!({"name": "Ann"}))]);
    assert_eq!(third.unwrap_err(), "that value of Chest.name is taken");
}

#[test]
fn the_saves_are_checked_before_a_listener_is_opened() {
    let folder = version(&["gold: UINT16"]).save(json!({"gold": 300}));
    let taken = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string().parse().unwrap();
    let storage = Box::new(Database::open(&folder).unwrap());
    let backend = Backend { storage, ..Backend::temporary() };
    let definitions = definitions(&version(&["gold: UINT8"]).schema);
    let config = Config { address, ..Config::local() };
    let refused = Server::bind(config, backend, definitions, Declaring(Migrations::new()));
    assert!(matches!(refused, Err(bw_server::ServerError::Saves(_))));
}

#[test]
fn a_step_neither_confuses_fields_nor_excuses_others() {
    let old = version(&[&items(&["count: UINT8", "amount: UINT8", "serial: INT64"], "", "")]);
    let folder = old.save(json!({"items": [{"count": 1, "amount": 2, "serial": (1 << 30) + 1}]}));
    let steps =
        || Migrations::new().remove("Chest.items.count").rename("Chest.items.amount", "count");
    let rounded = version(&[&items(&["count: FLOAT32", "serial: FLOAT32"], "", "")]);
    let halved = steps().convert("Chest.items.count", "a third", |_| Ok((1.0f64 / 3.0).into()));
    rounded.declaring(halved).assert_refused(&folder, &["1073741825 does not fit"]);
    let misspelt =
        version(&["things: UINT8"]).declaring(Migrations::new().rename("Chest.items", "thnigs"));
    misspelt.assert_refused(&folder, &["thnigs", "leads to nothing"]);
    let new = version(&[&items(&["count: UINT8"], "", "")]).declaring(steps());
    assert_eq!(new.open(&folder), json!({"items": [{"count": 2}]}));
}

#[test]
fn a_unique_property_that_cannot_be_enforced_stops_the_start() {
    let vector = version(&["home: VECTOR3|<Indexed>true<Unique>true</Unique></Indexed>"]);
    let error = vector.open_all(&tempfile::tempdir().unwrap(), &[]).unwrap_err();
    assert!(error.contains("Chest.home is `Unique`, which only"), "{error}");
}
