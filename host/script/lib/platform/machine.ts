// What the host tells a plugin about where it runs.

import { ask } from "./host.ts";

type Machine = { env: Record<string, string>; cwd: string; home: string; tmp: string; platform: string; arch: string };

export const machine = ask<Machine>("start").value;
