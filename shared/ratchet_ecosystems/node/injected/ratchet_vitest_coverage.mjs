// A coverage provider for vitest. Each worker writes what V8 counted, as NODE_V8_COVERAGE would,
// together with the code that V8 was given.
import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { Session } from "node:inspector";
import { fileURLToPath } from "node:url";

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
  const isOurs = ({ url }) => /^(file:|\/)/.test(url) && !/\/node_modules\/|\.ratchet_/.test(url);
  const scripts = post("Profiler.takePreciseCoverage").result.filter(isOurs);
  post("Debugger.enable");
  const result = scripts.map((script) => ({
    ...script,
    source: post("Debugger.getScriptSource", { scriptId: script.scriptId })?.scriptSource,
  }));
  post("Debugger.disable");
  mkdirSync(folder, { recursive: true });
  const file = `${folder}/coverage-${randomUUID()}.json`;
  writeFileSync(file, JSON.stringify({ result }));
  return { file };
}

export const stopCoverage = nothing;

// Later versions of vitest keep the source maps in the main process, and not in the code.
async function addMaps(vitest, { coverage, projectName, environment }) {
  const project = vitest.projects.find(({ name }) => name === (projectName ?? ""));
  const vite = project?.vite?.environments?.[environment];
  if (!vite || !coverage?.file) return;
  const dump = JSON.parse(readFileSync(coverage.file, "utf8"));
  for (const script of dump.result) {
    if (!script.source?.includes("__vite_ssr_") || /;base64,\S+\s*\}*$/.test(script.source)) continue;
    const path = script.url.startsWith("file:") ? fileURLToPath(script.url) : script.url;
    script.map = (await vite.transformRequest(path).catch(nothing))?.map;
  }
  writeFileSync(coverage.file, JSON.stringify(dump));
}

export function getProvider() {
  const runs = [];
  let vitest, options;
  return {
    name: "ratchet",
    initialize(given) {
      vitest = given;
      options = given.config.coverage;
    },
    resolveOptions: () => ({ ...options, reporter: [], reportOnFailure: true }),
    clean: nothing,
    onAfterSuiteRun: (run) => void runs.push(run),
    async generateCoverage() {
      for (const run of runs) await addMaps(vitest, run);
    },
    reportCoverage: nothing,
  };
}

export default { startCoverage, takeCoverage, stopCoverage, getProvider };
