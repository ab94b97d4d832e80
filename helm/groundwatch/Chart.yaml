apiVersion: v2
name: groundwatch
description: A production monitor for RAG chatbots
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
