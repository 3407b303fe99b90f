use crate::support::*;

fn render(templates: &Folder, res: &str) -> (Run, Folder) {
    let out = Folder::with(&[]);
    let options = ["--template", &templates.path(""), "-o", &out.path("out"), "-r", res];
    (bw(["defs", "render"].iter().chain(&options)), out)
}

#[test]
fn templates_run_for_the_set_and_for_each_entity() {
    let templates = Folder::with(&[
        ("digest.json.j2", "\u{FEFF}{\"digest\": \"{{ constants.digest }}\"}\n"),
        ("_id.j2", "{{ entity.name }}={{ entity.clientIndex }}/{{ entityTypes | length }}"),
        (
            "py/{entity}.py.jinja",
            "{% if entity.name < 'B' %}\r\n{% include '_id.j2' %}\r\n{% endif %}\r\n",
        ),
        ("py/__init__.py", "{{ copied }}"),
        (".git/HEAD", "hidden"),
    ]);
    let (run, out) = render(&templates, &arena());
    assert_eq!(run.ok().lines().count(), 5);
    let python = ["Account", "Arena", "Avatar", "__init__"].map(|it| format!("out/py/{it}.py"));
    assert_eq!(out.list()[1..], python);
    assert_eq!(out.read("out/digest.json"), "{\"digest\": \"1D05986063935D0D95E4793A26CA455B\"}\n");
    assert_eq!(out.read("out/py/Avatar.py"), "Avatar=1/10");
    assert_eq!(out.read("out/py/__init__.py"), "{{ copied }}");
}

#[test]
fn a_faulty_template_is_named_and_nothing_is_written() {
    for (name, text, cause) in [
        ("b.j2", "\n{{ constants.digets }}", "b.j2:2"),
        ("b.j2", "{% for %}", "b.j2:1"),
        ("{entity}.j2", "{{ entity.nmae }}", "for Account"),
        ("b.j2", "{% include '../secret' %}", "../secret"),
        ("a.jinja", "", "both be written to a"),
    ] {
        let (run, out) = render(&Folder::with(&[("a.j2", "fine"), (name, text)]), &arena());
        run.fails(cause);
        assert_eq!(out.list(), [""; 0]);
    }
    render(&Folder::with(&[("a.txt", "")]), &arena()).0.fails("has no template");
}

#[test]
fn names_stay_inside_the_output_folder_and_stay_text() {
    let method = "<ClientMethods><a&b/></ClientMethods>";
    let res = Folder::res(&[("..", method), ("a:b", method)]);
    let templates = Folder::with(&[("{entity}/x.html.j2", "{{ entity.clientMethods[0].name }}")]);
    let (run, out) = render(&templates, &res.path(""));
    run.ok();
    assert_eq!(out.list(), ["out/a~3Ab/x.html", "out/~2E~2E/x.html"]);
    assert_eq!(out.read("out/a~3Ab/x.html"), "a&amp;b");
}

/// Returns the page of each type that the index links to.
fn manual(options: &[&str]) -> Vec<String> {
    let out = Folder::with(&[]);
    bw(["defs", "render", "-o", &out.path("")].iter().chain(options)).ok();
    let index = out.read("index.html");
    let links = index.split("href=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
    let pages = Vec::from_iter(links.map(|link| out.read(link)));
    assert_eq!(pages.len() + 1, out.list().len());
    pages
}

#[test]
fn the_shipped_set_is_a_manual_with_a_page_for_each_type() {
    let pages = manual(&["-r", &arena()]);
    assert_eq!(pages.len(), 10);
    let ping = "<td>ping</td> <td>3</td> <td><div>token: <code>UINT32</code></div></td>";
    assert!(squeezed(&pages[0]).join(" ").contains(ping), "{}", pages[0]);

    for Tree { name, options, expected } in trees() {
        let pages = manual(&Vec::from_iter(options.iter().map(|option| &**option)));
        assert_eq!(pages.len(), expected["entityTypes"].as_array().unwrap().len(), "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_shipped_set_renders_the_corpus() {
    for (name, dialect) in CORPUS {
        assert!(!manual(&["-r", &corpus(&format!("{name}/res")), "--dialect", dialect]).is_empty());
    }
}
