//! Merges a `.def` file with its parents, interfaces and components, in the engine's order.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::Reader;
use super::parts::{Declarations, Member};
use super::settings::Levels;
use crate::xml::{Document, Element, ElementId};
use crate::{Arg, Entity, Error, Members, Method, MethodKind, PartKind, Volatile, ids, limits};

/// What a member and the use of a file add to the expanded size of the set, beyond their text. A few
/// bytes declare either, but each takes time and memory.
const MEMBER_BYTES: usize = 256;
const INCLUDE_BYTES: usize = 512;

/// The children of a root that decide an entity's members.
const SECTIONS: [&str; 7] = [
    "Parent",
    "Implements",
    "Properties",
    "ClientMethods",
    "BaseMethods",
    "CellMethods",
    "Components",
];

/// An entity that has its members, but no place among the others yet.
pub(super) struct Assembled {
    pub(super) entity: Entity,
    pub(super) document: Rc<Document>,
    /// Its `ClientName`, which may be inherited.
    pub(super) client_name: Option<String>,
}

impl Reader<'_> {
    /// `entry` is the type's element in `entities.xml` or `services.xml`.
    pub(super) fn assemble(
        &mut self,
        entry: Element<'_>,
        is_service: bool,
    ) -> Result<Assembled, Error> {
        let name = entry.checked_name()?;
        let folder = if is_service { "scripts/service_defs" } else { "scripts/entity_defs" };
        let document = self.open_required(&format!("{folder}/{name}.def"), entry)?;
        let root = document.root();
        let mut assembly = Assembly {
            reader: self,
            folder,
            entity: blank_entity(name.clone(), root, is_service),
            client_name: None,
            levels: Levels::default(),
            declarations: Declarations::default(),
            chain: vec![(root.id(), name)],
            includes: 0,
            properties: HashMap::new(),
            methods: HashMap::new(),
            components: HashSet::new(),
            lacks_levels: false,
            has_repeated_file: false,
            is_attaching: false,
        };
        assembly.definition(root)?;
        assembly.static_components()?;

        let Assembly { mut entity, client_name, levels, declarations, .. } = assembly;
        entity.parts = declarations.into_parts();
        if let Some(index) = levels.apply(&mut entity) {
            let message = format!(
                "a stock server sends `{}.{}` with another detail level than the one that it names",
                entity.name, entity.properties[index].name
            );
            let place = root.child("LoDLevels").unwrap_or(root);
            self.warn(place.diagnostic(message).with_help("declare the levels nearest first"));
        }
        for kind in MethodKind::ALL {
            let limit = kind.message_range().capacity();
            if entity.exposed_methods(kind).len() > limit {
                let name = &entity.name;
                let kind = kind.name();
                let message =
                    format!("`{name}` has more exposed {kind} methods than the limit of {limit}");
                self.errors.report(root.diagnostic(message))?;
            }
        }
        Ok(Assembled { entity, document, client_name })
    }
}

struct Assembly<'r, 'a> {
    reader: &'r mut Reader<'a>,
    folder: &'static str,
    entity: Entity,
    client_name: Option<String>,
    levels: Levels,
    declarations: Declarations,
    /// The roots and names of the files being read, outermost first.
    chain: Vec<(ElementId, String)>,
    includes: usize,
    /// Indices by component and name.
    properties: HashMap<(Option<String>, String), usize>,
    /// Indices by list and name.
    methods: HashMap<(MethodKind, String), usize>,
    components: HashSet<String>,
    /// Whether an error may have left out detail levels, which properties can then name.
    lacks_levels: bool,
    /// Whether a file that is included twice is reported. Each of its methods would show it anew.
    has_repeated_file: bool,
    /// Whether the entity's own members are done, and those of static components are being read.
    is_attaching: bool,
}

impl Assembly<'_, '_> {
    /// The file of an entity or a parent.
    fn definition(&mut self, root: Element<'_>) -> Result<(), Error> {
        if let Some(parent) = root.filled_child("Parent") {
            let included = self.include(parent, PartKind::Parent);
            self.recover_levels(included)?;
        }
        if root.child("ClientName").is_some() {
            let name = root.filled_child("ClientName").map(Element::value_as_name).transpose();
            self.client_name = self.reader.errors.recover(name)?.flatten();
        }
        self.body(root)?;
        let compression = self.reader.compression(root, &mut self.entity);
        self.recover(compression)
    }

    /// Reports the error of a step, so that the next one can be read.
    fn recover(&mut self, step: Result<(), Error>) -> Result<(), Error> {
        match step {
            Ok(()) => Ok(()),
            Err(error) => self.reader.errors.report(error),
        }
    }

    /// Reports the error of a step that could have declared detail levels.
    fn recover_levels(&mut self, step: Result<(), Error>) -> Result<(), Error> {
        self.lacks_levels |= step.is_err();
        self.recover(step)
    }

