//! The module of one client type.

use bw_defs::MethodKind;
use bw_defs::rust::{EntityNames, PropertyNames};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::generator::{Generator, SIDES, ident, number, tokens};
use crate::{docs, methods};

impl Generator<'_> {
    pub(crate) fn entity_module(&self, entity: &EntityNames<'_>) -> TokenStream {
        let module = ident(&entity.module);
        let name = ident(&entity.name);
        let stub = ident(&entity.stub);
        let doc = docs::line(&format!("All that belongs to {}.", docs::code(&entity.def.name)));
        let type_id = number(entity.def.type_id.unwrap_or_default().into());
        let imports = self.imports();
        let properties = self.properties_struct(entity, entity.client_properties());
        let changes = self.changes(entity);
        let calls = self.calls(entity);
        let stub_trait = self.stub_trait(entity);
        let dispatch = self.stub_dispatch(entity);
        let mailboxes = SIDES.map(|(kind, side)| self.mailbox(entity, kind, side));
        quote! {
            pub use self::#module::{#name, #stub};

            #doc
            pub mod #module {
                #imports

                #properties

                impl bw::schema::EntityType for #name {
                    type Schema = super::Entities;

                    const TYPE_ID: u16 = #type_id;

                    #[inline]
                    fn of(properties: &super::EntityProperties) -> Option<&Self> {
                        match properties {
                            super::EntityProperties::#name(properties) => Some(properties),
                            _ => None,
                        }
                    }

                    #[inline]
                    fn erase(self) -> super::EntityProperties {
                        super::EntityProperties::#name(Box::new(self))
                    }
                }

                #stub_trait
                #dispatch
                #calls
                #changes
                #(#mailboxes)*
            }
        }
    }

    pub(crate) fn properties_struct<'p>(
        &self,
        entity: &EntityNames<'_>,
        properties: impl Iterator<Item = &'p PropertyNames<'p>> + Clone,
    ) -> TokenStream {
        let name = ident(&entity.name);
        let def = entity.def;
        let id = def.type_id.map_or("which no client sees".into(), |id| format!("type id {id}"));
        let facts = format!("The properties of {}, {id}.", docs::code(&def.name));
        let doc = docs::item(def.comment.as_deref(), &facts, &def.origin);
        let field_docs = properties.clone().map(docs::property);
        let fields: Vec<_> = properties.clone().map(|it| ident(&it.field)).collect();
        let types = properties.clone().map(|it| self.owned(&it.def.ty));
        let defaults = properties.map(|it| self.default(&it.def.ty, &it.def.default));
        quote! {
            #doc
            #[derive(Clone, Debug, PartialEq)]
            pub struct #name {
                #(#field_docs pub #fields: #types,)*
            }

            impl Default for #name {
                #[inline]
                fn default() -> Self {
                    Self { #(#fields: #defaults),* }
                }
            }
        }
    }

    fn calls(&self, entity: &EntityNames<'_>) -> Option<TokenStream> {
        let list = entity.methods(MethodKind::Client);
        if list.is_empty() {
            return None;
        }
        let doc = docs::line(&format!(
            "A client method of {}, with its arguments.",
            docs::code(&entity.def.name)
        ));
        let lifetime = self.any_borrows(list).then(|| quote!(<'a>));
        let variants =
            list.iter().map(|it| self.declare_variant(it, |ty| self.speller.received(ty, "'a")));
        let count = number(list.len());
        let indices = Vec::from_iter(list.iter().map(|it| number(it.index)));
        let patterns: Vec<_> = list.iter().map(methods::pattern).collect();
        let reads = list.iter().map(|method| self.decode_arguments(method));
        let args = list.iter().map(|method| {
            let names = methods::arguments(method).map(|(name, _)| name);
            quote!(bw::Value::of_each(&[#(#names),*]))
        });
        Some(quote! {
            #doc
            #[derive(Debug, PartialEq)]
            pub enum Call #lifetime {
                #(#variants,)*
            }

            impl<'a> Call #lifetime {
                /// Reads the arguments of the method with this exposed index.
                #[inline]
                pub fn decode(index: usize, reader: &mut bw::stream::Reader<'a>) -> Result<Self, bw::stream::DecodeError> {
                    Ok(match index {
                        #(#indices => { #reads Self::#patterns })*
                        _ => return Err(reader.no_such_index(index, #count)),
                    })
                }
            }

            impl<'a> bw::schema::Call for Call #lifetime {
                #[inline]
                fn describe(&self) -> (usize, Vec<bw::Value>) {
                    match self {
                        #(Self::#patterns => (#indices, #args),)*
                    }
                }
            }
        })
    }

    fn changes(&self, entity: &EntityNames<'_>) -> Option<TokenStream> {
        let list = Vec::from_iter(entity.client_properties());
        if list.is_empty() {
            return None;
        }
        let name = ident(&entity.name);
        let doc = docs::line(&format!(
            "A property of [`{name}`] that has changed, with what it was before."
        ));
        let variant_docs = list.iter().map(|it| docs::line(&format!("[`{name}::{}`].", it.field)));
        let variants: Vec<_> = list.iter().map(|it| ident(&it.variant)).collect();
        let fields: Vec<_> = list.iter().map(|it| ident(&it.field)).collect();
        let indices: Vec<_> =
            list.iter().map(|it| number(it.def.client_index.unwrap_or_default())).collect();
        let mut types = Vec::new();
        let mut edits = Vec::new();
        let mut details = Vec::new();
        for property in &list {
            let ty = self.owned(&property.def.ty);
            let has_parts = self.speller.has_parts(&property.def.ty);
            types.push(if has_parts { quote!(bw::Change<#ty>) } else { ty });
            edits.push(ident(if has_parts { "change" } else { "replace" }));
            details.push(if has_parts { quote!(old.nested()) } else { quote!(None) });
        }
        let count = number(entity.def.client_slots.len());
        Some(quote! {
            #doc
            #[derive(Debug)]
            pub enum Changed {
                #(#variant_docs #variants(#types),)*
            }

            impl bw::schema::PropertyChange for Changed {
                #[inline]
                fn describe(&self) -> (usize, Option<&bw::stream::Nested>) {
                    match self {
                        #(Self::#variants(old) => (#indices, #details),)*
                    }
                }
            }

            #[inline]
            pub(super) fn edit(
                properties: &mut #name,
                index: usize,
                edit: &mut bw::support::Edit<'_>,
            ) -> Result<Changed, bw::stream::DecodeError> {
                match index {
                    #(#indices => edit.#edits(&mut properties.#fields).map(Changed::#variants),)*
                    _ => Err(edit.reader().no_such_index(index, #count)),
                }
            }

            #[inline]
            pub(super) fn property(properties: &#name, index: usize) -> Option<&dyn bw::support::Part> {
                Some(match index {
                    #(#indices => &properties.#fields,)*
                    _ => return None,
                })
            }
        })
    }

    fn mailbox(
        &self,
        entity: &EntityNames<'_>,
        kind: MethodKind,
        side: &str,
    ) -> Option<TokenStream> {
        let list = entity.methods(kind);
        if list.is_empty() {
            return None;
        }
        let name = ident(&entity.name);
        let mailbox = format_ident!("{side}Mailbox");
        let has = format_ident!("Has{side}");
        let doc = docs::line(&format!("The exposed {} methods of [`{name}`].", kind.name()));
        let senders =
            list.iter().map(|method| self.sender(method, tokens(&method.index.to_string())));
        let side = ident(side);
        Some(quote! {
            #doc
            #[derive(Clone, Copy, Debug)]
            pub struct #mailbox<'w>(bw::Mailbox<'w, super::Entities>);

            impl #mailbox<'_> {
                #(#senders)*
            }

            impl<'w> From<bw::Mailbox<'w, super::Entities>> for #mailbox<'w> {
                #[inline]
                fn from(mailbox: bw::Mailbox<'w, super::Entities>) -> Self {
                    Self(mailbox)
                }
            }

            impl bw::support::#has for #name {
                type #side<'w> = #mailbox<'w>;
            }
        })
    }
}
