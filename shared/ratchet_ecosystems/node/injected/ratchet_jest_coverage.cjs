// jest traces nothing outside its rootDir, which is the tests' folder when their settings lie there.
const Module = require("module");

const [load, home] = [Module._load, process.cwd()];
const fromHome = ([options]) => [{ ...options, cwd: home.startsWith(options.cwd) ? options.cwd : home }];
const widened = {
  apply: (filter, self, args) => Reflect.apply(filter, self, fromHome(args)),
  construct: (Filter, args) => new Filter(...fromHome(args)),
};

Module._load = function (name, parent, ...rest) {
  const loaded = load.call(this, name, parent, ...rest);
  const isJests = name === "test-exclude" && /babel-plugin-istanbul/.test(parent.filename);
  return isJests ? new Proxy(loaded, widened) : loaded;
};
