//! `bw defs render`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use minijinja::Value;
use minijinja::value::Serde;

use super::dictionary::dictionary;
use super::file_names::FileNames;
use super::templates::{PerEntity, Renderer, Shipped, TemplateSet};
use crate::resources::Resources;
use crate::terminal::Output;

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
        let set = TemplateSet::choose(self.template.as_deref(), Shipped::Html, &self.out)?;
        let file_names = FileNames::new(definitions.entities.iter().map(|entity| &*entity.name));
        let variables = Value::from(Serde(dictionary(&definitions, &definitions.entities)));
        let mut entities = Vec::new();
        for entity in variables.get_attr("entityTypes")?.try_iter()? {
            let file_name = file_names.get(&entity.get_attr("name")?.to_string());
            entities.push(PerEntity { file_name, entity });
        }
        let mut renderer = Renderer::new(set)?;
        renderer.environment.add_filter("file_name", move |name: &str| file_names.get(name));
        renderer.write(&variables, &entities, &self.out, out)
    }
}
