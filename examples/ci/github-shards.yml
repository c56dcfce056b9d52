# Copy to .github/workflows/. Four machines play one run, and a fifth joins it.
name: tripline in shards

on: workflow_dispatch

permissions:
  contents: read

env:
  SOURCE: ${{ vars.TRIPLINE_SOURCE }}

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - run: cargo install --locked --git "$SOURCE" tripline
      # The model is in tripline.yaml. The workflow's id is a seed that all shards share.
      - run: tripline run --seed "$GITHUB_RUN_ID" --shard "$SHARD/4" --out runs/shard --yes
        env:
          SHARD: ${{ matrix.shard }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: runs/shard

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - run: cargo install --locked --git "$SOURCE" tripline
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: tripline merge shards/* --out runs/whole
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: tripline-run
          path: runs/whole
