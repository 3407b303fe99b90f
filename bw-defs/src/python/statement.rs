//! Logical lines as a tree of statements, and the names that each one binds.

use std::iter::Peekable;
use std::mem;
use std::vec::IntoIter;

use super::tokens::{self, Line, Token, split};
use super::undecidable::Undecidable;
use crate::source::Source;

/// Python's own limit on indentation, which bounds the recursion here.
const MAX_DEPTH: usize = 100;

const BLOCK_KEYWORDS: [&str; 11] =
    ["class", "def", "if", "elif", "else", "for", "while", "try", "except", "finally", "with"];

pub(super) struct Statement {
    /// Where its line begins.
    pub(super) offset: usize,
    /// Never empty. Of a block, those before its colon.
    pub(super) tokens: Vec<Token>,
    /// What follows each `@` above it.
    pub(super) decorators: Vec<Vec<Token>>,
    pub(super) body: Vec<Statement>,
}

/// One item of an `import` or a `from ... import`.
pub(super) struct Import {
    /// Dotted, and with the leading dots of a relative import.
    pub(super) module: String,
    /// The name after `from module import`, which may be `*`.
    pub(super) member: Option<String>,
    /// The name that it gets in the importing module.
    pub(super) bound_as: String,
}

pub(super) fn parse(source: &Source) -> Result<Vec<Statement>, Undecidable> {
    let mut parser = Parser { source, lines: tokens::lines(source)?.into_iter().peekable() };
    parser.block(0, 0)
}

impl Statement {
    pub(super) fn keyword(&self) -> &str {
        &self.tokens[0]
    }

    /// The name of a `def` or a `class`.
    pub(super) fn defined_name(&self) -> Option<&str> {
        match self.keyword() {
            "def" | "class" => self.tokens.get(1).map(String::as_str),
            _ => None,
        }
    }

    /// The targets and the value of `a = b = value`.
    pub(super) fn assignment(&self) -> Option<(Vec<&[Token]>, &[Token])> {
        // The defaults of a lambda's parameters assign nothing.
        let before_lambda = split(&self.tokens, "lambda")[0];
        let mut targets = split(before_lambda, "=");
        let value_start = before_lambda.len() - targets.pop()?.len();
        (!targets.is_empty()).then(|| (targets, &self.tokens[value_start..]))
    }

    /// The value of `name = value`.
    pub(super) fn value_of(&self, name: &str) -> Option<&[Token]> {
        let (targets, value) = self.assignment()?;
        targets.iter().any(|target| *target == [name]).then_some(value)
    }

    /// The runs of tokens that it stores to or deletes, its body aside.
    pub(super) fn targets(&self) -> Vec<&[Token]> {
        let mut targets = self.assignment().map(|(targets, _)| targets).unwrap_or_default();
        match self.keyword() {
            "del" => targets.push(&self.tokens[1..]),
            "except" | "with" => {
                let clauses = split(&self.tokens, ",");
                targets.extend(clauses.iter().filter_map(|it| split(it, "as").get(1).copied()));
                if self.keyword() == "except" {
                    targets.extend(&clauses[1..]);
                }
            }
            _ => {}
        }
        // In Python 2 the variable of a list comprehension outlives it, like that of a loop.
        for after_for in self.tokens.split(|token| token == "for").skip(1) {
            let end = after_for.iter().position(|token| token == "in").unwrap_or(after_for.len());
            targets.push(&after_for[..end]);
        }
        targets
    }

