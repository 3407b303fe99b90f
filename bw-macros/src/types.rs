//! The `types` module: a struct for each dict, and a wrapper for each user type.

use std::ops::Range;
use std::sync::Arc;

use bw_defs::Dict;
use bw_defs::rust::{Shape, TypeNames};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use crate::docs;
use crate::generator::{Generator, ident, number, read_fields};

/// The largest dict, in bytes, that is worth the runtime's faster way with arrays.
const MAX_IN_REGISTERS: usize = 16;

impl Generator<'_> {
    pub(crate) fn types_module(&self) -> TokenStream {
        let is_wanted = |it: &&TypeNames| it.is_on_client || self.options.has_server;
        let items = self.names.types().iter().filter(is_wanted).map(|named| {
            let name = ident(&named.name);
            let conversion = named
                .replacement
                .as_ref()
                .map(|_| quote!(bw::support::stream_via!(user_types::#name, #name);));
            let item = match &named.shape {
                Shape::Struct(dict, fields) => self.dict(named, dict, fields),
                Shape::Bytes(converter) => {
                    let doc =
                        docs::line(&format!("The bytes that {} streams.", docs::code(converter)));
                    quote! {
                        #doc
                        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
                        pub struct #name<B = Vec<u8>>(pub B);

                        bw::support::byte_wrapper!(#name);
                    }
                }
            };
            quote!(#item #conversion)
        });
        let imports = self.imports();
        quote! {
            /// The game's dicts and user types.
            pub mod types {
                #imports
                #(#items)*
            }
        }
    }

    fn dict(&self, named: &TypeNames, dict: &Arc<Dict>, fields: &[String]) -> TokenStream {
        let name = ident(&named.name);
        let original = dict.alias.as_deref().or(dict.type_name.as_deref());
        let facts =
            original.map_or("An inline dict.".into(), |it| format!("The dict {}.", docs::code(it)));
        let doc = docs::item(dict.comment.as_deref(), &facts, &dict.origin);
        let field_docs = dict.fields.iter().map(|field| {
            let facts =
                format!("Field {}: {}.", docs::code(&field.name), docs::type_string(&field.ty));
            docs::item(field.comment.as_deref(), &facts, &field.origin)
        });
        let field: Vec<_> = fields.iter().map(|field| ident(field)).collect();
        let original: Vec<_> = dict.fields.iter().map(|field| &field.name).collect();
        let types = dict.fields.iter().map(|field| self.owned(&field.ty));
        let defaults = dict.fields.iter().map(|field| self.default(&field.ty, &field.default));
        let indices =
            (0..fields.len() - 1).map(number).map(|index| quote!(#index)).chain([quote!(_)]);

        let size: Option<usize> = dict.fields.iter().map(|field| self.plain_size(&field.ty)).sum();
        let fixed_size = size.map(number);
        let copy = fixed_size.is_some().then(|| quote!(Copy,));
        let size_constant =
            fixed_size.as_ref().map(|it| quote!(const SIZE: Option<usize> = Some(#it);));
        let narrow_writer =
            fixed_size.as_ref().map(|it| quote!(let writer = &mut writer.fixed::<#it>();));
        let length = match &fixed_size {
            Some(size) => quote!(#size),
            None => quote!([#(bw::stream::Encode::encoded_len(&self.#field)),*].iter().sum()),
        };
        let small_size = size.filter(|size| (1..=MAX_IN_REGISTERS).contains(size)).map(number);
        let encode_all =
            small_size.as_ref().map(|size| quote!(bw::support::plain!(encode, #size);));
        let decode_all =
            small_size.as_ref().map(|size| quote!(bw::support::plain!(decode, #size);));
        let names = |run: Range<usize>| {
            let start = number(run.start);
            if run.start > 0 { quote!(&Self::__FIELDS[#start..]) } else { quote!(Self::__FIELDS) }
        };
        // As a local, `reader` would hide the reader, and `_1` could be taken for a wrapper's name.
        let is_unfit = |field: &Ident| field == "reader" || field.to_string().starts_with('_');
        let local = |field| if is_unfit(field) { format_ident!("_{field}") } else { field.clone() };
        let locals = Vec::from_iter(field.iter().map(local));
        let reads = read_fields(&locals, None, names, size);
        let values = field.iter().zip(&locals).map(|(field, local)| {
            if field == local { quote!(#field) } else { quote!(#field: #local) }
        });

        quote! {
            #doc
            #[derive(Clone, #copy Debug, PartialEq)]
            pub struct #name {
                #(#field_docs pub #field: #types,)*
            }

            impl #name {
                const __FIELDS: &[&str] = &[#(#original),*];
            }

            impl Default for #name {
                #[inline]
                fn default() -> Self {
                    Self { #(#field: #defaults),* }
                }
            }

            impl bw::stream::Encode for #name {
                #size_constant

                #[inline]
                fn encoded_len(&self) -> usize {
                    #length
                }

                #[inline]
                fn encode(&self, writer: &mut bw::stream::Writer<'_>) {
                    #narrow_writer
                    #(bw::stream::Encode::encode(&self.#field, writer);)*
                }

                #encode_all
            }

            impl bw::stream::Decode<'_> for #name {
                #[inline]
                fn decode(reader: &mut bw::stream::Reader<'_>) -> Result<Self, bw::stream::DecodeError> {
                    #reads
                    Ok(Self { #(#values),* })
                }

                #decode_all
            }

            impl bw::stream::ToValue for #name {
                #[inline]
                fn to_value(&self) -> bw::Value {
                    bw::Value::of_fields(Self::__FIELDS, &[#(&self.#field),*])
                }
            }

            impl bw::support::DataType for #name {
                #[inline]
                fn change(
                    &mut self,
                    path: &mut bw::support::PathReader<'_>,
                ) -> Result<Box<dyn bw::support::Part>, bw::stream::DecodeError> {
                    match path.field_among(Self::__FIELDS)? {
                        #(#indices => path.visit(&mut self.#field),)*
                    }
                }
            }
        }
    }
}
