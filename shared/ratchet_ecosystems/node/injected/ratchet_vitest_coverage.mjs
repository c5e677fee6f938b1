// A coverage provider for vitest. Each worker writes what V8 counted, as NODE_V8_COVERAGE would,
// together with the code that V8 was given.
import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { Session } from "node:inspector";

const folder = process.env.RATCHET_COVERAGE;
const nothing = () => {};
// vitest may evaluate this module anew for each test file in a worker.
const shared = (process[Symbol.for("ratchet.coverage")] ??= {});

function post(method, parameters) {
  let answer;
  shared.session.post(method, parameters, (_, result) => (answer = result));
  return answer;
}

export function startCoverage() {
  process.env.NODE_V8_COVERAGE = folder; // For the processes that tests start.
  if (shared.session) return;
  shared.session = new Session();
  shared.session.connect();
  post("Profiler.enable");
  post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
}

export function takeCoverage() {
  const isOurs = ({ url }) => /^(file:|\/)/.test(url) && !url.includes("/node_modules/");
  const scripts = post("Profiler.takePreciseCoverage").result.filter(isOurs);
  post("Debugger.enable");
  const result = scripts.map((script) => ({
    ...script,
    source: post("Debugger.getScriptSource", { scriptId: script.scriptId })?.scriptSource,
  }));
  post("Debugger.disable");
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/coverage-${randomUUID()}.json`, JSON.stringify({ result }));
  return {};
}

export const stopCoverage = nothing;

export function getProvider() {
  let options;
  return {
    name: "ratchet",
    initialize: (vitest) => void (options = vitest.config.coverage),
    resolveOptions: () => ({ ...options, reporter: [] }),
    clean: nothing,
    onAfterSuiteRun: nothing,
    generateCoverage: nothing,
    reportCoverage: nothing,
  };
}

export default { startCoverage, takeCoverage, stopCoverage, getProvider };
