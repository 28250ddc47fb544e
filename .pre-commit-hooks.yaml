- id: team-check
  name: team commits check
  description: Check the signatures and forbidden patterns of the commits being pushed.
  language: python
  # A push that starts a history has no "from": the empty tree then leaves out no commit.
  entry: >-
    sh -c 'exec team commits check
    "${PRE_COMMIT_FROM_REF:-$(git hash-object -t tree /dev/null)}..${PRE_COMMIT_TO_REF:-${PRE_COMMIT_LOCAL_BRANCH:-HEAD}}"
    "$@"' --
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: "3.2.0"
