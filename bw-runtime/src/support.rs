//! What generated code and this project's other crates need, and users do not.
//!
//! It is no part of the public API, and may change in any release.

pub use bw_macros::expand;

#[cfg(feature = "dynamic")]
pub use crate::dynamic::{
    codec::{Count, Shape},
    names::field_keys,
};
pub use crate::mercury::mtu::{IP_AND_UDP_HEADERS, MTU_RANGE};
pub use crate::mercury::packet::Packet;
#[cfg(feature = "sniff")]
pub use crate::mercury::passive::PassiveChannel;
pub use crate::mercury::seq::Seq;
pub use crate::prefetch::{
    prefetch, prefetch_bundle, prefetch_cipher, prefetch_packet, prefetch_queue,
};
pub use crate::protocol::move_run::MoveRun;
pub use crate::protocol::resolver::{Layout, Resolver};
#[cfg(feature = "replay")]
pub use crate::replay::{container::ReplayWriter, records::RecordEncoder};
pub use crate::send_buffer::SendBuffer;
pub use crate::stream::edit::Edit;
pub use crate::stream::part::Part;
pub use crate::stream::path_reader::{DataType, PathReader};
pub use crate::stream::path_writer::{PathWriter, index_bits};
pub use crate::stream::writer::{MAX_LENGTH, length_size};
pub use crate::stream::zip::read as read_zip;
pub use crate::world::mailbox::{HasBase, HasCell};
// An exported macro cannot help being at the root of its crate. Generated code uses these names.
pub use crate::{
    __byte_wrapper as byte_wrapper, __factory as factory, __plain as plain,
    __stream_via as stream_via,
};

/// A schema that the macro made. It lets code that serves any game get at each type's struct.
pub trait Generated: crate::schema::Schema + Copy {
    /// Gives `visitor` the struct inside these properties.
    fn visit(properties: &Self::Properties, visitor: impl PropertiesVisitor<Self>);
}

/// What [`Generated::visit`] calls.
pub trait PropertiesVisitor<S> {
    /// Takes the properties of one entity.
    fn visit<T: crate::schema::EntityType<Schema = S> + Clone + Send + Sync>(self, properties: &T);
}
