//! `apply_patch`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

#[test]
fn one_patch_adds_updates_moves_and_deletes() {
    let home = Home::new();
    let script = put(&home, "app.py", "def a():\r\n    pass\r\n\r\ndef b():\r\n    pass\r\n");
    fs::set_permissions(script, Permissions::from_mode(0o750)).unwrap();
    put(&home, "old", "x");
    let body = "*** Add File: docs/new.md\n+# New\n+\n\n\
        *** Update File: app.py\n*** Move to: src/main.py\n@@ def b():\n-    pass\n+    return 2\n\
        *** Delete File: old\n\
        *** Update File: docs/new.md\n@@\n+More.\n*** End of File";
    let report = "Applied the patch:\nA docs/new.md\nR app.py -> src/main.py\nD old\nM docs/new.md";
    assert_eq!(patch(&home, body).unwrap(), report);
    assert_eq!(names_in(&home.workspace), ["docs", "src"]);
    assert_eq!(get(&home, "docs/new.md"), "# New\n\nMore.\n");
    assert_eq!(get(&home, "src/main.py"), "def a():\r\n    pass\r\n\r\ndef b():\r\n    return 2\r\n");
    assert_eq!(fs::metadata(home.workspace.join("src/main.py")).unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
fn a_patch_that_fails_anywhere_changes_nothing() {
    let home = Home::new();
    put(&home, "a", "one\n");
    put(&home, "b", "let total = 2;\n");
    put(&home, "gone", "");
    let good = "*** Update File: a\n-one\n+1\n*** Delete File: gone\n*** Add File: deep/er/new\n+new";
    for (bad, wanted) in [
        ("*** Update File: b\n-let total = 3;\n+x", "line 1:\nlet total = 2;"),
        ("*** Update File: b\nlet total = 2;", "line 9 of the patch"),
        ("*** Update File: gone\n+x", "does not exist"),
        ("*** Add File: b\n+x", "already exists"),
        ("*** Update File: a\n*** Move to: b", "already exists"),
        ("*** Add File: ../../outside\n+x", "outside the workspace"),
        // This one fails only at the last renames, after the files before it have been replaced.
        ("*** Add File: clash\n+x\n*** Add File: clash/inner\n+x", "clash is a folder"),
    ] {
        assert_has(patch(&home, &format!("{good}\n{bad}")).unwrap_err(), wanted);
        assert_eq!(names_in(&home.workspace), ["a", "b", "gone"], "{bad}");
        assert_eq!(get(&home, "a"), "one\n");
    }
    patch(&home, good).unwrap();
    assert_eq!(names_in(&home.workspace), ["a", "b", "deep"]);
}

#[test]
fn hunks_are_found_as_models_write_them() {
    let home = Home::new();
    for (hunks, expected) in [
        ("@@ -1,2 +1,2 @@\n fn a() {\n-x\n+y", "fn a() {\ny\n}\nfn b() {  \n\tx\n}"),
        ("@@ fn b\n-\tx\n+\ty", "fn a() {\n\tx\n}\nfn b() {  \n\ty\n}"),
        ("@@ fn b() {\n fn b() {\n+\tw", "fn a() {\n\tx\n}\nfn b() {  \n\tw\n\tx\n}"),
        ("@@ fn a() {\n+\tw", "fn a() {\n\tw\n\tx\n}\nfn b() {  \n\tx\n}"),
        ("-}\n+};\n*** End of File", "fn a() {\n\tx\n}\nfn b() {  \n\tx\n};"),
    ] {
        put(&home, "f", "fn a() {\n\tx\n}\nfn b() {  \n\tx\n}");
        patch(&home, &format!("*** Update File: f\n{hunks}")).unwrap();
        assert_eq!(get(&home, "f"), expected, "{hunks}");
    }
}

#[test]
fn deleting_a_link_leaves_what_it_points_to() {
    let home = Home::new();
    symlink(home.write("outside", "kept"), home.workspace.join("link")).unwrap();
    patch(&home, "*** Delete File: link\n*** Add File: link\n+own").unwrap();
    assert_eq!((home.read("outside"), get(&home, "link")), ("kept".into(), "own\n".into()));
}
