"""Azure's clouds."""

from typing import NamedTuple


class AzureCloud(NamedTuple):
    login_host: str
    monitor_host: str

    @property
    def scope(self) -> str:
        return f"https://{self.monitor_host}//.default"  # Azure Monitor's audience itself ends with a slash.


AZURE_CLOUDS = {
    "AzurePublic": AzureCloud("login.microsoftonline.com", "monitor.azure.com"),
    "AzureChina": AzureCloud("login.chinacloudapi.cn", "monitor.azure.cn"),
    "AzureGovernment": AzureCloud("login.microsoftonline.us", "monitor.azure.us"),
}
