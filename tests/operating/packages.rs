//! `packaging/build`.

use std::process::Command;

use super::*;

#[test]
#[ignore = "needs dpkg-deb, objdump and python3"]
fn the_tarball_and_the_debian_package_each_hold_a_program_that_runs_a_plugin() {
    let home = Home::new();
    let succeed = |command: &mut Command| {
        let ran = Ran::from(command.current_dir(&home.dir).output().unwrap());
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        ran.stdout
    };
    succeed(Command::new("strip").args([&executable(), "-o", "stripped"]));
    let lightly = [("GZIP", "-1"), ("DPKG_DEB_COMPRESSOR_LEVEL", "1")];
    succeed(Command::new(plugins::repository().join("packaging/build")).envs(lightly).args(["dist", "./stripped"]));
    let unpack = "mkdir tar && tar -C tar --strip-components=1 -xf dist/*.tar.gz && dpkg-deb -x dist/*.deb deb";
    succeed(Command::new("sh").args(["-c", unpack]));

    home.install(plugins::echo());
    for prefix in ["tar", "deb/usr"] {
        let mut packed = Command::new(home.dir.join(prefix).join("bin/openclaw"));
        assert_has(
            succeed(packed.env_clear().envs(&home.env).args(["tools", "call", "echo", r#"{"text":"hi"}"#])),
            "hi",
        );
        assert_has(home.read(format!("{prefix}/share/doc/openclaw/THIRD-PARTY")), "wasmtime v");
        assert!(home.dir.join(prefix).join("share/man/man1/openclaw.1.gz").exists());
    }
}
