//! What a server needs to know of each entity type, as an expression.

use bw_defs::MethodKind;
use bw_defs::rust::EntityNames;
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};

pub(crate) fn kind(entity: &EntityNames<'_>) -> TokenStream {
    let def = entity.def;
    let name = &def.name;
    let type_id = optional(def.type_id);
    let has_cell = def.has_cell;
    let volatile = def.volatile.distances().map(metres);
    let is_detailed = def.detailed_position;
    let levels = def.lod_levels.iter().map(|level| {
        let [distance, hysteresis] = [level.distance, level.hysteresis].map(metres);
        quote!((#distance, #hysteresis))
    });
    let appeal_radius = metres(def.appeal_radius);
    let properties = def.properties.iter().map(|it| {
        let name = it.full_name();
        let flags = it.flags;
        let client_index =
            optional(it.client_index.filter(|_| flags.is_client()).map(|it| it as u8));
        let level =
            optional(it.detail_level.filter(|_| flags.is_other_client()).map(|it| it as u8));
        let is_base = flags.is_base();
        let is_for_own_client = flags.is_own_client() && flags.is_cell();
        let is_latest_only = it.send_latest_only;
        let has_parts = !it.ty.has_tuple();
        let is_reliable = it.reliable;
        let layout = (def.is_saved && it.persistent).then(|| it.ty.layout());
        let saved_as = optional(layout.map(|layout| quote!(bw::stream::Name::Static(#layout))));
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
            }
        }
    });
    let methods = def.exposed_methods(MethodKind::Client).into_iter().map(|it| {
        let distance = metres(it.detail_distance.unwrap_or(f32::MAX));
        let is_latest_only = it.send_latest_only;
        let is_reliable = it.reliable;
        quote! {
            bw_server::MethodRule {
                distance: #distance,
                is_latest_only: #is_latest_only,
                is_reliable: #is_reliable,
            }
        }
    });
    quote! {
        bw_server::Kind {
            name: bw::stream::Name::Static(#name),
            type_id: #type_id,
            has_cell: #has_cell,
            volatile: [#(#volatile),*],
            is_detailed: #is_detailed,
            levels: ::std::vec![#(#levels),*],
            appeal_radius: #appeal_radius,
            properties: ::std::vec![#(#properties),*],
            methods: ::std::vec![#(#methods),*],
        }
    }
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

/// A literal must be finite.
fn metres(value: f32) -> Literal {
    Literal::f32_unsuffixed(if value.is_finite() { value } else { f32::MAX })
}
