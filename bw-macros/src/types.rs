//! The `types` module: a struct for each dict, and a wrapper for each user type.

use std::sync::Arc;

use bw_defs::Dict;
use bw_defs::rust::{Shape, TypeNames};
use proc_macro2::TokenStream;
use quote::quote;

use crate::docs;
use crate::generator::{Generator, ident, number};

impl Generator<'_> {
    pub(crate) fn types_module(&self) -> TokenStream {
        let is_wanted = |it: &&TypeNames| it.is_on_client || self.options.has_server;
        let items = self.names.types().iter().filter(is_wanted).map(|named| {
            let name = ident(&named.name);
            let conversion = named
                .replacement
                .as_ref()
                .map(|_| quote!(bw::__stream_via!(user_types::#name, #name);));
            let item = match &named.shape {
                Shape::Struct(dict, fields) => self.dict(named, dict, fields),
                Shape::Bytes(converter) => {
                    let doc =
                        docs::line(&format!("The bytes that {} streams.", docs::code(converter)));
                    quote!(bw::__byte_wrapper! { #doc #[derive(Default)] #name })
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
        let (count, indices) = (number(fields.len()), (0..fields.len()).map(number));

        let size: Option<usize> = dict.fields.iter().map(|field| self.plain_size(&field.ty)).sum();
        let (copy, size_constant, length, narrow_writer, narrow_reader) = match size.map(number) {
            Some(size) => (
                quote!(Copy,),
                quote!(const SIZE: Option<usize> = Some(#size);),
                quote!(#size),
                quote!(let writer = &mut writer.fixed::<#size>();),
                quote!(let reader = &mut reader.fixed::<#size>()?;),
            ),
            None => {
                let length =
                    quote!([#(bw::stream::Encode::encoded_len(&self.#field)),*].iter().sum());
                (quote!(), quote!(), length, quote!(), quote!())
            }
        };

        quote! {
            #doc
            #[derive(Clone, #copy Debug, PartialEq)]
            pub struct #name {
                #(#field_docs pub #field: #types,)*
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
            }

            impl bw::stream::Decode<'_> for #name {
                #[inline]
                fn decode(reader: &mut bw::stream::Reader<'_>) -> Result<Self, bw::stream::DecodeError> {
                    #narrow_reader
                    Ok(Self { #(#field: reader.field(#original)?),* })
                }
            }

            impl bw::stream::ToValue for #name {
                #[inline]
                fn to_value(&self) -> bw::Value {
                    bw::Value::of_fields(&[#(#original),*], &[#(&self.#field),*])
                }
            }

            impl bw::stream::Wire for #name {
                #[inline]
                fn change(
                    &mut self,
                    descent: &mut bw::stream::Descent<'_>,
                ) -> Result<Box<dyn bw::stream::Part>, bw::stream::DecodeError> {
                    match descent.field(#count, |index| [#(#original),*][index].into())? {
                        #(#indices => descent.visit(&mut self.#field),)*
                        _ => ::std::unreachable!(),
                    }
                }
            }
        }
    }
}
