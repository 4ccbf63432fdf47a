// Providers of speech, transcription, vision and images. Files travel end to end in a message's bytes.

import { WithBytes, type Call } from "../platform/host.ts";
import { Buffer } from "../platform/buffer.ts";
import { config, Named, type Feature, type Loose } from "./feature.ts";

interface File {
  mimeType: string;
  buffer: Uint8Array;
}

interface Request {
  task: string;
  provider: string;
  /** Only if the operator named one. The host then adds the key that is beside it. */
  baseUrl: string | null;
  model: string | null;
  text: string;
  inputs: { mimeType: string; size: number }[];
  options: Record<string, Loose>;
  timeoutMs: number;
}

type Perform = (provider: Loose, request: Loose, inputs: File[]) => Promise<{ text?: string; files?: File[] }>;

const AUDIO_TYPES: Record<string, string> = { mp3: "audio/mpeg", opus: "audio/ogg", m4a: "audio/mp4" };

/** Each task, with the function that a provider of it has. */
const TASKS: Record<string, [string, Perform]> = {
  speech: [
    "synthesize",
    async (provider, { options, model, baseUrl, apiKey, ...request }) => {
      const written = { ...options, model, baseUrl, apiKey };
      const rawConfig = { providers: { [provider.id]: written }, [provider.id]: written };
      const providerConfig =
        provider.resolveConfig?.({ cfg: config, rawConfig, timeoutMs: request.timeoutMs }) ?? written;
      const spoken = await provider.synthesize({
        ...request,
        providerConfig,
        providerOverrides: {},
        target: "audio-file",
      });
      const format = String(spoken.fileExtension ?? spoken.outputFormat).replace(".", "");
      return { files: [{ mimeType: AUDIO_TYPES[format] ?? `audio/${format}`, buffer: spoken.audioBuffer }] };
    },
  ],
  transcription: [
    "transcribeAudio",
    (provider, { options, ...request }, [input]) =>
      provider.transcribeAudio({ ...request, ...options, ...asInput(input) }),
  ],
  vision: [
    "describeImage",
    async (provider, request, inputs) => {
      const answers = await Promise.all(
        inputs.map((input) => provider.describeImage({ ...request, ...asInput(input) })),
      );
      return { text: answers.map((answer) => answer.text).join("\n\n") };
    },
  ],
  imageGeneration: [
    "generateImage",
    async (provider, { options, ...request }, inputImages) => {
      const model = request.model ?? provider.defaultModel;
      return { files: (await provider.generateImage({ ...request, ...options, model, inputImages })).images };
    },
  ],
};

const providers = new Map(Object.keys(TASKS).map((task) => [task, new Named<Loose>(`${task} provider`)]));

function asInput(file?: File): object {
  return { buffer: file?.buffer, mime: file?.mimeType, fileName: `input.${file?.mimeType.split("/")[1]}` };
}

function register(provider: Loose): void {
  for (const [task, [method]] of Object.entries(TASKS)) {
    if (provider[method]) providers.get(task)?.add(provider.id, provider);
  }
}

async function perform(
  { task, inputs, baseUrl, model, ...given }: Request,
  { bytes = new Uint8Array(), signal }: Call,
): Promise<WithBytes> {
  let end = 0;
  const files = inputs.map(({ mimeType, size }) => ({
    mimeType,
    buffer: Buffer.from(bytes.subarray(end, (end += size))),
  }));
  const server = baseUrl ? { baseUrl: baseUrl.replace(/\/$/, ""), apiKey: "withheld" } : {};
  const request = { ...given, ...server, model: model ?? undefined, prompt: given.text, cfg: config, signal };
  const { text = "", files: made = [] } =
    (await TASKS[task]?.[1](providers.get(task)?.get(given.provider), request, files)) ?? {};
  const sizes = made.map(({ mimeType, buffer }) => ({ mimeType, size: buffer.length }));
  return new WithBytes([text, sizes], Buffer.concat(made.map((file) => file.buffer)));
}

export const feature: Feature = {
  api: {
    registerSpeechProvider: register,
    registerMediaUnderstandingProvider: register,
    registerImageGenerationProvider: register,
  },
  serve: { media: perform },
  describe: () => ({ media: [...providers].flatMap(([task, ofTask]) => ofTask.map((id) => ({ task, id }))) }),
};
