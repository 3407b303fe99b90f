//! The stub trait of one client type, and the function that hands it each event.

use bw_defs::rust::{EntityNames, LIFECYCLE_METHODS, Passing};
use bw_defs::{Encoding, MethodKind};
use proc_macro2::TokenStream;
use quote::quote;

use crate::generator::{Generator, ident, tokens};
use crate::{docs, methods};

impl Generator<'_> {
    pub(crate) fn stub_trait(&self, entity: &EntityNames<'_>) -> TokenStream {
        let name = ident(&entity.name);
        let context = quote!(&mut bw::Context<'_, #name, G>);
        let mut functions = Vec::new();

        let body = if self.options.has_required_methods { quote!(;) } else { quote!({}) };
        for method in entity.methods(MethodKind::Client) {
            let doc = docs::method(method);
            let function = ident(&method.function);
            let parameters = self.parameters(method);
            functions.push(quote!(#doc fn #function(&mut self, cx: #context, #parameters) #body));
        }
        for property in entity.client_properties() {
            let doc = docs::line(&format!("[`{name}::{}`] has changed.", property.field));
            let hook = ident(&property.hook);
            let (parameter, ty) = self.speller.hook_parameter(&property.def.ty);
            let parameter = ident(parameter);
            let ty = tokens(&ty);
            functions.push(quote!(#doc fn #hook(&mut self, cx: #context, #parameter: #ty) {}));
        }
        for method in LIFECYCLE_METHODS {
            let doc = docs::line(method.doc);
            let function = ident(method.name);
            let flags = method.parameters.iter().copied().map(ident);
            functions
                .push(quote!(#doc fn #function(&mut self, cx: #context, #(#flags: bool),*) {}));
        }

        let stub = ident(&entity.stub);
        let doc = docs::line(&format!(
            "The behaviour of one {}. `G` is the game state that is lent to each update.",
            docs::code(&entity.def.name)
        ));
        quote! {
            #doc
            pub trait #stub<G = ()> {
                #(#functions)*
            }
        }
    }

    pub(crate) fn stub_dispatch(&self, entity: &EntityNames<'_>) -> TokenStream {
        let name = ident(&entity.name);
        let stub = ident(&entity.stub);
        let calls = self.call_arm(entity);
        let changes = self.change_arm(entity);
        let mut lifecycle = Vec::new();
        for method in LIFECYCLE_METHODS {
            let event = tokens(method.event);
            let function = ident(method.name);
            let flags = method.parameters.iter().copied().map(ident);
            lifecycle.push(quote!(bw::Event::#event => U::#function(stub, cx, #(*#flags),*),));
        }
        quote! {
            pub(super) fn dispatch<U: #stub<G>, G>(
                stub: &mut U,
                cx: &mut bw::Context<'_, #name, G>,
                event: &bw::Event<'_, super::Entities>,
            ) {
                match event {
                    #calls
                    #changes
                    #(#lifecycle)*
                    _ => {}
                }
            }
        }
    }

    fn call_arm(&self, entity: &EntityNames<'_>) -> Option<TokenStream> {
        let mut arms = Vec::new();
        for method in entity.methods(MethodKind::Client) {
            let pattern = methods::pattern(method);
            let function = ident(&method.function);
            let args = self.passed(method);
            arms.push(quote!(Call::#pattern => U::#function(stub, cx, #(#args),*),));
        }
        if arms.is_empty() {
            return None;
        }
        let name = ident(&entity.name);
        Some(quote!(bw::Event::Call(super::EntityCall::#name(call)) => match call { #(#arms)* },))
    }

    fn change_arm(&self, entity: &EntityNames<'_>) -> Option<TokenStream> {
        let mut arms = Vec::new();
        for property in entity.client_properties() {
            let variant = ident(&property.variant);
            let hook = ident(&property.hook);
            let ty = &property.def.ty;
            let old = if ty.encoding() == Some(Encoding::String) {
                quote!(bw::BStr::new(old))
            } else if self.speller.passing(ty) == Passing::Copy && !self.speller.borrows(ty) {
                quote!(*old)
            } else {
                quote!(old)
            };
            arms.push(quote!(Changed::#variant(old) => U::#hook(stub, cx, #old),));
        }
        if arms.is_empty() {
            return None;
        }
        let name = ident(&entity.name);
        Some(
            quote!(bw::Event::Changed(super::EntityChange::#name(change)) => match change { #(#arms)* },),
        )
    }
}
