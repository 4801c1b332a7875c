apiVersion: armature/v1
kind: ResourceSet
name: app
subscription: 11111111-1111-1111-1111-111111111111
resourceGroup: rg
source:
  template: main.json
