//! From a set of templates and their variables to files.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::merge_maps;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value, context};

use super::set::{TemplateSet, output_name};
use crate::commands::defs::files;
use crate::terminal::Output;

/// In a template's path, it stands for each entity type in turn.
const ENTITY: &str = "{entity}";
/// Before a template's suffix, it marks a file that is the user's own once it has been written.
const STARTER: &str = ".starter";

/// What a template with `{entity}` in its path is rendered with, for one entity type.
pub(crate) struct PerEntity {
    pub(crate) file_name: String,
    pub(crate) entity: Value,
}

pub(crate) struct Renderer {
    set: TemplateSet,
    pub(crate) environment: Environment<'static>,
}

impl Renderer {
    pub(crate) fn new(set: TemplateSet) -> Result<Self> {
        let mut environment = Environment::new();
        let sources = set.clone();
        environment.set_loader(move |name| sources.source(name));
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
        environment.set_auto_escape_callback(|name| match minijinja::default_auto_escape_callback(
            name,
        ) {
            AutoEscape::Html => AutoEscape::Html,
            _ => AutoEscape::None,
        });
        Ok(Self { set, environment })
    }

    /// Writes the files below `folder`. Nothing is written unless every template succeeds.
    pub(crate) fn write(
        &self,
        variables: &Value,
        entities: &[PerEntity],
        folder: &Path,
        out: &mut Output,
    ) -> Result<()> {
        for (name, File { content, is_starter }) in self.render(variables, entities)? {
            if is_starter {
                files::create(&folder.join(name), &content, out)?;
            } else {
                files::replace(&folder.join(name), &content, out)?;
            }
        }
        Ok(())
    }

    /// Each file, by its path below the output folder.
    fn render(&self, variables: &Value, entities: &[PerEntity]) -> Result<BTreeMap<String, File>> {
        let mut files = BTreeMap::new();
        let mut add = |name: String, content: Vec<u8>, is_starter: bool| {
            let is_new = files.insert(name.clone(), File { content, is_starter }).is_none();
            ensure!(is_new, "two templates or entity types would both be written to {name}");
            Ok(())
        };
        for (name, content) in self.set.outputs() {
            let Some(target) = output_name(name) else {
                add(name.into(), content.into(), false)?;
                continue;
            };
            let is_starter = target.ends_with(STARTER);
            let target = target.strip_suffix(STARTER).unwrap_or(target);
            let template = self.environment.get_template(name).map_err(explain)?;
            if !target.contains(ENTITY) {
                let text = template.render(variables.clone()).map_err(explain)?;
                add(target.into(), text.into(), is_starter)?;
                continue;
            }
            for PerEntity { file_name, entity } in entities {
                let text = template.render(merge_maps([context! { entity }, variables.clone()]));
                let name = entity.get_attr("name")?;
                let text = text.map_err(explain).with_context(|| format!("for {name}"))?;
                if !text.trim().is_empty() {
                    add(target.replace(ENTITY, file_name), text.into(), is_starter)?;
                }
            }
        }
        Ok(files)
    }
}

struct File {
    content: Vec<u8>,
    is_starter: bool,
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
