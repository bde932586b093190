namePrefix: blue-
resources: [api.yaml]
images: [{name: registry.lab/app, newTag: "9"}]
