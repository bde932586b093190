# A plugin for k9s: Shift-Y says why the selected object is not rolled out. Copy it to $XDG_CONFIG_HOME/k9s/plugins/.
plugins:
  rollout-why:
    shortCut: Shift-Y
    description: Why
    scopes: [applications, applicationsets, kustomizations, helmreleases, deployments, statefulsets, daemonsets, jobs, cronjobs, pods, services, ingresses]
    command: sh
    background: false
    args:
      - -c
      - kubectl rollout-why "$@" --color always 2>&1 | less -R -+F
      - sh
      - $RESOURCE_NAME.$RESOURCE_GROUP/$NAME
      - --namespace=$NAMESPACE
      - --context=$CONTEXT
