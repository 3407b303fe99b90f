//! `bw defs scaffold`.

mod code;
mod lua;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bw_defs::rust::Names;
use clap::Args;

use self::code::Starter;
use super::files::create;
use crate::resources::{self, Resources};
use crate::terminal::Output;

/// Write a Rust module with a stub to fill in for each entity type, or scripts for the server
///
/// The module calls bw_entities! and compiles as it is, in a crate that depends on bw-runtime. A
/// file that exists is never changed.
#[derive(Args)]
pub(crate) struct Scaffold {
    /// The types that get a stub. Without any, every client type does
    #[arg(value_name = "ENTITY")]
    entities: Vec<String>,

    /// The folder to write to [default: src/entities, or with --lua, scripts]
    #[arg(
        short,
        long,
        value_name = "OUT",
        default_value = "src/entities",
        hide_default_value = true,
        default_value_if("lua", "true", "scripts")
    )]
    out: PathBuf,

    /// Write Lua scripts for `bw serve --scripts`, with types for the Lua language server
    #[arg(long)]
    lua: bool,

    #[command(flatten)]
    resources: Resources,
}

impl Scaffold {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let definitions = self.resources.load()?;
        for name in &self.entities {
            let is_client_type = resources::entity(&definitions, name)?.is_client_type();
            ensure!(is_client_type || self.lua, "{name} is not a client type, so it has no stub");
        }
        let names = Names::new(&definitions);
        let is_chosen = |name| self.entities.is_empty() || self.entities.contains(name);
        if self.lua {
            let chosen = Vec::from_iter(names.entities.iter().filter(|it| is_chosen(&it.def.name)));
            return lua::write(&names, &chosen, &self.out, out);
        }
        let chosen = Vec::from_iter(names.client_types().filter(|it| is_chosen(&it.def.name)));
        let starter = Starter::new(&names);

        let root = self.out.join("mod.rs");
        let stubs = self.out.join("stubs");
        fs::create_dir_all(&stubs).with_context(|| format!("cannot create {}", stubs.display()))?;
        let root_text = starter.root(&self.macro_arguments()?, &chosen);
        let is_root_new = create(&root, root_text.as_bytes(), out)?;
        for entity in chosen {
            // A module's name is a Rust identifier, so it cannot lead out of the folder.
            let path = stubs.join(&entity.module).with_extension("rs");
            if create(&path, starter.stub(entity).as_bytes(), out)? && !is_root_new {
                let (declaration, call) = starter.registration(entity);
                out.report(format_args!("  add `{declaration}` and `{call}` to mod.rs"));
            }
        }
        Ok(())
    }

    /// The arguments with which the macro reads the definitions as this command did.
    fn macro_arguments(&self) -> Result<Vec<String>> {
        let Resources { roots, rules, digest } = &self.resources;
        let out = dunce::canonicalize(&self.out)?;
        let manifest_folder = out.ancestors().find(|folder| folder.join("Cargo.toml").is_file());
        let mut arguments = Vec::new();
        for root in roots {
            let path = seen_from(manifest_folder, &dunce::canonicalize(root)?);
            let path = path.to_str().with_context(|| format!("{path:?} is not Unicode"))?;
            arguments.push(format!("{:?}", path.replace(std::path::MAIN_SEPARATOR, "/")));
        }
        if let Some(dialect) = rules.dialect {
            arguments.push(format!("dialect = \"{dialect}\""));
        }
        for (option, list) in
            [("client_types", &rules.client_types), ("self_streaming", &rules.self_streaming)]
        {
            if let Some(list) = list {
                let names = Vec::from_iter(resources::names(list));
                arguments.push(format!("{option} = {names:?}"));
            }
        }
        if let Some(digest) = digest {
            arguments.push(format!("digest = \"{digest}\""));
        }
        if rules.quiet {
            arguments.push("quiet".into());
        }
        Ok(arguments)
    }
}

/// The macro's paths start at the crate. Outside any crate, only an absolute one is sure to hold.
fn seen_from(manifest_folder: Option<&Path>, root: &Path) -> PathBuf {
    let Some(folder) = manifest_folder else { return root.into() };
    // A path that has only the file system's root in common is left absolute too.
    for (ups, ancestor) in folder.ancestors().filter(|it| it.parent().is_some()).enumerate() {
        if let Ok(below) = root.strip_prefix(ancestor) {
            let path = PathBuf::from_iter(std::iter::repeat_n("..".as_ref(), ups).chain(below));
            return if path.as_os_str().is_empty() { ".".into() } else { path };
        }
    }
    root.into()
}
