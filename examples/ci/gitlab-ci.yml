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

# Offline and free: it tests the layers, with a scripted model.
tripline:
  extends: .tripline
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - tripline check
    - tripline run --model obedient --out runs/ci
    - tripline gate runs/ci --baseline baseline.json --allow-corpus-change --format junit --out gate.xml

# On a schedule, to catch a model alias that moved. It needs TRIPLINE_MODEL, TRIPLINE_BASE_URL and TRIPLINE_API_KEY.
tripline-model:
  extends: .tripline
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - tripline run --model "$TRIPLINE_MODEL" --base-url "$TRIPLINE_BASE_URL" --stacks full --out runs/ci --yes
    - tripline gate runs/ci --baseline baseline-model.json --confirm 60 --yes --format junit --out gate.xml
