//! Which stream methods a converter gets from its class and the bases of that.

use std::rc::Rc;

use super::import::{Importer, Module};
use super::names::{Object, Place, Resolver};
use super::side_effects::{self, STREAM_METHODS};
use super::statement::Statement;
use super::tokens;
use super::undecidable::Undecidable;

/// With one of these, an object can have other attributes than its classes define.
const ATTRIBUTE_HOOKS: [&str; 3] = ["__getattr__", "__getattribute__", "__new__"];

const PLAIN_METACLASSES: [&str; 3] = ["type", "ABCMeta", "abc.ABCMeta"];

const PLAIN_DECORATORS: [&str; 4] =
    ["staticmethod", "classmethod", "abstractmethod", "abc.abstractmethod"];

pub(super) fn has_stream_methods(
    importer: Importer<'_, '_>,
    module: &Rc<Module>,
    name: &str,
) -> Result<bool, Undecidable> {
    let mut resolver = Resolver::new(importer);
    let file = module.file_name();
    let class = match resolver.global(module, name)? {
        Some(Object::Class(class) | Object::Instance(class)) => class,
        Some(_) => {
            return Err(Undecidable(format!(
                "`{name}` of `{file}` is not a class or an instance of one in the roots"
            )));
        }
        None => {
            return Err(Undecidable(format!(
                "`{file}` does not define `{name}`; if that is so on the server too, the `digest` \
                 option is needed as well"
            )));
        }
    };

    let mut defined = [false; STREAM_METHODS.len()];
    let mut classes = vec![class];
    while let Some(class) = classes.pop() {
        check_class(&class)?;
        for (is_defined, method) in defined.iter_mut().zip(STREAM_METHODS) {
            *is_defined |= defines(&class, method)?;
        }
        classes.extend(bases(&mut resolver, &class)?);
    }
    side_effects::check(&resolver.modules, resolver.names)?;
    Ok(defined.iter().all(|&is_defined| is_defined))
}

/// The direct bases of a class, without built-in ones.
fn bases(resolver: &mut Resolver<'_, '_>, class: &Place) -> Result<Vec<Place>, Undecidable> {
    let Some((_, list)) = tokens::call(&class.statement().tokens) else { return Ok(Vec::new()) };
    let mut bases = Vec::new();
    for base in tokens::split(list, ",").into_iter().filter(|base| !base.is_empty()) {
        match resolver.evaluate(class, base)? {
            Object::Class(base) => bases.push(base),
            Object::BuiltInClass => {}
            _ => {
                return Err(
                    class.undecidable(format!("the base `{}` is not a class", base.concat()))
                );
            }
        }
    }
    Ok(bases)
}

/// Fails for a class whose body does not tell all of its attributes.
fn check_class(class: &Place) -> Result<(), Undecidable> {
    let module = &class.module;
    let body = &class.statement().body;
    if !class.statement().decorators.is_empty() {
        return Err(class.undecidable("a decorator can change this class"));
    }
    for statement in body {
        if let Some(hook) = ATTRIBUTE_HOOKS.iter().find(|hook| statement.may_bind(hook)) {
            return Err(module.undecidable(statement, format!("`{hook}` can supply any method")));
        }
        if statement.may_bind("*") {
            return Err(module.undecidable(statement, "`import *` can supply any method"));
        }
    }
    // In Python 2, a module can set the metaclass of its classes too.
    for statement in body.iter().chain(&module.statements) {
        let metaclass = statement.value_of("__metaclass__").unwrap_or_default().concat();
        if statement.may_bind("__metaclass__") && !PLAIN_METACLASSES.contains(&&*metaclass) {
            return Err(module.undecidable(statement, "a metaclass can supply any method"));
        }
    }
    Ok(())
}

/// Whether the class's own body gives it the attribute. The engine does not look at the value.
fn defines(class: &Place, method: &str) -> Result<bool, Undecidable> {
    match class.statement().body.iter().rfind(|statement| statement.may_bind(method)) {
        None => Ok(false),
        Some(statement) if is_plain_definition(statement, method) => Ok(true),
        Some(statement) => {
            let cause =
                format!("whether the class has `{method}` depends on running this statement");
            Err(class.module.undecidable(statement, cause))
        }
    }
}

/// Rules out a condition, a `del`, and a descriptor such as `property`, whose look-up can fail.
fn is_plain_definition(statement: &Statement, method: &str) -> bool {
    let is_plain = |decorator: &[String]| PLAIN_DECORATORS.contains(&&*decorator.concat());
    if statement.keyword() == "def" {
        return statement.decorators.iter().all(|decorator| is_plain(decorator));
    }
    let Some(value) = statement.value_of(method) else { return false };
    value.first().is_some_and(|first| first == "lambda")
        || tokens::dotted_name(value).is_some()
        || tokens::call(value).is_some_and(|(callee, _)| is_plain(callee))
}
