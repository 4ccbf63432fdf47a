// `node:os`. It describes the sandbox, and tells nothing of the machine but its kind.

import { machine } from "../machine.ts";
import { native } from "../native.ts";

export const EOL = "\n";
export const devNull = "/dev/null";
export const constants = { signals: { SIGHUP: 1, SIGINT: 2, SIGKILL: 9, SIGTERM: 15 }, errno: {} };

export const homedir = () => machine.home;
export const tmpdir = () => machine.tmp;
export const platform = () => machine.platform;
export const arch = () => machine.arch;
export const type = () => (machine.platform === "darwin" ? "Darwin" : "Linux");
export const release = () => "0.0.0";
export const hostname = () => "localhost";
export const endianness = () => "LE";
export const uptime = () => native.now() / 1000;
export const userInfo = () => ({ username: "openclaw", homedir: machine.home, shell: null, uid: -1, gid: -1 });
export const networkInterfaces = () => ({});
export const availableParallelism = () => 1;
export const cpus = () => [{ model: "WebAssembly", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }];
