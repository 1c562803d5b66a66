# For a repository that `hetero-iac init` made. Save as .gitlab-ci.yml, add a nightly schedule, and
# set these CI/CD variables:
#   HETERO_IAC                what pip installs, such as git+https://HOST/hetero-iac.git@TAG
#   PULUMI_BACKEND_URL        shared state, with whatever credentials it needs
#   PULUMI_CONFIG_PASSPHRASE
#   COMMENT_TOKEN             a project access token with the scope `api`
# `apply` and `drift` need a protected runner on the management network, tagged `estate`, with the
# devices' SSH key and host keys, and kubectl and its kubeconfig for Volcano.
# After the first pipeline, have updates applied in the order of their commits:
#   glab api --method PUT projects/:id/resource_groups/estate --field process_mode=oldest_first
stages: [validate, review, apply]

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

default:
  image: python:3.12
  before_script:
    - pip install "hetero-iac @ $HETERO_IAC"

.pulumi:
  image: pulumi/pulumi-python-3.12
  before_script:
    - pip install "hetero-iac[deploy] @ $HETERO_IAC"
    - cd stacks

.devices:
  extends: .pulumi
  stage: apply
  tags: [estate]
  resource_group: estate  # never two updates at once
  timeout: 12h  # the usual hour would kill a long update

validate:
  stage: validate
  script:
    - hetero-iac validate --locked

diff:
  stage: review
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - hetero-iac diff . --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --format markdown > diff.md
    - >-
      curl --fail-with-body --header "PRIVATE-TOKEN: $COMMENT_TOKEN" --data-urlencode body@diff.md
      "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"

preview:
  extends: .pulumi
  stage: review
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - pulumi preview --stack prod --diff  # contacts no device

apply:
  extends: .devices
  environment: production
  rules:
    - if: $CI_PIPELINE_SOURCE == "push"
  script:
    - pulumi up --stack prod --yes

drift:
  extends: .devices
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - pulumi refresh --stack prod --yes --expect-no-changes
