// An external hook of n8n's, which publishes the workflows in `workflow-ids` as n8n starts.
// n8n's own command takes one workflow, and loads all of n8n for each.
const { readFileSync, renameSync } = require("node:fs");

async function publish() {
  for (const id of readFileSync(`${__dirname}/workflow-ids`, "utf8").trim().split("\n")) {
    await this.dbCollections.Workflow.publishVersion(id);
  }
  const stamp = process.env.RATCHET_STAMP;
  if (stamp) renameSync(`${stamp}.new`, stamp);
}

module.exports = { n8n: { ready: [publish] } };
