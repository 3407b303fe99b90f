//! Whether a converter streams itself, as read from its Python source.

use crate::testing::{assert_warns, dict, property, refusal, thing};
use crate::{Loader, StreamSize};

const BOTH: &str = "
class Both(object):
    def addToStream(self, obj): return ''
    def createFromStream(self, data): return None
";
const NEITHER: &str = "
class Neither(object):
    def isSameType(self, obj): return True
";
const STREAMING: &str = "
class Converter:
    def addToStream(self, obj): return ''
    def createFromStream(self, data): return None
converter = Converter()
";
const PLAIN: &str = "class Converter: pass\nconverter = Converter()";

fn converted(converter: &str, field: &str) -> String {
    format!("{}<implementedBy>{converter}</implementedBy>", dict(&[("x", field)]))
}

fn with_type(ty: &str) -> Loader {
    thing(&format!("<Properties>{}</Properties>", property("at", ty)))
}

/// Adds a root of files, which are named from `scripts`.
fn with_scripts(loader: Loader, files: &[(&str, &str)]) -> Loader {
    loader.files(files.iter().map(|&(name, text)| (format!("scripts/{name}"), text)))
}

/// A set whose one property has the converter `Grid.converter`.
fn scripts(files: &[(&str, &str)]) -> Loader {
    with_scripts(with_type(&converted("Grid.converter", "INT8")), files)
}

/// A set whose `Grid` module has the classes `Both` and `Neither`, and then `source`.
fn grid(source: &str) -> Loader {
    scripts(&[("common/Grid.py", &format!("{BOTH}{NEITHER}{source}"))])
}

#[track_caller]
fn streams(loader: &Loader) -> bool {
    let definitions = loader.load().unwrap();
    assert!(definitions.warnings.is_empty(), "{:?}", definitions.warnings);
    match definitions.entities[0].properties[0].stream_size {
        StreamSize::Variable(1) => true,
        StreamSize::Fixed(1) => false,
        other => panic!("{other:?}"),
    }
}

#[test]
fn plain_forms_are_read() {
    let streaming = [
        "converter = Both()",
        "converter = Both",
        "Other = Both\ninstance = converter = Other( )",
        "converter = Neither(); converter = Both()",
        "class converter(Neither, Both,): pass",
        "class C(Both):\n def __init__(self, a): super(C, self).__init__()\nconverter = C(a=(1))",
        "class A:\n def addToStream(s): 0\nclass B(A):\n def createFromStream(s): 0\nconverter = B()",
        "class converter:\n @staticmethod\n def addToStream(o): 0\n @classmethod\n def createFromStream(c): 0",
        "def f(*a): 0\nclass converter:\n addToStream = staticmethod(f)\n createFromStream = lambda s, d=0: d",
        "class converter(Both):\n addToStream = createFromStream = None",
        "converter = Both()\nclass Both: pass",
        "converter = Both()\nif __name__ == '__main__':\n converter = Neither()",
        "__metaclass__ = type\nclass converter(Both): pass",
    ];
    let plain = [
        "converter = Neither()",
        "class converter:\n def addToStream(self): 0",
        "class converter(dict):\n def createFromStream(self): 0",
        "class converter:\n # def addToStream(s): 0\n def createFromStream(s): 0",
        "class converter:\n '''\n def addToStream(s): 0\n '''\n def createFromStream(s): 0",
        "class converter:\n a = \"\\\"; addToStream = 1; '#\"\n createFromStream = a",
        "class converter:\n def f(s):\n  def addToStream(): 0\n  createFromStream = 1",
        "class converter:\n class Inner(Both): pass",
        "class converter: pass\ndef addToStream(o): 0\ndef createFromStream(d): 0",
        "class converter:\n def createObjFromDict(s, d): setattr(s, 'a', d); s.__dict__.update(d)",
        "class Data:\n def __init__(s): setattr(s, 'a', 1)\n def __getattr__(s, n): 0\nconverter = Neither()",
        "from math import *\nclass C(object): pass\nconverter = C()",
        "try:\n import cPickle as p\nexcept ImportError, e:\n print >>e, `0777L`, ur'\\''\nconverter = Neither()",
        "converter = \\\n Neither( # )\n)\nconverter.size = 1 <> 2",
    ];
    for source in streaming {
        assert!(streams(&grid(source)), "{source}");
    }
    for source in plain {
        assert!(!streams(&grid(source)), "{source}");
    }
}

