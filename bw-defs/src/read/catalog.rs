//! `entities.xml` and `services.xml`: which types there are, where they live, and their type ids.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::Reader;
use super::assemble::Assembled;
use super::games;
use crate::xml::{Document, Element};
use crate::{Entity, Error, Warning, limits, sort};

const ENTITIES: &str = "scripts/entities.xml";

/// A type, with what decides its id.
struct Listed<'a> {
    entry: Element<'a>,
    entity: Entity,
    /// The name of the type that clients see it as.
    shown_as: Option<String>,
}

impl Listed<'_> {
    fn is_client_type(&self) -> bool {
        self.shown_as.as_ref() == Some(&self.entity.name)
    }
}

impl Reader<'_> {
    /// Every entity type and service, in index order.
    pub(super) fn entities(&mut self) -> Result<Vec<Entity>, Error> {
        let catalog = self.open_catalog()?;
        let services = self.open("scripts/services.xml")?;
        self.refuse_kbengine(catalog.root())?;
        let entries = entries(catalog.root());
        if self.options.dialect.is_none() {
            games::refuse_known(&Vec::from_iter(entries.iter().map(|&(entry, _)| entry)))?;
        }
        self.warn_of_unread_files()?;
        self.read_aliases()?;
        if self.rules.has_static_components {
            self.read_static_components()?;
        }

        let services = services.iter().flat_map(|document| listed_in(document.root()));
        self.check_names(entries.iter().map(|&(entry, _)| entry).chain(services.clone()))?;
        self.check_client_types_option(catalog.root())?;

        let mut types = Vec::new();
        let mut faulty = HashSet::new();
        for &(entry, group) in &entries {
            let failures = self.errors.failures();
            let entity = self.entity(entry, group);
            if let Some(entity) = self.errors.recover(entity)? {
                types.push(entity);
            }
            if self.errors.failures() > failures {
                faulty.insert(entry.name());
            }
        }
        if is_flat(catalog.root()) {
            sort::by_rank(&mut types, |listed| if listed.is_client_type() { 0 } else { 1 });
        }
        for entry in services {
            let service = self.service(entry);
            if let Some(service) = self.errors.recover(service)? {
                types.push(service);
            }
        }
        self.assign_type_ids(&mut types, &faulty)?;
        Ok(types.into_iter().map(|listed| listed.entity).collect())
    }

    fn open_catalog(&mut self) -> Result<Rc<Document>, Error> {
        if let Some(catalog) = self.open(ENTITIES)? {
            return Ok(catalog);
        }
        let error =
            Error::new(format!("cannot find `{ENTITIES}`")).with_help(self.absence_help(ENTITIES)?);
        Err(if self.resources.has_entry("res.zip")? {
            error.with_help("archives are not read: unpack `res.zip`")
        } else if self.resources.has_entry("entities.xml")? {
            error.with_help("there is an `entities.xml` at the top: give the folder above, which holds `scripts`")
        } else {
            error.with_help(
                "a resource folder is the one that holds `scripts`, and is usually called `res`",
            )
        })
    }

    fn refuse_kbengine(&mut self, catalog: Element<'_>) -> Result<(), Error> {
        let has_types_file = self.resources.has_entry("scripts/entity_defs/types.xml")?
            && !self.resources.has_entry("scripts/entity_defs/alias.xml")?;
        let marker = catalog.children().find_map(|entry| entry.child("hasClient"));
        let place = match marker {
            Some(marker) => marker,
            None if has_types_file && is_flat(catalog) => catalog,
            None => return Ok(()),
        };
        Err(place.diagnostic("these are definitions for KBEngine, not BigWorld").with_help(
            "KBEngine's files look alike (but for `hasClient` and `types.xml`), and it speaks \
             another protocol, so no `dialect` covers it",
        ))
    }

    fn warn_of_unread_files(&mut self) -> Result<(), Error> {
        if self.resources.has_entry("res.zip")? {
            let message = "a stock server reads `res.zip` in place of the folder that holds it, but \
                           these definitions come from the folder";
            self.warn(Warning::new(message));
        }
        if !self.rules.has_static_components
            && self.resources.has_entry("scripts/components.xml")?
        {
            let mut warning = Warning::new(
                "the components of `scripts/components.xml` are left out, so the member ids of the \
                 types that they attach to may be wrong",
            );
            if self.dialect.first_type_id() == 0 {
                warning = warning.with_help(
                    "only Wargaming's games have that file: set the `dialect` option to `warships` \
                     or `tanks`, or every type id is one too low",
                );
            }
            self.warn(warning);
        }
        Ok(())
    }

    fn check_names<'e>(&mut self, entries: impl Iterator<Item = Element<'e>>) -> Result<(), Error> {
        let mut names = HashSet::new();
        for (index, entry) in entries.enumerate() {
            if index == limits::ENTITY_TYPES {
                let limit = limits::ENTITY_TYPES;
                return Err(
                    entry.diagnostic(format!("there are more types than the limit of {limit}"))
                );
            }
            if !names.insert(entry.name()) {
                self.errors
                    .report(entry.diagnostic(format!("`{}` is listed twice", entry.name())))?;
            }
        }
        Ok(())
    }

    fn check_client_types_option(&self, catalog: Element<'_>) -> Result<(), Error> {
        let Some(names) = &self.options.client_types else { return Ok(()) };
        if let Some(group) = catalog.child("ClientServerEntities") {
            let message =
                "the `client_types` option is for a flat list, but this one names its client types";
            return Err(group.diagnostic(message).with_help("leave the option out"));
        }
        let listed: HashSet<_> = listed_in(catalog).map(Element::name).collect();
        match names.iter().find(|name| !listed.contains(name.as_str())) {
            Some(name) => Err(catalog.diagnostic(format!(
                "the `client_types` option names `{name}`, which is not listed here"
            ))),
            None => Ok(()),
        }
    }

    /// `group` says whether the type is on the client, if `entities.xml` does.
    fn entity<'e>(&mut self, entry: Element<'e>, group: Option<bool>) -> Result<Listed<'e>, Error> {
        let Assembled { mut entity, document, client_name } = self.assemble(entry, false)?;
        let root = document.root();
        entity.can_be_on_base = self.runs_on(root, "Base", "base", &entity.name)?;
        entity.can_be_on_cell = self.runs_on(root, "Cell", "cell", &entity.name)?;
        let is_on_server = entity.can_be_on_base || entity.can_be_on_cell;
        let is_undeclared = !is_on_server && root.child("Distribution").is_none();
        entity.has_cell = entity.can_be_on_cell || is_undeclared && entity.has_cell_members();
        entity.is_saved = entity.persistent && (is_on_server || is_undeclared);
        entity.persistent &= is_on_server;

        let on_client = match group {
            Some(on_client) => on_client,
            None => self.flat_type_is_on_client(entry, root)?,
        };
        if !on_client
            && !self.rules.has_server_only
            && let Some(method) = entity.client_methods.first()
        {
            let message = format!("`{}` is not a client type, but has client methods", entity.name);
            let remedy = match (group, root.child("Distribution"), &self.options.client_types) {
                (Some(_), ..) => "move it to <ClientServerEntities>",
                (_, Some(_), _) => "set <Client> to true in its <Distribution>",
                (.., Some(_)) => "add it to the `client_types` option",
                _ => "give it a script in `scripts/client`, or use the `client_types` option",
            };
            return Err(entry
                .diagnostic(message)
                .with_help(format!("`{}` is declared at {}", method.name, method.origin))
                .with_help(format!("if clients are to see it, {remedy}")));
        }
        if on_client {
            self.warn_of_too_many_levels(root, &entity);
        }
        let shown_as = on_client.then(|| client_name.unwrap_or_else(|| entity.name.clone()));
        Ok(Listed { entry, entity, shown_as })
    }

    fn service<'e>(&mut self, entry: Element<'e>) -> Result<Listed<'e>, Error> {
        let Assembled { entity, document, .. } = self.assemble(entry, true)?;
        if !self.runs_on(document.root(), "Base", "service", &entity.name)? {
            let message = format!(
                "a stock server refuses the service `{}`, which has no script",
                entity.name
            );
            self.warn(entry.diagnostic(message));
        }
        Ok(Listed { entry, entity, shown_as: None })
    }

    fn flat_type_is_on_client(
        &mut self,
        entry: Element<'_>,
        root: Element<'_>,
    ) -> Result<bool, Error> {
        let name = entry.name();
        let by_option = self.options.client_types.as_ref().map(|names| names.contains(name));
        if let Some(distribution) = root.child("Distribution") {
            let on_client = self.flag(distribution, "Client", false);
            if by_option.is_some_and(|by_option| by_option != on_client) {
                let message =
                    format!("the `client_types` option and this tag disagree about `{name}`");
                return Err(distribution.diagnostic(message));
            }
            Ok(on_client)
        } else if let Some(on_client) = by_option {
            Ok(on_client)
        } else if self.rules.has_server_only {
            Ok(root.child("ServerOnly").is_none())
        } else if self.resources.has_entry("scripts/client")? {
            self.has_script("client", name)
        } else if self.has_asked_for_client_types {
            Ok(true)
        } else {
            self.has_asked_for_client_types = true;
            Err(self.undecidable(entry)?)
        }
    }

    fn undecidable(&mut self, entry: Element<'_>) -> Result<Error, Error> {
        let error = entry
            .diagnostic(format!("cannot tell whether `{}` is a client type", entry.name()))
            .with_help("type ids depend on which types have a script in `scripts/client`, and that folder is missing")
            .with_help("name those types in the `client_types` option");
        // A dialect with <ServerOnly/> takes any flat list, which is no reason to suggest it.
        let catalog = self.open_catalog()?;
        for entry in listed_in(catalog.root()) {
            if let Ok(Some(document)) =
                self.open(&format!("scripts/entity_defs/{}.def", entry.name()))
                && document.root().child("ServerOnly").is_some()
            {
                return Ok(error.by_dialect());
            }
        }
        Ok(error)
    }

    /// By the type's own `Distribution`, or without one by its having a script in `folder`.
    fn runs_on(
        &mut self,
        root: Element<'_>,
        tag: &str,
        folder: &str,
        name: &str,
    ) -> Result<bool, Error> {
        match root.child("Distribution") {
            Some(distribution) => Ok(self.flag(distribution, tag, false)),
            None => self.has_script(folder, name),
        }
    }

    fn has_script(&mut self, folder: &str, name: &str) -> Result<bool, Error> {
        for extension in ["py", "pyc", "pyo", "pyd"] {
            let path = format!("scripts/{folder}/{name}.{extension}");
            // Unlike an empty definition, an empty script hides those in later roots.
            let Some(script) = self.resources.find_all(&path)?.into_iter().next() else { continue };
            if folder == "client" {
                self.resources.depend_on(&script);
            }
            if script.size > 0 {
                if !script.is_exact {
                    self.warn_of_letter_case(&path, &script.name);
                }
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The `faulty` types may lack members, so they are not compared with others.
    fn assign_type_ids(
        &mut self,
        types: &mut [Listed<'_>],
        faulty: &HashSet<&str>,
    ) -> Result<(), Error> {
        let mut indices = HashMap::new();
        for (index, listed) in types.iter_mut().enumerate() {
            listed.entity.index = index;
            listed.entity.shown_as = listed.is_client_type().then_some(index);
            indices.insert(listed.entry.name(), index);
        }
        for index in 0..types.len() {
            let listed = &types[index];
            let Some(name) = listed.shown_as.as_deref() else { continue };
            if faulty.contains(name) || faulty.contains(listed.entry.name()) {
                continue;
            }
            let target = indices.get(name).map(|&target| &types[target].entity);
            let Some(shown_as) = self.errors.recover(client_type_index(listed, name, target))?
            else {
                continue;
            };
            let entity = &mut types[index].entity;
            entity.shown_as = Some(shown_as);
            entity.type_id = Some(shown_as as u16 + self.dialect.first_type_id());
        }
        Ok(())
    }
}

fn is_flat(catalog: Element<'_>) -> bool {
    catalog.child("ClientServerEntities").is_none()
}

/// The types that a list names. Editors and unpacking tools add namespace declarations to a root.
fn listed_in(list: Element<'_>) -> impl Iterator<Item = Element<'_>> + Clone {
    list.children().filter(|entry| !entry.is_namespace_declaration())
}

/// Each type, and whether its group puts it on the client.
fn entries(catalog: Element<'_>) -> Vec<(Element<'_>, Option<bool>)> {
    if is_flat(catalog) {
        return listed_in(catalog).map(|entry| (entry, None)).collect();
    }
    let mut entries = Vec::new();
    for (tag, on_client) in [("ClientServerEntities", true), ("ServerOnlyEntities", false)] {
        let Some(group) = catalog.child(tag) else { continue };
        for entry in listed_in(group) {
            entries.push((entry, Some(on_client)));
        }
    }
    entries
}

/// The index of the client type `name`, which clients see `listed` as. `target` is the type of that name.
fn client_type_index(
    listed: &Listed<'_>,
    name: &str,
    target: Option<&Entity>,
) -> Result<usize, Error> {
    let Listed { entry, entity, .. } = listed;
    let Some(target @ &Entity { shown_as: Some(index), .. }) = target else {
        let message =
            format!("the ClientName of `{}` is `{name}`, which is not a client type", entity.name);
        return Err(entry.diagnostic(message));
    };
    if entity.client_slots.len() != target.client_slots.len()
        || entity.client_methods.len() != target.client_methods.len()
    {
        return Err(entry
            .diagnostic(format!("`{}` does not match its ClientName `{name}`", entity.name))
            .with_help(format!(
                "it has {} client properties and {} client methods, and `{name}` has {} and {}",
                entity.client_slots.len(),
                entity.client_methods.len(),
                target.client_slots.len(),
                target.client_methods.len()
            )));
    }
    Ok(index)
}
