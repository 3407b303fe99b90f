//! A game that sends back what it is given.

use bw_runtime::stream::ToValue;
use bw_runtime::{Pose, SpaceId};
use bw_server::{Call, ClientId, DecodeError, Game, GameError, Request, World};

use crate::server;
use crate::types::{Bag, Everything, Strap};

#[derive(Default)]
pub(crate) struct Hall(SpaceId);

impl Game for Hall {
    fn on_start(&mut self, world: &mut World) -> Result<(), GameError> {
        self.0 = world.create_space();
        Ok(())
    }

    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
        world.create(server::Mirror::default()).give_client(client).place(self.0, Pose::default());
        Ok(())
    }

    fn on_call(&mut self, world: &mut World, request: &Request<'_>) -> Result<(), DecodeError> {
        server::dispatch(self, world, request)
    }
}

impl server::MirrorHandler for Hall {
    fn base_new(&mut self, cx: &mut Call<'_, server::Mirror>, first: u8, second: u8) {
        cx.entity().own_client().constructor(first, second);
    }

    fn cell_echo(&mut self, cx: &mut Call<'_, server::Mirror>, value: &Everything) {
        cx.entity().set_everything(value.clone());
        cx.entity().own_client().on_echo(value, &value.to_value().to_string());
    }

    fn cell_rearrange(&mut self, cx: &mut Call<'_, server::Mirror>) {
        let bag = |gem| Bag { gems: vec![gem].into(), strap: Some(Strap { wear: 0 }) };
        cx.entity().set_bags_(vec![bag(1), bag(2)].into());
        cx.entity().edit_bags_(|bags| {
            bags.splice(0..1, [bag(3), bag(4)]);
            bags.at(1)?.field(Bag::GEMS).at(0)?.set(5);
            bags.at(2)?.field(Bag::STRAP).some()?.field(Strap::WEAR).set(6);
            bags.at(0)?.field(Bag::STRAP).set(None);
            bags.at(2)?.field(Bag::GEMS).remove(0)
        });
    }
}
