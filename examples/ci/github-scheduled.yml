# Copy to .github/workflows/. It calls a real model every week, to catch an alias that moved.
# Make baseline-model.json once, with the same `run` less --against, and `tripline baseline`.
name: tripline with a real model

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      MODEL: ${{ vars.TRIPLINE_MODEL }}
      BASE_URL: ${{ vars.TRIPLINE_BASE_URL }}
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
      # The cap is for the run and the fresh trials of its flags together.
      - run: tripline run --model "$MODEL" --base-url "$BASE_URL" --stacks full --repeats 1 --against baseline-model.json --out runs/ci --yes --max-calls 8000
        env:
          TRIPLINE_API_KEY: ${{ secrets.TRIPLINE_API_KEY }}
      - if: ${{ !cancelled() && hashFiles('runs/ci/run.db') != '' }}
        run: tripline gate runs/ci --baseline baseline-model.json --format md --out gate.md
      - if: ${{ !cancelled() && hashFiles('gate.md') != '' }}
        run: cat gate.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: tripline-run
          path: runs/ci
