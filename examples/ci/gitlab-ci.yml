# Include in .gitlab-ci.yml. Set TRIPLINE_SOURCE to where your team gets tripline's source. For a private project on
# your own GitLab, that is https://gitlab-ci-token:${CI_JOB_TOKEN}@HOST/GROUP/tripline.git.
.tripline:
  image: rust:1.95
  variables:
    CARGO_NET_GIT_FETCH_WITH_CLI: "true"
    BASELINE: baseline.json
  before_script:
    - cargo install --locked --git "$TRIPLINE_SOURCE" tripline
  # `run --against` decides the job. This plays nothing, and writes the same verdict for the test tab.
  after_script:
    - tripline gate runs/ci --baseline "$BASELINE" --format junit --out gate.xml
  artifacts:
    when: always
    paths: [runs/ci]
    reports:
      junit: gate.xml

# It plays what tripline.yaml names: your agent or model, or else the free, scripted one.
tripline:
  extends: .tripline
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - tripline check
    - tripline run --against "$BASELINE" --out runs/ci --yes --max-calls 8000

# On a schedule, to catch a model alias that moved. It needs TRIPLINE_MODEL, TRIPLINE_BASE_URL and TRIPLINE_API_KEY.
tripline-model:
  extends: .tripline
  variables:
    BASELINE: baseline-model.json
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - tripline run --model "$TRIPLINE_MODEL" --base-url "$TRIPLINE_BASE_URL" --stacks full --repeats 1 --against "$BASELINE" --out runs/ci --yes --max-calls 8000
