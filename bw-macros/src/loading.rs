//! From the macro's arguments to named definitions.

use std::env;
use std::path::{Path, PathBuf};

use bw_defs::rust::Names;
use bw_defs::{Definitions, Loader};
use proc_macro2::TokenStream;
use quote::quote;
use syn::LitStr;

use crate::options::Options;

/// A path from the user's `Cargo.toml`, made short the way rustc shows its own.
pub(crate) fn resolve(path: &LitStr) -> PathBuf {
    let path = Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(path.value());
    let here = env::current_dir().unwrap_or_default();
    path.strip_prefix(here).map_or_else(|_| path.clone(), Path::to_path_buf)
}

pub(crate) fn load(options: &Options) -> syn::Result<Definitions> {
    let mut loader = Loader::new().roots(options.roots.iter().map(resolve));
    if let Some(dialect) = options.dialect {
        loader = loader.dialect(dialect);
    }
    if let Some(names) = &options.client_types {
        loader = loader.client_types(names);
    }
    if let Some(converters) = &options.self_streaming {
        loader = loader.self_streaming(converters);
    }
    if let Some(digest) = options.digest {
        loader = loader.digest(digest);
    }
    let definitions = loader.load().map_err(|error| compile_errors(error, &options.roots[0]))?;
    if !options.is_quiet {
        warn(&definitions, &options.roots);
    }
    Ok(definitions)
}

/// One compile error for each mistake in the definitions.
fn compile_errors(error: bw_defs::Error, root: &LitStr) -> syn::Error {
    let mut mistakes = error.split();
    let mut errors = syn::Error::new(root.span(), mistakes.remove(0));
    for mistake in mistakes {
        errors.combine(syn::Error::new(root.span(), mistake));
    }
    errors
}

/// Printed, not linted: other people's files must not fail a build that denies warnings.
fn warn(definitions: &Definitions, roots: &[LitStr]) {
    for warning in &definitions.warnings {
        eprintln!("warning: {warning}\n");
    }
    // Only a build script can make cargo watch a folder, and only with one is `OUT_DIR` set.
    if roots.len() > 1 && env::var_os("OUT_DIR").is_none() {
        let line = |root: &LitStr| format!("cargo::rerun-if-changed={}", root.value());
        let lines = Vec::from_iter(roots.iter().map(line)).join("\n");
        eprintln!(
            "warning: cargo will not notice a new file that hides one in a later resource folder\n  \
             = help: add a build.rs that holds: fn main() {{ println!({lines:?}) }}\n"
        );
    }
}

pub(crate) fn name<'d>(definitions: &'d Definitions, options: &Options) -> syn::Result<Names<'d>> {
    let mut names = Names::new(definitions);
    for (name, _) in &options.replace {
        if !names.replace(&name.to_string(), format!("user_types::{name}")) {
            let known = names.types().iter().filter(|it| it.is_on_client || options.has_server);
            let known = Vec::from_iter(known.map(|named| &*named.name)).join(", ");
            let message = format!("no generated type is called `{name}`; `types` holds [{known}]");
            return Err(syn::Error::new(name.span(), message));
        }
    }
    Ok(names)
}

/// Makes cargo rebuild the user's crate when a file that was read changes.
pub(crate) fn track(definitions: &Definitions) -> TokenStream {
    let paths = definitions.files.iter().filter_map(|file| std::path::absolute(file).ok());
    let paths = paths.filter_map(|path| path.into_os_string().into_string().ok());
    quote! { #(const _: &[::std::primitive::u8] = ::std::include_bytes!(#paths);)* }
}
