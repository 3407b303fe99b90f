//! The objects of a match: who can see each, and what may be done with it. There is no network here.

use bw_server::ClientId;

use crate::types::{Detail, Header};

/// The bits of a header's `operations`.
pub mod operation {
    /// Take it into one's own hands.
    pub const TAKE: u8 = 1;
    /// Put it into the other object.
    pub const PUT: u8 = 2;
    /// Open it.
    pub const OPEN: u8 = 4;
    /// Strike it, with the other object or with bare hands.
    pub const STRIKE: u8 = 8;
    /// Be the other object of a [`PUT`].
    pub const HOLD: u8 = 16;
    /// Be the other object of a [`STRIKE`].
    pub const WIELD: u8 = 32;
}

use self::operation::{HOLD, OPEN, PUT, STRIKE, TAKE, WIELD};

const BARE_HANDS: u8 = 10;

/// What a client asks to do. The ids are those of headers, and 0 is none.
#[derive(Clone, Copy)]
pub(crate) struct Action {
    pub(crate) actor: ClientId,
    pub(crate) operation: u8,
    pub(crate) object: u16,
    pub(crate) other: u16,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Floor,
    Hands(ClientId),
    Inside(u16),
    Gone,
}

#[derive(Clone, Copy, PartialEq)]
enum Nature {
    Weapon { damage: u8 },
    Bag,
    Chest { is_open: bool },
    Fighter { client: ClientId, team: u8 },
}

struct Object {
    name: String,
    icon: &'static str,
    description: &'static str,
    nature: Nature,
    place: Place,
}

/// An object's id is its place in the list, from 1.
pub(super) struct Objects(Vec<Object>);

impl Objects {
    pub(super) fn new() -> Self {
        let object = |name: &str, icon, description, nature, place| Object {
            name: name.into(),
            icon,
            description,
            nature,
            place,
        };
        Self(vec![
            object(
                "chest",
                "box",
                "Too heavy to lift.",
                Nature::Chest { is_open: false },
                Place::Floor,
            ),
            object(
                "sword",
                "blade",
                "Notched, but sharp.",
                Nature::Weapon { damage: 30 },
                Place::Floor,
            ),
            object("sack", "bag", "It smells of turnips.", Nature::Bag, Place::Floor),
            object(
                "dagger",
                "blade",
                "Easy to hide.",
                Nature::Weapon { damage: 20 },
                Place::Inside(1),
            ),
            object("pouch", "bag", "Bigger on the inside.", Nature::Bag, Place::Inside(1)),
        ])
    }

    pub(super) fn add_fighter(&mut self, client: ClientId, name: &str, team: u8) {
        let nature = Nature::Fighter { client, team };
        self.0.push(Object {
            name: name.into(),
            icon: "person",
            description: "A fighter.",
            nature,
            place: Place::Floor,
        });
    }

    /// What the fighter held falls to the floor.
    pub(super) fn remove_fighter(&mut self, gone: ClientId) {
        for object in &mut self.0 {
            if matches!(object.nature, Nature::Fighter { client, .. } if client == gone) {
                object.place = Place::Gone;
            } else if object.place == Place::Hands(gone) {
                object.place = Place::Floor;
            }
        }
    }

    pub(super) fn headers(&self, viewer: ClientId) -> Vec<Header> {
        let header = |(id, object): (u16, &Object)| {
            let operations = self.operations(viewer, id).ok()?;
            Some(Header { id, name: object.name.clone(), icon: object.icon.into(), operations })
        };
        (1..).zip(&self.0).filter_map(header).collect()
    }

