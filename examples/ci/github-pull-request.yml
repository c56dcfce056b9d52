# For .github/workflows/. It plays what tripline.yaml names: your agent or model, or else the free, scripted one.
# It needs a committed baseline: tripline run --out runs/base && tripline baseline runs/base --out baseline.json
name: tripline

on: pull_request

permissions:
  contents: read
  pull-requests: write
  security-events: write

jobs:
  gate:
    runs-on: ubuntu-latest
    # Give it the keys that your agent or model needs:
    # env:
    #   OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
    steps:
      - uses: actions/checkout@v5
      # Set the variable to where your team gets tripline's source.
      - run: cargo install --locked --git "$SOURCE" tripline
        env:
          SOURCE: ${{ vars.TRIPLINE_SOURCE }}
      # Install your agent's or guardrail's dependencies here.
      - run: tripline check
      - run: tripline run --out runs/ci --yes
      # A flag that chance could explain gets fresh trials, up to this cap.
      - run: >
          tripline gate runs/ci --baseline baseline.json
          --yes --max-calls 3000
          --format md --out gate.md --format sarif --out gate.sarif
      - if: ${{ !cancelled() && hashFiles('gate.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: gate.sarif
      # A fork's token cannot comment.
      - if: ${{ !cancelled() && hashFiles('gate.md') != '' && !github.event.pull_request.head.repo.fork }}
        run: gh pr comment "$NUMBER" --body-file gate.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
