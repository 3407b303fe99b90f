//! A game with no rules: everyone gets a player and a place, and calls are only printed.

use bw_runtime::Pose;
use bw_runtime::dynamic::Dynamic;
use bw_server::dynamic::DynamicState;
use bw_server::extensions::{Extensions, Host};
use bw_server::{
    ClientId, DecodeError, Departure, Game, GameError, Migrations, Request, State, World,
};

use super::line_printer::LinePrinter;

/// About how many others a player sees, once there are that many.
const IN_VIEW: f32 = 60.0;
/// The name by which scripts find the space that players start in.
const SPACE: &str = "start";

pub(super) struct StandIn {
    schema: Dynamic,
    /// The type that clients play, with its starting values.
    player: Option<(String, DynamicState)>,
    migrations: Migrations,
    pub(super) extensions: Option<Extensions>,
    radius: f32,
    /// Who has each spawn point.
    spawn_points: Vec<Option<ClientId>>,
    printer: LinePrinter,
}

impl StandIn {
    pub(super) fn new(
        schema: Dynamic,
        player: Option<(String, DynamicState)>,
        migrations: Migrations,
        radius: f32,
        printer: LinePrinter,
    ) -> Self {
        Self {
            schema,
            player,
            migrations,
            extensions: None,
            radius,
            spawn_points: Vec::new(),
            printer,
        }
    }

    /// Spawn points lie like a sunflower's seeds, so the crowd is as dense however large it grows.
    fn take_spawn_point(&mut self, client: ClientId) -> Pose {
        let index =
            self.spawn_points.iter().position(Option::is_none).unwrap_or(self.spawn_points.len());
        self.spawn_points.resize(self.spawn_points.len().max(index + 1), None);
        self.spawn_points[index] = Some(client);
        let golden_angle = std::f32::consts::PI * (3.0 - 5f32.sqrt());
        let (sin, cos) = (index as f32 * golden_angle).sin_cos();
        let distance = self.radius * (index as f32 / IN_VIEW).sqrt();
        Pose::at([distance * sin, 0.0, distance * cos])
    }

    fn print(&mut self, world: &World, client: ClientId, what: impl std::fmt::Display) {
        let name = world.client(client).map_or("", |client| client.name());
        self.printer.line(format!("{name}: {what}"));
    }
}

impl Game for StandIn {
    fn migrations(&self) -> Migrations {
        self.migrations.clone()
    }

    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
        let unknown = "give --player, or write on_connect in main.lua";
        let (name, fresh) = self.player.clone().ok_or(unknown)?;
        let has_cell = world.definitions().kinds[fresh.kind()].has_cell;
        let space = has_cell.then(|| world.named_space(SPACE));
        let mut player = world.load_any(Some(client), &name, Box::new(fresh))?;
        player.give_client(client);
        if let Some(space) = space.filter(|_| player.view().space().is_none()) {
            player.place(space, self.take_spawn_point(client));
        }
        let what = format!("plays {:?}", player.view());
        self.print(world, client, what);
        Ok(())
    }

    fn on_call(&mut self, world: &mut World, request: &Request<'_>) -> Result<(), DecodeError> {
        let &Request { client, target, kind, side, index, args, .. } = request;
        let kind = &world.definitions().kinds[kind];
        let Some(codec) = kind.type_id.and_then(|id| self.schema.entity_at(id)) else {
            return Ok(());
        };
        let method = &codec.methods(side.into())[index];
        let args = serde_json::to_string(&method.decode(args)?).unwrap_or_default();
        let what = format!("{} {target} {side}.{} {args}", &*kind.name, &**method.name());
        self.print(world, client, what);
        Ok(())
    }

    fn on_disconnect(&mut self, world: &mut World, client: ClientId, reason: &Departure) {
        for occupant in &mut self.spawn_points {
            if *occupant == Some(client) {
                *occupant = None;
            }
        }
        self.print(world, client, reason);
    }
}

impl Host for StandIn {
    fn extensions(&mut self) -> &mut Extensions {
        self.extensions.as_mut().expect("it is extended only once it has extensions")
    }
}
