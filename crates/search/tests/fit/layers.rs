//! The crate's imports point one way.

use std::fs;
use std::path::Path;

fn imports(path: &Path) -> Vec<String> {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap();
        return entries.flat_map(|entry| imports(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    let paths = code.flat_map(|line| line.split("crate::").skip(1));
    paths.map(|path| path.split([':', ';']).next().unwrap().into()).collect()
}

#[test]
fn each_module_imports_only_from_those_declared_before_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let declared =
        root.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod "));
    let layers = Vec::from_iter(declared.map(|name| name.trim_end_matches(';')));
    assert!(layers.len() > 10);
    for (height, layer) in layers.iter().enumerate() {
        let folder = source.join(layer);
        for used in imports(&if folder.is_dir() { folder } else { folder.with_extension("rs") }) {
            assert!(layers[..=height].contains(&used.as_str()), "{layer} imports {used}");
        }
    }
}
