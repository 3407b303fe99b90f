//! `bw defs render`.

mod file_names;
mod template_set;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use bw_defs::Definitions;
use clap::Args;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, merge_maps};
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value, context};

use self::file_names::FileNames;
use self::template_set::{TemplateSet, output_name};
use super::dictionary::dictionary;
use crate::resources::Resources;
use crate::terminal::Output;

/// In a template's path, it stands for each entity type in turn.
const ENTITY: &str = "{entity}";

/// Generate files from Jinja templates over the ProcessDefs dictionary
///
/// Each NAME.j2 in the template folder is rendered to NAME, with `constants` and `entityTypes`. One
/// with {entity} in its path is rendered for each entity type, which it gets as `entity`. Other
/// files are copied.
#[derive(Args)]
pub(crate) struct Render {
    /// The folder of templates. Without it, the result is a reference manual in HTML
    #[arg(short, long, value_name = "DIR")]
    template: Option<PathBuf>,

    /// The folder to write to. Files of the same names in it are replaced
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,

    #[command(flatten)]
    resources: Resources,
}

impl Render {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let definitions = self.resources.load()?;
        let set = match &self.template {
            Some(folder) => TemplateSet::read(folder, &self.out)?,
            None => TemplateSet::html(),
        };
        // Nothing is written until every template has succeeded.
        for (name, content) in render(&set, &definitions)? {
            let path = self.out.join(name);
            let unwritable = || format!("cannot write {}", path.display());
            if let Some(folder) = path.parent() {
                fs::create_dir_all(folder).with_context(unwritable)?;
            }
            fs::write(&path, content).with_context(unwritable)?;
            out.report(format_args!("wrote {}", path.display()));
        }
        Ok(())
    }
}

/// The content of each file to write, by its path below the output folder.
fn render(set: &TemplateSet, definitions: &Definitions) -> Result<BTreeMap<String, Vec<u8>>> {
    let file_names = FileNames::new(definitions.entities.iter().map(|entity| &*entity.name));
    let environment = environment(set.clone(), file_names.clone())?;
    let whole = Value::from(Serde(dictionary(definitions, &definitions.entities)));

    let mut files = BTreeMap::new();
    let mut add = |name: String, content: Vec<u8>| {
        let is_new = files.insert(name.clone(), content).is_none();
        ensure!(is_new, "two templates or entity types would both be written to {name}");
        Ok(())
    };
    for (name, content) in set.outputs() {
        let Some(target) = output_name(name) else {
            add(name.into(), content.into())?;
            continue;
        };
        let template = environment.get_template(name).map_err(explain)?;
        if !target.contains(ENTITY) {
            add(target.into(), template.render(whole.clone()).map_err(explain)?.into())?;
            continue;
        }
        for entity in whole.get_attr("entityTypes")?.try_iter()? {
            let name = entity.get_attr("name")?.to_string();
            let text = template.render(merge_maps([context! { entity }, whole.clone()]));
            let text = text.map_err(explain).with_context(|| format!("for {name}"))?;
            if !text.trim().is_empty() {
                add(target.replace(ENTITY, &file_names.get(&name)), text.into())?;
            }
        }
    }
    Ok(files)
}

fn environment(set: TemplateSet, file_names: FileNames) -> Result<Environment<'static>> {
    let mut environment = Environment::new();
    environment.set_loader(move |name| set.source(name));
    environment.add_filter("file_name", move |name: &str| file_names.get(name));
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_debug(true);
    environment.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build()?,
    );
    // As in Jinja. The default would also put quotes around every value in JSON and YAML files.
    environment.set_auto_escape_callback(|name| {
        match minijinja::default_auto_escape_callback(name) {
            AutoEscape::Html => AutoEscape::Html,
            _ => AutoEscape::None,
        }
    });
    Ok(environment)
}

/// The error with the line at fault, and without the values of all variables.
fn explain(error: minijinja::Error) -> anyhow::Error {
    let line = error.template_source().zip(error.line());
    match line.and_then(|(source, line)| source.lines().nth(line.checked_sub(1)?)) {
        Some(line) if std::error::Error::source(&error).is_none() => {
            anyhow!("{error}\n  | {}", line.trim())
        }
        _ => error.into(),
    }
}
