apiVersion: v2
name: tagbank
description: A self-hosted image annotation service
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
