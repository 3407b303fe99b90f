bw_runtime::bw_entities!("res/scripts");

use types::Item;

impl AvatarStub for Item {}

fn main() {
    let _: (Avatar, Entities);
}
