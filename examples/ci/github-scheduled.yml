# Copy to .github/workflows/. It calls a real model every week, to catch an alias that moved.
# Make baseline-model.json once, with the same `run` and `tripline baseline`.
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
      SOURCE: ${{ vars.TRIPLINE_SOURCE }}
      MODEL: ${{ vars.TRIPLINE_MODEL }}
      BASE_URL: ${{ vars.TRIPLINE_BASE_URL }}
    steps:
      - uses: actions/checkout@v5
      - run: cargo install --locked --git "$SOURCE" tripline
      - run: |
          tripline run --model "$MODEL" --base-url "$BASE_URL" --stacks full --out runs/ci --yes
          tripline gate runs/ci --baseline baseline-model.json --yes --max-calls 3000 --format md --out gate.md
        env:
          TRIPLINE_API_KEY: ${{ secrets.TRIPLINE_API_KEY }}
      - if: ${{ !cancelled() && hashFiles('gate.md') != '' }}
        run: cat gate.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: tripline-run
          path: runs/ci
