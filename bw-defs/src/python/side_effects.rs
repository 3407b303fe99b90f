//! Looks for code that could change a converter while its modules are imported.
//!
//! The engine looks for the methods straight after the import. What runs later does not count,
//! such as the `setattr` that many a `createObjFromDict` has.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::import::Module;
use super::statement::Statement;
use super::tokens::{self, Token};
use super::undecidable::Undecidable;

/// A converter streams itself if it has both. The engine disregards one without the other.
pub(super) const STREAM_METHODS: [&str; 2] = ["addToStream", "createFromStream"];

/// Ways to bind a name that the source does not spell out.
const REFLECTION: [&str; 11] = [
    "__delattr__",
    "__dict__",
    "__setattr__",
    "delattr",
    "eval",
    "exec",
    "execfile",
    "globals",
    "locals",
    "setattr",
    "vars",
];

/// Storing to one of these changes where an object's attributes come from.
const LOOKUP_ATTRIBUTES: [&str; 5] =
    ["__bases__", "__class__", "__getattr__", "__getattribute__", "__new__"];

/// Methods that run when their class, or an instance of it, is called.
const IMPLICIT_METHODS: [&str; 3] = ["__call__", "__init__", "__new__"];

/// Functions that add no method to what they are given. An `__init__` is checked where it is.
const HARMLESS_CALLS: [&str; 7] =
    ["__init__", "id", "isinstance", "issubclass", "len", "super", "type"];

/// `names` are those of the converter and its classes in `modules`.
pub(super) fn check(modules: &[Rc<Module>], mut names: HashSet<String>) -> Result<(), Undecidable> {
    names.extend(["self".to_owned(), "cls".to_owned()]);
    for Code { module, statement, .. } in import_time_code(modules) {
        names.extend(aliases(statement, &names));
        if let Some(cause) = side_effect(statement, &names) {
            return Err(module.undecidable(statement, cause));
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Code<'m> {
    module: &'m Module,
    statement: &'m Statement,
    /// The name of the innermost class around it.
    class: Option<&'m str>,
}

impl<'m> Code<'m> {
    fn body(self) -> impl Iterator<Item = Self> {
        let is_class = self.statement.keyword() == "class";
        let class = if is_class { self.statement.defined_name() } else { self.class };
        self.statement.body.iter().map(move |statement| Self { statement, class, ..self })
    }

    /// If this is a function, the name by which other code can run it.
    fn function_name(self) -> Option<&'m str> {
        let name = self.statement.defined_name().filter(|_| self.statement.keyword() == "def")?;
        Some(self.class.filter(|_| IMPLICIT_METHODS.contains(&name)).unwrap_or(name))
    }

    /// The names that running it uses, its body aside.
    fn used_names(self) -> impl Iterator<Item = &'m str> {
        let own = match self.statement.keyword() {
            "def" => &[],
            "class" => self.statement.tokens.get(2..).unwrap_or_default(),
            _ => &self.statement.tokens[..],
        };
        own.iter().chain(self.statement.decorators.iter().flatten()).map(String::as_str)
    }
}

/// All that is outside functions, and the body of each function whose name that code uses.
fn import_time_code(modules: &[Rc<Module>]) -> Vec<Code<'_>> {
    let mut queue = VecDeque::new();
    for module in modules {
        let statements = module.statements.iter();
        queue.extend(statements.map(|statement| Code { module, statement, class: None }));
    }
    let mut running = Vec::new();
    let mut used = HashSet::new();
    let mut unused_functions: HashMap<&str, Vec<Code<'_>>> = HashMap::new();
    while let Some(code) = queue.pop_front() {
        for name in code.used_names() {
            used.insert(name);
            for function in unused_functions.remove(name).unwrap_or_default() {
                queue.extend(function.body());
            }
        }
        match code.function_name() {
            Some(name) if !used.contains(name) => {
                unused_functions.entry(name).or_default().push(code)
            }
            _ => queue.extend(code.body()),
        }
        if code.statement.defined_name().is_none() {
            running.push(code);
        }
    }
    running
}

/// The further names that `alias = name` gives to one of `names`.
fn aliases(statement: &Statement, names: &HashSet<String>) -> Vec<String> {
    match statement.assignment() {
        Some((targets, [.., value])) if names.contains(value) => {
            targets.iter().filter_map(|target| target.last().cloned()).collect()
        }
        _ => Vec::new(),
    }
}

fn side_effect(statement: &Statement, names: &HashSet<String>) -> Option<String> {
    let tokens = &statement.tokens;
    if let Some(word) = tokens.iter().find(|token| REFLECTION.contains(&token.as_str())) {
        return Some(format!("`{word}` can change the converter during the import"));
    }
    if tokens.windows(3).any(|it| it == ["sys", ".", "modules"] || it == ["sys", ".", "path"]) {
        return Some("this line can change what an import gives".to_owned());
    }
    for pair in statement.targets().iter().flat_map(|target| target.windows(2)) {
        let attribute = pair[1].as_str();
        let is_decisive =
            STREAM_METHODS.contains(&attribute) || LOOKUP_ATTRIBUTES.contains(&attribute);
        if pair[0] == "." && is_decisive {
            return Some(format!("`{attribute}` is changed outside a class body"));
        }
    }
    let changed = match statement.keyword() {
        "global" => tokens.iter().find(|token| names.contains(*token)),
        "import" | "from" => None,
        _ => passed_on(tokens, names),
    };
    changed.map(|name| format!("other code can change `{name}` during the import"))
}

/// One of `names` that is handed to a function, or put in a list or a dict.
fn passed_on<'t>(tokens: &'t [Token], names: &HashSet<String>) -> Option<&'t Token> {
    // For each open bracket, the token before it.
    let mut callees = Vec::new();
    let mut previous = "";
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1).map_or("", String::as_str);
        if tokens::is_opening(token) {
            callees.push(previous);
        } else if tokens::is_closing(token) {
            callees.pop();
        } else if names.contains(token)
            && !matches!(next, "." | "(" | "[" | "=")
            && callees.last().is_some_and(|callee| !HARMLESS_CALLS.contains(callee))
        {
            return Some(token);
        }
        previous = token;
    }
    None
}
