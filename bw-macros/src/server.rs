//! The `server` module: the other direction of every member, for `bw-server`.

use bw_defs::MethodKind;
use bw_defs::rust::{EntityNames, MethodNames, Shape};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use crate::generator::{Generator, SIDES, ident, number};
use crate::{docs, methods, server_tables};

impl Generator<'_> {
    pub(crate) fn server_module(&self) -> Option<TokenStream> {
        if !self.options.has_server {
            return None;
        }
        let entities = &self.names.entities;
        let modules = entities.iter().enumerate().map(|(kind, it)| self.server_entity(kind, it));
        let tables = bw_defs::tables::server_tables(self.names.definitions);
        let kinds = tables.iter().map(server_tables::kind);
        let fields = self.field_constants();
        let states = entities.iter().enumerate().map(|(kind, entity)| {
            let kind = number(kind);
            let module = ident(&entity.module);
            let name = ident(&entity.name);
            quote!(#kind => bw_server::support::default_state::<#module::#name>(),)
        });
        let has_long_counts = self.speller.has_long_counts();
        let called = entities.iter().enumerate().filter(|(_, it)| !exposed(it).is_empty());
        let handlers = called.clone().map(|(_, entity)| ident(&entity.handler));
        let arms = called.map(|(kind, entity)| {
            let kind = number(kind);
            let module = ident(&entity.module);
            quote!(#kind => #module::dispatch(game, &mut bw_server::support::new_call(world, request), request),)
        });
        let imports = self.imports();
        Some(quote! {
            /// The server's side of the game: all properties, setters that replicate, mailboxes to
            /// clients, and a handler trait for each type's exposed methods.
            pub mod server {
                #imports
                use ::bw_server;

                /// The tables to start a server with.
                pub fn definitions() -> bw_server::Definitions {
                    bw_server::Definitions {
                        client: super::INFO.clone(),
                        kinds: Vec::from([#(#kinds),*]),
                        has_long_counts: #has_long_counts,
                        defaults: bw_server::support::Defaults::new(|kind| match kind {
                            #(#states)*
                            _ => ::std::option::Option::None,
                        }),
                    }
                }

                /// Reads a request's arguments and calls the game's handler for it.
                pub fn dispatch<G: #(#handlers +)*>(
                    game: &mut G,
                    world: &mut bw_server::World,
                    request: &bw_server::Request<'_>,
                ) -> Result<(), bw::stream::DecodeError> {
                    match request.kind {
                        #(#arms)*
                        _ => Err(request.reader().no_such_index(request.index, 0)),
                    }
                }

                #(#modules)*
                #fields
            }
        })
    }

    fn server_entity(&self, kind: usize, entity: &EntityNames<'_>) -> TokenStream {
        let module = ident(&entity.module);
        let name = ident(&entity.name);
        let doc = docs::line(&format!("The server's side of {}.", docs::code(&entity.def.name)));
        let imports = self.imports();
        let kind = number(kind);
        let properties = self.properties_struct(entity, entity.properties.iter());
        let count = number(entity.properties.len());
        let indices = Vec::from_iter((0..entity.properties.len()).map(number));
        let fields = Vec::from_iter(entity.properties.iter().map(|it| ident(&it.field)));
        let editor = self.editor(entity);
        let clients = self.clients(entity);
        let handler = self.handler(entity);
        let handler_name = handler.as_ref().map(|_| ident(&entity.handler));
        quote! {
            pub use self::#module::{#name, #handler_name};

            #doc
            pub mod #module {
                #imports
                use ::bw_server;

                #properties

                impl bw_server::State for #name {
                    #[inline]
                    fn kind(&self) -> usize {
                        #kind
                    }

                    fn write(&self, index: usize, bytes: &mut Vec<u8>) {
                        match index {
                            #(#indices => bw_server::support::write_property(&self.#fields, bytes),)*
                            _ => {}
                        }
                    }

                    fn read(&mut self, index: usize, bytes: &[u8]) -> Result<(), bw::stream::DecodeError> {
                        match index {
                            #(#indices => bw::stream::Decode::from_bytes(bytes).map(|it| self.#fields = it),)*
                            _ => Err(bw::stream::Reader::new(bytes).no_such_index(index, #count)),
                        }
                    }
                }

                #editor
                #clients
                #handler
            }
        }
    }

    fn editor(&self, entity: &EntityNames<'_>) -> TokenStream {
        let name = ident(&entity.name);
        let doc =
            docs::line(&format!("One [`{name}`], to change. Clients are told as the flags say."));
        let setters = entity.properties.iter().enumerate().map(|(index, property)| {
            let index = number(index);
            let field = ident(&property.field);
            let set = ident(&property.hook);
            let ty = self.owned(&property.def.ty);
            let link = format!("[`{name}::{field}`]");
            let edit = self.speller.has_parts(&property.def.ty).then(|| {
                let edit = ident(&property.hook.replacen("set", "edit", 1));
                let doc = docs::line(&format!("Changes parts of {link}, and sends only those."));
                quote! {
                    #doc
                    pub fn #edit<G>(&mut self, change: impl FnOnce(&mut bw_server::PartMut<'_, #ty>) -> G) -> G {
                        bw_server::support::edit_property(&mut self.0, #index, |it| &mut it.#field, change)
                    }
                }
            });
            let try_set = property.def.unique.then(|| {
                let try_set = format_ident!("try_{}", property.hook);
                let doc = docs::line(&format!("Sets {link}, unless another save has that value."));
                quote! {
                    #doc
                    pub fn #try_set(&mut self, value: #ty) -> Result<&mut Self, bw_server::SaveError> {
                        bw_server::support::try_set_property(&mut self.0, #index, |it| &mut it.#field, value)?;
                        Ok(self)
                    }
                }
            });
            let doc = docs::line(&format!("Sets {link}."));
            quote! {
                #doc
                pub fn #set(&mut self, value: #ty) -> &mut Self {
                    bw_server::support::set_property(&mut self.0, #index, |it| &mut it.#field, value);
                    self
                }

                #edit
                #try_set
            }
        });
        quote! {
            #doc
            pub struct Mut<'w>(bw_server::Editor<'w, #name>);

            impl Mut<'_> {
                #(#setters)*
            }

            bw_server::support::impl_editor!(#name);
        }
    }

    fn clients(&self, entity: &EntityNames<'_>) -> Option<TokenStream> {
        let list = entity.methods(MethodKind::Client);
        if list.is_empty() {
            return None;
        }
        let doc = docs::line(&format!("The client methods of [`{}`].", entity.name));
        let senders = list.iter().map(|method| {
            let doc = docs::method(method);
            let function = ident(&method.function);
            let index = number(method.index);
            let (parameters, args) = self.sent_arguments(method);
            quote! {
                #doc
                #[inline]
                pub fn #function(self, #parameters) {
                    self.0.call(#index, #args);
                }
            }
        });
        Some(quote! {
            #doc
            #[must_use = "a mailbox sends nothing until one of its methods is called"]
            pub struct Clients<'w>(bw_server::ClientMailbox<'w>);

            impl Clients<'_> {
                #(#senders)*
            }

            bw_server::support::impl_mailboxes!();
        })
    }

    fn handler(&self, entity: &EntityNames<'_>) -> Option<TokenStream> {
        let exposed = exposed(entity);
        if exposed.is_empty() {
            return None;
        }
        let name = ident(&entity.name);
        let handler = ident(&entity.handler);
        let doc = docs::line(&format!(
            "What clients may ask of a [`{name}`]. A method that is left out does nothing."
        ));
        let functions = exposed.iter().map(|Exposed { function, method, .. }| {
            let doc = docs::method(method);
            let parameters = self.parameters(method);
            quote!(#doc fn #function(&mut self, cx: &mut bw_server::Call<'_, #name>, #parameters) {})
        });
        let arms = exposed.iter().map(|Exposed { side, function, method }| {
            let index = number(method.index);
            let reads = self.decode_arguments(method);
            let locals = Vec::from_iter(methods::arguments(method).map(|(name, _)| name));
            let args = self.passed(method);
            quote! {
                (bw::protocol::Side::#side, #index) => {
                    let (#(#locals,)*) = &{ #reads (#(#locals,)*) };
                    reader.finish()?;
                    G::#function(game, cx, #(#args),*);
                }
            }
        });
        Some(quote! {
            #doc
            pub trait #handler {
                #(#functions)*
            }

            pub(super) fn dispatch<G: #handler>(
                game: &mut G,
                cx: &mut bw_server::Call<'_, #name>,
                request: &bw_server::Request<'_>,
            ) -> Result<(), bw::stream::DecodeError> {
                let reader = &mut request.reader();
                match (request.side, request.index) {
                    #(#arms)*
                    (_, index) => return Err(reader.no_such_index(index, 0)),
                }
                Ok(())
            }
        })
    }

    /// `Item::COUNT` and the like, which lead an edit into one field of a dict.
    fn field_constants(&self) -> TokenStream {
        let blocks = self.names.types().iter().filter_map(|named| {
            let Shape::Struct(dict, fields) = &named.shape else { return None };
            let name = ident(&named.name);
            let count = number(fields.len());
            let constants =
                fields.iter().zip(&dict.fields).enumerate().map(|(index, (field, def))| {
                    let doc = docs::line(&format!("The way to [`Self::{field}`], in an edit."));
                    let constant = ident(&field.to_ascii_uppercase());
                    let index = number(index);
                    let field = ident(field);
                    let ty = self.owned(&def.ty);
                    quote! {
                        #doc
                        pub const #constant: bw_server::Field<Self, #ty> =
                            bw_server::support::new_field(#index, #count, |it| &mut it.#field);
                    }
                });
            Some(quote!(#[allow(non_upper_case_globals)] impl types::#name { #(#constants)* }))
        });
        quote!(#(#blocks)*)
    }
}

/// A method that a client can call.
struct Exposed<'e> {
    /// Its variant of `Side`.
    side: Ident,
    /// Its name in the handler.
    function: Ident,
    method: &'e MethodNames<'e>,
}

fn exposed<'e>(entity: &'e EntityNames<'e>) -> Vec<Exposed<'e>> {
    let mut exposed = Vec::new();
    if entity.def.can_be_on_client() {
        for (kind, side) in SIDES {
            for method in entity.methods(kind) {
                let function = format_ident!("{}_{}", kind.name(), method.function);
                exposed.push(Exposed { side: ident(side), function, method });
            }
        }
    }
    exposed
}
