//! The built-in sandbox, with and without namespaces, as root and as an ordinary user.
//!
//! Everything that a command here is refused belongs to the test: its files, its servers and its processes.

use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use super::*;

fn users() -> impl Iterator<Item = User> {
    let user = |id, namespaces: Value| {
        let mut home = Home::new();
        home.configure(sandbox(json!({"backend": "builtin", "namespaces": namespaces})));
        User::new(home, id)
    };
    User::ids().into_iter().flat_map(move |id| [user(id, Value::Null), user(id, false.into())])
}

/// A folder of the user's that the sandbox is not given. It is not under `/tmp`, which namespaces hide altogether.
fn outside(user: &User) -> tempfile::TempDir {
    let folder = tempfile::tempdir_in("/var/tmp").unwrap();
    fs::write(folder.path().join("file"), "private").unwrap();
    for path in [folder.path(), &folder.path().join("file")] {
        std::os::unix::fs::chown(path, Some(user.id), None).unwrap();
    }
    folder
}

#[test]
fn everyday_work_succeeds_and_its_files_belong_to_the_user() {
    for user in users() {
        let work = "set -e; printf '#!/bin/sh\\necho built' > a; chmod 750 a; touch -d 2001-02-03 a; ln -s a link
            mkdir x; tar cf - a link | tar xpf - -C x; mv x/a b; ./b; stat -c '%a %y' b | cut -c1-14
            git init -q; git add b; git -c user.name=a -c user.email=a@b commit -qm one; git log --format=%s
            echo temp > $(mktemp); echo home > ~/file; cat <(cat ~/file); timeout 0.1 sleep 9 || echo $?
            sleep 9 & kill $!; wait $! || echo $?; grep CapEff /proc/self/status";
        assert_eq!(user.sh(work), "built\n750 2001-02-03\none\nhome\n124\n143\nCapEff:\t0000000000000000");
        assert!(user.owns("b"));
    }
}

#[test]
fn files_outside_cannot_be_read_or_changed_in_any_way_until_their_folder_is_allowed() {
    for user in users() {
        let folder = outside(&user);
        let (path, file) = (folder.path().to_str().unwrap(), folder.path().join("file"));
        let attempts = format!(
            "D={path}; ln -sf $D/file link; try() {{ if \"$@\" >/dev/null 2>&1; then echo $1; fi; }}
             try cat $D/file; try ls $D; try chmod 666 link; try touch -d 2001-01-01 $D/file; try mkdir $D/new
             try perl -e 'truncate \"link\", 0 or die'; try ln $D/file hard; try rm $D/file"
        );
        let state = || file.metadata().map(|it| (it.mode(), it.mtime(), it.len())).unwrap();
        let before = state();
        assert_eq!(user.sh(&attempts), "(no output)");
        assert_has(user.sh(&format!("cat {path}/file")), "openclaw sandbox allow DIR");
        user.home.ok(&["sandbox", "allow", path, "--read-only"]);
        assert_eq!((user.sh(&attempts), state()), ("cat\nls".into(), before));
        user.home.ok(&["sandbox", "allow", path]);
        assert_eq!(user.sh(&attempts).replace("ln\n", ""), "cat\nls\nchmod\ntouch\nmkdir\nperl\nrm");
        user.home.ok(&["sandbox", "revoke", path]);
        assert_has(user.sh(&format!("ls {path}")), "Permission denied");
    }
}

#[test]
fn the_state_folder_stays_closed_and_cannot_be_allowed() {
    for user in users() {
        assert_eq!(user.sh("cat ../openclaw.json 2>/dev/null | wc -c"), "0");
        assert_has(user.home.fails(&["sandbox", "allow", "~"]), "must stay private");
    }
    let home = Home::new();
    assert_has(home.call("exec", json!({"command": "ls", "workdir": ".."})).unwrap_err(), "outside the sandbox");
}

#[test]
fn there_is_no_network_until_it_is_allowed() {
    for user in users() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        let connect = format!("echo hi > /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
        assert_has(user.sh(&connect), "openclaw sandbox allow --network");
        assert!(server.accept().is_err());
        user.home.ok(&["sandbox", "allow", "--network"]);
        assert_eq!(user.sh(&connect), "(no output)");
        assert!(server.accept().is_ok());
    }
}

