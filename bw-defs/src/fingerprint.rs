//! A hash of everything that decides the bytes between client and server.

use hmac_sha256::Hash as Sha256;

use crate::{Constants, Dialect, Digest, Entity, MethodKind, Type};

/// Unlike the digest's, this encoding is unambiguous: every name and list has its length.
pub(crate) fn fingerprint(
    dialect: Dialect,
    digest: Digest,
    constants: Constants,
    entities: &[Entity],
) -> [u8; 32] {
    let mut hash = Hasher(Sha256::new());
    hash.0.update(digest.0);
    hash.text(dialect.name());
    for kind in MethodKind::ALL {
        // Only this effect of the longest list shows on the wire.
        hash.number(kind.message_range().direct_slots(constants.max_methods(kind)));
    }
    for entity in entities.iter().filter(|entity| entity.is_client_type()) {
        hash.entity(entity);
    }
    hash.0.finalize()
}

struct Hasher(Sha256);

impl Hasher {
    fn number(&mut self, number: usize) {
        self.0.update((number as u32).to_le_bytes());
    }

    fn optional(&mut self, number: Option<impl Into<usize>>) {
        self.number(number.map_or(0, |number| number.into() + 1));
    }

    fn text(&mut self, text: &str) {
        self.number(text.len());
        self.0.update(text);
    }

    fn entity(&mut self, entity: &Entity) {
        self.text(&entity.name);
        self.optional(entity.type_id);
        self.number(entity.client_slots.len());
        self.number(entity.client_properties().count());
        for property in entity.client_properties() {
            self.text(&property.name);
            self.text(property.component.as_deref().unwrap_or_default());
            self.number(property.flags.bits().into());
            self.optional(property.client_index);
            self.0.update(property.stream_size.signed().to_le_bytes());
            self.ty(&property.ty);
        }
        for kind in MethodKind::ALL {
            let methods = entity.exposed_methods(kind);
            self.number(methods.len());
            for method in methods {
                self.text(&method.name);
                self.optional(method.message_id);
                self.optional(method.sub_id);
                self.0.update(method.stream_size.signed().to_le_bytes());
                self.number(method.args.len());
                for arg in &method.args {
                    self.ty(&arg.ty);
                }
            }
        }
    }

    fn ty(&mut self, ty: &Type) {
        self.text(ty.keyword());
        match ty {
            Type::User(converter) => self.text(converter),
            Type::Sequence(sequence) => {
                self.optional(sequence.len);
                self.ty(&sequence.element);
            }
            Type::Dict(dict) => {
                self.0.update([u8::from(dict.allow_none), u8::from(dict.self_streamed)]);
                self.number(dict.fields.len());
                for field in &dict.fields {
                    self.text(&field.name);
                    self.ty(&field.ty);
                }
            }
            _ => {}
        }
    }
}
