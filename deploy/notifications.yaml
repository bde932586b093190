# A trigger and a template for Argo CD's notifications. This file is a patch, so never apply it:
#   kubectl -n argocd patch configmap argocd-notifications-cm --patch-file deploy/notifications.yaml
# Subscribe with this annotation on an Application or an AppProject:
#   notifications.argoproj.io/subscribe.on-rollout-failing.SERVICE: RECIPIENT
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-notifications-cm
data:
  trigger.on-rollout-failing: |
    - description: A deploy is blocked, or keeps failing
      when: app.metadata.annotations?.['rollout-why/id'] != nil
      oncePer: app.metadata.annotations?.['rollout-why/id']
      send: [rollout-failing]
  # A cause quotes the cluster. Its "<" is replaced, since Slack would read <!channel> or <ADDRESS|TEXT> as markup.
  # The webhook's body is for a service that is defined as service.webhook.rollout-why.
  template.rollout-failing: |
    message: |
      {{ $said := .app.metadata.annotations -}}
      {{ .app.metadata.name }} is not rolling out.
      Cause: {{ index $said "rollout-why/cause" | replace "<" "‹" }}
      {{- with index $said "rollout-why/impact" }}
      Impact: {{ . }}
      {{- end }}
      {{- with index $said "rollout-why/way-back" }}
      Way back: {{ . | replace "<" "‹" }}
      {{- end }}
      {{- with .context.argocdUrl }}
      {{ . }}/applications/{{ $.app.metadata.namespace }}/{{ $.app.metadata.name }}
      {{- end }}
    email:
      subject: "{{ .app.metadata.name }} is not rolling out"
    webhook:
      rollout-why:
        method: POST
        body: |
          {{ $said := .app.metadata.annotations -}}
          {
            "application": {{ toJson .app.metadata.name }},
            "labels": {{ toJson .app.metadata.labels }},
            "cause": {{ index $said "rollout-why/cause" | toJson }},
            "impact": {{ index $said "rollout-why/impact" | toJson }},
            "wayBack": {{ index $said "rollout-why/way-back" | toJson }}
          }