#[test]
fn the_hosts_unix_sockets_are_out_of_reach_even_with_the_network_on() {
    for mut user in users() {
        let name = format!("openclaw-test-{}", uuid::Uuid::new_v4());
        let _servers = (
            UnixListener::bind(user.home.workspace.join("stream")).unwrap(),
            UnixDatagram::bind(user.home.workspace.join("datagram")).unwrap(),
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap(),
        );
        let probe = format!(
            r#"perl -MSocket -e 'for ("stream", "\0{name}") {{
                   my $s; socket($s, AF_UNIX, SOCK_STREAM, 0) and connect($s, pack_sockaddr_un($_))
                   and print "reached " }}
               socketpair(A, B, AF_UNIX, SOCK_DGRAM, 0) and send(A, "x", 0, pack_sockaddr_un("datagram"))
                   and print "sent"'"#
        );
        user.home.configure(sandbox(json!({"network": true})));
        assert_eq!(user.sh(&probe), "(no output)");
        user.home.configure(json!({"tools": {"exec": {"host": "gateway", "mode": "full"}}}));
        assert_eq!(user.sh(&probe), "reached reached sent");
    }
}

#[test]
fn the_hosts_processes_cannot_be_signalled_slowed_limited_or_read() {
    for mut user in users() {
        let mut sleep = Command::new("sleep");
        let mut other = sleep.arg("300").env_clear().env("WORD", "private").uid(user.id).process_group(0);
        if user.id == NOBODY {
            other = other.gid(NOBODY);
        }
        let mut other = other.spawn().unwrap();
        let attempts = format!(
            "P={}; try() {{ if \"$@\" >/dev/null 2>&1; then echo $1; fi; }}
             try cat /proc/$P/environ; try renice -n 19 -p $P; try prlimit -p $P --nofile=9; try kill -CONT -- -$P
             try kill $P",
            other.id()
        );
        let sandboxed = (user.sh(&attempts), other.try_wait().unwrap());
        user.home.configure(json!({"tools": {"exec": {"host": "gateway", "mode": "full"}}}));
        let on_host = user.sh(&attempts);
        other.kill().and_then(|()| other.wait()).unwrap();
        assert_eq!((sandboxed, on_host), (("(no output)".into(), None), "cat\nrenice\nprlimit\nkill\nkill".into()));
    }
}

#[test]
fn a_command_can_neither_end_its_helper_nor_type_into_its_terminal() {
    for home in &everywhere()[1..] {
        let command = r#"kill -9 $PPID 2>/dev/null; perl -e '$c = "x"; ioctl(STDIN, 0x5412, $c) or print $!'"#;
        assert_eq!(home.call("exec", json!({"command": command, "pty": true})).unwrap(), "Operation not permitted");
    }
}

#[test]
fn a_toolchain_on_the_path_runs_but_the_credentials_beside_it_stay_closed() {
    for mut user in users() {
        let (home, root) = (&user.home, user.home.dir.display().to_string());
        script(home, ".cargo/bin/rustup", &format!("cat $RUSTUP_HOME/toolchains/stable/name {root}/.cargo/lib/name"));
        home.write(".rustup/toolchains/stable/name", "stable ");
        home.write(".cargo/lib/name", "library");
        home.write(".cargo/credentials.toml", "token");
        home.write(".local/share/keyrings/login", "token");
        script(home, ".local/bin/tool", "echo ' tool'");
        user.home.env.insert("PATH".into(), format!("{root}/.cargo/bin:{root}/.local/bin:/usr/bin:/bin"));
        let command =
            format!("cd {root}; rustup; tool; cat .cargo/credentials.toml .local/share/keyrings/login 2>/dev/null; :");
        assert_eq!(user.sh(&command), "stable library tool");
    }
}

