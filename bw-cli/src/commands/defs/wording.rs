//! Short forms of what the model holds, for tables.

use bw_defs::{Arg, Dict, Exposure, Method, MethodKind, Origin, Property, Type};

use crate::table::or_dash;

/// A type, with each dict that has a name given by that name.
pub(super) fn short_type(ty: &Type) -> String {
    match ty {
        Type::Sequence(sequence) => {
            let len = sequence.len.map(|len| format!("[{len}]")).unwrap_or_default();
            format!("{}{len} of {}", ty.keyword(), short_type(&sequence.element))
        }
        Type::Dict(dict) => dict_name(dict).map_or_else(|| dict_content(dict), String::from),
        _ => ty.to_string(),
    }
}

pub(super) fn dict_name(dict: &Dict) -> Option<&str> {
    dict.alias.as_deref().or(dict.type_name.as_deref())
}

pub(super) fn dict_content(dict: &Dict) -> String {
    let fields = dict.fields.iter().map(|it| format!("{}: {}", it.name, short_type(&it.ty)));
    let mut text = format!("{{{}}}", Vec::from_iter(fields).join(", "));
    if let Some(converter) = &dict.implemented_by {
        text += &format!(" {}by {converter}", if dict.self_streamed { "streamed " } else { "" });
    }
    text + if dict.allow_none { " or None" } else { "" }
}

pub(super) fn arguments(args: &[Arg]) -> String {
    let args = args.iter().map(|arg| match &arg.name {
        Some(name) => format!("{name}: {}", short_type(&arg.ty)),
        None => short_type(&arg.ty),
    });
    format!("({})", Vec::from_iter(args).join(", "))
}

pub(super) fn exposure(method: &Method) -> &'static str {
    match method.exposure {
        _ if method.kind == MethodKind::Client => "-",
        Exposure::None => "no",
        Exposure::Default => "yes",
        Exposure::OwnClient => "OWN_CLIENT",
        Exposure::AllClients => "ALL_CLIENTS",
    }
}

/// The message id, and after a dot the sub-id.
pub(super) fn method_message(method: &Method) -> String {
    or_dash(method.message_id) + &method.sub_id.map(|id| format!(".{id}")).unwrap_or_default()
}

pub(super) fn property_message(property: &Property) -> String {
    match property.message_id {
        None if property.flags.is_client() => "nested".into(),
        id => or_dash(id),
    }
}

pub(super) fn place(origin: &Origin) -> String {
    origin.to_string().trim_start_matches("scripts/").trim_start_matches("entity_defs/").into()
}
