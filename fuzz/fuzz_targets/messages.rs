//! A server's bundles, past decryption, through the resolver and the world.

#![no_main]

use std::time::Duration;

use bw_fuzz::arena::Entities;
use bw_fuzz::{Game, LIMITS};
use bw_runtime::World;
use bw_runtime::mercury::Messages;
use bw_runtime::protocol::ProtocolError;
use bw_runtime::schema::Schema;
use bw_runtime::support::Resolver;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut world = World::with_limits(Entities, LIMITS);
    let mut game = Game::default();
    let mut resolver = Resolver::new(&Entities.info().constants);
    world.set_entity_cache(2);
    for (mut bundle, frame) in bw_fuzz::pieces(input).zip(0..) {
        // A session would end here. Going on reaches more, and `World::apply` allows it.
        if let Err(error) = read(&mut bundle, &mut resolver, &mut world, &mut game) {
            std::hint::black_box(error.to_string());
        }
        world.update(Duration::from_millis(100), &mut game);
        for vehicle in world.entities().filter_map(|entity| entity.vehicle()) {
            std::hint::black_box(world.entity(vehicle).map(|it| it.pose()));
        }
        if frame % 4 == 0 {
            game.blockers.clear();
        }
    }
    world.clear(&mut game);
    assert_eq!(format!("{world:?}"), "[]");
});

fn read(
    bundle: &mut [u8],
    resolver: &mut Resolver,
    world: &mut World<Entities>,
    game: &mut Game,
) -> Result<(), ProtocolError> {
    let mut messages = Messages::new(bundle);
    while let Some(message) = resolver.next(&mut messages, world)? {
        if let Some(update) = resolver.resolve(message)?
            && let Err(error) = world.apply(update, game)
            && !error.is_skippable()
        {
            return Err(error);
        }
    }
    Ok(())
}