#[test]
fn skills_can_be_read_but_their_keys_reach_only_the_host() {
    for mut user in users() {
        let header =
            "---\nname: greet\ndescription: Greets\nmetadata: {openclaw: {requires: {bins: [greeter]}}}\n---\n";
        let skill = user.home.write(".openclaw/skills/greet/SKILL.md", header).parent().unwrap().display().to_string();
        script(&user.home, ".openclaw/skills/greet/run.sh", "echo key of ${#GREET_KEY} letters");
        fs::create_dir(user.home.dir.join("bin")).unwrap();
        std::os::unix::fs::symlink(script(&user.home, "app/greeter", ":"), user.home.dir.join("bin/greeter")).unwrap();
        user.home.env.insert("PATH".into(), format!("{}/bin:/usr/bin:/bin", user.home.dir.display()));
        user.home.configure(json!({"skills": {"entries": {"greet": {"env": {"GREET_KEY": "0123456789"}}}}}));
        assert_eq!(
            user.sh(&format!("{skill}/run.sh; touch {skill}/x 2>/dev/null || echo kept")),
            "key of 0 letters\nkept"
        );
        assert_has(user.sh("greeter"), "which the skill `greet` needs, is installed on the host");
        user.home.configure(json!({"tools": {"exec": {"host": "gateway", "mode": "full"}}}));
        assert_eq!(user.sh(&format!("{skill}/run.sh")), "key of 10 letters");
    }
}

#[test]
fn the_temporary_folder_lasts_for_its_scope_and_goes_at_exit() {
    let mut home = Home::with(sandbox(json!({"scope": "session"})));
    home.env.insert("TMPDIR".into(), home.dir.display().to_string());
    assert!(!PathBuf::from(sh(&home, "echo $TMPDIR")).exists());
    let gateway = home.gateway();
    let run = |session, command| {
        let call = json!({"tool": "exec", "sessionKey": session, "args": {"command": command}});
        gateway.post("/tools/invoke", call).1["result"]["content"][0]["text"].take()
    };
    run("a", "touch $TMPDIR/mine");
    assert_eq!([run("a", "ls $TMPDIR/mine | wc -l"), run("b", "ls $TMPDIR/mine 2>&- | wc -l")], ["1", "0"]);
}

#[test]
fn workspace_access_can_be_cut_to_reading_or_to_nothing() {
    for (access, expected) in [("rw", "notes\nwrote"), ("ro", "notes"), ("none", "wrote")] {
        let home = Home::with(sandbox(json!({"workspaceAccess": access})));
        let notes = home.write(".openclaw/workspace/notes", "notes\n");
        assert_eq!(
            sh(&home, &format!("exec 2>/dev/null; cat {}; touch new && echo wrote; :", notes.display())),
            expected
        );
        assert_eq!(home.workspace.join("new").exists(), access == "rw");
    }
}

#[test]
fn where_namespaces_are_forbidden_the_sandbox_does_without_them() {
    let mut home = Home::new();
    // In a user namespace that may have no children, they fail as they do in a container.
    let limited = "echo 0 > /proc/sys/user/max_user_namespaces && exec \"$0\" sandbox explain --json";
    let explain = |home: &Home| {
        let mut command = Command::new("unshare");
        command.args(["-Ur", "sh", "-c", limited, &executable()]).env_clear().envs(&home.env);
        serde_json::from_slice::<Value>(&command.output().unwrap().stdout).unwrap()
    };
    assert_eq!(home.json(&["sandbox", "explain", "--json"])["sandbox"]["namespaces"], true);
    assert_eq!(explain(&home)["sandbox"]["namespaces"], false);
    assert_has(&explain(home.configure(sandbox(json!({"namespaces": true}))))["problem"], "cannot make namespaces");
}

#[test]
fn a_command_is_ended_when_its_processes_together_pass_a_limit() {
    // Neither of the two is over the limit alone.
    let hungry = |rest| format!("for n in 1 2; do perl -e 'vec($x, 3e7, 8) = 1; sleep {rest}' & done; wait; echo done");
    let crowded = |rest| format!("for n in $(seq 12); do sleep {rest} & done; wait; echo done");
    for mut user in users() {
        user.home.configure(sandbox(json!({"docker": {"memory": "48m", "pidsLimit": 8}})));
        assert_has(user.sh(&hungry(60)), "more than 48 MiB of memory; to allow more, raise sandbox.docker.memory");
        assert_has(user.sh(&crowded(60)), "more than 8 processes; to allow more, raise sandbox.docker.pidsLimit");
        user.home.configure(sandbox(json!({"docker": {"memory": "200m", "pidsLimit": 0}})));
        assert_eq!(user.sh(&format!("({}) & {}", hungry(1), crowded(1))), "done\ndone");
    }
}
