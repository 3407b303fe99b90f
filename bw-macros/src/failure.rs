//! One mistake, one error.

use std::fs;

use bw_defs::rust::likely_names;
use proc_macro2::TokenStream;
use quote::quote;
use syn::LitStr;

use crate::generator::ident;
use crate::loading;

const ALWAYS_GENERATED: &str = "CONSTANTS DIGEST Entities EntityCall EntityChange EntityFactory \
    EntityProperties FINGERPRINT interfaces server types";

/// The error, with stand-ins for the names that the user's crate goes on to use.
///
/// rustc does not report a name that is missing from a module with a `compile_error!`, nor any use
/// of an import that has failed. It shows two equal errors as one.
pub(crate) fn report(error: &syn::Error, arguments: TokenStream) -> TokenStream {
    let error = error.to_compile_error();
    let mut names: Vec<_> = ALWAYS_GENERATED.split_whitespace().map(String::from).collect();
    for entity in entity_types(arguments) {
        names.extend(likely_names(&entity));
    }
    names.sort();
    names.dedup();
    let names = names.iter().map(|name| ident(name));
    quote! {
        #error

        #[allow(unused_imports, unreachable_pub)]
        pub use bw_generated::*;

        #[allow(unused_imports, unreachable_pub)]
        mod bw_generated {
            mod failed { #error }
            pub use self::failed::{#(#names),*};
        }
    }
}

/// The names of the `.def` files. Neither they nor the arguments may parse, so any string among
/// the arguments is tried as a root.
fn entity_types(arguments: TokenStream) -> Vec<String> {
    let mut names = Vec::new();
    for token in arguments {
        let Ok(root) = syn::parse2::<LitStr>(token.into()) else { continue };
        let folder = loading::resolve(&root).join("scripts/entity_defs");
        let Ok(files) = fs::read_dir(folder) else { continue };
        for file in files.flatten() {
            if let Some(name) = file.file_name().to_str().and_then(|it| it.strip_suffix(".def")) {
                names.push(name.to_owned());
            }
        }
    }
    names
}