#[test]
fn the_way_that_a_file_is_saved_does_not_matter() {
    for (source, expected) in [(STREAMING, true), (PLAIN, false)] {
        let files = [
            source.replace('\n', "\r\n").into_bytes(),
            source.replace('\n', "\r").into_bytes(),
            source.replace("    ", "\t").into_bytes(),
            // A tab reaches the same column as eight spaces.
            source.replacen("    ", "\t", 1).replace("    ", "        ").into_bytes(),
            source.replace(" = ", " = \\\r\n").into_bytes(),
            format!("\u{FEFF}{source}\n\x0C\n").into_bytes(),
            [b"# coding: latin-1\n# caf\xE9\n'\xE9'\n", source.as_bytes()].concat(),
        ];
        for file in files {
            let loader = scripts(&[]).files([("scripts/common/Grid.py", file.clone())]);
            assert_eq!(streams(&loader), expected, "{}", file.escape_ascii());
        }
    }
}

#[test]
fn what_only_running_would_tell_is_refused() {
    let cases = [
        ("", "does not define `converter`"),
        (
            "class converter:\n def __getattr__(s, n): 0",
            "`__getattr__` can supply any method (scripts/common/Grid.py:9)",
        ),
        ("class A:\n def __new__(c): 0\nclass converter(A): pass", "`__new__` can supply"),
        ("class converter:\n __metaclass__ = Meta", "a metaclass"),
        ("__metaclass__ = Meta\nclass converter: pass", "a metaclass"),
        ("@streamed\nclass converter: pass", "a decorator"),
        ("class converter:\n from Methods import *", "`import *` can supply"),
        ("class converter(Unknown): pass", "`Unknown` is not defined"),
        ("import Lib\nclass converter(Lib.Base): pass", "`Lib` is not in the roots"),
        ("class converter(Both()): pass", "is not a class"),
        ("converter = Neither()\nfrom Lib import *", "`Lib` is not in the roots"),
        ("converter = Neither()\nif a:\n from Lib import *", "could replace `converter`"),
        ("def make(): return Both()\nconverter = make()", "`make` is a function"),
        ("converter = Both() if a else Neither()", "only running this line"),
        ("converter = Neither().copy()", "only running this line"),
        ("converter = object", "not a class or an instance of one in the roots"),
        ("converter = Neither()\nif a:\n converter = Both()", "what `converter` is depends"),
        ("converter = Both()\ndel converter", "what `converter` is depends"),
        ("converter = Both()\nfor converter in a: pass", "what `converter` is depends"),
        ("converter = Both()\nwith a as converter: pass", "what `converter` is depends"),
        ("converter, other = Both(), Neither()", "what `converter` is depends"),
        (
            "class converter:\n if a:\n  def addToStream(s): 0",
            "whether the class has `addToStream`",
        ),
        ("class converter:\n addToStream = f\n del addToStream", "whether the class has"),
        ("class converter:\n @property\n def addToStream(s): 0", "whether the class has"),
        ("converter = Neither()\nconverter.addToStream = f", "`addToStream` is changed"),
        ("converter = Both()\ndel Both.addToStream", "`addToStream` is changed"),
        ("converter = Neither()\nconverter.__class__ = Both", "`__class__` is changed"),
        ("class C:\n def __init__(s): s.addToStream = f\nconverter = C()", "is changed"),
        ("converter = Neither()\nsetattr(converter, name, f)", "`setattr` can change"),
        (
            "class C:\n def up(s): setattr(s, a, f)\n def __init__(s): s.up()\nconverter = C()",
            "`setattr`",
        ),
        ("converter = Neither()\nexec 'converter = Both()'", "`exec` can change"),
        ("converter = Neither()\nLib.patch(Neither)", "can change `Neither`"),
        ("converter = Neither()\nit = converter\nLib.patch(it)", "can change `it`"),
        ("class C:\n def __init__(self): Lib.patch(self)\nconverter = C()", "can change `self`"),
        ("converter = Neither()\ndef f():\n global converter\nf()", "can change `converter`"),
        ("converter = Both()\nsys.modules[__name__] = a", "can change what an import gives"),
        ("from Grid import *", "more than 200 steps"),
        ("converter = Both(", "brackets"),
        ("converter = Both()\n'open", "a string does not end"),
        ("converter = Both()\n  a = 1", "indentation"),
        ("class converter:", "no body"),
        ("\0", "not Python 2"),
    ];
    for (source, cause) in cases {
        let error = refusal(&grid(source), cause);
        let message = "cannot tell whether these converters stream themselves: `Grid.converter`";
        assert_eq!(error.message(), message);
        assert!(!streams(&grid(source).self_streaming([""; 0])), "{source}");
        assert!(streams(&grid(source).self_streaming(["Grid.converter"])), "{source}");
    }
}

