bw_runtime::bw_entities!("unknown-type");

use avatar::Changed;
use interfaces::*;
use types::Item;

struct Player(Item, Changed);

impl AvatarStub for Player {}

mod elsewhere {
    use crate::{Avatar, types::Item};

    pub fn weigh(_: &Avatar, _: Item, _: crate::avatar::Call) {}
}

fn main() {
    let _ = bw_runtime::World::new(Entities);
    let _ = EntityFactory::new().avatar(|_| todo!()).build();
    println!("{DIGEST}");
}
