//! The constants and tables that describe the whole set.

use bw_defs::rust::EntityNames;
use bw_defs::{Exposure, MethodKind, StreamSize};
use proc_macro2::TokenStream;
use quote::quote;

use crate::docs;
use crate::generator::{Generator, SIDES, number, tokens};

impl Generator<'_> {
    pub(crate) fn constants(&self) -> TokenStream {
        let definitions = self.names.definitions;
        let digest_doc =
            docs::line(&format!("What the server compares at login: `{}`.", definitions.digest));
        let digest = hex(&definitions.digest.0);
        let fingerprint = hex(&definitions.fingerprint);
        let constants = &definitions.constants;
        let [client, base, cell] = MethodKind::ALL.map(|kind| number(constants.max_methods(kind)));
        let properties = number(constants.max_client_properties);
        quote! {
            #digest_doc
            pub const DIGEST: bw::Digest = bw::Hash(#digest);

            /// A SHA-256 of everything that decides the bytes, including what [`DIGEST`] leaves out.
            pub const FINGERPRINT: bw::Fingerprint = bw::Hash(#fingerprint);

            /// The longest member lists, which decide message ids.
            pub const CONSTANTS: bw::Constants = bw::Constants {
                max_exposed_client_method_count: #client,
                max_exposed_base_method_count: #base,
                max_exposed_cell_method_count: #cell,
                max_client_server_property_count: #properties,
            };
        }
    }

    pub(crate) fn tables(&self) -> TokenStream {
        let mut types = Vec::new();
        for entity in self.names.client_types() {
            types.resize(entity.def.type_id.unwrap_or_default().into(), quote!(None));
            types.push(type_info(entity));
        }
        quote! {
            static INFO: bw::schema::SchemaInfo = {
                use ::std::borrow::Cow::Borrowed;
                use bw::schema::{ExposedInfo, MemberInfo, SchemaInfo, TypeInfo};

                SchemaInfo {
                    digest: DIGEST,
                    fingerprint: FINGERPRINT,
                    constants: CONSTANTS,
                    types: Borrowed(&[#(#types),*]),
                }
            };
        }
    }
}

fn hex(bytes: &[u8]) -> TokenStream {
    let bytes = bytes.iter().map(|byte| tokens(&format!("{byte:#04X}")));
    quote!([#(#bytes),*])
}

fn type_info(entity: &EntityNames<'_>) -> TokenStream {
    let def = entity.def;
    let name = &def.name;
    let id = number(def.type_id.unwrap_or_default().into());
    let slots = def.client_slots.iter().map(|&index| &entity.properties[index]);
    let properties = slots.map(|property| member(&property.full_name, property.def.stream_size));
    let [base_properties, cell_properties] = [true, false].map(|is_base| {
        let properties = def.client_properties().filter(|it| it.flags.is_base() == is_base);
        let indices = properties.filter_map(|property| property.client_index).map(number);
        quote!(#(#indices),*)
    });
    let client_methods = def.exposed_methods(MethodKind::Client);
    let client_methods =
        client_methods.iter().map(|method| member(&method.name, method.stream_size));
    let [base_methods, cell_methods] = SIDES.map(|(kind, _)| {
        let methods = def.exposed_methods(kind).into_iter().map(|method| {
            let name = &method.name;
            let is_own_client_only = method.exposure == Exposure::OwnClient;
            quote!(ExposedInfo::new(#name, #is_own_client_only))
        });
        quote!(#(#methods),*)
    });
    quote! {
        Some(TypeInfo {
            name: bw::stream::Name::Static(#name),
            id: #id,
            properties: Borrowed(&[#(#properties),*]),
            base_properties: Borrowed(&[#base_properties]),
            cell_properties: Borrowed(&[#cell_properties]),
            client_methods: Borrowed(&[#(#client_methods),*]),
            base_methods: Borrowed(&[#base_methods]),
            cell_methods: Borrowed(&[#cell_methods]),
        })
    }
}

fn member(name: &str, size: StreamSize) -> TokenStream {
    let (constructor, size) = match size {
        StreamSize::Fixed(size) => (quote!(fixed), number(size)),
        StreamSize::Variable(width) => (quote!(variable), number(width.into())),
    };
    quote!(MemberInfo::#constructor(#name, #size))
}