#[test]
fn a_converter_without_source_is_refused() {
    refusal(&scripts(&[]), "the module `Grid` is not in `scripts/common`");
    refusal(&scripts(&[("common/grid.py", PLAIN)]), "the module `Grid` is not in");
    refusal(&scripts(&[("editor/Grid.py", PLAIN)]), "the module `Grid` is not in");
    refusal(&scripts(&[("common/Grid.pyc", "x")]), "`scripts/common/Grid.pyc` is compiled");
    refusal(&scripts(&[("common/Grid.so", "x"), ("common/Grid.py", PLAIN)]), "is compiled");
    assert!(streams(&scripts(&[("common/Grid.pyc", "x"), ("common/Grid.py", STREAMING)])));
}

#[test]
fn imports_are_followed() {
    let listed = format!("__all__ = ['Other']{BOTH}class Other(Both): pass");
    let library = [
        ("common/Bases.py", BOTH),
        ("common/Listed.py", &listed),
        ("common/Computed.py", "__all__ = dir()"),
        ("common/pkg/__init__.py", "from . import Bases as bases"),
        ("common/pkg/Bases.py", "class Both: pass"),
        ("common/pkg/near.py", "from Bases import Both"),
        ("common/pkg/far.py", "from __future__ import absolute_import\nfrom Bases import Both"),
        ("common/pkg/sub/__init__.py", ""),
        ("common/pkg/sub/up.py", "from ..far import Both"),
        ("common/moved/__init__.py", "__path__.append(a)"),
    ];
    let importing = |source| with_scripts(scripts(&[("common/Grid.py", source)]), &library);
    for (source, expected) in [
        ("import Bases\nclass C(Bases.Both): pass\nconverter = C()", true),
        ("import os, Bases as b\nconverter = b.Both()", true),
        ("from Bases import (\n Both as converter,\n)", true),
        ("from Bases import *\nconverter = Both()", true),
        ("class Both: pass\nfrom Bases import *\nconverter = Both()", true),
        ("class Both: pass\nfrom Listed import *\nconverter = Both()", false),
        ("from Listed import *\nconverter = Other()", true),
        ("import pkg\nconverter = pkg.bases.Both()", false),
        ("from pkg.near import Both\nconverter = Both()", false),
        ("from pkg import far\nconverter = far.Both()", true),
        ("import pkg.sub.up\nconverter = pkg.sub.up.Both()", true),
    ] {
        assert_eq!(streams(&importing(source)), expected, "{source}");
    }
    refusal(&importing("from Computed import *"), "`__all__` is not a plain list");
    refusal(&importing("from moved.a import converter"), "`__path__`");
    refusal(&importing("from Bases import converter"), "Bases.py` does not define `converter`");
    assert!(streams(&with_scripts(with_type(&converted("pkg.far.Both", "INT8")), &library)));
}

