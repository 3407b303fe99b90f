//! The `interfaces` module: one trait for each parent and interface.

use bw_defs::rust::{InterfaceNames, Passing};
use bw_defs::{MethodKind, PartKind};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::generator::{Generator, SIDES, ident, number};
use crate::{docs, methods};

impl Generator<'_> {
    pub(crate) fn interfaces_module(&self) -> TokenStream {
        let imports = self.imports();
        let interfaces = self.names.interfaces.iter().map(|it| self.interface(it));
        quote! {
            /// What entity types share through `Parent` and `Implements`, for code that serves them all.
            pub mod interfaces {
                #imports
                #(#interfaces)*
            }
        }
    }

    fn interface(&self, interface: &InterfaceNames<'_>) -> TokenStream {
        let module = ident(&interface.module);
        let name = ident(&interface.name);
        let def = interface.def;
        let kind = if def.kind == PartKind::Parent { "parent" } else { "interface" };
        let module_doc =
            docs::line(&format!("All that belongs to the {kind} {}.", docs::code(&def.name)));
        let facts = format!("The entity types that have the {kind} {}.", docs::code(&def.name));
        let doc = docs::item(def.comment.as_deref(), &facts, &def.origin);

        let first = &interface.implementers[0];
        let getter_docs = first
            .properties
            .iter()
            .map(|it| docs::line(&format!("Property {}.", docs::code(&it.full_name))));
        let getters: Vec<_> = first.properties.iter().map(|it| ident(&it.field)).collect();
        let types: Vec<_> = first.properties.iter().map(|it| self.owned(&it.def.ty)).collect();
        let constants = [ident("BASE_INDICES"), ident("CELL_INDICES")];
        let implementations = interface.implementers.iter().map(|implementer| {
            let entity = ident(&self.names.entities[implementer.entity].name);
            let fields = implementer.properties.iter().map(|it| ident(&it.field));
            let indices = SIDES.map(|(kind, _)| {
                let indices = implementer.methods(kind).iter().map(|method| number(method.index));
                quote!(&[#(#indices),*])
            });
            quote! {
                impl #name for super::super::#entity {
                    #(const #constants: &'static [usize] = #indices;)*
                    #(#[inline] fn #getters(&self) -> &#types { &self.#fields })*
                }
            }
        });
        let mailboxes = SIDES.iter().zip(&constants).map(|(&(kind, side), indices)| {
            self.shared_mailbox(interface, kind, side, quote!(#indices))
        });
        let imports = self.imports();
        let calls = self.shared_calls(interface);
        quote! {
            pub use self::#module::#name;

            #module_doc
            pub mod #module {
                #imports

                #doc
                pub trait #name: bw::schema::EntityType<Schema = super::super::Entities> {
                    #(#[doc(hidden)] const #constants: &'static [usize];)*
                    #(#getter_docs fn #getters(&self) -> &#types;)*
                }

                #(#implementations)*
                #calls
                #(#mailboxes)*
            }
        }
    }

    fn shared_calls(&self, interface: &InterfaceNames<'_>) -> Option<TokenStream> {
        let list = interface.implementers[0].methods(MethodKind::Client);
        if list.is_empty() {
            return None;
        }
        let mut types = list.iter().flat_map(|method| &method.def.args).map(|arg| &arg.ty);
        let borrows =
            types.any(|ty| self.speller.borrows(ty) || self.speller.passing(ty) != Passing::Copy);
        let lifetime = borrows.then(|| quote!(<'a>));
        let variants =
            list.iter().map(|it| self.bare_variant(it, |ty| self.speller.parameter(ty, "'a")));
        let variant_docs = list.iter().map(docs::shared_method);
        let arms = interface.implementers.iter().flat_map(|implementer| {
            let entity = &self.names.entities[implementer.entity];
            let module = ident(&entity.module);
            let name = ident(&entity.name);
            implementer.methods(MethodKind::Client).iter().zip(list).map(move |(own, shared)| {
                let fields = methods::arguments(shared).zip(self.passed(own));
                let shared = methods::variant(shared, fields.map(|((field, _), value)| quote!(#field: #value)));
                let own = methods::pattern(own);
                quote!(super::super::EntityCall::#name(super::super::#module::Call::#own) => Self::#shared,)
            })
        });
        let any_lifetime = self.calls_borrow().then(|| quote!(<'_>));
        Some(quote! {
            /// One of its client methods, with its arguments, whatever the entity's type.
            #[derive(Clone, Copy, Debug)]
            pub enum Call #lifetime {
                #(#variant_docs #variants,)*
            }

            impl<'a> Call #lifetime {
                /// Any entity's call, if it is one of these.
                #[inline]
                pub fn of(call: &'a super::super::EntityCall #any_lifetime) -> Option<Self> {
                    Some(match call {
                        #(#arms)*
                        _ => return None,
                    })
                }
            }
        })
    }

    fn shared_mailbox(
        &self,
        interface: &InterfaceNames<'_>,
        kind: MethodKind,
        side: &str,
        indices: TokenStream,
    ) -> Option<TokenStream> {
        let list = interface.implementers[0].methods(kind);
        if list.is_empty() {
            return None;
        }
        let name = ident(&interface.name);
        let mailbox = format_ident!("{side}Mailbox");
        let function = ident(kind.name());
        let doc = docs::line(&format!("The exposed {} methods of [`{name}`].", kind.name()));
        let senders = list.iter().enumerate().map(|(at, method)| {
            let at = number(at);
            self.documented_sender(docs::shared_method(method), method, quote!(self.1[#at]))
        });
        let side = ident(side);
        Some(quote! {
            #doc
            #[derive(Clone, Copy, Debug)]
            pub struct #mailbox<'w>(bw::Mailbox<'w, super::super::Entities>, &'static [usize]);

            impl #mailbox<'_> {
                #(#senders)*
            }

            #doc
            pub fn #function<U: #name>(entity: bw::Entity<'_, U>) -> #mailbox<'_> {
                #mailbox(entity.mailbox(bw::protocol::Side::#side), U::#indices)
            }
        })
    }
}
