mod no_root { bw_runtime::bw_entities!(quiet); }
mod twice { bw_runtime::bw_entities!("res", quiet, quiet); }
mod dialect { bw_runtime::bw_entities!("res", dialect = "kbengine"); }
mod digest { bw_runtime::bw_entities!("res", digest = "1234"); }
mod not_a_list { bw_runtime::bw_entities!("res", client_types = "Avatar"); }
mod self_streaming { bw_runtime::bw_entities!("res", self_streaming = ["No.such"]); }
mod replace { bw_runtime::bw_entities!("res", replace = { HEALTH: Mine }); }
mod replace_twice { bw_runtime::bw_entities!("res", replace = { AvatarHealth: A, AvatarHealth: B }); }
mod one_for_two { bw_runtime::bw_entities!("res", replace = { A: Mine, B: Mine }); }
mod undefined { bw_runtime::bw_entities!("res", replace = { AvatarHealth: Mine }); }
mod write_to { bw_runtime::bw_entities!("res", write_to = "res/scripts/entities.xml"); }
mod huge { bw_runtime::bw_entities!("huge"); }

fn main() {}
