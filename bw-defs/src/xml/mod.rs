//! The engine's view of a file, text or packed: a tree of names, each with one value.

mod node;
mod normalise;
pub(crate) mod numbers;
mod packed;
mod text;

use std::borrow::Cow;
use std::sync::Arc;

use self::node::{Node, name_too_long};
use crate::diagnostic::printable;
use crate::source::Source;
use crate::{Diagnostic, Error, Origin, Warning, limits};

pub(crate) struct Document {
    pub(crate) source: Arc<Source>,
    root: Node,
}

impl Document {
    pub(crate) fn parse(source: Source, warnings: &mut Vec<Warning>) -> Result<Self, Error> {
        let source = Arc::new(source);
        if source.had_byte_order_mark {
            let message = "a stock server reads a file that begins with a byte-order mark as empty, \
                           so its ids and digest will differ from these";
            warnings.push(
                Warning::at(&source, 0, message)
                    .with_help("save the file as UTF-8 without the mark"),
            );
        }
        let root = match source.packed() {
            Some(body) => packed::parse(body)
                .map_err(|cause| Error::in_file(&source, format!("corrupt packed XML: {cause}")))?,
            None => text::parse(&source, warnings)?,
        };
        Ok(Self { source, root })
    }

    pub(crate) fn root(&self) -> Element<'_> {
        Element { source: &self.source, node: &self.root }
    }
}

/// Tells one element from all others for as long as its document lives.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ElementId(*const Node);

/// A node together with its file.
#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    source: &'a Arc<Source>,
    node: &'a Node,
}

impl<'a> Element<'a> {
    pub(crate) fn id(self) -> ElementId {
        ElementId(self.node)
    }

    pub(crate) fn name(self) -> &'a str {
        &self.node.name
    }

    pub(crate) fn is_namespace_declaration(self) -> bool {
        self.name() == "xmlns" || self.name().starts_with("xmlns:")
    }

    /// The name, for the model. The digest hashes names as bytes, so none may have been replaced.
    pub(crate) fn checked_name(self) -> Result<String, Error> {
        check_name(self.name()).map_err(|cause| self.diagnostic(cause))
    }

    /// The value, as a name for the model.
    pub(crate) fn value_as_name(self) -> Result<String, Error> {
        check_name(&self.text()).map_err(|cause| self.value_diagnostic(cause))
    }

    pub(crate) fn bytes(self) -> &'a [u8] {
        &self.node.value
    }

    pub(crate) fn text(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.bytes())
    }

    /// The value, cut to a length that suits a message.
    pub(crate) fn quoted(self) -> String {
        let text = self.text();
        match text.char_indices().nth(60) {
            Some((end, _)) => format!("`{}...`", &text[..end]),
            None => format!("`{text}`"),
        }
    }

    pub(crate) fn children(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        self.node.children.iter().map(move |node| Self { node, ..self })
    }

    /// The first child of this name; the engine never looks at a second.
    pub(crate) fn child(self, name: &str) -> Option<Self> {
        self.children().find(|child| child.name() == name)
    }

    /// The first child of this name, unless its value is empty.
    pub(crate) fn filled_child(self, name: &str) -> Option<Self> {
        self.child(name).filter(|child| !child.bytes().is_empty())
    }

    pub(crate) fn required_child(self, name: &str) -> Result<Self, Error> {
        self.child(name)
            .ok_or_else(|| self.diagnostic(format!("`{}` has no <{name}>", self.name())))
    }

    pub(crate) fn origin(self) -> Origin {
        self.source.origin(self.node.offset)
    }

    pub(crate) fn comment(self) -> Option<Arc<str>> {
        self.node.comment.clone()
    }

    /// A message that points at the tag.
    pub(crate) fn diagnostic(self, message: impl AsRef<str>) -> Diagnostic {
        Diagnostic::at(self.source, self.node.offset, message)
    }

    /// A message that points at the value.
    pub(crate) fn value_diagnostic(self, message: impl AsRef<str>) -> Diagnostic {
        Diagnostic::at(self.source, self.node.value_offset.unwrap_or(self.node.offset), message)
    }
}

fn check_name(name: &str) -> Result<String, String> {
    if name.is_empty() {
        Err("a name is missing here".into())
    } else if name.len() > limits::NAME_BYTES {
        Err(name_too_long())
    } else if name.contains(char::REPLACEMENT_CHARACTER) || printable(name) != name {
        Err(format!("the name `{name}` is not printable UTF-8"))
    } else {
        Ok(name.to_owned())
    }
}
