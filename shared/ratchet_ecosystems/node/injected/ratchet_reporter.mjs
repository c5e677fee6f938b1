// A reporter for `node --test` that writes each result as a line of JSON.
export default async function* report(events) {
  const titles = [];
  for await (const { type, data } of events) {
    if (type === "test:start") {
      titles.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:pass" || type === "test:fail") {
      const error = data.details?.error;
      const isGroup = data.details?.type === "suite";
      if (isGroup && (!error || error.failureType === "subtestsFailed")) continue;
      const outcome = type === "test:pass" ? "passed" : "failed";
      yield JSON.stringify({
        file: data.file,
        titles: [...titles.slice(0, data.nesting), data.name],
        status: data.skip || data.todo ? "skipped" : outcome,
        text: String(error?.cause?.stack ?? error?.message ?? ""),
        seconds: (data.details?.duration_ms ?? 0) / 1000,
      }) + "\n";
    } else if (type === "test:stderr") {
      yield JSON.stringify({ file: data.file, stderr: data.message }) + "\n";
    } else if (type === "test:coverage") {
      for (const { path, lines } of data.summary.files) {
        yield JSON.stringify({ file: path, lines: lines ?? [] }) + "\n";
      }
    }
  }
}
