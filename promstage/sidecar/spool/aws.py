"""Signs requests for Amazon Managed Service for Prometheus. botocore finds the credentials, as every AWS SDK does."""

from functools import cached_property
from typing import Any

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import AssumeRoleCredentialFetcher, DeferredRefreshableCredentials
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
from botocore.session import Session
from urllib3.util import parse_url

from kube.resources import Json
from promstage.sidecar.spool.credentials import NoCredentials


class SignIn:
    def __init__(self, url: str, settings: Json) -> None:
        self._url = parse_url(url)._replace(auth=None, fragment=None).url
        self._region, self._role = settings["region"], settings.get("role_arn")

    def __call__(self, body: memoryview, headers: dict[str, str]) -> dict[str, str]:
        request = AWSRequest("POST", self._url, headers=headers, data=body)
        try:
            SigV4Auth(self._credentials.get_frozen_credentials(), "aps", self._region).add_auth(request)
        except (BotoCoreError, ClientError) as error:
            raise NoCredentials(f"no AWS credentials ({type(error).__name__})") from error
        return {name: value for name, value in request.headers.items() if name not in headers}

    @cached_property
    def _credentials(self) -> Any:
        session = Session()
        session.set_config_variable("region", self._region)
        own = session.get_credentials()
        if not own:
            raise NoCredentialsError
        if not self._role:
            return own
        fetcher = AssumeRoleCredentialFetcher(session.create_client, own, self._role)
        return DeferredRefreshableCredentials(fetcher.fetch_credentials, "assume-role")