#[test]
fn the_search_path_is_the_engines() {
    for folder in ["common", "common/Lib", "server_common", "base", "cell", "db", "client"] {
        assert!(streams(&scripts(&[(&format!("{folder}/Grid.py"), STREAMING)])), "{folder}");
    }
    let two_roots = |first, second| with_scripts(scripts(&[first]), &[second]);
    assert!(streams(&two_roots(("common/Grid.py", STREAMING), ("common/Grid/__init__.py", PLAIN))));
    assert!(streams(&two_roots(("common/Lib/Grid.py", PLAIN), ("common/Grid.py", STREAMING))));
    assert!(streams(&scripts(&[
        ("common/Grid.py", PLAIN),
        ("common/Grid/__init__.py", STREAMING)
    ])));
}

#[test]
fn processes_that_disagree_are_refused() {
    let hidden = scripts(&[("common/Grid.py", STREAMING), ("cell/Grid.py", PLAIN)]);
    refusal(&hidden, "it streams itself in a BaseApp, but not in a CellApp");
    let missing = |source| scripts(&[("cell/Grid.py", source), ("base/Thing.py", "pass")]);
    refusal(&missing(STREAMING), "it streams itself in a CellApp, but not in a BaseApp");
    assert!(!streams(&missing(PLAIN)));
}

#[test]
fn only_converters_that_reach_a_client_need_an_answer() {
    let unknown = converted("Absent.converter", "INT8");
    let on_server =
        format!("<Properties><p><Type>{unknown}</Type><Flags>BASE</Flags></p></Properties>");
    assert!(thing(&on_server).load().unwrap().warnings.is_empty());
    let exposed =
        format!("<BaseMethods><m><Exposed/><Arg>ARRAY<of>{unknown}</of></Arg></m></BaseMethods>");
    refusal(&thing(&exposed), "`Absent.converter`");

    let nested = with_type(&converted("Grid.converter", &unknown));
    assert!(streams(&with_scripts(nested.clone(), &[("common/Grid.py", STREAMING)])));
    refusal(&with_scripts(nested, &[("common/Grid.py", PLAIN)]), "`Absent.converter`");
}

#[test]
fn a_refusal_names_the_converters_that_the_list_must_hold() {
    let loader = with_type(&converted("Absent.converter", &converted("Grid.converter", "INT8")));
    let loader = with_scripts(loader, &[("common/Grid.py", STREAMING)]);
    refusal(&loader, "`Grid.converter` does stream itself, so the list must name it");
}

#[test]
fn the_option_overrides_the_source_with_a_warning() {
    let left_out = grid("converter = Both()").self_streaming([""; 0]).load().unwrap();
    assert_eq!(left_out.entities[0].properties[0].stream_size, StreamSize::Fixed(1));
    assert_warns(&left_out, "streams itself, but the `self_streaming` option leaves it out");
    let named = grid("converter = Neither()").self_streaming(["Grid.converter"]).load().unwrap();
    assert_eq!(named.entities[0].properties[0].stream_size, StreamSize::Variable(1));
    assert_warns(&named, "does not stream itself, but the `self_streaming` option names it");
}

#[test]
fn damaged_or_vast_source_gives_an_answer_or_a_refusal() {
    let source = format!("from . import (a as b)\nimport c.d\n@e\ndef f(): 'g\\''{STREAMING}");
    for at in 0..source.len() {
        let cut = [&source[..at], &source[at + 1..]].concat();
        for damaged in [&source[..at], &source[at..], &cut] {
            if let Err(error) = scripts(&[("common/Grid.py", damaged)]).load() {
                assert!(error.message().starts_with("cannot tell"), "{error}");
            }
        }
    }
    let nested: String = (0..1_000).map(|depth| " ".repeat(depth) + "if a:\n").collect();
    refusal(&grid(&nested), "the indentation is wrong");
    let diamonds = "class Both(Both, Both): pass\n".repeat(100);
    refusal(&grid(&format!("{diamonds}converter = Both")), "more than 200 steps");
}
