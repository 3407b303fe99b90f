//! Saves whose owners may be away: finding them off the tick, and changing what is found.

use std::sync::Arc;

use bw_runtime::{EntityId, Value};

use super::World;
use super::controllers::ControllerId;
use super::editor::Editor;
use super::entity::EntityMut;
use super::saves::{SaveError, SaveKey, Source, property_bytes};
use crate::backend::{Lookup, Selection};
use crate::saves::Index;
use crate::{EntityKind, Kind, Save, State};

/// More would hold up the logins, whose saves are read by the same thread.
const MAX_PENDING_LOOKUPS: usize = 1024;

/// What a look-up, and each save that it may read, count as among the bytes that a call causes.
const LOOKUP_COST: usize = 8 << 10;
const ROW_COST: usize = 1 << 10;

/// What the storage has answered.
type Answer = Result<Vec<Save>, SaveError>;

/// A choice of saves by one `Indexed` property, in the order of that property.
///
/// ```
/// use bw_server::Query;
///
/// let leaderboard = Query::highest("level", 100);
/// let second_page = Query::lowest("level", 20).at_least(10).skip(20);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Query {
    property: String,
    first: Option<Value>,
    last: Option<Value>,
    is_descending: bool,
    skip: usize,
    limit: usize,
}

impl Query {
    /// At most `count` saves, from the lowest value of `property` up.
    pub fn lowest(property: &str, count: usize) -> Self {
        let property = property.into();
        Self { property, first: None, last: None, is_descending: false, skip: 0, limit: count }
    }

    /// At most `count` saves, from the highest value of `property` down.
    pub fn highest(property: &str, count: usize) -> Self {
        Self { is_descending: true, ..Self::lowest(property, count) }
    }

    /// Leaves out the saves with a lower value.
    pub fn at_least(self, value: impl Into<Value>) -> Self {
        Self { first: Some(value.into()), ..self }
    }

    /// Leaves out the saves with a higher value.
    pub fn at_most(self, value: impl Into<Value>) -> Self {
        Self { last: Some(value.into()), ..self }
    }

    /// Leaves out the saves with any other value.
    pub fn equal_to(self, value: impl Into<Value>) -> Self {
        let value = value.into();
        self.at_least(value.clone()).at_most(value)
    }

    /// Passes over the first `count`.
    pub fn skip(self, count: usize) -> Self {
        Self { skip: count, ..self }
    }
}

/// A save that has been found. It lasts only as long as its callback, and so is never out of date.
pub struct Found<'a, T> {
    /// The account that has it. It is empty for the server's own saves.
    pub account: &'a str,
    /// The save's name.
    pub name: &'a str,
    /// Its `Persistent` properties. The others have their defaults.
    pub props: T,
    /// The live entity, if it is loaded.
    pub entity: Option<EntityId>,
    save: &'a Arc<Save>,
}

impl<T: EntityKind + Default> Found<'_, T> {
    /// Changes and saves it in one [transaction](World::transaction). If it is loaded, `change` gets
    /// the live entity. If not, it gets one that exists only for this call, in which a property
    /// that the save lacks has its default from the definitions.
    pub fn edit<R>(
        &self,
        world: &mut World,
        change: impl FnOnce(&mut T::Mut<'_>) -> R,
    ) -> Result<R, SaveError> {
        let edit = |entity: EntityMut<'_>| Ok(change(&mut Editor::new(entity).into()));
        world.edit_found(self.save, Box::new(T::default()), edit)
    }

    /// Deletes it, as [`World::delete_save`] does.
    pub fn delete(&self, world: &mut World) -> Result<(), SaveError> {
        world.delete_found(self.save)
    }
}

