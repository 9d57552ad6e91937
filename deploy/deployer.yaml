# Written by ./dev generate. Do not edit.
---
# Source: rollcage/templates/deployer.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: deployer
---
# Source: rollcage/templates/deployer.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: deployer
rules:
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [get, list, watch, update, patch, delete]
  - apiGroups: [""]
    resources: [replicationcontrollers/scale]
    verbs: [get, update, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
---
# Source: rollcage/templates/deployer.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: deployer
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: deployer
subjects:
  - kind: ServiceAccount
    name: deployer
