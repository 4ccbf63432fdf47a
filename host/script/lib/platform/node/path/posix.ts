// `node:path/posix`.

export {
  basename, default, delimiter, dirname, extname, format, isAbsolute, join, normalize, parse, relative, resolve, sep,
} from "../path.ts";
