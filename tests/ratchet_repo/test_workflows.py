from ratchet_repo import workflows
from tests.support.snapshots import snapshot_of

GITHUB = """env: {REGION: eu, TOKEN: "${{ secrets.TOKEN }}"}
jobs:
  lint:
    steps: [{run: ruff check}]
  api:
    strategy: {matrix: {python: [3.10, "3.12"], include: [{python: "3.13"}]}}
    defaults: {run: {working-directory: ./api}}
    services: {db: {image: "postgres:16", env: {POSTGRES_PASSWORD: open}}}
    steps:
      - uses: actions/setup-python@v5
        with: {python-version: "${{ matrix.python }}"}
      - run: |
          pip install pytest
          # A remark.
          cd proto && make \\
            generate
      - run: pytest
        env: {WHERE: "${{ env.REGION }}-${{ matrix.python }}"}
"""
GITLAB = """variables: {REGION: eu}
unit: {image: "node:22-slim", services: [redis:7], script: [npm ci, npm test]}
"""


def test_a_job_has_its_steps_variables_services_and_versions(tmp_path):
    snapshot = snapshot_of(tmp_path, {".github/workflows/ci.yml": GITHUB})
    [job] = workflows.testing_jobs(snapshot, "api")
    assert [(s.folder, s.run.split(), s.runs_tests) for s in job.steps] == [
        ("api", ["pip", "install", "pytest"], False),
        ("api/proto", ["make", "generate"], False),
        ("api", ["pytest"], True),
    ]
    assert job.steps[-1].env == {"REGION": "eu", "WHERE": "eu-3.10"}
    assert job.versions == {"python": ("3.10", "3.12", "3.13")}
    assert job.services["db"]["env"] == {"POSTGRES_PASSWORD": "open"}
    assert workflows.testing_jobs(snapshot, "web") == []


def test_gitlabs_pipeline_is_read_too(tmp_path):
    [job] = workflows.testing_jobs(snapshot_of(tmp_path, {".gitlab-ci.yml": GITLAB}), "")
    assert (job.versions, [*job.services]) == ({"node": ("22",)}, ["redis"])
    assert job.steps[-1] == ("npm test", "", {"REGION": "eu"})


def test_a_workflow_that_is_not_yaml_has_no_jobs(tmp_path):
    files = {".github/workflows/a.yml": "jobs: [", ".github/workflows/b.yml": "jobs: {x: 3}"}
    assert workflows.testing_jobs(snapshot_of(tmp_path, files), "") == []


def test_variables_are_followed_through_a_shell_and_a_repeated_key(tmp_path):
    text = """name: a
name: b
jobs:
  unit:
    steps:
      - run: echo "FIRST=1" >> $GITHUB_ENV
      - run: npm run test:types
      - run: export SECOND="a b" UNKNOWN=$HOME && pip install . ; THIRD=3 pytest
      - run: pip install . ; pytest
"""
    [job] = workflows.ci_jobs(snapshot_of(tmp_path, {".github/workflows/ci.yml": text}))
    assert [step.env for step in job.steps if step.runs_tests] == [
        {"FIRST": "1", "SECOND": "a b", "THIRD": "3"},
        {"FIRST": "1"},
    ]


def test_a_gitlab_job_has_what_it_extends(tmp_path):
    text = """.base: &base {image: {name: "node:22"}, variables: {A: "1"}, script: [npm ci]}
.stored: {<<: *base, services: [redis:7]}
unit: {extends: .stored, variables: {B: "2"}, script: [npm test]}
"""
    [job] = workflows.ci_jobs(snapshot_of(tmp_path, {".gitlab-ci.yml": text}))
    assert (job.steps[0].env, [*job.services]) == ({"A": "1", "B": "2"}, ["redis"])
    assert job.versions == {"node": ("22",)}


def test_the_usual_workflow_comes_before_an_occasional_one(tmp_path):
    job = "jobs: {a: {steps: [{run: echo A=1 >> $GITHUB_ENV, if: x}, {run: pytest %s}]}}"
    files = {f".github/workflows/{name}.yml": job % name for name in ("benchmark", "other", "test")}
    steps = [job.steps[1] for job in workflows.testing_jobs(snapshot_of(tmp_path, files), "")]
    assert [(s.run, s.env) for s in steps] == [
        (f"pytest {n}", {}) for n in ("test", "other", "benchmark")
    ]
