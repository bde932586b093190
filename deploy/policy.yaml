# The right to patch an Application is also the right to change its source. This policy takes back all but the right to
# write our annotations and our Events. Never bind the role without it. It needs Kubernetes 1.30.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: rollout-why-publisher
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["*"]
        apiVersions: ["*"]
        operations: ["*"]
        resources: ["*/*"]
  matchConditions:
    - name: is-the-publisher
      expression: request.userInfo.username == 'system:serviceaccount:rollout-why:publisher'
  variables:
    - name: isOurEvent
      expression: request.resource.group == '' && request.resource.resource == 'events' && request.name.startsWith('rollout-why.')
    # Each check is made from both sides, so that it sees a field that is added as well as one that is removed.
    - name: pairs
      expression: "[[dyn(object), dyn(oldObject)], [dyn(oldObject), dyn(object)]]"
  validations:
    - expression: >-
        variables.isOurEvent || request.operation == 'UPDATE' && variables.pairs.all(pair,
          pair[0].all(key, key == 'metadata' || key in pair[1] && pair[0][key] == pair[1][key])
          && pair[0].metadata.all(key, key in ['annotations', 'managedFields']
            || key in pair[1].metadata && pair[0].metadata[key] == pair[1].metadata[key])
          && pair[0].metadata.?annotations.orValue({}).all(key, key.startsWith('rollout-why/')
            || pair[0].metadata.annotations[?key] == pair[1].metadata.?annotations[?key]))
      message: this account may write only the annotations rollout-why/* and its own Events
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: rollout-why-publisher
spec:
  policyName: rollout-why-publisher
  validationActions: [Deny]
