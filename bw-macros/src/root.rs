//! The top of the expansion: the schema, the enums over all types, and the factory.

use bw_defs::MethodKind;
use bw_defs::rust::EntityNames;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::docs;
use crate::generator::{Generator, ident, number};

impl Generator<'_> {
    /// One module holds it all, so that its parts find each other wherever the macro is called,
    /// and a user's own items shadow its names rather than clash with them.
    pub(crate) fn everything(&self) -> TokenStream {
        let runtime = &self.options.runtime;
        let constants = self.constants();
        let user_types = self.user_types();
        let entities = self.names.client_types().map(|entity| self.entity_module(entity));
        let types = self.types_module();
        let interfaces = self.interfaces_module();
        let tables = self.tables();
        let schema = self.schema();
        let calls = self.any_call();
        let changes = self.any_change();
        let factory = self.factory();
        #[cfg(feature = "server")]
        let server = self.server_module();
        #[cfg(not(feature = "server"))]
        let server = TokenStream::new();
        quote! {
            #[allow(unused_imports, unreachable_pub)]
            pub use bw_generated::*;

            #[allow(dead_code, non_camel_case_types, private_interfaces, unreachable_patterns, unreachable_pub)]
            #[allow(unreachable_code, unused_imports, unused_lifetimes, unused_variables)]
            #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
            mod bw_generated {
                use #runtime as bw;

                #constants
                #types
                #interfaces
                #(#entities)*
                #calls
                #changes
                #factory
                #server
                #schema
                #tables
                #user_types
            }
        }
    }

    /// The types of the `replace` option, each under the name of the type that it replaces.
    fn user_types(&self) -> TokenStream {
        let replaced = Vec::from_iter(self.options.replace.iter().map(|(name, _)| name));
        if replaced.is_empty() {
            return quote!(
                mod user_types {}
            );
        }
        // A user's type may have the very name that it is to stand under, so it is found first.
        let aliases = Vec::from_iter(replaced.iter().map(|it| format_ident!("Replacing{it}")));
        let paths = self.options.replace.iter().map(|(_, path)| {
            let is_upward = path.segments.first().is_some_and(|first| first.ident == "super");
            if is_upward { quote!(super::super::super::#path) } else { quote!(#path) }
        });
        quote! {
            mod user_types {
                #(pub(crate) use self::resolved::#aliases as #replaced;)*

                mod resolved {
                    use super::super::super::*;
                    #(pub(crate) type #aliases = #paths;)*
                }
            }
        }
    }

    fn with_methods(&self) -> impl Iterator<Item = &EntityNames<'_>> {
        self.names.client_types().filter(|entity| !entity.methods(MethodKind::Client).is_empty())
    }

    fn with_properties(&self) -> impl Iterator<Item = &EntityNames<'_>> {
        self.names.client_types().filter(|entity| entity.client_properties().next().is_some())
    }

    fn schema(&self) -> TokenStream {
        let all = Columns::of(self.names.client_types());
        let Columns { name, id, doc, .. } = &all;
        let Columns { name: changing, module: changing_module, .. } =
            &Columns::of(self.with_properties());
        let Columns { name: called, module: called_module, id: called_id, .. } =
            &Columns::of(self.with_methods());
        let lifetime = self.calls_borrow().then(|| quote!(<'a>));
        let counts_components = self.names.definitions.dialect.counts_components();
        quote! {
            /// The game's entity types, to give to a `Connection` or a `World`.
            #[derive(Clone, Copy, Debug, Default)]
            pub struct Entities;

            /// The properties of an entity of any type.
            #[derive(Clone, Debug, PartialEq)]
            pub enum EntityProperties {
                #(#doc #name(Box<#name>),)*
            }

            impl bw::support::Generated for Entities {
                fn visit(properties: &EntityProperties, visitor: impl bw::support::PropertiesVisitor<Self>) {
                    match *properties {
                        #(EntityProperties::#name(ref it) => visitor.visit::<#name>(it),)*
                    }
                }
            }

            impl bw::schema::Schema for Entities {
                type Properties = EntityProperties;
                type Call<'a> = EntityCall #lifetime;
                type Change = EntityChange;

                #[inline]
                fn info(&self) -> &bw::schema::SchemaInfo {
                    &INFO
                }

                fn counts_components(&self) -> bool {
                    #counts_components
                }

                #[inline]
                fn create(&self, type_id: u16) -> Option<EntityProperties> {
                    match type_id {
                        #(#id => Some(EntityProperties::#name(Box::default())),)*
                        _ => None,
                    }
                }

                #[inline]
                fn property<'p>(&self, properties: &'p EntityProperties, index: usize) -> Option<&'p dyn bw::support::Part> {
                    match properties {
                        #(EntityProperties::#changing(it) => #changing_module::property(it, index),)*
                        _ => None,
                    }
                }

                #[inline]
                fn edit(
                    &self,
                    properties: &mut EntityProperties,
                    index: usize,
                    edit: &mut bw::support::Edit<'_>,
                ) -> Result<EntityChange, bw::stream::DecodeError> {
                    match properties {
                        #(EntityProperties::#changing(it) => #changing_module::edit(it, index, edit).map(EntityChange::#changing),)*
                        _ => Err(edit.reader().no_such_index(index, 0)),
                    }
                }

                #[inline]
                fn decode_call<'a>(
                    &self,
                    type_id: u16,
                    index: usize,
                    reader: &mut bw::stream::Reader<'a>,
                ) -> Result<Self::Call<'a>, bw::stream::DecodeError> {
                    match type_id {
                        #(#called_id => #called_module::Call::decode(index, reader).map(EntityCall::#called),)*
                        _ => Err(reader.no_such_index(index, 0)),
                    }
                }
            }
        }
    }

    fn any_call(&self) -> TokenStream {
        let Columns { name, module, doc, .. } = &Columns::of(self.with_methods());
        let borrowing = |borrows: bool| borrows.then(|| quote!(<'a>));
        let lifetime = borrowing(self.calls_borrow());
        let lifetimes = self
            .with_methods()
            .map(|it| borrowing(self.any_borrows(it.methods(MethodKind::Client))));
        quote! {
            /// A client method of an entity of any type, with its arguments.
            #[derive(Debug, PartialEq)]
            pub enum EntityCall #lifetime {
                #(#doc #name(#module::Call #lifetimes),)*
            }

            impl<'a> bw::schema::Call for EntityCall #lifetime {
                #[inline]
                fn describe(&self) -> (usize, Vec<bw::Value>) {
                    match *self {
                        #(Self::#name(ref call) => bw::schema::Call::describe(call),)*
                    }
                }
            }
        }
    }

    fn any_change(&self) -> TokenStream {
        let Columns { name, module, doc, .. } = &Columns::of(self.with_properties());
        quote! {
            /// A change to a property of an entity of any type, with what it replaced.
            #[derive(Debug)]
            pub enum EntityChange {
                #(#doc #name(#module::Changed),)*
            }

            impl bw::schema::PropertyChange for EntityChange {
                #[inline]
                fn describe(&self) -> (usize, Option<&bw::stream::Nested>) {
                    match *self {
                        #(Self::#name(ref change) => bw::schema::PropertyChange::describe(change),)*
                    }
                }
            }
        }
    }

    fn factory(&self) -> TokenStream {
        let Columns { name, module, .. } = &Columns::of(self.names.client_types());
        let stub = self.names.client_types().map(|entity| ident(&entity.stub));
        let doc = name.iter().map(|name| {
            docs::line(&format!("Gives each new [`{name}`] the stub that `make` returns."))
        });
        quote! {
            /// Says which stub each type of entity gets. `G` is the game state that is lent to each update.
            #[derive(Debug)]
            #[must_use = "a factory does nothing until it is built"]
            pub struct EntityFactory<G = ()>(bw::Stubs<Entities, G>);

            impl<G: 'static> EntityFactory<G> {
                bw::support::factory!(Entities, G);

                #(
                    #doc
                    pub fn #module<U: #stub<G> + Send + Sync + 'static>(
                        mut self,
                        make: impl FnMut(bw::Entity<'_, #name>) -> U + Send + Sync + 'static,
                    ) -> Self {
                        self.0.register(make, #module::dispatch::<U, G>);
                        self
                    }
                )*
            }
        }
    }
}

/// What is said of each of several entity types, side by side.
#[derive(Default)]
struct Columns {
    name: Vec<proc_macro2::Ident>,
    module: Vec<proc_macro2::Ident>,
    id: Vec<proc_macro2::Literal>,
    doc: Vec<TokenStream>,
}

impl Columns {
    fn of<'e>(entities: impl Iterator<Item = &'e EntityNames<'e>>) -> Self {
        let mut columns = Self::default();
        for entity in entities {
            columns.name.push(ident(&entity.name));
            columns.module.push(ident(&entity.module));
            columns.id.push(number(entity.def.type_id.unwrap_or_default().into()));
            columns.doc.push(docs::line(&format!("Of [`{}`].", entity.name)));
        }
        columns
    }
}
