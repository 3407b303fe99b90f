//! The procedural macro behind `bw_runtime::bw_entities!`. Depend on `bw-runtime`, not on this.

mod defaults;
mod docs;
mod entity;
mod failure;
mod generator;
mod interfaces;
mod limits;
mod listing;
mod loading;
mod methods;
mod options;
mod root;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "server")]
mod server_tables;
mod stub;
mod tables;
mod types;

use proc_macro::TokenStream;

use crate::generator::Generator;
use crate::options::Options;

#[doc(hidden)]
#[proc_macro]
pub fn expand(input: TokenStream) -> TokenStream {
    match try_expand(input.clone()) {
        Ok(code) => code.into(),
        Err(error) => failure::report(&error, input.into()).into(),
    }
}

fn try_expand(input: TokenStream) -> syn::Result<proc_macro2::TokenStream> {
    let options: Options = syn::parse(input)?;
    let definitions = loading::load(&options)?;
    let names = loading::name(&definitions, &options)?;
    limits::check(&names, &options)?;
    let mut code = Generator::new(&names, &options).everything();
    if let Some(path) = &options.write_to {
        listing::write(path, &code)?;
    }
    code.extend(loading::track(&definitions));
    Ok(code)
}
