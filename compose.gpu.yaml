# Gives Ollama and the weekly refresh's trainer the NVIDIA GPUs. See docs/deployment.md.
x-gpus: &gpus
  deploy:
    resources:
      reservations:
        devices:
          - { driver: nvidia, count: all, capabilities: [gpu] }

services:
  setup:
    build:
      args:
        TORCH_BACKEND: ""
  builder: *gpus
  ollama: *gpus
