import subprocess
import sys

from tests.search_api.serving import hits, ids

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_document(client, tmp_path):
    """Real IDs take its requests past the 404."""
    picture, doomed = ids(hits(client)[:2])
    theme = client.get("/api/themes").json()["themes"][0]["id"]
    (tmp_path / "schemathesis.toml").write_text(f"""
        [[operations]]
        include-method = "DELETE"
        parameters = {{ "path.id" = "{doomed}" }}
        [[operations]]
        include-path-regex = "^/api/images/.id./"
        parameters = {{ "path.id" = "{picture}" }}
        [[operations]]
        include-name = "GET /api/changes"
        parameters = {{ "query.wait" = 0 }}
        [[operations]]
        include-name = "PATCH /api/themes/{{id}}"
        parameters = {{ "path.id" = "{theme}" }}
    """)
    options = (
        f"--checks {CHECKS} --phases coverage,fuzzing --max-examples 20 --seed 1 --generation-database none"
        " --request-timeout 120 --suppress-health-check too_slow"
    )
    run = subprocess.run(
        [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            str(client.base_url.join("/openapi.json")),
            *options.split(),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    operations = sum(map(len, client.get("/openapi.json").json()["paths"].values()))
    assert f"Tested: {operations}" in run.stdout
