//! The tags of a `.def` file that are about the entity as a whole.

use super::Reader;
use super::members::choose;
use crate::xml::Element;
use crate::{Compression, Dialect, Entity, Error, LodLevel, Reach, Volatile, limits};

/// The most levels that a stock CellApp survives. It has room for four, and the implicit outermost
/// level takes one.
const CELL_APP_LOD_LEVELS: usize = 3;

/// The detail levels of one entity, nearest first, each with its place in the order of declaration.
#[derive(Default)]
pub(super) struct Levels(Vec<(usize, LodLevel)>);

impl Levels {
    /// The place in the order of declaration of the level that a `DetailLevel` names.
    pub(super) fn find(&self, tag: Element<'_>) -> Result<usize, Error> {
        let found = self.0.iter().find(|(_, level)| level.label == tag.text());
        found.map(|&(declared, _)| declared).ok_or_else(|| {
            tag.value_diagnostic(format!("no level of <LoDLevels> has the label {}", tag.quoted()))
        })
    }

    /// Gives the entity its levels, and its properties their final ones. Returns the first property
    /// that does not get the level that it names.
    ///
    /// The engine maps from declared to sorted places with the inverse of the right permutation. It is
    /// followed here, since the result says when a server sends the property.
    pub(super) fn apply(self, entity: &mut Entity) -> Option<usize> {
        let mut misplaced = None;
        for property in entity.properties.iter_mut().filter(|it| it.flags.is_other_client()) {
            let Some(declared) = property.detail_level else {
                property.detail_level = Some(self.0.len());
                continue;
            };
            let level = self.0[declared].0;
            if self.0[level].0 != declared && misplaced.is_none() {
                misplaced = Some(property.index);
            }
            property.detail_level = Some(level);
        }
        entity.lod_levels = self.0.into_iter().map(|(_, level)| level).collect();
        misplaced
    }
}

impl Reader<'_> {
    pub(super) fn lod_levels(
        &mut self,
        root: Element<'_>,
        levels: &mut Levels,
    ) -> Result<(), Error> {
        let Levels(levels) = levels;
        for node in root.child("LoDLevels").into_iter().flat_map(Element::children) {
            let level = LodLevel {
                label: node.child("label").map(Element::text).unwrap_or_default().into_owned(),
                distance: self.float(Some(node), 0.0) as f32,
                hysteresis: self.float(node.child("hyst"), 10.0) as f32,
            };
            match levels.iter().position(|(_, known)| known.label == level.label) {
                Some(known) => levels[known].1 = level,
                None if levels.len() < limits::LOD_LEVELS => levels.push((levels.len(), level)),
                None => {
                    let limit = limits::LOD_LEVELS;
                    return Err(
                        node.diagnostic(format!("a type can have at most {limit} detail levels"))
                    );
                }
            }
        }
        levels.sort_by(|(_, a), (_, b)| a.distance.total_cmp(&b.distance));
        Ok(())
    }

    /// Only for a type that clients see: no other enters an area of interest.
    pub(super) fn warn_of_too_many_levels(&mut self, root: Element<'_>, entity: &Entity) {
        let count = entity.lod_levels.len();
        if count > CELL_APP_LOD_LEVELS && self.dialect == Dialect::Stock {
            let message = format!(
                "`{}` has {count} detail levels, so a stock CellApp aborts when one enters an area \
                 of interest",
                entity.name
            );
            let help = format!(
                "declare at most {CELL_APP_LOD_LEVELS}, counting those of parents and interfaces"
            );
            self.warn(root.child("LoDLevels").unwrap_or(root).diagnostic(message).with_help(help));
        }
    }

    /// How the entity's movement is sent. An absent tag leaves what a parent or interface set.
    pub(super) fn movement(&mut self, root: Element<'_>, entity: &mut Entity) -> Result<(), Error> {
        if let Some(node) = root.child("Volatile") {
            let [position, yaw, pitch, roll] =
                ["position", "yaw", "pitch", "roll"].map(|name| self.reach(node.child(name)));
            if !(yaw >= pitch && pitch >= roll) {
                let message =
                    "pitch cannot be volatile further than yaw, nor roll further than pitch";
                return Err(node.diagnostic(message));
            }
            entity.volatile = Volatile { position, yaw, pitch, roll };
        }
        entity.appeal_radius =
            self.float(root.child("AppealRadius"), entity.appeal_radius.into()) as f32;
        entity.detailed_position =
            self.flag(root, "ShouldSendDetailedVolatilePosition", entity.detailed_position);
        for spelling in ["IsManualAOI", "IsManualAoI"] {
            entity.manual_aoi = self.flag(root, spelling, entity.manual_aoi);
        }
        Ok(())
    }

    fn reach(&mut self, node: Option<Element<'_>>) -> Reach {
        if node.is_none() {
            return Reach::Never;
        }
        match self.float(node, -1.0) as f32 {
            -1.0 => Reach::Always,
            // The engine keeps only the square.
            distance => Reach::Within(distance.abs()),
        }
    }

    pub(super) fn compression(
        &mut self,
        root: Element<'_>,
        entity: &mut Entity,
    ) -> Result<(), Error> {
        let Some(node) = root.child("NetworkCompression") else { return Ok(()) };
        let settings = [
            ("internal", &mut entity.internal_compression),
            ("external", &mut entity.external_compression),
        ];
        for (name, setting) in settings {
            let Some(tag) = node.child(name) else { continue };
            let is_zip = choose(tag, &[("NONE", false), ("ZIP", true)])?;
            *setting = Some(match self.integer(tag, "level", 1) {
                _ if !is_zip => Compression::None,
                level @ 1..=9 => Compression::Zip(level as u8),
                _ => return Err(tag.value_diagnostic("the level of ZIP must be from 1 to 9")),
            });
        }
        Ok(())
    }
}
