/// Generates a game's entity types from its definitions, during compilation.
///
/// The arguments are resource folders, highest priority first, and then any options. A resource
/// folder holds `scripts/entities.xml`. Paths start at the crate's `Cargo.toml`.
///
/// ```
/// use bw_runtime::{Context, Pose, SpaceId, World};
///
/// bw_runtime::bw_entities!("doc-res");
///
/// struct Player;
///
/// impl AvatarStub for Player {
///     // The client method `onChat`. Text is borrowed from the packet.
///     fn on_chat(&mut self, cx: &mut Context<'_, Avatar>, text: &str) {
///         // The exposed cell method `say`.
///         cx.cell().say(text).ok();
///     }
///
///     // The property `name` has changed.
///     fn set_name(&mut self, cx: &mut Context<'_, Avatar>, old: &str) {
///         println!("{old:?} is now {:?}", cx.props().name);
///     }
/// }
///
/// let mut stubs = EntityFactory::new().avatar(|_| Player).build();
/// let mut world = World::new(Entities);
/// world.play_offline(Avatar::default(), SpaceId(1), Pose::default(), &mut stubs);
///
/// assert_eq!(Monster::default().health, 100);
/// assert_eq!(DIGEST.to_string().len(), 32);
/// ```
///
/// # What it emits
///
/// `cargo doc` shows every item, with its original name, type, flags, wire id and file.
///
/// | Item | What it is |
/// | --- | --- |
/// | `Entities` | The [`Schema`](crate::schema::Schema) to give to a connection or a [`World`](crate::World). |
/// | `Avatar` | The properties of one entity type, with the definitions' defaults. |
/// | `AvatarStub<G>` | Its client methods, a `set_…` hook for each property, and lifecycle methods. |
/// | `avatar::{BaseMailbox, CellMailbox}` | Its exposed methods, from [`base`](crate::Entity::base) and [`cell`](crate::Entity::cell). |
/// | `avatar::{Call, Changed}` | Its methods and properties as enums, for [closures](crate::from_fn). |
/// | `EntityProperties`, `EntityCall`, `EntityChange` | Those of any type. |
/// | `EntityFactory<G>` | Says which stub each type gets, and builds the [`Stubs`](crate::Stubs). |
/// | `types` | A struct for each dict, and a wrapper of bytes for each user type. |
/// | `interfaces` | A trait for each parent and interface, for code that serves all who have it. |
/// | `DIGEST`, `FINGERPRINT`, `CONSTANTS` | What identifies the definitions. |
///
/// Names become `snake_case` or `CamelCase`. One that is a keyword or is taken gets `_`, then
/// `_2`, `_3` and so on. Unnamed arguments are `arg0`, `arg1`, ….
///
/// # Options
///
/// | Option | Effect |
/// | --- | --- |
/// | `dialect = "warships"` | Another game's rules: `stock`, `warships`, `tanks`, `early-tanks`, `warplanes` or `stargate`. A publisher's game is refused without it. |
/// | `client_types = ["Avatar"]` | The client types of a flat `entities.xml` that comes without client scripts. |
/// | `self_streaming = ["Grid.converter"]` | The converters that write their own bytes, where their Python source cannot tell. `[]` says that none does. |
/// | `digest = "…"` | 32 hex digits to log on with, in place of the computed digest. |
/// | `replace = { Item: MyItem }` | A type of yours wherever `types::Item` would be. |
/// | `required_methods` | A stub must implement every client method. |
/// | `server` | Also emits what a game on `bw-server` needs. |
/// | `write_to = "target/entities.rs"` | Also writes the code to a file for reading. |
/// | `quiet` | Prints no warnings about the definitions. |
///
/// A type in `replace` belongs to your crate, is `Clone + Debug + Default + PartialEq + Send +
/// Sync`, and converts both ways: `MyItem: TryFrom<types::Item>`, whose error can be displayed,
/// and `types::Item: From<&MyItem>`.
///
/// # Errors and rebuilds
///
/// Each wrong definition is one compile error, with its file, line and an excerpt.
///
/// Editing or deleting a file that was read rebuilds the crate. Cargo does not notice a new file
/// that hides one in a later folder, so with several folders add this `build.rs`:
///
/// ```no_run
/// fn main() { println!("cargo::rerun-if-changed=game\ncargo::rerun-if-changed=engine") }
/// ```
#[macro_export]
#[allow(clippy::needless_doctest_main, reason = "the example is a build script")]
macro_rules! bw_entities {
    ($($arguments:tt)*) => {
        $crate::support::expand! { $crate; $($arguments)* }
    };
}
