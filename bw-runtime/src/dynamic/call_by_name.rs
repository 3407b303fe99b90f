//! Calls of exposed methods by their names.

use bw_defs::MethodKind;

use super::error::EncodeError;
use super::schema::Dynamic;
use crate::protocol::Side;
use crate::stream::{Name, Rest};
use crate::{AnyEntity, SendError, Value};

impl<D: Send + Sync + 'static> AnyEntity<'_, Dynamic<D>> {
    /// Calls an exposed method by its name in the definitions.
    ///
    /// In the stock dialect, a method with `ReturnValues` is refused, since a client's call of one
    /// stops a stock server.
    pub fn call(self, side: Side, method: &str, args: &[Value]) -> Result<(), CallError> {
        let info = self.type_info();
        let schema = self.world().schema();
        let codec = schema.entity_at(info.id).and_then(|it| it.method(side.into(), method));
        let codec =
            codec.ok_or_else(|| CallError::NoSuchMethod(info.name.clone(), side, method.into()))?;
        if codec.call_stops_server {
            return Err(CallError::HasReturnValues(info.name.clone(), codec.name().clone()));
        }
        let bytes = codec.encode(args).map_err(CallError::Arguments)?;
        self.mailbox(side).call(codec.index(), Rest(&bytes)).map_err(CallError::Send)
    }
}

impl From<Side> for MethodKind {
    fn from(side: Side) -> Self {
        match side {
            Side::Base => Self::Base,
            Side::Cell => Self::Cell,
        }
    }
}

/// Why a call by name was not made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// This entity type exposes nothing of this name on this side.
    #[error("{0} exposes no {1} method {2:?}")]
    NoSuchMethod(Name, Side, String),
    /// This entity type's method has `ReturnValues`, and a client's call of it stops a stock server.
    #[error("{0}.{1} has <ReturnValues>, and a client's call stops a stock server")]
    HasReturnValues(Name, Name),
    /// The arguments do not fit.
    #[error("{0}")]
    Arguments(EncodeError),
    /// The call cannot be sent.
    #[error("{0}")]
    Send(SendError),
}

#[cfg(test)]
mod tests {
    use bw_defs::{Dialect, Loader};

    use super::*;
    use crate::protocol::Update;
    use crate::{EntityId, World};

    #[test]
    fn a_call_that_would_stop_a_stock_server_is_not_sent() {
        let loader = Loader::new().files([
            (
                "scripts/entities.xml",
                "<root><ClientServerEntities><Hero/></ClientServerEntities></root>",
            ),
            (
                "scripts/entity_defs/Hero.def",
                "<root><BaseMethods><ask><Exposed/><ReturnValues/></ask></BaseMethods></root>",
            ),
        ]);
        let refusal = CallError::HasReturnValues("Hero".into(), "ask".into());
        assert_eq!(
            refusal.to_string(),
            "Hero.ask has <ReturnValues>, and a client's call stops a stock server"
        );
        for (dialect, outcome, count) in
            [(Dialect::Stock, Err(refusal), 0), (Dialect::Warplanes, Ok(()), 1)]
        {
            let schema = Dynamic::new(loader.clone().dialect(dialect).load().unwrap());
            let mut world = World::new(schema);
            let player = Update::CreateBasePlayer { id: EntityId(1), type_id: 0, properties: &[] };
            world.apply(player, &mut ()).unwrap();
            let sent = world.record_calls(|world| {
                assert_eq!(world.player().unwrap().call(Side::Base, "ask", &[]), outcome);
            });
            assert_eq!(sent.len(), count);
        }
    }
}
