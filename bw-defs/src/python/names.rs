//! Follows a name through assignments and imports to the class that it stands for.

use std::collections::HashSet;
use std::rc::Rc;

use super::import::{Importer, Module};
use super::statement::{Import, Statement};
use super::tokens::{self, Token};
use super::undecidable::Undecidable;

/// Look-ups for one converter. It ends cycles of imports, and bounds the recursion.
const MAX_LOOKUPS: usize = 200;

const BUILT_IN_CLASSES: [&str; 11] = [
    "dict",
    "float",
    "frozenset",
    "int",
    "list",
    "long",
    "object",
    "set",
    "str",
    "tuple",
    "unicode",
];

/// A statement at the top level of a module.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) module: Rc<Module>,
    index: usize,
}

impl Place {
    pub(super) fn statement(&self) -> &Statement {
        &self.module.statements[self.index]
    }

    pub(super) fn undecidable(&self, cause: impl std::fmt::Display) -> Undecidable {
        self.module.undecidable(self.statement(), cause)
    }
}

/// What a name stands for.
pub(super) enum Object {
    Module(Rc<Module>),
    /// A class, by its `class` statement.
    Class(Place),
    /// An instance, by the `class` statement of its class.
    Instance(Place),
    BuiltInClass,
}

pub(super) struct Resolver<'i, 'r> {
    importer: Importer<'i, 'r>,
    lookups: usize,
    /// The modules in which a name was found.
    pub(super) modules: Vec<Rc<Module>>,
    /// The names of the classes and instances that were found there.
    pub(super) names: HashSet<String>,
}

impl<'i, 'r> Resolver<'i, 'r> {
    pub(super) fn new(importer: Importer<'i, 'r>) -> Self {
        Self { importer, lookups: 0, modules: Vec::new(), names: HashSet::new() }
    }

    /// What `name` stands for once `module` has run to its end.
    pub(super) fn global(
        &mut self,
        module: &Rc<Module>,
        name: &str,
    ) -> Result<Option<Object>, Undecidable> {
        self.lookup(module, name, module.statements.len())
    }

    /// The value of a dotted name, or of a call of one, that stands in the statement at `place`.
    pub(super) fn evaluate(
        &mut self,
        place: &Place,
        expression: &[Token],
    ) -> Result<Object, Undecidable> {
        let unknown = || place.undecidable("only running this line would tell what it gives");
        let call = tokens::call(expression);
        let dotted = call.map_or(expression, |(callee, _)| callee);
        let names = tokens::dotted_name(dotted).ok_or_else(unknown)?;

        let mut object = match self.lookup(&place.module, names[0], place.index)? {
            Some(object) => object,
            None if BUILT_IN_CLASSES.contains(&names[0]) => Object::BuiltInClass,
            None => {
                return Err(
                    place.undecidable(format!("`{}` is not defined before this line", names[0]))
                );
            }
        };
        for name in &names[1..] {
            let Object::Module(module) = object else { return Err(unknown()) };
            object = self.member(place, &module, name)?;
        }
        match object {
            _ if call.is_none() => Ok(object),
            Object::Class(class) => Ok(Object::Instance(class)),
            _ => Err(unknown()),
        }
    }

    /// What `name` stands for after the first `end` statements of `module`.
    fn lookup(
        &mut self,
        module: &Rc<Module>,
        name: &str,
        end: usize,
    ) -> Result<Option<Object>, Undecidable> {
        self.lookups += 1;
        if self.lookups > MAX_LOOKUPS {
            return Err(Undecidable(format!(
                "its imports or base classes take more than {MAX_LOOKUPS} steps to follow"
            )));
        }
        // No module exports another `object`, so one that is not in the roots casts no doubt on it.
        let follows_star_imports = !BUILT_IN_CLASSES.contains(&name);
        for (index, statement) in module.statements[..end].iter().enumerate().rev() {
            let place = Place { module: module.clone(), index };
            let found = if statement.may_bind(name) {
                Some(self.bound_object(&place, name)?)
            } else if follows_star_imports && statement.may_bind("*") {
                self.star_import(&place, name)?
            } else {
                None
            };
            if let Some(object) = found {
                self.note(module, name, &object);
                return Ok(Some(object));
            }
        }
        Ok(None)
    }

