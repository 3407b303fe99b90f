//! The names of parents and interfaces, and what all their implementers have in common.

use std::collections::HashMap;

use super::case::{MODULES, PRELUDE, Scope, camel, snake};
use super::entities::position;
use super::{EntityNames, MethodNames, Names, PropertyNames, Speller};
use crate::{MethodKind, Part, sort};

/// The names of a parent or an interface.
///
/// A member that some implementer redeclares with another type, or hides, is left out.
#[derive(Debug)]
pub struct InterfaceNames<'d> {
    /// As it is in its first implementer.
    pub def: &'d Part,
    /// Its module.
    pub module: String,
    /// Its trait.
    pub name: String,
    /// The client types that have it. The first one's names are the trait's.
    pub implementers: Vec<Implementer<'d>>,
}

/// An interface's members in one entity type. They are in the same order in each.
#[derive(Debug)]
pub struct Implementer<'d> {
    /// Its position in [`Names::entities`].
    pub entity: usize,
    /// The client properties.
    pub properties: Vec<PropertyNames<'d>>,
    methods: [Vec<MethodNames<'d>>; 3],
}

impl<'d> Implementer<'d> {
    /// The exposed methods of one kind.
    pub fn methods(&self, kind: MethodKind) -> &[MethodNames<'d>] {
        &self.methods[position(kind)]
    }
}

pub(super) fn name<'d>(names: &Names<'d>) -> Vec<InterfaceNames<'d>> {
    let mut scope = Scope::reserving(&[MODULES, PRELUDE, "BaseMailbox Call CellMailbox"]);
    let mut interfaces = Vec::new();
    let mut by_file = HashMap::new();
    for (at, entity) in names.client_types().enumerate() {
        for def in &entity.def.parts {
            let known = *by_file.entry(&def.origin.file).or_insert(interfaces.len());
            if known == interfaces.len() {
                let module = scope.claim(snake(&def.name));
                let name = scope.claim(camel(&def.name));
                interfaces.push(InterfaceNames { def, module, name, implementers: Vec::new() });
            }
            interfaces[known].implementers.push(Implementer {
                entity: at,
                properties: client_properties(def, entity),
                methods: MethodKind::ALL.map(|kind| exposed_methods(def, entity, kind)),
            });
        }
    }

    let speller = Speller { names, runtime: "", types: "" };
    for InterfaceNames { implementers, .. } in &mut interfaces {
        let lists = implementers.iter_mut().map(|it| &mut it.properties);
        keep_common(lists.collect(), |property| {
            vec![property.full_name.clone(), speller.owned(&property.def.ty)]
        });
        for kind in MethodKind::ALL {
            let lists = implementers.iter_mut().map(|it| &mut it.methods[position(kind)]);
            keep_common(lists.collect(), |method| {
                let mut signature = vec![method.def.name.clone()];
                for arg in &method.def.args {
                    signature.push(speller.owned(&arg.ty));
                }
                signature
            });
        }
    }
    interfaces
}

fn client_properties<'d>(part: &Part, entity: &EntityNames<'d>) -> Vec<PropertyNames<'d>> {
    let mut properties = Vec::new();
    for &index in &part.members.properties {
        let property = &entity.properties[index];
        if property.def.flags.is_client() {
            properties.push(property.clone());
        }
    }
    properties
}

fn exposed_methods<'d>(
    part: &Part,
    entity: &EntityNames<'d>,
    kind: MethodKind,
) -> Vec<MethodNames<'d>> {
    let exposed = entity.methods(kind);
    let mut methods = Vec::new();
    for index in part.members.methods(kind) {
        if let Ok(at) = exposed.binary_search_by_key(index, |method| method.def.index) {
            methods.push(exposed[at].clone());
        }
    }
    methods
}

/// Where a signature is first met in a list, and how many lists have it.
struct Occurrences {
    first_position: usize,
    count: usize,
}

/// Keeps the members whose signature is in every list, in the order of the first.
fn keep_common<M>(lists: Vec<&mut Vec<M>>, signature: impl Fn(&M) -> Vec<String>) {
    let mut seen = HashMap::new();
    for list in &lists {
        for (first_position, member) in list.iter().enumerate() {
            let first = Occurrences { first_position, count: 0 };
            seen.entry(signature(member)).or_insert(first).count += 1;
        }
    }
    let list_count = lists.len();
    for list in lists {
        list.retain(|member| seen[&signature(member)].count == list_count);
        sort::by_rank(list, |member| seen[&signature(member)].first_position);
    }
}
