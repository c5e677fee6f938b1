// Loaded into ava's main process. It writes what each test file's worker says as lines of JSON.
const processes = require("child_process");
const { appendFileSync } = require("fs");
const threads = require("worker_threads");

const report = process.env.RATCHET_REPORT;
delete process.env.RATCHET_REPORT;

function textOf(error = {}) {
  const details = (error.formattedDetails || error.values || []).map(
    ({ label, formatted }) => `${label}\n${formatted}`,
  );
  const place = error.source ? `at ${error.source.file}:${error.source.line}` : "";
  const message = error.message || error.formattedError || error.formatted;
  const frames = String(error.stack || "").split("\n").filter((line) => /^\s*at |:\d+/.test(line));
  return [message, ...details, place, ...frames].filter(Boolean).join("\n");
}

function listen(worker, fileOf) {
  const waiting = new Set();
  let hasTests = false;
  let fault = "";
  let stderr = "";
  const write = (titles, status, text = "", seconds = 0) =>
    appendFileSync(report, JSON.stringify({ file: fileOf(), titles, status, text, seconds }) + "\n");
  if (worker.stderr) worker.stderr.on("data", (chunk) => (stderr = (stderr + chunk).slice(-2000)));
  worker.on("error", (error) => (fault = fault || textOf(error)));
  worker.on("message", (message) => {
    const { type, title, skip, todo, err, duration } = (message && message.ava) || {};
    if (type === "selected-test") {
      hasTests = true;
      if (skip || todo) write([title], "skipped");
      else waiting.add(title);
    } else if (type === "test-passed" || type === "test-failed") {
      waiting.delete(title);
      write([title], type.slice(5), textOf(err), (duration || 0) / 1000);
    } else if (err) {
      fault = fault || [title, textOf(err)].filter(Boolean).join(": ");
    }
  });
  worker.on("exit", () => {
    if (!fileOf()) return;
    for (const title of waiting) write([title], "failed", fault || stderr || "it did not finish");
    if (fault && !waiting.size) write([], hasTests ? "failed" : "unimported", fault);
  });
}

if (report) {
  const { Worker } = threads;
  threads.Worker = class extends Worker {
    constructor(script, settings) {
      super(script, settings);
      const { options } = (settings && settings.workerData) || {};
      if (options && options.file) listen(this, () => options.file);
    }
  };
  const { fork } = processes;
  processes.fork = (...given) => {
    const child = fork(...given);
    const { send } = child;
    let file;
    child.send = (message, ...more) => {
      if (message && message.ava && message.ava.options) file = message.ava.options.file;
      return send.call(child, message, ...more);
    };
    listen(child, () => file);
    return child;
  };
  require("module").syncBuiltinESMExports();
}
