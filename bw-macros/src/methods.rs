//! A method's arguments in each of their forms: decoded, handed to a stub, and sent.

use std::ops::Range;

use bw_defs::rust::{MethodNames, Passing};
use bw_defs::{Arg, Encoding, MethodKind, Type};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::docs;
use crate::generator::{Generator, ident, read_fields, tokens};

pub(crate) fn arguments<'m>(method: &'m MethodNames<'_>) -> impl Iterator<Item = (Ident, &'m Arg)> {
    method.args.iter().map(|name| ident(name)).zip(&method.def.args)
}

/// `Variant { a, b }`, to build or to match.
pub(crate) fn variant(
    method: &MethodNames<'_>,
    fields: impl Iterator<Item = TokenStream>,
) -> TokenStream {
    let name = ident(&method.variant);
    if method.args.is_empty() { quote!(#name) } else { quote!(#name { #(#fields),* }) }
}

pub(crate) fn pattern(method: &MethodNames<'_>) -> TokenStream {
    variant(method, arguments(method).map(|(name, _)| quote!(#name)))
}

impl Generator<'_> {
    /// Whether any client method of any type borrows from its packet.
    pub(crate) fn calls_borrow(&self) -> bool {
        self.names.client_types().any(|entity| self.any_borrows(entity.methods(MethodKind::Client)))
    }

    pub(crate) fn any_borrows(&self, methods: &[MethodNames<'_>]) -> bool {
        methods.iter().flat_map(|method| &method.def.args).any(|arg| self.speller.borrows(&arg.ty))
    }

    /// A documented variant whose fields have the types that `spell` gives.
    pub(crate) fn declare_variant(
        &self,
        method: &MethodNames<'_>,
        spell: impl Fn(&Type) -> String,
    ) -> TokenStream {
        let doc = docs::method(method);
        let variant = self.bare_variant(method, spell);
        quote!(#doc #variant)
    }

    /// A variant whose fields have the types that `spell` gives, for the caller to document.
    pub(crate) fn bare_variant(
        &self,
        method: &MethodNames<'_>,
        spell: impl Fn(&Type) -> String,
    ) -> TokenStream {
        let fields = arguments(method).map(|(name, arg)| {
            let doc = docs::line(
                &arg.comment.as_deref().map_or_else(|| docs::type_string(&arg.ty), docs::text),
            );
            let ty = tokens(&spell(&arg.ty));
            quote!(#doc #name: #ty)
        });
        variant(method, fields)
    }

    /// Statements that read each argument from `reader` into a local of its name.
    pub(crate) fn decode_arguments(&self, method: &MethodNames<'_>) -> TokenStream {
        let size: Option<usize> = method.def.args.iter().map(|arg| self.plain_size(&arg.ty)).sum();
        let mut locals = Vec::new();
        let mut types = Vec::new();
        let mut names = Vec::new();
        for (local, arg) in arguments(method) {
            names.push(arg.name.clone().unwrap_or_else(|| local.to_string()));
            types.push(tokens(&self.speller.received(&arg.ty, "")));
            locals.push(local);
        }
        if let [local] = &locals[..] {
            let ty = &types[0];
            let name = &names[0];
            return quote!(let #local: #ty = reader.field(#name)?;);
        }
        let names = |run: Range<usize>| {
            let names = &names[run];
            quote!(&[#(#names),*])
        };
        read_fields(&locals, Some(&types), names, size)
    }

    pub(crate) fn parameters(&self, method: &MethodNames<'_>) -> TokenStream {
        let parameters = arguments(method).map(|(name, arg)| {
            let ty = tokens(&self.speller.parameter(&arg.ty, ""));
            quote!(#name: #ty)
        });
        quote!(#(#parameters),*)
    }

    /// Each argument as a stub takes it, given a reference to it under its name.
    pub(crate) fn passed<'m>(
        &'m self,
        method: &'m MethodNames<'_>,
    ) -> impl Iterator<Item = TokenStream> + 'm {
        arguments(method).map(|(name, arg)| self.pass(&arg.ty, &name))
    }

    pub(crate) fn pass(&self, ty: &Type, name: &Ident) -> TokenStream {
        match self.speller.passing(ty) {
            Passing::Copy => quote!(*#name),
            Passing::Reference => quote!(#name),
            Passing::Optional => quote!(#name.as_ref()),
        }
    }

    /// A mailbox's parameters, and all of them as one value to encode.
    pub(crate) fn sent_arguments(&self, method: &MethodNames<'_>) -> (TokenStream, TokenStream) {
        let mut parameters = Vec::new();
        let mut values = Vec::new();
        for (name, Arg { ty, .. }) in arguments(method) {
            let is_optional = matches!(ty, Type::Dict(dict) if dict.allow_none);
            let is_bytes = ty.encoding() == Some(Encoding::String) || self.speller.is_bytes(ty);
            if is_bytes && !is_optional {
                parameters.push(quote!(#name: impl AsRef<[u8]>));
                values.push(quote!(#name.as_ref()));
                continue;
            }
            let parameter = tokens(&self.speller.parameter(ty, ""));
            parameters.push(quote!(#name: #parameter));
            values.push(match ty {
                Type::Scalar(it) if it.encoding == Encoding::Utf16 => {
                    quote!(bw::stream::Utf16(#name))
                }
                Type::Sequence(it) if it.len.is_none() && self.speller.has_long_counts() => {
                    quote!(bw::stream::Long(#name))
                }
                _ => quote!(#name),
            });
        }
        (quote!(#(#parameters),*), pairs(&values))
    }

    /// A mailbox's method, which calls the exposed method at `index`.
    pub(crate) fn sender(&self, method: &MethodNames<'_>, index: TokenStream) -> TokenStream {
        self.documented_sender(docs::method(method), method, index)
    }

    pub(crate) fn documented_sender(
        &self,
        doc: TokenStream,
        method: &MethodNames<'_>,
        index: TokenStream,
    ) -> TokenStream {
        if method.def.call_stops_server(self.names.definitions.dialect) {
            return quote!();
        }
        let function = ident(&method.function);
        let (parameters, args) = self.sent_arguments(method);
        quote! {
            #doc
            #[inline]
            pub fn #function(self, #parameters) -> Result<(), bw::SendError> {
                self.0.call(#index, #args)
            }
        }
    }
}

/// A balanced tree of pairs, so that a long list stays within the compiler's recursion limit.
fn pairs(values: &[TokenStream]) -> TokenStream {
    match values {
        [] => quote!(()),
        [only] => only.clone(),
        _ => {
            let (first, second) = values.split_at(values.len() / 2);
            let first = pairs(first);
            let second = pairs(second);
            quote!((#first, #second))
        }
    }
}
