# The services' image. Build it from the project's root.
ARG BASE=debian:trixie-slim
FROM ${BASE}

RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates python3 python3-venv curl git \
    && rm -rf /var/lib/apt/lists/*

# The installers trust what the base image trusts, which may include a company's mirror.
ARG PIP_CERT=/etc/ssl/certs/ca-certificates.crt
ARG SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
ENV VIRTUAL_ENV=/opt/ratchet PATH=/opt/ratchet/bin:$PATH AGENT_HOME=/state UV_NO_CACHE=1
ENV HF_HOME=/state/huggingface
# Which of PyTorch's builds uv takes. Empty is the package index's own, which brings CUDA.
ARG TORCH_BACKEND=cpu
# On a GPU, Triton compiles TRL's kernels as it trains.
RUN [ "$TORCH_BACKEND" = cpu ] || { apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        gcc libc6-dev python3-dev \
    && rm -rf /var/lib/apt/lists/*; }
WORKDIR /source
COPY pyproject.toml constraints.txt ./
RUN python3 -m venv /opt/ratchet \
    && pip install --quiet --no-cache-dir --constraint constraints.txt uv \
    && uv pip install --quiet --constraint constraints.txt --requirement pyproject.toml \
        --extra training ${TORCH_BACKEND:+--torch-backend "$TORCH_BACKEND"}

COPY . .
RUN uv pip install --quiet --no-deps .
WORKDIR /state
CMD ["agent", "up"]
