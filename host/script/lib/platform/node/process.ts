// `node:process`.

import { process } from "../process.ts";

export const {
  arch, argv, cwd, emitWarning, env, execArgv, execPath, exit, hrtime, memoryUsage, nextTick, pid, platform, ppid,
  release, stderr, stdout, umask, uptime, version, versions,
} = process;

export default process;
