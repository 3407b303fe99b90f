//! The methods that every stub has, whatever its definitions are.

/// A stub's method for one event in the life of its entity.
#[derive(Clone, Copy, Debug)]
pub struct LifecycleMethod {
    /// Its name, which no client method or hook gets.
    pub name: &'static str,
    /// Its parameters after the context. Each is a `bool`.
    pub parameters: &'static [&'static str],
    /// The variant of `bw_runtime::Event` that calls it, as a pattern that binds the parameters.
    pub event: &'static str,
    /// Its documentation.
    pub doc: &'static str,
}

/// Every lifecycle method, in the order that a stub trait declares them.
pub const LIFECYCLE_METHODS: [LifecycleMethod; 12] = [
    LifecycleMethod {
        name: "on_become_player",
        parameters: &[],
        event: "BecomePlayer",
        doc: "It has become the player. Its base can be called.",
    },
    LifecycleMethod {
        name: "on_enter_aoi",
        parameters: &[],
        event: "EnterAoi",
        doc: "It has a place. This is the moment to block its entry or to choose its filter.",
    },
    LifecycleMethod {
        name: "on_enter_world",
        parameters: &[],
        event: "EnterWorld",
        doc: "It is in the world.",
    },
    LifecycleMethod {
        name: "on_leave_world",
        parameters: &[],
        event: "LeaveWorld",
        doc: "It is about to leave the world.",
    },
    LifecycleMethod {
        name: "on_leave_aoi",
        parameters: &[],
        event: "LeaveAoi",
        doc: "It no longer has a place.",
    },
    LifecycleMethod {
        name: "on_become_non_player",
        parameters: &[],
        event: "BecomeNonPlayer",
        doc: "It is ceasing to be the player.",
    },
    LifecycleMethod {
        name: "on_destroyed",
        parameters: &[],
        event: "Destroyed",
        doc: "It is about to be forgotten, and this stub dropped.",
    },
    LifecycleMethod {
        name: "on_position_updated",
        parameters: &[],
        event: "Moved",
        doc: "Its pose was set. With a filter, that is every frame.",
    },
    LifecycleMethod {
        name: "on_position_corrected",
        parameters: &[],
        event: "Corrected",
        doc: "The server overruled this client's moves of it.",
    },
    LifecycleMethod {
        name: "on_change_space",
        parameters: &[],
        event: "ChangeSpace",
        doc: "It is in another space.",
    },
    LifecycleMethod {
        name: "on_change_control",
        parameters: &["is_controlled", "is_initialising"],
        event: "ChangeControl { is_controlled, is_initialising }",
        doc: "This client gained or lost control of its movement.",
    },
    LifecycleMethod {
        name: "on_change_volatile",
        parameters: &["is_volatile"],
        event: "ChangeVolatile(is_volatile)",
        doc: "The server began or ceased to stream its moves.",
    },
];
