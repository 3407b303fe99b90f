//! Which members each parent and interface gives an entity.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::xml::{Element, ElementId};
use crate::{Members, MethodKind, Part, PartKind};

/// A place in one of an entity's four lists.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Member {
    Property(usize),
    Method(MethodKind, usize),
}

/// Every declaration in the order met. Those of one part are a range of it.
#[derive(Default)]
pub(super) struct Declarations {
    all: Vec<(Member, ElementId)>,
    parts: Vec<(Part, Range<usize>)>,
    seen: HashSet<ElementId>,
}

impl Declarations {
    pub(super) fn declare(&mut self, member: Member, node: Element<'_>) {
        self.all.push((member, node.id()));
    }

    pub(super) fn position(&self) -> usize {
        self.all.len()
    }

    /// Notes that all declarations since `start` came through the file of `root`.
    pub(super) fn close_part(
        &mut self,
        name: String,
        kind: PartKind,
        root: Element<'_>,
        start: usize,
    ) {
        if self.seen.insert(root.id()) {
            let part = Part {
                name,
                kind,
                members: Members::default(),
                overridden: Members::default(),
                origin: root.origin(),
                comment: root.comment(),
            };
            self.parts.push((part, start..self.all.len()));
        }
    }

    pub(super) fn into_parts(self) -> Vec<Part> {
        let in_entity = in_force(&self.all);
        let mut parts = Vec::new();
        for (mut part, range) in self.parts {
            let declarations = &self.all[range];
            let mut in_part = in_force(declarations);
            for &(member, _) in declarations {
                let Some(declaration) = in_part.remove(&member) else { continue };
                part.members.add(member);
                if in_entity.get(&member) != Some(&declaration) {
                    part.overridden.add(member);
                }
            }
            parts.push(part);
        }
        parts
    }
}

/// The last declaration of a property counts, and the first of a method.
fn in_force(declarations: &[(Member, ElementId)]) -> HashMap<Member, ElementId> {
    let mut in_force = HashMap::new();
    for &(member, declaration) in declarations {
        let kept = in_force.entry(member).or_insert(declaration);
        if let Member::Property(_) = member {
            *kept = declaration;
        }
    }
    in_force
}

impl Members {
    pub(super) fn add(&mut self, member: Member) {
        match member {
            Member::Property(index) => self.properties.push(index),
            Member::Method(MethodKind::Client, index) => self.client_methods.push(index),
            Member::Method(MethodKind::Base, index) => self.base_methods.push(index),
            Member::Method(MethodKind::Cell, index) => self.cell_methods.push(index),
        }
    }
}