impl World {
    /// Looks for the save of a `T` by its `Identifier`, and gives it to `then` in a later tick.
    ///
    /// ```
    /// # bw_runtime::bw_entities!("../bw-runtime/doc-res", server);
    /// fn send_gift(world: &mut bw_server::World, to: &str) {
    ///     world.find::<server::Avatar>(to, |world, found| {
    ///         if let Ok(avatar) = found {
    ///             avatar.edit(world, |avatar| avatar.edit_inventory(|it| it.push(7))).ok();
    ///         }
    ///     });
    /// }
    /// ```
    pub fn find<T: EntityKind + Default>(
        &mut self,
        identifier: impl Into<Value>,
        then: impl FnOnce(&mut World, Result<Found<'_, T>, SaveError>) + Send + 'static,
    ) -> ControllerId {
        let lookup = self.by_identifier(T::default().kind(), identifier.into());
        self.look_up_as(lookup, |world, found| {
            then(world, found.and_then(|all| all.into_iter().next().ok_or(SaveError::NotFound)));
        })
    }

    /// Looks for the saves of a `T` that a query chooses, and gives them to `then` in a later tick.
    /// Loaded entities count with the values that they have now.
    ///
    /// ```
    /// # bw_runtime::bw_entities!("../bw-runtime/doc-res", server);
    /// fn print_names(world: &mut bw_server::World) {
    ///     let page = bw_server::Query::lowest("name", 10).at_least("M");
    ///     world.query::<server::Avatar>(page, |_, found| {
    ///         for avatar in found.unwrap_or_default() {
    ///             println!("{}", avatar.props.name);
    ///         }
    ///     });
    /// }
    /// ```
    pub fn query<T: EntityKind + Default>(
        &mut self,
        query: Query,
        then: impl FnOnce(&mut World, Result<Vec<Found<'_, T>>, SaveError>) + Send + 'static,
    ) -> ControllerId {
        let lookup = self.by_query(T::default().kind(), &query);
        self.look_up_as(lookup, then)
    }

    /// Looks for an account's saves of a `T`, and gives them to `then` in a later tick. The name
    /// must be spelt as the account spells it.
    pub fn find_in_account<T: EntityKind + Default>(
        &mut self,
        account: &str,
        then: impl FnOnce(&mut World, Result<Vec<Found<'_, T>>, SaveError>) + Send + 'static,
    ) -> ControllerId {
        self.look_up_as(Ok(Lookup::Account(account.into())), then)
    }

    /// Readies the callback of a look-up that the storage has answered.
    pub(crate) fn answer_lookup(&mut self, lookup: ControllerId, answer: Answer) {
        self.controllers.finish(lookup, answer);
    }

    fn look_up_as<T: EntityKind + Default>(
        &mut self,
        lookup: Result<Lookup, SaveError>,
        then: impl FnOnce(&mut World, Result<Vec<Found<'_, T>>, SaveError>) + Send + 'static,
    ) -> ControllerId {
        self.look_up(T::default().kind(), lookup, |world, saves| match saves {
            Err(error) => then(world, Err(error)),
            Ok(saves) => {
                let found = saves.iter().map(|save| world.read_found(save)).collect();
                then(world, found);
            }
        })
    }

    pub(crate) fn look_up(
        &mut self,
        kind: usize,
        mut lookup: Result<Lookup, SaveError>,
        then: impl FnOnce(&mut World, Result<Vec<Arc<Save>>, SaveError>) + Send + 'static,
    ) -> ControllerId {
        if self.saves.cache.pending_lookups() >= MAX_PENDING_LOOKUPS {
            lookup = Err(SaveError::Storage("too many look-ups are waiting".into()));
        }
        let selection = match &lookup {
            Ok(Lookup::Keys(selection)) => Some(selection.clone()),
            _ => None,
        };
        let rows = selection.as_ref().map_or(0, |it| it.limit.saturating_add(it.skip));
        let cost = rows.saturating_mul(ROW_COST).saturating_add(LOOKUP_COST);
        self.caused_bytes = self.caused_bytes.saturating_add(cost);
        let id = self.add_one_shot(None, move |world, _, answer: Answer| {
            let saves = answer.map(|saves| world.bring_up_to_date(saves, kind, selection));
            then(world, saves);
        });
        match lookup {
            Ok(lookup) => {
                self.saves.cache.begin_lookup(id);
                self.lookups.push((id, lookup));
            }
            Err(error) => self.answer_lookup(id, Err(error)),
        }
        id
    }

    pub(crate) fn by_identifier(&self, kind: usize, value: Value) -> Result<Lookup, SaveError> {
        let Kind { name, properties, .. } = &self.definitions.kinds[kind];
        let Some(rule) = properties.iter().find(|rule| rule.is_identifier) else {
            return Err(SaveError::BadQuery(format!("{name} has no `Identifier`")));
        };
        let index = self.index(kind, &rule.name)?;
        // Any number of saves may be without one.
        let key = index.key_for(&value).ok().filter(|key| !index.is_empty(key));
        let key = key.ok_or(SaveError::NotFound)?;
        Ok(Lookup::Keys(Selection::first(index.range(Some(key.clone()), Some(key)), 1)))
    }

    pub(crate) fn by_query(&self, kind: usize, query: &Query) -> Result<Lookup, SaveError> {
        let Query { property, first, last, is_descending, skip, limit } = query;
        let index = self.index(kind, property)?;
        let key = |bound: &Option<Value>| {
            let key = bound.as_ref().map(|value| index.key_for(value)).transpose();
            key.map_err(|error| SaveError::BadQuery(format!("{property}: {error}")))
        };
        let range = index.range(key(first)?, key(last)?);
        Ok(Lookup::Keys(Selection {
            range,
            is_descending: *is_descending,
            skip: *skip,
            limit: *limit,
        }))
    }

    fn index(&self, kind: usize, property: &str) -> Result<&Index, SaveError> {
        let kind = &self.definitions.kinds[kind].name;
        let index = self.saves.types.rule(kind, property).and_then(|rule| rule.index.as_ref());
        let index = index.ok_or_else(|| {
            SaveError::BadQuery(format!("{kind}.{property} is no `Indexed` number or string"))
        })?;
        if self.saves.has_index { Ok(index) } else { Err(SaveError::no_index()) }
    }

    /// Applies what has happened since the storage read these saves.
    fn bring_up_to_date(
        &mut self,
        saves: Vec<Save>,
        kind: usize,
        selection: Option<Selection>,
    ) -> Vec<Arc<Save>> {
        let mut latest = Vec::new();
        for save in saves {
            if let Some(slot) = self.saves.holder(&SaveKey::of(&save))
                && self.saves.misindexed.remove(&slot)
            {
                self.save(slot);
            }
            latest.extend(self.saves.cache.refresh(&Arc::new(save)));
        }
        latest.retain(|save| save.kind == *self.definitions.kinds[kind].name);
        let Some(Selection { range, is_descending, .. }) = selection else { return latest };
        let with_key = |save: Arc<Save>| {
            Some((
                self.saves.types.keys(&save).into_values().find(|key| range.contains(key))?,
                save,
            ))
        };
        let mut keyed = Vec::from_iter(latest.into_iter().filter_map(with_key));
        keyed.sort_by(|(a, _), (b, _)| if is_descending { b.cmp(a) } else { a.cmp(b) });
        keyed.into_iter().map(|(_, save)| save).collect()
    }

    fn read_found<'a, T: EntityKind + Default>(
        &mut self,
        save: &'a Arc<Save>,
    ) -> Result<Found<'a, T>, SaveError> {
        let mut props = T::default();
        let entity = self.read_latest(save, &mut props)?;
        Ok(Found { account: &save.account, name: &save.name, props, entity, save })
    }

    /// Reads a found save into `state`, or its live entity if it has one. Returns that entity.
    pub(crate) fn read_latest(
        &mut self,
        save: &Arc<Save>,
        state: &mut dyn State,
    ) -> Result<Option<EntityId>, SaveError> {
        let kind = &self.definitions.kinds[state.kind()];
        let Some(slot) = self.saves.holder(&SaveKey::of(save)) else {
            return self.saves.read(save, kind, state).map(|_| None);
        };
        let live = &*self.entities.record(slot).state;
        for (index, rule) in kind.properties.iter().enumerate() {
            if rule.saved_as.is_some() {
                state.read(index, &property_bytes(live, index)).expect("it reads what it writes");
            }
        }
        Ok(Some(self.entities.headers[slot].id))
    }

    pub(crate) fn delete_found(&mut self, save: &Arc<Save>) -> Result<(), SaveError> {
        let stored = self.saves.cache.refresh(save);
        self.delete(SaveKey::of(save), stored)
    }

    /// Lends `change` the entity of a found save, in a transaction.
    pub(crate) fn edit_found<R, E: From<SaveError>>(
        &mut self,
        save: &Arc<Save>,
        defaults: Box<dyn State>,
        change: impl FnOnce(EntityMut<'_>) -> Result<R, E>,
    ) -> Result<R, E> {
        self.transaction(|world| {
            let key = SaveKey::of(save);
            let stored = world.saves.cache.refresh(save).filter(|latest| latest.kind == save.kind);
            let stored = Some(stored.ok_or(SaveError::NotFound)?);
            let holder = world.saves.holder(&key);
            let slot = match holder {
                Some(slot) => slot,
                None => {
                    world.bind(Source { key: Some(key), stored, is_offline: true }, defaults)?
                }
            };
            // An earlier edit in an outer transaction may have ended it already.
            let record = world.entities.record_mut(slot);
            let was_doomed = std::mem::take(&mut record.is_doomed);
            let result = change(EntityMut::new(world, slot));
            if was_doomed {
                world.entities.record_mut(slot).is_doomed = true;
            } else if holder.is_none() {
                world.destroy_unobserved(world.entities.headers[slot].id);
            }
            result
        })
    }
}