    pub(super) fn detail(&self, viewer: ClientId, id: u16) -> Result<Detail, &'static str> {
        let object = self.resolve(viewer, id)?;
        let is_within = |&(other, it): &(u16, &Object)| {
            it.place == Place::Inside(id) && self.resolve(viewer, other).is_ok()
        };
        let contents = (1..).zip(&self.0).filter(is_within).map(|(other, _)| other).collect();
        Ok(Detail {
            description: object.description.into(),
            damage: self.damage(id).unwrap_or(0),
            contents,
        })
    }

    pub(super) fn check(
        &self,
        &Action { actor, operation, object, other }: &Action,
    ) -> Result<(), &'static str> {
        let allows =
            |id, operation| self.operations(actor, id).map(|allowed| allowed & operation != 0);
        let is_allowed = allows(object, operation)?
            && match operation {
                TAKE | OPEN => true,
                PUT => allows(other, HOLD)? && self.outward(other).all(|(id, _)| id != object),
                STRIKE => other == 0 || allows(other, WIELD)?,
                _ => false,
            };
        if is_allowed { Ok(()) } else { Err("that cannot be done") }
    }

    /// Carries out a checked action. Returns it in words, and for a strike its victim and damage.
    pub(super) fn apply(
        &mut self,
        &Action { actor, operation, object, other }: &Action,
    ) -> (String, Option<(ClientId, u8)>) {
        let other_name = self.get(other).map(|it| it.name.clone());
        let damage = self.damage(other);
        let Object { name, nature, place, .. } = &mut self.0[usize::from(object) - 1];
        let words = match (operation, *nature) {
            (STRIKE, Nature::Fighter { client, .. }) => {
                let weapon = other_name.map_or("bare hands".into(), |it| format!("the {it}"));
                return (
                    format!("strikes {name} with {weapon}"),
                    Some((client, damage.unwrap_or(BARE_HANDS))),
                );
            }
            (OPEN, _) => {
                *nature = Nature::Chest { is_open: true };
                format!("opens the {name}")
            }
            (PUT, _) => {
                *place = Place::Inside(other);
                format!("puts the {name} into the {}", other_name.unwrap_or_default())
            }
            _ => {
                *place = Place::Hands(actor);
                format!("takes the {name}")
            }
        };
        (words, None)
    }

    fn get(&self, id: u16) -> Option<&Object> {
        self.0.get(usize::from(id).checked_sub(1)?)
    }

    fn damage(&self, id: u16) -> Option<u8> {
        let Nature::Weapon { damage } = self.get(id)?.nature else { return None };
        Some(damage)
    }

    /// An object, and then each container around it.
    fn outward(&self, id: u16) -> impl Iterator<Item = (u16, &Object)> {
        std::iter::successors(self.get(id).map(|it| (id, it)), |(_, object)| match object.place {
            Place::Inside(outer) => Some((outer, self.get(outer)?)),
            _ => None,
        })
    }

    /// What is hidden gets the same answer as what does not exist.
    fn resolve(&self, viewer: ClientId, id: u16) -> Result<&Object, &'static str> {
        let is_shut_in =
            self.outward(id).skip(1).any(|(_, it)| it.nature == Nature::Chest { is_open: false });
        let is_at_hand = self
            .outward(id)
            .last()
            .is_some_and(|(_, it)| [Place::Floor, Place::Hands(viewer)].contains(&it.place));
        self.get(id).filter(|_| is_at_hand && !is_shut_in).ok_or("there is no such thing")
    }

    fn operations(&self, viewer: ClientId, id: u16) -> Result<u8, &'static str> {
        let object = self.resolve(viewer, id)?;
        let is_held = object.place == Place::Hands(viewer);
        Ok(match object.nature {
            Nature::Weapon { .. } if is_held => PUT | WIELD,
            Nature::Weapon { .. } => TAKE,
            Nature::Bag if is_held => PUT | HOLD,
            Nature::Bag => TAKE | HOLD,
            Nature::Chest { is_open: true } => HOLD,
            Nature::Chest { is_open: false } => OPEN,
            Nature::Fighter { team, .. } => {
                let viewer_in_team = Nature::Fighter { client: viewer, team };
                let is_ally = self.0.iter().any(|it| it.nature == viewer_in_team);
                if is_ally { 0 } else { STRIKE }
            }
        })
    }
}
