name: Ratchet
description: Judges a pull request with the repository's own tests and checks. It needs no server, model or secret.
branding: { icon: check-circle, color: green }

inputs:
  base:
    description: The branch of origin to compare with. Default is the pull request's target.
    default: ""
  needs-review-blocks:
    description: Whether the verdict needs_review fails the job, true or false.
    default: "true"
  flags:
    description: More flags for `agent verify`, with spaces between them.
    default: ""
  path:
    description: Where the repository is checked out.
    default: .

outputs:
  verdict:
    description: accepted, needs_review, rejected or error.
    value: ${{ steps.verify.outputs.verdict }}
  sarif:
    description: The path of the findings as SARIF.
    value: ${{ steps.verify.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Install Ratchet
      shell: bash
      run: |
        # Away from the pull request, whose files Python and uv would otherwise obey.
        cd "$GITHUB_ACTION_PATH"
        scripts/install
        # Ubuntu 24.04 keeps bubblewrap from starting. Only a throwaway machine is changed.
        if [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ] && [ "$RUNNER_OS" = Linux ] &&
          ! bwrap --unshare-all --ro-bind / / true; then
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
        fi

    - name: Verify
      id: verify
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        BASE: ${{ inputs.base || github.base_ref }}
        NEEDS_REVIEW_BLOCKS: ${{ inputs.needs-review-blocks }}
        FLAGS: ${{ inputs.flags }}
      run: |
        refuse() {
          echo "verdict=error" >>"$GITHUB_OUTPUT"
          echo "::error title=Ratchet::$1"
          exit 2
        }
        bin=$GITHUB_ACTION_PATH/.venv/bin
        out=$(mktemp -d "$RUNNER_TEMP/ratchet.XXXXXX")
        read -ra flags <<<"${FLAGS//$'\n'/ }"
        case $NEEDS_REVIEW_BLOCKS in
          true) ;;
          false) flags+=(--allow-needs-review) ;;
          *) refuse "The input needs-review-blocks takes true or false." ;;
        esac
        [ -n "$BASE" ] || refuse "This is no pull request, so name a branch in the input base."
        git rev-parse --git-dir >/dev/null || refuse "Check the repository out first, with actions/checkout."

        target=refs/remotes/origin/$BASE
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --unshallow origin "+refs/heads/$BASE:$target"
        else
          git show-ref --quiet --verify "$target" || git fetch --quiet origin "+refs/heads/$BASE:$target"
        fi || refuse "The base branch could not be fetched. Check its name, or give actions/checkout fetch-depth: 0."

        # From the event's file, since a description can be longer than a variable may be.
        goal=$("$bin/python" -I -X utf8 - <<'PYTHON'
        import json, os
        with open(os.environ["GITHUB_EVENT_PATH"]) as event:
            pull = json.load(event).get("pull_request") or {}
        goal = "\n\n".join(pull.get(part) or "" for part in ("title", "body"))
        print(goal[:8000].encode(errors="replace").decode())
        PYTHON
        )

        # Nothing that the code under test prints is taken for a command to the runner.
        pause=$("$bin/python" -I -c 'import secrets; print(secrets.token_hex())')
        echo "::stop-commands::$pause"
        status=0
        "$bin/agent" verify --base "$target" --goal="$goal" "${flags[@]}" \
          --summary "${GITHUB_STEP_SUMMARY:-$out/summary.md}" --sarif "$out/ratchet.sarif" \
          --annotations "$out/annotations" 2>&1 || status=$?
        printf '\n::%s::\n' "$pause"

        [ -f "$out/annotations" ] || refuse "agent verify gave no report. The log says why."
        cat "$out/annotations"
        read_verdict='import json, sys; print(json.load(sys.stdin)["runs"][0]["properties"]["verdict"])'
        verdict=$("$bin/python" -I -c "$read_verdict" <"$out/ratchet.sarif")
        printf 'verdict=%s\nsarif=%s\n' "$verdict" "$out/ratchet.sarif" >>"$GITHUB_OUTPUT"
        exit "$status"
