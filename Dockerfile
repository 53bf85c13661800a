# The targets are api, worker and gpu-worker. Each installs the project last, so that a change to
# the code leaves the layers of libraries cached.

FROM python:3.14-slim AS base
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1 HF_HOME=/models
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --create-home sitgraph
RUN install --directory --owner sitgraph --group sitgraph /models /backups
WORKDIR /src
COPY requirements/api.txt requirements/
RUN pip install -r requirements/api.txt


FROM base AS worker
# PyPI's torch for Linux is the CUDA build, several GB larger.
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu torch==2.15.0
COPY requirements/models.txt requirements/
RUN pip install torch==2.15.0 -r requirements/api.txt -r requirements/models.txt
COPY . .
RUN pip install --no-deps .
USER sitgraph
WORKDIR /home/sitgraph
CMD ["sitgraph", "worker", "--device=cpu"]


# The wheels bring CUDA's libraries, and the NVIDIA Container Toolkit mounts the host's driver.
FROM base AS gpu-worker
# torch runs some CUDA operations through Triton, which needs a C compiler at run time.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*
COPY requirements/models.txt requirements/
RUN pip install torch==2.15.0 -r requirements/api.txt -r requirements/models.txt
COPY . .
RUN pip install --no-deps .
USER sitgraph
WORKDIR /home/sitgraph
CMD ["sitgraph", "worker", "--device=cuda"]


FROM base AS api
COPY . .
RUN pip install --no-deps .
USER sitgraph
WORKDIR /home/sitgraph
EXPOSE 8000
CMD ["sitgraph", "serve", "--host=0.0.0.0", "--port=8000"]
