// `node:stream/web`.

export {
  ReadableStream,
  TextDecoderStream,
  TextEncoderStream,
  TransformStream,
  WritableStream,
} from "../../web/streams.ts";
