import fs from "node:fs";
import fsp from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { failures } from "./failure.mjs";

/** Gives a probe the paths in a fresh folder. */
const inFolder = (probe) => async () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "probe-"));
  try {
    return await probe((name) => path.join(folder, name));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
};

export default {
  readAndWrite: inFolder(async (at) => {
    fs.writeFileSync(at("中 文"), "a long first draft");
    await fsp.writeFile(at("中 文"), "6162", "hex");
    await promisify(fs.appendFile)(at("中 文"), Buffer.from("é"));
    fs.writeFileSync(at("empty"), "");
    return [
      fs.readFileSync(at("中 文"), "utf8"),
      await fs.promises.readFile(at("中 文")),
      fs.readFileSync(at("empty"), { encoding: "utf8" }),
    ];
  }),
  folders: inFolder((at) => {
    const first = fs.mkdirSync(at("a/b/c"), { recursive: true });
    fs.writeFileSync(at("a/b/f"), "x");
    fs.cpSync(at("a"), at("copy"), { recursive: true });
    fs.renameSync(at("copy/b/f"), at("copy/g"));
    const kinds = fs
      .readdirSync(at("copy"), { withFileTypes: true })
      .map((entry) => [entry.name, entry.isFile(), entry.isDirectory()]);
    return [
      first === at("a"),
      fs.mkdirSync(at("a"), { recursive: true }),
      fs.readdirSync(at("."), { recursive: true }).sort(),
      kinds,
    ];
  }),
  status: inFolder((at) => {
    fs.writeFileSync(at("f"), "abc");
    fs.utimesSync(at("f"), 1, new Date(2000));
    const { size, mtime, atimeMs } = fs.statSync(at("f"));
    return [
      size,
      mtime,
      atimeMs,
      fs.lstatSync(at(".")).isDirectory(),
      fs.statSync(at("no"), { throwIfNoEntry: false }),
      fs.existsSync(at("no")),
      fs.realpathSync(at("f")).endsWith("/f"),
    ];
  }),
  descriptors: inFolder(async (at) => {
    const [fd, bytes] = [fs.openSync(at("f"), "w+"), Buffer.alloc(4, "-")];
    fs.writeSync(fd, "abcdef");
    fs.writeSync(fd, Buffer.from("XYZ"), 1, 1, 0);
    fs.writeSync(fd, "g");
    const count = fs.readSync(fd, bytes, 1, 2, 5);
    fs.closeSync(fd);
    const handle = await fsp.open(at("f"), "a");
    await handle.writeFile("h");
    await handle.close();
    return [count, String(bytes), fs.readFileSync(at("f"), "utf8"), await failures(() => handle.stat())];
  }),
  streams: inFolder(async (at) => {
    fs.writeFileSync(at("from"), "0123456789");
    await pipeline(
      fs.createReadStream(at("from"), { start: 2, end: 8, highWaterMark: 3 }),
      fs.createWriteStream(at("to")),
    );
    return [fs.readFileSync(at("to"), "utf8"), await failures(() => Array.fromAsync(fs.createReadStream(at("no"))))];
  }),
  errors: inFolder(async (at) => {
    fs.writeFileSync(at("f"), "kept");
    const codes = await failures(
      () => fs.readFileSync(at("no")),
      () => fs.readFileSync(at(".")),
      () => fs.writeFileSync(at("f"), "x", { flag: "wx" }),
      () => fs.writeFileSync(at("f"), undefined),
      () => fs.writeFileSync(at("no/f"), "x"),
      () => fs.mkdirSync(at("f")),
      () => fs.readdirSync(at("f")),
      () => fs.rmdirSync(at(".")),
      () => fs.rmSync(at("no"), { force: true }),
      () => fsp.access(at("no")),
      () => fsp.unlink(at("no")),
    );
    const message = await fsp.readFile(at("no")).catch((error) => error.message.replace(at("."), ""));
    return [codes, message, fs.readFileSync(at("f"), "utf8")];
  }),
};
