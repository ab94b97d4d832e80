"""A real Kubernetes API server with no nodes. The tests start what a kubelet would."""

import base64
import ssl
import subprocess
from contextlib import contextmanager

import httpx
import yaml

from tests.stack.programs import CHART, Program, certificate, installed
from tests.support.server import COMMAND, Server, environment, free_port
from tests.support.waiting import wait_until

TOKEN = "test-admin"


def tool(name):
    return installed(f"kubernetes/env/bin/{name}")


class ApiServer(Program):
    def __init__(self, folder, etcd_url):
        public, private = certificate(folder)
        (folder / "tokens.csv").write_text(f"{TOKEN},admin,admin,system:masters\n")
        port = free_port()
        url = f"https://127.0.0.1:{port}"
        flags = {
            "etcd-servers": etcd_url,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": port,
            "tls-cert-file": public,
            "tls-private-key-file": private,
            "token-auth-file": folder / "tokens.csv",
            "service-account-issuer": url,
            "service-account-key-file": public,
            "service-account-signing-key-file": private,
            "service-cluster-ip-range": "10.96.0.0/24",
            "disable-admission-plugins": "ServiceAccount",  # no controller makes the default one
        }
        super().__init__(folder, [tool("kube-apiserver"), *(f"--{name}={value}" for name, value in flags.items())])
        trust = ssl.create_default_context(cafile=public)
        headers = {"Authorization": f"Bearer {TOKEN}"}
        self.http = httpx.Client(base_url=url, verify=trust, headers=headers, timeout=60, trust_env=False)
        config = {
            "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": str(public)}}],
            "users": [{"name": "test", "user": {"token": TOKEN}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig = folder / "kubeconfig"
        self.kubeconfig.write_text(yaml.safe_dump(config))

    def ready(self):
        try:
            return self.http.get("/readyz").status_code == 200
        except httpx.TransportError:
            return False

    def create(self, path, body, **parameters):
        response = self.http.post(path, json=body, params=parameters)
        assert response.status_code == 201, response.text

    def add_resource_type(self, group, kind):
        """Takes any content: the Prometheus Operator's own definitions aren't installed."""
        plural = f"{kind.lower()}s"
        anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        versions = [{"name": "v1", "served": True, "storage": True, "schema": anything}]
        spec = {"group": group, "names": {"kind": kind, "plural": plural}, "scope": "Namespaced", "versions": versions}
        definition = {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}
        self.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
        wait_until(lambda: f'"{plural}"' in self.http.get(f"/apis/{group}/v1").text)


@contextmanager
def api_server(folder):
    client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    addresses = [f"--listen-client-urls={client}", f"--advertise-client-urls={client}", f"--listen-peer-urls={peer}"]
    etcd = Program(folder, [tool("etcd"), f"--data-dir={folder / 'etcd'}", *addresses], f"{client}/health")
    with etcd, ApiServer(folder, client) as server:
        yield server


class Release:
    """The chart, in a namespace of its own that admits only pods of the `restricted` security profile."""

    def __init__(self, api, folder, namespace):
        self.api = api
        self.folder = folder
        self.namespace = namespace
        restricted = {"pod-security.kubernetes.io/enforce": "restricted"}
        api.create("/api/v1/namespaces", {"metadata": {"name": namespace, "labels": restricted}})

    def path(self, group, plural):
        return f"{f'/apis/{group}' if group else '/api/v1'}/namespaces/{self.namespace}/{plural}"

    def objects(self, group, plural):
        items = self.api.http.get(self.path(group, plural)).raise_for_status().json()["items"]
        return {item["metadata"]["name"]: item for item in items}

    def helm(self, verb, values):
        """Installs or upgrades, and returns how many jobs Helm waited for."""
        (self.folder / "values.yaml").write_text(yaml.safe_dump(values))
        cluster = ["--kubeconfig", self.api.kubeconfig, "--namespace", self.namespace]
        command = [tool("helm"), verb, "groundwatch", CHART, "--values", self.folder / "values.yaml", *cluster]
        helm = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        finished = []

        def run_jobs():
            jobs = self.objects("batch/v1", "jobs").values()
            finished.extend(self._run_job(job) for job in jobs if not job["status"])
            return helm.poll() is not None

        try:
            wait_until(run_jobs, timeout_seconds=300)
        finally:
            helm.kill()
        assert helm.returncode == 0, helm.stdout.read()
        return len(finished)

    def pod(self, workload):
        """A process with the container's arguments and environment, but on loopback, free ports and our folder."""
        arguments, settings = self._container(workload)
        settings |= {"host": "127.0.0.1", "port": free_port(), "grpc_port": free_port()}
        return Server(
            self.folder, [self.folder / "volume" if word == "/data" else word for word in arguments], **settings
        )

    def _container(self, workload):
        template = workload["spec"]["template"]
        self.api.create(self.path("", "pods"), {"metadata": {"name": "trial"}, "spec": template["spec"]}, dryRun="All")
        (container,) = template["spec"]["containers"]
        secret = self.objects("", "secrets")[container["envFrom"][0]["secretRef"]["name"]]
        variables = {name: base64.b64decode(value).decode() for name, value in secret["data"].items()}
        variables |= {variable["name"]: variable["value"] for variable in container["env"]}
        return container["args"], {name.removeprefix("GROUNDWATCH_").lower(): v for name, v in variables.items()}

    def _run_job(self, job):
        arguments, settings = self._container(job)
        subprocess.run([*COMMAND, *arguments], env=environment(**settings), cwd=self.folder, check=True)
        now = job["metadata"]["creationTimestamp"]
        conditions = [{"type": kind, "status": "True"} for kind in ("SuccessCriteriaMet", "Complete")]
        job["status"] = {"succeeded": 1, "startTime": now, "completionTime": now, "conditions": conditions}
        status = f"{self.path('batch/v1', 'jobs')}/{job['metadata']['name']}/status"
        self.api.http.put(status, json=job).raise_for_status()
