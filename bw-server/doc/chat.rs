use bw_runtime::{Pose, SpaceId};
use bw_server::{Call, ClientId, DecodeError, Game, GameError, Request, World};

#[derive(Default)]
struct Chat {
    hall: SpaceId,
}

impl Game for Chat {
    fn on_start(&mut self, world: &mut World) -> Result<(), GameError> {
        self.hall = world.create_space();
        Ok(())
    }

    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
        let mut avatar = world.load(Some(client), "avatar", server::Avatar::default())?;
        avatar.give_client(client).place(self.hall, Pose::default());
        Ok(())
    }

    fn on_call(&mut self, world: &mut World, request: &Request<'_>) -> Result<(), DecodeError> {
        server::dispatch(self, world, request)
    }
}

impl server::AvatarHandler for Chat {
    fn cell_say(&mut self, cx: &mut Call<'_, server::Avatar>, text: &str) {
        cx.entity().all_clients().on_chat(text);
    }
}

impl server::MonsterHandler for Chat {}
