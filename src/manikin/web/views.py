"""The addresses of the page. A form is sent as JSON, and is answered with where to go next."""

import os
import shutil
from pathlib import Path
from uuid import UUID

import msgspec
from flask import (
    Blueprint,
    abort,
    current_app,
    jsonify,
    render_template,
    request,
    send_file,
    url_for,
)
from werkzeug import Response
from werkzeug.datastructures import MultiDict

from manikin.api.cohorts import open_profile
from manikin.web import commands
from manikin.web.corrections import Form
from manikin.web.drafts import Draft
from manikin.web.guard import REPORT_POLICY
from manikin.web.jobs import SCHEMA, Job
from manikin.web.uploads import FIELDS, Upload
from manikin.web.workspace import Workspace

pages = Blueprint("pages", __name__)
_FLOW = "<any(synth, audit, deid, cohort):flow>"


@pages.get("/")
def home() -> str:
    return render_template("home.html")


@pages.get(f"/{_FLOW}")
def start(flow: str) -> str:
    return render_template(f"{flow}.html", flow=flow)


@pages.put(f"/uploads/<uuid:upload>/<any{FIELDS}:field>")
def receive(upload: UUID, field: str) -> Response:
    size = request.content_length or 0
    try:
        _workspace().upload(upload.hex).receive(field, request.args["name"], request.stream, size)
    except Exception:
        _workspace().uploads.pop(upload.hex).discard()
        raise
    return jsonify({})


@pages.post(f"/{_FLOW}")
def submit(flow: str) -> Response:
    workspace, form = _workspace(), _form()
    name = request.args.get("upload", UUID(int=0), UUID).hex
    upload = workspace.upload(name)
    del workspace.uploads[name]
    try:
        return _begin(flow, upload, form)
    except Exception:
        upload.discard()
        raise


@pages.get("/drafts/<int:number>/<any(columns, purpose):step>")
def show_draft(number: int, step: str) -> str:
    draft = _draft(number)
    return render_template(f"{step}.html", draft=draft, number=number, flow=draft.flow)


@pages.post("/drafts/<int:number>/columns")
def correct(number: int) -> Response:
    draft, form = _draft(number), _form()
    draft.correct(form)
    stay = "stay" in form or draft.open_dates
    return _go("show_draft", number=number, step="columns" if stay else "purpose")


@pages.get("/drafts/<int:number>/schema")
def draft_schema(number: int) -> Response:
    return send_file(_draft(number).folder / SCHEMA, as_attachment=True)


@pages.post("/drafts/<int:number>/purpose")
def run_draft(number: int) -> Response:
    draft, folder = _draft(number), _workspace().new_folder()
    draft.choices = _form()
    arguments = commands.judged(draft, draft.choices)
    # Each run keeps the schema that it ran with, whatever is corrected later.
    shutil.copytree(draft.folder, folder, copy_function=os.link, dirs_exist_ok=True)
    return _run(arguments, folder, url_for(".show_draft", number=number, step="purpose"))


@pages.get("/jobs/<int:number>")
def show_job(number: int) -> str:
    job = _job(number)
    template = "result.html" if job.state == "done" else "progress.html"
    return render_template(template, job=job, number=number, flow=job.flow)


@pages.get("/jobs/<int:number>/progress")
def progress(number: int) -> Response:
    job = _job(number)
    step, done, total = job.progress
    return jsonify(running=job.state == "running", step=step, done=done, total=total)


@pages.post("/jobs/<int:number>/cancel")
def cancel(number: int) -> Response:
    _job(number).cancel()
    return jsonify(said="Cancelled.")


@pages.get("/jobs/<int:number>/files/<name>")
def download(number: int, name: str) -> Response:
    path = _job(number).downloads.get(name) or abort(404)
    response = send_file(path, as_attachment="read" not in request.args)
    response.headers["Content-Security-Policy"] = REPORT_POLICY
    return response


@pages.get("/profiles/<name>")
def profile(name: str) -> Response:
    if name not in ("template", *commands.PROFILES):
        abort(404)
    path = _workspace().new_folder() / f"{name}.xlsx"
    open_profile(name, path)
    return send_file(path, as_attachment=True)


@pages.get("/close")
def ask_to_close() -> str:
    return render_template("close.html")


@pages.post("/close")
def close() -> Response:
    response = jsonify(said="Manikin is closing. You can close this tab.")
    response.call_on_close(current_app.config["CLOSE"])
    return response


def _begin(flow: str, upload: Upload, form: Form) -> Response:
    if command := {"deid": commands.deid, "cohort": commands.cohort}.get(flow):
        return _run(command(upload, form), upload.folder, url_for(".start", flow=flow))
    number = next(_workspace().numbers)
    _workspace().drafts[number] = commands.start_draft(flow, upload, form)
    return _go("show_draft", number=number, step="columns")


def _run(arguments: list[str], folder: Path, back: str) -> Response:
    number = next(_workspace().numbers)
    _workspace().jobs[number] = Job(arguments, folder, back)
    return _go("show_job", number=number)


def _go(view: str, number: int, step: str | None = None) -> Response:
    return jsonify(next=url_for(f".{view}", number=number, step=step))


def _form() -> Form:
    try:
        return MultiDict(msgspec.json.decode(request.get_data(), type=list[tuple[str, str]]))
    except msgspec.DecodeError:
        abort(400)


def _workspace() -> Workspace:
    return current_app.config["WORKSPACE"]


def _draft(number: int) -> Draft:
    return _workspace().drafts.get(number) or abort(404)


def _job(number: int) -> Job:
    return _workspace().jobs.get(number) or abort(404)
