//! The macro's arguments.

use std::collections::HashSet;
use std::fmt::Display;
use std::str::FromStr;

use bw_defs::{Dialect, Digest};
use proc_macro2::{Ident, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::{LitStr, Token, braced, bracketed};

const KNOWN: &str = "dialect, client_types, self_streaming, digest, replace, required_methods, \
    server, write_to and quiet";

pub(crate) struct Options {
    /// The `$crate` of the wrapping macro, which holds under any name for the dependency.
    pub(crate) runtime: TokenTree,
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
        let mut options = Self {
            runtime: input.parse()?,
            roots: Vec::new(),
            dialect: None,
            client_types: None,
            self_streaming: None,
            digest: None,
            replace: Vec::new(),
            has_required_methods: false,
            has_server: false,
            write_to: None,
            is_quiet: false,
        };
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
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(options)
    }
}

impl Options {
    fn parse_option(&mut self, name: &Ident, input: ParseStream<'_>) -> syn::Result<()> {
        let value = || input.parse::<Token![=]>().map(|_| input);
        match &*name.to_string() {
            "dialect" => self.dialect = Some(parsed_string(value()?)?),
            "client_types" => self.client_types = Some(strings(value()?)?),
            "self_streaming" => self.self_streaming = Some(strings(value()?)?),
            "digest" => self.digest = Some(parsed_string(value()?)?),
            "replace" => self.replace = replacements(value()?)?,
            "write_to" => self.write_to = Some(value()?.parse()?),
            "required_methods" => self.has_required_methods = true,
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

fn parsed_string<T: FromStr<Err: Display>>(input: ParseStream<'_>) -> syn::Result<T> {
    let literal: LitStr = input.parse()?;
    literal.value().parse().map_err(|error| syn::Error::new(literal.span(), error))
}

fn strings(input: ParseStream<'_>) -> syn::Result<Vec<String>> {
    let list;
    bracketed!(list in input);
    Ok(list
        .parse_terminated(<LitStr as Parse>::parse, Token![,])?
        .iter()
        .map(LitStr::value)
        .collect())
}

fn replacements(input: ParseStream<'_>) -> syn::Result<Vec<(Ident, syn::Path)>> {
    let map;
    braced!(map in input);
    let entry = |input: ParseStream<'_>| {
        let (name, _): (Ident, Token![:]) = (input.parse()?, input.parse()?);
        Ok((name, input.parse::<syn::Path>()?))
    };
    let entries = Vec::from_iter(map.parse_terminated(entry, Token![,])?);
    let mut names = HashSet::new();
    let mut paths = HashSet::new();
    for (name, path) in &entries {
        if !names.insert(name) {
            return Err(syn::Error::new(name.span(), format!("`{name}` is replaced twice")));
        }
        if !paths.insert(path.to_token_stream().to_string()) {
            let message = "one type cannot stream in two ways; wrap it in a type of its own";
            return Err(syn::Error::new_spanned(path, message));
        }
    }
    Ok(entries)
}
