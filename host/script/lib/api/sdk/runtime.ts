// Logging, and loading a plugin's own modules late.

import { logger } from "../feature.ts";

export function createSubsystemLogger(): object {
  return { ...logger, trace: logger.debug, fatal: logger.error, child: createSubsystemLogger };
}

/** OpenClaw's `diagnostics.flags` are not read here. */
export function isDiagnosticFlagEnabled(): boolean {
  return false;
}

export function createLazyRuntimeModule<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => (loading ??= load());
}

export function formatCliCommand(command: string): string {
  return command;
}
