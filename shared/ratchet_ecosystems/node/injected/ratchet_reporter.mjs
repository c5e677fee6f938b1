// A reporter for `node --test` that writes each result as a line of JSON.
import { resolve } from "node:path";

// Node prints the line that threw before it prints the error.
function causeIn(stderr) {
  const start = stderr.search(/^\w*Error\b/m);
  const place = stderr.match(/^(?:file:\/\/)?\/\S+:\d+$/m);
  return start < 0 ? stderr : `${stderr.slice(start)}${place ? `    at ${place}` : ""}`;
}

export default async function* report(events) {
  const titles = [];
  const complaints = new Map();
  let cancelled = [];
  const line = (record) => JSON.stringify(record) + "\n";
  for await (const { type, data } of events) {
    if (type === "test:start") {
      titles.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:stderr") {
      const file = resolve(data.file);
      complaints.set(file, `${complaints.get(file) ?? ""}${data.message.trimEnd()}\n`);
    } else if (type === "test:pass" || type === "test:fail") {
      const error = data.details?.error;
      const outcome = type === "test:pass" ? "passed" : "failed";
      const record = {
        file: data.file,
        titles: [...titles.slice(0, data.nesting), data.name],
        status: data.skip || data.todo ? "skipped" : outcome,
        text: String(error?.cause?.stack ?? error?.message ?? ""),
        seconds: (data.details?.duration_ms ?? 0) / 1000,
      };
      if (error?.failureType === "cancelledByParent" && data.nesting) {
        cancelled.push(record); // Its group comes later, and has the cause.
        continue;
      }
      if (error?.failureType === "hookFailed" || !data.nesting) {
        yield* cancelled.map((one) => line({ ...one, text: record.text || one.text }));
        cancelled = [];
      }
      const isGroup = data.details?.type === "suite";
      if (!data.nesting && resolve(data.name) === data.file) {
        // The file as a whole. Its exit status 0 is no result.
        const text = causeIn(complaints.get(data.file) ?? record.text);
        if (error) yield line({ ...record, titles: [], status: "unimported", text });
      } else if (!isGroup || (error && error.failureType !== "subtestsFailed")) {
        yield line(record);
      }
    }
  }
}
