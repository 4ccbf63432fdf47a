//! A node on another network, with a cable to the gateway's and nothing else.

use super::*;

const GATEWAY: &str = "10.77.0.1";
const NODE: &str = "10.77.0.2";
/// The gateway's machine again, by an address that is not a private one.
const PUBLIC: &str = "192.0.2.1";

fn lay_cable() {
    succeed(&format!(
        "mount -t tmpfs none /run
        ip netns add node
        ip link add name near type veth peer name far netns node
        ip address add {GATEWAY}/24 dev near && ip address add {PUBLIC}/32 dev near && ip link set near up
        ip -n node address add {NODE}/24 dev far && ip -n node link set far up && ip -n node link set lo up
        ip -n node route add {PUBLIC} dev far"
    ));
}

/// `command`, on the node's side of the cable.
fn far_away(command: &Command) -> Command {
    let mut far = Command::new("/bin/ip");
    far.args(["netns", "exec", "node"]).arg(command.get_program()).args(command.get_args()).env_clear();
    far.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    far
}

#[test]
#[ignore = "needs root and ip"]
fn a_node_in_its_own_network_pairs_runs_a_command_and_is_revoked() {
    in_isolation(|| {
        lay_cable();
        let (mut hub, machine) = (hub(), Home::with(exec_settings("full", "off")));
        hub.configure(json!({"gateway": {"bind": "custom", "customBindHost": GATEWAY}}));
        let gateway = hub.gateway();
        let command = |url: &str, token: &str| far_away(&node_command(&machine, url, "far", token));
        let url = format!("ws://{}", gateway.address);
        let mut node = Daemon::start(&machine, &mut command(&url, &gateway.token));
        hub.ok(&["nodes", "approve", &node.request()]);
        assert_has(hub.ok(&["nodes", "list"]), NODE);
        let addresses = sh(&gateway, "ip -brief address").unwrap();
        assert!(addresses.contains(NODE) && !addresses.contains(GATEWAY), "{addresses}");

        // Somebody on the node's machine guesses at the token. That stops neither the operator nor the node's key.
        let guess =
            far_away(&machine.command(&["gateway", "call", "health", "--url", &url, "--token", "guess"])).output();
        assert_has(Ran::from(guess.unwrap()).stderr, "wrong token");
        hub.configure(json!({"gateway": {"auth": {"rateLimit": {"maxAttempts": 1}}}}));
        gateway.connect(&[]).call("plugins.reload", json!({})).unwrap();
        let other = Home::new();
        Daemon::start(&other, &mut far_away(&node_command(&other, &url, "other", &gateway.token)))
            .says("too many wrong");
        let again = Daemon::start(&machine, &mut command(&url, ""));
        node.fails_with("connected in its place");
        assert_eq!(sh(&gateway, "echo still here"), Ok("still here".into()));

        hub.ok(&["nodes", "remove", "--node", NODE]);
        again.fails_with("has removed this node");
        let public = format!("ws://{PUBLIC}:1");
        Daemon::start(&machine, &mut command(&public, "")).fails_with("is not encrypted");
        Daemon::start(&machine, command(&public, "").arg("--insecure")).says("cannot reach");
    });
}

/// The Caddyfile is the one in the manual.
#[test]
#[ignore = "needs root, ip and caddy"]
fn behind_a_tls_proxy_a_node_and_the_cli_connect_once_they_trust_its_certificate() {
    in_isolation(|| {
        lay_cable();
        let (hub, mut machine, proxy) = (hub(), Home::with(exec_settings("full", "off")), Home::new());
        let gateway = hub.gateway();
        let manual = include_str!("../../docs/gateway.md");
        let site = manual.split_once("```caddyfile\n").unwrap().1.split_once("```").unwrap().0;
        let site = site.replace("192.168.1.10", GATEWAY).replace("127.0.0.1:18789", &gateway.address);
        let mut caddy = Command::new(installed("bin/caddy"));
        caddy.args(["run", "--config"]).arg(proxy.write("Caddyfile", site)).env_clear().env("HOME", &proxy.dir);
        let mut caddy = Daemon::start(&proxy, &mut caddy);
        caddy.says("certificate obtained successfully");

        let url = format!("wss://{GATEWAY}:8443");
        let start =
            |machine: &Home| Daemon::start(machine, &mut far_away(&node_command(machine, &url, "far", &gateway.token)));
        start(&machine).says("UnknownIssuer");
        let authority = proxy.dir.join(".local/share/caddy/pki/authorities/local/root.crt");
        machine.env.insert("NODE_EXTRA_CA_CERTS".into(), authority.to_str().unwrap().into());
        let mut node = start(&machine);
        hub.ok(&["nodes", "approve", &node.request()]);
        assert_has(sh(&gateway, "ip -brief address").unwrap(), NODE);

        machine.configure(json!({"gateway": {"mode": "remote", "remote": {"url": url, "token": gateway.token}}}));
        assert_has(Ran::from(far_away(&machine.command(&["nodes", "list"])).output().unwrap()).stdout, NODE);
    });
}
