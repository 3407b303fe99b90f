//! Prints the wire ids of a set of definitions.
//!
//! `cargo run -p bw-defs --example describe -- stock defs-fixtures/arena/res`

use std::error::Error;

use bw_defs::{Loader, MethodKind};

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let dialect = args.next().ok_or("usage: describe DIALECT RES...")?.parse()?;
    let definitions = Loader::new().dialect(dialect).roots(args).load()?;
    for warning in &definitions.warnings {
        eprintln!("warning: {warning}\n");
    }

    println!("digest {}", definitions.digest);
    for entity in definitions.client_types() {
        println!("{} {}", entity.type_id.unwrap_or_default(), entity.name);
        for (slot, &index) in entity.client_slots.iter().enumerate() {
            let property = &entity.properties[index];
            println!(
                "  property {slot} {}: {} = {:?}",
                property.name, property.ty, property.default
            );
        }
        for kind in MethodKind::ALL {
            for (index, method) in entity.exposed_methods(kind).iter().enumerate() {
                let args: Vec<_> = method.args.iter().map(|arg| arg.ty.to_string()).collect();
                println!("  {} method {index} {}({})", kind.name(), method.name, args.join(", "));
            }
        }
    }
    Ok(())
}
