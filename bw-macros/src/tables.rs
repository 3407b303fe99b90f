//! The constants and tables that describe the whole set.

use bw_defs::tables::{ClientMember, ClientTable, ExposedMethod, client_tables};
use bw_defs::{MethodKind, StreamSize};
use proc_macro2::TokenStream;
use quote::quote;

use crate::docs;
use crate::generator::{Generator, number, tokens};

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
        for table in client_tables(self.names.definitions) {
            types.push(match table {
                Some(table) => type_info(&table),
                None => quote!(None),
            });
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

fn type_info(table: &ClientTable<'_>) -> TokenStream {
    let name = table.name;
    let id = number(table.id.into());
    let properties = members(&table.properties);
    let own_properties = number(table.own_properties);
    let base_properties = indices(&table.base_properties);
    let cell_properties = indices(&table.cell_properties);
    let client_methods = members(&table.client_methods);
    let base_methods = exposed_methods(&table.base_methods);
    let cell_methods = exposed_methods(&table.cell_methods);
    quote! {
        Some(TypeInfo {
            name: bw::stream::Name::Static(#name),
            id: #id,
            properties: Borrowed(#properties),
            own_properties: #own_properties,
            base_properties: Borrowed(#base_properties),
            cell_properties: Borrowed(#cell_properties),
            client_methods: Borrowed(#client_methods),
            base_methods: Borrowed(#base_methods),
            cell_methods: Borrowed(#cell_methods),
        })
    }
}

fn indices(indices: &[u8]) -> TokenStream {
    let indices = indices.iter().map(|&index| number(index.into()));
    quote!(&[#(#indices),*])
}

fn members(members: &[ClientMember]) -> TokenStream {
    let members = members.iter().map(|ClientMember { name, size }| match *size {
        StreamSize::Fixed(size) => {
            let size = number(size);
            quote!(MemberInfo::fixed(#name, #size))
        }
        StreamSize::Variable(width) => {
            let width = number(width.into());
            quote!(MemberInfo::variable(#name, #width))
        }
    });
    quote!(&[#(#members),*])
}

fn exposed_methods(methods: &[ExposedMethod<'_>]) -> TokenStream {
    let methods = methods.iter().map(|ExposedMethod { name, is_own_client_only }| {
        quote!(ExposedInfo::new(#name, #is_own_client_only))
    });
    quote!(&[#(#methods),*])
}
