// Records the calls of watched functions, and makes those that are ordered, as base/probe.py says.
// Its own calls get copies of the inputs, just before the real call goes on.
const { createHash } = require("crypto");
const fs = require("fs");
const { types } = require("util");
const vm = require("vm");
const { build, copy, describe, grown } = require(`${__dirname}/ratchet_values.cjs`);

const MOST_HEARD = 400; // Different calls of one function.
const LISTENING_SECONDS = 0.5; // For one function.
const PATIENCE = 1;
// Taken now, because tests replace these.
const { closeSync, openSync, writeSync } = fs;
const { stringify } = JSON;
const now = process.uptime.bind(process);
const cpuUsage = process.cpuUsage.bind(process);

const orders = JSON.parse(fs.readFileSync(`${__dirname}/orders.json`, "utf8"));
const ignored = new Set(orders.ignored);
const log = openSync(`${__dirname}/calls-${process.pid}.jsonl`, "a");
const limited = new vm.Script("work()"), context = vm.createContext({});
const heard = new Set(), latest = new Map(), usage = new Map();
let isBusy = false;

const record = (fields) => writeSync(log, `${stringify(fields)}\n`);
const described = (inputs, skip) =>
  Object.fromEntries(Object.entries(inputs).map(([key, value]) => [key, describe(value, skip)]));

function once(name) {
  try {
    closeSync(openSync(`${__dirname}/taken-${name}`, "wx"));
    return true;
  } catch {
    return false;
  }
}

function call(invoke, { self, ...placed }) {
  const result = invoke(self, Object.assign([], placed));
  if (!types.isGeneratorObject(result) || !result[Symbol.iterator]) return result;
  const items = [];
  for (const item of result) if (items.push(item) === 30) break;
  return items;
}

// What a call prints, or leaves in the environment, is taken back and is part of its outcome.
function contained(realm, work) {
  const { console, process } = realm;
  const [kept, exit, env, said] = [{ ...console }, process.exit, { ...process.env }, []];
  for (const name of ["log", "info", "warn", "error"]) console[name] = (first) => said.push(String(first));
  process.exit = (status) => {
    throw new Error(`exit(${status})`);
  };
  try {
    work(() => {
      for (const key of new Set([...Object.keys(process.env), ...Object.keys(env)])) {
        if (process.env[key] === env[key]) continue;
        said.push(`process.env.${key}=${process.env[key]}`);
        if (key in env) process.env[key] = env[key];
        else delete process.env[key];
      }
      return said.splice(0).join(" ").slice(0, 300);
    });
  } finally {
    Object.assign(console, kept);
    process.exit = exit;
  }
}

function observe(invoke, inputs, takeSaid, done) {
  const before = described(inputs);
  let said;
  function end(found) {
    const pairs = Object.entries(described(inputs)).map(([key, after]) => [key, [before[key], after]]);
    const after = pairs.filter(([, sides]) => stringify(sides[0]) !== stringify(sides[1]));
    done({ ...found, said, after: Object.fromEntries(after) });
  }
  const gave = (value) => end({ gave: describe(value) });
  const raised = (error) =>
    end({ raised: [String(error?.name ?? typeof error), describe(String(error?.message ?? error).slice(0, 300))],
      fields: describe({ ...(typeof error === "object" ? error : {}), stack: undefined }) });
  let result;
  try {
    result = call(invoke, inputs);
  } catch (error) {
    said = takeSaid();
    return raised(error);
  }
  said = takeSaid();
  if (types.isPromise(result)) result.then(gave, raised).catch(() => {});
  else gave(result);
}

const grows = (edits) => edits.length && !("value" in edits[0]);

function growth(invoke, inputs, keys, realm) {
  const times = [];
  const last = now() + 2 * PATIENCE;
  for (const size of orders.sizes) {
    const larger = { ...inputs };
    for (const key of keys) larger[key] = grown(inputs[key], size, realm);
    // The best of a few, as compiling and collecting garbage come and go.
    let best = Infinity;
    for (let round = 0, end = now() + 3 * orders.slow; round < (now() < end ? 4 : 2); round++) {
      const [start, used] = [now(), cpuUsage()];
      Promise.resolve(call(invoke, larger)).catch(() => {});
      // The clock also counts waiting for a busy machine, and the processor's time other threads.
      const { user, system } = cpuUsage(used);
      best = Math.min(best, now() - start, (user + system) / 1e6);
    }
    times.push(best);
    if (times[times.length - 1] > orders.slow || now() > last) break;
  }
  return { times };
}

