"""Real servers on loopback for tests and benchmarks, installed from conda-forge with micromamba.

    eval "$(python3 scripts/servers.py start)"     # then `make test`, or a benchmark
    python3 scripts/servers.py stop

A server whose TEST_*_URL is already in the environment is used as it is. Only the standard library is
imported, so that this runs before the project is installed.
"""

import argparse
import json
import os
import pwd
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

HOME = Path(os.environ.get("TEST_SERVERS") or Path(tempfile.gettempdir(), f"themetag-servers-{os.getuid()}"))
PROGRAMS = HOME / "programs"
PACKAGES = ["valkey-server", "postgresql", "minio-server", "docker-compose"]
OPENSEARCH = {"3.5": ["opensearch=3.5"], "2.19": ["opensearch=2.19", "openjdk=21"]}

# OpenSearch and PostgreSQL refuse to run as root.
_USER = pwd.getpwnam("nobody") if os.getuid() == 0 else None
_given_ports: set[int] = set()


class Server:
    """One process, whose folder holds its data, its log and its URL. It keeps its port over a restart."""

    variable: str
    address: str
    stop_signal = signal.SIGKILL

    def __init__(self, folder: Path, programs: Path = PROGRAMS) -> None:
        self.folder, self.programs = folder, programs
        self._process: subprocess.Popen | None = None
        if not (folder / "url").exists():
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)
            if _USER:
                os.chown(folder, _USER.pw_uid, _USER.pw_gid)
            (folder / "url").write_text(self.address.format(port=free_port(), password=secrets.token_hex(12)))
        self.url = (folder / "url").read_text()
        self.port, self.password = urlsplit(self.url).port, urlsplit(self.url).password

    def start(self) -> None:
        if not self.is_running():
            self._process = self.launch()
            (self.folder / "pid").write_text(str(self._process.pid))

    def wait(self) -> None:
        def has_exited() -> bool:
            return self._process is not None and self._process.poll() is not None

        _until(lambda: self.answers() or has_exited(), f"{self.folder.name} to start")
        if has_exited():
            raise SystemExit(f"{self.folder.name} stopped:\n{(self.folder / 'log').read_text()[-3000:]}")

    def stop(self) -> None:
        if self.is_running():
            os.kill(int((self.folder / "pid").read_text()), self.stop_signal)
            # A dying process loses its command line before it gives up its port.
            _until(lambda: not self.is_running() and not self._listens(), f"{self.folder.name} to stop")

    def is_running(self) -> bool:
        """The ID alone will not do: after a reboot it may be another program's."""
        with suppress(OSError):
            command = Path("/proc", (self.folder / "pid").read_text(), "cmdline").read_bytes()
            return bytes(self.programs) in command
        return False

    def launch(self) -> subprocess.Popen:
        raise NotImplementedError

    def answers(self) -> bool:
        return self._listens()

    def run(self, program: str, *arguments: object, **variables: object) -> subprocess.Popen:
        environment = {"PATH": os.defpath, "HOME": self.folder, **variables}
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                [self.programs / program, *map(str, arguments)],
                cwd=self.folder,
                env={name: str(value) for name, value in environment.items()},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **({"user": _USER.pw_uid, "group": _USER.pw_gid, "extra_groups": []} if _USER else {}),
            )

    def _listens(self) -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def _serves(self, path: str) -> bool:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), direct.open(f"http://127.0.0.1:{self.port}{path}", timeout=60):
            return True
        return False


class OpenSearch(Server):
    variable = "TEST_OPENSEARCH_URL"
    address = "http://127.0.0.1:{port}"

    def launch(self) -> subprocess.Popen:
        home, config = self.programs / "libexec/opensearch", self.folder / "config"
        (home / "plugins").mkdir(exist_ok=True)
        shutil.copytree(home / "config", config, dirs_exist_ok=True)
        # Without the lines that log into the program's own folder, or choose a heap and a collector.
        lines = (config / "jvm.options").read_text().splitlines()
        options = [line for line in lines if not any(cut in line for cut in ("logs/", "-Xm", "G1"))]
        heap = os.environ.get("TEST_OPENSEARCH_HEAP", "512m")
        options += [f"-Xms{heap}", f"-Xmx{heap}", "-XX:+UseSerialGC"]
        (config / "jvm.options").write_text("\n".join(options))
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": free_port(),
            "path.data": str(self.folder / "data"),
            "path.logs": str(self.folder / "logs"),
            "cluster.routing.allocation.disk.threshold_enabled": False,
        }
        (config / "opensearch.yml").write_text(json.dumps(settings))
        for path in [config, *config.iterdir()] if _USER else []:
            os.chown(path, _USER.pw_uid, _USER.pw_gid)
        return self.run(
            "libexec/opensearch/bin/opensearch",
            OPENSEARCH_JAVA_HOME=self.programs / "lib/jvm",
            OPENSEARCH_PATH_CONF=config,
            OPENSEARCH_TMPDIR=self.folder,
        )

    def answers(self) -> bool:
        return self._serves("/_cluster/health?wait_for_status=yellow")


