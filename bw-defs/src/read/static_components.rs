//! The static components of Tanks, which name the entity types that they attach to.
//!
//! Dynamic components come and go during a match, by a protocol of their own, and have no member ids.

use std::rc::Rc;

use super::Reader;
use crate::Error;
use crate::xml::{Document, Element};

#[derive(Clone)]
pub(super) struct StaticComponent {
    pub(super) name: String,
    pub(super) document: Rc<Document>,
}

impl StaticComponent {
    pub(super) fn attaches_to(&self, entity: &str) -> bool {
        self.document.root().child("ofEntity").is_some_and(|list| list.child(entity).is_some())
    }
}

impl Reader<'_> {
    /// Reads the game's own, and then those of each extension in the order of their folders' names.
    pub(super) fn read_static_components(&mut self) -> Result<(), Error> {
        if let Some(list) = self.open("scripts/components.xml")? {
            self.add_static_components("scripts", list.root())?;
        }
        for folder in self.resources.top_names()? {
            let Some(extension) = self.open(&format!("{folder}/extension.xml"))? else { continue };
            if self.flag(extension.root(), "IsEnabled", true)
                && let Some(list) = extension.root().child("Components")
            {
                self.add_static_components(&format!("{folder}/scripts"), list)?;
            }
        }
        Ok(())
    }

    fn add_static_components(&mut self, scripts: &str, list: Element<'_>) -> Result<(), Error> {
        for entry in list.child("StaticComponents").into_iter().flat_map(Element::children) {
            let name = entry.checked_name()?;
            // A client is shipped without the files of components that only servers have.
            if let Some(document) = self.open(&format!("{scripts}/component_defs/{name}.def"))? {
                self.static_components.push(StaticComponent { name, document });
            }
        }
        Ok(())
    }
}
