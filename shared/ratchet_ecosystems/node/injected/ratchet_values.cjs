// JavaScript's values as the probe writes them, and back. A runner may give each test file globals
// of its own, so values are made from those of the `realm` that will use them.
const { types } = require("util");

const LONGEST_TEXT = 2000, MOST_ITEMS = 40, MOST_PARTS = 200, DEEPEST = 6, MOST_COPIED = 1500;

const isObject = (value) => typeof value === "object" && value !== null;
// A function that carries data, as against a class or a mock.
const isLaden = (value) =>
  typeof value === "function" && Object.values(Object.getOwnPropertyDescriptors(value)).some((f) => f.enumerable) &&
  Object.keys(value).length < 4 && !/^class\b|\bthis\.\w+ =/.test(Function.prototype.toString.call(value));
const isPlain = (value) => !Object.getPrototypeOf(Object.getPrototypeOf(value) || Object.prototype);

// With those of a plain object that comparisons pass over.
function fields(value) {
  const own = Object.entries(Object.getOwnPropertyDescriptors(value));
  const kept = own.filter(([, field]) => "value" in field && (field.enumerable || isPlain(value)));
  return kept.map(([key, field]) => [field.enumerable ? key : `_hidden ${key}`, field.value]);
}

function simple(value) {
  if (typeof value === "string") {
    const isKept = value.length <= LONGEST_TEXT && !value.startsWith("/tmp/");
    return isKept ? value : { kind: "other", name: "string", text: value.replace(/^\/tmp\/.*/, "").slice(0, LONGEST_TEXT) };
  }
  if (value === null || typeof value === "boolean" || Number.isFinite(value)) return value;
  if (value === undefined) return { kind: "undefined", text: "undefined" };
  if (typeof value === "function") return isLaden(value) ? undefined : { kind: "code", text: "[function]" };
  if (types.isDate(value) && Number.isFinite(+value)) {
    return { kind: "Date", raw: +value, text: `new Date("${value.toISOString()}")` };
  }
  if (!isObject(value) || types.isRegExp(value) || types.isDate(value) || ArrayBuffer.isView(value)) {
    return { kind: "other", name: typeof value === "number" ? "non-finite" : typeof value, text: String(value).slice(0, LONGEST_TEXT) };
  }
}

// Without the keys that are `ignored`, inside instances of classes.
function describe(value, ignored = new Set()) {
  let room = MOST_PARTS;
  function part(value, depth, isInside) {
    room -= 1;
    const found = simple(value);
    if (found !== undefined) return found;
    if (room < 0 || depth > DEEPEST) return { kind: "cut" };
    const isList = Array.isArray(value), isCollection = types.isMap(value) || types.isSet(value);
    let pairs = isList || isCollection ? Object.entries(Array.from(value)) : fields(value);
    if (types.isNativeError(value)) pairs = [["message", value.message], ...pairs.filter(([key]) => key !== "stack")];
    const kind = pairs.length > MOST_ITEMS ? "object" : isList ? "list" : isPlain(value) ? "map" : "object";
    isInside = isInside || kind === "object";
    const items = Object.create(null);
    for (const [key, item] of pairs.slice(0, MOST_ITEMS)) {
      if (!(isInside && ignored.has(key))) items[key] = part(item, depth + 1, isInside);
    }
    const name = (value.constructor && value.constructor.name) || "Object";
    return kind === "object" ? { kind, name, text: "", items } : { kind, items };
  }
  return part(value, 0, false);
}

// Code is shared with the original, and so is whatever lies past the limit.
function copy(value, realm, seen = new Map()) {
  if (isLaden(value) && !seen.has(value)) {
    seen.set(value, function (...given) { return value.apply(this, given); });
    return Object.assign(seen.get(value), copy({ ...value }, realm, seen));
  }
  if (seen.has(value)) return seen.get(value);
  if (!isObject(value) || seen.size > MOST_COPIED || types.isRegExp(value)) return value;
  if (types.isDate(value)) return new realm.Date(+value);
  if (ArrayBuffer.isView(value) || types.isPromise(value) || value === realm) return value;
  const made = Array.isArray(value) ? [] : types.isMap(value) ? new Map() : types.isSet(value) ? new Set() : {};
  seen.set(value, made);
  const inner = (item) => copy(item, realm, seen);
  if (types.isMap(value)) Map.prototype.forEach.call(value, (item, key) => made.set(key, inner(item)));
  if (types.isSet(value)) Set.prototype.forEach.call(value, (item) => made.add(inner(item)));
  for (const key of Reflect.ownKeys(value)) {
    const field = Object.getOwnPropertyDescriptor(value, key);
    Object.defineProperty(made, key, "value" in field ? { ...field, value: inner(field.value) } : field);
  }
  return Object.setPrototypeOf(made, Object.getPrototypeOf(value));
}

function build(tree, realm) {
  if (!isObject(tree)) return tree;
  if (!tree.items) return tree.kind === "Date" ? new realm.Date(tree.raw) : undefined;
  const made = tree.kind === "map" ? new realm.Object() : new realm.Array();
  for (const [key, item] of Object.entries(tree.items)) made[key] = build(item, realm);
  return made;
}

// A text repeated, or a list of that many different things like its first.
function grown(value, size, realm) {
  function numbered(item, number) {
    if (!isObject(item)) return typeof item === "string" ? item + number : typeof item === "number" ? number : item;
    return Object.fromEntries(Object.entries(item).map(([key, inner]) => [key, numbered(inner, number)]));
  }
  if (typeof value === "string") return value.repeat(size / value.length + 1);
  return realm.Array.from({ length: size }, (_, number) => numbered(value[0], (number * 7919) % size));
}

module.exports = { build, copy, describe, grown };
