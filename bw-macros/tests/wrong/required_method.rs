bw_runtime::bw_entities!("method", required_methods);

struct Player;

impl AvatarStub for Player {}

fn main() {}
