//! Definitions that are valid, but would make Rust types that overflow a thread's stack.

use bw_defs::rust::Names;
use bw_defs::{MethodKind, Origin, Type};

use crate::options::Options;

/// The most memory for one entity's properties, one call's arguments or one element of a `Vec`.
/// An array with a size lies inline, and unoptimised code keeps several copies on the stack.
const MAX_INLINE_BYTES: usize = 96 << 10;

pub(crate) fn check(names: &Names<'_>, options: &Options) -> syn::Result<()> {
    let refuse = |origin: &Origin| {
        let message = format!(
            "arrays with a size take more than the limit of {} KiB here\n --> {origin}\n  \
             = help: they lie on the stack in generated code; the `dynamic` feature has no such limit",
            MAX_INLINE_BYTES >> 10
        );
        Err(syn::Error::new(options.roots[0].span(), message))
    };
    for entity in names.entities.iter().filter(|it| it.def.is_client_type() || options.has_server) {
        let properties = entity.properties.iter().map(|property| property.def);
        let mut total = 0;
        for property in properties.filter(|it| it.flags.is_client() || options.has_server) {
            total += memory(&property.ty);
            if total > MAX_INLINE_BYTES {
                return refuse(&property.origin);
            }
        }
        for method in MethodKind::ALL.into_iter().flat_map(|kind| entity.methods(kind)) {
            if method.def.args.iter().map(|arg| memory(&arg.ty)).sum::<usize>() > MAX_INLINE_BYTES {
                return refuse(&method.def.origin);
            }
        }
    }
    Ok(())
}

/// About the size of the Rust type; or just over the limit, if it or any element within it is.
fn memory(ty: &Type) -> usize {
    let size = match ty {
        Type::Sequence(sequence) => match (sequence.len, memory(&sequence.element)) {
            (None, ..=MAX_INLINE_BYTES) => size_of::<Vec<u8>>(),
            (len, element) => element.saturating_mul(len.unwrap_or(1)),
        },
        Type::Dict(dict) if !dict.self_streamed => {
            dict.fields.iter().map(|field| memory(&field.ty)).sum()
        }
        _ => ty.size().unwrap_or(size_of::<Vec<u8>>()),
    };
    size.min(MAX_INLINE_BYTES + 1)
}
