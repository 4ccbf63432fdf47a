// The entries of OpenClaw's own channels, which name their modules and do not import them.

import { createRequire } from "../../platform/node/module.ts";
import type { Loose } from "../feature.ts";
import { defineChannelPluginEntry } from "./entry.ts";

interface Reference {
  specifier: string;
  exportName?: string;
}

export function loadBundledEntryExportSync(from: string, { specifier, exportName = "default" }: Reference): Loose {
  return createRequire(from)(specifier)[exportName];
}

export function defineBundledChannelEntry({ importMetaUrl, plugin, runtime, ...rest }: Loose): object {
  const load = (reference?: Reference) => reference && loadBundledEntryExportSync(importMetaUrl, reference);
  return defineChannelPluginEntry({ ...rest, plugin: load(plugin), setRuntime: load(runtime) });
}
