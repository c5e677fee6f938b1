// For `vitest --typecheck`, which has tsc write its cache inside vitest's own, read-only, folder.
// Some releases say so in an argument, and others in a file of settings.
const fs = require("fs");

const moved = (path) =>
  /\/node_modules\/vitest\/.*\.tsbuildinfo$/.test(path) ? `${__dirname}/${process.pid}.tsbuildinfo` : path;
const { openSync } = fs;

process.argv = process.argv.map(moved);
fs.openSync = (path, ...rest) => openSync(moved(path), ...rest);