    /// What entities, parents and interfaces have in common.
    fn body(&mut self, root: Element<'_>) -> Result<(), Error> {
        self.warn_of_ignored_sections(root);
        let entity = &mut self.entity;
        entity.explicit_database_id =
            self.reader.flag(root, "ExplicitDatabaseID", entity.explicit_database_id);
        if !entity.is_service {
            entity.persistent = self.reader.flag(root, "Persistent", entity.persistent);
            let levels = self.reader.lod_levels(root, &mut self.levels);
            self.recover_levels(levels)?;
        }
        for interface in root.child("Implements").into_iter().flat_map(Element::children) {
            let included = self.include(interface, PartKind::Interface);
            self.recover_levels(included)?;
        }
        self.members(root, None)?;
        if !self.entity.is_service {
            let movement = self.reader.movement(root, &mut self.entity);
            self.recover(movement)?;
        }
        for component in root.child("Components").into_iter().flat_map(Element::children) {
            let added = self.component(component);
            self.recover(added)?;
        }
        Ok(())
    }

    /// The engine drops these without a word, and with them members that their author counts on.
    fn warn_of_ignored_sections(&mut self, root: Element<'_>) {
        for section in SECTIONS {
            let used = root.child(section).map(Element::id);
            let alike = root.children().filter(|child| child.name().eq_ignore_ascii_case(section));
            for ignored in alike.filter(|child| Some(child.id()) != used) {
                let message = format!(
                    "the engine ignores this tag: it reads only the first <{section}>, in that \
                     letter case"
                );
                self.reader.warn(ignored.diagnostic(message));
            }
        }
    }

    fn open(&mut self, path: &str, by: Element<'_>) -> Result<Rc<Document>, Error> {
        self.includes += 1;
        if self.includes > limits::INCLUDES {
            return Err(by
                .value_diagnostic(format!(
                    "`{}` uses parents, interfaces and components more than the limit of {} times",
                    self.entity.name,
                    limits::INCLUDES
                ))
                .fatal());
        }
        self.reader.spend(INCLUDE_BYTES, by)?;
        self.reader.open_required(path, by)
    }

    fn include(&mut self, tag: Element<'_>, kind: PartKind) -> Result<(), Error> {
        let name = tag.value_as_name()?;
        let subfolder = if kind == PartKind::Interface { "interfaces/" } else { "" };
        let document = self.open(&format!("{}/{subfolder}{name}.def", self.folder), tag)?;
        let root = document.root();
        if let Some(first) = self.chain.iter().position(|(open, _)| *open == root.id()) {
            if self.reader.in_cycles.contains(&root.id()) {
                return Ok(());
            }
            self.reader.in_cycles.extend(self.chain[first..].iter().map(|&(open, _)| open));
            let names: Vec<_> = self.chain[first..].iter().map(|(_, name)| name.as_str()).collect();
            let message = format!("`{name}` includes itself: {} -> {name}", names.join(" -> "));
            return Err(tag.value_diagnostic(message));
        }
        if self.chain.len() >= limits::INCLUDE_DEPTH {
            let limit = limits::INCLUDE_DEPTH;
            let message =
                format!("parents and interfaces are nested deeper than the limit of {limit}");
            return Err(tag.value_diagnostic(message));
        }

        let start = self.declarations.position();
        self.chain.push((root.id(), name.clone()));
        match kind {
            PartKind::Parent => self.definition(root)?,
            PartKind::Interface => self.body(root)?,
        }
        self.chain.pop();
        self.declarations.close_part(name, kind, root, start);
        Ok(())
    }

    fn component(&mut self, node: Element<'_>) -> Result<(), Error> {
        let file = node.checked_name()?;
        let document = self.open(&format!("scripts/component_defs/{file}.def"), node)?;
        let instance = node.child("name").map_or(Ok(file), Element::value_as_name)?;
        if !self.components.insert(instance.clone()) {
            return Err(node
                .diagnostic(format!("two components are named `{instance}`"))
                .with_help("give each its own <name>"));
        }
        self.members(document.root(), Some(&instance))
    }

    fn static_components(&mut self) -> Result<(), Error> {
        self.is_attaching = true;
        let all = self.reader.static_components.iter();
        let attached = Vec::from_iter(all.filter(|it| it.attaches_to(&self.entity.name)).cloned());
        for component in attached {
            self.reader.spend(INCLUDE_BYTES, component.document.root())?;
            self.members(component.document.root(), Some(&component.name))?;
        }
        Ok(())
    }

    fn members(&mut self, root: Element<'_>, component: Option<&str>) -> Result<(), Error> {
        if self.entity.is_service {
            return self.method_list(root.child("Methods"), MethodKind::Base, component);
        }
        if let Some(block) = root.child("Properties") {
            for node in block.children() {
                let added = self.property(node, component);
                self.recover(added)?;
            }
            ids::number_properties(&mut self.entity, self.reader.dialect);
        }
        self.method_list(root.child("BaseMethods"), MethodKind::Base, component)?;
        self.method_list(root.child("CellMethods"), MethodKind::Cell, component)?;
        self.method_list(root.child("ClientMethods"), MethodKind::Client, component)
    }

