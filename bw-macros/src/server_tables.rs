//! The server's table of each entity type, as an expression.

use bw_defs::tables::{ServerMethod, ServerProperty, ServerSignature, ServerTable};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};

pub(crate) fn kind(table: &ServerTable<'_>) -> TokenStream {
    let ServerTable { name, has_cell, is_detailed, is_manual_aoi, .. } = table;
    let signatures = table.signatures.iter().map(|list| {
        let list = list.iter().map(|ServerSignature { layout, part_defaults }| {
            quote!(bw_server::support::signature(#layout, #part_defaults))
        });
        quote!(<[bw_server::support::Signature]>::to_vec(const { &[#(#list),*] }))
    });
    let compression = optional(table.compression);
    let type_id = optional(table.type_id);
    let volatile = table.volatile.map(Literal::f32_unsuffixed);
    let levels = table.levels.iter().map(|&(distance, hysteresis)| {
        let distance = Literal::f32_unsuffixed(distance);
        let hysteresis = Literal::f32_unsuffixed(hysteresis);
        quote!((#distance, #hysteresis))
    });
    let appeal_radius = Literal::f32_unsuffixed(table.appeal_radius);
    let properties = table.properties.iter().map(property_rule);
    let methods = table.methods.iter().map(method_rule);
    // Not `vec!`, whose content `write_to` could not lay out. A constant takes no stack.
    quote! {
        bw_server::Kind {
            name: bw::stream::Name::Static(#name),
            type_id: #type_id,
            has_cell: #has_cell,
            volatile: [#(#volatile),*],
            is_detailed: #is_detailed,
            levels: Vec::from([#(#levels),*]),
            appeal_radius: #appeal_radius,
            is_manual_aoi: #is_manual_aoi,
            compression: #compression,
            signatures: [#(#signatures),*],
            properties: <[bw_server::PropertyRule]>::to_vec(const { &[#(#properties),*] }),
            methods: <[bw_server::MethodRule]>::to_vec(const { &[#(#methods),*] }),
        }
    }
}

fn property_rule(property: &ServerProperty) -> TokenStream {
    let ServerProperty {
        name,
        is_base,
        is_for_own_client,
        is_latest_only,
        is_reliable,
        has_parts,
        layout,
        part_defaults,
        is_indexed,
        is_unique,
        is_identifier,
        is_in_replays,
        ..
    } = property;
    let client_index = optional(property.client_index);
    let level = optional(property.level);
    let saved_as = match &property.saved_as {
        Some(layout) => quote!(Some(bw::stream::Name::Static(#layout))),
        None => quote!(None),
    };
    quote! {
        bw_server::PropertyRule {
            name: bw::stream::Name::Static(#name),
            client_index: #client_index,
            is_base: #is_base,
            is_for_own_client: #is_for_own_client,
            level: #level,
            is_latest_only: #is_latest_only,
            is_reliable: #is_reliable,
            has_parts: #has_parts,
            saved_as: #saved_as,
            layout: bw::stream::Name::Static(#layout),
            part_defaults: bw::stream::Name::Static(#part_defaults),
            is_indexed: #is_indexed,
            is_unique: #is_unique,
            is_identifier: #is_identifier,
            is_in_replays: #is_in_replays,
        }
    }
}

fn method_rule(method: &ServerMethod) -> TokenStream {
    let ServerMethod { is_latest_only, is_reliable, replays_others, replays_own, .. } = method;
    let distance = Literal::f32_unsuffixed(method.distance);
    quote! {
        bw_server::MethodRule {
            distance: #distance,
            is_latest_only: #is_latest_only,
            is_reliable: #is_reliable,
            replays_others: #replays_others,
            replays_own: #replays_own,
        }
    }
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(Some(#value)),
        None => quote!(None),
    }
}
