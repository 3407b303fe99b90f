//! The names of parents and interfaces, and what all their implementers have in common.

use std::collections::HashMap;

use super::case::{Scope, camel, snake};
use super::entities::position;
use super::{MODULES, MethodNames, Names, PRELUDE, PropertyNames, Speller};
use crate::{MethodKind, Part};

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
            let known = *by_file.entry(&def.origin.file).or_insert_with(|| {
                let module = scope.claim(snake(&def.name));
                let name = scope.claim(camel(&def.name));
                interfaces.push(InterfaceNames { def, module, name, implementers: Vec::new() });
                interfaces.len() - 1
            });
            let properties = def.members.properties.iter().map(|&index| &entity.properties[index]);
            let properties = properties.filter(|it| it.def.flags.is_client()).cloned().collect();
            let methods = MethodKind::ALL.map(|kind| {
                let exposed = entity.methods(kind);
                let find = |index| exposed.binary_search_by_key(index, |it| it.def.index).ok();
                def.members
                    .methods(kind)
                    .iter()
                    .filter_map(find)
                    .map(|at| exposed[at].clone())
                    .collect()
            });
            interfaces[known].implementers.push(Implementer { entity: at, properties, methods });
        }
    }

    let speller = Speller { names, runtime: "", types: "" };
    for InterfaceNames { implementers, .. } in &mut interfaces {
        keep_common(implementers.iter_mut().map(|it| &mut it.properties), |property| {
            vec![property.full_name.clone(), speller.owned(&property.def.ty)]
        });
        for kind in MethodKind::ALL {
            keep_common(
                implementers.iter_mut().map(|it| &mut it.methods[position(kind)]),
                |method| {
                    let types = method.def.args.iter().map(|arg| speller.owned(&arg.ty));
                    types.chain([method.def.name.clone()]).collect()
                },
            );
        }
    }
    interfaces
}

/// Keeps the members whose signature is in every list, in the order of the first.
fn keep_common<'l, M: 'l>(
    lists: impl Iterator<Item = &'l mut Vec<M>>,
    signature: impl Fn(&M) -> Vec<String>,
) {
    let mut lists: Vec<_> = lists.collect();
    let mut seen = HashMap::<_, (usize, usize)>::new();
    for (at, member) in lists.iter().flat_map(|list| list.iter().enumerate()) {
        seen.entry(signature(member)).or_insert((at, 0)).1 += 1;
    }
    let everywhere = lists.len();
    for list in &mut lists {
        list.retain(|member| seen[&signature(member)].1 == everywhere);
        list.sort_by_cached_key(|member| seen[&signature(member)].0);
    }
}
