//! One mistake, one error.

use std::collections::BTreeSet;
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
    let mut names: BTreeSet<_> = ALWAYS_GENERATED.split_whitespace().map(String::from).collect();
    names.extend(entity_types(arguments).flat_map(|entity| likely_names(&entity)));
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
fn entity_types(arguments: TokenStream) -> impl Iterator<Item = String> {
    let roots = arguments.into_iter().filter_map(|token| syn::parse2::<LitStr>(token.into()).ok());
    roots
        .filter_map(|root| fs::read_dir(loading::resolve(&root).join("scripts/entity_defs")).ok())
        .flatten()
        .filter_map(|file| Some(file.ok()?.file_name().to_str()?.strip_suffix(".def")?.to_owned()))
}
