# For .github/workflows/. Offline and free: it tests the layers, with a scripted model.
# It needs a committed baseline: tripline baseline RUN --out baseline.json
name: tripline

on: pull_request

permissions:
  contents: read
  pull-requests: write
  security-events: write

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      # Set the variable to where your team gets tripline's source.
      - run: cargo install --locked --git "$SOURCE" tripline
        env:
          SOURCE: ${{ vars.TRIPLINE_SOURCE }}
      - run: tripline check
      - run: tripline run --model obedient --out runs/ci
      - run: >
          tripline gate runs/ci --baseline baseline.json --allow-corpus-change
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
