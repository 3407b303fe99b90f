//! Finds modules in the roots, as Python 2 does.

use std::collections::HashMap;
use std::fmt::Display;
use std::rc::Rc;

use super::statement::{self, Statement};
use super::undecidable::Undecidable;
use crate::resources::{Found, Resources};
use crate::source::Source;

/// What follows a module's name in the name of its file, in the order in which Python tries them.
const SUFFIXES: [&str; 9] = [
    "/__init__.py",
    "/__init__.pyc",
    "/__init__.pyo",
    ".so",
    "module.so",
    ".pyd",
    ".py",
    ".pyc",
    ".pyo",
];

/// By root and file name.
pub(super) type ModuleCache = HashMap<(usize, String), Rc<Module>>;

pub(super) struct Module {
    source: Source,
    root: usize,
    /// The package that it is in.
    parent: Option<Rc<Module>>,
    pub(super) statements: Vec<Statement>,
}

impl Module {
    pub(super) fn undecidable(&self, statement: &Statement, cause: impl Display) -> Undecidable {
        Undecidable::at(&self.source, statement.offset, cause)
    }

    pub(super) fn file_name(&self) -> &str {
        &self.source.name
    }

    /// Its folder, if it is a package.
    fn folder(&self) -> Option<&str> {
        self.file_name().strip_suffix("/__init__.py")
    }

    fn has_absolute_imports(&self) -> bool {
        self.statements.iter().flat_map(Statement::imports).any(|import| {
            import.module == "__future__" && import.member.as_deref() == Some("absolute_import")
        })
    }
}

/// The imports of one process.
pub(super) struct Importer<'i, 'r> {
    resources: &'i mut Resources<'r>,
    cache: &'i mut ModuleCache,
    path: &'static [&'static str],
}

impl<'i, 'r> Importer<'i, 'r> {
    pub(super) fn new(
        resources: &'i mut Resources<'r>,
        cache: &'i mut ModuleCache,
        path: &'static [&'static str],
    ) -> Self {
        Self { resources, cache, path }
    }

    /// The module with this absolute, dotted name.
    pub(super) fn import(&mut self, name: &str) -> Result<Option<Rc<Module>>, Undecidable> {
        let (first, rest) = name.split_once('.').unwrap_or((name, ""));
        for folder in self.path {
            let files = self.files(&format!("scripts/{folder}/{first}"))?;
            if let Some(file) = files.iter().min_by_key(|file| file.root) {
                let module = self.load(file, None)?;
                return self.submodule(&module, rest);
            }
        }
        Ok(None)
    }

    /// The module that `name` means in an import statement of `importing`.
    pub(super) fn import_from(
        &mut self,
        importing: &Rc<Module>,
        name: &str,
    ) -> Result<Option<Rc<Module>>, Undecidable> {
        let mut package = match importing.folder() {
            Some(_) => Some(importing.clone()),
            None => importing.parent.clone(),
        };
        let dotted = name.trim_start_matches('.');
        let leading_dots = name.len() - dotted.len();
        if leading_dots > 0 {
            for _ in 1..leading_dots {
                package = package.and_then(|package| package.parent.clone());
            }
            let Some(package) = package else { return Ok(None) };
            return self.submodule(&package, dotted);
        }

        // Python 2 looks beside the importing module first.
        let (first, rest) = name.split_once('.').unwrap_or((name, ""));
        if let Some(package) = package
            && !importing.has_absolute_imports()
            && let Some(sibling) = self.submodule(&package, first)?
        {
            return self.submodule(&sibling, rest);
        }
        self.import(name)
    }

    /// The module with this dotted name below `package`. An empty name means the package itself.
    pub(super) fn submodule(
        &mut self,
        package: &Rc<Module>,
        name: &str,
    ) -> Result<Option<Rc<Module>>, Undecidable> {
        let mut module = package.clone();
        for part in name.split_terminator('.') {
            let Some(folder) = module.folder() else { return Ok(None) };
            let mentions_path = |it: &&Statement| it.tokens.iter().any(|token| token == "__path__");
            if let Some(statement) = module.statements.iter().find(mentions_path) {
                return Err(module.undecidable(statement, "`__path__` can lead imports elsewhere"));
            }
            let files = self.files(&format!("{folder}/{part}"))?;
            let Some(file) = files.iter().find(|file| file.root == module.root) else {
                return Ok(None);
            };
            module = self.load(file, Some(module))?;
        }
        Ok(Some(module))
    }

    /// The files in any root that could be the module `stem`, in the order of [`SUFFIXES`].
    fn files(&mut self, stem: &str) -> Result<Vec<Found>, Undecidable> {
        let mut files = Vec::new();
        for suffix in SUFFIXES {
            files.extend(self.resources.find_all(&format!("{stem}{suffix}"))?);
        }
        files.retain(|file| file.is_exact);
        Ok(files)
    }

    fn load(
        &mut self,
        file: &Found,
        parent: Option<Rc<Module>>,
    ) -> Result<Rc<Module>, Undecidable> {
        let key = (file.root, file.name.clone());
        if let Some(module) = self.cache.get(&key) {
            return Ok(module.clone());
        }
        if !file.name.ends_with(".py") {
            return Err(Undecidable(format!(
                "`{}` is compiled, and only source is read",
                file.name
            )));
        }
        let source = self.resources.read(file)?;
        let statements = statement::parse(&source)?;
        let module = Rc::new(Module { source, root: file.root, parent, statements });
        self.cache.insert(key, module.clone());
        Ok(module)
    }
}
