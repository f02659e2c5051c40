"""The Flask application: its guard, its errors, and what every template knows."""

from collections.abc import Callable
from importlib.resources import files
from typing import get_args

from flask import Flask, jsonify, render_template, request, send_file
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from manikin.deid.profiles import PROFILES as DEID_PROFILES
from manikin.evaluation.policy import POLICIES, load_policy, load_purposes
from manikin.report.layout import VERDICTS
from manikin.runtime.errors import ManikinError
from manikin.schema.structure import ADDED_PATIENT, Treatment
from manikin.web import commands, corrections
from manikin.web.guard import Guard, protect
from manikin.web.jobs import explain
from manikin.web.shell import typed
from manikin.web.uploads import MEGABYTE, too_large
from manikin.web.views import pages
from manikin.web.wording import example_day, with_fields
from manikin.web.workspace import Workspace


def create_app(workspace: Workspace, guard: Guard, close: Callable[[], None]) -> Flask:
    app = Flask(__name__)
    app.config.update(WORKSPACE=workspace, CLOSE=close)
    app.before_request(guard.check)
    app.after_request(protect)
    app.register_blueprint(pages)
    app.register_error_handler(Exception, _failure)
    report_style = str(files("manikin.report") / "report.css")
    app.add_url_rule("/report.css", "report_style", lambda: send_file(report_style))
    app.jinja_env.undefined = StrictUndefined
    app.jinja_env.filters.update(typed=typed, example_day=example_day, with_fields=with_fields)
    app.jinja_env.globals.update(
        workspace=workspace,
        upload_limit=workspace.megabytes * MEGABYTE,
        too_large=too_large(workspace.megabytes),
        learned=corrections.LEARNED,
        invented=corrections.INVENTED,
        treatments=get_args(Treatment),
        added_patient=ADDED_PATIENT,
        purposes=load_purposes(),
        policies=list(map(load_policy, POLICIES)),
        verdicts=VERDICTS,
        deid_profiles=DEID_PROFILES,
        cohort_profiles=commands.PROFILES,
        formats=commands.FORMATS,
    )
    return app


def _failure(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        message, status = f"{error.name}. Go back to the start.", error.code or 400
    else:
        message, status = explain(error), 400 if isinstance(error, ManikinError) else 500
    if request.method == "GET":
        return render_template("error.html", message=message), status
    return jsonify(error=with_fields(message)), status
