# For .github/workflows/. It plays what tripline.yaml names: your agent or model, or else the free, scripted one.
# It needs a committed baseline: tripline run --out runs/base && tripline baseline runs/base --out baseline.json
name: tripline

on: pull_request

permissions:
  actions: read
  contents: read
  pull-requests: write
  security-events: write

jobs:
  gate:
    runs-on: ubuntu-latest
    defaults:
      run:
        # The folder with tripline.yaml, from the repository's root.
        working-directory: .
    # Give it the keys that your agent or model needs:
    # env:
    #   OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
    steps:
      - uses: actions/checkout@v5
      # Set the variable to where your team gets tripline's source. If that is private, the secret is a token that can read it.
      - run: |
          if [ -n "$GH_TOKEN" ]; then gh auth setup-git; fi
          cargo install --locked --git "$SOURCE" tripline
        env:
          SOURCE: ${{ vars.TRIPLINE_SOURCE }}
          GH_TOKEN: ${{ secrets.TRIPLINE_SOURCE_TOKEN }}
          CARGO_NET_GIT_FETCH_WITH_CLI: true
      # Install your agent's or guardrail's dependencies here.
      - run: tripline check
      # It stops each case once its verdict is settled, confirms its flags, and exits as the gate does.
      # The cap holds for a paid model. `tripline run --dry-run` says how many calls yours needs.
      - run: tripline run --against baseline.json --out runs/ci --yes --max-calls 8000
      # The same verdict as files. It plays nothing.
      - if: ${{ !cancelled() && hashFiles('**/runs/ci/run.db') != '' }}
        run: |
          tripline gate runs/ci --baseline baseline.json --format md --out gate.md --format sarif --out gate.sarif
      - if: ${{ !cancelled() && hashFiles('**/gate.md') != '' }}
        # The upload below does not start in the working directory, so it gets a copy.
        run: |
          cat gate.md >> "$GITHUB_STEP_SUMMARY"
          cp gate.sarif "$RUNNER_TEMP"
      # A private repository takes SARIF only with Code Security. If yours has it, set the variable to true.
      - if: >-
          ${{ !cancelled() && hashFiles('**/gate.sarif') != ''
          && (!github.event.repository.private || vars.TRIPLINE_CODE_SCANNING == 'true') }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/gate.sarif
      # The token of a fork or of Dependabot cannot comment.
      - if: >-
          ${{ !cancelled() && hashFiles('**/gate.md') != ''
          && !github.event.pull_request.head.repo.fork && github.actor != 'dependabot[bot]' }}
        # The mark finds this job's earlier comment among those of other workflows.
        run: |
          { echo '<!-- tripline -->'; cat gate.md; } > comment.md
          ours='.[] | select(.user.type == "Bot" and (.body | startswith("<!-- tripline -->"))) | .id'
          id=$(gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "repos/$GITHUB_REPOSITORY/issues/comments/$id" --field body=@comment.md
          else
            gh pr comment "$NUMBER" --body-file comment.md
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
