"""docker-compose.yml and the Dockerfile, read and run without containers."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import venv
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from urllib.parse import quote, urlsplit

from sitgraph.app.local_service import free_port
from tests.servers import NotInstalled, Postgres, Redis, program

ROOT = Path(__file__).parents[1]
CAPTURED = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL}


class Refused(Exception):
    pass


def run(command, **options):
    result = subprocess.run(command, check=False, **CAPTURED, **options)
    if result.returncode:
        raise Refused(result.stdout + result.stderr)
    return result.stdout


@cache
def client():
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]):
            version = subprocess.run([*command, "version", "--short"], check=False, **CAPTURED)
            if version.returncode == 0 and not version.stdout.startswith("1."):
                return command
    raise NotInstalled("Docker Compose 2 or later is not installed")


def resolve(folder, variables):
    """The services, for an operator who adds `variables` to a copy of .env.example."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    lines = [f"{name}='{value}'\n" for name, value in variables.items()]
    (folder / ".env").write_text((ROOT / ".env.example").read_text() + "".join(lines))
    bare = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    text = run([*client(), "config", "--format=json"], cwd=folder, env=bare)
    return json.loads(text.replace("$$", "$"))["services"]


def instructions(target, keyword):
    """What follows each `keyword` in the Dockerfile's stage, and in those it is built on."""
    stages = {}
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    for word, rest in re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE):
        if word == "FROM":
            parent, _, name = rest.split()
            stage = stages[name] = list(stages.get(parent, []))
        elif word == keyword:
            stage.append(rest)
    return stages[target]


def image_environment(target):
    return dict(pair.split("=") for line in instructions(target, "ENV") for pair in line.split())


def build(target, folder):
    """A new venv, filled by the stage's pip commands from what .dockerignore lets in."""
    context, programs = folder / "context", folder / "venv/bin"
    context.mkdir()
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, context / name)
    venv.create(programs.parent)
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    for name, *arguments in map(shlex.split, instructions(target, "RUN")):
        if name == "pip":
            run([*pip, *arguments, "--no-compile"], cwd=context)
    shutil.rmtree(context)
    return programs


class ComposePostgres(Postgres):
    """Initialised from the variables that the image's entrypoint reads."""

    def __init__(self, service):
        super().__init__(durable=False)
        self._given = service["environment"]
        self.password = self._given["POSTGRES_PASSWORD"]

    def _prepare(self):
        (self.folder / "password").write_text(self.password)
        if os.geteuid() == 0:
            self._user = {"user": "nobody", "extra_groups": []}
            shutil.chown(self.folder, "nobody")
        options = ["-U", self._given["POSTGRES_USER"], "--pwfile=password", "-A", "scram-sha-256"]
        options += shlex.split(self._given["POSTGRES_INITDB_ARGS"])
        run([program("initdb"), *options, "--no-sync", "data"], cwd=self.folder, **self._user)

    def start(self):
        super().start()
        self.run(f"CREATE DATABASE {self._given['POSTGRES_DB']}")

    def url(self, database="postgres"):
        user = f"{self._given['POSTGRES_USER']}:{quote(self.password, safe='')}"
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"


class ComposeRedis(Redis):
    def __init__(self, service):
        super().__init__()
        self._given, self.password = service["command"], service["environment"]["REDISCLI_AUTH"]

    def _command(self):
        return [*self._given, "--bind", "127.0.0.1", "--port", str(self.port)]


class Processes:
    """The services as processes on loopback, each with no environment but its container's."""

    def __init__(self, services, folder, api_programs, stack: ExitStack):
        self._services, self._folder, self._stack = services, folder, stack
        self._api_programs, self.api_port = api_programs, free_port()
        self.postgres = ComposePostgres(services["postgres"])
        self.redis = ComposeRedis(services["redis"])

    def start(self, name):
        service = self._services[name]
        if server := {"postgres": self.postgres, "redis": self.redis}.get(name):
            return self._stack.enter_context(server).process
        default = json.loads(instructions(service["build"]["target"], "CMD")[-1])
        command = self._local(name, service.get("command") or default)
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, **self._place(name))
        self._stack.callback(process.wait)
        self._stack.callback(process.terminate)
        return process

    def exec(self, name, *command):
        return run(self._local(name, command), **self._place(name))

    def is_healthy(self, name):
        kind, *command = self._services[name]["healthcheck"]["test"]
        assert kind == "CMD"
        try:
            self.exec(name, *command)
        except Refused:
            return False
        return True

    def _local(self, name, command):
        if name == "redis":
            return [command[0], "-p", str(self.redis.port), *command[1:]]
        if name == "postgres":
            return [program(command[0]), f"--port={self.postgres.port}", *command[1:]]
        inner_port = self._services["api"]["ports"][0]["target"]
        changes = {r"0\.0\.0\.0": "127.0.0.1", rf"\b{inner_port}\b": str(self.api_port)}
        # The GPU worker's one other change, since the tests have no GPU.
        changes["^--device=cuda$"] = "--device=cpu"
        for pattern, local in changes.items():
            command = [re.sub(pattern, local, part) for part in command]
        return [self._mounted(name, part) for part in command]

    def _mounted(self, name, text):
        for volume in self._services[name].get("volumes", []):
            if Path(text).is_relative_to(volume["target"]):
                (folder := self._folder / "volumes" / volume["source"]).mkdir(0o700, True, True)
                return str(folder / Path(text).relative_to(volume["target"]))
        return text

    def _place(self, name):
        service, home = self._services[name], self._folder / name
        home.mkdir(exist_ok=True)
        environment = {"HOME": str(home), "PATH": os.environ["PATH"]} | service["environment"]
        if "build" in service:
            environment = image_environment(service["build"]["target"]) | environment
            environment["HF_HOME"] = self._mounted(name, environment["HF_HOME"])
            programs = self._api_programs if name == "api" else Path(sys.executable).parent
            environment["PATH"] = str(programs)
            ports = {"postgres:5432": self.postgres.port, "redis:6379": self.redis.port}
            for variable in ("SITGRAPH_DATABASE_URL", "SITGRAPH_BROKER_URL"):
                url = urlsplit(environment[variable])
                user, _, host = url.netloc.rpartition("@")
                local = url._replace(netloc=f"{user}@127.0.0.1:{ports[host]}")
                environment[variable] = local.geturl()
        return {"cwd": home, "env": environment}
