# Runs the reader on an NVIDIA GPU. Without one, the replicas do not start.
#   docker compose -f docker-compose.yml -f docker-compose.gpu.yml up --build --detach --wait

x-gpu: &gpu
  build:
    args:
      TORCH_BACKEND: ${TORCH_BACKEND:-cu132}
  environment:
    QA4IE_DEVICE: cuda
    QA4IE_MODEL: ${QA4IE_MODEL:-small}
    OMP_NUM_THREADS: ${REPLICA_THREADS:-}
  volumes:
    - hub-cache:/home/qa4ie/.cache/huggingface # a reader or an encoder from the hub, downloaded at the first start
  healthcheck:
    start_period: 30m # includes that download of 1.4 GB
  deploy:
    resources:
      reservations:
        devices:
          - { driver: nvidia, count: 1, capabilities: [gpu] }

services:
  api-1: *gpu
  api-2: *gpu

volumes:
  hub-cache:
