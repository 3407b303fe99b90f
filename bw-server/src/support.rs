//! What generated code needs, and users do not.
//!
//! It is no part of the public API, and may change in any release.

use bw_runtime::stream::{Encode, Name};

use crate::State;
pub use crate::definitions::{Defaults, Signature};
pub use crate::game::new_call;
pub use crate::world::{edit_property, new_field, set_property, try_set_property};
pub use crate::{__editor as impl_editor, __mailboxes as impl_mailboxes};

/// Appends the bytes of a property.
pub fn write_property(property: &impl Encode, bytes: &mut Vec<u8>) {
    property.append_to(bytes).expect("a property is over 16 MiB");
}

/// A method's arguments.
pub const fn signature(layout: &'static str, part_defaults: &'static str) -> Signature {
    Signature { layout: Name::Static(layout), part_defaults: Name::Static(part_defaults) }
}

/// The defaults of a generated type.
pub fn default_state<T: State + Default>() -> Option<Box<dyn State>> {
    Some(Box::<T>::default())
}

/// The traits of a generated `Mut`.
#[doc(hidden)]
#[macro_export]
macro_rules! __editor {
    ($entity:ty) => {
        impl $crate::EntityKind for $entity {
            type Mut<'w> = Mut<'w>;
        }

        impl<'w> ::std::convert::From<$crate::Editor<'w, $entity>> for Mut<'w> {
            fn from(editor: $crate::Editor<'w, $entity>) -> Self {
                Self(editor)
            }
        }

        impl<'w> ::std::ops::Deref for Mut<'w> {
            type Target = $crate::Editor<'w, $entity>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl ::std::ops::DerefMut for Mut<'_> {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.0
            }
        }
    };
}

/// The ways from a generated `Mut` to its `Clients`.
#[doc(hidden)]
#[macro_export]
macro_rules! __mailboxes {
    () => {
        impl Mut<'_> {
            /// The client that plays it, if there is one.
            pub fn own_client(&mut self) -> Clients<'_> {
                Clients(self.0.mailbox($crate::Audience::Own))
            }

            /// All other clients that see it.
            pub fn other_clients(&mut self) -> Clients<'_> {
                Clients(self.0.mailbox($crate::Audience::Others))
            }

            /// Its own client and all that see it.
            pub fn all_clients(&mut self) -> Clients<'_> {
                Clients(self.0.mailbox($crate::Audience::All))
            }

            /// One client, if it plays or sees this entity.
            pub fn client(&mut self, client: $crate::ClientId) -> Clients<'_> {
                Clients(self.0.mailbox($crate::Audience::One(client)))
            }
        }
    };
}
