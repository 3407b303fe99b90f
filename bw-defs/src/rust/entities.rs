//! The names of entity types and their members.

use super::case::{MODULES, PRELUDE, Scope, camel, snake};
use super::lifecycle::LIFECYCLE_METHODS;
use crate::{Definitions, Entity, Method, MethodKind, Property, sort};

const GENERATED_TYPES: &str = "BaseMailbox Call CellMailbox Changed Clients Entities EntityCall \
    EntityChange EntityFactory EntityProperties Mut";
const FACTORY_METHODS: &str = "build default dispatch new on_enter on_event on_leave";
/// Parameters and locals that stand beside a method's arguments.
const BESIDE_ARGUMENTS: &str = "call cx game reader stub world";

/// The names of one entity type.
#[derive(Debug)]
pub struct EntityNames<'d> {
    /// The type.
    pub def: &'d Entity,
    /// Its module, and its method of the factory.
    pub module: String,
    /// The struct of its properties.
    pub name: String,
    /// Its stub trait.
    pub stub: String,
    /// The trait that a server implements for its exposed methods.
    pub handler: String,
    /// Every property, each at its [`Property::index`].
    pub properties: Vec<PropertyNames<'d>>,
    /// By kind, in the order of [`MethodKind::ALL`].
    methods: [Vec<MethodNames<'d>>; 3],
}

impl<'d> EntityNames<'d> {
    /// The properties that reach a client, as they are declared.
    pub fn client_properties(&self) -> impl Iterator<Item = &PropertyNames<'d>> + Clone {
        self.properties.iter().filter(|property| property.def.flags.is_client())
    }

    /// The exposed methods of one kind, as they are declared.
    pub fn methods(&self, kind: MethodKind) -> &[MethodNames<'d>] {
        &self.methods[position(kind)]
    }
}

/// The names of one property.
#[derive(Clone, Debug)]
pub struct PropertyNames<'d> {
    /// The property.
    pub def: &'d Property,
    /// Its name in the definitions, after its component's and a dot if it has one.
    pub full_name: String,
    /// Its field.
    pub field: String,
    /// Its method of the stub.
    pub hook: String,
    /// Its variant of `Changed`.
    pub variant: String,
}

/// The names of one exposed method.
#[derive(Clone, Debug)]
pub struct MethodNames<'d> {
    /// The method.
    pub def: &'d Method,
    /// Its exposed index.
    pub index: usize,
    /// Its method of the stub or of a mailbox.
    pub function: String,
    /// Its variant of `Call`.
    pub variant: String,
    /// Its parameters.
    pub args: Vec<String>,
}

pub(super) fn position(kind: MethodKind) -> usize {
    MethodKind::ALL.iter().position(|&other| other == kind).unwrap_or_default()
}

/// Modules and types share one scope, since a name that starts with a digit has no case.
fn top_scope() -> Scope {
    Scope::reserving(&[MODULES, FACTORY_METHODS, PRELUDE, GENERATED_TYPES])
}

/// The module, struct and stub of an entity type, if no other type takes those names first.
///
/// It needs no definitions, so it serves where they do not load.
///
/// ```
/// assert_eq!(bw_defs::rust::likely_names("NPC"), ["npc", "Npc", "NpcStub"]);
/// ```
pub fn likely_names(entity: &str) -> [String; 3] {
    let mut scope = top_scope();
    [snake(entity), camel(entity), camel(entity) + "Stub"].map(|name| scope.claim(name))
}

pub(super) fn name(definitions: &Definitions) -> Vec<EntityNames<'_>> {
    let mut types = top_scope();
    let mut entities = Vec::new();
    for def in definitions.server_types() {
        entities.push(name_one(def, &mut types));
    }
    // After all the structs, so that a type called `DoorStub` keeps its name.
    for entity in &mut entities {
        entity.stub = types.claim(format!("{}Stub", camel(&entity.def.name)));
        entity.handler = types.claim(format!("{}Handler", camel(&entity.def.name)));
    }
    entities
}

fn name_one<'d>(def: &'d Entity, types: &mut Scope) -> EntityNames<'d> {
    let mut hooks = Scope::reserving(&LIFECYCLE_METHODS.map(|method| method.name));
    let methods = MethodKind::ALL.map(|kind| match kind {
        MethodKind::Client => name_methods(def.methods(kind), &mut hooks),
        _ => name_methods(def.methods(kind), &mut Scope::default()),
    });

    let mut fields = Scope::default();
    let mut variants = Scope::default();
    let mut order: Vec<_> = def.properties.iter().collect();
    sort::by_rank(&mut order, |property| if property.flags.is_client() { 0 } else { 1 });
    let mut properties = Vec::new();
    for def in order {
        let full_name = def.full_name();
        properties.push(PropertyNames {
            def,
            field: fields.claim(snake(&full_name)),
            hook: hooks.claim(snake(&format!("set_{full_name}"))),
            variant: variants.claim(camel(&full_name)),
            full_name,
        });
    }
    sort::by_rank(&mut properties, |property| property.def.index);

    EntityNames {
        def,
        module: types.claim(snake(&def.name)),
        name: types.claim(camel(&def.name)),
        stub: String::new(),
        handler: String::new(),
        properties,
        methods,
    }
}

fn name_methods<'d>(methods: &'d [Method], functions: &mut Scope) -> Vec<MethodNames<'d>> {
    let mut variants = Scope::default();
    let beside = Scope::reserving(&[BESIDE_ARGUMENTS]);
    let mut named = Vec::new();
    for def in methods {
        let Some(index) = def.exposed_index else { continue };
        let mut scope = beside.clone();
        let mut args = Vec::new();
        for (at, arg) in def.args.iter().enumerate() {
            args.push(scope.claim(match arg.name.as_deref() {
                None | Some("Arg") => format!("arg{at}"),
                Some(name) => snake(name),
            }));
        }
        let function = functions.claim(snake(&def.name));
        let variant = variants.claim(camel(&def.name));
        named.push(MethodNames { def, index, function, variant, args });
    }
    named
}
