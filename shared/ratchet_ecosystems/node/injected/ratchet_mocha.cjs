// A reporter for mocha that writes each result as a line of JSON. It also keeps mocha going
// after a file that cannot load, and drops the tests that are not selected.
const { openSync, writeSync, statSync } = require("fs");
const { report, selected, others, mayAdd } = require("./orders.json");

const output = openSync(report, "a");
const { stringify } = JSON;
const write = (record) => writeSync(output, stringify(record) + "\n");
const within = (places, file) => places.some((place) => `${file}/`.startsWith(`${place}/`));
const stemOf = (file) => file.replace(/^.*\/|\.\w+$/g, "");
const broken = new Set();

function textOf(error) {
  const stack = String((error && error.stack) || error);
  const message = String((error && error.message) || "");
  return stack.includes(message) ? stack : `${message}\n${stack}`;
}

function isWanted(file) {
  // A compiled test has the name of its source, in another folder.
  const isSelected = within(selected, file) || selected.map(stemOf).includes(stemOf(file));
  return !broken.has(file) && (selected.length ? isSelected : !within(others, file));
}

function filesOf(mocha) {
  const stems = mocha.files.map(stemOf);
  const isLoaded = (file) =>
    mocha.files.includes(file) || (/\.[cm]?tsx?$/.test(file) && stems.includes(stemOf(file)));
  const isFile = (file) => {
    try {
      return statSync(file).isFile();
    } catch (_) {
      return false;
    }
  };
  return [...mocha.files, ...selected.filter((file) => mayAdd && !isLoaded(file) && isFile(file))];
}

function cannotLoad(file, error) {
  broken.add(file);
  write({ file, titles: [], status: "unimported", text: textOf(error) });
}

function prune(suite) {
  suite.tests = suite.tests.filter((test) => !test.file || isWanted(test.file));
  suite.suites.forEach(prune);
}

const Mocha = Object.values(require.cache)
  .map((module) => module.exports)
  .find((one) => typeof one === "function" && one.prototype && one.prototype.loadFiles);
const { loadFiles, loadFilesAsync } = Mocha.prototype;

Mocha.prototype.loadFiles = function (done) {
  const files = filesOf(this);
  for (const file of files) {
    this.files = [file];
    try {
      loadFiles.call(this);
    } catch (error) {
      cannotLoad(file, error);
    }
  }
  this.files = files;
  prune(this.suite);
  if (done) done();
};

Mocha.prototype.loadFilesAsync = async function (options) {
  const files = filesOf(this);
  for (const file of files) {
    this.files = [file];
    await loadFilesAsync.call(this, options).catch((error) => cannotLoad(file, error));
  }
  this.files = files;
  prune(this.suite);
};

module.exports = function (runner) {
  const ended = new Map();
  const titlesOf = (one) => (one.parent ? [...titlesOf(one.parent), one.title] : []);
  const note = (test, status, text = "") => {
    const file = test.file || (test.parent && test.parent.file);
    const seconds = (test.duration || 0) / 1000;
    ended.set(test, { file, titles: titlesOf(test), status, text, seconds });
  };
  runner.on("pass", (test) => ended.has(test) || note(test, "passed"));
  runner.on("pending", (test) => note(test, "skipped"));
  const hooks = [];
  runner.on("fail", (test, error) => {
    if (test.type === "hook") hooks.push([test, `${test.title}: ${textOf(error)}`]);
    else note(test, "failed", textOf(error));
  });
  runner.on("end", () => {
    const retried = new Set([...ended.keys()].map((test) => test._retriedTest));
    for (const [hook, text] of hooks) {
      const before = ended.size;
      hook.parent.eachTest((test) => {
        if (!ended.has(test) && !retried.has(test)) {
          note(test, test.pending ? "skipped" : "failed", text);
        }
      });
      if (ended.size === before) note(hook, "failed", text);
    }
    ended.forEach((record) => write(record));
    write({ end: true });
  });
};
