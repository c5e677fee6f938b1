// For `vitest --typecheck`, which has tsc write its cache inside vitest's own, read-only, folder.
const at = process.argv.indexOf("--tsBuildInfoFile") + 1;
if (at && /\/node_modules\//.test(process.argv[at])) {
  process.argv[at] = `${__dirname}/${process.pid}.tsbuildinfo`;
}
