/// Generates a game's entity types from its definitions.
#[macro_export]
macro_rules! bw_entities {
    ($($arguments:tt)*) => {
        $crate::__expand! { $crate; $($arguments)* }
    };
}