    fn method_list(
        &mut self,
        list: Option<Element<'_>>,
        kind: MethodKind,
        component: Option<&str>,
    ) -> Result<(), Error> {
        let Some(list) = list else { return Ok(()) };
        for node in list.children() {
            let added = self.method(node, kind, component);
            self.recover(added)?;
        }
        Ok(())
    }

    fn property(&mut self, node: Element<'_>, component: Option<&str>) -> Result<(), Error> {
        let Some(mut property) = self.reader.property(node)? else { return Ok(()) };
        self.reader.spend(MEMBER_BYTES, node)?;
        let Entity { name, properties, client_slots, .. } = &mut self.entity;
        property.component = component.map(str::to_owned);
        let key = (property.component.clone(), property.name.clone());
        let index = *self.properties.entry(key).or_insert(properties.len());
        property.index = index;

        if property.flags.is_client() {
            let inherited = properties.get(index).and_then(|replaced| replaced.client_index);
            property.client_index = inherited.or(Some(client_slots.len()));
            if inherited.is_none() {
                client_slots.push(index);
            }
            let limit = limits::CLIENT_PROPERTIES;
            if inherited.is_none() && client_slots.len() == limit + 1 {
                let message =
                    format!("`{name}` has more client properties than the limit of {limit}");
                self.reader.errors.report(node.diagnostic(message))?;
            }
        }
        if property.flags.is_other_client()
            && !self.lacks_levels
            && let Some(tag) = node.child("DetailLevel")
            && !self
                .reader
                .dialect
                .rules()
                .built_in_detail_levels
                .iter()
                .any(|label| *label == tag.text())
        {
            property.detail_level = self.reader.errors.recover(self.levels.find(tag))?;
        }

        match properties.get_mut(index) {
            Some(replaced) => *replaced = property,
            None => properties.push(property),
        }
        if self.is_attaching {
            self.entity.attached.add(Member::Property(index));
        }
        self.declarations.declare(Member::Property(index), node);
        Ok(())
    }

    fn method(
        &mut self,
        node: Element<'_>,
        kind: MethodKind,
        component: Option<&str>,
    ) -> Result<(), Error> {
        let mut method = self.reader.method(node, kind)?;
        self.reader.spend(MEMBER_BYTES, node)?;
        if self.is_attaching {
            // It is called on its component, so it may share its name with a method of the entity.
            method.name = format!("{}.{}", component.unwrap_or_default(), method.name);
        }
        let methods = self.entity.methods_mut(kind);
        let index = *self.methods.entry((kind, method.name.clone())).or_insert(methods.len());
        self.declarations.declare(Member::Method(kind, index), node);
        let Some(first) = methods.get_mut(index) else {
            method.index = index;
            if let Some(component) = component {
                method.components.push(component.to_owned());
            }
            methods.push(method);
            if self.is_attaching {
                self.entity.attached.add(Member::Method(kind, index));
            }
            return Ok(());
        };

        if let Some(component) = component
            && let Some(previous) = first.components.last()
            && component != previous
            && same_signature(first, &method)
        {
            first.components.push(component.to_owned());
            return Ok(());
        }
        let is_repeated_file =
            first.origin == method.origin && component.is_none() && self.chain.len() > 1;
        let repeat = node
            .diagnostic(format!("the {} method `{}` is declared twice", kind.name(), method.name))
            .with_help(if is_repeated_file {
                format!("`{}` includes this file more than once", self.entity.name)
            } else {
                format!("the first declaration is at {}, and cannot be overridden", first.origin)
            });
        if self.reader.rules.drops_repeated_methods {
            self.reader.warn(repeat);
            return Ok(());
        }
        if is_repeated_file && self.has_repeated_file {
            return Ok(());
        }
        self.has_repeated_file |= is_repeated_file;
        Err(repeat.by_dialect())
    }
}

fn same_signature(a: &Method, b: &Method) -> bool {
    let spell = |args: &[Arg]| -> Vec<_> {
        args.iter().map(|arg| (arg.name.clone(), arg.ty.to_string(), arg.default.clone())).collect()
    };
    a.exposure == b.exposure
        && spell(&a.args) == spell(&b.args)
        && a.return_values.as_deref().map(spell) == b.return_values.as_deref().map(spell)
}

fn blank_entity(name: String, root: Element<'_>, is_service: bool) -> Entity {
    Entity {
        name,
        index: 0,
        shown_as: None,
        type_id: None,
        can_be_on_base: is_service,
        can_be_on_cell: false,
        is_service,
        persistent: !is_service,
        has_cell: false,
        is_saved: false,
        explicit_database_id: false,
        volatile: Volatile::default(),
        lod_levels: Vec::new(),
        appeal_radius: 0.0,
        detailed_position: false,
        manual_aoi: false,
        internal_compression: None,
        external_compression: None,
        properties: Vec::new(),
        client_slots: Vec::new(),
        client_methods: Vec::new(),
        base_methods: Vec::new(),
        cell_methods: Vec::new(),
        attached: Members::default(),
        parts: Vec::new(),
        origin: root.origin(),
        comment: root.comment(),
    }
}
