"""The API on a real database, with a worker that runs only when a test says so."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from fastapi.testclient import TestClient
from sqlalchemy import func, select, text, update

from sitgraph.app.api import create_api
from sitgraph.app.settings import Settings
from sitgraph.app.tables import Job, Lane, Table, now
from sitgraph.workers.leases import claim
from sitgraph.workers.runner import Runner
from tests.toy import toy_upload, true_label

TOKEN = "test-token"


class Service:
    def __init__(self, home, overrides):
        self.settings = Settings(home=home, **{"admin_token": TOKEN} | overrides)
        api = create_api(self.settings)
        self.database = api.state.database
        # Not entered, so the application starts neither its worker nor its chores.
        self.client = TestClient(api, headers={"Authorization": f"Bearer {TOKEN}"})
        self.runner = Runner(self.settings)

    def close(self):
        self.client.close()
        self.database.close()

    def call(self, method, path, body=None, **options):
        reply = self.client.request(method, path, json=body, **options)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def token(self, role, **fields):
        """The headers of a new token."""
        created = self.call("POST", "/tokens", {"name": f"some {role}", "role": role} | fields)
        return {"Authorization": f"Bearer {created['secret']}"}

    def get(self, path, **params):
        return self.call("GET", path, params=params)

    def refusal(self, status, method, path, body=None, **options):
        """Assert that the request gets a problem document and stores nothing; return its detail."""
        before = self.row_counts()
        reply = self.client.request(method, path, json=body, **options)
        assert reply.status_code == status, reply.text
        assert reply.headers["content-type"] == "application/problem+json"
        assert reply.json()["status"] == status
        assert self.row_counts() == before
        return reply.json()["detail"]

    def create(self, **options):
        return self.call("POST", "/graphs", toy_upload(**options))["id"]

    def label(self, graph, *nodes, **labels):
        labels = {node: true_label(node) for node in nodes} | labels
        body = {"labels": [{"node": node, "label": label} for node, label in labels.items()]}
        return self.call("POST", f"/graphs/{graph}/labels", body)

    def upsert(self, graph, *nodes, **more):
        return self.call("POST", f"/graphs/{graph}/nodes", {"nodes": list(nodes)} | more)

    def rounds(self, graph):
        return self.get(f"/graphs/{graph}/rounds")["items"]

    def predictions(self, graph, **params):
        reply = self.client.get(f"/graphs/{graph}/predictions", params=params | {"format": "jsonl"})
        return {row["node"]: row for row in map(json.loads, reply.content.splitlines())}

    def claim(self, lane=Lane.TRAIN):
        with self.database.write() as session:
            # This takes no graph's lock, so waiting for a row could deadlock with a request.
            free = select(Job.key).with_for_update(skip_locked=True)
            session.execute(update(Job).where(Job.key.in_(free)).values(not_before=now()))
        return claim(self.database, lane, 600, self.runner.work.declined)

    def step(self, lane=Lane.TRAIN):
        if lease := self.claim(lane):
            self.runner.run(lease)
        return lease

    def work_live(self):
        while self.step(Lane.LIVE):
            pass

    def work(self):
        while self.step(Lane.LIVE) or self.step(Lane.TRAIN):
            pass

    @contextmanager
    def working(self, work=None):
        """For requests that wait for a worker."""
        done = threading.Event()

        def loop():
            while not done.wait(0.005):
                (work or self.work)()

        with ThreadPoolExecutor(1) as pool:
            worker = pool.submit(loop)
            try:
                yield
            finally:
                done.set()
                worker.result()

    def expire_leases(self):
        with self.database.write() as session:
            held = update(Job).where(Job.lease_expires_at.is_not(None))
            session.execute(held.values(lease_expires_at=now()))

    def waits_for_a_lock(self):
        with self.database.read() as session:
            return session.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))

    def filled_tables(self):
        return {name for name, count in self.row_counts().items() if count}

    def row_counts(self):
        with self.database.read() as session:
            return {
                name: session.scalar(select(func.count()).select_from(table))
                for name, table in Table.metadata.tables.items()
            }
