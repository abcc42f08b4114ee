# Any image with python3 (3.11 or later) and its venv module, and libstdc++ for RE2, will do.
ARG BASE_IMAGE=python:3.11-slim-bookworm

# The dependencies have a layer of their own, so that an edit of the source rebuilds and ships only a small one.
FROM ${BASE_IMAGE} AS dependencies
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/promstage/bin:$PATH
WORKDIR /src
COPY pyproject.toml constraints.txt ./
# py-rattler is large, and only `promstage demo` uses it.
RUN python3 -m venv /opt/promstage \
 && python3 -c 'import tomllib; p = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
wanted = p["dependencies"] + p["optional-dependencies"]["tracing"]; \
print(*(each for each in wanted if not each.startswith("py-rattler")), sep="\n")' > /tmp/requirements.txt \
 && pip install --quiet -c constraints.txt -r /tmp/requirements.txt \
 && python3 -c 'import re2'

# The kubernetes package imports its typed APIs and models only on use. They are nearly all of it, and promstage uses none.
# Of botocore's services, the spool needs only those that give credentials.
FROM dependencies AS runtime-dependencies
RUN pip uninstall --quiet --yes pip setuptools \
 && python3 -c 'import pathlib; [file.unlink() for folder in ("api", "models") \
for file in list(pathlib.Path("/opt/promstage/lib").rglob(f"kubernetes/**/client/{folder}/**/[!_]*.py*"))]' \
 && python3 -c 'import botocore, pathlib, shutil; [shutil.rmtree(each) for each in pathlib.Path(botocore.__path__[0], "data").iterdir() \
if each.is_dir() and each.name not in ("signin", "sso", "sso-oidc", "sts")]' \
 && python3 -c 'import kubernetes.aio.config, botocore.session; botocore.session.Session().get_service_model("sts")'

FROM dependencies AS package
COPY . .
RUN pip install --quiet --no-deps --no-warn-script-location --root /package .

FROM ${BASE_IMAGE}
# pip compiles what it installs, but the python images ship their standard library without bytecode,
# and on a read-only root it would be compiled again at every start.
RUN python3 -c 'import compileall, sysconfig; compileall.compile_dir(sysconfig.get_path("stdlib"), quiet=1)'
COPY --from=runtime-dependencies /opt/promstage /opt/promstage
COPY --from=package /package/opt/promstage /opt/promstage
ENV PATH=/opt/promstage/bin:$PATH PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
USER 65532:65532
ENTRYPOINT ["promstage"]
CMD ["run"]