    fn note(&mut self, module: &Rc<Module>, name: &str, object: &Object) {
        if !self.modules.iter().any(|known| Rc::ptr_eq(known, module)) {
            self.modules.push(module.clone());
        }
        if matches!(object, Object::Class(_) | Object::Instance(_)) {
            self.names.insert(name.to_owned());
        }
    }

    /// What the statement at `place` binds `name` to.
    fn bound_object(&mut self, place: &Place, name: &str) -> Result<Object, Undecidable> {
        let statement = place.statement();
        if statement.keyword() == "class" {
            return Ok(Object::Class(place.clone()));
        }
        if statement.keyword() == "def" {
            return Err(
                place.undecidable(format!("`{name}` is a function, which would have to be run"))
            );
        }
        if let Some(value) = statement.value_of(name) {
            return self.evaluate(place, value);
        }
        let Some(import) = statement.imports().into_iter().rfind(|it| it.bound_as == name) else {
            return Err(
                place.undecidable(format!("what `{name}` is depends on running this statement"))
            );
        };
        let module = self.imported_module(place, &import)?;
        match &import.member {
            Some(member) => self.member(place, &module, member),
            None => Ok(Object::Module(module)),
        }
    }

    /// What `name` gets from the `import *` at `place`, if anything.
    fn star_import(&mut self, place: &Place, name: &str) -> Result<Option<Object>, Undecidable> {
        let Some(import) = place.statement().imports().pop() else {
            return Err(
                place.undecidable(format!("an `import *` in this block could replace `{name}`"))
            );
        };
        let module = self.imported_module(place, &import)?;
        match is_listed_in_all(&module, name)? {
            Some(true) => self.member(place, &module, name).map(Some),
            None if !name.starts_with('_') => self.global(&module, name),
            _ => Ok(None),
        }
    }

    fn imported_module(
        &mut self,
        place: &Place,
        import: &Import,
    ) -> Result<Rc<Module>, Undecidable> {
        let module = self.importer.import_from(&place.module, &import.module)?;
        module.ok_or_else(|| {
            place.undecidable(format!("the module `{}` is not in the roots", import.module))
        })
    }

    /// A global or a submodule of `module`, which the statement at `place` asks for.
    fn member(
        &mut self,
        place: &Place,
        module: &Rc<Module>,
        name: &str,
    ) -> Result<Object, Undecidable> {
        // A package that imports from itself has run only up to that statement.
        let is_itself = Rc::ptr_eq(module, &place.module);
        let end = if is_itself { place.index } else { module.statements.len() };
        if let Some(object) = self.lookup(module, name, end)? {
            return Ok(object);
        }
        match self.importer.submodule(module, name)? {
            Some(submodule) => Ok(Object::Module(submodule)),
            None => {
                Err(place.undecidable(format!("`{}` does not define `{name}`", module.file_name())))
            }
        }
    }
}

/// Whether the `__all__` of `module` holds `name`, or `None` if there is no such list.
fn is_listed_in_all(module: &Module, name: &str) -> Result<Option<bool>, Undecidable> {
    let changes_all = |it: &&Statement| it.may_bind("__all__") || it.keyword() == "__all__";
    let Some(statement) = module.statements.iter().rfind(changes_all) else { return Ok(None) };
    let is_literal = |token: &Token| tokens::is_string(token) || "[](),".contains(token.as_str());
    match statement.value_of("__all__") {
        Some(list) if list.iter().all(is_literal) => {
            Ok(Some(list.iter().any(|token| token.trim_matches(['"', '\'']) == name)))
        }
        _ => Err(module.undecidable(statement, "`__all__` is not a plain list")),
    }
}