class Valkey(Server):
    """It saves nothing, so it restarts empty."""

    variable = "TEST_BROKER_URL"
    address = "redis://:{password}@127.0.0.1:{port}/0"

    def launch(self) -> subprocess.Popen:
        place = ["--bind", "127.0.0.1", "--port", self.port]
        return self.run("bin/valkey-server", *place, "--requirepass", self.password, "--save", "")


class PostgreSQL(Server):
    variable = "TEST_DATABASE_URL"
    address = "postgresql://themetag:{password}@127.0.0.1:{port}/postgres"
    stop_signal = signal.SIGQUIT  # It ends its children and recovers at the next start, as after a crash.

    def launch(self) -> subprocess.Popen:
        if not (self.folder / "data").exists():
            (self.folder / "password").write_text(str(self.password))
            owner = ["--username=themetag", "--pwfile=password", "--auth=scram-sha-256"]
            # Most databases sort by a language's rules, so the tests must not get away with assuming bytes.
            text = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"]
            self.run("bin/initdb", *owner, *text, "--no-sync", "data").wait()
        return self.run("bin/postgres", "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", "")

    def answers(self) -> bool:
        return self.run("bin/pg_isready", "--quiet", "-h", "127.0.0.1", "-p", self.port).wait() == 0


class PgBouncer(Server):
    """In transaction mode, before another server's databases. conda-forge lacks it, so it is the system's."""

    address = "postgresql://127.0.0.1:{port}"

    def __init__(self, folder: Path, program: Path, database_url: str) -> None:
        super().__init__(folder, program.parent)
        self.behind = urlsplit(database_url)
        login = self.behind.netloc.rpartition("@")[0]
        self.url = self.behind._replace(netloc=f"{login}@127.0.0.1:{self.port}").geturl()

    def launch(self) -> subprocess.Popen:
        user, password = (unquote(part or "") for part in (self.behind.username, self.behind.password))
        (self.folder / "users").write_text(f'"{user}" "{password}"\n')
        settings = [
            f"[databases]\n* = host={self.behind.hostname} port={self.behind.port or 5432}",
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =",
            "auth_type = scram-sha-256\nauth_file = users",
            # So that two transactions of one client seldom have the same session.
            "pool_mode = transaction\nserver_round_robin = 1",
        ]
        (self.folder / "pgbouncer.ini").write_text("\n".join(settings) + "\n")
        return self.run("pgbouncer", "pgbouncer.ini")


class S3(Server):
    variable = "TEST_S3_URL"
    address = "http://themetag:{password}@127.0.0.1:{port}"

    def launch(self) -> subprocess.Popen:
        return self.run(
            "bin/minio",
            *["server", "--quiet", "--address", f"127.0.0.1:{self.port}", "data"],
            MINIO_ROOT_USER="themetag",
            MINIO_ROOT_PASSWORD=self.password,
            MINIO_BROWSER="off",
            MINIO_UPDATE="off",
        )

    def answers(self) -> bool:
        return self._serves("/minio/health/cluster")


def free_port() -> int:
    """Never the same twice: the system would offer one again until its server has started."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    if port in _given_ports:
        return free_port()
    _given_ports.add(port)
    return port


def start(version: str) -> None:
    os.umask(0o022)
    HOME.mkdir(parents=True, exist_ok=True)
    if HOME.stat().st_uid != os.getuid():
        raise SystemExit(f"{HOME} belongs to another user: name a folder of your own in TEST_SERVERS")
    wanted = [
        server for server in _servers(version) if os.environ.get(server.variable, server.url) == server.url
    ]
    for server in wanted:
        _install(server.programs, OPENSEARCH[version] if isinstance(server, OpenSearch) else PACKAGES)
        server.start()
    for server in wanted:
        server.wait()
        print(f"export {server.variable}={shlex.quote(server.url)}")


def stop() -> None:
    for version in OPENSEARCH:
        for server in _servers(version):
            server.stop()
    shutil.rmtree(HOME / "running")


def _servers(version: str) -> list[Server]:
    running, name = HOME / "running", f"opensearch-{version}"
    others = [kind(running / kind.__name__.lower()) for kind in (Valkey, PostgreSQL, S3)]
    return [OpenSearch(running / name, HOME / name), *others]


def _install(folder: Path, packages: list[str]) -> None:
    if (folder / "installed").exists():
        return
    if not shutil.which("micromamba"):
        raise SystemExit("micromamba is not on the PATH: install it, or name your servers in TEST_*_URL")
    create = ["micromamba", "create", "--yes", "--override-channels", "--channel", "conda-forge"]
    print(f"Installing {', '.join(packages)} in {folder}", file=sys.stderr)
    result = subprocess.run([*create, "--prefix", folder, *packages], capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(f"micromamba failed:\n{result.stderr[-3000:]}")
    (folder / "installed").touch()


def _until(happened: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 600
    while not happened():
        if time.monotonic() > deadline:
            raise SystemExit(f"waited ten minutes for {what}; its log is under {HOME}")
        time.sleep(0.1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["start", "stop"])
    parser.add_argument("--opensearch", choices=list(OPENSEARCH), default="3.5")
    arguments = parser.parse_args()
    start(arguments.opensearch) if arguments.action == "start" else stop()
