//! The macro's arguments.

use std::fmt::Display;
use std::str::FromStr;

use bw_defs::{Dialect, Digest};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::{LitStr, Token, braced, bracketed};

const KNOWN: &str = "dialect, client_types, self_streaming, digest, replace, required_methods, \
    server, write_to and quiet";

#[derive(Default)]
pub(crate) struct Options {
    /// The `$crate` of the wrapping macro, which holds under any name for the dependency.
    pub(crate) runtime: TokenStream,
    pub(crate) roots: Vec<LitStr>,
    pub(crate) dialect: Option<Dialect>,
    pub(crate) client_types: Option<Vec<String>>,
    pub(crate) self_streaming: Option<Vec<String>>,
    pub(crate) digest: Option<Digest>,
    pub(crate) replace: Vec<(Ident, syn::Path)>,
    pub(crate) has_required_methods: bool,
    pub(crate) has_server: bool,
    pub(crate) write_to: Option<LitStr>,
    pub(crate) is_quiet: bool,
}

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let runtime: TokenTree = input.parse()?;
        let mut options = Self { runtime: runtime.into(), ..Self::default() };
        input.parse::<Token![;]>()?;
        if !input.peek(LitStr) {
            return Err(input.error("expected the path of a resource folder, such as \"res\""));
        }
        let mut given = Vec::new();
        while !input.is_empty() {
            if input.peek(LitStr) {
                options.roots.push(input.parse()?);
            } else {
                let name: Ident = input.parse()?;
                if given.contains(&name) {
                    return Err(syn::Error::new(name.span(), format!("`{name}` is given twice")));
                }
                options.parse_option(&name, input)?;
                given.push(name);
            }
            separator(input)?;
        }
        Ok(options)
    }
}

impl Options {
    fn parse_option(&mut self, name: &Ident, input: ParseStream<'_>) -> syn::Result<()> {
        match &*name.to_string() {
            "dialect" => self.dialect = Some(parsed_string(value(input)?)?),
            "client_types" => self.client_types = Some(strings(value(input)?)?),
            "self_streaming" => self.self_streaming = Some(strings(value(input)?)?),
            "digest" => self.digest = Some(parsed_string(value(input)?)?),
            "replace" => self.replace = replacements(value(input)?)?,
            "write_to" => self.write_to = Some(value(input)?.parse()?),
            "required_methods" => self.has_required_methods = true,
            "server" if !cfg!(feature = "server") => {
                let message =
                    "the `server` option needs `bw-server` among the crate's dependencies";
                return Err(syn::Error::new(name.span(), message));
            }
            "server" => self.has_server = true,
            "quiet" => self.is_quiet = true,
            _ => {
                let message = format!("unknown option `{name}`; the options are {KNOWN}");
                return Err(syn::Error::new(name.span(), message));
            }
        }
        Ok(())
    }
}

/// Skips the `=` before an option's value.
fn value(input: ParseStream<'_>) -> syn::Result<ParseStream<'_>> {
    input.parse::<Token![=]>()?;
    Ok(input)
}

fn parsed_string<T: FromStr<Err: Display>>(input: ParseStream<'_>) -> syn::Result<T> {
    let literal: LitStr = input.parse()?;
    literal.value().parse().map_err(|error| syn::Error::new(literal.span(), error))
}

fn strings(input: ParseStream<'_>) -> syn::Result<Vec<String>> {
    let list;
    bracketed!(list in input);
    let mut strings = Vec::new();
    while !list.is_empty() {
        strings.push(list.parse::<LitStr>()?.value());
        separator(&list)?;
    }
    Ok(strings)
}

fn replacements(input: ParseStream<'_>) -> syn::Result<Vec<(Ident, syn::Path)>> {
    let map;
    braced!(map in input);
    let mut entries = Vec::new();
    let mut paths = Vec::new();
    while !map.is_empty() {
        let name: Ident = map.parse()?;
        map.parse::<Token![:]>()?;
        let path: syn::Path = map.parse()?;
        separator(&map)?;

        if entries.iter().any(|(other, _)| *other == name) {
            return Err(syn::Error::new(name.span(), format!("`{name}` is replaced twice")));
        }
        let spelled = path.to_token_stream().to_string();
        if paths.contains(&spelled) {
            let message = "one type cannot stream in two ways; wrap it in a type of its own";
            return Err(syn::Error::new_spanned(path, message));
        }
        paths.push(spelled);
        entries.push((name, path));
    }
    Ok(entries)
}

/// Skips the comma after an item of a list. The last item needs none.
fn separator(list: ParseStream<'_>) -> syn::Result<()> {
    if !list.is_empty() {
        list.parse::<Token![,]>()?;
    }
    Ok(())
}
