# For predictions that CI makes. The default branch keeps them as an artifact, and a request gets its base's.
# Add to .gitlab-ci.yml, and set the CI/CD variable GITLAB_TOKEN as docs/pull-requests.md describes.

# Without these rules, a merge request's pipeline would hold this job alone, and could pass without your tests.
# If you have `workflow: rules` already, make sure that they admit merge requests.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

# A request looks for this job by its name, so a new name starts without a baseline.
model-report:
  stage: test # if you list `stages`, name one of yours
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: model-report-$CI_MERGE_REQUEST_IID
  variables:
    GIT_DEPTH: "0"
    PREDICTIONS: predictions.csv
    OPTIONS: --fail-if-worse
  script:
    - python predict.py --output "$PREDICTIONS" # your own steps; or take the file from an earlier job's artifacts
    # The repository that you get reportgen from. Never the bare name: that is another project.
    - git clone --quiet --depth 1 --branch TAG https://HOST/OWNER/reportgen /tmp/reportgen
    - pip install --constraint /tmp/reportgen/reportgen/delivery/ci/constraints.txt /tmp/reportgen
    - reportgen ci prepare "$PREDICTIONS" --options "$OPTIONS"
    - reportgen ci publish
  artifacts:
    when: always
    paths: [model-report/]
