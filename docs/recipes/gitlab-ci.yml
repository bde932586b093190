# A deploy gate for the repository that Argo CD syncs from. Add it to .gitlab-ci.yml, and set these CI/CD variables:
#   DEPLOY_IMAGE   an image that has kubectl, git and kubectl-rollout_why on its PATH
#   KUBECONFIG     of type File: a kubeconfig for the cluster that holds the Application
rollout:
  stage: deploy
  image: $DEPLOY_IMAGE
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # Longer than --timeout, so that the plugin ends the wait and says why.
  timeout: 20m
  variables:
    APP: shop
    # --or-later asks git whether a newer commit contains this one.
    GIT_DEPTH: "0"
  script:
    - |
      kubectl rollout-why "$APP" --revision "$CI_COMMIT_SHA" --or-later --refresh \
        --wait --timeout 15m --patience 5m --stable-for 30s \
        -o json --output-file rollout.json
  artifacts:
    when: always
    paths: [rollout.json]
