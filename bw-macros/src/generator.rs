//! What every part of the expansion needs.

use std::ops::Range;

use bw_defs::rust::{Names, Speller};
use bw_defs::{MethodKind, Type};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;

use crate::options::Options;

/// Expansion cannot fail: everything has been checked by the time one of these exists.
pub(crate) struct Generator<'a> {
    pub(crate) names: &'a Names<'a>,
    pub(crate) options: &'a Options,
    pub(crate) speller: Speller<'a>,
}

impl<'a> Generator<'a> {
    pub(crate) fn new(names: &'a Names<'a>, options: &'a Options) -> Self {
        Self { names, options, speller: Speller { names, runtime: "bw", types: "types" } }
    }

    /// The imports of each generated module, which sees nothing of the user's.
    pub(crate) fn imports(&self) -> TokenStream {
        quote! { use super::{bw, types, user_types}; }
    }

    pub(crate) fn owned(&self, ty: &Type) -> TokenStream {
        tokens(&self.speller.owned(ty))
    }

    /// The size of a type that accepts any bytes of that size. A user's type may refuse some.
    pub(crate) fn plain_size(&self, ty: &Type) -> Option<usize> {
        let is_plain = match ty {
            _ if self.options.replace.is_empty() => true,
            _ if self.speller.named(ty).is_some_and(|named| named.replacement.is_some()) => false,
            Type::Sequence(sequence) => self.plain_size(&sequence.element).is_some(),
            Type::Dict(dict) => {
                dict.fields.iter().all(|field| self.plain_size(&field.ty).is_some())
            }
            _ => true,
        };
        ty.size().filter(|_| is_plain)
    }
}

pub(crate) fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

pub(crate) fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

/// The tokens of a type as the speller wrote it, which is made of checked identifiers only.
pub(crate) fn tokens(spelled: &str) -> TokenStream {
    spelled.parse().expect("a spelled type is valid Rust")
}

/// Statements that read a run of values from `reader` into `locals`, which are of `types`.
/// `names` gives the names of a part of the run, and `size` is that of it all, if it is plain.
pub(crate) fn read_fields(
    locals: &[Ident],
    types: Option<&[TokenStream]>,
    names: impl Fn(Range<usize>) -> TokenStream,
    size: Option<usize>,
) -> TokenStream {
    /// The most that `Reader::fields` reads at once.
    const MAX_TUPLE: usize = 16;
    let mut statements = TokenStream::new();
    if locals.len() > MAX_TUPLE
        && let Some(size) = size.map(number)
    {
        statements.extend(quote!(let reader = &mut reader.fixed::<#size>()?;));
    }
    for start in (0..locals.len()).step_by(MAX_TUPLE) {
        let run = start..locals.len().min(start + MAX_TUPLE);
        let types = types.map(|types| &types[run.clone()]).map(|types| quote!(: (#(#types,)*)));
        let locals = &locals[run.clone()];
        let names = names(run);
        statements.extend(quote!(let (#(#locals,)*) #types = reader.fields(#names)?;));
    }
    statements
}

/// The sides of the server, with the names of their mailboxes.
pub(crate) const SIDES: [(MethodKind, &str); 2] =
    [(MethodKind::Base, "Base"), (MethodKind::Cell, "Cell")];
