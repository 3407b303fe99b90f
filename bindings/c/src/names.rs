//! The names of types and members, kept with a zero after each.

use std::ffi::CString;

use bw_runtime::schema::{MemberInfo, SchemaInfo, TypeInfo};

use crate::pointers::c_string;

#[derive(Default)]
pub(crate) struct TypeNames {
    pub(crate) name: CString,
    pub(crate) properties: Vec<CString>,
    pub(crate) methods: Vec<CString>,
}

/// The names of each type, at its id.
pub(crate) fn of(info: &SchemaInfo) -> Vec<TypeNames> {
    let members = |list: &[MemberInfo]| list.iter().map(|it| c_string(&it.name)).collect();
    let names = |info: &TypeInfo| TypeNames {
        name: c_string(&info.name),
        properties: members(&info.properties),
        methods: members(&info.client_methods),
    };
    info.types.iter().map(|info| info.as_ref().map(names).unwrap_or_default()).collect()
}
