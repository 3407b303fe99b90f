//! `Extension.xml`.

use std::path::Path;
use std::sync::Arc;

use roxmltree::{Document, Node};

use super::declaration::{Declaration, Role};
use super::registry::{Constructor, Registry};
use super::variables::{Variable, Variables};
use crate::watcher::read_text;

pub(super) const FILE: &str = "Extension.xml";
/// The parser recurses, so this also bounds its stack.
const MAX_NODES: u32 = 1024;

/// One component, as a manifest lists it.
pub(super) struct Entry {
    pub(super) declaration: Declaration,
    pub(super) constructor: Constructor,
}

/// In the order in which they start.
pub(super) type Manifest = Vec<Arc<Entry>>;

/// Gives the constructor of a role's component from the script of this name.
type Scripts<'a> = &'a mut dyn FnMut(Role, &str) -> Result<Constructor, String>;

/// Reads the manifest of the extension with this name, and loads the scripts that it names.
#[cfg_attr(not(feature = "scripts"), expect(unused_variables))]
pub(super) fn read(name: &str, folder: &Path, registry: &Registry) -> Result<Manifest, String> {
    let path = folder.join(FILE);
    let named = |error| format!("{}: {error}", path.display());
    let text = read_text(&path).map_err(|error| named(error.to_string()))?;
    #[cfg(feature = "scripts")]
    let mut scripts = super::scripted::loader(name, folder);
    #[cfg(not(feature = "scripts"))]
    let mut scripts = |_, _: &str| Err("a script needs the `scripts` feature of bw-server".into());
    parse(&text, registry, &mut scripts).map_err(named)
}

fn parse(text: &str, registry: &Registry, scripts: Scripts<'_>) -> Result<Manifest, String> {
    let options = roxmltree::ParsingOptions { nodes_limit: MAX_NODES, ..Default::default() };
    let document =
        Document::parse_with_options(text, options).map_err(|error| error.to_string())?;
    let root = document.root_element();
    if !root.has_tag_name("Extension") {
        return Err(error_at(root, "the root must be <Extension>"));
    }
    let shared = variables(root, &Variables::default())?;
    let mut entries = Manifest::new();
    for node in root.children().filter(|it| it.is_element() && !it.has_tag_name("Variable")) {
        let tags = || Role::ALL.map(|role| format!("<{role:?}>")).join(", ");
        let role = Role::ALL.into_iter().find(|role| node.has_tag_name(&*format!("{role:?}")));
        let role =
            role.ok_or_else(|| error_at(node, format!("expected <Variable>, {}", tags())))?;
        let is_script = node.has_attribute("script");
        let source = if is_script { "script" } else { "component" };
        let [handle, component] = attributes(node, ["handle", source])?;
        if let Some(stray) =
            node.children().find(|it| it.is_element() && !it.has_tag_name("Variable"))
        {
            return Err(error_at(stray, "expected <Variable>"));
        }
        if entries.iter().any(|other| other.declaration.handle == handle) {
            return Err(error_at(node, format!("the handle {handle:?} is used twice")));
        }
        let unknown = || error_at(node, format!("the server has no {role:?} called {component:?}"));
        let constructor = if is_script {
            scripts(role, component).map_err(|error| error_at(node, error))?
        } else {
            registry.find(role, component).ok_or_else(unknown)?
        };
        let variables = variables(node, &shared)?;
        let declaration = Declaration { role, handle: handle.into(), variables };
        entries.push(Arc::new(Entry { declaration, constructor }));
    }
    entries.sort_by_key(|entry| entry.declaration.role);
    Ok(entries)
}

fn variables(parent: Node<'_, '_>, inherited: &Variables) -> Result<Variables, String> {
    let mut own = Variables::default();
    for node in parent.children().filter(|it| it.has_tag_name("Variable")) {
        let [name, ty] = attributes(node, ["name", "type"])?;
        if let Some(stray) = node.first_element_child() {
            return Err(error_at(stray, "a variable holds only text"));
        }
        let text: String =
            node.children().filter(Node::is_text).filter_map(|it| it.text()).collect();
        let value = Variable::parse(ty, text.trim()).map_err(|error| error_at(node, error))?;
        if own.0.insert(name.into(), value).is_some() {
            return Err(error_at(node, format!("the variable {name:?} is given twice")));
        }
    }
    Ok(Variables(inherited.0.clone().into_iter().chain(own.0).collect()))
}

/// Exactly these attributes, none of them empty.
fn attributes<'a>(node: Node<'a, '_>, names: [&str; 2]) -> Result<[&'a str; 2], String> {
    match names.map(|name| node.attribute(name).map(str::trim).filter(|it| !it.is_empty())) {
        [Some(first), Some(second)] if node.attributes().len() == 2 => Ok([first, second]),
        _ => Err(error_at(
            node,
            format!("expected the attributes {}, and no others", names.join(" and ")),
        )),
    }
}

fn error_at(node: Node<'_, '_>, what: impl AsRef<str>) -> String {
    let line = node.document().text_pos_at(node.range().start).row;
    format!("line {line}: <{}>: {}", node.tag_name().name(), what.as_ref())
}
