# Include in .gitlab-ci.yml. Set TRIPLINE_SOURCE to where your team gets tripline's source.
.tripline:
  image: rust:1.95
  before_script:
    - cargo install --locked --git "$TRIPLINE_SOURCE" tripline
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
    - tripline run --out runs/ci --yes
    - tripline gate runs/ci --baseline baseline.json --yes --max-calls 3000 --format junit --out gate.xml

# On a schedule, to catch a model alias that moved. It needs TRIPLINE_MODEL, TRIPLINE_BASE_URL and TRIPLINE_API_KEY.
tripline-model:
  extends: .tripline
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - tripline run --model "$TRIPLINE_MODEL" --base-url "$TRIPLINE_BASE_URL" --stacks full --out runs/ci --yes
    - tripline gate runs/ci --baseline baseline-model.json --yes --max-calls 3000 --format junit --out gate.xml