    pub(super) fn imports(&self) -> Vec<Import> {
        let (from, items) = match (self.keyword(), &split(&self.tokens, "import")[..]) {
            ("import", [_, items]) => (None, *items),
            ("from", [from, items]) => (Some(from[1..].concat()), *items),
            _ => return Vec::new(),
        };
        let items = tokens::call(items).map_or(items, |(_, in_brackets)| in_brackets);
        let mut imports = Vec::new();
        for item in split(items, ",") {
            let parts = split(item, "as");
            let Some(first_name) = parts[0].first() else { continue };
            let alias = parts.get(1).map(|alias| alias.concat());
            let (module, member) = match &from {
                Some(from) => (from.clone(), Some(first_name.clone())),
                None if alias.is_some() => (parts[0].concat(), None),
                // `import a.b` binds `a`.
                None => (first_name.clone(), None),
            };
            imports.push(Import { module, member, bound_as: alias.unwrap_or(first_name.clone()) });
        }
        imports
    }

    /// Whether it, or a block within it, can bind or delete `name` in the scope that it is in. An
    /// `import *` counts as binding the name `*`.
    pub(super) fn may_bind(&self, name: &str) -> bool {
        if let Some(defined) = self.defined_name() {
            return defined == name;
        }
        self.imports().iter().any(|import| import.bound_as == name)
            || self.targets().iter().any(|target| has_variable(target, name))
            || self.body.iter().any(|inner| inner.may_bind(name))
    }

    /// Whether it is `if __name__ == "__main__"`, whose body an import never runs.
    fn is_main_guard(&self) -> bool {
        matches!(&self.tokens.concat()[..], "if__name__=='__main__'" | "if__name__==\"__main__\"")
    }
}

/// Whether `name` itself is a target, and not just a part of `name.x`, `x.name` or `name[0]`.
fn has_variable(target: &[Token], name: &str) -> bool {
    (0..target.len()).any(|index| {
        let is_attribute = index > 0 && target[index - 1] == ".";
        let is_owner = target.get(index + 1).is_some_and(|next| next == "." || next == "[");
        target[index] == name && !is_attribute && !is_owner
    })
}

struct Parser<'a> {
    source: &'a Source,
    lines: Peekable<IntoIter<Line>>,
}

impl Parser<'_> {
    /// The statements from here on that have this indentation.
    fn block(&mut self, indent: usize, depth: usize) -> Result<Vec<Statement>, Undecidable> {
        let mut statements = Vec::new();
        let mut decorators = Vec::new();
        while let Some(line) = self.lines.next_if(|line| line.indent >= indent) {
            if line.indent > indent || depth > MAX_DEPTH {
                return Err(Undecidable::at(self.source, line.offset, "the indentation is wrong"));
            }
            if line.tokens[0] == "@" {
                decorators.push(line.tokens[1..].to_vec());
            } else if BLOCK_KEYWORDS.contains(&line.tokens[0].as_str()) {
                let mut statement = self.compound_statement(&line, depth)?;
                statement.decorators = mem::take(&mut decorators);
                if !statement.is_main_guard() {
                    statements.push(statement);
                }
            } else {
                statements.extend(simple_statements(&line.tokens, line.offset));
            }
        }
        Ok(statements)
    }

    fn compound_statement(&mut self, line: &Line, depth: usize) -> Result<Statement, Undecidable> {
        let header = split(&line.tokens, ":")[0];
        let next_indent = self.lines.peek().map_or(0, |next| next.indent);
        let body = match &line.tokens[header.len()..] {
            [_colon] if next_indent > line.indent => self.block(next_indent, depth + 1)?,
            [] | [_] => {
                return Err(Undecidable::at(self.source, line.offset, "a block has no body"));
            }
            [_colon, same_line @ ..] => simple_statements(same_line, line.offset),
        };
        Ok(Statement { offset: line.offset, tokens: header.to_vec(), decorators: Vec::new(), body })
    }
}

fn simple_statements(tokens: &[Token], offset: usize) -> Vec<Statement> {
    let parts = split(tokens, ";").into_iter().filter(|part| !part.is_empty());
    let statement = |part: &[Token]| Statement {
        offset,
        tokens: part.to_vec(),
        decorators: Vec::new(),
        body: Vec::new(),
    };
    parts.map(statement).collect()
}
