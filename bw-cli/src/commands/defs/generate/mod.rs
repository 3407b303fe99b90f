//! `bw defs generate`.

mod cpp;
mod language;
mod model;
mod typescript;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use bw_runtime::dynamic::Dynamic;
use clap::{Args, ValueEnum};
use minijinja::value::Serde;
use minijinja::{Value, context};

use self::cpp::Cpp;
use self::language::{Language, comment};
use self::model::Model;
use self::typescript::TypeScript;
use super::templates::{PerEntity, Renderer, Shipped, TemplateSet};
use crate::resources::Resources;
use crate::terminal::Output;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Target {
    /// The C library's header, and the definitions as an array of bytes
    C,
    /// C++17 headers over the C library: stubs, mailboxes, a factory and starter classes
    Cpp,
    /// Types for the browser's package
    Typescript,
}

/// Write a client's stubs and mailboxes in another language, with the definitions embedded
///
/// A starter class that exists is never changed. Other files of the same names are replaced.
#[derive(Args)]
pub(crate) struct Generate {
    /// The language
    language: Target,

    /// The folder to write to
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,

    /// Your own templates, as copied by `bw defs templates`
    #[arg(short, long, value_name = "DIR")]
    template: Option<PathBuf>,

    /// For C++: your class that all stubs derive from. It must derive from BW::BWEntity
    #[arg(long, value_name = "CLASS", value_parser = cpp::class_name)]
    base_class: Option<String>,

    /// The header that declares that class, as #include needs it [default: CLASS.hpp]
    #[arg(long, value_name = "FILE", requires = "base_class", value_parser = cpp::header_name)]
    base_class_header: Option<String>,

    #[command(flatten)]
    resources: Resources,
}

impl Generate {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        ensure!(
            self.base_class.is_none() || self.language == Target::Cpp,
            "--base-class is only for C++"
        );
        let schema = self.resources.schema()?;
        let cpp = Cpp { base_class: self.base_class.as_deref() };
        let (shipped, language): (_, &dyn Language) = match self.language {
            Target::C => (Shipped::C, &cpp),
            Target::Cpp => (Shipped::Cpp, &cpp),
            Target::Typescript => (Shipped::Typescript, &TypeScript),
        };
        let model = Model::new(schema.definitions(), language);
        let entities = Vec::from_iter(model.entities.iter().map(|entity| PerEntity {
            file_name: entity.id.clone(),
            entity: Serde(entity).into(),
        }));
        let set = TemplateSet::choose(self.template.as_deref(), shipped, &self.out)?;
        let mut renderer = Renderer::new(set)?;
        renderer.environment.add_filter("comment", comment);
        renderer.environment.add_filter("c_string", cpp::string_literal);
        renderer.write(&self.variables(&schema, &model)?, &entities, &self.out, out)
    }

    fn variables(&self, schema: &Dynamic, model: &Model) -> Result<Value> {
        let embedded = schema.embed()?;
        let own_header = |class: &String| format!("{}.hpp", cpp::unqualified(class));
        let header = self.base_class_header.clone().or(self.base_class.as_ref().map(own_header));
        Ok(context! {
            digest => schema.definitions().digest.to_string(),
            embeddedBase64 => data_encoding::BASE64.encode(&embedded),
            embedded => Serde(&embedded),
            types => Serde(&model.types),
            entities => Serde(&model.entities),
            baseClass => self.base_class.as_deref().unwrap_or("BW::BWEntity"),
            baseClassHeader => header.unwrap_or("BWEntity.hpp".into()),
        })
    }
}
