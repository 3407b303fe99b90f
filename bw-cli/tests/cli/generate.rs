//! What the generated code does is tested by the checks of the bindings, which compile and run it.

use crate::support::*;

fn generate(language: &str, out: &Folder, options: &[&str]) -> Run {
    let arguments = ["defs", "generate", language, "-qr", &arena(), "-o", &out.path("out")];
    bw(arguments.iter().chain(options))
}

#[test]
fn a_starter_class_is_kept_and_a_stub_is_replaced() {
    let out = Folder::with(&[]);
    generate("cpp", &out, &[]).ok();
    let stub = out.read("out/Avatar_Stub.hpp");
    out.write("out/Avatar.hpp", "mine");
    out.write("out/Avatar_Stub.hpp", "stale");
    generate("cpp", &out, &[]).ok();
    assert_eq!((&*out.read("out/Avatar.hpp"), out.read("out/Avatar_Stub.hpp")), ("mine", stub));
}

#[test]
fn nothing_that_only_the_server_uses_is_shipped() {
    let out = Folder::with(&[]);
    generate("typescript", &out, &[]).ok();
    let code = out.read("out/entities.ts");
    let (_, embedded) = code.rsplit_once("embedded: \"").unwrap();
    let embedded = embedded.split('"').next().unwrap();
    let embedded = data_encoding::BASE64.decode(embedded.as_bytes()).unwrap();
    let all = code + &String::from_utf8_lossy(&embedded);
    assert!(all.matches("enterWorld").count() == 2);
    for private in ["lastAttacker", "onCharacterLeft", "loot"] {
        assert!(!all.contains(private), "{private}");
    }
}

#[test]
fn copied_templates_give_the_same_files_until_they_are_changed() {
    let [built_in, copied, templates] = [(); 3].map(|()| Folder::with(&[]));
    bw(["defs", "templates", "cpp", "-o", &templates.path("")]).ok();
    templates.write("ids.txt.j2", "{{ entities[1].id }}={{ entities[1].typeId }}");
    generate("cpp", &built_in, &[]).ok();
    generate("cpp", &copied, &["--template", &templates.path("")]).ok();
    for name in built_in.list() {
        assert_eq!(copied.read(&name), built_in.read(&name), "{name}");
    }
    assert_eq!(copied.read("out/ids.txt"), "Avatar=1");
}

#[test]
fn a_base_class_must_be_a_name() {
    let out = Folder::with(&[]);
    generate("typescript", &out, &["--base-class", "Actor"]).fails("only for C++");
    let run = generate("cpp", &out, &["--base-class", "A {}; class B"]);
    assert!(run.status == Some(2) && out.list().is_empty());
}
