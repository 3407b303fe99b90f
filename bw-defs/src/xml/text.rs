//! Text files: normalise, parse with roxmltree, and keep what the engine keeps.

use std::sync::Arc;

use super::node::Node;
use super::normalise::{Normalised, decode, decode_name, normalise};
use crate::diagnostic::printable;
use crate::source::Source;
use crate::{Error, Warning};

type XmlNode<'a> = roxmltree::Node<'a, 'a>;

pub(super) fn parse(source: &Arc<Source>, warnings: &mut Vec<Warning>) -> Result<Node, Error> {
    if source.bytes.trim_ascii().is_empty() {
        return Ok(Node::default());
    }
    let normalised = normalise(source, warnings)?;
    let file = TextFile { source, normalised: &normalised };
    let document =
        roxmltree::Document::parse(&normalised.xml).map_err(|error| file.syntax_error(&error))?;
    let root = document.root_element();
    let opening = root.children().take_while(|child| !child.is_element());
    let comment = prose(opening.skip_while(|child| !child.is_comment()));
    Ok(Node { comment, ..file.node(root)? })
}

struct TextFile<'a> {
    source: &'a Arc<Source>,
    normalised: &'a Normalised,
}

impl TextFile<'_> {
    fn offset(&self, node: XmlNode<'_>) -> usize {
        self.normalised.source_offset(node.range().start)
    }

    fn node(&self, element: XmlNode<'_>) -> Result<Node, Error> {
        let mut node = Node {
            name: decode_name(element.tag_name().name()),
            offset: self.offset(element),
            comment: comment_before(element),
            ..Node::default()
        };
        for child in element.children() {
            if child.is_element() {
                node.children.push(self.node(child)?);
            } else if let Some(value) = value(child) {
                if node.value_offset.is_some() {
                    return Err(self.second_value(&node, child));
                }
                node.value = decode(value);
                node.value_offset = Some(self.offset(child));
            }
        }
        Ok(node)
    }

    fn second_value(&self, node: &Node, text: XmlNode<'_>) -> Error {
        let message = format!("<{}> has a second run of text", node.name);
        let first = node.value_offset.and_then(|offset| self.source.line(offset)).unwrap_or(1);
        Error::at(self.source, self.offset(text), message).with_help(format!(
            "an element has one value, which no comment or child may split; the first run is on \
             line {first}"
        ))
    }

    fn syntax_error(&self, error: &roxmltree::Error) -> Error {
        let position = error.pos();
        let lines = self.normalised.xml.split_inclusive('\n');
        let line_start: usize = lines.take(position.row as usize - 1).map(str::len).sum();
        let offset = self.normalised.source_offset(line_start + position.col as usize - 1);
        let roxmltree::Error::UnexpectedCloseTag(expected, found, _) = error else {
            return Error::at(self.source, offset, format!("malformed XML: {error}"));
        };
        let expected = decode_name(expected);
        let found = decode_name(found);
        if offset == self.source.bytes.len() {
            let last = self.source.bytes.trim_ascii_end().len();
            Error::at(self.source, last, format!("the file ends before </{expected}>"))
        } else if expected.is_empty() {
            Error::at(self.source, offset, format!("a bare `<` before </{found}> is read as a tag"))
                .with_help("write it as `&lt;`")
        } else {
            Error::at(self.source, offset, format!("</{found}> does not match <{expected}>"))
        }
    }
}

fn value<'a>(node: XmlNode<'a>) -> Option<&'a str> {
    node.text().map(str::trim).filter(|text| node.is_text() && !text.is_empty())
}

/// The line breaks in a gap between two tokens, or `None` if the node is something else.
fn line_breaks(node: XmlNode<'_>) -> Option<usize> {
    (node.is_text() && value(node).is_none()).then(|| node.text().map_or(0, str::len))
}

fn continues_comment(node: &XmlNode<'_>) -> bool {
    node.is_comment() || line_breaks(*node) == Some(1)
}

/// The comments that touch an element, less any that trails the line of the element before it.
fn comment_before(element: XmlNode<'_>) -> Option<Arc<str>> {
    let mut run: Vec<_> = element.prev_siblings().skip(1).take_while(continues_comment).collect();
    let follows_element = run.last()?.prev_sibling().is_some_and(|node| node.is_element());
    if follows_element && let Some(line_end) = run.iter().rposition(XmlNode::is_text) {
        run.truncate(line_end);
    }
    prose(run.into_iter().rev())
}

/// The text of the comments that `nodes` begins with, without rulers and disabled markup.
fn prose<'a>(nodes: impl Iterator<Item = XmlNode<'a>>) -> Option<Arc<str>> {
    let mut lines = Vec::new();
    for comment in nodes.take_while(continues_comment).filter(XmlNode::is_comment) {
        let bytes = decode(comment.text().unwrap_or_default());
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        let text = text.trim_matches(|c: char| c == '-' || c.is_whitespace());
        if !text.starts_with('<') {
            lines.extend(text.split(['\n', '\r']).map(|line| printable(line.trim())));
        }
    }
    Some(lines.join("\n").trim()).filter(|text| !text.is_empty()).map(Arc::from)
}