function attempt(invoke, inputs, edits, realm, takeSaid, done) {
  if (grows(edits)) return done(growth(invoke, inputs, edits.map(({ path }) => path[0]), realm));
  for (const { path, value } of edits) {
    path.slice(0, -1).reduce((inner, key) => inner[key], inputs)[path[path.length - 1]] = build(value, realm);
  }
  observe(invoke, inputs, takeSaid, done);
}

function explore(seed, invoke, inputs, realm) {
  if (!once(seed.id)) return;
  if (!process.listeners("unhandledRejection").includes(ignore)) process.on("unhandledRejection", ignore);
  const end = now() + seed.seconds;
  let done, started;
  contained(realm, (takeSaid) => {
    context.work = () => {
      for (const [variant, edits] of seed.variants) {
        done = (found) => record({ seed: seed.id, variant, ...found });
        started = now();
        try {
          attempt(invoke, copy(inputs, realm), edits, realm, takeSaid, done);
        } catch {} // The edit does not fit these inputs.
        if (now() > end) return;
      }
    };
    const spare = PATIENCE * (seed.variants.some(([, edits]) => grows(edits)) ? 6 : 1.2);
    try {
      limited.runInContext(context, { timeout: Math.ceil(1000 * (seed.seconds + spare)) });
    } catch {
      if (now() - started > PATIENCE) done({ endless: true });
    }
  });
}

function ignore() {}

function apart(work) {
  if (isBusy) return;
  isBusy = true;
  try {
    work();
  } catch {
    // The real call must go on.
  } finally {
    isBusy = false;
  }
}

function hear(name, self, args, invoke, realm) {
  if (orders.seeds.length && !orders.seeds.some((seed) => seed.function === name)) return;
  if (orders.changed.includes(name)) {
    for (const reaches of latest) record({ reaches });
    latest.clear();
  }
  const used = usage.get(name) || usage.set(name, { count: 0, seconds: 0 }).get(name);
  if (used.count > MOST_HEARD || used.seconds > LISTENING_SECONDS) return;
  const start = now(), inputs = { ...args, ...(self ? { self } : {}) }, tree = described(inputs, ignored);
  const key = createHash("sha256").update(stringify(tree)).digest("hex").slice(0, 16);
  used.seconds += now() - start;
  if (heard.has(`${name} ${key}`)) return;
  heard.add(`${name} ${key}`);
  used.count += 1;
  if (!orders.seeds.length) {
    const test = realm.__vitest_worker__?.filepath ?? realm.expect?.getState?.().testPath;
    record({ heard: [name, key], inputs: tree, test });
    latest.set(name, key);
  }
  for (const seed of orders.seeds) if (seed.function === name && seed.key === key) explore(seed, invoke, inputs, realm);
}

function tryExample(name, shown, expected) {
  const sorted = (_, part) => (part?.constructor || !part ? part : Object.fromEntries(Object.entries(part).sort()));
  const check = (value) => {
    const [gave, wanted] = [describe(value), describe(expected())];
    record({ example: name, holds: stringify(gave.items ?? gave, sorted) === stringify(wanted.items ?? wanted, sorted), gave });
  };
  const result = shown();
  if (types.isPromise(result)) result.then(check, ignore);
  else check(result);
}

module.exports = (realm) => ({
  enter: (name, self, args, invoke) => apart(() => hear(name, self, args, invoke, realm)),

  watch: (name, hasReceiver, watched) =>
    new Proxy(watched, {
      apply(_, self, args) {
        const invoke = (other, given) => Reflect.apply(watched, other, given);
        apart(() => hear(name, hasReceiver && self !== realm && self, args, invoke, realm));
        return Reflect.apply(watched, self, args);
      },
    }),

  // At the end of a file: the calls that need no test, and its documentation's.
  loaded(functions, examples) {
    for (const seed of orders.seeds.filter((seed) => seed.inputs && functions[seed.function])) {
      apart(() => explore(seed, (_, args) => functions[seed.function](...args), build(seed.inputs, realm), realm));
    }
    for (const [name, sides] of Object.entries(examples)) apart(() => once(name) && tryExample(name, ...sides));
  },
});
